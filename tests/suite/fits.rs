//! What a fit can be given, and how far its errors can be trusted.

use std::sync::atomic::{AtomicBool, Ordering};

use osculate::calibrate::{
    Calibration, Experiment, Fit, Fitted, ImpactTarget, Measurement, Restitution,
};
use osculate::formats::{Recording, Sample};
use osculate::scene::Analysis;
use osculate::{Body, BodyId, BodyState, Keyframe, Material, Scene, Shape, Simulation};

use crate::common::*;

const CONTACT: [&str; 3] = ["contact.stiffness", "contact.dissipation", "contact.friction"];

fn gaussian(rng: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

/// The first `columns` of a state, a hundred times a second.
fn record(scene: &Scene, columns: usize, state: impl Fn(&Simulation) -> BodyState) -> Recording {
    let mut simulation = scene.simulate().unwrap();
    let samples = (0..=(100.0 * scene.simulation.duration) as u32).map(|row| {
        let time = 0.01 * f64::from(row);
        simulation.advance_to(time).unwrap();
        Sample {
            time,
            values: std::array::from_fn(|i| {
                (i < columns).then(|| state(&simulation).to_array()[i])
            }),
        }
    });
    Recording { name: "made".into(), samples: samples.collect() }
}

fn with_noise(mut recording: Recording, noise: f64, rng: &mut fastrand::Rng) -> Recording {
    let values = recording.samples.iter_mut().flat_map(|sample| &mut sample.values).flatten();
    values.for_each(|value| *value += noise * gaussian(rng));
    recording
}

/// A block that slides from `speed` with μ = 0.3, in closed form: x = v t − μ g t²/2.
fn sliding(speed: f64) -> Recording {
    let samples = (0..30).map(|row| {
        let time = 0.01 * f64::from(row);
        Sample {
            time,
            values: std::array::from_fn(|i| (i == 0).then_some((speed - 0.15 * G * time) * time)),
        }
    });
    Recording { name: "slide".into(), samples: samples.collect() }
}

/// At its resting depth, and with a guess of friction that is twice the truth.
fn block() -> (Scene, BodyId) {
    on_floor(0.3, [1e6, 1.0, 0.6], cube(-G / 4e6))
}

fn toss(values: [f64; 3]) -> (Scene, BodyId) {
    let mut scene = Scene::load(example("toss.toml")).unwrap();
    CONTACT.iter().zip(values).for_each(|(path, value)| scene.set(path, value).unwrap());
    let cube = scene.body("cube").unwrap();
    (scene, cube)
}

fn fit<'a>(experiment: Experiment<'a>, paths: &[&str]) -> Calibration<'a> {
    paths.iter().copied().fold(Calibration::of(experiment), Calibration::fit)
}

fn covers(fitted: &Fitted, path: &str, truth: f64) -> bool {
    fitted.intervals[path].is_some_and(|[low, high]| (low..high).contains(&truth))
}

#[test]
fn one_tumbling_toss_gives_its_values_from_starts_a_factor_of_two_off() {
    let truth = [1e5, 10.0, 0.5];
    for step in [Some(1e-3), None] {
        let (mut scene, cube) = toss(truth);
        scene.simulation.time_step = step;
        let recordings = [record(&scene, 13, |simulation| simulation.body(cube))];
        let found = (0..8).filter(|signs| {
            let mut guess =
                toss([0, 1, 2].map(|i| truth[i] * if signs >> i & 1 == 0 { 2.0 } else { 0.5 })).0;
            guess.simulation.time_step = step;
            let fitted = fit(Experiment::new(&guess), &CONTACT).to_recordings(&recordings).unwrap();
            fitted
                .parameters
                .values()
                .zip(truth)
                .all(|(value, truth)| (value / truth - 1.0).abs() < 0.01)
        });
        assert_eq!(found.count(), 8, "{step:?}");
    }
}

#[test]
fn the_intervals_of_a_noisy_slide_cover_the_truth() {
    let (scene, mut rng) = (block().0, fastrand::Rng::with_seed(1));
    let covered = (0..100).filter(|_| {
        let fitted = fit(Experiment::new(&scene), &CONTACT[2..]).to_recordings(&[with_noise(
            sliding(1.5),
            1e-3,
            &mut rng,
        )]);
        covers(&fitted.unwrap(), CONTACT[2], 0.3)
    });
    let covered = covered.count();
    assert!((90..=99).contains(&covered), "{covered}");
}

#[test]
fn the_intervals_of_a_noisy_toss_cover_the_truth() {
    let (truth, mut rng) = ([5e3, 3.0, 0.2], fastrand::Rng::with_seed(2));
    let ((mut scene, cube), guess) = (toss(truth), toss([1e4, 1.5, 0.4]).0);
    scene.simulation.duration = 0.5;
    let (clean, mut covered) = (record(&scene, 7, |simulation| simulation.body(cube)), [0; 3]);
    for _ in 0..100 {
        let fitted = fit(Experiment::new(&guess), &CONTACT)
            .to_recordings(&[with_noise(clean.clone(), 5e-4, &mut rng)])
            .unwrap();
        (0..3).for_each(|i| covered[i] += i32::from(covers(&fitted, CONTACT[i], truth[i])));
    }
    assert!(covered.iter().all(|count| (90..=99).contains(count)), "{covered:?}");
}

#[test]
fn a_wrong_model_does_not_hide_in_estimated_starts() {
    let (mut scene, cube) = toss([5e3, 3.0, 0.2]);
    let clean = record(&scene, 7, |simulation| simulation.body(cube));
    let noisy = with_noise(clean, 5e-4, &mut fastrand::Rng::with_seed(4));
    scene.set("simulation.gravity.z", -8.0).unwrap();
    let fitted = fit(Experiment::new(&scene), &CONTACT).to_recordings(&[noisy]).unwrap();
    assert!(
        fitted.to_string().contains("model's error")
            && fitted.errors.unwrap().position_error.unwrap() > 1e-3,
        "{fitted}"
    );
}

#[test]
fn a_file_in_other_units_is_named_and_a_repeated_one_counts_once() {
    let (mut scene, mut wrong) = (block().0, sliding(1.4));
    scene.simulation.time_step = Some(1e-3);
    wrong
        .samples
        .iter_mut()
        .for_each(|sample| sample.values[0] = sample.values[0].map(|x| 1e3 * x));
    (wrong.name, wrong.samples[0].values[7]) = ("mm.csv".into(), Some(1.4));
    let recordings = [sliding(1.0), sliding(1.2), sliding(1.2), wrong];
    let fitted = fit(Experiment::new(&scene), &CONTACT[2..]).to_recordings(&recordings).unwrap();
    assert!(
        fitted.to_string().contains("mm.csv fits") && fitted.errors.unwrap().recordings == 3,
        "{fitted}"
    );
}

#[test]
fn wild_readings_do_not_move_a_fit() {
    let mut recording = with_noise(sliding(1.5), 1e-4, &mut fastrand::Rng::with_seed(3));
    [7, 16, 27].into_iter().for_each(|row| recording.samples[row].values[0] = Some(0.0));
    let fitted =
        fit(Experiment::new(&block().0), &CONTACT[2..]).to_recordings(&[recording]).unwrap();
    close(fitted.parameters[CONTACT[2]], 0.3, 5e-3);
}

#[test]
fn held_out_recordings_are_tested_and_not_fitted() {
    let scene = block().0;
    let measured = |recording| Measurement::new("slide").track("cube", recording);
    let mut steady = sliding(2.0);
    steady.samples.iter_mut().for_each(|sample| sample.values[0] = Some(2.0 * sample.time));
    steady.samples[0].values[7] = Some(2.0);
    let experiment =
        Experiment::new(&scene).measurements([measured(sliding(1.0))]).held_out([measured(steady)]);
    let fitted = fit(experiment, &CONTACT[2..]).run().unwrap();
    close(fitted.parameters[CONTACT[2]], 0.3, 1e-3);
    // The mean of μ g t²/2 over its rows.
    let lag = (0..30).map(|row| 0.15 * G * (0.01 * f64::from(row)).powi(2)).sum::<f64>() / 30.0;
    close(fitted.held_out.unwrap().position_error.unwrap(), lag, 1e-2);

    let fitted = fit(Experiment::new(&scene), &CONTACT[2..])
        .to_recordings(&[1.0, 1.2, 1.4, 1.6, 1.8].map(sliding))
        .unwrap();
    assert_eq!([fitted.errors, fitted.held_out].map(|errors| errors.unwrap().recordings), [5, 1]);
    assert!(fitted.held_out.unwrap().position_error.unwrap() < 1e-4);
}

#[test]
fn recordings_that_disagree_widen_the_interval_to_their_scatter() {
    // Twelve slides whose friction is spread evenly over 0.27 to 0.33. Their mean has a standard error of 0.0057.
    let recordings: Vec<_> = (0..12)
        .map(|count| {
            let (mut recording, friction) = (sliding(1.5), 0.27 + 0.06 * f64::from(count) / 11.0);
            recording
                .samples
                .iter_mut()
                .for_each(|at| at.values[0] = Some((1.5 - 0.5 * friction * G * at.time) * at.time));
            recording.samples[0].values[7] = Some(1.5);
            recording
        })
        .collect();
    let fitted =
        fit(Experiment::new(&block().0), &CONTACT[2..]).to_recordings(&recordings).unwrap();
    let error = fitted.standard_errors[CONTACT[2]].unwrap();
    assert!(covers(&fitted, CONTACT[2], 0.3) && (0.004..0.016).contains(&error), "{fitted}");
}

#[test]
fn halving_the_step_halves_backward_eulers_bias() {
    // It stops a block after v²/(2 μ g) − v h/2.
    let (mut scene, block) = block();
    (scene.simulation.time_step, scene.simulation.duration) = (Some(4e-3), 1.0);
    scene[block].velocity = Some([1.0, 0.0, 0.0].into());
    let experiment = Experiment::new(&scene).residuals(1e-4, |rollout| {
        rollout.simulation().run().map(|()| vec![rollout.body(block).position.x - 0.2])
    });
    let (fitted, friction) = (fit(experiment, &CONTACT[2..]).run().unwrap(), |step: f64| {
        1.0 / (2.0 * G * (0.2 + 0.5 * step))
    });
    close(fitted.parameters[CONTACT[2]], friction(4e-3), 1e-3);
    close(fitted.step_shifts[CONTACT[2]], friction(2e-3) - friction(4e-3), 0.05);
}

#[test]
fn what_the_data_cannot_tell_is_said_in_words() {
    let (scene, ball) = on_floor(1.0, [1e6, 1.0, 0.5], ball(0.5));
    let target = ImpactTarget {
        restitutions: vec![
            Restitution::new(0.8).at_speed(2.0),
            Restitution::new(0.748435).at_speed(2.679916),
        ],
        ..Default::default()
    };
    let fitted = fit(Experiment::new(&scene).body(ball), &CONTACT).to_impact(target).unwrap();
    assert_eq!(fitted.undetermined, [CONTACT[0], CONTACT[2]]);
    assert!(
        fitted.standard_errors[CONTACT[0]].is_none()
            && fitted.to_string().contains("not determined")
    );
    close(fitted.parameters[CONTACT[1]], 0.373146 / 2.0, 5e-3);

    // A contact time is π √(m/k).
    let timed =
        ImpactTarget { contact_time: Some(0.02), ..Restitution::new(0.9).at_speed(0.5).into() };
    let fitted = fit(Experiment::new(&scene), &[CONTACT[0], "ball.mass", CONTACT[1]])
        .to_impact(timed)
        .unwrap();
    assert!(
        fitted.notes.iter().any(|note| note.contains("`contact.stiffness * ball.mass^-1`")),
        "{fitted}"
    );
}

#[test]
fn a_bound_holds_and_is_named() {
    let scene = block().0;
    let fitted = Calibration::of(Experiment::new(&scene))
        .fit(Fit::new(CONTACT[2]).within(0.4, 1.0))
        .to_recordings(&[sliding(1.5)])
        .unwrap();
    assert_eq!((fitted.parameters[CONTACT[2]], fitted.standard_errors[CONTACT[2]]), (0.4, None));
    assert!(fitted.to_string().contains("ended at a bound"), "{fitted}");
}

#[test]
fn markers_on_a_rigid_body_stand_in_for_its_pose() {
    let places = [("a", [0.05, 0.0, 0.03]), ("b", [-0.02, 0.05, 0.0]), ("c", [0.0, -0.04, 0.05])];
    let marked = |values| {
        let (mut scene, cube) = toss(values);
        scene[cube] =
            places.iter().fold(scene[cube].clone(), |body, (name, at)| body.marker(name, *at));
        (scene, cube)
    };
    let ((truth, cube), (mut guess, _)) = (marked([5e3, 3.0, 0.2]), marked([1e4, 1.5, 0.4]));
    (guess[cube].position, guess[cube].orientation, guess[cube].velocity) =
        (Some([0.0, 0.0, 1.0].into()), None, None);
    let measurement = places.iter().fold(Measurement::new("markers"), |measurement, (name, at)| {
        measurement.track(
            name,
            record(&truth, 3, |simulation| {
                let state = simulation.body(cube);
                BodyState {
                    position: state.position + state.orientation.rotate((*at).into()),
                    ..state
                }
            }),
        )
    });
    let fitted = fit(Experiment::new(&guess).measurements([measurement]), &CONTACT).run().unwrap();
    fitted
        .parameters
        .values()
        .zip([5e3, 3.0, 0.2])
        .for_each(|(value, truth)| close(*value, truth, 1e-2));
}

#[test]
fn a_marker_on_a_soft_body_gives_its_modulus() {
    let jelly = |young| {
        let body = Body::soft("jelly", Shape::grid([0.1; 3], [2; 3]), Material::new(young, 0.3));
        let (mut scene, jelly) = on_floor(
            0.2,
            [1e4, 1.0, 0.5],
            body.position([0.0, 0.0, 0.06]).marker("top", [0.025, 0.05, 0.05]),
        );
        scene.simulation.time_step = Some(2e-3);
        (scene, jelly)
    };
    // The marker is half way along an edge.
    let (truth, body) = jelly(3e4);
    let start = truth.simulate().unwrap();
    let ends = [0.0, 0.05].map(|x| {
        start
            .vertices(body)
            .iter()
            .position(|at| (*at - [x, 0.05, 0.11].into()).norm() < 1e-9)
            .unwrap()
    });
    let recording = record(&truth, 3, |now| BodyState {
        position: (now.vertices(body)[ends[0]] + now.vertices(body)[ends[1]]) * 0.5,
        ..now.body(body)
    });
    let guess = jelly(6e4).0;
    let experiment =
        Experiment::new(&guess).measurements([Measurement::new("top").track("top", recording)]);
    close(
        fit(experiment, &["jelly.material.young"]).run().unwrap().parameters["jelly.material.young"],
        3e4,
        1e-2,
    );
}

/// A press on a ball that stands on the floor. Two springs in series give f = k δ/2 − m g/2.
fn press() -> Scene {
    let (mut scene, _) = on_floor(2.0, [1e5, 1.0, 0.6], ball(0.0));
    scene.simulation.analysis = Some(Analysis::QuasiStatic);
    let path = [(0.0, 0.11), (1.0, 0.107), (2.0, 0.11)]
        .map(|(time, z)| Keyframe::new(time, [0.0, 0.0, z]));
    scene.add(Body::scripted("press", Shape::cuboid([0.2, 0.2, 0.02]), path));
    scene
}

#[test]
fn a_curve_and_a_slide_in_two_scenes_share_one_fit() {
    let (pressed, slid) = (press(), block().0);
    let rows = (5..25).chain((5..24).rev()).map(|tenths| {
        format!("-{};-{}\n", f64::from(tenths) / 10.0, 0.5 * (4.0 * f64::from(tenths) - G))
    });
    let text = format!(
        "Specimen 4\nExtension;Load\n(mm);(N)\n{}",
        rows.collect::<String>().replace('.', ",")
    );
    let curve = Experiment::new(&pressed).parse(&text, "press.csv").unwrap();
    let slide = Experiment::new(&slid)
        .measurements([Measurement::new("slide").track("cube", sliding(1.5))]);
    let fitted = fit(Experiment::new(&pressed).measurements([curve]), &[CONTACT[0], CONTACT[2]])
        .and(slide)
        .run()
        .unwrap();
    close(fitted.parameters[CONTACT[0]], 4e4, 5e-3);
    close(fitted.other_scenes[0].get(CONTACT[2]).unwrap(), 0.3, 2e-2);

    let deep = Measurement::new("deep").curve("press", [[0.0, 0.0], [0.5, 9.0]]);
    refusal(
        fit(Experiment::new(&pressed).measurements([deep]), &CONTACT[..1]).run(),
        &["deep", "lengthen the path"],
    );
}

#[test]
fn several_bodies_and_a_force_plate_are_read_from_one_file() {
    let (mut scene, _) = block();
    scene.contact.dissipation = Some(300.0);
    scene.add(Body::rigid("puck", Shape::cuboid([0.1; 3])).mass(1.0).position([
        0.0,
        1.0,
        0.05 - G / 4e6,
    ]));
    // The puck weighs 3 kg, and its pair has μ = 0.1.
    let mut rng = fastrand::Rng::with_seed(6);
    let rows = (0..30).map(|row| 0.01 * f64::from(row)).map(|t| {
        let [cube, puck] = [(1.5, 0.3), (1.0, 0.1)].map(|(speed, friction)| {
            (speed - 0.5 * friction * G * t) * t + 2e-5 * gaussian(&mut rng)
        });
        format!("{t},{cube},{puck},{},0\n", (0.3 + 0.1 * 3.0) * G)
    });
    let text = format!("time,cube.x,puck.x,floor.fx,ghost.x\n{}", rows.collect::<String>());
    let experiment = Experiment::new(&scene)
        .measurements([Experiment::new(&scene).parse(&text, "two.csv").unwrap()]);
    let fitted =
        fit(experiment, &["pair.cube.floor.friction", "pair.puck.floor.friction", "puck.mass"])
            .run()
            .unwrap();
    fitted
        .parameters
        .values()
        .zip([0.3, 0.1, 3.0])
        .for_each(|(value, truth)| close(*value, truth, 2e-2));
    assert!(fitted.notes.iter().any(|note| note.contains("`ghost`")));
}

#[test]
fn bounce_heights_give_the_dissipation() {
    // A restitution of 0.8 needs d v = 0.373146.
    let (scene, _) = on_floor(1.0, [1e6, 1.0, 0.5], ball(0.5));
    let target = ImpactTarget {
        restitutions: Restitution::of_bounces(&scene, &[1.0, 0.64]).unwrap(),
        ..Default::default()
    };
    let fitted = fit(Experiment::new(&scene), &CONTACT[1..2]).to_impact(target).unwrap();
    close(fitted.parameters[CONTACT[1]], 0.373146 / (2.0 * G).sqrt(), 5e-3);
}

#[test]
fn a_fit_that_is_stopped_keeps_its_best_values() {
    let (scene, stop) = (block().0, AtomicBool::new(false));
    let calibration =
        fit(Experiment::new(&scene), &CONTACT[2..]).until(|| stop.load(Ordering::Relaxed));
    let calibration =
        calibration.on_progress(|rollouts, _| stop.store(rollouts > 2, Ordering::Relaxed));
    let fitted = calibration.to_recordings(&[sliding(1.5)]).unwrap();
    assert!(fitted.interrupted && fitted.standard_errors[CONTACT[2]].is_none());
    assert!((fitted.scene.get(CONTACT[2]).unwrap() - 0.3).abs() < 0.1, "{fitted}");
}
