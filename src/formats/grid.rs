//! Writes VTK's unstructured grids, in XML.
//!
//! The vtkio crate gives indices as `UInt64`, which meshio reads back as floating point.

use std::io::{self, Write};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::ZlibEncoder};

use super::whole_file::WholeFile;
use crate::error::Result;
use crate::math::Vec3;

/// A `DataArray` element.
pub struct Array(String);

impl Array {
    fn new(name: &str, kind: &str, components: usize, bytes: &[u8], effort: Compression) -> Self {
        let mut packer = ZlibEncoder::new(Vec::new(), effort);
        let packed = packer
            .write_all(bytes)
            .and_then(|()| packer.finish())
            .expect("a vector takes any bytes");
        // One block: their count, the size of a whole one and of the last, and its packed size.
        let header =
            [1, bytes.len(), bytes.len(), packed.len()].map(|size| (size as u64).to_le_bytes());
        let components = if components > 1 {
            format!(r#" NumberOfComponents="{components}""#)
        } else {
            String::new()
        };
        Self(format!(
            r#"<DataArray type="{kind}" Name="{name}"{components} format="binary">{}{}</DataArray>"#,
            BASE64_STANDARD.encode(header.as_flattened()),
            BASE64_STANDARD.encode(packed)
        ))
    }

    pub fn floats<const N: usize>(name: &str, values: impl IntoIterator<Item = [f64; N]>) -> Self {
        let rows = Vec::from_iter(values.into_iter().map(|row| row.map(f64::to_le_bytes)));
        let numbers = rows.as_flattened();
        // Zeros pack well. Other digits hardly do, and take most of the time.
        let is_sparse =
            2 * numbers.iter().filter(|bytes| **bytes == [0; 8]).count() > numbers.len();
        let effort = if is_sparse { Compression::fast() } else { Compression::none() };
        Self::new(name, "Float64", N, numbers.as_flattened(), effort)
    }

    pub fn integers(name: &str, values: impl IntoIterator<Item = usize>) -> Self {
        let numbers = Vec::from_iter(values.into_iter().map(|value| (value as i32).to_le_bytes()));
        Self::new(name, "Int32", 1, numbers.as_flattened(), Compression::fast())
    }
}

/// VTK's number for a vertex, a triangle or a tetrahedron.
pub fn cell_type(corners: usize) -> u8 {
    match corners {
        1 => 1,
        3 => 5,
        _ => 10,
    }
}

/// Points, and cells of one, three or four of them.
#[derive(Debug, Default)]
pub struct Grid {
    pub points: Vec<Vec3>,
    connectivity: Vec<usize>,
    offsets: Vec<usize>,
    types: Vec<u8>,
}

fn section(out: &mut dyn Write, tag: &str, arrays: &[Array]) -> io::Result<()> {
    writeln!(out, "<{tag}>")?;
    arrays.iter().try_for_each(|array| writeln!(out, "{}", array.0))?;
    writeln!(out, "</{tag}>")
}

impl Grid {
    /// Adds a cell whose corners are counted from the point `first`.
    pub fn add_cell(&mut self, first: usize, corners: &[u32]) {
        self.connectivity.extend(corners.iter().map(|&corner| first + corner as usize));
        self.offsets.push(self.connectivity.len());
        self.types.push(cell_type(corners.len()));
    }

    pub fn write(self, path: &Path, over_points: &[Array], over_cells: &[Array]) -> Result<()> {
        let Self { points, connectivity, offsets, types } = self;
        WholeFile::create(path)?.fill(|out| {
            writeln!(out, r#"<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64" compressor="vtkZLibDataCompressor">"#)?;
            writeln!(out, r#"<UnstructuredGrid><Piece NumberOfPoints="{}" NumberOfCells="{}">"#, points.len(), types.len())?;
            section(out, "PointData", over_points)?;
            section(out, "CellData", over_cells)?;
            section(out, "Points", &[Array::floats("points", points.into_iter().map(Vec3::to_array))])?;
            let types = Array::new("types", "UInt8", 1, &types, Compression::fast());
            section(out, "Cells", &[Array::integers("connectivity", connectivity), Array::integers("offsets", offsets), types])?;
            writeln!(out, "</Piece></UnstructuredGrid></VTKFile>")
        })
    }
}
