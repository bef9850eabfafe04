//! Hydroelastic contact in motion.

use std::f64::consts::PI;

use osculate::calibrate::measure_impact;
use osculate::{Body, BodyId, ContactSettings, Keyframe, Scene, Shape};

use crate::common::*;
use crate::meshes::*;

fn block_on_plate() -> (Scene, BodyId) {
    let scene = Scene::load(example("block-on-plate.toml")).unwrap();
    let block = scene.body("block").unwrap();
    (scene, block)
}

#[test]
fn a_dropped_block_comes_to_rest_at_its_depth() {
    for (step, stiction) in [(None, None), (Some(1e-3), Some(1e-4)), (Some(1e-2), None)] {
        let (mut scene, block) = block_on_plate();
        (scene.simulation.time_step, scene.contact.stiction_velocity) = (step, stiction);
        let mut simulation = run(&scene);
        let contact = simulation.contacts()[0];
        close(contact.force.z, G, 1e-5);
        close(0.2 - simulation.body(block).position.z, 2.4526e-6, 1e-4);
        close(contact.area, 0.02, 1e-9);
        // Rounding seeds a rocking of nanometres, which error control follows for an erratic time.
        if step.is_none() {
            simulation.advance_to(12.0).unwrap();
        }
        close(simulation.contacts()[0].penetration, 2.4526e-6, 1e-4);
    }
}

#[test]
fn its_first_impact_is_that_of_the_exact_force() {
    let (scene, block) = block_on_plate();
    let impact = measure_impact(&scene, block, None).unwrap();
    close(impact.speed * impact.restitution, 0.78137, 5e-3);
    close(impact.peak_depth, 1.0127e-3, 5e-3);
    close(run(&scene).pair_records()[0].1.peak_force, 11217.0, 5e-3);
}

#[test]
fn a_block_falls_through_if_too_soft_and_stays_finite_if_very_stiff() {
    for step in [None, Some(1e-3)] {
        let (mut scene, block) = block_on_plate();
        (scene.simulation.time_step, scene.contact.modulus) = (step, Some(1e1));
        assert!(run(&scene).body(block).position.z < -5.0);

        scene.contact.modulus = Some(1e15);
        let states = history(&scene, block);
        let rebound = states.iter().map(|(_, state)| state.velocity.z).fold(0.0, f64::max);
        // Dissipation d lets no body leave faster than 1/d.
        assert!(rebound <= 0.8 && (step.is_some() || rebound > 0.77), "{rebound}");
        close(states[states.len() - 1].1.position.z, 0.2, 1e-6);
    }
}

#[test]
fn a_tumbling_body_far_stiffer_than_steel_settles_with_few_halvings() {
    for (shape, is_cube) in [(Shape::cuboid([0.1; 3]), true), (Shape::cylinder(0.05, 0.1), false)] {
        let body = Body::rigid("body", shape).position([0.0, 0.0, 0.2]).velocity([1.0, 0.0, 0.0]);
        let (mut scene, body) =
            on_rigid_floor(1.5, body.mass(1.0).orientation([1.0, 0.4, 0.2, 0.0]));
        scene.simulation.time_step = Some(5e-3);
        (scene.contact.modulus, scene.contact.friction) = (Some(1e13), Some(0.5));
        let simulation = run(&scene);
        // One halving is what it takes for a step's passes to be restrained.
        assert!(simulation.statistics().retried_steps < simulation.statistics().steps);
        let depth = 0.05 - simulation.body(body).position.z;
        if is_cube {
            close(depth / (G * 0.05 / (1e13 * 0.01)), 1.0, 1e-3);
        } else {
            // Its facets are within a micrometre of the circle.
            assert!(depth.abs() < 1e-6, "{depth}");
        }
    }
}

#[test]
fn the_sensitivity_of_a_stiff_toss_is_the_slope_of_its_range() {
    for modulus in [1e9, 1e10, 1e11] {
        let ends = [0.9, 0.93, 0.96, 1.0, 1.03, 1.06, 1.1].map(|speed| {
            let body =
                Body::rigid("box", Shape::cuboid([0.1, 0.08, 0.06])).position([0.0, 0.0, 0.1]);
            let body =
                body.mass(1.0).velocity([speed, 0.0, 0.0]).orientation([1.0, 0.3, 0.15, 0.0]);
            let (mut scene, body) = on_rigid_floor(0.4, body);
            scene.simulation.time_step = Some(5e-3);
            (scene.contact.modulus, scene.contact.friction) = (Some(modulus), Some(0.5));
            let simulation = run_with(&scene, &["box.velocity.x"]);
            let slope = simulation.sensitivity(body, "box.velocity.x").unwrap().position.x;
            (simulation.body(body).position.x, slope)
        });
        let chord = (ends[6].0 - ends[0].0) / 0.2;
        assert!(ends.iter().all(|end| (end.1 / chord - 1.0).abs() < 0.5), "{chord} {ends:?}");
    }
}

#[test]
fn a_stiff_stack_that_is_out_of_line_comes_to_rest() {
    let (mut scene, _) = on_rigid_floor(1.0, cube(0.051).mass(1.0));
    let mut top = None;
    for level in [1.0, 2.0] {
        let body = Body::rigid(&format!("cube{level}"), Shape::cuboid([0.1; 3])).mass(1.0);
        top = Some(scene.add(body.position([0.01 * level, 0.0, 0.051 + 0.102 * level])));
    }
    (scene.simulation.time_step, scene.contact.modulus) = (Some(5e-3), Some(1e11));
    let top = run(&scene).body(top.unwrap());
    assert!(top.velocity.norm() < 1e-7, "{top:?}");
    close(top.contact_force.z, G, 1e-5);
}

/// Farkas, Bartels, Unger and Wolf, Physical Review Letters 90, 248302, integrated.
#[test]
fn a_sliding_and_spinning_disk_stops_as_its_friction_integral_says() {
    let cases = [
        (1.0, 10.0, [0.381137, 0.180889, 2.332028]),
        (0.5, 40.0, [0.550833, 0.151498, 10.82734]),
        (0.5, 15.31389, [0.275788, 0.068947, 2.111695]),
    ];
    for ((speed, spin, expected), heading) in
        cases.into_iter().flat_map(|case| [0.0, 0.2, 0.9f64].map(|heading| (case, heading)))
    {
        let disk = Body::rigid("disk", Shape::cylinder(0.05, 0.001)).position([0.0, 0.0, 0.0005]);
        let velocity = [speed * heading.cos(), speed * heading.sin(), 0.0];
        let (mut scene, disk) =
            on_rigid_floor(0.6, disk.velocity(velocity).angular_velocity([0.0, 0.0, spin]));
        (scene.contact.friction, scene.simulation.output_interval) = (Some(0.3), Some(1e-3));
        let states = history(&scene, disk);
        let stop = states
            .iter()
            .find(|(_, state)| state.velocity.norm() + 0.05 * state.angular_velocity.norm() < 1e-3)
            .unwrap();
        let turns = states.windows(2).map(|s| {
            (s[1].0 - s[0].0) * 0.5 * (s[0].1.angular_velocity.z + s[1].1.angular_velocity.z)
        });
        let found = [stop.0, stop.1.position.x.hypot(stop.1.position.y), turns.sum()];
        found.into_iter().zip(expected).for_each(|(found, expected)| close(found, expected, 0.015));
    }
}

#[test]
fn a_ball_rests_at_its_depth_and_its_spin_and_roll_are_resisted() {
    let (mut scene, body) = on_rigid_floor(3.0, ball(-5.818279e-3));
    (scene.contact.modulus, scene.contact.dissipation) = (Some(1e5), Some(5.0));
    close(0.05 - run(&scene).body(body).position.z, 5.818279e-3, 1e-3);

    // With p = E (1 − √(r² + z²)/R) on the patch, the torques are μ ∫ p r dA and d ω ∫ p x² dA.
    let (z, steps) = (0.05 - 5.818279e-3f64, 1000);
    let width = (0.05 * 0.05 - z * z).sqrt() / f64::from(steps);
    let radii = (0..steps).map(|k| (f64::from(k) + 0.5) * width);
    let moment = |power| {
        radii
            .clone()
            .map(|r| 1e5 * (1.0 - r.hypot(z) / 0.05) * r.powi(power) * 2.0 * PI * r * width)
            .sum::<f64>()
    };
    let mut spinning = scene.clone();
    (spinning.simulation.duration, spinning[body].angular_velocity) =
        (0.1, Some([0.0, 0.0, 20.0].into()));
    close(20.0 - run(&spinning).body(body).angular_velocity.z, 0.1 * 0.5 * moment(1) / 1e-3, 0.03);

    scene[body] =
        scene[body].clone().velocity([0.2, 0.0, 0.0]).angular_velocity([0.0, 0.2 / z, 0.0]);
    scene.simulation.duration = 1.0;
    let decay = 5.0 * 0.5 * moment(2) / (1e-3 + z * z);
    close(-(run(&scene).body(body).velocity.x / 0.2).ln(), decay, 0.03);
}

#[test]
fn a_patch_holds_on_a_slope_without_creeping_and_slides_on_a_steeper_one() {
    let (mut scene, body) = on_rigid_floor(1.0, cube(0.0));
    scene.simulation.time_step = Some(1e-3);
    incline(&mut scene, 20.0);
    let mut simulation = run(&scene);
    let settled = simulation.body(body).position;
    simulation.advance_to(60.0).unwrap();
    assert!((simulation.body(body).position - settled).norm() < 1e-6);
    incline(&mut scene, 30.0);
    close(acceleration(&scene, body, 0.3, 0.6).0, 0.657145, 1e-3);
}

#[test]
fn a_cube_pressed_through_a_thin_plate_meets_a_rising_force() {
    let mut scene = hydroelastic(3.0);
    (scene.contact.modulus, scene.contact.dissipation, scene.simulation.time_step) =
        (Some(1e6), Some(20.0), Some(1e-3));
    weightless(&mut scene);
    scene.add(
        Body::fixed("plate", Shape::cuboid([0.3, 0.3, 0.002]))
            .position([0.0, 0.0, -0.001])
            .contact(rigid()),
    );
    let cube = Body::rigid("cube", Shape::cuboid([0.05; 3])).position([0.0, 0.0, 0.025]);
    let cube = scene.add(cube.force([0.0, 0.0, -571.3067]));
    let states = history(&scene, cube);
    assert!(states.windows(2).all(|s| s[1].1.position.z <= s[0].1.position.z + 1e-12));
    close(0.025 - states[states.len() - 1].1.position.z, 0.008, 1e-3);
}

#[test]
fn a_scripted_body_squeezes_and_carries_a_compliant_one() {
    let mut scene = hydroelastic(1.0);
    scene.simulation.time_step = Some(2e-3);
    scene.contact.modulus = Some(1e6);
    for (name, side) in [("left", -1.0), ("right", 1.0)] {
        let path = [
            Keyframe::new(0.0, [side * 0.04, 0.0, 0.0]),
            Keyframe::new(0.2, [side * 0.04, 0.0, 0.0]),
            Keyframe::new(0.7, [side * 0.04, 0.0, 0.1]),
        ];
        scene.add(Body::scripted(name, Shape::cuboid([0.02, 0.1, 0.1]), path).contact(rigid()));
    }
    let ball = scene.add(Body::rigid("ball", Shape::sphere(0.032)));
    let simulation = run(&scene);
    close(simulation.body(ball).position.z, 0.1, 2e-3);
    close(simulation.contacts()[0].force.x, PI * 1e6 * 4e-6 * (1.0 - 0.004 / 0.096), 5e-3);
}

#[test]
fn a_crowd_of_every_shape_settles_in_a_bin_the_same_on_any_threads() {
    let shapes: Vec<_> = every_shape().into_iter().map(|shape| shape.1).collect();
    for modulus in [1e6, 1e7, 1e8] {
        let mut scene = hydroelastic(2.5);
        (scene.simulation.time_step, scene.contact.resolution) = (Some(2e-3), Some(0.015));
        (scene.contact.modulus, scene.contact.dissipation) = (Some(modulus), Some(10.0));
        let bin = revolved(
            &[[0.0, -0.02], [0.16, -0.02], [0.16, 0.6], [0.14, 0.6], [0.14, 0.0], [0.0, 0.0]],
            6,
        );
        scene.add(
            Body::fixed("bin", bin)
                .contact(ContactSettings { rigid: Some(true), ..Default::default() }),
        );
        let mut rng = fastrand::Rng::with_seed(3);
        for index in 0..14u32 {
            let position = [
                0.05 * f64::from(index).cos(),
                0.05 * f64::from(index).sin(),
                0.1 + 0.14 * f64::from(index),
            ];
            let body = Body::rigid(&format!("b{index}"), shapes[index as usize % 7].clone());
            scene.add(body.position(position).orientation(random_orientation(&mut rng)));
        }
        let [one, two] = [1, 2].map(|threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| run(&scene).bodies())
        });
        assert_eq!(one, two);
        let mut speeds: Vec<_> = one[1..].iter().map(|state| state.velocity.norm()).collect();
        speeds.sort_by(f64::total_cmp);
        assert!(
            speeds[7] < 1e-4 && one[1..].iter().all(|state| state.position.z > 0.015),
            "{modulus}: {speeds:?}"
        );
    }
}

#[test]
fn with_error_control_sensitivities_are_those_of_the_physics() {
    // A stiff bounce from 0.5 m at d = 0.1 rises to e² of that. Its slopes follow from the restitution's.
    for shape in [Shape::sphere(0.05), Shape::cuboid([0.1; 3])] {
        let (mut scene, body) =
            on_rigid_floor(0.5, Body::rigid("it", shape).mass(1.0).position([0.0, 0.0, 0.55]));
        (scene.contact.modulus, scene.contact.dissipation) = (Some(1e11), Some(0.1));
        let simulation = run_with(&scene, &["it.position.z", "contact.dissipation"]);
        let speed = simulation.body(body).velocity.z;
        close(simulation.body(body).position.z - 0.05 + speed * speed / (2.0 * G), 0.341755, 2e-3);
        for (path, expected) in [("it.position.z", 0.564309), ("contact.dissipation", -1.192009)] {
            let slope = simulation.sensitivity(body, path).unwrap();
            close(slope.position.z + speed * slope.velocity.z / G, expected, 1e-2);
        }
    }
    let (mut scene, body) = on_rigid_floor(1.0, cube(0.0).velocity([1.0, 0.0, 0.0]));
    scene.contact.friction = Some(0.2);
    let simulation = run_with(&scene, &["contact.friction"]);
    close(simulation.sensitivity(body, "contact.friction").unwrap().position.x, -1.274210, 1e-2);
}

#[test]
fn a_grasps_sensitivities_hold_after_the_pads_change_course() {
    let mut scene = hydroelastic(0.6);
    scene.add(Body::fixed("floor", Shape::plane()).contact(rigid()));
    let held = scene
        .add(Body::rigid("held", Shape::cylinder(0.04, 0.1)).position([0.0, 0.0, 0.05]).mass(0.3));
    for (name, side) in [("left", -1.0), ("right", 1.0)] {
        let keys = [(0.0, 0.06, 0.05), (0.4, 0.044, 0.05), (0.5, 0.044, 0.05), (1.0, 0.044, 0.15)];
        let path = keys.map(|(time, x, z)| osculate::Keyframe::new(time, [side * x, 0.0, z]));
        let pad = scene.add(Body::scripted(name, Shape::cuboid([0.01, 0.03, 0.03]), path));
        scene[pad].contact.modulus = Some(1e6);
    }
    let mut simulation = scene.simulate_with(&["held.shape.radius"]).unwrap();
    simulation.run().unwrap();
    let slope = simulation.sensitivity(held, "held.shape.radius").unwrap().position.z;
    let [low, high] = [-1e-5, 1e-5].map(|change| {
        scene.set("held.shape.radius", 0.04 + change).unwrap();
        run(&scene).body(held).position.z
    });
    assert!((slope - (high - low) / 2e-5).abs() < 0.01, "{slope}");
}

#[test]
fn a_box_that_starts_exactly_on_another_is_not_deep_in_it() {
    let mut scene = hydroelastic(0.0);
    scene.add(Body::fixed("table", Shape::cuboid([1.0, 0.4, 0.1])).position([0.0, 0.0, -0.05]));
    scene.add(Body::rigid("box", Shape::cuboid([0.1; 3])).position([-0.2, 0.0, 0.05]));
    assert!(run(&scene).statistics().max_penetration < 1e-9);
}
