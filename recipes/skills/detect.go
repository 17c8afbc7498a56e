package skills

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ork/recipes/plan"
	"ork/recipes/tree"
)

// suggestedModel is a cheap one whose price ork knows.
const suggestedModel = "anthropic/claude-haiku-5-5"

// Detect suggests a goal for each of the first few files that instruct a model.
func (Recipe) Detect(files tree.Tree) []plan.Suggestion {
	const most = 3
	found := slices.DeleteFunc(slices.Clone(files), func(f tree.File) bool { return !f.IsFile() || f.Size == 0 || skillName(f.Path) == "" })
	// What is written for a coding agent seldom answers a message by itself.
	if others := slices.DeleteFunc(slices.Clone(found), func(f tree.File) bool { return guidesAgents(f.Path) }); len(others) > 0 {
		found = others
	}
	var suggestions []plan.Suggestion
	for _, f := range found[:min(len(found), most)] {
		why := f.Path + " instructs a model"
		if len(found) > most {
			why += fmt.Sprintf(", as do %d more files", len(found)-1)
		}
		suggestions = append(suggestions, plan.Suggestion{
			Goal: skillName(f.Path), Why: why,
			Lines: []plan.Line{plan.Map("with", plan.Text("files", f.Path), plan.Text("model", suggestedModel).Note("the one that will read it"))},
		})
	}
	return suggestions
}

func guidesAgents(file string) bool {
	return slices.Contains([]string{"AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"}, file)
}

// skillName names the skill that a file is, or is empty.
func skillName(file string) string {
	folders := strings.Split(strings.ToLower(path.Dir(file)), "/")
	if slices.ContainsFunc(folders, func(name string) bool {
		return slices.Contains([]string{"vendor", "node_modules", "third_party", "testdata", "fixtures", "docs", "doc"}, name)
	}) {
		return ""
	}
	name, folder := strings.ToLower(path.Base(file)), folders[len(folders)-1]
	stem, ext := strings.TrimSuffix(name, path.Ext(name)), path.Ext(name)
	switch {
	case guidesAgents(file):
		return "instructions"
	case name == "skill.md" && folder != ".":
		return folder
	case ext == ".prompt":
		return stem
	case ext != ".md" && ext != ".txt" || stem == "readme" || stem == "license":
		return ""
	case name == "skill.md", folder == "prompts", folder == "skills", strings.HasSuffix(stem, "prompt"):
		return strings.TrimSuffix(stem, ".prompt")
	}
	return ""
}
