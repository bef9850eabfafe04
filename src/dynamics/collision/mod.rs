//! Finds the touches of a stage, ahead of contact, and links each to the one that it continues.

pub mod broad_phase;
pub mod linking;
pub mod pair_search;
pub mod patches;
pub mod samples;
pub mod temper;
pub mod touch;

use rayon::prelude::*;

use self::broad_phase::{ALWAYS_LISTED, BroadPhase};
use self::linking::link;
use self::pair_search::{Findings, PairSearch};
use self::patches::Sighting;
use self::temper::Temper;
use self::touch::Touch;
use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::state::Motion;
use crate::geometry::{Bounds, PlacedSkin};
use crate::math::{Pose, Scalar, Vec3};

/// Touches are always made within this share of a body's thickness.
pub const SKIN: f64 = 2e-3;
/// The pairs in one task of a parallel search.
const PAIRS_A_TASK: usize = 1024;
const PATCHES_A_TASK: usize = 64;

/// How far ahead to look.
#[derive(Clone, Copy)]
pub struct Horizon<'a> {
    /// The time that the bodies will still travel.
    pub travel: f64,
    /// The time over which their velocities may change.
    pub step: f64,
    /// A change of speed to allow for, beyond the usual, for each body. May be empty.
    pub boosts: &'a [f64],
    /// The temper to find patches with. Without it, their pairs give points like any other.
    pub patches: Option<Temper>,
}

impl Horizon<'_> {
    pub const NOW: Self =
        Self { travel: 0.0, step: 0.0, boosts: &[], patches: Some(Temper::EXACT) };
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Mover {
    pub velocity: Vec3,
    pub spin: Vec3,
    /// Of its fastest point, at most.
    pub speed: f64,
    /// How far the body may stray from where its velocity takes it.
    pub slack: f64,
    /// The path length of any of the body's points, at most, over all searches so far.
    pub travelled: f64,
    /// The same by the end of this step.
    pub reach: f64,
    /// The position and orientation at the last search.
    last: (Vec3, [f64; 4]),
}

impl Mover {
    #[inline(always)]
    fn travel_to(&mut self, position: Vec3, orientation: [f64; 4], arm: f64) {
        let turn: f64 = (0..4).map(|i| (orientation[i] - self.last.1[i]).powi(2)).sum();
        self.travelled += (position - self.last.0).norm() + 2.0 * turn.sqrt() * arm;
        self.last = (position, orientation);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Detector {
    pub poses: Vec<Pose>,
    movers: Vec<Mover>,
    bounds: Vec<Bounds>,
    skins: Vec<PlacedSkin>,
    broad_phase: BroadPhase,
    tasks: Vec<Findings>,
}

impl Detector {
    /// How far a body could stray in the last search without outrunning its touches.
    pub fn slack(&self, body: usize) -> f64 {
        self.movers[body].slack
    }

    /// What the last search saw of the pairs that have patches.
    pub fn sightings(&self) -> impl Iterator<Item = &Sighting> {
        self.tasks.iter().flat_map(|task| &task.sightings)
    }

    /// Sets `touches` for the bodies at `motion`, continuing those of `before`.
    pub fn detect(
        &mut self,
        model: &Model,
        motion: &Motion<f64>,
        horizon: Horizon,
        before: &[Touch],
        touches: &mut Vec<Touch>,
    ) {
        self.survey(model, motion, horizon);
        self.broad_phase.update(model, &self.bounds);
        let Self { poses, movers, bounds, skins, broad_phase, tasks } = self;
        let search = PairSearch { model, motion, poses, movers, bounds, skins, horizon, before };
        let BroadPhase { pairs, clearances, .. } = broad_phase;
        let share =
            if model.has_patches || model.has_penalty { PATCHES_A_TASK } else { PAIRS_A_TASK };
        let parallel = pairs.len() >= 2 * share && rayon::current_num_threads() > 1;
        tasks
            .resize_with(if parallel { pairs.len().div_ceil(share) } else { 1 }, Findings::default);
        if parallel {
            let shares = pairs.par_chunks(share).zip(clearances.par_chunks_mut(share));
            tasks
                .par_iter_mut()
                .zip(shares)
                .for_each(|(task, (pairs, clearances))| search.run(pairs, clearances, task));
            touches.clear();
            tasks.iter().for_each(|task| touches.extend_from_slice(&task.touches));
        } else {
            search.run(pairs, clearances, &mut tasks[0]);
            std::mem::swap(touches, &mut tasks[0].touches);
        }
        link(model, before, touches);
    }

    /// The touches of one ordered pair with a gap under `margin`, whatever the velocities.
    pub fn touches_within(
        &mut self,
        model: &Model,
        motion: &Motion<f64>,
        pair: [u32; 2],
        margin: f64,
        patches: Option<Temper>,
    ) -> Vec<Touch> {
        let horizon = Horizon { patches, ..Horizon::NOW };
        self.survey(model, motion, horizon);
        let (Self { poses, movers, bounds, skins, .. }, mut found) = (self, Findings::default());
        PairSearch { model, motion, poses, movers, bounds, skins, horizon, before: &[] }
            .pair(pair, margin, &mut found);
        found.touches
    }

    #[inline(always)]
    fn survey(
        &mut self,
        model: &Model,
        motion: &Motion<f64>,
        Horizon { travel, step, boosts, patches }: Horizon,
    ) {
        motion.place(model, &mut self.poses);
        // A patch is looked for along the whole stage, also behind bodies that are at its end.
        let swept = if model.has_patches && patches.is_some() { step.max(travel) } else { travel };

        let first_time = self.movers.is_empty();
        self.movers.resize(model.bodies.len(), Mover::default());
        self.skins.resize_with(model.bodies.len(), PlacedSkin::default);
        self.bounds.resize(model.bodies.len(), Bounds::EVERYTHING);
        for (index, (body, values)) in model.bodies.iter().zip(&model.parameters.bodies).enumerate()
        {
            if body.kind == BodyKind::Static && !first_time {
                continue;
            }
            let (velocities, mover) =
                (&motion.velocities[body.nodes.clone()], &mut self.movers[index]);
            let (speed, unsteady, bounds) = if body.kind == BodyKind::Soft {
                let speed =
                    velocities.iter().fold(0.0, |most, v| v.norm_squared().at_least(most)).sqrt();
                (
                    speed,
                    2.0,
                    Bounds::of_points(motion.positions[body.nodes.clone()].iter().copied()),
                )
            } else {
                (mover.velocity, mover.spin) = (velocities[0], velocities[1]);
                let speed = mover.velocity.norm() + mover.spin.norm() * body.arm;
                (speed, 0.5, Bounds::of_parts(&values.parts, &self.poses[index]))
            };
            if body.kind.is_dynamic() {
                let falling = model.parameters.free_acceleration(index).norm();
                let change = unsteady * speed + step * falling + boosts.get(index).unwrap_or(&0.0);
                mover.slack = SKIN * body.thickness + step * change;
                if model.settings.is_static() {
                    // A static stage is far longer than any fall in it.
                    let boosted = step * (2.0 * speed + boosts.get(index).unwrap_or(&0.0));
                    mover.slack = mover.slack.min(0.5 * body.thickness + boosted);
                }
            }
            if let Some(skin) = &body.skin {
                skin.place(&motion.positions[body.nodes.clone()], &mut self.skins[index]);
            }
            (mover.speed, self.bounds[index]) =
                (speed, bounds.grown(swept * speed + mover.slack + body.halo));
            mover.reach = match body.kind {
                BodyKind::Static => 0.0,
                BodyKind::Rigid if model.bodies.len() > ALWAYS_LISTED => {
                    mover.travel_to(
                        self.poses[index].origin,
                        motion.orientations[index].to_array(),
                        body.arm,
                    );
                    mover.travelled + swept * speed + mover.slack
                }
                _ => f64::INFINITY,
            };
        }
    }
}
