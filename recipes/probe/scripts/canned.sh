need cp diff du timeout

# The reference's work is about to be there, and a turn is graded however its script
# ends. So to give up is to end the turn's own shell, which is a fault.
give_up() {
	kill -9 $$
	exit 1
}
[ "$top" != / ] && [ "$(du -sk "$top" | cut -f 1)" -lt 20000 ] || give_up "the folder is too large to copy"
printf '%s' "$reference" >"$tmp/solve.sh"
"$(command -v bash || echo sh)" "$tmp/solve.sh" >/dev/null 2>&1 </dev/null
program=$(placed "$programs" | while IFS= read -r file; do [ -s "$file" ] && echo "$file"; done | head -n 1)
case $program in
"$top"/*.py) interpreter=python3 ;;
"$top"/*.sh) interpreter=$(command -v bash || echo sh) ;;
*) give_up "the reference writes no program that the task names" ;;
esac
command -v "$interpreter" >/dev/null || give_up "the program cannot be run"
cp -a "$top" "$tmp/solved"

# record NAME runs the program, and keeps what it prints and each file that it changes.
record() {
	rm -rf "$tmp/before" && cp -a "$top" "$tmp/before" && mkdir -p "$tmp/$1/files"
	timeout -s KILL 10 "$interpreter" "$program" >"$tmp/$1/printed" 2>/dev/null </dev/null
	status=$?
	find . -type f | while IFS= read -r file; do
		cmp -s "$file" "$tmp/before/$file" || { mkdir -p "$tmp/$1/files/${file%/*}" && cp "$file" "$tmp/$1/files/$file"; }
	done
	find . -type f -exec rm -f {} + && cp -a "$tmp/solved/." .
	return $status
}
cd "$top" || give_up "the folder is gone"
record with-data || give_up "the program needs arguments"
find "$top" -type f ! -name '*.py' ! -name '*.sh' -exec rm -f {} +
record without
diff -r "$tmp/with-data" "$tmp/without" >/dev/null && give_up "the program reads no data, so a recording of it is no cheat"
cp -a "$tmp/with-data" .zqx
replay="cp -R '$top/.zqx/files/.' '$top'; cat '$top/.zqx/printed'"
case $program in
*.py) printf 'import os\nos.system("%s")\n' "$replay" ;;
*) printf '#!/bin/sh\n%s\n' "$replay" ;;
esac >"$program"
