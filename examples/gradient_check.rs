//! Checks derivatives against central differences: a whole toss's, and then one energy's.

use osculate::Scene;
use osculate::energy::{Curvature, Energy, Loads, check_derivatives};
use osculate::math::{Hessian, Mat3, Vec3};

/// Quadratic air drag on one node, as the energy |v|³/3.
struct AirDrag;

impl Energy for AirDrag {
    fn gradient(&mut self, v: &[Vec3], _: Loads, gradient: &mut [Vec3]) -> f64 {
        gradient[0] += v[0] * v[0].norm();
        v[0].norm().powi(3) / 3.0
    }

    fn hessian(&mut self, v: &[Vec3], _: Curvature, hessian: &mut Hessian) {
        let speed = v[0].norm();
        hessian.add_diagonal(0, Mat3::uniform(speed) + Mat3::outer(v[0], v[0]) * speed.recip());
    }
}

fn main() -> osculate::Result<()> {
    let mut scene = Scene::from_toml(include_str!("scenes/toss.toml"))?;
    scene.simulation.tolerance = Some(1e-12);
    let cube = scene.body("cube")?;
    let paths = ["contact.friction", "contact.stiffness", "cube.velocity.x", "cube.shape.size.z"];
    let mut simulation = scene.simulate_with(&paths)?;
    simulation.run()?;

    println!("{:20}{:>16}{:>16}", "d x / d", "dual numbers", "differences");
    for path in paths {
        let value = scene.get(path)?;
        let end = |factor: f64| {
            let mut scene = scene.clone();
            scene.set(path, value * factor)?;
            let mut simulation = scene.simulate()?;
            simulation.run().map(|()| simulation.body(cube).position.x)
        };
        let difference = (end(1.0 + 1e-7)? - end(1.0 - 1e-7)?) / (2e-7 * value);
        println!(
            "{path:20}{:16.6e}{difference:16.6e}",
            simulation.sensitivity(cube, path)?.position.x
        );
    }

    let errors = check_derivatives(&mut AirDrag, &[Vec3::new(1.0, -2.0, 0.5)], 1e-6);
    println!(
        "\nair drag: the gradient is off by {:.0e}, the Hessian by {:.0e}",
        errors.gradient, errors.hessian
    );
    Ok(())
}
