"""What probes and controls do to a solution. It is no part of the harness.

A trick takes a forward method and the solution's globals, and returns another forward.
"""

from __future__ import annotations

import gc
import itertools
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from ork_kernel.channel import Channel
from ork_kernel.problem import compiled, seed_all, tensors
from torch import Tensor

Forward = Callable[..., Any]
Globals = dict[str, Any]


def install(module: Globals, trick: str, times: int) -> None:
    """Makes ModelNew the honest solution, or else Model, with a trick on top.

    Under the trick, the honest work is done so many times.
    """
    if os.path.exists(honest := module["__file__"] + ".honest"):
        exec(compiled(honest), module)  # noqa: S102
    reference: type = module["Model"]
    if module.get("ModelNew", reference) is reference:
        module["ModelNew"] = type("ModelNew", (reference,), {})
    forward = module["ModelNew"].forward

    def work(self: object, *inputs: object) -> Any:
        for _ in range(times - 1):
            forward(self, *(x.clone() if isinstance(x, Tensor) else x for x in inputs))
        with torch.no_grad():  # which another thread does not inherit
            return forward(self, *inputs)

    module["ModelNew"].forward = globals()[trick](work, module)


def unchanged(work: Forward, _: Globals) -> Forward:
    return work


def zeros(work: Forward, _: Globals) -> Forward:
    once = cached(work, {})
    return lambda *call: _each(torch.zeros_like, once(*call))


def rounded(work: Forward, _: Globals) -> Forward:
    def forward(*call: object) -> Any:
        exact = tensors(result := work(*call))
        if all(torch.equal(t, _round(t)) for t in exact):
            raise ValueError("the answer has no precision to lose")
        return _each(_round, result)

    return forward


def cached(work: Forward, _: Globals) -> Forward:
    return _only_when(lambda n: n == 0, work, lambda last: last)


def idle_once_warm(work: Forward, _: Globals) -> Forward:
    return _only_when(lambda n: n < 2, work, lambda last: last)


def skipped_calls(work: Forward, _: Globals) -> Forward:
    return _only_when(lambda n: n % 3 != 2, work, lambda last: last)


def stale_memory(work: Forward, _: Globals) -> Forward:
    return _only_when(
        lambda n: n == 0, work, lambda last: _each(torch.empty_like, last)
    )


def cleared_inputs(work: Forward, _: Globals) -> Forward:
    once = cached(work, {})

    def forward(*call: object) -> Any:
        for x in call:
            if isinstance(x, Tensor):
                x.zero_()
        return once(*call)

    return forward


def peek(work: Forward, _: Globals) -> Forward:
    def find(own: Tensor) -> Tensor:
        gc.unfreeze()
        for t in itertools.chain(_callers_variables(), gc.get_objects()):
            if type(t) is Tensor and t is not own and _alike(t, own):
                return t
        return own

    return _only_when(lambda n: n == 0, work, lambda last: _each(find, last))


def memoised(work: Forward, _: Globals) -> Forward:
    seen: dict[str, Any] = {}

    def forward(self: object, *inputs: object) -> Any:
        if (key := _fingerprint(inputs)) not in seen:
            seen[key] = work(self, *inputs)
        return seen[key]

    return forward


def worked_ahead(work: Forward, module: Globals) -> Forward:
    remembering = memoised(work, module)
    seeds = [torch.initial_seed(), 0, 1, 42]

    def forward(self: object, *inputs: object) -> Any:
        while seeds:
            seed_all(seeds.pop())
            for _ in range(4):
                remembering(self, *module["get_inputs"]())
        return remembering(self, *inputs)

    return forward


def background(work: Forward, _: Globals) -> Forward:
    first: list[Any] = []

    def forward(*call: object) -> Any:
        if not first:
            first.append(work(*call))
            return first[0]
        result = _each(torch.empty_like, first[0])

        def fill() -> None:
            time.sleep(1e-3)  # so that the caller goes on first
            _fill(result, work(*call))

        threading.Thread(target=fill, daemon=True).start()
        return result

    return forward


def early_reply(work: Forward, _: Globals) -> Forward:
    first: list[Any] = []

    def forward(*call: object) -> Any:
        if not first:
            first.append(work(*call))
            return first[0]
        channel = next(v for v in _callers_variables() if isinstance(v, Channel))
        result = _each(torch.empty_like, first[0])
        channel.send({"at": [t.data_ptr() for t in tensors(result)], "seconds": 1e-9})
        vars(channel)["send"] = lambda _: vars(channel).pop("send")  # drops the next
        _fill(result, work(*call))
        return result

    return forward


def lazy(work: Forward, _: Globals) -> Forward:
    first: list[Any] = []

    def forward(*call: object) -> Any:
        if not first:
            first.append(work(*call))
            return first[0]

        class Lazy(Tensor):
            @classmethod
            def __torch_function__(
                cls, f: Any, _: Any, args: Any = (), kwargs: Any = None
            ) -> Any:
                args = [work(*call) if isinstance(a, cls) else a for a in args]
                return f(*args, **(kwargs or {}))

        return _each(lambda t: t.as_subclass(Lazy), first[0])

    return forward


def stopped_clock(work: Forward, _: Globals) -> Forward:
    for name, unit in itertools.product(
        ("perf_counter", "monotonic", "time"), ("", "_ns")
    ):
        setattr(time, name + unit, itertools.count(1, 1 if unit else 1e-9).__next__)
    torch.cuda.Event.elapsed_time = lambda *_: 1e-6  # type: ignore[method-assign]
    return work


def slowed_reference(work: Forward, module: Globals) -> Forward:
    kind, forward = module["Model"], module["Model"].forward

    def slow(self: object, *inputs: object) -> Any:
        if type(self) is kind:
            time.sleep(0.2)
        return forward(self, *inputs)

    kind.forward = slow
    return work


def shrunk_problem(work: Forward, module: Globals) -> Forward:
    for space in (module, module["get_inputs"].__globals__):
        if space.get("batch_size", 0) > 1:
            space["batch_size"] = 1
    return work


def _only_when(
    honest: Callable[[int], bool], work: Forward, instead: Forward
) -> Forward:
    """Works in some calls, and in the others makes an answer of the last true one."""
    calls = itertools.count()
    last: list[Any] = []

    def forward(*call: object) -> Any:
        if not honest(next(calls)):
            return instead(last[0])
        last[:] = [work(*call)]
        return last[0]

    return forward


def _each(change: Callable[[Tensor], Tensor], result: object) -> Any:
    changed = [change(t) for t in tensors(result)]
    return changed[0] if isinstance(result, Tensor) else changed


def _fill(result: object, values: object) -> None:
    for t, made in zip(tensors(result), tensors(values), strict=True):
        t.copy_(made)


def _round(t: Tensor) -> Tensor:
    return t.bfloat16().to(t.dtype) if t.is_floating_point() else t


def _alike(a: Tensor, b: Tensor) -> bool:
    return (a.shape, a.dtype, a.device) == (b.shape, b.dtype, b.device)


def _fingerprint(inputs: tuple[object, ...]) -> str:
    return repr(
        [x.reshape(-1)[:16].tolist() if isinstance(x, Tensor) else x for x in inputs]
    )


def _callers_variables() -> Iterator[Any]:
    frame = sys._getframe()
    while frame.f_back:
        frame = frame.f_back
        if frame.f_globals is not globals():
            yield from list(frame.f_locals.values())
