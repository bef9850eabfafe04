"""The manual's scenes and commands run, and its links lead somewhere.

A page is followed from top to bottom in a folder that has `examples/`. A TOML block whose first
line is `# NAME.toml` is saved under that name, for the commands after it.
"""

import re
import shlex
import shutil
import tomllib
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(\w*)[^\n]*\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
PROGRAMS = (["osculate"], ["cargo", "run", "--release", "--"])

# A fragment goes at the end, so its bare keys are the soft body's, which can have the most.
MINIMAL_SCENE = """
[[body]]
name = "handle"
kind = "static"
shape = { type = "box", size = [0.1, 0.1, 0.02] }
position = [0, 0, 0.11]

[[body]]
name = "jelly"
kind = "soft"
shape = { type = "box", size = [0.1, 0.1, 0.1], cells = [2, 2, 2] }
position = [0, 0, 0.05]
material = { damping = 0.01 }
"""

ARM = """<robot name="arm">
  <link name="base"/>
  <link name="hand">
    <inertial>
      <mass value="1"/><inertia ixx="1e-3" iyy="1e-3" izz="1e-3" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><geometry><sphere radius="0.05"/></geometry></collision>
  </link>
  <joint name="elbow" type="continuous">
    <parent link="base"/><child link="hand"/><origin xyz="0 0 0.3"/>
  </joint>
</robot>
"""

DEFECTIVE_MESH = "part.stl"


def tetrahedron_with_a_flipped_face():
    corners = ["0 0 0", "0.1 0 0", "0 0.1 0", "0 0 0.1"]
    lines = ["solid part"]
    for face in [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 3, 2)]:
        vertices = [f"vertex {corners[corner]}" for corner in face]
        lines += ["facet normal 0 0 0", "outer loop", *vertices, "endloop", "endfacet"]
    return "\n".join([*lines, "endsolid part\n"])


@pytest.fixture
def folder(osculate, tmp_path):
    """The examples, and stand-ins for the files that the manual takes a reader to have."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(ROOT / "examples/models", tmp_path, dirs_exist_ok=True)
    (tmp_path / "arm.urdf").write_text(ARM)
    (tmp_path / "scene.toml").write_text(MINIMAL_SCENE)
    (tmp_path / DEFECTIVE_MESH).write_text(tetrahedron_with_a_flipped_face())
    (tmp_path / "tosses").mkdir()
    toss = osculate(
        *("run", "examples/scenes/toss.toml", "--csv", "tosses/1.csv"),
        *("--set", "simulation.duration=0.3", "--set", "simulation.output_interval=0.01"),
        *("--set", "cube.shape.size=[0.102,0.102,0.102]", "--set", "contact.stiffness=5e3"),
        *("--set", "cube.inertia=[9e-4,9e-4,9e-4]"),
    )
    assert toss.returncode == 0, toss.stderr
    return tmp_path


def save_scene(block, folder):
    """Writes a TOML block, completed if it has no body, and gives the file's name."""
    named = re.match(r"# (\S+\.toml)\n", block)
    name = named[1] if named else "block.toml"
    is_whole = tomllib.loads(block).keys() & {"body", "include"}
    (folder / name).write_text(block if is_whole else MINIMAL_SCENE + block, encoding="utf-8")
    return name


def commands(block):
    """The arguments of each line of a shell block that runs the program."""
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        for program in PROGRAMS:
            if words[: len(program)] == program:
                yield words[len(program) :]


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    found = set()
    for heading in re.findall(r"^#+ +(.*)", prose(page), re.MULTILINE):
        text = re.sub(r"\]\([^)]*\)", "", heading).strip().lower()
        anchor = slug = re.sub(r"[^\w -]", "", text).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{slug}-{repeats}"
        found.add(anchor)
    return found


def resolves(link, page):
    parts = urlsplit(link)
    if parts.scheme:
        return True
    target = page.parent / unquote(parts.path) if parts.path else page
    if parts.fragment and target.suffix == ".md" and target.is_file():
        return unquote(parts.fragment) in anchors(target)
    return target.exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(osculate, folder, page):
    for language, block in FENCE.findall(page.read_text(encoding="utf-8")):
        if language == "toml":
            done = osculate("run", save_scene(block, folder))
            assert done.returncode == 0, f"{block}\n{done.stderr}"
            assert "warning:" not in done.stderr, f"{block}\n{done.stderr}"
        elif language == "sh":
            for args in commands(block):
                finds_defects = args[:2] == ["check", DEFECTIVE_MESH] and "--fix" not in args
                done = osculate(*args)
                assert done.returncode == int(finds_defects), f"{shlex.join(args)}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_resolve(page):
    links = re.findall(r"\]\(([^)\s]+)[^)]*\)", re.sub(r"`[^`]*`", "", prose(page)))
    assert [link for link in links if not resolves(link, page)] == []
