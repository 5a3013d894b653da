"""The programs in `examples/`."""

import runpy

import numpy as np


def test_the_lidar_sees_the_yard_and_the_cart_ahead(root, monkeypatch):
    monkeypatch.chdir(root)
    points, is_cart = runpy.run_path(str(root / "bindings/python/examples/drive.py"))["drive"]()
    assert len(points) > 400_000 and is_cart.sum() > 1000
    assert np.abs(np.hypot(*points[is_cart, ::2].T) - 14.5).max() < 0.6


def test_the_deviation_is_where_the_yard_has_moved(root, kiln):
    example = runpy.run_path(str(root / "bindings/python/examples/deviation.py"))
    points = example["scan"](kiln)[:100_000]
    deviation = example["deviations"](kiln, points)
    around = {name: np.linalg.norm(points - example[name], axis=1) < 1 for name in ("SETTLED", "BULGE")}
    assert np.median(deviation[around["SETTLED"]]) < -0.01 < 0.01 < np.median(deviation[around["BULGE"]])
    assert np.median(np.abs(deviation[points[:, 2] < -3])) < 0.002
