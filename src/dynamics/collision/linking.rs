//! Links each touch to the one of the state before that it continues, for friction's memory.

use super::touch::{Source, Touch};
use crate::dynamics::model::Model;
use crate::dynamics::state::pair_ranges;
use crate::math::NO_NODE;

/// Sets `previous` of each touch: the same feature or vertex, or else the nearest one left over.
#[inline(always)]
pub fn link(model: &Model, before: &[Touch], touches: &mut [Touch]) {
    let mut earlier = pair_ranges(before).peekable();
    for pair in touches.chunk_by_mut(|a, b| a.bodies == b.bodies) {
        let bodies = pair[0].bodies;
        while earlier.next_if(|range| before[range.start].bodies < bodies).is_some() {}
        let Some(range) = earlier.next_if(|range| before[range.start].bodies == bodies) else {
            continue;
        };
        let (old, first) = (&before[range.clone()], range.start as u32);
        let mut unmatched = false;
        for (index, touch) in pair.iter_mut().enumerate() {
            let same = match touch.vertex {
                NO_NODE if old.get(index).is_some_and(|old| old.is_like(touch)) => Some(index),
                NO_NODE => old.iter().position(|old| old.is_like(touch)),
                vertex => old
                    .binary_search_by_key(&(touch.parts, vertex), |old| (old.parts, old.vertex))
                    .ok(),
            };
            if let Some(same) = same {
                (touch.previous, touch.unresisted) = (first + same as u32, old[same].unresisted);
            }
            unmatched |= same.is_none()
                && touch.vertex == NO_NODE
                && matches!((&touch.source, &old[0].source), (Source::Point(_), Source::Point(_)));
        }
        for index in 0..if unmatched { pair.len() } else { 0 } {
            if pair[index].previous != NO_NODE {
                continue;
            }
            let reach = 0.5 * model.bodies[bodies[0] as usize].thickness;
            let mut nearest = (reach * reach, NO_NODE);
            for (old, candidate) in old.iter().zip(first..) {
                let distance = (old.at.point - pair[index].at.point).norm_squared();
                if distance < nearest.0 && pair.iter().all(|touch| touch.previous != candidate) {
                    nearest = (distance, candidate);
                }
            }
            pair[index].previous = nearest.1;
        }
    }
}
