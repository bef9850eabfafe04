//! The order of a sparse factorisation, by faer's minimum degree, and where it fills in.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;

use crate::math::Hessian;

/// Up to this many nodes, an ordering saves less than it costs.
const SMALL: usize = 8;

/// Where the factor has blocks. Indices are positions in the elimination order.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// The couplings that this was made for, and those of the matrix at hand.
    couplings: Vec<[u32; 2]>,
    candidate: Vec<[u32; 2]>,
    pub position: Vec<u32>,
    pub node_at: Vec<u32>,
    /// The rows below the diagonal, column by column.
    pub starts: Vec<usize>,
    pub rows: Vec<u32>,
    /// The (column, slot) of each block left of the diagonal, row by row.
    pub left: Vec<Vec<(u32, u32)>>,
}

impl Pattern {
    /// For blocks that are `WIDTH` nodes wide. A node below is such a block.
    #[inline(always)]
    pub fn update<const WIDTH: u32>(&mut self, matrix: &Hessian) {
        let nodes = matrix.nodes() / WIDTH as usize;
        self.candidate.clear();
        matrix.for_each_block(
            #[inline(always)]
            |row, column, _| {
                let (row, column) = (row / WIDTH, column / WIDTH);
                if row < column && self.candidate.last() != Some(&[row, column]) {
                    self.candidate.push([row, column]);
                }
            },
        );
        let same = self.candidate.iter().eq(&self.couplings);
        if !same || self.position.len() != nodes {
            std::mem::swap(&mut self.couplings, &mut self.candidate);
            self.order(nodes);
            self.eliminate();
        }
    }

    fn order(&mut self, nodes: usize) {
        for list in [&mut self.position, &mut self.node_at] {
            list.clear();
            list.extend(0..nodes as u32);
        }
        if nodes <= SMALL {
            return;
        }
        let mut sorted = self.couplings.clone();
        sorted.sort_unstable();
        sorted.dedup();
        let rows: Vec<u32> = sorted.iter().map(|pair| pair[1]).collect();
        let start = |column| sorted.partition_point(|pair| pair[0] < column) as u32;
        let starts: Vec<u32> = (0..=nodes as u32).map(start).collect();
        let graph = SymbolicSparseColMatRef::new_checked(nodes, nodes, &starts, None, &rows);
        let mut scratch = MemBuffer::new(amd::order_scratch::<u32>(nodes, rows.len()));
        let stack = MemStack::new(&mut scratch);
        amd::order(&mut self.node_at, &mut self.position, graph, amd::Control::default(), stack)
            .expect("the limit on vertices keeps indices within u32");
    }

    /// A column has its own rows and, less the pivot's, those of each column that it is first in.
    fn eliminate(&mut self) {
        let nodes = self.position.len();
        // `left` first gathers each column's rows, which saves a second list of lists.
        self.left.resize_with(nodes, Vec::new);
        self.left.iter_mut().for_each(Vec::clear);
        for pair in &self.couplings {
            let [a, b] = pair.map(|node| self.position[node as usize]);
            self.left[a.min(b) as usize].push((a.max(b), 0));
        }
        self.starts.clear();
        self.rows.clear();
        for column in 0..nodes {
            let (done, later) = self.left.split_at_mut(column + 1);
            let own = &mut done[column];
            own.sort_unstable();
            own.dedup();
            if let [(parent, _), rest @ ..] = &own[..] {
                later[*parent as usize - column - 1].extend_from_slice(rest);
            }
            self.starts.push(self.rows.len());
            self.rows.extend(own.drain(..).map(|(row, _)| row));
        }
        self.starts.push(self.rows.len());
        for column in 0..nodes {
            for slot in self.slots(column) {
                self.left[self.rows[slot] as usize].push((column as u32, slot as u32));
            }
        }
    }

    #[inline(always)]
    pub fn slots(&self, column: usize) -> std::ops::Range<usize> {
        self.starts[column]..self.starts[column + 1]
    }

    #[inline(always)]
    pub fn slot(&self, row: u32, column: u32) -> usize {
        let slots = self.slots(column as usize);
        slots.start + self.rows[slots].partition_point(|&other| other < row)
    }
}
