//! Legacy VTK, in ASCII or binary: the tetrahedra of an unstructured grid, or polygons.

use std::path::Path;

use vtkio::model::{CellType, DataSet, IOBuffer, Piece, VertexNumbers, Vtk};

use super::MeshFile;
use super::file::read_bytes;
use crate::error::{Error, Result};

pub fn read(path: &Path) -> Result<MeshFile> {
    let parsed = Vtk::parse_legacy_be(&plain(&read_bytes(path)?)[..]);
    let unreadable = |_| {
        "this is not a whole legacy VTK file: check its header, and that each section has as many numbers as it says".into()
    };
    parsed
        .map_err(unreadable)
        .and_then(|file| mesh_of(file.data))
        .map_err(|cause: String| Error::Input(format!("{}: {cause}", path.display())))
}

/// The file without what the parser stumbles on: a byte-order mark, a title that may be empty, and
/// fields ahead of the points, such as the time that ParaView saves.
fn plain(file: &[u8]) -> Vec<u8> {
    let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    let mut lines: Vec<_> = file.split_inclusive(|byte| *byte == b'\n').collect();
    if let Some(title) = lines.get_mut(1) {
        *title = b"mesh\n";
    }
    let first = |word: &[u8]| lines.iter().position(|line| line.starts_with(word));
    if let Some((field, points)) = first(b"FIELD").zip(first(b"POINTS")) {
        lines.drain(field.min(points)..points);
    }
    lines.concat()
}

fn mesh_of(data: DataSet) -> Result<MeshFile, String> {
    match &data {
        DataSet::UnstructuredGrid { pieces, .. } if let [Piece::Inline(grid)] = &pieces[..] => {
            assemble(&grid.points, &lists(&grid.cells.cell_verts)?, &grid.cells.types)
        }
        DataSet::PolyData { pieces, .. } if let [Piece::Inline(data)] = &pieces[..] => {
            let mut cells = data.polys.as_ref().map_or(Ok(Vec::new()), lists)?;
            let mut types = vec![CellType::Polygon; cells.len()];
            cells.extend(data.strips.as_ref().map_or(Ok(Vec::new()), lists)?);
            types.resize(cells.len(), CellType::TriangleStrip);
            assemble(&data.points, &cells, &types)
        }
        _ => Err("the dataset is neither an UNSTRUCTURED_GRID nor POLYDATA".into()),
    }
}

/// The vertices of each cell.
fn lists(numbers: &VertexNumbers) -> Result<Vec<Vec<u32>>, String> {
    let cells: Option<Vec<Vec<u32>>> = match numbers {
        VertexNumbers::Legacy { num_cells, vertices } => {
            let mut rest = &vertices[..];
            let cells = (0..*num_cells).map(|_| {
                let count = *rest.split_off_first()?;
                Some(rest.split_off(..count as usize)?.to_vec())
            });
            cells.collect::<Option<_>>().filter(|_| rest.is_empty())
        }
        VertexNumbers::XML { connectivity, offsets } => {
            let spans = [0].iter().chain(offsets).zip(offsets).filter(|(start, end)| start != end);
            let cells = spans.map(|(start, end)| {
                connectivity
                    .get(*start as usize..*end as usize)?
                    .iter()
                    .map(|&v| v.try_into().ok())
                    .collect()
            });
            cells.collect()
        }
    };
    cells.ok_or("the cells' vertex counts do not add up to the length of their list".into())
}

fn assemble(points: &IOBuffer, cells: &[Vec<u32>], types: &[CellType]) -> Result<MeshFile, String> {
    let coordinates: Vec<f64> = points.cast_into().ok_or("the points are not numbers")?;
    let mut mesh = MeshFile::default();
    mesh.vertices
        .extend(coordinates.as_chunks::<3>().0.iter().map(|&point| crate::math::Vec3::from(point)));
    if cells.len() != types.len() {
        return Err(format!("there are {} cells, but {} cell types", cells.len(), types.len()));
    }
    for (index, (corners, kind)) in cells.iter().zip(types).enumerate() {
        let fault = |cause: String| Err(format!("cell {index}, counted from 0, {cause}"));
        if let Some(missing) =
            corners.iter().find(|&&corner| corner as usize >= mesh.vertices.len())
        {
            return fault(format!(
                "has the point {missing}, but there are {}",
                mesh.vertices.len()
            ));
        }
        match (kind, &corners[..]) {
            (
                CellType::Vertex
                | CellType::PolyVertex
                | CellType::Line
                | CellType::PolyLine
                | CellType::QuadraticEdge,
                _,
            ) => {}
            (CellType::Tetra, &[a, b, c, d])
            | (CellType::QuadraticTetra, &[a, b, c, d, _, _, _, _, _, _]) => {
                mesh.tetrahedra.push([a, b, c, d]);
            }
            (CellType::Triangle | CellType::Quad | CellType::Polygon, [_, _, _, ..]) => {
                mesh.add_polygon(corners)
            }
            (CellType::QuadraticTriangle, [_, _, _, _, _, _]) => mesh.add_polygon(&corners[..3]),
            (CellType::TriangleStrip, _) => {
                corners.windows(3).for_each(|triangle| mesh.add_polygon(triangle))
            }
            _ => {
                return fault(format!(
                    "is a {kind:?} of {} points; tetrahedra and polygons are read",
                    corners.len()
                ));
            }
        }
    }
    Ok(mesh)
}
