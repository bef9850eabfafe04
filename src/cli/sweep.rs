use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use crate::batch::{Axis, Batch, Sweep};
use crate::report::{SweepRow, SweepTable, Trajectory};
use crate::{Error, Result};
use serde_json::{Map, Value, json};

use super::arguments;
use super::interrupt::interrupted;
use super::output::{Progress, tell, write};

pub fn sweep(arguments::Sweep { vary, cases, wrt, csv, common }: &arguments::Sweep) -> Result<()> {
    let (started, scene) = (Instant::now(), common.start()?);
    common.check_outputs(csv, scene.files().chain(cases.clone()))?;
    let listed = cases.as_deref().map(|file| Axis::read(file, &scene)).transpose()?;
    let sweep = Sweep::new(listed.into_iter().chain(vary.iter().cloned()))?;
    let batch = Batch::with_sensitivities(&scene, wrt)?.until(interrupted);
    // A wrong path is wrong in every case, and is found before any work.
    let mut starts = sweep.cases().take(100).map(|case| batch.simulate(&case));
    let first = starts.next().unwrap_or_else(|| scene.simulate());
    let first = first.or_else(|error| starts.find_map(Result::ok).ok_or(error))?;
    first.model().warnings().iter().for_each(|warning| tell("warning", warning));
    let (header, columns) = (SweepRow::header(sweep.paths(), &first), Trajectory::header(&first));
    let mut table = (csv.is_some() || !common.json)
        .then(|| SweepTable::create(csv.as_deref(), &header))
        .transpose()?;
    let streams_json = table.is_none();
    write(if streams_json { "{\"rows\": [" } else { "" })?;

    let (progress, done) = (Progress::bar(), AtomicUsize::new(0));
    let (mut rows, mut failed, mut first_failure) = (0, 0, None);
    let outcome = batch.run(
        sweep.cases(),
        |_, mut simulation| {
            Trajectory::check_header(&simulation, &columns)?;
            let error = simulation.run_while(|_| !interrupted()).err();
            if error.is_none() && !simulation.is_finished() {
                return Err(Error::Interrupted);
            }
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            progress.report(done as f64 / sweep.count() as f64, || {
                format!("{done} of {}", sweep.count())
            });
            Ok((SweepRow::numbers_of(&simulation)?, error))
        },
        |case, result| {
            let (numbers, error) = result.unwrap_or_else(|error| (Vec::new(), Some(error)));
            let row = SweepRow { values: sweep.values(case), numbers, error };
            match &mut table {
                Some(table) => table.add(&row)?,
                None => {
                    let cells: Map<_, _> =
                        header.iter().cloned().zip(row.cells(&header)?).collect();
                    write(&format!(
                        "{}\n{}",
                        if rows == 0 { "" } else { "," },
                        Value::from(cells)
                    ))?;
                }
            }
            (rows, failed) = (rows + 1, failed + usize::from(row.error.is_some()));
            first_failure = first_failure.take().or(row.error);
            Ok(())
        },
    );
    drop(progress);

    // A sweep that was stopped still gives the rows that it finished, if there are any.
    let written = table.filter(|_| rows > 0 || outcome.is_ok()).map_or(Ok(()), SweepTable::finish);
    let seconds = started.elapsed().as_secs_f64();
    let summary =
        json!({ "cases": sweep.count(), "rollouts": rows, "failed": failed, "seconds": seconds });
    match (common.json, csv) {
        (true, None) => write(&format!("\n], {}\n", &summary.to_string()[1..]))?,
        (true, Some(_)) => write(&format!("{summary:#}\n"))?,
        (false, Some(_)) => {
            write(&format!("Ran {rows} of {} cases in {seconds:.3} s.\n", sweep.count()))?
        }
        (false, None) => {}
    }
    let failure = first_failure.inspect(|_| {
        tell(
            "note",
            format!("{failed} of the cases failed, and the `error` column says why. The first:"),
        )
    });
    outcome.and(written).and(failure.map_or(Ok(()), Err))
}
