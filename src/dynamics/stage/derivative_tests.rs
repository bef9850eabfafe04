//! Every energy's derivatives against finite differences, at seeded random states.

use std::sync::Arc;

use fastrand::Rng;

use crate::contact::{Contacts, Curve, FrictionLaw, NormalLaw, Site};
use crate::energy::*;
use crate::geometry::Mesh;
use crate::math::{Attachment, NO_NODE, Quat, Real, Vec3};

const STEP: f64 = 0.1;

fn vector(rng: &mut Rng) -> Vec3 {
    Vec3::from_fn(|_| 2.0 * rng.f64() - 1.0)
}

/// Checks an energy that `make` builds on this many nodes, for each of 20 seeds.
fn check<E: Energy>(nodes: usize, make: impl Fn(&mut Rng) -> E) {
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let mut energy = make(&mut rng);
        let velocities: Vec<_> = (0..nodes).map(|_| vector(&mut rng)).collect();
        let errors = check_derivatives(&mut energy, &velocities, 1e-6);
        assert!(errors.worst() < 1e-6, "seed {seed}: {errors:?}");

        let mut convex = crate::math::Hessian::default();
        convex.reset(nodes);
        energy.gradient(&velocities, Loads::Held, &mut vec![Vec3::zero(); nodes]);
        energy.hessian(&velocities, Curvature::Convex, &mut convex);
        let mut dense = nalgebra::DMatrix::<f64>::zeros(3 * nodes, 3 * nodes);
        convex.for_each_block(|row, column, block| {
            (0..9).for_each(|k| {
                dense[(3 * row as usize + k / 3, 3 * column as usize + k % 3)] +=
                    block.0[k / 3][k % 3]
            });
        });
        assert!(
            dense.symmetric_eigenvalues().min() >= -1e-10 * dense.amax(),
            "seed {seed}: not convex"
        );
    }
}

/// A point of the rigid body at nodes 0 and 1, or 2 and 3, of the vertex at node 4, or of the world.
fn attachment(rng: &mut Rng, which: u32) -> Attachment {
    let (node, spin) = [(0, 1), (2, 3), (4, NO_NODE), (NO_NODE, NO_NODE)][which as usize];
    Attachment::new(node, spin, vector(rng))
}

#[test]
fn inertia() {
    check(3, |rng| {
        let mut inertia = Inertia::new();
        inertia.reset(STEP);
        inertia.add_mass(2.0, vector(rng));
        inertia.add_spin(
            vector(rng).map(|x| x + 2.0),
            Some(&crate::math::Mat3(
                [[0.0, 0.2, 0.1], [0.2, 0.0, -0.3], [0.1, -0.3, 0.0]].map(Vec3::from),
            )),
            &Quat::from_rotation_vector(vector(rng)).matrix(),
            vector(rng),
        );
        inertia.add_mass(0.1, vector(rng));
        inertia
    });
}

#[test]
fn loads_and_pins() {
    check(2, |rng| AppliedLoads { impulses: vec![vector(rng), vector(rng)] });
    check(2, |rng| Pins {
        step: STEP,
        springs: vec![(1, 30.0, vector(rng)), (0, 5.0, vector(rng))],
    });
}

#[test]
fn every_material_on_triangles_and_tetrahedra() {
    for model in [
        MaterialModel::StableNeoHookean,
        MaterialModel::PolynomialNeoHookean,
        MaterialModel::NeoHookean,
        MaterialModel::Corotated,
        MaterialModel::Stvk,
        MaterialModel::Linear,
    ] {
        for (cells, damping) in
            [(&[3, 1][..], 0.0), (&[3, 1], 0.3), (&[1, 1, 1], 0.0), (&[1, 1, 1], 0.3)]
        {
            let mesh = Arc::new(Mesh::grid(cells));
            // Far enough to invert elements, where the material allows that.
            let strain = if model == MaterialModel::NeoHookean { 0.02 } else { 0.6 };
            check(8, |rng| {
                let solid = Solid::new(
                    mesh.clone(),
                    &mesh.vertices,
                    Elastic::new(model, 10.0, 0.4, damping),
                );
                let moved: Vec<_> =
                    mesh.vertices.iter().map(|x| *x + vector(rng) * strain).collect();
                let mut energy = Elasticity::new();
                energy.reset(STEP);
                energy.add(&Arc::new(solid), 0, &moved);
                InPlane(energy, cells.len() == 2)
            });
        }
    }
}

/// An energy whose nodes keep their z if the flag is set, as a planar body's do.
struct InPlane(Elasticity, bool);

impl InPlane {
    fn flat(&self, v: Vec3) -> Vec3 {
        Vec3::new(v.x, v.y, if self.1 { 0.0 } else { v.z })
    }
}

impl Energy for InPlane {
    fn gradient(&mut self, velocities: &[Vec3], loads: Loads, gradient: &mut [Vec3]) -> f64 {
        let flat: Vec<_> = velocities.iter().map(|v| self.flat(*v)).collect();
        let value = self.0.gradient(&flat, loads, gradient);
        gradient.iter_mut().for_each(|g| *g = self.flat(*g));
        value
    }

    fn hessian(
        &mut self,
        velocities: &[Vec3],
        curvature: Curvature,
        hessian: &mut crate::math::Hessian,
    ) {
        let mut whole = hessian.clone();
        self.0.hessian(velocities, curvature, &mut whole);
        whole.for_each_block(|row, column, block| {
            let block = crate::math::Mat3(block.0.map(|row| self.flat(row))).transpose();
            let block = crate::math::Mat3(block.0.map(|row| self.flat(row))).transpose();
            match row.cmp(&column) {
                std::cmp::Ordering::Equal => hessian.add_diagonal(row as usize, block),
                std::cmp::Ordering::Less => {
                    hessian.add_coupling(row as usize, column as usize, block)
                }
                std::cmp::Ordering::Greater => {}
            }
        });
    }
}

#[test]
fn the_stable_material_has_superdexs_densities() {
    let material = Elastic::new(MaterialModel::StableNeoHookean, 1e5, 0.45, 0.0);
    for (stretch, expected) in
        [([1.2, 1.0, 1.0], 7600.9192), ([0.7, 1.1, 1.1], 7698.8129), ([-0.5, 1.0, 1.0], 420721.59)]
    {
        let f = Vec3::from(stretch);
        approx::assert_relative_eq!(
            material.density(f.norm_squared(), f.x * f.y * f.z).value,
            expected,
            max_relative = 1e-7
        );
    }
}

#[test]
fn contact_with_every_law_on_flat_and_curved_sites() {
    check(9, |rng| {
        let mut contacts = Contacts::default();
        contacts.places.extend(0..26);
        contacts.reset(STEP);
        for index in 0..26 {
            let frame = Quat::from_rotation_vector(vector(rng) * 3.0).matrix();
            let (normal, tangent) = (frame.0[0], frame.0[1]);
            let stiction_velocity = [0.0, 0.0, 0.5, 4.0][rng.usize(..4)];
            let (smoothing, upright) = (
                [0.0, 0.1][rng.usize(..2)],
                (normal + vector(rng) * 0.3 * f64::from(rng.bool())).unit(),
            );
            let mut site = Site {
                normal,
                upright,
                depth: 0.4 * rng.f64() - 0.1,
                drift: vector(rng),
                curve: Curve {
                    distance: [0.0, 0.7][rng.usize(..2)],
                    axis: tangent * f64::from(rng.bool()),
                },
                law: NormalLaw {
                    stiffness: 100.0,
                    exponent: if smoothing > 0.0 { 1.0 } else { [1.0, 1.5][rng.usize(..2)] },
                    smoothing,
                    dissipation: [0.0, 0.8][rng.usize(..2)],
                    ..NormalLaw::default()
                },
                friction: FrictionLaw {
                    coefficient: 0.7,
                    viscous: [0.0, 0.2][rng.usize(..2)],
                    stiction_velocity,
                    infinitely_smooth: f64::from(rng.bool()),
                    pyramid: f64::from(rng.bool()),
                },
                grip: [0.05, 5.0][rng.usize(..2)],
                anchor: vector(rng).across(upright),
            };
            if rng.bool() {
                let [damping, hysteresis] = [[8.0, 0.0], [0.0, 0.6]][rng.usize(..2)];
                let (spring, transition) = (
                    NormalLaw::spring(100.0, [1.0, 1.5, 2.1][rng.usize(..3)]),
                    [0.05, 0.3][rng.usize(..2)],
                );
                site.law = NormalLaw { damping, hysteresis, transition, ..spring };
            }
            // The last three groups have triangles on one side, on the other, and on both.
            let mut ends =
                [attachment(rng, index % 3), attachment(rng, (index % 3 + 1 + index % 2) % 4)];
            for side in (0..2).filter(|side| (index / 4).saturating_sub(3) >> side & 1 == 1) {
                ends[side] = Attachment::on_triangle([[5, 6, 7], [7, 8, 8]][side], vector(rng));
            }
            contacts.add(&site, &ends, Vec3::zero());
        }
        contacts
    });
}

#[test]
fn joints_with_every_kind_of_row() {
    check(4, |rng| {
        let mut joints = Joints::new();
        joints.reset(STEP, 1.0);
        for nodes in [[0, 1, 2, 3], [NO_NODE, NO_NODE, 0, 1], [2, 3, 0, NO_NODE]] {
            let first = joints.rows.len();
            for coordinate in 0..6 {
                let (multiplier, most) = (rng.f64() - 0.5, [1.0, 1e9][rng.usize(..2)]);
                let lock = Row {
                    exact: true,
                    multiplier,
                    by_position: 1e-9,
                    ..Row::new(Role::Lock, coordinate)
                };
                joints.rows.push(Row { bounds: [-most, most], ..lock });
                // The angles' rows are those of a joint that is closed, so springs are for the lengths alone.
                let by_position = if coordinate < 3 { 2.0 * rng.f64() } else { 0.0 };
                let drive = Row {
                    by_position,
                    by_rate: rng.f64(),
                    target: 0.3,
                    target_rate: -0.2,
                    ..Row::new(Role::Drive, coordinate)
                };
                joints.rows.push(Row { bounds: [-most, most], ..drive });
            }
            let frames = [(); 2].map(|()| Quat::from_rotation_vector(vector(rng)));
            let (known, offset, arms) =
                ([(); 4].map(|()| vector(rng)), vector(rng), [vector(rng), vector(rng)]);
            let mounting = Mounting { nodes, known, offset, frames, arms, near_angle: None };
            joints.joints.push(Joint {
                mounting,
                rows: first..joints.rows.len(),
                mass: 1.0,
                length: 1.0,
            });
        }
        joints
    });
}

struct Wobbly;

impl Potential for Wobbly {
    fn value<T: Real>(&self, x: &[Vec3<T>], p: &[T]) -> T {
        (x[0] - x[1]).cross(x[2]).norm() * p[0] + x[3].dot(x[0]).sin_cos().0
    }
}

#[test]
fn a_users_potential() {
    check(5, |rng| {
        let mut potentials = Potentials { step: STEP, terms: Vec::new() };
        let points = [0, 1, 2, 0].map(|which| (vector(rng), attachment(rng, which)));
        potentials.add(&(Arc::new(Wobbly) as Arc<dyn AnyPotential>), &[3.0], points.to_vec());
        potentials
    });
}

#[test]
fn the_check_finds_a_wrong_derivative() {
    struct Wrong;
    impl Energy for Wrong {
        fn gradient(&mut self, v: &[Vec3], _: Loads, gradient: &mut [Vec3]) -> f64 {
            gradient[0] += v[0];
            v[0].norm_squared()
        }
        fn hessian(&mut self, _: &[Vec3], _: Curvature, _: &mut crate::math::Hessian) {}
    }
    let errors = check_derivatives(&mut Wrong, &[Vec3::axis(0)], 1e-6);
    approx::assert_relative_eq!(errors.gradient, 0.5, max_relative = 1e-6);
    approx::assert_relative_eq!(errors.hessian, 1.0);
}
