//! The surface of a soft body, and which of its triangles may meet each other.

use super::distance::Skin;
use super::{Bounds, BoundsTree, Mesh};
use crate::math::{Scalar, Vec3};

/// Two triangles of one body face each other if the cosine between their normals is under this.
const FACING: f64 = -0.3;

#[derive(Debug)]
pub struct SoftSkin {
    pub skin: Skin,
    /// Each triangle's centroid and normal at rest.
    rest: Vec<[Vec3; 2]>,
    /// The vertex behind each triangle.
    apexes: Vec<u32>,
    pub longest_edge: f64,
    tree: BoundsTree,
}

/// Where a skin's triangles are, and in a tree of the same form, which way they face.
#[derive(Clone, Debug, Default)]
pub struct PlacedSkin {
    pub tree: BoundsTree,
    normals: BoundsTree,
}

impl SoftSkin {
    /// Of tetrahedra whose vertices rest at `positions`.
    pub fn new(mesh: &Mesh, positions: &[Vec3]) -> Self {
        let (triangles, apexes) =
            mesh.outer_tetrahedra().into_iter().map(|[a, b, c, apex]| ([a, b, c], apex)).unzip();
        let (skin, vertex) =
            (Skin::new(positions.len(), triangles), |index: u32| positions[index as usize]);
        let faces = 0..skin.triangles.len() as u32;
        let corners = faces.clone().map(|face| skin.corners(face, vertex));
        let rest = corners
            .clone()
            .zip(faces)
            .map(|([a, b, c], face)| [(a + b + c) * (1.0 / 3.0), skin.span(face, vertex).unit()]);
        let longest_edge = corners
            .clone()
            .flat_map(|[a, b, c]| [b - a, c - b, a - c].map(Vec3::norm))
            .fold(0.0, f64::max);
        Self {
            rest: rest.collect(),
            apexes,
            longest_edge,
            tree: BoundsTree::new(corners.map(Bounds::of_points)),
            skin,
        }
    }

    pub fn place(&self, positions: &[Vec3], placed: &mut PlacedSkin) {
        if placed.tree.is_empty() {
            (placed.tree, placed.normals) = (self.tree.clone(), self.tree.clone());
        }
        let vertex = |index: u32| positions[index as usize];
        placed.tree.refit(|face| Bounds::of_points(self.skin.corners(face, vertex)));
        placed.normals.refit(|face| {
            let (normal, [corner, ..]) =
                (self.skin.span(face, vertex).unit(), self.skin.triangles[face as usize]);
            // The triangle of an inverted element faces nothing.
            let sound = (vertex(self.apexes[face as usize]) - vertex(corner)).dot(normal) < 0.0;
            Bounds::of_points([if sound { normal } else { Vec3::zero() }])
        });
    }

    /// Visits the pairs of triangles within `margin` that face each other.
    ///
    /// Those that are within `apart` at rest are left out. So are those that lie side by side, or back to
    /// back across `thickness`: they meet only when the elements between them are inverted.
    pub fn for_each_fold(
        &self,
        placed: &PlacedSkin,
        [margin, apart, thickness]: [f64; 3],
        mut visit: impl FnMut(u32, u32),
    ) {
        let near = |a, b| {
            let (own, theirs) = (placed.normals.bounds(a), placed.normals.bounds(b));
            let least = |i: usize| {
                (own.min[i] * theirs.min[i])
                    .at_most(own.min[i] * theirs.max[i])
                    .at_most((own.max[i] * theirs.min[i]).at_most(own.max[i] * theirs.max[i]))
            };
            placed.tree.bounds(a).grown(margin).overlaps(placed.tree.bounds(b))
                && least(0) + least(1) + least(2) < FACING
        };
        placed.tree.for_each_pair(near, |a, b| {
            let ([own, theirs], corners) =
                ([a, b].map(|face| self.rest[face as usize]), &self.skin.triangles);
            let (between, distance) = (own[0] - theirs[0], (own[0] - theirs[0]).norm());
            let averted = between.dot(own[1] - theirs[1]) / distance;
            // 2 for triangles that are back to back, 0 side by side, and −2 face to face.
            let inseparable = (averted > 0.6 && distance < 6.0 * thickness)
                || (averted > -0.3 && distance < 1.2 * self.longest_edge);
            let joined =
                corners[a as usize].iter().any(|vertex| corners[b as usize].contains(vertex));
            if !inseparable && !joined && distance > apart {
                visit(a, b);
            }
        });
    }
}
