//! Decides whether a stage with patches has to be solved again, with them found at its solution.
//!
//! Such passes are Newton's method on the patches' geometry. Each is differentiated like a stage of
//! its own, so sensitivities are those of the passes that were made, unless they run away: see
//! [`fixed_point`](super::fixed_point).

use crate::dynamics::collision::patches::Sighting;
use crate::dynamics::collision::temper::Temper;
use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::state::Motion;
use crate::math::Vec3;

const MOST_PASSES: u32 = 80;
const MANY_PASSES: u32 = 8;
/// A pair may end this share of its patch's depth from where that was found.
const FIXED_DRIFT: f64 = 1e-3;
const CONTROLLED_DRIFT: f64 = 1e-2;
const CROWD_DRIFT: f64 = 0.5;
/// Restrained passes have curved springs while they stray by this share of the depth.
const FAR: f64 = 0.3;
/// A pair may always stray by this share of its thickness, which is about the noise of a solve.
const NOISE: f64 = 1e-9;
/// Some pair of a crowd is always in an impact. So it is solved again only while one pair in this many
/// strays or it trembles, as happens when it is stiff, and this many times at most.
const CROWD_SHARE: u32 = 4;
const CROWD_PASSES: u32 = 8;
/// Passes after this many are of a contact so stiff that its depth is lost beside the stage's motion,
/// or of features that take turns. Each then allows this factor more than the one before.
const PATIENT_PASSES: u32 = 12;
const EASING: f64 = 1.2;
/// For a patch that starts from this share of the farthest that any pass has strayed.
const SETTLED: f64 = 1e-7;
/// A pair that still strays by this share of it after twice the patient passes is going round in circles.
const CIRCLING: f64 = 0.1;
/// Where shorter steps have not ended that, it may stray by this share of its thickness.
const LAST_RESORT: f64 = 1e-2;
/// For `ideal` contact, which is slow where joints add mass to a pair, the springs grow firmer too.
const MOST_FIRMING: f64 = 1e3;

#[derive(Clone, Copy, Debug)]
pub struct Passes {
    count: u32,
    /// The farthest that a pair strayed in the last pass.
    strayed: f64,
    /// And in any.
    farthest: f64,
    /// That pair's depth then, and in how many passes in a row that has shrunk.
    depth: f64,
    rising: u32,
    /// Multiplies the springs' stiffness. It grows when passes overshoot, and falls when they creep.
    caution: f64,
    /// Whether the last pass moved a pair by much of its depth.
    curved: bool,
    /// Whether they are kept from circling. That is quicker, but leaves noise of the size of their
    /// tolerance in the motion, so it is for steps that have failed without.
    pub restrained: bool,
}

pub enum Verdict {
    Stands,
    Again,
    /// With a body of the pair that strays most.
    Fails(usize),
}

impl Passes {
    pub const FIRST: Self = Self {
        count: 0,
        strayed: f64::INFINITY,
        farthest: 0.0,
        depth: 0.0,
        rising: 0,
        caution: 1.0,
        curved: false,
        restrained: false,
    };

    /// Of a stage in a step that may be a `retry`.
    #[inline(always)]
    pub fn first(model: &Model, retry: bool) -> Self {
        Self { restrained: retry && model.has_patches && !model.is_rough_crowd(), ..Self::FIRST }
    }

    /// Whether there have been enough for derivatives to run away.
    pub fn are_many(&self) -> bool {
        self.count >= if self.restrained { 1 } else { MANY_PASSES }
    }

    pub fn is_first(&self) -> bool {
        self.count == 0
    }

    pub fn temper(&self) -> Temper {
        Temper { caution: self.caution, curved: self.curved }
    }

    /// The factor on what the passes must agree to: 1, until there have been many.
    #[inline(always)]
    pub fn easing(&self) -> f64 {
        if self.count > PATIENT_PASSES {
            EASING.powi((self.count - PATIENT_PASSES) as i32)
        } else {
            1.0
        }
    }

    /// The factor on the stiffness of `ideal` contact.
    #[inline(always)]
    pub fn firming(&self) -> f64 {
        self.easing().min(MOST_FIRMING)
    }

    /// One more, unless there have been too many.
    pub fn again(self) -> Option<Self> {
        (self.count < MOST_PASSES).then_some(Self { count: self.count + 1, ..self })
    }

    #[inline]
    pub fn judge<'a>(
        &mut self,
        model: &Model,
        sightings: impl Iterator<Item = &'a Sighting>,
        [expected, solved]: [&Motion<f64>; 2],
        step: f64,
        last_resort: bool,
    ) -> Verdict {
        let crowd = model.is_rough_crowd();
        let drift = match model.settings.accuracy {
            _ if crowd => CROWD_DRIFT,
            Some(_) => CONTROLLED_DRIFT,
            None => FIXED_DRIFT,
        };
        let change = |body: u32| {
            let layout = &model.bodies[body as usize];
            let change = |node: usize| solved.velocities[node] - expected.velocities[node];
            match layout.kind {
                BodyKind::Rigid => {
                    (change(layout.nodes.start), change(layout.nodes.start + 1).norm() * layout.arm)
                }
                _ => (Vec3::zero(), 0.0),
            }
        };
        // Stiffer springs move a pair less, however wrong it is.
        let drift = if crowd { drift } else { drift / self.caution };
        let settled = if self.count > PATIENT_PASSES {
            SETTLED * self.easing() * self.farthest / self.caution
        } else {
            0.0
        };
        let is_late = self.count >= 2 * PATIENT_PASSES;
        let noise = if is_late && last_resort { LAST_RESORT } else { NOISE * self.easing() };
        let (mut worst, mut its_depth, mut astray, mut all) = ((0.0, 0), 0.0, 0, 0);
        for &Sighting { bodies, depth } in sightings {
            all += 1;
            let [own, theirs] = bodies.map(change);
            let strayed = step * ((own.0 - theirs.0).norm() + own.1 + theirs.1);
            let thickness = model.bodies[bodies[0] as usize].thickness;
            if strayed > (drift * depth).max(-depth).max(noise * thickness).max(settled) {
                astray += 1;
                if strayed > worst.0 {
                    (worst, its_depth) = ((strayed, bodies[0] as usize), depth);
                }
            }
        }
        self.count += 1;

        if astray == 0
            || (crowd
                && (self.count == CROWD_PASSES
                    || (CROWD_SHARE * astray < all
                        && (self.count > 2 || !trembles(model, expected, step, worst)))))
        {
            return Verdict::Stands;
        }
        let rises = 0.0 < its_depth && its_depth < self.depth;
        self.rising = if rises { self.rising + 1 } else { 0 };
        self.curved = self.restrained && worst.0 > FAR * its_depth;
        if self.rising > 2 && !crowd {
            self.caution = (self.caution / 1.5).max(1.0);
        } else if worst.0 > 0.9 * self.strayed && self.count > 2 {
            self.caution *= 1.5;
        }
        (self.strayed, self.farthest, self.depth) =
            (worst.0, self.farthest.max(worst.0), its_depth);
        let circles = is_late && worst.0 > CIRCLING * self.farthest;
        if self.count < MOST_PASSES && (last_resort || !circles) {
            Verdict::Again
        } else {
            Verdict::Fails(worst.1)
        }
    }
}

/// Whether nothing moves much faster than it would fall in a step, and yet a pair has strayed by a
/// good part of such a fall.
fn trembles(model: &Model, motion: &Motion<f64>, step: f64, (strayed, body): (f64, usize)) -> bool {
    let fall = model.parameters.free_acceleration(body).norm() * step;
    let mut bodies = model.bodies.iter().filter(|body| body.kind == BodyKind::Rigid);
    strayed > 0.02 * fall * step
        && bodies.all(|body| motion.velocities[body.nodes.start].norm() < 3.0 * fall)
}
