//! Turns a press's curve into forces at times, by finding each displacement on the press's path.

use crate::dynamics::{BodyId, Model};
use crate::math::Vec3;

/// A longer curve is averaged over each step of the scene, so that its rows do not cut the steps short.
const MOST_POINTS: usize = 200;
/// The share of the stroke by which a measured displacement may pass the path's ends.
const SLACK: f64 = 0.02;

fn farthest(values: impl Iterator<Item = f64>) -> (usize, f64) {
    values
        .enumerate()
        .fold((0, 0.0), |most, next| if next.1.abs() > most.1.abs() { next } else { most })
}

/// The direction in which the press advances, and (time, resisting force) in order of time.
pub fn in_time(
    model: &Model,
    press: BodyId,
    points: &[[f64; 2]],
) -> Result<(Vec3, Vec<[f64; 2]>), String> {
    let (path, name) = (&model.parameters.bodies[press.0].path, model.name(press));
    let (deepest, stroke) =
        farthest(path.iter().map(|key| (key.position - path[0].position).norm()));
    if stroke == 0.0 {
        return Err(format!("the press `{name}` needs a `path` that moves it"));
    }
    if points.len() < 2 || !points.as_flattened().iter().all(|x| x.is_finite()) {
        return Err("a curve needs two or more points of finite numbers".into());
    }
    let direction = (path[deepest].position - path[0].position).unit();
    let keys: Vec<_> = path
        .iter()
        .map(|key| [key.time, (key.position - path[0].position).dot(direction)])
        .collect();
    let back = if keys[deepest..].iter().any(|key| key[1] < (1.0 - SLACK) * stroke) {
        &keys[deepest..]
    } else {
        &keys[..=deepest]
    };

    // Testing machines differ in the sign that they give compression.
    let (peak, reach) = farthest(points.iter().map(|point| point[0]));
    let resists =
        points.iter().map(|[displacement, force]| force * displacement.abs()).sum::<f64>().signum();
    if reach.abs() > (1.0 + SLACK) * stroke {
        return Err(format!(
            "the curve reaches {:.4e}, but the path of `{name}` only {stroke:.4e}; lengthen the path, or check the column's unit",
            reach.abs()
        ));
    }
    let timed = points.iter().enumerate().filter_map(|(index, [displacement, force])| {
        let way = if index <= peak { &keys[..=deepest] } else { back };
        let at = (displacement * reach.signum()).min(stroke);
        let leg = way
            .windows(2)
            .find(|leg| (leg[0][1] - at) * (leg[1][1] - at) <= 0.0 && leg[0][1] != leg[1][1])?;
        let share = (at - leg[0][1]) / (leg[1][1] - leg[0][1]);
        Some([leg[0][0] + share * (leg[1][0] - leg[0][0]), force * resists])
    });
    let mut timed: Vec<_> = timed.collect();
    timed.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let bin = model.settings.step * if timed.len() > MOST_POINTS { 1.0 } else { 1e-6 };
    let bins = timed.chunk_by(|a, b| (a[0] / bin).round() == (b[0] / bin).round());
    let mean = |bin: &[[f64; 2]]| {
        [0, 1].map(|k| bin.iter().map(|point| point[k]).sum::<f64>() / bin.len() as f64)
    };
    Ok((direction, bins.map(mean).collect()))
}
