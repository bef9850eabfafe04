//! The polygon of one tile, over any real scalar. All is in the frame of the first solid.

use super::polygon::{Chart, Line, Polygon, RIM};
use crate::geometry::polyhedron::NO_FACE;
use crate::geometry::{Kind, Polyhedron, Shape};
use crate::math::{Affine, Pose, Real, Scalar, Vec3};

/// Marks the label of an edge on a wall of the second solid.
pub const SECOND: u32 = 1 << 31;
/// The first solid's walls are moved by this share of its size, in no special direction. In a
/// symmetric pose they would lie on the second's, and rounding would decide which tiles there are.
const NUDGE: Vec3 = Vec3::new(0.53e-11, 0.31e-11, 0.79e-11);
/// Likewise its field counts as this much stiffer, so that two are never equal over a whole cell.
const TIE: f64 = 1.0 + 1e-6;

#[derive(Clone, Copy)]
pub struct Solid<'a, T = f64> {
    pub shape: &'a Shape<T>,
    pub pose: Pose<T>,
    /// None if it is rigid.
    pub modulus: Option<T>,
}

/// A cell of the first solid, and a cell of the second or, if that is rigid, a face.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub cell: u32,
    pub other: u32,
    /// For the wall that carries a thin part's far face on: the corner that its edge leaves.
    pub skirt: u32,
}

impl Tile {
    #[inline(always)]
    pub fn new(cell: u32, other: u32) -> Self {
        Self { cell, other, skirt: NO_FACE }
    }
}

/// Two solids, of which the first is compliant.
pub struct Overlap<'a, T = f64> {
    /// Whether that is the second of the two that were given.
    pub swapped: bool,
    /// The first solid's pose in the world, and the second's from the first.
    pub frame: Pose<T>,
    pub relative: Pose<T>,
    pub shapes: [&'a Shape<T>; 2],
    pub(super) first: &'a Polyhedron<T>,
    pub(super) second: &'a Polyhedron<T>,
    pub(super) modulus: T,
    pub(super) other_modulus: Option<T>,
    /// A ball around the smaller solid.
    pub(super) centre: Vec3,
    pub(super) reach: f64,
}

impl<'a, T: Real> Overlap<'a, T> {
    /// None unless one is compliant and one is bounded.
    #[inline]
    pub fn new([a, b]: [Solid<'a, T>; 2]) -> Option<Self> {
        let rank = |solid: &Solid<T>| {
            let convex =
                solid.shape.facets.as_ref().is_none_or(|solid| solid.tetrahedra().is_none());
            (solid.modulus.is_none(), convex, solid.shape.is_plane())
        };
        let swapped = rank(&b) < rank(&a);
        let (a, b) = if swapped { (b, a) } else { (a, b) };
        let (relative, shapes) = (a.pose.view_of(&b.pose), [a.shape, b.shape]);
        let reaches = shapes.map(Shape::reach);
        let centre = if reaches[1] < reaches[0] { relative.origin.value() } else { Vec3::zero() };
        Some(Self {
            swapped,
            frame: a.pose,
            relative,
            shapes,
            first: shapes[0].facets.as_deref()?,
            second: shapes[1].facets.as_deref()?,
            modulus: a.modulus? * if b.modulus.is_some() { TIE } else { 1.0 },
            other_modulus: b.modulus,
            centre,
            reach: Some(1.01 * reaches[0].min(reaches[1])).filter(|reach| reach.is_finite())?,
        })
    }

    /// That of the thinner compliant solid, or of the other if that is a plane.
    #[inline]
    pub fn thickness(&self) -> f64 {
        let [own, theirs] = self.shapes.map(|shape| shape.thickness);
        if self.other_modulus.is_some() || own.is_infinite() { own.min(theirs) } else { own }
    }

    /// Whether the patch is one piece, with about one normal.
    #[inline]
    pub fn is_convex(&self) -> bool {
        self.shapes.iter().all(|shape| shape.kind != Kind::Mesh)
    }

    #[inline(always)]
    pub fn pressure(&self, tile: Tile) -> Affine<T> {
        self.first.field(tile.cell) * self.modulus
    }

    /// The second solid's pressure, unless it is rigid.
    #[inline(always)]
    pub fn other_pressure(&self, tile: Tile) -> Option<Affine<T>> {
        let modulus = self.other_modulus?;
        Some((self.second.field(tile.other) * modulus).placed(&self.relative))
    }

    /// Sets `polygon` to a tile's, unless that is empty. The chart's normal points into the first solid.
    #[inline(always)]
    pub fn cut(&self, tile: Tile, polygon: &mut Polygon<T>) -> Option<Chart<T>> {
        let Some(other_pressure) = self.other_pressure(tile) else {
            let chart = self.rigid_face(tile, polygon);
            return self.trim(tile.cell, &chart, polygon).then_some(chart);
        };
        let difference = self.pressure(tile) - other_pressure;
        let height = difference * difference.gradient.norm().recip();
        if height.at(Vec3::of(self.centre)).value().abs() > self.reach
            || difference.gradient.value().vanishes()
        {
            return None;
        }
        let chart = Chart::new(height, self.centre);
        polygon.set_square(self.reach);
        let theirs = chart.seen_from(&self.relative);
        let inside = self.trim(tile.cell, &chart, polygon)
            && self.second.all_walls(
                tile.other,
                #[inline(always)]
                |wall, beyond| polygon.clip(theirs.line(&wall), beyond | SECOND),
            );
        inside.then_some(chart)
    }

    /// Sets `polygon` to the whole of a face of the rigid solid, or of a skirt.
    #[inline(always)]
    pub(super) fn rigid_face(&self, tile: Tile, polygon: &mut Polygon<T>) -> Chart<T> {
        let height = (self.second.depths[tile.other as usize] * T::of(-1.0)).placed(&self.relative);
        let at = |vertex: u32| self.relative.world_point(self.second.vertex(vertex));
        if tile.skirt != NO_FACE {
            let [from, to] = self.second.faces.edge(tile.other, tile.skirt as usize).map(at);
            let drop = height.gradient.scaled(2.0 * self.shapes[0].reach().min(1e3 * self.reach));
            let outward = (to - from).cross(height.gradient).unit();
            let chart = Chart::new(Affine::through(from, outward), self.centre);
            polygon.set([from, to, to + drop, from + drop].map(|corner| chart.coordinates(corner)));
            return chart;
        }
        let chart = Chart::new(height, self.centre);
        if self.second.is_half_space() {
            polygon.set_square(self.reach);
        } else {
            let theirs = chart.seen_from(&self.relative);
            let corners = self.second.faces.corners(tile.other).iter();
            polygon.set(corners.map(|&vertex| theirs.coordinates(self.second.vertex(vertex))));
        }
        chart
    }

    /// Keeps the part of a polygon that is in a cell of the first solid, and tells whether there is any.
    #[inline(always)]
    pub(super) fn trim(&self, cell: u32, chart: &Chart<T>, polygon: &mut Polygon<T>) -> bool {
        let nudged = Chart { origin: chart.origin + Vec3::of(NUDGE * self.reach), ..*chart };
        let field: Line<T> = chart.line(&self.first.field(cell));
        polygon.clip(field, RIM)
            && self.first.all_walls(
                cell,
                #[inline(always)]
                |wall, beyond| polygon.clip(nudged.line(&wall), beyond),
            )
    }
}

impl Overlap<'_> {
    /// How far the first solid must move along a direction to be clear of the second's hull. Against a
    /// half-space, that is along its normal.
    pub fn depth_along(&self, direction: Vec3) -> f64 {
        let (solids, pose) = ([self.first, self.second], &self.relative);
        let normal = match solids.map(Polyhedron::is_half_space) {
            [true, _] => -Vec3::axis(2),
            [_, true] => pose.rotation.column(2),
            _ => direction,
        };
        let extent = |side: usize, out: Vec3| match solids[side] {
            solid if solid.is_half_space() => 0.0,
            solid if self.shapes[side].kind == Kind::Mesh => {
                solid.vertices.iter().fold(f64::MIN, |most, vertex| vertex.dot(out).at_least(most))
            }
            solid => solid.vertex(solid.support(out)).dot(out),
        };
        pose.origin.dot(normal)
            + extent(1, pose.rotation.transpose_times(normal))
            + extent(0, -normal)
    }
}
