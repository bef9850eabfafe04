//! Solves one island's stage, and pushes derivatives through the solution.

use arrayvec::ArrayVec;

use super::Aim;
use super::constraints::Shift;
use super::islands::Members;
use super::sites::{Lag, PairSites};
use super::tangents::Tangents;
use super::terms::{StageContext, StageNumbers, Terms};
use crate::contact::{Contacts, Sweeps};
use crate::dynamics::collision::touch::Touch;
use crate::dynamics::model::{BodyKind, Layout};
use crate::dynamics::state::State;
use crate::dynamics::stepping::clocks::Clocks;
use crate::energy::{Curvature, Energy, Flow, Joints};
use crate::math::{Dual, LANES, Lanes, Vec3, vectorised};
use crate::solver::{Method, Newton, Norm, Problem, Unknowns};

/// More rigid bodies than this are a heap.
const FEW_BODIES: usize = 12;
/// In a scene of more dynamic bodies than this, any two that touch and move are a heap.
const CROWD: usize = 40;
/// A heap is quiet when no body is faster than this share of what its loads give it in a step.
const QUIET: f64 = 0.3;
/// The sweeps stop when the impulses change by this share of the tolerance.
const SWEEP_SHARE: f64 = 0.3;
/// With more nodes than this, in the plane and in space, soft bodies are solved by iteration.
const FEW_NODES: [usize; 2] = [30_000, 200];
/// In m/s²: beyond this, a larger load does not make a joint's tolerance looser.
const FIERCEST: f64 = 1e3;

/// What sets an island's first guess, linear solver and default tolerance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Class {
    #[default]
    Few,
    /// Many rigid bodies, some of them jointed.
    Mechanism,
    Heap,
    Soft,
    LargeSoft,
}

impl Class {
    fn is_soft(self) -> bool {
        matches!(self, Self::Soft | Self::LargeSoft)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Island {
    pub velocities: Vec<Vec3>,
    pub contacts: Contacts,
    pub converged: bool,
    pub newton: Newton,
    /// One for each group of paths.
    pub tangents: Vec<Tangents>,
    /// Of each site, in a model that has constraints.
    pub shifts: Vec<Shift>,
    /// The energy that left and entered in the stage.
    pub flow: Flow,
    class: Class,
    terms: Terms<f64>,
    free: Vec<Vec3>,
    planar: bool,
    /// Whether the sweeps' answer would do.
    rough: bool,
    /// Whether the sweeps' answer stood, so that Newton has not seen it.
    swept: bool,
    norm: Norm,
    sweeps: Sweeps,
}

impl Island {
    pub fn solve(
        &mut self,
        context: &StageContext,
        numbers: &StageNumbers<f64>,
        members: &Members,
        accelerations: &[Vec3],
    ) {
        vectorised(
            #[inline(always)]
            || {
                self.terms.assemble(context, numbers, members);
                self.weigh(context, members);
                self.gather_contacts(context, numbers, members);
                self.guess(context, members, accelerations);
            },
        );
        if self.class == Class::LargeSoft {
            self.contacts.cap_first_loads();
        }
        self.newton.iterations = 0;
        self.swept = self.class == Class::Heap && self.sweep(context);
        self.converged = self.swept
            || self
                .with_problem(context, members, |newton, problem, v| newton.minimise(problem, v));

        if !self.converged && self.class.is_soft() && self.newton.iterations < 10 {
            // The prediction may have inverted an element that must not invert. Standing still does not.
            self.minimise_from_rest(context, members);
        }
        if !self.converged && context.last_resort && !self.contacts.is_empty() {
            self.contacts.give_way();
            self.minimise_from_rest(context, members);
        }
        if self.converged {
            vectorised(
                #[inline(always)]
                || self.account(context, members),
            );
        }
    }

    #[cold]
    fn minimise_from_rest(&mut self, context: &StageContext, members: &Members) {
        self.velocities.fill(Vec3::zero());
        self.converged =
            self.with_problem(context, members, |newton, problem, v| newton.minimise(problem, v));
    }

    #[inline(always)]
    pub fn joints(&self) -> &Joints {
        &self.terms.joints
    }

    /// Sets `flow`. An impulse works at the mean of the velocities before and after it.
    #[inline(always)]
    fn account(&mut self, context: &StageContext, members: &Members) {
        let (Terms { inertia, elasticity, joints, .. }, in_impact) =
            (&self.terms, context.aim == Aim::Rebound);
        let mean = || self.velocities.iter().zip(&inertia.base).map(|(v, base)| (*v + *base) * 0.5);
        let mean: Vec<_> = if in_impact { mean().collect() } else { Vec::new() };
        let velocities = if in_impact { &mean } else { &self.velocities };
        self.flow =
            if self.contacts.is_empty() { Flow::default() } else { self.contacts.flow(velocities) };
        if !members.joints.is_empty() {
            self.flow.add(1.0, joints.flow(velocities, in_impact));
        }
        self.flow.damping += elasticity.damping_loss();
        for (site, shift) in self.shifts.iter().enumerate() {
            // What `regularized` contact stores is taken out when the ledger is read.
            if shift.elastic.is_some() || (in_impact && shift.preload.is_some()) {
                let (load, closing) = self.contacts.pressing(site, velocities);
                self.flow.damping += load * closing;
            }
        }
    }

    /// Sets the class, the norm and the locks.
    #[inline(always)]
    fn weigh(&mut self, context: &StageContext, members: &Members) {
        let Terms { inertia, loads, elasticity, .. } = &self.terms;
        // The sweeps' small errors make a heap tremble, which shows once it has all but stopped.
        let moves = |(v, (mass, impulse)): (&Vec3, (&f64, &Vec3))| {
            (*v * *mass).norm_squared() > QUIET * QUIET * impulse.norm_squared()
        };
        let mut momenta =
            inertia.base.iter().zip(inertia.masses().iter().zip(&loads.impulses)).step_by(2);
        self.rough =
            members.bodies.len() > 1 && context.model.settings.is_rough() && momenta.any(moves);
        let crowded = context.model.dynamic_bodies > CROWD
            || ((context.model.has_patches || context.model.has_penalty)
                && context.model.has_crowd());
        // Neither sweeps nor iterations cope with the stiffness of a constraint, or of a static stage.
        let (jointed, model) = (!members.joints.is_empty(), context.model);
        self.class = match members.bodies.len() {
            _ if !elasticity.is_empty()
                && !jointed
                && !model.has_ideal
                && members.nodes > FEW_NODES[context.model.dimension() - 2] =>
            {
                Class::LargeSoft
            }
            _ if !elasticity.is_empty() => Class::Soft,
            1 => Class::Few,
            _ if model.has_ideal || model.settings.is_static() => Class::Few,
            ..=FEW_BODIES if jointed => Class::Few,
            _ if jointed => Class::Mechanism,
            ..=FEW_BODIES if !(self.rough && crowded) => Class::Few,
            _ => Class::Heap,
        };
        inertia.invert(&mut self.norm.inverse_masses);
        self.norm.reset();
        self.free.clear();
        self.planar = context.model.dimension() == 2;
        for &body in &members.bodies {
            let (layout, first) = (&context.model.bodies[body], context.first_nodes[body] as usize);
            let nodes = first..first + layout.nodes.len();
            let (masses, base) = (&inertia.masses()[nodes.clone()], &inertia.base[nodes.clone()]);
            let rigid = layout.kind == BodyKind::Rigid;
            self.planar &= !rigid;
            self.norm.add_body(masses, base, &loads.impulses[nodes.clone()], rigid, context.step);
            if !layout.free.is_empty() {
                self.free.resize(members.nodes, Vec3::new(1.0, 1.0, 1.0));
                self.free[nodes].copy_from_slice(&layout.free);
                // The sweeps know no locks, but keep a planar body in its plane by themselves.
                self.rough &= model.dimension() == 2 && layout.free == Layout::PLANAR;
            }
        }
    }

    #[inline(always)]
    fn gather_contacts(
        &mut self,
        context: &StageContext,
        numbers: &StageNumbers<f64>,
        members: &Members,
    ) {
        let places = &mut self.contacts.places;
        if self.class == Class::Heap {
            let touches = members.pairs.iter().flat_map(|pair| &context.touches[pair.clone()]);
            let idle = |touch: &Touch| {
                touch.at.depth + context.step * touch.rate < 0.0
                    && touch.last_force(numbers.base).vanishes()
            };
            let ends = touches.map(|touch| {
                (
                    touch.bodies.map(|body| context.first_nodes[body as usize] as usize / 2),
                    idle(touch),
                )
            });
            self.sweeps.colouring.place(ends, members.bodies.len(), places);
        } else {
            places.clear();
            if self.class.is_soft() {
                // A group's ends on one side are all on triangles, or none is.
                let (mut next, mut kind) = (0u32, [false; 2]);
                for touch in members.pairs.iter().flat_map(|pair| &context.touches[pair.clone()]) {
                    let before = std::mem::replace(
                        &mut kind,
                        [0, 1].map(|side| touch.is_on_triangle(context.model, side)),
                    );
                    next = if kind == before { next } else { next.next_multiple_of(LANES as u32) };
                    places.push(next);
                    next += 1;
                }
            } else {
                places.extend(0..members.pairs.iter().map(|pair| pair.len() as u32).sum());
            }
        }
        self.contacts.reset(context.step);
        self.shifts.clear();
        if context.model.has_penalty || context.model.has_constraints || self.class.is_soft() {
            self.add_sites::<true>(context, numbers, members);
        } else {
            self.add_sites::<false>(context, numbers, members);
        }
    }

    #[inline(always)]
    fn add_sites<const RARE: bool>(
        &mut self,
        context: &StageContext,
        numbers: &StageNumbers<f64>,
        members: &Members,
    ) {
        for range in &members.pairs {
            let pair = PairSites::new(context, numbers, context.touches[range.start].bodies, None);
            for touch in &context.touches[range.clone()] {
                let (site, ends, shift) = pair.site_among::<RARE>(touch, &touch.at, touch.spring());
                if RARE && context.model.has_constraints {
                    self.shifts.push(shift);
                }
                self.contacts.add(&site, &ends, touch.last_force(numbers.base));
            }
        }
    }

    #[inline(always)]
    fn guess(&mut self, context: &StageContext, members: &Members, accelerations: &[Vec3]) {
        let Terms { inertia, loads, pins, .. } = &self.terms;
        self.velocities.clone_from(&inertia.base);
        let held =
            !(self.contacts.is_empty() && pins.springs.is_empty() && members.joints.is_empty());
        if context.model.settings.is_static() || context.aim.takes_no_time() {
            return Unknowns::locked(&self.free).restrict(&mut self.velocities);
        } else if matches!(self.class, Class::Few | Class::Mechanism)
            || (self.class.is_soft() && context.lead > 0.0)
        {
            let nodes =
                members.bodies.iter().flat_map(|&body| context.model.bodies[body].nodes.clone());
            for (velocity, node) in self.velocities.iter_mut().zip(nodes) {
                *velocity += accelerations[node] * context.step;
            }
        } else if self.class == Class::Heap || !held {
            let falls = self.norm.inverse_masses.iter().zip(&loads.impulses);
            for (velocity, (inverse, impulse)) in self.velocities.iter_mut().zip(falls) {
                *velocity += *inverse * *impulse;
            }
        }
        if self.class.is_soft() && context.lead == 0.0 {
            let share = self.contacts.share_within_ramps(&self.velocities);
            self.velocities.iter_mut().for_each(|velocity| *velocity = *velocity * share);
        }
        if self.class.is_soft() && self.contacts.overshoots(&self.velocities) {
            self.velocities.fill(Vec3::zero());
        }
        Unknowns::locked(&self.free).restrict(&mut self.velocities);
    }

    /// Improves a heap's guess by sweeps, and tells whether that has solved it.
    fn sweep(&mut self, context: &StageContext) -> bool {
        let (tolerance, inverses) =
            (SWEEP_SHARE * self.tolerance(context), &self.norm.inverse_masses);
        let steady = self.terms.inertia.add_gyroscopic_change(inverses, &mut self.velocities);
        let settled =
            self.sweeps.run(&mut self.contacts, inverses, &mut self.velocities, tolerance);
        Unknowns::locked(&self.free).restrict(&mut self.velocities);
        settled && steady && self.rough && self.terms.potentials.terms.is_empty()
    }

    fn tolerance(&self, context: &StageContext) -> f64 {
        let settings = &context.model.settings;
        let usual: f64 = match self.class {
            Class::Few => 1e-6,
            Class::Soft => 1e-4,
            Class::LargeSoft => 5e-3,
            Class::Heap | Class::Mechanism => 1e-2,
        };
        settings.tolerance.unwrap_or(usual.min(settings.accuracy.unwrap_or(usual)))
    }

    #[inline(always)]
    fn with_problem<R>(
        &mut self,
        context: &StageContext,
        members: &Members,
        work: impl FnOnce(&mut Newton, &mut Problem, &mut [Vec3]) -> R,
    ) -> R {
        let (model, tolerance) = (context.model, self.tolerance(context));
        // Elasticity and users' energies work on positions, whose rounding is that of the bodies' size.
        let positional = self.class.is_soft() || !self.terms.potentials.terms.is_empty();
        let sizes = members.bodies.iter().map(|&body| model.bodies[body].size());
        let extent = if positional { sizes.fold(0.0, f64::max) } else { 0.0 };
        if !members.joints.is_empty() {
            let [metre, .., second] = model.units.of_si();
            let accelerations =
                [model.parameters.gravity.norm(), FIERCEST * metre / (second * second)];
            (self.terms.joints.tolerance, self.terms.joints.accelerations) =
                (tolerance, accelerations);
        }
        let mut energies = ArrayVec::<&mut dyn Energy, 8>::new();
        self.terms.for_each(|_, energy| energies.push(energy));
        if !self.contacts.is_empty() {
            energies.push(&mut self.contacts);
        }
        let method = match self.class {
            Class::Few | Class::Mechanism => Method::Coupled,
            Class::Soft if !members.joints.is_empty() => Method::Coupled,
            Class::Soft => Method::Direct,
            Class::LargeSoft => Method::Ssor,
            Class::Heap => Method::Iterative,
        };
        let mut problem = Problem {
            energies: &mut energies,
            unknowns: Unknowns {
                free: &self.free,
                planar: self.planar,
                rigid: !self.class.is_soft(),
            },
            norm: &self.norm,
            method,
            tolerance,
            convex: !positional,
            constrained: !members.joints.is_empty(),
            rounding_scale: extent / context.step,
        };
        work(&mut self.newton, &mut problem, &mut self.velocities)
    }

    /// See [`Touch::unresisted`].
    #[inline(always)]
    pub fn unresisted_slip(&self, site: usize) -> Vec3 {
        if self.swept {
            self.sweeps.unresisted_slip(self.contacts.place(site))
        } else {
            Vec3::zero()
        }
    }

    pub fn for_each_energy(&mut self, visit: &mut impl FnMut(&str, &mut dyn Energy, &[Vec3])) {
        self.terms.for_each(|name, energy| visit(name, energy, &self.velocities));
        if !self.contacts.is_empty() {
            visit("contact", &mut self.contacts, &self.velocities);
        }
    }

    /// Sets `tangents` from the solution. See [`tangents`](crate::dynamics::stage::tangents).
    pub fn differentiate<'a>(
        &mut self,
        context: &StageContext,
        groups: impl ExactSizeIterator<Item = StageNumbers<'a, Dual>>,
        members: &Members,
        solved: &State,
        clocks: Option<&Clocks>,
    ) {
        let reduction = (0.01 * self.tolerance(context)).clamp(1e-12, 1e-6);
        let swept = self.swept;
        self.converged = self.with_problem(context, members, |newton, problem, v| {
            // The Jacobian reads from the velocities which sites stick, so they have to be Newton's.
            (!swept || newton.minimise(problem, v))
                && newton.linearise(problem, v, Curvature::Jacobian)
        });
        self.tangents.resize_with(groups.len(), Tangents::default);
        for (group, (numbers, tangents)) in groups.zip(&mut self.tangents).enumerate() {
            let lag = |bodies| {
                Some(Lag::new(context, &numbers, bodies, clocks?.shifts(group, bodies)?, solved))
            };
            let changes = tangents.right_sides(
                context,
                &numbers,
                members,
                (&self.velocities, &self.contacts, &self.terms.joints),
                lag,
            );
            let unknowns =
                Unknowns { free: &self.free, planar: self.planar, rigid: !self.class.is_soft() };
            let mut solve = |x: &mut [Vec3<Lanes>]| self.newton.solve_lanes(unknowns, x, reduction);
            self.converged = self.converged
                && solve(changes)
                && (members.joints.is_empty()
                    || tangents.close_joints(&self.terms.joints, reduction, solve))
                && tangents.finish(&self.contacts, context.step);
        }
    }
}
