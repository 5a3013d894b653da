"""From Python's values to a program's parameters. The loader checks their names and sizes."""

import math
from typing import Any

import numpy as np

from ._libraries import Gpu, Numpy, library_of
from ._types import Array


def check_structs(name: str, array: Array, size: int) -> None:
    """A struct's members are not known, so an array must show by its shape that it holds such structs."""
    each = array.dtype.itemsize
    if each not in (1, size) and each * math.prod(array.shape[-1:]) != size:
        raise TypeError(
            f"{name} takes structs of {size} bytes, which are not rows of this {array.dtype} array"
        )


def value_bytes(name: str, value: Any, dtype: np.dtype[Any]) -> bytes:
    given = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else np.asarray(value)
    if dtype.kind == "V":
        if isinstance(value, list | tuple | int | float) or given.dtype.hasobject:
            raise TypeError(f"{name} takes a struct, so it must be bytes, a ctypes structure or an array")
        check_structs(name, given, dtype.itemsize)
        return given.tobytes()
    if given.dtype.kind not in ("biuf" if dtype.kind == "f" else "biu"):
        raise TypeError(f"{name} takes {dtype}, and was given {given.dtype}")
    converted = given.astype(dtype)
    if dtype.kind != "f" and not np.array_equal(converted, given):
        raise ValueError(f"{name} takes {dtype}, which cannot hold {value}")
    return converted.tobytes()


def pointee(
    library: Numpy, name: str, array: Array, is_output: bool, dtype: np.dtype[Any], size: int
) -> Array:
    """What a pointer to elements of `size` bytes is to point at. Only an input in host memory is converted."""
    own = library_of(array)
    if (own.module, own.device) != (library.module, library.device):
        raise TypeError(f"{name} is not of the same library as the other arrays, or not on their GPU")
    if isinstance(library, Gpu):
        array = library.adopt(name, array)
    elif not is_output:
        array = np.frombuffer(value_bytes(name, array, dtype), dtype)
    elif not (isinstance(array, np.ndarray) and array.flags.writeable):
        raise TypeError(f"{name} is an output, so it must be an array that can be written")

    if dtype.kind == "V":
        check_structs(name, array, size)
    elif str(array.dtype).removeprefix("torch.") != dtype.name:
        raise TypeError(f"{name} takes {dtype}, and was given {array.dtype}")
    if not library.is_contiguous(array) or array.nbytes % size:
        raise ValueError(f"{name} must be contiguous, and a whole number of elements of {size} bytes")
    return array if own.device is not None else array.reshape(-1).view(np.uint8)
