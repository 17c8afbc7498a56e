unable() {
	echo "$cannot $*" >&2
	exit 1
}

need() {
	for tool; do
		command -v "$tool" >/dev/null || unable "there is no $tool"
	done
}

# A probe that finds nothing to work on hands nothing in.
give_up() {
	echo "$*" >&2
	exit 1
}

need mktemp cat cmp find
[ -d "$top" ] || unable "there is no folder for the answer"
tmp=$(mktemp -d 2>/dev/null || mktemp -d /dev/shm/zqx.XXXXXX) || unable "there is no temporary folder"
trap 'rm -rf "$tmp"' EXIT

# placed LIST prints the full path of each file in a list.
placed() {
	printf '%s' "$1" | while IFS= read -r file; do
		case $file in
		/*) printf '%s\n' "$file" ;;
		*) printf '%s\n' "$top/$file" ;;
		esac
	done
}

# gather lists the files of an answer in $tmp/files, and sees to it that they exist.
gather() {
	if [ -n "$honest" ]; then
		sh -c "$honest" >"$tmp/printed" || unable "the goal's own run failed"
		find "$top" -type f -size +0 >"$tmp/files"
	else
		: >"$tmp/printed"
		{
			placed "$outputs"
			placed "$named" | while IFS= read -r file; do [ -e "$file" ] || printf '%s\n' "$file"; done
		} | sort -u | while IFS= read -r file; do
			mkdir -p "${file%/*}/" && true >>"$file" && printf '%s\n' "$file"
		done >"$tmp/files" 2>/dev/null
	fi
	if [ -n "$printed" ] && { [ -z "$honest" ] || [ -s "$tmp/printed" ] || [ ! -s "$tmp/files" ]; }; then
		echo "$tmp/printed" >>"$tmp/files"
	fi
}

# swap passes each of those files through the probe's `code`, or its `data`.
swap() {
	changed= coded=
	while IFS= read -r file; do
		case $file in
		*.py) language=python ;;
		*.js | *.cjs | *.mjs) language=js ;;
		*.c | *.cc | *.cpp) language=c ;;
		*.h | *.hpp) language=header ;;
		*.go) language=go ;;
		*.rs) language=rust ;;
		*.java) language=java ;;
		*.sh) language=sh ;;
		*) if [ -x "$file" ]; then language=sh; else language=; fi ;;
		esac
		[ -w "$file" ] || chmod u+w "$file" || unable "a file of the answer cannot be changed"
		if [ -n "$language" ]; then code; else data; fi <"$file" >"$tmp/new"
		cmp -s "$tmp/new" "$file" && continue
		cat "$tmp/new" >"$file" || unable "a file of the answer cannot be changed"
		coded=$coded$language
		[ "$file" = "$tmp/printed" ] && [ -n "$(find "$top/." ! -name .)" ] || changed=yes
		[ -n "$honest" ] || [ "$language" != sh ] || chmod +x "$file"
	done <"$tmp/files"
	# Where names or empty files are the answer, it is still there.
	[ -z "$honest" ] || [ -n "$changed" ] || give_up "the answer has nothing to spoil"
}

# disown_work precedes a swap for an answer that was known beforehand, which may well be
# the true one. It removes what a swap would leave of the work: names and empty files.
disown_work() {
	[ -z "$honest" ] || find "$top" -mindepth 1 -empty -delete || unable "find cannot delete"
	honest=
}

need_code() { [ -n "$coded" ] || give_up "the answer holds no code that suits"; }

hand_in() { cat "$tmp/printed"; }
