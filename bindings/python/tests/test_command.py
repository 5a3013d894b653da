"""The `raykiln` command that the wheel installs."""

import json
import os
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import raykiln

COMMAND = Path(sys.executable).with_name("raykiln")


def run(*arguments, **options):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True, check=False, **options)


def test_it_shares_a_cache_with_the_library_and_takes_any_name(root, tmp_path):
    scene = tmp_path / os.fsdecode(b"caf\xe9.glb")
    scene.write_bytes((root / "fixtures/cube.glb").read_bytes())
    key = json.loads(run("bake", scene, "--json", "--cache-dir", tmp_path / "cache").stdout)["key"]
    again = raykiln.bake(scene, cache=tmp_path / "cache")
    assert (again.key, again.report.cache) == (key, "hit")


def test_it_has_the_commands_statuses_and_starts_without_numpy():
    assert [run(*line).returncode for line in (["doctor"], ["bake", "absent.glb"], ["bake"])] == [0, 1, 2]
    ran = run("--version", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert ran.stdout == f"raykiln {version('raykiln')}\n"
    assert "raykiln_command" in ran.stderr and "numpy" not in ran.stderr


def test_ctrl_c_stops_it(root, tmp_path):
    os.mkfifo(rays := tmp_path / "rays.csv")
    line = [COMMAND, "trace", root / "fixtures/cube.glb", "--rays", rays, "-o", tmp_path / "hits.csv"]
    # A shell's background jobs start with the signal ignored.
    with (
        subprocess.Popen(line, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process,  # noqa: PLW1509
        rays.open("w"),
    ):
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == -signal.SIGINT
