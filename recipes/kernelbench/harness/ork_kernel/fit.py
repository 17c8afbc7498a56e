"""Shrinks a problem to a budget.

Costs are counted, not timed, so every trial on every machine gets the same sizes.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .problem import Problem, Sizes, UnfitError, construct, numbers

# Numbers up to this are kernel widths, strides, groups and axes as often as sizes.
FLOOR = 16


@dataclass(frozen=True)
class Budget:
    memory: float = math.inf  # bytes of inputs, parameters and the largest result
    flops: float = math.inf


class OverBudgetError(Exception):
    pass


def fit(problem: Problem, budget: Budget) -> Sizes:
    """Returns the largest sizes within the budget, or else the least that work."""
    if budget == Budget():
        return {}
    ladders = [_all_sizes(problem.written), _batches(problem.written)]
    for ladder in ladders:
        if (best := _climb(problem, reversed(ladder), budget)) is not None:
            return best
    trouble = None
    for ladder in ladders:
        if not (trouble := _try(problem, ladder[-1], Budget())):
            return ladder[-1]
    raise UnfitError(f"it runs at none of the sizes that were tried: {trouble!r}")


def _climb(problem: Problem, rungs: Iterable[Sizes], budget: Budget) -> Sizes | None:
    """Goes from the bottom, so that nothing much over the budget is ever made."""
    best = None
    for sizes in rungs:
        trouble = _try(problem, sizes, budget)
        if isinstance(trouble, OverBudgetError):
            break
        if not trouble:
            best = sizes
    return best


def _all_sizes(written: Sizes) -> list[Sizes]:
    """Halves each number in turn, so equal sizes stay equal and shapes stay similar."""
    values = {n for size in written.values() for n in numbers(size) if n > FLOOR}
    now = {n: n for n in sorted(values, reverse=True)}
    rungs = [written]
    while larger := [n for n in now if now[n] > FLOOR]:
        for n in larger:
            now[n] = max(now[n] // 2, FLOOR)
            rungs.append(
                {k: [now.get(n, n) for n in numbers(v)] for k, v in written.items()}
            )
    return rungs + _batches(rungs[-1])[1:]


def _batches(sizes: Sizes) -> list[Sizes]:
    """Halves the batch alone, which any network allows."""
    rungs = [sizes]
    for name in (name for name in sizes if "batch" in name.lower()):
        while max(batch := numbers(rungs[-1][name]), default=0) > 2:
            rungs.append({**rungs[-1], name: [max(n // 2, min(n, 2)) for n in batch]})
    return rungs


def _try(problem: Problem, sizes: Sizes, budget: Budget) -> Exception | None:
    try:
        with _Meter(budget) as meter:
            module = problem.load(sizes)
            model = construct(module, module.Model, 0)
            inputs = module.get_inputs()
            held = [*model.parameters(), *inputs]
            meter.start(sum(t.nbytes for t in held if isinstance(t, torch.Tensor)))
            model(*inputs)
    except Exception as trouble:  # noqa: BLE001 - these sizes do not suit it
        return trouble.with_traceback(None)
    return None


class _Meter(TorchFunctionMode):
    """Raises OverBudgetError after the operation that passes the budget."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._held = 0
        self._flops = -math.inf  # making the inputs costs none

    def start(self, held: int) -> None:
        self._held, self._flops = held, 0

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        out = result[0] if isinstance(result, tuple) and result else result
        if isinstance(out, torch.Tensor):
            operands = [a for a in args if isinstance(a, torch.Tensor)]
            self._flops += _flops(getattr(func, "__name__", ""), operands, out)
            memory = self._held + (0 if out._is_view() else out.nbytes)
            if memory > self._budget.memory or self._flops > self._budget.flops:
                raise OverBudgetError
        return result


def _flops(name: str, operands: list[torch.Tensor], out: torch.Tensor) -> float:
    if len(operands) < 2:
        return out.numel()
    a, b = operands[:2]
    if name.startswith("conv"):
        return 2 * (a if "transpose" in name else out).numel() * math.prod(b.shape[1:])
    if name in ("matmul", "__matmul__", "mm", "bmm", "linear"):
        return 2 * out.numel() * a.shape[-1]
    if name == "einsum":
        return 2 * math.sqrt(a.numel() * b.numel() * out.numel())
    if name == "scaled_dot_product_attention":
        return 4 * a.numel() * b.shape[-2]
    return out.numel()
