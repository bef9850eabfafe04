"""Fits and sweeps in this process."""

import csv
import pickle

import numpy as np
import pytest

import osculate as osc


def test_a_fit_to_arrays_equals_the_command_lines_to_files(slide, slides, command, tmp_path):
    slide.save(tmp_path / "s.toml")
    (tmp_path / "data").mkdir()
    for index, recording in enumerate(slides):
        rows, header = np.column_stack(list(recording.values())), ",".join(recording)
        np.savetxt(
            tmp_path / f"data/{index:02}.csv", rows, "%.17g", ",", header=header, comments=""
        )
    theirs = command(
        "calibrate", "s.toml", "--fit", "contact.friction=0.1..", "--data", "data", "--json"
    )
    for data in [slides, tmp_path / "data"]:
        fitted = osc.calibrate(slide, {"contact.friction": (0.1, None)}, data)
        assert fitted.summary | {"seconds": 0} == theirs | {"seconds": 0}
    assert fitted["contact.friction"] == pytest.approx(0.25, rel=0.01)
    assert (fitted.scene["contact.friction"], slide["contact.friction"]) == (
        fitted["contact.friction"],
        0.4,
    )
    assert osc.evaluate(slide, slides) == command("evaluate", "s.toml", "--data", "data", "--json")
    assert "block.position" in fitted.html()


def test_whole_vectors_gaps_and_results_serve_as_data(slide):
    truth = slide.copy().set("contact.friction", 0.25).run()
    position = truth["block"].position.copy()
    position[100:150] = np.nan
    vectors = {"time": truth.time, "position": position, "block.velocity": truth["block"].velocity}
    for data in [truth, vectors]:
        fitted = osc.calibrate(slide, "contact.friction", data)
        assert fitted["contact.friction"] == pytest.approx(0.25, rel=1e-3)
    for change, cause in [({"time": [0, 1]}, "one length"), ({"position": position.T}, "shape")]:
        with pytest.raises(osc.InputError, match=cause):
            osc.calibrate(slide, "contact.friction", vectors | change)


def test_a_restitution_gives_the_closed_form_dissipation(scenes):
    scene = osc.Scene.load(scenes / "ball.toml")
    d = osc.calibrate(scene, "contact.dissipation", restitution={2.0: 0.5})["contact.dissipation"]
    # Hunt and Crossley's law gives d v (1 + e) = ln((1 + d v) / (1 - e d v)).
    assert 2 * d * 1.5 == pytest.approx(np.log((1 + 2 * d) / (1 - d)), rel=2e-3)


def test_a_sweep_equals_the_command_lines(slide, command, tmp_path):
    slide.save(tmp_path / "s.toml")
    vary = [
        "--vary",
        "contact.friction=0.3,0.5",
        "--vary",
        "block.velocity=[1,0,0],[0,1.2,0],[1,1,0]",
    ]
    header, *rows = csv.reader(
        command("sweep", "s.toml", *vary, "--wrt", "block.mass").stdout.splitlines()
    )
    velocities = np.array([[1, 0, 0], [0, 1.2, 0], [1, 1, 0]])
    swept = osc.sweep(
        slide, {"contact.friction": [0.3, 0.5], "block.velocity": velocities}, wrt="block.mass"
    )
    assert list(swept.columns) == header[:-1]
    ours = dict(list(swept.columns.items())[2:])
    assert np.array_equal(
        np.array(list(ours.values())).T, np.array([row[2:-1] for row in rows], dtype=float)
    )
    assert swept.values["block.velocity"].shape == (6, 3)


def test_a_batch_samples_each_case_and_survives_a_bad_one(slide):
    cases = {"block.velocity.x": [1, 2, 3], "block.mass": [1, -1, 2]}
    with pytest.warns(osc.SceneWarning, match="1 of the cases failed"):
        swept = osc.sweep(slide, cases=cases, times=[0.1, 0.2])
    speeds = swept["block"].velocity[:, :, 0]
    assert speeds[[0, 2]] == pytest.approx(
        np.array([[1], [3]]) - 0.4 * 9.81 * np.array([0.1, 0.2]), abs=0.01
    )
    assert np.isnan(speeds[1]).all()
    assert "block.mass" in swept.errors[1]
    with pytest.raises(osc.InputError, match="did you mean `friction`"):
        osc.sweep(slide, {"contact.fricton": [0.1]})


def test_masks_and_durations_keep_their_meaning_and_a_fit_pickles(slide, slides):
    spoilt = slides[0]["x"] + (np.arange(31) > 24)
    data = slides[0] | {
        "time": (1000 * slides[0]["time"]).round().astype("timedelta64[ms]"),
        "x": np.ma.array(spoilt, mask=np.arange(31) > 24),
        "pos_z": spoilt,
    }
    with pytest.warns(osc.SceneWarning, match="pos_z"):
        fitted = pickle.loads(pickle.dumps(osc.calibrate(slide, "contact.friction", data)))
    assert fitted.scene["contact.friction"] == pytest.approx(0.25, rel=0.01)
