"""A run as a function of some of its scene's values, with its Jacobian."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._values import Array, to_paths, to_times
from .errors import InputError, warn
from .scene import Scene, as_scene


class Rollout:
    """From the values of some paths to some columns of the trajectory, at fixed times.

    `osculate.jax` and `osculate.torch` are built on this, and SciPy's optimisers can use it as it
    is. Values may have leading axes, and are then run in parallel.

    Args:
        scene: It is copied.
        paths: Of the function's arguments.
        columns: Of its results, as a CSV file names them: `"ball.z"` or `"joint.hinge.rate"`.
        times: When those are taken, which gives the results an axis before that of the columns.
            By default they are taken at the end alone, with no such axis.
    """

    def __init__(
        self,
        scene: Scene,
        paths: str | Iterable[str],
        columns: str | Iterable[str],
        times: ArrayLike | None = None,
    ) -> None:
        self._scene, self.paths, self.columns = as_scene(scene), to_paths(paths), to_paths(columns)
        self._times = None if times is None else to_times(times)
        _native.check_paths(self.paths)
        simulation = self._scene._start(self.paths, None)
        warn(simulation._warnings_at_start())
        self._warned: set[str] = set()
        self._header = simulation._layout()[0]
        self._width = (len(self._header) - 1) // (1 + len(self.paths))
        known = self._header[1 : 1 + self._width]
        for column in self.columns:
            if column not in known:
                raise InputError(f"there is no column `{column}`; they are like {known[:16]}")
        self._chosen = np.array([1 + known.index(column) for column in self.columns], dtype=int)
        self.start: Array = np.array([self._scene[path] for path in self.paths])
        """The scene's own values."""
        self.shape = (*(() if self._times is None else (len(self._times),)), len(self.columns))
        """Of the result for one set of values."""

    def _rows(self, values: ArrayLike, wrt: list[str]) -> Array:
        given = np.asarray(values, dtype=float)
        if given.shape[-1:] != (len(self.paths),):
            raise InputError(f"the values have the shape {given.shape}, but are for {self.paths}")
        cases, header = (
            given.reshape(-1, len(self.paths)),
            self._header[: 1 + self._width * (1 + len(wrt))],
        )
        rows, _, errors, warnings, stop = _native.batch(
            self._scene._native, wrt, self.paths, cases.tolist(), header, self._times, None
        )
        for error in filter(None, [stop, *errors]):
            raise error
        # Once of each kind, or an optimiser's loop would repeat it with other numbers.
        warn(text for text in warnings if text[:20] not in self._warned)
        self._warned.update(text[:20] for text in warnings)
        return rows.reshape(*given.shape[:-1], *self.shape[:-1], len(header))

    def __call__(self, values: ArrayLike) -> Array:
        """The results."""
        return self._rows(values, [])[..., self._chosen]

    def with_jacobian(self, values: ArrayLike) -> tuple[Array, Array]:
        """The results, and their derivatives with a last axis for the paths, from one run."""
        rows, blocks = self._rows(values, self.paths), 1 + np.arange(len(self.paths))
        return rows[..., self._chosen], rows[..., self._chosen[:, None] + self._width * blocks]
