"""Scenes from the peers' own tutorials. They do not depend on the seed."""

from decimal import Decimal
from pathlib import Path

from mesh_output import write_rectangle
from scene_file import write_scene


def write_dent(out: Path, name: str, columns: int, rows: int) -> None:
    """SimKit's contact tutorial: a scripted ball dents a hanging block."""
    write_rectangle(out / f"{name}.obj", 0.6, 0.8, columns, rows)
    # The true small-strain constants of the energy that the tutorial labels E = 200, nu = 0.4.
    constants = {"young": Decimal("196.428571428571"), "poisson": 0.375}
    block = {
        "name": "block",
        "kind": "soft",
        "shape": {"type": "mesh", "file": f"{name}.obj"},
        "position": (0, 0),
        "density": 1.0,
        "material": {"model": "polynomial-neo-hookean", **constants},
        "pin": [{"min": (-1, 0.799999), "max": (1, 0.800001), "stiffness": 1e6}],
    }
    # A step sees the ball where it is at the step's end: 22 positions up, and the same 22 down.
    heights = [(0.0, -0.5), (0.02, -0.5), (0.44, 0.4), (0.46, 0.4), (0.88, -0.5)]
    ball = {
        "name": "ball",
        "kind": "scripted",
        "shape": {"type": "sphere", "radius": 0.16},
        "position": (0, -0.5),
        "path": [{"time": time, "position": (0, y)} for time, y in heights],
    }
    simulation = {"dimension": 2, "duration": 0.88, "time_step": 0.02, "gravity": (0, -4.0)}
    contact = {"model": "nodal", "stiffness": 5e4, "friction": 0.0}
    write_scene(out / f"{name}.toml", simulation, contact, [block, ball])


def write_box(out: Path) -> None:
    """Drake's "Hydroelastic Contact: Basics": a compliant block falls flat onto a rigid plate."""
    contact = {
        "model": "hydroelastic",
        "modulus": 1e7,
        "dissipation": 1.25,
        "friction": 0.5,
        "stiction_velocity": 1e-4,
    }
    plate = {
        "name": "plate",
        "kind": "static",
        "shape": {"type": "box", "size": (0.6, 1.0, 0.05)},
        "position": (0, 0, -0.025),
        "contact": {"rigid": True},
    }
    block = {
        "name": "block",
        "shape": {"type": "box", "size": (0.1, 0.2, 0.4)},
        "mass": 1.0,
        "inertia": (0.016666, 0.014166, 0.004166),
        "position": (0, 0, 1),
    }
    simulation = {"duration": 6.0, "time_step": 1e-3}
    write_scene(out / "tutorial-box.toml", simulation, contact, [plate, block])


def write_tutorials(out: Path) -> None:
    write_dent(out, "dent-2d", 10, 12)
    write_dent(out, "dent-2d-fine", 40, 48)
    write_box(out)
