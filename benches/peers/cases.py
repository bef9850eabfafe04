"""The cases: for each scene its peers, its target and its checks."""

from dataclasses import dataclass

import validity
from validity import Check


@dataclass(frozen=True)
class Case:
    scene: str
    peers: tuple[
        str, ...
    ]  # "engine:variant"; the first judges validity, the fastest sets the ratio
    target: float
    checks: tuple[Check, ...]
    screen: Check | None = None  # leaves out a peer that fails, or whose own result fails this
    rounds: int = 3


def mechanism(scene: str, variants: tuple[str, ...], check: Check) -> Case:
    peers = tuple(f"mujoco:{variant}" for variant in variants)
    return Case(scene, peers, 2, (*FIXED, validity.joints_hold, check), screen=check, rounds=6)


FIXED = (validity.finished, validity.all_steps)
HEAP = (*FIXED, validity.same_heap)
CONVERGED = (*HEAP, validity.converged)
TOSS = (*CONVERGED, validity.same_toss)
PATCHES = (*HEAP, validity.has_patches)
DENT = (*FIXED, validity.same_dent)
ADAPTIVE = (validity.finished, validity.same_fall, validity.accurate)
JELLY_PEERS = ("superdex:quick", "mujoco:cg-auto-discrete")

CASES = [
    Case("point-toss", ("mujoco:cg-auto", "drake:icf"), 4, TOSS),
    Case("point-pile-100", ("mujoco:cg-auto-islands",), 2.5, HEAP),
    Case("point-pile-1000", ("mujoco:cg-auto-islands",), 2.5, HEAP),
    Case("point-pile-100-adaptive", ("drake:cenic",), 2, ADAPTIVE),
    Case("dent-2d", ("simkit:fastest",), 100, DENT),
    Case("dent-2d-fine", ("simkit:fastest",), 40, DENT),
    Case("tutorial-box", ("drake:icf",), 20, PATCHES),
    Case("hydro-bowl", ("drake:icf",), 10, PATCHES),
    Case("hydro-clutter-20", ("drake:icf",), 10, PATCHES),
    Case("hydro-clutter-100", ("drake:icf",), 10, PATCHES),
    Case("penalty-rings-45", ("superdex:default",), 2, HEAP),
    Case("soft-drop-1k", JELLY_PEERS, 4, CONVERGED),
    Case("soft-drop-10k", JELLY_PEERS, 4, CONVERGED),
    Case("soft-drop-50k", JELLY_PEERS, 4, CONVERGED),
    Case("soft-mat-ball", ("superdex:default",), 3, CONVERGED),
    mechanism("chain-30", ("newton-discrete", "cg-discrete", "cg-euler"), validity.same_chain),
    mechanism(
        "chain-30-ball",
        ("cg-sparse-discrete", "cg-discrete", "cg-sparse-euler"),
        validity.same_chain,
    ),
    mechanism("gripper", ("newton-euler", "cg-euler", "newton-discrete"), validity.same_grasp),
]
