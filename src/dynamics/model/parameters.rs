//! Every number of a model. Over dual numbers, this is where sensitivities start.

use std::sync::Arc;

use super::joints::JointParameters;
use super::markers::MarkerParameters;
use crate::contact::ContactLaw;
use crate::dynamics::state::Motion;
use crate::energy::Solid;
use crate::geometry::Part;
use crate::math::{Mat3, Quat, Real, Vec3};

#[derive(Debug)]
pub struct Parameters<T> {
    pub gravity: Vec3<T>,
    pub bodies: Vec<BodyParameters<T>>,
    /// Of each listed pair: in [`Model::ordered`](crate::dynamics::Model::ordered) order, and reversed.
    pub pairs: Vec<[ContactLaw<T>; 2]>,
    /// Whether every body has the same law, so that none need be combined.
    pub one_law: bool,
    /// Of each user's energy: its parameters, and its points in their bodies' frames.
    pub customs: Vec<(Vec<T>, Vec<Vec3<T>>)>,
    pub joints: Vec<JointParameters<T>>,
    pub markers: Vec<MarkerParameters<T>>,
    pub start: Motion<T>,
}

#[derive(Debug)]
pub struct BodyParameters<T> {
    /// Zero unless the body is dynamic.
    pub mass: T,
    /// The moments of inertia about the body's axes.
    pub moments: Vec3<T>,
    /// The rest of the inertia in those axes, unless they are its principal ones.
    pub products: Option<Mat3<T>>,
    /// The centre of mass of a rigid body, in its frame. Its motion is that of this point.
    pub centre: Vec3<T>,
    /// A soft body has none.
    pub parts: Vec<Part<T>>,
    pub soft: Option<SoftParameters<T>>,
    pub law: ContactLaw<T>,
    /// Where the body's frame starts.
    pub origin: Vec3<T>,
    pub force: Vec3<T>,
    pub torque: Vec3<T>,
    pub path: Vec<Waypoint<T>>,
}

#[derive(Debug)]
pub struct SoftParameters<T> {
    pub solid: Arc<Solid<T>>,
    pub masses: Vec<T>,
    /// In space, the area that a sample of each surface triangle stands for, and the mean of that.
    pub weights: Vec<T>,
    pub mean_weight: T,
    /// About the radius of the largest ball inside.
    pub thickness: T,
    /// The vertex and the stiffness of each compliant pin.
    pub springs: Vec<(usize, T)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Waypoint<T> {
    pub time: f64,
    pub position: Vec3<T>,
    pub orientation: Quat<T>,
    /// The rotation vector from the waypoint before. In the plane it may be many turns long.
    pub turn: Vec3<T>,
}

impl BodyParameters<f64> {
    /// A rigid body's inertia in its own axes.
    pub fn inertia(&self) -> Mat3 {
        Mat3::diagonal(self.moments) + self.products.unwrap_or_default()
    }

    /// The square of a dynamic body's largest radius of gyration.
    pub fn squared_gyration(&self) -> f64 {
        self.moments.max_abs() / self.mass
    }
}

impl Parameters<f64> {
    /// The acceleration that gravity and the scene's force give a dynamic body.
    #[inline(always)]
    pub fn free_acceleration(&self, body: usize) -> Vec3 {
        self.gravity + self.bodies[body].force * self.bodies[body].mass.recip()
    }
}

impl<T: Real> BodyParameters<T> {
    /// From the origin of the body's frame to its centre of mass, in the world's axes.
    #[inline]
    pub fn to_centre(&self, orientation: Quat<T>) -> Vec3<T> {
        if self.centre.vanishes() { Vec3::zero() } else { orientation.matrix() * self.centre }
    }

    /// A scripted body's pose. It waits at the first keyframe and stays at the last.
    pub fn scripted_pose(&self, time: f64) -> (Vec3<T>, Quat<T>) {
        let next = self.path.partition_point(|key| key.time <= time);
        let (from, to) =
            (&self.path[next.saturating_sub(1)], &self.path[next.min(self.path.len() - 1)]);
        let fraction =
            if to.time > from.time { (time - from.time) / (to.time - from.time) } else { 0.0 };

        (
            from.position + (to.position - from.position).scaled(fraction),
            from.orientation.turned(to.turn.scaled(fraction)),
        )
    }
}
