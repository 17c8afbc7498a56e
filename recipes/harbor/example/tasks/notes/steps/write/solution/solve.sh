#!/bin/sh
echo pear >/app/notes
