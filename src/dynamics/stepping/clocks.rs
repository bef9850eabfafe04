//! Keeps sensitivities accurate through stiff impacts, under error control.
//!
//! When a parameter delays an impact by s, the state y changes by −s ẏ. In a stiff impact that is
//! huge, and it cancels afterwards; a step size that suits y cannot resolve the cancellation. So a
//! step carries δy + s ẏ instead: the derivative at the same moment *of the impact*. That is exact
//! for any s, and with the impact's own delay nothing is left to cancel. Each body's clock has the
//! delay of the last impact or halt of sliding on its island, and results are moved back to fixed time after each step.
//!
//! Two impacts at once have two delays. A pair in an impact of its own therefore sees each body
//! moved on by the difference σ between its clock and the body's. Its force F then lacks σ Ḟ,
//! whose integral σ F is added to the body's momentum exactly: the *jump correction*.

use super::control::Control;
use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::state::State;
use crate::math::{Dual, Scalar, Vec3};

pub struct Clocks<'a> {
    pub model: &'a Model,
    pub control: &'a Control,
}

impl Clocks<'_> {
    fn pair_delay(&self, group: usize, bodies: [u32; 2]) -> Dual {
        let own = self.control.impacts.iter().find(|impact| impact.bodies == bodies);
        own.map_or(self.control.delays[group][bodies[0] as usize], |impact| impact.delays[group])
    }

    /// σ of each body of a pair, unless both bodies are on the pair's clock or still.
    pub fn shifts(&self, group: usize, bodies: [u32; 2]) -> Option<[Dual; 2]> {
        let delay = self.pair_delay(group, bodies);
        let shifts = bodies.map(|body| match self.model.bodies[body as usize].kind {
            BodyKind::Static => Dual::zero(),
            _ => delay - self.control.delays[group][body as usize],
        });
        (!shifts.iter().all(|shift| shift.vanishes())).then_some(shifts)
    }

    /// Moves a state's tangents from fixed time onto the clocks (`sign` 1), or back (−1).
    pub fn align(&self, state: &mut State, sign: f64) {
        let State { motion, tangents, accelerations, touches, force_rates, load_rates, .. } = state;
        for (group, tangent) in tangents.iter_mut().enumerate() {
            for (index, body) in self.model.bodies.iter().enumerate() {
                let delay = self.control.delays[group][index] * sign;
                for node in body.nodes.clone() {
                    tangent.positions[node] += Vec3::of(motion.velocities[node]) * delay;
                    tangent.velocities[node] += Vec3::of(accelerations[node]) * delay;
                }
                if body.kind == BodyKind::Rigid {
                    let turn = Vec3::of(motion.velocities[body.nodes.start + 1]) * delay;
                    tangent.orientations[index] = tangent.orientations[index].turned(turn);
                }
            }
            for ((loads, rates), joint) in
                tangent.joints.iter_mut().zip(&mut *load_rates).zip(&self.model.joints)
            {
                let delay = joint
                    .moving(self.model)
                    .next()
                    .map_or(Dual::zero(), |body| self.control.delays[group][body]);
                loads
                    .numbers()
                    .zip(rates.numbers())
                    .for_each(|(load, rate)| *load += delay * (*rate * sign));
            }
            for ((force, rate), touch) in
                tangent.forces.iter_mut().zip(&*force_rates).zip(&*touches)
            {
                *force += Vec3::of(*rate) * (self.pair_delay(group, touch.bodies) * sign);
            }
        }
    }

    /// Adds `weight` times the jump correction −σ M⁻¹ F, for the forces of `source`, to `target`.
    pub fn add_jumps(&self, source: &State, weight: f64, target: &mut State) {
        for (group, tangent) in target.tangents.iter_mut().enumerate() {
            for (touch, force) in source.touches.iter().zip(&source.motion.forces) {
                let Some(shifts) = self.shifts(group, touch.bodies) else { continue };
                for (side, force) in [(0, *force), (1, -*force)] {
                    let index = touch.bodies[side] as usize;
                    let (first, values) = (
                        self.model.bodies[index].nodes.start,
                        &self.model.parameters.bodies[index],
                    );
                    let mut add = |node: usize, acceleration: Vec3| {
                        let acceleration =
                            self.model.bodies[index].restrict(node - first, acceleration);
                        tangent.velocities[node] -=
                            Vec3::of(acceleration) * (shifts[side] * weight);
                    };
                    if let Some(soft) = &values.soft {
                        let (corners, weights) = touch.carrier(self.model, &source.motion, side);
                        for (vertex, weight) in corners.into_iter().zip(weights.to_array()) {
                            add(
                                first + vertex as usize,
                                force * (weight / soft.masses[vertex as usize]),
                            );
                        }
                    } else if self.model.bodies[index].kind == BodyKind::Rigid {
                        let pose = source.motion.pose(self.model, index);
                        let torque = pose
                            .rotation
                            .transpose_times((touch.at.point - pose.origin).cross(force));
                        add(first, force * values.mass.recip());
                        add(first + 1, pose.rotation * (values.inertia().inverse() * torque));
                    }
                }
            }
        }
    }
}
