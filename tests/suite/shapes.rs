//! Every pair of shapes, in space and in the plane.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI, SQRT_2};

use osculate::{Body, Quat, Scene, Shape, Vec3};

use crate::common::*;

fn turn(axis: usize, angle: f64) -> [f64; 4] {
    Quat::from_rotation_vector(Vec3::axis(axis) * angle).to_array()
}

/// The depth of two bodies as placed, or none if they do not touch.
fn depth(mut scene: Scene, lower: Body, upper: Body) -> Option<f64> {
    scene.add(lower);
    scene.add(upper);
    scene.simulate().unwrap().contacts().first().map(|contact| contact.penetration)
}

#[test]
fn every_pair_has_the_right_depth() {
    let (cube, rod) = (Shape::cuboid([0.2; 3]), Shape::capsule(0.05, 0.3));
    // Each is turned to show the other a face, an edge along x or y, a side, or an end.
    let ways = |axis: usize| {
        [
            (Shape::sphere(0.1), turn(0, 0.3), 0.1),
            (cube.clone(), turn(2, 0.4 * axis as f64), 0.1),
            (cube.clone(), turn(axis, PI / 4.0), 0.1 * SQRT_2),
            (rod.clone(), turn(axis, FRAC_PI_2), 0.05),
            (rod.clone(), turn(0, 0.0), 0.2),
        ]
    };
    for (lower, lower_turn, top) in ways(0).into_iter().chain([(Shape::plane(), turn(0, 0.0), 0.0)])
    {
        for (upper, upper_turn, bottom) in ways(1) {
            for overlap in [1e-3, -1e-3] {
                let upper = Body::rigid("upper", upper.clone()).orientation(upper_turn).position([
                    0.0,
                    0.0,
                    top + bottom - overlap,
                ]);
                let found = depth(
                    Scene::new(0.0),
                    Body::fixed("lower", lower.clone()).orientation(lower_turn),
                    upper.clone(),
                );
                assert!(
                    (found.unwrap_or(0.0) - overlap.max(0.0)).abs() < 1e-12,
                    "{found:?} for {upper:?} on {lower:?}"
                );
            }
        }
    }
}

#[test]
fn every_planar_pair_has_the_right_depth() {
    let (square, rod) = (Shape::cuboid([0.2; 2]), Shape::capsule(0.05, 0.3));
    let ways = [
        (Shape::sphere(0.1), 0.3, 0.1),
        (square.clone(), 0.0, 0.1),
        (rod.clone(), FRAC_PI_2, 0.05),
        (rod, 0.0, 0.2),
    ];
    for (lower, lower_angle, top) in ways.iter().cloned().chain([(Shape::plane(), 0.0, 0.0)]) {
        for (upper, upper_angle, bottom) in
            ways.iter().cloned().chain([(square.clone(), PI / 4.0, 0.1 * SQRT_2)])
        {
            let upper = Body::rigid("upper", upper)
                .orientation(upper_angle)
                .position([0.0, top + bottom - 1e-3]);
            let found = depth(
                Scene::planar(0.0),
                Body::fixed("lower", lower.clone()).orientation(lower_angle),
                upper.clone(),
            );
            // A corner inside a round shape is measured to the square's nearest side.
            assert!((found.unwrap() - 1e-3).abs() < 1e-12, "{found:?} for {upper:?} on {lower:?}");
        }
    }
}

#[test]
fn flat_things_rest_on_what_they_overhang() {
    let lying = [FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2, 0.0];
    for (shape, orientation, half) in [
        (Shape::cuboid([0.1; 3]), turn(2, 0.0), 0.05),
        (Shape::cuboid([0.1; 3]), turn(2, 0.7), 0.05),
        (Shape::cuboid([0.5, 0.5, 0.1]), turn(2, 0.2), 0.05),
        (Shape::cuboid([0.5, 0.02, 0.02]), turn(2, 0.3), 0.01),
        (Shape::capsule(0.02, 0.4), lying, 0.02),
    ] {
        for (offset, step) in
            [(0.0, Some(1e-3)), (0.04, Some(1e-3)), (0.04, None), (0.07, Some(1e-3))]
        {
            let mut scene = Scene::new(1.0);
            scene.simulation.time_step = step;
            scene.add(Body::fixed("post", Shape::cuboid([0.1; 3])));
            let body = scene.add(
                Body::rigid("top", shape.clone()).mass(1.0).orientation(orientation).position([
                    offset,
                    0.0,
                    0.05 + half,
                ]),
            );
            let moved = run(&scene).max_displacement(body);
            assert!(
                if offset < 0.05 { moved < 1e-4 } else { moved > 0.1 },
                "{shape:?} at {offset} moved {moved}"
            );
        }
    }
}

#[test]
fn mass_properties_are_those_of_uniform_solids() {
    let (r, l) = (0.1, 0.4);
    let mut scene = Scene::new(0.0);
    scene.add(Body::rigid("rod", Shape::capsule(r, l)));
    let (shaft, ends) = (1000.0 * PI * r * r * l, 1000.0 * 4.0 / 3.0 * PI * r * r * r);
    close(scene.get("rod.mass").unwrap(), shaft + ends, 1e-12);
    close(scene.get("rod.inertia.z").unwrap(), shaft * r * r / 2.0 + ends * 0.4 * r * r, 1e-12);
    let across = shaft * (l * l / 12.0 + r * r / 4.0)
        + ends * (0.4 * r * r + l * l / 4.0 + 3.0 * l * r / 8.0);
    close(scene.get("rod.inertia.x").unwrap(), across, 1e-12);

    let mut scene = Scene::planar(0.0);
    scene.add(Body::rigid("disk", Shape::sphere(r)));
    scene.add(Body::rigid("plate", Shape::cuboid([0.3, l])));
    close(scene.get("disk.inertia").unwrap(), 1000.0 * PI * r.powi(4) / 2.0, 1e-12);
    close(scene.get("plate.inertia").unwrap(), 120.0 * 0.25 / 12.0, 1e-12);
}

#[test]
fn a_disk_rolls_down_a_planar_slope() {
    let mut scene = Scene::planar(1.0);
    scene.add(Body::fixed("slope", Shape::plane()).orientation(-PI / 6.0));
    let disk = scene.add(
        Body::rigid("disk", Shape::sphere(0.1)).mass(1.0).position([0.0, 0.1 / (PI / 6.0).cos()]),
    );
    let end = run(&scene).body(disk);
    close(end.velocity.norm(), 2.0 / 3.0 * G * 0.5, 5e-3);
    assert_eq!((end.position.z, end.angular_velocity.x, end.angular_velocity.y), (0.0, 0.0, 0.0));
}

#[test]
fn collisions_keep_momentum_and_gain_no_energy() {
    let shapes = [Shape::sphere(0.05), Shape::capsule(0.03, 0.1), Shape::cuboid([0.1, 0.08, 0.06])];
    let mut rng = fastrand::Rng::with_seed(3);
    for index in 0..45 {
        let mut scene = Scene::new(0.3);
        weightless(&mut scene);
        for (name, shape, height, speed) in
            [("a", &shapes[index % 3], 0.2, -1.0), ("b", &shapes[index / 3 % 3], 0.0, 0.0)]
        {
            let body = Body::rigid(name, shape.clone())
                .mass(1.0)
                .inertia([1e-3; 3])
                .orientation(random_orientation(&mut rng));
            scene.add(
                body.position([0.02 * rng.f64() + 0.01, 0.0, height]).velocity([0.0, 0.0, speed]),
            );
        }
        let simulation = run(&scene);
        let sum = |term: fn(&osculate::BodyState) -> Vec3| {
            simulation.bodies().iter().map(term).fold(Vec3::zero(), |a, b| a + b)
        };
        assert!(
            simulation.statistics().max_penetration < 2e-3 && !simulation.pair_records().is_empty()
        );
        assert!((sum(|s| s.velocity) + Vec3::axis(2)).norm() < 1e-6);
        let angular = sum(|s| s.position.cross(s.velocity) + s.angular_velocity * 1e-3);
        assert!(
            (angular - Vec3::axis(1) * scene.get("a.position.x").unwrap()).norm() < 1e-5,
            "{angular:?}"
        );
        let energy = sum(|s| {
            s.velocity.times(s.velocity) + s.angular_velocity.times(s.angular_velocity) * 1e-3
        });
        assert!(energy.x + energy.y + energy.z < 1.0);
    }
}
