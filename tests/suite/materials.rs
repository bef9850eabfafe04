//! What soft bodies are made of: stress, damping, waves, and coming back from a crush.

use std::f64::consts::PI;

use osculate::MaterialModel::{
    Corotated, Linear, NeoHookean, PolynomialNeoHookean, StableNeoHookean, Stvk,
};
use osculate::calibrate::Calibration;
use osculate::formats::Recording;
use osculate::report::Trajectory;
use osculate::{Body, BodyId, ContactModel, Keyframe, Material, Pin, Scene, Shape, Vec3};

use crate::common::*;

/// A bar of 1 m along x, held at its first end, without gravity across it.
fn held_bar(material: Material, duration: f64) -> (Scene, BodyId) {
    let mut scene = Scene::new(duration);
    scene.simulation.gravity = Some([1.0, 0.0, 0.0].into());
    let bar = Body::soft("bar", Shape::grid([1.0, 0.1, 0.1], [20, 1, 1]), material)
        .position([0.5, 0.0, 0.0]);
    let bar = scene.add(bar.pin(Pin::new([-1.0; 3], [0.0, 1.0, 1.0])));
    (scene, bar)
}

#[test]
fn a_hanging_bar_stretches_and_is_stressed_alike_in_every_model() {
    for model in [StableNeoHookean, PolynomialNeoHookean, NeoHookean, Corotated, Stvk, Linear] {
        let (mut scene, bar) = held_bar(Material::new(1e7, 0.0).model(model), 20.0);
        scene.simulation.time_step = Some(1.0);
        // Turned about its axis, which must not count as a strain.
        scene[bar].orientation = Some([1.0, 0.7, 0.0, 0.0].into());
        let end = run(&scene);
        close(end.body(bar).position.x - 0.5, 1e3 / 3e7, 0.01);
        for (cell, stresses) in end.stresses(bar).chunks(6).enumerate() {
            let mean = stresses.iter().map(|stress| stress.0[0].x).sum::<f64>() / 6.0;
            close(mean, 1e3 * (1.0 - 0.05 * (cell as f64 + 0.5)), 1e-3);
        }
    }
}

#[test]
fn damping_gives_a_vibration_its_ratio_and_leaves_a_spin_alone() {
    // The first mode has ω = π c/2L, and falls by exp(−π β ω) in a period.
    let (omega, damping) = (0.5 * PI * 100.0, 1e-3);
    for model in [StableNeoHookean, Linear] {
        let (mut scene, bar) = held_bar(Material::new(1e7, 0.0).model(model).damping(damping), 2.0);
        scene.simulation.accuracy = Some(1e-6);
        let mut simulation = scene.simulate().unwrap();
        let period = 2.0 * PI / (omega * (1.0 - (0.5 * damping * omega).powi(2)).sqrt());
        let [first, second] = [2.25, 3.25].map(|periods| {
            simulation.advance_to(periods * period).unwrap();
            simulation.body(bar).velocity.x
        });
        close(second / first, (-0.5 * damping * omega * omega * period).exp(), 0.01);
    }
    let mut scene = Scene::new(1.0);
    weightless(&mut scene);
    let material = Material::new(1e7, 0.3).damping(0.1);
    let top = scene.add(
        Body::soft("top", Shape::grid([0.1; 3], [2; 3]), material)
            .angular_velocity([0.0, 0.0, 3.0]),
    );
    close(run(&scene).vertex_velocities(top)[0].norm(), 3.0 * 0.05 * 2f64.sqrt(), 2e-3);
}

#[test]
fn a_bar_strikes_a_wall_for_twice_its_length_over_the_speed_of_sound() {
    for (model, stiffness) in [(ContactModel::Penalty, 1e9), (ContactModel::Point, 2.5e6)] {
        let bar =
            Body::soft("bar", Shape::grid([0.1, 0.1, 1.0], [1, 1, 100]), Material::new(1e7, 0.0));
        let (mut scene, bar) = on_floor(
            0.03,
            [stiffness, 0.0, 0.0],
            bar.position([0.0, 0.0, 0.5001]).velocity([0.0, 0.0, -0.1]),
        );
        (scene.contact.model, scene.contact.smoothing, scene.contact.threshold) =
            (Some(model), Some(0.0), Some(0.0));
        weightless(&mut scene);
        let states = history(&scene, bar);
        let pressing: Vec<_> =
            states.iter().filter(|state| state.1.contact_force.z > 10.0).collect();
        close(pressing[pressing.len() - 1].0 - pressing[0].0, 0.02, 0.03);
        let middle: Vec<_> =
            pressing.iter().filter(|state| (0.006..0.018).contains(&state.0)).collect();
        // The mesh's highest frequencies ripple about the mean.
        let impulse: f64 =
            middle.windows(2).map(|two| (two[1].0 - two[0].0) * two[1].1.contact_force.z).sum();
        close(impulse / (middle[middle.len() - 1].0 - middle[0].0), 100.0, 0.01);
        middle.iter().for_each(|state| close(state.1.contact_force.z, 100.0, 0.1));
        close(states[states.len() - 1].1.velocity.z, 0.1, 0.03);
    }
}

#[test]
fn a_body_that_is_squashed_flat_comes_back() {
    for (model, cells) in [
        (StableNeoHookean, 3),
        (StableNeoHookean, 6),
        (PolynomialNeoHookean, 3),
        (Corotated, 3),
        (Stvk, 3),
    ] {
        let jelly = Body::soft(
            "jelly",
            Shape::grid([0.1; 3], [cells; 3]),
            Material::new(1e4, 0.3).model(model),
        );
        let (mut scene, jelly) = on_floor(3.0, [1e6, 1.0, 0.5], jelly.position([0.0, 0.0, 0.05]));
        weightless(&mut scene);
        scene.simulation.time_step = Some(1e-2);
        let path = [(0.0, 0.1), (0.5, 0.0), (0.6, 0.0), (0.7, 1.0), (3.0, 100.0)]
            .map(|(time, z)| Keyframe::new(time, [0.0, 0.0, z]).orientation([0.0, 1.0, 0.0, 0.0]));
        scene.add(Body::scripted("press", Shape::plane(), path));
        let mut simulation = scene.simulate().unwrap();
        let rest = volumes(&simulation, jelly);
        simulation.advance_to(0.6).unwrap();
        assert!(
            simulation.vertices(jelly).iter().filter(|x| x.z.abs() < 1e-3).count() * 2
                > simulation.vertices(jelly).len()
        );
        simulation.run().unwrap();
        for (volume, rest) in volumes(&simulation, jelly).iter().zip(rest) {
            assert!((volume / rest - 1.0).abs() < 0.02, "{model:?}, {cells}: {}", volume / rest);
        }
    }
}

#[test]
fn a_drop_gives_back_the_modulus_and_the_damping() {
    let jelly =
        Body::soft("jelly", Shape::grid([0.1; 3], [3; 3]), Material::new(8e4, 0.4).damping(2e-3));
    let (mut scene, jelly) =
        on_penalty_floor(0.3, jelly.position([0.0, 0.0, 0.09]).orientation([1.0, 0.04, 0.02, 0.0]));
    scene.simulation.time_step = Some(2e-3);
    let (folder, mut simulation) = (tempfile::tempdir().unwrap(), scene.simulate().unwrap());
    let file = folder.path().join("drop.csv");
    let mut table = Trajectory::create(&file, &simulation).unwrap();
    table.add(&simulation).unwrap();
    simulation.run_while(|simulation| table.add(simulation).is_ok()).unwrap();
    table.finish().unwrap();

    scene[jelly].material = Some(Material::new(1.6e5, 0.4).damping(1e-3));
    let calibration =
        Calibration::new(&scene, jelly).fit("jelly.material.young").fit("jelly.material.damping");
    let fitted = calibration.to_recordings(&[Recording::read(&file, "jelly").unwrap()]).unwrap();
    close(fitted.parameters["jelly.material.young"], 8e4, 0.01);
    close(fitted.parameters["jelly.material.damping"], 2e-3, 0.01);
}

#[test]
fn a_large_mesh_moves_alike_however_it_is_numbered_and_near_its_tight_solve() {
    let (vertices, elements) = crate::meshes::voxels([7; 3], [0.2 / 7.0; 3], [-0.1; 3], |_| true);
    let (mut order, mut rng) =
        ((0..vertices.len() as u32).collect::<Vec<_>>(), fastrand::Rng::with_seed(1));
    rng.shuffle(&mut order);
    let mut shuffled = vertices.clone();
    order.iter().zip(&vertices).for_each(|(&place, vertex)| shuffled[place as usize] = *vertex);
    let renumbered: Vec<_> =
        elements.iter().rev().map(|element| element.map(|vertex| order[vertex as usize])).collect();
    let end = |shape: Shape, tolerance: Option<f64>| {
        let jelly = Body::soft("jelly", shape, Material::new(5e4, 0.45)).position([0.0, 0.0, 0.25]);
        let (mut scene, jelly) = on_penalty_floor(
            0.4,
            jelly.orientation([0.98, 0.16, 0.12, 0.0]).velocity([0.5, 0.0, -1.0]),
        );
        (scene.simulation.time_step, scene.simulation.tolerance) = (Some(1e-2), tolerance);
        let end = run(&scene);
        assert_eq!(end.statistics().retried_steps, 0);
        end.vertices(jelly).to_vec()
    };
    let tight: Vec<Vec3> = end(Shape::mesh(&vertices, &elements), Some(1e-8));
    for (tolerance, error) in [(Some(1e-8), 1e-7), (None, 1e-3)] {
        let other = end(Shape::mesh(&shuffled, &renumbered), tolerance);
        assert!(
            order.iter().zip(&tight).all(|(&place, x)| (other[place as usize] - *x).norm() < error)
        );
    }
}
