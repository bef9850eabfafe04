//! The table `[[joint]]`, and builders for it. A field that is `None` has its default.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::settings::Numbers;
use crate::dynamics::JointKind;

/// Holds a child to a parent exactly, but for the motions of its type.
///
/// ```
/// use osculate::{Body, Drive, Joint, Scene, Shape};
///
/// let mut scene = Scene::new(1.0);
/// scene.add(Body::rigid("arm", Shape::cuboid([0.4, 0.02, 0.02])).mass(1.0).position([0.2, 0.0, 0.0]));
/// let hinge = Joint::revolute("shoulder", "world", "arm").anchor([0.0; 3]).axis([0.0, 1.0, 0.0]);
/// let hinge = scene.add_joint(hinge.drive(Drive::to(0.0)));
///
/// // The drive holds the arm level against its weight.
/// let mut simulation = scene.simulate()?;
/// simulation.run()?;
/// assert!((simulation.joint(hinge).drive_force + 9.81 * 0.2).abs() < 1e-6);
/// # Ok::<(), osculate::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Joint {
    /// Unique among the joints.
    pub name: String,
    /// `type` in a file.
    #[serde(rename = "type")]
    pub kind: JointKind,
    /// A body's name, or `world`.
    pub parent: String,
    /// A body's name.
    pub child: String,
    /// In the world frame, at the start. The origin of the child's frame by default.
    pub anchor: Option<Numbers>,
    /// Likewise. z by default, and x for a prismatic joint in the plane.
    pub axis: Option<Numbers>,
    /// The coordinate of a revolute or prismatic joint with the bodies where they start. 0 by default.
    pub start: Option<f64>,
    /// The least and the most of that coordinate.
    pub limits: Option<[f64; 2]>,
    /// The force or torque against a unit of each coordinate's rate. 0 by default.
    pub damping: Option<f64>,
    /// The force or torque of dry friction in a revolute or prismatic joint.
    pub friction: Option<f64>,
    /// Of a revolute or prismatic joint.
    pub drive: Option<Drive>,
    /// Whether the two bodies touch each other. They do not by default.
    pub collide: Option<bool>,
}

/// Pushes a joint's coordinate q towards a target, with `stiffness` (target − q) + `damping` (target′ − q′).
///
/// With neither, the joint follows the target exactly, as far as `max_force` allows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct Drive {
    /// 0 by default.
    pub target: Target,
    /// A force for a length, or a torque for a radian.
    pub stiffness: Option<f64>,
    /// The same for a rate.
    pub damping: Option<f64>,
    /// The most force or torque.
    pub max_force: Option<f64>,
}

/// Where a drive should take its joint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a number, or a list such as [{ time = 0, value = 0 }, { time = 1, value = 0.5 }]"
)]
pub enum Target {
    /// At all times.
    Constant(f64),
    /// It moves evenly between these, waits at the first and stays at the last.
    Path(Vec<Setpoint>),
}

/// A target at one time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Setpoint {
    pub time: f64,
    pub value: f64,
}

impl Default for Target {
    fn default() -> Self {
        Self::Constant(0.0)
    }
}

impl Drive {
    /// To a constant target.
    pub fn to(target: f64) -> Self {
        Self { target: Target::Constant(target), ..Self::default() }
    }

    /// Along a path of times and values.
    pub fn along(path: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let path = path.into_iter().map(|(time, value)| Setpoint { time, value }).collect();
        Self { target: Target::Path(path), ..Self::default() }
    }

    /// By a spring and a damper.
    #[must_use]
    pub fn gains(self, stiffness: f64, damping: f64) -> Self {
        Self { stiffness: Some(stiffness), damping: Some(damping), ..self }
    }

    /// With at most this force or torque.
    #[must_use]
    pub fn max_force(self, most: f64) -> Self {
        Self { max_force: Some(most), ..self }
    }

    pub(super) fn is_exact(&self) -> bool {
        self.stiffness.is_none() && self.damping.is_none()
    }
}

macro_rules! joint_builders {
    ($($name:ident => $kind:ident,)*; $($field:ident: $type:ty,)*) => {
        impl Joint {
            $(
                #[doc = concat!("A ", stringify!($name), " joint between two bodies, by their names.")]
                pub fn $name(name: &str, parent: &str, child: &str) -> Self {
                    Self::new(name, JointKind::$kind, parent, child)
                }
            )*

            /// A joint of any type.
            pub fn new(name: &str, kind: JointKind, parent: &str, child: &str) -> Self {
                Self { name: name.into(), kind, parent: parent.into(), child: child.into(), $($field: None,)* }
            }

            $(
                #[doc = concat!("With this `", stringify!($field), "`.")]
                #[must_use]
                pub fn $field(self, $field: impl Into<$type>) -> Self {
                    Self { $field: Some($field.into()), ..self }
                }
            )*
        }
    };
}

joint_builders! {
    fixed => Fixed, revolute => Revolute, prismatic => Prismatic, ball => Ball, planar => Planar,;
    anchor: Numbers, axis: Numbers, start: f64, limits: [f64; 2], damping: f64, friction: f64, drive: Drive, collide: bool,
}
