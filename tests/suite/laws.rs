//! The `impact`, `poisson`, `volume`, `regularized` and `ideal` laws, static friction and the pyramid.

use osculate::calibrate::{Calibration, Restitution, measure_impact};
use osculate::scene::Cone;
use osculate::{Body, ContactModel, Drive, Joint, Lock, Material, Scene, Shape, Vec3};

use crate::common::*;
use crate::finite_differences::{check, tossed};

const MODELS: [ContactModel; 8] = {
    use ContactModel::*;
    [Point, Hydroelastic, Penalty, Impact, Poisson, Volume, Regularized, Ideal]
};

#[test]
fn motionsolves_defaults_give_the_impacts_of_their_differential_equations() {
    let rows = [
        (ContactModel::Impact, None, 1.0, [0.842249, 1191.721, 1.085984e-3, 3.313083e-3]),
        (ContactModel::Impact, None, 0.1, [0.717675, 48.21806, 2.347008e-4, 7.743724e-3]),
        (ContactModel::Poisson, None, 1.0, [0.8, 2469.323, 4.049691e-4, 1.431253e-3]),
        (ContactModel::Poisson, None, 1e-3, [0.845249, 2.151493, 4.128227e-7, 1.410329e-3]),
        (ContactModel::Poisson, Some(1.5), 1.0, [0.8, 2356.179, 5.305197e-4, 1.756621e-3]),
    ];
    for (model, exponent, speed, [restitution, force, depth, time]) in rows {
        let (mut scene, ball) = under(model, 0.02, ball(1e-3 * speed).velocity([0.0, 0.0, -speed]));
        scene.contact.exponent = exponent;
        weightless(&mut scene);
        let (simulation, impact) = (run(&scene), measure_impact(&scene, ball, None).unwrap());
        let record = simulation.pair_records()[0].1;
        close(simulation.body(ball).velocity.z / speed, restitution, 5e-3);
        close(record.peak_force, force, 5e-3);
        close(record.max_penetration, depth, 5e-3);
        close(impact.contact_time, time, 5e-3);
        close(record.impulse.z, speed + simulation.body(ball).velocity.z, 1e-4);
    }
}

#[test]
fn volume_contact_is_two_layers_in_series_over_the_area() {
    // (K + 4/3 G)/L of each layer, and half that of both.
    let bed = 0.5 * 1.6e11 * 7.0 / 3.0;
    for exponent in [1.0, 2.1] {
        let (mut scene, _) = under(ContactModel::Volume, 1.0, cube(0.0).mass(100.0));
        (scene.contact.exponent, scene.simulation.time_step) = (Some(exponent), Some(1e-3));
        let depth = run(&scene).contacts()[0].penetration;
        close(bed * 0.01 * depth * (depth / 1e-3).powf(exponent - 1.0), 100.0 * G, 5e-3);
    }
}

#[test]
fn regularized_contact_rests_at_mujocos_depths() {
    let rows: [(_, &[f64], _); 4] = [
        ([0.02, 1.0], &[0.9, 0.95], [367.18, 107.76, 67.929, 17.072]),
        ([0.004, 1.0], &[0.9, 0.95], [17.482, 4.3720, 2.7325, 0.68314]),
        ([0.02, 1.0], &[0.5, 0.99, 0.005, 0.3, 3.0], [1843.9, 1214.4, 957.71, 298.38]),
        ([-1e4, -200.0], &[0.95, 0.95], [49.050, 12.262, 7.6641, 1.9160]),
    ];
    for (solref, solimp, depths) in rows {
        for (column, depth) in depths.into_iter().enumerate() {
            for stepping in ["fixed", "controlled", "static"] {
                let (mut scene, body) =
                    under(ContactModel::Regularized, 2.0, [ball, cube][column % 2](0.0).mass(3.0));
                (scene.contact.solref, scene.contact.solimp) =
                    (Some(solref.into()), Some(osculate::scene::Numbers::List(solimp.into())));
                (scene.contact.friction, scene.contact.cone) =
                    (Some(0.5), Some([Cone::Circular, Cone::Pyramid][column / 2]));
                match stepping {
                    "fixed" => scene.set("simulation.time_step", 2e-3).unwrap(),
                    "static" => scene.set("simulation.analysis", "static").unwrap(),
                    _ => {}
                }
                let simulation = run(&scene);
                close(0.05 - simulation.body(body).position.z, depth * 1e-6, 1e-3);
                close(simulation.contacts()[0].penetration, depth * 1e-6, 1e-3);
            }
        }
    }
}

fn launched(model: ContactModel, cone: Cone, degrees: f64, step: Option<f64>) -> Vec3 {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let (mut scene, cube) = under(model, 1.0, cube(0.0).lock([Lock::Rotation]));
    (scene.contact.friction, scene.contact.cone, scene.simulation.time_step) =
        (Some(0.2), Some(cone), step);
    scene[cube].position = Some(run(&scene).body(cube).position.to_array().into());
    scene[cube].velocity = Some([cos, sin, 0.0].into());
    run(&scene).body(cube).position.times(Vec3::new(1.0, 1.0, 0.0))
}

#[test]
fn regularized_contact_stops_a_cube_where_mujoco_does() {
    let cases = [
        (Cone::Circular, 30.0),
        (Cone::Pyramid, 0.0),
        (Cone::Pyramid, 22.5),
        (Cone::Pyramid, 45.0),
    ];
    for (step, distances) in
        [(2e-3, [0.25392, 0.25393, 0.31124, 0.35946]), (2e-4, [0.25481, 0.25484, 0.31212, 0.36037])]
    {
        for ((cone, degrees), distance) in cases.into_iter().zip(distances) {
            close(
                launched(ContactModel::Regularized, cone, degrees, Some(step)).norm(),
                distance,
                2e-3,
            );
        }
    }
}

#[test]
fn a_pyramid_steers_a_block_towards_its_diagonal() {
    for model in [ContactModel::Point, ContactModel::Ideal] {
        for (degrees, veer, ratio) in [
            (0.0, 0.0, 1.0),
            (22.5, 12.764, 1.224745),
            (30.0, 10.893, 1.322876),
            (45.0, 0.0, 2f64.sqrt()),
        ] {
            let end = launched(model, Cone::Pyramid, degrees, None);
            close(end.norm(), 0.254842 * ratio, 1e-3);
            assert!((end.y.atan2(end.x).to_degrees() - degrees - veer).abs() < 0.02, "{end:?}");
        }
    }
}

#[test]
fn static_friction_holds_what_sliding_friction_would_not() {
    for (model, step) in MODELS.into_iter().flat_map(|model| [(model, None), (model, Some(1e-3))]) {
        for (push, expected) in [(5.5, 0.0), (6.0, 6.0 - 0.4 * G)] {
            let slab = Body::rigid("slab", Shape::cuboid([0.2, 0.2, 0.02]))
                .mass(1.0)
                .position([0.0, 0.0, 0.01]);
            let (mut scene, slab) = under(model, 0.5, slab);
            (scene.contact.friction, scene.contact.static_friction, scene.simulation.time_step) =
                (Some(0.4), Some(0.6), step);
            scene.contact.dissipation = Some(10.0);
            let mut simulation = run(&scene);
            let start = simulation.body(slab).position.x;
            simulation.push(slab, [push, 0.0, 0.0], [0.0; 3]).unwrap();
            let [before, after] = [1.0, 1.5].map(|time| {
                simulation.advance_to(time).unwrap();
                simulation.body(slab)
            });
            assert!(
                (2.0 * (after.velocity.x - before.velocity.x) - expected).abs() < 5e-3,
                "{model:?} {step:?} {push}: {after:?}"
            );
            assert!(
                expected > 0.0 || after.position.x - start < 1e-5,
                "{model:?} {step:?}: {after:?}"
            );
        }
    }
}

#[test]
fn a_cube_that_is_pushed_from_the_start_breaks_away_at_its_static_limit() {
    for step in [None, Some(1e-3)] {
        for (push, expected) in [(5.5, 0.0), (6.0, 2.076)] {
            let (mut scene, cube) =
                under(ContactModel::Point, 1.0, cube(0.0).force([push, 0.0, 0.0]));
            (scene.contact.friction, scene.contact.static_friction, scene.simulation.time_step) =
                (Some(0.4), Some(0.6), step);
            assert!(
                (acceleration(&scene, cube, 0.5, 1.0).0 - expected).abs() < 5e-3,
                "{step:?} {push}"
            );
        }
    }
}

#[test]
fn a_pinched_capsule_does_not_slide_out() {
    let mut scene = Scene::new(1.0);
    (scene.simulation.time_step, scene.contact.friction) = (Some(1e-3), Some(0.7));
    let capsule = scene.add(Body::rigid("capsule", Shape::capsule(0.004, 0.05)).mass(0.045));
    for (name, side) in [("left", -1.0), ("right", 1.0)] {
        scene.add(Body::rigid(name, Shape::cuboid([0.01, 0.02, 0.02])).mass(0.05).position([
            0.009 * side,
            0.0,
            0.0,
        ]));
        let squeeze = Drive::to(0.1).gains(1e3, 10.0).max_force(12.0);
        scene.add_joint(
            Joint::prismatic(&format!("{name}-slide"), "world", name)
                .axis([-side, 0.0, 0.0])
                .drive(squeeze),
        );
    }
    let mut simulation = scene.simulate().unwrap();
    simulation.advance_to(60.0).unwrap();
    assert!(simulation.body(capsule).position.z.abs() < 1e-5, "{:?}", simulation.body(capsule));
    close(-simulation.contacts()[0].force.x.abs(), -12.0, 1e-4);
}

#[test]
fn an_ideal_block_stops_where_coulomb_says_and_then_takes_no_power() {
    let (mut scene, cube) = under(ContactModel::Ideal, 1.0, cube(0.0).velocity([1.0, 0.0, 0.0]));
    scene.contact.friction = Some(0.2);
    let mut simulation = run_with(&scene, &["contact.friction"]);
    close(simulation.body(cube).position.x, 0.254842, 1e-5);
    close(simulation.sensitivity(cube, "contact.friction").unwrap().position.x, -1.274210, 1e-3);
    close(simulation.body(cube).contact_force.z, G, 1e-6);
    assert!(simulation.statistics().max_penetration < 1e-9);
    let before = simulation.ledger();
    simulation.advance_to(10.0).unwrap();
    assert!(
        (simulation.ledger().friction + simulation.ledger().damping
            - before.friction
            - before.damping)
            .abs()
            < 1e-12
    );
}

#[test]
fn a_tumbling_ideal_box_never_enters_the_floor() {
    for (step, integrator) in [
        (None, "backward-euler"),
        (Some(2e-3), "backward-euler"),
        (Some(2e-3), "sdirk2"),
        (Some(2e-3), "bdf2"),
    ] {
        let (mut scene, body) =
            under(ContactModel::Ideal, 2.0, tossed(Shape::cuboid([0.1, 0.08, 0.12])));
        (scene.contact.restitution, scene.simulation.time_step) = (Some(0.4), step);
        scene.set("simulation.integrator", integrator).unwrap();
        let states = history(&scene, body);
        for (time, state) in &states {
            let reach =
                state.orientation.matrix().0[2].map(f64::abs).dot(Vec3::new(0.05, 0.04, 0.06));
            assert!(
                reach - state.position.z < 1e-9,
                "{step:?} {integrator}: {:e} at {time}",
                reach - state.position.z
            );
        }
        assert!(states[states.len() - 1].1.velocity.norm() < 1e-6, "{step:?} {integrator}");
    }
}

#[test]
fn an_ideal_ball_bounces_by_its_restitution_and_comes_to_rest() {
    let (mut scene, ball) = under(ContactModel::Ideal, 5.0, ball(1.0));
    scene.contact.restitution = Some(0.7);
    let (fall, mut simulation) = ((2.0 / G).sqrt(), scene.simulate().unwrap());
    simulation.advance_to(1.7 * fall).unwrap();
    close(simulation.body(ball).position.z - 0.05, 0.49, 1e-5);
    close(simulation.pair_records()[0].1.impulse.z, 1.7 * G * fall, 1e-4);
    simulation.run().unwrap();
    assert!((simulation.body(ball).position.z - 0.05).abs() < 1e-9);
    close(simulation.pair_records()[0].1.peak_force, G, 1e-3);
    close(simulation.ledger().damping, G, 1e-3);
}

#[test]
fn an_overhang_stands_if_its_offsets_shrink_and_falls_if_they_grow() {
    for (count, step) in
        [(2, None), (3, None), (4, None), (5, Some(2e-3)), (10, None), (10, Some(2e-3))]
    {
        for factor in [0.98, 1.02] {
            let mut scene = Scene::new(1.0);
            (scene.contact.model, scene.simulation.time_step) = (Some(ContactModel::Ideal), step);
            scene.add(
                Body::fixed("table", Shape::cuboid([1.0, 1.0, 0.1])).position([-0.5, 0.0, -0.05]),
            );
            let mut tip = 0.0;
            let blocks: Vec<_> =
                (0..count)
                    .map(|k| {
                        tip += factor * 0.2 / f64::from(2 * (count - k));
                        scene.add(
                            Body::rigid(&format!("b{k}"), Shape::cuboid([0.2, 0.1, 0.02]))
                                .position([tip - 0.1, 0.0, 0.01 + 0.02 * f64::from(k)]),
                        )
                    })
                    .collect();
            let (mut simulation, top) = (scene.simulate().unwrap(), blocks[blocks.len() - 1]);
            simulation.run_while(|simulation| simulation.max_displacement(top) < 0.01).unwrap();
            let moved = simulation.max_displacement(top);
            assert!(
                if factor < 1.0 { moved < 1e-8 } else { moved >= 0.01 },
                "{count} {step:?} {factor}: {moved:e}"
            );
        }
    }
}

/// The second task of Zhong, Han and Brikis (2022): a ball bounces off the floor and a wall.
#[test]
fn ideal_bounces_have_the_gradients_of_a_constant_restitution() {
    for step in [None, Some(1.0 / 480.0)] {
        let mut scene = Scene::planar(0.6);
        (scene.contact.model, scene.contact.restitution, scene.contact.friction) =
            (Some(ContactModel::Ideal), Some(0.92), Some(0.0));
        (scene.simulation.gravity, scene.simulation.time_step) = (Some([0.0, -9.8].into()), step);
        scene.simulation.integrator = Some(osculate::scene::Integrator::Sdirk2);
        scene.add(Body::fixed("floor", Shape::plane()));
        scene.add(
            Body::fixed("wall", Shape::plane())
                .position([1.75, 0.0])
                .orientation(std::f64::consts::FRAC_PI_2),
        );
        let ball = scene.add(
            Body::rigid("ball", Shape::sphere(0.1))
                .mass(1.0)
                .position([-0.5, 1.0])
                .velocity([5.0, -5.0]),
        );
        let expected = [
            ("ball.position.x", -5.277120),
            ("ball.position.y", 0.216286),
            ("ball.velocity.x", -3.166272),
            ("ball.velocity.y", -0.212230),
        ];
        let simulation = run_with(&scene, &expected.map(|case| case.0));
        let miss = simulation.body(ball).position - Vec3::new(-2.0, 1.5, 0.0);
        close(miss.norm_squared(), 8.316139, 1e-4);
        for (path, slope) in expected {
            close(
                2.0 * miss.dot(simulation.sensitivity(ball, path).unwrap().position),
                slope,
                2e-3,
            );
        }
    }
}

#[test]
fn ideal_bodies_that_start_in_overlap_are_parted_and_not_thrown() {
    let (scene, cube) = under(ContactModel::Ideal, 0.2, cube(-0.01));
    let simulation = run(&scene);
    close(simulation.parted_at_start().unwrap().0, 0.01, 1e-9);
    assert!((simulation.body(cube).position.z - 0.05).abs() < 1e-9);
}

#[test]
fn every_model_with_points_carries_a_soft_body() {
    for model in [
        ContactModel::Impact,
        ContactModel::Poisson,
        ContactModel::Regularized,
        ContactModel::Ideal,
    ] {
        let jelly =
            Body::soft("jelly", Shape::grid([0.1; 3], [2; 3]), Material::default().damping(0.01));
        let (mut scene, jelly) = under(model, 1.5, jelly.position([0.0, 0.0, 0.07]));
        scene.simulation.time_step = Some(5e-3);
        close(run(&scene).body(jelly).contact_force.z, G, 1e-2);
    }
}

#[test]
fn sensitivities_of_every_law_are_those_of_the_simulation() {
    let cases: [(_, &[_]); 5] = [
        (
            ContactModel::Impact,
            &["contact.stiffness", "contact.exponent", "contact.damping", "contact.damping_depth"],
        ),
        (
            ContactModel::Poisson,
            &["contact.stiffness", "contact.restitution", "contact.normal_transition_velocity"],
        ),
        (
            ContactModel::Volume,
            &[
                "contact.bulk_modulus",
                "it.contact.shear_modulus",
                "contact.layer_depth",
                "contact.exponent",
                "contact.damping",
            ],
        ),
        (
            ContactModel::Regularized,
            &["contact.solref.0", "contact.solref.1", "contact.solimp.0", "contact.solimp.1"],
        ),
        (ContactModel::Ideal, &["contact.restitution"]),
    ];
    for (model, paths) in cases {
        for cone in [Cone::Circular, Cone::Pyramid] {
            let (mut scene, body) = under(model, 0.12, tossed(Shape::cuboid([0.1, 0.08, 0.12])));
            (
                scene.contact.cone,
                scene.contact.restitution,
                scene.contact.normal_transition_velocity,
            ) = (Some(cone), Some(0.3), Some(0.3));
            (
                scene.contact.friction,
                scene.contact.static_friction,
                scene.contact.transition_velocity,
            ) = (Some(0.2), Some(0.3), Some(3.0));
            (scene.contact.damping_depth, scene.contact.stiffness, scene.contact.exponent) =
                (Some(2e-3), Some(1e6), Some(1.5));
            scene.contact.solimp = Some([0.9, 0.95, 0.03].into());
            let shared = [
                "contact.friction",
                "contact.static_friction",
                "contact.transition_velocity",
                "it.velocity.z",
            ];
            // It ends on a step with a force.
            scene.simulation.time_step = Some(1e-3);
            let pressed =
                history(&scene, body).into_iter().rfind(|(_, state)| state.contact_force.z > 0.0);
            scene.simulation.duration = pressed.map_or(0.12, |(time, _)| time);
            check(&scene, body, 1e-3, &[paths, &shared].concat());
        }
    }
}

#[test]
fn every_law_is_calibrated_to_a_restitution() {
    let cases = [
        (ContactModel::Impact, "contact.damping", None),
        (ContactModel::Volume, "contact.damping", None),
        (ContactModel::Regularized, "contact.solref.1", None),
        (ContactModel::Poisson, "contact.restitution", Some(0.5)),
        (ContactModel::Ideal, "contact.restitution", Some(0.5)),
    ];
    for (model, path, expected) in cases {
        let (mut scene, ball) = under(model, 0.1, ball(0.01).velocity([0.0, 0.0, -1.0]));
        weightless(&mut scene);
        let fitted =
            Calibration::new(&scene, ball).fit(path).to_impact(Restitution::new(0.5)).unwrap();
        expected.inspect(|expected| close(fitted.parameters[path], *expected, 2e-3));
        let mut scene = fitted.scene;
        scene.simulation.duration = 0.3;
        close(run(&scene).body(ball).velocity.z, 0.5, 5e-3);
    }
}

#[test]
fn keys_of_another_model_are_named() {
    let (mut scene, _) = under(ContactModel::Point, 1.0, ball(0.0));
    scene.contact.restitution = Some(0.5);
    assert_eq!(
        scene.build().unwrap().warnings(),
        ["`restitution` has no effect without `model = \"poisson\" or \"ideal\"`"]
    );
    refusal(scene.build_with(&["contact.restitution"]), &["not one of the physical numbers"]);
    scene.contact.solref = Some([0.02, -1.0].into());
    refusal(scene.build(), &["contact.solref", "both positive"]);
}
