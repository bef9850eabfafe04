//! Mesh files, whatever their format: polygons or tetrahedra on welded vertices.

use std::path::Path;

use earcut::Earcut;
use rustc_hash::FxHashMap;

use super::{obj, stl, vtk};
use crate::error::{Error, Result, refuse};
use crate::geometry::{Bounds, Mesh};
use crate::math::Vec3;

/// Vertices nearer than about this share of the mesh's size are one.
const WELD: f64 = 1e-10;
/// Larger coordinates overflow in a volume's moments.
const LARGEST: f64 = 1e20;

#[derive(Debug, Default)]
pub struct MeshFile {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub tetrahedra: Vec<[u32; 4]>,
    /// The line of each triangle, if the format has lines.
    pub(super) lines: Vec<usize>,
}

impl MeshFile {
    /// Reads Wavefront OBJ, STL or legacy VTK, by the name's ending.
    pub fn read(path: &Path) -> Result<Self> {
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let mesh = match ending.as_str() {
            "obj" => obj::read(path)?,
            "stl" => stl::read(path)?,
            "vtk" => vtk::read(path)?,
            _ => refuse!(
                "{}: a mesh is read from Wavefront OBJ (`.obj`), STL (`.stl`) or legacy VTK (`.vtk`)",
                path.display()
            ),
        };
        if let Some(vertex) =
            mesh.vertices.iter().position(|x| !x.to_array().iter().all(|x| x.abs() <= LARGEST))
        {
            refuse!(
                "{}: vertex {vertex}, counted from 0, is not finite or is beyond {LARGEST:e}",
                path.display()
            );
        }
        Ok(mesh.welded())
    }

    /// Adds a polygon, which need not be convex, as triangles.
    pub(super) fn add_polygon(&mut self, corners: &[u32]) {
        let at = |k: usize| self.vertices[corners[k % corners.len()] as usize];
        let turn = |k: usize| (at(k + 1) - at(k)).cross(at(k + 2) - at(k + 1));
        let fan = (2..corners.len()).map(|k| (at(k - 1) - at(0)).cross(at(k) - at(0)));
        let normal = fan.fold(Vec3::zero(), |sum, area| sum + area).unit();
        if corners.len() == 3 || (0..corners.len()).all(|k| turn(k).dot(normal) > 0.0) {
            let fan = corners.windows(2).skip(1).map(|pair| [corners[0], pair[0], pair[1]]);
            return self.triangles.extend(fan);
        }
        let (axes, mut cut) = (normal.tangents(), Vec::<u32>::new());
        Earcut::new().earcut(
            (0..corners.len()).map(|k| axes.map(|axis| axis.dot(at(k)))),
            &[],
            &mut cut,
        );
        self.triangles
            .extend(cut.as_chunks().0.iter().map(|triangle| triangle.map(|k| corners[k as usize])));
    }

    /// With each element on the first of the vertices that are at one place.
    pub fn welded(mut self) -> Self {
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
    pub fn into_solid(self, dimension: usize, path: &Path) -> Result<Mesh> {
        let triangles = self.triangles.iter().map(|&[a, b, c]| [a, b, c, a]);
        let elements = if dimension == 2 { triangles.collect() } else { self.tetrahedra };
        let (mut mesh, file) =
            (Mesh { dimension, vertices: self.vertices, elements }, path.display());
        if mesh.elements.is_empty() {
            refuse!("{file}: there are no faces");
        }
        mesh.drop_unused_vertices();
        if dimension == 2 {
            let size = Bounds::of_points(mesh.vertices.iter().copied()).size();
            if size.z > 1e-6 * size.max_abs() {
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
        Err(Error::Input(match self.lines.get(flat) {
            Some(line) => format!("{file}:{line}: this face has a triangle with no area"),
            None => format!("{file}: element {flat}, counted from 0, has no volume"),
        }))
    }
}
