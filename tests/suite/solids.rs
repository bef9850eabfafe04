//! Cylinders, ellipsoids, frusta, hulls, meshes and bodies of several shapes, under both models.

use std::f64::consts::PI;

use osculate::{Body, ContactModel, Material, Scene, Shape, Vec3};

use crate::common::*;
use crate::meshes::*;

const LYING: [f64; 4] = [1.0, 1.0, 0.0, 0.0];

fn weight(scene: &Scene, name: &str) -> f64 {
    G * scene.get(&format!("{name}.mass")).unwrap()
}

fn inertia(shape: Shape) -> (f64, [f64; 3]) {
    let mut scene = Scene::new(0.0);
    scene.add(Body::rigid("it", shape));
    let mass = scene.get("it.mass").unwrap();
    (mass, ["x", "y", "z"].map(|axis| scene.get(&format!("it.inertia.{axis}")).unwrap() / mass))
}

#[test]
fn masses_and_inertias_are_those_of_uniform_solids() {
    let (vertices, mut triangles) = box_surface([0.1, 0.2, 0.3]);
    let inside_out: Vec<_> = triangles.iter().map(|&[a, b, c]| [a, c, b]).collect();
    triangles[3].swap(0, 1);
    let cuboid = [0.13 / 12.0, 0.1 / 12.0, 0.05 / 12.0];
    let tube_across = (3.0 * 0.0013 + 0.01) / 12.0;
    let cases = [
        (Shape::cylinder(0.1, 0.4), 4.0 * PI, [0.19 / 12.0, 0.19 / 12.0, 0.005], 1e-12),
        (Shape::ellipsoid([0.1, 0.2, 0.3]), 8.0 * PI, [0.026, 0.02, 0.01], 1e-12),
        (Shape::frustum([0.1, 0.0], 0.3), PI, [0.004875, 0.004875, 0.003], 1e-12),
        (Shape::convex(&vertices), 6.0, cuboid, 1e-12),
        (Shape::mesh(&vertices, &triangles), 6.0, cuboid, 1e-12),
        (Shape::mesh(&vertices, &inside_out), 6.0, cuboid, 1e-12),
        (tetrahedral_box([0.1, 0.2, 0.3], 2), 6.0, cuboid, 1e-12),
        (tube(), 0.05 * PI, [tube_across, tube_across, 0.00065], 1e-3),
    ];
    for (shape, mass, gyration, tolerance) in cases {
        let found = inertia(shape);
        close(found.0, mass, tolerance);
        (0..3).for_each(|axis| close(found.1[axis], gyration[axis], tolerance));
    }
}

#[test]
fn a_cavity_is_empty() {
    let ((mut vertices, mut triangles), (inner, faces)) =
        (box_surface([0.2; 3]), box_surface([0.1; 3]));
    vertices.extend(inner);
    triangles.extend(faces.iter().map(|&[a, b, c]| [a + 8, c + 8, b + 8]));
    close(inertia(Shape::mesh(&vertices, &triangles)).0, 7.0, 1e-12);
}

#[test]
fn solids_that_share_a_face_weigh_their_sum() {
    let ((corners, faces), mut vertices, mut triangles) =
        (box_surface([0.1; 3]), Vec::new(), Vec::new());
    // Each cube mirrors the one beside it, so that the two have the same triangles there.
    for (shift, mirror) in [(0.0, 1.0), (0.2, 1.0), (0.1, -1.0)] {
        let first = vertices.len() as u32;
        vertices.extend(corners.iter().map(|[x, y, z]| [mirror * x + shift, *y, *z]));
        triangles.extend(faces.iter().map(|&[a, b, c]| {
            if mirror > 0.0 { [a, b, c] } else { [a, c, b] }.map(|corner| first + corner)
        }));
    }
    close(inertia(Shape::mesh(&vertices, &triangles)).0, 3.0, 1e-9);
}

#[test]
fn a_body_turns_about_its_centre_of_mass_wherever_its_frame_is() {
    // One box: centred, as a mesh that is moved and turned in its frame, and as two halves.
    let (turn, shift) = (
        osculate::Quat::from_rotation_vector(Vec3::new(0.3, -0.5, 0.8)),
        Vec3::new(0.4, -0.2, 0.1),
    );
    let (vertices, triangles) = box_surface([0.1, 0.2, 0.3]);
    let moved: Vec<_> =
        vertices.iter().map(|x| (turn.matrix() * Vec3::from(*x) + shift).to_array()).collect();
    let half = |z: f64| {
        Shape::cuboid([0.1, 0.2, 0.15])
            .at((turn.matrix() * Vec3::new(0.0, 0.0, z) + shift).to_array())
            .orientation(turn.to_array())
    };
    let bodies = [
        Body::rigid("it", Shape::cuboid([0.1, 0.2, 0.3]))
            .position(shift.to_array())
            .orientation(turn.to_array()),
        Body::rigid("it", Shape::mesh(&moved, &triangles)),
        Body::rigid("it", Shape::Parts).shapes([half(-0.075), half(0.075)]),
    ];
    let ends = bodies.map(|body| {
        let mut scene = Scene::new(1.0);
        scene.simulation.time_step = Some(1e-3);
        let body = scene.add(body.velocity([1.0, 0.0, 2.0]).angular_velocity([3.0, 5.0, -2.0]));

        run(&scene).body(body)
    });
    for end in &ends[1..] {
        assert!((end.position + end.orientation.matrix() * shift - ends[0].position).norm() < 1e-9);
        assert!((end.angular_velocity - ends[0].angular_velocity).norm() < 1e-4);
    }
}

/// Flat grounds with their tops at z = 0.
fn grounds() -> Vec<(&'static str, Body)> {
    let sunk = |shape| Body::fixed("ground", shape).position([0.0, 0.0, -0.05]);
    vec![
        ("plane", Body::fixed("ground", Shape::plane())),
        ("box", sunk(Shape::cuboid([1.0, 1.0, 0.1]))),
        ("cylinder", sunk(Shape::cylinder(0.5, 0.1))),
        ("mesh", Body::fixed("ground", notched_plate(0.02, 12))),
    ]
}

#[test]
fn every_shape_lands_and_stays_on_every_ground() {
    let mut rng = fastrand::Rng::with_seed(2);
    for ((name, shape), (ground, floor)) in
        every_shape().into_iter().flat_map(|a| grounds().into_iter().map(move |b| (a.clone(), b)))
    {
        for model in [ContactModel::Point, ContactModel::Hydroelastic] {
            let mut scene = Scene::new(1.5);
            (scene.contact.model, scene.contact.dissipation, scene.simulation.time_step) =
                (Some(model), Some(10.0), Some(2e-3));
            (scene.contact.friction, scene.contact.resolution) = (Some(0.02), Some(0.01));
            scene.add(floor.clone().contact(rigid()));
            let body = Body::rigid("it", shape.clone()).position([0.01, 0.02, 0.1]);
            let body = scene.add(body.orientation(random_orientation(&mut rng)));
            let (states, case) = (history(&scene, body), format!("{name} on {ground}, {model:?}"));
            // Round ones rock and roll on, but none gains the speed of its fall again.
            let late = &states[states.len() - 300..];
            assert!(
                late.iter()
                    .all(|s| (0.015..0.075).contains(&s.1.position.z) && s.1.velocity.norm() < 0.5),
                "{case}: {:?}",
                late[0]
            );
            let deepest = run(&scene).statistics().max_penetration;
            assert!(deepest < 5e-3, "{case}: {deepest}");
        }
    }
}

#[test]
fn flat_ends_rest_on_four_points_and_rigid_pairs_fall_back_to_them() {
    let shapes = [
        (Shape::cuboid([0.1; 3]), 0.05),
        (Shape::cylinder(0.04, 0.1), 0.05),
        (Shape::frustum([0.03, 0.05], 0.1), 0.05),
        (rock(), 0.03),
        (step(), 0.05),
    ];
    for ((shape, height), (ground, floor)) in
        shapes.into_iter().flat_map(|a| grounds().into_iter().map(move |b| (a.clone(), b)))
    {
        let mut scene = hydroelastic(0.5);
        (scene.contact.rigid, scene.contact.dissipation) = (Some(true), Some(20.0));
        scene.add(floor);
        let body = scene.add(Body::rigid("it", shape.clone()).position([0.01, 0.02, height]));
        let simulation = run(&scene);
        let (contact, state) = (simulation.contacts()[0], simulation.body(body));
        assert!(contact.area == 0.0 && state.velocity.norm() < 1e-5, "{shape:?} on {ground}");
        close(height - state.position.z, weight(&scene, "it") / 4e6, 0.15);
    }
}

#[test]
fn round_shapes_roll_down_a_slope_as_their_inertia_says() {
    let cases = [
        (Shape::cylinder(0.04, 0.1), 2.0 / 3.0),
        (Shape::ellipsoid([0.04, 0.04, 0.02]), 5.0 / 7.0),
        (Shape::sphere(0.04), 5.0 / 7.0),
    ];
    for ((shape, share), (ground, floor)) in
        cases.into_iter().flat_map(|a| grounds().into_iter().map(move |b| (a.clone(), b)))
    {
        for (model, tolerance) in [(ContactModel::Point, 1e-3), (ContactModel::Hydroelastic, 1e-2)]
        {
            let mut scene = Scene::new(0.3);
            (scene.contact.model, scene.simulation.time_step) = (Some(model), Some(1e-3));
            incline(&mut scene, 20.0);
            scene.add(floor.clone().contact(rigid()));
            let body = scene.add(
                Body::rigid("it", shape.clone()).position([0.0, 0.01, 0.04]).orientation(LYING),
            );
            let ratio =
                acceleration(&scene, body, 0.1, 0.3).0 / (share * G * 20f64.to_radians().sin());
            assert!((ratio - 1.0).abs() < tolerance, "{shape:?} on {ground}, {model:?}: {ratio}");
        }
    }
}

#[test]
fn curved_shapes_meet_at_their_true_depths() {
    let turned = [1.0, 0.0, 1.0, 0.0];
    let cases = [
        // Crossed cylinders, parallel ones (at two points), and an ellipsoid on its like, on a flank and on an edge.
        (Shape::cylinder(0.02, 0.2), LYING, Shape::cylinder(0.03, 0.2), turned, 0.05, 1.0),
        (Shape::cylinder(0.02, 0.1), LYING, Shape::cylinder(0.03, 0.2), LYING, 0.05, 2.0),
        (
            Shape::ellipsoid([0.05, 0.02, 0.03]),
            LYING,
            Shape::ellipsoid([0.04, 0.06, 0.01]),
            [1.0, 0.0, 0.0, 0.4],
            0.03,
            1.0,
        ),
        (Shape::ellipsoid([0.05, 0.02, 0.03]), LYING, Shape::capsule(0.03, 0.2), turned, 0.05, 1.0),
        (
            Shape::ellipsoid([0.05, 0.02, 0.03]),
            LYING,
            Shape::cuboid([0.1; 3]),
            [(PI / 8.0).cos(), (PI / 8.0).sin(), 0.0, 0.0],
            0.02 + 0.05 * 2f64.sqrt(),
            1.0,
        ),
        (
            Shape::cylinder(0.04, 0.1),
            [1.0, 0.0, 0.0, 0.0],
            Shape::cylinder(0.04, 0.1),
            [1.0, 0.0, 0.0, 0.3],
            0.1,
            4.0,
        ),
        (
            Shape::sphere(0.03),
            LYING,
            Shape::frustum([0.05, 0.0], 0.1),
            [1.0, 0.0, 0.0, 0.0],
            0.08,
            1.0,
        ),
    ];
    for (a, own, b, theirs, touch, points) in cases {
        let mut scene = Scene::new(0.0);
        let body = scene.add(Body::rigid("a", a).orientation(own));
        scene.add(Body::fixed("b", b).orientation(theirs));
        let force = scene.build().unwrap().probe(body, [0.0, 0.0, touch - 1e-4]).unwrap().force;
        assert!(
            (force - Vec3::new(0.0, 0.0, points * 100.0)).norm() < 1e-4,
            "{:?}: {force:?}",
            scene.bodies[1].shape
        );
    }
}

#[test]
fn meshes_stack_in_line_and_across_their_edges() {
    for (offset, turn) in [([0.0, 0.0], 0.0), ([0.004, -0.003], 0.0), ([0.0, 0.0], 0.2)] {
        let mut scene = Scene::new(0.5);
        scene.simulation.time_step = Some(1e-3);
        scene.add(Body::fixed("below", tube()));
        let above = Body::rigid("above", tube())
            .position([offset[0], offset[1], 0.1005])
            .orientation([1.0, 0.0, 0.0, turn]);
        let above = scene.add(above);
        let state = run(&scene).body(above);
        assert!((state.position - Vec3::new(offset[0], offset[1], 0.1)).norm() < 1e-5, "{state:?}");
    }
}

#[test]
fn a_box_slides_over_a_meshs_inner_edges_as_over_a_plane() {
    for model in [ContactModel::Point, ContactModel::Hydroelastic] {
        let mut scene = Scene::new(0.6);
        (scene.contact.model, scene.contact.friction, scene.simulation.time_step) =
            (Some(model), Some(0.2), Some(1e-3));
        scene.add(Body::fixed("floor", notched_plate(0.02, 30)).contact(rigid()));
        let body = scene.add(cube(0.0).position([-0.15, 0.01, 0.05]).velocity([1.0, 0.0, 0.0]));
        close(run(&scene).body(body).position.x + 0.15, 0.254342, 1e-3);
    }
}

#[test]
fn a_small_fast_ball_stays_on_its_side_of_a_thin_plate() {
    let plates = [Shape::cuboid([0.6, 0.6, 0.001]), notched_plate(0.001, 6)];
    for (plate, model) in plates
        .iter()
        .flat_map(|plate| [(plate, ContactModel::Point), (plate, ContactModel::Hydroelastic)])
    {
        for trial in (0..20).map(f64::from) {
            let mut scene = Scene::new(0.03);
            (scene.contact.model, scene.simulation.time_step) = (Some(model), Some(1e-3));
            scene.add(Body::fixed("plate", plate.clone()).contact(rigid()));
            let ball = Body::rigid("ball", Shape::sphere(0.005)).position([
                0.005 * trial,
                0.0,
                0.05 + 0.0005 * trial,
            ]);
            let ball = scene.add(ball.velocity([0.0, 0.0, -10.0]));
            assert!(
                history(&scene, ball).iter().all(|(_, state)| state.position.z > 0.003),
                "{model:?} {trial}"
            );
        }
    }
}

#[test]
fn a_tube_lets_a_smaller_ball_through_and_holds_a_larger() {
    for model in [ContactModel::Point, ContactModel::Hydroelastic] {
        for step in [None, Some(1e-3)] {
            let end = |radius: f64, duration: f64| {
                let mut scene = Scene::new(duration);
                (scene.contact.model, scene.simulation.time_step) = (Some(model), step);
                scene.add(Body::fixed("tube", tube()).contact(rigid()));
                let ball = scene
                    .add(Body::rigid("ball", Shape::sphere(radius)).position([0.0, 0.0, 0.03]));
                run(&scene).body(ball)
            };
            close(end(0.019, 0.4).velocity.z, -0.4 * G, 1e-9);
            // On the rim it stands √(21² − 20²) = 6.4 mm up. A compliant ball wedges in a little.
            let held = end(0.021, 2.0);
            assert!(
                (0.004..0.0066).contains(&held.position.z) && held.velocity.norm() < 1e-3,
                "{model:?} {step:?} {held:?}"
            );
        }
    }
}

#[test]
fn a_body_of_several_shapes_rests_on_each() {
    for model in [ContactModel::Point, ContactModel::Hydroelastic] {
        let (mut scene, body) =
            on_rigid_floor(0.5, Body::rigid("stool", Shape::Parts).position([0.0, 0.0, 0.1]));
        (scene.contact.model, scene.simulation.time_step) = (Some(model), Some(1e-3));
        let legs = [[0.1, 0.0], [-0.05, 0.08], [-0.05, -0.08]]
            .map(|[x, y]| Shape::capsule(0.01, 0.08).at([x, y, -0.05]));
        scene[body] = scene[body]
            .clone()
            .shapes(legs.into_iter().chain([Shape::cylinder(0.12, 0.02).at([0.0; 3])]));
        let simulation = run(&scene);
        close(simulation.body(body).position.z, 0.1, 5e-3);
        close(simulation.contacts()[0].force.z, weight(&scene, "stool"), 1e-4);
    }
}

#[test]
fn a_soft_body_rests_on_every_ground() {
    for (_, floor) in grounds() {
        let mut scene = Scene::new(1.0);
        scene.simulation.time_step = Some(1e-2);
        scene.add(floor);
        let jelly = Body::soft("jelly", Shape::grid([0.1; 3], [2; 3]), Material::default());
        let jelly = scene.add(jelly.position([0.01, 0.02, 0.08]));
        let state = run(&scene).body(jelly);
        close(state.contact_force.z, G, 1e-2);
        close(state.position.z, 0.05, 1e-2);
    }
}

#[test]
fn points_push_along_the_normal_at_which_any_two_shapes_first_touch() {
    let mut rng = fastrand::Rng::with_seed(7);
    let shapes = every_shape();
    for _ in 0..1500 {
        let [a, b] = [(); 2].map(|()| shapes[rng.usize(..shapes.len())].clone());
        let mut scene = Scene::new(0.0);
        // Upright, lying and slightly tilted poses are as common as any other.
        let mut orientation = || {
            let tilt = [0.0, 1e-4, 0.05, 100.0][rng.usize(..4)];
            let square = [[1.0, 0.0, 0.0, 0.0], LYING][rng.usize(..2)];
            square.map(|x| x + tilt * (rng.f64() - 0.5))
        };
        let turns = [orientation(), orientation()];
        scene.add(Body::rigid("a", a.1).orientation(turns[0]));
        scene.add(Body::fixed("b", b.1).orientation(turns[1]));
        let (model, [x, y]) = (scene.build().unwrap(), [(); 2].map(|()| 0.05 * (rng.f64() - 0.5)));
        let touch = first_touch(&model, [x, y]);
        // The heights of first touch make a surface whose normal is the contact's.
        let slope = |dx: f64, dy: f64| (first_touch(&model, [x + dx, y + dy]) - touch) / 1e-6;
        let normal = Vec3::new(-slope(1e-6, 0.0), -slope(0.0, 1e-6), 1.0).unit();
        let force = probe(&model, [x, y, touch - 1e-7]).force;
        let (case, points) =
            (format!("{} on {} at {x}, {y}, {turns:?}", a.0, b.0), force.norm() / (0.1 * normal.z));
        let along = (force.unit() - normal).norm() < 0.03;
        assert!(along && (0.8..20.0).contains(&points), "{case}: {force:?}, {normal:?}");
    }
}
