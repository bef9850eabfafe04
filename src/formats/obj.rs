//! Wavefront OBJ: `v` and `f` lines, with all else passed over.

use std::path::Path;

use super::MeshFile;
use super::file::read_text;
use crate::error::{Error, Result, refuse};
use crate::math::Vec3;

pub fn read(path: &Path) -> Result<MeshFile> {
    let mut mesh = MeshFile::default();
    for (text, line) in read_text(path)?.lines().zip(1..) {
        let fault = |cause: String| Error::Input(format!("{}:{line}: {cause}", path.display()));
        let mut words = text.split('#').next().unwrap_or_default().split_whitespace();
        match words.next() {
            Some("v") => mesh.vertices.push(parse_vertex(words).map_err(fault)?),
            Some("f") => {
                mesh.add_polygon(&parse_face(words, mesh.vertices.len()).map_err(fault)?);
                mesh.lines.resize(mesh.triangles.len(), line);
            }
            _ => {}
        }
    }
    if mesh.vertices.is_empty() {
        refuse!(
            "{}: there are no vertices (`v` lines), so this is no Wavefront OBJ mesh",
            path.display()
        );
    }
    Ok(mesh)
}

pub(super) fn parse_vertex<'a>(words: impl Iterator<Item = &'a str>) -> Result<Vec3, String> {
    let parse = |word: &str| {
        word.parse()
            .ok()
            .filter(|x: &f64| x.is_finite())
            .ok_or(format!("`{word}` is not a finite number"))
    };
    match words.take(3).map(parse).collect::<Result<Vec<f64>, _>>()?[..] {
        [x, y] => Ok(Vec3::new(x, y, 0.0)),
        [x, y, z] => Ok(Vec3::new(x, y, z)),
        _ => Err("a vertex needs at least x and y".into()),
    }
}

fn parse_face<'a>(words: impl Iterator<Item = &'a str>, count: usize) -> Result<Vec<u32>, String> {
    let parse = |word: &str| {
        let index: i64 = word.split('/').next()?.parse().ok()?;
        let from_start = if index < 0 { count as i64 + index } else { index - 1 };
        u32::try_from(from_start).ok().filter(|&vertex| (vertex as usize) < count)
    };
    let missing = |word| format!("`{word}` is not one of the {count} vertices so far");
    let corners: Vec<u32> =
        words.map(|word| parse(word).ok_or_else(|| missing(word))).collect::<Result<_, _>>()?;
    if corners.len() < 3 { Err("a face needs at least three vertices".into()) } else { Ok(corners) }
}
