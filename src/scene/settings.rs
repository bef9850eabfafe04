//! The tables `[simulation]`, `[contact]` and `[[pair]]`. A field that is `None` has its default.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::laws::{Choices, SOLIMP, SOLREF};
use crate::contact::{ContactModel, FrictionNormal, FrictionSmoothing};
use crate::dynamics::{Analysis, Integrator};

/// A vector or a quaternion, or the one number that a rotation needs in the plane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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

/// The set of forces that friction can exert.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cone {
    /// |f| ≤ μ N.
    Circular,
    /// |fx| + |fy| ≤ μ N, as MuJoCo has by default. It is weaker along the diagonals.
    Pyramid,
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
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($own)*
            /// `point` by default.
            pub model: Option<ContactModel>,
            /// k, in N/mⁿ (`nodal`: 1/s²). 1e6 by default. Under `penalty` it is in Pa/m, and 1e9. Under
            /// `impact` and `poisson` it is 1000 and 5000 N/mmⁿ.
            pub stiffness: Option<f64>,
            /// n, at least 1. 1 by default (`impact` and `volume`: 2.1), and 1.5 for Hertz's law.
            pub exponent: Option<f64>,
            /// E of `hydroelastic` contact: the pressure at a body's core, in Pa. 1e7 by default.
            pub modulus: Option<f64>,
            /// d, in s/m. 1 by default (`nodal` and `penalty`: 0).
            pub dissipation: Option<f64>,
            /// Coulomb's μ while sliding. 0.5 by default (`impact`, `poisson` and `volume`: 0.2; `regularized`: 1).
            pub friction: Option<f64>,
            /// μ at rest, which falls to `friction` as sliding starts. By default the two are the same.
            pub static_friction: Option<f64>,
            /// The slip speed by which it has fallen, in m/s. 0.01 by default (`impact`, `poisson` and `volume`: 2e-4).
            pub transition_velocity: Option<f64>,
            /// c of `impact` and `volume` contact, in N s/m. 100 and 1000 by default.
            pub damping: Option<f64>,
            /// The depth at which it acts in full, in metres. 1e-4 and 1e-6 by default.
            pub damping_depth: Option<f64>,
            /// e of `poisson` and `ideal` contact, from 0 to 1. 0.8 and 0 by default.
            pub restitution: Option<f64>,
            /// The normal speed from which `poisson` contact loses energy in full, in m/s. 1e-3 by default.
            pub normal_transition_velocity: Option<f64>,
            /// Of the layer of `volume` contact, in Pa. 1.6e11 by default.
            pub bulk_modulus: Option<f64>,
            /// Likewise.
            pub shear_modulus: Option<f64>,
            /// That layer's depth, in metres. 1 by default.
            pub layer_depth: Option<f64>,
            /// Of `regularized` contact, as in MuJoCo: a time constant and a damping ratio, or minus a
            /// stiffness and minus a damping. `[0.02, 1]` by default.
            pub solref: Option<Numbers>,
            /// Likewise the impedance. What is left out at the end is as in `[0.9, 0.95, 0.001, 0.5, 2]`.
            pub solimp: Option<Numbers>,
            /// Adds this times the normal force times the slip speed, in s/m. 0 by default.
            pub viscous_friction: Option<f64>,
            /// In m/s. With it, friction is a smooth function of the slip and no longer sticks.
            pub stiction_velocity: Option<f64>,
            /// The shape of that function.
            pub friction_smoothing: Option<FrictionSmoothing>,
            /// The set of forces that friction can exert. Circular by default (`regularized`: the pyramid).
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
                    stiction_velocity, modulus, smoothing, threshold, padding, max_alignment, length_scale,
                    static_friction, transition_velocity, damping, damping_depth, restitution,
                    normal_transition_velocity, bulk_modulus, shear_modulus, layer_depth);
                let Self { model, friction_smoothing, friction_normal, cone, .. } = *self;
                let lists = [(&SOLREF[..], &self.solref), (&SOLIMP[..], &self.solimp)];
                let listed = lists.into_iter().flat_map(|(keys, list)| {
                    keys.iter().copied().zip(list.iter().flat_map(Numbers::as_slice).copied())
                });
                let lengths = lists.map(|(_, list)| list.as_ref().map(|list| list.as_slice().len()));
                let numbers = numbers.chain(listed).collect();
                Choices { model, friction_smoothing, friction_normal, cone, numbers, lengths, ..Choices::default() }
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
