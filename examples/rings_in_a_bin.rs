//! Drops 45 rings into a bin with penalty contact. Each is a mesh that is not convex.

use std::f64::consts::TAU;

use osculate::{Body, ContactModel, Result, Scene, Shape};

fn ring(radius: f64, tube: f64) -> Shape {
    let cells = || (0..24).flat_map(|i| (0..10).map(move |j| (i, j)));
    let vertices = cells().map(|(i, j)| {
        let [(sin, cos), (up, out)] =
            [(i, 24.0), (j, 10.0)].map(|(k, count)| (TAU * f64::from(k) / count).sin_cos());
        [(radius + tube * out) * cos, (radius + tube * out) * sin, tube * up]
    });
    let at = |i: u32, j: u32| i % 24 * 10 + j % 10;
    let triangles = cells().flat_map(|(i, j)| {
        [[at(i, j), at(i + 1, j), at(i + 1, j + 1)], [at(i, j), at(i + 1, j + 1), at(i, j + 1)]]
    });
    Shape::mesh(&vertices.collect::<Vec<_>>(), &triangles.collect::<Vec<_>>())
}

fn main() -> Result<()> {
    let mut scene = Scene::new(1.5);
    scene.simulation.time_step = Some(5e-3);
    (scene.contact.model, scene.contact.smoothing) = (Some(ContactModel::Penalty), Some(1e-3));

    let walls = [-0.24, 0.24].into_iter().flat_map(|side| {
        [
            Shape::cuboid([0.1, 0.6, 1.0]).at([side, 0.0, 0.5]),
            Shape::cuboid([0.6, 0.1, 1.0]).at([0.0, side, 0.5]),
        ]
    });
    scene.add(Body::fixed("floor", Shape::plane()));
    scene.add(Body::fixed("walls", Shape::Parts).shapes(walls));
    let rings: Vec<_> = (0..45)
        .map(|k| {
            let [x, y, z] = [k % 3, k / 3 % 3, k / 9].map(|cell| 0.115 * f64::from(cell));
            let body = Body::rigid(&format!("ring{k}"), ring(0.037, 0.012));
            let tilt = f64::from(k).sin_cos();
            scene.add(
                body.position([x - 0.115, y - 0.115, z + 0.08])
                    .orientation([1.0, tilt.0, tilt.1, 0.0]),
            )
        })
        .collect();

    let mut simulation = scene.simulate()?;
    simulation.run()?;
    let top = rings.iter().map(|ring| simulation.body(*ring).position.z).fold(0.0, f64::max);
    let statistics = simulation.statistics();
    println!(
        "The highest ring lies at {top:.3} m, and {} pairs touch.",
        simulation.contacts().len()
    );
    println!(
        "No overlap was deeper than {:.2} mm. It took {:.2} s.",
        1e3 * statistics.max_penetration,
        statistics.step_seconds
    );
    Ok(())
}
