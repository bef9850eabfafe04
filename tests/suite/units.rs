//! A scene in other units moves as it does in SI.

use osculate::calibrate::{Calibration, Restitution};
use osculate::{Scene, Vec3};

use crate::common::*;

/// A box and a hinged flap land on a floor. A metre, a kilogram, a newton and a second are as given.
fn scene(units: &str, [m, kg, n, s]: [f64; 4], contact: &str, stepping: &str) -> Scene {
    let text = format!(
        "units = {{ {units} }}
        simulation = {{ duration = {}, {stepping} }}
        contact = {{ {contact} }}
        [[body]]
        name = 'floor'
        kind = 'static'
        shape = {{ type = 'plane' }}
        [[body]]
        name = 'box'
        shape = {{ type = 'box', size = [{a}, {b}, {a}] }}
        mass = {}
        position = [0, 0, {b}]
        orientation = [1, 0.1, 0.2, 0]
        velocity = [{}, 0, 0]
        angular_velocity = [0, 0, {}]
        force = [0, {}, 0]
        [[body]]
        name = 'flap'
        shape = {{ type = 'sphere', radius = {} }}
        position = [{a}, 0, {b}]
        [[joint]]
        name = 'hinge'
        type = 'revolute'
        parent = 'box'
        child = 'flap'
        anchor = [0, 0, {b}]
        axis = [0, 1, 0]
        damping = {}",
        0.1 * s,
        2.0 * kg,
        0.5 * m / s,
        3.0 / s,
        1.5 * n,
        0.02 * m,
        1e-3 * n * m * s,
        a = 0.1 * m,
        b = 0.09 * m,
    );
    Scene::from_toml(&text).unwrap()
}

#[test]
fn every_model_at_its_defaults_moves_alike_in_any_units() {
    let systems = [
        ("length = 'mm'", [1e3, 1.0, 1.0, 1.0]),
        ("length = 'mm', mass = 'g', force = 'kN', time = 'ms'", [1e3, 1e3, 1e-3, 1e3]),
        (
            "length = 'in', mass = 'lb', force = 'lbf'",
            [1.0 / 0.0254, 1.0 / 0.45359237, 1.0 / 4.4482216152605, 1.0],
        ),
    ];
    for model in
        ["point", "hydroelastic", "penalty", "impact", "poisson", "volume", "regularized", "ideal"]
    {
        for fixed in [true, false] {
            let end = |units: &str, sizes @ [m, _, n, s]: [f64; 4]| {
                let stepping =
                    if fixed { format!("time_step = {}", 1e-3 * s) } else { String::new() };
                let simulation =
                    run(&scene(units, sizes, &format!("model = '{model}'"), &stepping));
                let (state, impulse) =
                    (simulation.bodies()[1], simulation.pair_records()[0].1.impulse);
                (
                    state.position * m.recip(),
                    impulse * (n * s).recip(),
                    simulation.ledger().kinetic / (n * m),
                )
            };
            let si: (Vec3, Vec3, f64) = end("", [1.0; 4]);
            for (units, sizes) in systems {
                let other = end(units, sizes);
                assert!(
                    (other.0 - si.0).norm() < 1e-9,
                    "{model} {fixed} {units}: {:e}",
                    (other.0 - si.0).norm()
                );
                assert!(
                    (other.1 - si.1).norm() < 1e-6 && (other.2 - si.2).abs() < 1e-6,
                    "{model} {fixed} {units}"
                );
            }
        }
    }
}

#[test]
fn stiffness_is_converted_by_its_exponent() {
    let millimetres = scene(
        "length = 'mm'",
        [1e3, 1.0, 1.0, 1.0],
        "model = 'impact', stiffness = 1000, exponent = 2.1, damping = 0.1",
        "",
    );
    let si = scene("", [1.0; 4], "model = 'impact'", "");
    close(si.get("contact.stiffness").unwrap(), 1.995262e9, 1e-6);
    assert!(
        (run(&millimetres).bodies()[1].position * 1e-3 - run(&si).bodies()[1].position).norm()
            < 1e-9
    );
}

#[test]
fn paths_sensitivities_and_fits_are_in_the_scenes_units() {
    let text = "units = { length = 'mm', mass = 'g' }
        body = [
            { name = 'floor', kind = 'static', shape = { type = 'plane' } },
            { name = 'ball', shape = { type = 'sphere', radius = 50 }, mass = 2000, position = [0, 0, 50] },
            { name = 'jelly', kind = 'soft', shape = { type = 'box', size = [9, 9, 9], cells = [1, 1, 1] }, position = [900, 0, 9e5] },
        ]";
    let mut scene = Scene::from_toml(text).unwrap();
    for (path, value) in [
        ("simulation.gravity.z", -9810.0),
        ("contact.stiffness", 1e3),
        ("jelly.density", 1e-3),
        ("jelly.material.young", 0.1),
        ("ball.inertia.x", 2e6),
    ] {
        close(scene.get(path).unwrap(), value, 1e-12);
    }
    scene.bodies.pop();
    let ball = scene.body("ball").unwrap();
    let slope = run_with(&scene, &["ball.mass"]).sensitivity(ball, "ball.mass").unwrap();
    close(slope.position.z, -1e-3 * G / 1e3, 1e-3);
    close(slope.contact_force.z, 1e-3 * G, 1e-3);
    let fitted = Calibration::new(&scene, ball)
        .fit("contact.dissipation")
        .to_impact(Restitution::new(0.5).at_speed(1e3));
    close(fitted.unwrap().parameters["contact.dissipation"], 1.432751e-3, 5e-3);
    refusal(Scene::from_toml("[units]\nlength = 'mn'"), &["scene:2", "did you mean `m"]);
}
