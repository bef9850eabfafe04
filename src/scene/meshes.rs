//! From a scene's `mesh` and `convex` shapes, in files or written out, to meshes and surfaces.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::topology::Form;
use super::validate::{Checked, MOST_ELEMENTS};
use super::values::Seeds;
use super::{Numbers, Scene, Shape};
use crate::dynamics::BodyKind;
use crate::error::Error;
use crate::formats::MeshFile;
use crate::geometry::{Boundary, Mesh, tetrahedra};
use crate::math::Vec3;

const DEFAULT_CELLS: usize = 4;

/// What a surface is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    Hull,
    Surface,
    /// A surface with a pressure field, and the bits of the cell that it is filled with if it needs that.
    Field(Option<u64>),
}

/// When a file was last changed, and how long it was.
type Stamp = Option<(SystemTime, u64)>;

type Store<K, V> = Arc<Mutex<FxHashMap<K, V>>>;

/// The meshes made so far. A scene's clones share them, so a fit or a sweep makes each once.
#[derive(Clone, Default)]
pub struct Meshes {
    files: Store<(PathBuf, Purpose), (Stamp, Arc<Boundary>)>,
    /// By body, what each was last made from.
    bodies: Store<usize, Arc<(Recipe, Form)>>,
}

impl std::fmt::Debug for Meshes {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Meshes")
    }
}

/// All that a body's meshes depend on.
#[derive(PartialEq)]
struct Recipe {
    shapes: Vec<(Shape, Stamp)>,
    kind: BodyKind,
    dimension: usize,
    field: bool,
    resolution: Option<f64>,
}

fn locked<K, V>(store: &Store<K, V>) -> MutexGuard<'_, FxHashMap<K, V>> {
    store.lock().unwrap_or_else(PoisonError::into_inner)
}

fn stamp(file: &Path) -> Stamp {
    file.metadata().and_then(|data| Ok((data.modified()?, data.len()))).ok()
}

pub fn points(vertices: &[Numbers]) -> Vec<Vec3> {
    let point = |v: &Numbers| Vec3::from_fn(|axis| v.as_slice().get(axis).copied().unwrap_or(0.0));
    vertices.iter().map(point).collect()
}

fn bad_file(error: Error) -> String {
    format!("has a bad mesh file: {error}")
}

fn within_limit(elements: usize) -> Result<(), String> {
    if elements > MOST_ELEMENTS {
        return Err(format!("has {elements} elements, over the limit of {MOST_ELEMENTS}"));
    }
    Ok(())
}

const NO_SOURCE: &str = "needs either a `file`, or `vertices` and `elements`";

/// The mesh of lists of three or four vertices.
pub fn written(vertices: &[Numbers], elements: &[Vec<u32>]) -> Result<MeshFile, String> {
    let mut mesh = MeshFile::default();
    mesh.vertices = points(vertices);
    for (index, element) in elements.iter().enumerate() {
        match element[..] {
            _ if element.iter().any(|&vertex| vertex as usize >= vertices.len()) => {}
            [a, b, c] => mesh.triangles.push([a, b, c]),
            [a, b, c, d] => mesh.tetrahedra.push([a, b, c, d]),
            _ => {}
        }
        if mesh.triangles.len() + mesh.tetrahedra.len() == index {
            return Err(format!(
                "needs 3 or 4 vertices, each under {}, in element {index}",
                vertices.len()
            ));
        }
    }
    Ok(mesh.welded())
}

fn surface_of(file: MeshFile, purpose: Purpose) -> Result<Boundary, String> {
    within_limit(file.triangles.len().max(file.tetrahedra.len()))?;
    if purpose == Purpose::Hull {
        return Boundary::hull(&file.vertices);
    }
    if file.tetrahedra.is_empty() {
        let surface = Boundary::from_triangles(file.vertices, file.triangles)?;
        return match purpose {
            Purpose::Field(cell) if !surface.has_field() && !surface.is_open() => {
                Boundary::from_tetrahedra(
                    &Arc::new(surface).filled(cell.map(f64::from_bits))?,
                    true,
                )
            }
            _ => Ok(surface),
        };
    }
    let mesh = Mesh { dimension: 3, vertices: file.vertices, elements: file.tetrahedra };
    match mesh.elements.iter().position(|element| mesh.is_flat(element)) {
        Some(flat) => Err(format!("has no volume in tetrahedron {flat}, counted from 0")),
        None => Boundary::from_tetrahedra(&mesh, purpose != Purpose::Surface),
    }
}

/// A resolution in the units of a shape's file.
fn cell_of(shape: &Shape, resolution: Option<f64>) -> Option<f64> {
    Some(resolution? / shape.scale())
}

impl Scene {
    /// A body's form with the meshes that `make` adds to it, or that it added to the same shapes before.
    pub(super) fn with_meshes(
        &self,
        index: usize,
        form: Form,
        make: impl FnOnce(Form) -> Checked<Form>,
    ) -> Checked<Form> {
        let body = &self.bodies[index];
        if body.kind != BodyKind::Soft && body.all_shapes().all(Shape::is_simple) {
            return make(form);
        }
        let shapes = body
            .all_shapes()
            .map(|shape| (shape.clone(), shape.file().and_then(|file| stamp(&self.resolve(file)))));
        let Form { field, resolution, .. } = form;
        let recipe = Recipe {
            shapes: shapes.collect(),
            kind: body.kind,
            dimension: self.dimension(),
            field,
            resolution,
        };
        let known = locked(&self.meshes.bodies).get(&index).cloned();
        if let Some(known) = known.filter(|known| known.0 == recipe) {
            let Form { mesh, skin, is_filled, surfaces, .. } = known.1.clone();
            return Ok(Form { mesh, skin, is_filled, surfaces, ..form });
        }
        let form = make(form)?;
        locked(&self.meshes.bodies).insert(index, Arc::new((recipe, form.clone())));
        Ok(form)
    }

    /// A soft body's elements, if its shape has any. A box's fill the unit cube.
    pub(super) fn given_mesh(&self, shape: &Shape) -> Result<Option<Mesh>, String> {
        let dimension = self.dimension();
        let mesh = match shape {
            Shape::Box { cells, .. } => {
                Mesh::grid(cells.as_deref().unwrap_or(&[DEFAULT_CELLS; 3][..dimension]))
            }
            Shape::Mesh { file: Some(file), vertices: None, elements: None, .. } => {
                let path = self.resolve(file);
                match self.read_mesh(file).map_err(bad_file)? {
                    file if dimension == 3 && file.tetrahedra.is_empty() => return Ok(None),
                    file => file.into_solid(dimension, &path).map_err(bad_file)?,
                }
            }
            Shape::Mesh {
                file: None, vertices: Some(vertices), elements: Some(elements), ..
            } if dimension == 2 || elements.iter().any(|element| element.len() != 3) => {
                Mesh::from_lists(dimension, points(vertices), elements)?
            }
            _ => return Ok(None),
        };
        within_limit(mesh.elements.len()).map(|()| Some(mesh))
    }

    /// Tetrahedra that fill a solid shape.
    pub(super) fn filled_mesh(
        &self,
        shape: &Shape,
        resolution: Option<f64>,
    ) -> Result<Mesh, String> {
        let cell = cell_of(shape, resolution);
        if let Some(surface) = self.surface(shape, false, None)? {
            return surface.filled(cell);
        }
        let solid = Seeds::plain(3, |seeds| seeds.shape(&[], shape, None).0);
        let samples = solid.samples(24, f64::INFINITY);
        tetrahedra(
            &solid,
            solid.distribution().volume,
            samples.mean_weight * samples.points.len() as f64,
            cell,
        )
    }

    /// The surface of a hull or a mesh that is not soft. Other shapes have none.
    pub(super) fn surface(
        &self,
        shape: &Shape,
        compliant: bool,
        resolution: Option<f64>,
    ) -> Result<Option<Arc<Boundary>>, String> {
        let purpose = if compliant {
            Purpose::Field(cell_of(shape, resolution).map(f64::to_bits))
        } else {
            Purpose::Surface
        };
        let surface = match shape {
            Shape::Convex { file: Some(file), vertices: None, .. } => {
                self.surface_in(file, Purpose::Hull)?
            }
            Shape::Convex { file: None, vertices: Some(vertices), .. } => {
                Boundary::hull(&points(vertices))?.into()
            }
            Shape::Convex { .. } => return Err("needs either a `file` or `vertices`".into()),
            Shape::Mesh { file: Some(file), vertices: None, elements: None, .. } => {
                self.surface_in(file, purpose)?
            }
            Shape::Mesh {
                file: None, vertices: Some(vertices), elements: Some(elements), ..
            } => surface_of(written(vertices, elements)?, purpose)?.into(),
            Shape::Mesh { .. } => return Err(NO_SOURCE.into()),
            _ => return Ok(None),
        };
        if compliant && !surface.has_field() {
            return Err(
                "is an open surface, so it has no pressure field: close it, give the body \
                `contact = { rigid = true }`, or give `type = \"convex\"` for its hull"
                    .into(),
            );
        }
        Ok(Some(surface))
    }

    fn surface_in(&self, file: &Path, purpose: Purpose) -> Result<Arc<Boundary>, String> {
        let path = self.resolve(file);
        let stamp = stamp(&path);
        if let Some((_, surface)) = locked(&self.meshes.files)
            .get(&(path.clone(), purpose))
            .filter(|known| known.0 == stamp)
        {
            return Ok(Arc::clone(surface));
        }
        let surface = surface_of(self.read_mesh(file).map_err(bad_file)?, purpose);
        let surface = Arc::new(surface.map_err(|cause| format!("in {} {cause}", path.display()))?);
        locked(&self.meshes.files).insert((path, purpose), (stamp, Arc::clone(&surface)));
        Ok(surface)
    }
}
