//! Writes VTK's unstructured grids.

use std::path::Path;

use vtkio::model::{
    Attribute, Attributes, ByteOrder, CellType, Cells, DataSet, IOBuffer, UnstructuredGridPiece,
    Version, VertexNumbers, Vtk,
};

use super::file::{WholeFile, has_ending};
use crate::error::Result;
use crate::math::Vec3;

/// Points, cells of one, three or four of them, and arrays over both.
#[derive(Debug, Default)]
pub struct Grid {
    pub points: Vec<Vec3>,
    connectivity: Vec<u64>,
    offsets: Vec<u64>,
    types: Vec<CellType>,
    data: Attributes,
}

impl Grid {
    /// Adds a cell whose corners are counted from the point `first`.
    pub fn add_cell(&mut self, first: usize, corners: &[u32]) {
        self.connectivity.extend(corners.iter().map(|&corner| first as u64 + u64::from(corner)));
        self.offsets.push(self.connectivity.len() as u64);
        self.types.push(match corners.len() {
            1 => CellType::Vertex,
            3 => CellType::Triangle,
            _ => CellType::Tetra,
        });
    }

    pub fn add_point_array(&mut self, name: &str, components: u32, values: impl Into<IOBuffer>) {
        self.data.point.push(Attribute::generic(name, components).with_data(values));
    }

    pub fn add_cell_array(&mut self, name: &str, components: u32, values: impl Into<IOBuffer>) {
        self.data.cell.push(Attribute::generic(name, components).with_data(values));
    }

    /// In XML if the name ends in `.vtu`, and otherwise in the legacy format.
    pub fn write(self, path: &Path) -> Result<()> {
        let Self { points, connectivity, offsets, types, data } = self;
        let (file, is_xml) = (WholeFile::create(path)?, has_ending(path, "vtu"));
        let points = points.into_iter().flat_map(Vec3::to_array).collect::<Vec<_>>().into();
        let cells = Cells { cell_verts: VertexNumbers::XML { connectivity, offsets }, types };
        let vtk = Vtk {
            version: if is_xml { Version::new_xml(1, 0) } else { Version::new_legacy(4, 2) },
            title: "osculate".into(),
            byte_order: if is_xml { ByteOrder::LittleEndian } else { ByteOrder::BigEndian },
            data: DataSet::inline(UnstructuredGridPiece { points, cells, data }),
            file_path: None,
        };
        file.fill(|out| {
            if is_xml { vtk.write_xml(out) } else { vtk.write_legacy(out) }
                .map_err(|error| std::io::Error::other(error.to_string()))
        })
    }
}
