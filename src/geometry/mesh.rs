use crate::math::{Mat3, Real, Scalar, Vec3};

/// Triangles in the plane, or tetrahedra in space.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    /// 2 for triangles, 3 for tetrahedra.
    pub dimension: usize,
    /// The positions of the vertices.
    pub vertices: Vec<Vec3>,
    /// The vertices of each element. A triangle ignores the fourth.
    pub elements: Vec<[u32; 4]>,
}

/// The rest shape of one element.
#[derive(Clone, Copy, Debug)]
pub struct Simplex<T> {
    /// The gradients of the shape functions of all vertices but the first.
    pub gradients: Mat3<T>,
    pub volume: T,
}

impl<T: Scalar> Simplex<T> {
    /// The gradient of each vertex's shape function.
    #[inline(always)]
    pub fn corner_gradients(&self, planar: bool) -> [Vec3<T>; 4] {
        let [b, c, d] = self.gradients.0;
        [if planar { -(b + c) } else { -(b + c + d) }, b, c, d]
    }
}

impl Mesh {
    pub const MOST_ELEMENTS: usize = 5_000_000;
    /// A mesh is planar if z varies by under this share of its size.
    pub const PLANAR: f64 = 1e-6;

    /// A centred unit box, each cell cut into two triangles or six tetrahedra along its diagonal.
    pub fn grid(cells: &[usize]) -> Self {
        let dimension = cells.len();
        let count = |axis: usize| cells.get(axis).copied().unwrap_or(0);
        let strides = [1, count(0) + 1, (count(0) + 1) * (count(1) + 1)];
        let walks: &[[usize; 3]] = match dimension {
            2 => &[[0, 1, 2], [1, 0, 2]],
            _ => &[[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]],
        };
        let (mut vertices, mut elements) = (Vec::new(), Vec::new());
        for index in 0..strides[2] * (count(2) + 1) {
            let at = [0, 1, 2].map(|axis| index / strides[axis] % (count(axis) + 1));
            let coordinate = |i: usize| at[i] as f64 / count(i) as f64 - 0.5;
            vertices.push(Vec3::from_fn(|i| if i < dimension { coordinate(i) } else { 0.0 }));
            if (0..dimension).all(|axis| at[axis] < count(axis)) {
                for walk in walks {
                    let mut element = [index as u32; 4];
                    for step in 0..dimension {
                        element[step + 1] = element[step] + strides[walk[step]] as u32;
                    }
                    elements.push(element);
                }
            }
        }
        Self { dimension, vertices, elements }
    }

    /// A mesh from lists that a user gave, or what is wrong with them.
    pub fn from_lists(
        dimension: usize,
        vertices: Vec<Vec3>,
        lists: &[Vec<u32>],
    ) -> Result<Self, String> {
        let mut mesh = Self { dimension, vertices, elements: Vec::new() };
        let (mut used, count) = (vec![false; mesh.vertices.len()], mesh.vertices.len());
        for (index, list) in lists.iter().enumerate() {
            if list.len() != dimension + 1 || list.iter().any(|&vertex| vertex as usize >= count) {
                return Err(format!(
                    "needs {} vertices, each under {count}, in element {index}",
                    dimension + 1
                ));
            }
            mesh.elements.push([0, 1, 2, 3].map(|corner| list.get(corner).copied().unwrap_or(0)));
            if mesh.is_flat(&mesh.elements[index]) {
                return Err(format!("has no volume in element {index}"));
            }
            list.iter().for_each(|&vertex| used[vertex as usize] = true);
        }
        match used.iter().position(|used| !used) {
            Some(vertex) => Err(format!("has no element at vertex {vertex}")),
            None if lists.is_empty() => Err("has no elements".into()),
            None => Ok(mesh),
        }
    }

    /// Removes the vertices that no element has. The others keep their order.
    pub fn drop_unused_vertices(&mut self) {
        let mut used: Vec<u32> =
            self.elements.iter().flat_map(|element| self.corners(element)).copied().collect();
        used.sort_unstable();
        used.dedup();
        self.vertices = used.iter().map(|&vertex| self.vertices[vertex as usize]).collect();
        for vertex in self.elements.iter_mut().flatten() {
            *vertex = used.partition_point(|used| used < vertex) as u32;
        }
    }

    pub fn corners<'a>(&self, element: &'a [u32; 4]) -> &'a [u32] {
        &element[..=self.dimension]
    }

    /// An element's rest shape with the vertices at `positions`, whichever way round it is numbered.
    pub fn simplex<T: Real>(&self, element: &[u32; 4], positions: &[Vec3<T>]) -> Simplex<T> {
        let edge = |k: usize| positions[element[k] as usize] - positions[element[0] as usize];
        let planar = self.dimension == 2;
        let edges = Mat3([edge(1), edge(2), if planar { Vec3::axis(2) } else { edge(3) }]);
        let determinant = edges.determinant();
        let share = if planar { 0.5 } else { 1.0 / 6.0 };
        Simplex {
            gradients: edges.cofactors() * determinant.recip(),
            volume: determinant.at_least(-determinant) * share,
        }
    }

    /// The length of the longest edge, with the vertices at `positions`.
    pub fn longest_edge(&self, positions: &[Vec3]) -> f64 {
        let corners = self.elements.iter().map(|element| self.corners(element));
        let edges = corners.flat_map(|corners| {
            corners.iter().flat_map(move |a| corners.iter().map(move |b| (*a, *b)))
        });
        edges
            .map(|(a, b)| (positions[a as usize] - positions[b as usize]).norm_squared())
            .fold(0.0, f64::max)
            .sqrt()
    }

    /// Whether an element has no volume to speak of.
    pub fn is_flat(&self, element: &[u32; 4]) -> bool {
        let at = |vertex: &u32| self.vertices[*vertex as usize];
        let extent =
            super::Bounds::of_points(self.corners(element).iter().map(at)).size().max_abs();
        self.simplex(element, &self.vertices).volume <= 1e-12 * extent.powi(self.dimension as i32)
    }

    /// The facets that belong to one element alone, in order: that element, and its corner off the facet.
    fn outer_facets(&self) -> Vec<(&[u32; 4], usize)> {
        let facets = self.elements.iter().flat_map(|element| {
            (0..=self.dimension).map(move |left_out| {
                let mut facet = *element;
                facet[left_out] = u32::MAX;
                facet[self.dimension + 1..].fill(u32::MAX);
                facet.sort_unstable();
                ([facet[0], facet[1], facet[2]], left_out as u8, element)
            })
        });
        let mut facets: Vec<_> = facets.collect();
        facets.sort_unstable_by_key(|facet| facet.0);
        let single = facets.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() == 1);
        single.map(|same| (same[0].2, same[0].1.into())).collect()
    }

    /// The vertices on the surface, in order.
    pub fn boundary_vertices(&self) -> Vec<u32> {
        let corners = self.outer_facets().into_iter().flat_map(|(element, left_out)| {
            (0..=self.dimension).filter(move |&k| k != left_out).map(|k| element[k])
        });
        let mut vertices: Vec<u32> = corners.collect();
        vertices.sort_unstable();
        vertices.dedup();
        vertices
    }

    /// The surface of tetrahedra, wound anticlockwise from outside.
    pub fn outer_triangles(&self) -> Vec<[u32; 3]> {
        self.outer_tetrahedra().into_iter().map(|[a, b, c, _]| [a, b, c]).collect()
    }

    /// The same, each with the fourth vertex of its tetrahedron.
    pub fn outer_tetrahedra(&self) -> Vec<[u32; 4]> {
        let triangles = self.outer_facets().into_iter().map(|(element, left_out)| {
            let [a, b, c] = [1, 2, 3].map(|k| element[(left_out + k) % 4]);
            let from_a = |vertex: u32| self.vertices[vertex as usize] - self.vertices[a as usize];
            let inward = from_a(b).cross(from_a(c)).dot(from_a(element[left_out])) > 0.0;
            if inward { [a, c, b, element[left_out]] } else { [a, b, c, element[left_out]] }
        });
        triangles.collect()
    }
}
