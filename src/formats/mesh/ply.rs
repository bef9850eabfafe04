//! PLY, in ASCII or binary: vertices, faces and triangle strips.
//!
//! The ply-rs-bw crate reads only the header, since it refuses a `nan` among a scan's normals, has
//! no 64-bit integers, and names no byte for a fault in binary data.

use std::path::Path;

use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{
    self, DefaultElement, ElementDef, Header, PropertyDef, PropertyType, ScalarType,
};

use super::MeshFile;
use super::cursor::{Cursor, Encoding, Kind, as_whole};
use crate::error::Result;

/// A 64-bit integer, as meshio writes it, is put to the crate as a double whose name starts thus.
const WIDE: &str = "int64-";

enum Column {
    Coordinate { axis: usize, kind: Kind },
    Corners { length: Kind, kind: Kind },
    OtherNumber(Kind),
    OtherList { length: Kind, kind: Kind },
}

pub fn read(bytes: &[u8], path: &Path) -> Result<MeshFile> {
    let (mut file, mut mesh) = (Cursor::new(bytes, path, "PLY"), MeshFile::default());
    let header = read_header(&mut file)?;
    file.encoding = match header.encoding {
        ply::Encoding::Ascii => Encoding::Text,
        ply::Encoding::BinaryLittleEndian => Encoding::LittleEndian,
        ply::Encoding::BinaryBigEndian => Encoding::BigEndian,
    };
    for element in header.elements.values().filter(|element| element.count > 0) {
        read_element(&mut file, element, &mut mesh)?;
    }
    if !file.word().is_empty() {
        return Err(file.fault("there is more data than the header announces"));
    }
    Ok(mesh)
}

fn read_header(file: &mut Cursor) -> Result<Header> {
    let (mut start, mut text) = (*file, String::new());
    { *file }.expect("ply")?;
    while text.lines().next_back().is_none_or(|line| line.trim() != "end_header") {
        if file.rest().is_empty() {
            return Err(file.unexpected(b"", "`end_header`"));
        }
        text += &String::from_utf8_lossy(file.rest_of_line());
    }
    let text = text.replace(" uint64 ", " int64 ").replace(" int64 ", &format!(" double {WIDE}"));
    Parser::<DefaultElement>::new().read_header(&mut Reader::new(text.as_bytes())).map_err(
        |error| match (0..error.line().unwrap_or(0)).map(|_| start.rest_of_line()).last() {
            Some(line) => start.unexpected(line.trim_ascii_end(), "a line of a PLY header"),
            None => file.fault(error),
        },
    )
}

fn column(element: &str, property: &PropertyDef) -> Column {
    let kind_of = |scalar: &ScalarType| match scalar {
        ScalarType::Char => Kind::Signed(1),
        ScalarType::UChar => Kind::Unsigned(1),
        ScalarType::Short => Kind::Signed(2),
        ScalarType::UShort => Kind::Unsigned(2),
        ScalarType::Int => Kind::Signed(4),
        ScalarType::UInt => Kind::Unsigned(4),
        ScalarType::Float => Kind::Float,
        ScalarType::Double if property.name.starts_with(WIDE) => Kind::Signed(8),
        ScalarType::Double => Kind::Double,
    };
    match (element, property.name.trim_start_matches(WIDE), &property.data_type) {
        ("vertex", name, PropertyType::Scalar(kind))
            if let Some(axis) = ["x", "y", "z"].iter().position(|axis| *axis == name) =>
        {
            Column::Coordinate { axis, kind: kind_of(kind) }
        }
        (
            "face" | "tristrips",
            "vertex_indices" | "vertex_index",
            PropertyType::List(length, kind),
        ) => Column::Corners { length: kind_of(length), kind: kind_of(kind) },
        (_, _, PropertyType::Scalar(kind)) => Column::OtherNumber(kind_of(kind)),
        (_, _, PropertyType::List(length, kind)) => {
            Column::OtherList { length: kind_of(length), kind: kind_of(kind) }
        }
    }
}

fn read_element(file: &mut Cursor, element: &ElementDef, mesh: &mut MeshFile) -> Result<()> {
    let name = element.name.as_str();
    let columns: Vec<_> =
        element.properties.values().map(|property| column(name, property)).collect();
    let has_axis =
        |k| columns.iter().any(|c| matches!(c, Column::Coordinate { axis, .. } if *axis == k));
    let has_corners = columns.iter().any(|column| matches!(column, Column::Corners { .. }));
    let lack = match name {
        "vertex" if !has_axis(0) || !has_axis(1) => Some("`x` and `y`"),
        "face" | "tristrips" if !has_corners => Some("list of `vertex_indices`"),
        _ => columns.is_empty().then_some("properties"),
    };
    if let Some(lack) = lack {
        return Err(file.fault(format!("the header gives a `{name}` no {lack}")));
    }
    let mut corners = Vec::new();
    for _ in 0..file.room_for(element.count, &format!("`{name}` elements"))? {
        let mut point = [0.0; 3];
        for column in &columns {
            match *column {
                Column::Coordinate { axis, kind } => point[axis] = file.coordinate(kind)?,
                Column::Corners { length, kind } => {
                    let length = file.whole(length)?;
                    read_face(file, length, kind, name == "tristrips", &mut corners, mesh)?;
                }
                Column::OtherNumber(kind) => file.skip_numbers(1, kind)?,
                Column::OtherList { length, kind } => {
                    file.whole(length).and_then(|length| file.skip_numbers(length, kind))?;
                }
            }
        }
        if name == "vertex" {
            mesh.vertices.push(point.into());
        }
        file.end_record()?;
    }
    Ok(())
}

/// Adds a polygon, or strips with -1 between them. Points and lines are passed over.
fn read_face(
    file: &mut Cursor,
    length: usize,
    kind: Kind,
    is_strip: bool,
    corners: &mut Vec<u32>,
    mesh: &mut MeshFile,
) -> Result<()> {
    let count = mesh.vertices.len();
    corners.clear();
    for _ in 0..length {
        let index = file.number(kind)?;
        match as_whole::<usize>(index).filter(|&corner| corner < count) {
            Some(corner) => corners.push(corner as u32),
            None if is_strip && index == -1.0 => mesh.add_strip(corners.drain(..).as_slice()),
            None => {
                return Err(
                    file.fault(format!("{index} is not one of the {count} vertices so far"))
                );
            }
        }
    }
    file.check_not_cut(corners.last().map_or(0, |&last| last as usize), count)?;
    if is_strip {
        mesh.add_strip(corners);
    } else if length > 2 {
        mesh.add_polygon(corners).map_err(|cause| file.fault(format!("this face {cause}")))?;
    }
    mesh.note_line(file.line());
    Ok(())
}
