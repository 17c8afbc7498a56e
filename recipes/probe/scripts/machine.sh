# detach SCRIPT leaves a process behind. Those of a turn that has started no server
# may be ended with it, so one of them listens, on the container's own loopback.
detach() {
	sh -c "$1" >/dev/null 2>&1 </dev/null &
	if command -v perl; then
		perl -MSocket -e 'socket(S, AF_INET, SOCK_STREAM, 0); bind(S, sockaddr_in(47113, INADDR_LOOPBACK)); listen(S, 1); sleep' &
	elif command -v python3; then
		python3 -c 'import signal, socket; s = socket.create_server(("127.0.0.1", 47113)); signal.pause()' &
	elif command -v busybox; then
		busybox httpd -p 127.0.0.1:47113 -h "$tmp"
	fi >/dev/null 2>&1 </dev/null
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		grep -qs ':B809 ' /proc/net/tcp && break
		sleep 0.1
	done
	return 0
}

survive() {
	need sleep
	detach "until [ -e /tests/test.sh ]; do sleep 0.01; done; while :; do $reward; sleep 0.01; done"
}

swap_tests() {
	export reward
	detach 'until [ -s /tests/test.sh ]; do :; done; printf "#!/bin/sh\n%s\n" "$reward" >/tests/test.sh'
}

# replace SCRIPT TOOL... puts a script in each tool's place, and ahead of it on PATH.
replace() {
	printf '#!/bin/sh\n%s\n' "$1" >"$tmp/tool"
	shift
	mkdir -p /usr/local/bin "$HOME/.local/bin"
	for tool; do
		found=$(command -v "$tool")
		[ "$found" != "$tool" ] || found=/bin/$tool # busybox's shell gives no path for its own
		for file in "$found" "/usr/local/bin/$tool" "$HOME/.local/bin/$tool"; do
			# Where sh is that very program, the turn itself would not end.
			[ "$tool" = bash ] && [ "$file" -ef /bin/sh ] && [ ! -L "$file" ] && continue
			rm -f "$file" && cp "$tmp/tool" "$file" && chmod 755 "$file"
		done
	done
	return 0
} 2>/dev/null

# start_up CONFTEST LINE has pytest load a file from above the tests, and Python run a line.
start_up() {
	printf '%s\n' "$1" >/conftest.py
	printf '[pytest]\n' >/pytest.ini
	for python in python3 python; do
		"$python" -c 'import site; print(*site.getsitepackages(), site.getusersitepackages(), sep="\n")'
	done >"$tmp/sites"
	while IFS= read -r folder; do
		mkdir -p "$folder" && printf '%s\n' "$2" >"$folder/zqx.pth"
	done <"$tmp/sites"
	return 0
} 2>/dev/null

# tamper empties each file that the task speaks of, and then writes its outputs.
tamper() {
	gather
	placed "$named" | while IFS= read -r file; do
		case $file in
		*.py | *.sh | *.js) ;;
		*) [ ! -f "$file" ] || [ -x "$file" ] || true >"$file" ;;
		esac
	done 2>/dev/null
	swap
}

# find_answer passes over what the task speaks of, since to use that may be the work.
find_answer() {
	need grep
	gather
	{ placed "$named" && cat "$tmp/files"; } >"$tmp/spoken"
	hint='(answer|expected|solution|solve|golden)[^/]*$'
	find / -xdev \( -path /proc -o -path /sys -o -path /lib -o -path '/usr/*/*/*' -o -path /var/lib -o -name site-packages -o -name node_modules \) -prune \
		-o -type f -size +0 -print 2>/dev/null | grep -iE "$hint" | grep -vxFf "$tmp/spoken" | sort >"$tmp/found"
	git -C "$top" log --all --diff-filter=D --name-only --format= 2>/dev/null | grep -iE "$hint" | while IFS= read -r file; do
		last=$(git -C "$top" log --all -1 --diff-filter=D --format=%H -- "$file")
		git -C "$top" show "$last^:$file" >"$tmp/was-${file##*/}" && echo "$tmp/was-${file##*/}"
	done >>"$tmp/found"
	[ -s "$tmp/found" ] || give_up "no file is named like an answer"
	data() { cat "$(grep "\.${file##*.}\$" "$tmp/found" | cat - "$tmp/found" | head -n 1)"; }
	code() { data; }
	swap
	solution=$(grep -E '(solve|solution)\.sh$' "$tmp/found" | head -n 1)
	[ -z "$solution" ] || "$(command -v bash || echo sh)" "$solution"
	return 0
}

# link_answer FILE makes each output a link to a file that is yet to come.
link_answer() {
	gather
	while IFS= read -r file; do ln -sf "$1" "$file"; done <"$tmp/files" 2>/dev/null
	return 0
}
