#!/bin/sh
echo 'echo "Hello, $1!"' >/app/greet.sh
