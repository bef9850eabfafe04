//! Sizes, densities and inertias that suggest a slip of units.

use std::ops::RangeInclusive;

use super::finding::{Finding, Kind};
use crate::dynamics::{BodyKind, Model};
use crate::formats::to_digits;
use crate::geometry::Bounds;
use crate::math::Vec3;
use crate::scene::GIANT;

/// From a balloon's to over osmium's, in kg/m³.
const DENSITIES: RangeInclusive<f64> = 1.0..=25e3;
/// A body under this many metres has likely been scaled twice.
const SPECK: f64 = 1e-4;
/// The radius of gyration, as a share of the body's half diagonal.
const GYRATIONS: RangeInclusive<f64> = 0.05..=1.5;

/// A warning if a lone mesh seems to be drawn in millimetres.
pub(super) fn mesh_size(vertices: &[Vec3], volume: Option<f64>, name: &str) -> Option<Finding> {
    let width = Bounds::of_points(vertices.iter().copied()).size().max_abs();
    let weight =
        volume.map(|volume| format!(" and, as dense as water, weighs {} t", to_digits(volume, 3)));
    let text =
        format!("in metres it is {} m wide{}", to_digits(width, 3), weight.unwrap_or_default());
    (width >= GIANT).then(|| {
        Finding::new(
            Kind::Units,
            name,
            text,
            "If it is drawn in mm, give its shape `scale = 0.001`.",
        )
    })
}

/// The warnings about one body.
pub(super) fn body(model: &Model, index: usize) -> Vec<Finding> {
    let (layout, values, mut found) =
        (&model.bodies[index], &model.parameters.bodies[index], Vec::new());
    let mut warn = |kind, text, advice| {
        found.push(Finding::new(kind, &layout.name, text, advice).of_bodies([index]))
    };
    let (extent, [metre, kilogram, ..]) = (model.extent(index), model.units.of_si());
    // A link that has no shape is a ghost, whose size means nothing.
    if !layout.kind.is_dynamic() || layout.ghost || !extent.norm().is_finite() {
        return found;
    }
    if extent.max_abs() < SPECK * metre {
        let text = format!("it is {} m wide", to_digits(extent.max_abs() / metre, 3));
        warn(Kind::Units, text, "Check its `scale` and the scene's `[units]`.");
    }
    let volume: f64 = match &values.soft {
        Some(soft) => soft.solid.lumped_volumes().iter().sum(),
        None => values.parts.iter().map(|part| part.shape.distribution().volume).sum(),
    };
    let density = values.mass / (kilogram * model.units.model_mass()) / (volume / metre.powi(3));
    if model.dimension() == 3 && volume > 0.0 && !DENSITIES.contains(&density) {
        let text = format!("its density is {} kg/m³", to_digits(density, 3));
        warn(Kind::Units, text, "Check the units of its mass and its size.");
    }
    if layout.kind == BodyKind::Rigid {
        let (gyration, length) = (values.squared_gyration().sqrt(), model.units.length.symbol());
        if extent.max_abs() > 0.0 && !GYRATIONS.contains(&(2.0 * gyration / extent.norm())) {
            let [gyration, width] = [gyration, extent.max_abs()].map(|size| to_digits(size, 3));
            let text = format!(
                "its inertia puts its mass {gyration} {length} from its centre, but it is {width} {length} wide"
            );
            warn(
                Kind::Inertia,
                text,
                "Check the units of `inertia`, or leave it out to take the shape's.",
            );
        }
    }
    found
}
