//! Soft bodies, against SimKit's contact tutorial and closed forms.

use std::f64::consts::TAU;

use osculate::{Body, ContactModel, Material, MaterialModel, Pin, Scene, Shape, Vec3};

use crate::common::*;

#[test]
fn a_ball_dents_a_block_as_in_simkit() {
    for (stiffness, dent, centre) in
        [(5e4, 0.278287, [0.011441, 0.404726]), (5e5, 0.489848, [-0.004893, 0.402940])]
    {
        let mut scene = Scene::load(example("dent.toml")).unwrap();
        scene.contact.stiffness = Some(stiffness);
        let (simulation, block) = (run(&scene), scene.body("block").unwrap());
        assert!(
            (simulation.max_displacement(block) - dent).abs() < 1e-5,
            "{}",
            simulation.max_displacement(block)
        );
        assert!((simulation.body(block).position - centre.into()).norm() < 1e-5);
    }
}

#[test]
fn the_ball_probe_gives_simkits_energies() {
    let scene = Scene::load(example("dent.toml")).unwrap();
    let (model, ball) = (scene.build().unwrap(), scene.body("ball").unwrap());
    let energy = |y: f64| model.probe(ball, [0.0, y]).unwrap().energy;
    assert_eq!(energy(-0.2), 0.0);
    for (y, expected) in [
        (-0.15, 0.00487361683),
        (-0.1, 0.403068534),
        (0.0, 4.28104121),
        (0.1, 8.04295673),
        (0.25, 8.42949424),
        (0.4, 8.42376410),
    ] {
        close(energy(y), expected, 1e-8);
        let slope = (energy(y + 1e-6) - energy(y - 1e-6)) / 2e-6;
        assert!((model.probe(ball, [0.0, y]).unwrap().force.y + slope).abs() < 1e-6);
    }
}

#[test]
fn the_ground_probe_gives_simkits_energies() {
    let rim = (0..48)
        .map(|i| (TAU * f64::from(i) / 48.0).sin_cos())
        .map(|(sin, cos)| [0.22 * cos, 0.22 * sin]);
    let vertices: Vec<_> = [[0.0, 0.0]].into_iter().chain(rim).collect();
    let fan: Vec<_> = (0..48).map(|i| [0, 1 + i, 1 + (i + 1) % 48]).collect();
    let mut scene = Scene::planar(0.0);
    (scene.contact.model, scene.contact.stiffness) = (Some(ContactModel::Nodal), Some(5e3));
    scene.add(Body::fixed("ground", Shape::plane()));
    let disk = scene
        .add(Body::soft("disk", Shape::mesh(&vertices, &fan), Material::default()).density(1.0));
    let model = scene.build().unwrap();
    assert!(model.probe(disk, [0.0, 0.22]).unwrap().energy < 1e-20);
    for (y, expected) in [
        (0.2, 0.00731967601),
        (0.15, 0.169603640),
        (0.1, 0.658694226),
        (0.05, 1.58852107),
        (0.0, 3.05765437),
        (-0.05, 5.47440782),
    ] {
        close(model.probe(disk, [0.0, y]).unwrap().energy, expected, 1e-8);
    }
}

#[test]
fn young_and_poisson_are_the_small_strain_constants_of_every_model() {
    for model in [
        MaterialModel::StableNeoHookean,
        MaterialModel::PolynomialNeoHookean,
        MaterialModel::NeoHookean,
    ] {
        // A column on a frictionless floor. Its centre sinks ρ g L²/(3 E), and it widens by ν times the strain.
        let column = Body::soft(
            "column",
            Shape::grid([0.02, 0.02, 0.2], [2, 2, 20]),
            Material::new(1e7, 0.3).model(model),
        );
        let (mut scene, column) = on_floor(1.0, [1e12, 1.0, 0.0], column.position([0.0, 0.0, 0.1]));
        scene.simulation.time_step = Some(0.02);
        let simulation = run(&scene);
        close(0.1 - simulation.body(column).position.z, 1000.0 * G * 0.04 / 3e7, 1e-2);
        let middle = &simulation.vertices(column)[9 * 10..];
        close(middle[5].x - middle[3].x - 0.02, 0.02 * 0.3 * 1000.0 * G * 0.1 / 1e7, 2e-2);
    }
}

#[test]
fn a_resting_soft_cube_reports_its_weight() {
    for step in [None, Some(1e-2)] {
        let jelly = Body::soft("cube", Shape::cuboid([0.1; 3]), Material::default())
            .mass(0.1)
            .position([0.0, 0.0, 0.05]);
        let (mut scene, jelly) = on_floor(5.0, [1e6, 1.0, 0.5], jelly);
        scene.simulation.time_step = step;
        close(run(&scene).body(jelly).contact_force.z, 0.981, 5e-3);
    }
}

#[test]
fn a_clamped_mat_carries_a_rigid_ball() {
    let mut scene = Scene::new(3.0);
    (scene.simulation.time_step, scene.contact.stiffness) = (Some(1e-2), Some(1e4));
    let mat = Body::soft("mat", Shape::grid([0.2, 0.2, 0.04], [10, 10, 2]), Material::default());
    let mat = scene.add(mat.pin(Pin::new([-1.0; 3], [1.0, 1.0, -0.02])));
    let ball = scene.add(ball(0.05).position([0.01, 0.01, 0.09]));
    let simulation = run(&scene);
    close(simulation.body(ball).contact_force.z, G, 5e-3);
    close(simulation.body(mat).contact_force.z, -G, 5e-3);
    assert!(simulation.vertices(mat)[..121].iter().all(|vertex| vertex.z == -0.02));
}

#[test]
fn a_bar_that_strikes_a_wall_presses_for_two_wave_crossings() {
    let mut scene = Scene::planar(0.03);
    (scene.simulation.gravity, scene.contact.friction, scene.contact.stiffness) =
        (Some([0.0; 2].into()), Some(0.0), Some(1e9));
    scene.add(Body::fixed("wall", Shape::plane()));
    let bar = Body::soft("bar", Shape::grid([0.1, 1.0], [1, 100]), Material::new(1e7, 0.0));
    let bar = scene.add(bar.position([0.0, 0.5]).velocity([0.0, -0.1]));
    // The force is ρ c v A with c = 100 m/s, so the bar stands still after L/c.
    close(acceleration_y(&scene, bar), 1000.0 / 100.0, 3e-2);
    close(run(&scene).body(bar).velocity.y, 0.1, 3e-2);
}

fn acceleration_y(scene: &Scene, body: osculate::BodyId) -> f64 {
    let mut simulation = scene.simulate().unwrap();
    simulation.advance_to(0.015).unwrap();
    (simulation.body(body).velocity.y + 0.1) / 0.015
}

#[test]
fn a_soft_body_falls_past_an_edge_that_it_clears() {
    let mut scene = Scene::new(0.3);
    scene.simulation.time_step = Some(1e-2);
    scene.add(Body::fixed("table", Shape::cuboid([1.0, 1.0, 0.05])).position([-0.5, 0.0, 0.0]));
    let jelly = scene.add(
        Body::soft("jelly", Shape::cuboid([0.1; 3]), Material::default())
            .position([0.051, 0.0, 0.2]),
    );
    let simulation = run(&scene);
    assert!(simulation.pair_records().is_empty());
    close(simulation.body(jelly).velocity.z, -0.3 * G, 1e-6);
}

#[test]
fn a_shape_that_fits_between_nodal_vertices_is_warned_of() {
    for (cells, warnings) in [([4, 4, 1], 1), ([16, 16, 4], 0)] {
        let mut scene = Scene::new(1.0);
        scene.add(Body::soft("mat", Shape::grid([0.4, 0.4, 0.1], cells), Material::default()));
        scene.add(ball(0.2));
        assert!(scene.build().unwrap().warnings().is_empty());
        scene.contact.model = Some(osculate::ContactModel::Nodal);
        assert_eq!(scene.build().unwrap().warnings().len(), warnings);
    }
}

#[test]
fn a_large_body_falls_and_lands_as_newton_says() {
    // Soft and stiff, with enough vertices for the iterative solvers.
    for young in [5e4, 1e10] {
        let jelly = Body::soft("jelly", Shape::grid([0.2; 3], [7; 3]), Material::new(young, 0.45));
        let (mut scene, jelly) = on_floor(
            0.3,
            [1e4, 1.0, 0.5],
            jelly.position([0.0, 0.0, 0.2]).orientation([1.0, 0.2, 0.1, 0.0]),
        );
        scene.simulation.time_step = Some(1e-2);
        let states = history(&scene, jelly);
        let impulse =
            states.iter().fold(Vec3::zero(), |sum, (_, state)| sum + state.contact_force * 1e-2);
        let change = (states[30].1.velocity + Vec3::axis(2) * (0.3 * G)) * 8.0;
        assert!(
            impulse.z > 8.0 && (impulse - change).norm() < 1e-4 * impulse.z,
            "{impulse:?} for {change:?}"
        );
    }
}
