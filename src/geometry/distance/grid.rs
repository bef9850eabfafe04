//! The exact signed distance to a rigid mesh. A grid lists the triangles that can be nearest to each
//! of its cells, which are filled when they are first needed.

use std::sync::OnceLock;

use super::Skin;
use crate::geometry::polyhedron::NO_FACE;
use crate::geometry::{Bounds, BoundsTree};
use crate::math::{Affine, Real, Scalar, Vec3};

const MOST_CELLS: f64 = 262_144.0;
/// A cell's edge, over the mean edge of the triangles.
const FINENESS: f64 = 0.3;
/// The cells beyond the mesh on each side.
const BORDER: f64 = 3.0;
/// With more candidates than this, the tree is quicker.
const MOST_CANDIDATES: usize = 64;

/// The triangles that can be nearest to a point of a cell, by their distance from its centre.
type Candidates = Box<[(f32, u32)]>;

#[derive(Debug)]
pub struct MeshDistance {
    skin: Skin,
    vertices: Vec<Vec3>,
    /// The height above each triangle.
    planes: Vec<Affine>,
    tree: BoundsTree,
    /// How deep an open surface is solid behind its faces.
    backing: f64,
    pub mean_edge: f64,
    origin: Vec3,
    cell: f64,
    counts: [usize; 3],
    /// A lower bound on the distance at each cell's centre.
    centres: Vec<OnceLock<f32>>,
    candidates: Vec<OnceLock<Candidates>>,
}

impl MeshDistance {
    /// `backing` is infinite for a closed surface.
    pub fn new(vertices: Vec<Vec3>, triangles: Vec<[u32; 3]>, backing: f64) -> Self {
        let skin = Skin::new(vertices.len(), triangles);
        let (faces, vertex) =
            (0..skin.triangles.len() as u32, |index: u32| vertices[index as usize]);
        let corners = faces.clone().map(|face| skin.corners(face, vertex));
        let planes = faces
            .map(|face| {
                Affine::through(skin.corners(face, vertex)[0], skin.span(face, vertex).unit())
            })
            .collect();
        let (tree, bounds) = (
            BoundsTree::new(corners.clone().map(Bounds::of_points)),
            Bounds::of_points(corners.clone().flatten()),
        );
        let edge = corners
            .map(|[a, b, c]| ((b - a).norm() + (c - b).norm() + (a - c).norm()) / 3.0)
            .sum::<f64>()
            / skin.triangles.len() as f64;
        let counts =
            |cell: f64| bounds.size().to_array().map(|size| (size / cell + 2.0 * BORDER).ceil());
        let mut cell =
            (FINENESS * edge).clamp(1e-4 * bounds.size().max_abs(), 0.05 * bounds.size().max_abs());
        while counts(cell).iter().product::<f64>() > MOST_CELLS {
            cell *= 1.2;
        }
        let (counts, origin) =
            (counts(cell).map(|count| count as usize), bounds.grown(BORDER * cell).min);
        let (centres, candidates) =
            (0..counts.iter().product()).map(|_: usize| Default::default()).unzip();
        Self {
            skin,
            vertices,
            planes,
            tree,
            backing,
            mean_edge: edge,
            origin,
            cell,
            counts,
            centres,
            candidates,
        }
    }

    /// The nearest cell to a point, its centre, and how far the point is from that.
    #[inline(always)]
    fn locate(&self, point: Vec3) -> (usize, Vec3, f64) {
        let along = (point - self.origin) * self.cell.recip();
        let [x, y, z] =
            [0, 1, 2].map(|axis| (along[axis] as i32).clamp(0, self.counts[axis] as i32 - 1));
        let centre = self.origin
            + Vec3::new(x.into(), y.into(), z.into()).map(|x: f64| (x + 0.5) * self.cell);
        (
            (z as usize * self.counts[1] + y as usize) * self.counts[0] + x as usize,
            centre,
            (point - centre).norm(),
        )
    }

    /// The signed distance, without the grid.
    pub fn searched(&self, point: Vec3) -> f64 {
        self.signed(self.search(point), point).0
    }

    fn search(&self, point: Vec3) -> u32 {
        let nearest =
            self.tree.nearest(point, f64::INFINITY, |face| self.squared_distance(face, point));
        nearest.unwrap_or(0)
    }

    #[inline(always)]
    fn squared_distance(&self, face: u32, point: Vec3) -> f64 {
        // A triangle with no area has no side to be on.
        if self.planes[face as usize].gradient.norm_squared() < 0.5 {
            return f64::INFINITY;
        }
        self.skin.squared_distance(face, point, &self.vertices)
    }

    #[inline(always)]
    fn at_centre(&self, index: usize, centre: Vec3) -> f64 {
        let measure = || (self.searched(centre) as f32).next_down();
        f64::from(*self.centres[index].get_or_init(measure))
    }

    fn list(&self, centre: Vec3, distance: f64) -> Candidates {
        let (reach, mut list) = (distance.abs() * 1.000_001 + 1.8 * self.cell, Vec::new());
        self.tree.search(
            |bounds| bounds.squared_distance(centre) < reach * reach,
            |face| {
                let distance = self.squared_distance(face, centre).sqrt();
                list.extend((distance < reach).then_some(((distance as f32).next_down(), face)));
            },
        );
        list.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        if list.len() > MOST_CANDIDATES { Box::default() } else { list.into() }
    }

    #[inline(always)]
    fn signed<T: Real>(&self, face: u32, point: Vec3<T>) -> (T, Vec3<T>) {
        self.skin.distance(
            face,
            point,
            #[inline(always)]
            |vertex| Vec3::of(self.vertices[vertex as usize]),
        )
    }

    /// A lower bound on the signed distance.
    #[inline(always)]
    pub fn at_least(&self, point: Vec3) -> f64 {
        let (index, centre, off) = self.locate(point);
        let distance = self.at_centre(index, centre);
        match () {
            // Behind an open surface the sign is no guide to what is near.
            () if self.backing.is_finite() => distance.abs() - off - self.backing,
            // Beyond the grid, the way to the mesh turns by at least a right angle at the border.
            () if off > 2.0 * self.cell => {
                ((distance - self.cell).powi(2) + (off - self.cell).powi(2)).sqrt()
            }
            () => distance - off,
        }
    }

    /// The signed distance and its gradient. If that is over `limit`, it may be given as infinite.
    #[inline(always)]
    pub fn at<T: Real>(&self, point: Vec3<T>, limit: f64) -> (T, Vec3<T>) {
        let (plain, far) = (point.value(), (T::of(f64::INFINITY), Vec3::zero()));
        let (index, centre, off) = self.locate(plain);
        let at_centre = self.at_centre(index, centre);
        let list = || self.candidates[index].get_or_init(|| self.list(centre, at_centre));
        let mut best = (if at_centre > off { limit.at_least(0.0) } else { f64::INFINITY }, NO_FACE);
        if off > 0.9 * self.cell || list().is_empty() {
            best.1 = self.search(plain);
        } else {
            for &(from_centre, face) in list() {
                if f64::from(from_centre) - off >= best.0 {
                    break;
                }
                if self.planes[face as usize].at(plain).abs() < best.0 {
                    let squared = self.squared_distance(face, plain);
                    best = if squared < best.0 * best.0 { (squared.sqrt(), face) } else { best };
                }
            }
        }
        if best.1 == NO_FACE {
            return far;
        }
        let found = self.signed(best.1, point);
        if found.0.value() < -self.backing { far } else { found }
    }
}
