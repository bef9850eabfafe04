//! The tables `[simulation]`, `[contact]` and `[[pair]]`. A field that is `None` has its default.

use serde::{Deserialize, Serialize};

use crate::contact::{ContactModel, FrictionSmoothing};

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

macro_rules! contact_table {
    ($(#[$doc:meta])* $name:ident { $($own:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($own)*
            /// `point` by default.
            pub model: Option<ContactModel>,
            /// k, in N/mⁿ (`nodal`: 1/s²). 1e6 by default.
            pub stiffness: Option<f64>,
            /// n, at least 1. 1 by default, and 1.5 for Hertz's law.
            pub exponent: Option<f64>,
            /// E of `hydroelastic` contact: the pressure at a body's core, in Pa. 1e7 by default.
            pub modulus: Option<f64>,
            /// d, in s/m. 1 by default (`nodal`: 0).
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
        }

        impl $name {
            fn shared_choices(&self) -> super::laws::Choices {
                super::laws::Choices {
                    model: self.model,
                    rigid: None,
                    smoothing: self.friction_smoothing,
                    numbers: [
                        self.stiffness, self.exponent, self.dissipation,
                        self.friction, self.viscous_friction,                         self.stiction_velocity,
                        self.modulus,
                        None,

                    ],
                }
            }
        }
    };
}

contact_table! {
    /// The contact values of a body. The manual says how two bodies' values combine.
    ContactSettings {
        /// Whether the body has no pressure field under `hydroelastic` contact. It has one by default.
        pub rigid: Option<bool>,
        /// The edge length of the facets that a curved shape has under `hydroelastic` contact, in metres.
        pub resolution: Option<f64>,
        /// The depth at which a compliant plane's pressure is its modulus, in metres. 0.01 by default.
        pub slab_thickness: Option<f64>,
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
    pub(super) fn choices(&self) -> super::laws::Choices {
        let mut choices = super::laws::Choices { rigid: self.rigid, ..self.shared_choices() };
        choices.numbers[super::laws::SLAB] = self.slab_thickness;
        choices
    }

    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Pair {
    pub(super) fn choices(&self) -> super::laws::Choices {
        self.shared_choices()
    }

    /// A pair with nothing set yet.
    pub fn new(first: &str, second: &str) -> Self {
        Self { bodies: [first.into(), second.into()], ..Self::default() }
    }
}
