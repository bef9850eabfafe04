//! From short windows to whole takes.

use super::Search;
use crate::calibrate::data::Window;
use crate::calibrate::solve::least_squares::Effort;
use crate::calibrate::solve::noise::Noise;
use crate::calibrate::solve::problem::Plan;
use crate::error::Result;

impl Search<'_> {
    /// Lengthens the windows until each take is one. Only then can the model's error not hide in their starts.
    pub(super) fn lengthen(&mut self, effort: Effort) -> Result<()> {
        while let Some(windows) = self.problem.grown(&self.solution.plan.windows) {
            self.replan(self.with_windows(windows))?;
            self.descend(effort)?;
        }
        let mut last_sound = None;
        while self.solution.plan.windows.len() > self.takes().len() {
            let (point, noise) = (self.solution.point.clone(), self.solution.noise.clone());
            let sound = self.estimated.measured && noise.is_near();
            let exact = !sound && noise.is_explained();
            let most = if sound {
                3
            } else if exact {
                usize::MAX
            } else {
                4
            };
            let takes = self.solution.plan.windows.chunk_by(|a, b| a.take == b.take);
            let plan = self.with_windows(
                takes.flat_map(|take| take.chunks(most)).map(Window::joined).collect(),
            );
            if sound {
                // The noise is known by now, so the drift of a joined window counts as outlying until it is mended.
                self.solution = self.problem.evaluate(point.clone(), plan, Some(&noise))?;
                self.descend(Effort { reweigh: false, ..effort })?;
                self.solution.noise =
                    Noise::estimate(&self.solution.residuals, &self.problem.channels, false);
                last_sound = Some(point);
            } else {
                self.replan(Plan { all_channels: exact || plan.all_channels, ..plan })?;
            }
            if !(sound && self.solution.noise.is_near()) {
                self.descend(effort)?;
            }
        }
        // Short windows left noise alone and long ones do not. Either may have the better values.
        if let Some(point) = last_sound.filter(|_| !self.solution.noise.is_near()) {
            self.least_errors =
                self.least_errors.sup(&((point - &self.solution.point).abs() * 0.5));
        }
        Ok(())
    }
}
