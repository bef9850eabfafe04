"""The energies whose sum a step minimises."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._values import Array
from .errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Energy:
    """One model's energy in a backward-Euler step, as a function of its island's node velocities.

    A rigid body has two nodes, its velocity and its angular velocity, and a soft body one for each
    vertex. Friction's normal load is held at that of the step's solution.
    """

    name: str
    """`inertia`, `loads`, `elasticity`, `pins`, `joints` or `contact`."""
    velocities: Array = field(repr=False)
    """Where it is evaluated: a row for each node."""
    value: float
    gradient: Array = field(repr=False)
    """Minus the impulse on each node."""
    _blocks: Array = field(repr=False)
    _source: _native.Energies = field(repr=False)
    _index: int = field(repr=False)

    @property
    def hessian(self) -> "csr_array[np.float64]":
        """The second derivatives by `velocities.ravel()`, as a SciPy sparse array."""
        from scipy.sparse import coo_array  # It takes long to import.

        within = np.divmod(np.arange(9), 3)
        rows, columns = ((3 * self._blocks[:, [k]].astype(int) + within[k]).ravel() for k in (0, 1))
        size = self.velocities.size
        return coo_array((self._blocks[:, 2:].ravel(), (rows, columns)), (size, size)).tocsr()

    def at(self, velocities: ArrayLike) -> "Energy":
        """The same energy at other velocities."""
        given = np.asarray(velocities, dtype=float)
        if given.size != self.velocities.size or not np.isfinite(given).all():
            raise InputError(
                f"`{self.name}` needs finite velocities, {self.velocities.shape} of them"
            )
        [evaluated] = self._source.evaluate((self._index, given.reshape(-1, 3)))
        return Energy(*evaluated, self._source, self._index)
