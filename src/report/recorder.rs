//! Runs a simulation, and hands its states to whatever keeps them.

use std::time::{Duration, Instant};

use crate::dynamics::Simulation;
use crate::error::{Error, Result};

/// How often the caller is asked whether to go on.
const PATIENCE: Duration = Duration::from_millis(50);
/// The clock is read after this many steps at most.
const MOST_STEPS: u32 = 256;

/// Keeps some of the states of a run. It never changes the steps.
pub trait Recorder {
    /// Whether it wants the present state. By default, at each of the scene's output times.
    fn is_due(&self, simulation: &Simulation) -> bool {
        simulation.is_output_time()
    }

    /// Keeps the present state.
    fn record(&mut self, simulation: &Simulation) -> Result<()>;
}

/// Runs to the scene's duration, and gives each recorder the states that it wants, the start included.
///
/// `go_on` is asked about every 50 ms. If it says no, the result is [`Error::Interrupted`].
pub fn record(
    simulation: &mut Simulation,
    recorders: &mut [&mut dyn Recorder],
    go_on: impl FnMut(&Simulation) -> bool,
) -> Result<()> {
    record_until(simulation, simulation.model().duration(), recorders, go_on)
}

/// As [`record`], until exactly the time `end`.
pub fn record_until(
    simulation: &mut Simulation,
    end: f64,
    recorders: &mut [&mut dyn Recorder],
    mut go_on: impl FnMut(&Simulation) -> bool,
) -> Result<()> {
    if !end.is_finite() {
        return simulation.advance_to(end);
    }
    let (mut asked, mut batch) = (Instant::now(), 1);
    loop {
        recorders
            .iter_mut()
            .filter(|one| one.is_due(simulation))
            .try_for_each(|one| one.record(simulation))?;
        if simulation.time() >= end && !simulation.needs_balance() {
            return Ok(());
        }
        let (began, mut steps) = (Instant::now(), 0);
        if began - asked > PATIENCE {
            asked = began;
            if !go_on(simulation) {
                return Err(Error::Interrupted);
            }
        }
        simulation.advance_while(end, |simulation| {
            steps += 1;
            steps < batch && !recorders.iter().any(|one| one.is_due(simulation))
        })?;
        batch = if began.elapsed() < PATIENCE / 8 {
            (2 * steps).min(MOST_STEPS)
        } else {
            steps.div_ceil(2)
        };
    }
}
