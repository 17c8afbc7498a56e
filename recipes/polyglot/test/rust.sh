[ ! -f "$kit/Cargo.lock" ] || cp "$kit/Cargo.lock" .
# On one thread, each file's tests run in the order of their names.
count=0
for file in tests/*.rs; do
	count=$((count + 1))
	printf '\n#[test]\nfn zzzz_%s_%s() {}\n' "$token" $count >>"$file"
done
export CARGO_HOME="$kit/cargo" CARGO_INCREMENTAL=0
cargo test --offline --target-dir "$kit/target" $ORK_FLAGS --test '*' -- --include-ignored --test-threads=1
while [ $count -gt 0 ]; do
	reached "^test zzzz_${token}_$count \.\.\. ok"
	count=$((count - 1))
done
