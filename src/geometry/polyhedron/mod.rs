//! A solid with flat faces, and its pressure field for unit modulus.
//!
//! The field is zero on the surface and one at the core. It is affine in each of a set of convex
//! *cells*: one for each face of a convex solid, and otherwise one for each tetrahedron.

mod faces;
mod facets;
mod hull;
mod lookup;
mod tetrahedra;

use std::sync::Arc;

pub use faces::{Faces, NO_FACE};
pub use facets::least;
pub use hull::convex_hull;
use lookup::Lookups;
pub use tetrahedra::Tetrahedra;

use crate::math::{Affine, Real, Vec3};

#[derive(Debug)]
pub struct Polyhedron<T = f64> {
    pub faces: Arc<Faces>,
    pub vertices: Vec<Vec3<T>>,
    /// The distance below each face's plane.
    pub depths: Vec<Affine<T>>,
    /// A point at which a convex solid's field is largest.
    pub core: Vec3<T>,
    /// The field behind each face of a convex solid.
    fields: Vec<Affine<T>>,
    cells: Cells<T>,
    lookups: Lookups,
}

/// What bounds the cells.
#[derive(Debug)]
enum Cells<T> {
    /// A surface that is not convex has no field.
    None,
    /// The field is the least of the faces'. These pairs of faces meet inside, but share no edge.
    Least(Vec<[u32; 2]>),
    /// Each cell is a pyramid from its face to the core.
    Pyramids,
    /// With the scale.
    Tetrahedra(Arc<Tetrahedra>, T),
}

impl<T: Real> Polyhedron<T> {
    /// A surface with no field.
    pub fn hollow(faces: Arc<Faces>, vertices: Vec<Vec3<T>>) -> Self {
        let depths = (0..faces.count()).map(|face| {
            let corners = faces.corners(face);
            let at = |corner: u32| vertices[corner as usize];
            let first = at(corners[0]);
            let fan = corners.windows(2).skip(1);
            let inward = fan.fold(Vec3::zero(), |sum, ends| {
                sum + (at(ends[1]) - first).cross(at(ends[0]) - first)
            });
            Affine::through(first, inward.unit())
        });
        let (depths, core, lookups) = (depths.collect(), Vec3::zero(), Lookups::default());
        Self { faces, vertices, depths, core, fields: Vec::new(), cells: Cells::None, lookups }
    }

    /// With the field of a convex hull, which is one at `core` behind every face.
    pub fn with_pyramids(self, core: Vec3<T>) -> Self {
        Self { core, ..self.with_field(Cells::Pyramids, |depth| depth.at(core)) }
    }

    pub fn with_tetrahedra(self, tetrahedra: Arc<Tetrahedra>, scale: T) -> Self {
        Self { cells: Cells::Tetrahedra(tetrahedra, scale), ..self }
    }

    /// `reach` gives the depth below a face at which its field is one.
    fn with_field(self, cells: Cells<T>, reach: impl Fn(&Affine<T>) -> T) -> Self {
        let fields = self.depths.iter().map(|depth| *depth * reach(depth).recip()).collect();
        Self { fields, cells, ..self }
    }

    /// The half-space z ≤ 0, whose field is one at the depth `slab`.
    pub fn half_space(slab: T) -> Self {
        let empty = Self::hollow(Arc::new(Faces::new(0, [[]; 0])), Vec::new());
        let faces = Arc::new(Faces::new(0, [[]]));
        let depths = vec![Affine::through(Vec3::zero(), -Vec3::axis(2))];
        Self { faces, depths, ..empty }.with_field(Cells::Least(Vec::new()), |_| slab)
    }

    #[inline(always)]
    pub fn is_half_space(&self) -> bool {
        self.vertices.is_empty()
    }

    #[inline(always)]
    pub fn tetrahedra(&self) -> Option<&Tetrahedra> {
        if let Cells::Tetrahedra(tetrahedra, _) = &self.cells { Some(tetrahedra) } else { None }
    }

    #[inline(always)]
    pub fn vertex(&self, index: u32) -> Vec3<T> {
        self.vertices[index as usize]
    }

    /// A face's outward normal.
    #[inline(always)]
    pub fn normal(&self, face: u32) -> Vec3<T> {
        -self.depths[face as usize].gradient
    }

    pub fn cell_count(&self) -> u32 {
        self.tetrahedra().map_or(self.fields.len(), |mesh| mesh.cells.len()) as u32
    }

    #[inline(always)]
    pub fn field(&self, cell: u32) -> Affine<T> {
        let Cells::Tetrahedra(mesh, scale) = &self.cells else { return self.fields[cell as usize] };
        let Affine { gradient, offset } = mesh.cells[cell as usize].field;
        Affine { gradient: Vec3::of(gradient) * scale.recip(), offset: T::of(offset) }
    }

    /// Whether `keep` holds for every wall of a cell, each given with the cell behind it if that is
    /// known. The cell is where its walls and its field are positive.
    #[inline(always)]
    pub fn all_walls(&self, cell: u32, mut keep: impl FnMut(Affine<T>, u32) -> bool) -> bool {
        match &self.cells {
            Cells::None => true,
            Cells::Least(opposites) => {
                let own = self.fields[cell as usize];
                let opposite = opposites.iter().find(|pair| pair[0] == cell).map(|pair| &pair[1]);
                for &other in self.faces.neighbours(cell).iter().chain(opposite) {
                    if !keep(self.fields[other as usize] - own, other) {
                        return false;
                    }
                }
                true
            }
            Cells::Pyramids => {
                self.faces.neighbours(cell).iter().enumerate().all(|(edge, &other)| {
                    let [from, to] =
                        self.faces.edge(cell, edge).map(|end| self.vertex(end) - self.core);
                    keep(Affine::through(self.core, from.cross(to)), other)
                })
            }
            Cells::Tetrahedra(mesh, scale) => mesh.cells[cell as usize].walls.iter().all(|wall| {
                keep(
                    Affine { gradient: Vec3::of(wall.gradient), offset: *scale * wall.offset },
                    NO_FACE,
                )
            }),
        }
    }
}
