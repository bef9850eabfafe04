"""Shapes, as the tables of a scene file.

Each has its origin at its centre and its axis along z. Further keywords are further keys of the
table: a soft box's `cells`, a mesh's `scale`, or the `position` and `orientation` of one of a
body's `shapes`.
"""

from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from ._values import FilePath

Shape: TypeAlias = dict[str, Any]


def _given(**keys: Any) -> Shape:
    return {key: value for key, value in keys.items() if value is not None}


def plane(**keys: Any) -> Shape:
    """The half-space z <= 0 or, in a planar scene, y <= 0."""
    return {"type": "plane", **keys}


def sphere(radius: float, **keys: Any) -> Shape:
    """A ball or, in a planar scene, a disk."""
    return {"type": "sphere", "radius": radius, **keys}


def box(size: ArrayLike, **keys: Any) -> Shape:
    """A box with these full edge lengths."""
    return {"type": "box", "size": size, **keys}


def capsule(radius: float, length: float, **keys: Any) -> Shape:
    """A cylinder with round ends. `length` is that of the straight part."""
    return {"type": "capsule", "radius": radius, "length": length, **keys}


def cylinder(radius: float, length: float, **keys: Any) -> Shape:
    """A cylinder with flat ends."""
    return {"type": "cylinder", "radius": radius, "length": length, **keys}


def frustum(radii: ArrayLike, length: float, **keys: Any) -> Shape:
    """A cone between the radii of its bottom and its top."""
    return {"type": "frustum", "radii": radii, "length": length, **keys}


def ellipsoid(radii: ArrayLike, **keys: Any) -> Shape:
    """An ellipsoid with these radii along x, y and z."""
    return {"type": "ellipsoid", "radii": radii, **keys}


def convex(
    file: FilePath | None = None, *, vertices: ArrayLike | None = None, **keys: Any
) -> Shape:
    """The hull of a mesh file, or of `vertices`."""
    return _given(type="convex", file=file, vertices=vertices, **keys)


def mesh(
    file: FilePath | None = None,
    *,
    vertices: ArrayLike | None = None,
    elements: ArrayLike | None = None,
    **keys: Any,
) -> Shape:
    """A mesh file, or `vertices` with the triangles or tetrahedra `elements`."""
    return _given(type="mesh", file=file, vertices=vertices, elements=elements, **keys)
