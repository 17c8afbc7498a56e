"""Judges many solutions with one import of torch, in processes that stand in for boxes.

It reads a JSON list of trials. Each leaves ready and findings.json in its folder.
"""

import json
import os
import sys
import time

import careless
from ork_kernel import cpu, judge, worker
from ork_kernel.channel import Channel


def spawn(main, mine, other):
    if pid := os.fork():
        mine.close()
        return pid
    other.close()
    main(mine)
    os._exit(0)


def dawdle(get):
    """Gives a solution that finishes late the time to, after the clock has stopped."""

    def slow(self, at, like):
        if os.path.getsize("ready"):
            time.sleep(0.1)
        return get(self, at, like)

    return slow


def sit(trial):
    os.chdir(trial["Dir"])
    os.environ.update(trial["Env"])
    os.dup2(os.open("ready", os.O_WRONLY | os.O_CREAT), 1)
    get = cpu.File.get
    cpu.File.get = dawdle(get) if trial["Dawdle"] else get
    one, other = Channel.pair()
    judging = spawn(judge.main, one, other)
    os.dup2(2, 1)
    os.waitpid(spawn(worker.main, other, one), 0)
    os.waitpid(judging, 0)
    cpu.File.get = get


trials = json.load(sys.stdin)
for trial in trials:
    if not trial["Careless"]:
        sit(trial)
careless.main([trial["Dir"] for trial in trials if trial["Careless"]])
os._exit(0)
