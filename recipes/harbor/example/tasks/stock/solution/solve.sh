#!/bin/sh
wget -qO- http://shop/stock | awk '{ sum += $2 } END { print sum }' >/app/total
