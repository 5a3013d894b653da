"""The few things that numpy, PyTorch and CuPy each do in their own way.

Results are made by the library that the rays came from, so they are of its type and from its allocator. The
native module calls `floats`, `integers`, `packed`, `capsule`, `block` and `view`.
"""

import math
import sys
from abc import abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import numpy as np

from ._types import Array

# DLPack's numbers for CUDA's device memory and its managed memory.
GPU_MEMORY = (2, 13)
# Work is queued on the stream that is current in the array's own library, which so need not wait for it.
NO_SYNCHRONISATION = -1


def on_host(value: Array) -> Array:
    """`value` as a numpy array. Some libraries would quietly copy theirs from a GPU."""
    if hasattr(value, "__cuda_array_interface__"):
        raise TypeError(f"this takes arrays in host memory, and was given a {type(value)} on a GPU")
    return np.asarray(value)


def numbers(name: str, value: Array) -> Array:
    """`value` as a numpy array of real numbers."""
    array = on_host(value)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must be real numbers, not {array.dtype}")
    return array


def whole_numbers(name: str, value: Array) -> Array:
    """`value` as a numpy array of int32 or int64."""
    array = on_host(value)
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    return array if array.dtype == np.int32 else array.astype(np.int64, copy=False)


def float_type(array: Array) -> str:
    """The type that keeps all of a host or GPU array's digits."""
    size = array.dtype.itemsize
    is_narrow = size < 4 or (size == 4 and "f" in str(array.dtype))
    return "float32" if is_narrow else "float64"


def for_gpu(name: str, value: Array, dtype: str | None) -> Array:
    """Host numbers on their way to a GPU. Those with no width of their own are float32 if that changes none."""
    array = numbers(name, value)
    if dtype is None and isinstance(value, np.ndarray) and array.dtype.kind == "f":
        dtype = float_type(array)
    with np.errstate(over="ignore"):
        is_narrow = dtype is None and np.array_equal(array.astype(np.float32), array, equal_nan=True)
        return np.array(array, dtype or ("float32" if is_narrow else "float64"), order="C")


def widened(value: Array, other: Array) -> Array:
    """Numbers with no width of their own are float64 beside an array that is, as they are on the host."""
    has_width = hasattr(value, "dtype") and not (isinstance(value, np.ndarray) and value.dtype.kind in "iu")
    if has_width or value is None or not str(getattr(other, "dtype", "")).endswith("float64"):
        return value
    array = np.asarray(value)
    return array.astype(np.float64) if array.dtype.kind in "iu" else array


def rows(name: str, array: Array, *widths: int) -> Array:
    """Checks the length of the last axis."""
    if array.ndim == 0 or array.shape[-1] not in widths:
        expected = " or ".join(f"(..., {width})" for width in widths)
        raise ValueError(f"{name} must have the shape {expected}, not {tuple(array.shape)}")
    return array


class Numpy:
    module: Any = np
    device: int | None = None

    def on_device(self) -> AbstractContextManager[object]:
        """Within it, new arrays and the current stream are those of the arrays' GPU."""
        return nullcontext()

    def floats(self, name: str, value: Array, dtype: str | None) -> Array:
        """`value` as this library's float32 or float64. What must be converted gets `dtype`, or what it needs."""
        array = numbers(name, value)
        return self.cast(array, dtype or float_type(array))

    def integers(self, name: str, value: Array) -> Array:
        """`value` as this library's int32 or int64."""
        return whole_numbers(name, value)

    def cast(self, array: Array, dtype: str) -> Array:
        return array.astype(dtype, copy=False)

    def packed(self, array: Array, shape: tuple[int, ...]) -> Array:
        """Broadcast to `shape`, and contiguous."""
        return self.module.ascontiguousarray(self.module.broadcast_to(array, shape))

    def arange(self, count: int) -> Array:
        return self.module.arange(count, dtype="int64")

    def is_contiguous(self, array: Array) -> bool:
        return bool(array.flags.c_contiguous)


class Gpu(Numpy):
    float_types: tuple[Any, Any]

    @abstractmethod
    def current_stream(self) -> int:
        """A `CUstream`."""

    @abstractmethod
    def adopt(self, name: str, value: Array, dtype: str | None = None) -> Array:
        """`value` as an array on this GPU. `dtype` is for what comes from the host."""

    @abstractmethod
    def block(self, size: int) -> tuple[Array, int]:
        """New bytes, and their address."""

    @abstractmethod
    def view(self, block: Array, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        """A contiguous array within a block."""

    @abstractmethod
    def counter(self, stream: int) -> tuple[Array, int]:
        """An int64 that is zero on the current stream, and its address."""

    def prepare_counter(self, stream: int) -> None:
        """Is called after a launch, when the host has time."""

    def capsule(self, array: Array) -> object:
        """DLPack's unversioned one."""
        return array.__dlpack__(stream=NO_SYNCHRONISATION)

    def floats(self, name: str, value: Array, dtype: str | None) -> Array:
        array = self.adopt(name, value, dtype)
        return array if array.dtype in self.float_types else self.cast(array, dtype or float_type(array))

    def integers(self, name: str, value: Array) -> Array:
        if library_of(value) is HOST:
            array = whole_numbers(name, value)
            # Copying a plain number would wait for the stream.
            return (
                self.arange(1).reshape(()) + int(array)
                if array.ndim == 0
                else self.adopt(name, array, "int64")
            )
        array = self.adopt(name, value)
        if "int" not in str(array.dtype):
            raise TypeError(f"{name} must be integers, not {array.dtype}")
        return (
            array
            if str(array.dtype).removeprefix("torch.") in ("int32", "int64")
            else self.cast(array, "int64")
        )


class CuPy(Gpu):
    def __init__(self, device: int) -> None:
        self.module, self.device = sys.modules["cupy"], device
        self.float_types = np.dtype("float32"), np.dtype("float64")

    def on_device(self) -> AbstractContextManager[object]:
        device: AbstractContextManager[object] = self.module.cuda.Device(self.device)
        return device

    def current_stream(self) -> int:
        return int(self.module.cuda.get_current_stream().ptr)

    def adopt(self, name: str, value: Array, dtype: str | None = None) -> Array:
        if not isinstance(value, self.module.ndarray):
            return self.module.asarray(for_gpu(name, value, dtype))
        if value.dtype.kind == "c":
            raise TypeError(f"{name} must be real numbers, not {value.dtype}")
        return value

    def block(self, size: int) -> tuple[Array, int]:
        block = self.module.empty(size, "uint8")
        return block, block.data.ptr

    def view(self, block: Array, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        return self.module.ndarray(shape, dtype, block.data + offset)

    def counter(self, stream: int) -> tuple[Array, int]:
        counter = self.module.zeros((), "int64")
        return counter, counter.data.ptr


class Torch(Gpu):
    """A launch waits for all of this, so each call is the cheapest of PyTorch's ways, and none switches GPUs."""

    def __init__(self, device: int) -> None:
        self.module, self.device = sys.modules["torch"], device
        self.place = self.module.device("cuda", device)
        self.float_types = self.module.float32, self.module.float64
        self.own_types: dict[np.dtype[Any], Any] = {}
        self.next_counters: dict[int, Array] = {}

    def current_stream(self) -> int:
        # What PyTorch's own generated kernels call. The public way builds a Stream, which takes microseconds.
        return int(self.module._C._cuda_getCurrentRawStream(self.device))

    def capsule(self, array: Array) -> object:
        return self.module.utils.dlpack.to_dlpack(array)

    def adopt(self, name: str, value: Array, dtype: str | None = None) -> Array:
        if not isinstance(value, self.module.Tensor):
            value = self.module.from_numpy(for_gpu(name, value, dtype))
        if value.is_complex():
            raise TypeError(f"{name} must be real numbers, not {value.dtype}")
        value = value.detach() if value.requires_grad else value
        return value if value.device == self.place else value.to(self.place)

    def cast(self, array: Array, dtype: str) -> Array:
        return array.to(getattr(self.module, dtype))

    def packed(self, array: Array, shape: tuple[int, ...]) -> Array:
        return array.expand(shape).contiguous()

    def arange(self, count: int) -> Array:
        return self.module.arange(count, device=self.place)

    def is_contiguous(self, array: Array) -> bool:
        return bool(array.is_contiguous())

    def block(self, size: int) -> tuple[Array, int]:
        block = self.module.empty(size, dtype=self.module.uint8, device=self.place)
        return block, block.data_ptr()

    def view(self, block: Array, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        if dtype not in self.own_types:
            self.own_types[dtype] = getattr(self.module, dtype.name)
        first = offset // dtype.itemsize
        return block.view(self.own_types[dtype])[first : first + math.prod(shape)].view(shape)

    def counter(self, stream: int) -> tuple[Array, int]:
        # A graph must zero its own each time that it runs.
        is_captured = self.module.cuda.is_current_stream_capturing()
        counter = None if is_captured else self.next_counters.pop(stream, None)
        counter = self.zero() if counter is None else counter
        return counter, counter.data_ptr()

    def prepare_counter(self, stream: int) -> None:
        if not self.module.cuda.is_current_stream_capturing():
            self.next_counters[stream] = self.zero()

    def zero(self) -> Array:
        return self.module.zeros((), dtype=self.module.int64, device=self.place)


HOST = Numpy()
# These need no closer look.
HOST_TYPES = {type(None), np.ndarray, float, int, list, tuple}


@cache
def on_gpu(library: Callable[[int], Gpu], device: int) -> Gpu:
    return library(device)


def is_of(value: Array, package: str, array_type: str) -> bool:
    """Imports nothing."""
    return isinstance(value, getattr(sys.modules.get(package), array_type, ()))


def is_capturing() -> bool:
    """Whether the current stream of PyTorch or of CuPy is capturing a graph."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
        return True
    # The default stream is never captured.
    return cupy is not None and (stream := cupy.cuda.get_current_stream()).ptr != 0 and stream.is_capturing()


def library_of(*values: Array) -> Numpy:
    """That of the first value that is on a GPU, else numpy."""
    for value in values:
        if type(value) in HOST_TYPES:
            continue
        if is_of(value, "torch", "Tensor") and value.is_cuda:
            return on_gpu(Torch, value.get_device())
        if is_of(value, "cupy", "ndarray"):
            return on_gpu(CuPy, value.device.id)
        if hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] in GPU_MEMORY:
            raise TypeError(
                f"arrays on a GPU must be PyTorch's or CuPy's; pass a {type(value)} through their from_dlpack"
            )
        if hasattr(value, "__cuda_array_interface__"):
            raise TypeError(
                f"arrays on a GPU must be PyTorch's or CuPy's; pass a {type(value)} through cupy.asarray"
            )
    return HOST
