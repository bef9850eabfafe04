//! Contact by samples: `penalty` contact, and any contact against a soft body's surface.
//!
//! A *pass* measures one body's samples against the other's signed distance. Samples lie inside the
//! triangles, so a corner, an edge or a thin part can reach deeper than any of them. Those are
//! *guards*, which act only as far as they are deeper than the deepest sample, their *rival*. Where
//! faces meet, the force is therefore the samples' alone.

mod clusters;
mod folds;
mod pass;
mod search;
mod sites;

pub use pass::{Pass, Scenery};
pub use search::Candidates;

use crate::geometry::{Feature, QUADRATURE, Skin, nearest_on_triangle};
use crate::math::{NO_NODE, Real, Vec3};

/// A point of the body that a pass samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    /// Whether that is the second body of the pair.
    pub reversed: bool,
    /// Whether `index` is of a soft body's vertex, and not of a sample.
    pub is_vertex: bool,
    pub index: u32,
    /// The nearest triangle of a soft collider.
    pub face: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    Sample(Sample),
    /// Where a corner or an edge of one rigid shape meets another, and whether the pass is reversed.
    Feature(Feature, bool),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Plain,
    /// With its rival.
    Guard(Option<Sample>),
    /// The sample stands for a cluster, which was found at this depth.
    Cluster {
        number: u32,
        depth: f64,
    },
}

/// What a touch of a pass is measured from.
#[derive(Clone, Copy, Debug)]
pub struct SampleSite {
    pub spot: Spot,
    pub role: Role,
    /// How many eighths of its way the sample was moved on before the collider was measured.
    pub eighths: u8,
    /// How far a guard acts, from 0 to 1, or how many samples a cluster is worth.
    pub share: f64,
    /// Its depth less the bodies' overlap there.
    pub onset: f64,
}

impl Sample {
    /// The vertices of a soft body that carry this sample, and their weights.
    #[inline(always)]
    pub fn carrier(&self, skin: &Skin) -> ([u32; 3], Vec3) {
        if self.is_vertex {
            ([self.index; 3], Vec3::axis(0))
        } else {
            (skin.triangles[self.index as usize / 3], QUADRATURE[self.index as usize % 3])
        }
    }
}

impl SampleSite {
    #[inline(always)]
    pub fn is_reversed(&self) -> bool {
        match self.spot {
            Spot::Sample(sample) => sample.reversed,
            Spot::Feature(_, reversed) => reversed,
        }
    }

    /// A number that lasts, and rises in the order in which a search finds the touches.
    #[inline(always)]
    pub fn key(&self) -> u32 {
        let Spot::Sample(sample) = self.spot else { return NO_NODE };
        let index = match self.role {
            Role::Plain => sample.index,
            Role::Guard(_) => 1 << 30 | sample.index,
            Role::Cluster { number, .. } => number,
        };
        u32::from(sample.reversed) << 29 | index
    }

    /// The vertices and weights of the touch at `point` on one side's body, which is soft.
    #[inline(always)]
    pub fn carrier<T: Real>(
        &self,
        side: usize,
        skin: &Skin,
        point: Vec3<T>,
        vertex: impl Fn(u32) -> Vec3<T>,
    ) -> ([u32; 3], Vec3<T>) {
        match self.spot {
            Spot::Sample(sample) if usize::from(sample.reversed) == side => {
                let (corners, weights) = sample.carrier(skin);
                (corners, Vec3::of(weights))
            }
            Spot::Sample(Sample { face, .. }) => (
                skin.triangles[face as usize],
                nearest_on_triangle(point, &skin.corners(face, vertex)).0,
            ),
            Spot::Feature(..) => unreachable!("features are of rigid shapes"),
        }
    }
}
