//! The triangles by which a scene's bodies are drawn.

use std::f64::consts::TAU;

use rustc_hash::FxHashMap;

use super::meshes::{points, written};
use super::values::Seeds;
use super::{Body, Numbers, Part, Scene, Shape};
use crate::dynamics::BodyKind;
use crate::error::{Error, Result};
use crate::formats::MeshFile;
use crate::geometry::{Boundary, Bounds, Kind, Mesh, Polyhedron};
use crate::math::{Pose, Quat, Vec3};

/// The facets around a curved shape.
const AROUND: usize = 48;

#[derive(Debug, Default)]
pub struct Surface {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
}

/// One shape of a body.
#[derive(Debug)]
pub struct Look {
    /// Among the [`Looks::surfaces`]. A plane has none.
    pub surface: Option<usize>,
    /// In the body's frame.
    pub pose: Pose,
    pub color: Option<[f64; 4]>,
    /// Whether it is for the eye alone.
    pub visual: bool,
}

#[derive(Debug, Default)]
pub struct Looks {
    /// Equal shapes share one.
    pub surfaces: Vec<Surface>,
    /// By body. A soft one has none.
    pub bodies: Vec<Vec<Look>>,
    /// Why each visual that is left out could not be read.
    pub notes: Vec<String>,
}

impl Surface {
    /// Of a file's triangles, or of the outside of its tetrahedra.
    pub fn of_file(file: MeshFile) -> Self {
        if file.tetrahedra.is_empty() {
            return Self { vertices: file.vertices, triangles: file.triangles };
        }
        let mesh = Mesh { dimension: 3, vertices: file.vertices, elements: file.tetrahedra };
        Self { triangles: mesh.outer_triangles(), vertices: mesh.vertices }
    }

    fn of_polyhedron(solid: Polyhedron, centre: Vec3) -> Self {
        Self {
            triangles: solid.faces.triangles().collect(),
            vertices: solid.vertices.iter().map(|x| *x + centre).collect(),
        }
    }

    /// A rectangle whose corners are rounded: a disk, a capsule or a box in the plane.
    fn flat(half: Vec3, radius: f64) -> Self {
        let quarter = if radius > 0.0 { AROUND / 4 } else { 0 };
        let corners = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]].into_iter().enumerate();
        let outline = corners.flat_map(|(corner, signs)| {
            (0..=quarter).map(move |step| {
                let (sin, cos) = (TAU * (corner * quarter + step) as f64 / AROUND as f64).sin_cos();
                half.times(Vec3::from(signs)) + Vec3::new(cos, sin, 0.0) * radius
            })
        });
        let mut vertices: Vec<_> = outline.collect();
        vertices.dedup_by(|a, b| (*a - *b).norm() <= 1e-9 * radius);
        Self {
            triangles: (2..vertices.len() as u32).map(|last| [0, last - 1, last]).collect(),
            vertices,
        }
    }

    /// What stands in for a plane: a square or, in a planar scene, a strip below the line.
    pub fn sheet(half: f64, dimension: usize) -> Self {
        let depth = if dimension == 2 { 0.05 * half } else { half };
        let mut sheet = Self::flat(Vec3::new(half, depth, 0.0), 0.0);
        sheet.vertices.iter_mut().filter(|_| dimension == 2).for_each(|vertex| vertex.y -= depth);
        sheet
    }

    /// A small octahedron at each point.
    fn dots(centres: &[Vec3]) -> Self {
        let radius = (0.02 * Bounds::of_points(centres.iter().copied()).size().max_abs()).max(1e-3);
        let vertices = centres.iter().flat_map(|centre| {
            (0..6).map(move |k| *centre + Vec3::axis(k / 2) * (radius * [1.0, -1.0][k % 2]))
        });
        let faces = [
            [0, 2, 4],
            [2, 1, 4],
            [1, 3, 4],
            [3, 0, 4],
            [2, 0, 5],
            [1, 2, 5],
            [3, 1, 5],
            [0, 3, 5],
        ];
        let triangles = (0..centres.len() as u32)
            .flat_map(|dot| faces.map(|face| face.map(|corner| 6 * dot + corner)));
        Self { vertices: vertices.collect(), triangles: triangles.collect() }
    }
}

fn rgba(color: &Numbers) -> [f64; 4] {
    [0, 1, 2, 3].map(|channel| color.as_slice().get(channel).copied().unwrap_or(1.0))
}

impl Body {
    pub(crate) fn rgba(&self) -> Option<[f64; 4]> {
        self.color.as_ref().map(rgba)
    }
}

impl Scene {
    /// The mesh that a `mesh` or a `convex` shape is made from, before its `scale`. Other shapes have none.
    pub(crate) fn unscaled_mesh(&self, shape: &Shape) -> Result<Option<MeshFile>> {
        match shape {
            _ if let Some(file) = shape.file() => self.read_mesh(file),
            Shape::Mesh { vertices: Some(vertices), elements: Some(elements), .. } => {
                written(vertices, elements).map_err(Error::Input)
            }
            Shape::Convex { vertices: Some(vertices), .. } => {
                written(vertices, &[]).map_err(Error::Input)
            }
            _ => return Ok(None),
        }
        .map(Some)
    }

    fn drawn(&self, shape: &Shape) -> Result<Option<Surface>> {
        let mut mesh = self.unscaled_mesh(shape)?;
        mesh.iter_mut()
            .flat_map(|mesh| &mut mesh.vertices)
            .for_each(|vertex| *vertex = *vertex * shape.scale());
        Ok(match (shape, mesh) {
            (Shape::Convex { .. }, Some(mesh)) => {
                let hull = Boundary::hull(&mesh.vertices)
                    .map_err(|cause| Error::Input(format!("a hull {cause}")))?;
                Some(Surface::of_polyhedron(hull.polyhedron(1.0), hull.centre))
            }
            (_, Some(mesh)) => Some(Surface::of_file(mesh)),
            (Shape::Points { vertices } | Shape::Polyline { vertices }, _) => {
                Some(Surface::dots(&points(vertices)))
            }
            _ => match Seeds::plain(self.dimension(), |seeds| seeds.shape(&[], shape, None).0) {
                solid if solid.kind == Kind::Plane => None,
                solid if self.dimension() == 2 => Some(Surface::flat(solid.half, solid.radius)),
                solid => Some(Surface::of_polyhedron(solid.faceted(AROUND, 1.0), Vec3::zero())),
            },
        })
    }

    /// Where one of a body's `shapes` or visuals is in its frame.
    pub(crate) fn pose_of(&self, part: Option<&Part>) -> Pose {
        let Some(Part { position, orientation, .. }) = part else {
            return Pose::translation(Vec3::zero());
        };
        Seeds::plain(self.dimension(), |seeds| {
            Pose::new(
                seeds.vector(&[], position, Vec3::zero()),
                seeds.orientation(&[], orientation, Quat::identity()),
            )
        })
    }

    /// Of a scene that has been built, and so is checked.
    pub(crate) fn looks(&self) -> Result<Looks> {
        let (mut looks, mut known) = (Looks::default(), FxHashMap::default());
        for body in &self.bodies {
            let own = body
                .all_shapes()
                .enumerate()
                .map(|(index, shape)| (shape, body.shapes.get(index), false));
            let shapes = own.chain(body.visual.iter().map(|part| (&part.shape, Some(part), true)));
            let mut parts = Vec::new();
            for (shape, part, visual) in shapes.filter(|_| body.kind != BodyKind::Soft) {
                let color = part.and_then(|part| part.color.as_ref().map(rgba)).or(body.rgba());
                let key = format!("{shape:?}");
                if !known.contains_key(&key) {
                    let new = match self.drawn(shape) {
                        Err(error) if visual => {
                            looks
                                .notes
                                .push(format!("a visual of `{}` is not drawn: {error}", body.name));
                            continue;
                        }
                        drawn => drawn?,
                    };
                    known.insert(key.clone(), new.is_some().then_some(looks.surfaces.len()));
                    looks.surfaces.extend(new);
                }
                let surface = known[&key];
                parts.extend(color.is_none_or(|color| color[3] > 0.0).then(|| Look {
                    surface,
                    pose: self.pose_of(part),
                    color,
                    visual,
                }));
            }
            looks.bodies.push(parts);
        }
        Ok(looks)
    }
}
