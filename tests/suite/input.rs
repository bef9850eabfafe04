//! Scenes, meshes and recordings as users write them, and as they get them wrong.

use osculate::Scene;
use osculate::formats::Recording;

use crate::common::*;

const SCENE: &str = r#"[simulation]
duration = 0.1
time_step = 1e-3

[[body]]
name = "floor"
kind = "static"
shape = { type = "plane" }

[[body]]
name = "ball"
shape = { type = "sphere", radius = 0.1 }
mass = 2  # weighed
position = [0, 0, 1]
"#;

#[test]
fn a_bad_scene_is_refused_with_the_line_and_the_cause() {
    for (good, bad, parts) in [
        ("mass = 2", "mas = 2", &["scene:13", "unknown key `mas`", "did you mean `mass`"][..]),
        ("radius", "radious", &["scene:12", "did you mean `radius`"]),
        ("\"sphere\"", "\"shpere\"", &["scene:12", "did you mean `sphere`"]),
        ("mass = 2", "mass = -2", &["scene:13", "`ball.mass` must be positive"]),
        ("mass = 2", "mass = \"two\"", &["scene:13", "expected a number"]),
        ("[0, 0, 1]", "[0, nan, 1]", &["scene:14", "`ball.position` must be a finite number"]),
        ("[0, 0, 1]", "[0, 1]", &["scene:14", "3 components"]),
        ("1e-3", "0", &["scene:3", "`simulation.time_step` must be positive"]),
        ("1e-3", "1e-13", &["scene:2", "over the limit"]),
        ("0.1 }", "0 }", &["scene:12", "`ball.shape.radius`"]),
        ("kind = \"static\"\n", "", &["scene:7", "is a plane"]),
        ("name = \"ball\"", "name = \"floor\"", &["scene:11", "is taken"]),
        ("mass = 2", "mass = 2\ndensity = 3", &["scene:14", "give one"]),
        ("mass = 2", "orientation = [0, 0, 0, 0]", &["scene:13", "all zeros"]),
        ("mass = 2", "material = { young = 1 }", &["scene:13", "no effect"]),
        (
            "mass = 2",
            "contact = { exponent = 1.5 }",
            &["scene:10", "different contact exponents", "[[pair]]"],
        ),
        (
            "1]\n",
            "1]\n[[pair]]\nbodies = [\"ball\", \"flor\"]",
            &["scene:16", "did you mean `floor`"],
        ),
        ("[simulation]", "[contact]\nmodel = \"nodal\"\n[simulation]", &["needs a soft body"]),
    ] {
        refusal(Scene::from_toml(&SCENE.replace(good, bad)).and_then(|scene| scene.build()), parts);
    }
    refusal(Scene::load("nowhere.toml"), &["nowhere.toml", "cannot be read"]);
}

#[test]
fn a_bad_path_is_refused_with_the_nearest_good_one() {
    let mut scene = Scene::from_toml(SCENE).unwrap();
    refusal(scene.build_with(&["ball.velocty.x"]), &["did you mean `ball.velocity.x`"]);
    refusal(scene.set("bal.mass", 1.0), &["did you mean `ball`"]);
    refusal(scene.set("contact.fiction", 1.0), &["did you mean `friction`"]);
    refusal(scene.set("ball.mass.of.it", 1.0), &["no such place"]);
    refusal(scene.unset("ball.msas"), &["did you mean `mass`"]);
    refusal(scene.unset("ball.position.z"), &["one component"]);
    scene.set("ball.mass", f64::NAN).unwrap();
    refusal(scene.build(), &["as changed", "finite"]);
}

#[test]
fn paths_reach_values_left_at_their_defaults() {
    let mut scene = Scene::from_toml(SCENE).unwrap();
    for (path, value) in [
        ("simulation.gravity.x", 1.0),
        ("ball.inertia.y", 0.5),
        ("floor.contact.friction", 0.125),
        ("ball.density", 7.0),
    ] {
        scene.set(path, value).unwrap();
        assert_eq!(scene.get(path), Ok(value));
    }
    assert_eq!(scene.get("simulation.gravity.z"), Ok(-G));
    close(scene.get("ball.inertia.x").unwrap(), 0.4 * 2.0 * 0.01, 1e-12);
    assert_eq!(scene.get("pair.ball.floor.friction"), Ok(0.25));
    scene.set_text("pair.floor.ball.collide", "false").unwrap();
    scene.set_text("simulation.duration", "1").unwrap();
    assert!(run(&scene).pair_records().is_empty());
}

#[test]
fn a_saved_scene_keeps_its_comments_and_reads_back_as_json_too() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = Scene::from_toml(SCENE).unwrap();
    scene.set("ball.mass", 3.0).unwrap();
    scene.set("pair.ball.floor.friction", 0.1).unwrap();
    scene.set("contact.stiffness", 5.0).unwrap();
    for name in ["saved.toml", "saved.json"] {
        scene.save(folder.path().join(name)).unwrap();
        let read = Scene::load(folder.path().join(name)).unwrap();
        assert_eq!(
            (&read.simulation, &read.contact, &read.bodies, &read.pairs),
            (&scene.simulation, &scene.contact, &scene.bodies, &scene.pairs)
        );
    }
    let text = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(text("saved.toml").contains("mass = 3.0  # weighed"));

    let json = text("saved.json").replace("3.0", "-3.0");
    let line = json.lines().position(|line| line.contains("-3.0")).unwrap() + 1;
    std::fs::write(folder.path().join("bad.json"), json).unwrap();
    refusal(
        Scene::load(folder.path().join("bad.json")).unwrap().build(),
        &[&format!("bad.json:{line}:"), "`ball.mass`"],
    );
}

fn with_mesh(folder: &std::path::Path, mesh: &str) -> Scene {
    let scene = "[simulation]\ndimension = 2\n[[body]]\nname = \"m\"\nkind = \"soft\"\nshape = { type = \"mesh\", file = \"m.obj\" }\n";
    std::fs::write(folder.join("m.toml"), scene).unwrap();
    std::fs::write(folder.join("m.obj"), mesh).unwrap();
    Scene::load(folder.join("m.toml")).unwrap()
}

#[test]
fn meshes_are_read_as_programs_export_them() {
    let folder = tempfile::tempdir().unwrap();
    for mesh in [
        "v 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\nf 1 2 3\nf 1 3 4\n",
        "\u{feff}mtllib gone.mtl\r\nv 0 0 0 1 1 1\r\nv 2 0 0 1 1 1\r\nv 2 1 0 1 1 1\r\nv 0 1 0 1 1 1\r\nvt 0 0\r\nf 4/1 3/1 2/1 1/1 # quad\r\n",
        "v 9 9\nv 0 0\nv 2 0\nv 2 1\nf -3 -2 -1\nv -0 0\nv 2 1\nv 0 1\nf -3//1 -1//1 -2//1",
    ] {
        let scene = with_mesh(folder.path(), mesh);
        close(scene.get("m.mass").unwrap(), 2000.0, 1e-12);
        assert_eq!(scene.simulate().unwrap().vertices(scene.body("m").unwrap()).len(), 4);

        let elsewhere = tempfile::tempdir().unwrap();
        scene.save(elsewhere.path().join("moved.toml")).unwrap();
        assert_eq!(
            Scene::load(elsewhere.path().join("moved.toml")).unwrap().get("m.mass"),
            scene.get("m.mass")
        );
    }
    for (mesh, parts) in [
        ("v 0 0 0\nv 1 x 0\n", ["m.obj:2", "not a finite number"]),
        ("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 4\n", ["m.obj:4", "3 vertices"]),
        ("v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n", ["m.obj:4", "no area"]),
        ("v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n", ["m.obj", "x-y plane"]),
    ] {
        refusal(with_mesh(folder.path(), mesh).build(), &parts);
    }
    let scene = with_mesh(folder.path(), "");
    std::fs::remove_file(folder.path().join("m.obj")).unwrap();
    refusal(scene.build(), &["m.toml:6", "m.obj", "cannot be read"]);
}

#[test]
fn recordings_are_read_as_trackers_and_spreadsheets_write_them() {
    let read = |text: &str| Recording::parse(text, "r.csv", "cube");
    let clean = read("time,x,z\n0.5,1.25,\n0.75,-2,3\n").unwrap();
    assert_eq!(
        (clean.samples[1].time, clean.samples[0].values[0], clean.samples[0].values[2]),
        (0.75, Some(1.25), None)
    );
    for text in [
        "Toss 7, second try\r\n\r\nTime (s);X [m];Z\r\n0,5;1,25;\r\n;;\r\n0,75;-2;3\r\n",
        "# time\tcube.x\tball.x\tCube.Z\tnote\n0.25\t\t1\t\t\n0.5\t1.25\t7\tNaN\tstart\n0.75\t-2\t8\t3\t\n",
        "t;x;z\nms;mm;cm\n500;1.250,0;\n750;-2.000;300\n",
        "\"time\", z, x,\n\"0,5\", N/A, 125e-2,\n0.75, 3, -2,\n\n",
    ] {
        assert_eq!(read(text).unwrap(), clean);
    }
    for (text, parts) in [
        ("frame,x\n0,1\n1,2\n", ["r.csv", "`time` column"]),
        ("time,ball.x\n0,1\n1,2\n", ["r.csv:1", "no column is of `cube`"]),
        ("time,x (px)\n0,1\n1,2\n", ["r.csv:1", "convert it to m"]),
        ("time,x\n0,\"1,250\"\n1,2\n", ["r.csv:2", "may be 1250 or 1.25"]),
        ("time,x\r\n0,1\r\n\r\n1,two\r\n", ["r.csv:4", "`two` under `x`"]),
        ("time,x\n#REF!,1\n1,2\n", ["r.csv:2", "`#REF!` under `time`"]),
        ("time,x\n0,1\n0,2\n", ["r.csv:3", "does not come after"]),
        ("time,x\n0,1\n1,5,2,5\n", ["r.csv:3", "4 cells"]),
        ("time,qw,qx\n0,1,0\n1,1,0\n", ["r.csv:1", "needs all of"]),
    ] {
        refusal(read(text), &parts);
    }
}
