"""Time osculate beside the fastest valid set-up of MuJoCo, on the same mechanisms, in one run.

    python3 -m venv VENV && VENV/bin/pip install -r requirements.txt
    VENV/bin/python compare.py --osculate ../../target/release/osculate [--seed N] [PATTERN ...]

Both run on one thread, osculate with its default settings. A time counts only where its result is
valid. Exits 1 if a case is invalid or under its target.
"""

import argparse
import fnmatch
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import scenes

RUNNER = Path(__file__).resolve().with_name("run_mujoco.py")
ROUNDS = 5
Summary = dict[str, Any]


def heights(summary: Summary, names: list[str]) -> list[float]:
    return [summary["bodies"][name]["position"][2] for name in names]


def same_chain(ours: Summary, peer: Summary) -> str | None:
    """The fall is chaotic: MuJoCo's solvers differ by 15 % in mean height, and rarely by 40 %."""
    links = list(peer["bodies"])
    if min(heights(ours, links)) < scenes.RADIUS - 1e-3:
        return "a link is more than 1 mm into the floor"
    if statistics.median(math.hypot(*ours["bodies"][name]["velocity"]) for name in links) > 0.1:
        return "the chain has not settled"
    ratio = statistics.mean(heights(ours, links)) / statistics.mean(heights(peer, links))
    return None if 0.8 < ratio < 1.25 else f"mean height is {ratio:.2f} of the peer's"


def same_grasp(ours: Summary, peer: Summary) -> str | None:
    mine, theirs = (summary["bodies"]["box"]["position"] for summary in (ours, peer))
    if mine[2] - scenes.BOX_HEIGHT / 2 < 0.9 * scenes.LIFT:
        return "the box is not lifted"
    gap = math.dist(mine, theirs)
    return None if gap < 5e-3 else f"the box ends {gap * 1e3:.1f} mm from the peer's"


@dataclass(frozen=True)
class Case:
    scene: str
    variants: tuple[str, ...]  # the first that is valid judges osculate, the fastest sets the ratio
    target: float
    fault: Callable[[Summary, Summary], str | None]


CASES = [
    Case("chain-30", ("newton-discrete", "cg-discrete", "cg-euler"), 2, same_chain),
    Case("chain-30-ball", ("cg-sparse-discrete", "cg-discrete", "cg-sparse-euler"), 2, same_chain),
    Case("gripper", ("newton-euler", "cg-euler", "newton-discrete"), 2, same_grasp),
]


def summary_of(command: list[str]) -> Summary:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError((done.stderr.strip().splitlines() or ["no message"])[-1])
    summary: Summary = json.loads(done.stdout)
    return summary


def seconds(summary: Summary) -> float:
    return float(summary["step_seconds"])


def fault_of(case: Case, ours: Summary, peer: Summary) -> str | None:
    if ours["unconverged_steps"] or ours["steps"] < peer["steps"]:
        return "steps are unconverged or missing"
    if not ours.get("joints"):
        return "the summary has no joints"
    for name, joint in ours["joints"].items():
        if not joint["error"] < 1e-6:
            return f"{name} is {joint['error']:.1e} m apart"
    return case.fault(ours, peer)


def measure(case: Case, scene: Path, osculate: str | None) -> tuple[str, bool]:
    """One table row, and whether the case holds."""
    commands, best = {}, {}
    for variant in case.variants:
        command = [sys.executable, str(RUNNER), str(scene), "--variant", variant]
        try:
            summary = summary_of(command)
            fault = case.fault(summary, summary)
        except RuntimeError as error:
            fault = str(error)
        if fault:
            print(f"{case.scene}: mujoco:{variant} is left out: {fault}", file=sys.stderr)
        else:
            commands[variant], best[variant] = command, summary
    if not (valid := list(best)):
        raise RuntimeError("no variant of MuJoCo is valid")
    if osculate:
        commands["osculate"] = [osculate, "run", str(scene), "--threads", "1", "--json"]
    for _ in range(ROUNDS):  # in turns, so that a busy spell slows all alike
        for name, command in commands.items():
            summary = summary_of(command)
            best[name] = min(best.get(name, summary), summary, key=seconds)

    fastest = min(valid, key=lambda variant: seconds(best[variant]))
    row = f"mujoco:{fastest:20}{seconds(best[fastest]):8.4f} s"
    if not osculate:
        return row, True
    ours = best["osculate"]
    fault = fault_of(case, ours, best[valid[0]])
    ratio = seconds(best[fastest]) / seconds(ours)
    row += f"   osculate {seconds(ours):8.4f} s {ratio:6.2f}x of {case.target}x"
    return row + (f"   INVALID: {fault}" if fault else ""), not fault and ratio >= case.target


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="PATTERN")
    parser.add_argument("--osculate", metavar="PROGRAM", help="leave out to time MuJoCo alone")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    cases = [c for c in CASES if any(fnmatch.fnmatch(c.scene, p) for p in args.patterns)]
    if not cases:
        parser.error("no scene matches")
    short = []
    with tempfile.TemporaryDirectory() as folder:
        scenes.write(Path(folder), args.seed)
        for case in cases:
            try:
                row, holds = measure(case, Path(folder, f"{case.scene}.toml"), args.osculate)
            except (RuntimeError, OSError) as error:
                row, holds = f"FAILED: {error}", False
            print(f"{case.scene:16}{row}", flush=True)
            short += [] if holds else [case.scene]
    if short:
        sys.exit(f"short of target: {', '.join(short)}")


if __name__ == "__main__":
    main()
