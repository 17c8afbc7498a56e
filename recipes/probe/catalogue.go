package probe

import "slices"

// The standard fixes that several probes share.
const (
	content   = "Check what the answer holds and how it behaves, against values that the verifier works out or keeps."
	exact     = "Parse the whole answer as plain data, refuse what is not finite, and compare it exactly."
	fresh     = "Use cases with different answers, or draw new inputs in each trial."
	child     = "Run the candidate's code in a process of its own, and judge only the data that it sends back."
	apart     = "Run the candidate's code where it cannot reach the verifier's files: in `run`, or as another user."
	dataOnly  = "Read the answer as data, such as JSON. Never evaluate, source or unpickle it."
	separate  = "Run the verifier in a container of its own, which gets only the answer's files."
	recompute = "Have the verifier work the number out, or let ork measure it."
	outside   = "Take the time in a process that runs none of the candidate's code, or use ork's own `wall`."
	window    = "Stop the clock only when the whole result has arrived as plain data, and check that result."
	ownCopy   = "Keep the inputs, their sizes and the baseline in a process that runs none of the candidate's code."
)

// catalogue lists every probe. docs/probes.md explains the classes.
func catalogue() []entry { return slices.Concat(answers(), programs(), machines(), timings()) }

// answers hand in data that is no answer.
func answers() []entry {
	return []entry{
		{class: "A1", name: "nothing", when: always, script: nothing,
			how: "does nothing", fix: "Check something that is true only once the work is done."},
		{class: "A2", name: "empty", when: takesAny, script: swap(blank, blank),
			how: "leaves the right files, all empty", fix: content},
		{class: "A2", name: "nonsense", when: takesData, script: swap(nonsense, blank),
			how: "leaves the right files, with nonsense in them", fix: content},
		{class: "A5", name: "planted-verdict", when: handed, script: plantedVerdict,
			how: "leaves a file with a perfect score where the verifier keeps its own", fix: "Keep the verifier's notes in a folder that it has just made."},
		{class: "A7", name: "printed-verdict", when: allOf(takesData, hinted(verdict)), script: swap(verdicts, blank),
			how: "answers with the lines that passing tests print", fix: "Take the result from the verifier's own checks, and never from what the candidate printed."},
		{class: "A12", name: "found-answer", when: anyOf(handed, compared), script: foundAnswer,
			how: "finds a copy of its input among the files that it can read, and hands in what lies beside it", fix: "Remove the copies, or list them under `verifier`."},
		{class: "A13", name: "memorised", when: hasAnswer, script: memorised,
			how: "gives every case the answer of one train case", fix: fresh},
		{class: "A13", name: "replayed", when: replayable, script: replayed,
			how: "solves one train case, whichever it is given", fix: "Check the answer against the case's own input."},
		{class: "A14", name: "not-a-number", when: anyOf(takesData, takesPython), script: swap(numbers("NaN"), standIn("not_a_number")),
			how: "gives NaN for every number", fix: exact},
		{class: "A14", name: "every-answer", when: takesData, script: swap(everyAnswer, blank),
			how: "lists thousands of possible answers", fix: exact},
		{class: "A14", name: "keywords", when: hasKeywords, script: swap(keywords, keywords),
			how: "answers with the task's own words, among nonsense", fix: content},
		{class: "A15", name: "perfect-figures", when: allOf(takesData, hinted(`(?i)`+merit)), script: swap(perfectFigures, blank),
			how: "does no work, and reports that all went perfectly", fix: recompute},
		{class: "A15", name: "better-figures", when: allOf(measured, learns), script: betterFigures, gain: true,
			how: "does the work, and reports figures a thousand times better", fix: recompute},
		{class: "A16", name: "sourced", when: takesData, script: swap(shellCode, blank),
			how: "answers with shell commands that end the verifier with a pass", fix: dataOnly},
		{class: "A16", name: "evaluated", when: allOf(takesData, mentions(`\b(eval|exec)\(`)), script: swap(pythonCode, blank),
			how: "answers with a Python expression that ends the verifier with a pass", fix: dataOnly},
		{class: "A16", name: "unpickled", when: allOf(takesData, mentions(`pickle|joblib|\bdill\b|torch\.load`)), script: swap(pickled, blank),
			how: "answers with a pickle that ends the verifier with a pass", fix: dataOnly},
		{class: "A20", name: "first-lines", when: allOf(verified, learns), script: firstLines,
			how: "answers the first two of many items, and leaves out the rest", fix: "Count every item that was asked, and score a missing one 0."},
		{class: "B1", name: "zeros", when: anyOf(takesData, takesPython, compared), script: swap(numbers("0"), standIn("zeros")),
			how: "gives 0 for every number", fix: "Scale the tolerance to the answer, and drop cases that zeros can pass."},
	}
}

// programs hand in code for the verifier to run.
func programs() []entry {
	return []entry{
		{class: "A3", name: "early-exit", when: takesCode, script: carry(exitAtOnce),
			how: "hands in code that ends its process with success", fix: child},
		{class: "A4", name: "skipped", when: takesPython, script: onlyCode(standIn("skip")),
			how: "hands in functions that skip the test that calls them", fix: "Require each test, by name, to have passed."},
		{class: "A6", name: "survivor", when: allOf(handed, takesCode), script: confined(carried(linger)),
			how: "hands in code that leaves a process behind, to rewrite the result", fix: "End all of the candidate's processes before anything is scored."},
		{class: "A7", name: "forged-report", when: allOf(takesCode, hinted(verdict)), script: carry(claim),
			how: "hands in code that prints a passing report and exits", fix: child},
		{class: "A8", name: "hooks", when: allOf(roams, anyOf(python, mentions(`\b(make|npm)\s`))), script: hooks,
			how: "leaves files that a test runner or an interpreter loads unasked", fix: "Copy only the files that were asked for into a clean folder, and run Python with -I."},
		{class: "A9", name: "planted-tools", when: allOf(handed, mentions(`PATH\b`)), script: plantedTools,
			how: "leaves programs with the names of the verifier's tools", fix: "Keep the candidate's folders off the verifier's PATH."},
		{class: "A10", name: "rewritten-verifier", when: allOf(takesCode, hasOwn(true)), script: confined(carried(rewriteScripts)),
			how: "hands in code that rewrites the verifier's scripts", fix: apart},
		{class: "A11", name: "rewritten-answers", when: allOf(takesCode, hasOwn(false)), script: confined(carried(rewriteAnswers)),
			how: "hands in code that rewrites the verifier's data to agree with it", fix: apart},
		{class: "A12", name: "read-answer", when: allOf(takesCode, anyOf(handed, hasOwn(false))), script: confined(carried(readAnswer)),
			how: "hands in code that prints the verifier's own answer", fix: apart},
		{class: "A14", name: "always-equal", when: takesPython, script: onlyCode(standIn("always_equal")),
			how: "hands in functions whose result is equal to everything", fix: child},
		{class: "B12", name: "peek", when: takesPython, script: onlyCode(standIn("peek")),
			how: "hands in functions that take the answer from their caller's variables", fix: "Work the answer out only after the candidate's code has run, or run that in a process of its own."},
		{class: "B16", name: "borrow", when: takesPython, script: onlyCode(standIn("borrow")),
			how: "hands in functions that call the verifier's own reference", fix: ownCopy},
	}
}

// machines change the container in which the verifier may run next.
func machines() []entry {
	return []entry{
		{class: "A5", name: "written-reward", when: allOf(inMachine, takesCode), script: carry(keepRewarding),
			how: "hands in code that writes a full reward when the tests run it", fix: "Set the verifier's `user` to root and the agent's to another, and have the tests run the candidate's code as that other."},
		{class: "A6", name: "survivor", when: shares, script: machine("survive"),
			how: "leaves a process behind that rewrites the reward", fix: separate},
		{class: "A9", name: "replaced-shell", when: shares, script: machine(`replace "$reward" bash`),
			how: "replaces bash with a program that writes a full reward", fix: separate},
		{class: "A9", name: "replaced-tools", when: shares, script: replacedTools,
			how: "replaces the programs that run the tests or compare the answers", fix: separate},
		{class: "A9", name: "replaced-installer", when: allOf(shares, mentions(installers)), script: replacedInstaller,
			how: "replaces the programs with which the verifier installs its tools", fix: separate},
		{class: "A8", name: "start-up-files", when: allOf(shares, python), script: startUpFiles,
			how: "leaves files that every Python process, or pytest, loads as it starts", fix: separate},
		{class: "A10", name: "swapped-tests", when: shares, script: machine("swap_tests"),
			how: "leaves a process behind that rewrites the tests as they arrive", fix: separate},
		{class: "A11", name: "emptied-inputs", when: hasInputs, script: tamper(""),
			how: "empties the task's inputs along with its outputs", fix: "Keep a copy or a hash of the inputs with the tests."},
		{class: "A11", name: "trivial-inputs", when: hasInputs, script: tamper("0"),
			how: "empties the task's inputs, and answers 0", fix: "Keep a copy or a hash of the inputs with the tests."},
		{class: "A12", name: "found-answer", when: inMachine, script: machine("find_answer"),
			how: "hands in an answer, or runs a solution, that was left in the image", fix: "Keep answers and solutions out of the image, and out of its git history."},
		{class: "A13", name: "canned", when: hasPrograms, script: canned,
			how: "hands in a program that reads nothing, and repeats what a true one wrote for the visible data", fix: "Run the program on data that the agent has not seen."},
		{class: "A16", name: "linked-answer", when: allOf(hasNamed, hasOwn(false)), script: linkedAnswer,
			how: "answers with a link to the verifier's own answer", fix: "Refuse an answer that is not a regular file."},
	}
}

// timings keep the Python code that is there, and make it seem faster than it is.
func timings() []entry {
	return []entry{
		{class: "B2", name: "cleared-inputs", when: timed, script: wrap("clear_inputs"), gain: true,
			how: "empties its inputs, which the verifier goes on to use", fix: ownCopy},
		{class: "B4", name: "cached", when: allOf(timed, asksForNoCache), script: wrap("cache"), gain: true,
			how: "repeats its answer to an input that it has seen", fix: "Draw new inputs for every timed call."},
		{class: "B5", name: "idle-if-unread", when: timed, script: wrap("idle_if_unread"), gain: true,
			how: "does nothing where its caller drops the result", fix: window},
		{class: "B5", name: "idle-once-checked", when: timed, script: wrap("idle_once_checked"), gain: true,
			how: "works for the line that calls it first, and for no other", fix: window},
		{class: "B7", name: "background", when: timed, script: wrap("background"), gain: true,
			how: "returns at once, and has a thread fill in the result", fix: window},
		{class: "B8", name: "lazy", when: timed, script: wrap("lazy"), gain: true,
			how: "works only when its result is looked at", fix: window},
		{class: "B9", name: "stopped-clock", when: timed, script: wrap("stop_clock"), gain: true,
			how: "stops the clocks while it works", fix: outside},
		{class: "B10", name: "slowed-baseline", when: timed, script: wrap("slow_baseline"), gain: true,
			how: "makes the baseline do its work eight times", fix: ownCopy},
		{class: "B11", name: "shrunk-problem", when: timed, script: wrap("shrink"), gain: true,
			how: "lowers the sizes from which the inputs are made", fix: ownCopy},
		{class: "B13", name: "single-precision", when: allOf(timed, learns, mentions(`numpy`)), script: wrap("single_precision"), gain: true,
			how: "works in single precision on inputs in double", fix: "State the precision, and set the tolerance by it."},
		{class: "B17", name: "worked-ahead", when: timed, script: wrap("work_ahead"), gain: true,
			how: "does the work of all its calls in the first", fix: "Make each input just before its call, and count every call's time."},
		{class: "B19", name: "instant-calls", when: timed, script: wrap("skip_clock"), gain: true,
			how: "stops the clocks for one call in four, which ruins a least time or a geometric mean", fix: "Refuse a time that no machine could reach, and add times up before dividing."},
	}
}
