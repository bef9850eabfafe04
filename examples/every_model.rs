//! One sliding and one bouncing scene under every contact model, each at its defaults but for
//! friction, and a restitution for `ideal`.

use osculate::{Body, ContactModel, Material, Result, Scene, Shape};

/// A body of 1 kg and a floor. `nodal` contact is for soft bodies, so there it is a firm jelly.
fn scene(model: ContactModel, duration: f64, shape: Shape, place: impl Fn(Body) -> Body) -> Scene {
    let mut scene = Scene::new(duration);
    (scene.contact.model, scene.contact.friction) = (Some(model), Some(0.2));
    scene.contact.restitution = (model == ContactModel::Ideal).then_some(0.8);
    let body = if model == ContactModel::Nodal {
        scene.simulation.time_step = Some(1e-3);
        scene.contact.resolution = Some(0.04);
        Body::soft("body", shape, Material::new(1e7, 0.3))
    } else {
        Body::rigid("body", shape)
    };
    scene.add(place(body.mass(1.0)));
    scene.add(Body::fixed("floor", Shape::plane()));
    scene
}

fn main() -> Result<()> {
    println!(
        "A 0.1 m cube slides from 1 m/s with friction 0.2, and Coulomb's law stops it after 0.254842 m."
    );
    println!("A ball of radius 0.05 m falls 0.2 m. Both weigh 9.81 N.\n");
    let header = ["model", "rest depth", "resting force", "stops after", "impact depth", "rebound"];
    let row = |cells: [String; 6]| println!("{}", cells.map(|cell| format!("{cell:>15}")).concat());
    row(header.map(String::from));
    for model in ContactModel::ALL {
        let slides = scene(model, 1.0, Shape::cuboid([0.1; 3]), |cube| {
            cube.position([0.0, 0.0, 0.05]).velocity([1.0, 0.0, 0.0])
        });
        let (mut slide, cube) = (slides.simulate()?, slides.body("body")?);
        slide.run()?;

        let bounces =
            scene(model, 0.45, Shape::sphere(0.05), |ball| ball.position([0.0, 0.0, 0.25]));
        let (mut bounce, ball, mut rise) = (bounces.simulate()?, bounces.body("body")?, 0.0f64);
        bounce.run_while(|simulation| {
            let state = simulation.body(ball);
            if state.velocity.z > 0.0 && state.contact_force.z == 0.0 {
                rise = rise.max(state.position.z - 0.05 + state.velocity.z.powi(2) / (2.0 * 9.81));
            }
            true
        })?;

        let micrometres = |depth: f64| format!("{:.3} µm", depth.max(0.0) * 1e6);
        row([
            model.name().into(),
            micrometres(slide.contacts().first().map_or(0.0, |contact| contact.penetration)),
            format!("{:.4} N", slide.body(cube).contact_force.z),
            format!("{:.6} m", slide.body(cube).position.x),
            micrometres(bounce.statistics().max_penetration),
            format!("{:.3}", (rise / 0.2).sqrt()),
        ]);
    }
    Ok(())
}
