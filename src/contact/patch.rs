//! A pressure patch as contact sites.
//!
//! Tiles come and go, and their number follows the resolution. So each *cluster* of tiles with about
//! one normal is integrated, and stood in for by a fixed pattern of sites. These have the cluster's
//! exact force and torque, and the same centre and second moments of pressure, so they spread
//! dissipation and friction as it does. They move continuously and keep their identity.

use std::f64::consts::{PI, SQRT_2, TAU};
use std::sync::LazyLock;

use crate::geometry::patch::{Chart, Corner, Line, Overlap, Patch, Polygon, Tile, bearing};
use crate::geometry::{Kind, Proximity};
use crate::math::{Mat3, Real, Vec3};

/// Points with unit variance along every direction, each with its share of the load.
#[derive(Debug)]
pub struct Pattern(Vec<([f64; 2], f64)>);

/// Gauss's rule in the radius, on a disk. Friction in a sliding spin is within about 1 % of the integral.
pub static FINE: LazyLock<Pattern> = LazyLock::new(|| {
    let node = 0.6f64.sqrt();
    let rings = [(8, 1.0 - node, 5.0), (12, 1.0, 8.0), (12, 1.0 + node, 5.0)];
    Pattern::of_rings(&rings.map(|(count, radius, weight)| (count, radius, radius * weight / 18.0)))
});
/// The fewest that have the moments. A disk's resistance to spin is 6 % too high.
pub static COARSE: LazyLock<Pattern> = LazyLock::new(|| Pattern::of_rings(&[(4, SQRT_2, 1.0)]));

impl Pattern {
    /// From each ring's number of points, radius and share.
    fn of_rings(rings: &[(u32, f64, f64)]) -> Self {
        let points = rings.iter().zip(1..).flat_map(|(&(count, radius, share), ring)| {
            (0..count).map(move |k| {
                let (sin, cos) =
                    ((TAU * f64::from(k) + PI * f64::from(ring)) / f64::from(count)).sin_cos();
                ([radius * cos, radius * sin], share / f64::from(count))
            })
        });
        Self(points.collect())
    }

    pub fn share(&self, site: SiteId) -> f64 {
        self.0[usize::from(site.index)].1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SiteId {
    cluster: u32,
    index: u8,
}

/// A linear spring, in the world frame. Its depth is its force over its stiffness.
#[derive(Clone, Copy, Debug)]
pub struct Spring<T = f64> {
    pub id: SiteId,
    pub at: Proximity<T>,
    pub stiffness: T,
    /// The mean depth of its cluster, over its own.
    pub weight: T,
}

/// Integrals over a cluster, with p the pressure and r from a point of it.
#[derive(Clone, Debug)]
struct Cluster<T> {
    id: u32,
    reference: Vec3,
    force: Vec3<T>,
    torque: Vec3<T>,
    /// Of p, p r and p r rᵀ.
    load: (T, Vec3<T>, Mat3<T>),
    /// The energy's Hessian by translation.
    stiffness: Mat3<T>,
    /// Of g, g r and g r², with g the rise of pressure with depth.
    firmness: (T, Vec3<T>, T),
}

/// The springs of a patch, and the storage for making them.
#[derive(Clone, Debug)]
pub struct Springs<T = f64> {
    pub list: Vec<Spring<T>>,
    clusters: Vec<Cluster<T>>,
    polygon: Polygon<T>,
}

impl<T> Default for Springs<T> {
    fn default() -> Self {
        Self { list: Vec::new(), clusters: Vec::new(), polygon: Polygon::default() }
    }
}

/// Integrals over a polygon of 1, r, r², p, p r and p r rᵀ, with r from its first corner.
struct Moments<T> {
    area: T,
    first: [T; 2],
    second: T,
    load: T,
    load_first: [T; 2],
    /// xx, xy and yy.
    load_second: [T; 3],
}

impl<T: Real> Moments<T> {
    /// Each triangle has the corners 0, a and b, at the pressures o, p and q.
    #[inline(always)]
    fn of(corners: &[Corner<T>], pressure: Line<T>) -> Self {
        let (zero, start) = (T::zero(), corners[0].at);
        let mut sums = Self {
            area: zero,
            first: [zero; 2],
            second: zero,
            load: zero,
            load_first: [zero; 2],
            load_second: [zero; 3],
        };
        let from_start = |corner: &Corner<T>| {
            ([corner.at[0] - start[0], corner.at[1] - start[1]], pressure.at(corner.at))
        };
        let (o, (mut a, mut p)) = (pressure.at(start), from_start(&corners[1]));
        for corner in &corners[2..] {
            let (b, q) = from_start(corner);
            let (area, total) = ((a[0] * b[1] - a[1] * b[0]) * 0.5, o + p + q);
            sums.area += area;
            sums.load += area * total * (1.0 / 3.0);
            sums.second += area
                * (a[0] * (a[0] + b[0]) + b[0] * b[0] + a[1] * (a[1] + b[1]) + b[1] * b[1])
                * (1.0 / 6.0);
            let (by_a, by_b) =
                (area * (total + p) * (1.0 / 12.0), area * (total + q) * (1.0 / 12.0));
            for k in 0..2 {
                sums.first[k] += area * (a[k] + b[k]) * (1.0 / 3.0);
                sums.load_first[k] += a[k] * by_a + b[k] * by_b;
            }
            let (aa, bb) =
                (area * (total + p * 2.0) * (1.0 / 30.0), area * (total + q * 2.0) * (1.0 / 30.0));
            let ab = area * (total + p + q) * (1.0 / 60.0);
            let (u, v) = (
                [a[0] * aa + b[0] * ab, a[1] * aa + b[1] * ab],
                [a[0] * ab + b[0] * bb, a[1] * ab + b[1] * bb],
            );
            sums.load_second[0] += a[0] * u[0] + b[0] * v[0];
            sums.load_second[1] += a[0] * u[1] + b[0] * v[1];
            sums.load_second[2] += a[1] * u[1] + b[1] * v[1];
            (a, p) = (b, q);
        }
        sums
    }
}

/// A convex pair is one cluster. Otherwise tiles go together by the direction of their cell or face,
/// which is the same wherever the solids are.
fn cluster_of(overlap: &Overlap, tile: Tile) -> u32 {
    let direction = |side: usize, cell: u32| match &overlap.shapes[side].facets {
        Some(solid) if overlap.shapes[side].kind == Kind::Mesh => {
            bearing(solid.field(cell).gradient.unit(), 1.4)
        }
        _ => 0,
    };
    match overlap.shapes[1].kind {
        Kind::Plane => 0,
        Kind::Mesh if overlap.other_pressure(tile).is_none() => {
            direction(0, tile.cell) << 16 | overlap.sheet_of_tile(tile)
        }
        _ => direction(0, tile.cell) << 16 | direction(1, tile.other),
    }
}

impl<T: Real> Cluster<T> {
    #[inline(always)]
    fn add(&mut self, overlap: &Overlap<T>, tile: Tile, chart: &Chart<T>, corners: &[Corner<T>]) {
        let (pressure, normal, [u, v]) = (overlap.pressure(tile), chart.normal, chart.axes);
        let sums = Moments::of(corners, chart.line(&pressure));
        let start = chart.point(corners[0].at) - Vec3::of(self.reference);

        let within = u * sums.load_first[0] + v * sums.load_first[1];
        let (first, [xx, xy, yy]) = (start * sums.load + within, sums.load_second);
        self.force += normal * sums.load;
        self.torque += first.cross(normal);
        self.load.0 += sums.load;
        self.load.1 += first;
        self.load.2 += Mat3::outer(start, first)
            + Mat3::outer(within, start)
            + Mat3::outer(u, u * xx + v * xy)
            + Mat3::outer(v, u * xy + v * yy);

        // How far the patch moves along its normal as the second solid moves. Where the two fields
        // run alike that has no bound, and the energy all but has a kink.
        let follows = overlap.other_pressure(tile).map_or(normal, |other| {
            let apart = (pressure.gradient - other.gradient).dot(normal);
            let least = (other.gradient.norm_squared() * 0.01).at_least(apart * apart);
            -other.gradient * least.sqrt().recip()
        });
        self.stiffness += Mat3::outer(pressure.gradient * sums.area, follows);
        let rise = (pressure.gradient.dot(normal) * follows.dot(normal)).at_least(T::zero());
        let within = u * sums.first[0] + v * sums.first[1];
        let first = start * sums.area + within;
        self.firmness.0 += rise * sums.area;
        self.firmness.1 += first * rise;
        self.firmness.2 += (start.dot(first + within) + sums.second) * rise;
    }

    #[inline(always)]
    fn spread(&self, overlap: &Overlap<T>, pattern: &Pattern, springs: &mut Vec<Spring<T>>) {
        let (force, per_load) = (self.force.norm(), self.load.0.recip());
        if !(self.load.0.value() > 1e-60 && force.value() > 1e-9 * self.load.0.value()) {
            return;
        }
        let (normal, mean) = (self.force * force.recip(), self.load.1 * per_load);
        // The pattern lies square to the second solid, which is the ground if there is one.
        let turn = &overlap.relative.rotation;
        let [u, v] = turn.transpose_times(normal).tangents();
        let (u, v) = (*turn * u, *turn * v);

        // The square root of the pressure's covariance, [a b; b c], stretches the pattern over it.
        let covariance = self.load.2 * per_load - Mat3::outer(mean, mean);
        let [xx, yy] = [u, v].map(|axis| axis.dot(covariance * axis).at_least(T::zero()));
        let (xy, floor) = (u.dot(covariance * v), (xx + yy) * 1e-8 + 1e-60);
        let (xx, yy) = (xx + floor, yy + floor);
        let root = (xx * yy - xy * xy).at_least(floor * floor).sqrt();
        let scale = (xx + yy + root * 2.0).sqrt().recip();
        let (a, b, c) = ((xx + root) * scale, xy * scale, (yy + root) * scale);

        // On the force's line of action, what is left of the torque is a twist about it.
        let torque = self.torque - mean.cross(self.force);
        let centre = Vec3::of(self.reference) + mean + normal.cross(torque) * force.recip();
        let twist = torque.dot(normal) / (xx + yy);

        // A spring yields along its normal alone, so it is stiffer where the pressure rises askew of that.
        let push = self.stiffness * normal;
        let size = push.norm();
        let stiffness = (size * size / push.dot(normal).at_least(size * 0.3))
            .at_least(force * overlap.thickness().recip());

        // Stiffness lies farther out than pressure does, and to the side that is lifting off.
        let (firmness, first, second) = self.firmness;
        let firm = self.firmness.0 + stiffness * 1e-3;
        let offset = (first - mean * firmness) * firm.recip();
        let (x, y) = (offset.dot(u), offset.dot(v));
        let lean = [(c * x - b * y) / root, (a * y - b * x) / root];
        let width = (second - mean.dot(first * T::of(2.0) - mean * firmness)) / firm / (xx + yy);
        let flare = ((width - 1.0) * 1.5).at_least(T::zero()).at_most(T::of(0.75));

        let frame = &overlap.frame;
        let sign = if overlap.swapped { -1.0 } else { 1.0 };
        let (centre, normal) = (frame.world_point(centre), frame.rotation * normal);
        let axes = [frame.rotation * (u * a + v * b), frame.rotation * (u * b + v * c)];
        for (&([x, y], share), index) in pattern.0.iter().zip(0..) {
            let arm = axes[0].scaled(x) + axes[1].scaled(y);
            let push = normal * force + normal.cross(arm) * twist;
            let weight = (flare * (x * x + y * y - 2.0) + lean[0] * x + lean[1] * y + 1.0)
                .at_least(T::of(0.3))
                .at_most(T::of(8.0));
            let (size, stiffness) = (push.norm(), stiffness * weight);
            let at = Proximity {
                point: centre + arm,
                normal: push * (size.recip() * sign),
                depth: size / stiffness,
            };
            springs.push(Spring {
                id: SiteId { cluster: self.id, index },
                at,
                stiffness: stiffness * share,
                weight,
            });
        }
    }
}

impl<T: Real> Springs<T> {
    #[inline(always)]
    fn cluster(clusters: &mut Vec<Cluster<T>>, id: u32, reference: Vec3) -> &mut Cluster<T> {
        let index = clusters.iter().rposition(|cluster| cluster.id == id).unwrap_or_else(|| {
            let (zero, none, empty) = (T::zero(), Vec3::zero(), Mat3::zero());
            let (load, firmness) = ((zero, none, empty), (zero, none, zero));
            clusters.push(Cluster {
                id,
                reference,
                force: none,
                torque: none,
                load,
                stiffness: empty,
                firmness,
            });
            clusters.len() - 1
        });
        &mut clusters[index]
    }

    #[inline(always)]
    fn finish(&mut self, overlap: &Overlap<T>, pattern: &Pattern) {
        self.list.clear();
        self.clusters.sort_unstable_by_key(|cluster| cluster.id);
        for cluster in &self.clusters {
            cluster.spread(overlap, pattern, &mut self.list);
        }
        self.clusters.clear();
    }

    /// Sets `list` from a patch that was found for `plain`, with its tiles cut again for `overlap`.
    pub fn remeasure(
        &mut self,
        patch: &Patch,
        plain: &Overlap,
        overlap: &Overlap<T>,
        pattern: &Pattern,
    ) {
        for found in &patch.tiles {
            if let Some(chart) = overlap.cut(found.tile, &mut self.polygon) {
                let reference = found.chart.point(patch.corners(found)[0].at);
                let cluster =
                    Self::cluster(&mut self.clusters, cluster_of(plain, found.tile), reference);
                cluster.add(overlap, found.tile, &chart, &self.polygon.corners);
            }
        }
        self.finish(overlap, pattern);
    }
}

impl Springs {
    /// Sets `list` from a patch.
    #[inline(always)]
    pub fn measure(&mut self, patch: &Patch, overlap: &Overlap, pattern: &Pattern) {
        let convex = overlap.is_convex();
        for found in &patch.tiles {
            let (corners, id) =
                (patch.corners(found), if convex { 0 } else { cluster_of(overlap, found.tile) });
            let cluster = Self::cluster(&mut self.clusters, id, found.chart.point(corners[0].at));
            cluster.add(overlap, found.tile, &found.chart, corners);
        }
        self.finish(overlap, pattern);
    }
}
