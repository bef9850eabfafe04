//! Finds the tiles of a patch: one by a search, and the others across its edges.

use std::cell::Cell;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::across::Across;
use super::neighbourhood::Neighbourhood;
use super::polygon::{Chart, Corner, Polygon, RIM, area_and_centroid};
use super::tile::{Overlap, SECOND, Tile};
use crate::geometry::polyhedron::NO_FACE;

use crate::geometry::{Bounds, Placed, Polyhedron};
use crate::math::{Vec3, vectorised};

/// Most patches have fewer tiles than this, for which a list is quicker than a set.
const LISTED: usize = 24;

/// What a patch hands on to the next search of the same solids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clue {
    #[default]
    None,
    /// The cells of its largest tile.
    Cells([u32; 2]),
    /// A far face of a thin rigid part. It stays the far one until it is out of the other solid.
    FarFace(u32),
}

/// A tile that is not empty.
#[derive(Clone, Debug)]
pub struct Found {
    pub tile: Tile,
    pub chart: Chart,
    corners: Range<usize>,
}

/// The tiles of a patch, and the storage of the search for them.
#[derive(Clone, Debug, Default)]
pub struct Patch {
    pub tiles: Vec<Found>,
    pub clue: Clue,
    /// If there are no tiles, a lower bound on the gap.
    pub gap: f64,
    /// The faces of thin parts that were dropped.
    pub(super) far_faces: Vec<u32>,
    corners: Vec<Corner>,
    polygon: Polygon,
    /// A whole face of the rigid solid.
    face: Polygon,
    waiting: Vec<[u32; 2]>,
    seen: FxHashSet<[u32; 2]>,
    across: Across,
}

impl Patch {
    #[inline(always)]
    pub fn corners(&self, found: &Found) -> &[Corner] {
        &self.corners[found.corners.clone()]
    }

    /// A tile's area and its centroid.
    pub fn measure(&self, found: &Found) -> (f64, Vec3) {
        let (area, centroid) = area_and_centroid(self.corners(found));
        (area, found.chart.point(centroid))
    }

    /// The mean normal, unless there are only slivers left by rounding, which have none to speak of.
    pub fn normal(&self, overlap: &Overlap) -> Option<Vec3> {
        let areas = self
            .tiles
            .iter()
            .map(|found| found.chart.normal * area_and_centroid(self.corners(found)).0);
        let area = areas.fold(Vec3::zero(), |sum, area| sum + area);
        (area.norm() > 1e-9 * overlap.reach * overlap.reach).then(|| area.unit())
    }

    /// How deep the solids overlap: along the patch's mean normal if both are convex, and otherwise
    /// as the most that any point of the patch is below the two surfaces.
    pub fn penetration(&self, overlap: &Overlap) -> f64 {
        if overlap.is_convex()
            && let Some(normal) = self.normal(overlap)
        {
            return overlap.depth_along(normal);
        }
        let depths = self.tiles.iter().map(|found| {
            let (own, theirs) = (overlap.pressure(found.tile), overlap.other_pressure(found.tile));
            let highest = self
                .corners(found)
                .iter()
                .map(|c| own.at(found.chart.point(c.at)))
                .fold(0.0, f64::max);
            highest
                * (own.gradient.norm().recip()
                    + theirs.map_or(0.0, |other| other.gradient.norm().recip()))
        });
        depths.fold(0.0, f64::max)
    }

    /// Finds the patch. Gaps over `margin` are not told apart.
    pub fn find(&mut self, overlap: &Overlap, clue: Clue, margin: f64) {
        self.tiles.clear();
        self.corners.clear();
        self.far_faces.clear();
        (self.clue, self.gap) = (Clue::None, margin);
        match (overlap.first.tetrahedra(), overlap.other_modulus) {
            (Some(_), _) => self.in_tetrahedra(overlap, margin),
            (None, Some(_)) => self.between_convex(overlap, clue),
            (None, None) if overlap.second.is_half_space() => {
                self.on_face(overlap, Tile::new(0, 0))
            }
            (None, None) => {
                let pose = overlap.relative.inverse();
                let near =
                    Neighbourhood::new(Placed { shape: overlap.shapes[0], pose: &pose }, margin);
                let visit = |face| self.on_face(overlap, Tile::new(0, face));
                overlap.second.tree().search(|bounds| near.reaches(bounds), visit);
            }
        }
        if overlap.other_modulus.is_none() {
            self.fill_behind_thin_parts(overlap, clue);
        }
    }

    #[inline(always)]
    fn keep(&mut self, tile: Tile, chart: Chart) {
        let first = self.corners.len();
        self.corners.extend_from_slice(&self.polygon.corners);
        self.tiles.push(Found { tile, chart, corners: first..self.corners.len() });
    }

    pub(super) fn try_tile(&mut self, overlap: &Overlap, tile: Tile) {
        if let Some(chart) = overlap.cut(tile, &mut self.polygon) {
            self.keep(tile, chart);
        }
    }

    /// Keeps a tile and all that are joined to it, and tells whether there are any.
    #[inline(always)]
    fn flood(
        &mut self,
        first: Tile,
        cut: impl Fn(Tile, &Polygon, &mut Polygon) -> Option<Chart>,
    ) -> bool {
        let (before, mut next) = (self.tiles.len(), 0);
        self.waiting.clear();
        self.waiting.push([first.cell, first.other]);
        while let Some(&[cell, other]) = self.waiting.get(next) {
            next += 1;
            let tile = Tile { cell, other, ..first };
            let Some(chart) = cut(tile, &self.face, &mut self.polygon) else { continue };
            self.keep(tile, chart);
            for label in
                self.polygon.corners.iter().map(|corner| corner.label).filter(|label| *label != RIM)
            {
                let beyond =
                    if label & SECOND == 0 { [label, other] } else { [cell, label ^ SECOND] };

                let (listed, _) = self.waiting.split_at(self.waiting.len().min(LISTED));
                if !listed.contains(&beyond) && (listed.len() < LISTED || self.seen.insert(beyond))
                {
                    self.waiting.push(beyond);
                }
            }
        }
        self.waiting.iter().skip(LISTED).for_each(|cells| _ = self.seen.remove(cells));
        self.tiles.len() > before
    }

    /// The tiles of one face or skirt of a rigid solid, in a convex compliant one.
    pub(super) fn on_face(&mut self, overlap: &Overlap, tile: Tile) {
        vectorised(
            #[inline(always)]
            || {
                let (solid, mut cell) = (overlap.first, 0);
                if tile.skirt == NO_FACE && !solid.is_half_space() {
                    let depth =
                        overlap.second.depths[tile.other as usize].placed(&overlap.relative);
                    let deepest = solid.support(depth.gradient);
                    let mut gap = -depth.at(solid.vertex(deepest));
                    if gap < 0.0 && depth.at(solid.core) > 0.0 {
                        gap = depth.at(solid.vertex(solid.support(-depth.gradient)));
                    }
                    if gap >= 0.0 {
                        self.gap = self.gap.min(gap);
                        return;
                    }
                    cell = solid.faces.fan(deepest)[0][1];
                }
                self.gap = 0.0;
                let chart = overlap.rigid_face(tile, &mut self.face);
                let cut = |tile: Tile, face: &Polygon, polygon: &mut Polygon| {
                    polygon.corners.clone_from(&face.corners);
                    overlap.trim(tile.cell, &chart, polygon).then_some(chart)
                };
                for _ in 0..2 {
                    if self.flood(Tile { cell, ..tile }, cut) {
                        return;
                    }
                    self.polygon.corners.clone_from(&self.face.corners);
                    let Some(inside) = cell_on_polygon(solid, &chart, &mut self.polygon) else {
                        return;
                    };
                    cell = inside;
                }
            },
        )
    }

    fn flood_between(&mut self, overlap: &Overlap, [cell, other]: [u32; 2]) -> bool {
        vectorised(
            #[inline(always)]
            || {
                self.flood(
                    Tile::new(cell, other),
                    #[inline(always)]
                    |tile, _, polygon| overlap.cut(tile, polygon),
                )
            },
        )
    }

    fn between_convex(&mut self, overlap: &Overlap, clue: Clue) {
        if !matches!(clue, Clue::Cells(cells) if self.flood_between(overlap, cells)) {
            let cells = match overlap.common_point() {
                Ok(point) => overlap.cells_near(point),
                Err(gap) => return self.gap = gap,
            };
            self.gap = 0.0;
            if !self.flood_between(overlap, cells) {
                // The point was on the very edge of the patch.
                let [own, theirs] = [(overlap.first, cells[0]), (overlap.second, cells[1])]
                    .map(|(solid, cell)| [&[cell], solid.faces.neighbours(cell)].concat());
                _ = own.iter().any(|&cell| {
                    theirs.iter().any(|&other| self.flood_between(overlap, [cell, other]))
                });
            }
        }
        let areas =
            self.tiles.iter().map(|found| (area_and_centroid(self.corners(found)).0, found.tile));
        let largest = areas.reduce(|a, b| if b.0 > a.0 { b } else { a });
        self.clue = largest.map_or(Clue::None, |(_, tile)| Clue::Cells([tile.cell, tile.other]));
    }

    fn in_tetrahedra(&mut self, overlap: &Overlap, margin: f64) {
        let (first, second) = (overlap.first, overlap.second);
        let other = Placed { shape: overlap.shapes[1], pose: &overlap.relative };
        let (touching, mut cells) = (Neighbourhood::new(other, 0.0), Vec::new());
        first.search_tetrahedra(
            |bounds| touching.reaches(bounds),
            |cell| {
                self.gap = 0.0;
                let corners = first.tetrahedron(cell);
                let own = Bounds::of_points(corners.map(|x| overlap.relative.local_point(x)));
                cells.clear();
                match overlap.other_modulus {
                    _ if second.is_half_space() => cells.push(0),
                    None => second.tree().search(|b| b.overlaps(&own), |face| cells.push(face)),
                    Some(_) if second.tetrahedra().is_some() => {
                        second.search_tetrahedra(|b| b.overlaps(&own), |other| cells.push(other))
                    }
                    Some(modulus) => self.across.find(overlap, cell, modulus, &mut cells),
                }
                cells.iter().for_each(|&other| self.try_tile(overlap, Tile::new(cell, other)));
            },
        );
        let (near, gap) = (Neighbourhood::new(other, margin), Cell::from_mut(&mut self.gap));
        first.search_tetrahedra(|bounds| gap.get() > 0.0 && near.reaches(bounds), |_| gap.set(0.0));
    }
}

/// The cell of some point of a polygon that is inside a convex solid. Each centroid that is outside
/// cuts off the part beyond its cell's face.
fn cell_on_polygon(solid: &Polyhedron, chart: &Chart, polygon: &mut Polygon) -> Option<u32> {
    for _ in 0..200 {
        let centroid = area_and_centroid(&polygon.corners).1;
        let cell = solid.locate(chart.point(centroid), None);
        let field = chart.line(&solid.field(cell));
        if field.at(centroid) > 0.0 {
            return Some(cell);
        }
        polygon.clip(field, RIM).then_some(())?;
    }
    None
}
