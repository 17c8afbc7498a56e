#!/bin/sh
sort -o /app/notes /app/notes
