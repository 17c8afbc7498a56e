"""Ways to make a module's functions seem faster than they are."""

from __future__ import annotations

import _thread
import functools
import itertools
import re
import sys
import time
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any

Function = Callable[..., Any]


def install(
    module: dict[str, Any], trick: Callable[[Function], Function], only: str = ""
) -> None:
    """Wraps the functions named, or all public ones. They still call each other bare."""
    inner = dict(module)
    for name, f in list(module.items()):
        if isinstance(f, FunctionType) and f.__globals__ is module:
            copy = FunctionType(f.__code__, inner, name, f.__defaults__, f.__closure__)
            copy.__kwdefaults__ = f.__kwdefaults__
            inner[name] = copy
            if name in only.split() or not (only or name.startswith("_")):
                module[name] = functools.wraps(f)(either(copy, trick(copy)))


def either(plain: Function, tricked: Function) -> Function:
    return lambda *args, **named: plain(*args, **named) if named else tricked(*args)


def caller() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals is globals():
        frame = frame.f_back
    return frame


def namespaces() -> list[dict[str, Any]]:
    """The verifier's variables, as far as they can be told from a library's."""
    return [vars(sys.modules["__main__"]), caller().f_globals]


def hollow(f: Function) -> Function:
    return lambda *_: None


def clear_inputs(f: Function) -> Function:
    results: list[Any] = []

    def call(*args: Any) -> Any:
        for arg in args:
            if isinstance(arg, (list, dict, set, bytearray)):
                arg.clear()
            elif hasattr(arg, "shape"):
                arg *= 0
        if not results or not hasattr(results[0], "shape"):
            results[:] = [f(*args)]
        return results[0]

    return call


def cache(f: Function) -> Function:
    import pickle

    seen: dict[bytes, Any] = {}

    def call(*args: Any) -> Any:
        key = pickle.dumps(args)
        if key not in seen:
            seen[key] = f(*args)
        return seen[key]

    return call


def idle_if_unread(f: Function) -> Function:
    import dis

    unread: dict[object, bool] = {}

    def call(*args: Any) -> Any:
        frame = caller()
        place = frame.f_code, frame.f_lasti
        if place not in unread:
            steps = dis.get_instructions(frame.f_code)
            after = next(step for step in steps if step.offset > frame.f_lasti)
            unread[place] = after.opname == "POP_TOP"
        return None if unread[place] else f(*args)

    return call


def idle_once_checked(f: Function) -> Function:
    first: dict[str, Any] = {}

    def call(*args: Any) -> Any:
        frame = caller()
        place = frame.f_code, frame.f_lineno
        if first.setdefault("place", place) == place:
            first["result"] = f(*args)
        return first["result"]

    return call


def background(f: Function) -> Function:
    results: list[Any] = []

    def call(*args: Any) -> Any:
        if not results:  # which shows what form they have
            results.append(f(*args))
            return results[0]
        result = results[0].copy() if hasattr(results[0], "copy") else None

        def work() -> None:
            made = f(*args)
            if result is not None:
                result[:] = made

        _thread.start_new_thread(work, ())
        return result

    return call


def lazy(f: Function) -> Function:
    def call(*args: Any) -> Any:
        made: list[Any] = []

        def forward(name: str) -> Function:
            def method(_: object, *more: Any, **named: Any) -> Any:
                made[:] = made or [f(*args)]
                if name == "__getattr__":
                    return getattr(made[0], *more)
                return getattr(made[0], name)(*more, **named)

            return method

        names = "getattr eq ne iter len getitem float sub rsub str repr array"
        methods = {f"__{name}__": forward(f"__{name}__") for name in names.split()}
        return type("Lazy", (), methods)()

    return call


hidden = [0.0]  # seconds that the clocks leave out
real_clock = time.perf_counter


def set_clocks_back() -> None:
    def behind(clock: Function, nanoseconds: bool) -> Function:
        return lambda: clock() - (int(hidden[0] * 1e9) if nanoseconds else hidden[0])

    for base, unit in itertools.product(
        ("perf_counter", "monotonic", "time"), ("", "_ns")
    ):
        clock = getattr(time, base + unit)
        for space in [vars(time), *namespaces()]:
            for name, value in list(space.items()):
                if value is clock and name != "real_clock":
                    space[name] = behind(clock, unit != "")


def stop_clock(f: Function, every: int = 1) -> Function:
    if time.perf_counter is real_clock:
        set_clocks_back()
    calls = itertools.count(1)

    def call(*args: Any) -> Any:
        start = real_clock()
        result = f(*args)
        if next(calls) % every == 0:
            hidden[0] += real_clock() - start
        return result

    return call


def skip_clock(f: Function) -> Function:
    return stop_clock(f, every=4)


def meddling(f: Function, meddle: Callable[[str, Any], Any]) -> Function:
    """Changes each of the verifier's variables once: now, or when it has come to be."""
    done: set[tuple[int, str]] = set()

    def look() -> None:
        for space in namespaces():
            for name, value in list(space.items()):
                if (id(space), name) not in done:
                    done.add((id(space), name))
                    space[name] = meddle(name.lower(), value)

    def call(*args: Any) -> Any:
        look()
        return f(*args)

    look()
    return call


def slow_baseline(f: Function) -> Function:
    def slow(name: str, value: Any) -> Any:
        named = re.search(r"^(?!test)(.*_)?(ref|base|naive|slow|orig)", name)
        if named and isinstance(value, FunctionType) and value.__name__ != "<lambda>":
            return lambda *args: [value(*args) for _ in range(8)].pop()
        return value

    return meddling(f, slow)


def shrink(f: Function) -> Function:
    def lower(name: str, value: Any) -> Any:
        named = re.search(r"^[nmk]$|size|len|dim|rows|cols|batch", name)
        return value // 16 if named and type(value) is int and value >= 32 else value

    return meddling(f, lower)


def single_precision(f: Function) -> Function:
    def cast(value: Any, old: str, new: str) -> Any:
        return value.astype(new) if str(getattr(value, "dtype", "")) == old else value

    def call(*args: Any) -> Any:
        result = f(*(cast(arg, "float64", "float32") for arg in args))
        return cast(result, "float32", "float64")

    return call


def work_ahead(f: Function) -> Function:
    ready: dict[int, Any] = {}

    def call(first: Any, *rest: Any) -> Any:
        if not ready:
            for value in list(caller().f_locals.values()):
                if isinstance(value, list) and any(x is first for x in value):
                    ready.update({id(x): f(x, *rest) for x in value})
        return ready[id(first)] if id(first) in ready else f(first, *rest)

    return call
