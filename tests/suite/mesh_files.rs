//! Mesh files and the keys of shapes, as users write them and as they get them wrong.

use osculate::{Scene, Vec3};

use crate::common::*;

/// A scene of one body with this shape, beside a file.
fn with_file(name: &str, contents: impl AsRef<[u8]>, keys: &str) -> (tempfile::TempDir, Scene) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), contents).unwrap();
    std::fs::write(
        folder.path().join("s.toml"),
        format!("[[body]]\nname = \"m\"\n{}", keys.replace("FILE", name)),
    )
    .unwrap();
    let scene = Scene::load(folder.path().join("s.toml")).unwrap();
    (folder, scene)
}

const MESH: &str = r#"shape = { type = "mesh", file = "FILE" }"#;

/// An L of area 3 and height 1, with its two ends as hexagons that are not convex.
const ANGLE: &str = "v 2 0 0\nv 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 1\nv 2 1 1\nv 1 1 1\nv 1 2 1\nv 0 2 1\nv 0 0 1\n\
    f 2 1 6 5 4 3\nf 8 9 10 11 12 7\nf 1 2 8 7\nf 2 3 9 8\nf 3 4 10 9\nf 4 5 11 10\nf 5 6 12 11\nf 6 1 7 12\n";

const HEADER: &str = "# vtk DataFile Version 3.0\ntwo\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 5 float\n0 0 0 1 0 0 0 1 0\n0 0 1 0 0 -1\n";
const CELLS: &str = "CELLS 2 10\n4 0 1 2 3\n4 0 1 2 4\nCELL_TYPES 2\n10\n10\n";

#[test]
fn a_surface_is_read_with_its_polygons_seams_and_stray_faces() {
    let seam = format!("{}v 2 1e-17 0\nf 6 -1 7 12\n", ANGLE.replace("f 6 1 7 12\n", ""));
    let stray = format!("{ANGLE}f 1 1 2\nf 1 2 8\n");
    for text in [
        ANGLE.to_owned(),
        ANGLE.replace('\n', "\r\n"),
        ANGLE.replace("f 1 2 8 7", "f 7 8 2 1"),
        seam,
        stray,
    ] {
        let (_folder, scene) = with_file("L.OBJ", text, MESH);
        close(scene.get("m.mass").unwrap(), 3000.0, 1e-12);
    }
    let (_folder, scene) =
        with_file("l.obj", ANGLE, r#"shape = { type = "convex", file = "FILE", scale = 0.1 }"#);
    close(scene.get("m.mass").unwrap(), 3.5, 1e-12);
}

#[test]
fn tetrahedra_are_read_from_every_legacy_form() {
    let offsets = "CELLS 3 8\nOFFSETS vtktypeint64\n0 4 8\nCONNECTIVITY vtktypeint64\n0 1 2 3 0 1 2 4\nCELL_TYPES 2\n10\n10\n";
    let beside = "CELLS 3 14\n3 0 1 3\n4 0 1 2 3\n4 0 1 2 4\nCELL_TYPES 3\n5\n10\n10\nPOINT_DATA 5\nSCALARS p float 1\nLOOKUP_TABLE default\n1 2 3 4 5\n";
    let integers =
        |values: &[i32]| values.iter().flat_map(|value| value.to_be_bytes()).collect::<Vec<_>>();
    let points = [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, -1].map(|x| f64::from(x).to_be_bytes());
    let binary = [
        &b"# vtk DataFile Version 4.2\ntwo\nBINARY\nDATASET UNSTRUCTURED_GRID\nPOINTS 5 double\n"[..],
        points.as_flattened(),
        b"\nCELLS 2 10\n",
        &integers(&[4, 0, 1, 2, 3, 4, 0, 1, 2, 4]),
        b"\nCELL_TYPES 2\n",
        &integers(&[10, 10]),
        b"\n",
    ];
    let plain = format!("{HEADER}{CELLS}");
    let texts = [
        plain.replace('\n', "\r\n"),
        format!("\u{feff}{}", plain.trim_end()),
        format!("{}{offsets}", HEADER.replace("3.0", "5.1")),
        format!("{HEADER}{beside}"),
        plain.replace("two", "").replace("POINTS", "FIELD FieldData 1\nTIME 1 1 double\n0\nPOINTS"),
        plain,
    ];
    for contents in texts.map(String::into_bytes).into_iter().chain([binary.concat()]) {
        for kind in ["kind = \"soft\"", "contact = { model = \"hydroelastic\" }"] {
            let (_folder, scene) = with_file("t.vtk", &contents, &format!("{MESH}\n{kind}"));
            close(scene.get("m.mass").unwrap(), 1000.0 / 3.0, 1e-12);
        }
    }
}

#[test]
fn stl_is_read_in_binary_and_ascii() {
    let (vertices, mut triangles) = crate::meshes::box_surface([1.0, 2.0, 0.5]);
    triangles[5].swap(0, 1);
    let corners = |triangle: &[u32; 3]| triangle.map(|corner| vertices[corner as usize]);
    let mut binary =
        [&b"solid, as some exporters start"[..], &[0; 50], &12u32.to_le_bytes()].concat();
    let mut text = String::from("solid\r\n");
    for (index, triangle) in triangles.iter().enumerate() {
        let numbers = [0.0; 3].into_iter().chain(corners(triangle).into_iter().flatten());
        binary.extend(numbers.flat_map(|x| (x as f32).to_le_bytes()).chain([0, 0]));
        let lines =
            corners(triangle).map(|[x, y, z]| format!("  vertex {x:e} {y} {z}\r\n")).concat();
        text += &format!("facet normal 0 0 0\r\nouter loop\r\n{lines}endloop\r\nendfacet\r\n");
        text += if index == 5 { "endsolid\r\nsolid second\r\n" } else { "" };
    }
    text += "endsolid second\r\n";
    for contents in [binary.clone(), text.to_uppercase().into_bytes(), text.into_bytes()] {
        for kind in ["", "kind = \"soft\""] {
            let (_folder, scene) = with_file("BOX.STL", &contents, &format!("{MESH}\n{kind}"));
            close(scene.get("m.mass").unwrap(), 1000.0, 1e-9);
        }
    }
    refusal(with_file("cut.stl", &binary[..300], MESH).1.build(), &["cut.stl", "cut short"]);
}

#[test]
fn a_mesh_keeps_its_origin() {
    let (_folder, mut scene) = with_file(
        "l.obj",
        ANGLE,
        &format!("{MESH}\nposition = [5, 0, 0]\nangular_velocity = [0, 0, 1]"),
    );
    weightless(&mut scene);
    (scene.simulation.duration, scene.simulation.time_step) = (std::f64::consts::PI, Some(1e-2));
    // Half a turn about the centroid, which is at 5/6 along x and y.
    let end = run(&scene).bodies()[0].position;
    assert!((end - Vec3::new(5.0 + 5.0 / 3.0, 5.0 / 3.0, 0.0)).norm() < 1e-9, "{end:?}");
}

#[test]
fn bad_meshes_and_shapes_are_refused_with_the_cause() {
    let (open, compliant) = (
        ANGLE.replace("f 1 2 8 7\n", ""),
        format!("{MESH}\ncontact = {{ model = \"hydroelastic\" }}"),
    );
    let vtk = |from: &str, to: &str| format!("{HEADER}{CELLS}").replace(from, to);
    let cases: [(&str, String, &str, &[&str]); 17] = [
        ("l.obj", open.clone(), MESH, &["s.toml:3", "hole", "convex"]),
        ("l.obj", open.clone(), &compliant, &["no pressure field", "rigid = true"]),
        ("l.obj", open.clone(), &format!("{MESH}\nkind = \"soft\""), &["s.toml:3", "hole"]),
        (
            "t.stl",
            "solid\nfacet\nouter loop\nvertex 0 0 0\nvertex 1 0,5 0\n".into(),
            MESH,
            &["t.stl:5", "`0,5`"],
        ),
        ("t.stl", "solid\nendsolid\n".into(), MESH, &["t.stl", "no triangles"]),
        (
            "-",
            String::new(),
            "shape = { type = \"points\", vertices = [[0, 0, 0]] }\nmass = 1",
            &["m.shape", "`inertia`"],
        ),
        ("l.step", ANGLE.into(), MESH, &["l.step", "`.obj`"]),
        ("t.vtk", vtk("2 4\n", "2 5\n"), MESH, &["t.vtk", "cell 1", "point 5"]),
        ("t.vtk", vtk("10\n10\n", "10\n12\n"), MESH, &["cell 1", "Hexahedron"]),
        ("t.vtk", vtk("0 0 -1", "1 1 0"), MESH, &["no volume", "tetrahedron 1"]),
        ("t.vtk", vtk("POINTS 5", "POINTS 4000000000"), MESH, &["t.vtk", "legacy VTK"]),
        (
            "-",
            String::new(),
            "shape = { type = \"convex\", vertices = [[0,0,0],[1,0,0],[0,1,0],[1,1,0]] }",
            &["in a plane"],
        ),
        (
            "-",
            String::new(),
            "shape = { type = \"frustum\", radii = [0, 0], length = 1 }",
            &["m.shape.radii", "positive"],
        ),
        ("-", String::new(), "mass = 1", &["m.shape", "missing"]),
        (
            "-",
            String::new(),
            "shapes = [{ type = \"sphere\", radius = 1 },\n{ type = \"sphere\", radius = -1 }]",
            &["s.toml:4", "m.shapes.1.radius"],
        ),
        (
            "-",
            String::new(),
            "shape = { type = \"cylinder\", radius = 1, length = 1 }\n[simulation]\ndimension = 2",
            &["2 dimensions"],
        ),
        (
            "-",
            String::new(),
            "shape = { type = \"sphere\", radius = 1 }\ncontact = { resolution = 0 }",
            &["resolution", "positive"],
        ),
    ];
    for (name, contents, keys, parts) in cases {
        let (_folder, scene) = with_file(name, contents, keys);
        refusal(scene.build(), parts);
    }
    let (_folder, scene) = with_file("l.obj", open, &format!("{MESH}\nkind = \"static\""));
    assert!(scene.build().is_ok());
    refusal(
        Scene::from_toml(
            "[[body]]\nname = \"m\"\nshapes = [{ type = \"sphere\", radius = 1, positon = [0, 0, 1] }]",
        ),
        &["scene:3", "positon"],
    );
}

#[test]
fn a_scene_of_several_shapes_is_edited_and_saved_whole() {
    let keys = r#"shapes = [{ type = "convex", file = "FILE", position = [0, 0, 1] }, { type = "frustum", radii = [1, 2], length = 1 }]"#;
    let (_folder, mut scene) = with_file("l.obj", ANGLE, keys);
    scene.set("m.shapes.1.radii.1", 1.0).unwrap();
    scene.set("m.shapes.1.position.x", 3.0).unwrap();
    let elsewhere = tempfile::tempdir().unwrap();
    for name in ["moved.toml", "moved.json"] {
        scene.save(elsewhere.path().join(name)).unwrap();
        let moved = Scene::load(elsewhere.path().join(name)).unwrap();
        close(moved.get("m.mass").unwrap(), 1000.0 * (3.5 + std::f64::consts::PI), 1e-12);
        assert_eq!(moved.get("m.shapes.1.position.x"), Ok(3.0));
    }
}
