use super::Bounds;
use crate::math::Vec3;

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

    /// The items of each of the largest nodes that have at most `size`, which is no less than a leaf's.
    pub fn groups(&self, size: usize) -> impl Iterator<Item = impl Iterator<Item = u32>> {
        let mut done = 0;
        let ranges = self.nodes.iter().map(|node| node.items.map(|item| item as usize));
        let largest = ranges.filter(move |&[start, end]| {
            let is_new = start >= done && end - start <= size;
            done = if is_new { end } else { done };
            is_new
        });
        largest.map(|[start, end]| self.items[start..end].iter().map(|item| item.1))
    }

    /// The item within `radius` of a point with the least `squared` distance.
    pub fn nearest(&self, point: Vec3, radius: f64, squared: impl Fn(u32) -> f64) -> Option<u32> {
        let (mut waiting, mut best) =
            (arrayvec::ArrayVec::<(f64, u32), 40>::new(), (radius * radius, None));
        let entry = |index: u32| (self.nodes[index as usize].bounds.squared_distance(point), index);
        waiting.push(entry(0));
        while let Some((least, index)) = waiting.pop() {
            let node = &self.nodes[index as usize];
            if least < best.0 && node.second > 0 {
                let (a, b) = (entry(index + 1), entry(node.second));
                waiting.extend(if a.0 < b.0 { [b, a] } else { [a, b] });
            } else if least < best.0 {
                for (bounds, item) in &self.items[node.items[0] as usize..node.items[1] as usize] {
                    if bounds.squared_distance(point) < best.0 {
                        let distance = squared(*item);
                        best = if distance < best.0 { (distance, Some(*item)) } else { best };
                    }
                }
            }
        }
        best.1
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// The bounds of all the items.
    pub fn whole(&self) -> &Bounds {
        &self.nodes[0].bounds
    }

    #[inline(always)]
    pub fn bounds(&self, branch: Branch) -> &Bounds {
        match branch {
            Branch::Node(index) => &self.nodes[index].bounds,
            Branch::Item(index) => &self.items[index].0,
        }
    }

    /// Gives the items new bounds, and keeps the tree's form.
    pub fn refit(&mut self, bounds_of: impl Fn(u32) -> Bounds) {
        self.items.iter_mut().for_each(|item| item.0 = bounds_of(item.1));
        for index in (0..self.nodes.len()).rev() {
            let Node { items: [start, end], second, .. } = self.nodes[index];
            self.nodes[index].bounds = match second {
                0 => self.items[start as usize..end as usize]
                    .iter()
                    .fold(Bounds::EMPTY, |all, item| all.union(&item.0)),
                _ => self.nodes[index + 1].bounds.union(&self.nodes[second as usize].bounds),
            };
        }
    }

    /// Visits each pair of overlapping items once.
    pub fn for_each_overlap(&self, visit: impl FnMut(u32, u32)) {
        self.for_each_pair(|a, b| self.bounds(a).overlaps(self.bounds(b)), visit);
    }

    /// Visits each pair of items for which `keep` holds, as it does for all the nodes above them.
    pub fn for_each_pair(
        &self,
        keep: impl Fn(Branch, Branch) -> bool,
        mut visit: impl FnMut(u32, u32),
    ) {
        self.descend(0, 0, &keep, &mut visit);
    }

    fn descend(
        &self,
        i: usize,
        j: usize,
        keep: &impl Fn(Branch, Branch) -> bool,
        visit: &mut impl FnMut(u32, u32),
    ) {
        let (a, b) = (&self.nodes[i], &self.nodes[j]);
        let count = |node: &Node| node.items[1] - node.items[0];
        if !keep(Branch::Node(i), Branch::Node(j)) {
            return;
        }
        if a.second == 0 && b.second == 0 {
            for first in (a.items[0] as usize..a.items[1] as usize)
                .filter(|first| keep(Branch::Item(*first), Branch::Node(j)))
            {
                for other in
                    if i == j { first + 1 } else { b.items[0] as usize }..b.items[1] as usize
                {
                    if keep(Branch::Item(first), Branch::Item(other)) {
                        visit(self.items[first].1, self.items[other].1);
                    }
                }
            }
        } else if i == j {
            let second = a.second as usize;
            for (i, j) in [(i + 1, i + 1), (i + 1, second), (second, second)] {
                self.descend(i, j, keep, visit);
            }
        } else if count(a) >= count(b) {
            self.descend(i + 1, j, keep, visit);
            self.descend(a.second as usize, j, keep, visit);
        } else {
            self.descend(j, i, keep, visit);
        }
    }
}

/// A place in a tree, which is the same in its copies.
#[derive(Clone, Copy)]
pub enum Branch {
    Node(usize),
    Item(usize),
}
