//! The `osculate` command, run as a user runs it.

use std::process::Command;

use serde_json::Value;

use crate::common::*;

/// A folder to run commands in.
struct Shell(tempfile::TempDir);

impl Shell {
    /// With the example scenes in it.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for name in
            ["ball.toml", "toss.toml", "dent.toml", "block-on-plate.toml", "jelly-drop.toml"]
        {
            std::fs::copy(example(name), folder.path().join(name)).unwrap();
        }
        Self(folder)
    }

    /// The exit status, standard output and standard error.
    fn run(&self, arguments: &str) -> (i32, String, String) {
        let output = Command::new(env!("CARGO_BIN_EXE_osculate"))
            .current_dir(&self.0)
            .args(arguments.split(' '))
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    fn json(&self, arguments: &str) -> Value {
        let (status, output, errors) = self.run(&format!("{arguments} --json"));
        assert_eq!(status, 0, "{errors}");
        serde_json::from_str(&output).unwrap()
    }

    fn rows(&self, name: &str) -> Vec<Vec<String>> {
        let text = std::fs::read_to_string(self.0.path().join(name)).unwrap();
        text.lines().map(|line| line.split(',').map(String::from).collect()).collect()
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn run_gives_the_summary_and_the_trajectory() {
    let shell = Shell::new();
    let summary = shell.json(
        "run toss.toml --set simulation.duration=2 --wrt cube.mass --csv out.csv --threads 1",
    );
    assert_eq!(
        (summary["steps"].as_u64(), summary["unconverged_steps"].as_u64()),
        (Some(2000), Some(0))
    );
    close(number(&summary["bodies"]["cube"]["contact_force"][2]), 0.37 * G, 1e-4);
    close(
        number(&summary["sensitivities"]["cube.mass"]["bodies"]["cube"]["contact_force"][2]),
        G,
        1e-3,
    );
    assert_eq!(summary["contacts"][0]["bodies"], serde_json::json!(["cube", "table"]));
    close(number(&summary["contacts"][0]["penetration"]), 0.37 * G / 4e5, 0.1);

    let rows = shell.rows("out.csv");
    assert_eq!(rows.len(), 2002);
    assert_eq!(
        (&*rows[0][1], &*rows[0][16], &*rows[0][17]),
        ("cube.x", "cube.fz", "d cube.x / d cube.mass")
    );
    assert_eq!(rows[2001][1].parse(), Ok(number(&summary["bodies"]["cube"]["position"][0])));
    assert!(shell.run("run toss.toml").1.contains("cube on table"));
}

#[test]
fn results_come_at_the_output_interval_under_either_stepping() {
    let shell = Shell::new();
    for step in ["default", "0.007"] {
        shell.json(&format!("run ball.toml --set simulation.duration=1.1 --set simulation.output_interval=0.25 --set simulation.time_step={step} --csv out.csv"));
        let times: Vec<_> =
            shell.rows("out.csv").into_iter().map(|mut row| row.remove(0)).collect();
        assert_eq!(times, ["time", "0.0", "0.25", "0.5", "0.75", "1.0", "1.1"]);
    }
}

#[test]
fn overlap_at_the_start_is_reported_with_a_warning() {
    let arguments = "run ball.toml --set simulation.duration=0 --set ball.position.z=0.019";
    let shell = Shell::new();
    close(number(&shell.json(arguments)["contacts"][0]["force"][2]), 1e3, 1e-9);
    assert!(shell.run(arguments).2.contains("`ball` starts 0.001 m inside `floor`"));
}

#[test]
fn a_name_stays_text_in_a_csv_and_reads_back() {
    let shell = Shell::new();
    shell.json("run ball.toml --set ball.name==1+1 --csv out.csv");
    assert_eq!(shell.rows("out.csv")[0][1], "'=1+1.x");
    assert!(
        number(
            &shell.json("evaluate ball.toml --set ball.name==1+1 --body =1+1 --data out.csv")["position_error"]
        ) < 1e-3
    );
}

#[test]
fn probe_lists_energies_and_forces() {
    let shell = Shell::new();
    shell.json("probe dent.toml --body ball --from 0,-0.2 --to 0,0.4 --samples 7 --csv out.csv");
    let rows = shell.rows("out.csv");
    assert_eq!(rows[0], ["x", "y", "z", "energy", "fx", "fy", "fz"]);
    close(rows[2][3].parse().unwrap(), 0.403068534, 1e-8);
}

#[test]
fn calibrate_writes_a_scene_that_evaluate_agrees_with() {
    let shell = Shell::new();
    let fit = shell
        .json("calibrate ball.toml --body ball --fit contact.dissipation=0..5 --restitution 0.8@1");
    close(number(&fit["parameters"]["contact.dissipation"]), 0.373146, 5e-3);
    close(number(&fit["restitution"]), 0.8, 1e-4);

    shell.json("run toss.toml --set contact.friction=0.3 --set simulation.output_interval=0.01 --csv toss.csv");
    let fit = shell
        .json("calibrate toss.toml --body cube --fit contact.friction --data . --out fitted.toml");
    close(number(&fit["parameters"]["contact.friction"]), 0.3, 1e-3);
    assert!(
        number(&shell.json("evaluate fitted.toml --body cube --data toss.csv")["position_error"])
            < 1e-4
    );
}

#[test]
fn a_sweep_has_a_row_for_each_case_and_keeps_going_after_a_failure() {
    let shell = Shell::new();
    std::fs::write(shell.0.path().join("cases.csv"), "ball.position.z;ball.mass\n2;1\n3,5;-1\n")
        .unwrap();
    let sweep = "sweep ball.toml --set simulation.duration=0.1 --vary ball.velocity.z=-1,2";
    let rows = &shell.json(sweep)["rows"];
    close(number(&rows[1]["ball.vz"]), 2.0 - 0.1 * G, 1e-9);

    let (status, _, errors) = shell.run(&format!("{sweep} --cases cases.csv --csv out.csv"));
    let rows = shell.rows("out.csv");
    assert!(status == 2 && errors.contains("2 of the cases failed") && rows.len() == 5, "{errors}");
    assert_eq!([&rows[0][6], &rows[3][0], &rows[3][6]], ["ball.z", "3.5", ""]);
    close(rows[1][6].parse().unwrap(), 1.9 - 0.005 * G, 1e-9);
}

#[test]
#[cfg(unix)]
fn an_interrupted_sweep_keeps_its_finished_rows() {
    let shell = Shell::new();
    let files = || {
        std::fs::read_dir(&shell.0)
            .unwrap()
            .flatten()
            .map(|file| file.metadata().unwrap().len())
            .sum::<u64>()
    };
    let (before, arguments) =
        (files(), "sweep toss.toml --vary contact.friction=0.1..1:100000000 --csv out.csv");
    let mut child = Command::new(env!("CARGO_BIN_EXE_osculate"))
        .current_dir(&shell.0)
        .args(arguments.split(' '))
        .spawn()
        .unwrap();
    while files() == before && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    let rows = shell.rows("out.csv");
    assert!(
        rows.len() > 10
            && rows[1..].iter().all(|row| row.len() == rows[0].len() && row[1] == "1.0")
    );
}

#[test]
fn several_scenes_are_fitted_and_written_with_their_comments() {
    let shell = Shell::new();
    shell.json("run toss.toml --set contact.friction=0.3 --set simulation.output_interval=0.01 --csv toss.csv");
    shell.json("calibrate ball.toml --restitution 0.1@1 --also toss.toml=toss.csv --fit cube.mass --fit contact.dissipation --fit contact.friction --pose-only --out fitted.toml");
    let written = shell.0.path().join("fitted.toss.toml");
    assert!(std::fs::read_to_string(&written).unwrap().starts_with("# A cube is thrown"));
    let scene = osculate::Scene::load(written).unwrap();
    close(scene.get("contact.friction").unwrap(), 0.3, 1e-2);
    close(scene.get("contact.dissipation").unwrap(), 9.998, 1e-2);
}

#[test]
fn the_patch_is_written_with_its_pressure() {
    let shell = Shell::new();
    shell.json("run block-on-plate.toml --set simulation.time_step=1e-3 --patches patch.csv");
    let table = std::fs::read_to_string(shell.0.path().join("patch.csv")).unwrap();
    assert!(table.starts_with("first,second,polygon,x,y,z,pressure,"));
    let pressures =
        table.lines().skip(1).map(|row| row.split(',').nth(6).unwrap().parse().unwrap());
    close(pressures.fold(0.0, f64::max), 9.81 / 0.02, 1e-3);
}

#[test]
fn the_stress_of_each_element_is_written() {
    let shell = Shell::new();
    let summary =
        shell.json("run jelly-drop.toml --set simulation.duration=0.15 --stress stress.csv");
    let table = std::fs::read_to_string(shell.0.path().join("stress.csv")).unwrap();
    let stresses: Vec<f64> =
        table.lines().skip(1).map(|row| row.rsplit(',').next().unwrap().parse().unwrap()).collect();
    assert_eq!(stresses.len(), 6 * 12 * 12 * 12);
    close(
        stresses.into_iter().fold(0.0, f64::max),
        number(&summary["bodies"]["jelly"]["von_mises_stress"]),
        1e-12,
    );
}

#[test]
fn the_exit_status_tells_bad_input_from_failed_work() {
    let shell = Shell::new();
    for (arguments, expected, cause) in [
        ("run gone.toml", 2, "gone.toml"),
        ("run ball.toml --csv ball.toml", 2, "is an input"),
        ("run ball.toml --csv same --energy same", 2, "two results"),
        ("calibrate ball.toml --fit ball.mass --data toss.toml --out toss.toml", 2, "is an input"),
        (
            "calibrate ball.toml --fit ball.mass --restitution 0.5 --also toss.toml=dent.toml --out toss.toml",
            2,
            "toss.toml is an input",
        ),
        ("sweep ball.toml --vary ball.velocity.x=1 --vary ball.velocity=[0,0,1]", 2, "twice"),
        ("run ball.toml --set ball.mass=-1", 2, "must be positive"),
        ("run ball.toml --wrt ball.mas", 2, "did you mean `ball.mass`"),
        ("run ball.toml --csv no/folder.csv", 2, "cannot be written"),
        ("probe ball.toml --body bal --from 0,0,0 --to 0,0,1", 2, "did you mean `ball`"),
        (
            "calibrate ball.toml --body ball --fit contact.dissipation --restitution 1.5",
            1,
            "out of reach",
        ),
    ] {
        let (status, output, errors) = shell.run(arguments);
        assert!(
            status == expected && output.is_empty() && errors.contains(cause),
            "{arguments}: {status}, {errors}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_old_files_as_they_were() {
    let shell = Shell::new();
    let arguments = "run toss.toml --csv out.csv --vtk series";
    shell.json(arguments);
    let files = || {
        let folders = [".", "series"].map(|name| shell.0.path().join(name).read_dir().unwrap());
        let paths = folders.into_iter().flatten().map(|file| file.unwrap().path());
        std::collections::BTreeMap::from_iter(
            paths.map(|path| (path.clone(), std::fs::read(path).ok())),
        )
    };
    let before = files();
    // There is room for a frame, but not for the list of frames or the table.
    let program = env!("CARGO_BIN_EXE_osculate");
    let script = format!(
        "trap '' XFSZ; ulimit -f 12; '{program}' {arguments} --set cube.velocity.x=3 --set simulation.output_interval=0.002"
    );
    for script in [script.replace("--csv out.csv", ""), script.replace("--vtk series", "")] {
        let output =
            Command::new("sh").args(["-c", &script]).current_dir(&shell.0).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8(output.stderr).unwrap().contains("cannot be written"));
        assert!(files() == before);
    }
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let shell = Shell::new();
    let path = shell.0.path().join("private.csv");
    std::fs::write(&path, "").unwrap();
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).unwrap();
    shell.json("run toss.toml --csv private.csv");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn check_fails_on_a_defective_mesh_and_fix_mends_it() {
    let shell = Shell::new();
    let cup = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";
    std::fs::write(shell.0.path().join("cup.obj"), cup).unwrap();
    let (status, output, _) = shell.run("check cup.obj --json");
    let defect = &serde_json::from_str::<Value>(&output).unwrap()["defects"][0];
    assert_eq!((status, &defect["kind"], &defect["count"]), (1, &"open-edge".into(), &3.into()));
    assert_eq!(
        shell.json("check cup.obj --fix whole.ply")["fixed"]["defects"],
        serde_json::json!([])
    );
    close(number(&shell.json("check whole.ply")["volume"]), 1.0 / 6.0, 1e-12);
    for (arguments, cause) in [
        ("cup.obj --fix cup.obj", "is an input"),
        ("ball.toml --fix b.obj", "mends a mesh"),
        ("a.step", "tessellate"),
    ] {
        let (status, _, errors) = shell.run(&format!("check {arguments}"));
        assert!(status == 2 && errors.contains(cause), "{errors}");
    }
}

#[test]
fn the_contact_summary_has_the_time_in_touch_and_pages_change_no_result() {
    let (shell, arguments) = (
        Shell::new(),
        "run ball.toml --set simulation.duration=0.5 --set contact.dissipation=0 --set ball.mass=1",
    );
    let (plain, recorded) =
        (shell.json(arguments), shell.json(&format!("{arguments} --html b.html --vtk b")));
    assert_eq!(plain["bodies"], recorded["bodies"]);
    // One bounce lasts half a period of the spring.
    close(number(&plain["contacts"][0]["touch_time"]), std::f64::consts::PI / 1e3, 0.02);
    assert!(
        shell
            .run(arguments)
            .1
            .contains("computing (ms)   in touch (s)   deepest (m)   peak force (N)")
    );
}

#[test]
fn the_schema_in_the_manual_is_the_present_one() {
    assert!(
        Shell::new().run("schema").1 == include_str!("../../docs/scene.schema.json"),
        "run `osculate schema > docs/scene.schema.json`"
    );
}
