//! What a simulation shows: overlap at its start, and once it has run, coarse steps, jams and chaos.

use super::finding::{Finding, Kind, Marks};
use crate::dynamics::{BodyId, Simulation};
use crate::error::Result;
use crate::formats::{rounded, to_digits};
use crate::scene::Scene;

impl Finding {
    /// The overlap at the start of a simulation that has not yet stepped.
    pub fn overlaps(simulation: &Simulation) -> Vec<Self> {
        let (model, length) = (simulation.model(), simulation.model().units().length);
        let finding = |depth: f64, bodies: [BodyId; 2], more: String| {
            let [first, second] = bodies.map(|body| model.name(body));
            let text = format!(
                "`{first}` starts {} {} inside `{second}`{more}",
                rounded(depth),
                length.symbol()
            );
            Self::new(Kind::Overlap, "", text, "Unless that is a preload, move them apart.")
                .of_bodies(bodies.map(|body| body.0))
        };
        let parted = simulation
            .parted_at_start()
            .map(|(depth, bodies)| finding(depth, bodies, ", and is moved clear".into()));
        let mut overlaps = simulation.contacts();
        overlaps.retain(|contact| contact.penetration > 1e-9 * length.in_si_unit());
        overlaps.sort_by(|a, b| b.penetration.total_cmp(&a.penetration));
        let (count, marks) =
            (overlaps.len(), Marks::of(overlaps.iter().map(|contact| [contact.point])));
        let pressed = overlaps.first().map(|deepest| {
            let others =
                if count > 1 { format!(", the deepest of {count} pairs") } else { String::new() };
            Self {
                count,
                at: Some(deepest.point.to_array()),
                marks,
                ..finding(deepest.penetration, deepest.bodies, others)
            }
        });
        parted.into_iter().chain(pressed).collect()
    }

    /// The hardest impact so far that fixed steps were too long for. Its text says what to do.
    pub fn coarse_step(simulation: &Simulation) -> Option<Self> {
        let (impacts, model) = (simulation.coarse_impacts(), simulation.model());
        let (impact, count, time) = (impacts.first()?, impacts.len(), model.units().time);
        let ([first, second], symbol) = (impact.bodies.map(|body| model.name(body)), time.symbol());
        let others =
            if count > 1 { format!(", the hardest of {count} such pairs") } else { String::new() };
        let text = format!(
            "the steps damp the impact of `{first}` on `{second}`{others}. The contact's frequency is {} Hz: a `time_step` of \
             {:.1e} {symbol} resolves it, and {:.1e} {symbol} gets its rebound to 1 %. Without `time_step`, every impact is resolved",
            to_digits(impact.frequency * time.in_si_unit(), 3),
            impact.resolving_step,
            impact.accurate_step,
        );
        Some(Self {
            count,
            ..Self::new(Kind::CoarseStep, "", text, "").of_bodies(impact.bodies.map(|body| body.0))
        })
    }

    /// All that a run so far gives cause to warn of: [`coarse_step`](Self::coarse_step), jams and chaos.
    pub fn of_run(scene: &Scene, simulation: &Simulation) -> Result<Vec<Self>> {
        let count = simulation.statistics().jammed_steps as usize;
        let text = format!(
            "friction jammed in {count} of the steps, which have no solution by Coulomb's law. It gave way there, so their forces and sensitivities are approximate"
        );
        let jam = (count > 0).then(|| Self { count, ..Self::new(Kind::Jam, "", text, "") });
        Ok(Self::coarse_step(simulation)
            .into_iter()
            .chain(jam)
            .chain(Self::chaos(scene, simulation)?)
            .collect())
    }

    /// Each path of which 1 % would, by its sensitivity, move a body farther than any has moved.
    fn chaos(scene: &Scene, simulation: &Simulation) -> Result<Vec<Self>> {
        let (model, mut found) = (simulation.model(), Vec::new());
        let moved =
            model.bodies().map(|body| simulation.max_displacement(body)).fold(0.0, f64::max);
        for path in model
            .wrt()
            .iter()
            .filter(|path| moved > scene.units.millimetre() && !path.contains(".shape"))
        {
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
            let text = format!(
                "the motion is chaotic: its sensitivity to `{path}` holds for tiny changes alone"
            );
            found.extend(
                (0.01 * value * steepest > moved).then(|| Self::new(Kind::Chaos, "", text, "")),
            );
        }
        Ok(found)
    }
}
