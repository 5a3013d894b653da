"""A baked scene."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._catalog import SAMPLE, Material, Mesh, Node, Placements, Samples
from ._hits import Hits
from ._report import BakeReport
from ._selectors import Selectors, selectors, unsigned
from ._types import StrPath

GLTF_IDS = np.dtype(
    [(name, np.int32) for name in ("node", "mesh", "primitive", "material", "primitive_triangle")]
)


class Bundle:
    """Maps an exported `.rkb` file or a cache's entry. Bundles that have the same key are equal.

    It pickles as its path and key, so processes that can reach the file share its pages.
    """

    report: BakeReport | None = None
    """What the `bake` that returned it did."""

    def __init__(self, path: StrPath) -> None:
        self._path: Path | None = Path(path).absolute()
        self._native = _native.Bundle(path)

    @classmethod
    def _opened(cls, path: Path | None, native: _native.Bundle) -> Self:
        bundle = cls.__new__(cls)
        bundle._path, bundle._native = path, native
        return bundle

    @property
    def path(self) -> Path | None:
        """Its file. None if it was baked with `cache=False`."""
        return self._path

    @property
    def key(self) -> str:
        """Its name in a cache."""
        return self._native.key()

    @property
    def triangles(self) -> int:
        """How many triangles it places."""
        return self._native.triangles()

    @property
    def instances(self) -> int:
        """How many placements of meshes it has."""
        return self._native.instances()

    @property
    def origin(self) -> NDArray[np.float64]:
        """The point of the source that is zero for rays, observers and bounds."""
        return np.array(self._native.origin())

    @property
    def bounds(self) -> NDArray[np.float64] | None:
        """The low and the high corner of a box around its triangles. None if it has none."""
        bounds = self._native.bounds()
        return None if bounds is None else np.array(bounds)

    @property
    def deformable(self) -> bool:
        """Whether a world can give it new vertices."""
        return self._native.is_deformable()

    @property
    def attributes(self) -> bool:
        """Whether it has the fields shading_normal, texcoord and color."""
        return self._native.has_attributes()

    def vertices(self) -> NDArray[np.float64]:
        """A deformable bundle's vertices at rest, as its source has them: one mesh's after another."""
        return np.frombuffer(self._native.vertices()).reshape(-1, 3)

    def gltf_ids(self, hits: Hits) -> NDArray[np.void]:
        """Where hits in host memory lie in the glTF file, with -1 where there is no such id.

        The fields are node, mesh, primitive, material and primitive_triangle.
        """
        pairs = np.stack([hits.instance, hits.triangle], axis=-1).astype(np.int32, order="C")
        ids = np.zeros(pairs.shape[:-1], GLTF_IDS)
        self._native.gltf_ids(pairs, ids.reshape(-1))
        return ids

    def nodes(self) -> list[Node]:
        """Every node of the scene, each after its parent. A scene from meshes has none."""
        return [Node(*fields) for fields in _native.nodes(self._native)]

    def materials(self) -> list[Material]:
        """Every material of the source, by index."""
        return [Material(*fields) for fields in _native.materials(self._native)]

    def meshes(self) -> list[Mesh]:
        """The exact triangles of each mesh, in its own space."""
        return [
            Mesh(
                name,
                np.frombuffer(vertices, np.float32).reshape(-1, 3),
                np.frombuffer(triangles, np.uint32).reshape(-1, 3),
            )
            for name, vertices, triangles in _native.meshes(self._native)
        ]

    def placements(self) -> Placements:
        """The mesh, the node and the transform of each instance."""
        ids, rows = _native.placements(self._native)
        mesh, node = np.frombuffer(ids, np.int32).reshape(-1, 2).T.copy()
        transform = np.tile(np.eye(4), (len(mesh), 1, 1))
        transform[:, :3] = np.frombuffer(rows).reshape(-1, 3, 4)
        return Placements(mesh, node, transform)

    def sample_surface(
        self, count: int, seed: int = 0, nodes: Selectors | None = None, materials: Selectors | None = None
    ) -> Samples:
        """Independent points, uniform by area. A seed gives the same on every machine.

        `nodes` and `materials` are globs or indices, one or several. They keep to the triangles that lie under
        one of those nodes and have one of those materials.
        """
        records = _native.sample_surface(
            self._native,
            unsigned("count", count, 63),
            unsigned("seed", seed, 64),
            selection("nodes", nodes),
            selection("materials", materials),
        )
        samples = np.frombuffer(records, SAMPLE)
        return Samples(**{name: samples[name].copy() for name in SAMPLE.names or ()})

    def export(self, path: StrPath) -> None:
        """Writes it as one self-contained file, which replaces nothing but a bundle."""
        self._native.export(path)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bundle) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"<Bundle {self.key[:12]} in memory>" if self.path is None else f"Bundle({str(self.path)!r})"

    def __reduce__(self) -> tuple[Callable[..., "Bundle"], tuple[Any, ...]]:
        if self.path is None:
            raise TypeError("a bundle pickles as its path, and one that was baked with cache=False has none")
        return reopen, (str(self.path), self.key)


def selection(name: str, given: Selectors | None) -> list[int | str]:
    """To the loader an empty list is everything, which a list that came out empty does not mean."""
    listed = selectors(name, given)
    if given is not None and not listed:
        raise ValueError(f"{name} is empty, so there is nothing to sample; leave it out to take all")
    return listed


def reopen(path: str, key: str) -> Bundle:
    bundle = Bundle(path)
    if bundle.key != key:
        raise _native.Error(f"{path} has been replaced by another bundle since it was pickled")
    return bundle
