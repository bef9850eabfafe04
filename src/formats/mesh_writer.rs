//! Writes meshes, with every digit of their vertices.

use std::io::{self, Write};
use std::path::Path;

use super::MeshFile;
use super::file::{WholeFile, has_ending};
use super::grid::Grid;
use crate::error::{Result, refuse};
use crate::math::Vec3;

type Writer = fn(&MeshFile, &mut dyn Write) -> io::Result<()>;

const SURFACE_WRITERS: [(&str, Writer); 3] = [("obj", obj), ("stl", stl), ("ply", ply)];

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

impl MeshFile {
    /// Writes the mesh whole, in the format that the name's ending gives: `.vtk` or `.vtu`, or for
    /// triangles also `.obj`, `.stl` or `.ply`.
    pub fn write(&self, path: &Path) -> Result<()> {
        if has_ending(path, "vtk") || has_ending(path, "vtu") {
            let mut grid = Grid::default();
            grid.points.clone_from(&self.vertices);
            self.triangles.iter().for_each(|corners| grid.add_cell(0, corners));
            self.tetrahedra.iter().for_each(|corners| grid.add_cell(0, corners));
            return grid.write(path);
        }
        if !self.tetrahedra.is_empty() {
            refuse!("{}: tetrahedra are written as `.vtk` or `.vtu`", path.display());
        }
        let Some((_, writer)) = SURFACE_WRITERS.iter().find(|(ending, _)| has_ending(path, ending))
        else {
            refuse!(
                "{}: a surface is written as `.obj`, `.stl`, `.ply`, `.vtk` or `.vtu`",
                path.display()
            );
        };
        WholeFile::create(path)?.fill(|out| writer(self, out))
    }
}
