//! Fits to impacts and to recordings.

use osculate::calibrate::{Calibration, Fit, ImpactTarget, Restitution, evaluate};
use osculate::formats::{Recording, Sample};
use osculate::{Body, BodyId, Error, Scene, Shape};

use crate::common::*;
use crate::impacts::TABLE;

#[test]
fn a_restitution_gives_hunt_and_crossleys_dissipation() {
    let (mut scene, ball) = on_floor(1.0, [1e6, 1.0, 0.5], ball(0.5));
    scene.simulation.time_step = Some(1e-3);
    for (e, a, _) in TABLE {
        let fitted = Calibration::new(&scene, ball)
            .fit("contact.dissipation")
            .to_impact(Restitution::new(e).at_speed(1.0))
            .unwrap();
        close(fitted.parameters["contact.dissipation"], a, 5e-3);

        let mut thrown = fitted.scene;
        weightless(&mut thrown);
        thrown.set("ball.velocity.z", -1.0).unwrap();
        close(run(&thrown).body(ball).velocity.z, e, 1e-3);
    }
}

#[test]
fn a_calibrated_ball_rises_as_asked_whatever_the_step_was() {
    for (e, step) in [(0.3, Some(1e-2)), (0.5, Some(1e-3)), (0.8, None)] {
        let dropped = Body::rigid("ball", Shape::sphere(0.02)).mass(0.1).position([0.0, 0.0, 1.02]);
        let (mut scene, ball) = on_floor(1.0, [1e6, 1.0, 0.5], dropped);
        scene.simulation.time_step = step;
        let fitted = Calibration::new(&scene, ball)
            .fit("ball.contact.dissipation")
            .to_impact(Restitution::new(e))
            .unwrap();
        let later = history(&fitted.scene, ball).into_iter().filter(|(time, _)| *time > 0.46);
        close(later.map(|(_, state)| state.position.z - 0.02).fold(0.0, f64::max), e * e, 1e-2);
    }
}

#[test]
fn stiffness_follows_from_a_peak_depth_or_a_contact_time() {
    let (scene, ball) = on_floor(1.0, [1e6, 1.0, 0.5], ball(0.5));
    let calibration =
        Calibration::new(&scene, ball).fit("contact.stiffness").fit("contact.dissipation");
    let (e, a, _) = TABLE[5];
    let by_depth =
        ImpactTarget { peak_depth: Some(1e-4), ..Restitution::new(e).at_speed(1.0).into() };
    let fitted = calibration.to_impact(by_depth).unwrap();
    close(fitted.parameters["contact.dissipation"], a, 5e-3);
    close(fitted.parameters["contact.stiffness"], 2.0 * (a - a.ln_1p()) / (a * a * 1e-8), 5e-3);

    // Nearly undamped, the contact lasts π √(m/k).
    let by_time =
        ImpactTarget { contact_time: Some(0.02), ..Restitution::new(0.99).at_speed(0.5).into() };
    close(
        calibration.to_impact(by_time).unwrap().parameters["contact.stiffness"],
        (std::f64::consts::PI / 0.02).powi(2),
        5e-3,
    );
}

#[test]
fn two_moving_bodies_have_a_restitution_too() {
    let (mut scene, ball) = on_floor(1.0, [1e6, 1.0, 0.5], ball(1.0).velocity([5.0, 0.0, 0.0]));
    scene.add(Body::rigid("target", Shape::sphere(0.1)).position([0.5, 0.0, 1.05]));
    let target = ImpactTarget {
        restitutions: vec![
            Restitution::new(0.8).at_speed(2.0),
            Restitution::new(0.748435).at_speed(2.679916),
        ],
        ..Default::default()
    };
    let fitted = Calibration::new(&scene, ball)
        .fit("pair.ball.target.dissipation")
        .to_impact(target)
        .unwrap();
    close(fitted.parameters["pair.ball.target.dissipation"], 0.373146 / 2.0, 5e-3);
}

#[test]
fn an_unreachable_restitution_is_refused_with_the_range() {
    let (scene, ball) = on_floor(1.0, [1e6, 1.0, 0.5], ball(0.5));
    let refusal = |fit: Fit, e| match Calibration::new(&scene, ball)
        .fit(fit)
        .to_impact(Restitution::new(e).at_speed(1.0))
    {
        Err(Error::OutOfReach(message)) => message,
        other => panic!("{other:?}"),
    };
    let bounded = refusal(Fit::new("contact.dissipation").within(0.373146, 1.432751), 0.9);
    assert!(bounded.contains("0.500 to 0.800"), "{bounded}");
    assert!(refusal(Fit::new("contact.dissipation"), 1.2).contains("0 to 1"));
    assert!(refusal(Fit::new("contact.stiffness"), 0.9).contains("can reach"));
}

fn recorded(scene: &Scene, body: BodyId, columns: std::ops::Range<usize>) -> Recording {
    let samples = history(scene, body).into_iter().step_by(5).map(|(time, state)| Sample {
        time,
        values: std::array::from_fn(|i| columns.contains(&i).then_some(state.to_array()[i])),
    });
    Recording { name: "toss".into(), samples: samples.collect() }
}

#[test]
fn tosses_give_back_the_values_that_made_them() {
    let (mut scene, cube) = on_floor(
        0.6,
        [2e4, 3.0, 0.25],
        cube(0.1).velocity([1.0, 0.2, 0.0]).angular_velocity([3.0, 1.0, -2.0]),
    );
    scene.simulation.time_step = Some(1e-3);
    let mut rng = fastrand::Rng::with_seed(5);
    let recordings = [(); 3].map(|()| {
        scene[cube].orientation = Some(random_orientation(&mut rng).into());
        recorded(&scene, cube, 0..13)
    });
    (scene.contact.stiffness, scene.contact.dissipation, scene.contact.friction) =
        (Some(1e5), Some(1.0), Some(0.5));
    assert!(evaluate(&scene, cube, &recordings).unwrap().position_error.unwrap() > 1e-2);

    let calibration = Calibration::new(&scene, cube)
        .fit("contact.stiffness")
        .fit("contact.dissipation")
        .fit("contact.friction");
    let fitted = calibration.to_recordings(&recordings).unwrap();
    for (value, truth) in fitted.parameters.values().zip([2e4, 3.0, 0.25]) {
        close(*value, truth, 1e-3);
    }
    let errors = evaluate(&fitted.scene, cube, &recordings).unwrap();
    assert!(errors.position_error.unwrap() < 1e-5 && errors.rotation_error.unwrap() < 1e-3);
}

#[test]
fn any_subset_of_columns_can_be_fitted() {
    for columns in [0..1, 7..10, 13..16] {
        let (mut scene, block) =
            on_floor(0.3, [1e6, 1.0, 0.2], cube(0.0).velocity([1.0, 0.0, 0.0]));
        scene.simulation.time_step = Some(1e-3);
        let recording = recorded(&scene, block, columns);
        scene.contact.friction = Some(0.1);
        let fitted = Calibration::new(&scene, block)
            .fit("contact.friction")
            .to_recordings(&[recording])
            .unwrap();
        close(fitted.parameters["contact.friction"], 0.2, 1e-3);
    }
}

#[test]
fn the_errors_are_means_over_rows_and_then_over_recordings() {
    let mut scene = Scene::new(1.0);
    weightless(&mut scene);
    let body = scene.add(ball(0.0));
    let texts = [
        "time,x,y\n5,0,0\n6,3,4\n",
        "time,x,qw,qx,qy,qz\n0,0,1,0,0,0\n1,1,1,0,0,1\n2,2,-1,0,0,-1\n",
    ];
    let errors =
        evaluate(&scene, body, &texts.map(|text| Recording::parse(text, "made", "ball").unwrap()))
            .unwrap();
    close(errors.position_error.unwrap(), (2.5 + 1.0) / 2.0, 1e-12);
    close(errors.rotation_error.unwrap(), std::f64::consts::PI / 3.0, 1e-12);
}

#[test]
fn a_fit_that_cannot_move_says_why() {
    let (mut scene, block) = on_floor(0.1, [1e6, 1.0, 0.2], cube(0.0).velocity([1.0, 0.0, 0.0]));
    scene.simulation.time_step = Some(1e-3);
    let recordings = [recorded(&scene, block, 0..13)];
    scene.contact.stiffness = Some(1e7);
    for (path, cause) in
        [("cube.velocity.x", "no effect"), ("cube.contact.exponent", "different contact exponents")]
    {
        let error =
            Calibration::new(&scene, block).fit(path).to_recordings(&recordings).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_chaotic_rattle_at_the_end_does_not_stop_a_fit() {
    let rod =
        Body::rigid("rod", Shape::capsule(0.02, 0.15)).mass(0.3).orientation([1.0, 0.0, 0.5, 0.0]);
    let (mut scene, rod) = on_floor(1.5, [1e6, 0.6, 0.22], rod.position([0.0, 0.0, 0.15]));
    let mut recording = recorded(&scene, rod, 0..3);
    recording.samples.dedup_by(|later, earlier| later.time < earlier.time + 0.01);
    (scene.contact.dissipation, scene.contact.friction) = (Some(1.0), Some(0.5));
    let fitted = Calibration::new(&scene, rod)
        .fit("contact.friction")
        .fit("contact.dissipation")
        .to_recordings(&[recording])
        .unwrap();
    close(fitted.parameters["contact.friction"], 0.22, 1e-2);
    close(fitted.parameters["contact.dissipation"], 0.6, 1e-2);
}

#[test]
fn a_tumbling_drop_gives_back_its_modulus_and_dissipation() {
    for step in [Some(1e-3), None] {
        let block =
            Body::rigid("block", Shape::cuboid([0.1, 0.08, 0.06])).position([0.0, 0.0, 0.2]);
        let block = block
            .orientation([0.9, 0.3, -0.2, 0.25])
            .velocity([0.5, 0.1, 0.0])
            .angular_velocity([2.0, -4.0, 3.0]);
        let (mut scene, block) = on_rigid_floor(0.4, block);
        (scene.simulation.time_step, scene.simulation.output_interval) = (step, Some(1e-3));
        (scene.contact.modulus, scene.contact.dissipation) = (Some(2e6), Some(3.0));
        let mut samples = history(&scene, block);
        samples.retain(|(time, _)| (time * 200.0 - (time * 200.0).round()).abs() < 1e-9);
        let samples = samples.iter().map(|(time, state)| Sample {
            time: *time,
            values: std::array::from_fn(|i| (i < 13).then_some(state.to_array()[i])),
        });
        let recording = Recording { name: "drop".into(), samples: samples.collect() };
        (scene.contact.modulus, scene.contact.dissipation, scene.simulation.output_interval) =
            (None, None, None);
        let calibration =
            Calibration::new(&scene, block).fit("contact.modulus").fit("contact.dissipation");
        let fitted = calibration.to_recordings(&[recording]).unwrap();
        close(fitted.parameters["contact.modulus"], 2e6, 5e-3);
        close(fitted.parameters["contact.dissipation"], 3.0, 5e-3);
    }
}

#[test]
fn a_patchs_restitution_is_hunt_and_crossleys_too() {
    let (scene, ball) = on_rigid_floor(1.0, ball(0.1));
    let calibration = Calibration::new(&scene, ball).fit("contact.dissipation");
    let fitted = calibration.to_impact(Restitution::new(0.5).at_speed(1.0)).unwrap();
    close(fitted.parameters["contact.dissipation"], 1.432751, 2e-3);
}
