"""Time osculate beside the fastest valid set-up of each peer, on the same scenes, in one run.

    python3.12 -m venv VENV && VENV/bin/pip install -r requirements.txt
    VENV/bin/python compare.py --osculate ../../target/release/osculate [--seed N] [PATTERN ...]

osculate runs with its default settings, and a ratio counts only where its result is valid. A time
is that of stepping alone: the best of three runs (six for a mechanism), or one run where that
takes over a second. Exits 1 if a case is invalid or under its target.
"""

import argparse
import fnmatch
import sys
import tempfile
from pathlib import Path

import report
import scenes
from cases import CASES
from measure import measure


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="PATTERN", help="as 'soft-*'")
    parser.add_argument("--osculate", metavar="PROGRAM", help="leave out to time the peers alone")
    parser.add_argument("--seed", type=int, default=0, help="of the start poses")
    parser.add_argument("--threads", type=int, default=1, help="the most that each program uses")
    parser.add_argument("--markdown", action="store_true", help="print the table for the docs")
    args = parser.parse_intermixed_args()
    if args.threads < 1:
        parser.error("--threads must be at least 1")
    names = [case.scene for case in CASES]
    for pattern in args.patterns:
        if not fnmatch.filter(names, pattern):
            parser.error(f"`{pattern}` matches none of {', '.join(names)}")
    cases = [c for c in CASES if any(fnmatch.fnmatch(c.scene, p) for p in args.patterns)]

    short = []
    print(report.header(args.markdown), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        scenes.write(Path(folder), args.seed)
        for case in cases:
            result = measure(case, Path(folder), args.osculate, args.threads)
            print(report.row(result, args.markdown), flush=True)
            short += [] if result.holds else [case.scene]
    if short:
        sys.exit(f"short of target: {', '.join(short)}")


if __name__ == "__main__":
    main()
