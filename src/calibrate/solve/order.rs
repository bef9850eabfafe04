//! Simulates a fit's windows, here or on a worker.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::problem::{Plan, Problem, Steps};
use crate::calibrate::data::{Channel, Kind, Residuals, Window};
use crate::error::Result;

/// All that a window's residuals depend on, besides the window. It is the same for all of a plan's.
#[derive(Debug, Serialize, Deserialize)]
pub struct Order {
    values: Vec<f64>,
    /// Of each value by its coordinate, or none if the values have no derivatives.
    slopes: Vec<f64>,
    steps: Steps,
    /// For each experiment that has windows, the most unknowns of one of those that have derivatives.
    unknowns: Vec<Option<usize>>,
    /// Whether each channel counts.
    counted: Vec<bool>,
}

impl Order {
    pub(super) fn new(problem: &Problem, plan: &Plan, values: Vec<f64>, slopes: &[f64]) -> Self {
        let unknowns = (0..problem.setups.len()).map(|experiment| {
            let own = plan
                .windows
                .iter()
                .filter(|window| problem.takes[window.take].experiment == experiment);
            own.map(|window| if plan.plain { 0 } else { window.shifts.len() }).max()
        });
        // Estimated velocities need their measurements. Forces are too rugged for any but the last descent.
        let rates = plan.windows.iter().any(|window| !window.is_pinned());
        let counts = |channel: &Channel| {
            plan.all_channels || channel.direct || (rates && channel.kind != Kind::Force)
        };
        Self {
            values,
            slopes: if plan.frozen || plan.plain { Vec::new() } else { slopes.into() },
            steps: plan.steps,
            unknowns: unknowns.collect(),
            counted: problem.channels.iter().map(counts).collect(),
        }
    }

    pub fn has_derivatives(&self) -> bool {
        !self.slopes.is_empty() || self.unknowns.iter().flatten().any(|count| *count > 0)
    }
}

impl Problem<'_> {
    /// The residuals of each window.
    pub fn follow(&self, order: &Order, windows: &[Window]) -> Result<Vec<Residuals>> {
        let models = self.setups.iter().zip(&order.unknowns).map(|(setup, unknowns)| {
            let Some(unknowns) = *unknowns else { return Ok(None) };
            let lanes = [&setup.lanes[..order.slopes.len()], &vec![Vec::new(); unknowns]].concat();
            order
                .steps
                .of(setup.scene_at(&order.values)?)
                .build_along(&lanes)
                .map(|model| Some(Arc::new(model)))
        });
        let models = models.collect::<Result<Vec<_>>>()?;
        let counted: Vec<_> = self
            .channels
            .iter()
            .zip(&order.counted)
            .map(|(channel, counts)| counts.then_some(channel))
            .collect();
        let residuals = windows.par_iter().flat_map_iter(|window| {
            let take = &self.takes[window.take];
            models[take.experiment].iter().map(|model| {
                window.residuals(take, model, &order.slopes, &counted, &*self.watch.stopped)
            })
        });
        // The first error in order, whichever thread meets one first.
        residuals.collect::<Vec<_>>().into_iter().collect()
    }
}
