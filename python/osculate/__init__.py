"""A differentiable contact simulator for rigid and soft bodies, with calibration.

Build or load a `Scene`. Then `run` it, `simulate` it step by step, `sweep` its values or
`calibrate` them. `osculate.jax` and `osculate.torch` make a run a differentiable function.
"""

from ._native import VERSION as __version__  # noqa: F401

# The names load on first use, so that the command starts without NumPy.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api import *
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        api = import_module("._api", __name__)
        globals().update({key: getattr(api, key) for key in [*api.__all__, "__all__"]})
        if name in {"jax", "torch"}:
            return import_module(f".{name}", __name__)
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return __getattr__("__all__")
