//! Faults that users of simulators run into: tunnelling, drift, sinking, and results that vary.

use osculate::{Body, Keyframe, Scene, Shape, Simulation};

use crate::common::*;

fn thin_wall(step: Option<f64>) -> Scene {
    let mut scene = Scene::new(0.02);
    scene.simulation.time_step = step;
    weightless(&mut scene);
    scene.add(Body::fixed("plate", Shape::cuboid([0.2, 0.2, 1e-3])));
    scene
}

#[test]
fn small_fast_things_do_not_pass_through_thin_walls() {
    for shape in [Shape::sphere(5e-3), Shape::cuboid([8e-3; 3]), Shape::capsule(3e-3, 6e-3)] {
        for (index, step) in (0..20).flat_map(|index| [(index, Some(1e-3)), (index, None)]) {
            let mut scene = thin_wall(step);
            let body = Body::rigid("shot", shape.clone()).orientation([
                1.0,
                0.1 * f64::from(index),
                0.3,
                0.0,
            ]);
            let shot = scene.add(
                body.position([0.0, 0.0, 0.03 + 5e-4 * f64::from(index)])
                    .velocity([0.0, 0.0, -10.0]),
            );
            assert!(
                history(&scene, shot).iter().all(|(_, state)| state.position.z > 0.0),
                "{shape:?}, {index}, {step:?}"
            );
        }
    }
}

#[test]
fn a_ball_that_is_struck_does_not_pass_through_the_wall_behind_it() {
    let mut scene = thin_wall(Some(1e-3));
    let pellet = scene.add(Body::rigid("pellet", Shape::sphere(2e-3)).position([0.0, 0.0, 4e-3]));
    scene.contact.stiffness = Some(1e8);
    scene.add(
        Body::rigid("hammer", Shape::sphere(5e-3))
            .position([0.0, 0.0, 0.012])
            .velocity([0.0, 0.0, -20.0]),
    );
    assert!(history(&scene, pellet).iter().all(|(_, state)| state.position.z > 0.0));
}

#[test]
fn a_fast_ball_that_clears_an_edge_is_not_deflected() {
    for index in 0..10 {
        let mut scene = thin_wall(Some(1e-3));
        let ball = Body::rigid("ball", Shape::sphere(5e-3)).position([
            0.1055,
            0.0,
            0.03 + 1e-3 * f64::from(index),
        ]);
        let ball = scene.add(ball.velocity([0.0, 0.0, -10.0]));
        assert_eq!(run(&scene).body(ball).velocity, [0.0, 0.0, -10.0].into());
    }
}

#[test]
fn a_resting_box_neither_wanders_nor_flickers() {
    let (scene, cube) = on_floor(
        600.0,
        [1e6, 1.0, 0.5],
        Body::rigid("cube", Shape::cuboid([0.5; 3])).mass(1.0).position([0.0, 0.0, 0.25]),
    );
    for (time, state) in history(&scene, cube) {
        assert!(state.position.x.hypot(state.position.y) < 1e-6);
        if time > 2.0 {
            close(state.contact_force.z, G, 1e-4);
            assert!((state.position.z - (0.25 - G / 4e6)).abs() < 1e-8);
        }
    }
}

#[test]
fn a_resting_cube_reports_its_weight() {
    let (scene, cube) = on_floor(2.0, [1e6, 1.0, 0.5], cube(0.0).mass(0.1));
    let simulation = run(&scene);
    close(simulation.body(cube).contact_force.z, 0.981, 1e-4);
    let contact = simulation.contacts()[0];
    close(contact.force.z, 0.981, 1e-4);
    assert!(
        contact.bodies[0] == cube && contact.point.norm() < 1e-6 && contact.torque.norm() < 1e-6
    );
}

#[test]
fn a_light_box_carries_a_heavy_one() {
    let (mut scene, _) = on_floor(2.0, [1e8, 1.0, 0.5], cube(0.0));
    scene.simulation.time_step = Some(1e-3);
    let heavy = scene
        .add(Body::rigid("heavy", Shape::cuboid([0.1; 3])).mass(1000.0).position([0.0, 0.0, 0.15]));
    let simulation = run(&scene);
    assert!(simulation.max_displacement(heavy) < 2e-4);
    close(-simulation.body(scene.body("floor").unwrap()).contact_force.z, 9819.8, 1e-4);
}

#[test]
fn a_tower_stands() {
    let (mut scene, _) = on_floor(5.0, [1e7, 1.0, 0.5], cube(0.0));
    scene.simulation.time_step = Some(2e-3);
    let levels = (1..15).map(|level| {
        Body::rigid(&format!("b{level}"), Shape::cuboid([0.1; 3])).position([
            1e-3 * f64::from(level % 3),
            0.0,
            0.05 + 0.1 * f64::from(level),
        ])
    });
    let top = levels.map(|body| scene.add(body)).last().unwrap();
    let simulation = run(&scene);
    assert!(simulation.max_displacement(top) < 1e-3, "{}", simulation.max_displacement(top));
    close(-simulation.body(scene.body("floor").unwrap()).contact_force.z, 15.0 * G, 1e-2);
}

fn bits(simulation: &Simulation) -> Vec<u64> {
    let slopes =
        simulation.model().wrt().iter().flat_map(|path| simulation.sensitivities(path).unwrap());
    simulation
        .bodies()
        .into_iter()
        .chain(slopes)
        .flat_map(|state| state.to_array().map(f64::to_bits))
        .collect()
}

fn on_threads(scene: &Scene, wrt: &[&str]) {
    let [one, two, four] = [1, 2, 4].map(|threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| bits(&run_with(scene, wrt)))
    });
    assert!(one == two && one == four);
}

#[test]
fn threads_leave_no_trace() {
    on_threads(
        &heap(50, &[Shape::cuboid([0.07, 0.055, 0.045])], 1),
        &["contact.friction", "contact.stiffness"],
    );
    // Enough pairs and islands for every parallel path.
    let mut tall = heap(1200, &[Shape::cuboid([0.07, 0.055, 0.045]), Shape::sphere(0.05)], 2);
    tall.simulation.duration = 0.15;
    on_threads(&tall, &["contact.friction"]);
    // A mesh with two halves, and a rigid body that joins them.
    on_threads(&Scene::load(example("ball-on-mat.toml")).unwrap(), &[]);
}

#[test]
fn sensitivities_leave_the_motion_as_it_is() {
    for step in [Some(1e-3), None] {
        let mut scene = heap(3, &[Shape::cuboid([0.07, 0.055, 0.045])], 4);
        scene.simulation.time_step = step;
        assert_eq!(run(&scene).bodies(), run_with(&scene, &["contact.friction"]).bodies());
    }
}

#[test]
fn a_restored_state_goes_on_exactly() {
    for (count, step) in [(27, Some(1e-3)), (4, None)] {
        let mut scene = heap(
            count,
            &[
                Shape::sphere(0.04),
                Shape::cuboid([0.07, 0.055, 0.045]),
                Shape::capsule(0.025, 0.05),
            ],
            3,
        );
        (scene.simulation.time_step, scene.simulation.duration) = (step, 0.4);
        let mut simulation = scene.simulate_with(&["contact.friction"]).unwrap();
        simulation.advance_to(0.2).unwrap();
        let mut other = Simulation::new(simulation.model().clone());
        other.restore(simulation.state()).unwrap();
        simulation.run().unwrap();
        other.run().unwrap();
        assert!(bits(&simulation) == bits(&other));
    }
}

#[test]
fn heaps_settle_at_any_stiffness() {
    let shapes =
        [Shape::sphere(0.04), Shape::cuboid([0.07, 0.055, 0.045]), Shape::capsule(0.025, 0.05)];
    for (seed, (stiffness, friction, step)) in
        [(1e4, 0.5, 1e-3), (1e7, 1.5, 2e-3), (1e9, 0.5, 1e-2), (1e13, 0.0, 2e-3)]
            .into_iter()
            .enumerate()
    {
        let mut scene = heap(36, &shapes, seed as u64);
        (scene.contact.stiffness, scene.contact.friction, scene.simulation.time_step) =
            (Some(stiffness), Some(friction), Some(step));
        let simulation = run(&scene);
        for state in &simulation.bodies()[1..] {
            assert!(
                state.position.z > 0.02 && state.velocity.norm() < 3.0,
                "{state:?} at {stiffness}"
            );
        }
    }
}

#[test]
fn a_heaps_forces_are_near_those_of_a_tight_solve() {
    [1e5, 1e6, 1e7].into_iter().for_each(compare_heap_forces);
}

fn compare_heap_forces(stiffness: f64) {
    let shapes =
        [Shape::sphere(0.04), Shape::cuboid([0.07, 0.055, 0.045]), Shape::capsule(0.025, 0.05)];
    let mut scene = heap(90, &shapes, 6);
    for (index, [x, y]) in
        [[-0.05, 0.17], [0.39, 0.17], [0.17, -0.05], [0.17, 0.39]].into_iter().enumerate()
    {
        let size = if index < 2 { [0.1, 0.6, 2.0] } else { [0.6, 0.1, 2.0] };
        scene.add(Body::fixed(&format!("wall{index}"), Shape::cuboid(size)).position([x, y, 1.0]));
    }
    (scene.simulation.time_step, scene.contact.stiffness) = (Some(2e-3), Some(stiffness));
    let mut usual = scene.simulate().unwrap();
    scene.simulation.tolerance = Some(1e-8);
    let (mut tight, mut errors) = (scene.simulate().unwrap(), Vec::new());
    for index in 0..40 {
        usual.advance_to(0.3 + 0.03 * f64::from(index)).unwrap();
        tight.restore(usual.state()).unwrap();
        let halved = tight.statistics().retried_steps;
        let [forces, reference] = [&mut usual, &mut tight].map(|simulation| {
            simulation.step().unwrap();
            simulation
                .contacts()
                .iter()
                .map(|contact| (contact.bodies, contact.force))
                .collect::<std::collections::BTreeMap<_, _>>()
        });
        // A reference that was taken in halves is not the same step.
        if tight.statistics().retried_steps > halved {
            continue;
        }
        let error: f64 = reference
            .iter()
            .map(|(pair, force)| {
                (forces.get(pair).copied().unwrap_or_default() - *force).norm_squared()
            })
            .sum();
        errors.push(
            (error / reference.values().map(|force| force.norm_squared()).sum::<f64>()).sqrt(),
        );
    }
    assert!(errors.len() >= 35);
    let mean = errors.iter().sum::<f64>() / errors.len() as f64;

    assert!(mean < 0.01 && errors.iter().all(|error| *error < 0.03), "{stiffness}: {errors:?}");
}

#[test]
fn a_jab_within_one_step_hits() {
    let mut scene = Scene::planar(0.01);
    scene.simulation.time_step = Some(0.01);
    let path =
        [(0.0, 0.0), (0.005, 0.5), (0.01, 0.0)].map(|(time, x)| Keyframe::new(time, [x, 0.0]));
    scene.add(Body::scripted("bat", Shape::cuboid([0.1, 1.0]), path));
    let ball = scene.add(Body::rigid("ball", Shape::sphere(0.05)).position([0.3, 0.0]));
    assert!(run(&scene).body(ball).position.x > 0.5);
}

#[test]
fn a_planar_path_turns_as_far_as_it_says() {
    let mut scene = Scene::planar(0.6);
    let path = [Keyframe::new(0.0, [0.0; 2]), Keyframe::new(1.0, [0.0; 2]).orientation(20.0)];
    let wheel = scene.add(Body::scripted("wheel", Shape::sphere(0.1), path).orientation(7.0));
    close(run(&scene).body(wheel).angular_velocity.z, 13.0, 1e-9);
}

#[test]
fn a_scene_at_rest_wakes_when_it_is_pushed() {
    let (mut scene, block) = on_floor(3.0, [1e6, 1.0, 0.5], cube(0.0));
    scene.simulation.time_step = Some(1e-3);
    let mut simulation = scene.simulate().unwrap();
    simulation.advance_to(2.0).unwrap();
    simulation.push(block, [0.5 * G + 1.0, 0.0, 0.0], [0.0; 3]).unwrap();
    simulation.run().unwrap();
    close(simulation.body(block).velocity.x, 1.0, 1e-3);
}

#[test]
fn stacks_in_a_crowd_do_not_creep() {
    let mut scene = Scene::new(12.0);
    scene.simulation.time_step = Some(1e-3);
    incline(&mut scene, 10.0);
    scene.add(Body::fixed("floor", Shape::plane()));
    for (stack, level) in
        (0..15).flat_map(|stack| (0..2 + stack % 3).map(move |level| (stack, level)))
    {
        let position = [0.0, f64::from(stack), 0.025 + 0.05 * f64::from(level)];
        scene.add(
            Body::rigid(&format!("b{stack}-{level}"), Shape::cuboid([0.1, 0.1, 0.05]))
                .position(position),
        );
    }
    let mut simulation = scene.simulate().unwrap();
    simulation.advance_to(2.0).unwrap();
    let settled = simulation.bodies();
    simulation.run().unwrap();
    for (before, after) in settled.iter().zip(simulation.bodies()) {
        assert!(
            (after.position - before.position).norm() < 1e-6,
            "{:?} to {:?}",
            before.position,
            after.position
        );
    }
}

#[test]
fn a_dropped_rod_stops_rocking() {
    let rod =
        Body::rigid("rod", Shape::capsule(0.02, 0.15)).mass(0.3).orientation([1.0, 0.0, 0.5, 0.0]);
    let (scene, rod) = on_floor(6.0, [1e6, 1.0, 0.5], rod.position([0.0, 0.0, 0.15]));
    close(run(&scene).body(rod).contact_force.z, 0.3 * G, 1e-4);
}

#[test]
fn deep_overlap_in_a_stiff_contact_is_pushed_out_at_the_speed_that_dissipation_allows() {
    for tilt in 0..10 {
        let sunk = cube(-4e-3)
            .mass(0.01)
            .orientation([1.0, 0.02 * f64::from(tilt), 0.01, 0.0])
            .velocity([0.3, 0.0, -0.1]);
        let (mut scene, cube) = on_floor(0.02, [3e12, 8.0, 1.0], sunk);
        (scene.simulation.time_step, scene.contact.exponent) = (Some(0.02), Some(1.5));
        assert!(run(&scene).body(cube).velocity.z < 0.5);
    }
}

#[test]
fn a_contact_that_outweighs_the_mass_by_far_needs_no_halving() {
    let (mut scene, ball) = on_floor(1.0, [1e15, 1.0, 0.5], ball(0.0));
    scene.simulation.time_step = Some(1e-2);
    scene.set("floor.orientation", [1.0, 0.1, 0.07, 0.0]).unwrap();
    let normal = scene.simulate().unwrap().bodies()[0].orientation.matrix().column(2);
    scene[ball].position = Some((normal * 0.05).to_array().into());
    let simulation = run(&scene);
    assert_eq!(simulation.statistics().retried_steps, 0);
    close(
        simulation.body(ball).velocity.norm(),
        5.0 / 7.0 * G * (1.0 - normal.z * normal.z).sqrt(),
        1e-3,
    );
}

#[test]
fn a_state_of_a_scene_with_another_floor_is_refused() {
    let (mut scene, _) = on_floor(1.0, [1e6, 1.0, 0.5], ball(1.0));
    let other = scene.simulate().unwrap();
    scene.set("floor.position.z", 0.5).unwrap();
    assert!(scene.simulate().unwrap().restore(other.state()).is_err());
}
