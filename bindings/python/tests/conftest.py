import importlib
import json
import multiprocessing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import raykiln
from raykiln._queries import BATCH_RAYS


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAYKILN_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("RAYKILN_REMOTE", raising=False)
        yield


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[3]


@pytest.fixture(scope="session")
def cube(root):
    return raykiln.bake(root / "fixtures/cube.glb", backend="cpu")


@pytest.fixture(scope="session")
def kiln(root):
    return raykiln.bake(root / "fixtures/kiln.glb", backend="cpu")


@pytest.fixture(scope="session")
def sampler(root):
    return raykiln.bake(root / "fixtures/sampler.glb", backend="cpu")


@pytest.fixture(scope="session")
def on_cpu(cube):
    return raykiln.Tracer(cube, "cpu")


@pytest.fixture(scope="session")
def tracer_with():
    """Starts a tracer with other limits to its batches."""

    def start(bundle, backend, **batch_rays):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("raykiln._tracer.BATCH_RAYS", BATCH_RAYS | batch_rays)
            return raykiln.Tracer(bundle, backend)

    return start


@pytest.fixture(
    scope="session",
    params=["cpu", *(pytest.param(name, marks=pytest.mark.gpu) for name in ("cuda", "optix"))],
)
def backend(request):
    return request.param


@pytest.fixture(scope="session")
def tracer(tracer_with, cube, backend):
    """It gives even a few rays to its back end."""
    tracer = tracer_with(cube, backend, few=0)
    assert tracer.backend == backend
    return tracer


@pytest.fixture(scope="session")
def write_triangle():
    """Writes a glTF file of one triangle, and its buffer at a path from there."""

    def write(scene, uri):
        document = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3}],
            "bufferViews": [{"buffer": 0, "byteLength": 36}],
            "buffers": [{"uri": uri, "byteLength": 36}],
        }
        scene.parent.mkdir(exist_ok=True)
        scene.write_text(json.dumps(document))
        np.eye(3, dtype="<f4").tofile(scene.parent / uri)

    return write


@pytest.fixture
def in_fork():
    """Returns what a function returns in a forked child, and fails if that hangs."""

    def run(function):
        context = multiprocessing.get_context("fork")
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=lambda: sender.send(function()))
        child.start()
        sender.close()
        try:
            assert receiver.poll(30), "the child hangs"
            return receiver.recv()
        finally:
            child.kill()
            child.join()

    return run


@pytest.fixture(scope="module")
def torch():
    return importlib.import_module("torch")


@pytest.fixture(scope="module")
def cupy():
    return importlib.import_module("cupy")


@pytest.fixture(scope="module")
def libraries(torch, cupy):
    """How to send an array to each library, and to fetch one that must be its own."""
    return {
        "numpy": SimpleNamespace(send=np.asarray, fetch=np.asarray),
        "torch": SimpleNamespace(
            send=lambda array: torch.tensor(array).cuda(), fetch=lambda it: it.cpu().numpy()
        ),
        "cupy": SimpleNamespace(send=cupy.asarray, fetch=lambda array: array.get()),
    }


@pytest.fixture(scope="module", params=["torch", "cupy"])
def library(request, libraries):
    return libraries[request.param]
