"""Fixtures for the tests of the files that the command line writes."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def osculate(tmp_path: Path) -> Callable[..., subprocess.CompletedProcess[str]]:
    """Runs the program in `tmp_path`: $OSCULATE, or else the release build."""
    binary = Path(os.environ.get("OSCULATE") or ROOT / "target/release/osculate")
    if not binary.is_file():
        pytest.fail(f"{binary} is missing: run `cargo build --release` or set OSCULATE")

    def run(*args: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [binary.resolve(), *map(str, args)],
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )

    return run
