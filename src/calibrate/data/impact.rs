//! Measures one impact by simulating it under error control.

use crate::dynamics::{BodyId, BodyKind, Model, Separation, Simulation};
use crate::error::{Error, Result, refuse};
use crate::math::{Dual, Real, Vec3};
use crate::scene::{ContactModel, Numbers, Scene};

/// An impact is awaited for the scene's duration, or for this many seconds if that is longer.
const PATIENCE: f64 = 10.0;

fn patience(scene: &Scene) -> f64 {
    scene.simulation.duration.max(PATIENCE * scene.units.time.in_si_unit())
}

/// What one impact was like.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impact<T = f64> {
    /// The normal speed at first touch, in m/s.
    pub speed: T,
    /// The normal speed at separation over that; zero if the body stays in touch.
    pub restitution: T,
    /// From first touch to separation, in seconds.
    pub contact_time: T,
    /// The deepest overlap, in metres.
    pub peak_depth: T,
}

/// Measures a body's first impact in the scene as written or, given a `speed`, head-on at that
/// speed without gravity. The impact is resolved, whatever the scene's `time_step`.
pub fn measure_impact(scene: &Scene, body: BodyId, speed: Option<f64>) -> Result<Impact> {
    let scene = resolved(scene)?;
    Ok(Trial::new(&scene, body, speed)?.measure(&scene, &[])?.0)
}

/// The scene with error-controlled steps.
pub fn resolved(scene: &Scene) -> Result<Scene> {
    let mut scene = scene.clone();
    if scene.simulation.accuracy.is_none() && scene.simulation.time_step.is_some() {
        scene.unset("simulation.time_step")?;
    }
    Ok(scene)
}

/// How to stage one impact.
pub(super) struct Trial {
    body: BodyId,
    pair: [u32; 2],
    /// The body's velocity in a head-on trial.
    velocity: Option<Vec3>,
}

impl Trial {
    pub fn new(scene: &Scene, body: BodyId, speed: Option<f64>) -> Result<Self> {
        let (mut simulation, name) = (scene.simulate()?, &scene[body].name);
        let (model, patience) = (simulation.model().clone(), patience(scene));
        if !model.kind(body).is_dynamic() {
            refuse!(
                "`{name}` is not moved by forces, so it has no restitution; name the body that bounces"
            );
        }
        let mut pairs: Vec<_> = model
            .bodies()
            .map(|other| {
                Model::ordered(|body| model.bodies[body].kind, [body.0 as u32, other.0 as u32])
            })
            .collect();
        pairs.retain(|pair| model.may_touch(*pair));
        let starts: Vec<_> = pairs
            .iter()
            .filter_map(|pair| Some((*pair, simulation.separation(*pair)?.0)))
            .collect();

        // A head-on trial needs no run to find its partner, if there is only one.
        while (speed.is_none() || pairs.len() > 1)
            && simulation.impact_of(body).is_none()
            && simulation.time() < patience
        {
            simulation.step()?;
        }
        let hit = simulation.impact_of(body);
        let Some(speed) = speed else {
            let missed = || {
                Error::Input(format!(
                    "`{name}` hits nothing in {patience} {}; drop it, or give the restitution a speed (E@SPEED)",
                    scene.units.time.symbol()
                ))
            };
            return Ok(Self { body, pair: hit.ok_or_else(missed)?, velocity: None });
        };
        let candidates = starts.iter().filter(|(pair, _)| hit.is_none_or(|hit| hit == *pair));
        let Some((pair, start)) = candidates.max_by(|a, b| a.1.depth.total_cmp(&b.1.depth)) else {
            refuse!("`{name}` faces nothing that it could hit");
        };
        let towards = if pair[0] as usize == body.0 { -speed } else { speed };
        Ok(Self { body, pair: *pair, velocity: Some(start.normal * towards) })
    }

    /// The scene with the body about to hit its partner, and nothing else acting.
    fn head_on(&self, scene: &Scene, velocity: Vec3) -> Result<Scene> {
        let mut scene = scene.clone();
        let dimension = scene.simulation.dimension.unwrap_or(3);
        let numbers = |v: Vec3| Some(Numbers::List(v.to_array()[..dimension].to_vec()));
        scene.simulation.gravity = numbers(Vec3::zero());
        for body in &mut scene.bodies {
            (body.velocity, body.angular_velocity, body.force, body.torque) =
                (None, None, None, None);
            body.path.truncate(1);
        }
        // Nothing else acts, and the body could not be moved if it were jointed.
        scene.joints.clear();
        let mut simulation = scene.simulate()?;
        let (model, origin) =
            (simulation.model().clone(), simulation.model().parameters.bodies[self.body.0].origin);
        let gap = simulation.separation(self.pair).map_or(0.0, |(start, _)| -start.depth);
        // Facets stand out from the true surfaces, which the gap is between.
        let parts =
            self.pair.iter().flat_map(|&body| &model.parameters.bodies[body as usize].parts);
        let bulge = parts.map(|part| part.shape.bulge).fold(0.0, f64::max);
        let approach = gap - 1e-3 * model.bodies[self.body.0].thickness - 2.0 * bulge;
        scene[self.body].position = numbers(origin + velocity * (approach / velocity.norm()));
        scene[self.body].velocity = numbers(velocity);
        for bystander in model.bodies().filter(|other| !self.pair.contains(&(other.0 as u32))) {
            for member in self
                .pair
                .map(|body| BodyId(body as usize))
                .into_iter()
                .filter(|body| model.kind(*body) != BodyKind::Static)
            {
                scene.pair_mut(member, bystander).collide = Some(false);
            }
        }
        Ok(scene)
    }

    /// The impact, and the same with each group of derivatives along `lanes`.
    pub fn measure(
        &self,
        scene: &Scene,
        lanes: &[Vec<&str>],
    ) -> Result<(Impact, Vec<Impact<Dual>>)> {
        let mut scene = self
            .velocity
            .map_or_else(|| Ok(scene.clone()), |velocity| self.head_on(scene, velocity))?;
        scene.simulation.output_interval = None;
        let samples = self.follow(Simulation::new(scene.build_along(lanes)?), patience(&scene))?;
        let values: Vec<_> = samples.iter().map(|sample| (sample.time, sample.value)).collect();
        let group = |group: usize| {
            analyse(&samples.iter().map(|s| (s.time, s.duals[group])).collect::<Vec<_>>())
        };
        let impacts = analyse(&values)
            .zip((0..samples.first().map_or(0, |sample| sample.duals.len())).map(group).collect());
        impacts.ok_or_else(|| {
            Error::OutOfReach(format!(
                "`{}` has no whole impact to measure; if it starts in overlap, move it clear or give the restitution a speed (E@SPEED)",
                scene[self.body].name
            ))
        })
    }

    /// The pair's separation at each step, until two steps after it parts or until it sinks again.
    fn follow(&self, mut simulation: Simulation, patience: f64) -> Result<Vec<Reading>> {
        let (mut samples, mut turned, mut apart) = (Vec::<Reading>::new(), false, 0);
        let model = simulation.model().clone();
        let sudden = model.law(&model.parameters, self.pair).model == ContactModel::Ideal;
        while simulation.time() < patience && apart < 2 {
            if let Some((value, duals)) = simulation.separation(self.pair) {
                if sudden && simulation.impact_of(self.body) == Some(self.pair) {
                    let before = samples.pop().into_iter();
                    return Ok(before
                        .chain([Reading { time: simulation.time(), value, duals }])
                        .collect());
                }
                let touched = samples.iter().rev().any(|sample| sample.value.depth > 0.0);
                if !touched && samples.len() > 2 {
                    samples.remove(0);
                }
                samples.push(Reading { time: simulation.time(), value, duals });
                if turned && value.rate > 0.0 && value.depth > 0.0 {
                    break;
                }
                turned |= touched && value.rate < 0.0;
                apart = if turned && value.depth < 0.0 { apart + 1 } else { 0 };
            }
            simulation.step()?;
        }
        Ok(samples)
    }
}

struct Reading {
    time: f64,
    value: Separation<f64>,
    duals: Vec<Separation<Dual>>,
}

type Timed<T> = (f64, Separation<T>);

/// The time and the speed at zero depth, from a sample in flight and the acceleration to its neighbour.
fn crossing<T: Real>((time, at): Timed<T>, neighbour: Option<&Timed<T>>) -> (T, T) {
    let free = neighbour.filter(|(_, other)| other.depth.value() <= 0.0);
    let acceleration =
        free.map_or(T::zero(), |(then, other)| (other.rate - at.rate) * (then - time).recip());
    let speed = (at.rate * at.rate - acceleration * at.depth * 2.0).at_least(T::of(1e-200)).sqrt();
    let mean_rate = (at.rate + speed * at.rate.value().signum()) * 0.5;
    (-at.depth / mean_rate + time, speed)
}

fn analyse<T: Real>(samples: &[Timed<T>]) -> Option<Impact<T>> {
    // An impact that takes no time lies within one very short step.
    if let [(_, before), (_, after)] = samples {
        let (speed, zero) = (before.rate, T::zero());
        return Some(Impact {
            speed,
            restitution: (-after.rate / speed).at_least(zero),
            contact_time: zero,
            peak_depth: zero,
        });
    }
    let from = |start: usize, test: fn(&Separation<T>) -> bool| {
        (start..samples.len()).find(|&i| test(&samples[i].1))
    };
    let touch = from(0, |at| at.depth.value() > 0.0)?;
    let (start, speed) =
        crossing(samples[touch.checked_sub(1)?], touch.checked_sub(2).map(|i| &samples[i]));

    let turn = from(touch, |at| at.rate.value() < 0.0)?;
    let ((before, closing), (after, opening)) = (samples[turn - 1], samples[turn]);
    let braking = (closing.rate - opening.rate) * (after - before).recip();
    let peak_depth = closing.depth + closing.rate * closing.rate * 0.5 / braking;

    let stays = (T::of(samples[samples.len() - 1].0), T::zero());
    let (end, rebound) = from(turn, |at| at.depth.value() < 0.0)
        .map_or(stays, |i| crossing(samples[i], samples.get(i + 1)));
    Some(Impact { speed, restitution: rebound / speed, contact_time: end - start, peak_depth })
}
