//! Planar meshes from Wavefront OBJ: `v` and `f` lines, with all else passed over.

use std::collections::HashMap;
use std::path::Path;

use super::file::read_text;
use crate::error::{Error, Result, refuse};
use crate::geometry::{Bounds, Mesh};
use crate::math::Vec3;

/// Reads triangles and convex polygons in a plane of constant z. Repeated vertices are welded and
/// unused ones dropped; the others keep their order.
pub fn read_planar_mesh(path: &Path) -> Result<Mesh> {
    let mut mesh = Mesh { dimension: 2, vertices: Vec::new(), elements: Vec::new() };
    let (mut lines, mut first_at, mut welded) = (Vec::new(), HashMap::new(), Vec::new());
    let fault =
        |line: usize, cause: String| Error::Input(format!("{}:{line}: {cause}", path.display()));
    for (text, line) in read_text(path)?.lines().zip(1..) {
        let mut words = text.split('#').next().unwrap_or_default().split_whitespace();
        match words.next() {
            Some("v") => {
                let vertex = parse_vertex(words).map_err(|cause| fault(line, cause))?;
                let bits = vertex.to_array().map(|x| (x + 0.0).to_bits());
                welded.push(*first_at.entry(bits).or_insert(mesh.vertices.len() as u32));
                mesh.vertices.push(vertex);
            }
            Some("f") => {
                let corners = parse_face(words, &welded).map_err(|cause| fault(line, cause))?;
                let fan = corners[1..].windows(2).map(|pair| [corners[0], pair[0], pair[1], 0]);
                let turn = |t: [u32; 4]| {
                    let [a, b, c] = [t[0], t[1], t[2]].map(|i| mesh.vertices[i as usize]);
                    (b - a).cross(c - a).z
                };
                if fan.clone().any(|t| turn(t) > 0.0) && fan.clone().any(|t| turn(t) < 0.0) {
                    return Err(fault(line, "this polygon is not convex; export triangles".into()));
                }
                mesh.elements.extend(fan);
                lines.resize(mesh.elements.len(), line);
            }
            _ => {}
        }
    }
    if mesh.elements.is_empty() {
        refuse!(
            "{}: there are no faces (`f` lines); a planar mesh is read from Wavefront OBJ",
            path.display()
        );
    }
    mesh.drop_unused_vertices();
    let size = Bounds::of_points(mesh.vertices.iter().copied()).size();
    if size.z > 1e-6 * size.max_abs() {
        refuse!(
            "{}: z varies by {}, but a planar mesh must lie in the x-y plane",
            path.display(),
            size.z
        );
    }
    mesh.vertices.iter_mut().for_each(|vertex| vertex.z = 0.0);
    match mesh.elements.iter().position(|element| mesh.is_flat(element)) {
        Some(flat) => Err(fault(lines[flat], "this face has a triangle with no area".into())),
        None => Ok(mesh),
    }
}

fn parse_vertex<'a>(words: impl Iterator<Item = &'a str>) -> Result<Vec3, String> {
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

fn parse_face<'a>(
    words: impl Iterator<Item = &'a str>,
    vertices: &[u32],
) -> Result<Vec<u32>, String> {
    let parse = |word: &str| {
        let index: i64 = word.split('/').next()?.parse().ok()?;
        let from_start = if index < 0 { vertices.len() as i64 + index } else { index - 1 };
        vertices.get(usize::try_from(from_start).ok()?).copied()
    };
    let missing = |word| format!("`{word}` is not one of the {} vertices so far", vertices.len());
    let corners: Vec<u32> =
        words.map(|word| parse(word).ok_or_else(|| missing(word))).collect::<Result<_, _>>()?;
    if corners.len() < 3 { Err("a face needs at least three vertices".into()) } else { Ok(corners) }
}
