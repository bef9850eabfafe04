//! Under error control, sensitivities are those of the physics, however stiff the contact.

use osculate::contact::{dissipation_for_restitution, restitution_for_dissipation};
use osculate::{Body, BodyId, Keyframe, Scene, Shape, Simulation, Vec3};

use crate::common::*;

/// Each moves an impact to another place within a step.
const PHASES: [f64; 5] = [0.0, 0.0013, 0.0037, 0.0061, 0.0089];
const STIFFNESSES: [f64; 2] = [1e8, 1e11];

/// The height and speed of a point that is dropped and bounces as Hunt and Crossley say, in no time.
fn ideal_bounces(height: f64, dissipation: f64, mut time: f64) -> [f64; 2] {
    let mut speed = (2.0 * G * height).sqrt();
    time -= speed / G;
    loop {
        speed *= restitution_for_dissipation(dissipation, speed).unwrap();
        if time < 2.0 * speed / G {
            return [(speed - 0.5 * G * time) * time, speed - G * time];
        }
        time -= 2.0 * speed / G;
    }
}

/// Checks the derivatives of a dropped body's height and speed by its height and by the dissipation.
fn check_drop(body: Body, [height, dissipation, time]: [f64; 3], stiffness: f64) {
    let path = format!("{}.position.z", body.name);
    let (scene, body) = on_floor(time, [stiffness, dissipation, 0.5], body);
    let simulation = run_with(&scene, &[&path, "contact.dissipation"]);
    for (path, [by_height, by_dissipation]) in
        [(&*path, [1e-6, 0.0]), ("contact.dissipation", [0.0, 1e-6])]
    {
        let [ahead, behind] = [1.0, -1.0].map(|sign| {
            ideal_bounces(height + sign * by_height, dissipation + sign * by_dissipation, time)
        });
        let slope = simulation.sensitivity(body, path).unwrap();
        close(slope.position.z, (ahead[0] - behind[0]) / 2e-6, 2e-2);
        close(slope.velocity.z, (ahead[1] - behind[1]) / 2e-6, 2e-2);
    }
}

#[test]
fn of_a_stopping_distance() {
    for stiffness in [1e6, 1e8] {
        let (scene, block) =
            on_floor(0.7, [stiffness, 1.0, 0.2], cube(0.0).velocity([1.0, 0.0, 0.0]));
        let simulation = run_with(&scene, &["contact.friction", "cube.velocity.x"]);
        close(
            simulation.sensitivity(block, "contact.friction").unwrap().position.x,
            -1.274210,
            2e-2,
        );
        close(simulation.sensitivity(block, "cube.velocity.x").unwrap().position.x, 0.509684, 2e-2);
    }
}

#[test]
fn of_a_bounce_height() {
    for stiffness in [1e6, 1e8, 1e11] {
        let (scene, ball) = on_floor(0.5, [stiffness, 0.1, 0.5], ball(0.5));
        let simulation = run_with(&scene, &["ball.position.z", "contact.dissipation"]);
        let speed = simulation.body(ball).velocity.z;
        for (path, expected) in [("ball.position.z", 0.564309), ("contact.dissipation", -1.192009)]
        {
            let slope = simulation.sensitivity(ball, path).unwrap();
            close(slope.position.z + speed * slope.velocity.z / G, expected, 2e-2);
        }
    }
}

#[test]
fn of_a_ball_and_a_flat_box_wherever_in_a_step_they_land() {
    for (phase, stiffness) in PHASES.into_iter().flat_map(|phase| STIFFNESSES.map(|k| (phase, k))) {
        let height = 0.5 + 3.0 * phase;
        check_drop(ball(height), [height, 0.1, 0.65], stiffness);
        check_drop(cube(height), [height, 0.1, 0.65], stiffness);
    }
}

#[test]
fn of_a_ball_that_bounces_to_rest() {
    for time in [0.45, 0.62, 0.78] {
        check_drop(ball(0.5), [0.5, 1.0, time], 1e10);
    }
    let (scene, ball) = on_floor(6.0, [1e6, 1.0, 0.5], ball(0.5));
    let simulation = run_with(
        &scene,
        &["ball.position.z", "contact.stiffness", "ball.mass", "ball.shape.radius"],
    );
    let slope = |path| simulation.sensitivity(ball, path).unwrap();
    assert!(slope("ball.position.z").position.z.abs() < 1e-6);
    close(slope("contact.stiffness").position.z, G / 1e12, 2e-2);
    close(slope("ball.mass").position.z, -G / 1e6, 2e-2);
    close(slope("ball.mass").contact_force.z, G, 2e-2);
    close(slope("ball.shape.radius").position.z, 1.0, 2e-2);
}

/// A frictionless plane without gravity, as in Zhong, Han and Brikis (2022).
fn planar(duration: f64, stiffness: f64) -> Scene {
    let mut scene = Scene::planar(duration);
    scene.simulation.gravity = Some([0.0, 0.0].into());
    (scene.contact.stiffness, scene.contact.dissipation, scene.contact.friction) =
        (Some(stiffness), Some(0.0), Some(0.0));
    scene
}

fn disk(name: &str, radius: f64, position: [f64; 2], velocity: [f64; 2]) -> Body {
    Body::rigid(name, Shape::sphere(radius)).mass(1.0).position(position).velocity(velocity)
}

/// The half-plane beyond `x`.
fn wall(x: f64) -> Body {
    Body::fixed("wall", Shape::plane()).position([x, 0.0]).orientation(std::f64::consts::FRAC_PI_2)
}

/// The derivative of the squared distance from a target.
fn loss_slope(simulation: &Simulation, body: BodyId, target: [f64; 2], path: &str) -> f64 {
    2.0 * (simulation.body(body).position - Vec3::from(target))
        .dot(simulation.sensitivity(body, path).unwrap().position)
}

/// Runs with a first step of another length, which moves all later steps against the impacts.
fn run_from_phase(scene: &Scene, wrt: &[&str], phase: f64) -> Simulation {
    let mut simulation = scene.simulate_with(wrt).unwrap();
    simulation.advance_to(phase).unwrap();
    simulation.run().unwrap();
    simulation
}

#[test]
fn of_zhongs_first_task() {
    for (phase, stiffness) in PHASES.into_iter().flat_map(|phase| STIFFNESSES.map(|k| (phase, k))) {
        let mut scene = planar(1.0, stiffness);
        scene.add(Body::fixed("floor", Shape::plane()));
        let ball = scene.add(disk("ball", 0.1, [-1.0, 1.0], [2.0, -2.0]));
        let simulation = run_from_phase(&scene, &["ball.position.y", "ball.velocity.y"], phase);
        close(simulation.body(ball).position.y, 1.2, 5e-3);
        for path in ["ball.position.y", "ball.velocity.y"] {
            close(simulation.sensitivity(ball, path).unwrap().position.y, -1.0, 2e-2);
        }
    }
}

#[test]
fn of_zhongs_second_task() {
    let paths = ["ball.position.x", "ball.position.y", "ball.velocity.x", "ball.velocity.y"];
    for (phase, stiffness) in PHASES.into_iter().flat_map(|phase| STIFFNESSES.map(|k| (phase, k))) {
        let mut scene = planar(0.6, stiffness);
        scene.simulation.gravity = Some([0.0, -9.8].into());
        let (floor, wall) =
            (scene.add(Body::fixed("floor", Shape::plane())), scene.add(wall(1.75)));
        let ball = scene.add(disk("ball", 0.1, [-0.5, 1.0], [5.0, -5.0]));
        for (obstacle, speed) in [(floor, (25.0f64 + 2.0 * 9.8 * 0.9).sqrt()), (wall, 5.0)] {
            scene.pair_mut(ball, obstacle).dissipation =
                dissipation_for_restitution(0.92, speed).ok();
        }
        let simulation = run_from_phase(&scene, &paths, phase);
        for (path, expected) in paths.into_iter().zip([-5.277120, 0.186712, -3.094407, -0.197141]) {
            close(loss_slope(&simulation, ball, [-2.0, 1.5], path), expected, 2e-2);
        }
    }
}

#[test]
fn of_zhongs_third_task() {
    let expected = [
        ("a.position", -0.398668),
        ("b.position", -0.321253),
        ("a.velocity", -0.497791),
        ("b.velocity", -0.222131),
    ];
    let paths: Vec<_> = expected
        .iter()
        .flat_map(|(vector, _)| ["x", "y"].map(|axis| format!("{vector}.{axis}")))
        .collect();
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    for (phase, stiffness) in PHASES.into_iter().flat_map(|phase| STIFFNESSES.map(|k| (phase, k))) {
        let mut scene = planar(1.0, stiffness);
        scene.add(disk("a", 0.2, [-2.0, -2.0], [0.0, 0.0]).force([3.0, 3.0]));
        let b = scene.add(disk("b", 0.2, [-1.0, -1.0], [0.0, 0.0]));
        let simulation = run_from_phase(&scene, &paths, phase);
        close(simulation.body(b).position.norm_squared() + 1.8, 2.059144, 5e-3);
        for (index, path) in paths.iter().enumerate() {
            close(loss_slope(&simulation, b, [0.0, 0.0], path), expected[index / 2].1, 2e-2);
        }
    }
}

#[test]
fn of_two_impacts_at_one_instant() {
    let paths = ["ball.position.x", "ball.position.y", "other.position.y", "ball.velocity.y"];
    // Lags of none, part of a contact time, and more than one.
    for (lag, stiffness) in
        [0.0, 1.0, 5.0].into_iter().flat_map(|lag| STIFFNESSES.map(|k| (lag / k.sqrt(), k)))
    {
        let mut scene = planar(1.0, stiffness);
        scene.contact.dissipation = Some(0.5);
        scene.add(Body::fixed("floor", Shape::plane()));
        scene.add(wall(1.0));
        // One ball goes into the corner, while another lands elsewhere.
        let ball = scene.add(disk("ball", 0.1, [0.4 - lag, 0.6], [1.0, -1.0]));
        let other = scene.add(disk("other", 0.1, [-5.0, 0.6], [0.0, -1.0]));
        let simulation = run_with(&scene, &paths);
        let (e, slope) = (0.748435, |body, path| simulation.sensitivity(body, path).unwrap());
        for (actual, expected) in [
            (slope(ball, paths[0]).position, [-e, 0.0]),
            (slope(ball, paths[1]).position, [0.0, -e]),
            (slope(other, paths[2]).position, [0.0, -e]),
            (slope(ball, paths[2]).position, [0.0, 0.0]),
            // y = e(v) (v T − gap), with v = −vy and de/dv = −0.382 d.
            (slope(ball, paths[3]).position, [0.0, -e + 0.5 * 0.382 * 0.5]),
        ] {
            assert!(
                (actual - expected.into()).norm() < 2e-2 * e,
                "{actual:?} for {expected:?} at {stiffness}, lag {lag}"
            );
        }
    }
}

#[test]
fn of_a_ball_that_a_scripted_bat_hits() {
    let mut scene = planar(1.0, 1e9);
    scene.add(Body::scripted(
        "bat",
        Shape::cuboid([0.2, 1.0]),
        [Keyframe::new(0.0, [0.0, 0.0]), Keyframe::new(1.0, [1.0, 0.0])],
    ));
    let ball = scene.add(disk("ball", 0.1, [0.7, 0.0], [0.0, 0.0]));
    // x = x₀ + 2 (v T − gap).
    let expected =
        [("ball.position.x", -1.0), ("bat.shape.size.x", 1.0), ("bat.path.1.position.x", 2.0)];
    let simulation = run_with(&scene, &expected.map(|pair| pair.0));
    for (path, expected) in expected {
        close(simulation.sensitivity(ball, path).unwrap().position.x, expected, 2e-2);
    }
}

#[test]
fn stay_finite_in_contact_at_rest_and_at_lift_off() {
    let paths = [
        "contact.stiffness",
        "contact.dissipation",
        "contact.friction",
        "contact.exponent",
        "cube.position.z",
        "cube.orientation.x",
    ];
    for (step, law) in
        [(None, [1e6, 0.5, 0.5]), (Some(1e-3), [1e6, 0.5, 0.5]), (Some(1e-3), [1e6, 0.0, 0.0])]
    {
        for body in [cube(0.0), cube(0.01), cube(-1e-5).velocity([0.0, 0.0, 0.1])] {
            let (mut scene, cube) = on_floor(0.3, law, body);
            scene.simulation.time_step = step;
            let mut simulation = scene.simulate_with(&paths).unwrap();
            let finite = |s: &Simulation| {
                paths.iter().all(|path| {
                    s.sensitivity(cube, path).unwrap().to_array().iter().all(|x| x.is_finite())
                })
            };
            assert!(finite(&simulation));
            simulation.run_while(finite).unwrap();
            assert!(simulation.is_finished() && finite(&simulation));
        }
    }
}

#[test]
fn of_a_settled_body_do_not_remember_when_it_landed() {
    let mut scene = Scene::new(1.3);
    scene.contact.dissipation = Some(10.0);
    let path = [Keyframe::new(1.0, [0.0, 0.0, -0.05]), Keyframe::new(2.0, [3.0, 0.0, -0.05])];
    scene.add(Body::scripted("belt", Shape::cuboid([9.0, 1.0, 0.1]), path));
    let block = scene.add(cube(0.1));
    let mut simulation = scene.simulate_with(&["cube.position.z"]).unwrap();
    simulation.advance_to(0.7).unwrap();
    let mut pushed = simulation.clone();
    pushed.push(block, [0.0, 8.0, 0.0], [0.0; 3]).unwrap();
    for simulation in [&mut simulation, &mut pushed] {
        simulation.run().unwrap();
        let slope = simulation.sensitivity(block, "cube.position.z").unwrap();
        assert!(slope.position.norm() < 1e-3 && slope.velocity.norm() < 1e-3, "{slope:?}");
    }
}

#[test]
fn of_friction_at_zero_follow_the_geometric_mean() {
    let (mut scene, block) = on_floor(0.5, [1e6, 1.0, 0.0], cube(0.0).velocity([1.0, 0.0, 0.0]));
    scene.simulation.time_step = Some(1e-3);
    let simulation = run_with(&scene, &["contact.friction", "cube.contact.friction"]);
    close(simulation.sensitivity(block, "contact.friction").unwrap().velocity.x, -0.5 * G, 1e-3);
    assert_eq!(simulation.sensitivity(block, "cube.contact.friction").unwrap().velocity.x, 0.0);
}

#[test]
fn of_impacts_in_which_the_slip_reverses() {
    let rod =
        Body::rigid("rod", Shape::capsule(0.02, 0.15)).mass(0.3).orientation([1.0, 0.0, 0.5, 0.0]);
    let (mut scene, rod) =
        on_floor(0.3, [3e7, 0.3, 0.35], rod.position([0.0, 0.0, 0.3]).velocity([0.5, 0.2, 0.0]));
    let slope =
        run_with(&scene, &["contact.friction"]).sensitivity(rod, "contact.friction").unwrap();
    scene.simulation.accuracy = Some(1e-7);
    let [ahead, behind] = [0.3505, 0.3495].map(|friction| {
        scene.contact.friction = Some(friction);
        run(&scene).body(rod)
    });
    for (exact, ahead, behind) in [
        (slope.position, ahead.position, behind.position),
        (slope.velocity, ahead.velocity, behind.velocity),
    ] {
        let difference = (ahead - behind) * 1e3;
        assert!(
            (exact - difference).norm() < 2e-2 * difference.norm(),
            "{exact:?} for {difference:?}"
        );
    }
}
