"""Time one case, and judge it."""

import json
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cases import Case
from process import output_of
from scene_file import Table
from validity import Outcome

LONG_RUN = 1.0  # seconds; a longer run is not repeated


@dataclass(frozen=True)
class Result:
    case: Case
    peer: str | None = None
    peer_seconds: float | None = None
    our_seconds: float | None = None
    fault: str | None = None

    @property
    def ratio(self) -> float | None:
        if self.peer_seconds is None or self.our_seconds is None:
            return None
        return self.peer_seconds / self.our_seconds

    @property
    def holds(self) -> bool:
        return not self.fault and (self.ratio is None or self.ratio >= self.case.target)


def summary_of(command: list[str], setting: str | None = None) -> Table:
    summary: Table = json.loads(output_of([*command, "--set", setting] if setting else command))
    return summary


def seconds(summary: Table) -> float:
    return float(summary["step_seconds"])


class Contender:
    """A command, and the quickest of its runs."""

    def __init__(self, command: list[str]) -> None:
        self.run = partial(summary_of, command)
        self.best = self.run()

    def repeat(self) -> None:
        if seconds(self.best) < LONG_RUN:
            self.best = min(self.best, self.run(), key=seconds)


def valid_peers(case: Case, arguments: list[str]) -> dict[str, Contender]:
    peers = {}
    for name in case.peers:
        engine, variant = name.split(":")
        script = Path(__file__).with_name(f"run_{engine}.py")
        try:
            peer = Contender([sys.executable, str(script), *arguments, "--variant", variant])
            if case.screen and (fault := case.screen(Outcome(peer.best, peer.best, peer.run))):
                raise RuntimeError(fault)
            peers[name] = peer
        except RuntimeError as error:
            if not case.screen:
                raise RuntimeError(f"{name}: {error}") from error
            print(f"{case.scene}: {name} is left out: {error}", file=sys.stderr)
    if not peers:
        raise RuntimeError("no peer is valid")
    return peers


def contest(case: Case, arguments: list[str], osculate: str | None) -> Result:
    ours = Contender([osculate, "run", *arguments, "--json"]) if osculate else None
    peers = valid_peers(case, arguments)
    for _ in range(case.rounds - 1):  # in turns, so that a busy spell slows all alike
        for contender in filter(None, [ours, *peers.values()]):
            contender.repeat()
    fastest = min(peers, key=lambda name: seconds(peers[name].best))
    peer_seconds = seconds(peers[fastest].best)
    if not ours:
        return Result(case, fastest, peer_seconds)
    outcome = Outcome(ours.best, next(iter(peers.values())).best, ours.run)
    faults = (f"INVALID: {fault}" for check in case.checks if (fault := check(outcome)))
    return Result(case, fastest, peer_seconds, seconds(ours.best), next(faults, None))


def measure(case: Case, folder: Path, osculate: str | None, threads: int) -> Result:
    arguments = [str(folder / f"{case.scene}.toml"), "--threads", str(threads)]
    try:
        return contest(case, arguments, osculate)
    except (RuntimeError, OSError) as error:
        return Result(case, fault=f"FAILED: {error}")
