//! The surface of a user's mesh, made ready for contact.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::distance::{MeshDistance, Voxels};
use super::polyhedron::{Faces, Polyhedron, Tetrahedra, convex_hull};
use super::repair::{Edges, orient, without_repeats};
use super::{Bounds, Distribution, Mesh, Shape, tetrahedra};
use crate::math::{Real, Vec3};

/// A surface that dips by less than this share of its size is convex.
const CONVEX: f64 = 1e-6;

/// A surface in its file's units, moved so that its bounds are centred.
#[derive(Debug)]
pub struct Boundary {
    /// Where the middle of its bounds was.
    pub centre: Vec3,
    pub half: Vec3,
    pub convex: bool,
    /// The middle of an edge that has one face alone, as in the file, if there is any.
    opening: Option<Vec3>,
    /// The radius of the largest ball inside, or about that.
    pub thickness: f64,
    vertices: Vec<Vec3>,
    faces: Arc<Faces>,
    tetrahedra: Option<Arc<Tetrahedra>>,
    distance: OnceLock<MeshDistance>,
    voxels: OnceLock<Option<Voxels>>,
}

impl Boundary {
    pub fn hull(points: &[Vec3]) -> Result<Self, String> {
        let (vertices, faces) =
            convex_hull(points).ok_or("has no volume: its points lie in a plane")?;
        Ok(Self::new(vertices, faces, true))
    }

    /// From triangles whose vertices are welded, wound either way.
    pub fn from_triangles(vertices: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Result<Self, String> {
        let mut triangles = without_repeats(triangles);
        if triangles.is_empty() {
            return Err("has no triangles".into());
        }
        let edges = Edges::new(&triangles);
        orient(&vertices, &mut triangles, &edges);
        let faces = Faces::new(vertices.len(), triangles);
        Ok(Self::new(vertices, faces, false).simplified())
    }

    /// From tetrahedra. They give the pressure field if `compliant`, and otherwise just the surface.
    pub fn from_tetrahedra(mesh: &Mesh, compliant: bool) -> Result<Self, String> {
        let faces = Faces::new(mesh.vertices.len(), mesh.outer_triangles());
        let surface = Self::new(mesh.vertices.clone(), faces, false);
        if !compliant {
            return Ok(surface.simplified());
        }
        let centred = Mesh { vertices: surface.vertices.clone(), ..mesh.clone() };
        let tetrahedra = Tetrahedra::new(&centred, &surface.faces).ok_or("has no outer surface")?;
        let thickness = tetrahedra.thickness;
        Ok(Self { tetrahedra: Some(Arc::new(tetrahedra)), thickness, ..surface.simplified() })
    }

    fn new(mut vertices: Vec<Vec3>, faces: Faces, convex: bool) -> Self {
        let bounds = Bounds::of_points(faces.triangles().flatten().map(|v| vertices[v as usize]));
        let (centre, half) = (bounds.centre(), bounds.size() * 0.5);
        let at = |vertex: u32| vertices[vertex as usize];
        let opening = faces.open_edges().next().map(|[from, to]| (at(from) + at(to)) * 0.5);
        vertices.iter_mut().for_each(|vertex| *vertex -= centre);
        let (faces, tetrahedra) = (Arc::new(faces), None);
        let surface = Self {
            centre,
            half,
            convex,
            opening,
            thickness: 0.0,
            vertices,
            faces,
            tetrahedra,
            distance: OnceLock::new(),
            voxels: OnceLock::new(),
        };
        Self { thickness: surface.find_thickness(), ..surface }
    }

    /// Whether it has an inside, as a body with a mass needs.
    pub fn check_encloses(&self) -> Result<(), String> {
        if let Some(Vec3 { x, y, z }) = self.opening {
            return Err(format!(
                "has a hole with an edge at ({x:.6}, {y:.6}, {z:.6}), so it has no inside: close the mesh, \
                 as `osculate check --fix` may, or take its hull with `type = \"convex\"`"
            ));
        }
        let solid = self.volume() > 1e-12 * self.half.max_abs().powi(3);
        if solid { Ok(()) } else { Err("encloses no volume, so it has no mass".into()) }
    }

    fn volume(&self) -> f64 {
        Distribution::enclosed(&self.vertices, &self.faces).volume
    }

    fn area(&self) -> f64 {
        let areas = self.faces.triangles().map(|triangle| {
            let [a, b, c] = triangle.map(|corner| self.vertices[corner as usize]);
            0.5 * (b - a).cross(c - a).norm()
        });
        areas.sum()
    }

    #[inline(always)]
    pub fn distance(&self) -> &MeshDistance {
        self.distance.get_or_init(|| {
            let backing =
                if self.opening.is_some() { 10.0 * self.thickness } else { f64::INFINITY };
            MeshDistance::new(self.vertices.clone(), self.faces.triangles().collect(), backing)
        })
    }

    #[inline(always)]
    pub fn voxels(&self) -> Option<&Voxels> {
        let make = || {
            Voxels::new(self.distance(), Bounds { min: -self.half, max: self.half }, self.thickness)
        };
        self.voxels.get_or_init(|| if self.is_open() { None } else { make() }).as_ref()
    }

    /// Tetrahedra that fill it, where it was in its file.
    pub fn filled(self: &Arc<Self>, cell: Option<f64>) -> Result<Mesh, String> {
        self.check_encloses()?;
        let mut mesh = tetrahedra(&Shape::bounded_by(self, 1.0), self.volume(), self.area(), cell)?;
        mesh.vertices.iter_mut().for_each(|vertex| *vertex += self.centre);
        Ok(mesh)
    }

    fn find_thickness(&self) -> f64 {
        if self.convex {
            let solid = self.polyhedron(1.0);
            return solid
                .depths
                .iter()
                .map(|depth| depth.at(solid.core))
                .fold(f64::INFINITY, f64::min);
        }
        // Volume over area is half a plate's thickness, and a third of a ball's radius.
        let thickness = 1.5 * self.volume() / self.area();
        if self.opening.is_none() && thickness > 0.0 {
            thickness
        } else {
            0.01 * self.half.max_abs()
        }
    }

    /// The same solid as a hull, if it is convex. That has a pressure field, and fewer faces.
    fn simplified(self) -> Self {
        let (surface, slack) = (self.polyhedron(1.0), CONVEX * self.half.max_abs());
        let bulges = |face: u32| {
            let mut beside =
                self.faces.neighbours(face).iter().flat_map(|f| self.faces.corners(*f));
            beside.all(|&v| surface.depths[face as usize].at(surface.vertex(v)) > -slack)
        };
        if self.opening.is_some() || !(0..self.faces.count()).all(bulges) {
            return self;
        }
        let outer: Vec<_> =
            self.faces.triangles().flatten().collect::<FxHashSet<_>>().into_iter().collect();
        match Self::hull(&outer.iter().map(|&v| surface.vertex(v)).collect::<Vec<_>>()) {
            Ok(hull) if (hull.volume() / self.volume() - 1.0).abs() < 1e-4 => {
                let vertices = hull.vertices.iter().map(|vertex| *vertex + hull.centre).collect();
                Self { centre: self.centre, half: self.half, vertices, ..hull }
            }
            _ => self,
        }
    }

    pub fn is_open(&self) -> bool {
        self.opening.is_some()
    }

    pub fn has_field(&self) -> bool {
        self.convex || self.tetrahedra.is_some()
    }

    pub fn polyhedron<T: Real>(&self, scale: T) -> Polyhedron<T> {
        let vertices = self.vertices.iter().map(|vertex| Vec3::of(*vertex) * scale).collect();
        let mut solid = Polyhedron::hollow(Arc::clone(&self.faces), vertices);
        if self.convex {
            let centroid = Distribution::enclosed(&self.vertices, &self.faces).centre;
            solid = solid.with_pyramids(Vec3::of(centroid) * scale);
        }
        match &self.tetrahedra {
            Some(tetrahedra) => solid.with_tetrahedra(Arc::clone(tetrahedra), scale),
            None => solid,
        }
    }
}
