"""Reading DLPack capsules, with numpy's relabelled as a GPU's. A tracer on the CPU never follows them."""

import ctypes
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

from raykiln._libraries import Gpu, for_gpu, widened
from raykiln._questions import OCCLUDED

capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Relabelled(Gpu):
    float_types = np.dtype("f4"), np.dtype("f8")

    def __init__(self, label):
        self.label, self.copies = label, []

    def adopt(self, name, value, dtype=None):
        return value

    def capsule(self, array):
        capsule = array.__dlpack__()
        (ctypes.c_int32 * 2).from_address(capsule_pointer(capsule, b"dltensor") + 8)[:] = self.label
        return capsule

    def packed(self, array, shape):
        self.copies.append(shape)
        return super().packed(array, shape).copy()

    def block(self, size):
        return None, 256


@pytest.mark.parametrize(
    ("make", "label", "words", "copies"),
    [
        (lambda: np.zeros((2, 3, 8), "f4"), (2, 0), "GPU memory needs the cuda", []),
        (lambda: np.zeros((12, 9), "f8")[::2, 1:7], (13, 0), "GPU memory needs the cuda", []),
        (lambda: np.zeros((8, 5), "f4").T, (2, 0), "GPU memory needs the cuda", [(5, 8)]),
        (lambda: np.zeros((4, 3, 6), "f4")[::2], (2, 0), "GPU memory needs the cuda", [(2, 3, 6)]),
        (lambda: np.zeros((6, 7), "f4"), (2, 0), r"not \(6, 7\)", []),
        (lambda: np.zeros((6, 8), "f4"), (1, 0), "not on a GPU", []),
        (lambda: np.zeros((6, 8), "f4"), (2, 1), "on GPU 1, and the tracer on GPU 0", []),
    ],
)
def test_a_capsule_is_checked_and_let_go(on_cpu, make, label, words, copies):
    rays, library = make(), Relabelled(label)
    with pytest.raises(ValueError, match=words):
        on_cpu._native.enqueue(library, OCCLUDED, (rays, *[None] * 6), None, 0, 0)
    assert library.copies == copies
    array = weakref.ref(rays)
    del rays
    assert array() is None


def test_a_producer_is_told_not_to_synchronise():
    assert Gpu().capsule(SimpleNamespace(__dlpack__=lambda **asked: asked)) == {"stream": -1}


@pytest.mark.parametrize("width", ["float32", "float64"])
@pytest.mark.parametrize("point", [[5e6, 10, 1e6], (5_000_000, 10, 0), np.array([5_000_000, 10, 0])])
def test_plain_numbers_go_to_a_gpu_as_wide_as_the_array_beside_them(point, width):
    assert for_gpu("origins", widened(point, np.zeros(3, width)), None).dtype == width
    assert widened(np.float32(point), np.zeros(3, width)).dtype == "float32"
