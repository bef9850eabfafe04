//! A bungee cord, written as its energy alone. Forces and sensitivities follow from that.

use osculate::{Body, CustomEnergy, Point, Potential, Real, Scene, Shape, Vec3};

/// Pulls when it is stretched, and hangs slack otherwise.
struct Cord;

impl Potential for Cord {
    fn value<T: Real>(&self, points: &[Vec3<T>], parameters: &[T]) -> T {
        let (stiffness, length) = (parameters[0], parameters[1]);
        let stretch = ((points[1] - points[0]).norm() - length).at_least(T::zero());
        stiffness * stretch * stretch * 0.5
    }
}

fn main() -> osculate::Result<()> {
    let mut scene = Scene::new(5.0);
    let bridge =
        scene.add(Body::fixed("bridge", Shape::cuboid([4.0, 4.0, 0.5])).position([0.0, 0.0, 1.0]));
    let jumper = scene.add(Body::rigid("jumper", Shape::sphere(0.3)).mass(70.0));
    let ends = [Point::on(bridge, [0.0, 0.0, -1.0]), Point::on(jumper, [0.0; 3])];
    scene.add_energy(
        CustomEnergy::new("cord", Cord, ends)
            .parameter("stiffness", 150.0)
            .parameter("length", 10.0),
    );

    let mut simulation = scene.simulate_with(&["cord.stiffness"])?;
    simulation.run_while(|simulation| simulation.body(jumper).velocity.z < 0.0)?;

    // At the lowest point the cord holds all of the fall's energy: ½ k s² = m g (L + s).
    let weight = 70.0 * 9.81;
    let stretch = (weight + f64::sqrt(weight * weight + 2.0 * 150.0 * weight * 10.0)) / 150.0;
    let slope = simulation.sensitivity(jumper, "cord.stiffness")?.position.z;
    println!(
        "lowest point: {:.3} m (exact {:.3})",
        simulation.body(jumper).position.z,
        -10.0 - stretch
    );
    println!(
        "by stiffness: {slope:.4} m²/N (exact {:.4})",
        0.5 * stretch * stretch / (150.0 * stretch - weight)
    );
    Ok(())
}
