use super::{Lanes, Link, Mat3, MeshBlocks, NO_NODE, Scalar, Vec3, vectorised};

/// A sparse matrix of 3 by 3 blocks, one row and column a node, that energies add to.
///
/// It is a plain list of terms: no pattern has to be known ahead, and repeats add up.
#[derive(Clone, Debug, Default)]
pub struct Hessian {
    pub(crate) diagonal: Vec<Mat3>,
    /// Blocks at (i, j) whose transposes stand at (j, i).
    pub(crate) couplings: Vec<(u32, u32, Mat3)>,
    /// Terms Jᵀ G J of point pairs, which are cheaper to apply than to assemble.
    pub(crate) links: Vec<(Link, Mat3<Lanes>)>,
    /// All the blocks among four nodes, which may be `NO_NODE`: a row for each node, and a column in each
    /// lane. Like links, they are of an energy that searches its own line.
    pub(crate) quads: Vec<([u32; 4], [Mat3<Lanes>; 4])>,
    /// Whether elasticity goes into `mesh`, which only the solver for soft bodies reads.
    pub(crate) is_rough: bool,
    pub(crate) mesh: MeshBlocks,
}

impl Hessian {
    /// Empties the matrix and sets its size.
    #[inline]
    pub fn reset(&mut self, nodes: usize) {
        self.diagonal.clear();
        self.diagonal.resize(nodes, Mat3::zero());
        self.couplings.clear();
        self.links.clear();
        self.quads.clear();
    }

    /// The number of block rows.
    pub fn nodes(&self) -> usize {
        self.diagonal.len()
    }

    /// The blocks for elasticity to fill, unless those of an earlier iteration are kept.
    pub(crate) fn stale_mesh(&mut self) -> Option<&mut MeshBlocks> {
        (!self.mesh.kept).then(|| {
            self.mesh.scale =
                self.diagonal.iter().fold(0.0, |most, block| block.0[0].x.at_least(most)).recip();
            &mut self.mesh
        })
    }

    /// Whether [`for_each_own_block`](Self::for_each_own_block) visits all of a rigid body's matrix.
    #[inline(always)]
    pub(crate) fn is_one_body(&self) -> bool {
        self.nodes() == 2 && self.couplings.is_empty() && self.quads.is_empty()
    }

    /// Adds a block on the diagonal.
    #[inline(always)]
    pub fn add_diagonal(&mut self, node: usize, block: Mat3) {
        self.diagonal[node] += block;
    }

    /// Adds `block` at (`row`, `column`), off the diagonal, and its transpose at (`column`, `row`).
    #[inline(always)]
    pub fn add_coupling(&mut self, row: usize, column: usize, block: Mat3) {
        self.couplings.push((row as u32, column as u32, block));
    }

    #[inline(always)]
    pub(crate) fn add_link(&mut self, link: &Link, stiffness: Mat3<Lanes>) {
        self.links.push((*link, stiffness));
    }

    #[inline(always)]
    pub(crate) fn add_quad(&mut self, nodes: [u32; 4], blocks: [Mat3<Lanes>; 4]) {
        self.quads.push((nodes, blocks));
    }

    /// Sets `product` to this matrix times `x`.
    pub fn multiply(&self, x: &[Vec3], product: &mut [Vec3]) {
        vectorised(
            #[inline(always)]
            || {
                for ((out, block), x) in product.iter_mut().zip(&self.diagonal).zip(x) {
                    *out = *block * *x;
                }
                for (row, column, block) in &self.couplings {
                    product[*row as usize] += *block * x[*column as usize];
                    product[*column as usize] += block.transpose_times(x[*row as usize]);
                }
                self.for_each_quad_block(|row, column, block| {
                    product[row as usize] += block * x[column as usize]
                });
                for (link, stiffness) in &self.links {
                    link.push(*stiffness * link.velocity(x), product);
                }
            },
        )
    }

    /// xᵀ H x without the share of the links, the quads and the mesh.
    pub(crate) fn curvature_without_links(&self, x: &[Vec3]) -> f64 {
        let own: f64 = self.diagonal.iter().zip(x).map(|(block, x)| x.dot(*block * *x)).sum();
        let coupled = self.couplings.iter();
        let shared: f64 = coupled.map(|(i, j, b)| x[*i as usize].dot(*b * x[*j as usize])).sum();
        own + 2.0 * shared
    }

    /// Visits every term as (row, column, block).
    #[inline(always)]
    pub fn for_each_block(&self, mut visit: impl FnMut(u32, u32, Mat3)) {
        self.for_each_quad_block(&mut visit);
        self.for_each_other_block(visit);
    }

    #[inline(always)]
    pub(crate) fn for_each_quad_block(&self, mut visit: impl FnMut(u32, u32, Mat3)) {
        for (nodes, rows) in &self.quads {
            for (&row, blocks) in nodes.iter().zip(rows).filter(|(row, _)| **row != NO_NODE) {
                for (lane, &column) in
                    nodes.iter().enumerate().filter(|(_, column)| **column != NO_NODE)
                {
                    visit(row, column, blocks.lane(lane));
                }
            }
        }
    }

    /// Visits every term but the quads.
    #[inline(always)]
    pub(crate) fn for_each_other_block(&self, mut visit: impl FnMut(u32, u32, Mat3)) {
        for (row, column, block) in &self.couplings {
            visit(*row, *column, *block);
            visit(*column, *row, block.transpose());
        }
        for (link, stiffness) in &self.links {
            link.shared_blocks(stiffness, &mut visit);
        }
        self.for_each_own_block(visit);
    }

    /// Visits the terms that lie within one vertex or one rigid body.
    #[inline(always)]
    pub(crate) fn for_each_own_block(&self, mut visit: impl FnMut(u32, u32, Mat3)) {
        for (node, block) in self.diagonal.iter().enumerate() {
            visit(node as u32, node as u32, *block);
        }
        for (link, stiffness) in &self.links {
            link.own_blocks(0, stiffness, &mut visit);
            link.own_blocks(1, stiffness, &mut visit);
        }
    }
}
