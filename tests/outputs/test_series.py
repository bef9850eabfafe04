"""meshio reads what `--vtk` and `check --fix` write."""

from pathlib import Path
from xml.etree import ElementTree

import meshio
import numpy as np
import pytest

SCENES = Path(__file__).resolve().parents[2] / "examples/scenes"
SURFACE, ELEMENT, PATCH, CONTACT = range(4)


def frames(folder):
    listed = ElementTree.parse(folder / "run.pvd").iter("DataSet")
    return [(float(one.get("timestep")), folder / one.get("file")) for one in listed]


def cells(mesh, shape, kind):
    """The cells of one kind, and a function that gives an array over them."""
    chosen = mesh.cell_data_dict["kind"][shape].ravel() == kind
    return mesh.cells_dict[shape][chosen], lambda name: mesh.cell_data_dict[name][shape][chosen]


def test_the_pressure_on_a_patch_carries_the_weight(osculate, tmp_path):
    times = ["--set", "simulation.duration=3", "--set", "simulation.output_interval=0.5"]
    assert osculate("run", SCENES / "models.toml", "--vtk", "out", *times).returncode == 0
    series = frames(tmp_path / "out")
    assert [time for time, _ in series] == pytest.approx(np.arange(7) * 0.5)

    mesh = meshio.read(series[-1][1])
    triangles, _ = cells(mesh, "triangle", PATCH)
    a, b, c = mesh.points[triangles].transpose(1, 0, 2)
    pressures = mesh.point_data["pressure"].ravel()[triangles].mean(axis=1)
    assert pressures @ np.cross(b - a, c - a)[:, 2] / 2 == pytest.approx(0.45 * 9.81, rel=0.02)
    assert mesh.point_data["force"].sum(axis=0)[2] == pytest.approx(0.45 * 9.81, rel=0.02)
    assert set(cells(mesh, "triangle", SURFACE)[1]("body").ravel()) == {0, 1}


def test_a_hanging_bar_has_its_weight_as_stress(osculate, tmp_path):
    (tmp_path / "bar.toml").write_text("""
        simulation = { analysis = "static" }
        [[body]]
        name = "bar"
        kind = "soft"
        shape = { type = "box", size = [0.1, 0.1, 1], cells = [1, 1, 10] }
        material = { young = 1e8, poisson = 0 }
        pin = [{ min = [-1, -1, 0.49], max = [1, 1, 1] }]
    """)
    assert osculate("run", "bar.toml", "--vtk", "out").returncode == 0
    [(_, file)] = frames(tmp_path / "out")
    tetrahedra, array = cells(meshio.read(file), "tetra", ELEMENT)
    assert len(tetrahedra) == 60
    assert array("stress")[:, 2].mean() == pytest.approx(1000 * 9.81 / 2, rel=1e-3)
    assert array("von_mises").mean() == pytest.approx(1000 * 9.81 / 2, rel=0.05)


def test_a_short_run_leaves_no_frames_of_a_longer_one(osculate, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/notes.txt").write_text("mine")
    for interval in [0.01, 0.5]:
        times = [
            "--set",
            "simulation.duration=1",
            "--set",
            f"simulation.output_interval={interval}",
        ]
        assert osculate("run", SCENES / "dent.toml", "--vtk", "out", *times).returncode == 0
    names = sorted(file.name for file in (tmp_path / "out").iterdir())
    assert names == [f"frame_0000{k}.vtu" for k in range(3)] + ["notes.txt", "run.pvd"]
    assert len(cells(meshio.read(tmp_path / "out" / names[2]), "triangle", ELEMENT)[0]) > 0


@pytest.mark.parametrize("ending", ["obj", "stl", "ply", "vtk", "vtu"])
def test_a_mended_mesh_is_read_by_meshio(osculate, tmp_path, ending):
    (tmp_path / "cup.obj").write_text(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"
    )
    assert osculate("check", "cup.obj", "--fix", f"whole.{ending}").returncode == 0
    mesh = meshio.read(tmp_path / f"whole.{ending}")
    assert np.linalg.det(mesh.points[mesh.cells_dict["triangle"]]).sum() == pytest.approx(1)
