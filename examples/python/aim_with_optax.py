"""Finds the push that makes a puck stop on a mark, by gradient descent through the simulation."""

import jax
import jax.numpy as jnp
import optax

import osculate as osc
import osculate.jax

scene = osc.Scene(1.5, time_step=2e-3, contact={"friction": 0.2})
scene.add_body("ice", osc.plane(), kind="static")
scene.add_body("puck", osc.box([0.08, 0.08, 0.025]), mass=0.17, position=[0, 0, 0.0125])

stop = osculate.jax.rollout(scene, ["puck.velocity.x", "puck.velocity.y"], ["puck.x", "puck.y"])
mark = jnp.array([0.4, 0.3])


@jax.jit
@jax.value_and_grad
def miss(velocity: jax.Array) -> jax.Array:
    """The square of the distance from the mark."""
    return jnp.sum((stop(velocity) - mark) ** 2)


optimiser, velocity = optax.adam(0.05), jnp.array([0.5, 0.1])
state = optimiser.init(velocity)
for iteration in range(120):
    loss, gradient = miss(velocity)
    update, state = optimiser.update(gradient, state)
    velocity = optax.apply_updates(velocity, update)
    if iteration % 20 == 0:
        print(f"iteration {iteration}: {jnp.sqrt(loss):.4f} m from the mark")
print(f"velocity {velocity}, which is a speed of {jnp.linalg.norm(velocity):.4f} m/s")
