"""What the judge and a worker need of a device, so that no tensor is sent in a timed call.

Inputs are made ready in memory that the worker gets a descriptor for only as the clock
starts. Outputs stay where they are, and the judge looks at them through another.
"""

from __future__ import annotations

import ctypes
import gc
from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor

ALIGNMENT = 512


class Region(Protocol):
    """Memory that a descriptor stands for."""

    fd: int

    def tensor(self) -> Tensor: ...
    def close(self) -> None: ...


class Parcel(Protocol):
    """The judge's side of one call's inputs."""

    fd: int

    def put(self, at: int, t: Tensor) -> None: ...
    def get(self, at: int, like: Tensor) -> Tensor: ...
    def close(self) -> None: ...


class Window(Protocol):
    """The judge's view of a worker's outputs."""

    def glance(self, at: int, offsets: Sequence[int], length: int) -> bytes: ...
    def get(self, at: int, like: Tensor) -> Tensor: ...


class Shelf(Protocol):
    """The worker's side of a Window."""

    fd: int

    def show(self, outputs: list[Tensor]) -> list[int]:
        """Waits for the device, and returns where the outputs are."""


class Device(Protocol):
    def parcel(self, size: int) -> Parcel: ...
    def window(self, fd: int, size: int) -> Window: ...
    def settle(self) -> None:
        """Ends the judge's own work, before a timed call."""

    def region(self, fd: int, size: int) -> Region: ...
    def shelf(self, size: int) -> Shelf: ...


def open_device(name: str, threads: int) -> Device:
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    gc.freeze()
    _keep_freed_memory()
    if name == "cuda":
        from .cuda import Cuda

        return Cuda()
    from .cpu import Cpu

    return Cpu()


def places(lengths: Sequence[int]) -> tuple[list[int], int]:
    """Lays tensors out in one region, and returns where each starts and its size."""
    starts, size = [], 0
    for length in lengths:
        starts.append(size)
        size += -(-length // ALIGNMENT) * ALIGNMENT
    return starts, max(size, ALIGNMENT)


def raw(t: Tensor) -> Tensor:
    return t.reshape(-1).view(torch.uint8)


def _keep_freed_memory() -> None:
    """Has glibc reuse memory, as CUDA's allocator does.

    Otherwise page faults are much of a call's time, and turning them off is a gain.
    """
    trim_threshold, mmap_max = -1, -4
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(trim_threshold, -1)
        mallopt(mmap_max, 0)
