//! Measures contact at an instant, without stepping.

use super::collision::Detector;
use super::model::{BodyId, BodyKind, Model};
use super::observe::body_state;
use super::parameters::Parameters;
use super::simulation::Simulation;
use super::sites::PairSites;
use super::state::{Motion, Touch};
use super::terms::{StageContext, StageNumbers};
use crate::error::{Result, refuse};
use crate::math::{Dual, NO_NODE, Real, Vec3};

/// A step so short that its forces are those of the present instant.
pub const INSTANT: f64 = 1e-12;

/// The elastic contact of a body that is held still.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Probe {
    /// The energy stored in the body's contacts, in joules.
    pub energy: f64,
    /// The force on the body: minus the energy's gradient.
    pub force: Vec3,
}

/// How near a pair is at its deepest point.
#[derive(Clone, Copy, Debug)]
pub struct Separation<T> {
    pub depth: T,
    /// The closing speed there or, for a soft body, of its centre of mass.
    pub rate: T,
    /// Towards the pair's first body.
    pub normal: Vec3,
}

/// Runs `read` on each touch as it is at this instant.
pub fn read_touches<T: Real, R>(
    model: &Model,
    parameters: &Parameters<T>,
    motion: &Motion<T>,
    touches: &[Touch],
    read: impl Fn(&PairSites<T>, &Touch) -> R,
) -> Vec<R> {
    let (mut poses, first_nodes) = (Vec::new(), &vec![NO_NODE; model.bodies.len()]);
    motion.place(model, &mut poses);
    let context =
        StageContext { model, step: INSTANT, lead: INSTANT, touches, first_nodes, pushes: &[] };
    let numbers =
        StageNumbers { parameters, base: motion, ahead: motion, poses: &poses, delays: &[] };
    touches
        .iter()
        .map(|touch| read(&PairSites::new(&context, &numbers, touch.bodies, None), touch))
        .collect()
}

impl Simulation {
    /// The pair of the first impact that a body is in, under error control.
    pub(crate) fn impact_of(&self, body: BodyId) -> Option<[u32; 2]> {
        let mut pairs = self.state.control.impacts.iter().map(|impact| impact.bodies);
        pairs.find(|pair| pair.contains(&(body.0 as u32)) && self.state.presses(*pair))
    }

    /// The separation of an ordered pair with no derivatives, and with each group of them.
    pub(crate) fn separation(
        &mut self,
        pair: [u32; 2],
    ) -> Option<(Separation<f64>, Vec<Separation<Dual>>)> {
        fn measure<T: Real>(
            model: &Model,
            parameters: &Parameters<T>,
            motion: &Motion<T>,
            touch: Touch,
        ) -> Separation<T> {
            read_touches(model, parameters, motion, &[touch], |pair, touch| {
                let at = pair.measure(touch);
                let mut velocity = pair.velocity(touch, at.point, &motion.velocities);
                if touch.vertex != NO_NODE {
                    let body = touch.bodies[0] as usize;
                    let vertex =
                        motion.velocities[model.bodies[body].nodes.start + touch.vertex as usize];
                    velocity += body_state(model, parameters, motion, body).velocity - vertex;
                }
                Separation {
                    depth: at.depth,
                    rate: -velocity.dot(at.normal),
                    normal: at.normal.value(),
                }
            })[0]
        }
        let (model, state) = (&*self.model, &self.state);
        let touches =
            self.solver.detector.touches_within(model, &state.motion, pair, f64::INFINITY);
        let deepest = touches.into_iter().max_by(|a, b| a.at.depth.total_cmp(&b.at.depth))?;
        let duals = state
            .tangents
            .iter()
            .zip(&model.tangents)
            .map(|(motion, values)| measure(model, values, motion, deepest));
        Some((measure(model, &model.parameters, &state.motion, deepest), duals.collect()))
    }
}

impl Model {
    /// The contact of a body whose frame is moved to `position`, with all else as at the start.
    pub fn probe(&self, body: BodyId, position: impl Into<Vec3>) -> Result<Probe> {
        let (mut motion, layout) = (self.parameters.start.clone(), &self.bodies[body.0]);
        let shift = position.into() - self.parameters.bodies[body.0].origin;
        if !shift.norm_squared().is_finite() || (self.dimension() == 2 && shift.z != 0.0) {
            refuse!(
                "`{}` cannot be probed there: the position must be finite, and z zero in a planar scene",
                layout.name
            );
        }
        motion.positions[layout.nodes.clone()].iter_mut().for_each(|x| *x += shift);
        motion.velocities.fill(Vec3::zero());

        let mut detector = Detector::default();
        let has_law = |pair: [u32; 2]| {
            self.bodies[pair[0] as usize].kind == BodyKind::Soft
                || !self.law(&self.parameters, pair).nodal
        };
        let pairs =
            self.bodies().map(|other| Self::ordered(&self.bodies, [body.0 as u32, other.0 as u32]));
        let touches: Vec<_> = pairs
            .filter(|pair| self.may_touch(*pair) && has_law(*pair))
            .flat_map(|pair| detector.touches_within(self, &motion, pair, 0.0))
            .collect();
        let shares = read_touches(self, &self.parameters, &motion, &touches, |pair, touch| {
            let (law, depth) = (pair.site(touch, &touch.at).0.law, touch.at.depth);
            let sign = if touch.bodies[0] as usize == body.0 { 1.0 } else { -1.0 };
            (law.stored(depth), touch.at.normal * (sign * law.force(depth, 0.0, 0.0).0))
        });
        let (energy, force) = shares
            .into_iter()
            .fold((0.0, Vec3::zero()), |sum, share| (sum.0 + share.0, sum.1 + share.1));
        Ok(Probe { energy, force })
    }
}
