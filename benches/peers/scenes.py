"""Write the benchmark scenes and their meshes. Needs the standard library alone.

Another --seed gives other start poses for the same scenes.
"""

import argparse
from pathlib import Path

from scenes_drops import write_drops
from scenes_mechanisms import LINKS, write_mechanisms
from scenes_tutorials import write_tutorials


def write(folder: Path, seed: int, links: int = LINKS) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_drops(folder, seed)
    write_mechanisms(folder, seed, links)
    write_tutorials(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--links", type=int, default=LINKS, help="of each chain")
    args = parser.parse_args()
    if args.links < 2:
        parser.error("a chain needs at least two links")
    write(args.folder, args.seed, args.links)


if __name__ == "__main__":
    main()
