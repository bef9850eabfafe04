"""Read the meshes of soft bodies for the peers."""

import meshio
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Cells = NDArray[np.int64]


def read_mesh(path: str, cell_type: str) -> tuple[Array, Cells]:
    mesh = meshio.read(path)
    return np.array(mesh.points, np.float64), np.array(mesh.cells_dict[cell_type], np.int64)


def vertex_volumes(points: Array, tets: Cells) -> Array:
    """Each vertex has a quarter of each of its tetrahedra."""
    volumes = np.abs(np.linalg.det(points[tets[:, 1:]] - points[tets[:, :1]])) / 6
    return np.asarray(np.bincount(tets.ravel(), np.repeat(volumes / 4, 4)), np.float64)


def vertices_within(points: Array, low: list[float], high: list[float]) -> Cells:
    return np.flatnonzero(((points >= low) & (points <= high)).all(axis=1))
