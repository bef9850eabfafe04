"""Looks at a mesh or a scene without running it."""

import json
import os
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._values import Array, FilePath
from .errors import InputError
from .page import Shown
from .scene import Scene


@dataclass(frozen=True)
class Finding:
    """One thing that a check found."""

    kind: str
    """Such as `open-edge` or `units`."""
    count: int
    subject: str
    at: list[float] | None
    """Where the first is."""
    text: str
    advice: str


class Checked(Shown):
    """What a check found. It prints as a report, and shows its page in a notebook."""

    defects: list[Finding]
    """The faults of meshes."""
    warnings: list[Finding]
    """All else that may not be what its author meant."""
    volume: float | None
    """Of a lone mesh that is closed, or can be."""

    def __init__(self, tree: str, text: str, page: str) -> None:
        found = json.loads(tree)
        self.defects = [Finding(**one) for one in found["defects"]]
        self.warnings = [Finding(**one) for one in found["warnings"]]
        self.volume, self._text, self._page = found["volume"], text, page

    def html(self) -> str:
        return self._page

    def __repr__(self) -> str:
        return self._text


def check(subject: Scene | FilePath) -> Checked:
    """Looks a scene, a model or a mesh file over for defects and slips."""
    if isinstance(subject, Scene):
        return Checked(*_native.check_scene(subject._native, subject._title))
    return Checked(*_native.check_file(subject))


def mend(mesh: FilePath, out: FilePath) -> Checked:
    """Writes a mesh file without T-junctions, small holes or mixed winding, and checks that."""
    if os.path.exists(out) and os.path.exists(mesh) and os.path.samefile(mesh, out):
        raise InputError(f"{os.fspath(out)} is an input, so it is not replaced")
    _native.mend(mesh, out)
    return check(out)


@dataclass(frozen=True, eq=False)
class Probed(Shown):
    """A body's contact at each of some positions. In a notebook it shows its page."""

    position: Array
    energy: Array
    force: Array
    _scene: Scene
    _body: str

    def html(self) -> str:
        page = _native.probe(self._scene._native, self._body, self.position.tolist(), True)[1]
        assert page is not None
        return page


def probe(scene: Scene, body: str, positions: ArrayLike) -> Probed:
    """Measures the contact of a body held still at each position, with all else as at the start."""
    points = np.atleast_2d(np.asarray(positions, dtype=float)).tolist()
    rows, _ = _native.probe(scene._native, body, points, False)
    return Probed(rows[:, :3], rows[:, 3], rows[:, 4:], scene.copy(), body)
