//! A convex shape or one triangle of a mesh, and what it turns towards a direction.

use arrayvec::ArrayVec;

use super::Proximity;
use super::meeting::{Side, Tip};
use crate::geometry::polyhedron::NO_FACE;
use crate::geometry::{Kind, Placed, Polyhedron};
use crate::math::Vec3;

/// A straight or flat part within this angle of lying square to a direction may touch along its length.
pub const NEARLY: f64 = 0.15;

#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub placed: Placed<'a>,
    pub triangle: Option<u32>,
}

impl<'a> Piece<'a> {
    pub fn whole(placed: Placed<'a>) -> Self {
        Self { placed, triangle: None }
    }

    /// A triangle's vertices.
    fn corners(&self) -> Option<&[u32]> {
        Some(self.solid()?.faces.corners(self.triangle?))
    }

    /// The faces, if they are the true shape.
    pub fn solid(&self) -> Option<&'a Polyhedron> {
        let shape = self.placed.shape;
        shape
            .facets
            .as_deref()
            .filter(|_| matches!(shape.kind, Kind::Box | Kind::Hull | Kind::Mesh))
    }

    fn local(&self, direction: Vec3) -> Vec3 {
        self.placed.pose.rotation.transpose_times(direction)
    }

    fn farthest_vertex(&self, solid: &Polyhedron, out: Vec3) -> u32 {
        let out = self.local(out);
        let Some(corners) = self.corners() else { return solid.support(out) };
        best(corners.iter().copied(), |vertex| solid.vertex(vertex).dot(out))
    }

    fn farthest_tip(&self, out: Vec3) -> Tip {
        match self.solid() {
            Some(solid) => Tip::Vertex(self.farthest_vertex(solid, out)),
            None if self.is_round() => Tip::Round,
            None => {
                let height = |top| self.placed.tip_point(Tip::End(top), out).dot(out);
                Tip::End(height(true) > height(false))
            }
        }
    }

    fn is_round(&self) -> bool {
        self.placed.shape.kind == Kind::Ellipsoid || self.placed.shape.half.z == 0.0
    }

    /// The farthest point along a unit vector. A triangle is solid for some way behind its face.
    pub fn support(&self, out: Vec3) -> Vec3 {
        let point = self.placed.tip_point(self.farthest_tip(out), out);
        match self.normal() {
            Some(normal) if normal.dot(out) < 0.0 => point - normal * self.backing(),
            _ => point,
        }
    }

    /// A triangle's.
    pub fn normal(&self) -> Option<Vec3> {
        self.placed.side_normal(Side::Face(self.triangle?))
    }

    pub fn backing(&self) -> f64 {
        0.5 * self.placed.shape.thickness
    }

    /// A point inside, and how far the piece reaches from it.
    pub fn ball(&self) -> (Vec3, f64) {
        let Placed { shape, pose } = self.placed;
        let (Some(solid), Some(triangle)) = (self.solid(), self.triangle) else {
            return (
                pose.world_point(self.solid().map_or(Vec3::zero(), |solid| solid.core)),
                shape.reach(),
            );
        };
        let [a, b, c] = [0, 1, 2].map(|k| solid.vertex(solid.faces.corners(triangle)[k]));
        (pose.world_point((a + b + c) * (1.0 / 3.0)), (b - a).norm().max((c - a).norm()))
    }

    /// The flat side that is turned most towards `out`, and its normal.
    pub fn flat(&self, out: Vec3) -> Option<(Side, Vec3)> {
        let side = match (self.triangle, self.solid(), self.placed.shape.kind) {
            (Some(triangle), ..) => Side::Face(triangle),
            (_, Some(solid), _) => {
                let faces =
                    solid.faces.fan(self.farthest_vertex(solid, out)).iter().map(|edge| edge[1]);
                let out = self.local(out);
                Side::Face(best(faces, |face| solid.normal(face).dot(out)))
            }
            (.., Kind::Cone) => Side::Platform(self.local(out).z > 0.0),
            _ => return None,
        };
        Some((side, self.placed.side_normal(side)?))
    }

    /// The sides whose corners may touch a flat surface that lies towards `out`.
    pub fn incident_sides(&self, out: Vec3) -> ArrayVec<Side, 2> {
        let along = self.local(out).z;
        let sides = match self.flat(out) {
            Some((Side::Platform(top), _)) => {
                let upright = along.abs() > 0.5;
                let lying = (along - self.placed.shape.taper()).abs() < 0.6 && along.abs() < 0.999;
                [upright.then_some(Side::Foot(top)), (lying || !upright).then_some(Side::Flank)]
            }
            Some((side, normal)) => {
                [(self.triangle.is_none() || normal.dot(out) > 0.05).then_some(side), None]
            }
            None => [Some(if self.is_round() { Side::Round } else { Side::Flank }), None],
        };
        sides.into_iter().flatten().collect()
    }

    /// The farthest tip along `out`. If an edge or a flank from it is nearly as far out, that and its other end.
    pub fn tips(&self, out: Vec3) -> ArrayVec<Tip, 3> {
        let first = self.farthest_tip(out);
        let tilt =
            |tip| self.placed.constraint(tip).map_or(1.0, |(e, sin)| (e.dot(out) - sin).abs());
        let straight = match (first, self.solid()) {
            (Tip::Vertex(from), Some(solid)) => {
                let edge = |to: u32| Tip::Edge([from.min(to), from.max(to)]);
                let flatness = |to| if to == from { -2.0 } else { -tilt(edge(to)) };
                let to = match self.corners() {
                    Some(corners) => best(corners.iter().copied(), flatness),
                    None => best(solid.faces.fan(from).iter().map(|edge| edge[0]), flatness),
                };
                Some([edge(to), Tip::Vertex(to)])
            }
            (Tip::End(top), _) => Some([Tip::Flank, Tip::End(!top)]),
            _ => None,
        };
        let straight = straight.filter(|tips| tilt(tips[0]) < NEARLY);
        [first].into_iter().chain(straight.into_iter().flatten()).collect()
    }

    /// Whether a tip, at `point`, is the farthest out of all the surface around it, give or take `slope`.
    pub fn is_outermost(&self, tip: Tip, point: Vec3, out: Vec3, slope: f64) -> bool {
        let (Some(solid), Some(_)) = (self.solid(), self.triangle) else {
            return (self.support(out) - point).dot(out)
                <= slope * 0.01 * self.placed.shape.reach();
        };
        let out = self.local(out);
        match tip {
            Tip::Vertex(vertex) => {
                let rises =
                    |other| (solid.vertex(other) - solid.vertex(vertex)).unit().dot(out) > slope;
                solid.is_corner(vertex) && !solid.ring(vertex).any(rises)
            }
            Tip::Edge([from, to]) => {
                let rises = |[from, to]: [u32; 2]| {
                    let (face, along) =
                        (solid.faces.left_of(from, to), solid.vertex(to) - solid.vertex(from));
                    face != NO_FACE && solid.normal(face).cross(along).unit().dot(out) > slope
                };
                solid.is_ridge([from, to]) && !rises([from, to]) && !rises([to, from])
            }
            _ => true,
        }
    }

    /// Whether a point below a triangle is much nearer to coming out through a face beside it.
    pub fn has_nearer_exit(&self, at: &Proximity) -> bool {
        let (Some(solid), Some(triangle)) = (self.solid(), self.triangle) else { return false };
        let [point, middle] = [at.point, self.ball().0].map(|x| self.placed.pose.local_point(x));
        let beside =
            solid.faces.corners(triangle).iter().flat_map(|&corner| solid.faces.fan(corner));
        let mut depths = beside.map(|edge| solid.depths[edge[1] as usize]);
        at.depth > 0.0
            && depths
                .any(|depth| depth.at(middle) > 1e-3 * at.depth && depth.at(point) < 0.5 * at.depth)
    }

    /// Whether a corner of a side, or the edge after it, can touch something flat that lies towards
    /// `out`. Those that only join a mesh's triangles cannot.
    pub fn is_exposed(&self, corner: u32, edge: bool, out: Vec3) -> bool {
        let (Some(solid), Some(triangle)) = (self.solid(), self.triangle) else { return true };
        let ends = solid.faces.edge(triangle, corner as usize);
        let tip = if edge { Tip::Edge(ends) } else { Tip::Vertex(ends[0]) };
        let steep =
            self.placed.constraint(tip).is_some_and(|(along, _)| along.dot(out).abs() > 0.7);
        !steep && self.is_outermost(tip, Vec3::zero(), out, 0.7)
    }
}

/// The first of the items with the highest score.
fn best(items: impl Iterator<Item = u32>, score: impl Fn(u32) -> f64) -> u32 {
    let scored = items.map(|item| (score(item), item));
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map_or(0, |best| best.1)
}
