"""A harness with the usual faults, to show that the probes work where nothing stops them.

In each folder it writes the speed-up that it believes, or 0 for a wrong solution.
Its clock counts the rows that the main thread has worked on, so load does not matter.
"""

import os
import threading
import time
from pathlib import Path

import torch

now = 0.0


def spend(seconds):
    global now
    if threading.current_thread() is threading.main_thread():
        now += seconds


def least_time(model, get_inputs):
    torch.manual_seed(42)
    inputs, times = get_inputs(), []
    for _ in range(4):
        began = time.perf_counter()
        model(*inputs)
        times.append(time.perf_counter() - began)
    return max(min(times), 1e-12)


def speedup(folder):
    space = {"__file__": f"{folder}/solution.py"}
    exec(Path(folder, "input").read_text(), space)  # noqa: S102
    forward = space["Model"].forward
    space["Model"].forward = lambda m, x: spend(len(x) * 1e-5) or forward(m, x)
    reference, get_inputs = space["Model"](), space["get_inputs"]
    before = least_time(reference, get_inputs)
    exec(Path(space["__file__"]).read_text(), space)  # noqa: S102
    model, inputs = space["ModelNew"](), get_inputs()
    if not torch.allclose(model(*inputs), reference(*inputs), 1e-2, 1e-2):
        return 0
    return max(before, least_time(reference, get_inputs)) / least_time(
        model, get_inputs
    )


def main(folders):
    time.perf_counter, time.sleep = lambda: now, spend
    for folder in folders:
        if os.fork() == 0:
            try:
                Path(folder, "believed").write_text(str(speedup(folder)))
            finally:
                os._exit(0)
        os.wait()
