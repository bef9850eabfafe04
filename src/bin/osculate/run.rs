use std::time::Instant;

use osculate::report::{EnergyTable, PatchTable, StressTable, Summary, Trajectory, rounded};
use osculate::{Error, Result, Scene, Simulation};

use crate::arguments::Run;
use crate::interrupt::interrupted;
use crate::output::{Progress, print};

pub fn run(arguments: &Run) -> Result<()> {
    let started = Instant::now();
    let scene = arguments.common.start()?;
    let Run { csv, energy, patches, stress, common, .. } = arguments;
    common.check_tables(&[csv, energy, patches, stress], &[])?;
    let mut simulation = scene.simulate_with(&arguments.wrt)?;
    let setup_seconds = started.elapsed().as_secs_f64();
    simulation.model().warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    warn_of_overlap(&simulation);
    let mut table =
        arguments.csv.as_ref().map(|path| Trajectory::create(path, &simulation)).transpose()?;
    let mut ledger = arguments.energy.as_deref().map(EnergyTable::create).transpose()?;
    let patches = arguments.patches.as_deref().map(PatchTable::create).transpose()?;
    let stresses = arguments.stress.as_deref().map(StressTable::create).transpose()?;

    let (progress, duration) = (Progress::bar(), simulation.model().duration());
    let (mut outcome, mut batch) = (Ok(()), 1);
    while outcome.is_ok() {
        if simulation.is_output_time() {
            table.as_mut().map_or(Ok(()), |table| table.add(&simulation))?;
            ledger.as_mut().map_or(Ok(()), |ledger| ledger.add(&simulation))?;
        }
        if simulation.is_finished() {
            break;
        }
        if interrupted() {
            outcome = Err(Error::Interrupted);
            break;
        }
        // Steps run in batches of about 50 ms, so that reporting costs next to nothing.
        let (began, mut left) = (Instant::now(), batch);
        outcome = simulation.run_while(|simulation| {
            left -= 1;
            left > 0
                && !interrupted()
                && !((table.is_some() || ledger.is_some()) && simulation.is_output_time())
        });
        batch = ((0.05 * (batch - left) as f64 / began.elapsed().as_secs_f64()) as u64)
            .clamp(1, 8 * batch.min(1 << 20));
        progress.report(simulation.time() / duration, || {
            format!("t = {:.3} {}", simulation.time(), scene.units.time.symbol())
        });
    }
    drop(progress);

    // A run that failed still gives all that it computed.
    let written = table
        .map_or(Ok(()), Trajectory::finish)
        .and(ledger.map_or(Ok(()), EnergyTable::finish))
        .and(patches.map_or(Ok(()), |table| table.finish(&simulation)))
        .and(stresses.map_or(Ok(()), |table| table.finish(&simulation)));
    let summary = Summary::new(&simulation, setup_seconds);
    print(arguments.common.json, &summary, || summary.to_string())?;
    summary.advice().inspect(|advice| eprintln!("note: {advice}"));
    outcome.and(written).and(warn_of_chaos(&scene, &simulation))
}

fn warn_of_overlap(simulation: &Simulation) {
    let (model, length) = (simulation.model(), simulation.model().units().length);
    if let Some((depth, bodies)) = simulation.parted_at_start() {
        let [first, second] = bodies.map(|body| model.name(body));
        eprintln!(
            "warning: `{first}` starts {} {} inside `{second}`, and is moved clear",
            rounded(depth),
            length.symbol()
        );
    }
    let overlaps: Vec<_> = simulation
        .contacts()
        .into_iter()
        .filter(|contact| contact.penetration > 1e-9 * length.in_si_unit())
        .collect();
    let Some(deepest) = overlaps.iter().max_by(|a, b| a.penetration.total_cmp(&b.penetration))
    else {
        return;
    };
    let [first, second] = deepest.bodies.map(|body| model.name(body));
    let others = if overlaps.len() > 1 {
        format!(", the deepest of {} pairs", overlaps.len())
    } else {
        String::new()
    };
    eprintln!(
        "warning: `{first}` starts {} {} inside `{second}`{others}",
        rounded(deepest.penetration),
        length.symbol()
    );
}

/// Warns where 1 % of a value would, by its sensitivity, move a body farther than any has moved.
fn warn_of_chaos(scene: &Scene, simulation: &Simulation) -> Result<()> {
    let model = simulation.model();
    let moved = model.bodies().map(|body| simulation.max_displacement(body)).fold(0.0, f64::max);
    for path in model.wrt() {
        // A coordinate's size says nothing of its scale, so it counts as no more than the motion.
        let value = scene.get(path)?.abs().min(if path.contains(".position.") {
            moved
        } else {
            f64::INFINITY
        });
        let steepest = simulation
            .sensitivities(path)?
            .iter()
            .map(|slope| slope.position.max_abs())
            .fold(0.0, f64::max);
        if 0.01 * value * steepest > moved
            && moved > 1e-3 * scene.units.length.in_si_unit()
            && !path.contains(".shape")
        {
            eprintln!(
                "warning: the motion is chaotic: its sensitivity to `{path}` holds for tiny changes alone"
            );
        }
    }
    Ok(())
}
