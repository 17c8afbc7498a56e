package recipes

import "ork/recipes/suite"

// withSuite adds the recipe that combines others. Only those that give a score to
// what an agent does can be its parts.
func withSuite(all map[string]Recipe) map[string]Recipe {
	parts := map[string]suite.Trials{}
	for _, name := range []string{"command", "skills", "harness", "harbor", "terminal-bench", "deepswe", "polyglot", "ds1000", "kernelbench"} {
		if recipe, has := all[name]; has {
			parts[name] = recipe
		}
	}
	all["suite"] = suite.Recipe{Parts: parts}
	return all
}
