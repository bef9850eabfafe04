"""Scenes, whole runs and stepping."""

import copy
import csv
import json
import os
import pickle
import re
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import osculate as osc

G = 9.81
ROOT = Path(__file__).resolve().parents[2]


def untimed(tree):
    if isinstance(tree, dict):
        return {key: untimed(value) for key, value in tree.items() if "seconds" not in key}
    return list(map(untimed, tree)) if isinstance(tree, list) else tree


@pytest.mark.parametrize("name", ["toss", "ball", "gripper", "dent", "models"])
def test_a_run_equals_the_command_lines(scenes, command, tmp_path, name):
    path, wrt = scenes / f"{name}.toml", "simulation.gravity.y"
    summary = command("run", path, "--wrt", wrt, "--csv", "out.csv", "--json")
    result = osc.Scene.load(path).run(wrt)
    assert untimed(result.summary) == untimed(summary)
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert list(result.columns) == header
    assert np.array_equal(np.array(list(result.columns.values())).T, np.array(rows, dtype=float))


def test_a_slide_has_its_closed_form_and_sensitivity(slide):
    result = slide.run("contact.friction", energy=True)
    distance = 1 / (2 * 0.4 * G)
    assert result.time.shape == (501,)
    assert result["block"].position[-1, 0] == pytest.approx(distance, rel=0.01)
    slope = result.sensitivity("contact.friction")["block"].position[-1, 0]
    assert slope == pytest.approx(-distance / 0.4, rel=0.01)
    assert result.energy["friction"][-1] == pytest.approx(0.5, rel=0.01)
    assert result.contacts.bodies == [("block", "floor")]
    assert result.contacts.force[0] == pytest.approx([0, 0, G], abs=1e-3)
    assert result.contacts.impulse[0, 0] == pytest.approx(-1, rel=1e-3)
    assert slide.run(trajectory=False).time.tolist() == [0.5]


def test_paths_take_numbers_arrays_words_and_defaults(slide, tmp_path):
    slide["block.velocity"] = np.array([1, 2, 3])
    slide["block.mass"] = np.float32(2)
    slide["contact.friction"] = None
    slide["simulation.integrator"] = "sdirk2"
    slide.add_pair("block", "floor", stiffness=1e5)
    slide.save(tmp_path / "s.toml")
    for scene in [osc.Scene.load(tmp_path / "s.toml"), osc.Scene.from_dict(slide.to_dict())]:
        paths = ["block.velocity.y", "block.mass", "contact.friction", "pair.floor.block.stiffness"]
        assert [scene[path] for path in paths] == [2, 2, 0.5, 1e5]
    copy.copy(slide)["block.mass"] = 7
    assert slide["block.mass"] == 2


def test_forces_and_targets_act_between_steps_and_a_state_comes_back():
    scene = osc.Scene(1, time_step=1e-3, gravity=[0, 0, 0])
    scene.add_body("puck", osc.sphere(0.1), mass=2, position=[0, 5, 0])
    scene.add_body("car", osc.sphere(0.1), mass=1)
    drive = {"stiffness": 1e4, "damping": 200}
    scene.add_joint("rail", "prismatic", "world", "car", axis=[1, 0, 0], drive=drive)
    simulation = scene.simulate("puck.mass", record=True)
    simulation.push("puck", np.array([4.0, 0, 0]))
    simulation.set_target("rail", 0.3)
    start = simulation.state
    while not simulation.is_finished:
        simulation.step()
    assert simulation.body("puck").velocity == pytest.approx([2, 0, 0])
    assert simulation.body("puck", "puck.mass").velocity == pytest.approx([-1, 0, 0])
    assert simulation.joint("rail").coordinate == pytest.approx(0.3, abs=1e-5)
    first = simulation.result()
    assert first.joints["rail"].coordinate.shape == (1001,)

    simulation.restore(start)
    simulation.advance_to(1)
    assert np.array_equal(simulation.result()["car"].array, first["car"].array)


def test_a_soft_body_gives_vertices_and_stress():
    scene = osc.Scene(analysis="static")
    pin = [{"min": [-1, -1, 0.49], "max": [1, 1, 1]}]
    shape, material = osc.box([0.1, 0.1, 1], cells=[1, 1, 10]), {"young": 1e8, "poisson": 0}
    result = scene.add_body("bar", shape, kind="soft", material=material, pin=pin).run(
        vertices=True
    )
    assert result.vertices["bar"].shape == (1, 44, 3)
    assert result.simulation.elements("bar").shape == (60, 4)
    assert result.simulation.stresses("bar")[:, 2, 2].mean() == pytest.approx(500 * G, rel=1e-3)


def test_each_energy_has_the_derivatives_of_its_value(slide):
    material = {"young": 1e5, "poisson": 0.3}
    jelly = osc.box([0.1] * 3, cells=[1, 1, 1])
    slide.add_body("jelly", jelly, kind="soft", material=material, position=[1, 0, 0.05])
    simulation, rng = slide.simulate(), np.random.default_rng(0)
    simulation.advance_to(0.05)
    energies = simulation.energies()
    assert {"inertia", "elasticity", "contact"} <= {energy.name for energy in energies}
    for energy in energies:
        change = 1e-7 * rng.normal(size=energy.velocities.shape)
        ahead, behind = (energy.at(energy.velocities + sign * change) for sign in (1, -1))
        slope = (ahead.value - behind.value) / 2
        assert slope == pytest.approx(np.vdot(energy.gradient, change), rel=1e-4, abs=1e-15)
        turn = (ahead.gradient - behind.gradient).ravel() / 2
        assert energy.hessian @ change.ravel() == pytest.approx(turn, abs=1e-4 * abs(turn).max())


def test_a_pickle_holds_the_meshes(tmp_path):
    file = tmp_path / "corner.obj"
    file.write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n")
    scene = osc.Scene(0.2, time_step=1e-3).add_body("floor", osc.plane(), kind="static")
    scene.add_body("corner", osc.mesh(file, scale=0.1), velocity=[1, 0, 0])
    result, pickled = scene.run(), pickle.dumps(scene)
    assert np.array_equal(
        pickle.loads(pickle.dumps(result))["corner"].array, result["corner"].array
    )
    file.unlink()
    again = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert np.array_equal(again.run()["corner"].array, result["corner"].array)


def test_errors_have_the_command_lines_messages(command, tmp_path, slide):
    file = tmp_path / "bad.toml"
    file.write_text("[[body]]\nname = 'b'\nshape = { type = 'sphere', radius = -1 }\n")
    with pytest.raises(osc.InputError) as caught:
        osc.Scene.load(file).run()
    assert command("run", file, status=2).stderr == f"error: {caught.value}\n"
    for mistake, cause in [
        (lambda: slide.add_body("b", osc.sphere(1), maas=1), "did you mean `mass`"),
        (lambda: slide.set("blok.mass", 1), "did you mean `block`"),
        (lambda: slide.set("block.velocity", [np.nan, 0, 0]), "block.velocity"),
        (lambda: slide.copy().set("block.mass", np.nan).run(), "block.mass"),
        (lambda: slide.simulate().push("block", [1]), "two or three"),
        (lambda: slide.simulate().advance_to(np.inf), "inf"),
        (lambda: slide.run().sensitivity("block.mass"), "wrt"),
    ]:
        with pytest.raises(ValueError, match=cause):
            mistake()
    with pytest.warns(osc.SceneWarning, match="inside `floor`") as warned:
        slide.set("block.position.z", 0.049).simulate()
    assert warned[0].filename == __file__


def page_data(shown):
    return json.loads(re.search(r'id="data">(.*?)</script>', shown.html(), re.DOTALL)[1])


def test_a_failed_run_keeps_its_result_and_its_page(slide):
    slide.add_joint("rail", "prismatic", "world", "block", axis=[0, 0, 1])
    slide["rail.drive"] = {"target": [[0, 0], [0.1, 0], [0.2, -0.04]]}
    slide["contact.model"] = "ideal"
    with pytest.raises(osc.SolverError, match="jammed") as caught:
        slide.run()
    assert caught.value.result.time[-1] == pytest.approx(0.1, abs=2e-3)
    assert page_data(caught.value.result)["failure"]["bodies"] == [1]


def test_a_result_shows_the_run_that_it_is_of(slide):
    result = slide.run()
    slide["simulation.duration"] = 0.1
    assert page_data(result)["frames"][-1]["time"] == 0.5
    assert (
        page_data(result)["frames"]
        == page_data(slide.set("simulation.duration", 0.5).run(page=True))["frames"]
    )
    assert result._repr_html_().startswith("<iframe")
    assert "block on floor" in repr(result)


@pytest.mark.parametrize("work", ["run", "threads", "advance", "sweep"])
def test_ctrl_c_ends_the_work_and_other_threads_run_meanwhile(work):
    scene = osc.Scene(1e5, time_step=1e-3, output_interval=10)
    scene.add_body("top", osc.box([1, 2, 3]), angular_velocity=[1, 2, 3])
    # The timer's thread needs the GIL to send the signal.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        match work:
            case "run" | "threads":
                scene.run(threads=2 if work == "threads" else None)
            case "advance":
                scene.simulate().advance_to(1e9)
            case "sweep":
                osc.sweep(scene, {"simulation.duration": [1, 1e5]})
        time.sleep(1)
    if work == "sweep":
        assert caught.value.result.errors == [None, "interrupted"]
    elif work != "advance":
        assert 0 < caught.value.result.time[-1] < 1e5


def test_check_mend_and_probe(slide, tmp_path):
    file = tmp_path / "cup.obj"
    file.write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 4\nf 2 3 4\nf 3 1 4\n")
    assert [(one.kind, one.count) for one in osc.check(file).defects] == [("open-edge", 3)]
    assert osc.mend(file, tmp_path / "whole.stl").volume == pytest.approx(1 / 6)
    assert osc.check(slide).defects == []
    probed = osc.probe(slide, "block", [[0, 0, 0.05], [0, 0, 0.049]])
    assert probed.force[:, 2] == pytest.approx([0, 4 * 1e6 * 1e-3], abs=1e-6)
    assert page_data(probed)["kind"] == "probe"


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks), names)  # noqa: S102
    assert isinstance(names["scene"], osc.Scene)


def test_an_abandoned_run_leaves_no_trace_in_the_contacts(slide):
    simulation = slide.simulate()
    start = simulation.state
    simulation.push("block", [0, 0, -1000])
    simulation.run()
    simulation.restore(start)
    simulation.run()
    assert simulation.contacts().impulse[0, 2] == pytest.approx(0.5 * G, rel=1e-3)
    assert simulation.contacts().peak_force[0] < 20


def test_a_scene_is_read_back_and_changed_as_in_a_notebook(slide, tmp_path, monkeypatch):
    assert slide["block.velocity"].tolist() == [1, 0, 0]
    assert (slide["simulation.duration"], "block.maas" in slide) == (0.5, False)
    with pytest.raises(osc.InputError, match="already"):
        slide.add_body("block", osc.sphere(0.05))
    assert slide.remove("block").add_body("block", osc.sphere(0.05)).bodies == ["floor", "block"]

    monkeypatch.chdir(tmp_path)
    Path("c.obj").write_text(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"
    )
    scene = osc.Scene().add_body("corner", osc.mesh("c.obj"))
    monkeypatch.chdir(ROOT)
    assert pickle.loads(pickle.dumps(scene))["corner.mass"] == pytest.approx(1000 / 6)
    assert scene["corner.mass"] == pytest.approx(1000 / 6)
