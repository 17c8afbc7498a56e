echo "$token" | python3 -B "$here/driver.py" $ORK_TESTS
reached "^$token$"
