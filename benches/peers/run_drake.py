"""Run a scene of rigid bodies with Drake, and print a summary as JSON.

The variants, the fastest first:
  icf      the ICF solver (CENIC at a fixed step), with lagged friction
  lagged   the discrete plant's default; the same equations as `icf`
  similar  the discrete plant with friction that is not lagged
  cenic    ICF with error control; `time_step`, if given, is the longest step
"""

import time
from collections.abc import Callable

import numpy as np
import pydrake.all as drake

import runner
from scene_file import Table, moving_bodies, step_count

LONGEST_STEP = 1e-2  # under error control, as in osculate
# Drake's accuracy bounds a step's error in position, and osculate's its relative error in velocity,
# so equal numbers are not alike. After 0.2 s of the pile of 100, the worst body is 7 mm from a
# tight solve at 1e-4 and 1 mm at 1e-6. That is about the bar that osculate's default must meet.
ACCURACY = 1e-6


def shape_of(shape: Table) -> drake.Shape:
    shapes: dict[str, Callable[[], drake.Shape]] = {
        "plane": drake.HalfSpace,
        "sphere": lambda: drake.Sphere(shape["radius"]),
        "box": lambda: drake.Box(*shape["size"]),
        "cylinder": lambda: drake.Cylinder(shape["radius"], shape["length"]),
        "capsule": lambda: drake.Capsule(shape["radius"], shape["length"]),
        "ellipsoid": lambda: drake.Ellipsoid(*shape["radii"]),
        "convex": lambda: drake.Convex(shape["file"], shape.get("scale", 1.0)),
        "mesh": lambda: drake.Mesh(shape["file"], shape.get("scale", 1.0)),
    }
    return shapes[shape["type"]]()


def pose_of(body: Table) -> drake.RigidTransform:
    q = np.array(body["orientation"], float)
    return drake.RigidTransform(drake.Quaternion(q / np.linalg.norm(q)), body["position"])


def inertia_of(body: Table) -> drake.SpatialInertia:
    solid = drake.CalcSpatialInertia(shape_of(body["shape"]), body["density"])
    mass, unit = body.get("mass", solid.get_mass()), solid.get_unit_inertia()
    if "inertia" in body:
        unit = drake.UnitInertia(*(moment / mass for moment in body["inertia"]))
    return drake.SpatialInertia(mass, solid.get_com(), unit)


def properties_of(body: Table) -> drake.ProximityProperties:
    contact, properties = body["contact"], drake.ProximityProperties()
    mu, resolution = contact["friction"], contact.get("resolution", 0.02)
    drake.AddContactMaterial(
        properties=properties,
        dissipation=contact["dissipation"],
        friction=drake.CoulombFriction(contact.get("static_friction", mu), mu),
        # The scene gives the pair's stiffness; Drake puts two springs in series.
        point_stiffness=2 * contact["stiffness"] if contact["model"] == "point" else None,
    )
    if contact["model"] == "hydroelastic":
        if contact.get("rigid") or body["shape"]["type"] == "plane":
            drake.AddRigidHydroelasticProperties(resolution, properties)
        else:
            drake.AddCompliantHydroelasticProperties(resolution, contact["modulus"], properties)
    return properties


def add_body(plant: drake.MultibodyPlant, body: Table) -> None:
    name, shape = body["name"], shape_of(body["shape"])
    if body["kind"] == "static":
        link, pose = plant.world_body(), pose_of(body)
    else:
        link, pose = plant.AddRigidBody(name, inertia_of(body)), drake.RigidTransform()
    plant.RegisterCollisionGeometry(link, pose, shape, name, properties_of(body))


def use_cenic(simulator: drake.Simulator, simulation: Table, error_control: bool) -> None:
    step = simulation.get("time_step", LONGEST_STEP)
    stepping = drake.SimulatorConfig(
        integration_scheme="cenic",
        max_step_size=step,
        accuracy=simulation.get("accuracy", ACCURACY if error_control else 1e-3),
        use_error_control=error_control,
    )
    drake.ApplySimulatorConfig(stepping, simulator)
    if not error_control:  # looser than the defaults (1e-8 both), for speed
        solver = drake.IcfSolverParameters(
            min_tolerance=0.05 * step,  # about 1 % of a step's gravity impulse
            linesearch_tolerance=1e-2,  # 1e-1 fails on a pile
            max_iterations=1000,
        )
        simulator.get_mutable_integrator().SetSolverParameters(solver)


def build(scene: Table, variant: str) -> tuple[drake.Simulator, drake.MultibodyPlant]:
    """An initialised simulator and its plant."""
    simulation, contact = scene["simulation"], scene["contact"]
    if contact["model"] not in ("point", "hydroelastic"):
        raise SystemExit(f"unsupported contact model: {contact['model']}")
    if scene["joint"] or any(body["kind"] != "rigid" for body in moving_bodies(scene)):
        raise SystemExit("unsupported: joints, and soft or scripted bodies")
    if variant != "cenic" and "time_step" not in simulation:
        raise SystemExit(f"`{variant}` needs a time_step")
    discrete = variant not in ("icf", "cenic")
    builder = drake.DiagramBuilder()
    config = drake.MultibodyPlantConfig(
        time_step=simulation["time_step"] if discrete else 0.0,
        discrete_contact_approximation=variant if discrete else "lagged",
        contact_model="point" if contact["model"] == "point" else "hydroelastic_with_fallback",
        stiction_tolerance=contact.get("stiction_velocity", 1e-4),
        use_sampled_output_ports=False,
    )
    plant, _ = drake.AddMultibodyPlant(config, builder)
    plant.mutable_gravity_field().set_gravity_vector(simulation["gravity"])
    for body in scene["body"]:
        add_body(plant, body)
    plant.Finalize()

    simulator = drake.Simulator(builder.Build())
    context = plant.GetMyMutableContextFromRoot(simulator.get_mutable_context())
    for body in moving_bodies(scene):
        link = plant.GetBodyByName(body["name"])
        twist = drake.SpatialVelocity(body["angular_velocity"], body["velocity"])
        plant.SetFreeBodyPose(context, link, pose_of(body))
        plant.SetFreeBodySpatialVelocity(context, link, twist)
    if not discrete:
        use_cenic(simulator, simulation, error_control=variant == "cenic")
    simulator.Initialize()
    return simulator, plant


def state_of(link: drake.RigidBody, context: drake.Context) -> Table:
    pose, twist = link.EvalPoseInWorld(context), link.EvalSpatialVelocityInWorld(context)
    return {
        "position": pose.translation().tolist(),
        "orientation": pose.rotation().ToQuaternion().wxyz().tolist(),
        "velocity": twist.translational().tolist(),
        "angular_velocity": twist.rotational().tolist(),
    }


def run(scene: Table, threads: int, variant: str) -> Table:
    """Drake steps rigid bodies on one thread."""
    simulator, plant = build(scene, variant)
    end = scene["simulation"]["duration"] * (1 - 1e-10)  # or rounding adds a tiny last step
    started = time.perf_counter()
    simulator.AdvanceTo(end)
    seconds = time.perf_counter() - started

    root, step = simulator.get_context(), plant.time_step()
    context = plant.GetMyContextFromRoot(root)
    names = [body["name"] for body in moving_bodies(scene)]
    return {
        "time": round(root.get_time(), 8),
        "steps": step_count(scene, step)
        if step
        else simulator.get_integrator().get_num_steps_taken(),
        "step_seconds": seconds,
        "bodies": {name: state_of(plant.GetBodyByName(name), context) for name in names},
    }


if __name__ == "__main__":
    runner.main(run, __doc__, ["icf", "lagged", "similar", "cenic"])
