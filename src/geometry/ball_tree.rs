//! A tree of balls around points, searched four at a time in single precision.

use super::Bounds;
use crate::math::{LANES, Lanes, Narrow, Scalar, Vec3};

/// Marks a child that is a point.
const POINT: u32 = 1 << 31;
/// The radius of a child that is not there, which nothing is near.
const ABSENT: f64 = -1e30;

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    centres: Vec3<Narrow>,
    radii: Narrow,
    children: [u32; LANES],
}

#[derive(Debug)]
pub struct BallTree {
    nodes: Vec<Node>,
    /// The farthest that any point is from the origin.
    pub reach: f64,
}

type Item = (Vec3, u32);

/// Orders points so that each run of `size` lies together.
fn arrange(items: &mut [Item], size: usize) {
    if items.len() > size {
        let spread = Bounds::of_points(items.iter().map(|item| item.0)).size();
        let axis = (0..3).fold(0, |best, i| if spread[i] > spread[best] { i } else { best });
        let half = items.len().div_ceil(size) / 2 * size;
        items.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
        let (first, second) = items.split_at_mut(half);
        arrange(first, size);
        arrange(second, size);
    }
}

impl BallTree {
    /// Of points, each with the label that a search gives for it.
    pub fn new(mut items: Vec<Item>) -> Self {
        let reach = items.iter().fold(0.0, |most, item| item.0.norm().max(most));
        let mut tree = Self { nodes: Vec::new(), reach };
        tree.add(&mut items);
        tree
    }

    fn add(&mut self, items: &mut [Item]) -> u32 {
        let (index, mut size) = (self.nodes.len(), 1);
        self.nodes.push(Node::default());
        while LANES * size < items.len() {
            size *= LANES;
        }
        arrange(items, size);
        let (mut centres, mut radii, mut children) = (Vec3::zero(), Lanes::of(ABSENT), [0; LANES]);
        for (lane, run) in items.chunks_mut(size).enumerate() {
            let centre = Bounds::of_points(run.iter().map(|item| item.0)).centre();
            centres.set_lane(lane, centre);
            radii.0[lane] = run.iter().fold(0.0, |most, item| (item.0 - centre).norm().max(most));
            children[lane] = if let [only] = run { POINT | only.1 } else { self.add(run) };
        }
        let (centres, radii) = (centres.map(Narrow::from_lanes), Narrow::from_lanes(radii));
        self.nodes[index] = Node { centres, radii, children };
        index as u32
    }

    /// Sets `near` to the labels of the points at which a distance is at most `limit`, in order.
    /// Returns a lower bound on that of the others. A ball's is taken as up to `error` less.
    #[inline(always)]
    pub fn search(
        &self,
        distance: impl Fn(Vec3<Narrow>) -> Narrow,
        [limit, error]: [f64; 2],
        near: &mut Vec<u32>,
    ) -> f64 {
        let (limit, far) = (Narrow::of(limit), Narrow::of(-ABSENT));
        let (mut least, mut next, mut end) = (far, 0, 1);
        // Breadth first and without branches, so that the nodes of a level overlap in the processor.
        near.clear();
        near.push(0);
        while next < end {
            let index = near[next];
            next += 1;
            let Some(node) = self.nodes.get(index as usize) else { continue };
            let nearest = distance(node.centres) - node.radii - error;
            let beyond = limit.below(nearest);
            least = least.at_most(Narrow::select(beyond, nearest, far));
            if near.len() < end + LANES {
                near.resize(2 * end + 256, 0);
            }
            let skipped = beyond.to_bitmask();
            for (lane, child) in node.children.into_iter().enumerate() {
                near[end] = child;
                end += usize::from(skipped >> lane & 1 == 0 && child != 0);
            }
        }
        near.truncate(end);
        near.retain_mut(|label| std::mem::replace(label, *label & !POINT) >= POINT);
        near.sort_unstable();
        least.to_lanes().0.into_iter().fold(f64::INFINITY, f64::min)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_the_points_under_a_plane_and_bounds_the_rest() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in [0, 1, 2, 4, 5, 17, 64, 65, 1000] {
            let heights = Vec::from_iter((0..count).map(|_| f64::from(rng.u8(..)) / 256.0));
            let points = heights.iter().map(|z| Vec3::new(rng.f64(), rng.f64(), *z));
            let (tree, mut near) = (BallTree::new(points.zip(0..).collect()), Vec::new());
            let least = tree.search(|point| point.z, [0.3, 1e-6], &mut near);
            let (under, over): (Vec<u32>, _) = (0..count).partition(|k| heights[*k as usize] < 0.3);
            assert_eq!(near, under);
            assert!(least > 0.3 && over.iter().all(|k| least <= heights[*k as usize]));
        }
    }
}
