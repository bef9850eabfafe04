"""Run a dent-2d scene (one soft block, one scripted ball) with SimKit's energies and Newton solver.

`default` is the tutorial's solver set-up. `fastest` starts Newton from the inertial prediction and
skips the eigenvalue clamp; a step that does not converge that way is redone as in `default`.
"""

import os

# SimKit is serial, and idle BLAS threads only slow it.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import time

import numpy as np
import simkit
from scipy import sparse
from simkit import energies
from simkit.dirichlet_penalty import dirichlet_penalty
from simkit.solvers import newton_solver

import runner
from mesh_input import Array, read_mesh, vertices_within
from scene_file import Table, step_count

MAX_ITERATIONS = 100
TOLERANCE = 1e-6


class StepEnergy:
    """What one backward Euler step minimises, over a column of interleaved x, y coordinates."""

    def __init__(self, block: Table, ball: Table, time_step: float) -> None:
        points, triangles = read_mesh(block["shape"]["file"], "triangle")
        points = points[:, :2] + block["position"][:2]
        self.rest = points.reshape(-1, 1)
        self.masses = simkit.massmatrix(points, triangles, rho=block["density"])
        self.inertia = sparse.kron(self.masses, sparse.eye(2)).tocsc() / time_step**2

        # SimKit's second constant multiplies (J - 1)^2 / 2 directly, so it is lambda + mu.
        mu, lam = simkit.ympr_to_lame(block["material"]["young"], block["material"]["poisson"])
        jacobian = simkit.deformation_jacobian(points, triangles)
        self.material = (jacobian, mu, lam + mu, simkit.volume(points, triangles))

        (pin,) = block["pin"]
        held = vertices_within(points, pin["min"], pin["max"])
        self.pin, _ = dirichlet_penalty(held, points[held], len(points), pin["stiffness"])

        self.stiffness, self.radius = block["contact"]["stiffness"], ball["shape"]["radius"]
        self.centre, self.free_flight, self.clamp = np.zeros(2), self.rest, True

    def contact(self, x: Array) -> tuple[Array, float, Array, float, sparse.spmatrix]:
        return x.reshape(-1, 2), self.stiffness, self.centre, self.radius, self.masses

    def value(self, x: Array) -> float:
        lag, stretch = x - self.free_flight, x - self.rest
        return float(
            0.5 * (np.vdot(lag, self.inertia @ lag) + np.vdot(stretch, self.pin @ stretch))
            + energies.macklin_mueller_neo_hookean_energy_x(x.reshape(-1, 2), *self.material)
            + energies.contact_springs_sphere_energy(*self.contact(x))
        )

    def gradient(self, x: Array) -> Array:
        return np.asarray(
            self.inertia @ (x - self.free_flight)
            + self.pin @ (x - self.rest)
            + energies.macklin_mueller_neo_hookean_gradient_x(x.reshape(-1, 2), *self.material)
            + energies.contact_springs_sphere_gradient(*self.contact(x))
        )

    def hessian(self, x: Array) -> sparse.spmatrix:
        elastic = energies.macklin_mueller_neo_hookean_hessian_x(
            x.reshape(-1, 2), *self.material, psd=self.clamp
        )
        contact = energies.contact_springs_sphere_hessian(*self.contact(x))
        hessian: sparse.spmatrix = self.inertia + self.pin + elastic + contact
        return hessian

    def minimise(self, start: Array, clamp: bool) -> tuple[Array, int, bool]:
        """The minimiser, the iterations taken, and whether the last Newton step was small."""
        self.clamp = clamp
        x, info = newton_solver(
            start,
            self.value,
            self.gradient,
            self.hessian,
            tolerance=TOLERANCE,
            max_iter=MAX_ITERATIONS,
            return_info=True,
        )
        return x, len(info["dx"]), bool(np.linalg.norm(info["dx"][-1]) < 10 * TOLERANCE)


def run(scene: Table, threads: int, variant: str) -> Table:
    simulation = scene["simulation"]
    bodies = {body["kind"]: body for body in scene["body"]}
    block, ball, h = bodies["soft"], bodies["scripted"], simulation["time_step"]
    energy, steps = StepEnergy(block, ball, h), step_count(scene, h)
    gravity = np.resize(simulation["gravity"], energy.rest.shape)
    times = [key["time"] for key in ball["path"]]
    track = np.array([key["position"] for key in ball["path"]]).T
    x, velocity = energy.rest, np.zeros_like(energy.rest)
    iterations, unconverged, displacement = 0, 0, 0.0

    started = time.perf_counter()
    for step in range(1, steps + 1):
        energy.centre = np.array([np.interp(step * h, times, axis) for axis in track])
        energy.free_flight = x + h * velocity + h * h * gravity
        attempts = [(x + h * velocity, False), (x, True)] if variant == "fastest" else [(x, True)]
        for start, clamp in attempts:
            moved, taken, converged = energy.minimise(start, clamp)
            iterations += taken
            if converged:
                break
        unconverged += not converged
        x, velocity = moved, (moved - x) / h
        displacement = max(displacement, float(np.abs(x - energy.rest).max()))
    finished = time.perf_counter()

    centre = np.average(x.reshape(-1, 2), axis=0, weights=energy.masses.diagonal())
    return {
        "time": steps * h,
        "steps": steps,
        "step_seconds": finished - started,
        "newton_iterations": iterations,
        "unconverged_steps": unconverged,
        "bodies": {block["name"]: {"position": centre.tolist(), "max_displacement": displacement}},
    }


if __name__ == "__main__":
    runner.main(run, __doc__, ["default", "fastest"])
