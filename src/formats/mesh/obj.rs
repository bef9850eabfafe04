//! Wavefront OBJ: `v` and `f` lines, with other statements passed over.
//!
//! The tobj crate renumbers the vertices, refuses those of two numbers, and names no line.

use std::path::Path;

use super::MeshFile;
use super::cursor::{Cursor, as_coordinate, as_whole, number_in, quoted};
use crate::error::Result;
use crate::formats::file::decode;
use crate::math::Vec3;

pub fn read(bytes: &[u8], path: &Path) -> Result<MeshFile> {
    let text = decode(bytes);
    let (mut file, mut mesh) = (Cursor::new(text.as_bytes(), path, "OBJ"), MeshFile::default());
    let (mut words, mut corners, mut has_z) = (Vec::new(), Vec::new(), false);
    while !file.rest().is_empty() {
        read_statement(&mut file, &mut words);
        let outcome = match words[..] {
            [b"v", ref numbers @ ..] => vertex(numbers, &mut has_z).map(|v| mesh.vertices.push(v)),
            [b"f", ref indices @ ..] => add_face(&mut mesh, indices, &mut corners),
            [b"surf", ..] => Err("free-form surfaces are not read; export polygons".into()),
            [word, ..] if !word[0].is_ascii_alphabetic() || !word.is_ascii() => {
                Err(format!("{} starts no statement of Wavefront OBJ", quoted(word)))
            }
            _ => Ok(()),
        };
        outcome.map_err(|cause| file.fault(cause))?;
        mesh.note_line(file.line());
    }
    Ok(mesh)
}

/// The words of a line without its comment, and of the lines that a backslash joins to it.
fn read_statement<'a>(file: &mut Cursor<'a>, words: &mut Vec<&'a [u8]>) {
    words.clear();
    loop {
        let line = file.rest_of_line();
        let line = line[..memchr::memchr(b'#', line).unwrap_or(line.len())].trim_ascii_end();
        words.extend(line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()));
        if words.pop_if(|word| *word == b"\\").is_none() {
            return;
        }
    }
}

fn vertex(words: &[&[u8]], has_z: &mut bool) -> Result<Vec3, String> {
    let mut point = [0.0; 3];
    for (coordinate, word) in point.iter_mut().zip(words) {
        *coordinate = as_coordinate(number_in(word)?)?;
    }
    *has_z |= words.len() > 2;
    match words.len() {
        0 | 1 => Err("a vertex needs at least x and y".into()),
        2 if *has_z => Err("this vertex has no z, unlike those before it".into()),
        _ => Ok(point.into()),
    }
}

fn add_face(mesh: &mut MeshFile, words: &[&[u8]], corners: &mut Vec<u32>) -> Result<(), String> {
    let count = mesh.vertices.len();
    let corner = |word: &[u8]| {
        let (index, length) = fast_float2::parse_partial::<f64, _>(word).ok()?;
        let from_start: usize =
            as_whole(if index < 0.0 { count as f64 + index } else { index - 1.0 })?;
        (from_start < count && matches!(word[length..], [] | [b'/', ..]))
            .then_some(from_start as u32)
    };
    let missing = |word| format!("{} is not one of the {count} vertices so far", quoted(word));
    corners.clear();
    for word in words {
        corners.push(corner(word).ok_or_else(|| missing(word))?);
    }
    if corners.len() < 3 {
        return Err("a face needs at least three vertices".into());
    }
    mesh.add_polygon(corners).map_err(|cause| format!("this face {cause}"))
}
