"""Running baked programs."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ._arguments import pointee, value_bytes
from ._libraries import Gpu, library_of
from ._native import Filter
from ._points import PointQueries
from ._queries import warn_of_invalid

# For each parameter's name: its role, numpy's code for its numbers, and the size of an element.
Signature: TypeAlias = dict[str, tuple[str, str, int]]


class Launches(PointQueries, ABC):
    """What `Tracer` and `World` do besides their queries."""

    def launch(self, program: str, dimensions: int | Sequence[int], /, **arguments: Any) -> None:
        """Runs a baked program once for each index of one, two or three `dimensions`, of which x comes first.

        Each argument is named for its parameter, and outputs are written in place. With numpy arrays, this waits.
        With PyTorch or CuPy arrays on the GPU, the launch is queued on the current stream.

        `filter=` goes to each `raykiln::Filter` parameter that is given none by its name.
        """
        lengths = [operator.index(length) for length in np.atleast_1d(dimensions)]
        signature = self._signature(program)
        # A program may have some other parameter of that name.
        is_taken = "filter" in signature and signature["filter"][0] != "filter"
        filter = None if is_taken else arguments.pop("filter", None)
        library = library_of(*arguments.values())
        values, filters, arrays = [], [], []
        with self._lock, library.on_device():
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

    @abstractmethod
    def _signature(self, program: str) -> Signature: ...
