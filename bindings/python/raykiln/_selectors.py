"""Nodes, materials or instances, by index or by pattern."""

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

Indices: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
Selectors: TypeAlias = str | SupportsIndex | Iterable[str | SupportsIndex]


def selectors(name: str, given: Selectors | None) -> list[int | str]:
    """One or several, as a list."""
    return [
        one if isinstance(one, str) else unsigned(f"each of {name} that is no pattern", one, 32)
        for one in listed(given)
    ]


def indices(name: str, given: Indices | None) -> list[int]:
    """One or several, as a list."""
    return [unsigned(f"each of {name}", one, 32) for one in listed(given)]


def listed(given: Any) -> list[Any]:
    """None, one or several, as a list."""
    if given is None:
        return []
    # An array may have no axis, or be on a GPU.
    plain = given.tolist() if hasattr(given, "tolist") else given
    return list(plain) if isinstance(plain, Iterable) and not isinstance(plain, str | bytes) else [plain]


def unsigned(name: str, value: Any, bits: int) -> int:
    if isinstance(value, bool | np.bool_) or not isinstance(value, SupportsIndex):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if not 0 <= operator.index(value) < 2**bits:
        raise ValueError(f"{name} must be from 0 to 2**{bits} - 1, not {value}")
    return operator.index(value)
