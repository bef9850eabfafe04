//! STL, in binary or ASCII. Its normals are passed over.

use std::path::Path;

use super::MeshFile;
use super::file::{decode, read_bytes};
use super::obj::parse_vertex;
use crate::error::{Error, Result, refuse};
use crate::math::Vec3;

/// The bytes ahead of a binary file's triangles, and of each of them.
const HEADER: usize = 84;
const TRIANGLE: usize = 50;

pub fn read(path: &Path) -> Result<MeshFile> {
    let (bytes, mut mesh) = (read_bytes(path)?, MeshFile::default());
    // A binary header may start with `solid` too, so only the length tells the two apart.
    let count = bytes
        .first_chunk::<HEADER>()
        .and_then(|header| header.last_chunk())
        .map(|count| u32::from_le_bytes(*count) as usize);
    if let Some(triangles) = count
        .filter(|count| *count > 0)
        .and_then(|count| bytes.get(HEADER..HEADER + TRIANGLE * count))
    {
        for triangle in triangles.as_chunks::<TRIANGLE>().0 {
            let numbers = triangle[12..48].as_chunks().0.as_chunks().0;
            mesh.vertices.extend(
                numbers.iter().map(|point: &[_; 3]| {
                    Vec3::from(point.map(|x| f64::from(f32::from_le_bytes(x))))
                }),
            );
        }
    } else {
        for (text, line) in decode(&bytes).lines().zip(1..) {
            let (fault, mut words) = (
                |cause: String| Error::Input(format!("{}:{line}: {cause}", path.display())),
                text.split_whitespace(),
            );
            match words.next().map(str::to_ascii_lowercase).as_deref() {
                Some("vertex") if words.clone().count() < 3 => {
                    return Err(fault("a vertex needs x, y and z".into()));
                }
                Some("vertex") => mesh.vertices.push(parse_vertex(words).map_err(fault)?),
                Some("endloop") if !mesh.vertices.len().is_multiple_of(3) => {
                    return Err(fault("a facet needs three vertices".into()));
                }
                _ => {}
            }
        }
    }
    if mesh.vertices.is_empty() || !mesh.vertices.len().is_multiple_of(3) {
        refuse!(
            "{}: this is no whole STL file: it has no triangles, or is cut short",
            path.display()
        );
    }
    mesh.triangles.extend(
        (0..mesh.vertices.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]),
    );
    Ok(mesh)
}
