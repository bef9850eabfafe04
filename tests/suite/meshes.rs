//! Meshes that the tests share.

use std::f64::consts::TAU;

use osculate::Shape;

pub type Triangles = (Vec<[f64; 3]>, Vec<[u32; 3]>);

/// An anticlockwise loop of (radius, z), turned about z.
pub fn revolved(profile: &[[f64; 2]], around: u32) -> Shape {
    let count = profile.len() as u32;
    let turns = (0..around).map(|i| (TAU * f64::from(i) / f64::from(around)).sin_cos());
    let vertices: Vec<_> = turns
        .flat_map(|(sin, cos)| profile.iter().map(move |[r, z]| [r * cos, r * sin, *z]))
        .collect();
    let at = |i: u32, j: u32| i % around * count + j % count;
    let cells = (0..around).flat_map(|i| (0..count).map(move |j| (i, j)));
    let triangles = cells.flat_map(|(i, j)| {
        [[at(i, j), at(i + 1, j), at(i + 1, j + 1)], [at(i, j), at(i + 1, j + 1), at(i, j + 1)]]
    });
    Shape::mesh(&vertices, &triangles.collect::<Vec<_>>())
}

/// 0.1 m long, with its top at z = 0 and a bore of radius 0.02.
pub fn tube() -> Shape {
    revolved(&[[0.02, -0.1], [0.03, -0.1], [0.03, 0.0], [0.02, 0.0]], 96)
}

/// A torus of 480 triangles, 0.098 m across and 0.024 m thick.
pub fn ring() -> Shape {
    let tube = (0..10).map(|k| (TAU * f64::from(k) / 10.0).sin_cos());
    revolved(&tube.map(|(sin, cos)| [0.037 + 0.012 * cos, 0.012 * sin]).collect::<Vec<_>>(), 24)
}

/// The tetrahedra of the unit cells that `keep` holds for, scaled by `cell` and moved by `shift`.
pub fn voxels(
    counts: [u32; 3],
    cell: [f64; 3],
    shift: [f64; 3],
    keep: impl Fn([u32; 3]) -> bool,
) -> (Vec<[f64; 3]>, Vec<[u32; 4]>) {
    let strides = [1, counts[0] + 1, (counts[0] + 1) * (counts[1] + 1)];
    let (mut vertices, mut elements) = (Vec::new(), Vec::new());
    for index in 0..strides[2] * (counts[2] + 1) {
        let at = [0, 1, 2].map(|k| index / strides[k] % (counts[k] + 1));
        vertices.push([0, 1, 2].map(|k| f64::from(at[k]) * cell[k] + shift[k]));
        if (0..3).all(|k| at[k] < counts[k]) && keep(at) {
            for [a, b] in [[0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]] {
                elements.push([
                    index,
                    index + strides[a],
                    index + strides[a] + strides[b],
                    index + strides.iter().sum::<u32>(),
                ]);
            }
        }
    }
    (vertices, elements)
}

/// A centred box of tetrahedra.
pub fn tetrahedral_box(size: [f64; 3], cells: u32) -> Shape {
    let (vertices, elements) =
        voxels([cells; 3], size.map(|x| x / f64::from(cells)), size.map(|x| -0.5 * x), |_| true);
    Shape::mesh(&vertices, &elements)
}

/// A centred 0.1 m cube of tetrahedra, less the quarter where x and z are positive.
pub fn step() -> Shape {
    let (vertices, elements) = voxels([4; 3], [0.025; 3], [-0.05; 3], |[x, _, z]| x < 2 || z < 2);
    Shape::mesh(&vertices, &elements)
}

/// A 0.6 m square plate with its top at z = 0. A notch in one corner keeps it from being convex.
pub fn notched_plate(thickness: f64, cells: u32) -> Shape {
    let side = 0.6 / f64::from(cells);
    let (vertices, elements) = voxels(
        [cells, cells, 1],
        [side, side, thickness],
        [-0.3, -0.3, -thickness],
        |[x, y, _]| x + y > 0,
    );
    Shape::mesh(&vertices, &elements)
}

/// A lopsided solid of seven corners, about 0.1 m across.
pub fn rock() -> Shape {
    Shape::convex(&[
        [-0.05, -0.04, -0.03],
        [0.05, -0.045, -0.03],
        [0.04, 0.05, -0.03],
        [-0.045, 0.035, -0.03],
        [0.02, 0.01, 0.04],
        [-0.03, -0.01, 0.035],
        [0.0, -0.035, 0.02],
    ])
}

/// A centred box, wound anticlockwise from outside.
pub fn box_surface(size: [f64; 3]) -> Triangles {
    let vertices =
        (0..8).map(|i| [0, 1, 2].map(|k| size[k] * (f64::from(i >> k & 1) - 0.5))).collect();
    let quads =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    (vertices, quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect())
}

/// Every kind of bounded shape, each within 0.09 m of its origin.
pub fn every_shape() -> Vec<(&'static str, Shape)> {
    vec![
        ("sphere", Shape::sphere(0.04)),
        ("box", Shape::cuboid([0.1, 0.08, 0.06])),
        ("capsule", Shape::capsule(0.03, 0.06)),
        ("cylinder", Shape::cylinder(0.04, 0.07)),
        ("ellipsoid", Shape::ellipsoid([0.06, 0.045, 0.03])),
        ("frustum", Shape::frustum([0.05, 0.03], 0.06)),
        ("hull", rock()),
        ("step", step()),
    ]
}
