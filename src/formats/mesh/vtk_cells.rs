//! VTK's cells, which its legacy and XML files share.

use std::mem::replace;
use std::ops::Range;

use super::MeshFile;
use super::faces::ONLY_SIMPLE_CELLS;

pub const POLY_VERTEX: u32 = 2;
pub const POLY_LINE: u32 = 4;
pub const TRIANGLE_STRIP: u32 = 6;
pub const POLYGON: u32 = 7;

/// A type's name in VTK.
fn name(kind: u32) -> &'static str {
    match kind {
        1 => "Vertex",
        3 | 21 | 35 => "Line",
        5 | 22 | 34 | 69 => "Triangle",
        POLYGON => "Polygon",
        8 | 9 | 23 | 28 | 70 => "Quad",
        10 | 24 | 71 => "Tetra",
        11 => "Voxel",
        12 | 25 | 29 | 33 | 72 | 79 => "Hexahedron",
        13 | 26 | 31 | 32 | 73 | 80 => "Wedge (prism)",
        15 | 16 => "Prism",
        14 | 27 | 37 | 74 | 81 => "Pyramid",
        41 | 42 => "Polyhedron",
        _ => "cell",
    }
}

/// Each cell's span among `length` points, from where each one ends; or the cell at fault and why.
pub fn spans(
    ends: &[u32],
    length: usize,
) -> Result<impl Iterator<Item = Range<usize>>, (usize, String)> {
    if let Some(before) = ends.array_windows().position(|[start, end]| start > end) {
        return Err((
            before + 1,
            format!("cell {}, counted from 0, ends before it starts", before + 1),
        ));
    }
    match ends.last().map_or(0, |&end| end as usize) {
        end if end == length => {
            Ok(ends.iter().scan(0, |start, &end| Some(replace(start, end as usize)..end as usize)))
        }
        end => Err((
            ends.len(),
            format!("the offsets end at {end}, but the cells have {length} points"),
        )),
    }
}

impl MeshFile {
    /// Adds a file's cell number `index`. Cells of higher order have their corners first.
    pub(super) fn add_vtk_cell(
        &mut self,
        index: usize,
        kind: u32,
        points: &[u32],
    ) -> Result<(), String> {
        let count = self.vertices.len();
        let outcome = match (kind, points) {
            _ if let Some(point) = points.iter().find(|&&point| point as usize >= count) => {
                Err(format!("has the point {point}, but there are {count}"))
            }
            (0, []) | (1, [_]) | (3, [_, _]) | (POLY_VERTEX | POLY_LINE | 21 | 35 | 68, _) => {
                Ok(())
            }
            (5, [_, _, _]) | (9, [_, _, _, _]) | (POLYGON, [_, _, _, ..]) => {
                self.add_polygon(points)
            }
            (22 | 34 | 69, &[a, b, c, ..]) => self.add_polygon(&[a, b, c]),
            (8, &[a, b, d, c]) | (23 | 28 | 70, &[a, b, c, d, ..]) => {
                self.add_polygon(&[a, b, c, d])
            }
            (TRIANGLE_STRIP, _) => {
                self.add_strip(points);
                Ok(())
            }
            (10, &[a, b, c, d]) | (24 | 71, &[a, b, c, d, ..]) => {
                self.tetrahedra.push([a, b, c, d]);
                Ok(())
            }
            _ => Err(format!(
                "is a {} (type {kind}) of {} points; {ONLY_SIMPLE_CELLS}",
                name(kind),
                points.len()
            )),
        };
        outcome.map_err(|cause| format!("cell {index}, counted from 0, {cause}"))
    }
}
