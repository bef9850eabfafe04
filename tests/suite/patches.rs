//! Hydroelastic patches of bodies that are held still.

use std::f64::consts::PI;

use osculate::{Body, Contact, ContactSettings, Model, Scene, Shape, Vec3};
use serde_json::{Value, json};

use crate::common::*;
use crate::meshes::*;

/// A body `a` and a static one `b`, each with a modulus or rigid.
fn held(a: (Shape, Option<f64>), b: (Shape, Option<f64>)) -> Scene {
    let mut scene = hydroelastic(0.0);
    let field = |modulus: Option<f64>| ContactSettings {
        modulus,
        rigid: Some(modulus.is_none()),
        ..Default::default()
    };
    scene.add(Body::rigid("a", a.0).contact(field(a.1)));
    scene.add(Body::fixed("b", b.0).contact(field(b.1)));
    scene
}

fn contact_at(scene: &Scene, position: [f64; 3]) -> Contact {
    let mut scene = scene.clone();
    scene.bodies[0].position = Some(position.into());
    scene.simulate().unwrap().contacts()[0]
}

/// Forces, torques about the origin and areas from Drake 1.58, on meshes of 256 to 1024 edges around.
fn against_drake(resolution: Option<f64>, check: impl Fn(&str, [f64; 3], f64)) {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../data/wrenches.json")).unwrap();
    assert_eq!(cases.len(), 60);
    for case in cases {
        let body = |name: &str, kind: &str| {
            let body = &case[name];
            let contact = json!({ "modulus": body["modulus"], "rigid": body["rigid"] });
            json!({ "name": name, "kind": kind, "shape": body["shape"], "position": body["position"],
                "orientation": body["orientation"], "contact": contact })
        };
        let contact = json!({ "model": "hydroelastic", "resolution": resolution });
        let scene =
            json!({ "contact": contact, "body": [body("a", "rigid"), body("b", "static")] });
        let ours =
            serde_json::from_value::<Scene>(scene).unwrap().simulate().unwrap().contacts()[0];
        let [force, torque] =
            ["force", "torque"].map(|key| Vec3::from_fn(|k| case[key][k].as_f64().unwrap()));
        let errors = [
            (ours.force - force).norm() / force.norm(),
            (ours.torque + ours.point.cross(ours.force) - torque).norm()
                / torque.norm().max(0.1 * force.norm()),
            (ours.area / case["area"].as_f64().unwrap() - 1.0).abs(),
        ];
        check(case["name"].as_str().unwrap(), errors, case["tolerance"].as_f64().unwrap());
    }
}

#[test]
fn wrenches_and_areas_are_drakes_at_a_fine_resolution() {
    against_drake(Some(1e-3), |name, errors, tolerance| {
        assert!(errors.iter().all(|error| *error <= tolerance), "{name}: {errors:?}");
    });
}

#[test]
fn forces_are_within_one_percent_at_the_default_resolution() {
    against_drake(None, |name, [force, ..], _| assert!(force < 0.01, "{name}: {force}"));
}

#[test]
fn forces_and_energies_have_their_closed_forms() {
    let (ball, rigid) = ((Shape::sphere(0.05), Some(1e5)), (Shape::plane(), None));
    let cases = [
        (ball.clone(), rigid.clone(), 0.05, [0.3099705, 1.036726e-4, 27.22714, 9.424778e-2]),
        (ball.clone(), ball.clone(), 0.1, [0.07801622, 2.604904e-5, 7.330383, 2.487094e-2]),
        (
            ball,
            (Shape::sphere(0.1), Some(5e5)),
            0.15,
            [0.1485760, 4.961078e-5, 13.91167, 4.726019e-2],
        ),
        (
            (Shape::cuboid([0.2, 0.1, 0.05]), Some(1e5)),
            rigid,
            0.025,
            [78.80533, 3.960133e-2, 685.3333, 3.613333],
        ),
    ];
    for (index, (a, b, touch, expected)) in cases.into_iter().enumerate() {
        for (resolution, tolerance) in [(None, 1e-2), (Some(1.5e-3), 2e-4)] {
            let mut scene = held(a.clone(), b.clone());
            scene.contact.resolution = resolution;
            let model = scene.build().unwrap();
            for (depth, expected) in [1e-3, 1e-2].into_iter().zip(expected.chunks(2)) {
                let (found, tolerance) = (
                    probe(&model, [0.0, 0.0, touch - depth]),
                    if index == 3 { 1e-6 } else { tolerance },
                );
                close(found.force.z, expected[0], tolerance);
                close(found.energy, expected[1], tolerance);
            }
        }
    }
}

#[test]
fn a_compliant_plane_is_a_bed_of_springs() {
    // A rigid body feels E/H times the volume that it displaces.
    let mut scene = held((Shape::sphere(0.05), None), (Shape::plane(), Some(1e5)));
    scene.contact.slab_thickness = Some(0.2);
    let (x, found) = (0.01, probe(&scene.build().unwrap(), [0.3, 0.1, 0.04]));
    close(found.force.z, 1e5 / 0.2 * PI * x * x * (0.05 - x / 3.0), 1e-3);
    close(found.energy, 1e5 / 0.2 * PI * x * x * x * (0.05 / 3.0 - x / 12.0), 1e-3);
    // With a compliant face, the two gradients act in series.
    let scene = held((Shape::cuboid([0.1; 3]), Some(1e6)), (Shape::plane(), Some(1e5)));
    close(
        contact_at(&scene, [0.0, 0.0, 0.05 - 1e-6]).force.z,
        0.01 * 1e-6 / (0.05 / 1e6 + 0.01 / 1e5),
        1e-4,
    );
}

#[test]
fn a_frustums_field_is_the_distance_over_the_inradius() {
    // On its wide end: p = E min(x, distance to the flank)/0.02, and the flank leans in at 45°.
    let scene = held((Shape::frustum([0.1, 0.06], 0.04), Some(1e5)), (Shape::plane(), None));
    let x = 0.005;
    let (outer, inner) = (0.1 - x, 0.1 - x - x * 2f64.sqrt());
    let force = 1e5 / 0.02 * PI * x * (outer * outer + outer * inner + inner * inner) / 3.0;
    close(contact_at(&scene, [0.0, 0.0, 0.02 - x]).force.z, force, 1e-3);
}

#[test]
fn tetrahedra_have_the_field_of_their_shape() {
    // Away from its rim, a slab's field is exact, so a small ball meets the same force.
    let force = |slab, modulus| {
        let scene = held((Shape::sphere(0.01), modulus), (slab, Some(1e6)));
        contact_at(&scene, [0.003, 0.002, 0.027]).force.z
    };
    for modulus in [None, Some(2e5)] {
        let size = [0.2, 0.2, 0.04];
        close(force(tetrahedral_box(size, 4), modulus), force(Shape::cuboid(size), modulus), 1e-6);
    }
    // One cell has no inner vertex. Split at its centre, it has a cube's exact field.
    let force = |cube| {
        contact_at(&held((cube, Some(1e6)), (Shape::plane(), None)), [0.0, 0.0, 0.045]).force.z
    };
    close(force(tetrahedral_box([0.1; 3], 1)), force(Shape::cuboid([0.1; 3])), 1e-6);
}

/// Asserts that the force is minus the energy's gradient at a position.
#[track_caller]
fn is_conservative(model: &Model, at: Vec3, name: &str) {
    let force = probe(model, at).force;
    let energy = |axis, shift: f64| probe(model, at + Vec3::axis(axis) * shift).energy;
    let slope = Vec3::from_fn(|axis| (energy(axis, 1e-6) - energy(axis, -1e-6)) / 2e-6);
    assert!((force + slope).norm() < 1e-4 * force.norm(), "{name}: {force:?} but {slope:?}");
}

#[test]
fn the_force_is_the_energys_gradient_and_starts_from_zero_for_every_pair() {
    let mut rng = fastrand::Rng::with_seed(1);
    let others = || every_shape().into_iter().chain([("plane", Shape::plane())]);
    for ((own, a), (theirs, b)) in
        every_shape().into_iter().flat_map(|a| others().map(move |b| (a.clone(), b)))
    {
        for moduli in [[Some(3e5), None], [Some(3e5), Some(8e5)], [None, Some(8e5)]] {
            let mut scene = held((a.clone(), moduli[0]), (b.clone(), moduli[1]));
            scene.contact.resolution = Some(0.015);
            scene.bodies[0].orientation = Some(random_orientation(&mut rng).into());
            scene.bodies[1].orientation =
                (theirs != "plane").then(|| random_orientation(&mut rng).into());
            let (model, name) = (scene.build().unwrap(), format!("{own} on {theirs}, {moduli:?}"));
            let touch = first_touch(&model, [0.01, -0.005]);
            let at = |depth: f64| Vec3::new(0.01, -0.005, touch - depth);
            is_conservative(&model, at(0.006), &name);
            assert!(
                probe(&model, at(0.0)).force.norm() < 1e-6 * probe(&model, at(0.006)).force.norm(),
                "{name}"
            );
        }
    }
}

#[test]
fn the_force_is_continuous_over_faces_edges_and_corners() {
    for (name, shape) in every_shape() {
        for modulus in [None, Some(1e6)] {
            let mut scene = held((shape.clone(), Some(1e6)), (Shape::cuboid([0.1; 3]), modulus));
            scene.contact.resolution = Some(0.015);
            scene.bodies[0].orientation = Some([0.99, 0.05, -0.08, 0.2].into());
            let model = scene.build().unwrap();
            let height = first_touch(&model, [0.0, 0.0]) - 0.008;
            // From the middle of a face, over an edge, and off a corner.
            let force = |t: f64| probe(&model, [0.13 * t, 0.1 * t * t, height]).force;
            let forces: Vec<_> = (0..=100).map(|k| force(f64::from(k) / 100.0)).collect();
            let largest = forces.iter().map(|force| force.norm()).fold(0.0, f64::max);
            for (ends, k) in forces.windows(2).zip(0..) {
                // A jump would stay as its interval is halved.
                let (mut low, mut high) =
                    ((f64::from(k) / 100.0, ends[0]), (f64::from(k + 1) / 100.0, ends[1]));
                while (high.1 - low.1).norm() > 2e-3 * largest {
                    assert!(high.0 - low.0 > 1e-7, "{name} on {modulus:?} jumps at {}", low.0);
                    let middle = (0.5 * (low.0 + high.0), force(0.5 * (low.0 + high.0)));
                    if (middle.1 - low.1).norm() > (high.1 - middle.1).norm() {
                        high = middle
                    } else {
                        low = middle
                    }
                }
            }
            assert_eq!(forces[100], Vec3::zero());
        }
    }
}

#[test]
fn equal_cubes_in_line_press_as_on_a_plane_at_half_the_depth() {
    let cube = (Shape::cuboid([0.1; 3]), Some(1e6));
    let (model, x) = (held(cube.clone(), cube).build().unwrap(), 0.002);
    let found = probe(&model, [0.0, 0.0, 0.1 - 2.0 * x]);
    close(found.force.z, 1e6 / 0.05 * (0.01 * x - 0.2 * x * x + 4.0 / 3.0 * x * x * x), 1e-5);
    assert!(found.force.x.hypot(found.force.y) < 1e-6 * found.force.z);
}

#[test]
fn a_thin_rigid_plate_presses_as_a_thick_one() {
    let plates = |thickness: f64| {
        [
            (Shape::cuboid([0.6, 0.6, thickness]), -0.5 * thickness),
            (notched_plate(thickness, 40), 0.0),
        ]
    };
    for (plate, height) in plates(0.002) {
        for cube in [Shape::cuboid([0.05; 3]), tetrahedral_box([0.05; 3], 1)] {
            let mut scene = held((cube, Some(1e6)), (plate.clone(), None));
            scene.bodies[1].position = Some([0.0, 0.0, height].into());
            let model = scene.build().unwrap();
            for x in (1..=16).map(|k| 0.0005 * f64::from(k)) {
                let found = probe(&model, [0.0, 0.0, 0.025 - x]);
                close(
                    found.force.z,
                    4e7 * (0.0025 * x - 0.1 * x * x + 4.0 / 3.0 * x * x * x),
                    1e-6,
                );
                close(found.energy, 4e7 * x * x * (0.00125 - x / 30.0 + x * x / 3.0), 1e-6);
            }
            close(probe(&model, [0.0, 0.0, 0.017]).force.z, 571.0, 1e-3);
            is_conservative(&model, Vec3::new(0.29, 0.01, 0.017), "over the plate's edge");
        }
    }
    for (plate, height) in plates(0.001) {
        let mut scene = held((Shape::sphere(0.02), Some(1e6)), (plate, None));
        scene.bodies[1].position = Some([0.0, 0.0, height].into());
        let model = scene.build().unwrap();
        for x in (1..=10).map(|k| 0.0005 * f64::from(k)) {
            close(
                probe(&model, [0.0, 0.0, 0.02 - x]).force.z,
                PI * 1e6 * x * x * (1.0 - x / 0.03),
                5e-3,
            );
        }
    }
}

#[test]
fn the_polygons_add_up_to_the_contact() {
    let mut scene = held((Shape::sphere(0.05), Some(1e5)), (Shape::plane(), None));
    scene.contact.friction = Some(0.0);
    scene.bodies[0] = scene.bodies[0]
        .clone()
        .position([0.2, 0.0, 0.04])
        .velocity([1.0, 0.0, 0.0])
        .angular_velocity([0.0, 0.0, 3.0]);
    let simulation = scene.simulate().unwrap();
    let contact = simulation.contacts()[0];
    close(contact.area, PI * (0.05f64.powi(2) - 0.04f64.powi(2)), 1e-3);
    close(contact.penetration, 0.01, 5e-3);
    assert!((contact.point - Vec3::new(0.2, 0.0, 0.0)).norm() < 1e-9);
    let [a, b] = contact.bodies;
    for (bodies, sign) in [([a, b], 1.0), ([b, a], -1.0)] {
        let mut force = Vec3::zero();
        for polygon in simulation.patch(bodies) {
            let (x, p) = (&polygon.vertices, &polygon.pressures);
            for k in 2..x.len() {
                force += (x[k - 1] - x[0]).cross(x[k] - x[0]) * ((p[0] + p[k - 1] + p[k]) / 6.0);
            }
            let slip = Vec3::new(1.0 - 3.0 * x[0].y, 3.0 * (x[0].x - 0.2), 0.0);
            assert!((polygon.slips[0] - slip * sign).norm() < 1e-12 && polygon.normal.z == sign);
        }
        assert!((force - contact.force * sign).norm() < 1e-9 * force.norm());
    }
}

#[test]
fn values_combine_as_in_drake() {
    for (moduli, dissipation) in [
        ([Some(1e6), Some(3e6)], 0.75 * 2.0 + 0.25 * 6.0),
        ([Some(1e6), None], 2.0),
        ([None, Some(1e6)], 6.0),
    ] {
        let mut scene =
            held((Shape::cuboid([0.1; 3]), moduli[0]), (Shape::cuboid([1.0, 1.0, 0.1]), moduli[1]));
        for (body, values) in scene.bodies.iter_mut().zip([(2.0, 0.2), (6.0, 0.8)]) {
            (body.contact.dissipation, body.contact.friction) = (Some(values.0), Some(values.1));
        }
        let still = contact_at(&scene, [0.0, 0.0, 0.099]).force.z;
        scene.bodies[0].velocity = Some([1.0, 0.0, -0.1].into());
        let moving = contact_at(&scene, [0.0, 0.0, 0.099]).force;
        close(moving.z, still * (1.0 + 0.1 * dissipation), 1e-6);
        close(-moving.x / moving.z, 2.0 * 0.2 * 0.8 / (0.2 + 0.8), 1e-6);
    }
}

#[test]
fn a_swallowed_rigid_body_is_buoyed_by_the_pressures_gradient() {
    for (shape, volume) in [(Shape::sphere(0.05), PI / 6e3), (Shape::cuboid([0.1; 3]), 1e-3)] {
        let mut scene = held((shape, None), (Shape::plane(), Some(1e4)));
        (scene.contact.slab_thickness, scene.bodies[0].orientation) =
            (Some(1.0), Some([1.0, 0.1, 0.2, 0.0].into()));
        let force = contact_at(&scene, [0.0, 0.0, -0.15]).force;
        assert!((force - Vec3::axis(2) * (1e4 * volume)).norm() < 1e-2, "{force:?}");
    }
}

#[test]
fn a_compliant_plane_keeps_its_slab_beside_a_rigid_one() {
    let mut scene = held((Shape::cuboid([0.1; 3]), None), (Shape::plane(), None));
    (scene.contact.slab_thickness, scene.contact.modulus) = (Some(0.01), Some(1e5));
    scene.bodies[1].position = Some([0.0, 0.0, -1.0].into());
    scene.add(Body::fixed("mat", Shape::plane()));
    close(contact_at(&scene, [0.0, 0.0, 0.049]).force.z, 100.0, 1e-9);
}
