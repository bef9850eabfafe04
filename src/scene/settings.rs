//! The tables `[simulation]`, `[contact]` and `[[pair]]`. A field that is `None` has its default.

use serde::{Deserialize, Serialize};

use super::laws::Choices;
use crate::contact::{ContactModel, FrictionNormal, FrictionSmoothing};

/// A vector or a quaternion, or the one number that a rotation needs in the plane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number or a list of numbers")]
pub enum Numbers {
    /// An angle, an angular velocity, a torque or a moment of inertia of a planar body.
    One(f64),
    /// The components.
    List(Vec<f64>),
}

impl Numbers {
    /// The components.
    pub fn as_slice(&self) -> &[f64] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::List(values) => values,
        }
    }
}

impl From<f64> for Numbers {
    fn from(value: f64) -> Self {
        Self::One(value)
    }
}

impl<const N: usize> From<[f64; N]> for Numbers {
    fn from(values: [f64; N]) -> Self {
        Self::List(values.to_vec())
    }
}

impl From<nalgebra::Vector3<f64>> for Numbers {
    fn from(v: nalgebra::Vector3<f64>) -> Self {
        [v.x, v.y, v.z].into()
    }
}

impl From<nalgebra::UnitQuaternion<f64>> for Numbers {
    fn from(q: nalgebra::UnitQuaternion<f64>) -> Self {
        [q.w, q.i, q.j, q.k].into()
    }
}

/// Time, gravity and stepping.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct SimulationSettings {
    /// How long a run lasts, in seconds. 1 by default.
    pub duration: f64,
    /// The length of fixed steps. Without it, or with `accuracy`, steps are error-controlled.
    pub time_step: Option<f64>,
    /// In m/s². 9.81 downwards by default.
    pub gravity: Option<Numbers>,
    /// The method of fixed steps.
    pub integrator: Option<Integrator>,
    /// The relative error allowed in an error-controlled step. With it, `time_step` is the longest step.
    pub accuracy: Option<f64>,
    /// The relative force residual at which Newton stops. By default it follows the kind of island.
    pub tolerance: Option<f64>,
    /// Steps end, and results are written, at multiples of this time.
    pub output_interval: Option<f64>,
    /// What is solved for.
    pub analysis: Option<Analysis>,
    /// 3 by default, or 2.
    pub dimension: Option<usize>,
}

impl Default for SimulationSettings {
    fn default() -> Self {
        let (
            time_step,
            gravity,
            integrator,
            accuracy,
            tolerance,
            output_interval,
            analysis,
            dimension,
        ) = Default::default();
        Self {
            duration: 1.0,
            time_step,
            gravity,
            integrator,
            accuracy,
            tolerance,
            output_interval,
            analysis,
            dimension,
        }
    }
}

/// The method of fixed steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Integrator {
    /// First order. It damps whatever its steps do not resolve.
    BackwardEuler,
}

/// What is solved for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Analysis {
    /// Motion in time.
    Dynamic,
}

/// The set of forces that friction can exert.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cone {
    /// |f| ≤ μ N.
    Circular,
}

/// The keys and values of those of a table's numbers that are given.
macro_rules! given {
    ($table:expr; $($key:ident),*) => {
        [$((stringify!($key), $table.$key)),*].into_iter().filter_map(|(key, value)| Some((key, value?)))
    };
}

macro_rules! contact_table {
    ($(#[$doc:meta])* $name:ident { $($own:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($own)*
            /// `point` by default.
            pub model: Option<ContactModel>,
            /// k, in N/mⁿ (`nodal`: 1/s²). 1e6 by default. Under `penalty` it is in Pa/m, and 1e9.
            pub stiffness: Option<f64>,
            /// n, at least 1. 1 by default, and 1.5 for Hertz's law.
            pub exponent: Option<f64>,
            /// E of `hydroelastic` contact: the pressure at a body's core, in Pa. 1e7 by default.
            pub modulus: Option<f64>,
            /// d, in s/m. 1 by default (`nodal` and `penalty`: 0).
            pub dissipation: Option<f64>,
            /// Coulomb's μ. 0.5 by default.
            pub friction: Option<f64>,
            /// Adds this times the normal force times the slip speed, in s/m. 0 by default.
            pub viscous_friction: Option<f64>,
            /// In m/s. With it, friction is a smooth function of the slip and no longer sticks.
            pub stiction_velocity: Option<f64>,
            /// The shape of that function.
            pub friction_smoothing: Option<FrictionSmoothing>,
            /// The set of forces that friction can exert.
            pub cone: Option<Cone>,
            /// Half the width over which the ramp of `penalty` contact bends, in metres. 0.005 by default.
            pub smoothing: Option<f64>,
            /// The distance at which its pressure starts, in metres. 0.001 by default.
            pub threshold: Option<f64>,
            /// Added to that for samples of what is no collider, in metres. 0 by default.
            pub padding: Option<f64>,
            /// A sample exerts nothing if the cosine between its normal and the collider's is over this. 0 by default.
            pub max_alignment: Option<f64>,
            /// The normal across which a sample's friction acts.
            pub friction_normal: Option<FrictionNormal>,
            /// The width that gives lone points and polylines an area, in metres. 1 by default.
            pub length_scale: Option<f64>,
        }

        impl $name {
            fn shared_choices(&self) -> Choices {
                let numbers = given!(self; stiffness, exponent, dissipation, friction, viscous_friction,
                    stiction_velocity, modulus, smoothing, threshold, padding, max_alignment, length_scale);
                let Self { model, friction_smoothing, friction_normal, .. } = *self;
                let numbers = numbers.collect();
                Choices { model, friction_smoothing, friction_normal, numbers, ..Choices::default() }
            }
        }
    };
}

contact_table! {
    /// The contact values of a body. The manual says how two bodies' values combine.
    ContactSettings {
        /// Whether the body has no pressure field under `hydroelastic` contact. It has one by default.
        pub rigid: Option<bool>,
        /// The size of the facets, samples or tetrahedra that a shape is given, in metres. By default it follows the shape's.
        pub resolution: Option<f64>,
        /// The depth at which a compliant plane's pressure is its modulus, in metres. 0.01 by default.
        pub slab_thickness: Option<f64>,
        /// Whether the body gives a distance to the samples of `penalty` contact. It does by default.
        pub collider: Option<bool>,
        /// How much that distance may overstate, in metres. 0 by default.
        pub distance_error: Option<f64>,
        /// Scales a [distance of your own](super::Scene::set_distance). 1 by default.
        pub distance_scale: Option<f64>,
    }
}

contact_table! {
    /// Sets the combined contact values of two bodies directly.
    Pair {
        /// The two bodies' names.
        pub bodies: [String; 2],
        /// `false` lets them pass through each other.
        pub collide: Option<bool>,
    }
}

impl ContactSettings {
    pub(super) fn choices(&self) -> Choices {
        let mut choices =
            Choices { rigid: self.rigid, collider: self.collider, ..self.shared_choices() };
        choices
            .numbers
            .extend(given!(self; slab_thickness, resolution, distance_error, distance_scale));
        choices
    }

    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Pair {
    pub(super) fn choices(&self) -> Choices {
        self.shared_choices()
    }

    /// A pair with nothing set yet.
    pub fn new(first: &str, second: &str) -> Self {
        Self { bodies: [first.into(), second.into()], ..Self::default() }
    }
}
