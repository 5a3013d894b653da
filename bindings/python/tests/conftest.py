import multiprocessing
from pathlib import Path

import pytest

import raykiln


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


@pytest.fixture(
    scope="session",
    params=["cpu", *(pytest.param(name, marks=pytest.mark.gpu) for name in ("cuda", "optix"))],
)
def tracer(request, cube):
    tracer = raykiln.Tracer(cube, request.param)
    assert tracer.backend == request.param
    return tracer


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
