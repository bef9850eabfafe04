//! Every number of a model. Over dual numbers, this is where sensitivities start.

use std::sync::Arc;

use super::state::Motion;
use crate::contact::{FrictionLaw, NormalLaw};
use crate::energy::Solid;
use crate::geometry::Shape;
use crate::math::{Quat, Real, Vec3};

#[derive(Debug)]
pub struct Parameters<T> {
    pub gravity: Vec3<T>,
    pub bodies: Vec<BodyParameters<T>>,
    pub pairs: Vec<ContactLaw<T>>,
    /// Whether every body has the same law, so that none need be combined.
    pub one_law: bool,
    /// Of each user's energy: its parameters, and its points in their bodies' frames.
    pub customs: Vec<(Vec<T>, Vec<Vec3<T>>)>,
    pub start: Motion<T>,
}

#[derive(Debug)]
pub struct BodyParameters<T> {
    /// Zero unless the body is dynamic.
    pub mass: T,
    /// The moments of inertia about the body's axes.
    pub moments: Vec3<T>,
    /// Not used by a soft body.
    pub shape: Shape<T>,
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

#[derive(Clone, Copy, Debug)]
pub struct ContactLaw<T> {
    /// Whether the stiffness is for unit mass, and acts on inner vertices too.
    pub nodal: bool,
    pub normal: NormalLaw<T>,
    pub friction: FrictionLaw<T>,
}

/// The geometric mean. Where both values are zero, it moves only with what moves them both.
#[inline(always)]
fn mean<T: Real>(a: T, b: T) -> T {
    match (a.value(), b.value()) {
        (0.0, 0.0) => a.shared_with(b),
        (0.0, _) | (_, 0.0) => T::zero(),
        (first, second) if first == second => (a + b) * 0.5,
        _ => (a * b).sqrt(),
    }
}

impl<T: Real> ContactLaw<T> {
    /// From the values of [`numbers`](Self::numbers).
    pub fn new(nodal: bool, numbers: [T; 6], infinitely_smooth: T) -> Self {
        let [stiffness, exponent, dissipation, coefficient, viscous, stiction_velocity] = numbers;
        let normal = NormalLaw { stiffness, exponent, dissipation };
        Self {
            nodal,
            normal,
            friction: FrictionLaw { coefficient, viscous, stiction_velocity, infinitely_smooth },
        }
    }

    pub fn numbers(&self) -> [T; 6] {
        let Self { normal, friction, .. } = *self;
        [
            normal.stiffness,
            normal.exponent,
            normal.dissipation,
            friction.coefficient,
            friction.viscous,
            friction.stiction_velocity,
        ]
    }

    /// Whether the two are equal, derivatives included.
    pub fn equals(&self, other: &Self) -> bool {
        let smooth = |law: &Self| law.friction.infinitely_smooth.value();
        (self.nodal, smooth(self)) == (other.nodal, smooth(other))
            && self.numbers().into_iter().zip(other.numbers()).all(|(a, b)| (a - b).vanishes())
    }

    #[inline(always)]
    pub fn combined(&self, other: &Self) -> Self {
        let (own, theirs) = (&self.friction, &other.friction);
        let [a, b] = [own.stiction_velocity, theirs.stiction_velocity];
        Self {
            nodal: self.nodal,
            normal: NormalLaw {
                stiffness: mean(self.normal.stiffness, other.normal.stiffness),
                exponent: mean(self.normal.exponent, other.normal.exponent),
                dissipation: mean(self.normal.dissipation, other.normal.dissipation),
            },
            friction: FrictionLaw {
                coefficient: mean(own.coefficient, theirs.coefficient),
                viscous: mean(own.viscous, theirs.viscous),
                // One body's asking for smoothed friction is enough.
                stiction_velocity: if a.value() * b.value() > 0.0 { mean(a, b) } else { a + b },
                infinitely_smooth: own.infinitely_smooth.at_least(theirs.infinitely_smooth),
            },
        }
    }
}

impl BodyParameters<f64> {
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
