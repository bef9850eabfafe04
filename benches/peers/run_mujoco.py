"""Run a scene of rigid bodies and joints with MuJoCo, and print a summary as JSON.

A variant is words joined by hyphens, such as `cg-sparse-implicitfast`. With none of them, MuJoCo
uses Newton's method to a tolerance of 1e-2, a dense Jacobian, the elliptic cone, the Euler
integrator and no islands. `tight` is MuJoCo's usual tolerance, 1e-8.
"""

import argparse
import json
import time
import tomllib
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from mujoco import rollout
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Table = dict[str, Any]

WORDS = {
    "newton": ("solver", mujoco.mjtSolver.mjSOL_NEWTON),
    "cg": ("solver", mujoco.mjtSolver.mjSOL_CG),
    "dense": ("jacobian", mujoco.mjtJacobian.mjJAC_DENSE),
    "sparse": ("jacobian", mujoco.mjtJacobian.mjJAC_SPARSE),
    "elliptic": ("cone", mujoco.mjtCone.mjCONE_ELLIPTIC),
    "pyramidal": ("cone", mujoco.mjtCone.mjCONE_PYRAMIDAL),
    "euler": ("integrator", mujoco.mjtIntegrator.mjINT_EULER),
    "implicitfast": ("integrator", mujoco.mjtIntegrator.mjINT_IMPLICITFAST),
    "discrete": ("integrator", mujoco.mjtIntegrator.mjINT_DISCRETE),
    "islands": ("disableflags", 0),
    "tight": ("tolerance", 1e-8),
}
JOINTS = {
    "revolute": mujoco.mjtJoint.mjJNT_HINGE,
    "prismatic": mujoco.mjtJoint.mjJNT_SLIDE,
    "ball": mujoco.mjtJoint.mjJNT_BALL,
}
ORIGIN = {"position": [0.0, 0.0, 0.0], "orientation": [1.0, 0.0, 0.0, 0.0]}
SOLREF = [4e-3, 1]  # about 1e5 N/m under a body of 0.2 kg, and the stiffest that 2 ms steps allow


def inverse(body: Table) -> Array:
    """The quaternion that takes the world's frame to the body's at the start."""
    quaternion: Array = np.multiply(body["orientation"], [1, -1, -1, -1])
    return quaternion / float(np.linalg.norm(quaternion))


def direction_in(body: Table, direction: ArrayLike) -> Array:
    local = np.empty(3)
    mujoco.mju_rotVecQuat(local, np.asarray(direction, dtype=float), inverse(body))
    return local


def point_in(body: Table, point: ArrayLike) -> Array:
    return direction_in(body, np.subtract(point, body["position"]))


def geom(body: Table, friction: float) -> Table:
    shape = body["shape"]
    match shape["type"]:
        case "plane":
            size = [0, 0, 1]
        case "box":
            size = [edge / 2 for edge in shape["size"]]
        case "capsule":
            size = [shape["radius"], shape["length"] / 2, 0]
        case other:
            raise SystemExit(f"unsupported shape: {other}")
    return {
        "type": getattr(mujoco.mjtGeom, f"mjGEOM_{shape['type'].upper()}"),
        "size": size,
        "density": body.get("density", 1000),
        "mass": body.get("mass"),
        "friction": [friction, 0, 0],
        "solref": SOLREF,
    }


def tree(root: str, joints: list[Table]) -> list[tuple[str, str, Table]]:
    """(inner body, outer body, joint), breadth first from the root."""
    reached, edges = [root], []
    for inner in reached:
        for joint in joints:
            outer = {joint["parent"]: joint["child"], joint["child"]: joint["parent"]}.get(inner)
            if outer and outer not in reached:
                reached.append(outer)
                edges.append((inner, outer, joint))
    return edges


def middle(name: str, joints: list[Table]) -> str:
    """The body halfway along a mechanism. As the root it gives the sparsest mass matrix."""
    if not (edges := tree(name, joints)):
        return name
    edges = tree(edges[-1][1], joints)
    inward, path = {outer: inner for inner, outer, _ in edges}, [edges[-1][1]]
    while path[-1] in inward:
        path.append(inward[path[-1]])
    return path[len(path) // 2]


def add_joint(spec: mujoco.MjSpec, body: Table, joint: Table) -> None:
    if joint["type"] not in JOINTS:
        raise SystemExit(f"unsupported joint: {joint['type']}")
    sign = 1 if joint["child"] == body["name"] else -1
    spec.body(body["name"]).add_joint(
        name=joint["name"],
        type=JOINTS[joint["type"]],
        pos=point_in(body, joint["anchor"]),
        axis=sign * direction_in(body, joint.get("axis", [0, 0, 1])),
        range=joint.get("limits"),
        damping=joint.get("damping", 0),
        solref_limit=SOLREF,
    )
    if drive := joint.get("drive"):
        actuator = spec.add_actuator(
            name=joint["name"], trntype=mujoco.mjtTrn.mjTRN_JOINT, target=joint["name"]
        )
        actuator.biastype = mujoco.mjtBias.mjBIAS_AFFINE
        actuator.biasprm[:3] = [0, -drive["stiffness"], -drive["damping"]]
        actuator.forcerange = [-drive["max_force"], drive["max_force"]]


def build(scene: Table, variant: str) -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    option = spec.option
    option.timestep = scene["simulation"]["time_step"]
    option.gravity = scene["simulation"].get("gravity", [0, 0, -9.81])
    option.tolerance, option.disableflags = 1e-2, mujoco.mjtDisableBit.mjDSBL_ISLAND.value
    for word in ["newton", "dense", "elliptic", "euler", *variant.split("-")]:
        setattr(option, *WORDS[word])
    option.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET.value  # keeps a blow-up visible

    joints, friction = scene.get("joint", []), scene["contact"]["friction"]
    bodies = {body["name"]: ORIGIN | body for body in scene["body"]}
    placed = {"world": ORIGIN}

    def place(inner: str, outer: str) -> mujoco.MjsBody:
        parent, body, quaternion = placed[inner], bodies[outer], np.empty(4)
        mujoco.mju_mulQuat(quaternion, inverse(parent), np.array(body["orientation"], dtype=float))
        position = point_in(parent, body["position"])
        added = spec.body(inner).add_body(name=outer, pos=position, quat=quaternion)
        added.add_geom(**geom(body, friction))
        placed[outer] = body
        return added

    def grow(root: str) -> None:
        for inner, outer, joint in tree(root, joints):
            place(inner, outer)
            add_joint(spec, bodies[outer], joint)

    grow("world")
    for name, body in bodies.items():
        if body.get("kind") == "static":
            pose = {"pos": body["position"], "quat": body["orientation"]}
            spec.worldbody.add_geom(**geom(body, friction), **pose)
        elif name not in placed:
            root = middle(name, joints)
            place("world", root).add_freejoint()
            grow(root)
    if not {joint["name"] for joint in joints} <= {joint.name for joint in spec.joints}:
        raise SystemExit("unsupported: a closed loop of joints")
    return spec.compile()


def controls(scene: Table, model: mujoco.MjModel, steps: int) -> Array:
    """For each step and drive, the part of its force that does not depend on the state."""
    times = np.arange(steps + 1) * model.opt.timestep
    forces = np.zeros((steps, model.nu))
    for joint in scene.get("joint", []):
        if drive := joint.get("drive"):
            path = drive["target"]
            path = path if isinstance(path, list) else [{"time": 0, "value": path}]
            target = np.interp(times, [p["time"] for p in path], [p["value"] for p in path])
            rate = np.diff(target) / model.opt.timestep
            column = model.actuator(joint["name"]).id
            forces[:, column] = drive["stiffness"] * target[:-1] + drive["damping"] * rate
    return forces


def timed(model: mujoco.MjModel, forces: Array) -> float:
    """The seconds that MuJoCo takes for all the steps, in one call that records nothing."""
    data, physics = mujoco.MjData(model), mujoco.mjtState.mjSTATE_FULLPHYSICS
    start = np.empty((1, mujoco.mj_stateSize(model, physics)))
    mujoco.mj_getState(model, data, start[0], physics)
    with rollout.Rollout(nthread=0) as pool:
        started = time.perf_counter()
        if model.nu:
            pool.rollout([model], [data], start, forces[None], nstep=len(forces), skip_checks=True)
        else:
            mujoco.mj_step(model, data, nstep=len(forces))
        return time.perf_counter() - started


def final_state(model: mujoco.MjModel, data: mujoco.MjData, index: int) -> Table:
    twist = np.empty(6)
    mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_BODY, index, twist, 0)
    return {
        "position": data.xpos[index].tolist(),
        "orientation": data.xquat[index].tolist(),
        "velocity": twist[3:].tolist(),
        "angular_velocity": twist[:3].tolist(),
    }


def run(scene: Table, variant: str) -> Table:
    started = time.perf_counter()
    model = build(scene, variant)
    data = mujoco.MjData(model)
    steps = round(scene["simulation"]["duration"] / model.opt.timestep)
    forces = controls(scene, model, steps)
    setup_seconds = time.perf_counter() - started

    # The results come from a run of their own, so that looking at each step costs MuJoCo nothing.
    penetration = 0.0
    for force in forces:
        data.ctrl = force
        mujoco.mj_step(model, data)
        penetration = max(penetration, -data.contact.dist.min(initial=0.0))
        if data.warning.number.any():
            raise SystemExit("MuJoCo raised a warning, so the run does not count")
    mujoco.mj_forward(model, data)
    return {
        "time": steps * model.opt.timestep,
        "steps": steps,
        "setup_seconds": setup_seconds,
        "step_seconds": timed(model, forces),
        "max_penetration": penetration,
        "bodies": {model.body(i).name: final_state(model, data, i) for i in range(1, model.nbody)},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path)
    parser.add_argument("--variant", default="newton", help=f"of the words {', '.join(WORDS)}")
    args = parser.parse_args()
    if unknown := set(args.variant.split("-")) - set(WORDS):
        parser.error(f"unknown in the variant: {', '.join(sorted(unknown))}")
    mujoco.set_mju_user_warning(lambda _: None)  # counted in `run`; otherwise logged to a file
    print(json.dumps(run(tomllib.loads(args.scene.read_text()), args.variant)))


if __name__ == "__main__":
    main()
