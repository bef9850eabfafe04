//! Sliding, sticking and rolling, against Coulomb's law in closed form.

use osculate::contact::FrictionSmoothing;
use osculate::{Body, Keyframe, Shape};

use crate::common::*;

#[test]
fn a_block_stops_at_one_distance_in_every_heading() {
    for degrees in [0.0f64, 22.5, 30.0, 45.0] {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let (scene, block) = on_floor(0.7, [1e6, 1.0, 0.2], cube(0.0).velocity([cos, sin, 0.0]));
        let states = history(&scene, block);
        let end = states.last().unwrap().1.position;
        close(end.x.hypot(end.y), 0.254842, 5e-3);
        assert!((end.y.atan2(end.x).to_degrees() - degrees).abs() < 0.05);
        let stop = states
            .iter()
            .find(|(_, state)| state.velocity.x * cos + state.velocity.y * sin < 1e-3)
            .unwrap();
        close(stop.0, 0.509684, 5e-3);
    }
}

#[test]
fn backward_euler_stops_half_a_step_short() {
    for (step, distance) in [(1e-2, 0.249845), (1e-3, 0.254342)] {
        let (mut scene, block) =
            on_floor(0.7, [1e6, 1.0, 0.2], cube(0.0).velocity([1.0, 0.0, 0.0]));
        scene.simulation.time_step = Some(step);
        close(run(&scene).body(block).position.x, distance, 5e-4);
    }
}

#[test]
fn a_block_holds_on_a_slope_up_to_the_friction_angle() {
    for step in [Some(1e-3), None] {
        let (mut scene, block) = on_floor(61.0, [1e6, 1.0, 0.5], cube(0.0));
        scene.simulation.time_step = step;
        for (degrees, end) in [(20.0, 61.0), (26.5, 4.0)] {
            incline(&mut scene, degrees);
            let mut simulation = scene.simulate().unwrap();
            simulation.advance_to(1.0).unwrap();
            let settled = simulation.body(block).position;
            simulation.advance_to(end).unwrap();
            let creep = (simulation.body(block).position - settled).norm();
            assert!(creep < 1e-5, "{creep} m at {degrees} degrees, step {step:?}");
        }
        incline(&mut scene, 30.0);
        close(acceleration(&scene, block, 1.0, 2.0).0, 0.657145, 5e-3);
    }
}

#[test]
fn smoothed_friction_creeps_as_its_formula_says() {
    let r = 20f64.to_radians().tan() / 0.5;
    for (smoothing, speed) in
        [(FrictionSmoothing::CInfinity, 1.061694), (FrictionSmoothing::C1, 1.0 - (1.0 - r).sqrt())]
    {
        let (mut scene, block) = on_floor(3.0, [1e6, 1.0, 0.5], cube(0.0));
        incline(&mut scene, 20.0);
        (scene.contact.stiction_velocity, scene.contact.friction_smoothing) =
            (Some(1e-2), Some(smoothing));
        close(run(&scene).body(block).velocity.x, 1e-2 * speed, 5e-3);
    }
}

#[test]
fn viscous_friction_gives_a_terminal_speed() {
    let (mut scene, block) = on_floor(3.0, [1e6, 1.0, 0.0], cube(0.0));
    incline(&mut scene, 20.0);
    scene.contact.viscous_friction = Some(5.0);
    scene[block].contact.viscous_friction = Some(20.0);
    close(run(&scene).body(block).velocity.x, 20f64.to_radians().tan() / 10.0, 5e-3);
}

#[test]
fn a_sliding_ball_ends_up_rolling() {
    let (scene, ball) = on_floor(0.5, [1e6, 1.0, 0.2], ball(0.0).velocity([1.0, 0.0, 0.0]));
    let states = history(&scene, ball);
    close(states.last().unwrap().1.velocity.x, 5.0 / 7.0, 5e-3);
    let (time, state) =
        states.iter().find(|(_, s)| s.velocity.x - 0.05 * s.angular_velocity.y < 1e-3).unwrap();
    close(*time, 0.145624, 5e-3);
    close(state.position.x, 0.124821, 5e-3);
}

#[test]
fn a_ball_on_a_slope_rolls_or_slips() {
    for (mu, linear, angular) in [(0.2, 3.503571, 3.503571 / 0.05), (0.1, 4.055429, 42.47855)] {
        let (mut scene, ball) = on_floor(1.0, [1e6, 1.0, mu], ball(0.0));
        incline(&mut scene, 30.0);
        let measured = acceleration(&scene, ball, 0.0, 1.0);
        close(measured.0, linear, 5e-3);
        close(measured.1, angular, 5e-3);
    }
}

#[test]
fn a_fast_cube_stays_flat() {
    for degrees in [0.0f64, 17.0, 45.0, 200.0] {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let (mut scene, cube) =
            on_floor(1.5, [1e6, 1.0, 0.5], cube(0.0).velocity([6.0 * cos, 6.0 * sin, 0.0]));
        scene.simulation.time_step = Some(5e-3);
        let states = history(&scene, cube);
        assert!(
            states
                .iter()
                .all(|(_, s)| (s.position.z - 0.05).abs() < 1e-5 && s.orientation.v.norm() < 1e-3)
        );
        let end = states.last().unwrap().1.position;
        close(end.x.hypot(end.y), 3.670 - 6.0 * 5e-3 / 2.0, 1e-3);
    }
}

#[test]
fn friction_in_an_impact_uses_that_impacts_load() {
    let (mut scene, ball) = on_floor(0.02, [1e7, 0.5, 0.3], ball(5e-3).velocity([10.0, 0.0, -2.0]));
    scene.simulation.time_step = Some(1e-3);
    let impulse = history(&scene, ball)
        .iter()
        .fold([0.0; 2], |sum, (_, s)| [sum[0] + s.contact_force.x, sum[1] + s.contact_force.z]);
    close(-impulse[0] / impulse[1], 0.3, 1e-4);
}

#[test]
fn a_moving_plate_carries_a_block_along() {
    for step in [Some(1e-3), None] {
        let (mut scene, block) = on_floor(1.0, [1e6, 1.0, 0.5], cube(1.0));
        scene.simulation.time_step = step;
        let path = [Keyframe::new(0.0, [0.0, 0.0, 0.95]), Keyframe::new(2.0, [1.0, 0.0, 0.95])];
        scene.add(Body::scripted("belt", Shape::cuboid([1.0, 1.0, 0.1]), path));
        // It slips by v²/(2 μ g) while it gets up to speed.
        close(run(&scene).body(block).position.x, 0.5 - 0.25 / G, 5e-3);
    }
}
