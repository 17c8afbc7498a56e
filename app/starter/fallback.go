package starter

import (
	"regexp"
	"strings"
	"time"

	"ork/recipes/plan"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// usualCommand guards the time of a repository's benchmark script or tests, where
// no recipe knows better. It has no `edit`: a proposal could win by deleting tests.
func usualCommand(files tree.Tree) (plan.Suggestion, bool) {
	for _, script := range []string{"benchmark.sh", "bench.sh", "scripts/benchmark.sh", "scripts/bench.sh"} {
		if f, ok := files.Find(script); ok && f.IsFile() {
			run := "bash " + script
			if f.Kind == tree.Executable {
				run = "./" + script
			}
			return timing("speed", "the script "+script, plan.Text("run", run)), true
		}
	}
	switch {
	case holds(files, "Makefile", `(?m)^bench:([^=]|$)`):
		return timing("speed", "the target `bench` in Makefile", plan.Text("run", "make bench")), true
	case holds(files, "go.mod", `module`) && has(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }):
		return timing("tests", "Go tests, but no benchmark", plan.Text("setup", "go mod download"),
			plan.Text("build", "go test -exec true ./...").Note("compiles, and is not timed"), plan.Text("run", "go test -count=1 ./...")), true
	case holds(files, "Cargo.toml", `\[(package|workspace)\]`):
		return timing("tests", "a Rust crate, but no benchmark", plan.Text("setup", "cargo fetch"),
			plan.Text("build", "cargo test --offline --no-run"), plan.Text("run", "cargo test --offline")), true
	case holds(files, "package.json", `"test"\s*:\s*"`) && !holds(files, "package.json", `no test specified`):
		return timing("tests", "npm tests, but no benchmark", plan.Text("setup", "npm install"), plan.Text("run", "npm test")), true
	case has(files, regexp.MustCompile(`(^|/)test_[^/]*\.py$|_test\.py$`).MatchString):
		return timing("tests", "Python tests, but no benchmark",
			plan.Text("run", "python3 -m pytest -q").Note("install what it needs in `setup`, or on the machine")), true
	case holds(files, "Makefile", `(?m)^test:([^=]|$)`):
		return timing("tests", "the target `test` in Makefile", plan.Text("run", "make test")), true
	}
	return plan.Suggestion{}, false
}

func timing(goal, why string, commands ...plan.Line) plan.Suggestion {
	return plan.Suggestion{Goal: goal, Why: why, Lines: append(commands,
		plan.Text("compare", "none").Note("it must exit 0, and may print anything"),
		plan.Map("metrics", plan.Map("wall", plan.Text("guard", "10%"))),
		plan.Map("runner", plan.Text("timeout", "10m")),
	)}
}

// example works in any repository, and shows the parts of a goal.
func example() plan.Suggestion {
	return plan.Suggestion{
		Goal: "size", Why: "nothing that ork knows how to run, so this example guards the size of the files", Trial: 50 * time.Millisecond,
		Lines: []plan.Line{
			plan.Text("run", "find . -type f -exec cat {} + | wc -c").Note("put your own command here"),
			plan.Text("verify", `read -r n < "$ORK_STDOUT" && printf '{"bytes": %d}' "$n"`).Note("prints the numbers"),
			plan.Map("metrics", plan.Map("bytes", plan.Text("better", "lower"), plan.Text("guard", "50%"), plan.Text("deterministic", "true")).Note("or wall, cpu, memory")),
		},
	}
}

func has(files tree.Tree, matches func(path string) bool) bool { return len(files.Filter(matches)) > 0 }

// holds reports whether a small file of text has a match of an expression.
func holds(files tree.Tree, path, expression string) bool {
	const largest = 1 << 20
	f, ok := files.Find(path)
	if !ok || !f.IsFile() || f.Size > largest {
		return false
	}
	data, err := f.Read()
	text, undecodable := textfile.Decode(path, data)
	return err == nil && undecodable == nil && regexp.MustCompile(expression).Match(text)
}
