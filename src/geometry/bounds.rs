//! Axis-aligned boxes, and a tree of them.

use super::shape::{Part, Placed};
use crate::math::{Affine, Pose, Scalar, Vec3};

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    const EMPTY: Self = Self {
        min: Vec3::new(f64::INFINITY, f64::INFINITY, f64::INFINITY),
        max: Vec3::new(f64::NEG_INFINITY, f64::NEG_INFINITY, f64::NEG_INFINITY),
    };

    pub const EVERYTHING: Self = Self { min: Self::EMPTY.max, max: Self::EMPTY.min };

    #[inline(always)]
    pub fn of_shape(Placed { shape, pose }: Placed) -> Self {
        if shape.is_plane() {
            return Self::EVERYTHING;
        }
        let half = Vec3::from_fn(|i| {
            pose.rotation.0[i].abs().dot(shape.half) + shape.radius + shape.bulge
        });
        Self { min: pose.origin - half, max: pose.origin + half }
    }

    #[inline(always)]
    pub fn of_parts(parts: &[Part], pose: &Pose) -> Self {
        let mut bounds = Self::EMPTY;
        for part in parts {
            bounds = bounds.union(&Self::of_shape(part.placed(pose, &mut None)));
        }
        bounds
    }

    pub fn of_points(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, p| all.union(&Self { min: p, max: p }))
    }

    #[inline]
    pub fn grown(&self, margin: f64) -> Self {
        Self { min: self.min.map(|x| x - margin), max: self.max.map(|x| x + margin) }
    }

    /// The least value that a function has in the box.
    #[inline]
    pub fn lowest(&self, function: &Affine) -> f64 {
        function.at(self.centre()) - 0.5 * function.gradient.abs().dot(self.size())
    }

    #[inline]
    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    #[inline]
    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    #[inline]
    pub fn contains(&self, other: &Self) -> bool {
        (0..3).fold(true, |all, i| {
            all & (self.min[i] <= other.min[i]) & (other.max[i] <= self.max[i])
        })
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (0..3).fold(true, |all, i| {
            all & (self.min[i] <= other.max[i]) & (other.min[i] <= self.max[i])
        })
    }

    #[inline]
    fn union(&self, other: &Self) -> Self {
        Self {
            min: Vec3::from_fn(|i| self.min[i].at_most(other.min[i])),
            max: Vec3::from_fn(|i| self.max[i].at_least(other.max[i])),
        }
    }
}

/// A binary tree of bounds, split at medians and laid out depth first.
#[derive(Clone, Debug, Default)]
pub struct BoundsTree {
    items: Vec<(Bounds, u32)>,
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    bounds: Bounds,
    items: [u32; 2],
    /// The second child; the first follows the node. Zero in a leaf.
    second: u32,
}

impl BoundsTree {
    const LEAF_SIZE: usize = 6;

    /// A tree whose items are numbered in order.
    pub fn new(items: impl Iterator<Item = Bounds>) -> Self {
        let mut tree = Self::default();
        tree.rebuild(items.zip(0..));
        tree
    }

    pub fn rebuild(&mut self, items: impl Iterator<Item = (Bounds, u32)>) {
        self.items.clear();
        self.items.extend(items);
        self.nodes.clear();
        self.split(0, self.items.len());
    }

    fn split(&mut self, start: usize, end: usize) -> Bounds {
        let index = self.nodes.len();
        self.nodes.push(Node {
            bounds: Bounds::EMPTY,
            items: [start as u32, end as u32],
            second: 0,
        });
        let items = &mut self.items[start..end];
        let bounds = if items.len() <= Self::LEAF_SIZE {
            items.iter().fold(Bounds::EMPTY, |all, item| all.union(&item.0))
        } else {
            // Unbounded items have no centre, and are put at the origin.
            let centre = |item: &(Bounds, u32)| {
                (item.0.min + item.0.max).map(|x| if x.is_nan() { 0.0 } else { x })
            };
            let spread = Bounds::of_points(items.iter().map(centre)).size();
            let axis = (0..3).fold(0, |best, i| if spread[i] > spread[best] { i } else { best });
            let half = items.len() / 2;
            items.select_nth_unstable_by(half, |a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
            let first = self.split(start, start + half);
            self.nodes[index].second = self.nodes.len() as u32;
            first.union(&self.split(start + half, end))
        };
        self.nodes[index].bounds = bounds;
        bounds
    }

    /// Visits the items for whose bounds, and those of every node above them, `keep` holds.
    #[inline]
    pub fn search(&self, mut keep: impl FnMut(&Bounds) -> bool, mut visit: impl FnMut(u32)) {
        let mut waiting = arrayvec::ArrayVec::<u32, 40>::new();
        waiting.push(0);
        while let Some(index) = waiting.pop() {
            let node = &self.nodes[index as usize];
            if !keep(&node.bounds) {
                continue;
            }
            if node.second > 0 {
                waiting.push(node.second);
                waiting.push(index + 1);
                continue;
            }
            for (bounds, item) in &self.items[node.items[0] as usize..node.items[1] as usize] {
                if keep(bounds) {
                    visit(*item);
                }
            }
        }
    }

    /// Visits each pair of overlapping items once.
    pub fn for_each_overlap(&self, mut visit: impl FnMut(u32, u32)) {
        self.descend(0, 0, &mut visit);
    }

    fn descend(&self, i: usize, j: usize, visit: &mut impl FnMut(u32, u32)) {
        let (a, b) = (&self.nodes[i], &self.nodes[j]);
        let count = |node: &Node| node.items[1] - node.items[0];
        if !a.bounds.overlaps(&b.bounds) {
            return;
        }
        if a.second == 0 && b.second == 0 {
            for first in a.items[0]..a.items[1] {
                let (bounds, item) = &self.items[first as usize];
                let from = if i == j { first + 1 } else { b.items[0] };
                for other in &self.items[from as usize..b.items[1] as usize] {
                    if bounds.overlaps(&other.0) {
                        visit(*item, other.1);
                    }
                }
            }
        } else if i == j {
            let second = a.second as usize;
            for (i, j) in [(i + 1, i + 1), (i + 1, second), (second, second)] {
                self.descend(i, j, visit);
            }
        } else if count(a) >= count(b) {
            self.descend(i + 1, j, visit);
            self.descend(a.second as usize, j, visit);
        } else {
            self.descend(j, i, visit);
        }
    }
}
