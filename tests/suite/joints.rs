//! Joints, locks and collision groups against closed forms.

use std::f64::consts::{PI, TAU};

use osculate::calibrate::Calibration;
use osculate::energy::check_derivatives;
use osculate::formats::{Recording, Sample};
use osculate::{
    Attach, Body, Drive, Joint, JointKind, Keyframe, Lock, Material, Scene, Shape, Vec3,
};

use crate::common::*;
use crate::drives::slider;
use crate::finite_differences::check;

/// The period of the pendulum at an amplitude, by the arithmetic-geometric mean.
fn period(amplitude: f64) -> f64 {
    let (mean, _) = (0..9).fold((1.0, (0.5 * amplitude).cos()), |(a, b): (f64, f64), _| {
        (0.5 * (a + b), (a * b).sqrt())
    });
    TAU * (ROD_INERTIA / (0.5 * G)).sqrt() / mean
}

#[test]
fn a_pendulum_has_its_period_and_its_reaction() {
    for amplitude in [0.1, 1.0, 2.5] {
        let (scene, _, hinge) = pendulum(1.25 * period(amplitude), amplitude);
        let simulation = run(&scene);
        // It passes the bottom for the third time.
        let state = simulation.joint(hinge);
        let late = (state.coordinates[0] + amplitude) / state.rates[0];
        assert!(late.abs() < 1e-4 * period(amplitude), "{amplitude}: {late:e} s");
        close(state.force.z, G + 0.5 * G * (1.0 - amplitude.cos()) / ROD_INERTIA, 2e-3);
        assert!(state.error < 1e-10);
    }
}

#[test]
fn the_periods_sensitivity_is_that_of_the_physics() {
    let (scene, _, hinge) = pendulum(1.25 * period(1.0), 1.0);
    let simulation = run_with(&scene, &["simulation.gravity.z"]);
    // The angle is a function of t √g.
    let slope = simulation.joint_sensitivity(hinge, "simulation.gravity.z").unwrap().coordinates[0];
    close(slope, -0.5 * simulation.time() * simulation.joint(hinge).rates[0] / G, 1e-3);
}

/// A crank, a coupler and a rocker in a tilted plane, with four hinges.
fn four_bar(turns: f64) -> Scene {
    let (mut scene, axis) = (Scene::new(turns * 0.2), Vec3::new(0.0, 0.6, 0.8));
    let at = |x: f64, y: f64| Vec3::new(x, 0.8 * y, -0.6 * y);
    let pivots = [at(0.0, 0.0), at(0.0, 0.1), at(0.35, 0.25), at(0.4, 0.0)];
    let names = ["world", "crank", "coupler", "rocker", "world"];
    for k in 0..4 {
        if k < 3 {
            scene.add(
                bar(names[k + 1], pivots[k], pivots[k + 1]).group("linkage").ignore("linkage"),
            );
        }
        let [parent, child] = if k < 3 { [names[k], names[k + 1]] } else { ["world", "rocker"] };
        scene.add_joint(
            Joint::revolute(&format!("j{k}"), parent, child)
                .anchor(pivots[k].to_array())
                .axis(axis.to_array()),
        );
    }
    scene.joints[0].drive = Some(Drive::along([(0.0, 0.0), (turns * 0.2, turns * TAU)]));
    scene
}

#[test]
fn a_four_bar_stays_closed_for_a_hundred_turns() {
    for step in [None, Some(2e-3)] {
        let mut scene = four_bar(100.0);
        scene.simulation.time_step = step;
        let (mut simulation, mut worst) = (scene.simulate().unwrap(), 0.0f64);
        let start = simulation.bodies();
        let observe = |simulation: &osculate::Simulation| {
            worst = simulation
                .model()
                .joints()
                .map(|joint| simulation.joint(joint).error)
                .fold(worst, f64::max);
            true
        };
        simulation.run_while(observe).unwrap();
        assert!(worst < 1e-9, "{worst:e}");
        close(simulation.joint(scene.joint("j0").unwrap()).coordinates[0], 100.0 * TAU, 1e-10);
        for (before, after) in start.iter().zip(simulation.bodies()) {
            assert!((after.position - before.position).norm() < 1e-9);
        }
    }
}

#[test]
fn each_type_allows_its_motions_and_no_others() {
    let (push, twist) = (Vec3::new(1.0, 2.0, 3.0), Vec3::new(0.01, -0.02, 0.03));
    let cases = [
        (JointKind::Fixed, [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]),
        (JointKind::Revolute, [0.0, 0.0, 0.0], [0.0, 0.0, 1.0]),
        (JointKind::Prismatic, [0.0, 0.0, 1.0], [0.0, 0.0, 0.0]),
        (JointKind::Ball, [0.0, 0.0, 0.0], [1.0, 1.0, 1.0]),
        (JointKind::Planar, [1.0, 1.0, 0.0], [0.0, 0.0, 1.0]),
    ];
    for (kind, slides, turns) in cases {
        let mut scene = Scene::new(0.5);
        weightless(&mut scene);
        let ball = Body::rigid("ball", Shape::sphere(0.5)).mass(1.0).position([1.0, 2.0, 3.0]);
        let ball = scene.add(ball.force(push.to_array()).torque(twist.to_array()));
        let joint = scene.add_joint(Joint::new("joint", kind, "world", "ball"));
        let simulation = run(&scene);
        let (state, joint) = (simulation.body(ball), simulation.joint(joint));
        let [force, torque] = [push.times(slides.into()), twist.times(turns.into())];
        assert!((state.velocity - force * 0.5).norm() < 1e-7, "{kind:?}");
        assert!((state.angular_velocity - torque * (0.5 / 0.1)).norm() < 1e-7, "{kind:?}");
        assert!(
            (joint.force + push - force).norm() + (joint.torque + twist - torque).norm() < 1e-5,
            "{kind:?}"
        );
    }
}

#[test]
fn a_free_chain_keeps_its_momentum_and_its_energy() {
    let mut scene = Scene::new(1.0);
    weightless(&mut scene);
    let points =
        [[0.0, 0.0, 0.0], [0.2, 0.0, 0.05], [0.3, 0.15, 0.0], [0.3, 0.3, 0.2]].map(Vec3::from);
    for k in 0..3 {
        let link = bar(&format!("b{k}"), points[k], points[k + 1])
            .mass(1.0)
            .group("chain")
            .ignore("chain");
        scene.add(link.velocity([0.0, k as f64, 1.0]).angular_velocity([
            3.0,
            -2.0 * k as f64,
            1.0,
        ]));
    }
    scene.add_joint(Joint::ball("first", "b0", "b1").anchor(points[1].to_array()));
    scene.add_joint(
        Joint::revolute("second", "b1", "b2").anchor(points[2].to_array()).axis([1.0, 1.0, 0.0]),
    );
    let simulation = run(&scene);
    let momentum = simulation.bodies().iter().fold(Vec3::zero(), |sum, body| sum + body.velocity);
    assert!((momentum - Vec3::new(0.0, 3.0, 3.0)).norm() < 1e-5, "{momentum:?}");
    assert!(simulation.ledger().integrator.abs() < 1e-4 * simulation.ledger().kinetic);
}

#[test]
fn a_joint_follows_a_scripted_parent_and_holds_a_heavy_load_on_light_links() {
    let mut scene = Scene::new(1.5);
    let path = [
        Keyframe::new(0.0, [0.0; 3]),
        Keyframe::new(0.5, [0.0, 0.0, 0.2]),
        Keyframe::new(1.0, [0.0, 0.0, 0.2]),
    ];
    scene.add(Body::scripted("b0", Shape::sphere(0.01), path));
    for k in 1..=5 {
        let link = bar(
            &format!("b{k}"),
            Vec3::axis(2) * (0.1 - 0.1 * k as f64),
            Vec3::axis(2) * (-0.1 * k as f64),
        );
        scene.add(link.mass(if k == 5 { 1e3 } else { 1e-3 }));
        scene.add_joint(
            Joint::ball(&format!("j{k}"), &format!("b{}", k - 1), &format!("b{k}")).anchor([
                0.0,
                0.0,
                0.1 - 0.1 * k as f64,
            ]),
        );
    }
    for step in [None, Some(5e-3)] {
        scene.simulation.time_step = step;
        let simulation = run(&scene);
        close(simulation.body(scene.body("b5").unwrap()).position.z, 0.2 - 0.45, 1e-8);
        close(simulation.joint(scene.joint("j1").unwrap()).force.z, 1000.004 * G, 1e-5);
    }
}

#[test]
fn a_planar_scene_has_joints_too() {
    let mut scene = Scene::planar(1.25 * period(0.5 * PI));
    scene.add(Body::rigid("rod", Shape::cuboid([1.0, 0.02])).mass(1.0).position([0.5, 0.0]));
    let hinge = scene.add_joint(Joint::revolute("hinge", "world", "rod").anchor([0.0, 0.0]));
    close(run(&scene).joint(hinge).coordinates[0], -0.5 * PI, 1e-3);
}

#[test]
fn jointed_and_grouped_bodies_pass_through_each_other_unless_asked() {
    let touches = |change: &dyn Fn(&mut Scene)| {
        let mut scene = Scene::new(0.0);
        scene.add(ball(0.0));
        scene.add(cube(0.05));
        change(&mut scene);
        !scene.simulate().unwrap().contacts().is_empty()
    };
    let slide = || Joint::prismatic("slide", "ball", "cube");
    let group = |scene: &mut Scene| {
        (scene.bodies[0].group, scene.bodies[1].ignore) =
            (Some("balls".into()), vec!["balls".into()])
    };
    assert!(touches(&|_| {}));
    assert!(!touches(&|scene| _ = scene.add_joint(slide())));
    assert!(touches(&|scene| _ = scene.add_joint(slide().collide(true))));
    assert!(!touches(&group));
    assert!(!touches(&|scene| {
        group(scene);
        scene.set("pair.ball.cube.friction", 0.1).unwrap();
    }));
    assert!(touches(&|scene| {
        group(scene);
        scene.set("pair.ball.cube.collide", true).unwrap();
    }));
}

#[test]
fn a_locked_ball_slides_and_does_not_roll() {
    let (scene, ball) = on_floor(
        1.0,
        [1e7, 10.0, 0.2],
        ball(0.0).velocity([1.0, 0.0, 0.0]).force([0.0, 5.0, 0.0]).lock([Lock::Rotation, Lock::Y]),
    );
    let state = run(&scene).body(ball);
    close(state.position.x, 1.0 / (0.4 * G), 5e-3);
    assert_eq!((state.position.y, state.orientation.w), (0.0, 1.0));
}

fn hanging_weight(stiffness: Option<f64>) -> (Scene, osculate::BodyId) {
    let mut scene = Scene::new(3.0);
    scene.add(Body::fixed("hook", Shape::sphere(0.01)).position([0.0, 0.0, 0.2]));
    let weight =
        scene.add(Body::rigid("weight", Shape::sphere(0.03)).mass(0.5).position([0.0, 0.0, -0.1]));
    let band = Body::soft(
        "band",
        Shape::grid([0.05, 0.05, 0.2], [1, 1, 3]),
        Material::new(1e6, 0.0).damping(0.02),
    )
    .mass(1e-3);
    let mut lower = Attach::new("weight", [-1.0, -1.0, -0.11], [1.0, 1.0, -0.09]);
    lower.stiffness = stiffness;
    scene.add(band.attach(Attach::new("hook", [-1.0, -1.0, 0.09], [1.0; 3])).attach(lower));
    scene.simulation.time_step = Some(5e-3);
    (scene, weight)
}

#[test]
fn a_weight_hangs_from_attached_vertices() {
    for (stiffness, give) in [(None, 0.0), (Some(1e3), 1.0 / 4e3)] {
        let (mut scene, weight) = hanging_weight(stiffness);
        scene[weight].lock = vec![Lock::Rotation];
        scene.bodies[2].material = scene.bodies[2]
            .material
            .map(|material| material.model(osculate::MaterialModel::Linear));
        let sag = -0.1 - run(&scene).body(weight).position.z;
        close(sag, 0.5 * G * (0.2 / (1e6 * 0.0025) + give), 0.02);
    }
}

/// An arm with every type of joint, whose hand strikes a floor.
fn arm() -> (Scene, osculate::BodyId) {
    let points = [
        [0.0, 0.0, 0.3],
        [0.2, 0.05, 0.3],
        [0.35, 0.0, 0.25],
        [0.4, 0.1, 0.15],
        [0.5, 0.1, 0.1],
        [0.55, 0.0, 0.03],
    ]
    .map(Vec3::from);
    let (mut scene, hand) = on_floor(0.2, [1e4, 5.0, 0.4], bar("b4", points[4], points[5]));
    let joints = [
        Joint::revolute("j0", "world", "b0").axis([0.1, 1.0, 0.2]).drive(Drive::along([
            (0.0, 0.0),
            (0.1, 0.3),
            (0.3, 0.1),
        ])),
        Joint::prismatic("j1", "b0", "b1")
            .axis([1.0, 0.2, -0.5])
            .damping(0.3)
            .limits([-0.5, 0.004])
            .drive(Drive::to(0.01).gains(20.0, 0.5).max_force(0.15)),
        Joint::ball("j2", "b1", "b2").damping(1e-3),
        Joint::planar("j3", "b2", "b3").axis([0.3, 0.1, -1.0]).damping(0.5),
        Joint::fixed("j4", "b3", "b4"),
    ];
    for (k, joint) in joints.into_iter().enumerate() {
        if k < 4 {
            scene.add(bar(&format!("b{k}"), points[k], points[k + 1]).group("arm").ignore("arm"));
        }
        scene.add_joint(joint.anchor(points[k].to_array()));
    }
    scene[hand].group = Some("arm".into());
    (scene, hand)
}

#[test]
fn sensitivities_through_every_joint_are_those_of_the_simulation() {
    let (mut scene, hand) = arm();
    let paths = [
        "j0.drive.target.1.value",
        "j0.axis.x",
        "j0.anchor.z",
        "j1.damping",
        "j1.limits.1",
        "j1.drive.max_force",
        "joint.j2.damping",
        "j3.damping",
        "j3.axis.y",
        "b1.density",
        "b2.position.y",
        "b4.velocity.x",
        "contact.friction",
    ];
    for integrator in ["backward-euler", "bdf2", "sdirk2", "midpoint"] {
        scene.set("simulation.integrator", integrator).unwrap();
        check(&scene, hand, 2e-3, &paths);
    }
    let (mut scene, weight) = hanging_weight(Some(1e3));
    (scene.simulation.duration, scene[weight].velocity) = (0.05, Some([0.3, 0.1, 0.0].into()));
    check(&scene, weight, 5e-3, &["band.material.young", "band.attach.1.stiffness", "weight.mass"]);
}

#[test]
fn a_joints_force_and_coordinate_have_sensitivities() {
    let scene = slider(2.0, |joint| joint.drive(Drive::to(0.1).gains(1e3, 90.0)));
    let simulation = run_with(&scene, &["cube.mass", "rail.drive.stiffness", "rail.drive.target"]);
    let slope = |path| simulation.joint_sensitivity(scene.joint("rail").unwrap(), path).unwrap();
    close(slope("cube.mass").force.z, G, 1e-4);
    close(slope("cube.mass").drive_force, G, 1e-4);
    close(slope("rail.drive.stiffness").coordinates[0], 2.0 * G / 1e6, 1e-4);
    close(slope("rail.drive.target").coordinates[0], 1.0, 1e-4);
}

#[test]
fn the_joints_of_a_step_pass_the_derivative_check() {
    let (mut scene, _) = arm();
    scene.simulation.time_step = Some(2e-3);
    let mut seen = false;
    let visit = |name: &str, energy: &mut dyn osculate::energy::Energy, velocities: &[Vec3]| {
        seen |= name == "joints";
        let errors = check_derivatives(energy, velocities, 1e-9);
        assert!(name != "joints" || errors.worst() < 1e-5, "{errors:?}");
    };
    run(&scene).for_each_energy(visit).unwrap();
    assert!(seen);
}

#[test]
fn a_joints_damping_is_found_from_a_recording() {
    let (mut scene, rod, _) = pendulum(2.0, 1.0);
    (scene.joints[0].damping, scene.simulation.output_interval) = (Some(0.2), Some(0.05));
    let rows = history(&scene, rod)
        .into_iter()
        .filter(|(time, _)| (time * 20.0 - (time * 20.0).round()).abs() < 1e-9);
    let samples =
        rows.map(|(time, state)| Sample { time, values: state.to_array().map(Some) }).collect();
    scene.joints[0].damping = Some(0.02);
    let fitted = Calibration::new(&scene, rod)
        .fit("hinge.damping")
        .to_recordings(&[Recording { name: "swing".into(), samples }]);
    close(fitted.unwrap().parameters["hinge.damping"], 0.2, 1e-3);
}

#[test]
fn a_fast_wheel_counts_its_turns_and_has_a_sensitivity_to_damping_that_it_lacks() {
    for integrator in ["backward-euler", "bdf2", "sdirk2", "midpoint"] {
        let mut scene = Scene::new(1.0);
        scene.simulation.time_step = Some(0.01);
        scene.set("simulation.integrator", integrator).unwrap();
        scene.add(ball(0.0).angular_velocity([0.0, 0.0, 400.0]));
        let axle = scene.add_joint(Joint::revolute("axle", "world", "ball"));
        let simulation = run_with(&scene, &["axle.damping"]);
        close(simulation.joint(axle).coordinates[0], 400.0, 1e-9);
        close(
            simulation.joint_sensitivity(axle, "axle.damping").unwrap().rates[0],
            -400.0 / 1e-3,
            1e-6,
        );
    }
}

#[test]
fn bad_joints_are_refused_with_their_line() {
    let refused = |joint: &str, parts: &[&str]| {
        let text = format!(
            "[[body]]\nname = \"arm\"\nshape = {{ type = \"sphere\", radius = 0.1 }}\n[[joint]]\nname = \"j\"\nparent = \"world\"\n{joint}"
        );
        refusal(Scene::from_toml(&text).and_then(|scene| scene.build()), parts);
    };
    refused(
        "type = \"revolute\"\nchild = \"arn\"",
        &["scene:8", "joint.j.child", "did you mean `arm`"],
    );
    refused("type = \"screw\"\nchild = \"arm\"", &["scene:7", "unknown value"]);
    refused("type = \"revolute\"\nchild = \"arm\"\naxis = [0, 0, 0]", &["scene:9", "no direction"]);
    refused("type = \"revolute\"\nchild = \"arm\"\nlimits = [0.1, 1]", &["scene:9", "around 0"]);
    refused(
        "type = \"ball\"\nchild = \"arm\"\nlimits = [-1, 1]",
        &["scene:9", "`revolute` or a `prismatic`"],
    );
    refused(
        "type = \"revolute\"\nchild = \"arm\"\ndrive = { target = 1 }",
        &["scene:9", "start it at 0"],
    );
    refused(
        "type = \"revolute\"\nchild = \"arm\"\ndrive = { target = [[0, 0], [0, 1]] }",
        &["scene:9", "later time"],
    );
}

#[test]
fn a_light_chain_whips_a_heavy_end_without_loss_at_a_tight_accuracy() {
    let mut text = String::from("simulation = { duration = 0.2, accuracy = 1e-6 }\n");
    for (link, mass) in [0.1, 0.1, 0.1, 0.1, 100.0].into_iter().enumerate() {
        let parent = if link == 0 { "world".into() } else { format!("l{}", link - 1) };
        let start = 0.1 * link as f64;
        text += &format!(
            "[[body]]\nname = 'l{link}'\nshape = {{ type = 'box', size = [0.1, 0.02, 0.02] }}\n\
             position = [{}, 0, 0]\nmass = {mass}\n\
             [[joint]]\nname = 'j{link}'\ntype = 'revolute'\nparent = '{parent}'\n\
             child = 'l{link}'\nanchor = [{start}, 0, 0]\naxis = [0, 1, 0]\n",
            start + 0.05
        );
    }
    let energy = run(&Scene::from_toml(&text).unwrap()).ledger();
    assert!(energy.kinetic > 100.0);
    close(energy.kinetic, -energy.potential, 1e-6);
}
