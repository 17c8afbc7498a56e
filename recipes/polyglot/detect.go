package polyglot

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Detect suggests a goal that keeps a folder of exercises sound. Where the languages'
// folders are at the top of the repository, each gets a goal, as `cases` can't be all of it.
func (Recipe) Detect(files tree.Tree) []plan.Suggestion {
	others := config.Globs{"**/vendor", "**/testdata", "**/node_modules", "**/example"}
	var roots []string
	counts := map[string]int{}
	for _, f := range folders(files) {
		if _, described := files.Find(f.path + "/" + metaFile); !described || others.Match(f.path) {
			continue
		}
		root, _, _ := strings.Cut(f.path, "/exercises/practice/")
		if above := path.Dir(root); above != "." {
			root = above
		}
		if counts[root]++; !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	var all []plan.Suggestion
	for _, root := range roots {
		s := plan.Suggestion{
			Goal: "polyglot", Why: fmt.Sprintf("exercises in the layout of the polyglot benchmark, %d in %s", counts[root], root), Trial: 5 * time.Second,
			Lines: []plan.Line{plan.Map("cases", plan.Text("heldout", root)).Note("with no agent, ork only keeps these sound")},
			Next:  "To measure an agent on the exercises, add `with: {model: PROVIDER/NAME}`.",
		}
		if slices.ContainsFunc(languages(), func(l language) bool { return l.name == root }) {
			s.Goal += "-" + root
		}
		all = append(all, s)
	}
	return all
}
