//! Solves one island's stage, and pushes derivatives through the solution.

use arrayvec::ArrayVec;

use super::clocks::Clocks;
use super::islands::Members;
use super::model::BodyKind;
use super::sites::{Lag, Pair};
use super::state::State;
use super::terms::{Numbers, Setting, Terms};
use crate::contact::{Colouring, Contacts, DualContacts, Sweeps};
use crate::energy::{Curvature, DualEnergy, Energy};
use crate::math::{Dual, Lanes, Vec3, vectorised};
use crate::solver::{Method, Newton, Norm, Problem, Unknowns};

/// More rigid bodies than this are a heap.
const FEW_BODIES: usize = 12;
/// With more nodes than this, in the plane and in space, soft bodies are solved by iteration.
const FEW_NODES: [usize; 2] = [30_000, 200];

/// What sets an island's first guess, linear solver and default tolerance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Class {
    #[default]
    Few,
    Heap,
    Soft,
}

#[derive(Clone, Debug, Default)]
pub struct Island {
    pub velocities: Vec<Vec3>,
    pub contacts: Contacts,
    pub converged: bool,
    pub newton: Newton,
    /// For each group of tangents: the velocities, and the forces of the touches that have one.
    pub tangents: Vec<(Vec<Vec3<Dual>>, Vec<Vec3<Dual>>)>,
    class: Class,
    terms: Terms<f64>,
    free: Vec<Vec3>,
    norm: Norm,
    colouring: Colouring,
    sweeps: Sweeps,
    duals: Option<Box<DualWorkspace>>,
}

#[derive(Clone, Debug, Default)]
struct DualWorkspace {
    terms: Terms<Dual>,
    contacts: DualContacts,
    residual: Vec<Vec3<Dual>>,
    correction: Vec<Vec3<Lanes>>,
}

impl Island {
    pub fn solve(
        &mut self,
        setting: &Setting,
        numbers: &Numbers<f64>,
        members: &Members,
        accelerations: &[Vec3],
    ) {
        vectorised(
            #[inline(always)]
            || {
                self.terms.assemble(setting, numbers, members);
                self.weigh(setting, members);
                self.gather_contacts(setting, numbers, members);
                self.guess(setting, members, accelerations);
            },
        );
        self.converged =
            self.with_problem(setting, members, |newton, problem, v| newton.minimise(problem, v));
        if !self.converged && self.class == Class::Soft {
            // The prediction may have inverted an element that must not invert. Standing still does not.
            self.velocities.fill(Vec3::zero());
            self.converged = self
                .with_problem(setting, members, |newton, problem, v| newton.minimise(problem, v));
        }
    }

    /// Sets the class, the norm and the locks.
    #[inline(always)]
    fn weigh(&mut self, setting: &Setting, members: &Members) {
        let Terms { inertia, loads, elasticity, .. } = &self.terms;
        self.class = match members.bodies.len() {
            _ if !elasticity.is_empty() => Class::Soft,
            ..=FEW_BODIES => Class::Few,
            _ => Class::Heap,
        };
        inertia.invert(&mut self.norm.inverse_masses);
        self.norm.reset();
        self.free.clear();
        for &body in &members.bodies {
            let (layout, first) = (&setting.model.bodies[body], setting.first_nodes[body] as usize);
            let nodes = first..first + layout.nodes.len();
            let (masses, base) = (&inertia.masses()[nodes.clone()], &inertia.base[nodes.clone()]);
            let rigid = layout.kind == BodyKind::Rigid;
            self.norm.add_body(masses, base, &loads.impulses[nodes.clone()], rigid, setting.step);
            if !layout.free.is_empty() {
                self.free.resize(members.nodes, Vec3::new(1.0, 1.0, 1.0));
                self.free[nodes].copy_from_slice(&layout.free);
            }
        }
    }

    #[inline(always)]
    fn gather_contacts(&mut self, setting: &Setting, numbers: &Numbers<f64>, members: &Members) {
        let places = &mut self.contacts.places;
        if self.class == Class::Heap {
            let touches = members.pairs.iter().flat_map(|pair| &setting.touches[pair.clone()]);
            let ends = touches.map(|touch| {
                touch.bodies.map(|body| setting.first_nodes[body as usize] as usize / 2)
            });
            self.colouring.place(ends, members.bodies.len(), places);
        } else {
            places.clear();
            places.extend(0..members.pairs.iter().map(|pair| pair.len() as u32).sum());
        }
        self.contacts.reset(setting.step);
        for range in &members.pairs {
            let pair = Pair::new(setting, numbers, setting.touches[range.start].bodies, None);
            for touch in &setting.touches[range.clone()] {
                let (site, ends) = pair.site(touch, &touch.at);
                let last_force =
                    numbers.base.forces.get(touch.previous as usize).copied().unwrap_or_default();
                self.contacts.add(&site, &ends, last_force);
            }
        }
    }

    #[inline(always)]
    fn guess(&mut self, setting: &Setting, members: &Members, accelerations: &[Vec3]) {
        let Terms { inertia, loads, pins, .. } = &self.terms;
        self.velocities.clone_from(&inertia.base);
        let held = !(self.contacts.is_empty() && pins.springs.is_empty());
        if self.class == Class::Few || (self.class == Class::Soft && setting.lead > 0.0) {
            let nodes =
                members.bodies.iter().flat_map(|&body| setting.model.bodies[body].nodes.clone());
            for (velocity, node) in self.velocities.iter_mut().zip(nodes) {
                *velocity += accelerations[node] * setting.step;
            }
        } else if self.class == Class::Heap || !held {
            let falls = self.norm.inverse_masses.iter().zip(&loads.impulses);
            for (velocity, (inverse, impulse)) in self.velocities.iter_mut().zip(falls) {
                *velocity += *inverse * *impulse;
            }
        }
        if self.class == Class::Heap {
            let tolerance = 0.1 * self.tolerance(setting);
            self.sweeps.run(
                &mut self.contacts,
                &self.norm.inverse_masses,
                &mut self.velocities,
                tolerance,
            );
        } else if self.class == Class::Soft && self.contacts.overshoots(&self.velocities) {
            self.velocities.fill(Vec3::zero());
        }
        Unknowns { free: &self.free, planar: false }.restrict(&mut self.velocities);
    }

    fn tolerance(&self, setting: &Setting) -> f64 {
        let settings = &setting.model.settings;
        let usual: f64 = match self.class {
            Class::Few => 1e-6,
            Class::Soft => 1e-4,
            Class::Heap => 1e-2,
        };
        settings.tolerance.unwrap_or(usual.min(settings.accuracy.unwrap_or(usual)))
    }

    #[inline(always)]
    fn with_problem<R>(
        &mut self,
        setting: &Setting,
        members: &Members,
        work: impl FnOnce(&mut Newton, &mut Problem, &mut [Vec3]) -> R,
    ) -> R {
        let (model, tolerance) = (setting.model, self.tolerance(setting));
        let Terms { inertia, loads, elasticity, pins, potentials } = &mut self.terms;
        let mut energies = ArrayVec::<&mut dyn Energy, 6>::new();
        energies.push(inertia);
        energies.push(loads);
        let (mut extent, mut planar) = (0.0, false);
        if self.class == Class::Soft {
            energies.push(elasticity);
            energies.push(pins);
            planar = model.dimension() == 2
                && members.bodies.iter().all(|&b| model.bodies[b].kind == BodyKind::Soft);
        }
        if self.class == Class::Soft || !potentials.terms.is_empty() {
            energies.push(potentials);
            extent = members
                .bodies
                .iter()
                .map(|&b| model.bodies[b].arm.max(model.bodies[b].thickness))
                .fold(0.0, f64::max);
        }
        if !self.contacts.is_empty() {
            energies.push(&mut self.contacts);
        }
        let method = match self.class {
            Class::Few => Method::Coupled,
            Class::Soft if members.nodes <= FEW_NODES[model.dimension() - 2] => Method::Direct,
            Class::Soft | Class::Heap => Method::Iterative,
        };
        let mut problem = Problem {
            energies: &mut energies,
            unknowns: Unknowns { free: &self.free, planar },
            norm: &self.norm,
            method,
            tolerance,
            rounding_scale: extent / setting.step,
        };
        work(&mut self.newton, &mut problem, &mut self.velocities)
    }

    /// Differentiates the solution v of r(v; p) = 0: one dual evaluation of r gives ∂r/∂p, and
    /// (∂r/∂v) dv = −∂r/∂p is solved with the true Jacobian.
    pub fn differentiate<'a>(
        &mut self,
        setting: &Setting,
        groups: impl ExactSizeIterator<Item = Numbers<'a, Dual>>,
        members: &Members,
        solved: &State,
        clocks: Option<&Clocks>,
    ) {
        let mut work = self.duals.take().unwrap_or_default();
        let mut tangents = std::mem::take(&mut self.tangents);
        tangents.resize_with(groups.len(), Default::default);
        self.converged = self.with_problem(setting, members, |newton, problem, v| {
            let linearised = newton.linearise(problem, v, Curvature::Jacobian);
            linearised
                && groups.zip(&mut tangents).enumerate().all(
                    |(group, (numbers, (velocities, forces)))| {
                        let shifts =
                            |bodies| clocks.and_then(|clocks| clocks.shifts(group, bodies));
                        velocities.clear();
                        velocities.extend(v.iter().map(|v| Vec3::of(*v)));
                        work.residual(setting, &numbers, members, solved, shifts, velocities);
                        let reduction = (0.01 * problem.tolerance).clamp(1e-12, 1e-6);
                        let solved =
                            newton.solve_lanes(problem.unknowns, &mut work.correction, reduction);
                        work.finish(v, velocities, forces, setting.step) && solved
                    },
                )
        });
        (self.duals, self.tangents) = (Some(work), tangents);
    }
}

impl DualWorkspace {
    /// Sets `correction` to minus the residual's derivatives at fixed velocities.
    fn residual(
        &mut self,
        setting: &Setting,
        numbers: &Numbers<Dual>,
        members: &Members,
        solved: &State,
        shifts: impl Fn([u32; 2]) -> Option<[Dual; 2]>,
        velocities: &[Vec3<Dual>],
    ) {
        vectorised(
            #[inline(always)]
            || {
                self.terms.assemble(setting, numbers, members);
                self.contacts.reset(setting.step);
                for range in &members.pairs {
                    let loaded =
                        || range.clone().filter(|&touch| !solved.motion.forces[touch].vanishes());
                    if loaded().next().is_none() {
                        continue;
                    }
                    let bodies = setting.touches[range.start].bodies;
                    let lag = shifts(bodies)
                        .map(|shifts| Lag::new(setting, numbers, bodies, shifts, solved));
                    let pair = Pair::new(setting, numbers, bodies, lag.as_ref());
                    for index in loaded() {
                        let touch = &setting.touches[index];
                        self.contacts.sites.push(pair.site(touch, &pair.measure(touch)));
                    }
                }
            },
        );
        self.residual.clear();
        self.residual.resize(velocities.len(), Vec3::zero());
        let Terms { inertia, loads, elasticity, pins, potentials } = &mut self.terms;
        let energies: [&mut dyn DualEnergy; 6] =
            [inertia, loads, elasticity, pins, potentials, &mut self.contacts];
        for energy in energies {
            energy.dual_gradient(velocities, &mut self.residual);
        }
        self.correction.clear();
        self.correction.extend(self.residual.iter().map(|r| -r.tangent_lanes()));
    }

    /// Sets the velocities and forces from the solved `correction`, and tells whether it is finite.
    fn finish(
        &self,
        values: &[Vec3],
        velocities: &mut [Vec3<Dual>],
        forces: &mut Vec<Vec3<Dual>>,
        step: f64,
    ) -> bool {
        vectorised(
            #[inline(always)]
            || {
                let mut total = Vec3::<Lanes>::zero();
                for ((velocity, value), correction) in
                    velocities.iter_mut().zip(values).zip(&self.correction)
                {
                    *velocity = Vec3::from_parts(*value, *correction);
                    total += *correction;
                }
                forces.clear();
                for site in 0..self.contacts.sites.len() {
                    forces.push(self.contacts.impulse(site, velocities).scaled(1.0 / step));
                }
                (total.x + total.y + total.z).sum().is_finite()
            },
        )
    }
}
