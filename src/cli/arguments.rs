use std::path::PathBuf;

use super::output::check_outputs;
use crate::batch::Axis;
use crate::calibrate::{Fit, Restitution};
use crate::{Error, Result, Scene, Vec3};
use clap::{Args, Parser, Subcommand};

/// A differentiable contact simulator
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 done, 1 the work failed, 2 bad input.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Simulate a scene, with sensitivities if asked
    Run(Run),
    /// Move a body along a line, and list its contact energy and force
    Probe(Probe),
    /// Fit scene values to recordings, force curves or restitutions
    Calibrate(Calibrate),
    /// Measure a scene's errors against recordings
    Evaluate(Evaluate),
    /// Run a scene with every combination of some values
    Sweep(Sweep),
    /// Look a mesh or a scene over for defects and slips
    #[command(mut_arg("scene", |arg| arg.value_name("FILE").help("A mesh, a scene, or an SDFormat or URDF model")))]
    Check(Check),
    /// Print the JSON Schema of scene files, for editors
    Schema,
}

#[derive(Args)]
pub struct Common {
    /// The scene file, in TOML or JSON, or an SDFormat or URDF model
    pub scene: PathBuf,
    /// Change a value of the scene, as in contact.friction=0.3; `default` unsets it
    #[arg(long, value_name = "PATH=VALUE", help_heading = "Common options")]
    set: Vec<String>,
    /// The most threads to use [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Common options")]
    threads: Option<u16>,
    /// Print JSON alone on standard output
    #[arg(long, help_heading = "Common options")]
    pub json: bool,
}

impl Common {
    /// As [`check_outputs`], with the scene's own file among the inputs.
    pub fn check_outputs<'a>(
        &self,
        outputs: impl IntoIterator<Item = &'a PathBuf>,
        inputs: impl IntoIterator<Item = PathBuf>,
    ) -> Result<()> {
        check_outputs(outputs, inputs.into_iter().chain([self.scene.clone()]))
    }

    /// What a page is called.
    pub fn title(&self) -> String {
        self.scene.file_name().unwrap_or_default().display().to_string()
    }

    /// Sets up the threads for a lone mesh.
    pub fn start_for_mesh(&self) -> Result<()> {
        match self.set.first() {
            Some(setting) => {
                Err(Error::Input(format!("--set {setting}: a mesh has no values to set")))
            }
            None => self.start_threads(),
        }
    }

    fn start_threads(&self) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from));
        pool.use_current_thread()
            .build_global()
            .map_err(|error| Error::Input(format!("--threads: {error}")))
    }

    /// Sets up the threads, and reads the scene with its changes.
    pub fn start(&self) -> Result<Scene> {
        self.start_threads()?;
        let mut scene = Scene::load(&self.scene)?;
        for setting in &self.set {
            let missing = || Error::Input(format!("--set {setting}: expected PATH=VALUE"));
            let (path, value) = setting.split_once('=').ok_or_else(missing)?;
            scene.set_text(path.trim(), value)?;
        }
        Ok(scene)
    }
}

#[derive(Args)]
pub struct Run {
    /// Also give the sensitivities to this value, as in ball.velocity.x
    #[arg(long, value_name = "PATH")]
    pub wrt: Vec<String>,
    /// Write the trajectory
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Write the energy ledger over time, as CSV
    #[arg(long, value_name = "FILE")]
    pub energy: Option<PathBuf>,
    /// Write the hydroelastic patches at the end, with their pressure and slip, as CSV
    #[arg(long, value_name = "FILE")]
    pub patches: Option<PathBuf>,
    /// Write the stress in each element of the soft bodies at the end, as CSV
    #[arg(long, value_name = "FILE")]
    pub stress: Option<PathBuf>,
    /// Write a page that plays the run back
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write a time series for ParaView, which opens its run.pvd
    #[arg(long, value_name = "DIR")]
    pub vtk: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Probe {
    /// The body to move
    #[arg(long, value_name = "NAME")]
    pub body: String,
    /// Its first position; X,Y in the plane
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    pub from: Vec3,
    /// Its last position
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    pub to: Vec3,
    /// How many positions, evenly spaced
    #[arg(long, value_name = "N", default_value_t = 21, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub samples: u32,
    /// Write the table
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Write a page with the energy over the signed distance
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("target").required(true).multiple(true).args(["restitution", "bounces", "data"]))]
pub struct Calibrate {
    /// A value to fit, and optionally its range; A,B are paths with one value
    #[arg(long, value_name = "PATH[=LOW..HIGH]", required = true, value_parser = str::parse::<Fit>)]
    pub fit: Vec<Fit>,
    /// The body that bounces, that presses, or whose columns have no name [default: the only one that can be]
    #[arg(long, value_name = "NAME")]
    pub body: Option<String>,
    /// The restitution to reach: in the body's first impact, or head-on at SPEED
    #[arg(long, value_name = "E[@SPEED]", allow_hyphen_values = true)]
    pub restitution: Vec<Restitution>,
    /// The height of a drop, and then of each rebound
    #[arg(long, value_name = "H0,H1,..", value_parser = numbers)]
    pub bounces: Vec<std::vec::Vec<f64>>,
    /// The duration of the first restitution's impact
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    pub contact_time: Option<f64>,
    /// Its deepest overlap
    #[arg(long, value_name = "M", allow_hyphen_values = true)]
    pub peak_depth: Option<f64>,
    /// CSV recordings or force curves, or folders of them
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub data: Vec<PathBuf>,
    /// Recordings to test the fit on [default: every fifth, which is fitted last]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub hold_out: Vec<PathBuf>,
    /// Another scene that shares the fitted values, and a file or a folder of its data
    #[arg(long, value_name = "SCENE=FILE", value_parser = scene_and_data)]
    pub also: Vec<[PathBuf; 2]>,
    /// Fit to positions and orientations alone; other columns still give the start state
    #[arg(long)]
    pub pose_only: bool,
    /// The most starts to try, the scene's own values included
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub starts: u16,
    /// Write the scene with the fitted values
    #[arg(long, value_name = "FITTED.toml")]
    pub out: Option<PathBuf>,
    /// Write a page with measured against fitted motion
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Evaluate {
    /// The body whose errors are given [default: all that were recorded]
    #[arg(long, value_name = "NAME")]
    pub body: Option<String>,
    /// CSV recordings or force curves, or folders of them
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    pub data: Vec<PathBuf>,
    /// Estimate each start state where it is noisy or missing, as a fit does
    #[arg(long)]
    pub estimate_start: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("axes").required(true).multiple(true).args(["vary", "cases"]))]
pub struct Sweep {
    /// A path and its values: V1,V2,.. or LOW..HIGH:COUNT, with :log for even ratios
    #[arg(long, value_name = "PATH=VALUES")]
    pub vary: Vec<Axis>,
    /// A CSV file with a path over each column and a case in each row
    #[arg(long, value_name = "FILE")]
    pub cases: Option<PathBuf>,
    /// Also give the sensitivities to this value
    #[arg(long, value_name = "PATH")]
    pub wrt: Vec<String>,
    /// Write the rows here, and not to standard output
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Check {
    /// Write the mesh without T-junctions, small holes, flat faces or mixed winding
    #[arg(long, value_name = "OUT")]
    pub fix: Option<PathBuf>,
    /// Write a page that marks each finding
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

fn scene_and_data(text: &str) -> Result<[PathBuf; 2], &'static str> {
    text.split_once('=')
        .map(|(scene, data)| [scene.into(), data.into()])
        .ok_or("expected SCENE=FILE")
}

fn numbers(text: &str) -> Result<Vec<f64>, &'static str> {
    text.split(',')
        .map(|part| part.trim().parse().map_err(|_| "expected numbers parted by commas"))
        .collect()
}

fn point(text: &str) -> Result<Vec3, &'static str> {
    match numbers(text)?[..] {
        [x, y] => Ok([x, y].into()),
        [x, y, z] => Ok([x, y, z].into()),
        _ => Err("expected two or three numbers parted by commas"),
    }
}
