//! A block slides to a stop. Its distance and that distance's derivatives, beside Coulomb's.

use osculate::{Body, Scene, Shape};

fn main() -> osculate::Result<()> {
    let (speed, friction, gravity) = (1.0, 0.2, 9.81);
    let mut scene = Scene::new(1.0);
    scene.contact.friction = Some(friction);
    scene.add(Body::fixed("floor", Shape::plane()));
    let block = Body::rigid("block", Shape::cuboid([0.1; 3])).position([0.0, 0.0, 0.05]);
    let block = scene.add(block.velocity([speed, 0.0, 0.0]));

    let mut simulation = scene.simulate_with(&["contact.friction", "block.velocity.x"])?;
    simulation.run()?;

    let distance = speed * speed / (2.0 * friction * gravity);
    let slope = |path| simulation.sensitivity(block, path).map(|state| state.position.x);
    println!("             simulated     exact");
    println!("distance     {:9.6} {distance:9.6}", simulation.body(block).position.x);
    println!("by friction  {:9.6} {:9.6}", slope("contact.friction")?, -distance / friction);
    println!("by speed     {:9.6} {:9.6}", slope("block.velocity.x")?, 2.0 * distance / speed);
    Ok(())
}
