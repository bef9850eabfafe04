"""Time `osculate sweep` beside `mujoco.rollout`, on the same tosses of a cube, in one run.

    python3.12 -m venv VENV && VENV/bin/pip install -r requirements.txt
    VENV/bin/python sweep.py --osculate ../../target/release/osculate [--count N] [--seed N]

Both run on one thread and on two. Osculate's time is its whole process, files included, and
MuJoCo's is its rollouts alone. Exits 1 if a result is invalid or under its target.
"""

import argparse
import csv
import math
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np
from mujoco import rollout

from mesh_input import Array
from mujoco_model import build, direction_in
from process import output_of
from scene_file import Table, read_scene, step_count

SCENE = Path(__file__).resolve().parents[2] / "examples/scenes/toss.toml"
PATHS = [
    *(f"cube.orientation.{axis}" for axis in "wxyz"),
    *(f"cube.{key}.{axis}" for key in ("velocity", "angular_velocity") for axis in "xyz"),
]
RESULTS = ["time", *(f"cube.{key}" for key in ("x", "y", "z", "vx", "vy", "vz", "wx", "wy", "wz"))]
VARIANTS = ("newton-euler", "cg-euler", "newton-discrete", "cg-discrete")
THREADS = (1, 2)
ROUNDS = 3
SAMPLE = 50  # tosses on which MuJoCo's variant is picked
CHUNK = 200  # tosses in one call of MuJoCo, which records every step: 22 MB
SPIN, JITTER = 4.0, 0.2  # standard deviations along each axis, in rad/s and m/s
TARGET_RATIO, TARGET_GAIN = 2, 1.85


@dataclass(frozen=True)
class Run:
    seconds: float
    ends: Array  # RESULTS for each toss; the spin is in either frame, as only its size is used


def cube_of(scene: Table) -> Table:
    cube: Table = next(body for body in scene["body"] if body["name"] == "cube")
    return cube


def make_tosses(scene: Table, count: int, seed: int) -> Array:
    """The values of PATHS for each toss."""
    draws = np.random.default_rng(seed).normal(size=(count, len(PATHS)))
    orientations = draws[:, :4] / np.linalg.norm(draws[:, :4], axis=1, keepdims=True)
    velocities = cube_of(scene)["velocity"] + JITTER * draws[:, 4:7]
    return np.hstack([orientations, velocities, SPIN * draws[:, 7:]])


def run_osculate(program: str, cases: Path, threads: int) -> Run:
    out = cases.with_name("ends.csv")
    command = [program, "sweep", str(SCENE), "--cases", str(cases), "--csv", str(out)]
    command += ["--threads", str(threads)]
    started = time.perf_counter()
    output_of(command)
    seconds = time.perf_counter() - started
    with out.open(newline="") as file:
        rows = list(csv.DictReader(file))
    if error := next((row["error"] for row in rows if row["error"]), None):
        raise RuntimeError(error)
    return Run(seconds, np.array([[float(row[key]) for key in RESULTS] for row in rows]))


def run_peer(scene: Table, variant: str, tosses: Array, threads: int) -> Run:
    model = build(scene, variant)
    steps = step_count(scene, model.opt.timestep)
    # A state is the time, the pose and the velocity. A free joint's spin is in the body's frame.
    spins = [direction_in({"orientation": toss[:4]}, toss[7:]) for toss in tosses]
    origins = np.tile([0.0, *cube_of(scene)["position"]], (len(tosses), 1))
    starts = np.hstack([origins, tosses[:, :7], np.array(spins)])
    ends = np.empty_like(starts)
    states = np.full((min(CHUNK, len(starts)), steps, starts.shape[1]), np.nan)  # maps its pages
    data = [mujoco.MjData(model) for _ in range(threads)]
    with rollout.Rollout(nthread=threads if threads > 1 else 0) as pool:
        started = time.perf_counter()
        for first in range(0, len(starts), CHUNK):
            chunk = starts[first : first + CHUNK]
            models, out = [model] * len(chunk), states[: len(chunk)]
            pool.rollout(
                models, data, chunk, nstep=steps, state=out, chunk_size=1, skip_checks=True
            )
            ends[first : first + CHUNK] = out[:, -1]
        seconds = time.perf_counter() - started
    return Run(seconds, np.hstack([ends[:, :4], ends[:, 8:]]))


def distance(scene: Table, run: Run) -> float:
    """The mean, along the table."""
    return float(np.linalg.norm(run.ends[:, 1:3] - cube_of(scene)["position"][:2], axis=1).mean())


def fault_of(scene: Table, run: Run, count: int) -> str | None:
    ends = run.ends
    if len(ends) != count or not np.isfinite(ends).all():
        return "tosses are missing"
    # MuJoCo ends a rollout at its first warning.
    if not np.allclose(ends[:, 0], scene["simulation"]["duration"]):
        return "a toss stopped short"
    flat = np.abs(ends[:, 3] - cube_of(scene)["shape"]["size"][2] / 2) < 1e-3
    speed, spin = (np.linalg.norm(part, axis=1) for part in (ends[:, 4:7], ends[:, 7:]))
    resting = float(np.mean(flat & (speed < 0.01) & (spin < 0.2)))
    return None if resting >= 0.9 else f"only {resting:.0%} of the cubes rest on the table"


def fastest_variant(scene: Table, tosses: Array) -> str:
    best: dict[str, float] = {}
    valid = list(VARIANTS)
    for _ in range(ROUNDS):
        for variant in tuple(valid):
            run = run_peer(scene, variant, tosses, 1)
            if fault := fault_of(scene, run, len(tosses)):
                print(f"mujoco:{variant} is left out: {fault}", file=sys.stderr)
                valid.remove(variant)
            best[variant] = min(best.get(variant, math.inf), run.seconds)
    if not valid:
        raise RuntimeError("no variant of MuJoCo is valid")
    return min(valid, key=lambda variant: best[variant])


def check(scene: Table, ours: Run, peer: Run, count: int) -> None:
    for name, run in (("osculate", ours), ("mujoco", peer)):
        if fault := fault_of(scene, run, count):
            raise RuntimeError(f"{name} is invalid: {fault}")
    ratio = distance(scene, ours) / distance(scene, peer)
    if not 0.8 < ratio < 1.25:
        raise RuntimeError(f"the mean distance is {ratio:.2f} of the peer's")


def measure(scene: Table, tosses: Array, program: str, cases: Path) -> list[str]:
    """Prints the table, and gives what is short of its target."""
    count, variant = len(tosses), fastest_variant(scene, tosses[:SAMPLE])
    our_rate, peer_rate = dict.fromkeys(THREADS, 0.0), dict.fromkeys(THREADS, 0.0)
    for _ in range(ROUNDS):  # in turns, so that a busy spell slows all alike
        for threads in THREADS:
            ours = run_osculate(program, cases, threads)
            peer = run_peer(scene, variant, tosses, threads)
            check(scene, ours, peer, count)
            our_rate[threads] = max(our_rate[threads], count / ours.seconds)
            peer_rate[threads] = max(peer_rate[threads], count / peer.seconds)

    print(
        f"{count} tosses, mean distance: mujoco {distance(scene, peer):.3f} m,"
        f" osculate {distance(scene, ours):.3f} m"
    )
    short = []
    for threads in THREADS:
        name, ratio = f"threads {threads}", our_rate[threads] / peer_rate[threads]
        print(
            f"{name:12}mujoco:{variant:16}{peer_rate[threads]:7.0f} tosses/s"
            f"   osculate {our_rate[threads]:7.0f} tosses/s {ratio:6.2f}x of {TARGET_RATIO}x"
        )
        short += [] if ratio >= TARGET_RATIO else [name]
    gain, peer_gain = (rate[2] / rate[1] for rate in (our_rate, peer_rate))
    print(f"two-thread gain: mujoco {peer_gain:.2f}x, osculate {gain:.2f}x of {TARGET_GAIN}x")
    return short + ([] if gain >= TARGET_GAIN else ["two-thread gain"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--osculate", metavar="PROGRAM", required=True)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.count < 1 or args.seed < 0:
        parser.error("the count must be at least 1, and the seed at least 0")
    mujoco.set_mju_user_warning(lambda _: None)  # seen by `fault_of`; otherwise logged to a file
    scene = read_scene(SCENE)
    tosses = make_tosses(scene, args.count, args.seed)
    with tempfile.TemporaryDirectory() as folder:
        cases = Path(folder, "cases.csv")
        np.savetxt(cases, tosses, fmt="%.17g", delimiter=",", header=",".join(PATHS), comments="")
        try:
            short = measure(scene, tosses, args.osculate, cases)
        except (RuntimeError, OSError) as error:
            sys.exit(f"FAILED: {error}")
    if short:
        sys.exit(f"short of target: {', '.join(short)}")


if __name__ == "__main__":
    main()
