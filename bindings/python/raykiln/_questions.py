"""From a query's keywords to what the loader is asked."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

from ._hits import SPAWN_FIELDS
from ._native import Question, default_fields

Fields: TypeAlias = str | Iterable[str]

OCCLUDED = Question("any", ["occluded"])
VISIBLE = Question("any", ["visible"])
COUNT = Question("count", ["count"])
TRANSMITTANCE = Question("transmittance", ["transmittance"])
SIGNED_DISTANCE = Question("nearest", ["signed_distance"])
WINDING_NUMBER = Question("winding", ["winding_number"])
INSIDE = Question("winding", ["inside"])


def about_hits(kind: str, fields: Fields | None, also: tuple[str, ...] = (), count: int = 0) -> Question:
    """`also` are fields to add, and `count` is that of the first hits."""
    if fields is None:
        return known(kind, None, also, count)
    names = tuple(fields) if isinstance(fields, Iterable) and not isinstance(fields, str) else (fields,)
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"fields must be names, such as {tuple(default_fields())}, not {fields!r}")
    return known(kind, names, also, count)


@lru_cache
def known(kind: str, fields: tuple[str, ...] | None, also: tuple[str, ...], count: int) -> Question:
    names = [*(default_fields() if fields is None else fields), *also]
    if not names:
        raise ValueError(f"fields is empty; leave it out for {tuple(default_fields())}")
    if kind != "nearest" and set(SPAWN_FIELDS) <= set(names):
        names.append("offset")
    return Question(kind, list(dict.fromkeys(names)), count)
