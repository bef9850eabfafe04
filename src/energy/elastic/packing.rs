//! A mesh's elements in lanes, and its vertices in an order that suits caches and sweeps.

use std::ops::Range;

use crate::geometry::{Mesh, Simplex};
use crate::math::{LANES, Lanes, Mat3, Scalar, in_halves};

/// The pairs of an element's vertices. A triangle has the first three.
pub const EDGES: [(usize, usize); 6] = [(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3)];
/// Within runs of this many vertices, those that a sweep can work on at once are put together.
const RUN: usize = 64;
/// A mesh of this many vertices has two halves, which threads work on at once.
const LARGE: usize = 1500;

#[derive(Debug)]
pub struct Packing {
    /// The vertex at each place.
    pub order: Vec<u32>,
    /// Pairs of places, each ascending, in order.
    pub edges: Vec<[u32; 2]>,
    pub groups: Vec<Group>,
    /// For each group and each of [`EDGES`], its index in `edges`.
    pub slots: Vec<[[u32; LANES]; 6]>,
    /// The first place of the second half, and its first edge. A small mesh is all second half.
    pub middle: usize,
    pub middle_edge: usize,
    /// The groups in each half, and those across the middle.
    parts: [Range<usize>; 3],
}

#[derive(Debug)]
pub struct Group {
    /// Of each corner, ascending. A triangle's fourth is its first.
    pub places: [[u32; LANES]; 4],
    pub rest: Simplex<Lanes>,
}

impl Packing {
    pub fn new(mesh: &Mesh, simplices: &[Simplex<f64>]) -> Self {
        let (neighbours, corners) = (Neighbours::of(mesh), mesh.dimension + 1);
        let middle = if mesh.vertices.len() < LARGE { 0 } else { mesh.vertices.len() / 2 };
        let order = neighbours.banded_order(middle);
        let mut places = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&vertex, place)| places[vertex as usize] = place);

        let (mut edges, mut starts) = (Vec::new(), Vec::new());
        for (&vertex, place) in order.iter().zip(0..) {
            let (first, others) = (
                edges.len(),
                neighbours.of_vertex(vertex).iter().map(|&other| places[other as usize]),
            );
            edges.extend(others.filter(|other| *other > place).map(|other| [place, other]));
            edges[first..].sort_unstable();
            starts.push(first);
        }

        let sorted = |element: &[u32; 4]| {
            let mut sorted = [0, 1, 2, 3].map(|k| (places[element[k % corners] as usize], k));
            sorted[..corners].sort_unstable();
            sorted
        };
        let mut elements: Vec<_> =
            mesh.elements.iter().map(|e| sorted(e).map(|corner| corner.0)).zip(0..).collect();
        let part = |places: [u32; 4]| match [places[0], places[corners - 1]]
            .map(|place| place as usize >= middle)
        {
            [false, false] => 0,
            [true, _] => 1,
            [false, true] => 2,
        };
        elements.sort_unstable_by_key(|&(places, index)| (part(places), places, index));
        let (groups, slots): (Vec<_>, _) = elements
            .chunk_by(|a, b| part(a.0) == part(b.0))
            .flat_map(|elements| elements.chunks(LANES))
            .map(|chunk| {
                let rest = Simplex { gradients: Mat3::zero(), volume: Lanes::zero() };
                let (mut group, mut slots) =
                    (Group { places: [[0; LANES]; 4], rest }, [[0; LANES]; 6]);
                // Spare lanes repeat the last element with no volume, which keeps them finite.
                for lane in 0..LANES {
                    let (places, index): (_, usize) = chunk[lane.min(chunk.len() - 1)];
                    let (gradients, sorted) = (
                        simplices[index].corner_gradients(corners == 3),
                        sorted(&mesh.elements[index]),
                    );
                    group
                        .rest
                        .gradients
                        .set_lane(lane, &Mat3([1, 2, 3].map(|k| gradients[sorted[k].1])));
                    group.rest.volume.0[lane] =
                        if lane < chunk.len() { simplices[index].volume } else { 0.0 };
                    (0..4).for_each(|k| group.places[k][lane] = places[k]);
                    for (slot, &(a, b)) in slots.iter_mut().zip(&EDGES[..3 * corners - 6]) {
                        let start = starts[places[a] as usize];
                        slot[lane] = (start
                            + edges[start..].iter().take_while(|edge| edge[1] < places[b]).count())
                            as u32;
                    }
                }
                (group, slots)
            })
            .unzip();
        let start = |index| {
            groups.partition_point(|group| part(group.places.map(|lanes| lanes[0])) < index)
        };
        let parts = [0, 1, 2].map(|index| start(index)..start(index + 1));
        Self { order, edges, groups, slots, middle, middle_edge: starts[middle], parts }
    }

    /// Has `work` add every group into `sums`, whose second half starts at `middle`. It is given some
    /// groups, the sums that they reach, and the index of the first of those.
    pub fn accumulate<T: Send, R: Send>(
        &self,
        sums: &mut [T],
        middle: usize,
        work: impl Fn(Range<usize>, &mut [T], usize) -> R + Sync,
    ) -> [R; 3] {
        let [first, second] =
            in_halves(middle > 0, sums.split_at_mut(middle).into(), |half, sums| {
                work(self.parts[half].clone(), sums, half * middle)
            });
        [first, second, work(self.parts[2].clone(), sums, 0)]
    }
}

/// The vertices that share an element with each vertex.
struct Neighbours(Vec<Vec<u32>>);

impl Neighbours {
    fn of(mesh: &Mesh) -> Self {
        let mut lists = vec![Vec::new(); mesh.vertices.len()];
        for element in &mesh.elements {
            for [a, b] in
                EDGES[..3 * mesh.dimension - 3].iter().map(|&(a, b)| [element[a], element[b]])
            {
                if !lists[a as usize].contains(&b) {
                    lists[a as usize].push(b);
                    lists[b as usize].push(a);
                }
            }
        }
        Self(lists)
    }

    fn of_vertex(&self, vertex: u32) -> &[u32] {
        &self.0[vertex as usize]
    }

    /// Adds the vertices that are joined to `first`, breadth first, and gives them a new mark.
    fn spread(&self, first: u32, marks: &mut [u8], order: &mut Vec<u32>) {
        let (mut next, mark) = (order.len(), marks[first as usize] + 1);
        order.push(first);
        marks[first as usize] = mark;
        while let Some(&vertex) = order.get(next) {
            let new = order.len();
            let others = self.of_vertex(vertex).iter().copied();
            order.extend(
                others.filter(|&other| std::mem::replace(&mut marks[other as usize], mark) != mark),
            );
            order[new..].sort_by_key(|&other| self.of_vertex(other).len());
            next += 1;
        }
    }

    /// The reverse Cuthill-McKee order, from a far end of each piece. From `middle` on it starts again
    /// at the other end, so that sweeps can set out from both.
    fn banded_order(&self, middle: usize) -> Vec<u32> {
        let (mut marks, mut order) = (vec![0; self.0.len()], Vec::new());
        for vertex in 0..self.0.len() {
            let (start, mut far) = (order.len(), vertex as u32);
            while marks[vertex] < 3 {
                order.truncate(start);
                self.spread(far, &mut marks, &mut order);
                far = order[order.len() - 1];
            }
        }
        order.reverse();
        if middle > 0 {
            order[middle..].reverse();
        }
        let mut depths = vec![0; order.len()];
        let (first, second) = order.split_at_mut(middle);
        for run in first.chunks_mut(RUN).chain(second.chunks_mut(RUN)) {
            for &vertex in &*run {
                let before = self.of_vertex(vertex).iter().map(|&other| depths[other as usize]);
                depths[vertex as usize] = 1 + before.max().unwrap_or(0);
            }
            run.sort_by_key(|&vertex| depths[vertex as usize]);
            run.iter().for_each(|&vertex| depths[vertex as usize] = 0u8);
        }
        order
    }
}
