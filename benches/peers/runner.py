"""The command line of each run_*.py, which prints a summary like that of `osculate run --json`."""

import argparse
import json
import os
from collections.abc import Callable
from pathlib import Path

from scene_file import Table, read_scene


def main(
    run: Callable[[Table, int, str], Table],
    description: str | None,
    variants: list[str] | None = None,
) -> None:
    """A variant names a set of the peer's own solver settings."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scene", type=Path)
    parser.add_argument("--variant", choices=variants, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--set", action="append", default=[], metavar="PATH=VALUE")
    args = parser.parse_args()
    with os.fdopen(os.dup(1), "w") as out:
        os.dup2(2, 1)  # a library's log goes to standard error, apart from the summary
        summary = run(read_scene(args.scene, args.set), args.threads, args.variant)
        print(json.dumps(summary), file=out)
