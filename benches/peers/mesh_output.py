"""Write the meshes of the scenes."""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path

Point = tuple[float, ...]


def row(values: Sequence[float], digits: int = 12) -> str:
    return " ".join(f"{value:.{digits}g}" for value in values)


def write_obj(
    path: Path, points: Sequence[Point], faces: Sequence[tuple[int, int, int]], digits: int
) -> None:
    lines = [f"v {row(point, digits)}" for point in points]
    lines += [f"f {row([i + 1 for i in face])}" for face in faces]
    path.write_text("\n".join(lines) + "\n")


def write_revolved(path: Path, profile: Sequence[Point], around: int) -> None:
    """Revolve a closed counter-clockwise (radius, z) loop about z into a watertight surface."""
    n = len(profile)
    turns = [2 * math.pi * i / around for i in range(around)]
    points = [(r * math.cos(a), r * math.sin(a), z) for a in turns for r, z in profile]
    faces = []
    for i, j in itertools.product(range(around), range(n)):
        a, b = i * n + j, (i + 1) % around * n + j
        c, d = (i + 1) % around * n + (j + 1) % n, i * n + (j + 1) % n
        faces += [(a, b, c), (a, c, d)]
    write_obj(path, points, faces, digits=9)


def write_rectangle(path: Path, width: float, height: float, columns: int, rows: int) -> None:
    """A grid of vertices that stands on the origin. Every diagonal rises to the right."""
    points = [
        (round(width * (i / (columns - 1) - 0.5), 15), round(height * (j / (rows - 1)), 15), 0.0)
        for j, i in itertools.product(range(rows), range(columns))
    ]
    faces = []
    for j, i in itertools.product(range(rows - 1), range(columns - 1)):
        below, above = j * columns + i, (j + 1) * columns + i
        faces += [(below, below + 1, above + 1), (below, above + 1, above)]
    write_obj(path, points, faces, digits=15)


def write_tet_box(path: Path, size: Point, cells: tuple[int, int, int]) -> None:
    """A centred box of six positively oriented tetrahedra a cell, as legacy VTK."""
    nodes = list(itertools.product(*(range(n + 1) for n in cells)))
    index = {node: i for i, node in enumerate(nodes)}
    tets = []
    for corner in itertools.product(*map(range, cells)):
        for axes in itertools.permutations(range(3)):
            walk = [corner]
            for axis in axes:
                walk.append(tuple(c + (k == axis) for k, c in enumerate(walk[-1])))
            if (axes[1] - axes[0]) % 3 != 1:
                walk[2], walk[3] = walk[3], walk[2]
            tets.append([index[node] for node in walk])
    lines = ["# vtk DataFile Version 3.0", "box", "ASCII", "DATASET UNSTRUCTURED_GRID"]
    lines += [f"POINTS {len(nodes)} double"]
    lines += [
        row([(i / n - 0.5) * s for i, n, s in zip(node, cells, size, strict=True)])
        for node in nodes
    ]
    lines += [f"CELLS {len(tets)} {5 * len(tets)}"] + [f"4 {row(tet)}" for tet in tets]
    lines += [f"CELL_TYPES {len(tets)}"] + ["10"] * len(tets)
    path.write_text("\n".join(lines) + "\n")
