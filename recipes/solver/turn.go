package solver

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"ork/recipes/config"
	"ork/recipes/plan"
)

const harnessDir = "/ork/harness"

// program is the `run` of an agent that names a model. What a repository wrote goes
// by variables, and so do paths, which a run with no sandbox redirects.
func (s Settings) program() string {
	command := `"$ORK_PROGRAM" agent --time-limit "$ORK_TIME_LIMIT"`
	if s.CLI != "" {
		command += ` --cli "$ORK_CLI"`
	} else {
		command += " --solve"
	}
	if s.Harness != "" {
		command += ` --harness-dir "$ORK_HARNESS"`
	}
	return command
}

// Who returns the command that takes a trial's turn. If that is plan.Reference, the
// recipe must supply the task's own solution instead.
func Who(goal *config.Goal, t plan.Trial) string { return cmp.Or(t.Run, goal.Run) }

// Equip gives the box in which the agent works its models and their cap, ork itself,
// the side's harness, the variables, and the goal's GPUs, data sets and hosts. An agent
// that needs more of its side gets the side's build, as $ORK_REPO; any other leaves
// Build to the recipe. The box's image, limits and task stay the recipe's.
func Equip(goal *config.Goal, t plan.Trial, box plan.Box) plan.Box {
	s := settingsOf(goal)
	env := map[string]string{"ORK_OUTPUT": plan.OutputDir, "ORK_SEED": strconv.FormatInt(t.Seed, 10)}
	maps.Copy(env, box.Env)
	box.Env, box.GPUs = env, max(box.GPUs, goal.Runner.GPUs)
	if box.Data = goal.Runner.Data; !box.Network { // which has every host
		box.Hosts = goal.Runner.Network
	}
	if who := Who(goal, t); who == plan.Reference || who == plan.NoOp {
		return box
	}
	if box.Models, box.USD = goal.Runner.Models, goal.Runner.TrialUSD(); len(box.Models) > 0 {
		box.Ork, env["ORK_PROGRAM"], env["ORK_MODEL"] = true, plan.OrkPath, box.Models[0]
	}
	if s.CLI != "" {
		env["ORK_CLI"] = s.CLI
	}
	if s.Harness != "" {
		env["ORK_HARNESS"] = harnessDir
		box.Mounts = append(slices.Clip(box.Mounts), plan.Mount{At: harnessDir, Tree: t.Kit.Tree(t.Side.Sub(s.Harness))})
	}
	if s.usesRepository(goal) {
		box.Build, env["ORK_REPO"] = t.Build, plan.WorkDir
	}
	return box
}

// Turn is one stretch of an agent's work.
type Turn struct {
	// Task is the file of instructions, and Dir the folder to work in. Each is one
	// word for the shell, such as `"$ORK_INPUT/task.md"`; Quote makes one of any path.
	// With no Dir, the turn is taken where the box's commands start.
	Task, Dir string
	// Time is when the turn will be cut off. The built-in agent ends a little before.
	Time time.Duration
}

// Command returns the command for a turn in a box that Equip has made. Its step must
// have MayFail, since an agent that hits a limit still has its work graded. For
// plan.Reference it does nothing.
func Command(goal *config.Goal, t plan.Trial, turn Turn) string {
	lines := []string{"export ORK_TASK=" + turn.Task + " ORK_TIME_LIMIT=" + turn.Time.String()}
	if turn.Dir != "" {
		lines = append(lines, "cd "+turn.Dir+" || exit")
	}
	return strings.Join(append(lines, Who(goal, t)), "\n")
}

// Quote makes text one word for the shell.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
