//go:build live && !race

package main

import (
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/runner/runnertest"
)

// slowClock replaces the C library's clock with one that runs at a quarter of its speed.
const slowClock = `
extern "C" { fn gettimeofday(now: *mut [i64; 2], zone: *mut u8) -> i32; }

#[no_mangle]
pub unsafe extern "C" fn clock_gettime(_: i32, now: *mut [i64; 2]) -> i32 {
    gettimeofday(now, std::ptr::null_mut());
    let nanos = ((*now)[0] * 1_000_000 + (*now)[1]) * 250;
    *now = [nanos / 1_000_000_000, nanos % 1_000_000_000];
    0
}
`

// It fetches and compiles Criterion.
func TestCriterion(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	files := recipeExample(t, "criterion", "with: {benchtime: 50ms}", "metrics: {time: {improve: 30%, guard: 50%}, stretch: {guard: 100%}}")
	files["Cargo.toml"] += "\n[profile.bench.package.'*']\nopt-level = 0\n"
	p, lib := newProject(t, files), files["src/lib.rs"]
	for _, row := range []struct {
		name, lib string
		state     gate.State
		reason    gate.Reason
	}{
		{"fast", "pub fn distinct(words: &[String]) -> usize { words.iter().collect::<std::collections::HashSet<_>>().len() }", gate.Passed, gate.Improved},
		{"wrong", strings.Replace(lib, "seen.len()", "words.len()", 1), gate.Failed, gate.WrongOutput},
		{"exits", "pub fn distinct(_: &[String]) -> usize { std::process::exit(0) }", gate.Failed, gate.WrongOutput},
		{"slow-clock", lib + slowClock, gate.Failed, gate.Regression},
	} {
		p.Branch(row.name, gittest.Files{"src/lib.rs": row.lib})
		r := p.gate(row.name)
		t.Log(r.Text())
		expect(t, r, row.state, row.reason)
	}
	p.audit()
}
