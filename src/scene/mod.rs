//! The description that users write, in a file or in Rust, and how it becomes a [`Model`].

mod body;
mod build;
mod custom;
mod edit;
mod include;
mod joint;
mod laws;
mod looks;
mod markers;
mod mechanisms;
mod meshes;
mod pack;
mod params;
mod parts;
mod schema;
mod settings;
mod shape;
mod soft;
mod source;
mod topology;
mod validate;
mod values;
mod warnings;

use std::sync::Arc;

pub use body::{Attach, Body, Keyframe, Lock, Marker, Material, Pin};
pub use custom::{CustomEnergy, Point};
pub use edit::NewValue;
pub use include::Include;
pub use joint::{Drive, Joint, Setpoint, Target};
pub(crate) use laws::range_of;
pub(crate) use looks::{Look, Looks, Surface};
pub(crate) use pack::{decode, encode};
pub use params::ContactParams;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use settings::{Cone, ContactSettings, Numbers, Pair, SimulationSettings};
pub use shape::{Part, Shape};
pub(crate) use validate::Range;
pub(crate) use warnings::GIANT;

pub use crate::contact::ContactModel;
pub use crate::dynamics::{Analysis, ForceUnit, Integrator, LengthUnit, MassUnit, TimeUnit, Units};
use crate::dynamics::{BodyId, JointId, Model, Simulation};
use crate::error::{Error, Result, suggestion};
use crate::geometry::DistanceFunction;
use crate::math::Vec3;

/// Bodies, their contact and how to step them. Its fields are the keys of a scene file.
///
/// ```
/// use osculate::{Body, Scene, Shape};
///
/// let mut scene = Scene::new(1.0);
/// scene.contact.friction = Some(0.2);
/// scene.add(Body::fixed("floor", Shape::plane()));
/// let block = Body::rigid("block", Shape::cuboid([0.1; 3])).position([0.0, 0.0, 0.05]);
/// let block = scene.add(block.velocity([1.0, 0.0, 0.0]));
///
/// let mut simulation = scene.simulate_with(&["contact.friction"])?;
/// simulation.run()?;
///
/// // The block stops after s = v²/(2 μ g), and ds/dμ = −s/μ.
/// let distance = 1.0 / (2.0 * 0.2 * 9.81);
/// let slope = simulation.sensitivity(block, "contact.friction")?.position.x;
/// assert!((simulation.body(block).position.x - distance).abs() < 1e-3);
/// assert!((slope + distance / 0.2).abs() < 1e-2);
/// # Ok::<(), osculate::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Scene {
    /// Of every number in the scene, and of its results. Where these docs name an SI unit, read the scene's.
    #[serde(skip_serializing_if = "Units::is_si")]
    pub units: Units,
    /// Time, gravity and stepping.
    pub simulation: SimulationSettings,
    /// The contact values of every body that does not give its own.
    pub contact: ContactSettings,
    /// The bodies, which [`BodyId`]s count in order.
    #[serde(rename = "body")]
    pub bodies: Vec<Body>,
    /// Pairs whose contact is set directly.
    #[serde(rename = "pair", skip_serializing_if = "Vec::is_empty")]
    pub pairs: Vec<Pair>,
    /// The joints, which [`JointId`]s count in order.
    #[serde(rename = "joint", skip_serializing_if = "Vec::is_empty")]
    pub joints: Vec<Joint>,
    /// SDFormat and URDF models. Reading a scene adds their bodies and joints after its own.
    #[serde(rename = "include", skip_serializing)]
    includes: Vec<Include>,
    /// Tells an editor where the JSON Schema of a JSON scene is.
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    schema: Option<String>,
    #[serde(skip)]
    included: include::Included,
    #[serde(skip)]
    energies: Vec<CustomEnergy>,
    #[serde(skip)]
    distances: Vec<(usize, DistanceFunction)>,
    #[serde(skip)]
    source: Option<Arc<source::Source>>,
    /// What [`Scene::set`] has changed since the source was read.
    #[serde(skip)]
    edits: Vec<edit::Edit>,
    #[serde(skip)]
    meshes: meshes::Meshes,
    #[serde(skip)]
    carried: pack::Carried,
    /// The working directory that its relative file names are in, if that is fixed.
    #[serde(skip)]
    home: Option<std::path::PathBuf>,
}

impl Scene {
    /// An empty scene in space that lasts `duration` seconds, with error-controlled steps.
    pub fn new(duration: f64) -> Self {
        let simulation = SimulationSettings { duration, ..SimulationSettings::default() };
        Self { simulation, ..Self::default() }
    }

    /// The same in the plane, with y up.
    pub fn planar(duration: f64) -> Self {
        let mut scene = Self::new(duration);
        scene.simulation.dimension = Some(2);
        scene
    }

    /// Adds a body.
    pub fn add(&mut self, body: Body) -> BodyId {
        self.bodies.push(body);
        BodyId(self.bodies.len() - 1)
    }

    /// Adds a joint.
    pub fn add_joint(&mut self, joint: Joint) -> JointId {
        self.joints.push(joint);
        JointId(self.joints.len() - 1)
    }

    /// The joint with this name.
    pub fn joint(&self, name: &str) -> Result<JointId> {
        self.joints.iter().position(|joint| joint.name == name).map(JointId).ok_or_else(|| {
            let names = self.joints.iter().map(|joint| joint.name.as_str());
            Error::Input(format!("no joint is named `{name}`{}", suggestion(name, names)))
        })
    }

    /// Adds an energy of your own.
    pub fn add_energy(&mut self, energy: CustomEnergy) {
        self.energies.push(energy);
    }

    /// Gives a body a signed distance of your own, which `penalty` contact uses in place of its shape's.
    ///
    /// The function takes a point of the body's frame, and gives the distance, negative inside, and
    /// its gradient. The shape still gives the body's mass, its samples and its bounds; a plane has no
    /// bounds. If the distance can be too large, or its zero lie outside those bounds, give by how
    /// much as `distance_error`. `distance_scale` s makes it s f(x/s).
    ///
    /// ```
    /// use osculate::{Body, ContactModel, Scene, Shape, Vec3};
    ///
    /// let mut scene = Scene::new(1.0);
    /// scene.contact.model = Some(ContactModel::Penalty);
    /// let bowl = scene.add(Body::fixed("bowl", Shape::plane()));
    /// scene.set_distance(bowl, |x: Vec3| (1.0 - x.norm(), -x.unit()));
    /// let ball = scene.add(Body::rigid("ball", Shape::sphere(0.1)));
    /// assert!(scene.build()?.probe(ball, [0.901, 0.0, 0.0])?.force.x < 0.0);
    /// # Ok::<(), osculate::Error>(())
    /// ```
    pub fn set_distance(
        &mut self,
        body: BodyId,
        function: impl Fn(Vec3) -> (f64, Vec3) + Send + Sync + 'static,
    ) {
        self.distances.retain(|given| given.0 != body.0);
        self.distances.push((body.0, DistanceFunction(Arc::new(function))));
    }

    /// The contact values of one pair, which is listed now if it was not.
    pub fn pair_mut(&mut self, first: BodyId, second: BodyId) -> &mut Pair {
        let names = [first, second].map(|body| self.bodies[body.0].name.as_str());
        let index = self.listed_pair(names).unwrap_or(self.pairs.len());
        if index == self.pairs.len() {
            self.pairs.push(Pair::new(names[0], names[1]));
        }
        &mut self.pairs[index]
    }

    /// The body with this name.
    pub fn body(&self, name: &str) -> Result<BodyId> {
        self.bodies.iter().position(|body| body.name == name).map(BodyId).ok_or_else(|| {
            let names = self.bodies.iter().map(|body| body.name.as_str());
            Error::Input(format!("no body is named `{name}`{}", suggestion(name, names)))
        })
    }

    /// Checks the scene and makes its model.
    pub fn build(&self) -> Result<Model> {
        self.build_with::<&str>(&[])
    }

    /// A simulation of the scene, at its start.
    pub fn simulate(&self) -> Result<Simulation> {
        self.build().map(Simulation::new)
    }

    /// A simulation that carries sensitivities to these paths, such as `"ball.velocity.x"`.
    pub fn simulate_with<S: AsRef<str>>(&self, wrt: &[S]) -> Result<Simulation> {
        self.build_with(wrt).map(Simulation::new)
    }

    pub(crate) fn dimension(&self) -> usize {
        self.simulation.dimension.unwrap_or(3)
    }
}

impl std::ops::Index<BodyId> for Scene {
    type Output = Body;
    fn index(&self, body: BodyId) -> &Body {
        &self.bodies[body.0]
    }
}

impl std::ops::IndexMut<BodyId> for Scene {
    fn index_mut(&mut self, body: BodyId) -> &mut Body {
        &mut self.bodies[body.0]
    }
}
