"""Nodes or materials, by index or by pattern."""

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

Selectors: TypeAlias = str | SupportsIndex | Iterable[str | SupportsIndex]


def selectors(name: str, given: Selectors) -> list[int | str]:
    """One or several, as a list."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    return [
        one if isinstance(one, str) else unsigned(f"each of {name} that is no pattern", one, 32)
        for one in several
    ]


def unsigned(name: str, value: Any, bits: int) -> int:
    if isinstance(value, bool | np.bool_) or not isinstance(value, SupportsIndex):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if not 0 <= operator.index(value) < 2**bits:
        raise ValueError(f"{name} must be from 0 to 2**{bits} - 1, not {value}")
    return operator.index(value)
