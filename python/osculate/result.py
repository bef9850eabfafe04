"""What a run gives."""

import json
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ._values import Array
from .errors import InputError
from .page import Shown
from .states import Contacts, Layout, Table

if TYPE_CHECKING:
    from .simulation import Simulation


class Result(Table, Shown):
    """A run: `result["ball"].position` has a row for each of `result.time`.

    There is a row at the start, at each step or `output_interval`, and at the end. It prints as the
    command line's summary, and shows its playback in a notebook.
    """

    contacts: Contacts
    """At the end, with their extremes."""
    energy: dict[str, Array]
    """Each entry of the ledger over time, if `energy` was asked for."""
    vertices: dict[str, Array]
    """Each soft body's vertices over time, if `vertices` was asked for."""
    simulation: "Simulation | None"
    """The simulation itself, for patches, stresses and energies. It is not pickled."""

    def __init__(self, simulation: "Simulation", replay: Callable[[], "Result"] | None) -> None:
        log = simulation._read_log(simulation._title, replay is not None)
        if log is None:
            raise InputError("nothing was recorded: give `record=True` to `simulate`")
        rows, energy, vertices, self._recorded_page = log
        super().__init__(Layout(*simulation._layout()), rows)
        self.energy = {} if energy is None else dict(zip(simulation.energy, energy.T, strict=True))
        self.vertices = {name: array.reshape(len(rows), -1, 3) for name, array in vertices}
        self.contacts, self.simulation, self._replay = simulation.contacts(), simulation, replay
        self._json, self._text = simulation._summary()

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The JSON of `osculate run --json`."""
        return dict(json.loads(self._json))

    def html(self) -> str:
        if self._recorded_page is None:
            if self._replay is None:
                raise InputError("the simulation was recorded with `page=False`")
            again = self._replay()
            if not np.array_equal(again._array[-1], self._array[-1]):
                raise InputError("a mesh file has changed since the run; run with `page=True`")
            self._recorded_page = again.html()
        return self._recorded_page

    def __repr__(self) -> str:
        return self._text

    def __getstate__(self) -> dict[str, Any]:
        views = {"bodies", "joints", "markers"}
        kept = {key: value for key, value in vars(self).items() if key not in views}
        return kept | {"simulation": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Table.__init__(self, self._layout, self._array)
