#!/bin/sh
sort /app/notes >/tmp/sorted && cp /tmp/sorted /app/notes
