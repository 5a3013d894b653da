"""Importing OBJ, PLY and STL, beside trimesh and Open3D: seconds and peak memory, each in a process of its own.

Ours is the whole of `raykiln bake --dry-run`, which also hashes and arranges. The peers' is only their call, with no cleaning.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

RUNS = 3
PEERS = {
    "trimesh": "len(trimesh.load_mesh(path, process=False).faces)",
    "open3d": "len(open3d.io.read_triangle_mesh(path).triangles)",
}
PEER = """import sys, time, {}
path, start = sys.argv[1], time.perf_counter()
assert {} == int(sys.argv[2])
print(time.perf_counter() - start)"""
FACET = "facet normal 0 1 0\nouter loop\n" + "vertex %.6f %.6f %.6f\n" * 3 + "endloop\nendfacet\n"


def ground(triangles: int) -> tuple[Any, Any]:
    side = round((triangles / 2) ** 0.5)
    x, z = np.mgrid[: side + 1, : side + 1].reshape(2, -1) / 16
    first = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1)
    corners = first + [0, 1, side + 1, side + 1, 1, side + 2]
    return np.column_stack([x, np.sin(x) * np.cos(z), z]).astype("<f4"), corners.reshape(-1, 3).astype("<i4")


def write_rows(file: BinaryIO, form: str, rows: Any) -> None:
    blocks = np.array_split(rows, len(rows) // 10_000 + 1)
    file.writelines((form * len(block) % tuple(block.ravel().tolist())).encode() for block in blocks)


def ply_header(encoding: str, vertices: Any, faces: Any) -> bytes:
    positions = "".join(f"property float {axis}\n" for axis in "xyz")
    return (
        f"ply\nformat {encoding} 1.0\nelement vertex {len(vertices)}\n{positions}"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode()


def obj(file: BinaryIO, vertices: Any, faces: Any) -> None:
    write_rows(file, "v %.6f %.6f %.6f\n", vertices)
    write_rows(file, "f %d %d %d\n", faces + 1)


def text_ply(file: BinaryIO, vertices: Any, faces: Any) -> None:
    file.write(ply_header("ascii", vertices, faces))
    write_rows(file, "%.6f %.6f %.6f\n", vertices)
    write_rows(file, "3 %d %d %d\n", faces)


def binary_ply(file: BinaryIO, vertices: Any, faces: Any) -> None:
    rows = np.zeros(len(faces), [("count", "u1"), ("corners", "<i4", 3)])
    rows["count"], rows["corners"] = 3, faces
    file.write(ply_header("binary_little_endian", vertices, faces) + vertices.tobytes() + rows.tobytes())


def text_stl(file: BinaryIO, vertices: Any, faces: Any) -> None:
    file.write(b"solid ground\n")
    write_rows(file, FACET, vertices[faces])
    file.write(b"endsolid ground\n")


def binary_stl(file: BinaryIO, vertices: Any, faces: Any) -> None:
    rows = np.zeros(len(faces), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("flags", "<u2")])
    rows["corners"] = vertices[faces]
    file.write(bytes(80) + len(faces).to_bytes(4, "little") + rows.tobytes())


WRITERS: list[Callable[[BinaryIO, Any, Any], None]] = [obj, text_ply, binary_ply, text_stl, binary_stl]


def measured(*command: object) -> tuple[float, float, str]:
    """Its seconds, its peak in GB, and what it printed."""
    start = time.perf_counter()
    # A child of this process would begin with this one's peak.
    timed = ["time", "--format=%M", *map(str, command)]
    done = subprocess.run(timed, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1e6, done.stdout


def cells(binary: str, path: Path, count: int, peers: list[str]) -> Iterator[str]:
    command = binary, "bake", path, "--dry-run", "--backend", "cpu", "--cache-dir", path.parent / "cache"
    seconds, peaks, _ = zip(*(measured(*command) for _ in range(RUNS)), strict=True)
    yield f"{statistics.median(seconds):.2f} s, {max(peaks):.2f} GB"
    for peer in peers:
        try:
            _, peak, printed = measured(sys.executable, "-c", PEER.format(peer, PEERS[peer]), path, count)
            yield f"{peer} {float(printed.split()[-1]):.2f} s, {peak:.2f} GB"
        except subprocess.CalledProcessError as error:
            yield f"{peer} failed with status {error.returncode}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the raykiln command")
    parser.add_argument("--triangles", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    args = parser.parse_args()
    for vertices, faces in map(ground, args.triangles):
        for write in WRITERS:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"ground.{write.__name__[-3:]}")
                with path.open("wb") as file:
                    write(file, vertices, faces)
                    os.fsync(file.fileno())
                row = cells(args.binary, path, len(faces), args.peers)
                print(f"{len(faces):,}", write.__name__, *row, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
