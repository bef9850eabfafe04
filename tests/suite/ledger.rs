//! The energy ledger: each loss under its own name, and next to nothing left to the integrator.

use osculate::{Body, ContactModel, Drive, Keyframe, Material, Pin, Scene, Shape};

use crate::common::*;

#[test]
fn a_bounce_is_lost_to_damping_and_a_slide_to_friction() {
    use ContactModel::*;
    for model in [Point, Hydroelastic, Penalty, Impact, Poisson, Volume, Regularized, Ideal] {
        let (mut scene, _) = under(model, 0.3, ball(0.2));
        (scene.contact.dissipation, scene.contact.friction) = (Some(0.5), Some(0.0));
        let mut simulation = scene.simulate().unwrap();
        let check = |simulation: &osculate::Simulation| {
            let ledger = simulation.ledger();
            let slack = if model == Volume && ledger.contact > 0.0 { 0.3 } else { 0.01 };
            assert!(
                ledger.integrator.abs() < slack * 0.2 * G && ledger.friction.abs() < 1e-3,
                "{model:?}: {ledger:?}"
            );
            true
        };
        simulation.run_while(check).unwrap();
        assert!(simulation.ledger().damping > 0.1, "{model:?}");

        let (scene, _) =
            under(model, 1.0, cube(0.0).velocity([1.0, 0.0, 0.0]).lock([osculate::Lock::Rotation]));
        close(run(&scene).ledger().friction, 0.5, 5e-3);
    }
}

#[test]
fn backward_eulers_loss_is_the_integrators() {
    let (mut scene, ball) = on_floor(0.1, [1e5, 0.0, 0.0], ball(0.01).velocity([0.0, 0.0, -1.0]));
    weightless(&mut scene);
    scene.simulation.time_step = Some(1e-3);
    let simulation = run(&scene);
    close(
        simulation.ledger().integrator,
        0.5 - 0.5 * simulation.body(ball).velocity.z.powi(2),
        1e-9,
    );
    assert!(simulation.ledger().damping.abs() < 1e-9 && simulation.ledger().integrator > 0.2);
}

#[test]
fn forces_drives_and_scripted_bodies_do_work() {
    let (scene, cube) = on_floor(1.0, [1e7, 10.0, 0.2], cube(0.0).force([3.0, 0.0, 0.0]));
    let simulation = run(&scene);
    close(simulation.ledger().work, 3.0 * simulation.body(cube).position.x, 1e-4);

    let (mut scene, _, _) = pendulum(3.0, 0.0);
    (scene.joints[0].drive, scene.joints[0].damping) =
        (Some(Drive::along([(0.0, 0.0), (2.0, 1.0)])), Some(0.4));
    let ledger = run(&scene).ledger();
    close(ledger.damping, 0.4 * 0.25 * 2.0, 1e-3);
    assert!(ledger.integrator.abs() < 1e-3, "{ledger:?}");

    let mut scene = Scene::new(1.0);
    scene.add(Body::scripted(
        "lift",
        Shape::plane(),
        [Keyframe::new(0.0, [0.0; 3]), Keyframe::new(1.0, [0.0, 0.0, 0.1])],
    ));
    scene.add(ball(0.0).velocity([0.0, 0.0, 0.1]));
    close(run(&scene).ledger().work, 0.1 * G, 1e-3);
}

#[test]
fn a_materials_damping_and_its_elasticity_count() {
    let mut scene = Scene::new(0.1);
    let jelly = Body::soft(
        "jelly",
        Shape::grid([0.2, 0.05, 0.05], [4, 1, 1]),
        Material::new(1e5, 0.3).damping(0.02),
    );
    scene.add(jelly.pin(Pin::new([-1.0; 3], [-0.09, 1.0, 1.0])));
    scene.simulation.accuracy = Some(1e-6);
    let ledger = run(&scene).ledger();
    assert!(ledger.integrator.abs() < 0.01 * ledger.damping, "{ledger:?}");
}
