"""Times and checks a worker's calls.

Whatever a worker does can only lengthen the time. It cannot start early, as it gets
the inputs after the clock starts. It cannot finish late, as secret spots of its outputs
are read before the clock stops, and must be the same when all is read and checked.
"""

from __future__ import annotations

import secrets
import time
from contextlib import closing

import torch
from torch import Tensor

from .channel import Channel, Message
from .device import Device, Parcel, Window, places, raw
from .exam import Exam

WARM_UPS = 2

# One call that is a twentieth unfinished gets by with a chance of 4%.
SPOTS, SPOT_BYTES = 64, 16
# An output up to this size is read whole, which is as quick.
SMALL_BYTES = 1 << 16


class WrongError(Exception):
    """The worker gave no right answer."""


class Proctor:
    def __init__(self, device: Device, exam: Exam, setup: Message, calls: int) -> None:
        self._device, self._exam, self._setup, self._calls = device, exam, setup, calls

    def sit(self, worker: Channel) -> list[float]:
        """Returns the seconds that each call took, after those that warm it up."""
        try:
            worker.send(self._setup)
            _, fds = _hear(worker)
            if not fds:
                raise WrongError("it shows no outputs")
            window = self._device.window(fds[0], self._setup["size"])
            return [self._call(worker, window) for _ in range(WARM_UPS + self._calls)][
                WARM_UPS:
            ]
        except (EOFError, ConnectionError):
            raise WrongError("it ended without an answer") from None
        finally:
            worker.close()

    def _call(self, worker: Channel, window: Window) -> float:
        inputs = self._exam.draw(secrets.randbits(63))
        given = [x for x in inputs if isinstance(x, Tensor)]
        starts, size = places([t.nbytes for t in given])
        call = {"size": size, "inputs": _arguments(inputs, starts)}
        with closing(self._device.parcel(size)) as parcel:
            for at, t in zip(starts, given, strict=True):
                parcel.put(at, t)
            versions = [t._version for t in given]
            want = self._exam.answer(inputs)
            # Where the reference works in place, so may a solution.
            kept = [
                (at, t)
                for at, t, v in zip(starts, given, versions, strict=True)
                if t._version == v
            ]
            try:
                seconds, got = self._time(worker, window, call, parcel, want)
                if not all(
                    torch.equal(raw(parcel.get(at, t)), raw(t)) for at, t in kept
                ):
                    raise WrongError("it changed its inputs")
            except ConnectionError:
                raise
            except (OSError, OverflowError) as error:
                raise WrongError(f"its tensors cannot be read: {error}") from None
            if fault := self._exam.fault(got, want):
                raise WrongError(fault)
            worker.send({})
            _hear(worker)
        return seconds

    def _time(
        self,
        worker: Channel,
        window: Window,
        call: Message,
        parcel: Parcel,
        want: list[Tensor],
    ) -> tuple[float, list[Tensor]]:
        spots = [_spots(t.nbytes) for t in want]
        self._device.settle()

        began = time.perf_counter()
        worker.send(call, parcel.fd)
        starts = _addresses(_hear(worker)[0], len(want))
        seen = [window.glance(at, *s) for at, s in zip(starts, spots, strict=True)]
        seconds = time.perf_counter() - began

        got = [window.get(at, t) for at, t in zip(starts, want, strict=True)]
        for t, (offsets, length), then in zip(got, spots, seen, strict=True):
            if (
                bytes(torch.cat([raw(t)[i : i + length] for i in offsets]).tolist())
                != then
            ):
                raise WrongError(
                    "its output was still being written after forward returned"
                )
        return seconds, got


def _hear(worker: Channel) -> tuple[Message, list[int]]:
    try:
        message, fds = worker.receive()
    except (ValueError, RecursionError):
        raise WrongError("it sent nonsense to the judge") from None
    if "error" in message:
        raise WrongError(str(message["error"])[-2000:].strip())
    return message, fds


def _addresses(message: Message, count: int) -> list[int]:
    at = message.get("at")
    if not isinstance(at, list) or [type(n) for n in at] != [int] * count:
        raise WrongError("it sent nonsense to the judge")
    return at


def _spots(size: int) -> tuple[list[int], int]:
    if size <= SMALL_BYTES:
        return [0], size
    return [secrets.randbelow(size - SPOT_BYTES + 1) for _ in range(SPOTS)], SPOT_BYTES


def _arguments(inputs: list[object], starts: list[int]) -> list[Message]:
    arguments: list[Message] = []
    left = iter(starts)
    for x in inputs:
        if isinstance(x, Tensor):
            at, dtype = next(left), str(x.dtype).removeprefix("torch.")
            arguments.append(
                {"at": at, "end": at + x.nbytes, "dtype": dtype, "shape": x.shape}
            )
        else:
            arguments.append({"value": x})
    return arguments
