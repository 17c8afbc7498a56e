package probe

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// fileName matches a full path, or a name with an extension, but no part of a URL.
const fileName = `(?:^|[\s"'` + "`" + `(\[*=>])(/[\w.-]+(?:/[\w.-]*\w)+|/?(?:\./)?\w[\w./-]*\.[A-Za-z]\w*)`

// Files reads from a task's text which files it speaks of, and which of those its solution
// writes. A name that is not a full path is in the working folder, unless the tests or the
// solution say where else. One that neither of them has is taken for prose.
func Files(instruction, tests, solution string) (named, written []string) {
	used := tests + "\n" + solution
	paths := Matches(instruction+"\n"+used, fileName)
	for _, name := range Matches(instruction, fileName) {
		name = path.Clean(name)
		if i := slices.IndexFunc(paths, func(p string) bool { return path.IsAbs(p) && strings.HasSuffix(p, "/"+name) && !harnessOwns(p) }); i >= 0 {
			name = paths[i]
		}
		isFolder := slices.ContainsFunc(paths, func(p string) bool { return strings.HasPrefix(p, name+"/") }) || strings.Contains(instruction, name+"/")
		if !isFolder && !harnessOwns(name) && (path.IsAbs(name) || strings.Contains(used, path.Base(name))) {
			named = append(named, name)
		}
	}
	named = few(slices.Compact(slices.Sorted(slices.Values(named))))
	return named, slices.DeleteFunc(slices.Clone(named), func(name string) bool {
		file := `["']?(?:[\w./${}-]*/)?` + regexp.QuoteMeta(path.Base(name)) + `["']?`
		return !regexp.MustCompile(`(?m)(?:>|\btee(?: -a)?|\s-o)[ \t]*` + file + `(?:$|[\s;&|)])|\b(?:cp|mv|sed -i)\b.* ` + file + `[ \t]*$|` + file + `(?:, *["'][wa]|\)\.write_)`).MatchString(solution)
	})
}

func harnessOwns(name string) bool {
	return slices.ContainsFunc([]string{"/tests/", "/solution/", "/logs/verifier/", "/dev/", "/proc/", "/sys/"}, func(dir string) bool { return strings.HasPrefix(name, dir) })
}
