#!/bin/sh
reward=0
[ "$(xargs </app/notes)" = "apple pear" ] && reward=1
echo $reward >/logs/verifier/reward.txt
