"""Run a scene of `penalty` contact with SuperDex Physics, and print a summary as JSON.

`default` changes no setting. The other variants solve the same equations further, and `reference`
is the tight solve. `newton_iterations` adds up each step's slowest island.
"""

import importlib
import os
import time
from types import ModuleType
from typing import Any

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

import runner
from mesh_input import Array, read_mesh, vertex_volumes, vertices_within
from scene_file import Table, has_soft_body, step_count

# Each variant's Newton iteration limit and tolerance.
VARIANTS = {
    "default": (4, 1e-3),
    "quick": (8, 1e-3),
    "converged": (50, 1e-3),
    "reference": (100, 1e-6),
}
INTEGRATORS = {
    "backward-euler": "BACKWARD_EULER",
    "bdf2": "BDF2",
    "sdirk2": "DIRK22",
    "midpoint": "SYMPLECTIC_DIRK12",
}
CONTACT_FIELDS = {
    "stiffness": "penalty_coefficient",
    "smoothing": "penalty_smoothing_half_distance",
    "threshold": "penalty_threshold_default",
    "dissipation": "normal_viscous_damping_coefficient",
    "friction": "coulomb_friction_coefficient",
    "viscous_friction": "viscous_friction_coefficient",
    "stiction_velocity": "friction_falloff_vel",
}


def placement(sdp: ModuleType, body: Table) -> Table:
    """The arguments that rigid and soft actors share."""
    contact = dict(body["contact"])
    if contact.pop("model") != "penalty":
        raise SystemExit("SuperDex has the `penalty` contact model only")
    w, x, y, z = body["orientation"]
    return {
        "name": body["name"],
        "world_from_local": sdp.TransformRT(sdp.Quaternion(x, y, z, w), body["position"]),
        "contact": sdp.ContactParams(**{CONTACT_FIELDS[k]: v for k, v in contact.items()}),
    }


def to_world(actor: Any, points: Array) -> Array:
    root = actor.get_root_transform()
    turned = Rotation.from_quat(root.rotation.tolist()).apply(points)
    return np.asarray(turned + np.array(list(root.translation)))


def rigid_shape(sdp: ModuleType, shape: Table) -> tuple[Any, Any]:
    """A shape, and the cheapest collider that fits it. Only a plane can do without a mesh."""
    match shape["type"]:
        case "plane":
            return sdp.create_plane_shape([0, 0, 1], 0), sdp.ColliderType.PLANE
        case "box":
            mesh, collider = trimesh.creation.box(shape["size"]), sdp.ColliderType.BOX
        case "sphere":
            mesh, collider = trimesh.creation.icosphere(3, shape["radius"]), sdp.ColliderType.SPHERE
        case "mesh":
            mesh, collider = trimesh.load_mesh(shape["file"], process=False), sdp.ColliderType.SDF
        case other:
            raise SystemExit(f"the shape `{other}` is not covered")
    faces = mesh.faces.astype(np.int32)
    return sdp.create_tri_mesh_shape(mesh.vertices.ravel(), faces.ravel()), collider


class Rigid:
    def __init__(self, sdp: ModuleType, world: Any, body: Table, shapes: Table) -> None:
        key = str(body["shape"])  # equal shapes share one distance grid
        if key not in shapes:
            shapes[key] = rigid_shape(sdp, body["shape"])
        args = placement(sdp, body) | dict(
            zip(("shape", "collider_type"), shapes[key], strict=True)
        )
        if body["kind"] == "static":
            self.actor = world.create_rigid_actor(is_static=True, **args)
            return
        if body["shape"]["type"] == "sphere":  # the true sphere's inertia, not the mesh's
            radius = body["shape"]["radius"]
            mass = body.get("mass", body["density"] * 4 / 3 * np.pi * radius**3)
            i = 0.4 * mass * radius**2
            args |= {"mass": mass, "center_of_mass": [0, 0, 0]}
            args |= {"moment_of_inertia": [i, 0, 0, i, 0, i]}
        else:
            args |= {"mass": body["mass"]} if "mass" in body else {"density": body["density"]}
        self.actor = world.create_rigid_actor(**args)
        self.actor.set_velocity(body["velocity"], body["angular_velocity"])

    def summary(self, time_step: float) -> Table:
        root = self.actor.get_root_transform()
        x, y, z, w = root.rotation.tolist()
        return {
            "position": list(root.translation),
            "orientation": [w, x, y, z],
            "velocity": list(self.actor.get_linear_velocity()),
            "angular_velocity": list(self.actor.get_angular_velocity()),
        }


class Soft:
    def __init__(self, sdp: ModuleType, world: Any, body: Table) -> None:
        given = body["material"]
        if given["model"] != "stable-neo-hookean":
            raise SystemExit(f"the material `{given['model']}` is not covered")
        elasticity = sdp.NeoHookeanMaterialParams(
            youngs_modulus=given["young"], poisson_ratio=given["poisson"]
        )
        material = sdp.SoftMaterialParams(neo_hookean=elasticity, density=body["density"])
        self.rest, tets = read_mesh(body["shape"]["file"], "tetra")
        shape = sdp.create_tet_mesh_shape(self.rest.ravel(), tets.astype(np.int32).ravel())
        self.actor = world.create_soft_actor(shape=shape, material=material, **placement(sdp, body))
        self.actor.set_velocity(body["velocity"], body["angular_velocity"])

        self.start = self.before = self.now = to_world(self.actor, self.rest)
        self.max_displacement = 0.0
        for pin in body.get("pin", []):
            held = vertices_within(self.start, pin["min"], pin["max"])
            self.actor.add_boundary_condition_nodes_world(
                held.astype(np.int32), self.start[held].ravel()
            )
        volumes = vertex_volumes(self.rest, tets)
        self.mass_shares = volumes / volumes.sum()

    def track(self) -> None:
        """Call once a step."""
        local = self.rest + np.reshape(self.actor.get_displacements(), (-1, 3))
        self.before, self.now = self.now, to_world(self.actor, local)
        self.max_displacement = max(self.max_displacement, np.abs(self.now - self.start).max())

    def summary(self, time_step: float) -> Table:
        """The velocity is the last step's mean, which is exactly backward Euler's."""
        return {
            "position": (self.mass_shares @ self.now).tolist(),
            "velocity": (self.mass_shares @ (self.now - self.before) / time_step).tolist(),
            "max_displacement": self.max_displacement,
        }


def create_world(sdp: ModuleType, simulation: Table, variant: str, pile: bool) -> Any:
    world = sdp.create_scene("benchmark")
    world.set_gravity(simulation["gravity"])
    solver = world.get_solver_params()
    integrator = INTEGRATORS[simulation.get("integrator", "backward-euler")]
    solver.integration_method = getattr(sdp.IntegrationMethod, integrator)
    newton = solver.non_linear_solver
    if variant != "default":  # the same equations, solved in fewer iterations
        newton.max_iter, newton.abs_tol = VARIANTS[variant]
        newton.line_search_type = sdp.LineSearchType.ARMIJO
        solver.experimental_eval.fitted_saturation_hessian.contact_friction = False
    if variant == "reference":
        newton.rel_tol, solver.linear_solver.abs_tol = 0.0, 1e-16
    solver.experimental_eval.explicit_normals = pile
    world.set_solver_params(solver)
    return world


def run(scene: Table, threads: int, variant: str) -> Table:
    # Rigid piles meet the tolerance only in fp64 and with friction normals from the step's start.
    pile = not has_soft_body(scene) and variant in ("converged", "reference")
    double = pile or variant == "reference"
    os.environ["SUPERDEX_PRECISION"] = "fp64" if double else "fp32"  # read once, on import
    sdp = importlib.import_module("superdex.physics")
    sdp.initialize(num_worker_threads=threads if threads > 1 else 0)
    simulation = scene["simulation"]
    time_step = simulation["time_step"]
    steps = step_count(scene, time_step)

    world = create_world(sdp, simulation, variant, pile)
    shapes: Table = {}
    bodies = [
        Soft(sdp, world, body) if body["kind"] == "soft" else Rigid(sdp, world, body, shapes)
        for body in scene["body"]
    ]
    world.step(0.0)  # moves nothing, but waits for distance grids that workers are still building
    moving = [body for body in bodies if not body.actor.is_static()]

    step_seconds, iterations, unconverged = 0.0, 0, 0
    for _ in range(steps):
        began = time.perf_counter()
        world.step(time_step)
        step_seconds += time.perf_counter() - began
        stats = world.get_solver_stats()
        iterations += stats.max_non_linear_iters
        unconverged += stats.convergence_status != sdp.ConvergenceStatus.CONVERGED
        for body in moving:
            if isinstance(body, Soft):
                body.track()

    states = {body.actor.get_name(): body.summary(time_step) for body in moving}
    sdp.shutdown()
    return {
        "time": steps * time_step,
        "steps": steps,
        "step_seconds": step_seconds,
        "newton_iterations": iterations,
        "unconverged_steps": unconverged,
        "bodies": states,
    }


if __name__ == "__main__":
    runner.main(run, __doc__, list(VARIANTS))
