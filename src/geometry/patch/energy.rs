//! The energy of a patch: the integral of the lesser pressure over the overlap.
//!
//! That is each compliant solid's pressure over its part beyond the patch. Within one cell, take a
//! point inside as an apex: the part is the whole cell or nothing, as the apex is, and changes by
//! the shadow that each of the cell's tiles casts from the apex.

use super::polygon::{Chart, Polygon, RIM, area_and_centroid};
use super::search::Patch;
use super::tile::Overlap;
use crate::geometry::Polyhedron;
use crate::math::{Affine, Pose, Vec3};

/// A convex polygon in space.
type Face = (Chart, Polygon);

/// The integral of an affine function over the pyramid from an apex to a polygon.
fn over_pyramid(
    function: &Affine,
    apex: Vec3,
    chart: &Chart,
    (area, centroid): (f64, Vec3),
) -> f64 {
    let volume = area * chart.normal.dot(chart.origin - apex).abs() / 3.0;
    volume * function.at(apex * 0.25 + centroid * 0.75)
}

/// One of the two solids, and where its frame is in the first's.
struct Side<'a> {
    solid: &'a Polyhedron,
    pose: Pose,
    /// A ball that holds the solid, or as much of a half-space as matters.
    ball: (Vec3, f64),
}

impl Side<'_> {
    fn faces(&self, cell: u32) -> Vec<Face> {
        let (centre, radius) = self.ball;
        let mut planes = Vec::new();
        self.solid.all_walls(cell, |wall, _| {
            planes.push(wall.placed(&self.pose));
            true
        });
        if self.solid.tetrahedra().is_none() {
            planes.push(self.solid.field(cell).placed(&self.pose));
        }
        if self.solid.is_half_space() {
            let outwards = (0..6).map(|k| Vec3::axis(k / 2) * if k % 2 == 0 { 1.0 } else { -1.0 });
            planes.extend(outwards.map(|out| Affine::through(centre + out * (0.5 * radius), -out)));
        }
        let faces = planes.iter().enumerate().filter_map(|(index, plane)| {
            let chart = Chart::new(*plane * plane.gradient.norm().recip(), centre);
            let mut polygon = Polygon::default();
            polygon.set_square(radius);
            let mut others = planes.iter().enumerate().filter(|other| other.0 != index);
            others
                .all(|(_, other)| polygon.clip(chart.line(other), RIM))
                .then_some((chart, polygon))
        });
        faces.collect()
    }

    /// A point of a cell, at no special place, for which its faces need not be found.
    fn witness(&self, cell: u32) -> Vec3 {
        let solid = self.solid;
        self.pose.world_point(match solid.tetrahedra() {
            Some(_) => odd_mean(solid.tetrahedron(cell).into_iter()),
            None if solid.is_half_space() => {
                self.pose.local_point(self.ball.0) - Vec3::axis(2) * self.ball.1
            }
            None => {
                let on_face =
                    odd_mean(solid.faces.corners(cell).iter().map(|&corner| solid.vertex(corner)));
                on_face - solid.normal(cell) * (1e-7 * self.ball.1)
            }
        })
    }
}

/// A mean with uneven weights, so that it is on no plane of symmetry.
fn odd_mean(points: impl Iterator<Item = Vec3>) -> Vec3 {
    let weighted = points.zip(2..).map(|(point, k)| (point, f64::from(k).ln()));
    let (sum, total) =
        weighted.fold((Vec3::zero(), 0.0), |(sum, total), (x, w)| (sum + x * w, total + w));
    sum * total.recip()
}

impl Patch {
    pub fn energy(&self, overlap: &Overlap) -> f64 {
        let own = Pose::translation(Vec3::zero());
        let [first, second] = [(overlap.first, own, 0), (overlap.second, overlap.relative, 1)].map(
            |(solid, pose, k)| {
                let whole = (pose.origin, 1.01 * overlap.shapes[k].reach());
                Side {
                    solid,
                    pose,
                    ball: if solid.is_half_space() {
                        (overlap.centre, 4.0 * overlap.reach)
                    } else {
                        whole
                    },
                }
            },
        );
        let Some(modulus) = overlap.other_modulus else {
            let inside = |point: Vec3, _| {
                let point = overlap.relative.local_point(point);
                overlap.second.contains(point) || self.is_filled(overlap, point)
            };
            return overlap.modulus * self.integral(&first, false, inside);
        };
        // A point that is outside a solid's ball is outside the solid, and needs no search for its cell.
        let pressure = |side: &Side, modulus: f64, point: Vec3| {
            let is_near = side.solid.is_half_space() || (point - side.ball.0).norm() <= side.ball.1;
            if is_near { modulus * side.solid.field_at(side.pose.local_point(point)) } else { 0.0 }
        };
        let own = overlap.modulus;
        own * self
            .integral(&first, false, |point, field| own * field < pressure(&second, modulus, point))
            + modulus
                * self.integral(&second, true, |point, field| {
                    modulus * field < pressure(&first, own, point)
                })
    }

    /// The integral of a solid's field over its part where `beyond` holds of a point and the field there.
    /// The patch bounds that part.
    fn integral(&self, side: &Side, second: bool, beyond: impl Fn(Vec3, f64) -> bool) -> f64 {
        let cell_of = |index: &usize| {
            if second { self.tiles[*index].tile.other } else { self.tiles[*index].tile.cell }
        };
        let mut order: Vec<usize> = (0..self.tiles.len()).collect();
        order.sort_by_key(cell_of);
        let cells = (0..side.solid.cell_count()).map(|cell| {
            let tiles = &order[order.partition_point(|index| cell_of(index) < cell)..];
            let tiles = &tiles[..tiles.partition_point(|index| cell_of(index) == cell)];
            let field = side.solid.field(cell).placed(&side.pose);
            let beyond = |point: Vec3| beyond(point, field.at(point).max(0.0));
            if tiles.is_empty() && !beyond(side.witness(cell)) {
                return 0.0;
            }
            let faces = side.faces(cell);
            let apex = odd_mean(
                faces
                    .iter()
                    .flat_map(|(chart, face)| face.corners.iter().map(|c| chart.point(c.at))),
            );
            // Over the part of the cell within some planes through the apex.
            let within = |planes: &[Affine]| {
                let seen = faces.iter().filter_map(|(chart, face)| {
                    let mut face = face.clone();
                    planes.iter().all(|plane| face.clip(chart.line(plane), RIM)).then_some(())?;
                    let (area, centroid) = area_and_centroid(&face.corners);
                    Some(over_pyramid(&field, apex, chart, (area, chart.point(centroid))))
                });
                seen.sum::<f64>()
            };
            let shadows = tiles.iter().map(|&index| {
                let found = &self.tiles[index];
                let (measure, chart) = (self.measure(found), &found.chart);
                let rays: Vec<_> = self
                    .corners(found)
                    .iter()
                    .map(|corner| chart.point(corner.at) - apex)
                    .collect();
                let edges = rays.iter().zip(rays.iter().cycle().skip(1));
                let long = edges.filter(|(from, to)| (**to - **from).norm() > 1e-9 * side.ball.1);
                let sides = long.map(|(from, to)| {
                    let normal = from.cross(*to - *from);
                    Affine::through(apex, normal * normal.dot(measure.1 - apex).signum())
                });
                let sides: Vec<_> = sides.collect();
                if sides.len() < 3 || measure.0 < 1e-18 * side.ball.1 * side.ball.1 {
                    return 0.0;
                }
                let entering = (chart.normal.dot(apex - chart.origin) > 0.0) != second;
                (within(&sides) - over_pyramid(&field, apex, chart, measure))
                    * if entering { 1.0 } else { -1.0 }
            });
            shadows.sum::<f64>() + if beyond(apex) { within(&[]) } else { 0.0 }
        });
        cells.sum()
    }
}
