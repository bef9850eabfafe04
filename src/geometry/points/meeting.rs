//! The ways in which two convex pieces meet, each measured over any real scalar.

use std::f64::consts::TAU;

use super::Proximity;
use crate::geometry::{Kind, Placed};
use crate::math::{Real, Vec3};

/// A cone's end has this many corners where it stands on a face, and where it is stood on.
const FOOT_CORNERS: u32 = 4;
const PLATFORM_CORNERS: u32 = 32;
/// Under this tilt, the corners of a cone's foot turn with the body and not with the tilt.
const UPRIGHT: f64 = 1e-3;

/// The part of a piece's surface that is turned towards the other piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Face(u32),
    /// A cone's top or bottom, as a few points of which the first is the farthest out.
    Foot(bool),
    /// The same as a polygon around the rim.
    Platform(bool),
    Ground,
    /// The straight line along a cone or a capsule.
    Flank,
    Round,
}

/// The part of a piece that comes closest to the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tip {
    Vertex(u32),
    Edge([u32; 2]),
    /// The top or the bottom: a cone's rim, or a capsule's ball.
    End(bool),
    Flank,
    Round,
}

/// A corner of the overlap of two sides, as seen along the flat one's normal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    /// One of the incident side's.
    Corner(u32),
    /// One of the flat side's.
    Pierce(u32),
    /// Where the edges after these corners of the incident and the flat side cross.
    Cut(u32, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meeting {
    /// `swapped` if the flat side is the first shape's.
    OnFlat { swapped: bool, incident: Side, flat: Side, spot: Spot },
    /// The normal is found as the one that both tips have. Unless `solved`, it stays as it is given.
    Tips { tips: [Tip; 2], solved: bool },
}

/// Two tips with their common normal, and how far along each straight one they are closest, from 0 to 1.
pub struct Closest<T> {
    pub normal: Vec3<T>,
    pub points: [Vec3<T>; 2],
    pub fractions: [f64; 2],
}

fn sign(top: bool) -> f64 {
    if top { 1.0 } else { -1.0 }
}

impl<T: Real> Placed<'_, T> {
    fn axis(&self) -> Vec3<T> {
        self.pose.rotation.column(2)
    }

    fn vertex(&self, index: u32) -> Vec3<T> {
        self.pose.world_point(
            self.shape.facets.as_ref().map_or(Vec3::zero(), |solid| solid.vertex(index)),
        )
    }

    fn on_rim(&self, top: bool, spoke: Vec3<T>) -> Vec3<T> {
        let centre = self.pose.origin + self.axis() * (self.shape.half.z * sign(top));
        centre + spoke * self.shape.end_radii[usize::from(top)]
    }

    /// The point of a tip that is farthest along the unit vector `out`. Of a straight tip, its start.
    pub(super) fn tip_point(&self, tip: Tip, out: Vec3<T>) -> Vec3<T> {
        let shape = self.shape;
        match tip {
            Tip::Vertex(vertex) | Tip::Edge([vertex, _]) => self.vertex(vertex),
            Tip::Flank => self.tip_point(Tip::End(false), out),
            Tip::End(top) => {
                // In the shape's own frame, where rounding leaves the spoke square to the axis.
                let spoke = Vec3 { z: T::zero(), ..self.pose.rotation.transpose_times(out) }.unit();
                self.on_rim(top, self.pose.rotation * spoke) + out * shape.radius
            }
            Tip::Round if shape.kind == Kind::Ellipsoid => {
                let stretched = self.pose.rotation.transpose_times(out).times(shape.half);
                self.pose.world_point(stretched.unit().times(shape.half))
            }
            Tip::Round => self.pose.origin + out * shape.radius,
        }
    }

    /// The vector along a straight tip.
    fn span(&self, tip: Tip, out: Vec3<T>) -> Option<Vec3<T>> {
        match tip {
            Tip::Edge([from, to]) => Some(self.vertex(to) - self.vertex(from)),
            Tip::Flank => Some(self.tip_point(Tip::End(true), out) - self.tip_point(tip, out)),
            _ => None,
        }
    }

    /// A unit vector e and a number s, such that e · n = s for all outward normals n of a straight tip.
    pub(super) fn constraint(&self, tip: Tip) -> Option<(Vec3<T>, T)> {
        match tip {
            Tip::Edge([from, to]) => {
                Some(((self.vertex(to) - self.vertex(from)).unit(), T::zero()))
            }
            Tip::Flank => Some((self.axis(), self.shape.taper())),
            _ => None,
        }
    }

    /// A flat side's outward normal.
    pub(super) fn side_normal(&self, side: Side) -> Option<Vec3<T>> {
        match side {
            Side::Face(face) => Some(self.pose.rotation * self.shape.facets.as_ref()?.normal(face)),
            Side::Foot(top) | Side::Platform(top) => Some(self.axis().scaled(sign(top))),
            Side::Ground => Some(self.axis()),
            Side::Flank | Side::Round => None,
        }
    }

    pub(super) fn corner_count(&self, side: Side) -> u32 {
        match (side, &self.shape.facets) {
            (Side::Face(face), Some(solid)) => solid.faces.corners(face).len() as u32,
            (Side::Foot(_), _) => FOOT_CORNERS,
            (Side::Platform(_), _) => PLATFORM_CORNERS,
            (Side::Flank, _) => 2,
            (Side::Round, _) => 1,
            _ => 0,
        }
    }

    /// A corner of a side that is turned towards `out`. They count anticlockwise, round and round.
    pub(super) fn side_corner(&self, side: Side, index: u32, out: Vec3<T>) -> Vec3<T> {
        let count = self.corner_count(side).max(1);
        let around = |top: bool, first: Vec3<T>| {
            let (sin, cos) = (TAU * f64::from(index) / f64::from(count)).sin_cos();
            self.on_rim(top, first.scaled(cos) + self.axis().cross(first).scaled(sin * sign(top)))
        };
        let own = self.pose.rotation.column(0);
        match (side, &self.shape.facets) {
            (Side::Face(face), Some(solid)) => {
                self.vertex(solid.faces.corners(face)[(index % count) as usize])
            }
            (Side::Foot(top), _) => {
                let tilt = out.across(self.axis());
                let fading =
                    (tilt.norm_squared() * (-1e-3 / (UPRIGHT * UPRIGHT)) + 1.0).at_least(T::zero());
                around(top, (tilt + own * (fading * fading * UPRIGHT)).unit())
            }
            (Side::Platform(top), _) => {
                around(top, own.scaled((0.5 * TAU / f64::from(count)).cos().recip()))
            }
            (Side::Flank, _) => self.tip_point(Tip::End(index % 2 == 1), out),
            (Side::Round, _) => self.tip_point(Tip::Round, out),
            _ => self.pose.origin,
        }
    }
}

impl Meeting {
    #[inline(never)]
    pub fn measure<T: Real>(&self, a: Placed<T>, b: Placed<T>, guess: Vec3) -> Proximity<T> {
        match *self {
            Self::OnFlat { swapped, incident, flat, spot } => {
                let (probe, base) = if swapped { (b, a) } else { (a, b) };
                let up = base.side_normal(flat).unwrap_or(Vec3::zero());
                let own = |index| probe.side_corner(incident, index, -up);
                let theirs = |index| base.side_corner(flat, index, up);
                let point = match spot {
                    Spot::Corner(index) => own(index),
                    Spot::Pierce(index) => {
                        let normal = probe.side_normal(incident).unwrap_or(up);
                        theirs(index) + up * (normal.dot(own(0) - theirs(index)) / normal.dot(up))
                    }
                    Spot::Cut(i, j) => {
                        let (span, wall) =
                            (own(i + 1) - own(i), (theirs(j + 1) - theirs(j)).cross(up));
                        own(i) + span * (wall.dot(theirs(j) - own(i)) / wall.dot(span))
                    }
                };
                Proximity {
                    point,
                    normal: up.scaled(sign(!swapped)),
                    depth: (theirs(0) - point).dot(up),
                }
            }
            Self::Tips { tips, solved } => {
                let found = if solved { Closest::find([a, b], tips, guess) } else { None };
                found
                    .unwrap_or_else(|| Closest::along([a, b], tips, Vec3::of(guess)))
                    .proximity(tips)
            }
        }
    }
}

impl<T: Real> Closest<T> {
    /// The points of two tips that face each other along a normal.
    fn along([a, b]: [Placed<T>; 2], tips: [Tip; 2], normal: Vec3<T>) -> Self {
        let mut points = [a.tip_point(tips[0], -normal), b.tip_point(tips[1], normal)];
        let (spans, apart) =
            ([a.span(tips[0], -normal), b.span(tips[1], normal)], points[1] - points[0]);
        let fractions = match spans {
            [Some(u), Some(v)] => {
                let across = u.cross(v);
                [v, u].map(|other| apart.cross(other).dot(across) / across.norm_squared())
            }
            [Some(u), None] => [apart.dot(u) / u.norm_squared(), T::zero()],
            [None, Some(v)] => [T::zero(), -apart.dot(v) / v.norm_squared()],
            [None, None] => [T::zero(); 2],
        };
        for side in 0..2 {
            points[side] += spans[side].map_or(Vec3::zero(), |span| span * fractions[side]);
        }
        Self { normal, points, fractions: fractions.map(T::value) }
    }

    /// The normal near `guess` along which the tips' points are apart. Parallel tips have none.
    pub fn find(shapes: [Placed<T>; 2], tips: [Tip; 2], guess: Vec3) -> Option<Self> {
        let own = shapes[0].constraint(tips[0]).map(|(e, s)| (e, -s));
        let normal = match (own, shapes[1].constraint(tips[1])) {
            (Some((e, s)), Some((f, t))) => {
                let (across, cos) = (e.cross(f), e.dot(f));
                let per_sin2 = across.norm_squared().recip();
                let in_plane = (e * (s - t * cos) + f * (t - s * cos)) * per_sin2;
                let rest = (-in_plane.norm_squared() + 1.0) * per_sin2;
                if !(per_sin2.value() < 1e10 && rest.value() > 0.0) {
                    return None;
                }
                in_plane + across * (rest.sqrt() * 1f64.copysign(across.value().dot(guess)))
            }
            (own, theirs) => solve_normal(shapes, tips, own.or(theirs), guess),
        };
        Some(Self::along(shapes, tips, normal))
    }

    pub fn proximity(&self, tips: [Tip; 2]) -> Proximity<T> {
        let Self { normal, points: [own, theirs], .. } = *self;
        // On a curved surface itself, so that it rolls on its full radius.
        let point = match tips.map(|tip| matches!(tip, Tip::Vertex(_) | Tip::Edge(_))) {
            [false, true] => own,
            [true, false] => theirs,
            _ => (own + theirs).scaled(0.5),
        };
        Proximity { point, normal, depth: (theirs - own).dot(normal) }
    }
}

/// Newton's method on two turns of the normal. Its Jacobian is a plain difference; steps in `T`
/// still carry the derivatives to those of the solution.
fn solve_normal<T: Real>(
    shapes: [Placed<T>; 2],
    tips: [Tip; 2],
    constraint: Option<(Vec3<T>, T)>,
    guess: Vec3,
) -> Vec3<T> {
    const NUDGE: f64 = 1e-7;
    let [u, v] = match constraint {
        Some((e, _)) => [e.value().cross(guess).unit(), Vec3::zero()],
        None => guess.tangents(),
    };
    let normal = |[s, t]: [T; 2]| {
        let turned = Vec3::of(guess) + Vec3::of(u) * s + Vec3::of(v) * t;
        constraint.map_or(turned.unit(), |(e, sin)| {
            e * sin + turned.across(e).unit() * (-sin * sin + 1.0).sqrt()
        })
    };
    let residual = |turns: [T; 2]| {
        let Closest { normal, points, .. } = Closest::along(shapes, tips, normal(turns));
        let off = (points[0] - points[1]).across(normal);
        [off.dot(Vec3::of(u)), if constraint.is_some() { turns[1] } else { off.dot(Vec3::of(v)) }]
    };
    let mut turns = [T::zero(); 2];
    for iteration in 0..12 {
        let ([s, t], r) = (turns, residual(turns));
        let [[a, c], [b, d]] = [[s + NUDGE, t], [s, t + NUDGE]]
            .map(residual)
            .map(|nudged| [0, 1].map(|k| (nudged[k] - r[k]).value() / NUDGE));
        let step = [r[0] * d - r[1] * b, r[1] * a - r[0] * c].map(|x| x * (a * d - b * c).recip());
        let length = step[0].value().hypot(step[1].value());
        if !length.is_finite() {
            break;
        }
        turns = [0, 1].map(|k| turns[k] - step[k] * (0.2 / length).min(1.0));
        if iteration > 0 && length < 1e-10 {
            break;
        }
    }
    normal(turns)
}
