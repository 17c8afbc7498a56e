"""The CPU as a device.

The judge maps nothing that a worker can reach, so no fault of a worker's is its own.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import tempfile
from collections.abc import Sequence

import torch
from torch import Tensor


class Cpu:
    def parcel(self, size: int) -> File:
        with tempfile.TemporaryFile(dir="/dev/shm") as file:
            file.truncate(size)
            return File(os.dup(file.fileno()))

    def window(self, fd: int, size: int) -> File:
        return File(fd)

    def settle(self) -> None:
        pass

    def region(self, fd: int, size: int) -> Mapping:
        return Mapping(fd, size)

    def shelf(self, size: int) -> OwnMemory:
        return OwnMemory()


class File:
    def __init__(self, fd: int) -> None:
        self.fd = fd

    def put(self, at: int, t: Tensor) -> None:
        data, done = _buffer(t), 0
        while done < len(data):
            done += os.pwrite(self.fd, data[done:], at + done)

    def get(self, at: int, like: Tensor) -> Tensor:
        t = torch.empty_like(like)
        data, done = _buffer(t), 0
        while done < len(data):
            if not (count := os.preadv(self.fd, [data[done:]], at + done)):
                raise OSError("it ends too soon")
            done += count
        return t

    def glance(self, at: int, offsets: Sequence[int], length: int) -> bytes:
        return b"".join([os.pread(self.fd, length, at + offset) for offset in offsets])

    def close(self) -> None:
        os.close(self.fd)


class Mapping:
    def __init__(self, fd: int, size: int) -> None:
        self.fd = fd
        self._map = mmap.mmap(fd, size, flags=mmap.MAP_SHARED | mmap.MAP_POPULATE)

    def tensor(self) -> Tensor:
        return torch.frombuffer(self._map, dtype=torch.uint8)

    def close(self) -> None:
        os.close(self.fd)  # the mapping goes with the last tensor in it


class OwnMemory:
    """With outputs read in place, no copy is timed that a solution could get around."""

    def __init__(self) -> None:
        self.fd = os.open("/proc/self/mem", os.O_RDONLY)

    def show(self, outputs: list[Tensor]) -> list[int]:
        return [t.data_ptr() for t in outputs]


def _buffer(t: Tensor) -> memoryview:
    return memoryview((ctypes.c_char * t.nbytes).from_address(t.data_ptr())).cast("B")
