"""Checks that a result is valid. Each gives the fault that it finds, or None."""

import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from scene_file import Table
from scenes_mechanisms import BOX_HEIGHT, LIFT, RADIUS


@dataclass(frozen=True)
class Outcome:
    """The summaries of one scene."""

    ours: Table
    peer: Table
    rerun: Callable[[str], Table]  # runs ours again with a setting

    def bodies(self) -> list[Table]:
        """Our state of each body that the peer reports."""
        return [self.ours["bodies"][name] for name in self.peer["bodies"]]

    def both(self, name: str, key: str) -> tuple[Any, Any]:
        return self.ours["bodies"][name][key], self.peer["bodies"][name][key]

    def lowest(self) -> float:
        return min(heights(self.bodies()))

    def median_speed(self) -> float:
        return statistics.median(math.hypot(*body["velocity"]) for body in self.bodies())


Check = Callable[[Outcome], str | None]


def heights(bodies: Iterable[Table]) -> list[float]:
    return [body["position"][-1] for body in bodies]


def height_within(outcome: Outcome, low: float, high: float) -> str | None:
    """Heaps are chaotic, so compare the mean height, which shows sinking and floating alike."""
    if outcome.lowest() < 0:
        return "a body is under the floor"
    mine, theirs = heights(outcome.bodies()), heights(outcome.peer["bodies"].values())
    ratio = statistics.mean(mine) / statistics.mean(theirs)
    return None if low < ratio < high else f"mean height is {ratio:.2f} of the peer's"


def near_tight_solve(outcome: Outcome, setting: str) -> str | None:
    tight = outcome.rerun(setting)["bodies"]
    for name in outcome.peer["bodies"]:
        error = math.dist(outcome.ours["bodies"][name]["position"], tight[name]["position"])
        if error > 1e-3:
            return f"{name} ends {error * 1e3:.1f} mm from a tight solve"
    return None


def finished(outcome: Outcome) -> str | None:
    if outcome.ours["unconverged_steps"]:
        return "steps are unconverged"
    return None if outcome.ours["time"] > outcome.peer["time"] - 1e-6 else "the run stops short"


def all_steps(outcome: Outcome) -> str | None:
    return "steps are missing" if outcome.ours["steps"] < outcome.peer["steps"] else None


def converged(outcome: Outcome) -> str | None:
    """Within 1 mm of our own tight solve, as SuperDex's variant is of its own."""
    return near_tight_solve(outcome, "simulation.tolerance=1e-8")


def accurate(outcome: Outcome) -> str | None:
    """Within 1 mm of our own solve at a hundredth of the default error."""
    return near_tight_solve(outcome, "simulation.accuracy=1e-6")


def same_heap(outcome: Outcome) -> str | None:
    if outcome.median_speed() > 1:
        return "the bodies have not settled"
    return height_within(outcome, 0.87, 1.15)


def same_fall(outcome: Outcome) -> str | None:
    """A heap that is still forming has had little time to part from the peer's."""
    return height_within(outcome, 0.97, 1.03)


def same_toss(outcome: Outcome) -> str | None:
    """The models differ, but the cube must come to rest, and near where the peer's does."""
    mine, theirs = outcome.both("cube", "position")
    if outcome.median_speed() > 0.1 or math.dist(mine, theirs) > 0.25:
        return f"the cube ends at {mine}, the peer's at {theirs}"
    return None


def has_patches(outcome: Outcome) -> str | None:
    touching = any(pair["area"] > 0 for pair in outcome.ours["contacts"])
    return None if touching else "no contact has an area"


def same_dent(outcome: Outcome) -> str | None:
    """A step's energy is not convex, and the slack covers its second branch of minima."""
    mine, theirs = outcome.both("block", "max_displacement")
    return None if abs(mine / theirs - 1) < 0.06 else f"dent {mine:.4f}, the peer's {theirs:.4f}"


def joints_hold(outcome: Outcome) -> str | None:
    if not outcome.ours.get("joints"):
        return "the summary has no joints"
    for name, joint in outcome.ours["joints"].items():
        if not joint["error"] < 1e-6:
            return f"{name} is {joint['error']:.1e} m apart"
    return None


def same_chain(outcome: Outcome) -> str | None:
    """MuJoCo's own solvers differ by 15 % in mean height, and rarely by 40 %."""
    if outcome.lowest() < RADIUS - 1e-3:
        return "a link is more than 1 mm into the floor"
    if outcome.median_speed() > 0.1:
        return "the chain has not settled"
    return height_within(outcome, 0.8, 1.25)


def same_grasp(outcome: Outcome) -> str | None:
    mine, theirs = outcome.both("box", "position")
    if mine[2] - BOX_HEIGHT / 2 < 0.9 * LIFT:
        return "the box is not lifted"
    gap = math.dist(mine, theirs)
    return None if gap < 5e-3 else f"the box ends {gap * 1e3:.1f} mm from the peer's"
