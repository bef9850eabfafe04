"""Time every feature at its usual size and at ten times that, through each interface.

    python benches/scaling.py target/release/osculate [PATTERN ...]

Needs the Python package and GNU time. All times are on one thread and include loading. That of
the command line includes its start too, and that of Rust is what the program reports of itself.
"""

import argparse
import fnmatch
import json
import math
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import osculate as osc


@dataclass
class Job:
    arguments: list[str]
    in_python: Callable[[], object]


def floor(duration: float, step: float | None = None, **contact: Any) -> osc.Scene:
    scene = osc.Scene(duration=duration, time_step=step, contact=contact)
    return scene.add_body("floor", osc.plane(), kind="static")


def scatter(count: int, step: float | None = 2e-3, **contact: Any) -> osc.Scene:
    """Two layers of balls and boxes, thrown at a floor so that they meet."""
    scene, rng = floor(0.4, step, **contact), np.random.default_rng(count)
    side = math.ceil(math.sqrt(count / 2))
    for i in range(count):
        scene.add_body(
            f"b{i}",
            osc.box([0.06, 0.05, 0.04]) if i % 3 else osc.sphere(0.035),
            position=[0.1 * (i // 2 % side), 0.1 * (i // 2 // side), 0.05 + 0.1 * (i % 2)],
            orientation=rng.normal(size=4),
            velocity=0.2 * rng.normal(size=3),
        )
    return scene


def jelly(size: int) -> osc.Scene:
    shape = osc.box([0.1, 0.1, 0.1], cells=[round(7 * size ** (1 / 3))] * 3)
    pose = {"position": [0, 0, 0.1], "orientation": [1, 0.3, 0.1, 0]}
    return floor(0.3, 5e-3).add_body("jelly", shape, kind="soft", **pose)


def chain(size: int) -> osc.Scene:
    scene = floor(0.5, 2e-3)
    for i in range(20 * size):
        scene.add_body(f"b{i}", osc.box([0.08, 0.02, 0.02]), position=[0.1 * i + 0.05, 0, 0.2])
        hinge = {"anchor": [0.1 * i, 0, 0.2], "axis": [0, 1, 0]}
        scene.add_joint(f"j{i}", "revolute", f"b{i - 1}" if i else "world", f"b{i}", **hinge)
    return scene


def stacks(size: int) -> osc.Scene:
    scene = floor(0.0)
    scene["simulation.analysis"] = "static"
    for i in range(20 * size):
        position = [0.2 * (i // 4) + 0.01 * (i % 4), 0, 0.03 + 0.055 * (i % 4)]
        scene.add_body(f"b{i}", osc.box([0.1, 0.1, 0.05]), position=position)
    return scene


def slide() -> osc.Scene:
    start = {"position": [0, 0, 0.05], "velocity": [2, 0, 0]}
    return floor(0.5, 1e-3, friction=0.3).add_body("block", osc.box([0.1] * 3), **start)


def run(scene: osc.Scene, *options: str, **keywords: Any) -> Job:
    scene.save("scene.toml")
    keywords.setdefault("trajectory", False)
    return Job(
        ["run", "scene.toml", *options], lambda: osc.Scene.load("scene.toml").run(**keywords)
    )


def contact(model: str, size: int) -> Job:
    return run(scatter(20 * size, model=model))


def sensitivities(size: int) -> Job:
    paths = [f"b{i}.position.x" for i in range(4 * size)]
    return run(scatter(40), *(f"--wrt={path}" for path in paths), wrt=paths)


def mesher(size: int) -> Job:
    scene = osc.Scene(duration=0.0, contact={"resolution": 0.008 / size ** (1 / 3)})
    return run(scene.add_body("egg", osc.ellipsoid([0.05, 0.04, 0.07]), kind="soft"))


def rows(size: int) -> Job:
    scene = osc.Scene(duration=10.0 * size, time_step=1e-3)
    scene.add_body("top", osc.box([0.1, 0.2, 0.3]), angular_velocity=[0.1, 5, 0])
    return run(scene, "--csv=rows.csv", trajectory=True)


def fit(size: int) -> Job:
    slide().save("scene.toml")
    files, times = [f"take{i}.csv" for i in range(3 * size)], np.linspace(0, 0.3, 60)
    for i, file in enumerate(files):
        noise = 1e-4 * np.random.default_rng(i).normal(size=times.shape)
        x = (1.5 + 0.02 * i) * times - 2 * times**2 + noise
        np.savetxt(file, np.c_[times, x], delimiter=",", header="time,x", comments="")
    return Job(
        ["calibrate", "scene.toml", "--fit=contact.friction", "--data", *files],
        lambda: osc.calibrate(osc.Scene.load("scene.toml"), "contact.friction", files),
    )


def sweep(size: int) -> Job:
    slide().save("scene.toml")
    vary = {"contact.friction": np.linspace(0.1, 1, 200 * size)}
    return Job(
        ["sweep", "scene.toml", f"--vary=contact.friction=0.1..1:{200 * size}", "--csv=cases.csv"],
        lambda: osc.sweep(osc.Scene.load("scene.toml"), vary),
    )


def mesh(ending: str, size: int) -> Job:
    """Reads and checks a torus of 100,000 triangles for each unit of size."""
    u, v = np.mgrid[: (around := round(224 * math.sqrt(size))), :around].reshape(2, -1)
    ring, tube = np.exp(2j * np.pi * np.array([u, v]) / around)
    plan = ring * (0.1 + 0.04 * tube.real)
    a, b, c, d = ((u + i) % around * around + (v + j) % around + 1 for i, j in np.ndindex(2, 2))
    with open("torus.obj", "w") as file:
        np.savetxt(file, np.c_[plan.real, plan.imag, 0.04 * tube.imag], "v %.8f %.8f %.8f")
        np.savetxt(file, np.r_[np.c_[a, c, d], np.c_[a, d, b]], "f %d %d %d")
    osc.mend("torus.obj", name := f"mesh.{ending}")
    return Job(["check", name], lambda: osc.check(name))


def urdf(size: int) -> Job:
    link = """<link name="l{0}"><collision><geometry><sphere radius="0.02"/></geometry></collision>
        <inertial><mass value="1"/><inertia ixx="2e-4" iyy="2e-4" izz="2e-4"/></inertial></link>"""
    joint = """<joint name="j{0}" type="continuous"><origin xyz="0.1 0 0"/>
        <parent link="l{1}"/><child link="l{0}"/></joint>"""
    parts = [link.format(i) + joint.format(i, i - 1) for i in range(1, 100 * size)]
    Path("arm.urdf").write_text(f'<robot name="arm">{link.format(0)}{"".join(parts)}</robot>')
    return Job(["check", "arm.urdf"], lambda: osc.check("arm.urdf"))


MODELS = ["point", "hydroelastic", "penalty", "impact", "poisson", "volume", "regularized", "ideal"]
FEATURES: dict[str, Callable[[int], Job]] = {
    **{f"`{model}`, 20 bodies": partial(contact, model) for model in MODELS},
    "soft body, 2,000 tetrahedra": lambda size: run(jelly(size)),
    "hinged chain, 20 links": lambda size: run(chain(size)),
    "statics, 20 boxes": lambda size: run(stacks(size)),
    "error control, 4 bodies": lambda size: run(scatter(4 * size, None)),
    "sensitivities, 4 paths": sensitivities,
    "fit, 3 recordings": fit,
    "sweep, 200 cases": sweep,
    "mesher, 14,000 tetrahedra": mesher,
    **{f"{end.upper()}, 100,000 triangles": partial(mesh, end) for end in ["obj", "stl", "ply"]},
    "URDF, 100 links": urdf,
    "CSV, 10,000 rows": rows,
    "page, 20 bodies": lambda size: run(scatter(20 * size), "--html=page.html", page=True),
    "VTK series, 20 bodies": lambda size: run(scatter(20 * size), "--vtk=series", vtk="series"),
}


def quickest(work: Callable[[], object]) -> float:
    """Seconds: the best of five, or of as many as start within a second."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def measure(program: Path, job: Job) -> tuple[float, float, float, float]:
    """Milliseconds in Rust, on the command line and in Python, and the program's megabytes."""
    command = ["time", "-f%M", "-omemory", str(program), *job.arguments, "--json"]
    reports = []
    call = partial(subprocess.run, command, capture_output=True, check=True)
    whole = quickest(lambda: reports.append(call().stdout))
    own = (json.loads(report) for report in reports)
    rust = min(r.get("setup_seconds", math.nan) + r.get("step_seconds", math.nan) for r in own)
    memory = float(Path("memory").read_text())
    return 1e3 * rust, 1e3 * whole, 1e3 * quickest(job.in_python), memory / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=lambda name: Path(name).resolve())
    parser.add_argument("patterns", nargs="*", default=[""], help="parts of features' names")
    arguments = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = "1"
    warnings.simplefilter("ignore", osc.SceneWarning)
    print("| feature | Rust, ms | command line, ms | Python, ms | MB |\n" + "| --- " * 5 + "|")
    for name, make in FEATURES.items():
        if any(fnmatch.fnmatch(name, f"*{pattern}*") for pattern in arguments.patterns):
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                usual, large = (measure(arguments.program, make(size)) for size in (1, 10))
            pairs = zip(usual, large, strict=True)
            cells = ["" if math.isnan(a) else f"{a:.1f}; {b:.0f}" for a, b in pairs]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
