pub mod distances;
pub mod joints;
pub mod markers;
pub mod parameters;
pub mod units;

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHasher};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::joints::JointLayout;
use self::markers::MarkerLayout;
use self::parameters::Parameters;
use self::units::Units;
use crate::contact::{COARSE, ContactLaw, FINE, Pattern};
use crate::energy::AnyPotential;
use crate::geometry::{Bounds, SoftSkin};
use crate::math::{Dual, Pose, Real, Vec3};

/// A scene of more dynamic bodies than this is a crowd.
pub const UNCROWDED: usize = 6;

/// A handle to one body of a scene, and of the models and simulations made from it.
///
/// It is an index: with another scene it names another body, or panics if there is none.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct BodyId(pub(crate) usize);

/// How a body moves.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum BodyKind {
    /// Deforms.
    Soft,
    /// Moves under forces.
    #[default]
    Rigid,
    /// Follows a path, whatever it meets.
    Scripted,
    /// Never moves.
    Static,
}

impl BodyKind {
    /// Whether forces move the body.
    #[inline(always)]
    pub fn is_dynamic(self) -> bool {
        matches!(self, Self::Soft | Self::Rigid)
    }
}

/// The method of fixed steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Integrator {
    /// First order. It damps whatever its steps do not resolve.
    #[default]
    BackwardEuler,
    /// Second order, from the last two states. It damps less.
    Bdf2,
    /// Second order, in two stages: the most accurate for a given step.
    Sdirk2,
    /// Second order. It damps nothing, so what its steps do not resolve rings on.
    Midpoint,
}

/// What is solved for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Analysis {
    /// Motion in time.
    #[default]
    Dynamic,
    /// The equilibrium that the start leads to, with paths and drives at time zero.
    Static,
    /// That, and then an equilibrium at each step as paths and drives move on.
    QuasiStatic,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub integrator: Integrator,
    pub analysis: Analysis,
    pub dimension: usize,
    pub duration: f64,
    /// The fixed step or, under error control, the longest.
    pub step: f64,
    /// Set under error control.
    pub accuracy: Option<f64>,
    pub tolerance: Option<f64>,
    pub output_interval: Option<f64>,
}

impl Settings {
    /// Whether the scene asks for neither a tolerance nor an accuracy, so that heaps are solved to 1 %.
    #[inline(always)]
    pub fn is_rough(&self) -> bool {
        self.tolerance.is_none() && self.accuracy.is_none()
    }

    #[inline(always)]
    pub fn is_static(&self) -> bool {
        self.analysis != Analysis::Dynamic
    }

    #[inline(always)]
    pub fn is_plain_euler(&self) -> bool {
        self.accuracy.is_none() && self.integrator == Integrator::BackwardEuler && !self.is_static()
    }

    /// Of `regularized` contact. Its force is explicit under backward Euler, and would be unstable.
    pub fn shortest_time_constant(&self) -> f64 {
        if self.is_plain_euler() { 2.0 * self.step } else { 0.0 }
    }
}

/// What stays the same about a body whatever its parameters are.
#[derive(Clone, Debug)]
pub struct Layout {
    pub name: String,
    pub kind: BodyKind,
    /// A soft body's vertices. Any other body has two nodes: its velocity and its spin.
    pub nodes: Range<usize>,
    /// Which components of the nodes may move, as in `Unknowns`. Empty when all may.
    pub free: Vec<Vec3>,
    /// The vertices on a soft body's surface.
    pub surface: Vec<u32>,
    /// Its triangles, in space.
    pub skin: Option<Arc<SoftSkin>>,
    /// How far outside the body `penalty` contact may start.
    pub halo: f64,
    /// The radius of the largest ball inside, or about that for a soft body.
    pub thickness: f64,
    /// How far rotation moves the surface, for a unit angle.
    pub arm: f64,
    /// The body's collision group, and those that it passes through.
    pub group: Option<u32>,
    pub ignored: Vec<u32>,
    /// Whether it passes through everything.
    pub ghost: bool,
}

impl Layout {
    /// What is free of a rigid body in the plane.
    pub const PLANAR: [Vec3; 2] = [Vec3::new(1.0, 1.0, 0.0), Vec3::new(0.0, 0.0, 1.0)];

    /// A vector at one of the body's nodes, without its locked components.
    #[inline(always)]
    pub fn restrict<T: Real>(&self, node: usize, vector: Vec3<T>) -> Vec3<T> {
        self.free.get(node).map_or(vector, |free| vector.times(Vec3::of(*free)))
    }

    /// About the radius of the least ball around the body.
    pub fn size(&self) -> f64 {
        self.arm + self.thickness
    }

    pub fn ignores(&self, other: &Self) -> bool {
        self.ghost || other.group.is_some_and(|group| self.ignored.contains(&group))
    }

    /// The nodes that have a position: a soft body's vertices, or any other's centre.
    #[inline(always)]
    pub fn points(&self) -> Range<usize> {
        let end = if self.kind == BodyKind::Soft { self.nodes.end } else { self.nodes.start + 1 };
        self.nodes.start..end
    }
}

/// A user's energy, and the body (and vertex, if it is soft) of each of its points.
#[derive(Clone, Debug)]
pub struct Custom {
    pub potential: Arc<dyn AnyPotential>,
    pub points: Vec<(usize, u32)>,
}

/// What a warning is about.
#[derive(Clone, Copy, Debug)]
pub enum Concern {
    Unsupported,
    Units,
    Inertia,
    Setting,
}

/// A checked scene, ready to simulate. It is read-only, so any number of threads can share it.
///
/// Make one with [`Scene::build`](crate::Scene::build).
#[derive(Debug)]
pub struct Model {
    pub(crate) settings: Settings,
    pub(crate) bodies: Vec<Layout>,
    pub(crate) dynamic_bodies: usize,
    /// Whether any pair may touch in a patch.
    pub(crate) has_patches: bool,
    /// Whether any pair has `penalty` contact.
    pub(crate) has_penalty: bool,
    /// Whether any has `ideal` contact, and whether any has that or `regularized`.
    pub(crate) has_ideal: bool,
    pub(crate) has_constraints: bool,
    /// Whether the scene gives any body a force or a torque.
    pub(crate) has_loads: bool,
    pub(crate) units: Units,
    pub(crate) joints: Vec<JointLayout>,
    pub(crate) markers: Vec<MarkerLayout>,
    /// The times, in order, at which a scripted body's velocity or a drive's rate jumps.
    pub(crate) keyframes: Vec<f64>,
    /// Pairs, in [`Model::ordered`] order, with a law of their own in `Parameters::pairs` or no contact.
    pub(crate) special_pairs: FxHashMap<[u32; 2], Option<usize>>,
    pub(crate) customs: Vec<Custom>,
    pub(crate) parameters: Parameters<f64>,
    /// The same with derivatives by `wrt`, four paths at a time.
    pub(crate) tangents: Vec<Parameters<Dual>>,
    pub(crate) wrt: Vec<String>,
    /// For each of those, a change that is large.
    pub(crate) wrt_sizes: Vec<f64>,
    pub(crate) warnings: Vec<String>,
    /// What each of those is about.
    pub(crate) concerns: Vec<Concern>,
}

impl Model {
    /// Every body, in the scene's order.
    pub fn bodies(&self) -> impl Iterator<Item = BodyId> + use<> {
        (0..self.bodies.len()).map(BodyId)
    }

    /// A body's name.
    pub fn name(&self, body: BodyId) -> &str {
        &self.bodies[body.0].name
    }

    /// How a body moves.
    pub fn kind(&self, body: BodyId) -> BodyKind {
        self.bodies[body.0].kind
    }

    /// The vertices of each element of a soft body. Other bodies have none.
    pub fn elements(&self, body: BodyId) -> impl Iterator<Item = &[u32]> {
        let meshes = self.parameters.bodies[body.0].soft.iter().map(|soft| &soft.solid.mesh);
        meshes.flat_map(|mesh| mesh.elements.iter().map(|element| mesh.corners(element)))
    }

    /// 2 or 3.
    pub fn dimension(&self) -> usize {
        self.settings.dimension
    }

    /// The units of the scene and of its results.
    pub fn units(&self) -> Units {
        self.units
    }

    /// What is solved for.
    pub fn analysis(&self) -> Analysis {
        self.settings.analysis
    }

    /// The time at which a run ends.
    pub fn duration(&self) -> f64 {
        self.settings.duration
    }

    /// The paths that sensitivities are taken by.
    pub fn wrt(&self) -> &[String] {
        &self.wrt
    }

    /// Things about the scene that may not be what its author meant.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The size of the box around a body: in its own axes or, if it is soft, the world's at the start.
    pub(crate) fn extent(&self, body: usize) -> Vec3 {
        match self.bodies[body].kind {
            BodyKind::Soft => Bounds::of_points(
                self.parameters.start.positions[self.bodies[body].points()].iter().copied(),
            ),
            _ => Bounds::of_parts(
                &self.parameters.bodies[body].parts,
                &Pose::translation(Vec3::zero()),
            ),
        }
        .size()
    }

    /// Equal for models that can take each other's states.
    pub(in crate::dynamics) fn fingerprint(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.bodies
            .iter()
            .for_each(|body| (body.kind as u8, &body.nodes, &body.name).hash(&mut hasher));
        // Static bodies are placed once, so a state cannot move them.
        for (index, _) in
            self.bodies.iter().enumerate().filter(|(_, body)| body.kind == BodyKind::Static)
        {
            let Pose { origin, rotation } = self.parameters.start.pose(self, index);
            [origin]
                .iter()
                .chain(&rotation.0)
                .for_each(|row| row.to_array().map(f64::to_bits).hash(&mut hasher));
        }
        (&self.wrt, self.settings.dimension, self.joints.len()).hash(&mut hasher);
        hasher.finish()
    }

    /// The first keyframe after `time`.
    #[inline]
    pub(in crate::dynamics) fn next_keyframe(&self, time: f64) -> f64 {
        let next = self.keyframes.partition_point(|key| *key <= time);
        self.keyframes.get(next).copied().unwrap_or(f64::INFINITY)
    }

    /// Whether there is one within `blur` of `time`.
    #[inline]
    pub(in crate::dynamics) fn is_at_keyframe(&self, time: f64, blur: f64) -> bool {
        self.next_keyframe(time - blur) <= time + blur
    }

    /// Whether velocities can jump.
    #[inline(always)]
    pub(in crate::dynamics) fn has_jumps(&self) -> bool {
        self.has_ideal || !self.joints.is_empty()
    }

    /// Two bodies in the order that contact takes them: soft, then rigid, then the others.
    pub(crate) fn ordered(kind: impl Fn(usize) -> BodyKind, pair: [u32; 2]) -> [u32; 2] {
        let [a, b] = pair.map(|body| (kind(body as usize), body));
        [a.min(b).1, a.max(b).1]
    }

    /// The velocity that a body gains in `time` if nothing holds it up.
    #[inline(always)]
    pub(in crate::dynamics) fn fall(&self, body: usize, time: f64) -> Vec3 {
        match self.bodies[body].kind.is_dynamic() {
            true => self.parameters.free_acceleration(body) * time,
            false => Vec3::zero(),
        }
    }

    /// Whether there are so many dynamic bodies that patches are better quick than fine.
    #[inline(always)]
    pub(in crate::dynamics) fn has_crowd(&self) -> bool {
        self.dynamic_bodies > UNCROWDED
    }

    /// Whether such a crowd's contacts need follow its motion only roughly.
    #[inline(always)]
    pub(in crate::dynamics) fn is_rough_crowd(&self) -> bool {
        self.has_crowd() && self.settings.is_rough()
    }

    /// Whether neighbouring samples make one touch.
    #[inline(always)]
    pub(crate) fn merges_samples(&self) -> bool {
        self.has_penalty && self.is_rough_crowd()
    }

    /// The sites that stand in for a patch.
    pub(in crate::dynamics) fn pattern(&self) -> &'static Pattern {
        if self.has_crowd() { &COARSE } else { &FINE }
    }

    /// Each part of the first body with each of the second. A soft body counts as one.
    #[inline(always)]
    pub(in crate::dynamics) fn part_pairs(
        &self,
        pair: [u32; 2],
    ) -> impl Iterator<Item = [u16; 2]> + use<> {
        let [own, theirs] =
            pair.map(|body| self.parameters.bodies[body as usize].parts.len().max(1) as u16);
        (0..own).flat_map(move |own| (0..theirs).map(move |theirs| [own, theirs]))
    }

    /// Whether an ordered pair is allowed to touch.
    pub(crate) fn may_touch(&self, pair: [u32; 2]) -> bool {
        let [own, theirs] = pair.map(|body| &self.bodies[body as usize]);
        let unlisted = || {
            if pair[0] == pair[1] {
                !own.ghost
            } else {
                !(own.ignores(theirs) || theirs.ignores(own))
            }
        };
        (pair[0] != pair[1] || own.skin.is_some())
            && self.special_pairs.get(&pair).map_or_else(unlisted, Option::is_some)
    }

    #[inline(always)]
    pub(crate) fn law<'a, T: Real>(
        &self,
        parameters: &'a Parameters<T>,
        pair: [u32; 2],
    ) -> Cow<'a, ContactLaw<T>> {
        self.pass_law(parameters, pair, false)
    }

    /// The law of an ordered pair. `reversed` for the second body's samples against the first.
    #[inline(always)]
    pub(in crate::dynamics) fn pass_law<'a, T: Real>(
        &self,
        parameters: &'a Parameters<T>,
        pair: [u32; 2],
        reversed: bool,
    ) -> Cow<'a, ContactLaw<T>> {
        match self.special_pairs.get(&pair) {
            Some(Some(index)) => Cow::Borrowed(&parameters.pairs[*index][usize::from(reversed)]),
            _ if parameters.one_law => Cow::Borrowed(&parameters.bodies[0].law),
            _ => {
                let [own, theirs] = [reversed, !reversed]
                    .map(|side| &parameters.bodies[pair[usize::from(side)] as usize].law);
                Cow::Owned(own.combined(theirs, own.model))
            }
        }
    }
}
