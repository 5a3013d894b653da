"""Threads, signals, pickles, forks and Dask."""

import fcntl
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import raykiln

MESH = (np.eye(3), [[0, 1, 2]])


def test_a_bundle_pickles_as_a_reference_to_its_file(kiln, cube, on_cpu, tmp_path):
    path = tmp_path / "scene.rkb"
    kiln.export(path)
    pickled = pickle.dumps(raykiln.Bundle(path))
    assert len(pickled) < 500 and pickle.loads(pickled) == kiln
    cube.export(path)
    with pytest.raises(raykiln.Error, match="replaced"):
        pickle.loads(pickled)
    with pytest.raises(TypeError, match="send its Bundle"):
        pickle.dumps(on_cpu)


def test_the_cpu_works_after_a_fork(root, kiln, tmp_path, in_fork):
    rays = np.random.default_rng(1).normal(size=(20_000, 6))
    inherited = raykiln.Tracer(kiln, device=4096)
    expected = inherited.closest_hits(rays).t

    def child():
        bundle = raykiln.bake(root / "fixtures/kiln.glb", backend="cpu", cache=tmp_path)
        return [
            tracer.closest_hits(rays).t
            for tracer in (inherited, raykiln.Tracer(bundle, device=4096, cache=tmp_path))
        ]

    assert_array_equal(in_fork(child), [expected, expected])


def test_threads_bake_and_trace_at_once(root, on_cpu, tmp_path):
    def work(height):
        bundle = raykiln.bake(root / "fixtures/kiln.glb", backend="cpu", cache=tmp_path)
        return bundle.key, on_cpu.closest_hits(np.full((10_000, 3), [0, height, 0]), [0, -1, 0]).t.max()

    with ThreadPoolExecutor(6) as threads:
        keys, distances = zip(*threads.map(work, range(2, 8)), strict=True)
    assert len(set(keys)) == 1 and distances == (1, 2, 3, 4, 5, 6)


def test_a_few_rays_work_after_a_fork_while_their_file_is_hashed_again(tmp_path, in_fork):
    corners = np.random.default_rng(1).normal(size=(100_000, 1, 3)) + np.eye(3) / 100
    path = tmp_path / "large.rkb"
    raykiln.bake([(corners.reshape(-1, 3), np.arange(300_000).reshape(-1, 3))], backend="cpu").export(path)
    tracer = raykiln.Tracer(raykiln.Bundle(path), "cpu")

    def touch_and_trace():
        path.touch()
        return tracer.occluded(corners[0].mean(axis=0) + 1, [-1, -1, -1])

    assert touch_and_trace() and in_fork(touch_and_trace)


@pytest.fixture
def ctrl_c():
    # A shell's background job inherits an ignored SIGINT, and Python then installs no handler.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.parametrize("query", ["occluded", "all_hits"])
def test_ctrl_c_stops_a_query_between_batches(ctrl_c, tracer_with, cube, query):
    # All of these batches would take minutes.
    tracer, origins = tracer_with(cube, "cpu", cpu=1), np.broadcast_to([0.0, 0, 5], (1 << 26, 3))
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        getattr(tracer, query)(origins, [0, 0, 1])
    assert time.monotonic() - start < 10


@pytest.mark.parametrize(("observers", "directions"), [(1, 30_000_000), (300_000, 100)])
def test_ctrl_c_stops_sight_among_slow_rays(ctrl_c, observers, directions):
    # All of them would take a quarter of an hour.
    ends = np.random.default_rng(1).random((2, 10_000, 3))
    slivers = np.stack([*ends, ends[1] + 1e-4], 1).reshape(-1, 3), np.arange(30_000).reshape(-1, 3)
    tracer, start = raykiln.Tracer(raykiln.bake([slivers], backend="cpu"), "cpu"), time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        tracer.sight(np.full((observers, 3), 0.5), directions)
    assert time.monotonic() - start < 10


def test_ctrl_c_stops_a_bake_that_has_let_go_of_the_gil(ctrl_c, tmp_path):
    cache = raykiln.Cache(tmp_path)
    bundle = raykiln.bake([MESH], backend="cpu", cache=cache)
    cache.evict(all=True)
    # The bake waits for the lock of the cache, so only a thread that runs beside it can end it.
    with open(tmp_path / "pending" / f"{0:064}.rklock", "w") as lock, pytest.raises(KeyboardInterrupt):
        fcntl.flock(lock, fcntl.LOCK_EX)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        raykiln.bake([MESH], backend="cpu", cache=cache)
    assert raykiln.bake([MESH], backend="cpu", cache=cache) == bundle


def test_the_dask_example_sees_what_one_process_sees(root, kiln, tmp_path):
    observers = np.random.default_rng(1).uniform(*kiln.bounds, (2500, 3))
    np.save(tmp_path / "observers.npy", observers)
    example, scene = root / "bindings/python/examples/dask_sight.py", root / "fixtures/kiln.glb"
    command = [sys.executable, example, scene, "observers.npy", "seen.npy", "--directions=8"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=300)
    assert_array_equal(np.load(tmp_path / "seen.npy"), raykiln.Tracer(kiln).sight(observers, 8).distance)


def test_a_fork_deforms_a_body_after_its_parent_has(in_fork):
    vertices = np.random.default_rng(1).random((30_000, 3))
    soup = raykiln.bake([(vertices, np.arange(30_000).reshape(-1, 3))], deformable=True, backend="cpu")

    def is_hit_after_a_move():
        world = raykiln.World(backend="cpu")
        world.set_vertices(world.add(soup), vertices + 10)
        return bool(world.occluded([10.5, 20, 10.5], [0, -1, 0]))

    assert is_hit_after_a_move() and in_fork(is_hit_after_a_move)
