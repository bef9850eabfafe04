//! Runs a random scene, and judges what it did.

use std::time::Instant;

use osculate::{BodyId, Error, Scene, Simulation};
use serde_json::Value;

/// A gain of under this share of the energy in play is let be.
const SLIGHT: f64 = 0.01;
/// How often in a run its energy is read.
const READINGS: f64 = 20.0;
/// A contact must stop a body if it can store this many times the energy in play.
const AMPLE: f64 = 100.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Sound,
    /// With a message, which is allowed to be rare.
    Stopped(Error),
    NotFinite,
    /// Still going when its time was up.
    Unfinished,
    Tunnelled(String),
    /// The shares of its energy that it gained, at ever shorter steps.
    Gained(Vec<f64>),
}

/// All that the bodies' motion and fall can put into a contact.
fn energy_in_play(start: &Simulation) -> f64 {
    start.ledger().kinetic + start.ledger().potential
}

/// The energy of a body's contact with the slab alone, when its origin is on the slab's top.
fn capacity(scene: &Scene, body: BodyId) -> f64 {
    if let Some(&[constant, ratio]) = scene.contact.solref.as_ref().map(|solref| solref.as_slice())
    {
        // `regularized` contact sets an acceleration, whatever it stores: depth / (τ ζ)², with τ at least two steps.
        let constant = constant.max(2.0 * scene.simulation.time_step.unwrap_or(0.0));
        let [mass, depth] = [format!("{}.mass", scene[body].name), "slab.shape.size.z".into()]
            .map(|path| scene.get(&path).unwrap());
        return 0.5 * mass * (depth / (constant * ratio)).powi(2);
    }
    let mut alone = scene.clone();
    (alone.joints, alone.bodies) = (Vec::new(), vec![scene.bodies[0].clone()]);
    let body = alone.add(scene[body].clone());
    // `ideal` contact cannot be probed, and yields to nothing.
    alone
        .build()
        .and_then(|model| model.probe(body, [0.0; 3]))
        .map_or(f64::INFINITY, |probe| probe.energy)
}

/// The largest share of its energy that a run gains, or what else went wrong.
fn follow(scene: &Scene, deadline: Option<Instant>) -> Result<f64, Verdict> {
    let mut simulation = scene.simulate().map_err(Verdict::Stopped)?;
    let [width, depth] =
        ["x", "z"].map(|axis| scene.get(&format!("slab.shape.size.{axis}")).unwrap());
    let (energy, mut before, mut gain) = (energy_in_play(&simulation), simulation.bodies(), 0.0f64);
    let mut next_reading = 0.0;
    while !simulation.is_finished() {
        simulation.run_while(|_| false).map_err(Verdict::Stopped)?;
        let after = simulation.bodies();
        if !after.iter().flat_map(|state| state.to_array()).all(f64::is_finite) {
            return Err(Verdict::NotFinite);
        }
        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return Err(Verdict::Unfinished);
        }
        for (body, (before, after)) in simulation.model().bodies().zip(before.iter().zip(&after)) {
            let over_slab = [before, after]
                .iter()
                .all(|state| state.position.x.hypot(state.position.y) < 0.4 * width);
            if over_slab
                && before.position.z >= -depth
                && after.position.z < -depth
                && capacity(scene, body) > AMPLE * energy
            {
                return Err(Verdict::Tunnelled(scene[body].name.clone()));
            }
        }
        if simulation.time() >= next_reading || simulation.is_finished() {
            let ledger = simulation.ledger();
            if !ledger.to_array().into_iter().all(f64::is_finite) {
                return Err(Verdict::NotFinite);
            }
            // What is stored in contact is left out, since it shows once it is given back.
            gain = gain.max(
                (ledger.kinetic + ledger.potential - energy) / (energy - ledger.potential.min(0.0)),
            );
            next_reading = simulation.time() + scene.simulation.duration / READINGS;
        }
        before = after;
    }
    Ok(gain)
}

pub fn judge(tree: &Value, deadline: Option<Instant>) -> Verdict {
    let mut scene = Scene::from_json(&tree.to_string()).unwrap();
    let mut gains = Vec::new();
    while gains.len() < 4 {
        match follow(&scene, deadline) {
            Ok(gain) if gain < SLIGHT || gains.first().is_some_and(|first| gain < 0.5 * first) => {
                return Verdict::Sound;
            }
            Ok(gain) => gains.push(gain),
            Err(verdict) => return verdict,
        }
        match &mut scene.simulation.time_step {
            Some(step) => *step /= 4.0,
            None => scene.simulation.accuracy = Some(1e-4 / 16f64.powi(gains.len() as i32)),
        }
    }
    Verdict::Gained(gains)
}
