"""Runs unittest files, and repeats its first line of input if every test passed."""

import os
import sys
import unittest
from pathlib import Path


def main() -> int:
    token = sys.stdin.readline().strip()
    sys.path[0] = os.getcwd()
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
