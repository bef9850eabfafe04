//! Seeded random scenes, over every shape, contact model and joint.
//!
//! Each is passive: up to four bodies, of 0.1 mm to 100 m, are thrown at a slab.

use fastrand::Rng;
use serde_json::{Value, json};

const G: f64 = 9.81;
const MODELS: [&str; 9] = [
    "point",
    "nodal",
    "hydroelastic",
    "penalty",
    "impact",
    "poisson",
    "volume",
    "regularized",
    "ideal",
];
const JOINTS: [&str; 5] = ["fixed", "revolute", "prismatic", "ball", "planar"];
/// The slab's width, in the bodies' size.
const WIDTH: f64 = 40.0;

struct Dice {
    rng: Rng,
    /// About that of a body.
    size: f64,
}

impl Dice {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.rng.f64()
    }

    /// Even in its logarithm.
    fn spread(&mut self, low: f64, high: f64) -> f64 {
        self.between(low.ln(), high.ln()).exp()
    }

    fn chance(&mut self, share: f64) -> bool {
        self.rng.f64() < share
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn vector<const N: usize>(&mut self, most: f64) -> [f64; N] {
        [(); N].map(|()| self.between(-most, most))
    }

    fn length(&mut self) -> f64 {
        self.size * self.between(0.4, 1.0)
    }

    /// It lies within `size` of its origin.
    fn shape(&mut self, kind: usize) -> Value {
        let [a, b, c] = [(); 3].map(|()| self.length());
        match kind {
            0 => json!({ "type": "sphere", "radius": 0.5 * a }),
            1 => json!({ "type": "box", "size": [a, b, c] }),
            2 => json!({ "type": "capsule", "radius": 0.4 * a, "length": b }),
            3 => json!({ "type": "cylinder", "radius": 0.5 * a, "length": b }),
            4 => json!({ "type": "ellipsoid", "radii": [0.6 * a, 0.6 * b, 0.6 * c] }),
            5 => {
                json!({ "type": "frustum", "radii": [0.5 * a, self.pick(&[0.0, 0.5 * b])], "length": c })
            }
            6 => {
                let corners = (0..8).map(|k| {
                    [0, 1, 2].map(|axis| (f64::from(k >> axis & 1) - 0.5) * self.length())
                });
                json!({ "type": "convex", "vertices": Vec::from_iter(corners) })
            }
            // A prism on an L, whose inner corner comes first.
            _ => {
                let outline =
                    [[0.0, 0.0], [0.0, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5], [0.5, 0.0]];
                let vertices = [-0.5, 0.5]
                    .into_iter()
                    .flat_map(|z| outline.map(|[x, y]| [a * x, b * y, c * z]));
                let ends = (1..5).flat_map(|k| [[0, k + 1, k], [6, k + 6, k + 7]]);
                let sides = (0..6)
                    .flat_map(|k| [[k, (k + 1) % 6, k + 6], [(k + 1) % 6, (k + 1) % 6 + 6, k + 6]]);
                json!({ "type": "mesh", "vertices": Vec::from_iter(vertices), "elements": Vec::from_iter(ends.chain(sides)) })
            }
        }
    }

    /// Under which a body of this mass sinks by 1e-12 to 1 of its size.
    fn contact(&mut self, model: &str, mass: f64) -> Value {
        let (size, speed) = (self.size, (G * self.size).sqrt());
        let (depth, weight) = (size * self.spread(1e-12, 1.0), mass * G);
        let (stiffness, dissipation) =
            (weight / depth, self.pick(&[0.0, 1.0, 1.0]) * self.spread(0.01, 10.0) / speed);
        let damping = self.between(0.0, 1.0) * (stiffness * mass).sqrt();
        let mut contact = match model {
            "point" if self.chance(0.3) => {
                json!({ "stiffness": stiffness / depth.sqrt(), "exponent": 1.5, "dissipation": dissipation })
            }
            "point" => json!({ "stiffness": stiffness, "dissipation": dissipation }),
            "nodal" => json!({ "stiffness": G / depth, "dissipation": dissipation }),
            "hydroelastic" => json!({ "modulus": stiffness / size, "dissipation": dissipation }),
            "penalty" => {
                json!({ "stiffness": stiffness / (size * size), "dissipation": dissipation, "smoothing": 0.05 * size, "threshold": 0.01 * size })
            }
            "impact" => {
                json!({ "stiffness": stiffness / depth.sqrt(), "exponent": 1.5, "damping": damping, "damping_depth": 0.1 * depth })
            }
            "poisson" => {
                json!({ "stiffness": stiffness, "restitution": self.between(0.1, 1.0), "normal_transition_velocity": 0.01 * speed })
            }
            "volume" => json!({
                "bulk_modulus": stiffness / size, "shear_modulus": stiffness / size, "layer_depth": size, "exponent": 1,
                "damping": damping, "damping_depth": 0.1 * depth,
            }),
            "regularized" => {
                json!({ "solref": [(depth / G).sqrt(), self.between(0.3, 2.0)], "solimp": [0.9, 0.95, 0.01 * size, 0.5, 2] })
            }
            _ => json!({ "restitution": self.pick(&[0.0, 0.9]) * self.rng.f64() }),
        };
        (contact["model"], contact["friction"]) =
            (model.into(), (self.pick(&[0.0, 2.0, 2.0, 2.0]) * self.rng.f64()).into());
        // A scene's numbers have a limit.
        for value in contact
            .as_object_mut()
            .unwrap()
            .values_mut()
            .filter(|value| value.as_f64() > Some(1e20))
        {
            *value = 1e20.into();
        }
        if self.chance(0.2) {
            contact["stiction_velocity"] = (speed * self.spread(1e-4, 0.1)).into();
        }
        contact
    }

    fn body(&mut self, index: usize, density: f64, is_soft: bool) -> Value {
        let (size, speed) = (self.size, (G * self.size).sqrt());
        let ([x, y], [vx, vy], down) =
            (self.vector(0.3 * size), self.vector(speed), self.spread(0.1, 10.0));
        let mut body = json!({
            "name": format!("b{index}"), "density": density, "position": [x, y, size * (1.1 + 2.2 * index as f64)],
            "orientation": self.vector::<4>(1.0), "velocity": [vx, vy, -down * speed], "angular_velocity": self.vector::<3>(speed / size),
        });
        match self.rng.usize(..9) {
            _ if is_soft => {
                let law = self.pick(&[
                    "stable-neo-hookean",
                    "polynomial-neo-hookean",
                    "neo-hookean",
                    "corotated",
                    "stvk",
                ]);
                let young = density * G * size * self.spread(1e2, 1e7);
                body["material"] =
                    json!({ "model": law, "young": young, "poisson": self.between(0.0, 0.45) });
                (body["kind"], body["shape"]) = ("soft".into(), self.shape(1));
                body["shape"]["cells"] = json!([2, 2, 2]);
            }
            8 => {
                let parts = [-0.2, 0.2].map(|shift| {
                    let mut part = self.shape(usize::from(shift > 0.0));
                    part["position"] = json!([shift * size, 0, 0]);
                    part
                });
                body["shapes"] = json!(parts);
            }
            kind => body["shape"] = self.shape(kind),
        }
        body
    }

    /// It joins a body to the one below, or the lowest to the world.
    fn joint(&mut self, index: usize, mass: f64) -> Value {
        let (kind, [x, y], size) = (self.pick(&JOINTS), self.vector(self.size), self.size);
        let parent = index.checked_sub(1).map_or("world".into(), |below| format!("b{below}"));
        let mut joint = json!({
            "name": format!("j{index}"), "type": kind, "parent": parent, "child": format!("b{index}"), "anchor": [x, y, 2.2 * size * index as f64],
        });
        if !["fixed", "ball"].contains(&kind) {
            joint["axis"] = json!(self.vector::<3>(1.0));
        }
        let reach = if kind == "prismatic" { size } else { 1.0 };
        if ["revolute", "prismatic"].contains(&kind) && self.chance(0.5) {
            joint["limits"] = json!([-reach * self.rng.f64(), reach * self.rng.f64()]);
        }
        if kind != "fixed" && self.chance(0.3) {
            let inertia =
                if ["prismatic", "planar"].contains(&kind) { mass } else { mass * size * size };
            joint["damping"] = (inertia * (G / size).sqrt() * self.spread(0.01, 10.0)).into();
        }
        joint
    }
}

/// The tree of a scene file. Its first body is the slab, whose top is at z = 0.
pub fn scene(seed: u64) -> Value {
    let mut dice = Dice { rng: Rng::with_seed(seed), size: 0.0 };
    dice.size = dice.spread(1e-4, 100.0);
    let (size, model, step) = (dice.size, dice.pick(&MODELS), dice.spread(1e-5, 0.05));
    let count = if model == "nodal" { 1 } else { dice.rng.usize(1..=4) };
    let ratio = dice.pick(&[1.0, 1e3, 1e6]);
    let densities = Vec::from_iter((0..count).map(|_| 10.0 * dice.spread(1.0, ratio)));
    let masses = Vec::from_iter(densities.iter().map(|density| 0.3 * density * size.powi(3)));

    let depth = size * dice.spread(0.05, 1.0);
    let slab = json!({ "name": "slab", "kind": "static", "position": [0, 0, -0.5 * depth], "shape": { "type": "box", "size": [WIDTH * size, WIDTH * size, depth] } });
    let may_be_soft = !["hydroelastic", "volume"].contains(&model);
    let soft =
        Vec::from_iter((0..count).map(|_| model == "nodal" || (may_be_soft && dice.chance(0.1))));
    let bodies = (0..count).map(|index| dice.body(index, densities[index], soft[index]));
    let bodies = Vec::from_iter([slab].into_iter().chain(bodies));
    let share = dice.pick(&[0.0, 0.7]);
    let jointed = Vec::from_iter((0..count).filter(|&index| {
        !soft[index.saturating_sub(1)..=index].contains(&true) && dice.chance(share)
    }));
    let joints = Vec::from_iter(jointed.into_iter().map(|index| dice.joint(index, masses[index])));

    // Long enough to fall and bounce, in 30 to 1000 steps.
    let fall = (size / G).sqrt();
    let duration = (5.0 * fall).clamp(30.0 * step, 1000.0 * step);
    let simulation = match dice.rng.usize(..10) {
        0 => json!({ "duration": 5.0 * fall }),
        1 => json!({ "duration": duration, "time_step": step, "integrator": "bdf2" }),
        2 => json!({ "duration": duration, "time_step": step, "integrator": "sdirk2" }),
        _ => json!({ "duration": duration, "time_step": step }),
    };
    let mass = dice.pick(&masses);
    json!({ "simulation": simulation, "contact": dice.contact(model, mass), "body": bodies, "joint": joints })
}
