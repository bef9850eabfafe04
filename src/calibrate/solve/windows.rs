//! Cuts takes into windows, and lengthens those.

use super::problem::Problem;
use crate::calibrate::data::{Estimated, Window};

/// The rows in a take's first windows.
fn spacing(rows: usize) -> usize {
    (rows / 16).clamp(8, 64)
}

impl Problem<'_> {
    /// Short windows that cover each take or, if it cannot restart a simulation, its beginning.
    pub fn first_windows(&self, takes: &[usize], estimated: Estimated) -> Vec<Window> {
        let mut windows = Vec::new();
        for &index in takes {
            let take = &self.takes[index];
            let (setup, rows) = (&self.setups[take.experiment], take.rows.len());
            let mut edges = take.restarts(&setup.model, spacing(rows));
            edges.push(if edges.len() > 1 || setup.model.settings.is_static() {
                rows
            } else {
                spacing(rows).max(rows / 16).min(rows)
            });
            windows.extend(edges.windows(2).map(|edges| {
                Window::new(
                    index,
                    take,
                    edges[0]..edges[1],
                    spacing(rows) / 4,
                    |start, component| {
                        let key = ["position", "orientation", "velocity", "angular_velocity"]
                            [component / 3];
                        let vector = format!("{}.{key}", setup.model.name(start.body));
                        let mut keys = setup
                            .lanes
                            .iter()
                            .flatten()
                            .filter_map(|path| path.strip_prefix(&vector));
                        keys.any(|axis| {
                            key == "orientation"
                                || ["", [".x", ".y", ".z"][component % 3]].contains(&axis)
                        })
                    },
                )
            }));
        }
        self.estimating(windows, estimated)
    }

    /// The windows with these components of their starts as unknowns.
    pub fn estimating(&self, mut windows: Vec<Window>, estimated: Estimated) -> Vec<Window> {
        for window in &mut windows {
            let take = &self.takes[window.take];
            window.estimate(take, &self.setups[take.experiment].model, estimated);
        }
        windows
    }

    /// The first of a take's `windows`, over all of it.
    pub fn whole_window(&self, take: usize, windows: &[Window]) -> Window {
        let mut window = windows[windows.partition_point(|window| window.take < take)].clone();
        window.rows.end = self.takes[take].rows.len();
        window
    }

    /// With each window that is its take's only one and ends early twice as long, unless there is none.
    pub fn grown(&self, windows: &[Window]) -> Option<Vec<Window>> {
        let (mut windows, mut grew) = (windows.to_vec(), false);
        for of_take in windows.chunk_by_mut(|a, b| a.take == b.take) {
            if let [window] = of_take {
                let end = (2 * window.rows.end).min(self.takes[window.take].rows.len());
                grew |= std::mem::replace(&mut window.rows.end, end) != end;
            }
        }
        grew.then_some(windows)
    }
}

pub fn takes_of(windows: &[Window]) -> Vec<usize> {
    windows.chunk_by(|a, b| a.take == b.take).map(|windows| windows[0].take).collect()
}
