//! The values of `penalty` contact under SuperDex's names.

use super::laws::{default_law, range_of};
use super::{ContactModel, ContactSettings, Units};
use crate::contact::{ContactLaw, FrictionNormal};
use crate::error::{Error, Result};

macro_rules! contact_params {
    ($($(#[$doc:meta])* $field:ident = $key:ident,)*) => {
        /// One body's `penalty` contact, with the fields, defaults and pair rules of SuperDex's `ContactParams`.
        ///
        /// ```
        /// use osculate::{Body, ContactParams, Shape};
        ///
        /// let rubber = ContactParams { penalty_coefficient: 1e7, ..Default::default() };
        /// let steel = ContactParams::default();
        /// assert_eq!(rubber.against(&steel, false).penalty_coefficient, 1e8);
        /// assert_eq!(rubber.against(&steel, true).penalty_coefficient, 1e7);
        /// let ball = Body::rigid("ball", Shape::sphere(0.05)).contact(rubber.into());
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct ContactParams {
            $($(#[$doc])* #[doc = concat!("\n\nIn a scene it is `", stringify!($key), "`.")] pub $field: f64,)*
            /// Whether friction acts across the collider's normal, and not the sample's own. True by default.
            pub friction_with_collider_normal: bool,
        }

        impl ContactParams {
            fn numbers(&self) -> [(&'static str, &'static str, f64); 12] {
                [$((stringify!($field), stringify!($key), self.$field),)*]
            }

            fn of_law(law: ContactLaw<f64>) -> Self {
                let friction_with_collider_normal = law.penalty.friction_normal == FrictionNormal::Collider;
                Self { $($field: law.number(stringify!($key)),)* friction_with_collider_normal }
            }
        }

        impl From<ContactParams> for ContactSettings {
            fn from(params: ContactParams) -> Self {
                let normal = if params.friction_with_collider_normal { FrictionNormal::Collider } else { FrictionNormal::Own };
                let all = Self { $($key: Some(params.$field),)* friction_normal: Some(normal), ..Self::default() };
                let stiction_velocity = all.stiction_velocity.filter(|speed| *speed != 0.0);
                Self { model: Some(ContactModel::Penalty), stiction_velocity, ..all }
            }
        }
    };
}

contact_params! {
    /// k, in Pa/m; positive. 1e9 by default.
    penalty_coefficient = stiffness,
    /// Half the width of the ramp's bend, in metres; not negative. 0.005 by default.
    penalty_smoothing_half_distance = smoothing,
    /// The distance at which the pressure starts, in metres. 0.001 by default.
    penalty_threshold_default = threshold,
    /// Added to that for samples of what is no collider, in metres; not negative. 0 by default.
    penalty_threshold_extra_padding = padding,
    /// A sample exerts nothing if the cosine between its normal and the collider's is over this; from −1 to 1. 0 by default.
    max_alignment_normals = max_alignment,
    /// In s/m; not negative. 0 by default.
    viscous_friction_coefficient = viscous_friction,
    /// μ; not negative. 0.5 by default.
    coulomb_friction_coefficient = friction,
    /// The slip speed under which friction fades, in m/s; at 0 it sticks. 0.01 by default.
    friction_falloff_vel = stiction_velocity,
    /// In s/m; not negative. 0 by default.
    normal_viscous_damping_coefficient = dissipation,
    /// How much an approximate distance may overstate, in metres. It widens the search for samples. 0 by default.
    distance_error_bound = distance_error,
    /// Scales a body's own distance function; positive. 1 by default.
    obj_scale = distance_scale,
    /// The width of a line, or of a point, that gives it an area, in metres; positive. 1 by default.
    colliding_penalty_length_scale = length_scale,
}

fn penalty_law() -> ContactLaw<f64> {
    default_law((ContactModel::Penalty, 1.0), false, &Units::default())
}

impl Default for ContactParams {
    fn default() -> Self {
        Self { friction_falloff_vel: 0.01, ..Self::of_law(penalty_law()) }
    }
}

impl ContactParams {
    /// Refuses a value that is out of its range.
    pub fn validate(&self) -> Result<()> {
        let mut given = self
            .numbers()
            .into_iter()
            .filter(|&(_, key, value)| (key, value) != ("stiction_velocity", 0.0));
        given.try_for_each(|(name, key, value)| {
            range_of(key).check(value).map_err(|cause| Error::Input(format!("`{name}` {cause}")))
        })
    }

    /// The distance from this body at which the pressure starts. `padded` for samples of a point
    /// cloud, a line, a soft body, or anything else that is no collider itself.
    pub fn penalty_threshold(&self, padded: bool) -> f64 {
        self.law().penalty.onset(padded)
    }

    /// The values with which this body's samples meet a collider.
    #[must_use]
    pub fn against(&self, collider: &Self, collider_is_static: bool) -> Self {
        Self::of_law(self.law().combined(
            &ContactLaw { fixed: collider_is_static, ..collider.law() },
            ContactModel::Penalty,
        ))
    }

    /// The pressure on a sample at rest at this signed distance, in Pa, without padding.
    pub fn pressure(&self, distance: f64) -> f64 {
        let (mut law, depth) = (self.law().normal, self.penalty_threshold(false) - distance);
        law.smoothing = self.penalty_smoothing_half_distance;
        law.force(depth, 0.0, 0.0).0
    }

    fn law(&self) -> ContactLaw<f64> {
        ContactSettings::from(*self).choices().over(penalty_law(), |_, _| {})
    }
}
