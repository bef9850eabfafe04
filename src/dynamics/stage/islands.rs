//! Groups the bodies that touch, or share a joint or an energy. Each group is solved on its own.

use std::ops::Range;

use crate::dynamics::collision::touch::Touch;
use crate::dynamics::model::Model;
use crate::dynamics::state::pair_ranges;
use crate::math::{DisjointSets, NO_NODE};

/// What one island is made of.
#[derive(Clone, Debug, Default)]
pub struct Members {
    pub bodies: Vec<usize>,
    /// The touches of each pair.
    pub pairs: Vec<Range<usize>>,
    pub customs: Vec<usize>,
    pub joints: Vec<usize>,
    pub nodes: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Islands {
    /// The largest first, so that each workspace keeps about the same size from step to step.
    lists: Vec<Members>,
    count: usize,
    /// Where each body's nodes start within its island; `NO_NODE` unless it is dynamic.
    pub first_nodes: Vec<u32>,
    island_of: Vec<usize>,
    sets: DisjointSets,
    /// The size and the lowest body of each island.
    roots: Vec<(usize, usize)>,
    /// The pairs of dynamic bodies that the islands were made for.
    joined: Vec<[u32; 2]>,
}

impl Islands {
    pub fn all(&self) -> &[Members] {
        &self.lists[..self.count]
    }

    /// The island of a dynamic body.
    pub fn of(&self, body: usize) -> &Members {
        &self.lists[self.island_of[body]]
    }

    #[inline(always)]
    pub fn update(&mut self, model: &Model, touches: &[Touch]) {
        let pairs = || pair_ranges(touches).map(|range| touches[range.start].bodies);
        let joined = || pairs().filter(|pair| model.bodies[pair[1] as usize].kind.is_dynamic());
        if self.first_nodes.is_empty() || !joined().eq(self.joined.iter().copied()) {
            self.joined.clear();
            self.joined.extend(joined());
            self.regroup(model);
        }
        self.lists[..self.count].iter_mut().for_each(|members| members.pairs.clear());
        for range in pair_ranges(touches) {
            self.lists[self.island_of[touches[range.start].bodies[0] as usize]].pairs.push(range);
        }
    }

    fn regroup(&mut self, model: &Model) {
        let bodies = model.bodies.len();
        let dynamic = |body: &usize| model.bodies[*body].kind.is_dynamic();
        let moved_by = |custom: usize| {
            model.customs[custom].points.iter().map(|point| point.0).filter(dynamic)
        };
        self.sets.reset(bodies);
        for index in 0..self.joined.len() {
            self.sets.join(self.joined[index][0] as usize, self.joined[index][1] as usize);
        }
        for custom in 0..model.customs.len() {
            moved_by(custom).zip(moved_by(custom).skip(1)).for_each(|(a, b)| self.sets.join(a, b));
        }

        for joint in &model.joints {
            joint
                .moving(model)
                .zip(joint.moving(model).skip(1))
                .for_each(|(a, b)| self.sets.join(a, b));
        }

        self.roots.clear();
        self.roots.extend((0..bodies).map(|body| (0, body)));
        for body in (0..bodies).filter(dynamic) {
            let root = self.sets.root(body);
            self.roots[root].0 += model.bodies[body].nodes.len();
        }
        self.roots.retain(|root| root.0 > 0);
        self.roots.sort_unstable_by_key(|&(size, root)| (std::cmp::Reverse(size), root));
        self.count = self.roots.len();
        self.lists.resize_with(self.count.max(self.lists.len()), Members::default);
        self.island_of.resize(bodies, 0);
        for (island, (members, root)) in self.lists.iter_mut().zip(&self.roots).enumerate() {
            self.island_of[root.1] = island;
            members.bodies.clear();
            members.customs.clear();
            members.joints.clear();
            members.nodes = 0;
        }

        self.first_nodes.resize(bodies, NO_NODE);
        for body in (0..bodies).filter(dynamic) {
            let root = self.sets.root(body);
            self.island_of[body] = self.island_of[root];
            let members = &mut self.lists[self.island_of[body]];
            self.first_nodes[body] = members.nodes as u32;
            members.bodies.push(body);
            members.nodes += model.bodies[body].nodes.len();
        }
        for custom in 0..model.customs.len() {
            if let Some(body) = moved_by(custom).next() {
                self.lists[self.island_of[body]].customs.push(custom);
            }
        }
        for (index, joint) in model.joints.iter().enumerate() {
            if let Some(body) = joint.moving(model).next() {
                self.lists[self.island_of[body]].joints.push(index);
            }
        }
    }
}
