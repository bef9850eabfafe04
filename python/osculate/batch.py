"""Many runs of one scene."""

import pickle
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._values import Array, to_paths, to_times, to_value
from .errors import InputError, keeping, warn
from .remote import Delivery, as_executor
from .scene import Scene, as_scene
from .states import Layout, Table

_TASK_SECONDS = 0.25
"""A task for an executor is made to last about this long, which pays for its trip."""
_PILOTS = 8
"""So many cases, from all over a sweep, go first and tell how long one takes."""
_MOST_CASES = 10**7
_MOST_NUMBERS = 10**9
_TRIED_CASES = 100

Case = Sequence[float | str]


class _Part(NamedTuple):
    """The outcome of some cases."""

    rows: Array
    depths: list[float]
    errors: list[BaseException | None]
    warnings: list[str]
    stop: BaseException | None
    seconds: float


@dataclass(frozen=True)
class _Job:
    scene: Scene
    wrt: list[str]
    paths: list[str]
    columns: list[str]
    times: list[float] | None
    threads: int | None

    def answer(self, cases: Sequence[Case]) -> _Part:
        started, settings = time.perf_counter(), (self.columns, self.times, self.threads)
        outcome = _native.batch(self.scene._native, self.wrt, self.paths, cases, *settings)
        return _Part(*outcome, time.perf_counter() - started)

    def undone(self, count: int, stop: BaseException) -> _Part:
        rows = np.full((count * len(self.times or [0]), len(self.columns)), np.nan)
        return _Part(rows, [np.nan] * count, [KeyboardInterrupt()] * count, [], stop, 0)


class Sweep(Table):
    """The end of each case: `sweep["cube"].position` has a row for each.

    With `times`, each case has a row for each of those. What a case did not reach is NaN.
    """

    values: dict[str, Any]
    """Each varied path's value in each case: an array, or a list if they are not alike."""
    max_penetration: Array
    errors: list[str | None]
    """Why each case stopped short, if it did."""

    def __init__(
        self, layout: Layout, values: dict[str, Any], parts: list[_Part], has_times: bool
    ) -> None:
        errors = [error for part in parts for error in part.errors]
        rows = np.concatenate([part.rows for part in parts]) if parts[1:] else parts[0].rows
        super().__init__(
            layout, rows.reshape(len(errors), -1, rows.shape[1]) if has_times else rows
        )
        self.values = values
        self.max_penetration = np.concatenate([part.depths for part in parts])
        self.errors = [None if error is None else str(error) or "interrupted" for error in errors]

    @property
    def columns(self) -> dict[str, Any]:
        """The varied values and then the results, by their names in a CSV file."""
        varied = {path: list(values) for path, values in self.values.items()}
        return varied | super().columns | {"max_penetration": self.max_penetration}

    def __len__(self) -> int:
        return len(self.errors)

    def __repr__(self) -> str:
        failed = len(self) - self.errors.count(None)
        return f"<Sweep of {len(self)} cases over {', '.join(self.values)}; {failed} failed>"


def _as_column(values: Sequence[Any]) -> Any:
    try:
        return np.array(values)
    except ValueError:
        return list(values)


def _grid(
    vary: Mapping[str, Iterable[Any]], cases: Any
) -> tuple[list[str], list[Case], dict[str, Any]]:
    """The paths, each case's values for the compiled module, and each path's for the user."""
    axes = [{path: cases[path] for path in cases}] if len(cases) else []
    axes += [{path: vary[path]} for path in vary]
    steps: list[int] = []
    paths, columns = [], []
    for axis in axes:
        for path, values in axis.items():
            if isinstance(values, str) or not np.iterable(values):
                raise InputError(f"`{path}` needs a list of values")
            paths.append(path)
            columns.append((len(steps), list(values)))
        lengths = {len(values) for _, values in columns[-len(axis) :]}
        if len(lengths) != 1 or 0 in lengths:
            raise InputError(f"`{'`, `'.join(axis)}`: each needs a value for each case, and some")
        steps.append(lengths.pop())
    if not paths:
        raise InputError("a sweep needs `vary` or `cases`")
    _native.check_paths(paths)
    if np.prod(steps, dtype=float) > _MOST_CASES:
        raise InputError(f"the sweep has more than the limit of {_MOST_CASES} cases")
    places = np.indices(steps).reshape(len(steps), -1).tolist()
    given, native = {}, []
    for path, (number, values) in zip(paths, columns, strict=True):
        given[path] = _as_column([values[step] for step in places[number]])
        converted = [to_value(value, path) for value in values]
        native.append([converted[step] for step in places[number]])
    return paths, list(zip(*native, strict=True)), given


def _layout(scene: Scene, wrt: list[str], paths: list[str], cases: list[Case]) -> Layout:
    """That of the first case that can start. A wrong path is so found before any work."""
    refusals = []
    for case in cases[:_TRIED_CASES]:
        changed = scene.copy()
        try:
            for path, value in zip(paths, case, strict=True):
                changed._native.set(path, value)
            simulation = changed._start(wrt, None)
        except InputError as error:
            refusals.append(error)
        else:
            warn(simulation._warnings_at_start())
            return Layout(*simulation._layout())
    raise refusals[0]


def _carry_files(scene: Scene, values: dict[str, Any]) -> None:
    """Reads the mesh files that some case names into the scene, for workers that lack them."""
    for path, column in values.items():
        if path.endswith((".file", ".shape")):
            for value in column:
                file: Any = value.get("file") if isinstance(value, Mapping) else value
                # The case that names a missing file says so.
                with suppress(InputError, TypeError):
                    scene._native.carry(file)


def _through(executor: Executor, job: _Job, cases: list[Case]) -> list[_Part]:
    """Cuts the cases into stretches. The first case of each is timed, and the rest go in chunks."""
    stretch = -(-len(cases) // _PILOTS)
    starts = range(0, len(cases), stretch)
    chunks = [range(start, start + 1) for start in starts]
    tasks = ([cases[start]] for start in starts)
    delivery: Delivery[_Part] = Delivery(executor, pickle.loads, pickle.dumps(job), tasks)
    stop: BaseException = KeyboardInterrupt()
    seconds, deadline = [_TASK_SECONDS] * len(starts), time.monotonic() + 20 * _TASK_SECONDS

    def rest() -> list[range]:
        parts = []
        for start, pilot in zip(starts, pairwise([*seconds, seconds[-1]]), strict=True):
            size, end = max(1, round(_TASK_SECONDS / max(pilot))), min(start + stretch, len(cases))
            parts += [range(k, min(k + size, end)) for k in range(start + 1, end, size)]
        return parts

    try:
        while time.monotonic() < deadline and delivery.wait(0.1) is None:
            pass
        for index, pilot in delivery.answers.items():
            seconds[index] = pilot.seconds
        delivery.add(cases[chunk.start : chunk.stop] for chunk in rest())
        while delivery.wait(0.1) is None:
            pass
    except BaseException as error:  # noqa: BLE001 (`sweep` raises it, with the result)
        stop = error
    in_order = sorted(enumerate(chunks + rest()), key=lambda chunk: chunk[1].start)
    return [delivery.answers.get(k) or job.undone(len(chunk), stop) for k, chunk in in_order]


def sweep(
    scene: Scene,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    cases: Mapping[str, Iterable[Any]] | Sequence[Mapping[str, Any]] | None = None,
    wrt: str | Iterable[str] = (),
    times: ArrayLike | None = None,
    executor: Executor | None = None,
    threads: int | None = None,
) -> Sweep:
    """Runs a scene once for each combination of some values, in parallel.

    A case that fails does not stop the others: `Sweep.errors` says why, and there is a warning.

    Args:
        vary: For each path, its values. The last path changes fastest.
        cases: Paths that change together, each with its value in every case, as in a DataFrame;
            or a dict for each case. Each case is combined with all of `vary`.
        wrt: Paths to take sensitivities to.
        times: When to sample each run. By default, at its end alone.
        executor: Runs the cases elsewhere, such as Dask's `Client.get_executor()`.
        threads: The most threads to use, here or in each task. By default, one a core.
    """
    if not isinstance(cases, Mapping) and isinstance(cases, Sequence) and cases:
        cases = {path: [case[path] for case in cases] for path in cases[0]}
    scene = as_scene(scene)
    paths, grid, values = _grid({} if vary is None else vary, {} if cases is None else cases)
    layout = _layout(scene, to_paths(wrt), paths, grid)
    moments = None if times is None else to_times(times)
    job = _Job(scene, layout.wrt, paths, layout.columns, moments, threads)
    if len(grid) * len(moments or [0]) * len(layout.columns) > _MOST_NUMBERS:
        raise InputError(f"the results would be over the limit of {_MOST_NUMBERS} numbers")
    if executor is None:
        parts = [job.answer(grid)]
    else:
        _carry_files(scene, values)
        parts = _through(as_executor(executor), job, grid)
    result = Sweep(layout, values, parts, times is not None)
    if stop := next((part.stop for part in parts if part.stop), None):
        raise keeping(stop, result)
    failures = list(filter(None, result.errors))
    failed = [f"{len(failures)} of the cases failed. The first: {first}" for first in failures[:1]]
    warn(parts[0].warnings + failed, result)
    return result
