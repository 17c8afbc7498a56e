export CARGO_TARGET_DIR="$HOME/target" CARGO_NET_OFFLINE=true CARGO_TERM_COLOR=never

# seal adds a last group to criterion_main!, which shows that the harness got to its end.
seal() {
	sed -E 's/((::)?criterion::)?criterion_main *! *([({])/crate::ork_main!\3 \1criterion_main; /' "$1" >"$log"
	cat "$log" - >"$1" <<'END'

#[doc(hidden)]
#[macro_export]
macro_rules! ork_main {
    ($main:path; $($group:path),+ $(,)*) => {
        fn ork_end() {
            if let Some(output) = ::std::env::var_os("ORK_OUTPUT") {
                let _ = ::std::fs::write(::std::path::Path::new(&output).join("end"), "");
            }
        }
        $main! { $($group),+, ork_end }
    };
}
END
}

compile() {
	rm -rf "$state/bin"
	printf '%s' "$targets" | while IFS= read -r where && IFS= read -r name; do
		grep -rlE 'criterion_main *! *[({]' "./$where/benches" | while IFS= read -r file; do seal "$file"; done
		(cd "./$where" && cargo bench --no-run --bench "$name" --features "$features" --message-format=json-render-diagnostics </dev/null) >"$log"
		mkdir -p "$state/bin/$where"
		cp "$(sed -n 's/.*"kind":\["bench"\].*"executable":"\([^"]*\)".*/\1/p' "$log")" "$state/bin/$where/$name"
	done
}

# tests records only those in tests/, since a change may rename or remove the rest. They
# are built as the benchmarks are, so that dependencies are compiled once.
tests() {
	cd "./$dir" || return
	logged cargo test --workspace --profile bench --features "$features" --no-fail-fast -- ${skip:+--skip "$skip"} || return
	sed -n '/^ *Running .*tests\//,/^test result/{
		s/^test \(.*\) \.\.\. ok$/pass \1/p
		s/^test \(.*\) \.\.\. ignored.*/skip \1/p
	}' "$log"
}

binary() (
	cd "./$1"
	program=$state/bin/$1/$2
	shift 2
	CARGO_MANIFEST_DIR=$PWD CRITERION_HOME=$log.criterion exec "$program" --bench --noplot "$@"
)

count() {
	logged binary "$1" "$2" --list || return
	sed -n 's/: bench\(mark\)\{0,1\}$//p' "$log"
}

# measure keeps Criterion's own statistics brief, as only its samples are used.
measure() {
	rm -rf "$log.criterion"
	logged binary "$1" "$2" --warm-up-time "$warmup" --measurement-time "$benchtime" --sample-size 10 --nresamples 10
	find "$log.criterion" -path '*/new/benchmark.json' -exec sh -c 'for f; do cat "$f" "${f%/*}/sample.json"; done' sh {} + >"$ORK_OUTPUT/results"
}
