"""Traces 4 M rays that are on the GPU from PyTorch, and the same rays from Rust."""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import torch

import raykiln

RUNS = 21
ROUNDS = 5
QUEUED_CALLS = 10


def rate(tracer: raykiln.Tracer, *rays: torch.Tensor, calls: int = 1) -> float:
    """Millions of rays a second, between two events on an idle stream, as Rust measures it."""
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    milliseconds: list[float] = []
    for _ in range(1 + RUNS):
        start.record()
        for _ in range(calls):
            tracer.closest_hits(*rays)
        end.record()
        end.synchronize()
        milliseconds.append(start.elapsed_time(end))
    return calls * len(rays[0]) / statistics.median(milliseconds[1:]) / 1000


def measure(rust_rate: str, bundle: raykiln.Bundle, tracer: raykiln.Tracer, kind: str) -> dict[str, float]:
    with tempfile.NamedTemporaryFile() as file:
        rust = float(subprocess.check_output([rust_rate, str(bundle.path), kind, file.name]))
        rays = torch.from_numpy(np.fromfile(file.name, np.float32).reshape(-1, 8)).cuda()
    origins, directions = rays[:, :3], rays[:, 3:6]
    return {
        "Rust, one call": rust,
        "PyTorch, one call": rate(tracer, rays),
        f"PyTorch, {QUEUED_CALLS} calls queued": rate(tracer, rays, calls=QUEUED_CALLS),
        "PyTorch, one call with 6 columns": rate(tracer, rays[:, :6].contiguous()),
        "PyTorch, one call with two arrays": rate(tracer, origins.contiguous(), directions.contiguous()),
        "PyTorch, one call with two slices": rate(tracer, origins, directions),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rust_rate", help="the program that rust_rate.rs builds")
    parser.add_argument("scene", type=Path)
    arguments = parser.parse_args()

    bundle = raykiln.bake(arguments.scene, opaque=True, backend="cuda")
    tracer = raykiln.Tracer(bundle, "cuda")
    print(f"{arguments.scene.name} on {torch.cuda.get_device_name()}, in Mrays/s")
    for kind in ("camera", "surface"):
        # In turn, so that a drift touches all alike.
        rounds = [measure(arguments.rust_rate, bundle, tracer, kind) for _ in range(ROUNDS)]
        rust = statistics.median(rates["Rust, one call"] for rates in rounds)
        for name in rounds[0]:
            values = [rates[name] for rates in rounds]
            median = statistics.median(values)
            spread = (max(values) - min(values)) / 2 / median
            print(f"{kind:8} {name:34}{median:6.0f} ±{spread:<4.0%}{median / rust:6.0%}", flush=True)


if __name__ == "__main__":
    main()
