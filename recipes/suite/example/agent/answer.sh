#!/bin/sh
# Stands in for an agent. It can shout and add, but can't yet multiply.
read -r task a b
case $task in
add) echo $((a + b)) ;;
shout) echo "$a" | tr a-z A-Z ;;
*) echo "I don't know." ;;
esac
