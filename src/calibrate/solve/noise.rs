//! How much each channel's residuals should count, as told by the residuals themselves.
//!
//! A residual is *noise*, which differs from row to row, plus *misfit*, which is smooth: the error
//! of the model or of its values. Noise averages out over the rows and misfit does not, so a
//! channel is weighted by the variance of its sums over long stretches.

use rayon::prelude::*;

use crate::calibrate::data::{Channel, Entry, Kind, Residuals};

/// No channel is taken to be more exact than this share of its scale.
const FLOOR: f64 = 1e-6;
/// A misfit under this share of a channel's scale is as good as none.
const NEGLIGIBLE: f64 = 2e-5;
/// A residual of more standard deviations than this is an outlier.
const OUTLYING: f64 = 4.0;
/// Among many takes, a residual over this times the mean counts by its size and not its square,
/// so that the few which go another way do not lead the fit.
const KNEE: f64 = 0.5;
/// The median of |x| for a normal x of unit variance.
const MEDIAN_DEVIATION: f64 = 0.6745;

fn median(values: &mut [f64]) -> f64 {
    if values.is_empty() {
        0.0
    } else {
        *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
    }
}

/// The statistics of one component of a channel, without its lone outliers.
#[derive(Clone, Copy, Default)]
struct Component {
    count: usize,
    /// Variances: of the noise, of the whole residual, and of its long sums over their length.
    noise: f64,
    total: f64,
    lasting: f64,
    /// The mean size of the residual.
    size: f64,
    is_white: bool,
}

impl Component {
    /// From the residuals of each simulation.
    fn new(runs: &[Vec<f64>]) -> Self {
        let bend = |r: &[f64]| r[0] - 2.0 * r[1] + r[2];
        let mut bends: Vec<_> =
            runs.iter().flat_map(|run| run.windows(3)).map(|r| bend(r).abs()).collect();
        let rough = median(&mut bends) / (MEDIAN_DEVIATION * 6f64.sqrt());
        let (mut sums, mut stretches) = (Self::default(), 0.0);
        for run in runs {
            let tamed = (0..run.len()).map(|row| {
                let first = row.saturating_sub(2).min(run.len().saturating_sub(5));
                let mut around: arrayvec::ArrayVec<_, 5> =
                    run[first..].iter().copied().take(5).collect();
                let middle = median(&mut around);
                if run.len() >= 5 && (run[row] - middle).abs() > (OUTLYING + 1.0) * rough {
                    middle
                } else {
                    run[row]
                }
            });
            let tamed: Vec<_> = tamed.collect();
            sums.count += run.len();
            sums.total += tamed.iter().map(|r| r * r).sum::<f64>();
            sums.size += tamed.iter().map(|r| r.abs()).sum::<f64>();
            for stretch in tamed.chunks(run.len().div_ceil(4).max(4)) {
                sums.lasting += stretch.iter().sum::<f64>().powi(2);
                stretches += 1.0;
            }
        }
        let [total, lasting, size] =
            [sums.total, sums.lasting, sums.size].map(|sum| sum / sums.count.max(1) as f64);
        // For white noise, the ratio of the variances is χ² over its degrees of freedom.
        let is_white = bends.len() < 4
            || lasting <= (rough * rough).min(total) * (1.5 + 5.0 * f64::sqrt(2.0 / stretches));
        let noise = if is_white { total } else { (rough * rough).min(total) };
        Self { count: sums.count, noise, total, lasting, size, is_white }
    }
}

/// The weights of one channel.
#[derive(Clone, Copy, Debug)]
struct Level {
    /// One over each component's deviation, and over that of its noise alone.
    weights: [f64; 3],
    noise_weights: [f64; 3],
    /// The weighted length at which the loss turns linear, and then logarithmic.
    knee: f64,
    cliff: f64,
    /// The residuals, and their smooth part, over the channel's scale.
    size: f64,
    misfit: f64,
    rows: usize,
    direct: bool,
    angular: bool,
}

impl Level {
    fn noise(&self) -> f64 {
        (self.size * self.size - self.misfit * self.misfit).max(0.0).sqrt()
    }

    fn new(
        parts: [Component; 3],
        &Channel { scale, direct, kind, .. }: &Channel,
        many_takes: bool,
    ) -> Self {
        let present = || parts.iter().filter(|part| part.count > 0);
        let mean = |of: fn(&Component) -> f64| {
            present().map(of).sum::<f64>() / present().count().max(1) as f64
        };
        let largest = present().map(|part| part.noise).fold(0.0, f64::max);
        let floor = (FLOOR * scale).powi(2).max(1e-4 * largest);
        let noises = parts.map(|part| part.noise.max(floor));
        let noise_weights = noises.map(|variance| variance.sqrt().recip());
        let angular = matches!(kind, Kind::Rotation | Kind::Spin);
        let rows = present().map(|part| part.count).max().unwrap_or(0);
        let size = mean(|part| part.total).sqrt() / scale;
        if present().all(|part| part.is_white || part.lasting < floor) {
            return Self {
                weights: noise_weights,
                noise_weights,
                knee: OUTLYING,
                cliff: OUTLYING,
                size,
                rows,
                direct,
                angular,
                misfit: 0.0,
            };
        }
        // The model errs alike in every direction, whichever the recordings happen to show.
        let (lasting, noise, total) = (
            mean(|part| part.lasting),
            mean(|part| part.noise).max(floor),
            mean(|part| part.total).max(floor),
        );
        let deviation = (noise + lasting).sqrt();
        let knee = (OUTLYING * noise.sqrt()).max(if many_takes {
            KNEE * mean(|part| part.size)
        } else {
            OUTLYING * total.sqrt()
        }) / deviation;
        Self {
            weights: noises.map(|noise| (noise + lasting).sqrt().recip()),
            noise_weights,
            knee,
            cliff: knee.max(OUTLYING * total.sqrt() / deviation),
            size,
            rows,
            direct,
            angular,
            misfit: (total - noise).max(0.0).sqrt() / scale,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Noise(Vec<Level>);

impl Noise {
    pub fn estimate(blocks: &[Residuals], channels: &[Channel], many_takes: bool) -> Self {
        let mut runs: Vec<[Vec<Vec<f64>>; 3]> = vec![Default::default(); channels.len()];
        for block in blocks {
            runs.iter_mut()
                .flatten()
                .filter(|runs| runs.last().is_none_or(|run| !run.is_empty()))
                .for_each(|runs| runs.push(Vec::new()));
            for (_, entry) in block.telling() {
                let Some(channel) = entry.channel else { continue };
                for (runs, value) in runs[channel as usize].iter_mut().zip(entry.values) {
                    runs.last_mut().into_iter().for_each(|run| run.extend(value));
                }
            }
        }
        let parts: Vec<_> =
            runs.as_flattened().par_iter().map(|runs| Component::new(runs)).collect();
        Self(
            parts
                .as_chunks()
                .0
                .iter()
                .zip(channels)
                .map(|(parts, channel)| Level::new(*parts, channel, many_takes))
                .collect(),
        )
    }

    fn direct(&self) -> impl Iterator<Item = &Level> {
        self.0.iter().filter(|level| level.direct)
    }

    /// A channel's residuals and their noise, over its scale, if it counts.
    pub fn sizes(&self, channel: usize) -> Option<[f64; 2]> {
        let level = self.0[channel];
        (level.rows > 0).then(|| [level.size, level.noise()])
    }

    /// How much more the fitted values vary for weights that are estimated, not known (Meier, 1953).
    pub fn inflation(&self) -> f64 {
        let rows = self.0.iter().map(|level| level.rows).filter(|rows| *rows > 0).max();
        1.0 + 4.0 / rows.map_or(f64::INFINITY, |rows| rows as f64)
    }

    /// Whether the residuals are noise alone.
    pub fn is_white(&self) -> bool {
        self.0.iter().all(|level| level.misfit == 0.0)
    }

    /// Whether the misfit is of the size of the noise, or else tiny.
    pub fn is_near(&self) -> bool {
        self.direct().all(|level| level.misfit < (0.9 * level.size).max(10.0 * NEGLIGIBLE))
    }

    /// Whether the misfit is half of the motion or more, so that the model explains nothing.
    pub fn is_gross(&self) -> bool {
        let mut linear = self.direct().filter(|level| level.rows > 0 && !level.angular).peekable();
        linear.peek().is_some() && linear.all(|level| level.misfit > 0.5)
    }

    /// Whether the noise is not far below the misfit, and more than rounding.
    pub fn is_noisy(&self) -> bool {
        self.direct().any(|level| level.noise() > (5e-3 * level.size).max(3.0 * FLOOR))
    }

    /// Whether no other values could do much better.
    pub fn is_explained(&self) -> bool {
        self.direct().all(|level| level.misfit < NEGLIGIBLE)
    }

    /// An entry's loss, and each component's weight in the squares that touch the loss there.
    ///
    /// The model has not yet erred at the start of a simulation, so a `leading` entry has noise alone.
    pub fn weigh(&self, entry: &Entry, leading: bool) -> (f64, [f64; 3]) {
        let (weights, knee, cliff) = match entry.channel.map(|channel| &self.0[channel as usize]) {
            None => ([1.0; 3], f64::INFINITY, f64::INFINITY),
            Some(level) if leading => (level.noise_weights, OUTLYING, OUTLYING),
            Some(level) => (level.weights, level.knee, level.cliff),
        };
        let squares = entry
            .values
            .iter()
            .zip(weights)
            .filter_map(|(value, weight)| Some((value.as_ref()? * weight).powi(2)));
        let length = squares.sum::<f64>().sqrt();
        let (loss, share) = match length {
            _ if length <= knee => (0.5 * length * length, 1.0),
            _ if length <= cliff => (knee * (length - 0.5 * knee), knee / length),
            _ => (
                knee * (cliff - 0.5 * knee + cliff * (length / cliff).ln()),
                knee * cliff / (length * length),
            ),
        };
        (loss, weights.map(|weight| share * weight * weight))
    }
}
