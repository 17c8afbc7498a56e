package polyglot

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"ork/recipes/config"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// exercise is one folder of the benchmark.
type exercise struct {
	language language
	all      tree.Tree
	files    tree.Tree // without the answers, and without Gradle's wrapper
	flags    string    // for its build

	solution, tests, examples []string
}

const metaFile = ".meta/config.json"

// plainPath is what a script may split on spaces, and pass as an argument.
var plainPath = regexp.MustCompile(`^\w[\w./+-]*$`)

func readExercise(l language, all tree.Tree) (*exercise, error) {
	// Beside .meta, the articles in .approaches and .articles hold solutions.
	hidden := config.Globs{".*", "gradle", "gradlew", "gradlew.bat"}
	e := &exercise{language: l, all: all, files: all.Filter(func(path string) bool { return !hidden.Match(path) })}
	text, err := e.text(metaFile)
	if err != nil {
		return nil, err
	}
	var meta struct {
		Files  struct{ Solution, Test, Example []string }
		Custom struct {
			Release bool `json:"test-in-release-mode"`
		}
	}
	if err := json.Unmarshal([]byte(text), &meta); err != nil {
		return nil, mistake("its " + metaFile + " can't be read: " + err.Error())
	}
	if meta.Custom.Release {
		e.flags = "--release"
	}
	e.solution = slices.DeleteFunc(meta.Files.Solution, func(file string) bool { return file == l.manifest })
	e.tests, e.examples = meta.Files.Test, meta.Files.Example
	return e, e.check()
}

func (e *exercise) check() error {
	if len(e.solution) == 0 || len(e.tests) == 0 || len(e.examples) == 0 {
		return mistake("its " + metaFile + " must list `solution`, `test` and `example` under `files`")
	}
	for _, file := range slices.Concat(e.solution, e.tests) {
		if _, has := e.files.Find(file); !has || !plainPath.MatchString(file) {
			return mistake(fmt.Sprintf("its %s lists %s, which is missing, hidden, or has a space or a sign in its name", metaFile, textfile.Quote(file)))
		}
	}
	if i := slices.IndexFunc(e.solution, e.isTest); i >= 0 {
		return mistake(e.solution[i] + " is both a solution and a test")
	}
	return nil
}

func (e *exercise) isTest(file string) bool {
	return e.language.tests.Match(file) || slices.Contains(e.tests, file)
}

// text reads a small file that the exercise must have. The exercise as it stands
// comes before the original, from which a solved one may differ.
func (e *exercise) text(file string) (string, error) {
	const most = 256 << 10
	f, has := e.files.Find(file)
	if !has {
		f, has = e.all.Find(file)
	}
	switch {
	case !has || !f.IsFile():
		return "", mistake("it has no file " + file)
	case f.Size > most:
		return "", mistake(fmt.Sprintf("its %s is over the limit of %s", file, textfile.Size(most)))
	}
	data, err := f.Read()
	if err != nil {
		return "", err
	}
	text, bad := textfile.Decode(file, data)
	if bad != nil {
		return "", mistake(bad.Error())
	}
	return string(text), nil
}

// solved returns the exercise with its example in place of its stub.
func (e *exercise) solved() (*exercise, error) {
	put := map[string]tree.File{}
	for _, name := range e.examples {
		f, has := e.all.Find(name)
		if !has {
			return nil, mistake("it has no file " + textfile.Quote(name))
		}
		f.Path = e.placeOf(name)
		put[f.Path] = f
	}
	if f, has := e.all.Find(".meta/Cargo-example.toml"); has { // with the crates that the example uses
		f.Path = e.language.manifest
		put[f.Path] = f
	}
	solved := *e
	solved.files = e.files.Filter(func(path string) bool { return put[path].Path == "" })
	for _, f := range put {
		solved.files = append(solved.files, f)
	}
	solved.files = tree.New(solved.files...)
	return &solved, nil
}

// placeOf says which file an example stands for. In Java each is named for its class,
// and an example may have more of them than the stub.
func (e *exercise) placeOf(example string) string {
	if ext := path.Ext(example); ext != ".java" {
		if i := slices.IndexFunc(e.solution, func(file string) bool { return path.Ext(file) == ext }); i >= 0 {
			return e.solution[i]
		}
	}
	return path.Join(path.Dir(e.solution[0]), path.Base(example))
}

// task writes the agent's instructions.
func (e *exercise) task(showTests bool) (string, error) {
	var parts []string
	for _, name := range []string{"introduction.md", "instructions.md", "instructions.append.md"} {
		if _, has := e.all.Find(".docs/" + name); !has && name != "instructions.md" {
			continue
		}
		text, err := e.text(".docs/" + name)
		if err != nil {
			return "", err
		}
		parts = append(parts, strings.TrimSpace(text))
	}
	tests := "It is graded by tests that you can't see, so keep the names and signatures that the stub has."
	if showTests {
		tests = "Run the tests with `sh \"$ORK_TEST\"`, which switches on those that are marked as skipped. All must pass."
	}
	return strings.Join(append(parts, "# Your task",
		"Solve this exercise in the current folder, by editing "+strings.Join(e.solution, " and ")+". No other file is kept, and you can't add dependencies. "+tests+"\n"), "\n\n"), nil
}
