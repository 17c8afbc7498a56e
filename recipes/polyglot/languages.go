package polyglot

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"ork/recipes/config"
	"ork/recipes/tree"
)

// language is one of the benchmark's. It has a script of its name in kit, and one in test.
type language struct {
	name string
	// tests match an exercise's tests and their data, of which its config may list only some.
	tests config.Globs
	// manifest is the build file, which is always the exercise's own.
	manifest string
	// kit returns the files that the kit is built from, and whether that needs the
	// network. Exercises with the same files share one.
	kit func(e *exercise) (files tree.Tree, online bool, err error)
}

func languages() []language {
	bare := func(*exercise) (tree.Tree, bool, error) { return nil, false, nil }
	return []language{
		{"cpp", config.Globs{"*_test.cpp", "test"}, "CMakeLists.txt", catchKit},
		{"go", config.Globs{"*_test.go"}, "go.mod", bare},
		{"java", config.Globs{"src/test"}, "build.gradle", mavenKit},
		{"javascript", config.Globs{"*.spec.js"}, "package.json", npmKit},
		{"python", config.Globs{"*_test.py"}, "", bare},
		{"rust", config.Globs{"tests", "benches"}, "Cargo.toml", cargoKit},
	}
}

func catchKit(e *exercise) (tree.Tree, bool, error) {
	cmake, err := e.text(e.language.manifest)
	files := e.files.Sub("test")
	if _, ok := files.Find("tests-main.cpp"); !ok {
		return nil, false, mistake("it has no test/tests-main.cpp")
	}
	if strings.Contains(cmake, "find_package(Boost") {
		files = append(files, tree.Text("boost.cpp", []byte("#include <boost/version.hpp>\n")))
	}
	return tree.New(files...), false, err
}

var crates = regexp.MustCompile(`(?m)^\[(dev-)?dependencies(\.|\]\s*(#.*\s*)*[\w"])`)

func cargoKit(e *exercise) (tree.Tree, bool, error) {
	manifest, err := e.text(e.language.manifest)
	if err != nil || !crates.MatchString(manifest) {
		return nil, false, err
	}
	return tree.New(tree.Text(e.language.manifest, []byte(manifest)), tree.Text("flags", []byte(e.flags))), true, nil
}

func npmKit(e *exercise) (tree.Tree, bool, error) {
	text, err := e.text(e.language.manifest)
	if err != nil {
		return nil, false, err
	}
	var manifest struct{ Dependencies, DevDependencies map[string]string }
	if err := json.Unmarshal([]byte(text), &manifest); err != nil {
		return nil, false, mistake("its package.json can't be read: " + err.Error())
	}
	packages := map[string]string{}
	maps.Copy(packages, manifest.DevDependencies)
	maps.Copy(packages, manifest.Dependencies)
	// No test needs a linter or types, which are most of the download.
	maps.DeleteFunc(packages, func(name, _ string) bool {
		return strings.Contains(name, "eslint") || strings.HasPrefix(name, "@types/")
	})
	data, err := json.Marshal(map[string]map[string]string{"dependencies": packages})
	return tree.New(tree.Text(e.language.manifest, data)), true, err
}

var gradleDependency = regexp.MustCompile(`(?m)^\s*(?:testI|i)mplementation[ (]+(platform\()?["']([\w.-]+):([\w.-]+)(?::([\w.-]+))?["']`)

// mavenKit has Maven fetch what build.gradle lists. Gradle would first download
// itself, and takes many times as long to run a test.
func mavenKit(e *exercise) (tree.Tree, bool, error) {
	gradle, err := e.text(e.language.manifest)
	if err != nil {
		return nil, false, err
	}
	var managed, used strings.Builder
	for _, m := range gradleDependency.FindAllStringSubmatch(gradle, -1) {
		artifact := fmt.Sprintf("<groupId>%s</groupId><artifactId>%s</artifactId>", m[2], m[3])
		if m[4] != "" {
			artifact += "<version>" + m[4] + "</version>"
		}
		if m[1] != "" {
			fmt.Fprintf(&managed, "<dependency>%s<type>pom</type><scope>import</scope></dependency>\n", artifact)
		} else {
			fmt.Fprintf(&used, "<dependency>%s</dependency>\n", artifact)
		}
	}
	if !strings.Contains(managed.String(), "junit-bom") {
		return nil, false, mistake(`its build.gradle has no testImplementation platform("org.junit:junit-bom:VERSION")`)
	}
	pom := `<project><modelVersion>4.0.0</modelVersion><groupId>ork</groupId><artifactId>kit</artifactId><version>1</version>
<dependencyManagement><dependencies>
` + managed.String() + `</dependencies></dependencyManagement>
<dependencies>
` + used.String() + `<dependency><groupId>org.junit.platform</groupId><artifactId>junit-platform-launcher</artifactId></dependency>
</dependencies></project>
`
	return tree.New(tree.Text("pom.xml", []byte(pom))), true, nil
}

// mistake is what is wrong with an exercise, as against a failure to read it.
type mistake string

func (m mistake) Error() string { return string(m) }

func isMistake(err error) bool {
	_, is := errors.AsType[mistake](err)
	return is
}
