"""Python's values as the compiled module takes them."""

import json
import os
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

Array: TypeAlias = NDArray[np.float64]
FilePath: TypeAlias = str | os.PathLike[str]


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.floating):
        return float(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is no value of a scene")


def to_json(value: Any, subject: str) -> str:
    """A tree as JSON. Arrays, tensors and paths count as lists and strings."""
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{subject}: {error}") from None


def to_value(value: Any, path: str) -> float | str:
    """The value of a path: a float as it is, and anything else as JSON."""
    return value if isinstance(value, float) else to_json(value, f"cannot set `{path}`")


def to_paths(paths: str | Iterable[str]) -> list[str]:
    """One path or several."""
    return [paths] if isinstance(paths, str) else list(paths)


def to_times(times: Any) -> list[float]:
    """Times to sample at."""
    array = np.asarray(times, dtype=float)
    if array.ndim != 1 or not array.size or not np.all(np.diff(array, prepend=0) >= 0):
        raise InputError("`times` must be one or more times from 0 on, in order")
    return list(array.tolist())
