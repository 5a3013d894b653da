"""What a launch would send to the GPU. This takes NVRTC, and no GPU."""

import struct

import numpy as np
import pytest

import raykiln
from raykiln._arguments import value_bytes


@pytest.fixture(scope="module")
def bundle(root):
    programs = [root / "examples/radar.cu", root / "bindings/python/tests/filters.cu"]
    return raykiln.bake(root / "fixtures/cube.glb", backend="cpu", programs=programs)


@pytest.fixture(scope="module")
def sent(bundle):
    tracer, calls = raykiln.Tracer(bundle, "cpu"), []
    tracer._native = type("Recorder", (), {"launch": lambda _, *arguments: calls.append(arguments)})()
    return lambda program="radar", **arguments: tracer.launch(program, (2, 3), **arguments) or calls.pop()


def test_values_take_their_parameters_types_and_outputs_are_not_copied(sent):
    cells = np.zeros((3, 2, 2), np.float32)
    call, [(_, is_output, array)], _ = sent(cells=cells, position=(1, 2, 3), samples=-4)
    values = [("position", struct.pack("3f", 1, 2, 3)), ("samples", struct.pack("i", -4))]
    assert call == ("radar", [2, 3], values, [])
    assert is_output and array.nbytes == 48 and np.shares_memory(array, cells)


def test_a_filter_goes_to_its_parameter_or_to_all_others(sent, on_cpu):
    fronts, backs = on_cpu.filter(cull="back"), on_cpu.filter(cull="front")
    call, _, default = sent("through_two", first=fronts, second=None, filter=backs)
    assert (call[2:], default) == (([], [("first", fronts)]), backs)
    call, _, default = sent("scaled", filter=2)
    assert (call[2:], default) == (([("filter", struct.pack("f", 2))], []), None)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"samples": 1.5}, TypeError, "samples takes int32"),
        ({"samples": 2**31}, ValueError, "cannot hold"),
        ({"cells": np.zeros(12)}, TypeError, "cells takes float32"),
        ({"cells": [0.0, 0.0]}, TypeError, "can be written"),
        ({"cells": np.zeros(24, np.float32)[::2]}, ValueError, "contiguous"),
        ({"cells": np.zeros(3, np.float32)}, ValueError, "whole number of elements"),
    ],
)
def test_an_argument_that_does_not_fit_is_refused(sent, arguments, error, words):
    with pytest.raises(error, match=words):
        sent(**arguments)


def test_a_struct_takes_only_what_is_laid_out_as_one():
    ray, record = np.dtype("V32"), np.dtype([("place", "3f4"), ("rest", "5f4")])
    for fitting in (np.ones((2, 8), np.float32), np.ones(2, record), struct.pack("16f", *[1] * 16)):
        assert value_bytes("rays", fitting, ray) == struct.pack("16f", *[1] * 16)
    for unfit in (np.ones((2, 8)), (1.0, 2.0, 3.0, 4.0), {"origin": 1}):
        with pytest.raises(TypeError, match="rays takes"):
            value_bytes("rays", unfit, ray)
