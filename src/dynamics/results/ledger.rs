//! Where a scene's energy is, and where it has gone.

use serde::Serialize;

use super::observe::body_state;
use crate::contact::ContactModel;
use crate::dynamics::collision::touch::Touch;
use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::simulation::Simulation;
use crate::dynamics::stage::Stage;
use crate::dynamics::stage::islands::Members;
use crate::dynamics::stage::terms::{StageContext, StageNumbers, Terms};
use crate::dynamics::state::{Motion, State};
use crate::energy::{Energy, Flow, Loads, halves};
use crate::math::{NO_NODE, Vec3};

/// A scene's energy, in its units of force times length.
///
/// The first six add up to what the scene had at the start, plus `work`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ledger {
    /// Of motion.
    pub kinetic: f64,
    /// Of gravity, from the origin, and of elasticity, pins and energies of your own.
    pub potential: f64,
    /// Stored in contact.
    pub contact: f64,
    /// Lost so far to the damping of contacts, joints and materials, and in impacts that take no time.
    pub damping: f64,
    /// Lost so far to friction.
    pub friction: f64,
    /// Lost so far to the integrator: what the others leave unexplained. A gain is negative.
    pub integrator: f64,
    /// Done on the scene so far by forces, torques, drives and scripted bodies.
    pub work: f64,
}

impl Ledger {
    /// The names of the fields, in the order of [`to_array`](Self::to_array).
    pub const NAMES: [&str; 7] =
        ["kinetic", "potential", "contact", "damping", "friction", "integrator", "work"];

    /// The numbers in the order of the fields.
    pub fn to_array(&self) -> [f64; 7] {
        [
            self.kinetic,
            self.potential,
            self.contact,
            self.damping,
            self.friction,
            self.integrator,
            self.work,
        ]
    }
}

/// The work of the scene's forces and torques, and of the caller's.
#[inline(always)]
pub fn applied_work(stage: &Stage, solved: &Motion<f64>) -> f64 {
    let (Stage { model, inputs, .. }, mut power) = (stage, 0.0);
    if !model.has_loads && inputs.pushes.is_empty() {
        return power;
    }
    for (body, values) in model.parameters.bodies.iter().enumerate() {
        let ([force, torque], state) =
            (inputs.pushes.get(body).copied().unwrap_or_default(), || {
                body_state(model, &model.parameters, solved, body)
            });
        let [force, torque] = [force + values.force, torque + values.torque];
        if !(force.vanishes() && torque.vanishes()) {
            let state = state();
            power += force.dot(state.velocity) + torque.dot(state.angular_velocity);
        }
    }
    power * stage.step
}

impl Model {
    /// The kinetic energy, the potential one, and that in contact.
    fn energies(&self, state: &State) -> [f64; 3] {
        let (motion, mut poses) = (&state.motion, Vec::new());
        motion.place(self, &mut poses);
        let (mut kinetic, mut potential) = (0.0, self.elastic_energy(motion, &poses));
        for (index, (body, values)) in self.bodies.iter().zip(&self.parameters.bodies).enumerate() {
            let masses = values
                .soft
                .as_ref()
                .map_or(std::slice::from_ref(&values.mass), |soft| &soft.masses);
            for (node, mass) in body.points().zip(masses) {
                kinetic += 0.5 * mass * motion.velocities[node].norm_squared();
                potential -= mass * self.parameters.gravity.dot(motion.positions[node]);
            }
            if body.kind == BodyKind::Rigid {
                let spin =
                    poses[index].rotation.transpose_times(motion.velocities[body.nodes.start + 1]);
                kinetic += 0.5 * spin.dot(values.inertia() * spin);
            }
        }
        [kinetic, potential, self.elastic_contact(motion, &state.touches).energy]
    }

    /// The energy in `regularized` contact. A stage counts all the work against that as damping.
    fn regularized_energy(&self, state: &State) -> f64 {
        let is_regularized = |touch: &Touch| {
            self.law(&self.parameters, touch.bodies).model == ContactModel::Regularized
        };
        let touches: Vec<_> = state.touches.iter().copied().filter(is_regularized).collect();
        self.elastic_contact(&state.motion, &touches).energy
    }

    /// Of soft bodies, their pins and users' energies.
    fn elastic_energy(&self, motion: &Motion<f64>, poses: &[crate::math::Pose]) -> f64 {
        let bodies =
            (0..self.bodies.len()).filter(|&body| self.bodies[body].kind.is_dynamic()).collect();
        let springs = (0..self.joints.len())
            .filter(|&joint| self.parameters.joints[joint].stiffness.is_some());
        let (mut members, mut first_nodes) = (
            Members { bodies, customs: (0..self.customs.len()).collect(), ..Members::default() },
            vec![NO_NODE; self.bodies.len()],
        );
        for &body in &members.bodies {
            first_nodes[body] = members.nodes as u32;
            members.nodes += self.bodies[body].nodes.len();
        }
        let (context, mut terms) = (StageContext::still(self, &[], &first_nodes), Terms::default());
        let numbers = StageNumbers {
            parameters: &self.parameters,
            base: motion,
            ahead: motion,
            poses,
            delays: &[],
        };
        terms.assemble(&context, &numbers, &members);
        let (still, mut gradient) =
            (vec![Vec3::zero(); members.nodes], vec![Vec3::zero(); members.nodes]);
        let energies: [&mut dyn Energy; 3] =
            [&mut terms.elasticity, &mut terms.pins, &mut terms.potentials];
        let attached = springs.map(|joint| {
            let posture =
                self.mounting(&self.parameters, motion, joint).after(Default::default(), 0.0);
            let stretch = halves(posture.coordinates)[0];
            0.5 * self.parameters.joints[joint].stiffness.unwrap_or(0.0) * stretch.norm_squared()
        });
        energies
            .into_iter()
            .map(|energy| energy.gradient(&still, Loads::Held, &mut gradient))
            .chain(attached)
            .sum()
    }
}

impl Simulation {
    /// Opens the ledger with the energy that the state has.
    pub(in crate::dynamics) fn open_ledger(&mut self) {
        self.state.first_energy = self.model.energies(&self.state).iter().sum();
        self.state.flow.damping = self.model.regularized_energy(&self.state);
    }

    /// Where the scene's energy is now, and where it has gone.
    ///
    /// ```
    /// use osculate::{Body, Scene, Shape};
    ///
    /// let mut scene = Scene::new(1.0);
    /// scene.add(Body::fixed("floor", Shape::plane()));
    /// let block = Body::rigid("block", Shape::cuboid([0.1; 3])).position([0.0, 0.0, 0.05]);
    /// scene.add(block.mass(2.0).velocity([1.0, 0.0, 0.0]));
    /// let mut simulation = scene.simulate()?;
    /// simulation.run()?;
    /// assert!((simulation.ledger().friction - 1.0).abs() < 1e-3);
    /// # Ok::<(), osculate::Error>(())
    /// ```
    pub fn ledger(&self) -> Ledger {
        let [kinetic, potential, contact] = self.model.energies(&self.state);
        let (held, first) = (kinetic + potential + contact, self.state.first_energy);
        if self.model.settings.is_static() {
            // The way from one equilibrium to the next is no motion, so only its net work is known.
            return Ledger { kinetic, potential, contact, work: held - first, ..Ledger::default() };
        }
        let Flow { damping, friction, work } = self.state.flow;
        let damping = damping - self.model.regularized_energy(&self.state);
        let integrator = first + work - (held + damping + friction);
        Ledger { kinetic, potential, contact, damping, friction, integrator, work }
    }
}
