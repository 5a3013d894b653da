"""PyTorch, CuPy, programs and forks on a GPU. The `raykiln` command must be on the path."""

import importlib
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import raykiln

pytestmark = pytest.mark.gpu

COUNT = 100_000
FIELDS = ("t", "u", "v", "instance", "triangle")
# About a tenth of a second.
DELAY_CYCLES = 200_000_000


@pytest.fixture(scope="module")
def torch():
    return importlib.import_module("torch")


@pytest.fixture(scope="module")
def cupy():
    return importlib.import_module("cupy")


@pytest.fixture(scope="module")
def bundle(root):
    programs = [root / "tests/programs/probe.cu", root / "examples/pinhole.cu"]
    return raykiln.bake(root / "fixtures/kiln.glb", backend="cuda", programs=programs)


@pytest.fixture(scope="module", params=["cuda", "optix"])
def on_gpu(request, bundle):
    return raykiln.Tracer(bundle, request.param)


@pytest.fixture(scope="module")
def rays(kiln):
    random, limits = np.random.default_rng(1), np.broadcast_to([0, np.inf], (COUNT, 2))
    return np.hstack(
        [random.uniform(*kiln.bounds, (COUNT, 3)), random.normal(size=(COUNT, 3)), limits]
    ).astype("f4")


@pytest.fixture(scope="module")
def expected(on_gpu, bundle, rays, tmp_path_factory):
    """The command line's hits, on the same back end."""
    folder = tmp_path_factory.mktemp("cli")
    np.save(folder / "rays.npy", rays)
    files = ["--rays", folder / "rays.npy", "-o", folder / "hits.npy"]
    subprocess.run(["raykiln", "trace", bundle.path, "--backend", on_gpu.backend, *files], check=True)
    hits = np.load(folder / "hits.npy")
    assert 0.1 < np.isfinite(hits["t"]).mean() < 0.9
    return hits


def test_tensors_made_on_a_side_stream_give_the_hits_of_the_cli(torch, on_gpu, rays, expected):
    source, side = torch.from_numpy(rays).cuda(), torch.cuda.Stream()
    late = torch.zeros_like(source)
    torch.cuda.synchronize()
    # Loading kernels and allocating may wait for the GPU, so it is the second round that shows the order.
    for _ in range(2):
        with torch.cuda.stream(side):
            torch.cuda._sleep(DELAY_CYCLES)
            late.copy_(source)
            hits = on_gpu.closest_hits(late)
            copies = [getattr(hits, field).clone() for field in FIELDS]
            late.zero_()
        has_waited = side.query()
        side.synchronize()
        for field, copy in zip(FIELDS, copies, strict=True):
            assert copy.is_cuda
            assert_array_equal(copy.cpu().numpy(), expected[field], strict=True)
    assert not has_waited


def test_float64_tensors_give_the_hits_of_the_cpu(torch, cupy, bundle, on_gpu, rays):
    fine = rays.astype("f8")
    fine[:, :6] *= 1 + 1e-8
    exact = raykiln.Tracer(bundle, "cpu").closest_hits(fine)
    assert_array_equal(on_gpu.closest_hits(torch.from_numpy(fine).cuda()[:, :6]).t.cpu().numpy(), exact.t)
    assert_array_equal(on_gpu.occluded(cupy.asarray(fine)).get(), np.isfinite(exact.t))


def test_tensors_of_any_type_and_layout_are_taken(torch, on_gpu, rays, expected):
    source = torch.from_numpy(rays).cuda()
    misaligned = torch.empty(source.numel() + 1, device="cuda")[1:].view(-1, 8).copy_(source)
    for given in (
        [source[:, :6]],
        [source.T.contiguous().T],
        [misaligned],
        [source.clone().requires_grad_()],
        [source.view(100, -1, 8)],
        [source[:, :3], rays[:, 3:6]],
    ):
        hits = on_gpu.closest_hits(*given)
        assert hits.t.shape == given[0].shape[:-1]
        assert_array_equal(hits.t.cpu().numpy().ravel(), expected["t"])
    assert on_gpu.closest_hits(source[:0]).instance.shape == (0,)
    assert on_gpu.closest_hits(source[0]).t.item() == expected["t"][0]
    assert_array_equal(on_gpu.occluded(source).cpu().numpy(), np.isfinite(expected["t"]), strict=True)
    normals = on_gpu.closest_hits(source, normals=True).normal
    assert_array_equal(normals.cpu().numpy(), on_gpu.closest_hits(rays, normals=True).normal)


def test_the_rays_are_let_go_and_only_the_results_are_allocated(torch, on_gpu, rays):
    before = torch.cuda.memory_allocated()
    source = torch.from_numpy(rays).cuda()
    torch.cuda.reset_peak_memory_stats()
    on_gpu.occluded(source)
    assert torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated() < 2 * COUNT
    del source
    assert torch.cuda.memory_allocated() <= before


def test_cupy_arrays_on_a_side_stream_give_the_hits_of_the_cli(torch, cupy, on_gpu, rays, expected):
    with cupy.cuda.Stream(non_blocking=True) as side:
        source, late = cupy.asarray(rays), cupy.zeros(rays.shape, "float32")
        with torch.cuda.stream(torch.cuda.ExternalStream(side.ptr)):
            torch.cuda._sleep(DELAY_CYCLES)
        late[...] = source
        hits = on_gpu.closest_hits(late)
        flags = on_gpu.occluded(late[:, :3], late[:, 3:6])
        for field in FIELDS:
            assert_array_equal(getattr(hits, field).get(), expected[field], strict=True)
        assert_array_equal(flags.get(), np.isfinite(expected["t"]), strict=True)


@pytest.mark.parametrize("library", ["numpy", "torch", "cupy"])
def test_a_program_reads_and_writes_arrays(torch, cupy, on_gpu, rays, expected, library):
    send, fetch = {
        "numpy": (np.asarray, np.asarray),
        "torch": (lambda array: torch.from_numpy(array).cuda(), lambda tensor: tensor.cpu().numpy()),
        "cupy": (cupy.asarray, cupy.asnumpy),
    }[library]
    hits, normals = (send(np.zeros((COUNT, width), np.float32)) for width in (5, 3))
    occluded = send(np.zeros(COUNT, bool))
    on_gpu.launch("probe", COUNT, rays=send(rays), hits=hits, normals=normals, occluded=occluded)
    assert_allclose(fetch(hits)[:, 0], expected["t"], rtol=1e-4, atol=1e-5)
    assert_array_equal(fetch(occluded), np.isfinite(expected["t"]))


def test_a_program_takes_values_and_names_a_wrong_one(on_gpu):
    image = np.zeros((3, 5, 4), np.uint8)
    view = {"image": image, "eye": (0, 30, 30), "target": (0, 0, 0)}
    on_gpu.launch("pinhole", (5, 3), **view, vertical_degrees=1)
    normal = on_gpu.closest_hits(view["eye"], [0, -1, -1], normals=True).normal
    assert image[1, 2, 3] == 255
    assert abs(float(image[1, 2, 0]) - 255 * abs(normal[1] + normal[2]) / 2**0.5) < 1
    with pytest.raises(ValueError, match="degrees is no parameter"):
        on_gpu.launch("pinhole", (5, 3), **view, degrees=1)


def test_capture_in_a_graph_is_refused_and_harms_nothing(torch, on_gpu, rays, expected):
    source, image = torch.from_numpy(rays).cuda(), torch.zeros(4, dtype=torch.uint8, device="cuda")
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        image += 1
        with pytest.raises(ValueError, match="CUDA graph"):
            on_gpu.closest_hits(source)
        with pytest.raises(ValueError, match="CUDA graph"):
            on_gpu.launch("pinhole", 1, image=image, eye=(0, 1, 1), target=(0, 0, 0), vertical_degrees=1)
    assert_array_equal(on_gpu.closest_hits(source).t.cpu().numpy(), expected["t"])


def test_a_cpu_tracer_refuses_tensors_on_the_gpu(torch, on_cpu, rays):
    with pytest.raises(ValueError, match="GPU memory needs the cuda"):
        on_cpu.occluded(torch.from_numpy(rays).cuda())


def test_a_gpu_after_a_fork_is_an_error(on_gpu, bundle, rays, expected, in_fork):
    owned = [raykiln.Tracer(bundle, "cuda")]

    def child():
        for use in (lambda: on_gpu.occluded(rays), lambda: raykiln.Tracer(bundle, on_gpu.backend)):
            with pytest.raises(raykiln.Error, match="after a fork"):
                use()
        owned.clear()
        return raykiln.Tracer(bundle).backend

    assert in_fork(child) == "cpu"
    assert_array_equal(on_gpu.closest_hits(rays).t, expected["t"])
