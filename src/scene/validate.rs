//! Refuses a scene whose values are out of range or do not go together.

use std::collections::HashSet;

use super::laws::{Choices, SOLREF, range_of};
use super::source::Fault;
use super::{Body, ContactModel, Numbers, Scene, Shape};
use crate::dynamics::BodyKind;

const MOST_BODIES: usize = 100_000;
pub const MOST_ELEMENTS: usize = crate::geometry::Mesh::MOST_ELEMENTS;
const MOST_SHAPES: usize = 10_000;
const MOST_STEPS: f64 = 1e9;
/// No number is larger than this, and no positive one smaller than its inverse, so none overflows.
const LARGEST: f64 = 1e20;

pub type Checked<T = ()> = Result<T, Fault>;

pub fn fault<T>(place: impl Into<String>, cause: impl Into<String>) -> Checked<T> {
    Err(Fault { place: place.into(), cause: cause.into() })
}

#[derive(Clone, Copy)]
pub enum Range {
    Any,
    Positive,
    AtLeast(f64),
    /// Without its ends, and with them.
    Between(f64, f64),
    Within(f64, f64),
}

impl Range {
    pub fn check(self, value: f64) -> Result<(), String> {
        let rule = match self {
            _ if !value.is_finite() => "a finite number".into(),
            _ if value.abs() > LARGEST => format!("no larger than {LARGEST:e}"),
            Self::Positive if value <= 0.0 => "positive".into(),
            Self::Positive if value < LARGEST.recip() => format!("at least {:e}", LARGEST.recip()),
            Self::AtLeast(least) if value < least => format!("at least {least}"),
            Self::Between(low, high) if value <= low || value >= high => {
                format!("above {low} and below {high}")
            }
            Self::Within(low, high) if value < low || value > high => {
                format!("from {low} to {high}")
            }
            _ => return Ok(()),
        };
        Err(format!("must be {rule}, but is {value:?}"))
    }
}

/// A table of the scene, whose values are checked by key.
pub struct Table<'a> {
    place: &'a str,
    pub dimension: usize,
}

impl Table<'_> {
    pub fn fault(&self, key: &str, cause: impl Into<String>) -> Checked {
        fault(format!("{}.{key}", self.place), cause)
    }

    pub fn number(&self, key: &str, value: impl Into<Option<f64>>, range: Range) -> Checked {
        let Some(value) = value.into() else { return Ok(()) };
        range.check(value).or_else(|cause| self.fault(key, cause))
    }

    fn numbers<'n>(
        &self,
        key: &str,
        values: impl Into<Option<&'n Numbers>>,
        count: usize,
        range: Range,
    ) -> Checked {
        let Some(values) = values.into().map(Numbers::as_slice) else { return Ok(()) };
        if values.len() != count {
            let needed = if count == 1 {
                "be one number".into()
            } else {
                format!("have {count} components")
            };
            return self.fault(
                key,
                format!("must {needed} in {} dimensions, but has {}", self.dimension, values.len()),
            );
        }
        values.iter().try_for_each(|value| self.number(key, *value, range))
    }

    pub fn vector<'n>(&self, key: &str, values: impl Into<Option<&'n Numbers>>) -> Checked {
        self.numbers(key, values, self.dimension, Range::Any)
    }

    fn orientation(&self, key: &str, values: &Option<Numbers>) -> Checked {
        self.numbers(key, values, if self.dimension == 2 { 1 } else { 4 }, Range::Any)?;
        match values {
            Some(q)
                if self.dimension == 3
                    && q.as_slice().iter().all(|x| x.abs() < LARGEST.recip()) =>
            {
                self.fault(key, "is all zeros, which is no rotation; the identity is [1, 0, 0, 0]")
            }
            _ => Ok(()),
        }
    }

    fn color(&self, color: &Option<Numbers>) -> Checked {
        match color.as_ref().map(Numbers::as_slice) {
            None => Ok(()),
            Some(channels @ ([_, _, _] | [_, _, _, _])) => channels
                .iter()
                .try_for_each(|channel| self.number("color", *channel, Range::Within(0.0, 1.0))),
            Some(_) => {
                self.fault("color", "must be [red, green, blue] or [red, green, blue, opacity]")
            }
        }
    }

    fn inertia(&self, inertia: &Option<Numbers>, turns: usize) -> Checked {
        let Some(&[xx, yy, zz, xy, xz, yz]) =
            inertia.as_ref().filter(|_| turns == 3).map(Numbers::as_slice)
        else {
            return self.numbers("inertia", inertia, turns, Range::Positive);
        };
        self.numbers("inertia", &Numbers::from([xx, yy, zz]), 3, Range::Positive)?;
        let matrix = nalgebra::Matrix3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz);
        if xx * yy > xy * xy && matrix.determinant() > 0.0 {
            return Ok(());
        }
        self.fault(
            "inertia",
            "must be positive about every axis, but its last three numbers are too large for that",
        )
    }

    fn contact(&self, prefix: &str, choices: Choices) -> Checked {
        let spatial =
            choices.model.filter(|model| model.has_fields() || *model == ContactModel::Penalty);
        if let Some(model) = spatial.filter(|_| self.dimension == 2) {
            return self.fault(
                &format!("{prefix}model"),
                format!("is `{}`, which needs 3 dimensions", model.name()),
            );
        }
        let number = |key: &str| {
            choices.numbers.iter().find(|given| given.0 == key).map_or(0.0, |given| given.1)
        };
        let [first, second] = SOLREF.map(number);
        let sound = (first > 0.0 && second > 0.0) || (first < 0.0 && second <= 0.0);
        if choices.lengths[0].is_some_and(|length| length != 2 || !sound) {
            return self.fault(
                &format!("{prefix}solref"),
                "must be [time constant, damping ratio], both positive, or [-stiffness, -damping]",
            );
        }
        if choices.lengths[1].is_some_and(|length| !(2..=5).contains(&length)) {
            return self.fault(
                &format!("{prefix}solimp"),
                "must be [d0, dwidth, width, midpoint, power], or the first 2 to 4 of those",
            );
        }
        choices.numbers.iter().try_for_each(|&(key, value)| {
            self.number(&format!("{prefix}{key}"), value, range_of(key))
        })
    }

    fn body(&self, body: &Body) -> Checked {
        let (kind, turns) = (body.kind, if self.dimension == 2 { 1 } else { 3 });
        let (rigid, soft) = (kind == BodyKind::Rigid, kind == BodyKind::Soft);
        let moving = |values: &Option<Numbers>| {
            values.as_ref().is_some_and(|v| v.as_slice().iter().any(|x| *x != 0.0))
        };
        let needs = [
            ("velocity", moving(&body.velocity), kind.is_dynamic(), "rigid or soft"),
            (
                "angular_velocity",
                moving(&body.angular_velocity),
                kind.is_dynamic(),
                "rigid or soft",
            ),
            ("force", moving(&body.force), kind.is_dynamic(), "rigid or soft"),
            ("torque", moving(&body.torque), rigid, "rigid"),
            ("inertia", body.inertia.is_some(), !soft, "rigid"),
            ("centre_of_mass", body.centre_of_mass.is_some(), !soft, "rigid"),
            ("visual", !body.visual.is_empty(), !soft, "not soft"),
            ("shapes", !body.shapes.is_empty(), !soft, "not soft"),
            ("material", body.material.is_some(), soft, "soft"),
            ("pin", !body.pin.is_empty(), soft, "soft"),
            ("attach", !body.attach.is_empty(), soft, "soft"),
            ("lock", !body.lock.is_empty(), rigid, "rigid"),
            ("path", !body.path.is_empty(), kind == BodyKind::Scripted, "scripted"),
        ];
        if let Some((key, .., kinds)) =
            needs.iter().find(|(_, given, allowed, _)| *given && !allowed)
        {
            return self.fault(
                key,
                format!("would have no effect: it is for a body whose `kind` is {kinds}"),
            );
        }
        if body.mass.is_some() && body.density.is_some() {
            return self.fault("density", "is given beside a `mass`; give one of them");
        }
        self.shapes(body)?;
        if rigid
            && body.all_shapes().any(Shape::is_cloud)
            && (body.mass.is_none() || body.inertia.is_none())
        {
            return self.fault(&body.shape_key(0), "has points or a polyline, which have no volume: give the body a `mass` and an `inertia`");
        }
        self.number("mass", body.mass, Range::Positive)?;
        self.number("density", body.density, Range::Positive)?;
        self.inertia(&body.inertia, turns)?;
        self.vector("centre_of_mass", &body.centre_of_mass)?;
        self.color(&body.color)?;
        self.vector("position", &body.position)?;
        self.orientation("orientation", &body.orientation)?;
        self.vector("velocity", &body.velocity)?;
        self.numbers("angular_velocity", &body.angular_velocity, turns, Range::Any)?;
        self.vector("force", &body.force)?;
        self.numbers("torque", &body.torque, turns, Range::Any)?;
        self.contact("contact.", body.contact.choices())?;
        self.number("material.damping", body.material.map(|m| m.damping), Range::AtLeast(0.0))?;
        self.number("material.young", body.material.map(|m| m.young), Range::Positive)?;
        self.number(
            "material.poisson",
            body.material.map(|m| m.poisson),
            Range::Between(-1.0, 0.5),
        )?;
        let pins = body
            .pin
            .iter()
            .enumerate()
            .map(|(i, pin)| (format!("pin.{i}"), &pin.min, &pin.max, pin.stiffness));
        let attached = body
            .attach
            .iter()
            .enumerate()
            .map(|(i, at)| (format!("attach.{i}"), &at.min, &at.max, at.stiffness));
        for (key, min, max, stiffness) in pins.chain(attached) {
            self.vector(&format!("{key}.min"), min)?;
            self.vector(&format!("{key}.max"), max)?;
            self.number(&format!("{key}.stiffness"), stiffness, Range::Positive)?;
        }
        let free = body.freedom(3);
        for (key, values, free) in [
            ("velocity", &body.velocity, free[0]),
            ("angular_velocity", &body.angular_velocity, free[1]),
        ] {
            if values
                .iter()
                .flat_map(Numbers::as_slice)
                .zip(free.to_array())
                .any(|(value, free)| *value != 0.0 && free == 0.0)
            {
                return self.fault(key, "has a motion that the body's `lock` rules out");
            }
        }
        for (index, key) in body.path.iter().enumerate() {
            self.number(&format!("path.{index}.time"), key.time, Range::Any)?;
            self.vector(&format!("path.{index}.position"), &key.position)?;
            self.orientation(&format!("path.{index}.orientation"), &key.orientation)?;
            if index > 0 && key.time <= body.path[index - 1].time {
                return self.fault(
                    &format!("path.{index}.time"),
                    "must come after the keyframe before it",
                );
            }
        }
        if kind == BodyKind::Scripted && body.path.is_empty() {
            return self.fault("path", "is missing: a scripted body needs at least one keyframe");
        }
        Ok(())
    }

    fn shapes(&self, body: &Body) -> Checked {
        match (body.shape.is_parts(), body.shapes.len()) {
            (true, 0) => {
                return self
                    .fault("shape", "is missing: a body needs a `shape`, or a list of `shapes`");
            }
            (false, 1..) => {
                return self.fault("shapes", "is given beside a `shape`; give one of them");
            }
            (_, count) if count > MOST_SHAPES => {
                return self
                    .fault("shapes", format!("lists {count}, over the limit of {MOST_SHAPES}"));
            }
            _ => {}
        }
        if body.shapes.is_empty() {
            Table { place: &format!("{}.shape", self.place), ..*self }
                .shape(&body.shape, body.kind)?;
        }
        for (key, parts, kind) in
            [("shapes", &body.shapes, body.kind), ("visual", &body.visual, BodyKind::Static)]
        {
            for (index, part) in parts.iter().enumerate() {
                let table = Table { place: &format!("{}.{key}.{index}", self.place), ..*self };
                table.vector("position", &part.position)?;
                table.orientation("orientation", &part.orientation)?;
                table.color(&part.color)?;
                table.shape(&part.shape, kind)?;
            }
        }
        Ok(())
    }

    fn shape(&self, shape: &Shape, kind: BodyKind) -> Checked {
        let soft = kind == BodyKind::Soft;

        match shape {
            Shape::Parts => fault(self.place, "must be one shape"),
            Shape::Plane {} if kind.is_dynamic() => {
                fault(self.place, "is a plane, so the body needs `kind = \"static\"`")
            }
            _ if soft && shape.is_cloud() => fault(self.place, "of a soft body must have a volume"),
            _ if soft
                && self.dimension == 2
                && !matches!(shape, Shape::Box { .. } | Shape::Mesh { .. }) =>
            {
                fault(self.place, "of a soft body must be a box or a mesh in 2 dimensions")
            }
            _ if self.dimension == 2 && !soft && !shape.is_simple() => fault(
                self.place,
                "must be a plane, a sphere, a capsule or a box in 2 dimensions, unless the body is soft",
            ),
            Shape::Plane {} => Ok(()),
            Shape::Points { vertices } if vertices.is_empty() => {
                self.fault("vertices", "must list a point")
            }
            Shape::Polyline { vertices }
                if vertices.iter().all(|vertex| *vertex == vertices[0]) =>
            {
                self.fault("vertices", "must list two different points")
            }
            Shape::Points { vertices } | Shape::Polyline { vertices } => {
                vertices.iter().try_for_each(|vertex| self.vector("vertices", vertex))
            }
            Shape::Sphere { radius } => self.number("radius", *radius, Range::Positive),
            Shape::Capsule { radius, length } => {
                self.number("radius", *radius, Range::Positive)?;
                self.number("length", *length, Range::AtLeast(0.0))
            }
            Shape::Cylinder { radius, length } => {
                self.number("radius", *radius, Range::Positive)?;
                self.number("length", *length, Range::Positive)
            }
            Shape::Frustum { radii, length } => {
                self.numbers("radii", &Numbers::from(*radii), 2, Range::AtLeast(0.0))?;
                self.number("radii", radii[0].max(radii[1]), Range::Positive)?;
                self.number("length", *length, Range::Positive)
            }
            Shape::Ellipsoid { radii } => self.numbers("radii", radii, 3, Range::Positive),
            Shape::Box { size, cells } => {
                self.numbers("size", size, self.dimension, Range::Positive)?;
                cells.as_ref().map_or(Ok(()), |cells| self.cells(cells, soft))
            }
            Shape::Mesh { vertices, scale, .. } | Shape::Convex { vertices, scale, .. } => {
                self.number("scale", *scale, Range::Positive)?;
                vertices.iter().flatten().try_for_each(|vertex| self.vector("vertices", vertex))
            }
        }
    }

    fn cells(&self, cells: &[usize], soft: bool) -> Checked {
        if !soft {
            return self
                .fault("cells", "would have no effect: it is for a body whose `kind` is soft");
        }
        let counts = Numbers::List(cells.iter().map(|count| *count as f64).collect());
        self.numbers("cells", &counts, self.dimension, Range::AtLeast(1.0))?;
        let elements =
            counts.as_slice().iter().product::<f64>() * if self.dimension == 2 { 2.0 } else { 6.0 };
        if elements > MOST_ELEMENTS as f64 {
            return self.fault(
                "cells",
                format!("make {elements:.1e} elements, over the limit of {MOST_ELEMENTS:e}"),
            );
        }
        Ok(())
    }
}

impl Shape {
    /// Whether its sizes are in range.
    pub(super) fn is_sound(&self) -> bool {
        Table { place: "", dimension: 3 }.shape(self, BodyKind::Static).is_ok()
    }
}

impl Scene {
    pub(super) fn check(&self) -> Checked {
        let (settings, dimension) = (&self.simulation, self.dimension());
        if !self.includes.is_empty() {
            return fault("include", "is read by `Scene::load` and `Scene::from_toml` alone");
        }
        let table = Table { place: "simulation", dimension };
        if !(2..=3).contains(&dimension) {
            return table.fault("dimension", format!("must be 2 or 3, but is {dimension}"));
        }
        table.number("duration", settings.duration, Range::AtLeast(0.0))?;
        table.number("time_step", settings.time_step, Range::Positive)?;
        table.number("output_interval", settings.output_interval, Range::Positive)?;
        table.number("accuracy", settings.accuracy, Range::Between(1e-13, 1.0))?;
        table.number("tolerance", settings.tolerance, Range::Between(0.0, 1.0))?;
        table.vector("gravity", &settings.gravity)?;
        let steps = self.settings().duration
            / self.settings().step.min(settings.output_interval.unwrap_or(f64::INFINITY));
        if steps > MOST_STEPS {
            let by_output =
                settings.output_interval.is_some_and(|interval| interval < self.settings().step);
            return table.fault(
                if by_output { "output_interval" } else { "duration" },
                format!("takes {steps:.1e} steps, over the limit of {MOST_STEPS:e}"),
            );
        }
        Table { place: "contact", dimension }.contact("", self.contact.choices())?;

        if !(1..=MOST_BODIES).contains(&self.bodies.len()) {
            return fault(
                "body",
                format!(
                    "must list from 1 to {MOST_BODIES} bodies, but lists {}",
                    self.bodies.len()
                ),
            );
        }
        let mut names = HashSet::from(["simulation", "contact", "pair", ""]);
        for (index, body) in self.bodies.iter().enumerate() {
            let table = Table { place: &format!("body.{index}"), dimension };
            if !names.insert(&body.name) {
                return table.fault("name", "is taken: names must differ, and not be empty, `simulation`, `contact` or `pair`");
            }
            table.body(body)?;
            // Under error control, a step turns a body by a fraction of a radian.
            let spin = body
                .angular_velocity
                .iter()
                .flat_map(Numbers::as_slice)
                .fold(0.0, |most: f64, w| most.max(w.abs()));
            if self.settings().accuracy.is_some() && 10.0 * spin * settings.duration > MOST_STEPS {
                return table.fault(
                    "angular_velocity",
                    format!("is so fast that the run would take over {MOST_STEPS:e} steps"),
                );
            }
        }
        for (index, body) in self.bodies.iter().enumerate() {
            for (number, marker) in body.marker.iter().enumerate() {
                let table = Table { place: &format!("body.{index}.marker.{number}"), dimension };
                if !names.insert(&marker.name) {
                    return table.fault("name", "is empty, or taken by a body or another marker");
                }
                table.vector("position", &marker.position)?;
            }
        }
        for (index, pair) in self.pairs.iter().enumerate() {
            Table { place: &format!("pair.{index}"), dimension }.contact("", pair.choices())?;
        }
        let mut joint_names = HashSet::from(["simulation", "contact", "pair", ""]);
        for (index, joint) in self.joints.iter().enumerate() {
            let table = Table { place: &format!("joint.{index}"), dimension };
            if !joint_names.insert(&joint.name) {
                return table.fault("name", "is taken: joints' names must differ, and not be empty, `simulation`, `contact` or `pair`");
            }
            table.joint(joint, self.settings().is_static())?;
        }
        for energy in &self.energies {
            let table = Table { place: &energy.name, dimension };
            if !names.insert(&energy.name) {
                return table.fault("name", "is taken by a body or another energy");
            }
            energy
                .parameters
                .iter()
                .try_for_each(|(key, value)| table.number(key, *value, Range::Any))?;
        }
        Ok(())
    }
}
