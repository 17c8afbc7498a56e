"""Tests solution.py against a DS-1000 problem's code_context.

It reports on descriptor 3: "ready" once the context has loaded, before any of the
solution has run, and then its first line of input if the tests pass. That line after
"broken" says that they could not have passed any solution.
"""

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

Context = dict[str, Any]  # the globals of a problem's code


def take(name: str) -> str:
    """Reads a file, and leaves none of it for the solution to find."""
    file = Path(name)
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    file.unlink()
    return text


def require_libraries(context: Context) -> None:
    """Many problems import a library only in the text that a solution is pasted into."""
    setup = context.get("exec_context", "").partition("[insert]")[0]
    for name in re.findall(r"^(?:import|from) (\w+)", setup, re.MULTILINE):
        if find_spec(name) is None:
            raise ModuleNotFoundError(name=name)


def watch_first_input(context: Context, token: str) -> None:
    """The first input is made before the solution runs, so a failure is not its fault."""
    name = "generate_test_case"
    generate = context.get(name)
    if generate is None:
        return

    def first(*args: object, **keywords: object) -> object:
        context[name] = generate
        try:
            return generate(*args, **keywords)
        except Exception:
            os.write(3, f"broken {token}".encode())
            raise

    context[name] = first


def main() -> None:
    token = sys.stdin.readline().strip()
    context: Context = {}
    try:
        exec(compile(take("context.py"), "code_context", "exec"), context)  # noqa: S102
        require_libraries(context)
    except ModuleNotFoundError as error:
        sys.exit(f"Python lacks {error.name}; add its package to `packages` in `with`")
    checks = [context["test_execution"]]
    if "test_string" in context:
        checks.append(context["test_string"])
    watch_first_input(context, token)
    os.write(3, b"ready ")
    solution = take("solution.py")
    for check in checks:
        check(solution)
    os.write(3, token.encode())


if __name__ == "__main__":
    main()
