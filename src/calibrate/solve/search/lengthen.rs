//! From short windows to whole takes.

use super::Search;
use crate::calibrate::data::Window;
use crate::calibrate::solve::least_squares::Effort;
use crate::calibrate::solve::noise::Noise;
use crate::calibrate::solve::problem::{Plan, Solution};
use crate::calibrate::solve::windows::neighbours;
use crate::error::Result;

impl Search<'_> {
    /// Lengthens the windows until each take is one.
    pub(super) fn lengthen(&mut self, effort: Effort) -> Result<()> {
        while let Some(windows) = self.problem.grown(&self.solution.plan.windows) {
            self.replan(self.with_windows(windows))?;
            self.descend(effort)?;
        }
        let mut seams = Vec::new();
        loop {
            let before = self.solution.clone();
            let sound = self.estimated.measured && before.noise.is_near();
            let exact = !sound && before.noise.is_explained();
            let most = if sound {
                3
            } else if exact {
                usize::MAX
            } else {
                4
            };
            let groups = neighbours(&before.plan.windows, most, &seams);
            if groups.len() == before.plan.windows.len() {
                return Ok(());
            }
            let plan =
                self.with_windows(groups.iter().map(|group| Window::joined(group)).collect());
            if sound {
                self.join_where_sound(&before, &groups, plan, &mut seams, effort)?;
            } else {
                self.replan(Plan { all_channels: exact || plan.all_channels, ..plan })?;
                self.descend(effort)?;
            }
        }
    }

    /// Short windows with estimated starts that leave noise alone are a sound fit as they are. So
    /// where the motion is too chaotic for a joined window to do as well, its parts stay.
    fn join_where_sound(
        &mut self,
        before: &Solution,
        groups: &[&[Window]],
        joined: Plan,
        seams: &mut Vec<(usize, usize)>,
        effort: Effort,
    ) -> Result<()> {
        self.solution = self.problem.evaluate(before.point.clone(), joined, Some(&before.noise))?;
        self.descend(Effort { reweigh: false, ..effort })?;
        let (mut apart, mut windows) = (before.costs().into_iter(), Vec::new());
        for ((group, joined), cost) in
            groups.iter().zip(&self.solution.plan.windows).zip(self.solution.costs())
        {
            // Each unknown that is given up costs a half on average.
            let allowed = 1.1 * apart.by_ref().take(group.len()).sum::<f64>()
                + 1.5 * joined.shifts.len() as f64;
            if cost <= allowed || group.len() == 1 {
                windows.push(joined.clone());
            } else {
                windows.extend_from_slice(group);
                seams.extend(group[1..].iter().map(|part| (part.take, part.rows.start)));
            }
        }
        if windows.len() > groups.len() {
            *self = self.at(&before.point, self.with_windows(windows))?;
            return self.descend(effort);
        }
        self.solution.noise =
            Noise::estimate(&self.solution.residuals, &self.problem.channels, false);
        Ok(())
    }
}
