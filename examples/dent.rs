//! A ball dents a hanging soft block, and two probes show the contact energy along a line.

use std::f64::consts::TAU;

use osculate::{Body, ContactModel, Material, Scene, Shape};

fn main() -> osculate::Result<()> {
    let mut scene = Scene::from_toml(include_str!("scenes/dent.toml"))?;
    println!("The ball, moved through the block at rest:");
    probe(&scene, "ball", &[-0.2, -0.15, -0.1, 0.0, 0.1, 0.25, 0.4])?;
    println!("A soft disk, lowered into the ground:");
    probe(&disk_on_ground(), "disk", &[0.22, 0.2, 0.15, 0.1, 0.05, 0.0, -0.05])?;

    for stiffness in [5e4, 5e5] {
        scene.contact.stiffness = Some(stiffness);
        let mut simulation = scene.simulate()?;
        simulation.run()?;
        println!(
            "At stiffness {stiffness:e} the dent is {:.5} m.",
            simulation.max_displacement(scene.body("block")?)
        );
    }
    Ok(())
}

fn probe(scene: &Scene, name: &str, heights: &[f64]) -> osculate::Result<()> {
    let (model, body) = (scene.build()?, scene.body(name)?);
    for &height in heights {
        println!("  y = {height:5.2}: {:9.6} J", model.probe(body, [0.0, height])?.energy);
    }
    Ok(())
}

fn disk_on_ground() -> Scene {
    let rim = (0..48)
        .map(|i| TAU * f64::from(i) / 48.0)
        .map(|angle| [0.22 * angle.cos(), 0.22 * angle.sin()]);
    let vertices: Vec<_> = rim.chain([[0.0, 0.0]]).collect();
    let triangles: Vec<_> = (0..48).map(|i| [48, i, (i + 1) % 48]).collect();

    let mut scene = Scene::planar(0.0);
    scene.contact.model = Some(ContactModel::Nodal);
    scene.contact.stiffness = Some(5e3);
    scene.add(Body::fixed("ground", Shape::plane()));
    scene.add(
        Body::soft("disk", Shape::mesh(&vertices, &triangles), Material::default()).density(1.0),
    );
    scene
}
