ln -s "$kit/node_modules" node_modules
echo "$token" | node "$here/driver.js" $ORK_TESTS
reached "^$token$"
