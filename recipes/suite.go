package recipes

import "ork/recipes/suite"

// withSuite adds the recipe that combines others. Only those that give a score to
// what an agent does can be its parts.
func withSuite(all map[string]Recipe) map[string]Recipe {
	parts := map[string]suite.Trials{}
	for _, name := range []string{"command", "skills", "harness", "harbor", "polyglot", "ds1000", "kernelbench"} {
		parts[name] = all[name]
	}
	all["suite"] = suite.Recipe{Parts: parts}
	return all
}
