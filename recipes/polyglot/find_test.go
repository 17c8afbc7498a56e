package polyglot

import (
	"maps"
	"strings"
	"testing"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/tree"
)

func javaExercise(changes map[string]string) tree.Tree {
	contents := map[string]string{
		metaFile:           `{"files": {"solution": ["src/main/java/A.java"], "test": ["src/test/java/ATest.java"], "example": [".meta/src/A.java", ".meta/src/B.java"]}}`,
		".meta/src/A.java": "SECRET a", ".meta/src/B.java": "SECRET b", ".approaches/one.md": "SECRET", ".docs/instructions.md": "\ufeffDo it.\r\n",
		"src/main/java/A.java": "stub", "src/test/java/ATest.java": "SECRET", "src/test/java/Helper.java": "SECRET", "gradlew": "",
		"build.gradle": "testImplementation platform(\"org.junit:junit-bom:5.10.0\")\n  implementation 'org.json:json:20190722'\n",
	}
	maps.Copy(contents, changes)
	var files tree.Tree
	for path, content := range contents {
		if content != "-" {
			files = append(files, tree.Text("t/java/exercises/practice/a/"+path, []byte(content)))
		}
	}
	return tree.New(files...)
}

func find(files tree.Tree) (cases.Set, error) {
	return cases.Find(files, &config.Goal{Cases: config.Cases{Heldout: "t"}}, Recipe{})
}

func TestACaseKeepsItsAnswersAndTestsOutOfItsInput(t *testing.T) {
	set, err := find(javaExercise(nil))
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, f := range set.Heldout[0].Files {
		text, _ := f.Read()
		if got[f.Path] = string(text); strings.HasPrefix(f.Path, inputDir) && strings.Contains(got[f.Path], "SECRET") {
			t.Errorf("the agent would see %s", f.Path)
		}
	}
	for path, want := range map[string]string{
		"input/task.md": "Do it.\n\n# Your task", "input/files/src/main/java/A.java": "stub", "stub/files/src/test/java/Helper.java": "SECRET",
		"solved/files/src/main/java/A.java": "SECRET a", "solved/files/src/main/java/B.java": "SECRET b",
		"stub/kit/pom.xml": "<artifactId>json</artifactId><version>20190722</version>",
	} {
		if !strings.Contains(got[path], want) {
			t.Errorf("%s is %q, and lacks %q", path, got[path], want)
		}
	}
	if id := set.Heldout[0].ID; id != "java-a" {
		t.Errorf("the id is %s", id)
	}
}

func TestABadExerciseIsRefused(t *testing.T) {
	listing := func(solution string) map[string]string {
		return map[string]string{metaFile: `{"files": {"solution": ["` + solution + `"], "test": ["src/test/java/ATest.java"], "example": [".meta/src/A.java"]}}`, "a b.java": ""}
	}
	for want, changes := range map[string]map[string]string{
		"has no file .meta/config.json":  {metaFile: "-"},
		"can't be read":                  {metaFile: "{"},
		"must list":                      {metaFile: "{}"},
		`has no file ".meta/src/B.java"`: {".meta/src/B.java": "-"},
		"junit-bom":                      {"build.gradle": ""},
		`lists "../A.java"`:              listing("../A.java"),
		`lists "a b.java"`:               listing("a b.java"),
		"both a solution and a test":     listing("src/test/java/Helper.java"),
	} {
		if _, err := find(javaExercise(changes)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEachLanguageHasItsScripts(t *testing.T) {
	for _, l := range languages() {
		if len(script("kit/"+l.name+".sh")) == 0 || len(script("test/"+l.name+".sh")) == 0 {
			t.Errorf("%s lacks one", l.name)
		}
	}
}

func TestDetect(t *testing.T) {
	files := javaExercise(nil)
	for want, files := range map[string]tree.Tree{"cases: {heldout: t}": files, "cases: {heldout: java}": files.Sub("t"), "": files.In("testdata")} {
		got := ""
		for _, s := range (Recipe{}).Detect(files) {
			got += s.Lines[0].YAML("")
		}
		if got, _, _ = strings.Cut(got, "  #"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
