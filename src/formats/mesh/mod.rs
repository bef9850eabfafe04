//! Mesh files, whatever their format: triangles or tetrahedra on welded vertices.

mod cursor;
mod faces;
mod gmsh;
mod obj;
mod ply;
mod stl;
mod vtk;
mod vtk_cells;
mod vtu;
mod vtu_binary;
mod vtu_tags;
mod write;

use std::mem::take;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::file::{has_ending, read_bytes};
use crate::error::{Error, Result, refuse};
use crate::geometry::{Bounds, Mesh};
use crate::math::Vec3;

/// Vertices nearer than about this share of the mesh's size are one.
const WELD: f64 = 1e-10;

type Reader = fn(&[u8], &Path) -> Result<MeshFile>;

const READERS: [(&str, Reader); 7] = [
    ("obj", obj::read),
    ("stl", stl::read),
    ("ply", ply::read),
    ("vtk", vtk::read),
    ("vtu", vtu::read),
    ("vtp", vtu::read),
    ("msh", gmsh::read),
];
const CAD_ENDINGS: [&str; 4] = ["step", "stp", "iges", "igs"];

/// The contents of an OBJ, STL, PLY, VTK or Gmsh file.
///
/// Elements keep the order and the winding that they have in the file, and polygons are cut into
/// triangles. Where several vertices are at one place, the elements use the first of them.
///
/// ```
/// use osculate::formats::MeshFile;
///
/// let square = b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n";
/// let mesh = MeshFile::parse(square, "square.obj".as_ref())?;
/// assert_eq!(mesh.triangles, [[0, 1, 2], [0, 2, 3]]);
/// # Ok::<(), osculate::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct MeshFile {
    /// Every vertex of the file, used or not. All are finite.
    pub vertices: Vec<Vec3>,
    /// The corners of each triangle, as indices of `vertices`.
    pub triangles: Vec<[u32; 3]>,
    /// The corners of each tetrahedron, as indices of `vertices`.
    pub tetrahedra: Vec<[u32; 4]>,
    /// The line of each triangle, if the format has lines.
    lines: Vec<usize>,
}

fn reader_for(path: &Path) -> Result<Reader> {
    if let Some((_, reader)) = READERS.iter().find(|(ending, _)| has_ending(path, ending)) {
        return Ok(*reader);
    }
    let advice = match MeshFile::is_cad_name(path) {
        true => {
            "STEP and IGES hold curved surfaces: tessellate them in the CAD program or in Gmsh; "
        }
        false => "",
    };
    let endings = READERS.map(|(ending, _)| format!("`.{ending}`")).join(", ");
    refuse!("{}: {advice}a mesh file's name must end in one of {endings}", path.display())
}

impl MeshFile {
    /// A mesh of these elements, whose corners must be indices of `vertices`.
    pub(crate) fn new(
        vertices: Vec<Vec3>,
        triangles: Vec<[u32; 3]>,
        tetrahedra: Vec<[u32; 4]>,
    ) -> Self {
        Self { vertices, triangles, tetrahedra, lines: Vec::new() }
    }

    /// Reads a file in the format that its name's ending gives.
    pub fn read(path: &Path) -> Result<Self> {
        // A CAD file gets its advice even if it is too large to read.
        reader_for(path)?;
        Self::parse(&read_bytes(path)?, path)
    }

    /// Reads a file's contents. The path gives the format, and the name in messages.
    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let mesh = reader_for(path)?(bytes, path)?;
        if mesh.vertices.is_empty() {
            refuse!("{}: there are no vertices, so this is no mesh", path.display());
        }
        Ok(mesh.welded())
    }

    /// Whether the name ends as that of a format which is read, in any letter case.
    pub fn is_mesh_name(path: &Path) -> bool {
        reader_for(path).is_ok()
    }

    /// Whether the name is that of a STEP or IGES file, which must be tessellated first.
    pub fn is_cad_name(path: &Path) -> bool {
        CAD_ENDINGS.iter().any(|ending| has_ending(path, ending))
    }

    /// Known for OBJ, and for STL, PLY and Gmsh in ASCII.
    pub(crate) fn line_of_triangle(&self, index: usize) -> Option<usize> {
        self.lines.get(index).copied()
    }

    /// Notes the line of the triangles that were added last.
    fn note_line(&mut self, line: Option<usize>) {
        if let Some(line) = line {
            self.lines.resize(self.triangles.len(), line);
        }
    }

    /// With each element on the first of the vertices that are at one place.
    pub(crate) fn welded(mut self) -> Self {
        let bounds = Bounds::of_points(self.vertices.iter().copied());
        let (per_length, mut first_at) =
            ((WELD * bounds.size().max_abs()).recip(), FxHashMap::default());
        let firsts = self.vertices.iter().zip(0..).map(|(vertex, index)| {
            let place = (*vertex - bounds.min).to_array().map(|x| (x * per_length + 0.43) as i64);
            *first_at.entry(place).or_insert(index)
        });
        let firsts: Vec<u32> = firsts.collect();
        let corners =
            self.triangles.iter_mut().flatten().chain(self.tetrahedra.iter_mut().flatten());
        corners.for_each(|corner| *corner = firsts[*corner as usize]);
        self
    }

    /// A solid's elements: triangles in a plane of constant z, or tetrahedra. Unused vertices are
    /// dropped, and the others keep their order.
    pub(crate) fn into_solid(mut self, dimension: usize, path: &Path) -> Result<Mesh> {
        let triangles = self.triangles.iter().map(|&[a, b, c]| [a, b, c, a]);
        let elements =
            if dimension == 2 { triangles.collect() } else { take(&mut self.tetrahedra) };
        let (mut mesh, file) =
            (Mesh { dimension, vertices: take(&mut self.vertices), elements }, path.display());
        if mesh.elements.is_empty() {
            refuse!("{file}: there are no faces");
        }
        mesh.drop_unused_vertices();
        if dimension == 2 {
            let size = Bounds::of_points(mesh.vertices.iter().copied()).size();
            if size.z > Mesh::PLANAR * size.max_abs() {
                refuse!(
                    "{file}: z varies by {}, but a planar mesh must lie in the x-y plane",
                    size.z
                );
            }
            mesh.vertices.iter_mut().for_each(|vertex| vertex.z = 0.0);
        }
        let Some(flat) = mesh.elements.iter().position(|element| mesh.is_flat(element)) else {
            return Ok(mesh);
        };
        Err(Error::Input(match self.line_of_triangle(flat).filter(|_| dimension == 2) {
            Some(line) => format!("{file}:{line}: this face has a triangle with no area"),
            None => format!("{file}: element {flat}, counted from 0, has no volume"),
        }))
    }
}
