//! The stiffness of soft bodies in single precision, laid out for sweeps.

use std::ops::{AddAssign, Mul, Range};

use super::{LANES, Mat3, Narrow, Scalar, Vec3};

/// A 3 by 3 matrix by columns.
#[derive(Clone, Copy, Debug, Default)]
pub struct Block(pub [Narrow; 3]);

impl Block {
    #[inline(always)]
    pub fn new(m: &Mat3) -> Self {
        Self([
            Narrow::from_vector(m.column(0)),
            Narrow::from_vector(m.column(1)),
            Narrow::from_vector(m.column(2)),
        ])
    }

    /// The matrix of each lane.
    #[inline(always)]
    pub fn separate(m: &Mat3<Narrow>) -> [Self; LANES] {
        let (x, y, z) = (
            Narrow::separate(m.column(0)),
            Narrow::separate(m.column(1)),
            Narrow::separate(m.column(2)),
        );
        [
            Self([x[0], y[0], z[0]]),
            Self([x[1], y[1], z[1]]),
            Self([x[2], y[2], z[2]]),
            Self([x[3], y[3], z[3]]),
        ]
    }

    #[inline(always)]
    pub fn to_matrix(self) -> Mat3 {
        Mat3([self.0[0].to_vector(), self.0[1].to_vector(), self.0[2].to_vector()]).transpose()
    }

    #[inline(always)]
    pub fn transpose(self) -> Self {
        let Vec3 { x, y, z } =
            Narrow::interleave([self.0[0], self.0[1], self.0[2], Narrow::zero()]);
        Self([x, y, z])
    }

    #[inline(always)]
    pub fn times(&self, v: &Narrow) -> Narrow {
        self.0[0] * v.spread(0) + self.0[1] * v.spread(1) + self.0[2] * v.spread(2)
    }

    /// The sum of each column. Of `B * x`, which scales the rows, it is Bᵀ x.
    #[inline(always)]
    pub fn column_sums(self) -> Narrow {
        let Self([x, y, z]) = self.transpose();
        x + y + z
    }

    #[inline(always)]
    pub fn equals(&self, other: &Self) -> bool {
        (0..3).all(|k| (self.0[k] - other.0[k]).vanishes())
    }
}

impl AddAssign for Block {
    #[inline(always)]
    fn add_assign(&mut self, Self([x, y, z]): Self) {
        self.0 = [self.0[0] + x, self.0[1] + y, self.0[2] + z];
    }
}

impl Mul<Narrow> for Block {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: Narrow) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}

/// A symmetric matrix with a block for each edge of a mesh. Its nodes have *places*, in an order that
/// keeps neighbours together.
#[derive(Clone, Debug, Default)]
pub struct MeshBlocks {
    /// Tells which meshes the layout is of.
    pub key: Vec<[usize; 2]>,
    /// The node at each place, and the place of each node.
    pub order: Vec<u32>,
    pub places: Vec<u32>,
    /// Where the second half of the first mesh starts, or 0 if that is small.
    pub middle: usize,
    /// Where each column's blocks below the diagonal start, and their rows.
    pub starts: Vec<u32>,
    pub rows: Vec<u32>,
    pub blocks: Vec<Block>,
    pub diagonal: Vec<Block>,
    /// What the matrix is multiplied by, to suit single precision.
    pub scale: f64,
    /// Whether the blocks are recent enough to be used again.
    pub kept: bool,
}

impl MeshBlocks {
    /// Lays out meshes, each from its first node, its vertices in order, and its sorted edges between
    /// their places. Other nodes come last.
    pub fn lay_out<'a>(
        &mut self,
        nodes: usize,
        meshes: impl Iterator<Item = (usize, &'a [u32], &'a [[u32; 2]])>,
    ) {
        self.order.clear();
        self.rows.clear();
        self.starts = vec![0; nodes + 1];
        for (first_node, order, edges) in meshes {
            let first = self.order.len() as u32;
            self.order.extend(order.iter().map(|vertex| first_node as u32 + vertex));
            for [column, row] in edges {
                self.starts[(first + column) as usize + 1] += 1;
                self.rows.push(first + row);
            }
        }
        (0..nodes).for_each(|place| self.starts[place + 1] += self.starts[place]);
        self.places = vec![u32::MAX; nodes];
        for (&node, place) in self.order.iter().zip(0..) {
            self.places[node as usize] = place;
        }
        for node in 0..nodes {
            if self.places[node] == u32::MAX {
                self.places[node] = self.order.len() as u32;
                self.order.push(node as u32);
            }
        }
        self.blocks.resize(self.rows.len(), Block::default());
        self.diagonal.resize(nodes, Block::default());
    }

    #[inline(always)]
    fn slots(&self, column: usize) -> Range<usize> {
        self.starts[column] as usize..self.starts[column + 1] as usize
    }

    /// For each of some columns, its blocks below the diagonal with their rows.
    #[inline(always)]
    pub fn columns(
        &self,
        columns: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = (usize, impl DoubleEndedIterator<Item = (&Block, &u32)>)>
    {
        let rows = &self.rows[..];
        let blocks = &self.blocks[..rows.len()];
        columns.map(
            #[inline(always)]
            move |column| {
                let slots = self.slots(column);
                (column, blocks[slots.clone()].iter().zip(&rows[slots]))
            },
        )
    }

    /// Translation costs nothing, so a diagonal block is minus the rest of its row.
    #[inline(always)]
    pub fn complete_diagonal(&mut self) {
        self.diagonal.fill(Block::default());
        for column in 0..self.diagonal.len() {
            let (slots, mut below) = (self.slots(column), Block::default());
            for (block, row) in self.blocks[slots.clone()].iter().zip(&self.rows[slots]) {
                below += *block;
                self.diagonal[*row as usize] += *block;
            }
            self.diagonal[column] += below.transpose();
            self.diagonal[column] = self.diagonal[column] * Narrow::of(-1.0);
        }
    }

    /// Some columns' share of xᵀ H x, with x by places.
    #[inline(always)]
    pub fn curvature(&self, columns: Range<usize>, x: &[Narrow]) -> f64 {
        let mut sum = Narrow::zero();
        for (column, blocks) in self.columns(columns) {
            let own = &x[column];
            let mut products = self.diagonal[column] * (*own * 0.5);
            for (block, row) in blocks {
                products += *block * x[*row as usize];
            }
            sum += products.times(own);
        }
        2.0 * sum.to_lanes().sum() / self.scale
    }
}
