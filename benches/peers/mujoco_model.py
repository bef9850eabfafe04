"""Translate a scene into a MuJoCo model and its start state.

A variant is words joined by hyphens, such as `cg-sparse-implicitfast`. With none of them, MuJoCo
uses Newton's method to a tolerance of 1e-2, which leaves forces good to about 2 %, a dense
Jacobian, the elliptic cone, the Euler integrator and no islands. `tight` is MuJoCo's usual
tolerance, 1e-8, and `auto` its own choice of Jacobian.
"""

import warnings

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from mesh_input import Array, Cells, read_mesh, vertex_volumes
from scene_file import ORIGIN, Table, has_soft_body, moving_bodies

# Given for every flex built here, although its elasticity does act.
warnings.filterwarnings("ignore", "flex .* no equality constraints or passive forces")

WORDS = {
    "newton": ("solver", mujoco.mjtSolver.mjSOL_NEWTON),
    "cg": ("solver", mujoco.mjtSolver.mjSOL_CG),
    "dense": ("jacobian", mujoco.mjtJacobian.mjJAC_DENSE),
    "sparse": ("jacobian", mujoco.mjtJacobian.mjJAC_SPARSE),
    "auto": ("jacobian", mujoco.mjtJacobian.mjJAC_AUTO),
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
SOLREF = [4e-3, 1]  # about 1e5 N/m under a body of 0.2 kg, and the stiffest that 2 ms steps allow
# MuJoCo finds contacts only at the start of a step: at 10 ms a soft body sinks 18 mm into a floor.
SOFT_STEP = 5e-3
SOFT_CONTACT = {"solref": [SOFT_STEP, 1], "solimp": [0.99, 0.99, 0.001, 0.5, 2]}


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


def contact(scene: Table, body: Table) -> Table:
    stiffness: Table = SOFT_CONTACT if has_soft_body(scene) else {"solref": SOLREF}
    return stiffness | {"friction": [body["contact"]["friction"], 0, 0]}


def geom(scene: Table, body: Table) -> Table:
    shape = body["shape"]
    match shape["type"]:
        case "plane":
            size = [0, 0, 1]
        case "box":
            size = [edge / 2 for edge in shape["size"]]
        case "sphere" | "capsule" | "cylinder":
            size = [shape["radius"], shape.get("length", 0) / 2, 0]
        case other:
            raise SystemExit(f"unsupported shape: {other}")
    return {
        "type": getattr(mujoco.mjtGeom, f"mjGEOM_{shape['type'].upper()}"),
        "size": size,
        "density": body["density"],
        "mass": body.get("mass"),
        **contact(scene, body),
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


def add_soft(spec: mujoco.MjSpec, scene: Table, body: Table) -> None:
    """A flex of MuJoCo's simplified stable Neo-Hookean, with a body for each vertex."""
    if "pin" in body or any(body["angular_velocity"]):
        raise SystemExit("unsupported: a pinned or spinning soft body")
    points, tets = read_mesh(body["shape"]["file"], "tetra")
    axes = np.array([direction_in(body, axis) for axis in np.eye(3)])
    points = points @ axes.T + body["position"]
    masses = body["density"] * vertex_volumes(points, tets)
    names = [f"{body['name']}_{i}" for i in range(len(points))]
    inertia = {"ipos": [0, 0, 0], "inertia": [1e-9] * 3, "explicitinertial": True}
    for name, point, mass in zip(names, points, masses, strict=True):
        vertex = spec.worldbody.add_body(name=name, pos=point, mass=mass, **inertia)
        for axis in np.eye(3):
            vertex.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis)
    spec.add_flex(
        name=body["name"],
        dim=3,
        radius=0,
        vertbody=names,
        elem=tets.ravel().tolist(),
        young=body["material"]["young"],
        poisson=body["material"]["poisson"],
        elastic3d=1,
        selfcollide=mujoco.mjtFlexSelf.mjFLEXSELF_NONE,
        **contact(scene, body),
    )


def build(scene: Table, variant: str) -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.compiler.degree, spec.memory = False, 2**30
    option = spec.option
    option.timestep = SOFT_STEP if has_soft_body(scene) else scene["simulation"]["time_step"]
    option.gravity = scene["simulation"]["gravity"]
    option.tolerance, option.disableflags = 1e-2, mujoco.mjtDisableBit.mjDSBL_ISLAND.value
    for word in ["newton", "dense", "elliptic", "euler", *variant.split("-")]:
        if word not in WORDS:
            raise SystemExit(f"`{word}` is not one of {', '.join(WORDS)}")
        setattr(option, *WORDS[word])
    option.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET.value  # keeps a blow-up visible

    joints = scene["joint"]
    bodies = {body["name"]: body for body in scene["body"]}
    placed = {"world": ORIGIN}

    def place(inner: str, outer: str) -> mujoco.MjsBody:
        parent, body, quaternion = placed[inner], bodies[outer], np.empty(4)
        mujoco.mju_mulQuat(quaternion, inverse(parent), np.array(body["orientation"], dtype=float))
        position = point_in(parent, body["position"])
        added = spec.body(inner).add_body(name=outer, pos=position, quat=quaternion)
        added.add_geom(**geom(scene, body))
        placed[outer] = body
        return added

    def grow(root: str) -> None:
        for inner, outer, joint in tree(root, joints):
            place(inner, outer)
            add_joint(spec, bodies[outer], joint)

    grow("world")
    for name, body in bodies.items():
        if body["kind"] == "static":
            pose = {"pos": body["position"], "quat": body["orientation"]}
            spec.worldbody.add_geom(**geom(scene, body), **pose)
        elif body["kind"] == "soft":
            add_soft(spec, scene, body)
        elif name not in placed:
            root = middle(name, joints)
            place("world", root).add_freejoint()
            grow(root)
    if not {joint["name"] for joint in joints} <= {joint.name for joint in spec.joints}:
        raise SystemExit("unsupported: a closed loop of joints")
    return spec.compile()


def vertex_bodies(model: mujoco.MjModel, name: str) -> tuple[Cells, Cells]:
    """The bodies that carry a flex, and the three degrees of freedom of each."""
    flex = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_FLEX, name)
    bodies = model.flex_vertbodyid[model.flex_vertadr[flex] :][: model.flex_vertnum[flex]]
    return bodies, model.body_dofadr[bodies, None] + np.arange(3)


def start_state(scene: Table, model: mujoco.MjModel) -> mujoco.MjData:
    data = mujoco.MjData(model)
    for body in moving_bodies(scene):
        velocity, spin = body["velocity"], body["angular_velocity"]
        if body["kind"] == "soft":
            data.qvel[vertex_bodies(model, body["name"])[1]] = velocity
        elif any(velocity) or any(spin):
            if scene["joint"]:
                raise SystemExit("unsupported: a mechanism that starts in motion")
            joint = data.joint(model.body(body["name"]).jntadr[0])
            joint.qvel = [*velocity, *direction_in(body, spin)]
    return data
