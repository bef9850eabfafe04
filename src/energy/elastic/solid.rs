//! One soft body's material and rest shape, and the kernels over its elements.

use std::sync::{Arc, OnceLock};

use super::material::{Elastic, MaterialModel};
use super::packing::{EDGES, Group, Packing};
use super::terms::{Strain, Term, each_term};
use crate::geometry::{Mesh, Simplex};
use crate::math::{Block, LANES, Lanes, Mat3, Narrow, Real, Scalar, Vec3, vectorised, whole};

#[derive(Debug)]
pub struct Solid<T> {
    pub mesh: Arc<Mesh>,
    pub(super) material: Elastic<T>,
    simplices: Vec<Simplex<T>>,
    packing: OnceLock<Packing>,
}

/// Where a solid's vertices are at the end of a step, and their velocities over it.
#[derive(Clone, Copy)]
pub struct Moved<'a, V = Lanes> {
    pub positions: &'a [V],
    pub velocities: &'a [V],
    pub step: f64,
}

/// A term of one element, with its constants times `weight`. `positions` and `velocities` are of its
/// other corners, from its first.
#[inline(always)]
fn deform<T: Scalar, E: Term<T>>(
    material: &Elastic<T>,
    weight: T,
    [positions, velocities]: [[Vec3<T>; 3]; 2],
    gradients: Mat3<T>,
    step: f64,
) -> E {
    let [f, rate] =
        [Mat3(positions).transpose() * gradients, Mat3(velocities).transpose() * gradients];
    E::new(
        &Elastic { mu: material.mu * weight, lambda: material.lambda * weight, ..*material },
        f,
        rate,
        step,
    )
}

impl<T: Real> Solid<T> {
    /// A solid at rest with the mesh's vertices at `positions`.
    pub fn new(mesh: Arc<Mesh>, positions: &[Vec3<T>], material: Elastic<T>) -> Self {
        let simplices = mesh.elements.iter().map(|e| mesh.simplex(e, positions)).collect();
        Self { mesh, material, simplices, packing: OnceLock::new() }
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

    #[inline(always)]
    fn is_planar(&self) -> bool {
        self.mesh.dimension == 2
    }

    /// From an element's first corner to the others. A triangle's last has `z` alone.
    #[inline(always)]
    fn spans(&self, element: &[u32; 4], values: &[Vec3<T>], z: f64) -> [Vec3<T>; 3] {
        let first = values[element[0] as usize];
        let last = if self.is_planar() {
            Vec3::axis(2).scaled(z)
        } else {
            values[element[3] as usize] - first
        };
        [values[element[1] as usize] - first, values[element[2] as usize] - first, last]
    }

    /// Adds the gradient by the velocities, one element at a time and in the mesh's own order.
    pub(super) fn add_plain_gradient<E: Term<T>>(
        &self,
        moved: Moved<Vec3<T>>,
        gradient: &mut [Vec3<T>],
    ) {
        vectorised(
            #[inline(always)]
            || {
                for (element, rest) in self.mesh.elements.iter().zip(&self.simplices) {
                    let spans = [
                        self.spans(element, moved.positions, 1.0),
                        self.spans(element, moved.velocities, 0.0),
                    ];
                    let stress = deform::<T, E>(
                        &self.material,
                        rest.volume * moved.step,
                        spans,
                        rest.gradients,
                        moved.step,
                    )
                    .stress();
                    for (&vertex, shape) in self
                        .mesh
                        .corners(element)
                        .iter()
                        .zip(rest.corner_gradients(self.is_planar()))
                    {
                        gradient[vertex as usize] += stress * shape;
                    }
                }
            },
        )
    }
}

impl Solid<f64> {
    pub fn packing(&self) -> &Packing {
        self.packing.get_or_init(|| Packing::new(&self.mesh, &self.simplices))
    }

    /// Cauchy's stress in each element, damping included.
    pub fn stresses(&self, positions: &[Vec3], velocities: &[Vec3]) -> Vec<Mat3> {
        let stresses = self.mesh.elements.iter().zip(&self.simplices).map(|(element, rest)| {
            let (spans, mut stress) = ([self.spans(element, positions, 1.0), self.spans(element, velocities, 0.0)], Mat3::zero());
            each_term!(self.material, E => stress += deform::<f64, E<_>>(&self.material, 1.0, spans, rest.gradients, 1e-300).stress());
            let f = Mat3(spans[0]).transpose() * rest.gradients;
            match self.material.model {
                MaterialModel::Linear => stress,
                _ => stress * f.transpose() * f.determinant().abs().max(1e-12).recip(),
            }
        });
        stresses.collect()
    }

    /// [`spans`](Self::spans) of a group, from values by places.
    #[inline(always)]
    fn group_spans(&self, group: &Group, values: &[Lanes], z: f64) -> [Vec3<Lanes>; 3] {
        let first = corners(group.places[0], values);
        let last = if self.is_planar() {
            Vec3::axis(2).scaled(z)
        } else {
            corners(group.places[3], values) - first
        };
        [corners(group.places[1], values) - first, corners(group.places[2], values) - first, last]
    }

    /// A term of a group, in lanes of either precision.
    #[inline(always)]
    fn group_term<T: Scalar, E: Term<T>>(
        &self,
        group: &Group,
        moved: Moved,
        factor: f64,
        to: impl Fn(Lanes) -> T + Copy,
    ) -> (E, [Vec3<T>; 4]) {
        let Elastic { model, mu, lambda, damping } = self.material;
        let material =
            Elastic { model, mu: T::of(1.0), lambda: T::of(lambda / mu), damping: T::of(damping) };
        let [a, b, c] = self.group_spans(group, moved.positions, 1.0);
        let [u, v, w] = if E::VISCOUS {
            self.group_spans(group, moved.velocities, 0.0)
        } else {
            [Vec3::zero(); 3]
        };
        let (spans, [x, y, z]) = (
            [[a.map(to), b.map(to), c.map(to)], [u.map(to), v.map(to), w.map(to)]],
            group.rest.gradients.0,
        );
        let rest = Simplex {
            gradients: Mat3([x.map(to), y.map(to), z.map(to)]),
            volume: to(group.rest.volume * (mu * factor)),
        };
        (
            deform(&material, rest.volume, spans, rest.gradients, moved.step),
            rest.corner_gradients(self.is_planar()),
        )
    }

    /// Adds the gradient by the velocities, by places, and returns the value.
    pub(super) fn add_gradient<E: Term<Lanes>>(&self, moved: Moved, gradient: &mut [Lanes]) -> f64 {
        let packing = self.packing();
        let values = packing.accumulate(gradient, packing.middle, |groups, gradient, first| {
            vectorised(
                #[inline(always)]
                || {
                    let mut value = Lanes::zero();
                    for group in &packing.groups[groups] {
                        let (term, shapes) =
                            self.group_term::<_, E>(group, moved, moved.step, |lanes| lanes);
                        value += term.value();
                        let stress = term.stress();
                        let (b, c) = (stress * shapes[1], stress * shapes[2]);
                        let d = if self.is_planar() { Vec3::zero() } else { stress * shapes[3] };
                        for (share, places) in [-(b + c + d), b, c, d].into_iter().zip(group.places)
                        {
                            for (share, place) in
                                Lanes::transpose([share.x, share.y, share.z, Lanes::zero()])
                                    .into_iter()
                                    .zip(places)
                            {
                                gradient[place as usize - first] += share;
                            }
                        }
                    }
                    whole(value).sum()
                },
            )
        });
        values.iter().sum::<f64>() / moved.step
    }

    /// The energy that the material's damping takes in the step.
    pub(super) fn damping_loss(&self, moved: Moved) -> f64 {
        if self.material.damping == 0.0 {
            return 0.0;
        }
        vectorised(
            #[inline(always)]
            || {
                let mut sum = Lanes::zero();
                for group in &self.packing().groups {
                    sum += self
                        .group_term::<_, Strain<_>>(group, moved, 2.0, |lanes| lanes)
                        .0
                        .viscous_value();
                }
                whole(sum).sum()
            },
        )
    }

    /// Has `add` add each group's blocks of the Hessian, times `scale`, to those of their edges.
    /// A block's row is the edge's second place.
    #[inline(always)]
    fn add_each_block<T: Scalar, E: Term<T>, B: Send>(
        &self,
        (moved, scale, convex): (Moved, f64, bool),
        blocks: &mut [B],
        to: impl Fn(Lanes) -> T + Copy + Sync,
        add: impl Fn(&Mat3<T>, &mut [B], [usize; LANES]) + Sync,
    ) {
        let (packing, scale) = (self.packing(), scale * moved.step * moved.step);
        packing.accumulate(blocks, packing.middle_edge, |groups, blocks, first| {
            vectorised(
                #[inline(always)]
                || {
                    for (group, slots) in
                        packing.groups[groups.clone()].iter().zip(&packing.slots[groups])
                    {
                        let (mut term, [a, b, c, d]) =
                            self.group_term::<T, E>(group, moved, scale, to);
                        if convex {
                            term.make_convex(self.is_planar());
                        }
                        let images =
                            [term.images(a), term.images(b), term.images(c), term.images(d)];
                        for (&(column, row), slots) in
                            EDGES.iter().zip(slots).take(3 * self.mesh.dimension - 3)
                        {
                            let [a, b, c, d] = *slots;
                            let slots = [
                                a as usize - first,
                                b as usize - first,
                                c as usize - first,
                                d as usize - first,
                            ];
                            add(&term.block(&images[row], &images[column]), blocks, slots);
                        }
                    }
                },
            )
        });
    }

    pub(super) fn add_blocks<E: Term<Lanes>>(
        &self,
        moved: Moved,
        convex: bool,
        blocks: &mut [Mat3],
    ) {
        self.add_each_block::<_, E, _>(
            (moved, 1.0, convex),
            blocks,
            |lanes| lanes,
            #[inline(always)]
            |block, blocks, slots| {
                let block = whole(*block);
                (0..LANES).for_each(|lane| blocks[slots[lane]] += block.lane(lane));
            },
        );
    }

    pub(super) fn add_narrow_blocks<E: Term<Narrow>>(
        &self,
        moved: Moved,
        scale: f64,
        convex: bool,
        blocks: &mut [Block],
    ) {
        self.add_each_block::<_, E, _>(
            (moved, scale, convex),
            blocks,
            Narrow::from_lanes,
            #[inline(always)]
            |block, blocks, slots| {
                for (block, slot) in Block::separate(block).into_iter().zip(slots) {
                    blocks[slot] += block;
                }
            },
        );
    }
}

#[inline(always)]
fn corners([a, b, c, d]: [u32; LANES], values: &[Lanes]) -> Vec3<Lanes> {
    let [x, y, z, _] = Lanes::transpose([
        values[a as usize],
        values[b as usize],
        values[c as usize],
        values[d as usize],
    ]);
    Vec3::new(x, y, z)
}
