"""The JSON Schema takes what the program takes, and catches slips."""

import json
import tomllib
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[2]
VALIDATOR = jsonschema.Draft7Validator(json.loads((ROOT / "docs/scene.schema.json").read_text()))
BODY = "[[body]]\nname = 'b'\nshape = { type = 'sphere', radius = 1 }\n"
HINGE = "[[joint]]\nname = 'j'\ntype = 'hinge'\nparent = 'world'\nchild = 'b'\n"


@pytest.mark.parametrize("file", sorted(ROOT.glob("examples/scenes/*.toml")), ids=lambda f: f.stem)
def test_the_examples_are_valid(file):
    VALIDATOR.validate(tomllib.loads(file.read_text()))


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        (BODY + "color = [1, 0, 0]\ncontact = { model = 'ideal' }", True),
        (BODY + HINGE + "drive = { target = [[0, 0], [1, 1]] }", True),
        (BODY.replace("shape = {", "shapes = [{ position = [0, 0, 1],").replace("}", "}]"), True),
        (BODY.replace("shape = {", "shapes = [{ positon = [0, 0, 1],").replace("}", "}]"), False),
        (BODY + "maas = 1", False),
        (BODY + "contact = { model = 'hydro' }", False),
        (BODY.replace("radius", "size"), False),
        ("[units]\nlength = 'yard'\n" + BODY, False),
    ],
)
def test_the_schema_and_the_program_agree(osculate, tmp_path, text, valid):
    (tmp_path / "s.toml").write_text(text)
    assert VALIDATOR.is_valid(tomllib.loads(text)) == valid
    assert (osculate("check", "s.toml").returncode == 0) == valid
