"""Has a GPU store 42, through the driver alone. With an argument, it stores at a bad address."""

import sys
from ctypes import CDLL, addressof, byref, c_int, c_size_t, c_uint64, c_void_p

PTX = b"""
.version 6.0
.target sm_50
.address_size 64
.visible .entry store(.param .u64 to) {
    .reg .b32 %value;
    .reg .b64 %at;
    ld.param.u64 %at, [to];
    mov.u32 %value, 42;
    st.global.u32 [%at], %value;
    ret;
}
"""
cuda = CDLL("libcuda.so.1")


def call(name, *args):
    status = getattr(cuda, name)(*args)
    if status:
        sys.exit(f"{name}: {status}")


count, device, value = c_int(), c_int(), c_int()
context, module, kernel, memory = c_void_p(), c_void_p(), c_void_p(), c_uint64(8)
call("cuInit", 0)
call("cuDeviceGetCount", byref(count))
call("cuDeviceGet", byref(device), 0)
call("cuDevicePrimaryCtxRetain", byref(context), device)
call("cuCtxSetCurrent", context)
call("cuModuleLoadData", byref(module), PTX)
call("cuModuleGetFunction", byref(kernel), module, b"store")
if len(sys.argv) == 1:
    call("cuMemAlloc_v2", byref(memory), c_size_t(4))
call(
    "cuLaunchKernel",
    kernel,
    1,
    1,
    1,
    1,
    1,
    1,
    0,
    None,
    (c_void_p * 1)(addressof(memory)),
    None,
)
call("cuCtxSynchronize")
call("cuMemcpyDtoH_v2", byref(value), memory, c_size_t(4))
print(f"{count.value} device, {value.value}")
