#!/bin/sh
word=$(cut -d ' ' -f 2 "$ORK_CASE/input" | tr a-z A-Z)
if grep -qxF "$word" "$ORK_STDOUT"; then echo 1; else echo 0; fi
