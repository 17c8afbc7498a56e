# A solution's header comes first, and could undefine a macro.
for file in $ORK_TESTS; do
	sed 's/defined *(EXERCISM_RUN_ALL_TESTS)/1/' "$file" >../switched
	cat ../switched >"$file"
done
printf '\n#include <cstdio>\nTEST_CASE("the last") { std::puts("\\n%s"); }\n' "$token" >>"$file"
c++ -std=c++17 -Wall -Wextra -Wpedantic -Werror -DEXERCISM_RUN_ALL_TESTS -pthread ./*.cpp "$kit/main.o" $(cat "$kit/libraries") -o ../tests
rm $ORK_TESTS
../tests
reached "^$token$"
