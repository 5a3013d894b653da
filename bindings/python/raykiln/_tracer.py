"""One bundle's queries and launches."""

import operator
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from . import _native
from ._arguments import pointee, value_bytes
from ._bundle import Bundle
from ._libraries import Gpu, library_of
from ._native import Filter
from ._queries import BATCH_RAYS, Queries, warn_of_invalid
from ._types import Backend, StrPath


class Tracer(Queries):
    """Traces rays through one bundle. Any number of threads may use it at once.

    `backend="auto"` is the best that works here; any other fails rather than fall back. `device` is the GPU whose
    primary context is used. `cache` keeps the parts for that GPU which the bundle lacks.
    """

    def __init__(
        self, bundle: Bundle, backend: Backend = "auto", *, device: int = 0, cache: StrPath | None = None
    ) -> None:
        if not isinstance(bundle, Bundle):
            raise TypeError(f"a tracer needs a Bundle, not {bundle!r}; raykiln.bake makes one")
        self._bundle = bundle
        self._native = _native.Tracer(bundle._native, backend, device, cache, BATCH_RAYS)

    def launch(self, program: str, dimensions: int | Sequence[int], /, **arguments: Any) -> None:
        """Runs a baked program once for each index of one, two or three `dimensions`, of which x comes first.

        Each argument is named for its parameter, and outputs are written in place. With numpy arrays, this waits.
        With PyTorch or CuPy arrays on the GPU, the launch is queued on the current stream.

        `filter=` goes to each `raykiln::Filter` parameter that is given none by its name.
        """
        lengths = [operator.index(length) for length in np.atleast_1d(dimensions)]
        signature = self._signatures.get(program, {})
        # A program may have some other parameter of that name.
        is_taken = "filter" in signature and signature["filter"][0] != "filter"
        filter = None if is_taken else arguments.pop("filter", None)
        library = library_of(*arguments.values())
        values, filters, arrays = [], [], []
        with library.on_device():
            for name, value in arguments.items():
                role, code, size = signature.get(name, ("", "", 0))
                if isinstance(value, Filter):
                    filters.append((name, value))
                elif role in ("input", "output"):
                    array = pointee(library, name, value, role == "output", np.dtype(code), size)
                    arrays.append((name, role == "output", array))
                elif role == "value":
                    values.append((name, value_bytes(name, value, np.dtype(code))))
                elif role != "filter" or value is not None:
                    # The loader says what is wrong with it.
                    values.append((name, b""))
            call = program, lengths, values, filters
            if isinstance(library, Gpu):
                capsules = [(name, library.capsule(array)) for name, _, array in arrays]
                self._native.enqueue_launch(library.current_stream(), call, capsules, filter)
            elif invalid_rays := self._native.launch(call, arrays, filter):
                warn_of_invalid(invalid_rays, stacklevel=2)

    def __repr__(self) -> str:
        return f"Tracer({self._bundle!r}, {self.backend!r})"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Tracer cannot be pickled; send its Bundle, and start a tracer in each process")

    @cached_property
    def _signatures(self) -> dict[str, dict[str, tuple[str, str, int]]]:
        return self._bundle._native.signatures()
