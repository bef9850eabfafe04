//! The page of a probe: its energy curve, over signed distances in the upright plane of its path.

use rayon::prelude::*;
use serde_json::{Value, json};

use super::{Page, floats};
use crate::dynamics::{BodyId, Model, Probe};
use crate::formats::point_text;
use crate::geometry::Bounds;
use crate::math::Vec3;

/// The samples along the longer side of a picture.
const PIXELS: f64 = 240.0;
/// The picture goes this many of the body's widths beyond the path.
const MARGIN: f64 = 1.5;

/// Two axes through a point.
struct Plane {
    origin: Vec3,
    axes: [Vec3; 2],
}

impl Plane {
    /// Where a point is in it, with z zero.
    fn place(&self, point: Vec3) -> Vec3 {
        self.axes.map(|axis| axis.dot(point - self.origin)).into()
    }

    fn picture(&self, bounds: Bounds, distance: impl Fn(Vec3) -> f64 + Sync) -> Value {
        let (size, largest) = (bounds.size(), bounds.size().x.max(bounds.size().y));
        let [width, height] =
            [size.x, size.y].map(|side| (PIXELS * side / largest).max(16.0) as usize);
        let distances = (0..width * height).into_par_iter().map(|pixel| {
            let shares = Vec3::new(
                (pixel % width) as f64 / (width - 1) as f64,
                (pixel / width) as f64 / (height - 1) as f64,
                0.0,
            );
            let at = bounds.min + size.times(shares);
            distance(self.origin + self.axes[0] * at.x + self.axes[1] * at.y).min(10.0 * largest)
        });
        let [min, max] = [bounds.min, bounds.max].map(|corner| [corner.x, corner.y]);
        json!({ "width": width, "height": height, "min": min, "max": max, "distance": floats(distances.collect::<Vec<_>>()) })
    }
}

impl Page {
    /// Of a body's [probes](Model::probe) at positions along a line.
    pub fn of_probe(title: &str, model: &Model, body: BodyId, samples: &[(Vec3, Probe)]) -> Self {
        let start = model.parameters.bodies[body.0].origin;
        let [from, to] =
            [samples.first(), samples.last()].map(|sample| sample.map_or(start, |sample| sample.0));
        let (up, up_name) = (Vec3::axis(model.dimension() - 1), ["y", "z"][model.dimension() - 2]);
        let (across, name) = match (to - from).across(up) {
            Vec3 { y: 0.0, .. } => (Vec3::axis(0), "x"),
            Vec3 { x: 0.0, .. } => (Vec3::axis(1), "y"),
            level => (level.unit(), "along the path"),
        };
        let plane = Plane { origin: from.across(across).across(up), axes: [across, up] };

        let width = Some(model.extent(body.0).max_abs())
            .filter(|width| width.is_normal())
            .unwrap_or(model.units.length.in_si_unit());
        let centre = Plane { origin: start, ..plane }.place(model.centre_at_start(body));
        let around = |points: &[Vec3], margin: f64| {
            Bounds::of_points(points.iter().map(|point| *point + centre)).grown(margin * width)
        };
        let others = model.bodies().filter(|other| {
            *other != body
                && model.may_touch(Model::ordered(
                    |index| model.bodies[index].kind,
                    [body.0 as u32, other.0 as u32],
                ))
        });
        let others: Vec<_> = others.map(|other| model.distance_at_start(other)).collect();
        let nearest =
            |point| others.iter().map(|distance| distance(point)).fold(f64::INFINITY, f64::min);
        let others = plane.picture(around(&[plane.place(from), plane.place(to)], MARGIN), nearest);
        let own = Plane { origin: start, ..plane }
            .picture(around(&[Vec3::zero()], 1.0), model.distance_at_start(body));

        let points = samples.iter().map(|(position, Probe { energy, force })| {
            let (at, [along, force]) = (
                plane.place(*position),
                [*position - from, *force].map(|vector| vector.norm_squared().sqrt()),
            );
            json!({ "at": [at.x, at.y], "along": along, "energy": energy, "force": force })
        });
        let subtitle =
            format!("{} from {} to {}", model.name(body), point_text(from), point_text(to));
        Self::new("probe", [title, &subtitle], model.units(), model.warnings(), &[])
            .with("body", model.name(body))
            .with("samples", Value::from_iter(points))
            .with("axes", [name, up_name])
            .with("others", others)
            .with("own", own)
    }
}
