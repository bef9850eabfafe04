use std::path::{Path, PathBuf};

use crate::calibrate::{Calibration, Experiment, ImpactTarget, Restitution};
use crate::formats::{csv_files, has_ending};
use crate::report::{Page, rounded};
use crate::{Error, Result, Scene};

use super::arguments::{Calibrate, Evaluate};
use super::interrupt::interrupted;
use super::output::{Progress, check_outputs, print, tell};

/// The experiment of a scene, of the named body, with the recordings in `data`.
fn recorded<'a>(
    scene: &'a Scene,
    body: Option<&str>,
    data: &[PathBuf],
    pose_only: bool,
) -> Result<Experiment<'a>> {
    let body = body.map(|name| scene.body(name)).transpose()?;
    let experiment = body.into_iter().fold(Experiment::new(scene), Experiment::body);
    let measurements =
        experiment.read(data)?.into_iter().map(|one| if pose_only { one.pose_only() } else { one });
    Ok(experiment.measurements(measurements))
}

fn first_experiment<'a>(scene: &'a Scene, arguments: &Calibrate) -> Result<Experiment<'a>> {
    let Calibrate { body, data, hold_out, restitution, bounces, contact_time, peak_depth, .. } =
        arguments;
    let experiment = recorded(scene, body.as_deref(), data, arguments.pose_only)?;
    let (held_out, mut restitutions) = (experiment.read(hold_out)?, restitution.clone());
    for heights in bounces {
        restitutions.extend(Restitution::of_bounces(scene, heights)?);
    }
    let target =
        ImpactTarget { restitutions, contact_time: *contact_time, peak_depth: *peak_depth };
    Ok((target != ImpactTarget::default())
        .then_some(target)
        .into_iter()
        .fold(experiment.held_out(held_out), Experiment::impacts))
}

/// Where the fitted copy of a further scene goes: `fitted.press.toml` beside `fitted.toml`.
fn beside(out: &Path, scene: &Path) -> PathBuf {
    let [stem, ending] =
        [scene.file_stem(), out.extension()].map(|part| part.unwrap_or_default().to_string_lossy());
    out.with_extension(format!("{stem}.{ending}").trim_end_matches('.'))
}

pub fn calibrate(arguments: &Calibrate) -> Result<()> {
    let Calibrate { fit, body, also, starts, out, html, data, hold_out, common, .. } = arguments;
    let scene = common.start()?;
    let mut others = indexmap::IndexMap::<&Path, Vec<PathBuf>>::new();
    also.iter().for_each(|[scene, data]| others.entry(scene).or_default().push(data.clone()));
    let scenes = others.keys().map(Scene::load).collect::<Result<Vec<_>>>()?;
    let outs: Vec<_> = out
        .iter()
        .flat_map(|out| {
            [out.clone()].into_iter().chain(others.keys().map(|scene| beside(out, scene)))
        })
        .collect();
    if let Some(out) = outs.iter().find(|out| has_ending(out, "csv")) {
        return Err(Error::Input(format!(
            "--out {} would be a scene, not a recording; name it *.toml or *.json",
            out.display()
        )));
    }
    let recordings = Vec::from_iter(data.iter().chain(hold_out).chain(others.values().flatten()));
    let of_scenes = scenes.iter().chain([&scene]).flat_map(Scene::files);
    // A fitted scene may replace the one that it is of, and no other.
    let originals = [common.scene.as_path()].into_iter().chain(others.keys().copied());
    let is_replaced = |(index, scene): &(usize, &Path)| {
        outs.get(*index).is_some_and(|out| out.canonicalize().ok() == scene.canonicalize().ok())
    };
    let kept = originals.enumerate().filter(|scene| !is_replaced(scene)).map(|kept| kept.1.into());
    let inputs = csv_files(&recordings)?.into_iter().chain(of_scenes).chain(kept);
    check_outputs(outs.iter().chain(html), inputs)?;

    let mut calibration = fit
        .iter()
        .cloned()
        .fold(Calibration::of(first_experiment(&scene, arguments)?), Calibration::fit);
    for (scene, data) in scenes.iter().zip(others.values()) {
        calibration = calibration.and(recorded(
            scene,
            body.as_deref().filter(|name| scene.body(name).is_ok()),
            data,
            arguments.pose_only,
        )?);
    }
    let progress = Progress::spinner();
    let report = move |rollouts, cost| {
        progress.report(0.0, || format!("{rollouts} rollouts, cost {}", rounded(cost)))
    };
    let fitted =
        calibration.starts(usize::from(*starts)).until(interrupted).on_progress(report).run()?;

    let printed = print(common.json, &fitted, || fitted.to_string());
    fitted.notes.iter().filter(|_| common.json).for_each(|note| tell("note", note));
    if fitted.scene.simulation.time_step != scene.simulation.time_step {
        tell(
            "note",
            "fixed steps damp an impact, so the fit and the fitted scene leave out `time_step`",
        );
    }
    [&fitted.scene]
        .into_iter()
        .chain(&fitted.other_scenes)
        .zip(&outs)
        .try_for_each(|(scene, out)| scene.save(out))?;
    html.as_deref().map_or(Ok(()), |html| Page::of_fit(&common.title(), &fitted).write(html))?;
    if fitted.interrupted { Err(Error::Interrupted) } else { printed }
}

pub fn evaluate(Evaluate { body, data, estimate_start, common }: &Evaluate) -> Result<()> {
    let scene = common.start()?;
    let experiment = recorded(&scene, body.as_deref(), data, false)?;
    let errors = experiment.errors_until(*estimate_start, interrupted)?;
    print(common.json, &errors, || {
        errors
            .described(scene.units)
            .into_iter()
            .map(|(name, error)| format!("{name} error: {error}\n"))
            .collect()
    })
}
