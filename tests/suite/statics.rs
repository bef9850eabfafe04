//! Static and quasi-static analysis.

use osculate::scene::Analysis;
use osculate::{
    Attach, Body, ContactModel, Drive, Error, Joint, Keyframe, Material, MaterialModel, Pin, Scene,
    Shape,
};

use crate::common::*;

fn at_rest(mut scene: Scene) -> Scene {
    scene.simulation.analysis = Some(Analysis::Static);
    scene
}

#[test]
fn bodies_that_start_apart_or_just_touching_settle_and_have_sensitivities() {
    for height in [0.0, 1e-3, 10.0] {
        // Nothing holds the ball sideways, nor keeps it from turning.
        let (scene, ball) = on_floor(1.0, [1e5, 1.0, 0.0], ball(height).mass(2.0));
        let simulation = run_with(
            &at_rest(scene),
            &["contact.stiffness", "ball.mass", "ball.position.x", "ball.position.z"],
        );
        close(0.05 - simulation.body(ball).position.z, 2.0 * G / 1e5, 1e-6);
        assert_eq!((simulation.time(), simulation.body(ball).position.x), (0.0, 0.0));
        let slope = |path| simulation.sensitivity(ball, path).unwrap();
        close(slope("contact.stiffness").position.z, 2.0 * G / 1e10, 1e-5);
        close(slope("ball.mass").contact_force.z, G, 1e-5);
        close(slope("ball.position.x").position.x, 1.0, 1e-9);
        assert!(slope("ball.position.z").position.z.abs() < 1e-6);
    }
}

#[test]
fn a_tilted_box_finds_its_face_under_every_model() {
    use ContactModel::*;
    for model in [Point, Hydroelastic, Penalty, Impact, Poisson, Volume, Regularized, Ideal] {
        let (mut scene, cube) = under(model, 1.0, cube(0.2).orientation([1.0, 0.1, 0.15, 0.0]));
        scene.add(ball(0.5).position([1.0, 0.0, 0.5]));
        let state = run(&at_rest(scene)).body(cube);
        close(state.contact_force.z, G, 1e-5);
        assert!(state.orientation.matrix().0[2].z > 1.0 - 1e-6, "{model:?}: {state:?}");
    }
}

#[test]
fn friction_holds_a_block_on_a_slope_or_there_is_no_equilibrium() {
    let (mut scene, cube) = on_floor(1.0, [1e6, 1.0, 0.5], cube(0.0));
    incline(&mut scene, 20.0);
    let state = run(&at_rest(scene.clone())).body(cube);
    close(-state.contact_force.x, G * 20f64.to_radians().sin(), 1e-5);
    assert!(state.position.x < 1e-4);

    incline(&mut scene, 30.0);
    let mut falling = Scene::new(1.0);
    falling.add(crate::common::cube(0.0));
    for scene in [scene, falling] {
        let mut simulation = at_rest(scene).simulate().unwrap();
        let Err(Error::NoEquilibrium(message)) = simulation.run() else { panic!() };
        assert!(message.contains("`cube` keeps moving"), "{message}");
    }
    let (flat, _) = on_floor(1.0, [1e6, 1.0, 0.0], ball(0.0));
    let Err(Error::NoEquilibrium(message)) =
        at_rest(flat).simulate_with(&["ball.force.x"]).unwrap().run()
    else {
        panic!()
    };
    assert!(message.contains("no sensitivity to `ball.force.x`"), "{message}");
}

#[test]
fn a_pendulum_hangs_where_its_torque_holds_it() {
    let (mut scene, rod, hinge) = pendulum(1.0, 2.0);
    scene[rod].torque = Some([0.0, 2.0, 0.0].into());
    let (simulation, angle) =
        (run_with(&at_rest(scene), &["rod.torque.y"]), (2.0 / (0.5 * G)).asin());
    close(simulation.joint(hinge).coordinates[0] + 2.0, angle, 1e-5);
    close(
        simulation.joint_sensitivity(hinge, "rod.torque.y").unwrap().coordinates[0],
        1.0 / (0.5 * G * angle.cos()),
        1e-5,
    );
}

#[test]
fn a_ball_rolls_to_the_bottom_of_a_groove_and_a_stack_stands() {
    let mut scene = Scene::new(1.0);
    for (name, side) in [("left", 1.0), ("right", -1.0)] {
        scene.add(Body::fixed(name, Shape::plane()).orientation([
            0.2f64.cos(),
            0.0,
            side * 0.2f64.sin(),
            0.0,
        ]));
    }
    let ball = scene.add(ball(0.0).position([0.4, 0.0, 0.5]));
    let state = run(&at_rest(scene)).body(ball);
    assert!(state.position.x.abs() < 1e-4);
    close(state.position.z, 0.05 / 0.4f64.cos(), 1e-3);

    let (mut scene, _) = on_floor(1.0, [1e6, 1.0, 0.5], cube(0.01));
    for k in 1..20 {
        scene.add(Body::rigid(&format!("b{k}"), Shape::cuboid([0.1; 3])).mass(1.0).position([
            1e-3 * f64::from(k % 3),
            0.0,
            0.06 + 0.11 * f64::from(k),
        ]));
    }
    close(-run(&at_rest(scene)).bodies()[0].contact_force.z, 20.0 * G, 1e-5);
}

#[test]
fn a_cantilever_bends_along_the_elastica() {
    // A strip of unit thickness, with E I = 1e9 × 0.02³/12.
    let stiffness = 1e9 * 0.02f64.powi(3) / 12.0;
    for (load, drop, draw) in [
        (0.01, 0.00333330, None),
        (2.0, 0.493458, Some(0.160642)),
        (10.0, 0.810609, Some(0.554996)),
    ] {
        let mut scene = Scene::planar(1.0);
        scene.simulation.gravity = Some([0.0, 0.0].into());
        let tip = Body::rigid("tip", Shape::sphere(0.01))
            .position([1.0, 0.0])
            .force([0.0, -load * stiffness]);
        let (tip, material) = (scene.add(tip), Material::new(1e9, 0.0).model(MaterialModel::Stvk));
        let beam =
            Body::soft("beam", Shape::grid([1.0, 0.02], [600, 12]), material).position([0.5, 0.0]);
        scene.add(beam.pin(Pin::new([-1.0, -1.0], [1e-6, 1.0])).attach(Attach::new(
            "tip",
            [1.0 - 1e-6, -1.0],
            [2.0, 1.0],
        )));
        let end = run(&at_rest(scene)).body(tip).position;
        close(-end.y, drop, 0.03);
        draw.inspect(|draw| close(1.0 - end.x, *draw, 0.03));
    }
}

/// Tetrahedra in a block under z = 0 that is 50 `radius` thick or more. Its cells are a sixth of that at the origin.
fn graded_block(radius: f64) -> Shape {
    let mut outwards = vec![0.0];
    while let Some(&last) = outwards.last().filter(|last| **last < 50.0 * radius) {
        outwards.push(last + (0.17 * last * (1.0 + 0.1 * last / radius).sqrt()).max(radius / 6.0));
    }
    let across: Vec<_> =
        outwards[1..].iter().rev().map(|x| -x).chain(outwards.iter().copied()).collect();
    let (width, middle) = (across.len(), outwards.len() - 1);
    let index = |[i, j, k]: [usize; 3]| ((k * width + j) * width + i) as u32;
    let grid = |less: usize| {
        (0..=middle - less).flat_map(move |k| {
            (0..width - less).flat_map(move |j| (0..width - less).map(move |i| [i, j, k]))
        })
    };
    let vertices: Vec<_> = grid(0).map(|[i, j, k]| [across[i], across[j], -outwards[k]]).collect();
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    // Neighbouring cells are mirror images, so that the mesh leans no way.
    let elements: Vec<_> = grid(1)
        .flat_map(|cell| {
            orders.map(|order| {
                [0, 1, 2, 3].map(|steps| {
                    index([0, 1, 2].map(|axis| {
                        cell[axis]
                            + (usize::from(order[..steps].contains(&axis)) ^ (cell[axis] % 2))
                    }))
                })
            })
        })
        .collect();
    Shape::mesh(&vertices, &elements)
}

#[test]
fn a_sphere_indents_a_thick_block_as_hertz_says() {
    let (mut scene, radius) = (Scene::new(1.0), 7.071068e-3);
    weightless(&mut scene);
    (scene.contact.friction, scene.contact.stiffness) = (Some(0.0), Some(1e5));
    let sphere = scene.add(Body::fixed("sphere", Shape::sphere(0.05)).position([0.0, 0.0, 0.049]));
    let block = Body::soft(
        "block",
        graded_block(radius),
        Material::new(1e5, 0.3).model(MaterialModel::Linear),
    );
    let block = scene.add(block);
    let bottom = scene.simulate().unwrap().vertices(block).iter().map(|x| x.z).fold(0.0, f64::min);
    scene[block].pin.push(Pin::new([-9.0; 3], [9.0, 9.0, bottom]));
    close(run(&at_rest(scene)).body(sphere).contact_force.z, 1.036054, 0.05);
}

#[test]
fn a_quasi_static_press_and_a_slow_drive_follow_their_paths() {
    let (mut scene, ball) = on_floor(1.0, [1e5, 1.0, 0.5], ball(0.0));
    scene.simulation.analysis = Some(Analysis::QuasiStatic);
    weightless(&mut scene);
    let path = [
        Keyframe::new(0.0, [0.0, 0.0, 0.121]),
        Keyframe::new(0.5, [0.0, 0.0, 0.108]),
        Keyframe::new(1.0, [0.0, 0.0, 0.121]),
    ];
    let press = scene.add(Body::scripted("press", Shape::cuboid([0.2, 0.2, 0.02]), path));
    for (time, state) in history(&scene, press).into_iter().skip(1) {
        let squeeze = (0.11 - state.position.z).max(0.0);
        assert!((state.contact_force.z - 0.5e5 * squeeze).abs() < 1e-4, "{time}: {state:?}");
    }
    let mut simulation = scene.simulate_with(&["contact.stiffness"]).unwrap();
    simulation.advance_to(0.5).unwrap();
    close(simulation.sensitivity(press, "contact.stiffness").unwrap().contact_force.z, 1e-3, 1e-5);
    assert_eq!(simulation.body(ball).velocity.z, 0.0);

    let (mut scene, _, hinge) = pendulum(1.0, 0.0);
    (scene.simulation.analysis, scene.simulation.time_step) =
        (Some(Analysis::QuasiStatic), Some(0.5));
    scene.joints[0] = Joint::clone(&scene.joints[0]).drive(Drive::along([(0.0, 0.0), (1.0, 2.0)]));
    close(run(&scene).joint(hinge).drive_force, 0.5 * G * 2f64.sin(), 1e-5);
}
