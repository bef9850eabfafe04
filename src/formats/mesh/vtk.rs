//! Legacy VTK, in ASCII or binary: an unstructured grid or polygonal data, up to its attributes.
//!
//! The vtkio crate gives its errors no place, and refuses a `FIELD` ahead of the points.

use std::ops::Range;
use std::path::Path;

use super::MeshFile;
use super::cursor::{Cursor, Encoding, Kind, as_index};
use super::vtk_cells::{POLY_LINE, POLY_VERTEX, POLYGON, TRIANGLE_STRIP, spans};
use crate::error::{Error, Result};

const INT: Kind = Kind::Signed(4);

pub fn read(bytes: &[u8], path: &Path) -> Result<MeshFile> {
    let (mut file, mut mesh) = (Cursor::new(bytes, path, "legacy VTK"), MeshFile::default());
    read_header(&mut file)?;
    let mut cell_count = None;
    loop {
        let word = file.word();
        let kind = match &word.to_ascii_uppercase()[..] {
            b"POINTS" => {
                let count =
                    file.written_whole().and_then(|count| file.room_for(count, "points"))?;
                let kind = read_kind(&mut file)?;
                for _ in 0..count {
                    mesh.vertices.push(file.point(kind)?);
                }
                continue;
            }
            b"FIELD" => {
                skip_field(&mut file)?;
                continue;
            }
            b"METADATA" => {
                skip_metadata(&mut file);
                continue;
            }
            b"CELLS" => None,
            b"VERTICES" => Some(POLY_VERTEX),
            b"LINES" => Some(POLY_LINE),
            b"POLYGONS" => Some(POLYGON),
            b"TRIANGLE_STRIPS" => Some(TRIANGLE_STRIP),
            b"" | b"POINT_DATA" | b"CELL_DATA" if cell_count.is_some() => return Ok(mesh),
            _ => return Err(file.unexpected(word, "a section such as `CELLS` or `POLYGONS`")),
        };
        read_cells(&mut file, kind, cell_count.get_or_insert(0), &mut mesh)?;
    }
}

fn read_header(file: &mut Cursor) -> Result<()> {
    let first = file.rest_of_line().trim_ascii();
    if !first.to_ascii_lowercase().starts_with(b"# vtk") {
        return Err(file.unexpected(first, "legacy VTK's `# vtk DataFile Version`"));
    }
    let _title = file.rest_of_line();
    let is_binary = file.accept("BINARY");
    if !is_binary {
        file.expect("ASCII")?;
    }
    file.expect("DATASET")?;
    if !file.accept("UNSTRUCTURED_GRID") && !file.accept("POLYDATA") {
        let word = file.word();
        return Err(file.unexpected(word, "`UNSTRUCTURED_GRID` or `POLYDATA`"));
    }
    if is_binary {
        file.encoding = Encoding::BigEndian;
    }
    Ok(())
}

/// Moves to an array's numbers, which in binary start on the next line.
fn start_array(file: &mut Cursor) {
    if file.encoding != Encoding::Text {
        file.rest_of_line();
    }
}

/// The type that ends the head of an array.
fn read_kind(file: &mut Cursor) -> Result<Kind> {
    let word = file.word();
    let kind = match &word.to_ascii_lowercase()[..] {
        b"float" | b"vtktypefloat32" => Kind::Float,
        b"double" | b"vtktypefloat64" => Kind::Double,
        b"char" | b"signed_char" | b"vtktypeint8" => Kind::Signed(1),
        b"short" | b"vtktypeint16" => Kind::Signed(2),
        b"int" | b"vtkidtype" | b"vtktypeint32" => INT,
        b"long" | b"vtktypeint64" => Kind::Signed(8),
        b"unsigned_char" | b"vtktypeuint8" => Kind::Unsigned(1),
        b"unsigned_short" | b"vtktypeuint16" => Kind::Unsigned(2),
        b"unsigned_int" | b"vtktypeuint32" => Kind::Unsigned(4),
        b"unsigned_long" | b"vtktypeuint64" => Kind::Unsigned(8),
        _ => return Err(file.unexpected(word, "a type such as `float`")),
    };
    start_array(file);
    Ok(kind)
}

/// Passes over arrays that belong to the whole dataset, such as the time that ParaView saves.
fn skip_field(file: &mut Cursor) -> Result<()> {
    let _name = file.word();
    for _ in 0..file.written_whole()? {
        if file.word() == b"NULL_ARRAY" {
            continue;
        }
        let count = file.written_whole()?.saturating_mul(file.written_whole()?);
        file.room_for(count, "values")?;
        if file.accept("string") || file.accept("utf8_string") {
            file.rest_of_line();
            (0..count).try_for_each(|_| skip_string(file))?;
        } else {
            read_kind(file).and_then(|kind| file.skip_numbers(count, kind))?;
        }
        accept_metadata(file);
    }
    Ok(())
}

fn skip_string(file: &mut Cursor) -> Result<()> {
    if file.encoding == Encoding::Text {
        file.rest_of_line();
        return Ok(());
    }
    // The top two bits of the length tell whether it takes 8, 4, 2 or 1 bytes.
    let first = file.take(1)?[0];
    let others = file.take((8 >> (first >> 6)) - 1)?.iter();
    let length = others.fold(usize::from(first & 0x3f), |high, &low| high << 8 | usize::from(low));
    file.take(length).map(drop)
}

/// Passes over lines up to an empty one.
fn skip_metadata(file: &mut Cursor) {
    file.rest_of_line();
    while !file.rest_of_line().trim_ascii().is_empty() {}
}

fn accept_metadata(file: &mut Cursor) {
    if file.accept("METADATA") {
        skip_metadata(file);
    }
}

/// An array of whole numbers, and where it starts.
struct Indices<'a> {
    values: Vec<u32>,
    start: Cursor<'a>,
    kind: Kind,
}

impl<'a> Indices<'a> {
    fn read(file: &mut Cursor<'a>, count: usize, kind: Kind) -> Result<Self> {
        let (start, count) = (*file, file.room_for(count, "numbers")?);
        let values = (0..count).map(|_| file.converted(kind, as_index)).collect::<Result<_>>()?;
        accept_metadata(file);
        Ok(Self { values, start, kind })
    }

    fn last(&self) -> usize {
        self.values.last().map_or(0, |&last| last as usize)
    }

    /// An error at one of the numbers.
    fn fault(&self, index: usize, cause: impl std::fmt::Display) -> Error {
        let mut place = self.start;
        let skipped = place.skip_numbers(self.values.len().min(index + 1), self.kind);
        skipped.err().unwrap_or_else(|| place.fault(cause))
    }
}

/// Adds a section of cells that are all of one kind, or whose `CELL_TYPES` follow.
fn read_cells(
    file: &mut Cursor,
    kind: Option<u32>,
    counted: &mut usize,
    mesh: &mut MeshFile,
) -> Result<()> {
    let (count, length) = (file.written_whole()?, file.written_whole()?);
    file.room_for(count, "cells")?;
    let (points, spans) = match file.accept("OFFSETS") {
        true => read_offset_lists(file, count, length)?,
        false => read_counted_lists(file, count, length)?,
    };
    let kinds = match kind {
        Some(kind) => {
            file.check_not_cut(points.last(), mesh.vertices.len())?;
            vec![kind; spans.len()]
        }
        None => read_types(file, spans.len())?,
    };
    for (span, kind) in spans.into_iter().zip(kinds) {
        let outcome = mesh.add_vtk_cell(*counted, kind, &points.values[span.clone()]);
        outcome.map_err(|cause| points.fault(span.start, cause))?;
        *counted += 1;
    }
    Ok(())
}

/// The points of all cells, and the span of each cell among them.
type Lists<'a> = (Indices<'a>, Vec<Range<usize>>);

/// Up to version 4.2, each cell's points follow their number.
fn read_counted_lists<'a>(file: &mut Cursor<'a>, count: usize, length: usize) -> Result<Lists<'a>> {
    start_array(file);
    let (points, mut spans, mut end) = (Indices::read(file, length, INT)?, Vec::new(), 0);
    while let Some(&size) = points.values.get(end).filter(|_| spans.len() < count) {
        spans.push(end + 1..end + 1 + size as usize);
        end += 1 + size as usize;
    }
    if spans.len() != count || end != length {
        let last = spans.last().map_or(0, |span| span.start - 1);
        return Err(points.fault(last, format!("{count} cells do not add up to {length} numbers")));
    }
    Ok((points, spans))
}

fn read_offset_lists<'a>(file: &mut Cursor<'a>, count: usize, length: usize) -> Result<Lists<'a>> {
    let offsets = read_kind(file).and_then(|kind| Indices::read(file, count, kind))?;
    file.expect("CONNECTIVITY")?;
    let points = read_kind(file).and_then(|kind| Indices::read(file, length, kind))?;
    let ends = offsets.values.strip_prefix(&[0]).unwrap_or(&offsets.values);
    let spans = spans(ends, length).map_err(|(cell, cause)| offsets.fault(cell + 1, cause))?;
    Ok((points, spans.collect()))
}

fn read_types(file: &mut Cursor, cells: usize) -> Result<Vec<u32>> {
    file.expect("CELL_TYPES")?;
    let count = file.written_whole()?;
    if count != cells {
        return Err(file.fault(format!("there are {cells} cells, but {count} cell types")));
    }
    start_array(file);
    let kinds = Indices::read(file, count, INT)?;
    // Only these types take any number of points, so only they could hide a lost digit.
    if let Some(&(POLY_VERTEX | POLY_LINE | TRIANGLE_STRIP | POLYGON)) = kinds.values.last() {
        file.check_not_cut(kinds.last(), usize::MAX)?;
    }
    Ok(kinds.values)
}
