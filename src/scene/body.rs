//! The table `[[body]]`, and builders for it. A field that is `None` has its default.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::settings::{ContactSettings, Numbers};
use super::shape::{Part, Shape};
use crate::dynamics::{BodyKind, Layout};
use crate::energy::MaterialModel;
use crate::math::Vec3;

/// What a soft body is made of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "WrittenMaterial", into = "WrittenMaterial")]
#[non_exhaustive]
pub struct Material {
    /// The form of the energy density.
    pub model: MaterialModel,
    /// Young's modulus at small strain, in Pa. 1e5 by default.
    pub young: f64,
    /// Poisson's ratio at small strain. 0.45 by default.
    pub poisson: f64,
    /// The viscous stress over the elastic one at the same rate of strain, in seconds. It gives a
    /// vibration at ω the damping ratio `damping` ω/2, and leaves rigid motion alone. 0 by default.
    pub damping: f64,
    /// Whether `young` started as the default, which is in Pa whatever the scene's units are.
    usual_young: bool,
}

const USUAL_YOUNG: f64 = 1e5;

impl Default for Material {
    fn default() -> Self {
        Self { usual_young: true, ..Self::new(USUAL_YOUNG, 0.45) }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    default,
    expecting = "a table such as { young = 1e5, poisson = 0.45 }"
)]
struct WrittenMaterial {
    model: MaterialModel,
    young: Option<f64>,
    poisson: f64,
    damping: f64,
}

impl Default for WrittenMaterial {
    fn default() -> Self {
        Material::default().into()
    }
}

impl From<Material> for WrittenMaterial {
    fn from(material: Material) -> Self {
        let Material { model, poisson, damping, .. } = material;
        Self { model, young: material.given_young(), poisson, damping }
    }
}

impl From<WrittenMaterial> for Material {
    fn from(WrittenMaterial { model, young, poisson, damping }: WrittenMaterial) -> Self {
        Self {
            model,
            young: young.unwrap_or(USUAL_YOUNG),
            poisson,
            damping,
            usual_young: young.is_none(),
        }
    }
}

impl Material {
    /// A stable Neo-Hookean material.
    pub fn new(young: f64, poisson: f64) -> Self {
        Self { model: MaterialModel::default(), young, poisson, damping: 0.0, usual_young: false }
    }

    pub(super) fn given_young(&self) -> Option<f64> {
        (!self.usual_young || self.young != USUAL_YOUNG).then_some(self.young)
    }

    /// With this damping, in seconds.
    #[must_use]
    pub fn damping(self, damping: f64) -> Self {
        Self { damping, ..self }
    }

    /// The same constants in another model.
    #[must_use]
    pub fn model(self, model: MaterialModel) -> Self {
        Self { model, ..self }
    }
}

/// Holds the vertices of a soft body that start inside a box of the world frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    /// The box's lowest corner.
    pub min: Numbers,
    /// The box's highest corner.
    pub max: Numbers,
    /// Of each vertex's spring, in N/m. Without it the vertices do not move at all.
    pub stiffness: Option<f64>,
}

impl Pin {
    /// Holds the vertices exactly.
    pub fn new(min: impl Into<Numbers>, max: impl Into<Numbers>) -> Self {
        Self { min: min.into(), max: max.into(), stiffness: None }
    }

    /// Holds them by springs instead.
    #[must_use]
    pub fn stiffness(self, stiffness: f64) -> Self {
        Self { stiffness: Some(stiffness), ..self }
    }
}

/// Makes the vertices of a soft body that start inside a box of the world frame move with another body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Attach {
    /// The name of that body, which is not soft. The two do not touch each other.
    pub body: String,
    /// The box's lowest corner.
    pub min: Numbers,
    /// The box's highest corner.
    pub max: Numbers,
    /// Of each vertex's spring, in N/m. Without it the vertices are held exactly.
    pub stiffness: Option<f64>,
}

impl Attach {
    /// Holds the vertices exactly.
    pub fn new(body: &str, min: impl Into<Numbers>, max: impl Into<Numbers>) -> Self {
        Self { body: body.into(), min: min.into(), max: max.into(), stiffness: None }
    }

    /// Holds them by springs instead.
    #[must_use]
    pub fn stiffness(self, stiffness: f64) -> Self {
        Self { stiffness: Some(stiffness), ..self }
    }
}

/// A named point that moves with a body, such as one that a tracker follows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Marker {
    /// Unique among the scene's bodies and markers.
    pub name: String,
    /// In the body's frame; on a soft body, in its rest shape.
    pub position: Numbers,
}

/// A motion that a rigid body does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Lock {
    /// Of its centre of mass, along the world's x.
    X,
    /// Along y.
    Y,
    /// Along z.
    Z,
    /// Any turning.
    Rotation,
}

/// A scripted body's pose at one time. What it leaves out stays as in the keyframe before.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Keyframe {
    /// In seconds.
    pub time: f64,
    /// Of the body's frame.
    pub position: Option<Numbers>,
    /// A quaternion, or in the plane an angle.
    pub orientation: Option<Numbers>,
}

impl Keyframe {
    /// A position at a time.
    pub fn new(time: f64, position: impl Into<Numbers>) -> Self {
        Self { time, position: Some(position.into()), orientation: None }
    }

    /// With this orientation.
    #[must_use]
    pub fn orientation(self, orientation: impl Into<Numbers>) -> Self {
        Self { orientation: Some(orientation.into()), ..self }
    }
}

macro_rules! body_table {
    ($($(#[$doc:meta])* $field:ident: $type:ty,)*) => {
        /// One body. Vectors are in the world frame.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Body {
            /// Unique in the scene.
            pub name: String,
            /// How it moves.
            #[serde(default)]
            pub kind: BodyKind,
            /// Its geometry.
            #[serde(default, skip_serializing_if = "Shape::is_parts")]
            pub shape: Shape,
            /// In place of `shape`: several, each with a pose of its own.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub shapes: Vec<Part>,
            $($(#[$doc])* pub $field: Option<$type>,)*
            /// Overrides the scene's contact values, key by key.
            #[serde(default, skip_serializing_if = "ContactSettings::is_empty")]
            pub contact: ContactSettings,
            /// What holds a soft body.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub pin: Vec<Pin>,
            /// What a soft body is fastened to.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub attach: Vec<Attach>,
            /// The motions that a rigid body does not have.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub lock: Vec<Lock>,
            /// The collision groups whose bodies it passes through. Its own may be one.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub ignore: Vec<String>,
            /// A scripted body's poses, between which it moves evenly.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub path: Vec<Keyframe>,
            /// Named points that move with it.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub marker: Vec<Marker>,
            /// Shapes that pages show in place of its own. They have no mass, and touch nothing.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub visual: Vec<Part>,
        }

        impl Body {
            fn new(name: &str, kind: BodyKind, shape: Shape) -> Self {
                let (shapes, contact, pin, attach, lock, ignore, path, marker, visual) = Default::default();
                Self { name: name.into(), kind, shape, shapes, $($field: None,)* contact, pin, attach, lock, ignore, path, marker, visual }
            }

            $(
                $(#[$doc])*
                #[must_use]
                pub fn $field(self, $field: impl Into<$type>) -> Self {
                    Self { $field: Some($field.into()), ..self }
                }
            )*
        }
    };
}

body_table! {
    /// The mass in kg, in place of a density.
    mass: f64,
    /// The density in kg/m³ (in the plane, kg/m²). 1000 by default.
    density: f64,
    /// The inertia about the centre of mass, in the body's axes: `[ixx, iyy, izz]`, or `[ixx, iyy, izz, ixy, ixz, iyz]`.
    /// By default, that of a uniform solid.
    inertia: Numbers,
    /// In the body's frame. By default, that of a uniform solid.
    centre_of_mass: Numbers,
    /// Where the body's frame starts.
    position: Numbers,
    /// The start orientation: a quaternion `[w, x, y, z]`, or in the plane an angle.
    orientation: Numbers,
    /// The start velocity of the centre of mass.
    velocity: Numbers,
    /// The start angular velocity.
    angular_velocity: Numbers,
    /// A constant force at the centre of mass.
    force: Numbers,
    /// `false` gives it a force that cancels its weight.
 gravity: bool,
/// A constant torque on a rigid body.
    torque: Numbers,
    /// What a soft body is made of.
    material: Material,
    /// The name of its collision group.
    group: String,
    /// `false` lets it pass through everything.
    collide: bool,
    /// Its colour in pages: red, green, blue and optionally opacity, each from 0 to 1.
    color: Numbers,
}

impl Body {
    /// A body that moves under forces.
    pub fn rigid(name: &str, shape: Shape) -> Self {
        Self::new(name, BodyKind::Rigid, shape)
    }

    /// A body that deforms. A shape that has no elements of its own is filled with tetrahedra.
    pub fn soft(name: &str, shape: Shape, material: Material) -> Self {
        Self::new(name, BodyKind::Soft, shape).material(material)
    }

    /// A body that never moves: `kind = "static"`.
    pub fn fixed(name: &str, shape: Shape) -> Self {
        Self::new(name, BodyKind::Static, shape)
    }

    /// A body that follows a path.
    pub fn scripted(name: &str, shape: Shape, path: impl IntoIterator<Item = Keyframe>) -> Self {
        Self { path: path.into_iter().collect(), ..Self::new(name, BodyKind::Scripted, shape) }
    }

    /// With several shapes in place of its own.
    ///
    /// ```
    /// use osculate::{Body, Shape};
    ///
    /// let ends = [-0.1, 0.1].map(|x| Shape::sphere(0.03).at([x, 0.0, 0.0]));
    /// let dumbbell = Body::rigid("dumbbell", Shape::Parts).shapes(ends);
    /// assert_eq!(dumbbell.shapes.len(), 2);
    /// ```
    #[must_use]
    pub fn shapes(self, shapes: impl IntoIterator<Item = Part>) -> Self {
        Self { shape: Shape::Parts, shapes: shapes.into_iter().collect(), ..self }
    }

    /// Its one shape, or each of its several.
    pub(crate) fn all_shapes(&self) -> impl Iterator<Item = &Shape> {
        let own = self.shapes.is_empty().then_some(&self.shape);
        own.into_iter().chain(self.shapes.iter().map(|part| &part.shape))
    }

    /// Whether its mass, its inertia and its centre of mass are given, so that its shapes need no volume.
    pub(crate) fn is_weighed(&self) -> bool {
        self.mass.is_some() && self.inertia.is_some() && self.centre_of_mass.is_some()
    }

    /// The key of one of [`all_shapes`](Self::all_shapes).
    pub(super) fn shape_key(&self, index: usize) -> String {
        if self.shapes.is_empty() { "shape".into() } else { format!("shapes.{index}") }
    }

    /// With contact values of its own.
    #[must_use]
    pub fn contact(self, contact: ContactSettings) -> Self {
        Self { contact, ..self }
    }

    /// With one more part of it fastened to another body.
    #[must_use]
    pub fn attach(mut self, attach: Attach) -> Self {
        self.attach.push(attach);
        self
    }

    /// Without these motions.
    #[must_use]
    pub fn lock(self, lock: impl IntoIterator<Item = Lock>) -> Self {
        Self { lock: lock.into_iter().collect(), ..self }
    }

    /// Passing through the bodies of one more collision group.
    #[must_use]
    pub fn ignore(mut self, group: &str) -> Self {
        self.ignore.push(group.into());
        self
    }

    /// Which components of a rigid body's velocity and of its spin are free.
    pub(super) fn freedom(&self, dimension: usize) -> [Vec3; 2] {
        let mut free = if dimension == 2 { Layout::PLANAR } else { [Vec3::new(1.0, 1.0, 1.0); 2] };
        for &lock in &self.lock {
            if lock == Lock::Rotation {
                free[1] = Vec3::zero()
            } else {
                free[0][lock as usize] = 0.0
            }
        }
        free
    }

    /// With one more [`Marker`], at a position in its frame.
    #[must_use]
    pub fn marker(mut self, name: &str, position: impl Into<Numbers>) -> Self {
        self.marker.push(Marker { name: name.into(), position: position.into() });
        self
    }

    /// With one more pin.
    #[must_use]
    pub fn pin(mut self, pin: Pin) -> Self {
        self.pin.push(pin);
        self
    }
}
