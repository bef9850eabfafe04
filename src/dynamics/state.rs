//! All that changes as a simulation runs.

use super::collision::touch::Touch;
use super::model::joints::JointMemory;
use super::model::parameters::Parameters;
use super::model::{BodyKind, Model};
use super::stepping::control::Control;
use super::stepping::rest::Rest;
use crate::contact::ContactModel;
use crate::energy::Flow;
use crate::math::{Dual, NO_NODE, Pose, Quat, Real, Vec3};

/// The part of a state that has derivatives.
#[derive(Debug)]
pub struct Motion<T> {
    /// Of each node; a spin's is not used.
    pub positions: Vec<Vec3<T>>,
    /// Of each body; a soft body's is not used.
    pub orientations: Vec<Quat<T>>,
    pub velocities: Vec<Vec3<T>>,
    /// At each touch, on its first body. It is also friction's memory.
    pub forces: Vec<Vec3<T>>,
    pub joints: Vec<JointMemory<T>>,
}

/// Everything that a simulation needs to go on, sensitivities included: a plain value.
///
/// See [`Simulation::state`](super::Simulation::state) and [`restore`](super::Simulation::restore).
#[derive(Clone, Debug)]
pub struct State {
    pub(super) time: f64,
    /// Where the grid of fixed steps and outputs starts.
    pub(super) start_time: f64,
    pub(super) motion: Motion<f64>,
    pub(super) tangents: Vec<Motion<Dual>>,
    /// Sorted by pair.
    pub(super) touches: Vec<Touch>,
    /// Of each node, over the last stage.
    pub(super) accelerations: Vec<Vec3>,
    /// Of each touch's force; kept under error control with sensitivities alone.
    pub(super) force_rates: Vec<Vec3>,
    /// Likewise of each joint's loads.
    pub(super) load_rates: Vec<JointMemory<f64>>,
    pub(super) control: Control,
    pub(super) rest: Rest,
    /// [`Model::fingerprint`] of the model that it is of.
    pub(super) fingerprint: u64,
    pub(super) inputs: Inputs,
    /// For BDF2: how long ago the state before was, and that state.
    pub(super) earlier: Option<(f64, Box<State>)>,
    /// In a static analysis: whether the state is in equilibrium, and the stage that found it.
    pub(super) balanced: bool,
    pub(super) stage_length: f64,
    /// The energy at the start, and what has left and entered since.
    pub(super) first_energy: f64,
    pub(super) flow: Flow,
}

/// What the caller sets between steps. Either list may be empty.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// The force and the torque that are added to each body.
    pub pushes: Vec<[Vec3; 2]>,
    /// The target of each joint's drive, in place of the scene's.
    pub targets: Vec<Option<f64>>,
}

pub static NO_INPUTS: Inputs = Inputs { pushes: Vec::new(), targets: Vec::new() };

impl<T: Clone> Clone for Motion<T> {
    fn clone(&self) -> Self {
        Self {
            positions: self.positions.clone(),
            orientations: self.orientations.clone(),
            velocities: self.velocities.clone(),
            forces: self.forces.clone(),
            joints: self.joints.clone(),
        }
    }

    /// Reuses the storage, as a derived `Clone` would not.
    fn clone_from(&mut self, source: &Self) {
        self.positions.clone_from(&source.positions);
        self.orientations.clone_from(&source.orientations);
        self.velocities.clone_from(&source.velocities);
        self.forces.clone_from(&source.forces);
        self.joints.clone_from(&source.joints);
    }
}

impl<T: Real> Motion<T> {
    #[inline(always)]
    pub fn pose(&self, model: &Model, body: usize) -> Pose<T> {
        Pose::new(self.positions[model.bodies[body].nodes.start], self.orientations[body])
    }

    /// Brings `poses` up to date. Static bodies are placed only when it is first filled.
    #[inline(always)]
    pub fn place(&self, model: &Model, poses: &mut Vec<Pose<T>>) {
        for (index, body) in model.bodies.iter().enumerate() {
            if index == poses.len() {
                poses.push(self.pose(model, index));
            } else if body.kind != BodyKind::Static {
                poses[index] = self.pose(model, index);
            }
        }
    }

    /// Puts the bodies where this motion's velocities take those of `base` in `time`.
    #[inline(always)]
    pub fn advance_from(&mut self, base: &Self, model: &Model, time: f64) {
        for (index, body) in model.bodies.iter().enumerate() {
            let first = body.nodes.start;
            let moved = match body.kind {
                BodyKind::Static => continue,
                BodyKind::Soft => body.nodes.clone(),
                BodyKind::Rigid | BodyKind::Scripted => {
                    let turn = self.velocities[first + 1].scaled(time);
                    self.orientations[index] = base.orientations[index].turned(turn);
                    first..first + 1
                }
            };
            for node in moved {
                self.positions[node] = base.positions[node] + self.velocities[node].scaled(time);
            }
        }
    }

    /// Puts a scripted body on its path at `from`, with the velocities that bring it to `to` in `step`.
    fn drive(
        &mut self,
        model: &Model,
        parameters: &Parameters<T>,
        body: usize,
        [from, to]: [f64; 2],
        step: f64,
    ) {
        let (node, per_time) = (model.bodies[body].nodes.start, step.recip());
        let [start, end] = [from, to].map(|time| parameters.bodies[body].scripted_pose(time));
        (self.positions[node], self.orientations[body]) = start;
        self.velocities[node] = (end.0 - start.0).scaled(per_time);
        self.velocities[node + 1] = (end.1 * start.1.inverse()).rotation_vector().scaled(per_time);
    }
}

impl State {
    /// The model's start, before any contact is found.
    pub(super) fn start(model: &Model) -> Self {
        let motion = model.parameters.start.clone();
        let mut accelerations = vec![Vec3::zero(); motion.velocities.len()];
        for (index, body) in model.bodies.iter().enumerate() {
            if body.kind.is_dynamic() {
                let falling = model.parameters.free_acceleration(index);
                accelerations[body.points()].fill(if body.kind == BodyKind::Rigid {
                    body.restrict(0, falling)
                } else {
                    falling
                });
            }
        }
        let delays = vec![vec![Dual::default(); model.bodies.len()]; model.tangents.len()];
        Self {
            time: 0.0,
            start_time: 0.0,
            motion,
            tangents: model.tangents.iter().map(|parameters| parameters.start.clone()).collect(),
            touches: Vec::new(),
            accelerations,
            force_rates: Vec::new(),
            control: Control { next_step: model.settings.step, delays, ..Control::default() },
            rest: Rest::default(),
            fingerprint: model.fingerprint(),
            inputs: Inputs::default(),
            load_rates: Vec::new(),
            earlier: None,
            balanced: false,
            stage_length: 0.0,
            first_energy: 0.0,
            flow: Flow::default(),
        }
    }

    /// The simulated time.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Copies all that a stage reads.
    pub(super) fn copy_from(&mut self, source: &Self) {
        self.motion.clone_from(&source.motion);
        self.tangents.clone_from(&source.tangents);
        self.touches.clone_from(&source.touches);
        self.accelerations.clone_from(&source.accelerations);
    }

    /// Trades all that a step computes.
    #[inline]
    pub(super) fn swap_solution(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.motion, &mut other.motion);
        std::mem::swap(&mut self.tangents, &mut other.tangents);
        std::mem::swap(&mut self.touches, &mut other.touches);
        std::mem::swap(&mut self.accelerations, &mut other.accelerations);
    }

    /// Keeps the state before, with how long ago that was, or forgets it.
    pub(super) fn remember(&mut self, earlier: Option<(f64, &Self)>) {
        let kept = self.earlier.take().map(|kept| kept.1);
        self.earlier = earlier.map(|(time, earlier)| {
            let mut kept = kept.unwrap_or_else(|| Box::new(earlier.clone()));
            kept.copy_from(earlier);
            (time, kept)
        });
    }

    /// Notes that the caller has changed an input.
    pub(super) fn disturb(&mut self) {
        self.rest.disturb();
        self.control.reset_clocks(|_| 0.0);
        (self.earlier, self.balanced) = (None, false);
    }

    pub(super) fn stop(&mut self) {
        self.motion.velocities.fill(Vec3::zero());
        self.tangents.iter_mut().for_each(|tangent| tangent.velocities.fill(Vec3::zero()));
    }

    /// Takes the touches and their forces from a solution, as the multipliers of its next pass.
    pub(super) fn take_forces(&mut self, solved: &Self) {
        self.touches.clone_from(&solved.touches);
        self.motion.forces.clone_from(&solved.motion.forces);
        for (tangent, solved) in self.tangents.iter_mut().zip(&solved.tangents) {
            tangent.forces.clone_from(&solved.forces);
        }
    }

    /// Zeroes the forces of joints and of `ideal` contact, which an impact has made meaningless.
    pub(super) fn forget_constraint_forces(&mut self, model: &Model) {
        fn forget<T: Real>(motion: &mut Motion<T>, ideal: &[bool]) {
            motion
                .joints
                .iter_mut()
                .for_each(|joint| *joint = JointMemory::unloaded(joint.angle, 1.0));
            motion
                .forces
                .iter_mut()
                .zip(ideal)
                .filter(|(_, ideal)| **ideal)
                .for_each(|(force, _)| *force = Vec3::zero());
        }
        let is_ideal =
            |touch: &Touch| model.law(&model.parameters, touch.bodies).model == ContactModel::Ideal;
        let ideal: Vec<_> = self.touches.iter().map(is_ideal).collect();
        forget(&mut self.motion, &ideal);
        self.tangents.iter_mut().for_each(|tangent| forget(tangent, &ideal));
    }

    /// Takes the accelerations, and the forces of joints and constraints, from a stage that started here.
    pub(super) fn take_constraint_forces(&mut self, model: &Model, solved: &Self) {
        fn take<T: Real>(motion: &mut Motion<T>, solved: &Motion<T>, places: &[(usize, usize)]) {
            motion.joints.clone_from(&solved.joints);
            places.iter().for_each(|&(from, to)| motion.forces[to] = solved.forces[from]);
        }
        let continued = solved.touches.iter().enumerate().filter(|(_, touch)| {
            touch.previous != NO_NODE
                && model.law(&model.parameters, touch.bodies).model.is_constraint()
        });
        let places: Vec<_> =
            continued.map(|(index, touch)| (index, touch.previous as usize)).collect();
        take(&mut self.motion, &solved.motion, &places);
        self.tangents
            .iter_mut()
            .zip(&solved.tangents)
            .for_each(|(own, solved)| take(own, solved, &places));
        self.accelerations.clone_from(&solved.accelerations);
    }

    /// [`Motion::advance_from`], with derivatives.
    pub(super) fn advance_from(&mut self, base: &Self, model: &Model, time: f64) {
        self.motion.advance_from(&base.motion, model, time);
        for (tangent, base) in self.tangents.iter_mut().zip(&base.tangents) {
            tangent.advance_from(base, model, time);
        }
    }

    /// Sets the velocities to those of `from` plus `weight` times the way to those of `to`.
    pub(super) fn blend_velocities(&mut self, from: &Self, to: &Self, weight: f64) {
        fn blend<T: Real>(target: &mut Motion<T>, from: &Motion<T>, to: &Motion<T>, weight: f64) {
            for ((v, from), to) in
                target.velocities.iter_mut().zip(&from.velocities).zip(&to.velocities)
            {
                *v = *from + (*to - *from).scaled(weight);
            }
        }
        blend(&mut self.motion, &from.motion, &to.motion, weight);
        for ((tangent, from), to) in self.tangents.iter_mut().zip(&from.tangents).zip(&to.tangents)
        {
            blend(tangent, from, to, weight);
        }
    }

    /// Readies the scripted bodies for a stage from `from` to `to`.
    #[inline]
    pub(super) fn drive(&mut self, model: &Model, from: f64, to: f64) {
        self.drive_within(model, [from, to], to - from);
    }

    /// The same for a stage of another length.
    #[inline]
    pub(super) fn drive_within(&mut self, model: &Model, times: [f64; 2], step: f64) {
        for (body, _) in
            model.bodies.iter().enumerate().filter(|(_, b)| b.kind == BodyKind::Scripted)
        {
            self.motion.drive(model, &model.parameters, body, times, step);
            for (tangent, parameters) in self.tangents.iter_mut().zip(&model.tangents) {
                tangent.drive(model, parameters, body, times, step);
            }
        }
    }

    /// Whether anything exerts a force on a body.
    pub(super) fn is_pressed(&self, body: usize) -> bool {
        let mut touches = self.touches.iter().zip(&self.motion.forces);
        touches.any(|(touch, force)| touch.bodies.contains(&(body as u32)) && !force.vanishes())
    }

    /// Whether a body in touch turns by over a radian in a step, and so far that it could sink by its
    /// thickness. Contact points are found once a stage, so a turn by θ can sink it by ½ θ² of its arm.
    #[inline(always)]
    pub(super) fn turns_far_in_touch(&self, model: &Model, step: f64) -> bool {
        let mut rigid =
            model.bodies.iter().zip(0..).filter(|(body, _)| body.kind == BodyKind::Rigid);
        rigid.any(|(body, index)| {
            let square = self.motion.velocities[body.nodes.start + 1].norm_squared() * step * step;
            square > 1.0
                && square * body.arm > body.thickness
                && self.touches.iter().any(|touch| touch.bodies.contains(&index))
        })
    }

    /// Whether a pair exerts a force.
    pub(super) fn presses(&self, bodies: [u32; 2]) -> bool {
        let first = self.touches.partition_point(|touch| touch.bodies < bodies);
        let touches = self.touches[first..].iter().zip(&self.motion.forces[first..]);
        touches.take_while(|(touch, _)| touch.bodies == bodies).any(|(_, force)| !force.vanishes())
    }
}

/// The index ranges of the touches of each pair.
#[inline(always)]
pub fn pair_ranges(touches: &[Touch]) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut end = 0;
    touches.chunk_by(|a, b| a.bodies == b.bodies).map(move |pair| {
        end += pair.len();
        end - pair.len()..end
    })
}
