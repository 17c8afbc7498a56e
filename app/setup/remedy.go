package setup

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"ork/app/measure"
	"ork/recipes/config"
	"ork/recipes/plan"
)

// These match what shells, runtimes and compilers print.
var (
	noProgram = regexp.MustCompile(`(?m)(?:^|\s)([^\s:]+): (?:command )?not found$|^(?:/usr/bin/)?env: \W*([\w.+-]+)\W*: No such file`)
	noNetwork = regexp.MustCompile(`(?i)network is unreachable|name resolution|could not resolve|dial tcp|\bENOTFOUND|EAI_AGAIN|GOPROXY=off`)
	noPackage = regexp.MustCompile(`No module named|Cannot find module|no required module provides|missing go\.sum entry|no matching package`)
)

// remedy says what to do about a build or a trial that went wrong.
func remedy(rules *measure.Rules, goal *config.Goal, t measure.Tried) string {
	said := t.Result.Stderr + "\n" + t.Result.Stdout
	online := t.Step == measure.SetupStep || t.Step == measure.CaseStep
	program := ""
	if found := noProgram.FindStringSubmatch(said); found != nil {
		program = found[1] + found[2]
	}
	switch hidden := hiddenIn(rules, said); {
	case t.Result.Limit != "":
		return raise(t.Result.Limit, online || t.Step == measure.BuildStep || t.Step == measure.TestsStep)
	case hidden != "" && t.Fault != plan.VerifyFault:
		return hidden + " is part of a verifier or of cases, which only `verify` sees. Move what this step needs out of those."
	case strings.Contains(program, "/"):
		return "Commit " + program + ", or have `build` make it. If it is a script, check the program on its first line."
	case program != "":
		return supply(goal, program)
	case t.Result.Exit == 126:
		return "Make the file executable with `git add --chmod=+x FILE`, or name its interpreter, as in `sh FILE`."
	case noNetwork.MatchString(said) && online:
		return "It has this machine's network and its proxy variables, so check those."
	case noNetwork.MatchString(said):
		return "Only `setup` has the network. Fetch dependencies there, or list the host in `runner.network`."
	case noPackage.MatchString(said):
		return "Install the missing package in `setup`, into the tree or $HOME, or name a `runner.image` that has it."
	case t.Step == measure.TestsStep:
		return "The tests must pass on the committed files, with no network. Mend them, or see the recipe's page for how to leave some out."
	case t.Fault == plan.VerifyFault:
		return "Mend the verifier. It must exit 0 and end with a line of numbers, even for a wrong answer."
	default:
		return "Mend the command. It runs in a fresh copy of the committed files, with an empty $HOME and few variables."
	}
}

func raise(limit plan.Limit, building bool) string {
	switch {
	case limit == plan.TimeLimit && building:
		return "Raise `runner.build_timeout`."
	case limit == plan.TimeLimit:
		return "Raise `runner.timeout`, or make a trial shorter: a verdict takes dozens."
	case limit == plan.SpendLimit:
		return "Raise `runner.usd`, or --usd."
	default: // the others are named for their keys
		return "Raise `runner." + string(limit) + "`."
	}
}

// supply says how to get a missing program into a box.
func supply(goal *config.Goal, program string) string {
	switch at, err := exec.LookPath(program); {
	case goal.Runner.Image != "":
		return "The image " + goal.Runner.Image + " has no " + program + ". Name one that has it in `runner.image`."
	case err == nil:
		return "This machine has " + at + ", but the sandbox does not show that folder. Install " + program + " in `setup`, or in /usr/local/bin."
	default:
		return "Install " + program + " on this machine and put it on ork's PATH, or name a `runner.image` that has it."
	}
}

// hiddenIn returns a hidden file that some output names.
func hiddenIn(rules *measure.Rules, said string) string {
	words := strings.FieldsFunc(said, func(r rune) bool { return strings.ContainsRune(" \t\n:,'\"`()", r) })
	for i, word := range words {
		words[i] = strings.TrimPrefix(strings.TrimPrefix(word, plan.WorkDir+"/"), "./")
	}
	if i := slices.IndexFunc(words, func(word string) bool {
		_, exists := rules.Files.Find(word)
		return exists && rules.Config.Hidden(word)
	}); i >= 0 {
		return words[i]
	}
	return ""
}
