//! One backward-Euler minimisation of the whole scene.

pub mod constraints;
#[cfg(test)]
mod derivative_tests;
pub mod fixed_point;
pub mod island;
pub mod islands;
pub mod joint_rows;
pub mod passes;
pub mod restraint;
pub mod sites;
pub mod tangents;
pub mod terms;

use rayon::prelude::*;

use self::island::Island;
use self::islands::{Islands, Members};
use self::passes::{Passes, Verdict};
use self::restraint::Restraint;
use self::tangents::Tangents;
use self::terms::{StageContext, StageNumbers};
use crate::dynamics::collision::touch::Touch;
use crate::dynamics::collision::{Detector, Horizon};
use crate::dynamics::model::joints::{JointMemory, remember};
use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::results::ledger::applied_work;
use crate::dynamics::state::{Inputs, Motion, State};
use crate::dynamics::stepping::clocks::Clocks;
use crate::dynamics::stepping::controlled::rms_speed;
use crate::energy::Flow;
use crate::math::{Dual, Pose, Real, Vec3, vectorised};

/// Islands go to other threads when, the largest aside, they have this many nodes and touches.
const PARALLEL_WORK: usize = 200;
/// A body may outrun its touches by this share of its thickness before the stage is redone.
const OVERRUN: f64 = 0.5;

/// The bodies of an island that could not be solved.
pub type Unsolved = Vec<usize>;

/// What a stage asks of joints and of `ideal` contact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    /// That they hold at its end.
    Positions,
    /// That they hold as far again beyond its end.
    Midpoint,
    /// That those which are closed do not move at its end.
    Rates,
    /// The positions after an impact within it, and the velocities.
    Landing,
    Rebound,
    /// That their rates do not change, which gives their forces.
    Instant,
    /// At a start: that they hold, and that the joints do not move. Neither takes any time.
    Assembly,
    Alignment,
    /// Nothing: contacts are only read.
    Still,
}

impl Aim {
    #[inline(always)]
    pub fn holds_rates(self) -> bool {
        matches!(self, Self::Rates | Self::Rebound | Self::Instant | Self::Alignment)
    }

    #[inline(always)]
    pub fn reach(self) -> f64 {
        if self == Self::Midpoint { 2.0 } else { 1.0 }
    }

    pub fn takes_no_time(self) -> bool {
        matches!(self, Self::Assembly | Self::Alignment)
    }
}

#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub model: &'a Model,
    pub step: f64,
    /// The time at its end.
    pub end: f64,
    pub aim: Aim,
    pub base: &'a State,
    /// A prediction of the stage's end, at which to take the geometry. Without one it is the base's.
    pub ahead: Option<&'a State>,
    pub inputs: &'a Inputs,
    pub passes: Passes,
}

#[derive(Clone, Debug, Default)]
pub struct StageSolver {
    pub detector: Detector,
    pub islands: Islands,
    pub restraint: Restraint,
    pub iterations: u64,
    pub workspaces: Vec<Island>,
    /// The energy that left and entered in the last stage.
    pub flow: Flow,
    /// Set when a stage finds `ideal` contact or a joint's limit hit at speed.
    pub struck: bool,
    /// Whether the step is part of one that could not be solved whole.
    pub is_retry: bool,
    /// Whether shorter steps have not helped, so that passes go on to their limit and friction may give way.
    pub last_resort: bool,
    /// Whether it has.
    pub jammed: bool,
    /// Whether the last stage left `ideal` contact open or overlapping, and a body of it.
    unmet: Option<usize>,
    boosts: Vec<f64>,
    dual_poses: Vec<Vec<Pose<Dual>>>,
}

impl<'a> Stage<'a> {
    fn lead(&self) -> f64 {
        if self.ahead.is_some() { self.step } else { 0.0 }
    }

    fn context(
        &self,
        islands: &'a Islands,
        next: &'a State,
        last_resort: bool,
    ) -> StageContext<'a> {
        let (Self { model, step, end, aim, inputs, .. }, first_nodes) =
            (*self, &islands.first_nodes);
        StageContext {
            model,
            step,
            lead: self.lead(),
            touches: &next.touches,
            first_nodes,
            end,
            aim,
            inputs,
            firming: self.passes.firming(),
            last_resort,
        }
    }
}

/// Runs `work` on every island, in parallel where that pays, and names the first that failed.
#[inline(always)]
fn each_island(
    workspaces: &mut [Island],
    islands: &[Members],
    touches: usize,
    work: impl Fn(&mut Island, &Members) + Sync,
) -> Result<(), Unsolved> {
    let others = || {
        let largest: usize = islands[0].pairs.iter().map(|pair| pair.len()).sum();
        islands[1..].iter().map(|members| members.nodes).sum::<usize>() + touches - largest
    };
    if islands.len() > 1 && others() >= PARALLEL_WORK && rayon::current_num_threads() > 1 {
        workspaces.par_iter_mut().zip(islands).for_each(|(island, members)| work(island, members));
    } else {
        workspaces.iter_mut().zip(islands).for_each(|(island, members)| work(island, members));
    }
    let failed = workspaces.iter().zip(islands).find(|(island, _)| !island.converged);
    failed.map_or(Ok(()), |(_, members)| Err(members.bodies.clone()))
}

/// Visits an island's nodes as (index in the model, index in the island).
#[inline(always)]
fn each_node(model: &Model, members: &Members, mut visit: impl FnMut(usize, usize)) {
    let mut local = 0;
    for &body in &members.bodies {
        for node in model.bodies[body].nodes.clone() {
            visit(node, local);
            local += 1;
        }
    }
}

/// Carries the scripted bodies' velocities over, and moves every body to the stage's end.
#[inline(always)]
fn conclude<T: Real>(stage: &Stage, base: &Motion<T>, next: &mut Motion<T>) {
    for body in stage.model.bodies.iter().filter(|body| body.kind == BodyKind::Scripted) {
        next.velocities[body.nodes.clone()].copy_from_slice(&base.velocities[body.nodes.clone()]);
    }
    next.advance_from(base, stage.model, stage.step);
}

impl StageSolver {
    /// Sets the values of `next` to the stage's solution.
    pub fn solve(&mut self, stage: &Stage, next: &mut State) -> Result<(), Unsolved> {
        let (Stage { model, step, base, .. }, ahead) =
            (*stage, &stage.ahead.unwrap_or(stage.base).motion);
        let accelerations =
            &stage.ahead.filter(|_| !stage.passes.is_first()).unwrap_or(base).accelerations;
        self.boosts.clear();
        if matches!(stage.aim, Aim::Landing | Aim::Rebound) {
            // A body that has bounced is slower, and clear of what it hit.
            let speed =
                |body: usize| 2.0 * rms_speed(model, body, |node| base.motion.velocities[node]);
            self.boosts.extend((0..model.bodies.len()).map(speed));
        }
        loop {
            let horizon = Horizon {
                travel: step - stage.lead(),
                step,
                boosts: &self.boosts,
                patches: Some(stage.passes.temper()),
            };
            self.detector.detect(model, ahead, horizon, &base.touches, &mut next.touches);
            self.islands.update(model, &next.touches);
            let islands = self.islands.all();
            if self.workspaces.len() < islands.len() {
                self.workspaces.resize_with(islands.len(), Island::default);
            }
            let context = stage.context(&self.islands, next, self.last_resort);
            let poses = &self.detector.poses;
            let numbers = StageNumbers {
                parameters: &model.parameters,
                base: &base.motion,
                ahead,
                poses,
                delays: &[],
            };
            let outcome = each_island(
                &mut self.workspaces,
                islands,
                next.touches.len(),
                |island, members| {
                    island.solve(&context, &numbers, members, accelerations);
                },
            );
            for (island, members) in self.workspaces.iter().zip(islands) {
                self.iterations += island.newton.iterations as u64;
                self.jammed |= island.converged && island.contacts.has_given_way();
                each_node(model, members, |node, local| {
                    next.motion.velocities[node] = island.velocities[local];
                    next.accelerations[node] =
                        (island.velocities[local] - base.motion.velocities[node]) * step.recip();
                });
            }
            outcome?;
            if !self.widen(stage, ahead, &next.motion) {
                break;
            }
        }

        next.motion.forces.resize(next.touches.len(), Vec3::zero());
        self.flow = Flow { work: applied_work(stage, &next.motion), ..Flow::default() };
        for (island, members) in self.workspaces.iter().zip(self.islands.all()) {
            self.flow.add(1.0, island.flow);
            for (local, &joint) in members.joints.iter().enumerate() {
                let before = &base.motion.joints[joint];
                next.motion.joints[joint] = remember(island.joints(), local, before, step);
                // Backward Euler needs no step of its own for a limit.
                if before.limit == 0.0
                    && next.motion.joints[joint].limit != 0.0
                    && !model.settings.is_plain_euler()
                {
                    self.struck |= model.is_brisk(
                        joint,
                        model.joint_state(&model.parameters, &base.motion, joint).rates[0],
                    );
                }
            }
            let mut site = 0;
            for range in &members.pairs {
                for touch in range.clone() {
                    let Touch { at, unresisted, .. } = &mut next.touches[touch];
                    (next.motion.forces[touch], at.depth) = island.contacts.outcome(site);
                    *unresisted = island.unresisted_slip(site);
                    site += 1;
                }
            }
        }
        self.unmet = None;
        for (island, members) in
            self.workspaces.iter().zip(self.islands.all()).filter(|_| model.has_constraints)
        {
            for (touch, shift) in members.pairs.iter().cloned().flatten().zip(&island.shifts) {
                let (struck, met) = shift.undo(stage, next, touch);
                self.struck |= struck;
                self.unmet = self.unmet.or((!met).then_some(members.bodies[0]));
            }
        }
        conclude(stage, &base.motion, &mut next.motion);
        Ok(())
    }

    /// The next pass of a stage that this solver has just solved, if its patches or its `ideal` contact need one.
    #[inline]
    pub fn next_pass(&self, stage: &Stage, solved: &State) -> Result<Option<Passes>, Unsolved> {
        if let Some(body) = self.unmet {
            // From there the next pass could find the body beyond what it touches.
            let is_lost = !self.last_resort
                && !stage.model.settings.is_static()
                && stage.aim != Aim::Assembly
                && solved.turns_far_in_touch(stage.model, stage.step);
            return stage
                .passes
                .again()
                .filter(|_| !is_lost)
                .map(Some)
                .ok_or_else(|| self.islands.of(body).bodies.clone());
        }
        if !stage.model.has_patches {
            return Ok(None);
        }
        let (mut passes, motions) =
            (stage.passes, [&stage.ahead.unwrap_or(stage.base).motion, &solved.motion]);
        match passes.judge(
            stage.model,
            self.detector.sightings(),
            motions,
            stage.step,
            self.last_resort,
        ) {
            Verdict::Stands => Ok(None),
            Verdict::Again => Ok(Some(passes)),
            Verdict::Fails(body) => Err(self.islands.of(body).bodies.clone()),
        }
    }

    /// Whether a body was pushed so hard that it could have passed through something unseen. If so,
    /// the next search allows for that.
    #[inline(always)]
    fn widen(&mut self, stage: &Stage, expected: &Motion<f64>, solved: &Motion<f64>) -> bool {
        let mut widened = false;
        for (index, body) in
            stage.model.bodies.iter().enumerate().filter(|(_, body)| body.kind.is_dynamic())
        {
            let change =
                |node: usize| (solved.velocities[node] - expected.velocities[node]).norm_squared();
            let (change, overrun) = if body.kind == BodyKind::Soft {
                (body.nodes.clone().map(change).fold(0.0, f64::max), 0.0)
            } else {
                let turning = change(body.nodes.start + 1) * body.arm * body.arm;
                (change(body.nodes.start) + turning, OVERRUN * body.thickness)
            };
            let allowed = (self.detector.slack(index) + overrun) / stage.step;
            if change > allowed * allowed {
                self.boosts.resize(stage.model.bodies.len(), 0.0);
                self.boosts[index] = 2.0 * change.sqrt();
                widened = true;
            }
        }
        widened
    }

    /// Sets the tangents of `next`, which this solver has just solved.
    pub fn differentiate(
        &mut self,
        stage: &Stage,
        next: &mut State,
        clocks: Option<&Clocks>,
    ) -> Result<(), Unsolved> {
        let (Stage { model, base, .. }, ahead) =
            (*stage, &stage.ahead.unwrap_or(stage.base).tangents);
        if ahead.is_empty() {
            return Ok(());
        }
        self.dual_poses.resize_with(ahead.len(), Vec::new);
        vectorised(
            #[inline(always)]
            || {
                for (motion, poses) in ahead.iter().zip(&mut self.dual_poses) {
                    motion.place(model, poses);
                }
            },
        );
        let (context, islands) =
            (stage.context(&self.islands, next, self.last_resort), self.islands.all());
        each_island(&mut self.workspaces, islands, next.touches.len(), |island, members| {
            let groups = (0..ahead.len()).map(|group| StageNumbers {
                parameters: &model.tangents[group],
                base: &base.tangents[group],
                ahead: &ahead[group],
                poses: &self.dual_poses[group],
                delays: clocks.map_or(&[], |clocks| &clocks.control.delays[group]),
            });
            island.differentiate(&context, groups, members, next, clocks);
        })?;

        let values = &next.motion;
        vectorised(
            #[inline(always)]
            || {
                for (group, tangent) in next.tangents.iter_mut().enumerate() {
                    tangent.forces.clear();
                    tangent.forces.extend(values.forces.iter().map(|force| Vec3::of(*force)));
                    for (island, members) in self.workspaces.iter().zip(islands) {
                        let Tangents { changes, forces, rows, .. } = &island.tangents[group];
                        for (joint, &index) in island.joints().joints.iter().zip(&members.joints) {
                            let memory = &mut tangent.joints[index];
                            *memory = JointMemory::unloaded(
                                values.joints[index].angle,
                                values.joints[index].boost,
                            );
                            for row in joint.rows.clone() {
                                let (row, derivatives) =
                                    (&island.joints().rows[row], rows[row].gradient);
                                memory.add(row, Dual::new(0.0, derivatives * stage.step.recip()));
                            }
                            let mut plain = values.joints[index];
                            memory
                                .numbers()
                                .zip(plain.numbers())
                                .for_each(|(dual, value)| dual.value = *value);
                        }
                        each_node(
                            model,
                            members,
                            #[inline(always)]
                            |node, local| {
                                tangent.velocities[node] =
                                    Vec3::from_parts(values.velocities[node], changes[local])
                            },
                        );
                        for (_, touch, force) in forces {
                            tangent.forces[*touch] =
                                Vec3::from_parts(values.forces[*touch], *force);
                        }
                    }
                    conclude(stage, &base.tangents[group], tangent);
                }
            },
        );
        Ok(())
    }
}
