//! Chooses where two shapes meet when one of them is not simple.
//!
//! GJK gives the direction in which two pieces are apart. If a flat side is square to it, the points
//! are the corners of that side's overlap with the other piece. Otherwise they are pairs of tips.

use super::meeting::{Closest, Meeting, Side, Spot, Tip};
use super::piece::{NEARLY, Piece};
use super::{Feature, Form, Proximity, SAME_POINT};
use crate::geometry::separation::Supports;
use crate::geometry::{Bounds, Kind, Placed};
use crate::math::{Affine, Vec3};

/// Lengths under this share of the thinner shape's thickness count as zero.
const SLACK: f64 = 1e-3;

struct Search<'a> {
    shapes: [Placed<'a>; 2],
    margin: f64,
    /// The thinner shape's, unless that is a bare vertex.
    thickness: f64,
    found: &'a mut Vec<(Feature, Proximity)>,
    /// How many of `found` are from pieces before those at hand.
    earlier: usize,
}

#[inline(never)]
pub fn collide<'a>(
    a: Placed<'a>,
    b: Placed<'a>,
    margin: f64,
    found: &'a mut Vec<(Feature, Proximity)>,
) -> f64 {
    let thicknesses = [a, b].map(|placed| placed.shape.thickness).into_iter();
    let thickness = thicknesses.filter(|thickness| *thickness > 0.0).fold(f64::INFINITY, f64::min);
    let mut search = Search { shapes: [a, b], margin, thickness, found, earlier: 0 };
    for (swapped, placed, ground) in [(false, a, b), (true, b, a)] {
        if let Some((flat, height)) = floor_under(placed, ground, margin) {
            return search.on_floor(swapped, flat, height);
        }
    }
    let mut gap = if a.shape.kind == Kind::Mesh || b.shape.kind == Kind::Mesh {
        margin
    } else {
        f64::INFINITY
    };
    pieces_near(a, &Piece::whole(b), margin, |own| {
        pieces_near(b, &own, margin, |theirs| {
            // Wherever two meshes touch, some two of their triangles face each other.
            if own.normal().zip(theirs.normal()).is_none_or(|(own, theirs)| own.dot(theirs) < -0.01)
            {
                gap = gap.min(search.meet([own, theirs]));
            }
        });
    });
    gap
}

/// A side of `ground` that reaches beyond a shape all round, if it has one, and the height above it.
fn floor_under(placed: Placed, ground: Placed, margin: f64) -> Option<(Side, Affine)> {
    if ground.shape.is_plane() {
        return Some((
            Side::Ground,
            Affine::through(ground.pose.origin, ground.pose.rotation.column(2)),
        ));
    }
    if ground.shape.kind != Kind::Box || placed.shape.is_plane() {
        return None;
    }
    let (seen, half) = (ground.pose.view_of(placed.pose), ground.shape.half);
    let (bounds, face) = (
        Bounds::of_shape(Placed { pose: &seen, ..placed }).grown(margin),
        ground.shape.nearest_face(seen.origin),
    );
    let up = usize::from(face.axis);
    let within = (0..3).all(|axis| {
        axis == up || (-half[axis] < bounds.min[axis] && bounds.max[axis] < half[axis])
    });
    let normal = face.signed(Vec3::axis(up));
    let height = Affine::through(normal * half[up], normal);
    let side = Side::Face(2 * u32::from(face.axis) + u32::from(face.positive));
    (within && height.at(seen.origin) > 0.0).then(|| (side, height.placed(ground.pose)))
}

/// Visits a convex shape, or the triangles of a mesh whose bounds are within `margin` of a piece's.
fn pieces_near<'a>(
    placed: Placed<'a>,
    other: &Piece,
    margin: f64,
    mut visit: impl FnMut(Piece<'a>),
) {
    let whole = Piece::whole(placed);
    let Some(solid) = whole.solid().filter(|_| placed.shape.kind == Kind::Mesh) else {
        return visit(whole);
    };
    let near = if other.placed.shape.kind == Kind::Mesh && other.triangle.is_none() {
        Bounds::of_shape(Placed {
            shape: other.placed.shape,
            pose: &placed.pose.view_of(other.placed.pose),
        })
    } else {
        let axes = [0, 1, 2].map(|axis| placed.pose.rotation.column(axis));
        let extremes = axes.iter().flat_map(|axis| [other.support(*axis), other.support(-*axis)]);
        Bounds::of_points(extremes.map(|point| placed.pose.local_point(point)))
    };
    let near = near.grown(margin + whole.backing());
    solid.tree().search(
        |bounds| bounds.overlaps(&near),
        |face| {
            // A triangle with no area has no normal.
            if solid.normal(face).norm_squared() > 0.5 {
                visit(Piece { triangle: Some(face), ..whole });
            }
        },
    );
}

impl Search<'_> {
    /// Keeps a point within the margin, unless there is one at that place already.
    fn keep(&mut self, meeting: Meeting, at: Proximity) {
        if -at.depth >= self.margin {
            return;
        }
        let (new, reach) = ((Feature(Form::General(meeting)), at), SAME_POINT * self.thickness);
        // A cut has the flat side's normal, and gives way to tips, which have the true one.
        let is_cut = |found: &(Feature, Proximity)| {
            matches!(found.0.0, Form::General(Meeting::OnFlat { spot: Spot::Cut(..), .. }))
        };
        for (index, old) in self.found.iter_mut().enumerate() {
            let cosine = old.1.normal.dot(at.normal);
            if cosine < 0.9
                || (old.1.point - at.point).across(at.normal).norm_squared() > reach * reach
            {
                continue;
            }
            let alike = cosine > 0.9998;
            let better = if is_cut(old) != is_cut(&new) && cosine < 1.0 - 1e-12 {
                is_cut(old)
            } else {
                alike && at.depth > old.1.depth + 1e-9 * self.thickness
            };
            if better {
                *old = new;
            }
            // Two faces of a crease each keep their own point.
            if alike || index >= self.earlier || is_cut(&new) || better {
                return;
            }
        }
        self.found.push(new);
    }

    /// Whether two meshes do overlap where these points of theirs are deep in each other's triangles.
    /// The backing of a triangle can stick out of its mesh, and meet the other's in the open.
    fn overlap_at(&self, points: [Vec3; 2], depth: f64) -> bool {
        let holds = |side: usize| {
            let Placed { shape, pose } = self.shapes[side];
            let solid = shape.facets.as_ref().filter(|_| shape.kind == Kind::Mesh);
            solid.is_none_or(|solid| {
                solid.distance(pose.local_point(points[1 - side])) < 0.1 * depth
            })
        };
        depth < 0.02 * self.thickness || holds(0) || holds(1)
    }

    /// The direction from the second piece to the first along which they are farthest apart.
    fn direction(&self, [a, b]: [Piece; 2]) -> Vec3 {
        // GJK is quicker on the cores of balls and capsules.
        let core = |piece: Piece, out: Vec3| {
            piece.support(out.unit()) - out.unit() * piece.placed.shape.radius
        };
        let balls = [a.ball(), b.ball()];
        let supports = Supports {
            a: |out| core(a, out),
            b: |out| core(b, out),
            centre: if balls[0].1 < balls[1].1 { balls[0].0 } else { balls[1].0 },
            size: balls[0].1.min(balls[1].1).max(self.thickness),
            guess: balls[0].0 - balls[1].0,
        };
        supports.normal(self.margin + a.placed.shape.radius + b.placed.shape.radius)
    }

    /// `swapped` if the floor is a side of the first shape.
    fn on_floor(&mut self, swapped: bool, flat: Side, height: Affine) -> f64 {
        let ([a, b], margin) = (self.shapes, self.margin);
        let placed = if swapped { b } else { a };
        let (piece, up) = (Piece::whole(placed), height.gradient);
        let measured = |incident, corner| {
            let meeting = Meeting::OnFlat { swapped, incident, flat, spot: Spot::Corner(corner) };
            Some((meeting, meeting.measure(a, b, up))).filter(|(_, at)| -at.depth < margin)
        };
        let Some(solid) = piece.solid() else {
            for side in piece.incident_sides(-up) {
                let corners =
                    (0..placed.corner_count(side)).filter_map(|corner| measured(side, corner));
                corners.for_each(|(meeting, at)| self.keep(meeting, at));
            }
            return height.at(piece.support(-up));
        };
        let height = height.placed(&placed.pose.inverse());
        let mut gap = margin;
        solid.tree().search(
            |bounds| bounds.lowest(&height) < margin,
            |face| {
                for (&vertex, corner) in solid.faces.corners(face).iter().zip(0..) {
                    let above = height.at(solid.vertex(vertex));
                    gap = gap.min(above);
                    if above < margin
                        && solid.faces.fan(vertex)[0][1] == face
                        && solid.is_corner(vertex)
                    {
                        let found = measured(Side::Face(face), corner);
                        self.found.extend(
                            found.map(|(meeting, at)| (Feature(Form::General(meeting)), at)),
                        );
                    }
                }
            },
        );
        gap
    }

    /// Finds where two pieces meet, and returns a lower bound on their gap.
    fn meet(&mut self, pieces: [Piece; 2]) -> f64 {
        self.earlier = self.found.len();
        let [a, b] = pieces;
        let gap_along = |normal: Vec3| (a.support(-normal) - b.support(normal)).dot(normal);
        // As (swapped, side, normal from the second piece to the first, gap along that).
        let flat = |swapped: bool, normal: Vec3| {
            let (side, out) = if swapped { a.flat(-normal)? } else { b.flat(normal)? };
            let normal = if swapped { -out } else { out };
            Some((swapped, side, normal, gap_along(normal)))
        };
        let triangles = [false, true].map(|swapped| {
            pieces[usize::from(!swapped)].triangle.and_then(|_| flat(swapped, Vec3::zero()))
        });
        if triangles.iter().flatten().any(|triangle| triangle.3 >= self.margin) {
            return self.margin;
        }

        let mut normal = self.direction(pieces);
        let mut gap = gap_along(normal);
        let flats = [flat(false, normal), flat(true, normal)];
        let rounding = 1e-9 * self.thickness;
        for (_, _, square, across) in flats.into_iter().flatten() {
            (normal, gap) = if across > gap - rounding { (square, across) } else { (normal, gap) };
        }
        if gap >= self.margin {
            return gap;
        }

        // Of two sides that are both square to the normal, a cone's end rather stands than is stood on.
        let merit = |&(swapped, side, square, _): &(bool, Side, Vec3, f64)| {
            let width = pieces[usize::from(!swapped)].placed.shape.half.x;
            let platform = matches!(side, Side::Platform(_));
            square.dot(normal) - if platform { 1e-13 * (1.0 + self.thickness / width) } else { 0.0 }
        };
        let flat = flats
            .into_iter()
            .flatten()
            .reduce(|b, a| if merit(&a) > merit(&b) + 1e-15 { a } else { b });
        let tilt = flat.map_or(1.0, |flat| (flat.2 - normal).norm());
        // A point of a triangle that is much deeper than the pieces are is on another face's account.
        let deepest = if gap > 0.0 { rounding } else { 0.5 * self.thickness - 2.0 * gap };
        let mut met = tilt > 1e-4 && self.tips(pieces, normal);
        if let Some((swapped, side, ..)) = flat.filter(|_| tilt < NEARLY) {
            met |= self.clip(pieces, swapped, side, |at| at.depth < deepest);
        }
        met = met || (tilt <= 1e-4 && self.tips(pieces, normal));
        if met {
            return gap;
        }
        // The direction was one that only a lone triangle has.
        match triangles.into_iter().flatten().max_by(|a, b| a.3.total_cmp(&b.3)) {
            Some((swapped, side, ..)) => {
                let triangle = pieces[usize::from(!swapped)];
                self.clip(pieces, swapped, side, |at| {
                    at.depth < deepest && !triangle.has_nearer_exit(at)
                });
            }
            None => {
                let meeting =
                    Meeting::Tips { tips: [a.tips(-normal)[0], b.tips(normal)[0]], solved: false };
                let at = meeting.measure(a.placed, b.placed, normal);
                self.keep(meeting, at);
            }
        }
        gap
    }

    /// Keeps the pairs of tips that face each other along about `normal`, and tells whether there are any.
    fn tips(&mut self, pieces: [Piece; 2], normal: Vec3) -> bool {
        let (mut met, theirs) = (false, pieces[1].tips(normal));
        for tips in pieces[0]
            .tips(-normal)
            .into_iter()
            .flat_map(|own| theirs.iter().map(move |tip| [own, *tip]))
        {
            let Some(closest) = Closest::find(self.shapes, tips, normal) else { continue };
            let at = closest.proximity(tips);
            let straight = tips.map(|tip| matches!(tip, Tip::Edge(_) | Tip::Flank));
            // An end may lie against a straight tip without being the nearest point.
            let holds = |side: usize, out: Vec3| {
                let slope = if straight[1 - side] && !straight[side] { NEARLY } else { 1e-4 };
                let lenient = slope == NEARLY && pieces[side].triangle.is_none();
                (-1e-6..=1.0 + 1e-6).contains(&closest.fractions[side])
                    && (lenient
                        || pieces[side].is_outermost(tips[side], closest.points[side], out, slope))
            };
            let off = (closest.points[0] - closest.points[1]).across(at.normal).norm();
            if (at.normal - normal).norm() < NEARLY
                && off < SLACK * self.thickness
                && holds(0, -at.normal)
                && holds(1, at.normal)
                && self.overlap_at(closest.points, at.depth)
            {
                self.keep(Meeting::Tips { tips, solved: true }, at);
                met = true;
            }
        }
        met
    }

    /// Keeps the corners of a flat side's overlap with the other piece, and tells whether there are any.
    fn clip(
        &mut self,
        [a, b]: [Piece; 2],
        swapped: bool,
        flat: Side,
        plausible: impl Fn(&Proximity) -> bool,
    ) -> bool {
        let (probe, base) = if swapped { (b, a) } else { (a, b) };
        // A triangle is one-sided: its face passes over a solid whose middle is behind it.
        let solid = probe.triangle.is_none() && probe.placed.shape.thickness > 0.0;
        if solid
            && base.normal().is_some_and(|normal| normal.dot(probe.ball().0 - base.ball().0) < 0.0)
        {
            return false;
        }
        let (up, slack) =
            (base.placed.side_normal(flat).unwrap_or_default(), SLACK * self.thickness);
        let outline = |piece: Piece, side: Side, out: Vec3| {
            let corners = 0..piece.placed.corner_count(side);
            let corners: Vec<_> = corners.map(|k| piece.placed.side_corner(side, k, out)).collect();
            let ends = corners.iter().zip(corners.iter().cycle().skip(1));
            let walls =
                ends.map(|(from, to)| Affine::through(*from, out.cross(*to - *from).unit()));
            (walls.collect::<Vec<_>>(), corners)
        };
        let (walls, base_corners) = outline(base, flat, up);
        let within = |point: Vec3| walls.iter().all(|wall| wall.at(point) >= -slack);
        let mut met = false;
        for incident in probe.incident_sides(-up) {
            let (own_walls, corners) = outline(probe, incident, -up);
            let mut spots = Vec::new();
            for (&corner, i) in corners.iter().zip(0..) {
                if within(corner) && probe.is_exposed(i, false, -up) {
                    spots.push(Spot::Corner(i));
                }
            }
            let edges = if corners.len() > 2 { corners.len() } else { corners.len() - 1 };
            for (i, (j, wall)) in
                (0..edges).flat_map(|i| (0..).zip(&walls).map(move |wall| (i, wall)))
            {
                let (from, to) = (corners[i], corners[(i + 1) % corners.len()]);
                let (start, end) = (wall.at(from), wall.at(to));
                if start.min(end) < -slack
                    && start.max(end) > slack
                    && within(from + (to - from) * (start / (start - end)))
                    && probe.is_exposed(i as u32, true, -up)
                    && base.is_exposed(j, true, up)
                {
                    spots.push(Spot::Cut(i as u32, j));
                }
            }
            if probe.placed.side_normal(incident).is_some_and(|normal| normal.dot(up) < -0.7) {
                let stride = if matches!(flat, Side::Platform(_)) { 8 } else { 1 };
                for (&corner, j) in base_corners.iter().zip(0..).step_by(stride) {
                    if own_walls.iter().all(|wall| wall.at(corner) >= -slack)
                        && base.is_exposed(j, false, up)
                    {
                        spots.push(Spot::Pierce(j));
                    }
                }
            }
            for spot in spots {
                let meeting = Meeting::OnFlat { swapped, incident, flat, spot };
                let at = meeting.measure(a.placed, b.placed, up);
                let reach = at.normal * at.depth;
                let points = if swapped {
                    [at.point - reach, at.point]
                } else {
                    [at.point, at.point + reach]
                };
                if plausible(&at) && self.overlap_at(points, at.depth) {
                    self.keep(meeting, at);
                    met = true;
                }
            }
        }
        met
    }
}
