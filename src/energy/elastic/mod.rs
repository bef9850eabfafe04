//! Hyperelastic triangles and tetrahedra: Σ V ψ(F), with F = Σₐ xₐ gₐᵀ over an element's vertices.

mod material;
mod packing;
mod solid;
mod terms;

use std::sync::Arc;

pub use material::{Elastic, MaterialModel};
use solid::Moved;
pub use solid::Solid;
use terms::each_term;

use super::{Curvature, DualEnergy, Energy, Loads};
use crate::math::{Block, Dual, Hessian, Lanes, Mat3, MeshBlocks, Real, Scalar, Vec3, vectorised};

/// The elasticity of the soft bodies of one island.
#[derive(Clone, Debug)]
pub struct Elasticity<T = f64> {
    step: f64,
    /// Each solid, with its first node and the start of its vertices in the lists below.
    solids: Vec<(Arc<Solid<T>>, usize, usize)>,
    base: Vec<Vec3<T>>,
    /// As last evaluated, by places, each with its components in three lanes.
    positions: Vec<Lanes>,
    velocities: Vec<Lanes>,
    sums: Vec<Lanes>,
    edge_blocks: Vec<Mat3>,
}

impl<T: Real> Elasticity<T> {
    pub fn new() -> Self {
        let (solids, base, positions, velocities, sums, edge_blocks) = Default::default();
        Self { step: 0.0, solids, base, positions, velocities, sums, edge_blocks }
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
}

impl Elasticity {
    #[inline(always)]
    fn advance(&mut self, velocities: &[Vec3]) {
        self.positions.resize(self.base.len(), Lanes::zero());
        self.velocities.resize(self.base.len(), Lanes::zero());
        for (solid, first_node, start) in &self.solids {
            let placed = self.positions[*start..].iter_mut().zip(&mut self.velocities[*start..]);
            for (&vertex, (position, velocity)) in solid.packing().order.iter().zip(placed) {
                let [x, v] =
                    [self.base[start + vertex as usize], velocities[first_node + vertex as usize]]
                        .map(|v| Lanes([v.x, v.y, v.z, 0.0]));
                (*position, *velocity) = (x + v * self.step, v);
            }
        }
    }

    /// The energy that damping takes at the velocities last evaluated.
    pub fn damping_loss(&self) -> f64 {
        self.solids.iter().map(|(solid, _, start)| solid.damping_loss(self.moved(*start))).sum()
    }

    fn moved(&self, start: usize) -> Moved<'_> {
        Moved {
            positions: &self.positions[start..],
            velocities: &self.velocities[start..],
            step: self.step,
        }
    }

    fn fill(&self, mesh: &mut MeshBlocks, nodes: usize, convex: bool) {
        let key = self
            .solids
            .iter()
            .map(|(solid, first_node, _)| [Arc::as_ptr(solid).addr(), *first_node]);
        if mesh.order.len() != nodes || !key.clone().eq(mesh.key.iter().copied()) {
            mesh.key = key.collect();
            let packings =
                self.solids.iter().map(|(solid, first_node, _)| (*first_node, solid.packing()));
            mesh.lay_out(
                nodes,
                packings.map(|(first, packing)| (first, &packing.order[..], &packing.edges[..])),
            );
            mesh.middle = self.solids[0].0.packing().middle;
        }
        mesh.blocks.fill(Block::default());
        for (solid, _, start) in &self.solids {
            let blocks = &mut mesh.blocks[mesh.starts[*start] as usize..];
            each_term!(solid.material, E => solid.add_narrow_blocks::<E<_>>(self.moved(*start), mesh.scale, convex, blocks));
        }
        vectorised(
            #[inline(always)]
            || mesh.complete_diagonal(),
        );
    }
}

impl Energy for Elasticity {
    fn gradient(&mut self, velocities: &[Vec3], _: Loads, gradient: &mut [Vec3]) -> f64 {
        vectorised(
            #[inline(always)]
            || self.advance(velocities),
        );
        let (mut sums, mut value) = (std::mem::take(&mut self.sums), 0.0);
        for (solid, first_node, start) in &self.solids {
            sums.clear();
            sums.resize(solid.mesh.vertices.len(), Lanes::zero());
            each_term!(solid.material, E => value += solid.add_gradient::<E<_>>(self.moved(*start), &mut sums));
            for (&vertex, &Lanes([x, y, z, _])) in solid.packing().order.iter().zip(&sums) {
                gradient[first_node + vertex as usize] += Vec3::new(x, y, z);
            }
        }
        self.sums = sums;
        value
    }

    fn hessian(&mut self, _: &[Vec3], curvature: Curvature, hessian: &mut Hessian) {
        let (convex, nodes) = (curvature == Curvature::Convex, hessian.nodes());
        if hessian.is_rough {
            if let Some(mesh) = hessian.stale_mesh() {
                self.fill(mesh, nodes, convex);
            }
            return;
        }
        let mut blocks = std::mem::take(&mut self.edge_blocks);
        for (solid, first_node, start) in &self.solids {
            let packing = solid.packing();
            blocks.clear();
            blocks.resize(packing.edges.len(), Mat3::zero());
            each_term!(solid.material, E => solid.add_blocks::<E<_>>(self.moved(*start), convex, &mut blocks));
            // Translation costs nothing, so a diagonal block is minus the rest of its row.
            for (edge, block) in packing.edges.iter().zip(&blocks) {
                let [column, row] =
                    edge.map(|place| first_node + packing.order[place as usize] as usize);
                hessian.add_coupling(row, column, *block);
                hessian.add_diagonal(row, -*block);
                hessian.add_diagonal(column, -block.transpose());
            }
        }
        self.edge_blocks = blocks;
    }
}

impl DualEnergy for Elasticity<Dual> {
    fn dual_gradient(&mut self, velocities: &[Vec3<Dual>], gradient: &mut [Vec3<Dual>]) {
        for (solid, first_node, start) in &self.solids {
            let velocities = &velocities[*first_node..][..solid.mesh.vertices.len()];
            let positions: Vec<_> = velocities
                .iter()
                .zip(&self.base[*start..])
                .map(|(v, x)| *x + v.scaled(self.step))
                .collect();
            let moved = Moved { positions: &positions, velocities, step: self.step };
            each_term!(solid.material, E => solid.add_plain_gradient::<E<_>>(moved, &mut gradient[*first_node..]));
        }
    }
}
