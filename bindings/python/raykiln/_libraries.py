"""The few things that numpy, PyTorch and CuPy each do in their own way.

Results are made by the library that the rays came from, so they are of its type and from its allocator.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import numpy as np

from ._types import Array

# DLPack's numbers for CUDA's device memory and its managed memory.
GPU_MEMORY = (2, 13)
GPU_RAY_ALIGNMENT = 16
# Work is queued on the stream that is current in the array's own library, which so need not wait for it.
NO_SYNCHRONISATION = -1


def numbers(name: str, value: Array) -> Array:
    """`value` as a numpy array of real numbers."""
    array = np.asarray(value)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must be real numbers, not {array.dtype}")
    return array


def float_type(array: Array) -> str:
    """The type that keeps all of a host or GPU array's digits."""
    size = array.dtype.itemsize
    is_narrow = size < 4 or (size == 4 and "f" in str(array.dtype))
    return "float32" if is_narrow else "float64"


def narrowed(name: str, value: Array) -> Array:
    """Host numbers on their way to a GPU, in float32 if that changes none of them."""
    array = numbers(name, value)
    with np.errstate(over="ignore"):
        narrow = np.array(array, np.float32, order="C")
    return narrow if np.array_equal(narrow, array, equal_nan=True) else np.array(array, np.float64, order="C")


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

    def current_stream(self) -> int | None:
        """A `CUstream`, or None in host memory."""
        return None

    def capsule(self, array: Array) -> object:
        """DLPack's unversioned one, of an array on a GPU."""
        return array.__dlpack__(stream=NO_SYNCHRONISATION)

    def adopt(self, name: str, value: Array) -> Array:
        return numbers(name, value)

    def new(self, shape: tuple[int, ...], dtype: str) -> Array:
        return np.zeros(shape, dtype)

    def is_contiguous(self, array: Array) -> bool:
        return bool(array.flags.c_contiguous)

    def is_aligned_for_rays(self, array: Array) -> bool:
        return bool(array.flags.aligned)


class CuPy(Numpy):
    def __init__(self, device: int) -> None:
        self.module, self.device = sys.modules["cupy"], device

    def on_device(self) -> AbstractContextManager[object]:
        device: AbstractContextManager[object] = self.module.cuda.Device(self.device)
        return device

    def current_stream(self) -> int | None:
        return int(self.module.cuda.get_current_stream().ptr)

    def adopt(self, name: str, value: Array) -> Array:
        if not isinstance(value, self.module.ndarray):
            return self.module.asarray(narrowed(name, value))
        if value.dtype.kind == "c":
            raise TypeError(f"{name} must be real numbers, not {value.dtype}")
        return value

    def new(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.module.empty(shape, dtype)

    def is_aligned_for_rays(self, array: Array) -> bool:
        return bool(array.data.ptr % GPU_RAY_ALIGNMENT == 0)


class Torch(Numpy):
    """A launch waits for all of this, so each call is the cheapest of PyTorch's ways, and none switches GPUs."""

    def __init__(self, device: int) -> None:
        self.module, self.device = sys.modules["torch"], device
        self.place = self.module.device("cuda", device)

    def current_stream(self) -> int | None:
        return int(self.module.cuda.current_stream(self.device).cuda_stream)

    def capsule(self, array: Array) -> object:
        return self.module.utils.dlpack.to_dlpack(array)

    def adopt(self, name: str, value: Array) -> Array:
        if not isinstance(value, self.module.Tensor):
            value = self.module.from_numpy(narrowed(name, value))
        if value.is_complex():
            raise TypeError(f"{name} must be real numbers, not {value.dtype}")
        value = value.detach() if value.requires_grad else value
        return value if value.device == self.place else value.to(self.place)

    def new(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.module.empty(shape, dtype=getattr(self.module, dtype), device=self.place)

    def is_contiguous(self, array: Array) -> bool:
        return bool(array.is_contiguous())

    def is_aligned_for_rays(self, array: Array) -> bool:
        return bool(array.data_ptr() % GPU_RAY_ALIGNMENT == 0)


@cache
def on_gpu(library: Callable[[int], Numpy], device: int) -> Numpy:
    return library(device)


def is_of(value: Array, package: str, array_type: str) -> bool:
    """Imports nothing."""
    return isinstance(value, getattr(sys.modules.get(package), array_type, ()))


def library_of(*values: Array) -> Numpy:
    """That of the first value that is on a GPU, else numpy."""
    for value in values:
        if is_of(value, "torch", "Tensor") and value.is_cuda:
            return on_gpu(Torch, value.get_device())
        if is_of(value, "cupy", "ndarray"):
            return on_gpu(CuPy, value.device.id)
        if hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] in GPU_MEMORY:
            raise TypeError(
                f"arrays on a GPU must be PyTorch's or CuPy's; pass a {type(value)} through their from_dlpack"
            )
    return Numpy()
