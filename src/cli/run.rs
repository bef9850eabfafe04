use std::time::Instant;

use crate::Result;
use crate::check::{Finding, Kind};
use crate::report::{
    EnergyTable, PatchTable, Playback, Recorder, StressTable, Summary, Trajectory, VtkSeries,
    record,
};

use super::arguments::Run;
use super::interrupt::interrupted;
use super::output::{Progress, print, tell};

fn recorder(one: &mut Option<impl Recorder>) -> Option<&mut dyn Recorder> {
    one.as_mut().map(|one| one as _)
}

pub fn run(Run { wrt, csv, energy, patches, stress, html, vtk, common }: &Run) -> Result<()> {
    let (started, scene) = (Instant::now(), common.start()?);
    common
        .check_outputs([csv, energy, patches, stress, html].into_iter().flatten(), scene.files())?;
    let mut simulation = scene.simulate_with(wrt)?;
    let setup_seconds = started.elapsed().as_secs_f64();
    simulation.model().warnings().iter().for_each(|warning| tell("warning", warning));
    Finding::overlaps(&simulation).iter().for_each(|overlap| tell("warning", &overlap.text));
    let mut table = csv.as_deref().map(|path| Trajectory::create(path, &simulation)).transpose()?;
    let mut ledger = energy.as_deref().map(EnergyTable::create).transpose()?;
    let patches = patches.as_deref().map(PatchTable::create).transpose()?;
    let stresses = stress.as_deref().map(StressTable::create).transpose()?;
    let mut playback = html.as_ref().map(|_| Playback::new(&scene, &simulation)).transpose()?;
    let mut series =
        vtk.as_deref().map(|folder| VtkSeries::create(folder, &scene, &simulation)).transpose()?;

    let (progress, duration) = (Progress::bar(), simulation.model().duration());
    let recorders = [
        recorder(&mut table),
        recorder(&mut ledger),
        recorder(&mut playback),
        recorder(&mut series),
    ];
    let outcome = record(
        &mut simulation,
        &mut Vec::from_iter(recorders.into_iter().flatten()),
        |simulation| {
            progress.report(simulation.time() / duration, || {
                format!("t = {:.3} {}", simulation.time(), scene.units.time.symbol())
            });
            !interrupted()
        },
    );
    drop(progress);

    // A run that failed still gives all that it computed.
    let page = playback
        .map(|playback| playback.page(&common.title(), &simulation, outcome.as_ref().err()));
    let written = table
        .map_or(Ok(()), Trajectory::finish)
        .and(ledger.map_or(Ok(()), EnergyTable::finish))
        .and(patches.map_or(Ok(()), |table| table.finish(&simulation)))
        .and(stresses.map_or(Ok(()), |table| table.finish(&simulation)))
        .and(page.zip(html.as_deref()).map_or(Ok(()), |(page, path)| page.write(path)))
        .and(series.map_or(Ok(()), |series| series.finish(&simulation)));
    let summary = Summary::new(&simulation, setup_seconds);
    let printed = print(common.json, &summary, || summary.to_string());
    let findings = Finding::of_run(&scene, &simulation);
    for finding in findings.iter().flatten() {
        tell(if finding.kind == Kind::CoarseStep { "note" } else { "warning" }, &finding.text);
    }
    outcome.and(written).and(printed).and(findings.map(drop))
}
