"""Scenes with joints: two chains and a gripper."""

import itertools
import math
import random
from pathlib import Path

from scene_file import FLOOR, POINT_CONTACT, Table, write_scene

Mechanism = tuple[list[Table], list[Table]]  # bodies and joints

LINKS = 30
RADIUS = 0.01
PITCH = 0.08
BOX_HEIGHT = 0.08
LIFT = 0.1


def frame(heading: float, slope: float, roll: float) -> tuple[list[float], list[list[float]]]:
    """The quaternion, and the three axes, of a frame whose z has this heading and slope."""
    half, plus, minus = (math.pi / 2 - slope) / 2, (heading + roll) / 2, (heading - roll) / 2
    w, z = math.cos(half) * math.cos(plus), math.cos(half) * math.sin(plus)
    x, y = -math.sin(half) * math.sin(minus), math.sin(half) * math.cos(minus)
    return [w, x, y, z], [
        [1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)],
        [2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)],
        [2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)],
    ]


def chain(rng: random.Random, links: int, kind: str) -> Mechanism:
    """A free chain of capsules that falls on the floor from a tilted, wavy curve."""
    sway, wave, roll = (rng.uniform(0, 2 * math.pi) for _ in range(3))
    heights = [
        0.25 + 0.3 * i / max(links, LINKS) + 0.05 * math.sin(wave + i / 4) for i in range(links + 1)
    ]
    # With 1e-4 in ball joints, MuJoCo blows up on half of the seeds.
    damping = 5e-4 if kind == "ball" else 1e-4
    end = [-links * PITCH / 2, 0.0, heights[0]]
    bodies: list[Table] = []
    joints: list[Table] = []
    for i, (here, there) in enumerate(itertools.pairwise(heights)):
        slope = math.asin((there - here) / PITCH)
        orientation, axes = frame(0.6 * math.sin(sway + i / 5), slope, roll)
        bodies.append(
            {
                "name": f"link{i}",
                "shape": {"type": "capsule", "radius": RADIUS, "length": 0.06},
                "density": 1000.0,
                "position": [p + PITCH / 2 * a for p, a in zip(end, axes[2], strict=True)],
                "orientation": orientation,
            }
        )
        if i:
            joint: Table = {"name": f"joint{i}", "type": kind}
            joint |= {"parent": f"link{i - 1}", "child": f"link{i}", "anchor": end}
            joint |= {"axis": axes[i % 2]} if kind == "revolute" else {}
            joints.append(joint | {"damping": damping})
        end = [p + PITCH * a for p, a in zip(end, axes[2], strict=True)]
    return bodies, joints


def gripper(rng: random.Random) -> Mechanism:
    """Two fingers close on a box; the palm lifts it, shakes it three times and holds it still."""

    def box(name: str, size: list[float], mass: float, position: list[float]) -> Table:
        shape = {"type": "box", "size": size}
        return {"name": name, "shape": shape, "mass": mass, "position": position}

    def slider(name: str, parent: str, child: Table, axis: list[int], **more: object) -> Table:
        joint: Table = {"name": name, "type": "prismatic", "parent": parent}
        return joint | {"child": child["name"], "anchor": child["position"], "axis": axis} | more

    def drive(path: list[tuple[float, float]], **gains: float) -> Table:
        return {"target": [{"time": time, "value": value} for time, value in path], **gains}

    x, y, yaw = rng.uniform(-0.003, 0.003), rng.uniform(-0.003, 0.003), rng.uniform(-0.1, 0.1)
    load = box("box", [0.05, 0.05, BOX_HEIGHT], 0.2, [x, y, BOX_HEIGHT / 2])
    load["orientation"] = [math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2)]
    palm = box("palm", [0.12, 0.04, 0.02], 0.5, [0.0, 0.0, 0.12])
    shakes = [(1.0 + 0.1 * i, LIFT + 0.02 * (-1) ** i) for i in range(6)]
    path = [(0.4, 0.0), (0.8, LIFT), (0.95, LIFT), *shakes, (1.55, LIFT)]
    lift = drive(path, stiffness=1e4, damping=150.0, max_force=100.0)
    grip = drive([(0.0, 0.0), (0.3, 0.035)], stiffness=2e3, damping=20.0, max_force=20.0)
    bodies, joints = [load, palm], [slider("lift", "world", palm, [0, 0, 1], drive=lift)]
    for name, side in (("left", -1), ("right", 1)):
        finger = box(name, [0.01, 0.03, 0.08], 0.1, [0.045 * side, 0.0, 0.065])
        bodies.append(finger)
        joints.append(
            slider(f"{name}_slide", "palm", finger, [-side, 0, 0], limits=[0.0, 0.035], drive=grip)
        )
    return bodies, joints


def write_mechanisms(out: Path, seed: int, links: int) -> None:
    for name, duration, friction, (bodies, joints) in (
        (f"chain-{links}", 1.5, 0.5, chain(random.Random(f"chain{seed}"), links, "revolute")),
        (f"chain-{links}-ball", 1.5, 0.5, chain(random.Random(f"chain{seed}"), links, "ball")),
        ("gripper", 2.0, 0.8, gripper(random.Random(f"gripper{seed}"))),
    ):
        simulation = {"duration": duration, "time_step": 2e-3}
        contact = POINT_CONTACT | {"friction": friction}
        write_scene(out / f"{name}.toml", simulation, contact, [FLOOR, *bodies], joints)
