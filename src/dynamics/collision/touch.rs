//! A site where two bodies touch.

use super::patches::PatchSite;
use super::samples::SampleSite;
use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::state::Motion;
use crate::geometry::{Feature, Proximity};
use crate::math::{NO_NODE, Vec3};

/// What a touch is measured from.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Point(Feature),
    Patch(PatchSite),
    Sample(SampleSite),
}

/// A site where two bodies touch, or may within a step.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub bodies: [u32; 2],
    /// Which of each body's shapes.
    pub parts: [u16; 2],
    pub source: Source,
    /// Of the first body, if that is soft, or a sample's [key](SampleSite::key).
    pub vertex: u32,
    /// As it was found, but with the depth at the end of the step once that is solved.
    pub at: Proximity,
    /// The closing speed when it was found.
    pub rate: f64,
    /// The slip of a stuck touch that its force does not account for, which an inexact solve leaves.
    /// Friction remembers it, or the touch would creep.
    pub unresisted: Vec3,
    /// The touch of the state before that this one continues, if it is in range.
    pub previous: u32,
}

impl Touch {
    #[inline(always)]
    pub fn new(bodies: [u32; 2], parts: [u16; 2], source: Source, at: Proximity) -> Self {
        Self {
            bodies,
            parts,
            source,
            vertex: NO_NODE,
            at,
            rate: 0.0,
            unresisted: Vec3::zero(),
            previous: NO_NODE,
        }
    }

    /// Whether two touches of a pair of bodies are at the same feature, or the same site of a patch.
    #[inline(always)]
    pub fn is_like(&self, other: &Self) -> bool {
        self.parts == other.parts
            && match (&self.source, &other.source) {
                (Source::Point(own), Source::Point(theirs)) => own == theirs,
                (Source::Patch(own), Source::Patch(theirs)) => own.id == theirs.id,
                (Source::Sample(own), Source::Sample(theirs)) => own.spot == theirs.spot,
                _ => false,
            }
    }

    /// The factor of a patch's spring, the share by which a sample acts, or zero.
    #[inline(always)]
    pub fn spring(&self) -> f64 {
        match &self.source {
            Source::Point(_) => 0.0,
            Source::Patch(site) => site.factor,
            Source::Sample(site) => site.share,
        }
    }

    /// How deep the bodies overlap here.
    #[inline(always)]
    pub fn penetration(&self) -> f64 {
        match &self.source {
            Source::Patch(site) if self.at.depth > 0.0 => self.at.depth + site.excess,
            Source::Sample(site) => self.at.depth - site.onset,
            _ => self.at.depth,
        }
    }

    /// Whether one side of the touch is on a soft body's triangle.
    #[inline(always)]
    pub fn is_on_triangle(&self, model: &Model, side: usize) -> bool {
        matches!(self.source, Source::Sample(_))
            && model.bodies[self.bodies[side] as usize].kind == BodyKind::Soft
    }

    /// The vertices that carry one side of the touch, which is soft, and their weights.
    pub fn carrier(&self, model: &Model, motion: &Motion<f64>, side: usize) -> ([u32; 3], Vec3) {
        let layout = &model.bodies[self.bodies[side] as usize];
        match (&self.source, &layout.skin) {
            (Source::Sample(site), Some(skin)) => {
                site.carrier(side, &skin.skin, self.at.point, |vertex| {
                    motion.positions[layout.nodes.start + vertex as usize]
                })
            }
            _ => ([self.vertex; 3], Vec3::axis(0)),
        }
    }

    /// The force of the touch that this one continues, among those of the state before.
    #[inline(always)]
    pub fn last_force(&self, before: &Motion<f64>) -> Vec3 {
        before.forces.get(self.previous as usize).copied().unwrap_or_default()
    }
}
