//! Which pairs are near enough to look at.
//!
//! The list is made for padded bounds and holds until a body leaves its padding. It only culls, so
//! when it was last made has no effect on results.

use crate::dynamics::model::Model;
use crate::geometry::{Bounds, BoundsTree};

/// With no more bodies than this, every pair is listed once and for all.
pub const ALWAYS_LISTED: usize = 6;
/// The padding, as a share of a body's narrowest extent.
const PADDING: f64 = 0.25;

#[derive(Clone, Debug, Default)]
pub struct BroadPhase {
    /// In [`Model::ordered`] order, and sorted.
    pub pairs: Vec<[u32; 2]>,
    /// For each pair, how far its bodies can have travelled in all before they might touch.
    pub clearances: Vec<f64>,
    padded: Vec<Bounds>,
    tree: BoundsTree,
}

impl BroadPhase {
    /// Makes `pairs` hold all whose `bounds` overlap. A plane's bounds are everything.
    #[inline]
    pub fn update(&mut self, model: &Model, bounds: &[Bounds]) {
        let holds =
            || self.padded.iter().zip(bounds).all(|(padded, bounds)| padded.contains(bounds));
        if self.padded.is_empty() || (bounds.len() > ALWAYS_LISTED && !holds()) {
            self.rebuild(model, bounds);
        }
    }

    fn rebuild(&mut self, model: &Model, bounds: &[Bounds]) {
        let pad = |bounds: &Bounds| {
            let narrowest =
                (0..model.dimension()).map(|i| bounds.size()[i]).fold(f64::INFINITY, f64::min);
            if model.bodies.len() <= ALWAYS_LISTED {
                Bounds::EVERYTHING
            } else {
                bounds.grown(PADDING * narrowest)
            }
        };
        self.padded.clear();
        self.padded.extend(bounds.iter().map(pad));
        self.tree.rebuild(self.padded.iter().copied().zip(0..));
        self.pairs.clear();
        self.tree.for_each_overlap(|a, b| {
            let pair = Model::ordered(|body| model.bodies[body].kind, [a, b]);
            if model.bodies[pair[0] as usize].kind.is_dynamic() && model.may_touch(pair) {
                self.pairs.push(pair);
            }
        });
        self.pairs.extend(
            (0..model.bodies.len() as u32)
                .map(|body| [body; 2])
                .filter(|pair| model.may_touch(*pair)),
        );
        self.pairs.sort_unstable_by_key(|[a, b]| u64::from(*a) << 32 | u64::from(*b));
        self.clearances.clear();
        self.clearances.resize(self.pairs.len(), f64::NEG_INFINITY);
    }
}
