"""A run as a PyTorch function. It needs `pip install "osculate[torch]"`."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from numpy.typing import ArrayLike
from torch.autograd.function import once_differentiable

from .rollout import Rollout
from .scene import Scene


class _Run(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: torch.Tensor, plain: Rollout) -> torch.Tensor:
        results, jacobian = plain.with_jacobian(values.detach().double().cpu().numpy())
        context.axes = len(plain.shape)
        context.save_for_backward(torch.from_numpy(jacobian).to(values))
        return torch.from_numpy(results).to(values)

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        (jacobian,) = context.saved_tensors
        return (gradient[..., None] * jacobian).sum(list(range(-1 - context.axes, -1))), None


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

    def function(values: torch.Tensor) -> torch.Tensor:
        values = torch.atleast_1d(values if values.is_floating_point() else values.double())  # type: ignore[no-untyped-call]
        if not (values.requires_grad and torch.is_grad_enabled()):
            return torch.from_numpy(plain(values.detach().double().cpu().numpy())).to(values)
        results: torch.Tensor = _Run.apply(values, plain)
        return results

    return function
