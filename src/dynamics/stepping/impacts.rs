//! Looks ahead for impacts, so that an error-controlled step ends where one starts or ends, and
//! sets the [`clocks`](crate::dynamics::stepping::clocks) by them.

use super::clocks::Clocks;
use super::control::LiveImpact;
use crate::contact::{ContactModel, NormalLaw};
use crate::dynamics::collision::Horizon;
use crate::dynamics::collision::touch::Touch;
use crate::dynamics::model::joints::DriveParameters;
use crate::dynamics::model::parameters::Parameters;
use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::stage::StageSolver;
use crate::dynamics::stage::sites::PairSites;
use crate::dynamics::stage::terms::{StageContext, StageNumbers};
use crate::dynamics::state::{Motion, State, pair_ranges};
use crate::math::{Dual, Real, Scalar, Vec3};

/// After this many times the time to stop, a pair that still touches is resting.
const IMPACT_SPAN: f64 = 30.0;

#[derive(Clone, Debug, Default)]
pub struct Lookout {
    touches: Vec<Touch>,
    landings: Vec<Landing>,
    halts: Vec<Halt>,
}

/// A touch that is about to close.
#[derive(Clone, Copy, Debug)]
struct Landing {
    touch: usize,
    /// From now.
    time: f64,
    speed: f64,
    gentle: bool,
    /// The time in which the contact would stop the body.
    stopping: f64,
}

/// A sliding touch whose slip is about to pass through zero, where friction jumps.
#[derive(Clone, Copy, Debug)]
struct Halt {
    touch: usize,
    /// From now.
    time: f64,
    /// The slip's direction, over the rate at which it slows.
    weight: Vec3,
}

/// The speed under which a body counts as slow: a tenth of that of a fall through its own thickness.
pub fn slow_speed(model: &Model, body: usize, peak_speed: f64) -> f64 {
    (0.1 * (model.parameters.free_acceleration(body).norm() * model.bodies[body].thickness).sqrt())
        .max(1e-3 * peak_speed)
}

/// The size of a vibration or a bounce that is not worth following.
pub fn negligible_distance(model: &Model, body: usize, accuracy: f64) -> f64 {
    10.0 * accuracy * model.bodies[body].thickness
}

/// The length of the step that holds an impact which takes no time.
pub fn impact_step(model: &Model, accuracy: f64) -> f64 {
    10.0 * accuracy * model.settings.step
}

/// The step towards such an impact, which is `time` ahead: to just short of it, or over it.
fn approach(time: f64, sudden: f64) -> f64 {
    if time < 0.5 * sudden { sudden } else { time - (0.25 * sudden).max(0.01 * time) }
}

/// Where a joint's force is about to jump: a limit that it is not at, or the target of an exact drive that
/// lags. Returns the way there, and the rate at which that is covered.
fn next_stops<T: Real>(
    model: &Model,
    parameters: &Parameters<T>,
    motion: &Motion<T>,
    joint: usize,
    time: f64,
) -> [Option<(T, f64)>; 2] {
    let (values, memory) = (&parameters.joints[joint], &motion.joints[joint]);
    let limits = values.limits.filter(|_| memory.limit.value() == 0.0);
    let lags = |drive: &&DriveParameters<T>| {
        drive.gains.is_none()
            && drive.max_force.is_some_and(|most| memory.drive.value().abs() > 0.999 * most.value())
    };
    let drive = values.drive.as_ref().filter(lags);
    if limits.is_none() && drive.is_none() {
        return [None; 2];
    }
    let now = model.joint_state(parameters, motion, joint);
    let (at, rate) = (now.coordinates[0], now.rates[0].value());
    let target = drive
        .map(|drive| drive.target(time))
        .map(|(target, pace)| (target - at, rate - pace.value()));
    [
        limits.map(|limits| (limits[usize::from(rate > 0.0)] - at, rate)),
        target.filter(|(way, rate)| way.value() * rate > 0.0),
    ]
}

/// The longest step that passes over no such stop. One that is about to be reached sets its island's clocks.
fn time_stops(
    model: &Model,
    solver: &StageSolver,
    state: &mut State,
    step: f64,
    sudden: f64,
) -> f64 {
    let mut longest = step;
    for (joint, layout) in model.joints.iter().enumerate() {
        for (kind, stop) in next_stops(model, &model.parameters, &state.motion, joint, state.time)
            .into_iter()
            .enumerate()
        {
            let Some((way, rate)) =
                stop.filter(|(way, rate)| model.is_brisk(joint, *rate) && way / rate < 1.5 * step)
            else {
                continue;
            };
            let time = (way / rate).max(0.0);
            longest = longest.min(approach(time, sudden));
            if let Some(body) = layout.moving(model).next().filter(|_| time < sudden) {
                let delays =
                    state.tangents.iter().zip(&model.tangents).map(|(motion, parameters)| {
                        let way = next_stops(model, parameters, motion, joint, state.time)[kind]
                            .map_or(Dual::zero(), |stop| stop.0);
                        (way - way.value) * rate.recip()
                    });
                let delays: Vec<_> = delays.collect();
                set_clocks(solver, state, [body as u32; 2], &delays);
            }
        }
    }
    longest
}

impl Lookout {
    /// Shortens `step` to end at the next impact or release, and records the impacts at hand.
    ///
    /// A `settling` step passes over gentle impacts.
    pub fn plan(
        &mut self,
        model: &Model,
        solver: &mut StageSolver,
        state: &mut State,
        step: f64,
        accuracy: f64,
        settling: bool,
    ) -> f64 {
        let horizon = Horizon { travel: step, step, patches: None, ..Horizon::NOW };
        solver.detector.detect(model, &state.motion, horizon, &state.touches, &mut self.touches);
        solver.islands.update(model, &self.touches);
        let first_nodes = &solver.islands.first_nodes;
        let context = StageContext {
            step,
            lead: 0.0,
            ..StageContext::still(model, &self.touches, first_nodes)
        };
        let (motion, poses) = (&state.motion, &solver.detector.poses);
        let numbers = StageNumbers {
            parameters: &model.parameters,
            base: motion,
            ahead: motion,
            poses,
            delays: &[],
        };

        self.landings.clear();
        self.halts.clear();
        let mut limit = step;
        for range in pair_ranges(&self.touches) {
            let bodies = self.touches[range.start].bodies;
            let pair = PairSites::new(&context, &numbers, bodies, None);
            let [a, b] = bodies.map(|body| body as usize);
            let slow = 0.1 * slow_speed(model, a, state.control.peak_speed);
            let soft = model.bodies[a].kind == BodyKind::Soft;
            let (law, sudden) = (&*pair.law, impact_step(model, accuracy));
            // Vertices and samples land one by one; the first makes the impact.
            let gradual = soft || law.model == ContactModel::Penalty;
            let has_friction = law.friction.coefficient > 0.0;
            // The points of a pair with a patch only tell where that starts and ends.
            let in_patch = law.makes_patches() && state.presses(bodies);
            let quiet = gradual && state.presses(bodies);
            for index in range {
                let touch = &self.touches[index];
                if !touch.last_force(motion).vanishes()
                    || (in_patch && touch.at.depth > -bulge(model, touch))
                {
                    // The force has a kink at release, which a step should not straddle.
                    let release = touch.at.depth / -touch.rate;
                    if !gradual
                        && !in_patch
                        && !settling
                        && touch.rate < -slow
                        && release > 0.03 * step
                    {
                        limit = limit.min(0.99 * release);
                    }
                    if !soft && has_friction && !state.tangents.is_empty() {
                        let slip = pair
                            .velocity(touch, touch.at.point, &motion.velocities)
                            .across(touch.at.normal);
                        let slowing =
                            -pair.velocity(touch, touch.at.point, &state.accelerations).dot(slip);
                        // A stuck touch has a slip of the order of the allowed error.
                        if slip.norm() > 1e3 * accuracy * slow && slowing > 0.0 {
                            let (time, weight) =
                                (slip.norm_squared() / slowing, slip * slowing.recip());
                            self.halts.push(Halt { touch: index, time, weight });
                        }
                    }
                    continue;
                }
                let closing = -pair
                    .velocity(touch, touch.at.point, &state.accelerations)
                    .dot(touch.at.normal);
                let gap = (-touch.at.depth).max(0.0);
                let speed = (touch.rate * touch.rate + 2.0 * closing * gap).sqrt();
                let pull = model.parameters.free_acceleration(a).dot(touch.at.normal).abs();
                let gentle = speed * speed < 2.0 * pull * negligible_distance(model, a, accuracy);
                if !(speed > slow && speed + touch.rate > 0.0) || (settling && gentle) {
                    continue;
                }
                let time = 2.0 * gap / (speed + touch.rate);
                if quiet {
                    limit = limit.min(time + 0.5 * model.bodies[b].thickness / speed);
                    continue;
                }
                let stopping = if law.model == ContactModel::Ideal {
                    limit = limit.min(approach(time, sudden));
                    sudden
                } else {
                    let stopping = spring_of(model, &pair, touch)
                        .stopping_depth(moving_mass(model, touch), speed)
                        / speed;
                    let resolving = accuracy.sqrt() * stopping;
                    // Stopping just short leaves room for the prediction's error.
                    let arrived = time < 0.05 * resolving;
                    limit = limit.min(if arrived {
                        resolving
                    } else {
                        time - (0.01 * resolving).max(0.01 * time)
                    });
                    stopping
                };
                self.landings.push(Landing { touch: index, time, speed, gentle, stopping });
            }
        }
        limit = limit.min(time_stops(model, solver, state, step, impact_step(model, accuracy)));
        self.landings.retain(|landing| landing.time < 1.5 * limit);
        self.halts.retain(|halt| halt.time < 1.5 * limit);
        self.time_halts(&context, solver, state);
        self.record(&context, solver, state);
        limit
    }

    /// Drops the impacts that are over, adds those about to start, and sets their islands' clocks.
    fn record(&self, context: &StageContext, solver: &StageSolver, state: &mut State) {
        let mut impacts = std::mem::take(&mut state.control.impacts);
        impacts.retain(|impact| state.time < impact.until && state.presses(impact.bodies));
        let bodies_of = |landing: &Landing| self.touches[landing.touch].bodies;
        for landings in self.landings.chunk_by(|a, b| bodies_of(a) == bodies_of(b)) {
            let (bodies, first) = (bodies_of(&landings[0]), landings[0]);
            let delays = mean_delays(context, state, bodies, landings, |pair, _, landing| {
                pair.measure(&self.touches[landing.touch]).0.depth * -landing.speed.recip()
            });
            set_clocks(solver, state, bodies, &delays);

            let ongoing = impacts
                .iter()
                .position(|impact| impact.bodies == bodies)
                .map(|at| impacts.remove(at));
            // Gentle landings do not keep a hard impact going, or a rocking body would never settle.
            let hard = ongoing
                .as_ref()
                .filter(|impact| !impact.gentle && landings.iter().all(|one| one.gentle));
            let until = hard
                .map_or(state.time + first.time + IMPACT_SPAN * first.stopping, |impact| {
                    impact.until
                });
            let so_far = ongoing.map_or((0.0, true), |impact| (impact.speed, impact.gentle));
            let (speed, gentle) = landings
                .iter()
                .fold(so_far, |all, one| (all.0.max(one.speed), all.1 && one.gentle));
            impacts.push(LiveImpact { bodies, speed, gentle, until, delays });
        }
        state.control.impacts = impacts;
    }

    /// Sets the clocks by each halt. Friction's jump then comes at the same moment
    /// whatever the parameters are, and no step can pass over its derivative.
    fn time_halts(&self, context: &StageContext, solver: &StageSolver, state: &mut State) {
        if self.halts.is_empty() {
            return;
        }
        // Measured on the present clocks, or the small change would drown in a stiff impact's derivatives.
        let mut aligned = state.clone();
        Clocks { model: context.model, control: &state.control }.align(&mut aligned, 1.0);
        let bodies_of = |halt: &Halt| self.touches[halt.touch].bodies;
        for halts in self.halts.chunk_by(|a, b| bodies_of(a) == bodies_of(b)) {
            let bodies = bodies_of(&halts[0]);
            let mut delays = mean_delays(context, &aligned, bodies, halts, |pair, motion, halt| {
                let touch = &self.touches[halt.touch];
                pair.velocity(touch, pair.measure(touch).0.point, &motion.velocities)
                    .dot(Vec3::of(halt.weight))
            });
            for (delay, clocks) in delays.iter_mut().zip(&aligned.control.delays) {
                *delay += clocks[bodies[0] as usize];
            }
            set_clocks(solver, state, bodies, &delays);
            if let Some(impact) =
                state.control.impacts.iter_mut().find(|impact| impact.bodies == bodies)
            {
                impact.delays = delays;
            }
        }
    }
}

/// For each group of tangents, the mean derivative of the time to each of a pair's events.
fn mean_delays<E>(
    context: &StageContext,
    state: &State,
    bodies: [u32; 2],
    events: &[E],
    time_to: impl Fn(&PairSites<Dual>, &Motion<Dual>, &E) -> Dual,
) -> Vec<Dual> {
    let delays = state.tangents.iter().zip(&context.model.tangents).map(|(motion, parameters)| {
        let mut poses = Vec::new();
        motion.place(context.model, &mut poses);
        let numbers =
            StageNumbers { parameters, base: motion, ahead: motion, poses: &poses, delays: &[] };
        let pair = PairSites::new(context, &numbers, bodies, None);
        let sum =
            events.iter().fold(Dual::zero(), |sum, event| sum + time_to(&pair, motion, event));
        (sum - sum.value) * (events.len() as f64).recip()
    });
    delays.collect()
}

/// Sets the clock of every body in a pair's island.
fn set_clocks(solver: &StageSolver, state: &mut State, bodies: [u32; 2], delays: &[Dual]) {
    for (clocks, delay) in state.control.delays.iter_mut().zip(delays) {
        solver.islands.of(bodies[0] as usize).bodies.iter().for_each(|&body| clocks[body] = *delay);
    }
}

/// How far the facets of a touch's two parts stand out from their true surfaces.
fn bulge(model: &Model, touch: &Touch) -> f64 {
    let part = |side: usize| {
        &model.parameters.bodies[touch.bodies[side] as usize].parts[usize::from(touch.parts[side])]
    };
    part(0).shape.bulge + part(1).shape.bulge
}

/// About how the force at a touch grows with depth. A patch's does as a ball's, π E x².
pub fn spring_of(model: &Model, pair: &PairSites<f64>, touch: &Touch) -> NormalLaw {
    let law = &*pair.law;
    if law.model == ContactModel::Regularized {
        // It adds to the body's inertia too, so that its frequency is √k or, if it is overdamped, b.
        let [stiffness, damping] = law.constraint.gains(model.settings.shortest_time_constant());
        return NormalLaw::spring(pair.mass * stiffness.max(0.25 * damping * damping), 1.0);
    }
    if !law.makes_patches() {
        return pair.site(touch, &touch.at, 1.0).0.law;
    }
    let moduli = (0..2).filter_map(|side| {
        let body = &model.parameters.bodies[touch.bodies[side] as usize];
        law.modulus_of(&body.law, &body.parts[usize::from(touch.parts[side])].shape)
    });
    let stiffness = std::f64::consts::PI / moduli.map(f64::recip).sum::<f64>();
    let extra = if law.model == ContactModel::Volume { law.normal.exponent - 1.0 } else { 0.0 };
    NormalLaw::spring(stiffness * model.units.millimetre().powf(-extra), 2.0 + extra)
}

/// The reduced mass of the two things that meet at a touch.
pub fn moving_mass(model: &Model, touch: &Touch) -> f64 {
    let [a, b] = [0, 1].map(|side| {
        let body = &model.parameters.bodies[touch.bodies[side] as usize];
        body.soft.as_ref().map_or(body.mass, |soft| {
            soft.masses[touch.carrier(model, &model.parameters.start, side).0[0] as usize]
        })
    });
    if b > 0.0 { a * b / (a + b) } else { a }
}
