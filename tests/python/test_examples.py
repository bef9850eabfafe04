"""The examples run, and find what they were given."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/python"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("fit_from_arrays", 0.27),
        ("aim_with_optax", (2 * 0.2 * 9.81 * 0.5) ** 0.5),
        ("sweep_on_dask", 0.5),
    ],
)
def test_an_example_ends_with_its_closed_form(name, expected, tmp_path):
    command, env = [sys.executable, EXAMPLES / f"{name}.py"], os.environ | {"MPLBACKEND": "agg"}
    done = subprocess.run(
        command, cwd=tmp_path, env=env, capture_output=True, text=True, check=True
    )
    assert float(re.findall(r"\d+\.\d+", done.stdout)[-1]) == pytest.approx(expected, rel=0.03)
