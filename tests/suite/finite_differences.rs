//! With fixed steps, sensitivities are the derivatives of that very simulation.

use osculate::{
    Body, BodyId, ContactModel, CustomEnergy, Keyframe, Material, MaterialModel, Pin, Point,
    Potential, Real, Scene, Shape, Vec3,
};

use crate::common::*;
use crate::meshes::*;

/// The half-widths of central differences, relative to the value. Too wide a one has truncation
/// error and too narrow a one rounding error; which is best depends on the path.
const SHIFTS: [f64; 6] = [1e-6, 1e-5, 1e-4, 1e-7, 1e-8, 1e-3];

/// Compares the derivatives of a body's pose, velocities and force with central differences.
pub fn check(scene: &Scene, body: BodyId, step: f64, paths: &[&str]) {
    let mut scene = scene.clone();
    (scene.simulation.time_step, scene.simulation.tolerance) = (Some(step), Some(1e-12));
    let simulation = run_with(&scene, paths);
    for path in paths {
        let value = scene.get(path).unwrap();
        let differences = SHIFTS.map(|shift| {
            let scene = &scene;
            std::cell::LazyCell::new(move || {
                let shift = if value == 0.0 { shift } else { shift * value };
                let [ahead, behind] = [shift, -shift].map(|shift| {
                    let mut scene = scene.clone();
                    scene.set(path, value + shift).unwrap();
                    run(&scene).body(body).to_array()
                });
                std::array::from_fn::<_, 16, _>(|i| (ahead[i] - behind[i]) / (2.0 * shift))
            })
        });
        let exact = simulation.sensitivity(body, path).unwrap().to_array();
        assert!(exact.iter().any(|x| *x != 0.0), "{path} has no effect");
        for part in [0..7, 7..13, 13..16] {
            let largest =
                |of: &dyn Fn(usize) -> f64| part.clone().map(|i| of(i).abs()).fold(0.0, f64::max);
            let errors =
                differences.iter().map(|difference| largest(&|i| exact[i] - difference[i]));
            assert!(
                errors.clone().any(|error| error <= 1e-5 * largest(&|i| exact[i])),
                "{path} of {:?}: off by {:e} in {:?}",
                scene
                    .bodies
                    .iter()
                    .map(|body| format!("{:.40}", format!("{:?}", body.shape)))
                    .collect::<Vec<_>>(),
                errors.fold(f64::INFINITY, f64::min),
                &exact[part.clone()]
            );
        }
    }
}

pub fn tossed(shape: Shape) -> Body {
    let body = Body::rigid("it", shape)
        .mass(0.37)
        .position([0.0, 0.0, 0.15])
        .orientation([0.9, 0.3, -0.2, 0.25]);
    body.velocity([1.5, 0.3, -0.5]).angular_velocity([2.0, -4.0, 3.0])
}

#[test]
fn of_a_tumbling_toss() {
    let (scene, body) = on_floor(0.3, [1e5, 10.0, 0.5], tossed(Shape::cuboid([0.1, 0.08, 0.12])));
    check(
        &scene,
        body,
        1e-3,
        &[
            "contact.stiffness",
            "contact.dissipation",
            "contact.friction",
            "it.contact.friction",
            "pair.floor.it.stiffness",
            "it.mass",
            "it.inertia.y",
            "it.shape.size.z",
            "it.position.z",
            "it.orientation.x",
            "it.velocity.x",
            "it.angular_velocity.y",
            "it.force.x",
            "it.torque.z",
            "simulation.gravity.z",
            "simulation.gravity.x",
            "floor.position.z",
            "floor.orientation.y",
        ],
    );
}

#[test]
fn of_every_contact_law() {
    for smoothing in ["c1", "c-inf"] {
        let (mut scene, body) = on_floor(0.3, [1e6, 3.0, 0.4], tossed(Shape::capsule(0.03, 0.1)));
        (scene.contact.exponent, scene.contact.viscous_friction, scene.contact.stiction_velocity) =
            (Some(1.5), Some(0.1), Some(0.05));
        scene.set("contact.friction_smoothing", smoothing).unwrap();
        check(
            &scene,
            body,
            1e-3,
            &[
                "contact.exponent",
                "contact.viscous_friction",
                "contact.stiction_velocity",
                "it.shape.length",
            ],
        );
    }
}

#[test]
fn of_every_pair_of_shapes() {
    let shapes = [
        (Shape::sphere(0.05), "radius"),
        (Shape::capsule(0.03, 0.1), "radius"),
        (Shape::cuboid([0.1, 0.08, 0.06]), "size.x"),
    ];
    for ((own, own_size), (other, other_size)) in
        shapes.iter().flat_map(|a| shapes.iter().map(move |b| (a, b)))
    {
        let mut scene = Scene::new(0.1);
        weightless(&mut scene);
        scene.contact.stiffness = Some(1e4);
        let body = scene.add(tossed(own.clone()).velocity([0.1, 0.05, -1.5]));
        scene.add(
            Body::rigid("other", other.clone())
                .position([0.02, 0.01, 0.0])
                .orientation([0.7, 0.5, 0.4, -0.1]),
        );
        let sizes = [format!("it.shape.{own_size}"), format!("other.shape.{other_size}")];
        check(
            &scene,
            body,
            1e-3,
            &[&sizes[0], &sizes[1], "other.density", "other.angular_velocity.y", "it.position.z"],
        );
    }
}

#[test]
fn of_every_planar_pair_of_shapes() {
    let shapes = [Shape::sphere(0.05), Shape::capsule(0.03, 0.2), Shape::cuboid([0.1, 0.08])];
    for (own, other) in shapes.iter().flat_map(|a| shapes.iter().map(move |b| (a, b))) {
        let mut scene = Scene::planar(0.15);
        scene.contact.stiffness = Some(1e5);
        let body = Body::rigid("it", own.clone())
            .position([0.01, 0.16])
            .orientation(1.4)
            .velocity([0.05, -1.5]);
        let body = scene.add(body);
        scene.add(Body::rigid("other", other.clone()).orientation(0.6));
        check(
            &scene,
            body,
            1e-3,
            &["it.position.y", "other.angular_velocity", "it.inertia", "other.mass"],
        );
    }
}

#[test]
fn of_a_heap() {
    let mut scene = Scene::new(0.03);
    scene.contact.stiffness = Some(1e5);
    scene.add(Body::fixed("floor", Shape::plane()));
    for index in 0..16 {
        let (column, level) = (f64::from(index % 8), f64::from(index / 8));
        let position =
            [0.1002 * column + 0.05 * level, 0.001 * column * level, 0.0501 + 0.087 * level];
        scene.add(Body::rigid(&format!("b{index}"), Shape::sphere(0.05)).position(position));
    }
    check(
        &scene,
        scene.body("b12").unwrap(),
        1e-3,
        &["contact.stiffness", "contact.friction", "b4.density"],
    );
}

#[test]
fn of_a_soft_body_that_lands() {
    for model in [
        MaterialModel::StableNeoHookean,
        MaterialModel::PolynomialNeoHookean,
        MaterialModel::NeoHookean,
    ] {
        let jelly = Body::soft(
            "it",
            Shape::grid([0.1, 0.1, 0.08], [2, 2, 2]),
            Material::new(2e4, 0.4).model(model),
        );
        let jelly = jelly
            .position([0.0, 0.0, 0.08])
            .orientation([1.0, 0.1, 0.15, 0.0])
            .velocity([0.5, 0.1, -0.5]);
        let (scene, body) = on_floor(0.08, [1e4, 1.0, 0.3], jelly);
        check(
            &scene,
            body,
            5e-3,
            &[
                "it.material.young",
                "it.material.poisson",
                "it.density",
                "it.shape.size.x",
                "it.angular_velocity.y",
                "contact.stiffness",
                "contact.friction",
                "contact.dissipation",
            ],
        );
    }
}

#[test]
fn of_a_pinned_planar_body_between_a_scripted_ball_and_a_rigid_one() {
    let mut scene = Scene::planar(0.2);
    (scene.contact.model, scene.contact.stiffness) = (Some(ContactModel::Nodal), Some(5e4));
    let block = Body::soft("block", Shape::grid([0.6, 0.3], [8, 4]), Material::new(300.0, 0.3))
        .density(1.0);
    let block = block
        .pin(Pin::new([-1.0, -1.0], [-0.29, 1.0]))
        .pin(Pin::new([0.29, -1.0], [1.0, 1.0]).stiffness(1e3));
    let block = scene.add(block);
    let path = [Keyframe::new(0.0, [0.02, -0.3]), Keyframe::new(0.2, [0.03, -0.19])];
    let pusher = scene.add(Body::scripted("pusher", Shape::sphere(0.1), path));
    let load =
        scene.add(Body::rigid("load", Shape::sphere(0.12)).mass(0.05).position([-0.04, 0.28]));
    scene.pair_mut(load, pusher).collide = Some(false);
    let paths = [
        "block.pin.1.stiffness",
        "pusher.shape.radius",
        "pusher.path.1.position.y",
        "load.mass",
        "contact.stiffness",
    ];
    check(&scene, block, 1e-2, &paths);
    check(&scene, load, 1e-2, &paths);
}

struct Spring;

impl Potential for Spring {
    fn value<T: Real>(&self, points: &[Vec3<T>], parameters: &[T]) -> T {
        let stretch = (points[1] - points[0]).norm() - parameters[1];
        parameters[0] * stretch * stretch * 0.5
    }
}

fn spring(ends: [Point; 2]) -> CustomEnergy {
    CustomEnergy::new("spring", Spring, ends).parameter("stiffness", 100.0).parameter("length", 0.2)
}

#[test]
fn of_a_users_energy() {
    let (mut scene, body) =
        on_floor(0.3, [1e5, 10.0, 0.5], tossed(Shape::cuboid([0.1, 0.08, 0.12])));
    let jelly = Body::soft("jelly", Shape::grid([0.1; 3], [1; 3]), Material::default())
        .position([0.0, 0.3, 0.3]);
    let jelly = scene.add(jelly);
    scene.add_energy(spring([Point::on(body, [0.05, 0.0, 0.02]), Point::Vertex(jelly, 0)]));
    check(
        &scene,
        body,
        2e-3,
        &["spring.stiffness", "spring.length", "jelly.density", "it.orientation.x"],
    );
}

#[test]
fn a_users_spring_oscillates_and_differentiates_as_a_spring_does() {
    let (mut scene, ball) = on_floor(1.0, [1e6, 1.0, 0.5], ball(1.0));
    scene.add_energy(spring([
        Point::on(scene.body("floor").unwrap(), [0.0, 0.0, 1.25]),
        Point::on(ball, [0.0; 3]),
    ]));
    let height = |k: f64| 1.05 - G / k * (1.0 - k.sqrt().cos());
    let simulation = run_with(&scene, &["spring.stiffness"]);
    close(simulation.body(ball).position.z, height(100.0), 1e-3);
    close(
        simulation.sensitivity(ball, "spring.stiffness").unwrap().position.z,
        (height(100.001) - height(99.999)) / 2e-3,
        2e-2,
    );
}

#[test]
fn of_a_patch_of_every_shape() {
    let sizes = ["radius", "size.y", "length", "radius", "radii.x", "radii.1", "scale", "scale"];
    for ((_, shape), size) in every_shape().into_iter().zip(sizes) {
        let (mut scene, body) = on_rigid_floor(0.15, tossed(shape).position([0.0, 0.0, 0.09]));
        (scene.contact.modulus, scene.contact.dissipation) = (Some(1e6), Some(10.0));
        let size = format!("it.shape.{size}");
        check(
            &scene,
            body,
            1e-3,
            &[
                "contact.modulus",
                "contact.dissipation",
                "contact.friction",
                &size,
                "it.position.z",
                "it.orientation.x",
            ],
        );
    }
}

#[test]
fn of_patches_between_compliant_bodies_and_on_a_mesh() {
    let below = [
        (Body::rigid("below", Shape::cuboid([0.5, 0.4, 0.1])), "below.shape.size.z"),
        (Body::rigid("below", Shape::ellipsoid([0.4, 0.3, 0.05])), "below.contact.modulus"),
        (Body::fixed("below", Shape::plane()).position([0.0, 0.0, 0.05]), "contact.slab_thickness"),
        (Body::fixed("below", tetrahedral_box([0.5, 0.4, 0.1], 3)), "below.shape.scale"),
        (
            Body::fixed("below", notched_plate(0.002, 12))
                .position([0.0, 0.0, 0.05])
                .contact(rigid()),
            "below.orientation.y",
        ),
    ];
    for (other, path) in below {
        let mut scene = hydroelastic(0.1);
        (scene.contact.modulus, scene.contact.dissipation) = (Some(2e5), Some(10.0));
        scene.contact.resolution = Some(0.005);
        weightless(&mut scene);
        scene.add(other);
        let body = scene.add(tossed(Shape::capsule(0.03, 0.05)).position([0.0, 0.0, 0.11]));
        check(
            &scene,
            body,
            1e-3,
            &["it.contact.modulus", "below.position.z", "contact.friction", path],
        );
    }
}

#[test]
fn of_a_patch_in_a_symmetric_pose() {
    let mut scene = hydroelastic(0.02);
    scene.contact.modulus = Some(1e5);
    scene.add(Body::fixed("below", Shape::sphere(0.05)));
    let body = scene.add(ball(0.045));
    check(
        &scene,
        body,
        1e-3,
        &["ball.position.x", "ball.position.z", "contact.modulus", "ball.shape.radius"],
    );
}

#[test]
fn of_the_points_of_every_shape() {
    let sizes = ["radius", "size.y", "length", "radius", "radii.x", "radii.1", "scale", "scale"];
    let grounds = [
        Shape::cylinder(0.3, 0.1),
        Shape::ellipsoid([0.5, 0.4, 0.05]),
        tetrahedral_box([0.5, 0.5, 0.1], 1),
    ];
    for ((_, shape), size) in every_shape().into_iter().zip(sizes) {
        for ground in grounds.clone() {
            let mut scene = Scene::new(0.1);
            (scene.contact.stiffness, scene.contact.dissipation) = (Some(1e5), Some(10.0));
            scene.contact.friction = Some(0.1);
            scene.add(Body::fixed("ground", ground));
            let body = scene
                .add(tossed(shape.clone()).position([0.0, 0.0, 0.12]).velocity([0.7, 0.3, -0.8]));
            check(
                &scene,
                body,
                1e-3,
                &[
                    "contact.friction",
                    &format!("it.shape.{size}"),
                    "ground.orientation.y",
                    "it.orientation.x",
                ],
            );
        }
    }
}

#[test]
fn of_a_body_of_several_shapes() {
    for model in [ContactModel::Point, ContactModel::Hydroelastic] {
        let parts = [
            Shape::sphere(0.03).at([0.05, 0.0, 0.0]),
            Shape::cuboid([0.08, 0.04, 0.05]).at([-0.03, 0.01, 0.0]),
        ];
        let (mut scene, body) =
            on_rigid_floor(0.2, tossed(Shape::Parts).shapes(parts).position([0.0, 0.0, 0.08]));
        (scene.contact.model, scene.contact.modulus, scene.contact.dissipation) =
            (Some(model), Some(1e6), Some(10.0));
        check(
            &scene,
            body,
            1e-3,
            &[
                "it.shapes.0.radius",
                "it.shapes.0.position.y",
                "it.shapes.1.orientation.z",
                "it.shapes.1.size.x",
            ],
        );
    }
}

#[test]
fn of_penalty_contact_for_every_shape() {
    let sizes = ["radius", "size.x", "length", "radius", "radii.y", "radii.1", "scale", "scale"];
    for ((_, shape), size) in every_shape().into_iter().zip(sizes) {
        let (mut scene, body) = on_penalty_floor(0.12, tossed(shape).position([0.0, 0.0, 0.1]));
        (scene.contact.stiffness, scene.contact.dissipation) = (Some(1e8), Some(2.0));
        check(
            &scene,
            body,
            2e-3,
            &[
                "contact.stiffness",
                "contact.smoothing",
                "contact.friction",
                &format!("it.shape.{size}"),
            ],
        );
    }
}

#[test]
fn of_penalty_contact_against_every_collider() {
    let sizes = ["radius", "size.z", "radius", "length", "radii.z", "radii.0", "scale", "scale"];
    for ((_, shape), size) in every_shape().into_iter().zip(sizes) {
        let mut scene = penalty(0.06);
        (scene.contact.dissipation, scene.contact.max_alignment) = (Some(2.0), Some(-0.1));
        weightless(&mut scene);
        scene.add(Body::rigid("other", shape).orientation([1.0, 0.1, 0.2, 0.3]));
        let body =
            scene.add(tossed(ring()).position([0.02, 0.01, 0.09]).velocity([0.1, 0.0, -2.0]));
        check(
            &scene,
            body,
            2e-3,
            &[
                "contact.threshold",
                "contact.max_alignment",
                "contact.dissipation",
                &format!("other.shape.{size}"),
            ],
        );
    }
}

#[test]
fn of_penalty_contact_with_a_distance_of_ones_own() {
    let line = Shape::polyline(&[[-0.05, 0.0, 0.0], [0.0, 0.02, 0.0], [0.05, 0.0, 0.0]]);
    let (mut scene, body) =
        on_penalty_floor(0.15, tossed(line).inertia([1e-4, 3e-4, 4e-4]).position([0.0, 0.0, -0.4]));
    (scene.contact.length_scale, scene.contact.padding) = (Some(0.01), Some(1e-3));
    scene.set_distance(scene.body("floor").unwrap(), |x: Vec3| (0.5 - x.norm(), -x.unit()));
    check(
        &scene,
        body,
        2e-3,
        &[
            "contact.length_scale",
            "contact.padding",
            "floor.contact.distance_scale",
            "it.velocity.x",
        ],
    );
}

#[test]
fn of_every_material_with_damping_on_a_penalty_floor() {
    use MaterialModel::{Corotated, Linear, StableNeoHookean, Stvk};
    for model in [StableNeoHookean, Corotated, Stvk, Linear] {
        let material = Material::new(2e5, 0.3).model(model).damping(2e-3);
        let jelly = Body::soft("it", Shape::grid([0.1; 3], [2; 3]), material);
        let (scene, body) = on_penalty_floor(
            0.1,
            jelly
                .position([0.0, 0.0, 0.07])
                .orientation([1.0, 0.05, 0.1, 0.0])
                .velocity([0.3, 0.0, -0.5]),
        );
        check(
            &scene,
            body,
            5e-3,
            &[
                "it.material.young",
                "it.material.poisson",
                "it.material.damping",
                "it.density",
                "contact.friction",
                "it.shape.size.x",
            ],
        );
    }
}

#[test]
fn of_soft_bodies_that_meet_each_other_and_a_small_ball() {
    for model in [ContactModel::Point, ContactModel::Penalty] {
        let mut scene = Scene::new(0.05);
        scene.contact.model = Some(model);
        scene.contact.stiffness = (model == ContactModel::Point).then_some(1e4);
        weightless(&mut scene);
        let material = Material::new(1e5, 0.4).damping(1e-3);
        let below =
            scene.add(Body::soft("below", Shape::grid([0.2, 0.2, 0.1], [3, 3, 2]), material));
        let above =
            Body::soft("above", Shape::cylinder(0.03, 0.04), material).position([0.04, 0.01, 0.08]);
        let above = scene.add(above.orientation([1.0, 0.1, 0.0, 0.0]).velocity([0.1, 0.0, -0.6]));
        scene[above].contact.resolution = Some(0.021);
        scene.add(
            Body::rigid("ball", Shape::sphere(0.008))
                .mass(0.02)
                .position([-0.06, -0.05, 0.065])
                .velocity([0.0, 0.1, -0.6]),
        );
        check(
            &scene,
            above,
            5e-3,
            &["above.material.young", "below.material.damping", "contact.friction"],
        );
        check(&scene, below, 5e-3, &["ball.mass", "above.velocity.x"]);
    }
}
