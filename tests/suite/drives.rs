//! Joints' drives, limits and damping against closed forms.

use std::f64::consts::TAU;

use osculate::{Drive, Joint, Lock, Scene, Vec3};

use crate::common::*;

pub fn slider(duration: f64, joint: impl Fn(Joint) -> Joint) -> Scene {
    let mut scene = Scene::new(duration);
    scene.add(cube(0.0).mass(2.0));
    scene.add_joint(joint(Joint::prismatic("rail", "world", "cube")));
    scene
}

#[test]
fn damping_limits_and_drives_have_their_closed_forms() {
    for step in [None, Some(1e-3)] {
        let end = |mut scene: Scene| {
            scene.simulation.time_step = step;
            run(&scene).joint(scene.joint("rail").unwrap())
        };
        close(end(slider(2.0, |joint| joint.damping(20.0))).rates[0], -2.0 * G / 20.0, 1e-4);

        let stopped = end(slider(1.0, |joint| joint.limits([-0.3, 0.1])));
        assert!((stopped.coordinates[0] + 0.3).abs() < 1e-9 && stopped.rates[0].abs() < 1e-7);
        close(stopped.force.z, 2.0 * G, 1e-5);

        let sprung = end(slider(2.0, |joint| joint.drive(Drive::to(0.1).gains(1e3, 90.0))));
        close(sprung.coordinates[0], 0.1 - 2.0 * G / 1e3, 1e-5);
        close(sprung.drive_force, 2.0 * G, 1e-5);

        for drive in [Drive::to(10.0).gains(1e3, 10.0), Drive::to(10.0)] {
            let weak = end(slider(0.5, |joint| joint.drive(drive.clone().max_force(25.0))));
            close(weak.rates[0], 0.5 * (12.5 - G), 1e-5);
        }

        let led = end(slider(0.75, |joint| {
            joint.drive(Drive::along([(0.0, 0.0), (0.5, 0.2), (1.0, -0.2)]))
        }));
        assert!(led.coordinates[0].abs() < 1e-9);
        close(led.rates[0], -0.8, 1e-6);
        close(led.drive_force, 2.0 * G, 1e-5);
    }
}

#[test]
fn a_target_can_be_set_between_steps() {
    let scene = slider(1.0, |joint| joint.drive(Drive::to(0.0).gains(1e4, 300.0)));
    let (mut simulation, rail) = (run(&scene), scene.joint("rail").unwrap());
    simulation.set_target(rail, 0.05).unwrap();
    simulation.advance_to(2.0).unwrap();
    close(simulation.joint(rail).coordinates[0], 0.05 - 2.0 * G / 1e4, 1e-5);
}

#[test]
fn error_controlled_sensitivities_pass_through_a_limit() {
    let (mut scene, _, _) = pendulum(0.8, 1.0);
    scene.joints[0].limits = Some([-0.7, 1.0]);
    let tip = Vec3::new(-(1f64.sin()), 0.0, -(1f64.cos()));
    let lower = scene.add(bar("lower", tip, tip + Vec3::new(-0.4, 0.0, 0.1)).mass(0.5));
    scene.add_joint(
        Joint::revolute("elbow", "rod", "lower").anchor(tip.to_array()).axis([0.0, 1.0, 0.0]),
    );
    let slope = run_with(&scene, &["hinge.limits.0"])
        .sensitivity(lower, "hinge.limits.0")
        .unwrap()
        .position;
    scene.simulation.accuracy = Some(1e-7);
    let [ahead, behind] = [1e-3, -1e-3].map(|shift| {
        scene.set("hinge.limits.0", -0.7 + shift).unwrap();
        run(&scene).body(lower).position
    });
    assert!(
        (slope - (ahead - behind) * 500.0).norm() < 0.01 * slope.norm(),
        "{slope:?} {:?}",
        (ahead - behind) * 500.0
    );
}

#[test]
fn a_blocked_drive_is_named() {
    for setting in [
        None,
        Some(("simulation.time_step", "1e-3")),
        Some(("simulation.analysis", "quasi-static")),
    ] {
        for welded in [true, false] {
            let mut scene = Scene::new(1.0);
            scene.add(cube(0.0).lock((!welded).then_some(Lock::Rotation)));
            scene.add_joint(
                Joint::revolute("motor", "world", "cube")
                    .drive(Drive::along([(0.0, 0.0), (1.0, 1.0)])),
            );
            scene.joints.extend(welded.then(|| Joint::fixed("weld", "world", "cube")));
            setting.inspect(|(path, value)| scene.set_text(path, value).unwrap());
            let outcome = scene.simulate().unwrap().run();
            assert!(
                matches!(&outcome, Err(osculate::Error::Jammed { time, joints }) if *time < 1e-3 && joints == &["motor"]),
                "{setting:?} {welded}: {outcome:?}"
            );
        }
    }
}

#[test]
fn a_drive_that_catches_up_with_its_target_has_the_sensitivity_of_the_physics() {
    // It pushes with F until it passes the target at t₁ = √(2 s m/F), and then brakes with F.
    let mut scene = slider(0.5, |joint| joint.drive(Drive::to(0.1).max_force(4.0)));
    weightless(&mut scene);
    let slope = run_with(&scene, &["rail.drive.max_force"])
        .joint_sensitivity(scene.joint("rail").unwrap(), "rail.drive.max_force");
    close(slope.unwrap().rates[0], (0.1f64.sqrt() - 0.5) / 2.0, 1e-2);
}

#[test]
fn the_gripper_keeps_its_hold_and_the_follower_rides_its_cam() {
    let scene = Scene::load(example("gripper.toml")).unwrap();
    let simulation = run(&scene);
    let [object, palm] = ["box", "palm"].map(|name| simulation.body(scene.body(name).unwrap()));
    // The lift's spring sags under all four bodies.
    close(palm.position.z, 0.22 - 0.9 * G / 1e4, 1e-5);
    assert!((palm.position.z - object.position.z - 0.08).abs() < 1e-3);
    close(simulation.joint(scene.joint("left-slide").unwrap()).drive_force, 20.0, 1e-6);

    let scene = Scene::load(example("cam.toml")).unwrap();
    for (time, state) in history(&scene, scene.body("follower").unwrap()) {
        let sunk = 18.0 + 5.0 * (1.0 - (10.0 * TAU * time).cos()) - state.position.z;
        assert!((-1e-6..0.25).contains(&sunk), "{sunk} mm at {time}");
    }
}
