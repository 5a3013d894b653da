"""The manual's examples that need no GPU."""

import re


def test_the_examples_print_what_they_say(root, monkeypatch, capsys):
    blocks = re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.DOTALL)
    program, names = "".join(block for block in blocks if "torch" not in block), {}
    monkeypatch.chdir(root)
    exec(program, names)  # noqa: S102
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", program)
    assert (names["sun_hours"].min(), names["sun_hours"].max()) == (0, 12)
