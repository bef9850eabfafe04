//! Writes meshes, with every digit of their vertices.

use std::io::{self, Write};
use std::path::Path;

use super::MeshFile;
use crate::error::{Result, refuse};
use crate::formats::grid::{Grid, cell_type};
use crate::formats::{WholeFile, has_ending};
use crate::math::Vec3;

type Writer = fn(&MeshFile, &mut dyn Write) -> io::Result<()>;

const WRITERS: [(&str, Writer); 4] = [("vtk", vtk), ("obj", obj), ("stl", stl), ("ply", ply)];

fn point(out: &mut dyn Write, label: &str, Vec3 { x, y, z }: Vec3) -> io::Result<()> {
    writeln!(out, "{label}{x:?} {y:?} {z:?}")
}

fn obj(mesh: &MeshFile, out: &mut dyn Write) -> io::Result<()> {
    mesh.vertices.iter().try_for_each(|vertex| point(out, "v ", *vertex))?;
    mesh.triangles.iter().try_for_each(|[a, b, c]| writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1))
}

fn stl(mesh: &MeshFile, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "solid mesh")?;
    for [a, b, c] in mesh.triangles.iter().map(|face| face.map(|v| mesh.vertices[v as usize])) {
        point(out, "facet normal ", (b - a).cross(c - a).unit())?;
        writeln!(out, "outer loop")?;
        [a, b, c].into_iter().try_for_each(|corner| point(out, "vertex ", corner))?;
        writeln!(out, "endloop\nendfacet")?;
    }
    writeln!(out, "endsolid mesh")
}

fn ply(mesh: &MeshFile, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "ply\nformat ascii 1.0\nelement vertex {}", mesh.vertices.len())?;
    writeln!(out, "property double x\nproperty double y\nproperty double z")?;
    writeln!(
        out,
        "element face {}\nproperty list uchar int vertex_indices\nend_header",
        mesh.triangles.len()
    )?;
    mesh.vertices.iter().try_for_each(|vertex| point(out, "", *vertex))?;
    mesh.triangles.iter().try_for_each(|[a, b, c]| writeln!(out, "3 {a} {b} {c}"))
}

fn vtk(mesh: &MeshFile, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "# vtk DataFile Version 4.2\nmesh\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS {} double",
        mesh.vertices.len()
    )?;
    mesh.vertices.iter().try_for_each(|vertex| point(out, "", *vertex))?;
    let count = mesh.cells().count();
    writeln!(out, "CELLS {count} {}", count + mesh.cells().flatten().count())?;
    for corners in mesh.cells() {
        writeln!(
            out,
            "{}{}",
            corners.len(),
            String::from_iter(corners.iter().map(|corner| format!(" {corner}")))
        )?;
    }
    writeln!(out, "CELL_TYPES {count}")?;
    mesh.cells().try_for_each(|corners| writeln!(out, "{}", cell_type(corners.len())))
}

impl MeshFile {
    fn cells(&self) -> impl Iterator<Item = &[u32]> {
        self.triangles
            .iter()
            .map(|corners| &corners[..])
            .chain(self.tetrahedra.iter().map(|corners| &corners[..]))
    }

    /// Writes the mesh whole, in the format that the name's ending gives: `.vtk` or `.vtu`, or for
    /// triangles also `.obj`, `.stl` or `.ply`.
    pub fn write(&self, path: &Path) -> Result<()> {
        if has_ending(path, "vtu") {
            let mut grid = Grid::default();
            grid.points.clone_from(&self.vertices);
            self.cells().for_each(|corners| grid.add_cell(0, corners));
            return grid.write(path, &[], &[]);
        }
        let able = if self.tetrahedra.is_empty() { &WRITERS[..] } else { &WRITERS[..1] };
        let Some((_, writer)) = able.iter().find(|(ending, _)| has_ending(path, ending)) else {
            let endings =
                String::from_iter(able.iter().map(|(ending, _)| format!(", `.{ending}`")));
            refuse!("{}: this mesh can be written as one of `.vtu`{endings}", path.display());
        };
        WholeFile::create(path)?.fill(|out| writer(self, out))
    }
}
