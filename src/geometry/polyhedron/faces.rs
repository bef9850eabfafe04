//! Which faces of a surface have which vertices, and which lie next to which.

use std::ops::Range;

/// Stands for the face across an open edge.
pub const NO_FACE: u32 = u32::MAX;

#[derive(Debug, Default)]
pub struct Faces {
    starts: Vec<u32>,
    /// Each face's vertices, anticlockwise from outside.
    corners: Vec<u32>,
    /// The face across the edge from each corner to the next.
    across: Vec<u32>,
    fan_starts: Vec<u32>,
    /// For each vertex, the far end and the face of each edge that leaves it.
    fans: Vec<[u32; 2]>,
}

fn span(starts: &[u32], index: u32) -> Range<usize> {
    starts[index as usize] as usize..starts[index as usize + 1] as usize
}

impl Faces {
    pub fn new<L: AsRef<[u32]>>(vertices: usize, loops: impl IntoIterator<Item = L>) -> Self {
        let (mut faces, mut edges) = (Self { starts: vec![0], ..Self::default() }, Vec::new());
        for (corners, face) in loops.into_iter().zip(0..) {
            let corners = corners.as_ref();
            let ends = corners.iter().zip(corners.iter().cycle().skip(1));
            edges.extend(ends.map(|(from, to)| [*from, *to, face]));
            faces.corners.extend(corners);
            faces.starts.push(faces.corners.len() as u32);
        }
        faces.fan_starts = vec![0; vertices + 1];
        edges.iter().for_each(|edge| faces.fan_starts[edge[0] as usize + 1] += 1);
        (0..vertices).for_each(|vertex| faces.fan_starts[vertex + 1] += faces.fan_starts[vertex]);
        let mut next = faces.fan_starts.clone();
        faces.fans = vec![[0; 2]; edges.len()];
        for &[from, to, face] in &edges {
            faces.fans[next[from as usize] as usize] = [to, face];
            next[from as usize] += 1;
        }
        for vertex in 0..vertices as u32 {
            faces.fans[span(&faces.fan_starts, vertex)].sort_unstable();
        }
        let across = edges.iter().map(|&[from, to, _]| faces.left_of(to, from));
        Self { across: across.collect(), ..faces }
    }

    pub fn count(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    #[inline(always)]
    pub fn corners(&self, face: u32) -> &[u32] {
        &self.corners[span(&self.starts, face)]
    }

    /// The vertices of the edge that leaves a face's corner.
    #[inline(always)]
    pub fn edge(&self, face: u32, corner: usize) -> [u32; 2] {
        let corners = self.corners(face);
        [corners[corner], corners[if corner + 1 == corners.len() { 0 } else { corner + 1 }]]
    }

    #[inline(always)]
    pub fn neighbours(&self, face: u32) -> &[u32] {
        &self.across[span(&self.starts, face)]
    }

    /// The far end and the face of each edge that leaves a vertex.
    #[inline(always)]
    pub fn fan(&self, vertex: u32) -> &[[u32; 2]] {
        &self.fans[span(&self.fan_starts, vertex)]
    }

    /// The face that has the edge from one vertex to another.
    pub fn left_of(&self, from: u32, to: u32) -> u32 {
        let fan = self.fan(from);
        fan.binary_search_by_key(&to, |edge| edge[0]).map_or(NO_FACE, |index| fan[index][1])
    }

    /// The vertices of each edge that has a face on one side alone.
    pub fn open_edges(&self) -> impl Iterator<Item = [u32; 2]> {
        (0..self.count()).flat_map(move |face| {
            let open = self.neighbours(face).iter().enumerate().filter(|(_, f)| **f == NO_FACE);
            open.map(move |(corner, _)| self.edge(face, corner))
        })
    }

    /// Each face, cut into triangles that share its first corner.
    pub fn triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        (0..self.count()).flat_map(|face| {
            let corners = self.corners(face);
            corners.windows(2).skip(1).map(|pair| [corners[0], pair[0], pair[1]])
        })
    }
}
