"""Times the reference, then the solution, and writes down what it found.

Its first line of output is "ready", or else why the problem cannot be judged. ork starts
the solution's box only after that, so nothing of a solution's can slow the reference.
"""

from __future__ import annotations

import json
import math
import os
import sys
from pathlib import Path

from . import worker
from .channel import Channel, Message
from .device import open_device, places
from .exam import Exam
from .fit import Budget, fit
from .problem import Problem, Sizes, UnfitError, numbers
from .proctor import Proctor, WrongError


def main(solution: Channel) -> None:
    path, settings = os.environ["ORK_INPUT"], json.loads(os.environ["ORK_SETTINGS"])
    ork = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # what a problem prints is not for ork
    reference, pid = _fork_reference(path, solution)
    try:
        proctor, findings = _prepare(Problem(path), settings)
        findings["reference"] = proctor.sit(reference)
    except UnfitError as why:
        print(why, file=ork)
        return
    except WrongError as why:
        if code := os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]):
            # With nothing on its first line, ork shows what that process printed.
            print(f"the process of its own Model ended with {code}", file=sys.stderr)
            os._exit(1)
        print(
            "its own Model fails, as one that draws random numbers does:",
            *str(why).split(),
            file=ork,
        )
        return
    os.waitpid(pid, 0)
    print("ready", file=ork)
    try:
        findings["solution"] = proctor.sit(solution)
    except WrongError as why:
        findings["wrong"] = str(why) or "it raised an error"
    Path(os.environ["ORK_OUTPUT"], "findings.json").write_text(json.dumps(findings))


def _fork_reference(path: str, solution: Channel) -> tuple[Channel, int]:
    """Forks while torch has no threads and no GPU, which saves importing it again."""
    ours, theirs = Channel.pair()
    if pid := os.fork():
        theirs.close()
        return ours, pid
    try:
        ours.close()
        solution.close()
        worker.serve(theirs, path, None)
    finally:
        os._exit(0)


def _prepare(problem: Problem, settings: Message) -> tuple[Proctor, Message]:
    # More threads would spin on the worker's CPUs while it is timed.
    device = open_device(settings["device"], threads=1)
    sizes = _sizes(problem, settings)
    exam = Exam(problem.load(sizes), settings["device"], settings["tolerance"])
    sample = exam.prepare(settings["widen"], settings["seed"])
    setup = {key: settings[key] for key in ("device", "threads", "seed")} | {
        "sizes": sizes,
        "outputs": [worker.describe(t) for t in sample],
        "size": places([t.nbytes for t in sample])[1],
    }
    changed = {
        k: numbers(v)
        for k, v in sizes.items()
        if numbers(v) != numbers(problem.written[k])
    }
    findings = {"sizes": changed, "spread": exam.spread}
    return Proctor(device, exam, setup, settings["calls"]), findings


def _sizes(problem: Problem, settings: Message) -> Sizes:
    given: Sizes = settings["sizes"]
    if not given:
        return fit(
            problem,
            Budget(settings["memory"] or math.inf, settings["flops"] or math.inf),
        )
    for name, size in given.items():
        if name not in problem.written:
            raise UnfitError(
                f"`sizes` names {name}, but it has only {', '.join(problem.written)}"
            )
        if len(numbers(size)) != (count := len(numbers(problem.written[name]))):
            raise UnfitError(
                f"`sizes` must give {name} as many numbers as it has, which is {count}"
            )
    return given
