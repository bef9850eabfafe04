//! Calibrates a ball's contact to a restitution of 0.8, drops it, and lists its bounces.

use osculate::calibrate::{Calibration, Restitution};
use osculate::{Body, Scene, Shape};

fn main() -> osculate::Result<()> {
    let mut scene = Scene::new(2.5);
    scene.add(Body::fixed("floor", Shape::plane()));
    let ball =
        scene.add(Body::rigid("ball", Shape::sphere(0.02)).mass(0.1).position([0.0, 0.0, 1.02]));

    let fitted = Calibration::new(&scene, ball)
        .fit("contact.dissipation")
        .to_impact(Restitution::new(0.8))?;
    println!("dissipation: {:.5} s/m", fitted.parameters["contact.dissipation"]);

    // The first bounce reaches 0.8² of the drop. Slower impacts lose less.
    let mut simulation = fitted.scene.simulate()?;
    while !simulation.is_finished() {
        let was_rising = simulation.body(ball).velocity.z > 0.0;
        simulation.step()?;
        let state = simulation.body(ball);
        if was_rising && state.velocity.z <= 0.0 {
            println!("t = {:.2} s: rose to {:.3} m", simulation.time(), state.position.z - 0.02);
        }
    }
    Ok(())
}
