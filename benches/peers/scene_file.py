"""Write and read scene files."""

import json
import tomllib
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

Table = dict[str, Any]

FLOOR: Table = {"name": "floor", "kind": "static", "shape": {"type": "plane"}}
POINT_CONTACT: Table = {"model": "point", "stiffness": 1e5, "dissipation": 10.0, "friction": 0.5}
ORIGIN: Table = {"position": [0.0, 0.0, 0.0], "orientation": [1.0, 0.0, 0.0, 0.0]}
BODY_DEFAULTS = ORIGIN | {
    "kind": "rigid",
    "density": 1000.0,
    "velocity": [0.0, 0.0, 0.0],
    "angular_velocity": [0.0, 0.0, 0.0],
}


def toml_value(value: object) -> str:
    """A float keeps 12 digits, which hides how each platform rounds a sine. A Decimal keeps all."""
    match value:
        case dict():
            return "{ " + ", ".join(f"{k} = {toml_value(v)}" for k, v in value.items()) + " }"
        case list() | tuple():
            return "[" + ", ".join(toml_value(v) for v in value) + "]"
        case float():
            return repr(float(f"{value:.12g}"))
        case Decimal():
            return str(value)
    return json.dumps(value)


def write_scene(
    path: Path,
    simulation: Table,
    contact: Table,
    bodies: Sequence[Table],
    joints: Sequence[Table] = (),
) -> None:
    tables = [("[simulation]", simulation), ("[contact]", contact)]
    tables += [("[[body]]", body) for body in bodies] + [("[[joint]]", joint) for joint in joints]
    blocks = (
        f"{head}\n" + "".join(f"{k} = {toml_value(v)}\n" for k, v in table.items())
        for head, table in tables
    )
    path.write_text("\n".join(blocks))


def read_scene(path: Path, settings: Sequence[str] = ()) -> Table:
    """The scene with defaults filled in, and settings such as `contact.friction=0.3` applied."""
    scene = tomllib.loads(path.read_text())
    for setting in settings:
        name, value = setting.split("=")
        table, key = name.split(".")
        scene[table][key] = value if value[0].isalpha() else float(value)
    scene.setdefault("joint", [])
    scene["simulation"].setdefault("gravity", [0.0, 0.0, -9.81])
    scene["body"] = [BODY_DEFAULTS | body for body in scene["body"]]
    for body in scene["body"]:
        body["contact"] = scene["contact"] | body.get("contact", {})
        if "file" in body["shape"]:
            body["shape"]["file"] = str((path.parent / body["shape"]["file"]).resolve())
    return scene


def moving_bodies(scene: Table) -> list[Table]:
    return [body for body in scene["body"] if body["kind"] != "static"]


def has_soft_body(scene: Table) -> bool:
    return any(body["kind"] == "soft" for body in scene["body"])


def step_count(scene: Table, time_step: float) -> int:
    return round(float(scene["simulation"]["duration"]) / time_step)
