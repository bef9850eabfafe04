//! What contact and the other energies add to the meshes' blocks. Its pattern changes with every
//! iteration, so each column is a linked list.

use arrayvec::ArrayVec;

use crate::math::{Attachment, Block, Hessian, LANES, Mat3, NO_NODE, Narrow, Scalar};

#[derive(Clone, Debug, Default)]
pub struct Couplings {
    /// The whole matrix's, by places.
    pub diagonal: Vec<Block>,
    heads: Vec<u32>,
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    block: Block,
    row: u32,
    next: u32,
}

impl Couplings {
    /// A column's blocks below the diagonal, with their rows.
    #[inline(always)]
    pub fn column(&self, column: usize) -> impl Iterator<Item = (&Block, &u32)> {
        let entry = |index: u32| self.entries.get(index as usize);
        std::iter::successors(entry(self.heads[column]), move |last| entry(last.next))
            .map(|entry| (&entry.block, &entry.row))
    }

    #[inline(always)]
    pub fn assemble(&mut self, matrix: &Hessian) {
        let (mesh, place) = (&matrix.mesh, |node: u32| matrix.mesh.places[node as usize]);
        self.diagonal.clone_from(&mesh.diagonal);
        self.entries.clear();
        self.heads.clear();
        self.heads.resize(matrix.nodes(), u32::MAX);
        for (block, &place) in matrix.diagonal.iter().zip(&mesh.places) {
            self.diagonal[place as usize] += Block::new(&(*block * mesh.scale));
        }
        for (row, column, block) in &matrix.couplings {
            self.add(place(*row), place(*column), Block::new(&(*block * mesh.scale)));
        }
        for (link, stiffness) in &matrix.links {
            for lane in (0..LANES).filter(|&lane| link.nodes[0][lane] != NO_NODE) {
                let stiffness = stiffness.lane(lane) * mesh.scale;
                if stiffness.trace() != 0.0 {
                    self.add_link([link.end(0, lane), link.end(1, lane)], &stiffness, &mesh.places);
                }
            }
        }
    }

    /// Adds Jᵀ G J, for a symmetric G.
    #[inline(always)]
    fn add_link(&mut self, ends: [Attachment; 2], stiffness: &Mat3, places: &[u32]) {
        let (mut points, whole) = (ArrayVec::<(u32, Narrow), 6>::new(), Block::new(stiffness));
        for (end, sign) in ends.iter().zip([1.0, -1.0]) {
            for (node, weight) in end.shares() {
                let (place, weight) = (places[node as usize], Narrow::of(sign * weight));
                self.diagonal[place as usize] += whole * (weight * weight);
                for &(other, share) in &points {
                    self.add(place, other, whole * (weight * share));
                }
                points.push((place, weight));
            }
        }
        for (side, sign) in
            [(0, 1.0), (1, -1.0)].into_iter().filter(|(side, _)| ends[*side].turns())
        {
            let (spin, arm) = (places[ends[side].spin as usize], ends[side].arm);
            let moment = stiffness.moment_at(arm);
            let narrow = Block::new(&(moment * sign));
            for &(place, weight) in &points {
                self.add(spin, place, narrow * weight);
            }
            self.diagonal[spin as usize] += Block::new(&moment.turned_by(arm));
            if side == 1 && ends[0].turns() {
                self.add(
                    spin,
                    places[ends[0].spin as usize],
                    Block::new(&-moment.turned_by(ends[0].arm)),
                );
            }
        }
    }

    /// Adds a block, and its transpose across the diagonal.
    #[inline(always)]
    fn add(&mut self, row: u32, column: u32, block: Block) {
        if row == column {
            self.diagonal[row as usize] += block;
            return self.diagonal[row as usize] += block.transpose();
        }
        let (row, head, block) = if row > column {
            (row, column as usize, block)
        } else {
            (column, row as usize, block.transpose())
        };
        let mut index = self.heads[head];
        while let Some(entry) = self.entries.get_mut(index as usize) {
            if entry.row == row {
                return entry.block += block;
            }
            index = entry.next;
        }
        let next = std::mem::replace(&mut self.heads[head], self.entries.len() as u32);
        self.entries.push(Entry { block, row, next });
    }
}
