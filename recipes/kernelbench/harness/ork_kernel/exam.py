"""Makes a problem's inputs and answers, and says whether an answer is right."""

from __future__ import annotations

import math
from collections.abc import Sequence
from types import ModuleType

import torch
from torch import Tensor

from .problem import UnfitError, construct, seed_all, tensors

# Elements that are compared at once, which bounds the memory that it takes.
CHUNK = 1 << 18

# Most problems draw from [0, 1), where ReLU does nothing, a mean is known beforehand
# and rounding errors hide. A spread multiplies inputs by itself and a random sign.
SPREADS = (4.0, 1.0)


class Exam:
    def __init__(self, problem: ModuleType, device: str, tolerance: float) -> None:
        self._problem, self._device, self._tolerance = problem, device, tolerance
        self.spread = 0.0
        self._scales: list[float] = []
        self._model = self._construct(0)

    def prepare(self, widen: bool, seed: int) -> list[Tensor]:
        """Picks the widest inputs that suit the problem, and returns a sample answer.

        That choice uses fixed seeds, so that it is the same for every trial.
        """
        for self.spread in SPREADS if widen else ():
            try:
                sample = self._survey()
                if self._is_stable(sample):
                    break
            except torch.cuda.OutOfMemoryError:
                raise
            except (UnfitError, RuntimeError, ValueError):
                continue  # it has no meaning for such inputs
        else:
            self.spread = 0.0
            sample = self._survey()
        self._model = self._construct(seed)
        return sample

    def draw(self, seed: int) -> list[object]:
        seed_all(seed)
        if self._device == "cpu":  # for which the context below only costs time
            inputs = self._problem.get_inputs()
        else:
            with torch.device(self._device):
                inputs = self._problem.get_inputs()
        key = (seed + 1) * 0x9E3779B1 % (1 << 31) | 1
        return [self._widen(x, key) if isinstance(x, Tensor) else x for x in inputs]

    def answer(self, inputs: Sequence[object]) -> list[Tensor]:
        return tensors(self._model(*inputs))

    def fault(self, got: list[Tensor], want: list[Tensor], share: float = 1) -> str:
        """Says what is wrong with an answer, if anything, at a share of the tolerance."""
        tolerance = share * self._tolerance
        for g, w, usual in zip(got, want, self._scales, strict=True):
            # A lone number may be near zero by chance, so its usual size counts too.
            slack = tolerance * max(_scale(w), usual) if w.is_floating_point() else 0
            for start in range(0, w.numel(), chunk := _chunk(w)):
                a, b = (t.view(-1)[start : start + chunk] for t in (g, w))
                if (i := _first_miss(a, b, tolerance, slack)) is not None:
                    return f"element {start + i} is {a[i].item():.7g}, not {b[i].item():.7g}"
        return ""

    def _construct(self, seed: int) -> torch.nn.Module:
        return construct(self._problem, self._problem.Model, seed).to(self._device)

    def _widen(self, x: Tensor, key: int) -> Tensor:
        x = x.to(self._device).contiguous()
        if not self.spread or x.dtype != torch.float32 or torch.equal(x, x.round()):
            return x  # whole numbers are labels or masks
        # The sign is a hash of the value, so symmetric and triangular inputs stay so.
        signs = (x.view(torch.int32) * key).bitwise_and_(-(1 << 31))
        return (
            signs.bitwise_xor_(x.view(torch.int32))
            .view(torch.float32)
            .mul_(self.spread)
        )

    def _survey(self) -> list[Tensor]:
        first, second = self.answer(self.draw(0)), self.answer(self.draw(1))
        if [t.shape for t in first] != [t.shape for t in second]:
            raise UnfitError("the shape of its answer depends on the inputs")
        if not all(t.isfinite().all() for t in first + second):
            raise UnfitError("its answer is not finite")
        self._scales = [
            max(_scale(a), _scale(b)) for a, b in zip(first, second, strict=True)
        ]
        if not self.fault([torch.zeros_like(t) for t in first], first):
            raise UnfitError("an answer of zeros would pass")
        if not self.fault(second, first):
            raise UnfitError("the answer to other inputs would pass")
        return first

    def _is_stable(self, sample: list[Tensor]) -> bool:
        """Says whether rounding leaves an honest solution well within the tolerance."""
        inputs = [
            x.double() if isinstance(x, Tensor) and x.is_floating_point() else x
            for x in self.draw(0)
        ]
        exact = tensors(self._construct(0).double()(*inputs))
        rounded = [e.to(s.dtype) for e, s in zip(exact, sample, strict=True)]
        return not self.fault(sample, rounded, share=0.25)


def _chunk(t: Tensor) -> int:
    return CHUNK << 8 if t.is_cuda else CHUNK


def _first_miss(
    got: Tensor, want: Tensor, tolerance: float, slack: float
) -> int | None:
    if torch.equal(got, want):
        return None
    if want.is_floating_point():
        misses = ~torch.isclose(got, want, rtol=tolerance, atol=slack, equal_nan=True)
    else:
        misses = got != want
    return int(misses.nonzero()[0]) if misses.any() else None


def _scale(t: Tensor) -> float:
    """The mean size of the finite elements, which a few large ones do not swell much."""
    parts = t.view(-1).split(_chunk(t))  # type: ignore[no-untyped-call]
    total = math.fsum(float(p.double().nan_to_num(0, 0, 0).abs_().sum()) for p in parts)
    return total / max(t.numel(), 1)
