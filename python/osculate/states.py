"""Named views of the numbers that a simulation gives."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ._values import Array
from .errors import InputError


@dataclass(frozen=True, slots=True, eq=False)
class BodyState:
    """A body's state in the world frame, or its derivative.

    It is of one instant, or has leading axes for times or cases. Vectors have three components in
    a planar scene too.
    """

    array: Array
    """The 16 numbers of the properties, in their order."""

    @property
    def position(self) -> Array:
        """Of the body's frame or, for a soft body, of its centre of mass."""
        return self.array[..., 0:3]

    @property
    def orientation(self) -> Array:
        """The quaternion `[w, x, y, z]`."""
        return self.array[..., 3:7]

    @property
    def velocity(self) -> Array:
        """Of the centre of mass."""
        return self.array[..., 7:10]

    @property
    def angular_velocity(self) -> Array:
        """In radians a second."""
        return self.array[..., 10:13]

    @property
    def contact_force(self) -> Array:
        """The sum of all contact forces on the body."""
        return self.array[..., 13:16]


@dataclass(frozen=True, slots=True, eq=False)
class JointState:
    """A joint's state, or its derivative. It may have leading axes, as a `BodyState` may."""

    array: Array
    """The numbers of the properties, in their order."""

    def _own(self, part: int) -> Array:
        count = (self.array.shape[-1] - 7) // 2
        if count == 1:
            return self.array[..., part][()]
        return self.array[..., part * count : (part + 1) * count]

    @property
    def coordinate(self) -> Array:
        """An angle or a distance. A ball or a planar joint has three."""
        return self._own(0)

    @property
    def rate(self) -> Array:
        """Of the coordinate."""
        return self._own(1)

    @property
    def force(self) -> Array:
        """All that the joint exerts on its child."""
        return self.array[..., -7:-4]

    @property
    def torque(self) -> Array:
        """Likewise, about the anchor."""
        return self.array[..., -4:-1]

    @property
    def drive_force(self) -> Array:
        """The drive's share, along or about the axis."""
        return self.array[..., -1][()]


@dataclass(frozen=True, eq=False)
class Contacts:
    """A row for each pair that has touched. Forces act on its first body."""

    bodies: list[tuple[str, str]]
    point: Array
    """Now: the centroid of the patch, or of the contact points by their forces."""
    force: Array
    """Now. It is zero if the two are apart."""
    torque: Array
    """Now, about `point`."""
    impulse: Array
    """So far."""
    area: Array
    """Now, of the patch or of the samples that press."""
    penetration: Array
    """Now."""
    peak_force: Array
    max_penetration: Array
    touch_time: Array
    """How long the two have been in touch."""

    @classmethod
    def _of(cls, bodies: list[tuple[str, str]], rows: Array) -> "Contacts":
        return cls(bodies, *(rows[:, k : k + 3] for k in range(0, 12, 3)), *rows[:, 12:].T)

    def __len__(self) -> int:
        return len(self.bodies)


class PatchPolygon(NamedTuple):
    """A flat, convex piece of a hydroelastic patch."""

    vertices: Array
    pressures: Array
    """The elastic pressure at each vertex."""
    slips: Array
    """At each vertex, the first body's velocity on the second."""
    normal: Array
    """The direction in which the first body is pushed."""


class Layout(NamedTuple):
    """What the columns of a table are."""

    columns: list[str]
    bodies: list[str]
    joints: list[tuple[str, int]]
    """Each with its number of coordinates."""
    markers: list[str]
    wrt: list[str]


class States:
    """The bodies, joints and markers of a scene over time or over cases, or their derivatives."""

    bodies: dict[str, BodyState]
    """Each body that is not static."""
    joints: dict[str, JointState]
    markers: dict[str, Array]
    """The position of each marker."""

    def __init__(self, layout: Layout, block: Array) -> None:
        end = 0

        def take(width: int) -> Array:
            nonlocal end
            end += width
            return block[..., end - width : end]

        self.bodies = {name: BodyState(take(16)) for name in layout.bodies}
        self.joints = {name: JointState(take(2 * count + 7)) for name, count in layout.joints}
        self.markers = {name: take(3) for name in layout.markers}

    def __getitem__(self, body: str) -> BodyState:
        if body not in self.bodies:
            raise KeyError(f"no moving body is named `{body}`; there are {list(self.bodies)[:20]}")
        return self.bodies[body]


class Table(States):
    """States with their times and sensitivities: the columns of the command line's CSV files."""

    def __init__(self, layout: Layout, array: Array) -> None:
        super().__init__(layout, array[..., 1:])
        self._layout, self._array = layout, array

    @property
    def time(self) -> Array:
        """Of each row."""
        return self._array[..., 0]

    @property
    def columns(self) -> dict[str, Array]:
        """Each column by its name in a CSV file. `pandas.DataFrame` takes this."""
        return dict(zip(self._layout.columns, np.moveaxis(self._array, -1, 0), strict=True))

    def sensitivity(self, path: str) -> States:
        """The derivatives of all states by one of the paths in `wrt`."""
        wrt = self._layout.wrt
        if path not in wrt:
            raise InputError(f"there is no sensitivity to `{path}`, since `wrt` was {wrt}")
        width = (self._array.shape[-1] - 1) // (1 + len(wrt))
        return States(self._layout, self._array[..., 1 + width * (1 + wrt.index(path)) :])
