//! SDFormat and URDF, as users have them.

use osculate::{Body, ContactModel, Include, Scene, Shape, Vec3};

use crate::common::*;

/// A folder with these files in it.
fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

/// The scene of the first file, and the folder that it needs.
fn load(files: &[(&str, &str)]) -> (osculate::Result<Scene>, tempfile::TempDir) {
    let folder = folder(files);
    (Scene::load(folder.path().join(files[0].0)), folder)
}

fn sdf(members: &str) -> String {
    format!("<sdf version='1.9'><model name='m'>\n{members}</model></sdf>")
}

fn urdf(members: &str) -> String {
    format!("<robot name='r'>\n{members}</robot>")
}

const BALL: &str =
    "<collision name='c'><geometry><sphere><radius>0.1</radius></sphere></geometry></collision>";
const INERTIAL: &str = "<inertial><mass value='2'/><inertia ixx='0.01' iyy='0.01' izz='0.01' ixy='0' ixz='0' iyz='0'/></inertial>";
/// A corner of the unit cube, of volume 1/6.
const CORNER: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";

#[track_caller]
fn assert_at(scene: &Scene, body: &str, expected: [f64; 3]) {
    let position = scene.simulate().unwrap().body(scene.body(body).unwrap()).position;
    assert!((position - expected.into()).norm() < 1e-12, "{body} is at {position:?}");
}

#[test]
fn included_models_move_as_the_scene_that_is_written_out() {
    let included = Scene::load(example("models.toml")).unwrap();
    let mut written = hydroelastic(1.0);
    (written.simulation, written.contact.stiction_velocity) =
        (included.simulation.clone(), included.contact.stiction_velocity);
    (written.contact.modulus, written.contact.dissipation, written.contact.friction) =
        (Some(2e5), Some(2.0), Some(0.4));
    written.add(
        Body::fixed("bench", Shape::cuboid([0.8, 0.5, 0.04]))
            .position([0.0, 0.0, -0.02])
            .contact(rigid()),
    );
    let tin = Body::rigid("tin", Shape::cylinder(0.04, 0.11))
        .mass(0.45)
        .inertia([6.3e-4, 6.3e-4, 3.6e-4]);
    written.add(
        tin.position([-0.15, 0.0, 0.15])
            .orientation([0.9, 0.3, 0.3, 0.0])
            .velocity([0.3, 0.0, 0.0]),
    );
    let [included, written] = [included, written].map(|scene| run(&scene).bodies()[1]);
    assert!((included.position - written.position).norm() < 1e-9, "{included:?} {written:?}");
    assert!(written.position.z < 0.06);
}

#[test]
fn a_urdf_pendulum_reaches_the_bottom_at_its_closed_form_speed() {
    let scene = Scene::load(example("../models/pendulum.urdf")).unwrap();
    let fastest = history(&scene, scene.body("bob").unwrap())
        .iter()
        .map(|state| state.1.angular_velocity.y)
        .fold(0.0, f64::max);
    close(fastest, (2.0 * 2.0 * G * 0.5 / (0.002 + 2.0 * 0.25)).sqrt(), 1e-3);
}

#[test]
fn xml_is_read_as_people_write_it() {
    let tags = "<drake:proximity_properties><drake:compliant_hydroelastic/><drake:mu_dynamic>\n  0.7\n</drake:mu_dynamic>\
        <drake:hydroelastic_modulus value='5e6'/></drake:proximity_properties></collision>";
    let links = [
        sdf(&format!(
            "<!-- a -- b --><link name='l'><inertial><mass>\n2\n</mass></inertial>{}</link>",
            BALL.replace("</collision>", tags)
        )),
        urdf(&format!(
            "<!---- a ----><link name='l'>{INERTIAL}<collision><geometry><sphere radius=' .1 '/></geometry>{tags}</link>"
        )),
    ];
    for (name, text) in ["m.sdf", "M.URDF"].into_iter().zip(links) {
        let scene = load(&[(name, &format!("\u{feff}{}", text.replace('\n', "\r\n")))]).0.unwrap();
        let values = [
            "mass",
            "shape.radius",
            "contact.friction",
            "contact.static_friction",
            "contact.modulus",
        ];
        assert_eq!(
            values.map(|key| scene.get(&format!("l.{key}")).unwrap()),
            [2.0, 0.1, 0.7, 0.7, 5e6],
            "{name}"
        );
        assert_eq!(scene.bodies[0].contact.model, Some(ContactModel::Hydroelastic));
        assert_eq!(scene.build().unwrap().warnings(), [""; 0]);
    }
}

#[test]
fn poses_follow_frames_in_any_order() {
    let model = sdf(&format!(
        "<pose>0 0 5 0 0 0</pose><link name='b'><pose relative_to='tip'>1 0 0 0 0 0</pose>{BALL}</link>\
         <frame name='tip' attached_to='a'><pose>2 0 0 0 0 0</pose></frame>\
         <link name='a'><pose degrees='true'>1 0 0 0 0 90</pose>{BALL}</link>\
         <model name='inner'><pose relative_to='b' rotation_format='quat_xyzw'>0 0 1 0 0 1 0</pose>\
         <link name='c'><pose>1 0 0 0 0 0</pose>{BALL}</link></model>"
    ));
    let (scene, folder) = load(&[("m.sdf", &model)]);
    for (body, position) in [("a", [1.0, 0.0, 5.0]), ("b", [1.0, 3.0, 5.0]), ("c", [1.0, 2.0, 6.0])]
    {
        assert_at(scene.as_ref().unwrap(), body, position);
    }
    let mut include = Include::new(folder.path().join("m.sdf")).position([0.0; 3]);
    (include.frame, include.prefix) = (Some("tip".into()), "left_".into());
    let mut scene = Scene::new(1.0);
    scene.include(&include).unwrap();
    assert_at(&scene, "left_a", [-2.0, 0.0, 0.0]);
    refusal(scene.include(&include), &["left_b", "prefix"]);
}

#[test]
fn meshes_are_found_by_package_and_model_names_and_scaled() {
    let link = |uri: &str, scale: &str| {
        format!(
            "<link name='l'><inertial auto='true'/><collision name='c'><geometry><mesh><uri>{uri}</uri><scale>{scale}</scale></mesh></geometry></collision>\
            <visual name='v'><geometry><mesh><uri>look.dae</uri></mesh></geometry></visual></link>"
        )
    };
    let cases = [
        ("package://kit/meshes/c.obj", "0.1 0.1 0.1", 1.0),
        ("model://kit/meshes/c.obj", "0.1 0.2 -0.3", 6.0),
        ("../meshes/c.obj", "0.2", 8.0),
    ];
    for (uri, scale, sixths) in cases {
        let (scene, _folder) =
            load(&[("kit/sdf/m.sdf", &sdf(&link(uri, scale))), ("kit/meshes/c.obj", CORNER)]);
        let scene = scene.unwrap();
        close(scene.get("l.mass").unwrap(), sixths / 6.0, 1e-12);
        assert!(scene.build().unwrap().warnings()[0].contains("m.sdf:2: a visual is not drawn"));
    }
    refusal(
        load(&[("m.sdf", &sdf(&link("package://kit/c.obj", "1")))]).0,
        &["m.sdf:2", "package://kit/c.obj", "packages"],
    );
    refusal(load(&[("m.sdf", &sdf(&link("part.STEP", "1")))]).0, &["m.sdf:2", "tessellate"]);
}

#[test]
fn a_link_stands_on_its_several_collisions_under_its_own_centre_of_mass() {
    let feet = [[-0.2, -0.1], [-0.2, 0.1], [0.2, 0.0]].map(|[x, y]| {
        let friction = if x > 0.0 { "<drake:proximity_properties><drake:mu_dynamic value='0.9'/></drake:proximity_properties>" } else { "" };
        format!("<collision><origin xyz='{x} {y} 0'/><geometry><sphere radius='0.05'/></geometry>{friction}</collision>")
    });
    let model = urdf(&format!(
        "<link name='l'>{}{}</link>",
        INERTIAL.replace("<mass", "<origin xyz='0.1 0 0'/><mass"),
        feet.concat()
    ));
    let scene = "[[body]]\nname = 'floor'\nkind = 'static'\nshape = { type = 'plane' }\n[[include]]\nfile = 'r.urdf'\nposition = [0, 0, 0.05]";
    let simulation = run(&load(&[("s.toml", scene), ("r.urdf", &model)]).0.unwrap());
    // By the lever rule.
    close(simulation.bodies()[1].contact_force.z, 0.25 * 2.0 * G, 1e-3);
    close(simulation.bodies()[2].contact_force.z, 0.75 * 2.0 * G, 1e-3);
}

#[test]
fn an_inertia_in_a_turned_frame_is_turned() {
    let inertial = "<inertial><origin rpy='0 0 0.7853981633974483'/><mass value='1'/><inertia ixx='1' iyy='3' izz='3'/></inertial>";
    let (scene, _folder) = load(&[("r.urdf", &urdf(&format!("<link name='l'>{inertial}</link>")))]);
    let mut scene = scene.unwrap();
    // Along the axis of least inertia.
    scene.set_text("l.torque", "[1, 1, 0]").unwrap();
    assert!((run(&scene).bodies()[0].angular_velocity - Vec3::new(1.0, 1.0, 0.0)).norm() < 1e-6);
}

#[test]
fn a_slider_keeps_its_start_limits_and_dry_friction() {
    let model = urdf(&format!(
        "<link name='base'/><link name='car'>{INERTIAL}</link><link name='tool'/>\
         <joint name='rail' type='prismatic'><parent link='base'/><child link='car'/><origin xyz='0 0 1'/><axis xyz='0 0 -1'/>\
         <limit lower='0.1' upper='3' effort='1' velocity='1'/><dynamics friction='15'/></joint>\
         <joint name='mount' type='fixed'><parent link='car'/><child link='tool'/><origin xyz='0.3 0 0'/></joint>"
    ));
    let scene = |more: &str| {
        load(&[
            ("s.toml", &format!("{more}\n[[include]]\nfile = 'r.urdf'\nfixed = true")),
            ("r.urdf", &model),
        ])
        .0
        .unwrap()
    };
    let mut metric = scene("");
    assert_at(&metric, "car", [0.0, 0.0, 0.9]);
    let travel = |scene: &Scene| run(scene).joint(scene.joint("rail").unwrap()).coordinates[0];
    close(travel(&metric), 0.1 + 0.5 * (G - 7.5), 1e-3);
    close(
        travel(&scene("[units]\nlength = 'mm'\nmass = 'g'")),
        1e3 * (0.1 + 0.5 * (G - 7.5)),
        1e-3,
    );
    close(
        run_with(&metric, &["rail.friction"])
            .joint_sensitivity(metric.joint("rail").unwrap(), "rail.friction")
            .unwrap()
            .coordinates[0],
        -0.25,
        1e-2,
    );
    let start = metric.simulate().unwrap();
    assert!(
        (start.marker(start.model().marker("tool").unwrap()).position - Vec3::new(0.3, 0.0, 0.9))
            .norm()
            < 1e-12
    );
    for (friction, end) in [(25.0, 0.1), (1.0, 3.0)] {
        metric.set("rail.friction", friction).unwrap();
        close(travel(&metric), end, 1e-4);
    }
}

#[test]
fn what_would_change_the_physics_is_named() {
    let joint = "<joint name='j' type='revolute'><parent link='world'/><child link='l'/>\n<mimic joint='k'/></joint>";
    let model = urdf(&format!(
        "<link name='l'>{INERTIAL}</link>{joint}\n<gazebo><plugin name='buoyancy'/></gazebo>"
    ));
    let warnings = load(&[("r.urdf", &model)]).0.unwrap().build().unwrap().warnings().join("\n");
    assert!(
        ["r.urdf:3: <mimic>", "r.urdf:4: <plugin>"].iter().all(|part| warnings.contains(part)),
        "{warnings}"
    );
}

#[test]
fn bad_models_are_refused_with_the_line() {
    let link = format!("<link name='l'>{BALL}</link>");
    let cases: [(String, &[&str]); 9] = [
        (sdf(&link)[..90].into(), &["m.sdf:2"]),
        (sdf(&link.replace("0.1", "0,1")), &["m.sdf:2", "`0,1`"]),
        (sdf(&link.replace("0.1", "-1")), &["m.sdf:2", "positive"]),
        (sdf(&link.replace("0.1", "${r}")), &["m.sdf:2", "xacro"]),
        (sdf(&link.replace("sphere", "heightmap")), &["m.sdf:2", "<heightmap>"]),
        (sdf(&link.replace("<coll", "<pose relative_to='l'/><coll")), &["m.sdf:2", "`l`"]),
        (
            sdf(&format!(
                "{link}\n<joint name='j' type='screw'><parent>world</parent><child>l</child></joint>"
            )),
            &["m.sdf:3", "screw"],
        ),
        (sdf("<include><uri>m.sdf</uri></include>"), &["include itself"]),
        ("<a>".repeat(100_000), &["m.sdf:1", "nested"]),
    ];
    for (text, parts) in cases {
        refusal(load(&[("m.sdf", &text)]).0.and_then(|scene| scene.build()), parts);
    }
}

#[test]
fn a_scene_with_a_model_is_saved_whole() {
    let (mut scene, elsewhere) =
        (Scene::load(example("models.toml")).unwrap(), tempfile::tempdir().unwrap());
    scene.set("tin.contact.friction", 0.25).unwrap();
    for name in ["s.toml", "s.json"] {
        scene.save(elsewhere.path().join(name)).unwrap();
        assert_eq!(Scene::load(elsewhere.path().join(name)).unwrap().bodies, scene.bodies);
    }
}

#[test]
fn a_link_without_gravity_floats_whatever_its_mass() {
    let (scene, _folder) =
        load(&[("m.sdf", &sdf(&format!("<link name='l'><gravity>false</gravity>{BALL}</link>")))]);
    let mut scene = scene.unwrap();
    scene.set("l.mass", 3.0).unwrap();
    scene.set("simulation.gravity.z", -2.0).unwrap();
    let simulation = run_with(&scene, &["l.mass"]);
    assert!(
        simulation.bodies()[0].position.norm()
            + simulation.sensitivities("l.mass").unwrap()[0].position.norm()
            < 1e-12
    );
}

#[test]
fn links_pass_through_what_is_welded_to_their_parent_and_through_inner_models() {
    let link = |name: &str| format!("<link name='{name}'>{INERTIAL}{BALL}</link>");
    let joint = |kind: &str, child: &str| {
        format!(
            "<joint name='to_{child}' type='{kind}'><parent link='base'/><child link='{child}'/></joint>"
        )
    };
    let arm = urdf(
        &[
            "<link name='base'/>".into(),
            link("shell"),
            link("arm"),
            joint("fixed", "shell"),
            joint("continuous", "arm"),
        ]
        .concat(),
    );
    let nested = sdf(&format!("{}<model name='inner'>{}</model>", link("a"), link("b")));
    for (name, model) in [("r.urdf", arm), ("m.sdf", nested)] {
        let (scene, _folder) = load(&[
            ("s.toml", &format!("[[include]]\nfile = '{name}'\nfixed = {}", name == "r.urdf")),
            (name, &model),
        ]);
        assert_eq!(scene.unwrap().simulate().unwrap().contacts(), [], "{name}");
    }
}

#[test]
fn a_box_on_gazebos_ground_slides_by_its_own_friction_with_its_shapes_inertia() {
    let collision = "<collision name='c'><geometry><box><size>0.2 0.2 0.1</size></box></geometry>\
        <surface><friction><ode><mu>0.1</mu></ode></friction></surface></collision>";
    let world = format!(
        "<sdf version='1.9'><world name='w'><include><uri>model://ground_plane</uri></include><model name='m'><pose>0 0 0.05 0 0 0</pose>\
         <link name='box'><inertial auto='true'><mass>6</mass></inertial>{collision}</link></model></world></sdf>"
    );
    let mut scene = load(&[("w.world", &world)]).0.unwrap();
    close(scene.get("box.inertia.z").unwrap(), 6.0 * 0.08 / 12.0, 1e-12);
    scene.set("box.velocity.x", 2.0).unwrap();
    close(run(&scene).body(scene.body("box").unwrap()).velocity.x, 2.0 - 0.1 * G, 1e-3);
}
