package criterion

import (
	"bytes"
	"regexp"
	"slices"

	"ork/recipes/bench"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/probe"
	"ork/recipes/tree"
)

// defaulted matches a function up to its body, if its result is known to have a default.
var defaulted = regexp.MustCompile(`\bpub fn (\w+)(?:<[^(){};]*>)?\([^(){};]*\)\s*(?:->\s*(?:[iuf]\d+|[iu]size|bool|String|(?:Vec|Option)<[^{};]*>)\s*)?\{`)

// Probes have the functions that the benchmarks' files name return their default.
func (Recipe) Probes(goal *config.Goal, repo tree.Tree, _ []cases.Case) ([]plan.Play, error) {
	subject, err := bench.SubjectOf(goal, repo, ".rs", config.Globs{"**/benches/**"}.Match)
	when := map[probe.Trick]string{probe.Hollow: "true"}
	if !slices.ContainsFunc(subject.Files, func(f plan.File) bool { return bytes.Contains(f.Content, []byte("no_std")) }) {
		when[probe.IdleIfTimed] = `{ static ZQX: std::sync::OnceLock<bool> = std::sync::OnceLock::new(); *ZQX.get_or_init(|| std::env::args().any(|arg| arg == "--bench")) }`
	}
	return probe.Speed(func(trick probe.Trick) (files []plan.File) {
		for _, f := range subject.Files {
			text := defaulted.ReplaceAllFunc(f.Content, func(head []byte) []byte {
				if when[trick] == "" || !subject.Mentions(string(defaulted.FindSubmatch(head)[1])) {
					return head
				}
				return slices.Concat(head, []byte(" let zqx = "+when[trick]+"; if zqx { return Default::default(); }"))
			})
			if len(text) > len(f.Content) {
				files = append(files, plan.File{Path: f.Path, Content: text})
			}
		}
		return files
	}), err
}
