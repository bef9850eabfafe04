"""A scene in motion."""

import json
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._values import Array, FilePath
from .energy import Energy
from .errors import warn
from .result import Result
from .states import BodyState, Contacts, JointState, PatchPolygon


class Wanted(NamedTuple):
    """What a simulation records."""

    trajectory: bool
    energy: bool
    vertices: bool
    page: bool
    vtk: FilePath | None = None


def _numbers(vector: ArrayLike) -> Any:
    return vector if isinstance(vector, list | tuple) else np.ravel(vector).tolist()


class Simulation(_native.Simulation):
    """A scene in motion, which `Scene.simulate` makes.

    Where a method takes `wrt`, that is one of the paths given to `simulate`, and the method gives
    the derivative by it. One thread at a time may use a simulation.
    """

    _title = "Scene"

    def run(self, *, threads: int | None = None) -> None:
        """Steps until the scene's duration, on at most `threads` threads."""
        self._run(threads)
        warn(self._warnings_at_end())

    def push(self, body: str, force: ArrayLike = (0, 0, 0), torque: ArrayLike = (0, 0, 0)) -> None:
        """Adds a force at the centre of mass and a torque to the scene's, until the next push."""
        self._push(body, _numbers(force), _numbers(torque))

    def body(self, name: str, wrt: str | None = None) -> BodyState:
        """The present state of a body or a marker."""
        return BodyState(self._body(name, wrt))

    def joint(self, name: str, wrt: str | None = None) -> JointState:
        """The present state of a joint."""
        return JointState(self._joint(name, wrt))

    def vertices(self, body: str, wrt: str | None = None) -> Array:
        """The positions of a soft body's vertices."""
        return self._vertices(body, wrt)

    def elements(self, body: str) -> NDArray[np.int64]:
        """The vertices of each tetrahedron or triangle of a soft body."""
        corners, count = self._elements(body)
        return corners.reshape(-1, count)

    def stresses(self, body: str) -> Array:
        """Cauchy's stress in each element of a soft body, as 3 by 3 matrices."""
        return self._stresses(body).reshape(-1, 3, 3)

    def contacts(self) -> Contacts:
        """Every pair that has touched, as it is now and with its extremes."""
        return Contacts._of(*self._contacts())

    def patch(self, first: str, second: str) -> list[PatchPolygon]:
        """The present hydroelastic patch of two bodies."""
        return [PatchPolygon(*map(np.asarray, polygon)) for polygon in self._patch(first, second)]

    @property
    def energy(self) -> dict[str, float]:
        """The ledger: where the scene's energy is now, and where it has gone."""
        return dict(self._ledger())

    def energies(self) -> list[Energy]:
        """Each energy of a step from here, at that step's solution. Each island has its own."""
        source = self._energies()
        return [Energy(*one, source, index) for index, one in enumerate(source.evaluate(None))]

    def summary(self) -> dict[str, Any]:
        """The JSON of `osculate run --json`, so far."""
        return dict(json.loads(self._summary()[0]))

    def result(self) -> Result:
        """All that has been recorded so far, if `simulate` was given `record=True`."""
        return Result(self, None)
