//! Chooses the features at which two simple shapes are within a margin of touching.

use super::feature::{Locus, SimpleFeature, Surface, nearest_fraction};
use super::{Feature, Form, Proximity, boxes};
use crate::geometry::shape::{Edge, Face, Kind, Placed};
use crate::math::{Scalar, Vec3};

/// The features found so far for one pair.
pub(super) struct Search<'a> {
    pair: (Placed<'a>, Placed<'a>),
    pub margin: f64,
    /// A lower bound on the gap.
    gap: f64,
    found: &'a mut Vec<(Feature, Proximity)>,
}

/// Sets `found` to the features whose gap is under `margin`, and returns a lower bound on the gap.
#[inline(always)]
pub fn collide(a: Placed, b: Placed, margin: f64, found: &mut Vec<(Feature, Proximity)>) -> f64 {
    let swapped = b.shape.kind < a.shape.kind;
    let (probe, other) = if swapped { (b, a) } else { (a, b) };
    let mut search = Search { pair: (a, b), margin, gap: f64::INFINITY, found };
    match (probe.shape.kind, other.shape.kind) {
        (Kind::Plane, _) => {}
        (_, Kind::Plane) => search.corners_on_plane(swapped, probe, other),
        (Kind::Sphere, _) => search.offer(swapped, Locus::Corner(0), Surface::Nearest),
        (Kind::Capsule, Kind::Capsule) => search.capsule_on_capsule(),
        (Kind::Capsule, _) => search.capsule_on_box(swapped, probe, other),
        _ => return boxes::collide(a, b, &mut search),
    }
    search.gap
}

/// The feature at which a vertex that will move by `travel` may meet a shape.
///
/// For a box it is the face that the vertex would enter by, or one that it stays clear of. The
/// plane of the nearest edge would stop a vertex that only passes by.
#[inline(always)]
pub fn vertex_feature(vertex: Vec3, travel: Vec3, other: Placed) -> SimpleFeature {
    let surface = if other.shape.kind == Kind::Box {
        let (start, end) =
            (other.pose.local_point(vertex), other.pose.local_point(vertex + travel));
        let mut entry = (0.0, other.shape.nearest_face(start));
        for axis in 0..other.shape.dimension {
            let face = Face::new(axis, start[axis] > 0.0);
            let height = other.shape.height_above(face, start);
            let fall = height - other.shape.height_above(face, end);
            // The time to its plane, in steps. Of faces that it is not nearing, the farthest wins.
            let crossed = height / fall.at_least(1e-100);
            if height > 0.0 && crossed > entry.0 {
                entry = (crossed, face);
            }
        }
        Surface::Face(entry.1)
    } else {
        Surface::Nearest
    };
    SimpleFeature { swapped: false, locus: Locus::Corner(0), surface }
}

impl Search<'_> {
    #[inline(always)]
    pub fn offer(&mut self, swapped: bool, locus: Locus, surface: Surface) {
        let feature = SimpleFeature { swapped, locus, surface };
        let proximity = feature.measure(self.pair.0, self.pair.1);
        self.gap = self.gap.at_most(-proximity.depth);
        if -proximity.depth < self.margin {
            self.found.push((Feature(Form::Simple(feature)), proximity));
        }
    }

    #[inline(always)]
    fn corners_on_plane(&mut self, swapped: bool, probe: Placed, plane: Placed) {
        let up = plane.pose.rotation.column(plane.shape.up());
        let lift = probe.pose.rotation.transpose_times(up);
        let centre = (probe.pose.origin - plane.pose.origin).dot(up) - probe.shape.radius;
        self.gap = centre - lift.abs().dot(probe.shape.half);
        if self.gap >= self.margin {
            return;
        }
        let (count, stride) = match probe.shape.kind {
            Kind::Box => (1 << probe.shape.dimension, 1),
            Kind::Capsule => (2, 1 << probe.shape.up()),
            _ => (1, 1),
        };
        let surface = Surface::Face(Face::new(plane.shape.up(), true));
        for corner in (0..count).map(|i| i * stride) {
            if centre + lift.dot(probe.shape.corner(corner)) < self.margin {
                self.offer(swapped, Locus::Corner(corner), surface);
            }
        }
    }

    fn capsule_on_capsule(&mut self) {
        let (a, b) = (self.pair.0.shape, self.pair.1.shape);
        self.offer(false, Locus::NearEdge(a.spine(), b.spine()), Surface::Nearest);
        if !self.found.is_empty() {
            // The ends carry capsules that lie side by side.
            for (swapped, own, other) in
                [(false, self.pair.0, self.pair.1), (true, self.pair.1, self.pair.0)]
            {
                for corner in [0, 1 << a.up()] {
                    let end =
                        other.pose.local_point(own.pose.world_point(own.shape.corner(corner)));

                    if other.shape.beyond(end).norm_squared()
                        < (a.radius + b.radius + self.margin).powi(2)
                    {
                        self.offer(swapped, Locus::Corner(corner), Surface::Nearest);
                    }
                }
            }
            self.merge_within(0.5 * a.radius.at_most(b.radius));
        }
    }

    /// The spine is nearest to the box at one of its ends, or where it passes one of the box's edges.
    fn capsule_on_box(&mut self, swapped: bool, capsule: Placed, cuboid: Placed) {
        let (spine, shape) = (capsule.shape.spine(), cuboid.shape);
        let up = capsule.shape.up();
        let centre = cuboid.pose.local_point(capsule.pose.origin);
        let axis = capsule.pose.rotation.column(up) * capsule.shape.half[up];
        let half = cuboid.pose.rotation.transpose_times(axis);
        let clearance = centre.abs() - half.abs() - shape.half;
        let apart = (0..shape.dimension).fold(f64::NEG_INFINITY, |d, i| d.at_least(clearance[i]));
        if apart - capsule.shape.radius >= self.margin {
            self.gap = apart - capsule.shape.radius;
            return;
        }

        let (radius, reach) = (capsule.shape.radius, capsule.shape.radius + self.margin);
        for (corner, end) in [(0, centre - half), (1 << up, centre + half)] {
            let off = shape.beyond(end);
            self.gap = self.gap.at_most(off.max_abs() - radius);
            if off.norm_squared() < reach * reach {
                self.offer(swapped, Locus::Corner(corner), Surface::Nearest);
            }
        }

        // How far the spine stays from the plane of each face.
        let clear =
            [-shape.half, shape.half].map(|side| ((side - centre).abs() - half.abs()).to_array());
        // In the plane, the box's corners are its edges along z.
        for (along, i, j) in
            [(2, 0, 1), (0, 1, 2), (1, 2, 0)].into_iter().take(2 * shape.dimension - 3)
        {
            for (first, second) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                let mut distance = clear[first][i].at_least(clear[second][j]);
                if distance < reach {
                    let edge = Edge { from: (first << i | second << j) as u8, axis: along as u8 };
                    let (start, span) =
                        (shape.corner(edge.from), Vec3::axis(along) * (2.0 * shape.half[along]));
                    let fraction = nearest_fraction((centre - half, half * 2.0), (start, span));
                    let off = centre + half * (2.0 * fraction - 1.0) - start;
                    let off = Vec3::from_fn(|k| off[k] - off[k].at_least(0.0).at_most(span[k]));
                    distance = off.max_abs();
                    if off.norm_squared() < reach * reach && 0.0 < fraction && fraction < 1.0 {
                        self.offer(swapped, Locus::NearEdge(spine, edge), Surface::Nearest);
                    }
                }
                self.gap = self.gap.at_most(distance - radius);
            }
        }
        self.merge_within(0.5 * capsule.shape.radius);
    }

    /// Drops the features beside that of two edges, if that was just found. They are the same
    /// crossing, but with a face's normal.
    pub fn drop_those_at_the_last(&mut self, distance: f64) {
        let is_edges = |feature: &Feature| {
            matches!(feature.0, Form::Simple(SimpleFeature { surface: Surface::Edges(..), .. }))
        };
        if let Some(&(_, last)) = self.found.last().filter(|last| is_edges(&last.0)) {
            self.found.retain(|(feature, at)| {
                is_edges(feature)
                    || (at.point - last.point).across(last.normal).norm_squared()
                        > distance * distance
            });
        }
    }

    /// Keeps the deepest of the features that lie close together: they are one contact.
    fn merge_within(&mut self, distance: f64) {
        if self.found.len() < 2 {
            return;
        }
        self.found.sort_by(|a, b| b.1.depth.total_cmp(&a.1.depth));
        let mut kept = 0;
        for index in 0..self.found.len() {
            let candidate = self.found[index];
            let apart = |other: &(Feature, Proximity)| {
                let off = (other.1.point - candidate.1.point).across(other.1.normal);
                off.norm_squared() > distance * distance
            };
            if self.found[..kept].iter().all(apart) {
                self.found[kept] = candidate;
                kept += 1;
            }
        }
        self.found.truncate(kept);
    }
}
