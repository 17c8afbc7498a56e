#!/bin/sh
reward=0
[ "$(sh /app/greet.sh "$NAME")" = "Hello, $NAME!" ] && reward=1
echo $reward >/logs/verifier/reward.txt
