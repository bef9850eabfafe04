//! A model's joints, and their rows in a stage. The same code runs on values and on dual numbers.

use serde::{Deserialize, Serialize};

use super::model::{BodyKind, Model};
use super::parameters::Parameters;
use super::stage::Aim;
use super::state::Motion;
use super::terms::{StageContext, StageNumbers};
use crate::energy::{Joint, Joints, Mounting, Role, Row, SLIDE, Six, TURN};
use crate::math::{NO_NODE, Quat, Real, Scalar, Vec3};

/// h² ρ over the mechanism's mass.
const FIRMNESS: f64 = 1e6;
/// The share of its multipliers that a joint of a loop starts a stage with. What its redundant rows
/// press on each other then fades, and the reactions are the least that carry the load.
const LOOP_MEMORY: f64 = 0.9;
/// A gap under this share of a body's size counts as closed, and so does a speed that crosses it in a step.
pub const CLOSED: f64 = 1e-7;
/// In a static analysis, an exact drive turns by at most this angle in an iteration.
const STATIC_TURN: f64 = 0.2;

/// A handle to one joint of a scene, like a [`BodyId`](super::BodyId).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct JointId(pub(crate) usize);

/// What a joint lets its child do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum JointKind {
    /// Nothing.
    Fixed,
    /// Turn about the axis.
    Revolute,
    /// Slide along the axis.
    Prismatic,
    /// Turn about the anchor.
    Ball,
    /// Slide across the axis, and turn about it.
    Planar,
}

impl JointKind {
    /// The coordinates that are free, and those that are held.
    #[inline(always)]
    pub(crate) fn coordinates(self) -> [&'static [usize]; 2] {
        match self {
            Self::Fixed => [&[], &[0, 1, 2, 3, 4, 5]],
            Self::Revolute => [&[TURN], &[0, 1, 2, 3, 4]],
            Self::Prismatic => [&[SLIDE], &[0, 1, 3, 4, 5]],
            Self::Ball => [&[3, 4, 5], &[0, 1, 2]],
            Self::Planar => [&[0, 1, TURN], &[2, 3, 4]],
        }
    }
}

/// What stays the same about a joint. A soft vertex is attached by a ball joint without a name.
#[derive(Clone, Debug)]
pub struct JointLayout {
    pub name: String,
    pub kind: JointKind,
    /// The parent, unless that is the world, and the child.
    pub bodies: [Option<usize>; 2],
    pub vertex: Option<u32>,
    /// Of the mechanism: its mass, and whether it has a loop.
    pub mass: f64,
    pub looped: bool,
    /// About the size of the two bodies.
    pub length: f64,
}

impl JointLayout {
    #[inline(always)]
    pub fn moving<'a>(&self, model: &'a Model) -> impl Iterator<Item = usize> + use<'a> {
        self.bodies.into_iter().flatten().filter(|&body| model.bodies[body].kind.is_dynamic())
    }

    /// The distance that a unit of a coordinate stands for.
    #[inline(always)]
    pub fn lever(&self, coordinate: usize) -> f64 {
        if coordinate < 3 { 1.0 } else { self.length }
    }
}

#[derive(Debug)]
pub struct JointParameters<T> {
    /// The joint's frame in each body's, and the anchor from that body's centre of mass in the joint's.
    pub frames: [Quat<T>; 2],
    pub arms: [Vec3<T>; 2],
    pub damping: T,
    pub limits: Option<[T; 2]>,
    pub drive: Option<DriveParameters<T>>,
    /// Of an attached vertex that is not held exactly.
    pub stiffness: Option<T>,
}

#[derive(Debug)]
pub struct DriveParameters<T> {
    /// Times and values.
    pub targets: Vec<(f64, T)>,
    /// The stiffness and the damping. Without them the drive is exact.
    pub gains: Option<[T; 2]>,
    pub max_force: Option<T>,
}

impl<T: Real> DriveParameters<T> {
    /// The target and its rate. It waits at the first and stays at the last.
    #[inline(always)]
    pub fn target(&self, time: f64) -> (T, T) {
        let next = self.targets.partition_point(|key| key.0 <= time);
        let (start, from) = self.targets[next.saturating_sub(1)];
        let rate = match self.targets.get(next) {
            Some(&(end, to)) if next > 0 => (to - from) * (end - start).recip(),
            _ => T::zero(),
        };
        (from + rate * (time - start), rate)
    }
}

/// What a state keeps of a joint. Loads are on the parent, in its frame of the joint.
#[derive(Clone, Copy, Debug)]
pub struct JointMemory<T> {
    /// On each coordinate, and the drive's and the limits' parts of that.
    pub loads: Six<T>,
    pub drive: T,
    pub limit: T,
    /// With whole turns.
    pub angle: f64,
    /// [`Joints::boost`] as it ended.
    pub boost: f64,
}

impl<T: Scalar> JointMemory<T> {
    #[inline(always)]
    pub fn unloaded(angle: f64, boost: f64) -> Self {
        Self { loads: [T::zero(); 6], drive: T::zero(), limit: T::zero(), angle, boost }
    }

    #[inline(always)]
    pub fn add(&mut self, row: &Row<f64>, load: T) {
        self.loads[row.coordinate] += load;
        match row.role {
            Role::Drive => self.drive += load,
            Role::Limit => self.limit += load,
            _ => {}
        }
    }

    pub fn numbers(&mut self) -> impl Iterator<Item = &mut T> {
        self.loads.iter_mut().chain([&mut self.drive, &mut self.limit])
    }
}

impl Model {
    /// A joint between the model's own nodes, with its bodies at `motion`.
    #[inline(always)]
    pub(super) fn mounting<T: Real>(
        &self,
        parameters: &Parameters<T>,
        motion: &Motion<T>,
        joint: usize,
    ) -> Mounting<T> {
        let (layout, values) = (&self.joints[joint], &parameters.joints[joint]);
        let (mut nodes, mut frames, mut centres) = ([NO_NODE; 4], values.frames, [Vec3::zero(); 2]);
        for (side, body) in layout.bodies.into_iter().enumerate() {
            let Some(body) = body else { continue };
            let first = self.bodies[body].nodes.start as u32;
            if let Some(vertex) = layout.vertex.filter(|_| side == 1) {
                nodes[2] = first + vertex;
            } else {
                (nodes[2 * side], nodes[2 * side + 1]) = (first, first + 1);
                frames[side] = motion.orientations[body] * frames[side];
            }
            centres[side] = motion.positions[nodes[2 * side] as usize];
        }
        let (offset, near_angle) = (centres[1] - centres[0], Some(motion.joints[joint].angle));
        Mounting { nodes, known: [Vec3::zero(); 4], offset, frames, arms: values.arms, near_angle }
    }
}

/// Adds a joint to an island's.
#[inline(always)]
pub fn add_joint<T: Real>(
    joints: &mut Joints<T>,
    context: &StageContext,
    numbers: &StageNumbers<T>,
    index: usize,
) {
    let (&StageContext { model, step, aim, .. }, base) = (context, numbers.base);
    let (layout, values, memory) =
        (&model.joints[index], &numbers.parameters.joints[index], &base.joints[index]);
    let whole = model.mounting(numbers.parameters, base, index);
    let delay = layout
        .moving(model)
        .next()
        .and_then(|body| numbers.delays.get(body))
        .copied()
        .unwrap_or(T::zero());
    let (mut mounting, mut farthest) = (whole, 0.0);
    for (side, body) in layout.bodies.into_iter().enumerate() {
        let Some(body) = body else { continue };
        let (first, local) = (model.bodies[body].nodes.start as u32, context.first_nodes[body]);
        farthest =
            base.positions[whole.nodes[2 * side] as usize].value().max_abs().at_least(farthest);
        for node in &mut mounting.nodes[2 * side..][..2] {
            *node =
                if local == NO_NODE || *node == NO_NODE { NO_NODE } else { *node - first + local };
        }
        if model.bodies[body].kind == BodyKind::Scripted {
            // It is on fixed time, and has to be seen on the island's clock.
            let [velocity, spin] = [0, 1].map(|k| base.velocities[first as usize + k]);
            (mounting.known[2 * side], mounting.known[2 * side + 1]) = (velocity, spin);
            mounting.offset += velocity * (delay * if side == 0 { -1.0 } else { 1.0 });
            mounting.frames[side] = mounting.frames[side].turned(spin * delay);
        }
    }
    let [free, held] = layout.kind.coordinates();
    let steered = values.limits.is_some() || values.drive.is_some();
    mounting.near_angle = mounting.near_angle.filter(|_| steered && free == [TURN]);

    // Where the joint stands at the base, and how fast it moves.
    let needs_start =
        aim == Aim::Instant || (steered && (aim.holds_rates() || model.settings.is_static()));
    let start = needs_start.then(|| {
        let posture = whole.after(whole.gather(&base.velocities), 0.0);
        (posture.coordinates, posture.rates(&posture.velocities))
    });
    let (first_row, kept) =
        (joints.rows.len(), if layout.looped { LOOP_MEMORY * step } else { step });
    let exact = |role: Role, coordinate: usize, load: T, by_rate: bool| {
        let (lever, mut row) = (layout.lever(coordinate), Row::new(role, coordinate));
        let firmness = FIRMNESS * layout.mass * lever * lever;
        (row.exact, row.multiplier) = (true, load.value() * kept);
        if !by_rate {
            row.by_position = T::of(firmness / (aim.reach() * step));
            row.blur = 8.0
                * f64::EPSILON
                * if coordinate < 3 { farthest + layout.length } else { 1.0 + memory.angle.abs() };
            return row;
        }
        row.by_rate = T::of(firmness);
        if let Some((_, rates)) = start.as_ref().filter(|_| aim == Aim::Instant) {
            row.target_rate = rates[coordinate];
        }
        row
    };
    for &coordinate in held {
        joints.rows.push(match values.stiffness {
            Some(stiffness) => {
                Row { by_position: stiffness * step, ..Row::new(Role::Spring, coordinate) }
            }
            None => exact(Role::Lock, coordinate, memory.loads[coordinate], aim.holds_rates()),
        });
    }
    for &coordinate in free.iter().filter(|_| !values.damping.vanishes()) {
        let mut by_rate = values.damping * step;
        if let (JointKind::Planar, TURN, Some(child)) =
            (layout.kind, coordinate, layout.moving(model).last())
        {
            // Turning then dies away as sliding does.
            let body = &numbers.parameters.bodies[child];
            by_rate =
                by_rate * (body.moments.x + body.moments.y + body.moments.z) / (body.mass * 3.0);
        }
        joints.rows.push(Row { by_rate, ..Row::new(Role::Damper, coordinate) });
    }
    let along = |coordinate: usize| start.map(|(at, rates)| [at, rates].map(|six| six[coordinate]));

    if let (Some(drive), &[coordinate]) = (&values.drive, free) {
        let (mut target, rate) = match context.inputs.targets.get(index) {
            Some(&Some(target)) => (T::of(target), T::zero()),
            _ if model.settings.is_static() => (drive.target(context.end).0, T::zero()),
            _ => {
                let beyond = if drive.gains.is_some() { 0.0 } else { (aim.reach() - 1.0) * step };
                (drive.target(context.end + beyond).0, drive.target(context.end - 0.5 * step).1)
            }
        };
        target += rate * delay;
        let mut row = match drive.gains {
            Some([stiffness, damping]) => Row {
                by_position: stiffness * step,
                by_rate: damping * step,
                ..Row::new(Role::Drive, coordinate)
            },
            None => exact(
                Role::Drive,
                coordinate,
                memory.drive,
                aim.holds_rates() && drive.max_force.is_none(),
            ),
        };
        if let Some([at, _]) = along(coordinate)
            .filter(|_| row.exact && model.settings.is_static() && coordinate == TURN)
        {
            target = target.at_least(at - STATIC_TURN).at_most(at + STATIC_TURN);
        }
        row.target = target;
        row.target_rate = if row.exact && aim == Aim::Instant { row.target_rate } else { rate };
        if let Some(most) = drive.max_force {
            row.bounds = [-most * step, most * step];
            row.multiplier = row.bounded(T::of(row.multiplier)).value();
        }
        joints.rows.push(row);
    }
    if let (Some(limits), &[coordinate]) = (values.limits, free) {
        let closed = CLOSED * layout.length / layout.lever(coordinate);
        for (side, sign) in [(0, -1.0), (1, 1.0)] {
            let load = (memory.limit * sign).at_least(T::zero()) * sign;
            let [gap, closing] = along(coordinate).map_or([f64::INFINITY, 0.0], |[at, rate]| {
                [sign * (limits[side] - at).value(), sign * rate.value()]
            });
            let rests = gap < closed || load.value() != 0.0;
            let by_rate = match aim {
                Aim::Instant if !(gap < closed && closing.abs() * model.settings.step < closed) => {
                    continue;
                }
                Aim::Rebound => rests || gap < closing * step,
                _ => rests && aim.holds_rates(),
            };
            let mut row =
                Row { target: limits[side], ..exact(Role::Limit, coordinate, load, by_rate) };
            row.bounds[1 - side] = T::zero();
            joints.rows.push(row);
        }
    }
    joints.boost = joints.boost.max(0.5 * memory.boost);
    joints.joints.push(Joint {
        mounting,
        rows: first_row..joints.rows.len(),
        mass: layout.mass,
        length: layout.length,
    });
}

/// What a state keeps of a joint that is solved.
#[inline(always)]
pub fn remember(
    joints: &Joints,
    joint: usize,
    before: &JointMemory<f64>,
    step: f64,
) -> JointMemory<f64> {
    let mut memory =
        JointMemory::unloaded(joints.posture(joint).angle_near(before.angle), joints.boost);
    for (row, gradient) in joints.gradients(joint) {
        memory.add(row, gradient * step.recip());
    }
    memory
}
