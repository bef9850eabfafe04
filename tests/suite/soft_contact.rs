//! Soft bodies against rigid ones, each other and themselves.

use osculate::{Body, BodyId, ContactModel, Material, Pin, Scene, Shape, Simulation, Vec3};

use crate::common::*;

const MODELS: [ContactModel; 2] = [ContactModel::Point, ContactModel::Penalty];

fn with_floor(model: ContactModel, duration: f64, step: f64) -> Scene {
    let mut scene = Scene::new(duration);
    (scene.contact.model, scene.simulation.time_step) = (Some(model), Some(step));
    scene.add(Body::fixed("floor", Shape::plane()));
    scene
}

fn block(name: &str, young: f64, height: f64) -> Body {
    Body::soft(name, Shape::cuboid([0.1; 3]), Material::new(young, 0.45))
        .position([0.0, 0.0, height])
}

#[test]
fn stacked_cubes_of_far_different_stiffness_converge_and_carry_their_weights() {
    for (model, [below, above]) in
        MODELS.into_iter().flat_map(|model| [(model, [1e4, 1e8]), (model, [1e8, 1e4])])
    {
        let mut scene = with_floor(model, 5.0, 5e-3);
        scene.add(block("below", below, 0.05));
        let top = scene.add(block("above", above, 0.15));
        let end = run(&scene);
        assert_eq!((end.statistics().steps, end.statistics().retried_steps), (1000, 0));
        assert!(end.body(top).position.z > 0.12, "{model:?}: {:?}", end.body(top));
        let forces: Vec<_> = end.contacts().iter().map(|contact| contact.force.z).collect();
        close(forces[0], 2.0 * G, 1e-2);
        close(forces[1], -G, 1e-2);
    }
}

#[test]
fn a_soft_body_carries_a_rigid_one_and_is_carried_by_one() {
    for model in [ContactModel::Point, ContactModel::Penalty, ContactModel::Nodal] {
        let mut scene = with_floor(model, 3.0, 1e-2);
        let tray = scene.add(
            Body::rigid("tray", Shape::cuboid([0.2, 0.2, 0.02]))
                .mass(1.0)
                .position([0.0, 0.0, 0.01]),
        );
        let jelly = scene.add(block("jelly", 1e5, 0.07));
        let lid = scene.add(
            Body::rigid("lid", Shape::cuboid([0.2, 0.2, 0.02]))
                .mass(2.0)
                .position([0.0, 0.0, 0.13]),
        );
        let floor = scene.body("floor").unwrap();
        for (a, b) in [(floor, tray), (floor, lid), (tray, lid)] {
            scene.pair_mut(a, b).model = Some(ContactModel::Point);
        }
        let end = run(&scene);
        for (pair, weight) in [([jelly, lid], -2.0), ([jelly, tray], 3.0), ([tray, floor], 4.0)] {
            close(
                end.contacts().iter().find(|contact| contact.bodies == pair).unwrap().force.z,
                weight * G,
                1e-3,
            );
        }
        scene.pair_mut(jelly, lid).model = Some(ContactModel::Hydroelastic);
        refusal(scene.build(), &["jelly", "lid", "`hydroelastic`"]);
    }
}

#[test]
fn a_small_ball_and_a_blade_do_not_slip_between_a_coarse_bodys_vertices() {
    for (model, (shape, half)) in MODELS.into_iter().flat_map(|model| {
        [
            (model, (Shape::sphere(0.004), 0.004)),
            (model, (Shape::cuboid([0.08, 0.001, 0.002]), 0.001)),
        ]
    }) {
        let mut scene = with_floor(model, 0.5, 2e-3);
        let jelly = scene.add(
            Body::soft("jelly", Shape::grid([0.2, 0.2, 0.1], [2, 2, 1]), Material::new(1e6, 0.3))
                .position([0.0, 0.0, 0.05]),
        );
        let small = scene.add(Body::rigid("small", shape).position([0.045, 0.052, 0.12]));
        let end = run(&scene);
        let top = end.vertices(jelly).iter().map(|x| x.z).fold(0.0, f64::max);
        assert!(
            (end.body(small).position.z - half - top).abs() < 2e-3,
            "{model:?}: {:?}",
            end.body(small)
        );
    }
}

/// Linear and angular momentum, with the masses of a density of 1000.
fn momenta(simulation: &Simulation, rest: &Simulation, bodies: [BodyId; 2]) -> [Vec3; 2] {
    let mut sums = [Vec3::zero(); 2];
    for body in bodies {
        for (corners, volume) in rest.model().elements(body).zip(volumes(rest, body)) {
            for vertex in corners.iter().map(|&vertex| vertex as usize) {
                let momentum = simulation.vertex_velocities(body)[vertex] * (250.0 * volume.abs());
                sums = [
                    sums[0] + momentum,
                    sums[1] + simulation.vertices(body)[vertex].cross(momentum),
                ];
            }
        }
    }
    sums
}

#[test]
fn two_free_soft_bodies_keep_their_momenta_to_the_integrators_order() {
    for model in MODELS {
        let errors = [Some(1e-3), Some(2.5e-4), None].map(|step| {
            let mut scene = Scene::new(0.12);
            (scene.contact.model, scene.simulation.time_step) = (Some(model), step);
            weightless(&mut scene);
            // Friction across a gap has a couple, so the layer of penalty contact is thin.
            (scene.contact.threshold, scene.contact.smoothing) = (Some(1e-4), Some(1e-4));
            let material = Material::new(1e5, 0.3).damping(1e-3);
            let target = scene.add(Body::soft("target", Shape::grid([0.1; 3], [3; 3]), material));
            let shot = Body::soft("shot", Shape::grid([0.08; 3], [3; 3]), material)
                .position([-0.11, 0.04, 0.01]);
            let shot = scene.add(shot.orientation([1.0, 0.0, 0.05, 0.1]).velocity([1.0, 0.2, 0.0]));
            let (start, end) = (scene.simulate().unwrap(), run(&scene));
            assert!(end.body(target).velocity.x > 0.2);
            let [before, after] =
                [&start, &end].map(|simulation| momenta(simulation, &start, [target, shot]));
            assert!((after[0] - before[0]).norm() < 1e-4 * before[0].norm());
            (after[1] - before[1]).norm() / before[1].norm()
        });
        assert!(
            errors[0] < 0.03 && errors[1] < 0.35 * errors[0] && errors[2] < 1e-3,
            "{model:?}: {errors:?}"
        );
    }
}

#[test]
fn a_strip_that_is_flung_over_lands_on_itself() {
    for model in MODELS {
        let lowest = [true, false].map(|collide| {
            let mut scene = Scene::new(0.5);
            (scene.contact.model, scene.contact.smoothing, scene.simulation.time_step) =
                (Some(model), Some(1e-3), Some(2e-3));
            scene.simulation.gravity = Some([-3.0, 0.0, -G].into());
            let strip = Body::soft(
                "strip",
                Shape::grid([0.4, 0.04, 0.01], [40, 2, 1]),
                Material::new(2e4, 0.3).damping(2e-3),
            );
            let strip = scene.add(
                strip.angular_velocity([0.0, -25.0, 0.0]).pin(Pin::new([-1.0; 3], [0.0, 1.0, 1.0])),
            );
            scene.pair_mut(strip, strip).collide = Some(collide);
            let mut simulation = scene.simulate().unwrap();
            let free: Vec<_> = simulation.vertices(strip).iter().map(|x| x.x > 0.03).collect();
            let mut lowest = f64::INFINITY;
            simulation
                .run_while(|simulation| {
                    let over = simulation.vertices(strip).iter().zip(&free).filter(|(x, free)| {
                        **free && (-0.19..0.0).contains(&x.x) && x.y.abs() < 0.015
                    });
                    lowest = over.fold(lowest, |lowest, (x, _)| lowest.min(x.z));
                    true
                })
                .unwrap();
            lowest
        });
        assert!((0.003..0.007).contains(&lowest[0]) && lowest[1] < -0.01, "{model:?}: {lowest:?}");
    }
}

#[test]
fn the_example_scenes_come_to_rest_on_what_is_under_them() {
    for (file, name, mass) in [
        ("soft-stack.toml", "cylinder", 0.2 * std::f64::consts::PI),
        ("ball-on-mat.toml", "ball", 2.0944),
    ] {
        let scene = Scene::load(example(file)).unwrap();
        let end = run(&scene).body(scene.body(name).unwrap());
        close(end.contact_force.z, mass * G, 0.02);
        assert!(end.position.z > 0.1);
    }
}

#[test]
fn the_tip_of_a_large_pyramid_does_not_stab_a_soft_body() {
    for model in MODELS {
        let mut scene = with_floor(model, 0.06, 2e-3);
        let corners = [
            [0.0, 0.0, 1.0],
            [0.4, 0.4, 0.0],
            [0.4, -0.4, 0.0],
            [-0.4, 0.4, 0.0],
            [-0.4, -0.4, 0.0],
        ];
        scene.add(Body::fixed("pyramid", Shape::convex(&corners)).position([0.007, 0.004, 0.0]));
        let soft = scene.add(block("block", 1e8, 1.052));
        assert!(run(&scene).body(soft).position.z > 1.045, "{model:?}");
    }
}

#[test]
fn a_heavy_ball_bounces_off_a_sheet_at_long_steps() {
    for model in MODELS {
        let mut scene = Scene::new(0.4);
        (scene.contact.model, scene.simulation.time_step) = (Some(model), Some(1e-2));
        let sheet = Body::soft(
            "sheet",
            Shape::grid([0.2, 0.2, 0.005], [10, 10, 1]),
            Material::new(1e6, 0.45),
        );
        scene.add(
            sheet
                .pin(Pin::new([-1.0; 3], [-0.099, 1.0, 1.0]))
                .pin(Pin::new([0.099, -1.0, -1.0], [1.0; 3])),
        );
        let ball = scene.add(
            Body::rigid("ball", Shape::sphere(0.02)).density(7800.0).position([0.01, 0.02, 0.3]),
        );
        assert!(run(&scene).body(ball).position.z > 0.0, "{model:?}");
    }
}
