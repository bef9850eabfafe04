//! Two boxes: separating axes, then the corners of the overlap of the two faces that meet.

use super::feature::{Locus, Surface};
use super::simple::Search;
use crate::geometry::shape::{Edge, Face, Placed, Shape};
use crate::math::{Pose, Scalar, Vec3};

/// Lengths within this fraction of the boxes' size count as equal, so that aligned boxes keep
/// the same features from step to step.
const SLACK: f64 = 1e-3;

/// Offers the features of two boxes, and returns a lower bound on their gap.
pub(super) fn collide(a: Placed, b: Placed, search: &mut Search) -> f64 {
    let a_in_b = b.pose.view_of(a.pose);
    let (gap_b, face_b) = best_face(a.shape, &a_in_b, b.shape);
    if gap_b >= search.margin {
        return gap_b;
    }
    let b_in_a = a_in_b.inverse();
    let (gap_a, face_a) = best_face(b.shape, &b_in_a, a.shape);
    let face_gap = gap_a.at_least(gap_b);
    if face_gap >= search.margin {
        return face_gap;
    }
    let (edge_gap, edges) = best_edges(a.shape, &a_in_b, b.shape);
    if edge_gap >= search.margin {
        return edge_gap;
    }

    let thickness = a.shape.thickness.at_most(b.shape.thickness);
    let slack = SLACK * thickness;
    let margin = search.margin;
    if gap_a > gap_b + 1e-3 * slack {
        let faces = Faces::new(b.shape, &b_in_a, a.shape, face_a);
        faces.clip(slack, margin, |locus| search.offer(true, locus, Surface::Face(face_a)));
    } else {
        let faces = Faces::new(a.shape, &a_in_b, b.shape, face_b);
        faces.clip(slack, margin, |locus| search.offer(false, locus, Surface::Face(face_b)));
    }
    if edge_gap > face_gap + 0.1 * slack {
        let [own, theirs] = edges;
        search.offer(false, Locus::NearEdge(own, theirs), Surface::Edges(own.axis, theirs));
        search.drop_those_at_the_last(super::SAME_POINT * thickness);
    }
    face_gap.at_least(edge_gap)
}

/// The face of `base` that best separates it from `probe`, and the gap across it.
#[inline(always)]
fn best_face(probe: &Shape, pose: &Pose, base: &Shape) -> (f64, Face) {
    let mut best = (f64::NEG_INFINITY, Face::new(0, true));
    for axis in 0..base.dimension {
        let extent = pose.rotation.0[axis].abs().dot(probe.half);
        let gap = pose.origin[axis].abs() - extent - base.half[axis];
        if gap > best.0 {
            best = (gap, Face::new(axis, pose.origin[axis] > 0.0));
        }
    }
    best
}

/// The corner that lies farthest along a direction, with its bit for `axis` cleared.
fn edge_towards(direction: Vec3, axis: usize) -> Edge {
    let corner: u8 = (0..3).map(|i| u8::from(direction[i] > 0.0) << i).sum();
    Edge { from: corner & !(1 << axis), axis: axis as u8 }
}

/// The edges of `probe` and `base` whose common normal best separates them, and the gap across it.
fn best_edges(probe: &Shape, pose: &Pose, base: &Shape) -> (f64, [Edge; 2]) {
    let mut best = (f64::NEG_INFINITY, 0, 0, Vec3::zero());
    for i in 0..if base.dimension == 3 { 3 } else { 0 } {
        let direction = pose.rotation.column(i);
        for j in 0..3 {
            let normal = direction.cross(Vec3::axis(j));
            let length_squared = normal.norm_squared();
            if length_squared < 1e-6 {
                continue;
            }
            let extent = pose.rotation.transpose_times(normal).abs().dot(probe.half);
            let apart = pose.origin.dot(normal);
            let gap = (apart.abs() - extent - normal.abs().dot(base.half)) / length_squared.sqrt();
            if gap > best.0 {
                best = (gap, i, j, normal * 1f64.copysign(apart));
            }
        }
    }
    let (gap, i, j, normal) = best;
    (gap, [edge_towards(-pose.rotation.transpose_times(normal), i), edge_towards(normal, j)])
}

/// A face of `base`, and the face of `probe` that is turned most towards it, in `base`'s frame.
struct Faces<'a> {
    probe: &'a Shape,
    pose: &'a Pose,
    base: &'a Shape,
    face: Face,
    incident: Face,
}

/// The two axes that span a face, and its corners as (first, second, third, fourth) of a grid.
fn span_of(face: Face) -> ([usize; 2], [u8; 4]) {
    let (i, j) = match face.axis {
        0 => (1, 2),
        1 => (0, 2),
        _ => (0, 1),
    };
    let first = u8::from(face.positive) << face.axis;
    ([i, j], [first, first | 1 << i, first | 1 << j, first | 1 << i | 1 << j])
}

impl<'a> Faces<'a> {
    fn new(probe: &'a Shape, pose: &'a Pose, base: &'a Shape, face: Face) -> Self {
        let down = -face.signed(pose.rotation.0[usize::from(face.axis)]);
        let mut axis = 0;
        for other in 1..probe.dimension {
            if down[other].abs() > down[axis].abs() {
                axis = other;
            }
        }
        Self { probe, pose, base, face, incident: Face::new(axis, down[axis] > 0.0) }
    }

    /// Visits the corners of the faces' overlap that are under `margin` above the base's face.
    #[inline(always)]
    fn clip(&self, slack: f64, margin: f64, mut visit: impl FnMut(Locus)) {
        let solid = self.base.dimension == 3;
        let (own_axes, corners) = span_of(self.incident);
        let (side_axes, base_corners) = span_of(self.face);
        let sides = &side_axes[..if solid { 2 } else { 1 }];
        let points = corners.map(|corner| self.pose.world_point(self.probe.corner(corner)));
        let within = |point: Vec3, axis: usize| point[axis].abs() <= self.base.half[axis] + slack;
        let near = |point: Vec3| self.base.height_above(self.face, point) < margin;

        let mut overhangs = false;
        for (&corner, &point) in corners.iter().zip(&points).take(2 * sides.len()) {
            let inside = sides.iter().all(|&axis| within(point, axis));
            overhangs |= !inside;
            if inside && near(point) {
                visit(Locus::Corner(corner));
            }
        }
        if !overhangs {
            return;
        }

        // An edge is cut where it runs from well inside a side's plane to well outside.
        for (from, to, along) in [(0, 1, 0), (2, 3, 0), (0, 2, 1), (1, 3, 1)] {
            let edge = Edge { from: corners[from], axis: own_axes[along] as u8 };
            for (index, &axis) in sides.iter().enumerate() {
                for side in [Face::new(axis, false), Face::new(axis, true)] {
                    let start = self.base.height_above(side, points[from]);
                    let end = self.base.height_above(side, points[to]);
                    if start.at_most(end) < -slack && start.at_least(end) > slack {
                        let point =
                            points[from] + (points[to] - points[from]) * (start / (start - end));
                        if (!solid || within(point, side_axes[1 - index])) && near(point) {
                            visit(Locus::Cut(edge, side));
                        }
                    }
                }
            }
            if !solid {
                return;
            }
        }

        let normal_axis = usize::from(self.face.axis);
        let up = self.pose.rotation.0[normal_axis];
        let tilt = self.incident.signed(up[self.incident.axis.into()]);
        for corner in base_corners {
            let start = self.pose.local_point(self.base.corner(corner));
            let rise = -self.probe.height_above(self.incident, start) / tilt;
            let point = start + up * rise;
            let inside = own_axes.iter().all(|&i| point[i].abs() < self.probe.half[i] - slack);
            if inside && self.face.signed(rise) < margin {
                let edge = Edge { from: corner & !(1 << normal_axis), axis: self.face.axis };
                visit(Locus::Pierce(self.incident, edge));
            }
        }
    }
}
