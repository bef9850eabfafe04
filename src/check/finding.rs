//! One thing that a check found: what it is, where, and what to do.

use serde::Serialize;

use crate::formats::point_text;
use crate::math::{Pose, Vec3};

/// What a finding is about. The first eight are a mesh's defects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// Edges that one triangle alone has.
    OpenEdge,
    /// Vertices that lie inside another triangle's edge.
    TJunction,
    /// Edges that three or more triangles have.
    NonManifoldEdge,
    /// The triangles of a closed surface that is inside out.
    InwardNormals,
    /// Triangles that are wound against their neighbours.
    InconsistentNormals,
    /// Elements that are flat, or that repeat another.
    Degenerate,
    /// Tetrahedra that are numbered backwards, or folded over a neighbour.
    InvertedElement,
    /// Elements far larger or smaller than most.
    NonUniform,
    /// A size or a density that suggests the wrong unit.
    Units,
    /// An inertia that does not suit its body.
    Inertia,
    /// Bodies that start inside each other.
    Overlap,
    /// A fixed step too long for an impact.
    CoarseStep,
    /// Steps in which friction jammed, and gave way.
    Jam,
    /// Sensitivities that hold for tiny changes alone.
    Chaos,
    /// Something in an included model that is left out.
    Unsupported,
    /// A setting that has no effect, or a surprising one.
    Setting,
    /// The scene cannot be built, or its first steps fail.
    Failure,
}

/// Where a finding is: points, the ends of edges, or the corners of triangles.
#[derive(Clone, Debug, Default)]
pub(crate) struct Marks {
    /// 1, 2 or 3.
    pub corners: usize,
    pub points: Vec<Vec3>,
}

impl Marks {
    pub fn of<const N: usize>(items: impl IntoIterator<Item = [Vec3; N]>) -> Self {
        Self { corners: N, points: items.into_iter().flatten().collect() }
    }

    /// The middle of the first.
    pub fn first(&self) -> Option<Vec3> {
        let corners = self.points.get(..self.corners.max(1))?;
        Some(corners.iter().fold(Vec3::zero(), |sum, x| sum + *x) * (corners.len() as f64).recip())
    }

    pub fn carry(&mut self, pose: &Pose) {
        self.points.iter_mut().for_each(|point| *point = pose.world_point(*point));
    }
}

/// One thing that a check found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub kind: Kind,
    /// How many edges, vertices, elements or pairs have it.
    pub count: usize,
    /// The mesh or the body that has it. Empty if that is the scene as a whole.
    pub subject: String,
    /// Where the first is: in the coordinates of a mesh's file, or else in the world's.
    pub at: Option<[f64; 3]>,
    /// What it is and where, in words.
    pub text: String,
    /// What to do. Empty if the text says so.
    pub advice: String,
    #[serde(skip)]
    pub(crate) bodies: Vec<usize>,
    #[serde(skip)]
    pub(crate) marks: Marks,
}

impl Kind {
    /// As in JSON.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }
}

impl Finding {
    pub(super) fn new(kind: Kind, subject: &str, text: String, advice: &str) -> Self {
        let (at, bodies, marks) = Default::default();
        Self {
            kind,
            count: 1,
            subject: subject.into(),
            at,
            text,
            advice: advice.into(),
            bodies,
            marks,
        }
    }

    /// With the place of the first mark added to its text.
    pub(super) fn marked(self, count: usize, marks: Marks) -> Self {
        let first = if count > 1 { "the first " } else { "" };
        let place = marks.first().map(|at| format!(", {first}at {}", point_text(at)));
        Self {
            count,
            at: marks.first().map(Vec3::to_array),
            text: self.text + &place.unwrap_or_default(),
            marks,
            ..self
        }
    }

    pub(super) fn of_bodies(self, bodies: impl IntoIterator<Item = usize>) -> Self {
        Self { bodies: bodies.into_iter().collect(), ..self }
    }
}
