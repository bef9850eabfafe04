//! STL, in binary or ASCII. Its normals are passed over.
//!
//! The stl_io crate refuses a `solid` with no name, and silently drops the second of two solids.

use std::path::Path;

use super::MeshFile;
use super::cursor::{Cursor, Kind};
use crate::error::{Result, refuse};
use crate::formats::file::decode;

/// The bytes of a binary file's title, and of each of its triangles.
const TITLE: usize = 80;
const TRIANGLE: usize = 50;

pub fn read(bytes: &[u8], path: &Path) -> Result<MeshFile> {
    // A binary title may start with `solid` too, but no text has a zero, as the count does.
    let has_zero = decode(&bytes[..bytes.len().min(TITLE + 4 + TRIANGLE)]).contains('\0');
    let mut mesh = match has_zero {
        true => read_binary(Cursor::binary(bytes, path, "binary STL"))?,
        false => read_text(Cursor::new(decode(bytes).as_bytes(), path, "ASCII STL"))?,
    };
    if mesh.vertices.is_empty() {
        refuse!("{}: there are no triangles", path.display());
    }
    let firsts = (0..mesh.vertices.len() as u32).step_by(3);
    mesh.triangles.extend(firsts.map(|first| [first, first + 1, first + 2]));
    Ok(mesh)
}

fn read_binary(mut file: Cursor) -> Result<MeshFile> {
    file.take(TITLE)?;
    let (count, room) = (file.whole(Kind::Unsigned(4))?, file.rest().len() / TRIANGLE);
    // Some programs pad the file with zeros or a last word.
    if count > room || count < room && file.rest()[count * TRIANGLE..].iter().any(|&b| b != 0) {
        return Err(file.cut_short(format!("it announces {count} triangles, but holds {room}")));
    }
    let mut mesh = MeshFile { vertices: Vec::with_capacity(3 * count), ..MeshFile::default() };
    for _ in 0..count {
        file.skip_numbers(3, Kind::Float)?;
        for _ in 0..3 {
            mesh.vertices.push(file.point(Kind::Float)?);
        }
        file.take(2)?;
    }
    Ok(mesh)
}

fn read_text(mut file: Cursor) -> Result<MeshFile> {
    let mut mesh = MeshFile::default();
    while !file.rest().trim_ascii_start().is_empty() {
        file.expect("solid")?;
        file.rest_of_line();
        while file.accept("facet") {
            mesh.lines.extend(file.line());
            if file.accept("normal") {
                // Not parsed, since that of a facet with no area may be anything: `-1.#IND`.
                let _normal = [file.word(), file.word(), file.word()];
            }
            file.expect("outer")?;
            file.expect("loop")?;
            for _ in 0..3 {
                file.expect("vertex")?;
                mesh.vertices.push(file.point(Kind::Double)?);
            }
            file.expect("endloop")?;
            file.expect("endfacet")?;
        }
        let word = file.word();
        if !word.eq_ignore_ascii_case(b"endsolid") {
            return Err(file.unexpected(word, "`facet` or `endsolid`"));
        }
        file.rest_of_line();
    }
    Ok(mesh)
}
