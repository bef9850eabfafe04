use osculate::Result;
use osculate::calibrate::{self, Calibration, Fitted, ImpactTarget};
use osculate::formats::{Recording, WholeFile};
use osculate::report::rounded;

use crate::arguments::{Calibrate, Evaluate};
use crate::output::{Progress, print};

pub fn calibrate(arguments: &Calibrate) -> Result<()> {
    let Calibrate { fit, body, restitution, contact_time, peak_depth, data, out, common } =
        arguments;
    let scene = common.start()?;
    // A file that cannot be written is better found before the work than after it.
    out.as_deref().map(WholeFile::create).transpose()?;
    let progress = Progress::spinner();
    let calibration =
        fit.iter().cloned().fold(Calibration::new(&scene, scene.body(body)?), Calibration::fit);
    let calibration = calibration.on_progress(move |rollouts, cost| {
        progress.report(0.0, || format!("{rollouts} rollouts, cost {}", rounded(cost)));
    });
    let fitted = if data.is_empty() {
        calibration.to_impact(ImpactTarget {
            restitutions: restitution.clone(),
            contact_time: *contact_time,
            peak_depth: *peak_depth,
        })
    } else {
        calibration.to_recordings(&Recording::read_all_in(data, body, scene.units)?)
    }?;
    drop(calibration);

    print(common.json, &fitted, || describe(&fitted))?;
    if fitted.stalled {
        eprintln!(
            "warning: the fit stalled on a rugged cost, far from a minimum; try another start, or shorter recordings"
        );
    }
    if fitted.scene.simulation.time_step != scene.simulation.time_step {
        eprintln!(
            "note: fixed steps damp an impact, so the fit and the fitted scene leave out `time_step`"
        );
    }
    out.as_ref().map_or(Ok(()), |path| fitted.scene.save(path))
}

fn describe(fitted: &Fitted) -> String {
    let mut lines = Vec::new();
    for (path, value) in &fitted.parameters {
        let error = fitted.standard_errors[path]
            .map_or_else(String::new, |error| format!(" ± {error:.1e}"));
        lines.push(format!("{path} = {}{error}", rounded(*value)));
    }
    if let Some(restitution) = &fitted.restitution {
        let values: Vec<_> =
            restitution.as_slice().iter().map(|value| format!("{value:.4}")).collect();
        lines.push(format!("restitution: {}", values.join(", ")));
    }
    lines.push(format!(
        "cost {:.3e}; rollouts {}; {:.3} s\n",
        fitted.cost, fitted.rollouts, fitted.seconds
    ));
    lines.join("\n")
}

pub fn evaluate(Evaluate { body, data, common }: &Evaluate) -> Result<()> {
    let scene = common.start()?;
    let errors = calibrate::evaluate(
        &scene,
        scene.body(body)?,
        &Recording::read_all_in(data, body, scene.units)?,
    )?;
    print(common.json, &errors, || {
        let shown = |error: Option<f64>, unit| {
            error.map_or("not recorded".into(), |error| format!("{} {unit}", rounded(error)))
        };
        format!(
            "position error: {}\nrotation error: {}\n",
            shown(errors.position_error, scene.units.length.symbol()),
            shown(errors.rotation_error, "rad")
        )
    })
}
