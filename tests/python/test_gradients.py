"""JAX's and PyTorch's derivatives against finite differences."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import osculate as osc
import osculate.jax
import osculate.torch

PATHS = ["contact.friction", "cube.velocity.x", "cube.mass"]
VALUES = np.array([0.3, 1.1, 0.4])
COLUMNS = ["cube.x", "cube.z", "cube.wy"]


@pytest.fixture
def toss():
    """A cube that lands on an edge and tumbles."""
    contact = {"stiffness": 1e4, "dissipation": 2}
    scene = osc.Scene(0.25, time_step=1e-3, tolerance=1e-12, contact=contact)
    scene.add_body("floor", osc.plane(), kind="static")
    pose = {"position": [0, 0, 0.1], "orientation": [1, 0.05, 0.15, 0]}
    return scene.add_body("cube", osc.box([0.1] * 3), mass=0.4, **pose)


def differences(function):
    changes = 1e-6 * np.eye(len(VALUES))
    return np.stack([(function(VALUES + c) - function(VALUES - c)) / 2e-6 for c in changes], -1)


@pytest.mark.parametrize("times", [None, [0.1, 0.2, 0.25]])
def test_jax(toss, times):
    expected = differences(osc.Rollout(toss, PATHS, COLUMNS, times))
    assert abs(expected).min(axis=-1).max() > 1e-2
    with jax.enable_x64():
        run = osculate.jax.rollout(toss, PATHS, COLUMNS, times)
        for jacobian in [jax.jacfwd, jax.jacrev]:
            assert np.asarray(jax.jit(jacobian(run))(VALUES)) == pytest.approx(
                expected, rel=1e-4, abs=1e-6
            )

        def loss(values):
            return jnp.sum(run(values) ** 2)

        assert np.asarray(jax.grad(loss)(VALUES)) == pytest.approx(
            np.asarray(differences(loss)), rel=1e-4
        )
        batch = np.stack([VALUES, 1.1 * VALUES])
        assert np.allclose(jax.vmap(jax.grad(loss))(batch)[1], jax.grad(loss)(batch[1]), rtol=1e-12)
        assert np.array_equal(run(batch)[1], run(batch[1]))


def test_jax_in_single_precision(slide):
    run = osculate.jax.rollout(slide, "contact.friction", "block.x")
    slope = jax.grad(lambda friction: run(friction)[0])(0.4)
    assert slope.dtype == jnp.float32
    assert slope == pytest.approx(-1 / (2 * 0.4**2 * 9.81), rel=0.01)


@pytest.mark.parametrize("times", [None, [0.1, 0.25]])
@pytest.mark.parametrize("values", [VALUES, np.stack([VALUES, 1.1 * VALUES])], ids=["one", "batch"])
def test_torch(toss, times, values):
    run = osculate.torch.rollout(toss, PATHS, COLUMNS, times)
    assert torch.autograd.gradcheck(run, torch.tensor(values, requires_grad=True))


def test_bad_values_raise(toss):
    run = osculate.torch.rollout(toss, PATHS, COLUMNS)
    with pytest.raises(osc.InputError, match=r"cube\.mass"):
        run(torch.tensor([0.3, 1, -1.0]))
    with pytest.raises(osc.InputError, match="no column"):
        osc.Rollout(toss, PATHS, "cube.height")


def test_torch_has_transforms_but_no_second_derivatives(toss):
    run, values = osculate.torch.rollout(toss, PATHS, "cube.x"), torch.tensor(VALUES)
    slopes = torch.vmap(torch.func.grad(lambda x: run(x)[0]))(torch.stack([values, values]))
    expected = differences(osc.Rollout(toss, PATHS, "cube.x"))[0]
    assert slopes[1].numpy() == pytest.approx(expected, rel=1e-4)
    with pytest.raises(NotImplementedError, match="second"):
        torch.autograd.functional.hessian(lambda x: run(x).sum() + (x**2).sum(), values)
