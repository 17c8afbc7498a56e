"""CUDA as a device, through the driver's memory that a descriptor can stand for.

Unlike cudaIpcGetMemHandle, that needs no namespace in common between the two boxes.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p

import torch
from torch import Tensor

from .device import places, raw
from .problem import UnfitError

# From cuda.h.
ALLOCATION_PINNED = 1
HANDLE_POSIX_FD = 1
LOCATION_DEVICE = 1
ACCESS_READ_WRITE = 3
GRANULARITY_MINIMUM = 0
NO_FLAGS = c_uint64(0)

# More than any GPU's L2 cache.
FLUSH_BYTES = 256 << 20


class AllocationProp(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("handle_types", c_int),
        ("location_type", c_int),
        ("location_id", c_int),
        ("win32", c_void_p),
        ("flags", c_uint64),
    )


class AccessDesc(ctypes.Structure):
    _fields_ = (("location_type", c_int), ("location_id", c_int), ("flags", c_int))


class Cuda:
    def __init__(self) -> None:
        if not torch.cuda.is_available():
            raise UnfitError("the goal has a GPU, but this torch cannot use CUDA")
        # By default convolutions round to 10 bits, which is far outside the tolerance.
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cuda.matmul.allow_tf32 = False
        self._flush = torch.zeros(FLUSH_BYTES, dtype=torch.uint8, device="cuda")
        torch.cuda.synchronize()  # this thread now has the context that the driver needs
        self._driver = ctypes.CDLL("libcuda.so.1")
        self._index = torch.cuda.current_device()
        self._prop = AllocationProp(
            ALLOCATION_PINNED, HANDLE_POSIX_FD, LOCATION_DEVICE, self._index
        )
        grain = c_size_t()
        self.call(
            "cuMemGetAllocationGranularity",
            byref(grain),
            byref(self._prop),
            GRANULARITY_MINIMUM,
        )
        self._grain = grain.value

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._driver, name)(*arguments):
            raise OSError(f"{name} failed with CUDA error {status}")

    def parcel(self, size: int) -> Memory:
        handle, fd = c_uint64(), c_int()
        self.call(
            "cuMemCreate", byref(handle), self._round(size), byref(self._prop), NO_FLAGS
        )
        self.call(
            "cuMemExportToShareableHandle", byref(fd), handle, HANDLE_POSIX_FD, NO_FLAGS
        )
        return self._map(fd.value, handle, size)

    def region(self, fd: int, size: int) -> Memory:
        handle = c_uint64()
        self.call(
            "cuMemImportFromShareableHandle",
            byref(handle),
            c_void_p(fd),
            HANDLE_POSIX_FD,
        )
        return self._map(fd, handle, size)

    shelf = parcel
    window = region

    def settle(self) -> None:
        self._flush.zero_()
        torch.cuda.synchronize()

    def _round(self, size: int) -> c_size_t:
        return c_size_t(-(-size // self._grain) * self._grain)

    def _map(self, fd: int, handle: c_uint64, size: int) -> Memory:
        at, length, zero = c_uint64(), self._round(size), c_size_t(0)
        access = AccessDesc(LOCATION_DEVICE, self._index, ACCESS_READ_WRITE)
        self.call("cuMemAddressReserve", byref(at), length, zero, zero, NO_FLAGS)
        self.call("cuMemMap", at, length, zero, handle, NO_FLAGS)
        self.call("cuMemRelease", handle)  # the mapping holds it from here
        self.call("cuMemSetAccess", at, length, byref(access), c_size_t(1))
        return Memory(self, fd, at, length)


class Memory:
    def __init__(self, device: Cuda, fd: int, at: c_uint64, length: c_size_t) -> None:
        self.fd, self._device, self._at, self._length = fd, device, at, length
        self.__cuda_array_interface__ = {
            "shape": (length.value,),
            "typestr": "|u1",
            "data": (at.value, False),
            "version": 2,
        }

    def tensor(self) -> Tensor:
        return torch.as_tensor(self, device="cuda")

    def put(self, at: int, t: Tensor) -> None:
        self._part(at, t.nbytes).copy_(raw(t))

    def get(self, at: int, like: Tensor) -> Tensor:
        return self._part(at, like.nbytes).clone().view(like.dtype).view(like.shape)

    def glance(self, at: int, offsets: Sequence[int], length: int) -> bytes:
        spots = self._part(at, max(offsets) + length).unfold(0, length, 1)
        seen = spots[torch.tensor(offsets, device="cuda")].cpu()
        return ctypes.string_at(seen.data_ptr(), seen.nbytes)

    def show(self, outputs: list[Tensor]) -> list[int]:
        torch.cuda.synchronize()  # all streams, before the copy reads what they write
        starts, _ = places([t.nbytes for t in outputs])
        for at, t in zip(starts, outputs, strict=True):
            self.put(at, t)
        torch.cuda.synchronize()
        return starts

    def close(self) -> None:
        torch.cuda.synchronize()
        self._device.call("cuMemUnmap", self._at, self._length)
        self._device.call("cuMemAddressFree", self._at, self._length)
        os.close(self.fd)

    def _part(self, at: int, length: int) -> Tensor:
        if not 0 <= at <= self._length.value - length:
            raise OSError("it lies outside the shared memory")
        return self.tensor()[at : at + length]
