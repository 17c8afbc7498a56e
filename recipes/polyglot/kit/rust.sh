need cargo cc
if [ -f Cargo.toml ]; then # there are crates to fetch
	mkdir src
	: >src/lib.rs
	CARGO_HOME=$kit/cargo CARGO_TARGET_DIR=$kit/target cargo test --no-run --quiet $(cat flags)
	mv Cargo.lock "$kit"
	rm -r src
fi
