//! Builds an island's energies. The same code runs on values and on dual numbers.

use super::Aim;
use super::islands::Members;
use super::joint_rows::add_joint;
use crate::dynamics::collision::touch::Touch;
use crate::dynamics::model::parameters::Parameters;
use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::results::probe::INSTANT;
use crate::dynamics::state::{Inputs, Motion, NO_INPUTS};
use crate::energy::{
    AppliedLoads, DualEnergy, Elasticity, Energy, Inertia, Joints, Pins, Potentials,
};
use crate::math::{Attachment, Dual, NO_NODE, Pose, Real, Vec3};

/// What all the islands of a stage share.
#[derive(Clone, Copy)]
pub struct StageContext<'a> {
    pub model: &'a Model,
    pub step: f64,
    /// How far into the stage the geometry is taken: 0 or `step`.
    pub lead: f64,
    pub touches: &'a [Touch],
    pub first_nodes: &'a [u32],
    /// The time at the stage's end.
    pub end: f64,
    pub aim: Aim,
    pub inputs: &'a Inputs,
    /// See [`Passes::firming`](crate::dynamics::stage::passes::Passes::firming).
    pub firming: f64,
    /// Whether friction may give way where it jams.
    pub last_resort: bool,
}

/// A stage's numbers, in one kind of scalar.
#[derive(Clone, Copy)]
pub struct StageNumbers<'a, T> {
    pub parameters: &'a Parameters<T>,
    pub base: &'a Motion<T>,
    /// The base, moved on by `lead` at these velocities. Geometry is linearised here.
    pub ahead: &'a Motion<T>,
    pub poses: &'a [Pose<T>],
    /// Each body's clock, see [`clocks`](crate::dynamics::stepping::clocks). Empty when all are on fixed time.
    pub delays: &'a [T],
}

impl<'a> StageContext<'a> {
    /// For reading touches at an instant, by a step so short that its forces are those of that instant.
    pub fn still(model: &'a Model, touches: &'a [Touch], first_nodes: &'a [u32]) -> Self {
        let (step, end, aim, inputs) = (INSTANT, 0.0, Aim::Still, &NO_INPUTS);
        Self {
            model,
            step,
            lead: step,
            touches,
            first_nodes,
            end,
            aim,
            inputs,
            firming: 1.0,
            last_resort: false,
        }
    }

    /// A body's point as an attachment to the island's nodes, and to the whole model's.
    #[inline(always)]
    pub fn attach<T: Real>(&self, body: usize, vertex: u32, arm: Vec3<T>) -> [Attachment<T>; 2] {
        let layout = &self.model.bodies[body];
        let everywhere =
            if layout.kind == BodyKind::Static { NO_NODE } else { layout.nodes.start as u32 };
        [self.first_nodes[body], everywhere].map(
            #[inline(always)]
            |first| match (first, layout.kind) {
                (NO_NODE, _) => Attachment::new(NO_NODE, NO_NODE, arm),
                (_, BodyKind::Soft) => Attachment::new(first + vertex, NO_NODE, arm),
                _ => Attachment::new(first, first + 1, arm),
            },
        )
    }
}

/// An island's energies, contact aside.
#[derive(Clone, Debug)]
pub struct Terms<T> {
    pub inertia: Inertia<T>,
    pub loads: AppliedLoads<T>,
    pub elasticity: Elasticity<T>,
    pub pins: Pins<T>,
    pub potentials: Potentials<T>,
    pub joints: Joints<T>,
}

impl Terms<f64> {
    /// Visits the energies that have any element, by name.
    #[inline(always)]
    pub fn for_each<'a>(&'a mut self, mut visit: impl FnMut(&'static str, &'a mut dyn Energy)) {
        visit("inertia", &mut self.inertia);
        visit("loads", &mut self.loads);
        if !self.elasticity.is_empty() {
            visit("elasticity", &mut self.elasticity);
        }
        if !self.pins.springs.is_empty() {
            visit("pins", &mut self.pins);
        }
        if !self.potentials.terms.is_empty() {
            visit("custom", &mut self.potentials);
        }
        if !self.joints.is_empty() {
            visit("joints", &mut self.joints);
        }
    }
}

impl Terms<Dual> {
    /// Of all but the joints, which need their solution.
    pub fn add_gradients(&mut self, velocities: &[Vec3<Dual>], gradient: &mut [Vec3<Dual>]) {
        let Self { inertia, loads, elasticity, pins, potentials, .. } = self;
        for energy in [inertia as &mut dyn DualEnergy, loads, elasticity, pins, potentials] {
            energy.dual_gradient(velocities, gradient);
        }
    }
}

impl<T: Real> Default for Terms<T> {
    fn default() -> Self {
        Self {
            inertia: Inertia::new(),
            loads: AppliedLoads { impulses: Vec::new() },
            elasticity: Elasticity::new(),
            pins: Pins { step: 0.0, springs: Vec::new() },
            potentials: Potentials { step: 0.0, terms: Vec::new() },
            joints: Joints::new(),
        }
    }
}

impl<T: Real> Terms<T> {
    #[inline(always)]
    pub fn assemble(
        &mut self,
        context: &StageContext,
        numbers: &StageNumbers<T>,
        members: &Members,
    ) {
        let step = context.step;
        self.inertia.reset(step);
        self.elasticity.reset(step);
        self.loads.impulses.clear();
        self.pins.springs.clear();
        self.potentials.terms.clear();
        (self.pins.step, self.potentials.step) = (step, step);

        for &body in &members.bodies {
            let (values, first) =
                (&numbers.parameters.bodies[body], context.model.bodies[body].nodes.start);
            let (mut force, mut torque) =
                (values.force + numbers.parameters.gravity * values.mass, values.torque);
            if let Some([extra_force, extra_torque]) = context.inputs.pushes.get(body) {
                force += Vec3::of(*extra_force);
                torque += Vec3::of(*extra_torque);
            }
            if values.soft.is_some() {
                self.add_soft(context, numbers, body, force);
            } else {
                let velocities = &numbers.base.velocities;
                self.inertia.add_mass(values.mass, velocities[first]);
                self.inertia.add_spin(
                    values.moments,
                    values.products.as_ref(),
                    &numbers.poses[body].rotation,
                    velocities[first + 1],
                );
                self.loads.impulses.extend([force.scaled(step), torque.scaled(step)]);
            }
        }
        for &custom in &members.customs {
            self.add_custom(context, numbers, custom);
        }
        self.joints.reset(step, context.aim.reach());
        for &joint in &members.joints {
            add_joint(&mut self.joints, context, numbers, joint);
        }
    }

    fn add_soft(
        &mut self,
        context: &StageContext,
        numbers: &StageNumbers<T>,
        body: usize,
        force: Vec3<T>,
    ) {
        let (values, nodes) =
            (&numbers.parameters.bodies[body], context.model.bodies[body].nodes.clone());
        let Some(soft) = &values.soft else { return };
        let (first, positions) =
            (context.first_nodes[body] as usize, &numbers.base.positions[nodes.clone()]);
        let fall = force * (values.mass.recip() * context.step);
        for (mass, velocity) in soft.masses.iter().zip(&numbers.base.velocities[nodes.clone()]) {
            self.inertia.add_mass(*mass, *velocity);
            self.loads.impulses.push(fall * *mass);
        }
        self.elasticity.add(&soft.solid, first, positions);
        let start = &numbers.parameters.start.positions[nodes];
        for &(vertex, stiffness) in &soft.springs {
            self.pins.springs.push((first + vertex, stiffness, positions[vertex] - start[vertex]));
        }
    }

    fn add_custom(&mut self, context: &StageContext, numbers: &StageNumbers<T>, index: usize) {
        let (custom, (parameters, offsets)) =
            (&context.model.customs[index], &numbers.parameters.customs[index]);
        let moved =
            custom.points.iter().find(|point| context.model.bodies[point.0].kind.is_dynamic());
        let delay =
            moved.and_then(|point| numbers.delays.get(point.0)).copied().unwrap_or(T::zero());
        let points = custom.points.iter().zip(offsets).map(|(&(body, vertex), offset)| {
            let (layout, pose) = (&context.model.bodies[body], &numbers.poses[body]);
            let arm = pose.rotation * (*offset - numbers.parameters.bodies[body].centre);
            let position = match layout.kind {
                BodyKind::Soft => numbers.ahead.positions[layout.nodes.start + vertex as usize],
                _ => pose.origin + arm,
            };
            let [local, global] = context.attach(body, vertex, arm);
            // A scripted point's motion over the stage is known, and no unknown adds it.
            let known = if layout.kind.is_dynamic() { T::zero() } else { delay + context.step };
            (position + global.velocity(&numbers.ahead.velocities) * (known - context.lead), local)
        });
        self.potentials.add(&custom.potential, parameters, points.collect());
    }
}
