use indexmap::IndexMap;
use serde::Serialize;

use crate::check::Finding;
use crate::dynamics::{
    Analysis, BodyKind, BodyState, JointId, JointKind, JointState, Ledger, Model, Simulation,
    Statistics, Units,
};
use crate::math::{Mat3, Quat, Vec3};
use crate::scene::Numbers;

/// The state at the end of a run, and its extremes. It serialises to the JSON of `run --json`, and
/// displays as the text of `run`.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub(super) units: Units,
    pub(super) analysis: Analysis,
    pub(super) time: f64,
    pub(super) setup_seconds: f64,
    #[serde(flatten)]
    pub(super) statistics: Statistics,
    pub(super) bodies: IndexMap<String, BodySummary>,
    pub(super) joints: IndexMap<String, JointSummary>,
    pub(super) contacts: Vec<ContactSummary>,
    pub(super) energy: Ledger,
    pub(super) coarse_impacts: Vec<ImpactSummary>,
    #[serde(skip)]
    pub(super) advice: Option<String>,
    pub(super) sensitivities: IndexMap<String, Sensitivities>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct BodySummary {
    pub position: Numbers,
    pub orientation: Numbers,
    pub velocity: Numbers,
    pub angular_velocity: Numbers,
    pub contact_force: Numbers,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_displacement: Option<f64>,
    /// The largest in any element of a soft body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub von_mises_stress: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct ContactSummary {
    pub bodies: [String; 2],
    pub point: Numbers,
    pub force: Numbers,
    pub torque: Numbers,
    /// Point contact has none.
    pub area: f64,
    pub penetration: f64,
    pub peak_force: f64,
    pub impulse: Numbers,
    pub max_penetration: f64,
    pub touch_time: f64,
    pub seconds: f64,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct JointSummary {
    #[serde(rename = "type")]
    pub kind: JointKind,
    /// One number if the joint has one, and otherwise a list.
    pub coordinate: Numbers,
    pub rate: Numbers,
    pub force: Numbers,
    pub torque: Numbers,
    pub drive_force: f64,
    pub error: f64,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct ImpactSummary {
    pub bodies: [String; 2],
    pub speed: f64,
    pub frequency: f64,
    pub resolving_step: f64,
    pub accurate_step: f64,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Sensitivities {
    pub bodies: IndexMap<String, BodySummary>,
    pub joints: IndexMap<String, JointSummary>,
}

fn joints(
    model: &Model,
    state: impl Fn(JointId) -> Option<JointState>,
) -> IndexMap<String, JointSummary> {
    let numbers = |list: Vec<f64>| {
        if let [only] = list[..] { Numbers::One(only) } else { Numbers::List(list) }
    };
    let summaries = model.joints().filter_map(|joint| {
        let JointState { coordinates, rates, force, torque, drive_force, error } = state(joint)?;
        let summary = JointSummary {
            kind: model.joint_kind(joint),
            coordinate: numbers(coordinates),
            rate: numbers(rates),
            force: vector(model, force),
            torque: axial(model, torque),
            drive_force: drive_force + 0.0,
            error,
        };
        Some((model.joint_name(joint).to_owned(), summary))
    });
    summaries.collect()
}

fn vector(model: &Model, v: Vec3) -> Numbers {
    // Adding zero turns −0 into 0.
    Numbers::List(v.to_array()[..model.dimension()].iter().map(|x| x + 0.0).collect())
}

fn axial(model: &Model, v: Vec3) -> Numbers {
    if model.dimension() == 2 { Numbers::One(v.z + 0.0) } else { vector(model, v) }
}

/// The bodies that move, by name. `angle` gives a planar body's, from its index and quaternion.
fn moving(
    model: &Model,
    states: &[BodyState],
    angle: impl Fn(usize, Quat) -> f64,
) -> IndexMap<String, BodySummary> {
    let bodies =
        model.bodies().zip(states).filter(|(body, _)| model.kind(*body) != BodyKind::Static);
    let summaries = bodies.map(|(body, state)| {
        let summary = BodySummary {
            position: vector(model, state.position),
            orientation: if model.dimension() == 2 {
                angle(body.0, state.orientation).into()
            } else {
                state.orientation.to_array().into()
            },
            velocity: vector(model, state.velocity),
            angular_velocity: axial(model, state.angular_velocity),
            contact_force: vector(model, state.contact_force),
            max_displacement: None,
            von_mises_stress: None,
        };
        (model.name(body).to_owned(), summary)
    });
    summaries.collect()
}

impl Summary {
    /// The summary of a simulation so far. `setup_seconds` is how long it took to load.
    pub fn new(simulation: &Simulation, setup_seconds: f64) -> Self {
        let (model, states) = (simulation.model(), simulation.bodies());
        let mut bodies = moving(model, &states, |_, q| q.rotation_vector().z);
        for body in model.bodies() {
            if let Some(summary) = bodies.get_mut(model.name(body)) {
                summary.max_displacement = Some(simulation.max_displacement(body));
                summary.von_mises_stress =
                    simulation.stresses(body).iter().map(Mat3::von_mises).reduce(f64::max);
            }
        }

        let present = simulation.contacts();
        let contacts = simulation.pair_records().into_iter().map(|(pair, record)| {
            let now = present
                .binary_search_by_key(&pair, |contact| contact.bodies)
                .ok()
                .map(|index| present[index]);
            let [point, force, torque] =
                now.map(|now| [now.point, now.force, now.torque]).unwrap_or_default();
            ContactSummary {
                bodies: pair.map(|body| model.name(body).into()),
                point: vector(model, point),
                force: vector(model, force),
                torque: axial(model, torque),
                area: now.map_or(0.0, |now| now.area),
                penetration: now.map_or(0.0, |now| now.penetration),
                peak_force: record.peak_force,
                impulse: vector(model, record.impulse),
                max_penetration: record.max_penetration,
                touch_time: record.touch_time,
                seconds: record.seconds,
            }
        });

        let sensitivities = model.wrt().iter().filter_map(|path| {
            let angle = |body: usize, derivative: Quat| {
                2.0 * (derivative * states[body].orientation.inverse()).v.z
            };
            Some((
                path.clone(),
                Sensitivities {
                    bodies: moving(model, &simulation.sensitivities(path).ok()?, angle),
                    joints: joints(model, |joint| simulation.joint_sensitivity(joint, path).ok()),
                },
            ))
        });
        let coarse = simulation.coarse_impacts().into_iter().map(|impact| ImpactSummary {
            bodies: impact.bodies.map(|body| model.name(body).into()),
            speed: impact.speed,
            frequency: impact.frequency,
            resolving_step: impact.resolving_step,
            accurate_step: impact.accurate_step,
        });
        Self {
            units: model.units(),
            analysis: model.analysis(),
            joints: joints(model, |joint| Some(simulation.joint(joint))),
            energy: simulation.ledger(),
            coarse_impacts: coarse.collect(),
            advice: Finding::coarse_step(simulation).map(|finding| finding.text),
            time: simulation.time(),
            setup_seconds,
            statistics: simulation.statistics(),
            bodies,
            contacts: contacts.collect(),
            sensitivities: sensitivities.collect(),
        }
    }
}
