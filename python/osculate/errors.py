"""The exceptions, whose messages are those of the command line, and the warning."""

import inspect
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any


class Error(Exception):
    """Any failure of osculate's.

    If work had been done by then, `result` holds it. So does a `KeyboardInterrupt` that ends a run,
    a sweep or a fit.
    """

    result: Any = None


class InputError(Error, ValueError):
    """A scene, a file, a path or an argument is wrong."""


class SolverError(Error, RuntimeError):
    """The work itself failed: no convergence, no equilibrium, or a target out of reach."""


class OutputError(Error, OSError):
    """A file could not be written."""


class SceneWarning(UserWarning):
    """Something about a scene or its run may not be what its author meant."""


def keeping(error: BaseException, result: object) -> BaseException:
    """The error, with what had been computed before it."""
    vars(error)["result"] = result
    return error


def warn(texts: Iterable[str], result: object = None) -> None:
    """Warns of each text, at the line that called into this package.

    Where warnings are errors, the exception keeps `result`.
    """
    for text in texts:
        frame, level = inspect.currentframe(), 1
        while frame and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
            frame, level = frame.f_back, level + 1
        warning = SceneWarning(text)
        vars(warning)["result"] = result
        warnings.warn(warning, stacklevel=level)
