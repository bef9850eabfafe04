"""A run as a PyTorch function. It needs `pip install "osculate[torch]"`."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from numpy.typing import ArrayLike

from .rollout import Rollout
from .scene import Scene


class _Run(torch.autograd.Function):
    """Gives the Jacobian too, so that a second derivative shows as a gradient of that."""

    @staticmethod
    def forward(values: torch.Tensor, plain: Rollout) -> tuple[torch.Tensor, ...]:
        parts = plain.with_jacobian(values.detach().double().cpu().numpy())
        return tuple(torch.from_numpy(part).to(values) for part in parts)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: Any) -> None:
        context.axes = len(inputs[1].shape)
        context.set_materialize_grads(False)
        context.save_for_backward(output[1])

    @staticmethod
    def backward(context: Any, gradient: Any, of_jacobian: Any) -> tuple[torch.Tensor | None, None]:
        if of_jacobian is not None:
            raise NotImplementedError("a rollout has no second derivatives")
        if gradient is None:
            return None, None
        (jacobian,) = context.saved_tensors
        return (gradient[..., None] * jacobian).sum(list(range(-1 - context.axes, -1))), None

    @staticmethod
    def vmap(_: Any, axes: tuple[int, None], values: torch.Tensor, plain: Rollout) -> Any:
        return _Run.apply(values.movedim(axes[0], 0), plain), (0, 0)


def rollout(
    scene: Scene,
    paths: str | Iterable[str],
    columns: str | Iterable[str],
    times: ArrayLike | None = None,
) -> Callable[[torch.Tensor], torch.Tensor]:
    """An `osculate.Rollout` that autograd takes.

    It has first derivatives alone. It runs on the CPU in double precision, and gives its results
    the type and the device of its argument.
    """
    plain = Rollout(scene, paths, columns, times)

    def function(given: torch.Tensor) -> torch.Tensor:
        values = given if torch.is_tensor(given) else torch.as_tensor(given, dtype=torch.float64)
        values = values.reshape(values.shape or (1,))
        floats = values if values.is_floating_point() else values.double()
        results: torch.Tensor = _Run.apply(floats, plain)[0]
        return results

    return function
