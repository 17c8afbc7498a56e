package polyglot

import (
	"embed"
	"encoding/json"
	"maps"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/solver"
	"ork/recipes/tree"
)

//go:embed kit test
var scripts embed.FS

func script(name string) []byte {
	text, _ := scripts.ReadFile(name) // a test reads each
	return text
}

func specOf(files tree.Tree) spec {
	f, _ := files.Find(specFile)
	data, _ := f.Read() // Find made it, in memory
	var s spec
	_ = json.Unmarshal(data, &s)
	return s
}

// Plan has the agent work, and then tests its solution files among the case's own.
func (r Recipe) Plan(goal *config.Goal, t plan.Trial) plan.Plan {
	s, set := specOf(t.Files), settingsOf(goal)
	part, input := stubDir, t.Files.Sub(inputDir)
	if solver.Who(goal, t) == plan.Reference {
		part, input = solvedDir, t.Files.Sub(solvedDir)
	}
	kit := r.Workspace(goal, t.Kit.Tree(t.Files.Sub(part+"/kit")))
	kit.Command, kit.Network = string(script("kit/common.sh"))+string(script("kit/"+s.Language+".sh")), s.Online[part]
	tester := tester{s, t.Kit.Build(kit), t.Kit.Tree(testScripts())}

	p := solver.Handover{Input: input, Solution: s.Solution, Rest: t.Files.Sub(part + "/files"), Test: `sh "$ORK_TEST"`, Timeout: set.TestTimeout}.Plan(goal, t)
	if tester.equip(&p.Boxes[1]); set.ShowTests {
		tester.equip(&p.Boxes[0])
	}
	return p
}

// tester is what a box needs to run an exercise's tests.
type tester struct {
	spec
	kit     string
	scripts tree.Digest
}

func (t tester) equip(box *plan.Box) {
	const testAt, kitAt = "/ork/test", "/ork/kit"
	box.Mounts = append(box.Mounts, plan.Mount{At: testAt, Tree: t.scripts})
	maps.Copy(box.Env, map[string]string{
		"ORK_TEST": testAt + "/test.sh", "ORK_LANGUAGE": t.Language, "ORK_FLAGS": t.Flags,
		"ORK_SOLUTION": strings.Join(t.Solution, " "), "ORK_TESTS": strings.Join(t.Tests, " "),
	})
	if box.Build == "" {
		box.Build = t.kit
		return
	}
	box.Mounts, box.Env["ORK_KIT"] = append(box.Mounts, plan.Mount{At: kitAt, Build: t.kit}), kitAt
}

func testScripts() tree.Tree {
	entries, _ := scripts.ReadDir("test")
	var files tree.Tree
	for _, e := range entries {
		files = append(files, tree.Text(e.Name(), script("test/"+e.Name())))
	}
	return files
}

// Read scores 1 if every test ran and passed.
func (Recipe) Read(goal *config.Goal, _ cases.Case, outcome plan.Outcome) (plan.Reading, error) {
	return solver.ReadHandover(goal, outcome)
}
