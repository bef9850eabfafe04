//! Static equilibrium, by pseudo-transient continuation.
//!
//! Each iteration is a backward-Euler stage from rest, and the stages grow ever longer. Inertia then
//! only keeps a move short: it brings bodies that are apart together, and leaves alone a direction in
//! which equilibrium is neutral. Sensitivities go through the same iterations, until they settle too.

use super::controlled::rms_speed;
use super::fixed::next_stop;
use super::stepper::{Course, Leg, Stepper};
use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::results::record::Record;
use crate::dynamics::stage::{Aim, Unsolved};
use crate::dynamics::state::State;
use crate::math::{Lanes, Scalar, TANGENTS, Vec3};

const MOST_ITERATIONS: usize = 5000;
/// Sensitivities that have not settled this many iterations after the bodies never will.
const MOST_FOR_TANGENTS: usize = 60;
/// The first stage's length, in seconds, and the factor by which the next is longer.
const FIRST_STAGE: f64 = 1e-3;
const GROWTH: f64 = 4.0;
/// In an iteration a rigid body turns by at most this angle, and one that is pressed slides by at
/// most this share of its thickness. Contact is linear over no more than that.
const LARGEST_TURN: f64 = 0.3;
const LONGEST_SLIDE: f64 = 0.5;
/// The last iteration moves no body by more than this share of its thickness.
const LAST_MOVE: f64 = 1e-5;
/// A body that has gone this many times its size is not coming to rest.
const LOST: f64 = 1e7;

/// Why there is no equilibrium.
pub enum Unbalanced {
    Unsolved(Unsolved),
    Moving(usize),
    /// The index of a path, any change of which would set a body moving.
    Marginal(usize),
}

/// The moves of one iteration: of the bodies in the first lane of the first list, then of each group of tangents.
type Moves = Vec<Vec<Vec3<Lanes>>>;

fn moves_of(state: &State, step: f64) -> Moves {
    let values = state.motion.velocities.iter().map(|v| Vec3::<Lanes>::of(*v * step)).collect();
    let tangents = state
        .tangents
        .iter()
        .map(|tangent| tangent.velocities.iter().map(|v| v.tangent_lanes().scaled(step)).collect());
    [values].into_iter().chain(tangents).collect()
}

/// Whether any of the moves turns back by half of the one before. The stiffness that comes from a
/// contact's turning lags by an iteration, so too long a stage overshoots.
fn swings(now: &Moves, before: &Moves) -> bool {
    now.iter().zip(before).any(|(now, before)| {
        let sum = |a: &[Vec3<Lanes>]| {
            a.iter().zip(before).fold(Lanes::zero(), |sum, (a, b)| sum + a.dot(*b))
        };
        Lanes::any(sum(now).below(sum(before) * -0.5))
    })
}

/// Whether one list of moves is under a tenth of what it was.
fn shrinks(now: &Moves, before: &Moves, list: usize) -> bool {
    let sum = |moves: &Moves| {
        moves.get(list).into_iter().flatten().fold(Lanes::zero(), |sum, v| sum + v.norm_squared())
    };
    !Lanes::any((sum(before) * 1e-2).below(sum(now)))
}

/// Whether a stage moved a body farther than its contacts can be trusted.
fn overreaches(model: &Model, next: &State, step: f64) -> bool {
    model.bodies.iter().enumerate().filter(|(_, body)| body.kind.is_dynamic()).any(
        |(index, body)| {
            let velocities = &next.motion.velocities;
            let turns = body.kind == BodyKind::Rigid
                && velocities[body.nodes.start + 1].norm() * step > LARGEST_TURN;
            let way = rms_speed(model, index, |node| velocities[node]) * step;
            turns || (way > LONGEST_SLIDE * body.thickness && next.is_pressed(index))
        },
    )
}

/// What an iteration tells.
#[derive(Default)]
struct Review {
    /// A body whose forces do not balance, and a path whose sensitivity has not settled.
    unbalanced: Option<usize>,
    marginal: Option<usize>,
    /// The most that a body moved, over its thickness.
    stride: f64,
}

impl Review {
    /// `scales` are the largest accelerations that each body has had, which this brings up to date.
    fn new(
        model: &Model,
        state: &State,
        moves: &Moves,
        step: f64,
        scales: &mut [f64],
    ) -> Result<Self, Unbalanced> {
        let (mut review, tolerance) =
            (Self::default(), model.settings.tolerance.unwrap_or_default());
        for (index, body) in
            model.bodies.iter().enumerate().filter(|(_, body)| body.kind.is_dynamic())
        {
            let way = |group: usize, lane: usize| {
                rms_speed(model, index, |node| moves[group][node].lane(lane))
            };
            let (size, node) = (body.size(), body.nodes.start);
            if (state.motion.positions[node] - model.parameters.start.positions[node]).max_abs()
                > LOST * size
            {
                return Err(Unbalanced::Moving(index));
            }
            // A move is the force that is out of balance, times h² over the mass.
            let falling = model.parameters.free_acceleration(index).norm();
            scales[index] = (way(0, 0) / (step * step)).max(scales[index]).max(falling);
            let allowed = (tolerance * scales[index] * step * step).max(1e-14 * size);
            let unsettled = |&path: &usize| {
                way(1 + path / TANGENTS, path % TANGENTS) * model.wrt_sizes[path] > allowed
            };
            review.unbalanced = review.unbalanced.or((way(0, 0) > allowed).then_some(index));
            review.marginal = review.marginal.or((0..model.wrt.len()).find(unsettled));
            review.stride = review.stride.max(way(0, 0) / body.thickness);
        }
        Ok(review)
    }
}

impl Stepper {
    /// Takes the state to equilibrium at each keyframe up to the time `end`, and at that time.
    pub fn balance_along(
        &mut self,
        course: &mut Course,
        state: &mut State,
        end: f64,
        record: &mut Record,
    ) -> Result<(), Unbalanced> {
        while state.time < end || !state.balanced {
            let before = state.clone();
            let outcome =
                self.balance(course, state, next_stop(course.model, state.time, end), record);
            // The iterations are no result, so a failure leaves the last equilibrium.
            outcome.inspect_err(|_| *state = before)?;
            state.balanced = true;
        }
        Ok(())
    }

    /// The same for one time, with paths and drives followed on the way there.
    fn balance(
        &mut self,
        course: &mut Course,
        state: &mut State,
        end: f64,
        record: &mut Record,
    ) -> Result<(), Unbalanced> {
        let (model, began) = (course.model, state.time);
        let first = FIRST_STAGE * model.units.time.in_si_unit();
        let (mut step, mut longest) = (state.stage_length.max(first), f64::INFINITY);
        let (mut stride, mut settled, mut before) = (end - began, 0, Moves::new());
        let (mut scales, mut restless) = (vec![0.0; model.bodies.len()], 0);
        for _ in 0..MOST_ITERATIONS {
            let reached =
                if state.time + stride > end - 1e-9 * stride { end } else { state.time + stride };
            let carried = reached > state.time;
            state.stop();
            if carried {
                state.drive_within(model, [state.time, reached], step);
            }
            let outcome =
                self.euler(course, state, Leg { step, end: reached, aim: Aim::Positions });
            if outcome.is_err() || overreaches(model, &self.next, step) {
                record.statistics.retried_steps += 1;
                (step, stride, longest) = (0.5 * step, 0.5 * stride, 0.5 * step);
                match outcome {
                    Err(bodies) if step < 1e-9 * first => return Err(Unbalanced::Unsolved(bodies)),
                    _ => continue,
                }
            }
            state.swap_solution(&mut self.next);
            state.time = reached;
            let moves = moves_of(state, step);
            let review = Review::new(model, state, &moves, step, &mut scales)?;
            restless = review.unbalanced.unwrap_or(restless);
            let at_rest = !carried && review.unbalanced.is_none() && review.stride < LAST_MOVE;
            settled = if at_rest { settled + 1 } else { 0 };
            match review.marginal {
                None if at_rest => {
                    state.stop();
                    state.stage_length = step / GROWTH;
                    record.observe(model, state, end - began);
                    return Ok(());
                }
                Some(path) if settled > MOST_FOR_TANGENTS => {
                    return Err(Unbalanced::Marginal(path));
                }
                _ => {}
            }
            // Longer stages than are needed would only magnify rounding where equilibrium is neutral.
            // And a body should not go much farther than its thickness, or than it last did.
            let growth = match review.unbalanced {
                _ if carried => 1.0,
                Some(_) if shrinks(&moves, &before, 0) => 1.0,
                Some(_) => (0.8 * LONGEST_SLIDE / review.stride).sqrt().clamp(1.5, GROWTH),
                None if !at_rest => GROWTH.recip(),
                None if (1..moves.len()).all(|group| shrinks(&moves, &before, group)) => 1.0,
                None => GROWTH,
            };
            longest = if swings(&moves, &before) { 0.5 * step } else { 1.5 * longest };
            step = (growth * step).min(longest).min(1e12 * first);
            (stride, before) = (2.0 * stride, moves);
        }
        Err(Unbalanced::Moving(restless))
    }
}
