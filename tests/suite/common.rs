use osculate::{
    Body, BodyId, BodyState, ContactModel, ContactSettings, Joint, JointId, Model, Probe, Scene,
    Shape, Simulation, Vec3,
};

pub const G: f64 = 9.81;

/// Asserts that `actual` is within a relative `tolerance` of `expected`.
#[track_caller]
pub fn close(actual: f64, expected: f64, tolerance: f64) {
    let error = (actual / expected - 1.0).abs();
    assert!(error <= tolerance, "{actual} is {error:.2e} from {expected}, over {tolerance}");
}

/// A floor with this stiffness, dissipation and friction, and one body.
pub fn on_floor(duration: f64, [k, d, mu]: [f64; 3], body: Body) -> (Scene, BodyId) {
    let mut scene = Scene::new(duration);
    (scene.contact.stiffness, scene.contact.dissipation, scene.contact.friction) =
        (Some(k), Some(d), Some(mu));
    scene.add(Body::fixed("floor", Shape::plane()));
    let body = scene.add(body);
    (scene, body)
}

/// A 1 kg ball of radius 0.05, with its lowest point at `height`.
pub fn ball(height: f64) -> Body {
    Body::rigid("ball", Shape::sphere(0.05)).mass(1.0).position([0.0, 0.0, 0.05 + height])
}

/// A 1 kg cube of side 0.1, with its bottom at `height`.
pub fn cube(height: f64) -> Body {
    Body::rigid("cube", Shape::cuboid([0.1; 3])).mass(1.0).position([0.0, 0.0, 0.05 + height])
}

pub fn weightless(scene: &mut Scene) {
    scene.simulation.gravity = Some([0.0; 3].into());
}

/// Tilts gravity so that the floor is a slope that falls along x.
pub fn incline(scene: &mut Scene, degrees: f64) {
    let (sin, cos) = degrees.to_radians().sin_cos();
    scene.simulation.gravity = Some([G * sin, 0.0, -G * cos].into());
}

pub fn run_with(scene: &Scene, wrt: &[&str]) -> Simulation {
    let mut simulation = scene.simulate_with(wrt).unwrap();
    simulation.run().unwrap();
    simulation
}

pub fn run(scene: &Scene) -> Simulation {
    run_with(scene, &[])
}

/// The time and a body's state at the start and after every step.
pub fn history(scene: &Scene, body: BodyId) -> Vec<(f64, BodyState)> {
    let mut simulation = scene.simulate().unwrap();
    let mut states = vec![(0.0, simulation.body(body))];
    let record = |simulation: &Simulation| {
        states.push((simulation.time(), simulation.body(body)));
        true
    };
    simulation.run_while(record).unwrap();
    states
}

/// A body's mean acceleration along x, and about y, between two times.
pub fn acceleration(scene: &Scene, body: BodyId, from: f64, to: f64) -> (f64, f64) {
    let mut simulation = scene.simulate().unwrap();
    let [before, after] = [from, to].map(|time| {
        simulation.advance_to(time).unwrap();
        simulation.body(body)
    });
    (
        (after.velocity.x - before.velocity.x) / (to - from),
        (after.angular_velocity.y - before.angular_velocity.y) / (to - from),
    )
}

pub fn example(name: &str) -> String {
    format!("{}/examples/scenes/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn random_orientation(rng: &mut fastrand::Rng) -> [f64; 4] {
    [(); 4].map(|()| rng.f64() - 0.5)
}

/// Bodies of the given shapes, in columns above a floor, with 1 ms steps.
pub fn heap(count: usize, shapes: &[Shape], seed: u64) -> Scene {
    let (mut scene, mut rng) = (Scene::new(1.0), fastrand::Rng::with_seed(seed));
    scene.simulation.time_step = Some(1e-3);
    (scene.contact.stiffness, scene.contact.dissipation) = (Some(1e5), Some(10.0));
    scene.add(Body::fixed("floor", Shape::plane()));
    for index in 0..count {
        let cell = [index % 3, index / 3 % 3, index / 9]
            .map(|cell| 0.06 + 0.11 * cell as f64 + 0.005 * rng.f64());
        let body = Body::rigid(&format!("b{index}"), shapes[index % shapes.len()].clone());
        scene.add(body.position(cell).orientation(random_orientation(&mut rng)));
    }
    scene
}

/// An empty scene with hydroelastic contact.
pub fn hydroelastic(duration: f64) -> Scene {
    let mut scene = Scene::new(duration);
    scene.contact.model = Some(ContactModel::Hydroelastic);
    scene
}

/// An empty scene with penalty contact.
pub fn penalty(duration: f64) -> Scene {
    let mut scene = Scene::new(duration);
    scene.contact.model = Some(ContactModel::Penalty);
    scene
}

/// A floor with penalty contact, and one body.
pub fn on_penalty_floor(duration: f64, body: Body) -> (Scene, BodyId) {
    let mut scene = penalty(duration);
    scene.add(Body::fixed("floor", Shape::plane()));
    let body = scene.add(body);
    (scene, body)
}

/// The signed volume of each of a soft body's tetrahedra.
pub fn volumes(simulation: &Simulation, body: BodyId) -> Vec<f64> {
    let (x, elements) = (simulation.vertices(body), simulation.model().elements(body));
    let edge = |corners: &[u32], k: usize| x[corners[k] as usize] - x[corners[0] as usize];
    elements.map(|e| edge(e, 1).cross(edge(e, 2)).dot(edge(e, 3)) / 6.0).collect()
}

pub fn rigid() -> ContactSettings {
    ContactSettings { rigid: Some(true), ..Default::default() }
}

/// A rigid floor and one compliant body.
pub fn on_rigid_floor(duration: f64, body: Body) -> (Scene, BodyId) {
    let mut scene = hydroelastic(duration);
    scene.add(Body::fixed("floor", Shape::plane()).contact(rigid()));
    let body = scene.add(body);
    (scene, body)
}

/// The first body's contact at a position.
pub fn probe(model: &Model, position: impl Into<Vec3>) -> Probe {
    model.probe(model.bodies().next().unwrap(), position).unwrap()
}

/// The height at which the first body, lowered along z, first meets a force.
pub fn first_touch(model: &Model, [x, y]: [f64; 2]) -> f64 {
    let presses = |z: f64| probe(model, [x, y, z]).force.norm_squared() > 0.0;
    let mut low = (0..100).map(|k| 0.2 - 0.002 * f64::from(k)).find(|z| presses(*z)).unwrap();
    let mut high = low + 0.002;
    for _ in 0..30 {
        let middle = 0.5 * (low + high);
        if presses(middle) { low = middle } else { high = middle }
    }
    low
}

#[track_caller]
pub fn refusal<T: std::fmt::Debug>(outcome: osculate::Result<T>, parts: &[&str]) {
    let Err(osculate::Error::Input(message)) = outcome else { panic!("accepted: {outcome:?}") };
    assert!(parts.iter().all(|part| message.contains(part)), "`{message}` lacks one of {parts:?}");
}

/// A floor with this model at its defaults, and one body.
pub fn under(model: ContactModel, duration: f64, body: Body) -> (Scene, BodyId) {
    let mut scene = Scene::new(duration);
    scene.contact.model = Some(model);
    scene.add(Body::fixed("floor", Shape::plane()));
    let body = scene.add(body);
    (scene, body)
}

/// A rod of 1 kg and 1 m that hangs from a hinge at the origin, swung out by an angle about y.
pub fn pendulum(duration: f64, angle: f64) -> (Scene, BodyId, JointId) {
    let (mut scene, (sin, cos), (half_sin, half_cos)) =
        (Scene::new(duration), angle.sin_cos(), (0.5 * angle).sin_cos());
    let rod = Body::rigid("rod", Shape::cuboid([0.02, 0.02, 1.0])).mass(1.0).position([
        -0.5 * sin,
        0.0,
        -0.5 * cos,
    ]);
    let rod = scene.add(rod.orientation([half_cos, 0.0, half_sin, 0.0]));
    let hinge = scene
        .add_joint(Joint::revolute("hinge", "world", "rod").anchor([0.0; 3]).axis([0.0, 1.0, 0.0]));
    (scene, rod, hinge)
}

/// That rod's moment of inertia about its hinge.
pub const ROD_INERTIA: f64 = (1.0 + 0.02 * 0.02) / 12.0 + 0.25;

/// A thin bar between two points.
pub fn bar(name: &str, from: Vec3, to: Vec3) -> Body {
    let (along, middle) = ((to - from).unit(), (from + to) * 0.5);
    let body =
        Body::rigid(name, Shape::capsule(0.01, (to - from).norm())).position(middle.to_array());
    body.orientation([1.0 + along.z, -along.y + 1e-9, along.x, 0.0])
}
