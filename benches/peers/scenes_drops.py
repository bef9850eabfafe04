"""Scenes in which free bodies, rigid or soft, drop from random poses."""

import math
import random
from pathlib import Path

from mesh_output import Point, write_revolved, write_tet_box
from scene_file import FLOOR, POINT_CONTACT, Table, write_scene

ADAPTIVE_DURATION = 0.3  # the first impacts; they take Drake under a minute
SPHERE: Table = {"type": "sphere", "radius": 0.04}
BOX: Table = {"type": "box", "size": (0.07, 0.055, 0.045)}
CAPSULE: Table = {"type": "capsule", "radius": 0.025, "length": 0.05}
CYLINDER: Table = {"type": "cylinder", "radius": 0.03, "length": 0.07}
RIGID: Table = {"rigid": True}
PENALTY: Table = {
    "model": "penalty",
    "stiffness": 1e9,
    "smoothing": 1e-3,
    "threshold": 1e-3,
    "dissipation": 0.0,
    "friction": 0.5,
    "stiction_velocity": 1e-2,
}


def random_orientation(rng: random.Random) -> list[float]:
    q = [rng.gauss(0, 1) for _ in range(4)]
    return [c / math.hypot(*q) for c in q]


def static(name: str, shape: Table, position: Point, **more: object) -> Table:
    return {"name": name, "kind": "static", "shape": shape, "position": position, **more}


def bin_of(width: float, height: float, **more: object) -> list[Table]:
    wall, outer = 0.1, width + 0.2
    offset = (width + wall) / 2
    slabs = {
        "base": ((outer, outer, wall), (0, 0, -wall / 2)),
        "east": ((wall, outer, height), (offset, 0, height / 2)),
        "west": ((wall, outer, height), (-offset, 0, height / 2)),
        "north": ((width, wall, height), (0, offset, height / 2)),
        "south": ((width, wall, height), (0, -offset, height / 2)),
    }
    return [static(n, {"type": "box", "size": s}, p, **more) for n, (s, p) in slabs.items()]


def dropped(
    rng: random.Random, shapes: list[Table], count: int, side: int, lowest: float = 0.08
) -> list[Table]:
    """Bodies that fit a 0.05 m sphere, on a jittered lattice of side x side columns."""
    pitch, bodies = 0.115, []
    for i in range(count):
        cell = (i % side - (side - 1) / 2, i // side % side - (side - 1) / 2, i // side**2)
        x, y, z = (c * pitch + rng.uniform(-0.005, 0.005) for c in cell)
        bodies.append(
            {
                "name": f"b{i}",
                "shape": rng.choice(shapes),
                "density": 1000.0,
                "position": (x, y, z + lowest),
                "orientation": random_orientation(rng),
            }
        )
    return bodies


def hydroelastic_scenes(out: Path, rng: random.Random) -> None:
    contact = {
        "model": "hydroelastic",
        "modulus": 1e6,
        "dissipation": 10.0,
        "friction": 0.5,
        "stiction_velocity": 1e-4,
        "resolution": 0.02,
    }
    shapes = [SPHERE, BOX, CAPSULE, CYLINDER]
    for count, side in ((20, 2), (100, 4)):
        bodies = bin_of(side * 0.125, 1.0, contact=RIGID) + dropped(rng, shapes, count, side)
        simulation = {"duration": 1.5, "time_step": 2e-3}
        write_scene(out / f"hydro-clutter-{count}.toml", simulation, contact, bodies)

    angles = [0.05 + (math.pi / 2 - 0.05) * i / 15 for i in range(16)]
    outside = [(0.27 * math.sin(a), 0.25 - 0.27 * math.cos(a)) for a in angles]
    inside = [(0.25 * math.sin(a), 0.25 - 0.25 * math.cos(a)) for a in angles]
    write_revolved(out / "bowl.obj", outside + inside[::-1], around=48)
    bowl = static("bowl", {"type": "mesh", "file": "bowl.obj"}, (0, 0, 0), contact=RIGID)
    bodies = [bowl, *dropped(rng, shapes, 12, 2, lowest=0.1)]
    write_scene(out / "hydro-bowl.toml", {"duration": 1.5, "time_step": 2e-3}, contact, bodies)


def point_scenes(out: Path, rng: random.Random) -> None:
    cube = {
        "name": "cube",
        "shape": {"type": "box", "size": (0.1, 0.1, 0.1)},
        "mass": 0.37,
        "position": (0, 0, 0.25),
        "orientation": random_orientation(rng),
        "velocity": (1.5, 0.3, -0.5),
        "angular_velocity": [rng.uniform(-5, 5) for _ in range(3)],
    }
    simulation = {"duration": 1.0, "time_step": 1e-3}
    write_scene(out / "point-toss.toml", simulation, POINT_CONTACT, [FLOOR, cube])
    for count, side in ((100, 4), (1000, 10)):
        bodies = bin_of(side * 0.125, 1.5) + dropped(rng, [SPHERE, BOX, CAPSULE], count, side)
        simulation = {"duration": 1.5, "time_step": 2e-3}
        write_scene(out / f"point-pile-{count}.toml", simulation, POINT_CONTACT, bodies)
        if count == 100:
            simulation = {"duration": ADAPTIVE_DURATION}
            write_scene(out / "point-pile-100-adaptive.toml", simulation, POINT_CONTACT, bodies)


def penalty_scenes(out: Path, rng: random.Random) -> None:
    tube = [2 * math.pi * i / 10 for i in range(10)]
    profile = [(0.037 + 0.012 * math.cos(a), 0.012 * math.sin(a)) for a in tube]
    write_revolved(out / "ring.obj", profile, around=24)
    bodies = bin_of(0.375, 1.0) + dropped(rng, [{"type": "mesh", "file": "ring.obj"}], 45, 3)
    simulation = {"duration": 1.5, "time_step": 5e-3}
    write_scene(out / "penalty-rings-45.toml", simulation, PENALTY, bodies)


def soft_scenes(out: Path, rng: random.Random) -> None:
    def soft(mesh: str, young: float, **more: object) -> Table:
        material = {"model": "stable-neo-hookean", "young": young, "poisson": 0.45}
        shape = {"type": "mesh", "file": mesh}
        return {
            "name": "jelly",
            "kind": "soft",
            "shape": shape,
            "density": 1000.0,
            "material": material,
            **more,
        }

    simulation = {"duration": 0.6, "time_step": 1e-2}
    half_tilt, heading = rng.uniform(0.15, 0.25), rng.uniform(0, 2 * math.pi)
    tilt = (
        math.cos(half_tilt),
        math.sin(half_tilt) * math.cos(heading),
        math.sin(half_tilt) * math.sin(heading),
        0.0,
    )
    for label, n in (("1k", 6), ("10k", 12), ("50k", 20)):
        write_tet_box(out / f"cube-{n}.vtk", (0.2, 0.2, 0.2), (n, n, n))
        jelly = soft(
            f"cube-{n}.vtk", 5e4, position=(0, 0, 0.25), orientation=tilt, velocity=(0.5, 0, -1.0)
        )
        write_scene(out / f"soft-drop-{label}.toml", simulation, PENALTY, [FLOOR, jelly])

    write_tet_box(out / "mat.vtk", (0.3, 0.3, 0.06), (20, 20, 4))
    clamp = [{"min": (-1, -1, -1e-6), "max": (1, 1, 1e-6)}]
    ball = {
        "name": "ball",
        "shape": {"type": "sphere", "radius": 0.05},
        "density": 4000.0,
        "position": (rng.uniform(-0.06, -0.04), rng.uniform(-0.01, 0.01), 0.14),
        "velocity": (0.2, 0, -0.5),
    }
    mat = soft("mat.vtk", 1e5, position=(0, 0, 0.03), pin=clamp)
    write_scene(out / "soft-mat-ball.toml", simulation, PENALTY, [mat, ball])


def write_drops(out: Path, seed: int) -> None:
    hydroelastic_scenes(out, random.Random(f"hydroelastic_scenes{seed}"))
    point_scenes(out, random.Random(f"point_scenes{seed}"))
    penalty_scenes(out, random.Random(f"penalty_scenes{seed}"))
    soft_scenes(out, random.Random(f"soft_scenes{seed}"))
