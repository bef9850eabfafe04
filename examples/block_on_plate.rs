//! Drops a compliant block on a rigid plate, and reports its hydroelastic contact.

use osculate::{Result, Scene, Simulation};

fn main() -> Result<()> {
    let scene = Scene::from_toml(include_str!("scenes/block-on-plate.toml"))?;
    let mut simulation = scene.simulate_with(&["contact.modulus"])?;

    let (mut peak, mut hardest) = (0.0, simulation.state().clone());
    simulation.run_while(|simulation| {
        let force = simulation.contacts().first().map_or(0.0, |contact| contact.force.norm());
        if force > peak {
            (peak, hardest) = (force, simulation.state().clone());
        }
        true
    })?;
    let last = simulation.state().clone();

    for (title, state) in [("The hardest moment", hardest), ("At rest", last)] {
        simulation.restore(&state)?;
        println!("{title}, t = {:.6} s", simulation.time());
        report(&simulation);
    }
    let slope = simulation.sensitivity(scene.body("block")?, "contact.modulus")?.position.z;
    println!(
        "1 % more modulus would lift it by {:.3e} m",
        slope * 0.01 * scene.get("contact.modulus")?
    );
    Ok(())
}

fn report(simulation: &Simulation) {
    for contact in simulation.contacts() {
        let [first, second] = contact.bodies.map(|body| simulation.model().name(body));
        println!("  {first} on {second}");
        println!("    force     {:.3?} N", contact.force.to_array());
        println!("    torque    {:.3?} N m", contact.torque.to_array());
        println!("    centroid  {:.4?} m", contact.point.to_array());
        println!("    area      {:.5} m²", contact.area);
        println!("    depth     {:.4e} m", contact.penetration);
        for polygon in simulation.patch(contact.bodies) {
            let pressure = polygon.pressures.iter().copied().fold(0.0, f64::max);
            let slip = polygon.slips.iter().map(|slip| slip.norm()).fold(0.0, f64::max);
            let corners = polygon.vertices.len();
            println!(
                "    a polygon of {corners} corners: up to {pressure:.1} Pa, slipping {slip:.6} m/s"
            );
        }
    }
}
