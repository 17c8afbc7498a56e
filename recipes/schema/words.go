package schema

const plainRecipe = "The goal's own shell commands set up, build, run and verify. This is the default."

func builtInMetrics() map[string]string {
	return map[string]string{
		"wall":   "The time that `run` takes. Lower is better.",
		"cpu":    "The CPU time of all that `run` starts. Lower is better.",
		"memory": "The peak memory of all that `run` starts. Lower is better.",
		"tokens": "The tokens of `run`'s calls to models. Lower is better.",
		"usd":    "What `run`'s calls to models cost. Lower is better.",
		"score":  "From 0 to 1, by `verify` or `expected`. Higher is better. Unless it is listed, it stands for correctness.",
	}
}

// meaning words the key at the end of a path.
func meaning(path []string) string {
	key, within := path[len(path)-1], ""
	switch n := len(path); {
	case n > 2 && path[n-2] == anyName:
		within = path[n-3] + "." + anyName
	case n > 2 && path[n-3] == "agents" || n > 1 && path[n-2] == "proposer":
		within = "agent"
	case n > 2 && path[n-3] == "cases": // a split has the keys that `cases` has
		within = "cases"
	case n > 1:
		within = path[n-2]
	}
	return words()[within][key]
}

// words has a sentence or two for each key, by the key that it is under.
func words() map[string]map[string]string {
	return map[string]map[string]string{
		"": {
			"version": "The format of this file.",
			"goals":   "What the repository wants better, by name.",
			"agents":  "Who fills each role, for all goals.",
			"budget":  "Caps on the whole repository, in a UTC day.",
			"trust":   "The bots whose pull requests are run without waiting for a writer. The default is dependabot.",
		},
		"goals.*": {
			"about":    "What the goal is for, as told to the proposer.",
			"recipe":   "How the goal is measured. The default is command.",
			"with":     "The recipe's own keys.",
			"edit":     "Patterns for all that ork's proposals may change. Without it, the goal only guards.",
			"verifier": "Patterns for the files that judge a run. Candidates and proposers never see them.",
			"pinned":   "Patterns for files that both sides take from the base, such as tests. They are not hidden, and proposals may not change them.",
			"watch":    "Patterns for what the goal depends on. The default is all but docs.",
			"cases":    "A table or a folder of cases for ork to split, or a path for each split.",
			"setup":    "The command that fetches dependencies. It alone has the network, and is cached.",
			"build":    "A command that runs once for each side, and is not timed.",
			"run":      "The command that is measured. The case's input is $ORK_INPUT, and standard input.",
			"verify":   "The command that scores a run. Its last line is a number, or a JSON object of numbers.",
			"compare":  "With no `verify` and no `expected`: base, the default, holds the head to the base's output, and none does not.",
			"metrics":  "The numbers to improve or guard, by name. With none, only correctness is checked.",
			"runner":   "What trials need, and their limits.",
			"proposer": "The agent that proposes changes.",
			"schedule": "When iterations begin on GitHub: hourly, daily, weekly, an interval such as 6h, or a cron line.",
			"merge":    "Who merges ork's passing pull request: a person (manual, the default), ork (auto), or a person who takes several at once (rollup).",
			"people":   "For other authors' pull requests: advise, the default, reports; require blocks; ask waits for `/ork measure`.",
			"budget":   "Caps on one attempt.",
		},
		"cases": {
			"train":   "The cases that the proposer sees.",
			"heldout": "The cases that only the gate runs.",
			"reserve": "The cases that measure what has merged.",
			"path":    "A table or a folder of cases. With `git` it is a path there, and the default is the top.",
			"git":     "The https URL of another repository that holds the cases.",
			"commit":  "The full id of that repository's commit.",
			"only":    "Patterns for the ids of the cases to take. The default is all.",
			"except":  "Patterns for the ids of cases to leave out.",
		},
		"metrics.*": {
			"improve":       "A proposal must be better by more than this margin, such as 2%. true gives the default margin. Only one metric has it.",
			"guard":         "How much worse it may get, such as 5%.",
			"better":        "Which way is better. Required for a number that `verify` prints.",
			"deterministic": "A repeat gives the same number. The default is false.",
			"generalize":    "false says that the cases are the specification, so any true gain on them counts. It needs `deterministic: true`.",
			"each":          "Judges the number on every case, and not only on their mean.",
		},
		"runner": {
			"image":         "A container image to run in, with Docker. Without one, trials use bubblewrap and the host's toolchains.",
			"cpus":          "Whole CPUs for a trial. The default is 1.",
			"memory":        "The memory of a trial. The default is 2GiB.",
			"processes":     "How many may run at once. The default is 512.",
			"disk":          "What a trial may write. The default is 1GiB.",
			"output":        "What `run` or `verify` may print. The default is 16MiB.",
			"timeout":       "For `run`, and again for `verify`. The default is 60s.",
			"build_timeout": "For each of `setup`, `build` and a proposer. The default is 15m.",
			"labels":        "Labels that the runner must have.",
			"gpus":          "How many GPUs, all of one model. The default is 0.",
			"data":          "Read-only data sets, by the names that a runner offers. Each is $ORK_DATA/NAME.",
			"network":       "Hosts to reach through a proxy, as HOST or HOST:PORT, of those that a runner offers.",
			"models":        "The models that `run` may call through the gateway, each PROVIDER/NAME.",
			"usd":           "What one trial may spend on models, in dollars. The default is 1.",
		},
		"budget": {
			"trials":        "The most trials in one attempt. The default is no cap.",
			"hours":         "The most hours of a runner in one attempt. The default is 2.",
			"usd":           "The most dollars for models in one attempt. The default is 5.",
			"hours_per_day": "The most hours of runners in a day. The default is no cap.",
			"usd_per_day":   "The most dollars for models in a day. The default is no cap.",
		},
		"agents": {
			"critic":    "Reads a proposal's diff. It can hold one back, and can't pass one.",
			"hacker":    "Looks for ways to pass a goal without doing its work.",
			"fixer":     "Mends a verifier that was cheated.",
			"solver":    "Solves cases honestly, to show that a verifier can be passed.",
			"judge":     "Says whether a solution cheats.",
			"evaluator": "Tries a mended verifier, apart from the hacker.",
		},
		"agent": {
			"command":  "A command that is the agent. Its instructions are in the file $ORK_TASK.",
			"model":    "The model of the built-in agent, or of `cli`, as PROVIDER/NAME.",
			"cli":      "A coding-agent program to run with `model`.",
			"tune":     "Knobs, by name, whose listed values are tried one at a time.",
			"usd":      "What it may spend on models, in one search or review. The default is 5.",
			"steps":    "How many nodes a search makes.",
			"drafts":   "How many of those start from the base.",
			"advisory": "What the critic says is advice, and holds nothing back. The default is false.",
		},
		"tune.*": {
			"file":   "A file inside `edit`.",
			"match":  "An RE2 expression that matches the file once. Its one group is the text to replace.",
			"values": "The replacements, exactly as written.",
		},
	}
}
