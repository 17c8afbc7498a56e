"""Tests solution.py against a DS-1000 problem's code_context.

It reports on descriptor 3: "ready" once the context has loaded, before any of the
solution has run, and then its first line of input if the tests pass.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path


def take(name: str) -> str:
    """Reads a file, and leaves none of it for the solution to find."""
    file = Path(name)
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    file.unlink()
    return text


def main() -> None:
    token = sys.stdin.readline().strip()
    tests: dict[str, Callable[[str], object]] = {}
    exec(compile(take("context.py"), "code_context", "exec"), tests)  # noqa: S102
    checks = [tests["test_execution"]]
    if "test_string" in tests:
        checks.append(tests["test_string"])
    os.write(3, b"ready ")
    solution = take("solution.py")
    for check in checks:
        check(solution)
    os.write(3, token.encode())


if __name__ == "__main__":
    main()
