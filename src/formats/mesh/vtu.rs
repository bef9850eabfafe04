//! VTK's XML files of an unstructured grid (`.vtu`) or polygonal data (`.vtp`), on quick-xml.
//!
//! The vtkio crate refuses raw appended data, and panics on a corrupt zlib header.

use std::path::Path;

use super::MeshFile;
use super::cursor::{Cursor, Encoding, Kind, as_coordinate, as_index, quoted};
use super::vtk_cells::{POLY_LINE, POLY_VERTEX, POLYGON, TRIANGLE_STRIP, spans};
use super::vtu_binary::{Compressor, Packing, Stream};
use super::vtu_tags::{Tag, read_tree};
use crate::error::Result;
use crate::math::Vec3;

/// A small file can inflate a thousandfold, and its pieces can share their data. This is twice
/// what the largest mesh of a scene needs.
const MOST_NUMBERS: usize = 1 << 26;

/// The sections of cells, with the type of all their cells if they have but one.
const SECTIONS: [(&str, Option<u32>); 5] = [
    ("Cells", None),
    ("Verts", Some(POLY_VERTEX)),
    ("Lines", Some(POLY_LINE)),
    ("Polys", Some(POLYGON)),
    ("Strips", Some(TRIANGLE_STRIP)),
];

struct Reader<'a> {
    root: &'a Tag<'a>,
    numbers_left: usize,
    cells_read: usize,
    mesh: MeshFile,
}

pub fn read(bytes: &[u8], path: &Path) -> Result<MeshFile> {
    let root = &read_tree(Cursor::new(bytes, path, "VTK XML"))?;
    let dataset = match root.attribute("type") {
        name @ ("UnstructuredGrid" | "PolyData") => root.child(name)?,
        _ => return Err(root.bad_attribute("type", "`UnstructuredGrid` or `PolyData`")),
    };
    let mut reader =
        Reader { root, numbers_left: MOST_NUMBERS, cells_read: 0, mesh: MeshFile::default() };
    for piece in dataset.children.iter().filter(|tag| tag.name == "Piece") {
        reader.read_piece(piece)?;
    }
    Ok(reader.mesh)
}

impl Reader<'_> {
    fn read_piece(&mut self, piece: &Tag) -> Result<()> {
        let (mut part, count) = (MeshFile::default(), piece.count("NumberOfPoints")?);
        if count > 0 {
            let array = piece.child("Points")?.child("DataArray")?;
            let coordinates = self.numbers(array, count.saturating_mul(3), as_coordinate)?;
            part.vertices
                .extend(coordinates.as_chunks::<3>().0.iter().map(|&point| Vec3::from(point)));
        }
        for (name, kind) in SECTIONS {
            let key = format!("NumberOf{name}");
            let holds_cells = piece.child(name).is_ok() && kind.is_none();
            if holds_cells || !piece.attribute(&key).is_empty() {
                match piece.count(&key)? {
                    0 => {}
                    count => self.read_cells(piece.child(name)?, count, kind, &mut part)?,
                }
            }
        }
        let first = self.mesh.vertices.len() as u32;
        self.mesh.vertices.append(&mut part.vertices);
        self.mesh.triangles.extend(part.triangles.iter().map(|corners| corners.map(|k| first + k)));
        self.mesh
            .tetrahedra
            .extend(part.tetrahedra.iter().map(|corners| corners.map(|k| first + k)));
        Ok(())
    }

    fn read_cells(
        &mut self,
        section: &Tag,
        count: usize,
        kind: Option<u32>,
        part: &mut MeshFile,
    ) -> Result<()> {
        let (offsets, connectivity) = (section.child("offsets")?, section.child("connectivity")?);
        let ends: Vec<u32> = self.numbers(offsets, count, as_index)?;
        let length = ends[count - 1] as usize;
        let spans = spans(&ends, length).map_err(|(_, cause)| offsets.place.fault(cause))?;
        let points = self.numbers(connectivity, length, as_index)?;
        let kinds = match kind {
            Some(kind) => vec![kind; count],
            None => self.numbers(section.child("types")?, count, as_index)?,
        };
        for (span, kind) in spans.zip(kinds) {
            let outcome = part.add_vtk_cell(self.cells_read, kind, &points[span]);
            outcome.map_err(|cause| connectivity.place.fault(cause))?;
            self.cells_read += 1;
        }
        Ok(())
    }

    /// The numbers of an array that must have `count` of them.
    fn numbers<T>(
        &mut self,
        array: &Tag,
        count: usize,
        convert: impl Fn(f64) -> Result<T, String>,
    ) -> Result<Vec<T>> {
        let name = quoted(array.attribute("Name").as_bytes());
        let fault = |cause: String| array.place.fault(format!("in the array {name}: {cause}"));
        self.numbers_left = self.numbers_left.checked_sub(count).ok_or_else(|| {
            fault(format!("{count} numbers put the file over the limit of {MOST_NUMBERS}"))
        })?;
        let (kind, mut text) =
            (array.kind("type")?, array.text.unwrap_or(array.place.within(0..0)));
        let mut letters = Vec::new();
        let stream = match array.attribute("format") {
            "ascii" => {
                let numbers =
                    (0..count).map(|_| text.converted(kind, &convert)).collect::<Result<_>>()?;
                return match text.word() {
                    [] => Ok(numbers),
                    _ => Err(text.fault(format!("the piece needs only {count} numbers in {name}"))),
                };
            }
            "binary" => {
                text.rest().split(u8::is_ascii_whitespace).for_each(|line| letters.extend(line));
                Stream::new(&letters, true)
            }
            "appended" => self.appended(array)?,
            _ => return Err(array.bad_attribute("format", "`ascii`, `binary` or `appended`")),
        };
        let packing = self.packing()?;
        let bytes = stream.unpack(count * kind.size(), packing).map_err(fault)?;
        let numbers = (0..count).map(|index| {
            convert(kind.decode(&bytes[index * kind.size()..], packing.byte_order))
                .map_err(|cause| fault(format!("at number {index}, counted from 0: {cause}")))
        });
        numbers.collect()
    }

    fn appended(&self, array: &Tag) -> Result<Stream<'_>> {
        let (appended, offset) = (self.root.child("AppendedData")?, array.count("offset")?);
        let data = appended.text.and_then(|data| data.rest().get(offset..));
        let data = data.ok_or_else(|| array.bad_attribute("offset", "within the appended data"))?;
        Ok(Stream::new(data, appended.attribute("encoding") != "raw"))
    }

    fn packing(&self) -> Result<Packing> {
        let root = self.root;
        let byte_order = match root.attribute("byte_order") {
            "" | "LittleEndian" => Encoding::LittleEndian,
            "BigEndian" => Encoding::BigEndian,
            _ => return Err(root.bad_attribute("byte_order", "`LittleEndian` or `BigEndian`")),
        };
        let header = match root.attribute("header_type") {
            "" => Kind::Unsigned(4),
            _ => root.kind("header_type")?,
        };
        let compressor = match root.attribute("compressor") {
            "" => None,
            "vtkZLibDataCompressor" => Some(Compressor::Zlib),
            "vtkLZMADataCompressor" => Some(Compressor::Lzma),
            _ => return Err(root.bad_attribute("compressor", "zlib, LZMA or none")),
        };
        Ok(Packing { byte_order, header, compressor })
    }
}
