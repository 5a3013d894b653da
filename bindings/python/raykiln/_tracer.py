"""One bundle's queries and launches."""

from functools import cached_property
from typing import NoReturn

from . import _native
from ._bundle import Bundle
from ._launches import Launches, Signature
from ._queries import BATCH_RAYS
from ._types import Backend, StrPath


class Tracer(Launches):
    """Traces rays through one bundle. Any number of threads may use it at once.

    `backend="auto"` is the best that works here; any other fails rather than fall back. `device` is the GPU whose
    primary context is used. `cache` keeps the parts for that GPU which the bundle lacks.
    """

    def __init__(
        self, bundle: Bundle, backend: Backend = "auto", *, device: int = 0, cache: StrPath | None = None
    ) -> None:
        if not isinstance(bundle, Bundle):
            raise TypeError(
                f"a tracer needs a Bundle, not {bundle!r}; raykiln.bake makes one, and raykiln.Bundle opens one"
            )
        self._bundle = bundle
        self._native = _native.Tracer(bundle._native, backend, device, cache, BATCH_RAYS)

    def __repr__(self) -> str:
        return f"Tracer({self._bundle!r}, {self.backend!r})"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Tracer cannot be pickled; send its Bundle, and start a tracer in each process")

    def _signature(self, program: str) -> Signature:
        return self._signatures.get(program, {})

    @cached_property
    def _signatures(self) -> dict[str, Signature]:
        return self._bundle._native.signatures()
