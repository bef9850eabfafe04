"""Fits of a scene's values to measurements."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._values import Array, FilePath, to_paths
from .errors import InputError, keeping, warn
from .page import Shown
from .remote import Delivery, as_executor
from .scene import Scene, as_scene
from .states import Table

Recording: TypeAlias = FilePath | Mapping[str, Any] | Table
Data: TypeAlias = Recording | Iterable[Recording]
Range: TypeAlias = tuple[float | None, float | None]

_VECTORS = {
    "position": ["x", "y", "z"],
    "orientation": ["qw", "qx", "qy", "qz"],
    "velocity": ["vx", "vy", "vz"],
    "angular_velocity": ["wx", "wy", "wz"],
    "contact_force": ["fx", "fy", "fz"],
}


_KNOWN = re.compile(
    r"joint\.|d .* / d |(.*\.)?([vwf]?[xyz]|q[wxyz]|t|time|timestamp"
    r"|displacement|extension|travel|stroke|force|load)\b(?!\.)",
    re.IGNORECASE,
)


class Fitted(Shown):
    """What a fit found. It prints as a report, and shows its page in a notebook."""

    summary: dict[str, Any]
    """The JSON of `osculate calibrate --json`, which has all that follows and more."""
    parameters: dict[str, float]
    standard_errors: dict[str, float | None]
    intervals: dict[str, list[float] | None]
    """The ends of each value's 95 % interval."""
    undetermined: list[str]
    """The paths that the data do not determine."""
    notes: list[str]
    """All that should be known before the values are trusted."""
    cost: float
    comparisons: list[dict[str, Any]]
    """For some recordings, the `name` and `plots`, whose `curves` are `measured` and `fitted`."""
    scene: Scene
    """With the fitted values."""
    other_scenes: list[Scene]
    """Likewise those of `also`."""

    def __init__(self, tree: str, text: str, scenes: list[_native.Scene], page: str):
        (self.summary, self.comparisons), self._text, self._page = json.loads(tree), text, page
        for key in ["parameters", "standard_errors", "intervals", "undetermined", "notes", "cost"]:
            setattr(self, key, self.summary[key])
        self.scene, *self.other_scenes = map(Scene._of, scenes)

    def html(self) -> str:
        return self._page

    def __getitem__(self, path: str) -> float:
        return self.parameters[path]

    def __repr__(self) -> str:
        return self._text


def _numbers(column: Any) -> tuple[Array, str]:
    """A column with NaN where it is masked, and the unit to add to its name."""
    array = column if np.ma.isMaskedArray(column) else np.asarray(column)
    if array.dtype.kind in "mM":
        since = array - array[0] if array.dtype.kind == "M" else array
        return np.ma.filled(since / np.timedelta64(1, "s"), np.nan), " [s]"
    return np.ma.filled(array.astype(float), np.nan), ""


def _columns(recording: Any, name: str) -> dict[str, Any]:
    """A recording's numeric columns, with each vector as its components."""
    if isinstance(recording, Table):
        recording = recording.columns
    elif getattr(getattr(recording, "index", None), "name", None):
        recording = recording.reset_index()
    keys = getattr(getattr(recording, "dtype", None), "names", None) or recording.keys()
    columns = {}
    for key in keys:
        owner, dot, quantity = str(key).rpartition(".")
        components = _VECTORS.get(quantity, [])
        try:
            array, unit = _numbers(recording[key])
        except (TypeError, ValueError) as error:
            if components or _KNOWN.match(str(key)):
                raise InputError(f"{name}: `{key}` is not numbers: {error}") from None
            continue
        if array.ndim == 1 and not components:
            columns[f"{key}{unit}"] = array
            if not _KNOWN.match(str(key)):
                warn([f"{name}: `{key}` is no column that a fit reads, so it is passed over"])
        elif array.ndim == 2 and array.shape[1] in {len(components), 2 * (len(components) == 3)}:
            columns |= {owner + dot + c: x for c, x in zip(components, array.T, strict=False)}
        else:
            raise InputError(
                f"{name}: `{key}` has the shape {array.shape}, but must be a column such as `x`, "
                f"or one of {', '.join(_VECTORS)} with a row for each time"
            )
    if len({len(column) for column in columns.values()}) != 1:
        lengths = {key: len(column) for key, column in columns.items()}
        raise InputError(f"{name}: the columns need one length, but have {lengths}")
    return columns


def _is_one(data: Any) -> bool:
    structured = getattr(getattr(data, "dtype", None), "names", None)
    return (
        isinstance(data, str | os.PathLike | Table)
        or callable(getattr(data, "keys", None))
        or bool(structured)
    )


def _add(experiment: _native.Experiment, data: Any, held_out: bool) -> None:
    for index, recording in enumerate([data] if _is_one(data) else data):
        name = f"{'hold_out' if held_out else 'data'}[{index}]"
        if isinstance(recording, str | os.PathLike):
            experiment.read(recording, held_out)
        elif _is_one(recording):
            columns = _columns(recording, name)
            experiment.take(name, list(columns), np.column_stack(list(columns.values())), held_out)
        else:
            raise InputError(f"{name} must be a file, or arrays by name such as `time` and `x`")


def _experiment(
    scene: Scene, body: str | None, data: Data, pose_only: bool = False
) -> _native.Experiment:
    experiment = _native.Experiment(as_scene(scene)._native, body)
    _add(experiment, data, False)
    if pose_only:
        experiment.keep_poses()
    return experiment


def _fits(fit: str | Iterable[str] | Mapping[str, Range | None]) -> list[str]:
    if not isinstance(fit, Mapping):
        return to_paths(fit)
    fits = []
    for path, span in fit.items():
        ends = [None, None] if span is None else list(np.ravel(np.array(span, dtype=object)))
        if len(ends) != 2:
            raise InputError(f"`{path}` needs a range `(low, high)`; set its guess in the scene")
        fits.append(f"{path}={'..'.join('' if end is None else repr(float(end)) for end in ends)}")
    return fits


def calibrate(
    scene: Scene,
    fit: str | Iterable[str] | Mapping[str, Range | None],
    data: Data = (),
    *,
    body: str | None = None,
    restitution: float | Mapping[float, float] | None = None,
    bounces: Sequence[float] | None = None,
    contact_time: float | None = None,
    peak_depth: float | None = None,
    hold_out: Data = (),
    also: Iterable[tuple[Scene, Data]] = (),
    pose_only: bool = False,
    starts: int = 4,
    executor: Executor | None = None,
    threads: int | None = None,
) -> Fitted:
    """Fits values of a scene to recordings, force curves or restitutions. The scene is not changed.

    Args:
        fit: The paths to fit, or a dict from each to its range `(low, high)` or `None`.
        data: One recording or several. Each is a CSV file or a folder of them, a `Result`, or
            arrays by name: a dict, a DataFrame or a structured array. The names are those of a CSV
            file, or `position`, `orientation`, `velocity`, `angular_velocity` and `contact_force`
            for whole vectors. NaN is a gap.
        body: The body that bounces or presses, or whose columns have no name.
        restitution: That of the body's first impact, or a dict from head-on speeds to theirs.
        bounces: The height of a drop, and then of each rebound.
        contact_time: The duration of the first restitution's impact.
        peak_depth: Its deepest overlap.
        hold_out: Recordings to test the fit on. By default every fifth, which is fitted last.
        also: Other scenes that share the fitted values, each with its data.
        pose_only: Whether to fit positions and orientations alone.
        starts: The most starts to try, the scene's own values included.
        executor: Simulates the recordings elsewhere, such as Dask's `Client.get_executor()`.
        threads: The most threads to use here. By default, one a core.
    """
    first = _experiment(scene, body, data, pose_only)
    _add(first, hold_out, True)
    targets: list[tuple[float, float | None]] = []
    if isinstance(restitution, Mapping):
        targets = [(value, speed) for speed, value in restitution.items()]
    elif restitution is not None:
        targets = [(restitution, None)]
    first.aim(targets, None if bounces is None else list(bounces), contact_time, peak_depth)
    others = [_experiment(s, body if body in s.bodies else None, d, pose_only) for s, d in also]
    send = None if executor is None else partial(Delivery, as_executor(executor), _worker)
    try:
        outcome, stop = _native.calibrate([first, *others], _fits(fit), starts, threads, send)
    except BaseException as error:
        keeping(error, None)
        raise
    fitted = Fitted(*outcome)
    if stop is not None:
        raise keeping(stop, fitted)
    return fitted


def _worker(setup: bytes) -> _native.Worker:
    return _native.Worker(setup)


def evaluate(
    scene: Scene,
    data: Data,
    *,
    body: str | None = None,
    estimate_start: bool = False,
    threads: int | None = None,
) -> dict[str, Any]:
    """A scene's mean errors against recordings, as `osculate evaluate --json` gives them.

    With `estimate_start`, each start state is estimated where it is noisy or missing, as in a fit.
    """
    return dict(json.loads(_experiment(scene, body, data).errors(estimate_start, threads)))
