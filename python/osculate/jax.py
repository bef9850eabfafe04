"""A run as a JAX function. It needs `pip install "osculate[jax]"`."""

from collections.abc import Callable, Iterable

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike as JaxLike
from numpy.typing import ArrayLike

from .errors import InputError
from .rollout import Rollout
from .scene import Scene


def rollout(
    scene: Scene,
    paths: str | Iterable[str],
    columns: str | Iterable[str],
    times: ArrayLike | None = None,
) -> Callable[[JaxLike], jax.Array]:
    """An `osculate.Rollout` that `jax.grad`, `jvp`, `jit` and `vmap` take.

    It has first derivatives alone. It runs on the CPU in double precision, and rounds its results
    to the precision of its argument.
    """
    plain = Rollout(scene, paths, columns, times)

    def like(values: jax.Array, *last: int) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct((*plain.shape, *last), values.dtype)  # type: ignore[no-untyped-call]

    @jax.custom_jvp
    def run(values: jax.Array) -> jax.Array:
        def results(given: ArrayLike) -> ArrayLike:
            return plain(given).astype(values.dtype)

        array: jax.Array = jax.pure_callback(
            results, like(values), values, vmap_method="broadcast_all"
        )
        return array

    @run.defjvp
    def _(primals: tuple[jax.Array], tangents: tuple[jax.Array]) -> tuple[jax.Array, jax.Array]:
        (values,), (change,) = primals, tangents

        def both(given: ArrayLike) -> tuple[ArrayLike, ...]:
            return tuple(np.asarray(part, values.dtype) for part in plain.with_jacobian(given))

        shapes = like(values), like(values, len(plain.paths))
        results, jacobian = jax.pure_callback(both, shapes, values, vmap_method="broadcast_all")
        return results, jnp.matmul(jacobian, change, precision="highest")

    def function(values: JaxLike) -> jax.Array:
        array = jnp.atleast_1d(jnp.asarray(values))
        if array.shape[-1] != len(plain.paths):
            raise InputError(f"the values have the shape {array.shape}, but are for {plain.paths}")
        each: Callable[[jax.Array], jax.Array] = run
        for _ in array.shape[:-1]:
            each = jax.vmap(each)
        return each(array.astype(jnp.result_type(array, jnp.float32, float)))

    return function
