//! A compliant solid that reaches through a thin rigid part meets its far face too, which would
//! cancel the near one. So the part counts as solid behind the near face: the far face is dropped,
//! and a *skirt* runs on from each edge of its outline. The force is still that of an energy.

use super::search::{Clue, Found, Patch};
use super::tile::{Overlap, Tile};
use crate::geometry::Kind;
use crate::geometry::polyhedron::NO_FACE;
use crate::math::Vec3;

/// Two sheets are back to back if the cosine between their normals is under this.
const OPPOSED: f64 = -0.7;
/// A sheet is a far one if the cosine between its normal and the mean pressure gradient is under this.
const AVERTED: f64 = -0.38;

/// A part is thin where it is under this share of the width of the patch on its near side.
const THIN: f64 = 0.7;
/// That side is the sheets within this cosine of facing straight away from the far one.
const PARALLEL: f64 = -0.95;

const FINENESS: f64 = 12.0;

/// Numbers a unit vector by the cell of a lattice that it is in, with `fineness` cells to the unit.
#[inline(always)]
pub fn bearing(direction: Vec3, fineness: f64) -> u32 {
    direction.to_array().iter().fold(0, |code, x| code * 32 + (x * fineness + 16.5) as u32)
}

/// The tiles on the rigid solid's faces of about one normal.
struct Sheet {
    bearing: u32,
    face: u32,
    normal: Vec3,
    area: f64,
    /// Integrals over the sheet: of position, and of the pressure's gradient.
    position: Vec3,
    gradient: Vec3,
}

impl Sheet {
    fn facing(&self) -> f64 {
        self.gradient.unit().dot(self.normal)
    }

    /// The way from this sheet's centroid to another's.
    fn to(&self, other: &Self) -> Vec3 {
        other.position * other.area.recip() - self.position * self.area.recip()
    }

    fn backs_on(&self, other: &Self) -> bool {
        self.normal.dot(other.normal) < OPPOSED
            && self.to(other).dot(self.normal - other.normal) < 0.0
    }

    fn is_of_thin_part(&self, sheets: &[Self]) -> bool {
        let near = sheets
            .iter()
            .filter(|near| self.normal.dot(near.normal) < PARALLEL && self.backs_on(near));
        let (area, volume) = near.fold((0.0, 0.0), |sums, near| {
            (sums.0 + near.area, sums.1 - near.area * self.to(near).dot(self.normal))
        });
        volume < THIN * area * area.sqrt()
    }
}

impl Overlap<'_> {
    /// A number that faces share if their normals are within about 5°.
    #[inline(always)]
    fn sheet_of(&self, face: u32) -> u32 {
        bearing(self.second.normal(face), FINENESS)
    }

    /// Whether a face of the rigid solid is no mere facet of a curved surface.
    fn is_flat(&self, face: u32) -> bool {
        match self.shapes[1].kind {
            Kind::Sphere | Kind::Capsule | Kind::Ellipsoid => false,
            Kind::Cone => self.second.faces.corners(face).len() > 4,
            _ => true,
        }
    }

    /// [`sheet_of`](Self::sheet_of) a tile on a face or on a skirt.
    #[inline(always)]
    pub fn sheet_of_tile(&self, tile: Tile) -> u32 {
        if tile.skirt == NO_FACE {
            return self.sheet_of(tile.other);
        }
        let [from, to] =
            self.second.faces.edge(tile.other, tile.skirt as usize).map(|v| self.second.vertex(v));
        bearing((to - from).cross(self.second.normal(tile.other)).unit(), FINENESS)
    }
}

impl Patch {
    pub(super) fn fill_behind_thin_parts(&mut self, overlap: &Overlap, clue: Clue) {
        let averted = |found: &Found| {
            overlap.first.field(found.tile.cell).gradient.dot(found.chart.normal) < 0.0
                && overlap.is_flat(found.tile.other)
        };
        let one_face = self.tiles.iter().all(|found| found.tile.other == self.tiles[0].tile.other);
        if one_face || (clue == Clue::None && !self.tiles.iter().any(averted)) {
            return;
        }
        let sheets = self.sheets(overlap);
        let known = |sheet: &Sheet| matches!(clue, Clue::FarFace(face) if overlap.sheet_of(face) == sheet.bearing);
        let is_far = |sheet: &&Sheet| {
            let behind =
                |near: &Sheet| known(sheet) || (!known(near) && sheet.facing() < near.facing());
            (known(sheet)
                || (sheet.facing() < AVERTED
                    && overlap.is_flat(sheet.face)
                    && sheet.is_of_thin_part(&sheets)))
                && sheets.iter().any(|near| sheet.backs_on(near) && behind(near))
        };
        let far: Vec<_> = sheets.iter().filter(is_far).collect();
        let Some(largest) = far.iter().max_by(|a, b| a.area.total_cmp(&b.area)) else { return };
        self.clue = Clue::FarFace(largest.face);

        let dropped = |found: &mut Found| {
            far.iter().any(|sheet| sheet.bearing == overlap.sheet_of(found.tile.other))
        };
        self.far_faces.extend(self.tiles.extract_if(.., dropped).map(|found| found.tile.other));
        self.far_faces.sort_unstable();
        self.far_faces.dedup();
        for face in self.far_faces.clone() {
            for (&beside, skirt) in overlap.second.faces.neighbours(face).iter().zip(0..) {
                if beside == NO_FACE || overlap.sheet_of(beside) != overlap.sheet_of(face) {
                    self.on_skirt(overlap, Tile { cell: 0, other: face, skirt });
                }
            }
        }
    }

    fn sheets(&self, overlap: &Overlap) -> Vec<Sheet> {
        let mut sheets: Vec<Sheet> = Vec::new();
        for found in &self.tiles {
            let (face, normal, zero) = (found.tile.other, found.chart.normal, Vec3::zero());
            let bearing = overlap.sheet_of(face);
            let index =
                sheets.iter().rposition(|sheet| sheet.bearing == bearing).unwrap_or_else(|| {
                    sheets.push(Sheet {
                        bearing,
                        face,
                        normal,
                        area: 0.0,
                        position: zero,
                        gradient: zero,
                    });
                    sheets.len() - 1
                });
            let (area, centroid) = self.measure(found);
            sheets[index].area += area;
            sheets[index].position += centroid * area;
            sheets[index].gradient += overlap.first.field(found.tile.cell).gradient * area;
        }
        sheets
    }

    fn on_skirt(&mut self, overlap: &Overlap, tile: Tile) {
        if overlap.first.tetrahedra().is_none() {
            return self.on_face(overlap, tile);
        }
        let mut polygon = super::Polygon::default();
        let chart = overlap.rigid_face(tile, &mut polygon);
        let skirt = crate::geometry::Bounds::of_points(
            polygon.corners.iter().map(|corner| chart.point(corner.at)),
        );
        overlap.first.search_tetrahedra(
            |bounds| bounds.overlaps(&skirt),
            |cell| self.try_tile(overlap, Tile { cell, ..tile }),
        );
    }

    /// Whether a point, in the rigid solid's frame, is in what counts as solid behind a far face.
    pub(super) fn is_filled(&self, overlap: &Overlap, point: Vec3) -> bool {
        let solid = overlap.second;
        self.far_faces.iter().any(|&face| {
            let inside = |corner: usize| {
                let [from, to] = solid.faces.edge(face, corner).map(|vertex| solid.vertex(vertex));
                (to - from).cross(point - from).dot(solid.normal(face)) >= 0.0
            };
            solid.depths[face as usize].at(point) <= 0.0
                && (0..solid.faces.corners(face).len()).all(inside)
        })
    }
}
