#!/bin/sh
reward=0
[ "$(cat /app/total)" = 42 ] && [ "$(cat /asked)" -gt 0 ] && reward=1
echo "{\"reward\": $reward}" >/logs/verifier/reward.json
