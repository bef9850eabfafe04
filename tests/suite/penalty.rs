//! Penalty contact of rigid bodies. The depths and speeds are those of SuperDex Physics 1.0.1.

use std::f64::consts::PI;

use osculate::contact::{FrictionNormal, FrictionSmoothing, dissipation_for_restitution_approx};
use osculate::{Body, BodyId, ContactParams, ContactSettings, Scene, Shape, Vec3};

use crate::common::*;
use crate::meshes::*;

fn ramp([stiffness, smoothing, threshold]: [f64; 3]) -> ContactSettings {
    ContactSettings {
        stiffness: Some(stiffness),
        smoothing: Some(smoothing),
        threshold: Some(threshold),
        ..Default::default()
    }
}

/// The cube on a plane, with steps that damp its ringing.
fn settling() -> (Scene, BodyId) {
    let (mut scene, body) = on_penalty_floor(3.0, cube(1e-3));
    scene.simulation.time_step = Some(1e-2);
    (scene, body)
}

fn depth_in_mm(scene: &Scene, body: BodyId) -> f64 {
    1e3 * (0.05 - run(scene).body(body).position.z)
}

#[test]
fn a_cube_rests_at_superdexs_depths() {
    for (values, depth) in [
        ([1e9, 5e-3, 1e-3], 0.3083163),
        ([1e9, 1e-3, 1e-3], -0.6340986),
        ([1e7, 5e-3, 1e-3], 2.4877067),
        ([1e6, 1e-3, 0.0], 1.9812553),
        ([1e6, 1e-4, 0.0], 1.081),
        ([1e6, 0.0, 0.0], 0.981),
        ([1e8, 1e-3, -1e-3], 1.598613),
    ] {
        let (mut scene, body) = settling();
        scene.bodies.iter_mut().for_each(|body| body.contact = ramp(values));
        close(depth_in_mm(&scene, body), depth, 1e-5);
        let [k, smoothing, threshold] = values;
        let params = ContactParams {
            penalty_coefficient: k,
            penalty_smoothing_half_distance: smoothing,
            penalty_threshold_default: threshold,
            ..Default::default()
        };
        close(params.pressure(-1e-3 * depth), 981.0, 1e-5);
    }
    let (mut scene, body) = settling();
    scene[body].contact = ramp([1e7, 1e-4, 0.0]);
    close(depth_in_mm(&scene, body), 2.4877067, 1e-5);
    close(run(&scene).contacts()[0].area, 0.01, 1e-9);
}

#[test]
fn padding_counts_for_what_is_no_collider_and_that_gives_no_distance() {
    let (mut scene, body) = settling();
    scene.bodies[0].contact.padding = Some(2e-3);
    close(depth_in_mm(&scene, body), 0.3083163, 1e-5);
    scene[body].contact.collider = Some(false);
    close(depth_in_mm(&scene, body), -1.6916837, 1e-5);
    scene.bodies[0].contact.collider = Some(false);
    assert!(depth_in_mm(&scene, body) > 1e4);
}

#[test]
fn both_passes_of_two_stacked_cubes_add_up() {
    for (stiffness, overlap) in [(1e9, 0.1339692), (1e7, 0.8295069)] {
        let (mut scene, below) = settling();
        let above =
            scene.add(Body::rigid("above", Shape::cuboid([0.1; 3])).position([0.0, 0.0, 0.152]));
        scene[above].contact.stiffness = Some(stiffness);
        let end = run(&scene);
        close(1e3 * (0.1 - end.body(above).position.z + end.body(below).position.z), overlap, 1e-4);
    }
}

#[test]
fn a_cube_sticks_on_a_slope_or_creeps_as_its_friction_says() {
    let speed = |change: &dyn Fn(&mut Scene)| {
        let (mut scene, body) = settling();
        incline(&mut scene, 20.0);
        change(&mut scene);
        1e3 * run(&scene).body(body).velocity.x
    };
    assert!(speed(&|_| {}).abs() < 1e-4);
    let creeping = |scene: &mut Scene| scene.contact.stiction_velocity = Some(0.01);
    close(speed(&creeping), 4.7842, 1e-4);
    close(
        speed(&|scene| {
            creeping(scene);
            (scene.bodies[0].contact.friction, scene.bodies[1].contact.friction) =
                (Some(1.0), Some(0.25));
        }),
        4.7842,
        1e-4,
    );
    close(
        speed(&|scene| {
            creeping(scene);
            scene.contact.friction_smoothing = Some(FrictionSmoothing::CInfinity);
        }),
        5.3087,
        1e-4,
    );
    close(
        speed(&|scene| {
            scene.contact.friction = Some(0.0);
            (scene.bodies[0].contact.viscous_friction, scene.bodies[1].contact.viscous_friction) =
                (Some(20.0), Some(5.0));
        }),
        36.398,
        1e-4,
    );
}

#[test]
fn params_have_their_defaults_ranges_and_pair_rules() {
    for (restitution, damping) in [(0.3, 1.5231481), (0.6, 0.474359), (0.9, 0.0825163)] {
        close(dissipation_for_restitution_approx(restitution, 2.0).unwrap(), damping, 1e-6);
    }
    let usual = ContactParams::default();
    assert_eq!(
        (
            usual.penalty_coefficient,
            usual.penalty_smoothing_half_distance,
            usual.friction_falloff_vel,
            usual.normal_viscous_damping_coefficient
        ),
        (1e9, 5e-3, 0.01, 0.0)
    );
    let own = ContactParams {
        penalty_coefficient: 1e7,
        friction_falloff_vel: 0.04,
        coulomb_friction_coefficient: 2.0,
        colliding_penalty_length_scale: 0.1,
        penalty_threshold_default: 0.5,
        ..usual
    };
    let collider = ContactParams {
        penalty_threshold_extra_padding: 2e-3,
        max_alignment_normals: 0.5,
        obj_scale: 3.0,
        friction_with_collider_normal: false,
        ..usual
    };
    let moving = ContactParams {
        penalty_coefficient: 1e8,
        friction_falloff_vel: 0.02,
        coulomb_friction_coefficient: 1.0,
        colliding_penalty_length_scale: 0.1,
        ..collider
    };
    assert_eq!(own.against(&collider, false), moving);
    assert_eq!(
        own.against(&collider, true),
        ContactParams { penalty_coefficient: 1e7, friction_falloff_vel: 0.04, ..moving }
    );
    assert_eq!([false, true].map(|padded| collider.penalty_threshold(padded)), [1e-3, 3e-3]);
    assert_eq!(
        ContactParams { friction_falloff_vel: 0.0, distance_error_bound: -1.0, ..usual }.validate(),
        Ok(())
    );
    refusal(
        ContactParams { max_alignment_normals: 1.5, ..usual }.validate(),
        &["max_alignment_normals", "from -1 to 1"],
    );
    refusal(ContactParams { obj_scale: 0.0, ..usual }.validate(), &["obj_scale", "positive"]);
}

/// The force on a body that is held where it starts, at its velocity.
fn force_at_start(scene: &Scene, body: BodyId) -> Vec3 {
    scene.simulate().unwrap().body(body).contact_force
}

#[test]
fn alignment_cuts_samples_off_and_fades_their_friction() {
    // A thin slab lies wholly in the plane, tilted about y.
    let (sin, cos) = 0.5f64.sin_cos();
    let slab = Body::rigid("slab", Shape::cuboid([0.1, 0.1, 1e-8])).position([0.0, 0.0, -0.1]);
    let (mut scene, body) = on_penalty_floor(
        0.0,
        slab.orientation([0.25f64.cos(), 0.0, 0.25f64.sin(), 0.0]).velocity([0.0, 1.0, 0.0]),
    );
    (scene.bodies[0].contact, scene[body].contact.stiffness) = (ramp([1e6, 0.0, 0.0]), Some(1e6));
    (scene.contact.stiction_velocity, scene.contact.resolution) = (Some(0.01), Some(1.0));
    // Against a distance of one's own there are no guards.
    scene.set_distance(scene.body("floor").unwrap(), |x: Vec3| (x.z, Vec3::axis(2)));
    let force = |most: f64| {
        let mut scene = scene.clone();
        scene.contact.max_alignment = Some(most);
        force_at_start(&scene, body)
    };
    close(force(0.0).z, 1e3, 1e-5);
    close(force(0.0).y, -500.0 * cos, 1e-5);
    close(force(-0.5).y, -500.0 * (cos - 0.5) / 0.5, 1e-5);
    assert_eq!(force(-0.9), Vec3::zero());
    close(force(1.0).z, 2e3, 1e-5);

    // Sliding along x, friction acts along the floor or along the slab.
    scene[body].velocity = Some([1.0, 0.0, 0.0].into());
    close(force_at_start(&scene, body).x, -500.0 * cos, 1e-5);
    scene.contact.friction_normal = Some(FrictionNormal::Own);
    close(force_at_start(&scene, body).z, 1e3 + 500.0 * cos * sin, 1e-5);
}

#[test]
fn damping_multiplies_the_pressure_and_never_pulls() {
    let (mut scene, body) = on_penalty_floor(0.0, cube(-0.3083163e-3));
    scene.contact.dissipation = Some(2.0);
    for (speed, force) in [(-1.0, 3.0 * G), (0.25, 0.5 * G), (1.0, 0.0)] {
        scene[body].velocity = Some([0.0, 0.0, speed].into());
        assert!((force_at_start(&scene, body).z - force).abs() < 1e-4);
    }
}

#[test]
fn points_and_lines_get_an_area_from_the_length_scale() {
    let corners =
        [[-0.1, -0.1, 0.0], [0.1, -0.1, 0.0], [0.1, 0.1, 0.0], [-0.1, 0.1, 0.0], [-0.1, -0.1, 0.0]];
    for (shape, length) in
        [(Shape::points(&corners[..4]), 0.05), (Shape::polyline(&corners), 0.0125)]
    {
        let (mut scene, body) = settling();
        scene[body] = Body::rigid("frame", shape)
            .mass(1.0)
            .inertia([0.01, 0.01, 0.02])
            .position([0.0, 0.0, 0.01]);
        (scene[body].contact.length_scale, scene.bodies[0].contact.padding) =
            (Some(length), Some(2e-3));
        close(run(&scene).body(body).position.z, 1.6916837e-3, 1e-5);
        scene.contact.model = None;
        refusal(scene.build(), &["frame", "floor", "need `penalty`"]);
    }
}

#[test]
fn a_distance_of_ones_own_is_scaled_and_culled_by_its_error() {
    // A dome of radius 0.2, whose bounds are given too small.
    let mut scene = penalty(0.0);
    let tip = scene.add(
        Body::rigid("tip", Shape::points(&[[0.0; 3]]))
            .mass(1.0)
            .inertia([1.0; 3])
            .position([0.0, 0.0, 0.199]),
    );
    let dome = scene.add(Body::fixed("dome", Shape::sphere(0.1)).contact(ramp([1e9, 0.0, 0.0])));
    scene.set_distance(dome, |x: Vec3| (x.norm() - 0.1, x.unit()));
    scene[dome].contact.distance_scale = Some(2.0);
    assert_eq!(force_at_start(&scene, tip), Vec3::zero());
    scene[dome].contact.distance_error = Some(0.1);
    close(force_at_start(&scene, tip).z, 1e6, 1e-9);
}

#[test]
fn every_shape_has_its_distance() {
    let mut rng = fastrand::Rng::with_seed(3);
    for (name, shape) in every_shape().into_iter().chain([("ring", ring())]) {
        // A ball of no size under `point` contact measures the same depth another way.
        let models = [Shape::points(&[[0.0; 3]]), Shape::sphere(0.01)].map(|tip| {
            let mut scene = if tip == Shape::sphere(0.01) { Scene::new(0.0) } else { penalty(0.0) };
            (scene.contact.stiffness, scene.contact.smoothing, scene.contact.threshold) =
                (Some(1.0), Some(0.0), Some(0.01));
            scene.add(Body::rigid("tip", tip).mass(1.0).inertia([1.0; 3]));
            scene.add(Body::fixed("it", shape.clone()).orientation([0.9, 0.1, 0.3, -0.2]));
            scene.build().unwrap()
        });
        for _ in 0..40 {
            let spot = [(); 2]
                .map(|()| 0.03 * (rng.f64() - 0.5) + if name == "ring" { 0.025 } else { 0.0 });
            let at = [spot[0], spot[1], first_touch(&models[1], spot) - 1e-6];
            let [own, other] = models.each_ref().map(|model| probe(model, at).force);
            assert!((own - other).norm() < 1e-2 * other.norm(), "{name}: {own:?}, {other:?}");
        }
    }
}

#[test]
fn the_samples_of_a_ball_integrate_its_cap() {
    // p = k x on a sphere: F = π k R x².
    let (mut scene, body) = on_penalty_floor(0.0, ball(-0.005).orientation([0.9, 0.1, 0.3, -0.2]));
    scene.bodies.iter_mut().for_each(|body| body.contact = ramp([1e6, 0.0, 0.0]));
    close(force_at_start(&scene, body).z, PI * 1e6 * 0.05 * 25e-6, 0.01);
}

#[test]
fn normal_damping_slows_a_rolling_ball_and_without_it_the_ball_rolls_on() {
    let [free, damped] = [0.0, 5.0].map(|damping| {
        let (mut scene, body) = on_penalty_floor(
            1.0,
            ball(-1.3e-3).velocity([0.5, 0.0, 0.0]).angular_velocity([0.0, 10.0, 0.0]),
        );
        scene.contact.dissipation = Some(damping);
        run(&scene).body(body).velocity.x
    });
    assert!(free > 0.49 && damped < 0.47, "{free}, {damped}");
}

#[test]
fn thin_plates_that_cross_rest_on_each_other() {
    let plate = |size| {
        let (vertices, triangles) = box_surface(size);
        Shape::mesh(&vertices, &triangles)
    };
    // Flat, and on their edges.
    for (height, width) in [(0.002, 0.02), (0.02, 0.002)] {
        for step in [None, Some(1e-3)] {
            let mut scene = penalty(0.5);
            (scene.simulation.time_step, scene.contact.dissipation) = (step, Some(5.0));
            scene.add(Body::fixed("below", plate([0.4, width, height])));
            let above = scene.add(Body::rigid("above", plate([width, 0.4, height])).position([
                0.03,
                0.0,
                height + 0.02,
            ]));
            let end = run(&scene).body(above).position.z;
            assert!((height - 5e-4..height + 1e-3).contains(&end), "{height}, {step:?}: {end}");
        }
    }
}

#[test]
fn every_shape_lands_on_a_mesh_without_sinking_in() {
    let mut rng = fastrand::Rng::with_seed(5);
    for (name, shape) in every_shape() {
        let mut scene = penalty(1.0);
        (scene.simulation.time_step, scene.contact.smoothing, scene.contact.dissipation) =
            (Some(2e-3), Some(1e-3), Some(5.0));
        scene.add(Body::fixed("plate", notched_plate(0.004, 3)));
        let body = scene.add(
            Body::rigid("it", shape)
                .position([0.05, 0.05, 0.12])
                .orientation(random_orientation(&mut rng)),
        );
        let end = run(&scene);
        assert!(
            end.body(body).position.z > 0.015 && end.statistics().max_penetration < 2e-3,
            "{name}: {:?}",
            end.statistics()
        );
    }
}

#[test]
fn a_sliding_meshs_gradients_are_those_of_its_stopping_distance() {
    for shape in [Shape::cuboid([0.1; 3]), step()] {
        let body = Body::rigid("it", shape).mass(1.0).position([0.0, 0.0, 0.05 - 0.3083163e-3]);
        let (mut scene, body) = on_penalty_floor(0.7, body.velocity([1.0, 0.0, 0.0]));
        (scene.contact.friction, scene.contact.dissipation) = (Some(0.2), Some(5.0));
        let end = run_with(&scene, &["contact.friction", "it.velocity.x"]);
        close(end.sensitivity(body, "contact.friction").unwrap().position.x, -1.27421, 0.01);
        close(end.sensitivity(body, "it.velocity.x").unwrap().position.x, 0.509684, 0.01);
    }
}

#[test]
fn a_crowd_of_rings_stacks_as_its_samples_do_and_alike_on_any_threads() {
    let mut scene = penalty(0.6);
    (scene.simulation.time_step, scene.contact.smoothing) = (Some(5e-3), Some(1e-3));
    scene.add(Body::fixed("floor", Shape::plane()));
    for k in 0..8 {
        let position = [0.2 * f64::from(k % 2), 0.0, 0.02 + 0.04 * f64::from(k / 2)];
        scene.add(Body::rigid(&format!("r{k}"), ring()).position(position).orientation([
            1.0,
            0.0,
            0.0,
            f64::from(k),
        ]));
    }
    let [merged, threaded] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| run(&scene).bodies())
    });
    assert_eq!(merged, threaded);
    scene.simulation.tolerance = Some(1e-4);
    for (merged, exact) in merged.iter().zip(run(&scene).bodies()).skip(1) {
        assert!((merged.position.z - exact.position.z).abs() < 1e-3, "{merged:?}, {exact:?}");
        close(merged.contact_force.z, exact.contact_force.z, 0.05);
    }
}

#[test]
fn a_ball_rolls_on_with_long_fixed_steps() {
    let rolling =
        ball(-1.3e-3).velocity([1.0, 0.0, 0.0]).angular_velocity([0.0, 1.0 / 0.0487, 0.0]);
    let (mut scene, body) = on_penalty_floor(2.0, rolling);
    scene.simulation.time_step = Some(1e-2);
    close(run(&scene).body(body).position.x, 2.0, 0.02);
}

#[test]
fn balls_in_a_crowd_stay_where_they_are_put() {
    let (mut scene, _) = on_penalty_floor(2.0, ball(0.0));
    scene.simulation.time_step = Some(2e-3);
    for k in 1..8 {
        scene.add(Body::rigid(&format!("b{k}"), Shape::sphere(0.05)).position([
            f64::from(k),
            0.0,
            0.05,
        ]));
    }
    assert!(run(&scene).bodies().iter().all(|body| body.velocity.norm() < 1e-4));
}

#[test]
fn a_blunt_corner_does_not_sink_in() {
    let rim = (0..5)
        .map(|k| (0.4 * PI * f64::from(k)).sin_cos())
        .map(|(sin, cos)| [0.09 * cos, 0.09 * sin, 0.0]);
    let corners: Vec<_> = rim
        .clone()
        .chain(rim.map(|[x, y, _]| [-x, -y, 0.09]))
        .chain([[0.0, 0.0, -0.055], [0.0, 0.0, 0.145]])
        .collect();
    let (mut scene, body) = on_penalty_floor(
        0.1,
        Body::rigid("gem", Shape::convex(&corners)).position([0.0, 0.0, 0.056]),
    );
    scene.simulation.time_step = Some(5e-3);
    assert!(run(&scene).body(body).position.z > 0.05);
}

#[test]
fn a_long_line_rests_on_thin_bars() {
    let mut scene = penalty(0.5);
    (scene.simulation.time_step, scene.contact.length_scale) = (Some(2e-3), Some(0.01));
    let bars = [-0.307, 0.307].map(|x| Shape::cuboid([0.004, 0.1, 0.004]).at([x, 0.0, 0.0]));
    scene.add(Body::fixed("bars", Shape::Parts).shapes(bars));
    let line = Body::rigid("line", Shape::polyline(&[[-0.5, 0.0, 0.0], [0.5, 0.0, 0.0]]));
    let line = scene.add(line.mass(0.01).inertia([1e-5, 1e-3, 1e-3]).position([0.0, 0.0, 0.004]));
    assert!(run(&scene).body(line).position.z > 0.001);
    scene.contact.collider = Some(false);
    assert!(scene.build().unwrap().warnings()[0].contains("`bars` is no collider"));
}
