//! The integrators of fixed steps.

use osculate::{Body, ContactModel, Joint, Material, Scene, Shape, Vec3};

use crate::common::*;

const ORDERS: [(&str, f64); 4] =
    [("backward-euler", 1.0), ("bdf2", 2.0), ("sdirk2", 2.0), ("midpoint", 2.0)];

/// Asserts each integrator's order, from the errors at a step and at half of it.
fn assert_orders(scene: &Scene, step: f64, error: impl Fn(&osculate::Simulation) -> f64) {
    for (integrator, order) in ORDERS {
        let [coarse, fine] = [step, 0.5 * step].map(|step| {
            let mut scene = scene.clone();
            (scene.simulation.time_step, scene.simulation.tolerance) = (Some(step), Some(1e-10));
            scene.set("simulation.integrator", integrator).unwrap();
            error(&run(&scene))
        });
        assert!(
            ((coarse / fine).log2() - order).abs() < 0.15,
            "{integrator}: {coarse:e}, then {fine:e}"
        );
    }
}

/// The same against a tight solve under error control.
fn assert_orders_of_last_body(scene: &Scene, step: f64) {
    let mut tight = scene.clone();
    tight.simulation.accuracy = Some(1e-9);
    let expected = run(&tight).bodies().pop().unwrap();
    assert_orders(scene, step, |simulation| {
        let state = simulation.bodies().pop().unwrap();
        (state.position - expected.position).norm()
            + (state.orientation.v - expected.orientation.v).norm()
            + 0.1 * (state.velocity - expected.velocity).norm()
    });
}

#[test]
fn each_converges_at_its_order_on_a_contact_spring() {
    // The ball starts at half its resting depth, and stays in touch.
    let (scene, ball) = on_floor(0.2, [1e3, 0.0, 0.0], ball(-0.5 * G / 1e3));
    let exact = 0.05 - G / 1e3 * (1.0 - 0.5 * (1e3f64.sqrt() * 0.2).cos());
    let rate = -G / 1e3 * 0.5 * (1e3f64.sqrt() * 0.2).sin();
    assert_orders(&scene, 5e-4, |simulation| {
        let state = simulation.body(ball);
        (state.position.z - exact).hypot(state.velocity.z / 1e3f64.sqrt() - rate)
    });
}

#[test]
fn each_converges_at_its_order_on_a_tumbling_box_a_linkage_and_a_jelly() {
    let mut scene = Scene::new(0.3);
    scene
        .add(Body::rigid("box", Shape::cuboid([0.1, 0.2, 0.3])).angular_velocity([4.0, 10.0, 2.0]));
    assert_orders_of_last_body(&scene, 2e-3);

    let (mut scene, _, _) = pendulum(0.4, 1.0);
    let tip = Vec3::new(-(1f64.sin()), 0.0, -(1f64.cos()));
    scene.add(bar("lower", tip, tip + Vec3::new(-0.3, 0.3, 0.1)).mass(0.5));
    scene.add_joint(
        Joint::revolute("elbow", "rod", "lower").anchor(tip.to_array()).axis([1.0, 0.5, 0.2]),
    );
    assert_orders_of_last_body(&scene, 2e-3);

    let mut scene = Scene::new(0.05);
    let jelly = Body::soft("jelly", Shape::grid([0.1; 3], [1; 3]), Material::new(1e4, 0.3));
    scene.add(jelly.pin(osculate::Pin::new([-1.0; 3], [-0.04, 1.0, 1.0])));
    assert_orders_of_last_body(&scene, 2e-4);
}

#[test]
fn none_lets_a_fast_ball_through_a_thin_plate() {
    for (integrator, _) in ORDERS {
        for start in 0..10 {
            let mut scene = Scene::new(0.02);
            scene.simulation.time_step = Some(1e-3);
            scene.set("simulation.integrator", integrator).unwrap();
            scene.add(Body::fixed("plate", Shape::cuboid([1.0, 1.0, 1e-3])));
            let ball = Body::rigid("ball", Shape::sphere(0.005)).position([
                0.0,
                0.0,
                0.05 + 1e-3 * f64::from(start),
            ]);
            let ball = scene.add(ball.velocity([0.0, 0.0, -10.0]));
            assert!(run(&scene).body(ball).position.z > 0.0, "{integrator} {start}");
        }
    }
}

#[test]
fn a_restored_state_goes_on_bit_for_bit() {
    for (integrator, _) in ORDERS {
        let (mut scene, rod, _) = pendulum(0.5, 1.0);
        scene.simulation.time_step = Some(1e-2);
        scene.set("simulation.integrator", integrator).unwrap();
        let (mut first, mut second) = (run(&scene), scene.simulate().unwrap());
        second.restore(first.state()).unwrap();
        [&mut first, &mut second]
            .into_iter()
            .for_each(|simulation| simulation.advance_to(1.0).unwrap());
        assert_eq!((first.body(rod), first.ledger()), (second.body(rod), second.ledger()));
    }
}

#[test]
fn coarse_steps_get_the_contacts_frequency_and_a_step_that_would_do() {
    let (mut scene, ball) = on_floor(0.1, [5e4, 0.0, 0.0], ball(0.01).velocity([0.0, 0.0, -1.0]));
    weightless(&mut scene);
    assert!(run(&scene).coarse_impacts().is_empty());
    for integrator in ["backward-euler", "bdf2", "sdirk2", "midpoint"] {
        scene.set("simulation.integrator", integrator).unwrap();
        scene.simulation.time_step = Some(5e-3);
        let advice = run(&scene).coarse_impacts()[0];
        close(advice.frequency, 35.588, 1e-4);
        close(advice.resolving_step, 2.8099e-3, 1e-4);
        scene.simulation.time_step = Some(advice.accurate_step);
        let simulation = run(&scene);
        close(simulation.body(ball).velocity.z, 1.0, 0.012);
        assert!(simulation.coarse_impacts().is_empty());
    }
    let (mut resting, _) = under(ContactModel::Point, 0.1, cube(0.0));
    resting.simulation.time_step = Some(1e-2);
    assert!(run(&resting).coarse_impacts().is_empty());
}

#[test]
fn an_impact_within_one_step_is_stopped_near_the_surface_and_gains_no_energy() {
    for model in [ContactModel::Point, ContactModel::Impact, ContactModel::Volume] {
        for integrator in ["backward-euler", "bdf2", "sdirk2"] {
            let thrown = Body::rigid("ball", Shape::sphere(0.04))
                .mass(0.12)
                .position([0.0, 0.0, 0.08])
                .velocity([-0.7, 0.0, -0.88]);
            let (mut scene, ball) = under(model, 0.07, thrown);
            scene.simulation.time_step = Some(5e-3);
            scene.set("simulation.integrator", integrator).unwrap();
            let energy = |height: f64, rise: f64| G * height + 0.5 * rise * rise;
            for (time, state) in history(&scene, ball) {
                let (height, rise) = (state.position.z, state.velocity.z);
                assert!(
                    height > 0.039 && energy(height, rise) < 1.001 * energy(0.08, 0.88),
                    "{model:?}, {integrator}: at {height} m and {rise} m/s after {time} s"
                );
            }
        }
    }
}
