//! Each defect in a mesh made to have it, and its mending; slips in scenes.

use osculate::check::{Checked, Kind, mended};
use osculate::formats::MeshFile;
use osculate::{Body, Scene, Shape, Vec3};

use crate::common::*;
use crate::meshes::box_surface;

fn surface(vertices: &[[f64; 3]], triangles: &[[u32; 3]]) -> MeshFile {
    let mut mesh = MeshFile::default();
    (mesh.vertices, mesh.triangles) =
        (vertices.iter().map(|&x| x.into()).collect(), triangles.into());
    mesh
}

/// A box of volume 6.
fn brick() -> MeshFile {
    let (vertices, triangles) = box_surface([1.0, 2.0, 3.0]);
    surface(&vertices, &triangles)
}

fn changed(change: impl Fn(&mut MeshFile)) -> MeshFile {
    let mut mesh = brick();
    change(&mut mesh);
    mesh
}

/// Adds the point that is a share of the way from one vertex to another.
fn between(mesh: &mut MeshFile, [from, to]: [u32; 2], share: f64) -> u32 {
    mesh.vertices
        .push(mesh.vertices[from as usize] * (1.0 - share) + mesh.vertices[to as usize] * share);
    mesh.vertices.len() as u32 - 1
}

fn turn_over(triangles: &mut [[u32; 3]]) {
    triangles.iter_mut().for_each(|triangle| triangle.swap(0, 1));
}

fn defects(mesh: MeshFile) -> Vec<(Kind, usize)> {
    Checked::mesh(mesh, "m").defects.iter().map(|defect| (defect.kind, defect.count)).collect()
}

fn t_junctions(mesh: &mut MeshFile) {
    let [a, b, c] = mesh.triangles.remove(0);
    let [m, n] = [0.25, 0.6].map(|share| between(mesh, [a, b], share));
    mesh.triangles.extend([[a, m, c], [m, n, c], [n, b, c]]);
}

/// A triangle with no area, which closes a T-junction.
fn cap(mesh: &mut MeshFile) {
    let [a, b, c] = mesh.triangles.remove(0);
    let m = between(mesh, [a, b], 0.5);
    mesh.triangles.extend([[a, m, c], [m, b, c], [a, b, m]]);
}

#[test]
fn each_defect_of_a_surface_is_found_alone_and_mended() {
    type Change = fn(&mut MeshFile);
    let cases: [(Change, &[(Kind, usize)]); 9] = [
        (|_| {}, &[]),
        (|mesh| _ = mesh.triangles.pop(), &[(Kind::OpenEdge, 3)]),
        (t_junctions, &[(Kind::TJunction, 2)]),
        (|mesh| turn_over(&mut mesh.triangles), &[(Kind::InwardNormals, 12)]),
        (|mesh| turn_over(&mut mesh.triangles[..2]), &[(Kind::InconsistentNormals, 2)]),
        (|mesh| mesh.triangles.extend([mesh.triangles[3], [0, 0, 1]]), &[(Kind::Degenerate, 2)]),
        (cap, &[(Kind::Degenerate, 1)]),
        (
            |mesh| {
                mesh.triangles.pop();
                turn_over(&mut mesh.triangles)
            },
            &[(Kind::OpenEdge, 3), (Kind::InwardNormals, 11)],
        ),
        // A crack: one face has its own copy of a vertex, which is off by rounding.
        (
            |mesh| {
                mesh.triangles[0][0] =
                    between(mesh, [mesh.triangles[0][0], mesh.triangles[0][1]], -1e-7)
            },
            &[(Kind::OpenEdge, 4)],
        ),
    ];
    for (index, (change, expected)) in cases.into_iter().enumerate() {
        assert_eq!(defects(changed(change)), expected, "case {index}");
        let after = Checked::mesh(mended(changed(change)), "m");
        assert!(after.defects.is_empty(), "case {index}: {after}");
        close(after.volume.unwrap(), 6.0, 1e-6);
    }
}

#[test]
fn what_has_no_one_right_answer_is_found_and_left() {
    let tube = changed(|mesh| {
        let vertices = mesh.vertices.clone();
        mesh.triangles.retain(|face| face.iter().any(|&v| vertices[v as usize].x > 0.0));
    });
    assert_eq!(defects(mended(tube)), [(Kind::OpenEdge, 4)]);

    // Two bricks that share an edge.
    let (vertices, triangles) = box_surface([1.0, 2.0, 3.0]);
    let text = [0.0, 1.0].map(|shift| {
        let corners =
            vertices.iter().map(|[x, y, z]| format!("v {} {} {z}\n", x + shift, y + 2.0 * shift));
        let faces = triangles
            .iter()
            .map(|face| format!("f {}\n", face.map(|v| (v as i32 - 8).to_string()).join(" ")));
        corners.chain(faces).collect::<String>()
    });
    let pair = MeshFile::parse(text.concat().as_bytes(), "pair.obj".as_ref()).unwrap();
    let checked = Checked::mesh(mended(pair), "pair");
    assert_eq!(
        (checked.defects.len(), checked.defects[0].kind, checked.defects[0].at),
        (1, Kind::NonManifoldEdge, Some([0.5, 1.0, 0.0]))
    );
    close(checked.volume.unwrap(), 12.0, 1e-12);

    let speck = changed(|mesh| {
        mesh.vertices
            .extend(vertices.iter().map(|&x| Vec3::from(x) * 1e-4 + Vec3::new(2.0, 0.0, 0.0)));
        mesh.triangles.extend(triangles[..].iter().map(|face| face.map(|v| v + 8)));
    });
    assert_eq!(defects(speck), [(Kind::NonUniform, 12)]);
}

#[test]
fn curved_hollow_and_planar_meshes_are_clean() {
    for shape in [crate::meshes::tube(), crate::meshes::ring(), crate::meshes::step()] {
        let mut scene = Scene::new(1.0);
        scene.add(Body::rigid("m", shape));
        let checked = Checked::scene(&scene, "s").unwrap();
        let wrong = |kind| !matches!(kind, Kind::InwardNormals | Kind::InvertedElement);
        assert!(
            !checked.defects.iter().any(|defect| wrong(defect.kind)) && checked.warnings.is_empty(),
            "{checked}"
        );
    }
    let hollow = changed(|mesh| {
        mesh.vertices.extend(mesh.vertices.clone().into_iter().map(|x| x * 0.5));
        mesh.triangles
            .extend(mesh.triangles.clone().into_iter().map(|[a, b, c]| [b + 8, a + 8, c + 8]));
    });
    let checked = Checked::mesh(hollow, "hollow");
    assert!(checked.defects.is_empty());
    close(checked.volume.unwrap(), 6.0 * 7.0 / 8.0, 1e-12);
    let square = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    assert_eq!(defects(surface(&square, &[[0, 1, 2], [0, 2, 3]])), []);
}

#[test]
fn each_defect_of_tetrahedra_is_found() {
    let with = |apex: [f64; 3], second: [u32; 4]| {
        let mut mesh =
            surface(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], apex], &[]);
        mesh.tetrahedra = vec![[0, 1, 2, 3], second];
        mesh
    };
    let (below, sound, backwards) = ([0.0, 0.0, -1.0], [1, 0, 2, 4], [0, 1, 2, 4]);
    assert_eq!(defects(with(below, sound)), []);
    close(Checked::mesh(with(below, backwards), "m").volume.unwrap(), 1.0 / 3.0, 1e-12);
    assert_eq!(defects(with(below, backwards)), [(Kind::InvertedElement, 1)]);
    assert_eq!(defects(mended(with(below, backwards))), []);
    assert_eq!(defects(with([0.2, 0.2, 0.3], backwards)), [(Kind::InvertedElement, 1)], "folded");
    assert_eq!(defects(with([0.3, 0.3, -1e-5], sound)), [(Kind::Degenerate, 1)]);
}

#[test]
fn every_written_format_reads_back_exactly() {
    let (folder, mesh) =
        (tempfile::tempdir().unwrap(), changed(|mesh| mesh.vertices[0].x += 1e-3 / 3.0));
    let corners = |mesh: &MeshFile| {
        mesh.triangles
            .iter()
            .map(|face| face.map(|v| mesh.vertices[v as usize]))
            .collect::<Vec<_>>()
    };
    for name in ["m.obj", "m.STL", "m.ply", "m.vtk", "m.vtu"] {
        mesh.write(&folder.path().join(name)).unwrap();
        assert_eq!(
            corners(&MeshFile::read(&folder.path().join(name)).unwrap()),
            corners(&mesh),
            "{name}"
        );
    }
    refusal(mesh.write(&folder.path().join("m.msh")), &["m.msh", "`.obj`"]);
}

#[test]
fn a_mesh_in_millimetres_and_inside_out_gets_its_mass_or_a_note() {
    let (folder, (vertices, mut triangles)) =
        (tempfile::tempdir().unwrap(), box_surface([20.0; 3]));
    let path = folder.path().join("cube.stl");
    turn_over(&mut triangles);
    surface(&vertices, &triangles).write(&path).unwrap();
    let mut scene = Scene::new(1.0);
    scene.add(Body::rigid("cube", Shape::mesh_file(&path)));
    assert!(scene.build().unwrap().warnings()[0].contains("is 20 m wide and weighs 8000 t"));
    assert!(
        Checked::file(&path).unwrap().warnings[0]
            .text
            .contains("20 m wide and, as dense as water, weighs 8000 t")
    );

    scene.set("cube.shape.scale", 0.001).unwrap();
    close(scene.get("cube.mass").unwrap(), 8e-3, 1e-12);
    close(scene.get("cube.inertia.x").unwrap(), 8e-3 * 0.02 * 0.02 / 6.0, 1e-12);
    assert!(scene.build().unwrap().warnings().is_empty());
}

#[test]
fn slips_in_a_scene_are_found() {
    let kinds = |changes: &[(&str, &str)]| {
        let (mut scene, _) = on_floor(1.0, [1e6, 0.1, 0.5], ball(0.2));
        changes.iter().for_each(|(path, value)| scene.set_text(path, value).unwrap());
        Checked::scene(&scene, "s")
            .unwrap()
            .warnings
            .iter()
            .map(|warning| warning.kind)
            .collect::<Vec<_>>()
    };
    assert_eq!(kinds(&[]), []);
    assert_eq!(kinds(&[("ball.mass", "1000")]), [Kind::Units]);
    assert_eq!(kinds(&[("ball.inertia", "[1000, 1000, 1000]")]), [Kind::Inertia]);
    assert_eq!(kinds(&[("ball.inertia", "[1e-3, 1e-4, 1e-4]")]), [Kind::Inertia]);
    assert_eq!(kinds(&[("ball.position.z", "0.04")]), [Kind::Overlap]);
    assert_eq!(kinds(&[("simulation.time_step", "1e-3")]), [Kind::CoarseStep]);
    assert_eq!(kinds(&[("simulation.time_step", "2e-5")]), []);
}

#[test]
fn an_open_mesh_is_a_defect_of_a_body_that_moves_and_a_warning_of_terrain() {
    let (vertices, triangles) = box_surface([1.0; 3]);
    let check = |body: fn(&str, Shape) -> Body| {
        let mut scene = Scene::new(1.0);
        scene.add(body("m", Shape::mesh(&vertices, &triangles[1..])));
        let checked = Checked::scene(&scene, "s").unwrap();
        [checked.defects, checked.warnings]
            .map(|list| list.iter().map(|one| one.kind).collect::<Vec<_>>())
    };
    assert_eq!(check(Body::rigid), [[Kind::OpenEdge], [Kind::Failure]]);
    assert_eq!(check(Body::fixed), [vec![], vec![Kind::OpenEdge]]);
}

#[test]
fn a_pipes_open_end_and_a_loose_triangle_get_no_lid() {
    let Shape::Mesh { vertices: Some(vertices), elements: Some(faces), .. } = crate::meshes::tube()
    else {
        panic!()
    };
    let vertices: Vec<[f64; 3]> =
        vertices.iter().map(|vertex| vertex.as_slice().try_into().unwrap()).collect();
    let sides = faces.iter().filter(|face| face.iter().any(|&v| vertices[v as usize][2] < 0.0));
    let sides: Vec<_> = sides.map(|face| [face[0], face[1], face[2]]).collect();
    // Long enough for each outline to be a small hole by its area.
    let long: Vec<_> = vertices.iter().map(|&[x, y, z]| [x, y, 10.0 * z]).collect();
    assert_eq!(mended(surface(&long, &sides)).triangles.len(), sides.len());

    let stray = changed(|mesh| {
        mesh.vertices.extend([[4.0, 0.0, 0.0], [4.5, 0.0, 0.0], [4.0, 0.5, 0.0]].map(Vec3::from));
        mesh.triangles.push([8, 9, 10]);
    });
    assert_eq!(defects(mended(stray)), [(Kind::OpenEdge, 3)]);
}
