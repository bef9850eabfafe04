//! The kernels, one step of each kind of scene, and whole runs. All on one thread.

use std::hint::black_box;

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use osculate::calibrate::{Calibration, Restitution};
use osculate::{Body, ContactModel, Material, Scene, Shape, Simulation};

const TOSS_PATHS: [&str; 4] =
    ["contact.stiffness", "contact.dissipation", "contact.friction", "cube.mass"];
const DENT_PATHS: [&str; 4] =
    ["contact.stiffness", "block.material.young", "block.material.poisson", "block.density"];

fn toss() -> Scene {
    Scene::from_toml(include_str!("../examples/scenes/toss.toml")).unwrap()
}

fn dent() -> Scene {
    Scene::from_toml(include_str!("../examples/scenes/dent.toml")).unwrap()
}

/// Spheres, boxes and capsules, dropped into a bin in `side` by `side` columns.
fn pile(count: usize, side: usize) -> Scene {
    let (mut scene, mut rng) = (Scene::new(1.5), fastrand::Rng::with_seed(0));
    scene.simulation.time_step = Some(2e-3);
    (scene.contact.stiffness, scene.contact.dissipation) = (Some(1e5), Some(10.0));
    scene.add(Body::fixed("floor", Shape::plane()));
    let (width, offset) = (0.125 * side as f64 + 0.2, 0.0625 * side as f64 + 0.05);
    for (index, [x, y]) in
        [[offset, 0.0], [-offset, 0.0], [0.0, offset], [0.0, -offset]].into_iter().enumerate()
    {
        let size = if y == 0.0 { [0.1, width, 1.5] } else { [width, 0.1, 1.5] };
        scene.add(Body::fixed(&format!("wall{index}"), Shape::cuboid(size)).position([x, y, 0.75]));
    }
    let shapes =
        [Shape::sphere(0.04), Shape::cuboid([0.07, 0.055, 0.045]), Shape::capsule(0.025, 0.05)];
    for index in 0..count {
        let [x, y] = [index % side, index / side % side]
            .map(|cell| 0.115 * (cell as f64 - 0.5 * (side - 1) as f64) + 0.01 * (rng.f64() - 0.5));
        let body = Body::rigid(&format!("b{index}"), shapes[rng.usize(..3)].clone());
        let body = body.position([x, y, 0.08 + 0.115 * (index / (side * side)) as f64]);
        scene.add(body.orientation([(); 4].map(|()| rng.f64() - 0.5)));
    }
    scene
}

/// The same pile with hydroelastic patches, in a rigid bin.
fn clutter(count: usize, side: usize) -> Scene {
    let mut scene = pile(count, side);
    (scene.contact.model, scene.contact.modulus) = (Some(ContactModel::Hydroelastic), Some(1e6));
    scene.contact.resolution = Some(0.02);
    scene.bodies[..5].iter_mut().for_each(|body| body.contact.rigid = Some(true));
    scene
}

/// A compliant box that slides in the middle of a rigid dish. The dish has the same triangles there
/// and `rings` rings of them in all, so that only those away from the patch grow in number.
fn dish(rings: u32) -> Scene {
    const AROUND: u32 = 32;
    let ring = |k: u32| {
        let beyond = 0.5 * f64::from(k) / f64::from(rings - 1);
        (0..AROUND).map(move |j| {
            let (sin, cos) = (std::f64::consts::TAU * f64::from(j) / f64::from(AROUND)).sin_cos();
            [(0.2 + beyond) * cos, (0.2 + beyond) * sin, beyond * beyond]
        })
    };
    let vertices: Vec<_> = (0..rings).flat_map(ring).chain([[0.0; 3]]).collect();
    let at = |k: u32, j: u32| k * AROUND + j % AROUND;
    let mut triangles: Vec<_> =
        (0..AROUND).map(|j| [rings * AROUND, at(0, j), at(0, j + 1)]).collect();
    for (k, j) in (1..rings).flat_map(|k| (0..AROUND).map(move |j| (k, j))) {
        triangles.extend([
            [at(k - 1, j), at(k, j), at(k, j + 1)],
            [at(k - 1, j), at(k, j + 1), at(k - 1, j + 1)],
        ]);
    }
    let mut scene = Scene::new(0.1);
    (scene.simulation.time_step, scene.contact.model) =
        (Some(1e-3), Some(ContactModel::Hydroelastic));
    scene.add(Body::fixed("dish", Shape::mesh(&vertices, &triangles)));
    scene.bodies[0].contact.rigid = Some(true);
    scene.add(
        Body::rigid("box", Shape::cuboid([0.05; 3]))
            .position([0.05, 0.0, 0.025])
            .velocity([0.0, 0.6, 0.0]),
    );
    scene
}

/// A soft cube of `cells`³ cells, thrown at a floor.
fn jelly(cells: usize) -> Scene {
    let mut scene = Scene::new(0.6);
    (scene.simulation.time_step, scene.contact.stiffness) = (Some(1e-2), Some(1e4));
    scene.add(Body::fixed("floor", Shape::plane()));
    let body = Body::soft("jelly", Shape::grid([0.2; 3], [cells; 3]), Material::new(5e4, 0.45));
    scene.add(
        body.position([0.0, 0.0, 0.25])
            .orientation([1.0, 0.2, 0.1, 0.0])
            .velocity([0.5, 0.0, -1.0]),
    );
    scene
}

/// Times `work` on copies of a simulation that has been run to `time`.
fn from_time(
    c: &mut Criterion,
    name: &str,
    scene: &Scene,
    wrt: &[&str],
    time: f64,
    work: fn(&mut Simulation) -> osculate::Result<()>,
) {
    let mut start = scene.simulate_with(wrt).unwrap();
    start.advance_to(time).unwrap();
    c.bench_function(name, |b| {
        b.iter_batched_ref(
            || start.clone(),
            |simulation| work(simulation).unwrap(),
            BatchSize::LargeInput,
        )
    });
}

fn kernels(c: &mut Criterion) {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    for (name, shape) in [
        ("sphere", Shape::sphere(0.05)),
        ("capsule", Shape::capsule(0.03, 0.1)),
        ("box", Shape::cuboid([0.1; 3])),
    ] {
        let mut scene = Scene::new(0.0);
        scene.add(Body::fixed("base", Shape::cuboid([0.1; 3])));
        let body = scene.add(Body::rigid("probe", shape).orientation([0.7, 0.7, 0.1, 0.0]));
        let model = scene.build().unwrap();
        c.bench_function(&format!("kernel/{name} on box"), |b| {
            b.iter(|| model.probe(body, black_box([0.02, 0.0, 0.078])))
        });
    }
    // A body in free fall is solved by its first guess, so a step is one pass over the elements.
    from_time(
        c,
        "kernel/elastic gradient, 10k tetrahedra",
        &jelly(12),
        &[],
        0.02,
        Simulation::step,
    );
    from_time(
        c,
        "kernel/the same with a sensitivity and its solve",
        &jelly(12),
        &["jelly.velocity.x"],
        0.02,
        Simulation::step,
    );

    // With a tolerance, Newton's kernels run after the sweeps.
    let mut heap = pile(100, 4);
    heap.simulation.tolerance = Some(1e-4);
    from_time(c, "kernel/contact Newton, 100 bodies", &heap, &[], 0.6, Simulation::step);
}

fn steps(c: &mut Criterion) {
    from_time(c, "step/toss", &toss(), &[], 0.25, Simulation::step);
    from_time(c, "step/dent", &dent(), &[], 0.3, Simulation::step);
    from_time(c, "step/pile 100", &pile(100, 4), &[], 0.6, Simulation::step);
    from_time(c, "step/pile 1000", &pile(1000, 10), &[], 0.6, Simulation::step);
    from_time(c, "step/hydroelastic pile 100", &clutter(100, 4), &[], 0.6, Simulation::step);
    for rings in [16, 160, 1600] {
        from_time(
            c,
            &format!("step/100 on a dish of {rings} rings"),
            &dish(rings),
            &[],
            0.001,
            Simulation::run,
        );
    }
    for (name, text) in [
        ("jelly drop", include_str!("../examples/scenes/jelly-drop.toml")),
        ("ball on mat", include_str!("../examples/scenes/ball-on-mat.toml")),
        ("soft stack", include_str!("../examples/scenes/soft-stack.toml")),
    ] {
        from_time(
            c,
            &format!("step/{name}"),
            &Scene::from_toml(text).unwrap(),
            &[],
            0.1,
            Simulation::step,
        );
    }
    from_time(c, "step/jelly 1k", &jelly(6), &[], 0.15, Simulation::step);
}

fn runs(c: &mut Criterion) {
    let ball = Scene::from_toml(include_str!("../examples/scenes/ball.toml")).unwrap();
    from_time(c, "run/toss", &toss(), &[], 0.0, Simulation::run);
    from_time(c, "run/toss, 4 sensitivities", &toss(), &TOSS_PATHS, 0.0, Simulation::run);
    from_time(c, "run/dent", &dent(), &[], 0.0, Simulation::run);
    from_time(c, "run/dent, 4 sensitivities", &dent(), &DENT_PATHS, 0.0, Simulation::run);
    from_time(c, "run/ball, error-controlled", &ball, &[], 0.0, Simulation::run);
    let calibration =
        Calibration::new(&ball, ball.body("ball").unwrap()).fit("contact.dissipation");
    c.bench_function("run/calibrate a restitution", |b| {
        b.iter(|| calibration.to_impact(Restitution::new(0.5).at_speed(1.0)).unwrap())
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).warm_up_time(std::time::Duration::from_millis(500)).measurement_time(std::time::Duration::from_secs(2));
    targets = kernels, steps, runs
}
criterion_main!(benches);
