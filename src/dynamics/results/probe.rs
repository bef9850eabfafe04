//! Measures contact at an instant, without stepping.

use super::observe::body_state;
use crate::contact::ContactModel;
use crate::dynamics::collision::touch::Touch;
use crate::dynamics::collision::{Detector, Horizon};
use crate::dynamics::model::parameters::Parameters;
use crate::dynamics::model::{BodyId, BodyKind, Model};
use crate::dynamics::simulation::Simulation;
use crate::dynamics::stage::constraints::regularized_mass;
use crate::dynamics::stage::sites::PairSites;
use crate::dynamics::stage::terms::{StageContext, StageNumbers};
use crate::dynamics::state::{Motion, pair_ranges};
use crate::error::{Result, refuse};
use crate::math::{Dual, NO_NODE, Real, Vec3};

/// A step so short that its forces are those of the present instant.
pub const INSTANT: f64 = 1e-12;

/// The elastic contact of a body that is held still.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Probe {
    /// The energy stored in the body's contacts.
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
    let context = StageContext::still(model, touches, first_nodes);
    let numbers =
        StageNumbers { parameters, base: motion, ahead: motion, poses: &poses, delays: &[] };
    let pairs = touches.chunk_by(|a, b| a.bodies == b.bodies).flat_map(|touches| {
        let (pair, read) = (PairSites::new(&context, &numbers, touches[0].bodies, None), &read);
        touches.iter().map(move |touch| read(&pair, touch))
    });
    pairs.collect()
}

impl Simulation {
    /// The pair of the first impact that a body is in, under error control.
    pub(crate) fn impact_of(&self, body: BodyId) -> Option<[u32; 2]> {
        let mut pairs = self.state.control.impacts.iter().map(|impact| impact.bodies);
        let pressed = if self.stepper.was_impact { &self.stepper.first } else { &self.state };
        pairs.find(|pair| {
            pair[0] != pair[1] && pair.contains(&(body.0 as u32)) && pressed.presses(*pair)
        })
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
                let at = pair.measure(touch).0;
                let [own, theirs] = [0, 1].map(|side| match touch.bodies[side] as usize {
                    body if model.bodies[body].kind == BodyKind::Soft => {
                        body_state(model, parameters, motion, body).velocity
                    }
                    _ => pair.ends(touch, at.point, side)[1].velocity(&motion.velocities),
                });
                Separation {
                    depth: at.depth,
                    rate: (theirs - own).dot(at.normal),
                    normal: at.normal.value(),
                }
            })[0]
        }
        let (model, state) = (&*self.model, &self.state);
        let touches = {
            // A mesh has too many features to list them all, so the search widens until it finds some.
            let margins =
                (0..24).map(|k| 1e-3 * model.bodies[pair[0] as usize].thickness * 4f64.powi(k));
            let mut searches = margins.map(|margin| {
                self.solver.detector.touches_within(model, &state.motion, pair, margin, None)
            });
            searches.find(|touches| !touches.is_empty())?
        };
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

        let (mut detector, mut total) =
            (Detector::default(), Probe { energy: 0.0, force: Vec3::zero() });
        let pairs = self.bodies().map(|other| {
            Self::ordered(|body| self.bodies[body].kind, [body.0 as u32, other.0 as u32])
        });
        for pair in pairs.filter(|pair| pair[0] != pair[1] && self.may_touch(*pair)) {
            let (law, sign) = (
                self.law(&self.parameters, pair),
                if pair[0] as usize == body.0 { 1.0 } else { -1.0 },
            );
            if law.model == ContactModel::Ideal {
                refuse!(
                    "`{}` cannot be probed: `ideal` contact has no force at a given depth",
                    layout.name
                );
            }
            if law.model == ContactModel::Nodal
                && self.bodies[pair[0] as usize].kind != BodyKind::Soft
            {
                continue;
            }
            let touches = detector.touches_within(self, &motion, pair, 0.0, Horizon::NOW.patches);
            let Probe { energy, force } = self.elastic_contact(&motion, &touches);
            total.energy += energy;
            total.force += force * sign;
        }
        Ok(total)
    }

    /// The energy in some touches, and their force at rest on their first bodies.
    pub(in crate::dynamics) fn elastic_contact(
        &self,
        motion: &Motion<f64>,
        touches: &[Touch],
    ) -> Probe {
        let springs = read_touches(self, &self.parameters, motion, touches, |pair, touch| {
            let ((site, _, shift), depth) =
                (pair.site(touch, &touch.at, touch.spring()), touch.at.depth);
            if pair.law.model != ContactModel::Regularized {
                // The springs of a hydroelastic patch stand in for its force, and not for its energy.
                let stands_in = pair.law.model == ContactModel::Hydroelastic && !pair.law.rigid;
                return (
                    if stands_in { 0.0 } else { site.law.stored(depth) },
                    site.law.force(depth, 0.0, 0.0).0,
                );
            }
            let stored = pair.law.constraint.stored(depth, self.settings.shortest_time_constant());
            (stored * regularized_mass(&pair.law, pair.mass), shift.elastic.unwrap_or(0.0))
        });
        let mut total = Probe { energy: 0.0, force: Vec3::zero() };
        for ((energy, force), touch) in springs.into_iter().zip(touches) {
            total.energy += energy;
            total.force += touch.at.normal * force;
        }
        for bodies in pair_ranges(touches).map(|range| touches[range.start].bodies) {
            if self.law(&self.parameters, bodies).model == ContactModel::Hydroelastic {
                self.for_each_patch(motion, touches, bodies, |patch, overlap| {
                    total.energy += patch.energy(overlap)
                });
            }
        }
        total
    }
}
