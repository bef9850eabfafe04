"""The description of what is simulated."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial, reduce
from operator import getitem
from typing import Any, Self

import numpy as np

from . import _native
from ._values import FilePath, to_json, to_paths, to_value
from .errors import InputError, SolverError, keeping, warn
from .result import Result
from .shapes import Shape
from .simulation import Simulation, Wanted


class Scene:
    """Bodies, their contact and how to step them. Its keywords are the keys of a scene file.

    A path such as `"ball.velocity.x"` names any of its values: `scene[path]` reads one, and
    `scene[path] = value` sets it. A scene pickles with its mesh files.
    """

    def __init__(
        self,
        duration: float | None = None,
        *,
        contact: Mapping[str, Any] | None = None,
        units: Mapping[str, str] | None = None,
        **simulation: Any,
    ) -> None:
        """An empty scene. Further keywords are of `[simulation]`, such as `time_step`."""
        self._native, self._title = _native.Scene(), "Scene"
        simulation |= {"duration": duration}
        for table, keys in [("units", units), ("simulation", simulation), ("contact", contact)]:
            for key, value in (keys or {}).items():
                if value is not None:
                    self.set(f"{table}.{key}", value)

    @classmethod
    def _of(cls, native: _native.Scene, title: str = "Scene") -> Self:
        scene = cls.__new__(cls)
        scene._native, scene._title = native, title
        return scene

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Reads a scene file in TOML or JSON, or an SDFormat or URDF model."""
        return cls._of(_native.Scene.load(path), os.path.basename(path))

    @classmethod
    def from_toml(cls, text: str) -> Self:
        """Reads the text of a scene file. Its files are relative to the working directory."""
        return cls._of(_native.Scene.from_toml(text))

    @classmethod
    def from_dict(cls, tree: Mapping[str, Any]) -> Self:
        """Reads the tree of a scene file."""
        return cls._of(_native.Scene.from_json(to_json(dict(tree), "the scene")))

    def to_dict(self) -> dict[str, Any]:
        """The tree of its file, with included models written out."""
        return dict(json.loads(self._native.to_json()))

    def save(self, path: FilePath) -> None:
        """Writes the scene whole, as JSON if the name ends in `.json` and otherwise as TOML."""
        self._native.save(path)

    def copy(self) -> Self:
        """A scene that changes apart from this one. They share their meshes."""
        return self._of(self._native.copy(), self._title)

    def _add(self, table: str, keys: Mapping[str, Any]) -> Self:
        given = {key: value for key, value in keys.items() if value is not None}
        self._native.add(table, to_json(given, f"cannot add the {table}"))
        return self

    def add_body(self, name: str, shape: Shape | None = None, **keys: Any) -> Self:
        """Adds a `[[body]]`, with keys such as `kind="static"`, `mass` and `position`."""
        return self._add("body", {"name": name, "shape": shape, **keys})

    def add_joint(self, name: str, type: str, parent: str, child: str, **keys: Any) -> Self:
        """Adds a `[[joint]]`, with keys such as `anchor`, `axis` and `drive`."""
        ends = {"parent": parent, "child": child}
        return self._add("joint", {"name": name, "type": type, **ends, **keys})

    def add_pair(self, first: str, second: str, **keys: Any) -> Self:
        """Adds a `[[pair]]`, which sets two bodies' combined contact values directly."""
        return self._add("pair", {"bodies": [first, second], **keys})

    def include(self, file: FilePath, **keys: Any) -> Self:
        """Adds an SDFormat or URDF model, with keys such as `position` and `fixed`."""
        return self._add("include", {"file": file, **keys})

    def remove(self, name: str) -> Self:
        """Removes a body with its joints and pairs, or else a joint."""
        self._native.remove(name)
        return self

    @property
    def bodies(self) -> list[str]:
        """The names of the bodies."""
        return self._native.names()[0]

    @property
    def joints(self) -> list[str]:
        """The names of the joints."""
        return self._native.names()[1]

    def get(self, path: str) -> Any:
        """The number or the vector at a path, whether it is written or left at its default.

        Any other setting, such as `"simulation.time_step"`, is given if it is set.
        """
        try:
            return self._native.get(path)
        except InputError:
            components = []
            for axis in "wxyz":
                with suppress(InputError):
                    components.append(self._native.get(f"{path}.{axis}"))
            if components:
                return np.array(components)
            tree = self.to_dict()
            named = {one["name"]: one for one in tree.get("joint", []) + tree["body"]}
            with suppress(KeyError, TypeError):
                return reduce(getitem, path.split("."), named | tree)
            raise

    def set(self, path: str, value: Any) -> Self:
        """Sets a number, a vector, a word or a table. `None` puts back the default."""
        self._native.set(path, to_value(value, path))
        return self

    def __contains__(self, path: str) -> bool:
        try:
            self.get(path)
        except InputError:
            return False
        return True

    def __getitem__(self, path: str) -> Any:
        return self.get(path)

    def __setitem__(self, path: str, value: Any) -> None:
        self.set(path, value)

    def _start(self, wrt: str | Iterable[str], wanted: Wanted | None) -> Simulation:
        simulation = Simulation(self._native, to_paths(wrt), wanted)
        simulation._title = self._title
        return simulation

    def simulate(
        self,
        wrt: str | Iterable[str] = (),
        *,
        record: bool = False,
        energy: bool = False,
        vertices: bool = False,
        page: bool = True,
    ) -> Simulation:
        """A simulation at its start, to be stepped, with sensitivities to the paths in `wrt`.

        With `record`, it keeps its trajectory and its `page` for `Simulation.result`, and on
        request its `energy` and its soft bodies' `vertices`.
        """
        simulation = self._start(wrt, Wanted(True, energy, vertices, page) if record else None)
        warn(simulation._warnings_at_start())
        return simulation

    def run(
        self,
        wrt: str | Iterable[str] = (),
        *,
        trajectory: bool = True,
        energy: bool = False,
        vertices: bool = False,
        page: bool = False,
        vtk: FilePath | None = None,
        threads: int | None = None,
    ) -> Result:
        """Simulates the whole duration, with sensitivities to the paths in `wrt`.

        Args:
            trajectory: Whether to keep every row, or the last alone.
            energy: Whether to keep the ledger of each row.
            vertices: Whether to keep the soft bodies' vertices in each row.
            page: Whether to record the playback now. Otherwise, showing it runs the scene again.
            vtk: A folder for a time series that ParaView opens.
            threads: The most threads to use. By default, one a core.

        Raises:
            SolverError: If a step fails. Its `result` has the run up to there.
        """
        paths = to_paths(wrt)
        simulation = self._start(paths, Wanted(trajectory, energy, vertices, page, vtk))
        warn(simulation._warnings_at_start())
        try:
            simulation._run(threads)
        except InputError:
            raise
        except BaseException as error:
            # A failure is met again by itself, and an interruption is not.
            end = None if isinstance(error, SolverError) else simulation.time
            keeping(error, Result(simulation, partial(self.copy()._replay, paths, end)))
            raise
        result = Result(simulation, partial(self.copy()._replay, paths, None))
        warn(simulation._warnings_at_end(), result)
        return result

    def _replay(self, wrt: list[str], end: float | None) -> Result:
        simulation = self._start(wrt, Wanted(False, False, False, True))
        with suppress(SolverError):
            if end is None:
                simulation._run(None)
            else:
                simulation.advance_to(end)
        return simulation.result()

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __getstate__(self) -> tuple[bytes, str]:
        return self._native.pack(), self._title

    def __setstate__(self, state: tuple[bytes, str]) -> None:
        self._native, self._title = _native.Scene.unpack(state[0]), state[1]

    def __repr__(self) -> str:
        return f"<Scene of {len(self.bodies)} bodies and {len(self.joints)} joints>"


def as_scene(scene: Scene | FilePath) -> Scene:
    """A copy of a scene, which other threads cannot change, or the scene in a file."""
    return scene.copy() if isinstance(scene, Scene) else Scene.load(scene)
