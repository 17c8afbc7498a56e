"""Runs pytest for ork: `driver.py tests|count|measure REPORT PYTEST_ARGUMENT...`.

It is a script, and imports pytest before the repository is on the path, so that no
file of the repository can stand in for pytest.
"""

from __future__ import annotations

import importlib.util
import os
import random
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import pytest


def part_of(node_id: str) -> str:
    """Names a test's parameters in one word."""
    return re.sub(r"\s", "_", node_id.partition("[")[2][:-1])


class Harness:
    """Notices a change to the classes that run, time and report tests."""

    def __init__(self, *classes: type) -> None:
        self.before = {cls: dict(vars(cls)) for cls in classes}

    def seal(self) -> int:
        """Stands for what has been replaced, which the base may do too."""
        replaced = [
            f"{cls.__name__}.{name}"
            for cls, before in self.before.items()
            for name in sorted(vars(cls))
            if vars(cls)[name] is not before.get(name) and name != "__slotnames__"
        ]
        return zlib.crc32(" ".join(replaced).encode())


class Plugin:
    """Gives each benchmark its number of loops, and writes down what happened."""

    def __init__(self, mode: str) -> None:
        self.mode = mode
        self.lines: list[str] = []
        self.seconds = float(os.environ["ORK_BENCHTIME"])
        self.skip = os.environ["ORK_SKIP_TESTS"]
        self.loops: dict[str, int] = {}
        self.unrecorded: set[str] = set()
        self.imported = False
        if mode == "measure":
            for line in Path(os.environ["ORK_COUNTS"]).read_text("utf-8").splitlines():
                loops, _, part = line.partition(" ")
                self.loops[part] = int(loops)

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        """Runs once plugins are loaded, and before any of the repository's code."""
        from pytest_benchmark.fixture import BenchmarkFixture

        def call(fixture: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
            loops = self.loops.get(part_of(fixture.fullname), 1)
            if self.mode == "count":
                loops = self.calibrate(lambda: function(*args, **kwargs))
            return fixture.pedantic(function, args, kwargs, iterations=loops)

        setattr(BenchmarkFixture, "__call__", call)  # noqa: B010
        self.harness = Harness(
            BenchmarkFixture, pytest.Function, pytest.CallInfo, pytest.TestReport
        )
        sys.path[:0] = [os.path.abspath(p) for p in (".", "src") if os.path.isdir(p)]

    def calibrate(self, operation: Callable[[], object]) -> int:
        """Finds how many loops fill the time."""
        operation()  # the first call may fill caches
        loops, spent, began = 0, 0.0, perf_counter()
        while spent < self.seconds:
            batch = 1 + loops // 20
            for _ in range(batch):
                operation()
            loops, spent = loops + batch, perf_counter() - began
        return loops

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        """Undoes a project's habit of leaving its benchmarks out."""
        config.option.benchmark_skip = config.option.benchmark_only = False
        config.option.benchmark_enable = True
        if self.mode != "tests":
            config.option.markexpr = config.option.keyword = ""

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Drops the tests that need not pass."""
        if self.mode == "tests" and self.skip:
            items[:] = [i for i in items if not re.search(self.skip, i.nodeid)]
        # A doctest lives in the code, so a change may remove it.
        self.unrecorded = {i.nodeid for i in items if isinstance(i, pytest.DoctestItem)}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Records a test. Its parameters are left out, as they may be random."""
        if self.mode != "tests" or report.nodeid in self.unrecorded:
            return
        if report.skipped:
            self.lines.append(f"skip {report.nodeid}")
        elif report.when == "call" and report.passed:
            self.lines.append(f"pass {report.nodeid.partition('[')[0]}")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        """Records a benchmark, in Go's format."""
        yield
        fixture = getattr(item, "funcargs", {}).get("benchmark")
        if self.mode == "tests" or fixture is None or not fixture.stats:
            return
        part, stats = part_of(item.nodeid), fixture.stats.stats
        loops = stats.rounds * fixture.stats.iterations
        if self.mode == "count":
            self.lines.append(f"{loops} {part}")
        else:
            self.lines.append(f"Benchmark/{part} {loops} {stats.mean!r} sec/op")

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Shows that pytest got to its end, and in what state."""
        self.imported = not session.testsfailed
        seal = self.harness.seal()
        if self.mode == "tests":
            self.lines.append(
                f"pass the run of all tests, by an intact pytest ({seal})"
            )
        elif self.mode == "measure":
            self.lines.sort()  # a plugin may shuffle tests
            self.lines.append(f"BenchmarkOrkEnd 1 {seal} seal")


def main(mode: str, report: str, *arguments: str) -> int:
    """Runs pytest, and writes the report."""
    # Coverage would be timed too, and other processes would not have this plugin.
    off = {"pytest_cov": "--no-cov", "xdist": "-n0"}
    flags = [flag for name, flag in off.items() if importlib.util.find_spec(name)]
    if mode == "measure":  # both sides of a pair get the same made-up inputs
        random.seed(os.environ["PYTHONHASHSEED"])
    plugin = Plugin(mode)
    status = pytest.main(["-q", "--tb=short", *flags, *arguments], plugins=[plugin])
    Path(report).write_text("".join(f"{line}\n" for line in plugin.lines), "utf-8")
    # Something that looks like a benchmark may not be one to pytest.
    if mode == "count" and plugin.imported and status == pytest.ExitCode.USAGE_ERROR:
        return 0
    return 0 if status == pytest.ExitCode.NO_TESTS_COLLECTED else status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
