//! Solids that are given without tetrahedra.

use std::collections::HashMap;

use osculate::{Body, Material, Scene, Shape};

use crate::common::*;
use crate::meshes::*;

fn solids() -> Vec<(&'static str, Shape)> {
    let (vertices, triangles) = box_surface([0.1, 0.2, 0.01]);
    let turn = osculate::Quat::from_rotation_vector([0.3, 0.5, 0.2].into()).matrix();
    let turned: Vec<_> =
        vertices.iter().map(|x| (turn * osculate::Vec3::from(*x)).to_array()).collect();
    let more = [
        ("ring", ring()),
        ("tube", tube()),
        ("cone", Shape::frustum([0.05, 0.0], 0.1)),
        ("plate", Shape::mesh(&turned, &triangles)),
    ];
    every_shape().into_iter().filter(|solid| solid.0 != "step").chain(more).collect()
}

#[test]
fn every_solid_is_filled_with_tetrahedra_that_fit_together() {
    for (name, shape) in solids() {
        let mut scene = Scene::new(0.0);
        scene.add(Body::rigid("rigid", shape.clone()).position([1.0, 0.0, 0.0]));
        let soft = scene.add(Body::soft("soft", shape, Material::default()));
        close(scene.get("soft.mass").unwrap(), scene.get("rigid.mass").unwrap(), 0.01);

        // A face that is shared unevenly would leave a surface inside, which is not closed.
        let (model, mut faces) = (scene.build().unwrap(), HashMap::<_, u32>::new());
        for element in model.elements(soft) {
            for left_out in 0..4 {
                let mut face = element.to_vec();
                face.remove(left_out);
                face.sort_unstable();
                *faces.entry(face).or_default() += 1;
            }
        }
        assert!(faces.values().all(|count| *count <= 2), "{name}");
        let simulation = scene.simulate().unwrap();
        let x = simulation.vertices(soft);
        let span = |face: &[u32]| {
            (x[face[1] as usize] - x[face[0] as usize])
                .cross(x[face[2] as usize] - x[face[0] as usize])
        };
        let area: f64 =
            faces.iter().filter(|face| *face.1 == 1).map(|face| 0.5 * span(face.0).norm()).sum();
        if let Some((_, exact)) = [("sphere", 0.020106), ("ring", 0.01718), ("plate", 0.046)]
            .iter()
            .find(|known| known.0 == name)
        {
            close(area, *exact, 0.1);
        }
    }
}

#[test]
fn a_surface_rests_as_a_soft_body_and_as_a_compliant_one() {
    let weight = |scene: &Scene| G * scene.get("it.mass").unwrap();
    let soft = Body::soft("it", ring(), Material::default());
    let (mut scene, body) = on_penalty_floor(0.5, soft.position([0.0, 0.0, 0.02]));
    scene.simulation.time_step = Some(1e-2);
    close(run(&scene).body(body).contact_force.z, weight(&scene), 0.01);

    let (mut compliant, body) =
        on_rigid_floor(0.5, Body::rigid("it", ring()).position([0.0, 0.0, 0.02]));
    (compliant.simulation.time_step, compliant.contact.modulus) = (Some(1e-2), Some(1e5));
    let end = run(&compliant);
    close(end.body(body).contact_force.z, weight(&scene), 0.01);
    assert!(end.contacts()[0].area > 0.0 && end.body(body).position.z > 0.01);
}

#[test]
fn the_resolution_sets_the_size_of_the_tetrahedra_within_a_limit() {
    let mut scene = Scene::new(0.0);
    let ball = scene.add(Body::soft("ball", Shape::sphere(0.1), Material::default()));
    scene.contact.resolution = Some(0.01);
    let count = scene.build().unwrap().elements(ball).count() as f64;
    // Six to a cell, and more where cells are cut.
    assert!((6.0..8.0).contains(&(count / 4188.8)), "{count}");
    scene.contact.resolution = Some(1e-5);
    refusal(scene.build(), &["ball.shape", "too many", "resolution"]);
}
