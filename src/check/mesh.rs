//! The defects of one mesh.

use super::finding::{Finding, Kind, Marks};
use super::{Checked, Shown, mend, plausible};
use crate::formats::MeshFile;
use crate::geometry::repair::{self, Edges};
use crate::geometry::{Bounds, Mesh};
use crate::math::Vec3;
use crate::scene::Surface;

/// Under these shares of the median's size, a triangle and a tetrahedron are tiny. CAD programs
/// make triangles of all sizes, but a tiny tetrahedron slows the solver.
const TINY: [f64; 2] = [1e-3, 2e-2];

/// What one and many of a defect are, and what to do.
fn words(kind: Kind) -> [&'static str; 3] {
    match kind {
        Kind::OpenEdge => [
            "edge has a face on one side alone",
            "edges have a face on one side alone",
            "An open surface has no inside. `check --fix OUT` closes small holes; close others in a mesh editor, or take the hull with `type = \"convex\"`.",
        ],
        Kind::TJunction => [
            "vertex lies inside a neighbouring edge",
            "vertices lie inside a neighbouring edge",
            "The surface is not joined there. `check --fix OUT` splits the edges.",
        ],
        Kind::NonManifoldEdge => [
            "edge has over two faces",
            "edges have over two faces",
            "Unite the solids that meet there, part them, or delete the faces inside.",
        ],
        Kind::InwardNormals => [
            "face points inwards",
            "faces point inwards",
            "Loading turns them outwards. For other programs, `check --fix OUT` writes them so.",
        ],
        Kind::InconsistentNormals => [
            "face is wound against its neighbours",
            "faces are wound against their neighbours",
            "Loading winds them alike. For other programs, `check --fix OUT` writes them so.",
        ],
        Kind::Degenerate => [
            "element is flat or repeated",
            "elements are flat or repeated",
            "`check --fix OUT` drops such triangles. Flat tetrahedra slow or stop the solver: mesh the part again.",
        ],
        Kind::InvertedElement => [
            "tetrahedron is inverted",
            "tetrahedra are inverted",
            "Either numbering loads, and `check --fix OUT` makes it positive. If tetrahedra overlap, mesh the part again.",
        ],
        _ => [
            "element is far larger or smaller than most",
            "elements are far larger or smaller than most",
            "Contact is coarse on the large ones and slow on the small ones: mesh the part more evenly.",
        ],
    }
}

/// A mesh's defects so far.
struct Examiner<'a> {
    vertices: &'a [Vec3],
    subject: &'a str,
    defects: Vec<Finding>,
}

impl Examiner<'_> {
    fn at<const N: usize>(&self, corners: [u32; N]) -> [Vec3; N] {
        corners.map(|vertex| self.vertices[vertex as usize])
    }

    fn add<const N: usize>(&mut self, kind: Kind, items: impl IntoIterator<Item = [u32; N]>) {
        let items: Vec<_> = items.into_iter().map(|corners| self.at(corners)).collect();
        let (count, [one, many, advice]) = (items.len(), words(kind));
        let marks =
            match N {
                4 => Marks::of(items.iter().flat_map(|corners| {
                    [0, 1, 2, 3].map(|k| [0, 1, 2].map(|i| corners[(k + i) % 4]))
                })),
                _ => Marks::of(items),
            };
        if count > 0 {
            let text = format!("{count} {}", if count == 1 { one } else { many });
            self.defects.push(Finding::new(kind, self.subject, text, advice).marked(count, marks));
        }
    }

    /// Adds the elements that are `flat` or repeated, and then those of an odd size. Gives the sound ones.
    fn sift<const N: usize>(
        &mut self,
        elements: &[[u32; N]],
        flat: fn([Vec3; N]) -> bool,
        tiny: f64,
    ) -> Vec<[u32; N]> {
        let [mut sound, mut degenerate] = [Vec::with_capacity(elements.len()), Vec::new()];
        for (element, repeated) in elements.iter().zip(repair::repeated(elements)) {
            if repeated || flat(self.at(*element)) { &mut degenerate } else { &mut sound }
                .push(*element);
        }
        self.add(Kind::Degenerate, degenerate);
        self.add(
            Kind::NonUniform,
            repair::uneven(self.vertices, &sound, tiny).into_iter().map(|index| sound[index]),
        );
        sound
    }

    /// Gives the volume, if there is one.
    fn surface(&mut self, given: &[[u32; 3]], is_planar: bool) -> Option<f64> {
        let all_sound = self.sift(given, repair::is_thin, TINY[0]).len() == given.len();
        let mut triangles =
            if all_sound { given.to_vec() } else { repair::without_repeats(given.to_vec()) };
        let (junctions, edges) = mend::join(self.vertices, &mut triangles);
        self.add(Kind::TJunction, junctions.into_iter().map(|vertex| [vertex]));
        self.add(Kind::NonManifoldEdge, edges.crowded());
        let turned = repair::orient(self.vertices, &mut triangles, &edges);
        self.add(Kind::InconsistentNormals, turned.mixed.iter().map(|&face| triangles[face]));
        if is_planar {
            return None;
        }
        let (open, mut inward) = (
            edges.open(&triangles),
            Vec::from_iter(turned.inward.iter().map(|&face| triangles[face])),
        );
        self.add(Kind::OpenEdge, open.iter().map(|open| open.1));
        // A hole does not hide that the rest is inside out.
        let (more, is_closed) = if open.is_empty() {
            (Vec::new(), true)
        } else {
            mend::close(self.vertices, &mut triangles)
        };
        inward.extend(more);
        self.add(Kind::InwardNormals, inward);
        (is_closed && !triangles.is_empty())
            .then(|| repair::enclosed_volume(triangles.iter().map(|face| self.at(*face))))
    }

    fn solid(&mut self, tetrahedra: &[[u32; 4]], outside: &[[u32; 3]]) -> f64 {
        let sound = self.sift(tetrahedra, repair::is_sliver, TINY[1]);
        self.add(
            Kind::InvertedElement,
            repair::inverted(self.vertices, &sound).into_iter().map(|index| sound[index]),
        );
        if sound.len() == tetrahedra.len() {
            self.add(Kind::NonManifoldEdge, Edges::new(outside).crowded());
        }
        tetrahedra.iter().map(|corners| repair::signed_volume(self.at(*corners)).abs()).sum()
    }
}

/// Whether a mesh lies in a plane of constant z, as that of a planar scene does.
pub(super) fn is_planar(vertices: &[Vec3]) -> bool {
    let size = Bounds::of_points(vertices.iter().copied()).size();
    size.z <= Mesh::PLANAR * size.max_abs()
}

impl Checked {
    /// Checks a mesh, which the findings call `name`.
    pub fn mesh(mesh: MeshFile, name: &str) -> Self {
        let (tetrahedra, surface) = (mesh.tetrahedra.clone(), Surface::of_file(mesh));
        let Surface { vertices, triangles } = &surface;
        let mut examiner = Examiner { vertices, subject: name, defects: Vec::new() };
        let (volume, size) = match tetrahedra.len() {
            0 => (
                examiner.surface(triangles, is_planar(vertices)),
                format!("{} triangles", triangles.len()),
            ),
            count => (Some(examiner.solid(&tetrahedra, triangles)), format!("{count} tetrahedra")),
        };
        let mut defects = examiner.defects;
        defects.sort_by_key(|defect| defect.kind as u8);
        let faceless = triangles.is_empty().then(|| {
            Finding::new(
                Kind::Setting,
                name,
                "there are points, but no faces".into(),
                "They serve a shape of `type = \"convex\"` alone.",
            )
        });
        let warnings =
            plausible::mesh_size(vertices, volume, name).into_iter().chain(faceless).collect();
        Self { subject: name.into(), defects, warnings, volume, size, shown: Shown::Mesh(surface) }
    }
}
