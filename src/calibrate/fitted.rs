//! What a fit found, in numbers and in words.

use std::sync::atomic::Ordering;

use indexmap::IndexMap;
use serde::Serialize;

use super::comparison::Comparison;
use super::solve::{Coordinate, Problem, Solution, TrajectoryErrors, Uncertainty};
use crate::error::Result;
use crate::scene::{Numbers, Scene};

/// Values that are correlated more closely than this are named.
const CORRELATED: f64 = 0.95;

/// What a fit found. It serialises to the JSON of `calibrate --json`, and displays as its text.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Fitted {
    /// The value of each fitted path.
    pub parameters: IndexMap<String, f64>,
    /// Their standard errors. A value has none if it is undetermined or at a bound, or if no measurement is to spare.
    pub standard_errors: IndexMap<String, Option<f64>>,
    /// Their 95 % intervals, where they have standard errors.
    pub intervals: IndexMap<String, Option<[f64; 2]>>,
    /// Between the paths that have standard errors.
    pub correlations: IndexMap<String, IndexMap<String, f64>>,
    /// The paths that the data do not determine. Their values mean nothing alone.
    pub undetermined: Vec<String>,
    /// How far each determined value moves when the fit is repeated with steps of half the length.
    pub step_shifts: IndexMap<String, f64>,
    /// On the fitted recordings, from the start states that the fit used.
    pub errors: Option<TrajectoryErrors>,
    /// On recordings that the fit had not seen.
    pub held_out: Option<TrajectoryErrors>,
    /// What is left of each measured quantity.
    pub misfits: Vec<Misfit>,
    /// All that should be known before the values are trusted, in sentences.
    pub notes: Vec<String>,
    /// Half the sum of the squared residuals of the most direct kind, with angles times the radius of gyration.
    pub cost: f64,
    /// How many times a recording or an impact was simulated.
    pub rollouts: usize,
    /// The wall time.
    pub seconds: f64,
    /// The restitution reached at each target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restitution: Option<Numbers>,
    /// Whether the fit ended far from a minimum or from the data.
    pub stalled: bool,
    /// Whether it was stopped early. The values are then the best so far, and some of the rest is missing.
    pub interrupted: bool,
    /// The value that each path started from.
    #[serde(skip)]
    pub start: IndexMap<String, f64>,
    /// The rollouts so far and the cost, after each trial. It rises where the fit takes in more data or tries another start.
    #[serde(skip)]
    pub descent: Vec<(usize, f64)>,
    /// Measured against fitted values, of the impacts and of up to 25 fitted and 25 held-out recordings.
    #[serde(skip)]
    pub comparisons: Vec<Comparison>,
    /// The first experiment's scene with the fitted values, and with the stepping that they were fitted under.
    #[serde(skip)]
    pub scene: Scene,
    /// Likewise those of the others.
    #[serde(skip)]
    pub other_scenes: Vec<Scene>,
}

/// What is left of one measured quantity.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Misfit {
    /// The experiment, counted from 0.
    pub experiment: usize,
    /// Such as `cube.position`.
    pub quantity: String,
    /// The root mean square of a component of simulated less measured, without lone outliers.
    pub rms: f64,
    /// The part of that which differs from row to row. The rest is the model's error.
    pub noise: f64,
}

/// Each path of each coordinate, with what `value` gives for its index.
fn by_path<T: Clone>(
    problem: &Problem,
    value: impl Fn(usize, &Coordinate) -> Option<T>,
) -> IndexMap<String, T> {
    let values = problem
        .coordinates
        .iter()
        .enumerate()
        .filter_map(|(index, coordinate)| Some((coordinate, value(index, coordinate)?)));
    values
        .flat_map(|(coordinate, value)| {
            coordinate.paths.iter().map(move |path| (path.clone(), value.clone()))
        })
        .collect()
}

/// In words, a sum of coordinates that is determined although its terms are not.
fn combination(
    problem: &Problem,
    solution: &Solution,
    factors: &[(usize, f64)],
    error: f64,
) -> String {
    let coordinates =
        || factors.iter().map(|&(index, factor)| (&problem.coordinates[index], index, factor));
    if !coordinates().all(|term| term.0.is_logarithmic()) {
        let names: Vec<_> = coordinates().map(|term| format!("`{}`", term.0.name())).collect();
        return format!(
            "The data determine only a combination of {}; fix all but one of them.",
            names.join(" and ")
        );
    }
    let lead = coordinates()
        .map(|(coordinate, _, factor)| factor / coordinate.scale())
        .next()
        .unwrap_or(1.0);
    let (mut terms, mut product) = (Vec::new(), 1.0);
    for (coordinate, index, factor) in coordinates() {
        let power = (100.0 * factor / coordinate.scale() / lead).round() / 100.0;
        product *= coordinate.value_at(solution.point[index]).powf(power);
        terms.push(if power == 1.0 {
            coordinate.name()
        } else {
            format!("{}^{power}", coordinate.name())
        });
    }
    format!(
        "The data determine only `{}`, as {product:.3e} ± {:.1e}; fix all but one of its factors.",
        terms.join(" * "),
        product * error / lead.abs()
    )
}

impl Fitted {
    pub(super) fn set_values(&mut self, problem: &Problem, solution: &Solution) -> Result<()> {
        self.parameters =
            by_path(problem, |index, coordinate| Some(coordinate.value_at(solution.point[index])));
        for path in self.parameters.keys() {
            self.standard_errors.entry(path.clone()).or_default();
            self.intervals.entry(path.clone()).or_default();
        }
        (self.cost, self.rollouts) =
            (problem.plain_cost(solution), problem.rollouts.load(Ordering::Relaxed));
        self.start = by_path(problem, |_, coordinate| Some(coordinate.start));
        self.descent = problem.descent.lock().map(|descent| descent.clone()).unwrap_or_default();
        self.descent.sort_by_key(|trial| trial.0);
        self.descent.push((self.rollouts, self.cost));
        self.comparisons.splice(..0, Comparison::of_takes(problem, solution, false));
        self.other_scenes = problem.scenes_at(&solution.point)?;
        self.scene = self.other_scenes.remove(0);
        let measurements = problem.setups.iter().flat_map(|setup| &setup.experiment.measurements);
        let strangers: indexmap::IndexSet<_> =
            measurements.flat_map(|measurement| &measurement.strangers).collect();
        let unused = |name| {
            format!(
                "The columns of `{name}` are not used: the scene has no body or marker of that name."
            )
        };
        self.notes.extend(strangers.into_iter().map(unused));
        if self.interrupted {
            self.notes.push("The fit was interrupted. These are the best values so far.".into());
        }
        Ok(())
    }

    pub(super) fn set_restitutions(&mut self, restitutions: Vec<f64>) {
        self.restitution = match restitutions[..] {
            [] => None,
            [only] => Some(Numbers::One(only)),
            _ => Some(Numbers::List(restitutions)),
        };
    }

    pub(super) fn set_uncertainty(
        &mut self,
        problem: &Problem,
        solution: &Solution,
        uncertainty: &Uncertainty,
    ) {
        let (point, coordinates) = (&solution.point, &problem.coordinates);
        let spread = |index: usize| {
            uncertainty.spread.filter(|_| {
                uncertainty.is_determined(index)
                    && !uncertainty.pressed.contains(&index)
                    && !uncertainty.stalled
            })
        };
        self.stalled = uncertainty.stalled;
        self.standard_errors = by_path(problem, |i, c| {
            Some(spread(i).map(|_| uncertainty.error(i) * c.slope(point[i])))
        });
        self.intervals = by_path(problem, |i, c| {
            Some(spread(i).map(|spread| {
                [-spread, spread].map(|errors| c.value_at(point[i] + errors * uncertainty.error(i)))
            }))
        });
        self.correlations = by_path(problem, |i, _| {
            spread(i)
                .map(|_| by_path(problem, |j, _| spread(j).map(|_| uncertainty.correlation(i, j))))
        });
        self.undetermined = by_path(problem, |i, _| (!uncertainty.is_determined(i)).then_some(()))
            .into_keys()
            .collect();
        self.errors =
            (!problem.fitted.is_empty()).then(|| TrajectoryErrors::new(problem, solution));
        let misfits = problem.channels.iter().enumerate().filter_map(|(index, channel)| {
            let [rms, noise] = solution.noise.sizes(index)?.map(|size| size * channel.scale);
            Some(Misfit {
                experiment: channel.experiment,
                quantity: channel.name.clone(),
                rms,
                noise,
            })
        });
        self.misfits = misfits.collect();

        for (index, name) in coordinates.iter().map(Coordinate::name).enumerate() {
            if uncertainty.idle.contains(&index) {
                self.notes.push(format!(
                    "`{name}` has no effect on what was measured, so the data do not determine it."
                ));
            } else if !uncertainty.is_determined(index) {
                let hint = if problem.has_impacts_alone()
                    && ["stiffness", "modulus"].iter().any(|key| name.ends_with(key))
                {
                    " A restitution hardly depends on it; give the impact's contact time or peak depth too."
                } else {
                    ""
                };
                self.notes.push(format!(
                    "The data do not determine `{name}`: very different values fit as well.{hint}"
                ));
            } else if uncertainty.pressed.contains(&index) {
                self.notes.push(format!("`{name}` ended at a bound, and the data ask for a value beyond it. The other errors take it as exact."));
            }
            for other in (0..index).filter(|&other| spread(index).and(spread(other)).is_some()) {
                if uncertainty.correlation(index, other).abs() > CORRELATED {
                    let other = coordinates[other].name();
                    self.notes.push(format!(
                        "`{other}` and `{name}` make up for each other, so use the two together."
                    ));
                }
            }
        }
        self.notes.extend(
            uncertainty
                .combinations()
                .iter()
                .map(|(factors, error)| combination(problem, solution, factors, *error)),
        );
        let stray = |name| {
            format!(
                "{name} fits over ten times worse than most recordings; check its units and axes."
            )
        };
        self.notes.extend(problem.strays(solution).into_iter().map(stray));
        if uncertainty.rough && !self.stalled {
            self.notes.push("The residuals are more the model's error than noise, so the true errors may be larger than these. Eight or more recordings would measure them. If the residuals are far above the noise, check the scene, or try a better guess or more starts.".into());
        }
        if self.stalled {
            self.notes.push("The fit stalled far from the data, so its values have no errors. Check the units and axes, or try a better guess, more starts or shorter recordings.".into());
        } else if uncertainty.spread.is_none() {
            self.notes.push(
                "No measurement is to spare, so nothing tells the errors of the values.".into(),
            );
        }
    }

    pub(super) fn set_step_shifts(
        &mut self,
        problem: &Problem,
        solution: &Solution,
        finer: &Solution,
        uncertainty: &Uncertainty,
    ) {
        let [values, moved] = [solution, finer].map(|solution| problem.values(&solution.point));
        self.step_shifts =
            by_path(problem, |i, _| uncertainty.is_determined(i).then(|| moved[i] - values[i]));
        let depends = |&i: &usize| {
            let shift = (finer.point[i] - solution.point[i]).abs();
            uncertainty.is_determined(i)
                && shift > (2.0 * uncertainty.error(i)).max(0.01 / problem.coordinates[i].scale())
        };
        let names: Vec<_> = (0..values.len())
            .filter(depends)
            .map(|i| format!("`{}`", problem.coordinates[i].name()))
            .collect();
        if !names.is_empty() {
            self.notes.push(format!(
                "Halving the step moves {} out of the interval, so the fit holds for this stepping alone. For values of the physics, fit with shorter steps.",
                names.join(", ")));
        }
    }
}
