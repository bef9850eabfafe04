//! One instant of a playback.

use std::f64::consts::TAU;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::bodies::Skin;
use super::floats;
use crate::dynamics::{Contact, PatchPolygon, Simulation};
use crate::math::Vec3;

/// If a frame's patches have more vertices than this, the large ones are simplified.
const MOST_PATCH_VERTICES: usize = 1500;
/// The corners of a simplified patch.
const RIM: usize = 6;

/// A polygon or a fan: each vertex with its pressure.
type Fan = Vec<(Vec3, f64)>;

#[derive(Debug, Default, Serialize)]
pub struct Frame {
    pub time: f64,
    poses: String,
    skins: String,
    contacts: String,
    patches: String,
    fans: String,
    energy: [f64; 7],
}

/// At each vertex of a skin, its position and the mean von Mises stress of the elements there.
fn skin_numbers(simulation: &Simulation, skin: &Skin) -> Vec<f64> {
    let positions = simulation.vertices(skin.body);
    let mut sums = vec![[0.0; 2]; positions.len()];
    for (corners, stress) in
        simulation.model().elements(skin.body).zip(simulation.stresses(skin.body))
    {
        let stress = stress.von_mises();
        for &corner in corners {
            let [sum, count] = &mut sums[corner as usize];
            (*sum, *count) = (*sum + stress, *count + 1.0);
        }
    }
    let numbers =
        skin.vertices.iter().map(|&vertex| (positions[vertex as usize], sums[vertex as usize]));
    numbers.flat_map(|(Vec3 { x, y, z }, [sum, count])| [x, y, z, sum / count]).collect()
}

/// A fan from a patch's highest pressure to its farthest vertices in a few directions.
fn simplified(patch: &[Fan], contact: &Contact) -> Fan {
    let most = |by: &dyn Fn(&(Vec3, f64)) -> f64| {
        patch.iter().flatten().copied().max_by(|a, b| by(a).total_cmp(&by(b)))
    };
    let [u, v] = contact.force.unit().tangents();
    let rim = (0..=RIM).map(|corner| {
        let (sin, cos) = (TAU * (corner % RIM) as f64 / RIM as f64).sin_cos();
        most(&|vertex| vertex.0.dot(u * cos + v * sin))
    });
    let mut fan: Fan = [most(&|vertex| vertex.1)].into_iter().chain(rim).flatten().collect();
    fan.dedup();
    fan
}

fn fans(simulation: &Simulation, contacts: &[Contact]) -> Vec<Fan> {
    let fan = |polygon: PatchPolygon| polygon.vertices.into_iter().zip(polygon.pressures).collect();
    let patches: Vec<Vec<Fan>> = contacts
        .iter()
        .map(|contact| simulation.patch(contact.bodies).into_iter().map(fan).collect())
        .collect();
    let size = |patch: &Vec<Fan>| patch.iter().map(Vec::len).sum::<usize>();
    // A few pairs keep their patches whole, however fine those are.
    let is_crowded =
        contacts.len() > RIM && patches.iter().map(size).sum::<usize>() > MOST_PATCH_VERTICES;
    let kept = patches.into_iter().zip(contacts).flat_map(|(patch, contact)| {
        if is_crowded && size(&patch) > RIM + 2 { vec![simplified(&patch, contact)] } else { patch }
    });
    kept.collect()
}

impl Frame {
    pub fn new(simulation: &Simulation, skins: &[Skin]) -> Self {
        let contacts = simulation.contacts();
        let fans = fans(simulation, &contacts);
        let pairs = contacts.iter().flat_map(
            |Contact { bodies, point, force, torque, penetration, .. }| {
                let vectors = [*point, *force, *torque].into_iter().flat_map(Vec3::to_array);
                bodies.map(|body| body.0 as f64).into_iter().chain(vectors).chain([*penetration])
            },
        );
        Self {
            time: simulation.time(),
            poses: floats(
                simulation.bodies().iter().flat_map(|state| state.to_array().into_iter().take(7)),
            ),
            skins: floats(skins.iter().flat_map(|skin| skin_numbers(simulation, skin))),
            contacts: floats(pairs),
            patches: floats(
                fans.iter().flatten().flat_map(|&(Vec3 { x, y, z }, pressure)| [x, y, z, pressure]),
            ),
            fans: BASE64_STANDARD.encode(
                fans.iter().flat_map(|fan| (fan.len() as u16).to_le_bytes()).collect::<Vec<_>>(),
            ),
            energy: simulation.ledger().to_array(),
        }
    }

    /// Of one body at the origin.
    pub fn still() -> Self {
        Self { poses: floats([0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]), ..Self::default() }
    }

    /// About its size on the page.
    pub fn bytes(&self) -> usize {
        250 + [&self.poses, &self.skins, &self.contacts, &self.patches, &self.fans]
            .map(String::len)
            .iter()
            .sum::<usize>()
    }
}
