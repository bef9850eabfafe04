"""Fixtures for the tests of the Python package, which must be installed."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import osculate as osc

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def scenes():
    return ROOT / "examples/scenes"


@pytest.fixture
def command(tmp_path):
    """Runs the package's own `osculate` command, and gives its JSON or else its process."""

    def run(*words, status=0):
        program = Path(sys.executable).with_name("osculate")
        done = subprocess.run(
            [program, *map(str, words)], cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout) if "--json" in words and status == 0 else done

    return run


@pytest.fixture
def slide():
    """A block that stops after v²/(2 μ g), with μ = 0.4 and v = 1."""
    scene = osc.Scene(0.5, time_step=1e-3, contact={"friction": 0.4})
    scene.add_body("floor", osc.plane(), kind="static")
    scene.add_body("block", osc.box([0.1] * 3), mass=1, position=[0, 0, 0.05], velocity=[1, 0, 0])
    return scene


@pytest.fixture
def slides(slide):
    """Exact recordings of that block at other speeds, with μ = 0.25."""

    def recording(speed):
        time, braking = np.linspace(0, 0.3, 31), 0.25 * 9.81
        x, vx = speed * time - braking * time**2 / 2, speed - braking * time
        return {"time": time, "x": x, "vx": vx}

    return [recording(speed) for speed in np.linspace(1, 2, 12)]
