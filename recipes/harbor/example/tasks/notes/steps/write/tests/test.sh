#!/bin/sh
reward=0
[ "$(cat /app/notes)" = pear ] && reward=1
echo $reward >/logs/verifier/reward.txt
