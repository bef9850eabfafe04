//! Hyperelastic triangles and tetrahedra: Σ V ψ(F), with F = Σₐ xₐ gₐᵀ over an element's vertices.

use std::collections::HashMap;
use std::sync::Arc;

use super::material::{Density, Elastic};
use super::{Curvature, DualEnergy, Energy, Loads};
use crate::geometry::{Mesh, Simplex};
use crate::math::{
    Dual, Hessian, LANES, Lanes, Mat3, NO_NODE, Real, Scalar, Vec3, vectorised, whole,
};

/// The pairs of an element's vertices. A triangle has the first three.
const EDGES: [(usize, usize); 6] = [(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3)];

/// One soft body's material and rest shape.
#[derive(Debug)]
pub struct Solid<T> {
    mesh: Arc<Mesh>,
    material: Elastic<T>,
    simplices: Vec<Simplex<T>>,
    /// The same elements in lanes, without derivatives.
    groups: Vec<Group>,
    edges: Vec<[u32; 2]>,
}

#[derive(Debug)]
struct Group {
    vertices: [[u32; LANES]; 4],
    /// For each of [`EDGES`], its index among the solid's edges.
    edges: [[u32; LANES]; 6],
    rest: Simplex<Lanes>,
    used: usize,
}

impl<T: Real> Solid<T> {
    /// A solid at rest with the mesh's vertices at `positions`.
    pub fn new(mesh: Arc<Mesh>, positions: &[Vec3<T>], material: Elastic<T>) -> Self {
        let simplices: Vec<_> = mesh.elements.iter().map(|e| mesh.simplex(e, positions)).collect();
        let (mut groups, mut edges, mut index_of) = (Vec::new(), Vec::new(), HashMap::new());
        for (elements, simplices) in mesh.elements.chunks(LANES).zip(simplices.chunks(LANES)) {
            let mut group = Group {
                vertices: [[NO_NODE; LANES]; 4],
                edges: [[0; LANES]; 6],
                rest: Simplex { gradients: Mat3::zero(), volume: Lanes::zero() },
                used: elements.len(),
            };
            // Spare lanes repeat the last element with no volume, which keeps them finite.
            for lane in 0..LANES {
                let source = lane.min(group.used - 1);
                let (element, simplex) = (elements[source], simplices[source]);
                group.rest.gradients.set_lane(lane, &simplex.gradients.value());
                group.rest.volume.0[lane] =
                    if lane == source { simplex.volume.value() } else { 0.0 };
                for (corner, &vertex) in mesh.corners(&element).iter().enumerate() {
                    group.vertices[corner][lane] = vertex;
                }
                for (slot, (a, b)) in EDGES.into_iter().take(3 * mesh.dimension - 3).enumerate() {
                    let edge = [element[a].min(element[b]), element[a].max(element[b])];
                    group.edges[slot][lane] = *index_of.entry(edge).or_insert_with(|| {
                        edges.push(edge);
                        edges.len() as u32 - 1
                    });
                }
            }
            groups.push(group);
        }
        Self { mesh, material, simplices, groups, edges }
    }

    /// The volume that each vertex stands for: an equal share of each of its elements.
    pub fn lumped_volumes(&self) -> Vec<T> {
        let mut volumes = vec![T::zero(); self.mesh.vertices.len()];
        for (element, simplex) in self.mesh.elements.iter().zip(&self.simplices) {
            for &vertex in self.mesh.corners(element) {
                volumes[vertex as usize] +=
                    simplex.volume * (1.0 / (self.mesh.dimension + 1) as f64);
            }
        }
        volumes
    }
}

/// One deformed element.
struct Strained<T> {
    deformation: Mat3<T>,
    cofactors: Mat3<T>,
    psi: Density<T>,
    /// gₐ of each vertex.
    gradients: [Vec3<T>; 4],
    volume: T,
}

impl<T: Scalar> Strained<T> {
    #[inline(always)]
    fn new(x: &[Vec3<T>; 4], rest: &Simplex<T>, material: &Elastic<T>, planar: bool) -> Self {
        let [g1, g2, g3] = rest.gradients.0;
        let last = if planar { Vec3::axis(2) } else { x[3] - x[0] };
        let deformation = Mat3([x[1] - x[0], x[2] - x[0], last]).transpose() * rest.gradients;
        let cofactors = deformation.cofactors();
        let psi =
            material.density(deformation.norm_squared(), deformation.0[0].dot(cofactors.0[0]));
        let g0 = if planar { -(g1 + g2) } else { -(g1 + g2 + g3) };
        Self { deformation, cofactors, psi, gradients: [g0, g1, g2, g3], volume: rest.volume }
    }

    /// V ∂ψ/∂F, times a factor. Times gₐ it is the gradient by vertex a.
    #[inline(always)]
    fn stress(&self, factor: f64) -> Mat3<T> {
        let weight = self.volume * factor;
        self.deformation * (self.psi.by_i * weight * 2.0)
            + self.cofactors * (self.psi.by_j * weight)
    }

    /// Weakens the terms that can be negative until the first term of a block outweighs them.
    #[inline(always)]
    fn make_convex(&mut self, planar: bool) {
        // The eigenvalues of ∂²J/∂F² are ±1 in the plane, and at most 2 |F|/√3 in space.
        let spread = (self.deformation.norm_squared() * (4.0 / 3.0) + 1e-200).sqrt();
        let limit = self.psi.by_i * 2.0 / if planar { T::of(1.0) } else { spread };
        self.psi.by_j = self.psi.by_j.at_least(-limit).at_most(limit);
        self.psi.by_jj = self.psi.by_jj.at_least(T::zero());
    }

    /// V [2ψ_I (gₐ·g_b) 1 + 4ψ_II (F gₐ)(F g_b)ᵀ + ψ_JJ (C gₐ)(C g_b)ᵀ − ψ_J skew(F (gₐ × g_b))]
    #[inline(always)]
    fn block(&self, a: usize, b: usize, factor: f64) -> Mat3<T> {
        let (ga, gb, weight) = (self.gradients[a], self.gradients[b], self.volume * factor);
        let (f, c, psi) = (self.deformation, self.cofactors, &self.psi);
        Mat3::uniform(ga.dot(gb) * psi.by_i * weight * 2.0)
            + Mat3::outer((f * ga) * (psi.by_ii * weight * 4.0), f * gb)
            + Mat3::outer((c * ga) * (psi.by_jj * weight), c * gb)
            - Mat3::skew((f * ga.cross(gb)) * (psi.by_j * weight))
    }
}

/// The elasticity of the soft bodies of one island.
#[derive(Clone, Debug)]
pub struct Elasticity<T = f64> {
    step: f64,
    /// Each solid, with its first node and the start of its vertices in `base`.
    solids: Vec<(Arc<Solid<T>>, usize, usize)>,
    base: Vec<Vec3<T>>,
    moved: Vec<Vec3<T>>,
    edge_blocks: Vec<Mat3>,
}

impl<T: Real> Elasticity<T> {
    pub fn new() -> Self {
        let (solids, base, moved, edge_blocks) = Default::default();
        Self { step: 0.0, solids, base, moved, edge_blocks }
    }

    #[inline(always)]
    pub fn reset(&mut self, step: f64) {
        self.step = step;
        self.solids.clear();
        self.base.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.solids.is_empty()
    }

    pub fn add(&mut self, solid: &Arc<Solid<T>>, first_node: usize, positions: &[Vec3<T>]) {
        self.solids.push((Arc::clone(solid), first_node, self.base.len()));
        // Relative to one vertex, so that a body far from the origin keeps its strain's digits.
        self.base.extend(positions.iter().map(|x| *x - positions[0]));
    }

    fn advance(&mut self, velocities: &[Vec3<T>]) {
        self.moved.clear();
        for (solid, first_node, start) in &self.solids {
            let base = &self.base[*start..][..solid.mesh.vertices.len()];
            let moved = base.iter().zip(&velocities[*first_node..]);
            self.moved.extend(moved.map(|(x, v)| *x + v.scaled(self.step)));
        }
    }
}

impl Solid<f64> {
    #[inline(always)]
    fn strain(&self, group: &Group, positions: &[Vec3]) -> Strained<Lanes> {
        let Elastic { model, mu, lambda } = self.material;
        let material = Elastic { model, mu: Lanes::of(mu), lambda: Lanes::of(lambda) };
        let [a, b, c, d] = group.vertices;
        let x = [
            Vec3::gather(positions, a),
            Vec3::gather(positions, b),
            Vec3::gather(positions, c),
            Vec3::gather(positions, d),
        ];
        Strained::new(&x, &group.rest, &material, self.mesh.dimension == 2)
    }
}

impl Energy for Elasticity {
    fn gradient(&mut self, velocities: &[Vec3], _: Loads, gradient: &mut [Vec3]) -> f64 {
        self.advance(velocities);
        vectorised(
            #[inline(always)]
            || {
                let mut value = Lanes::zero();
                for (solid, first_node, start) in &self.solids {
                    for group in &solid.groups {
                        let element = solid.strain(group, &self.moved[*start..]);
                        value += element.psi.value * element.volume;
                        let stress = element.stress(self.step);
                        for corner in 0..=solid.mesh.dimension {
                            let share = stress * element.gradients[corner];
                            share.scatter(&mut gradient[*first_node..], group.vertices[corner]);
                        }
                    }
                }
                whole(value).sum()
            },
        )
    }

    fn hessian(&mut self, _: &[Vec3], curvature: Curvature, hessian: &mut Hessian) {
        vectorised(
            #[inline(always)]
            || {
                for (solid, first_node, start) in &self.solids {
                    self.edge_blocks.clear();
                    self.edge_blocks.resize(solid.edges.len(), Mat3::zero());
                    for group in &solid.groups {
                        let mut element = solid.strain(group, &self.moved[*start..]);
                        if curvature == Curvature::Convex {
                            element.make_convex(solid.mesh.dimension == 2);
                        }
                        for (slot, &(a, b)) in
                            EDGES[..3 * solid.mesh.dimension - 3].iter().enumerate()
                        {
                            let blocks = whole(element.block(a, b, self.step * self.step));
                            for lane in 0..group.used {
                                let forward = group.vertices[a][lane] < group.vertices[b][lane];
                                let block = blocks.lane(lane);
                                self.edge_blocks[group.edges[slot][lane] as usize] +=
                                    if forward { block } else { block.transpose() };
                            }
                        }
                    }
                    // Translation costs nothing, so a diagonal block is minus the rest of its row.
                    for ([a, b], block) in solid.edges.iter().zip(&self.edge_blocks) {
                        let (a, b) = (first_node + *a as usize, first_node + *b as usize);
                        hessian.add_coupling(a, b, *block);
                        hessian.add_diagonal(a, -*block);
                        hessian.add_diagonal(b, -block.transpose());
                    }
                }
            },
        )
    }
}

impl DualEnergy for Elasticity<Dual> {
    fn dual_gradient(&mut self, velocities: &[Vec3<Dual>], gradient: &mut [Vec3<Dual>]) {
        self.advance(velocities);
        vectorised(
            #[inline(always)]
            || {
                for (solid, first_node, start) in &self.solids {
                    for (vertices, rest) in solid.mesh.elements.iter().zip(&solid.simplices) {
                        let mut x = [Vec3::zero(); 4];
                        for (x, &vertex) in x.iter_mut().zip(solid.mesh.corners(vertices)) {
                            *x = self.moved[start + vertex as usize];
                        }
                        let element =
                            Strained::new(&x, rest, &solid.material, solid.mesh.dimension == 2);
                        let stress = element.stress(self.step);
                        for (&vertex, shape) in
                            solid.mesh.corners(vertices).iter().zip(element.gradients)
                        {
                            gradient[first_node + vertex as usize] += stress * shape;
                        }
                    }
                }
            },
        )
    }
}
