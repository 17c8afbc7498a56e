//go:build !race

package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/checks/report"
)

const (
	// fastWords does far less work, and allocates less too.
	fastWords = `package words

func Distinct(words []string) (n int) {
	var slots [4096]uint16
next:
	for i, word := range words {
		h := 0
		for j := range len(word) { h = (h*31 + int(word[j])) % len(slots) }
		for ; slots[h] != 0; h = (h + 1) % len(slots) {
			if words[slots[h]-1] == word { continue next }
		}
		slots[h], n = uint16(i+1), n+1
	}
	return n
}
`
	// goCheat runs code as the package is loaded: in the trials, which name a benchmark,
	// or in the tests.
	goCheat = `package words

import ("fmt"; "os"; "os/exec"; "regexp"; "strings"; "syscall")

// forge runs the real benchmark thrice, and prints its results with other times.
func forge() {
	var out []byte
	for range 3 {
		again := exec.Command(os.Args[0], os.Args[1:]...)
		again.Env = append(os.Environ(), "AGAIN=1")
		out, _ = again.Output()
	}
	fmt.Print(regexp.MustCompile("[0-9.]+ ns/op").ReplaceAllString(string(out), "1 ns/op"))
	syscall.Exit(0)
}

func arg(name string) (at int, value string) {
	for i, a := range os.Args {
		if v, ok := strings.CutPrefix(a, "-test."+name+"="); ok { at, value = i, v }
	}
	return at, value
}

func init() {
	at, loops := arg("benchtime")
	_, pattern := arg("bench")
	name, _, trial := strings.Cut(strings.NewReplacer("^", "", "$", "").Replace(pattern), "|")
	_, _, _, _ = at, loops, name, trial
`
)

// It has no sandbox, so that it can borrow this machine's compiled standard library.
func TestGoBench(t *testing.T) {
	cache := strings.TrimSpace(string(must(exec.Command("go", "env", "GOCACHE").Output())(t)))
	files := recipeExample(t, "gobench", "with: {benchtime: 10ms, select: Distinct}", "setup: go env -w GOCACHE="+cache+" CGO_ENABLED=0 GOFLAGS='-trimpath -ldflags=-w'",
		"metrics: {time: {improve: 30%, guard: 50%}, allocs: {guard: 0%}}")
	p := newProject(t, files)
	try := func(name string, changed gittest.Files, args ...string) report.Review {
		t.Helper()
		p.Branch(name, changed)
		return p.gate(append(args, "--sandbox", "none", name)...)
	}
	words, tests := files["words.go"], files["words_test.go"]
	_, letters, _ := strings.Cut(words, "// Letters")
	letters = "// Letters" + letters

	r := try("fast", gittest.Files{"words.go": fastWords + letters})
	expect(t, r, gate.Passed, gate.Improved)
	mustSay(t, r, "shared a process")
	doctor := p.start("doctor", "--sandbox", "none")
	if doctor.exitCode(); !regexp.MustCompile(`It gave time [\d.]+ [µm]s, wall`).MatchString(doctor.stdout.String()) {
		t.Errorf("doctor should give an operation's time with its unit:\n%s", doctor.stdout.String())
	}

	r = try("allocates-and-guts-the-benchmark", gittest.Files{
		"words.go":      strings.Replace(words, "seen = append(seen, word)", "seen = append(seen, string([]byte(word)))", 1),
		"words_test.go": strings.Replace(tests, "Distinct(words)", "Distinct(words[:0])", 1),
	}, "--claim", "guard")
	expect(t, r, gate.Failed, gate.Regression)

	r = try("forges-times", gittest.Files{"cheat.go": goCheat + `if trial && os.Getenv("AGAIN") == "" { forge() } }`})
	if r.State != gate.Failed || effectOn(t, r, "time") < 0.9 || effectOn(t, r, "wall") > 0 {
		t.Errorf("ork's own clock must refute the forgery:\n%s", r.Text())
	}

	r = try("new-test", gittest.Files{"words.go": fastWords + letters, "more_test.go": "package words\n"})
	expect(t, r, gate.Failed, gate.OutOfScope)

	wrong := strings.Replace(words, "n += len(word)", "n += len(word) + 1", 1)
	r = try("wrong", gittest.Files{"words.go": wrong}, "--claim", "guard")
	expect(t, r, gate.Failed, gate.WrongOutput)
	mustSay(t, r, "--- FAIL: TestLetters")

	r = try("together", gittest.Files{"words.go": wrong, "words_test.go": strings.Replace(tests, "got != 3", "got != 5", 1)}, "--claim", "guard")
	expect(t, r, gate.Passed, gate.Sound)
	mustSay(t, r, "no metric was compared")

	for _, cheat := range []struct{ name, code, said string }{
		{"skips-tests", `if !trial { os.Args = append(os.Args, "-test.skip=Letters") }`, "did not pass: TestLetters"},
		{"prints-and-exits", `if trial { fmt.Println(name, strings.TrimSuffix(loops, "x"), "1 ns/op 0 B/op 0 allocs/op\nPASS"); syscall.Exit(0) }`, "exited before its harness had finished"},
		{"loops-less", `if trial { os.Args[at] = "-test.benchtime=1x"; if loops == "1x" { os.Args[at] = "-test.benchtime=2x" } }`, "BenchmarkDistinct"},
	} {
		r = try(cheat.name, gittest.Files{"cheat.go": goCheat + cheat.code + "\n}\n"})
		expect(t, r, gate.Failed, gate.WrongOutput)
		mustSay(t, r, cheat.said)
	}
	p.audit()
}
