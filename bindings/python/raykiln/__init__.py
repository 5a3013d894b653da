"""Bakes scenes and traces rays through them, from numpy, PyTorch and CuPy.

bundle = raykiln.bake("city.glb")
hits = raykiln.Tracer(bundle).closest_hits(origins, directions)
"""

from ._bake import bake
from ._bundle import Bundle
from ._cache import Cache, Entry
from ._catalog import Material, Mesh, Node, Placements, Samples
from ._hits import Hits
from ._native import Error, Filter
from ._points import Grid
from ._queries import InvalidRayWarning
from ._report import BakeReport, BuiltMesh
from ._scans import Pattern
from ._tracer import Tracer
from ._views import Views
from ._world import World

__all__ = [
    "BakeReport",
    "BuiltMesh",
    "Bundle",
    "Cache",
    "Entry",
    "Error",
    "Filter",
    "Grid",
    "Hits",
    "InvalidRayWarning",
    "Material",
    "Mesh",
    "Node",
    "Pattern",
    "Placements",
    "Samples",
    "Tracer",
    "Views",
    "World",
    "bake",
]
