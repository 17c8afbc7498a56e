need c++
if [ -f boost.cpp ] && ! c++ -fsyntax-only boost.cpp; then
	echo "this exercise needs Boost's headers; install them (Debian's libboost-dev) on the runner, or in the goal's image" >&2
	exit 1
fi
c++ -std=c++17 -c tests-main.cpp -o "$kit/main.o"
# Where TBB is installed, the standard library's parallel algorithms use it.
if c++ -x c++ -shared /dev/null -ltbb -o tbb.so 2>/dev/null; then
	echo -ltbb
	rm tbb.so
fi >"$kit/libraries"
