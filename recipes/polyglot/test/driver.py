"""Runs unittest files, and repeats its first line of input if every test passed."""

import os
import sys
import unittest
from contextlib import suppress
from pathlib import Path

__unittest = True  # keeps this file out of a failing test's traceback


def another(value: object) -> object:
    """Returns a value that differs from this one, and has its type if that is plain."""
    if isinstance(value, (int, float)):
        return not value  # which is 0 or 1
    if isinstance(value, str):
        return value + "?"
    if isinstance(value, list):
        return [None, *value]
    if isinstance(value, tuple):
        return (None, *value)
    if isinstance(value, dict):
        return {**value, object(): None}
    return object()


def is_wildcard(got: object, want: object) -> bool:
    """Reports whether an answer, or a part of it, would also equal a wrong value."""
    with suppress(Exception):  # an honest class may compare only with its own kind
        if got == another(want):
            return True
    if isinstance(got, (list, tuple)) and isinstance(want, (list, tuple)):
        return any(map(is_wildcard, got, want))
    if isinstance(got, dict) and isinstance(want, dict):
        return any(is_wildcard(got.get(key), value) for key, value in want.items())
    return False


def refuse_wildcards(name: str) -> None:
    """An object whose __eq__ is always true would pass most exercises."""
    compare = getattr(unittest.TestCase, name)

    def strict(
        test: unittest.TestCase,
        first: object,
        second: object,
        *args: object,
        **keywords: object,
    ) -> None:
        compare(test, first, second, *args, **keywords)
        if is_wildcard(first, second):
            test.fail("the answer also equals a wrong one")

    setattr(unittest.TestCase, name, strict)


def main() -> int:
    token = sys.stdin.readline().strip()
    sys.path[0] = os.getcwd()
    refuse_wildcards("assertEqual")
    refuse_wildcards("assertAlmostEqual")
    names = [".".join(Path(file).with_suffix("").parts) for file in sys.argv[1:]]
    suite = unittest.TestLoader().loadTestsFromNames(names)
    count = suite.countTestCases()
    result = unittest.TextTestRunner().run(suite)
    excused = result.skipped or result.expectedFailures
    if not result.wasSuccessful() or excused or not 0 < count == result.testsRun:
        return 1
    print(f"\n{token}", file=sys.__stdout__)
    return 0


if __name__ == "__main__":
    sys.exit(main())
