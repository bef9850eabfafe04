"""Run a scene with MuJoCo, and print a summary as JSON. mujoco_model.py lists the variants."""

import time

import mujoco
import numpy as np
from mujoco import rollout

import runner
from mesh_input import Array
from mujoco_model import build, start_state, vertex_bodies
from scene_file import Table, moving_bodies, step_count


def controls(scene: Table, model: mujoco.MjModel, steps: int) -> Array:
    """For each step and drive, the part of its force that does not depend on the state."""
    times = np.arange(steps + 1) * model.opt.timestep
    forces = np.zeros((steps, model.nu))
    for joint in scene["joint"]:
        if drive := joint.get("drive"):
            path = drive["target"]
            path = path if isinstance(path, list) else [{"time": 0, "value": path}]
            target = np.interp(times, [p["time"] for p in path], [p["value"] for p in path])
            rate = np.diff(target) / model.opt.timestep
            column = model.actuator(joint["name"]).id
            forces[:, column] = drive["stiffness"] * target[:-1] + drive["damping"] * rate
    return forces


def timed(model: mujoco.MjModel, data: mujoco.MjData, forces: Array) -> float:
    """The seconds that MuJoCo takes for all the steps, in one call that records nothing."""
    physics = mujoco.mjtState.mjSTATE_FULLPHYSICS
    start = np.empty((1, mujoco.mj_stateSize(model, physics)))
    mujoco.mj_getState(model, data, start[0], physics)
    with rollout.Rollout(nthread=0) as pool:
        started = time.perf_counter()
        if model.nu:
            pool.rollout([model], [data], start, forces[None], nstep=len(forces), skip_checks=True)
        else:
            mujoco.mj_step(model, data, nstep=len(forces))
        return time.perf_counter() - started


def final_state(model: mujoco.MjModel, data: mujoco.MjData, body: Table) -> Table:
    if body["kind"] == "soft":
        vertices, dofs = vertex_bodies(model, body["name"])
        shares = model.body_mass[vertices] / model.body_mass[vertices].sum()
        return {
            "position": (shares @ data.xpos[vertices]).tolist(),
            "velocity": (shares @ data.qvel[dofs]).tolist(),
        }
    index, twist = model.body(body["name"]).id, np.empty(6)
    mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_BODY, index, twist, 0)
    return {
        "position": data.xpos[index].tolist(),
        "orientation": data.xquat[index].tolist(),
        "velocity": twist[3:].tolist(),
        "angular_velocity": twist[:3].tolist(),
    }


def run(scene: Table, threads: int, variant: str) -> Table:
    model = build(scene, variant)
    steps = step_count(scene, model.opt.timestep)
    forces = controls(scene, model, steps)
    # A mechanism takes milliseconds, so it is timed on a second run, with warm caches.
    for _ in range(2 if scene["joint"] else 1):
        data = start_state(scene, model)
        if threads > 1 and not model.nu:  # drives need a rollout, which refuses a thread pool
            mujoco.mju_threadpool(data, threads - 1)  # the calling thread works too
        seconds = timed(model, data, forces)
    if data.warning.number.any():
        raise SystemExit("MuJoCo raised a warning, so the run does not count")
    mujoco.mj_forward(model, data)
    return {
        "time": steps * model.opt.timestep,
        "steps": steps,
        "step_seconds": seconds,
        "bodies": {body["name"]: final_state(model, data, body) for body in moving_bodies(scene)},
    }


if __name__ == "__main__":
    mujoco.set_mju_user_warning(lambda _: None)  # counted in `run`; otherwise logged to a file
    runner.main(run, __doc__)
