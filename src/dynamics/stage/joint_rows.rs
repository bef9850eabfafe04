//! Turns a model's joints into a stage's rows. The same code runs on values and on dual numbers.

use super::Aim;
use super::terms::{StageContext, StageNumbers};
use crate::dynamics::model::BodyKind;
use crate::dynamics::model::joints::{
    CLOSED, DriveParameters, JointKind, JointLayout, JointMemory, JointParameters,
};
use crate::energy::{Joint, Joints, Mounting, Role, Row, Six, TURN};
use crate::math::{NO_NODE, Real, Scalar};

/// h² ρ over the mechanism's mass.
const FIRMNESS: f64 = 1e6;
/// The share of its multipliers that a joint of a loop starts a stage with. What its redundant rows
/// press on each other then fades, and the reactions are the least that carry the load.
const LOOP_MEMORY: f64 = 0.9;
/// In a static analysis, an exact drive turns by at most this angle in an iteration.
const STATIC_TURN: f64 = 0.2;

/// What the rows of one joint share.
struct JointRows<'a, T> {
    context: &'a StageContext<'a>,
    index: usize,
    layout: &'a JointLayout,
    values: &'a JointParameters<T>,
    memory: &'a JointMemory<T>,
    /// The island's clock.
    delay: T,
    /// The coordinates and their rates at the base, where the stage needs them.
    start: Option<[Six<T>; 2]>,
    /// The rounding of a length, and of an angle.
    rounding: [f64; 2],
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
    let (mut mounting, [free, held]) =
        (model.mounting(numbers.parameters, base, index), layout.kind.coordinates());
    let steered = values.limits.is_some() || values.drive.is_some();
    mounting.near_angle = mounting.near_angle.filter(|_| steered && free == [TURN]);
    let needs_start =
        aim == Aim::Instant || (steered && (aim.holds_rates() || model.settings.is_static()));
    let start = needs_start.then(|| {
        let posture = mounting.after(mounting.gather(&base.velocities), 0.0);
        [posture.coordinates, posture.rates(&posture.velocities)]
    });
    let farthest = base.positions[mounting.nodes[2] as usize].value().max_abs()
        + mounting.arms[0].value().max_abs();
    let rounding = [
        8.0 * f64::EPSILON * (farthest + layout.length),
        8.0 * f64::EPSILON * (1.0 + memory.angle.abs()),
    ];
    let clock = layout.moving(model).next().and_then(|body| numbers.delays.get(body));
    let delay = clock.copied().unwrap_or(T::zero());
    let (rows, first_row) = (
        JointRows { context, index, layout, values, memory, delay, start, rounding },
        joints.rows.len(),
    );
    rows.localise(&mut mounting, numbers);

    for &coordinate in held {
        joints.rows.push(match values.stiffness {
            Some(stiffness) => {
                Row { by_position: stiffness * step, ..Row::new(Role::Spring, coordinate) }
            }
            None => rows.exact(Role::Lock, coordinate, memory.loads[coordinate], aim.holds_rates()),
        });
    }
    for &coordinate in if layout.damped { free } else { &[] } {
        joints.rows.push(rows.damper(coordinate, numbers));
    }
    if let Some(friction) = values.friction {
        // So firm a damper creeps by a millionth of what the load would move the mechanism in a step.
        let (by_rate, most) = (T::of(rows.firmness(free[0])), friction * step);
        joints.rows.push(Row {
            by_rate,
            bounds: [-most, most],
            ..Row::new(Role::Friction, free[0])
        });
    }
    if let Some(drive) = &values.drive {
        joints.rows.push(rows.drive(drive, free[0]));
    }
    for (limit, side) in values.limits.into_iter().flatten().zip(0..) {
        joints.rows.extend(rows.limit(limit, side, free[0]));
    }
    joints.boost = (0.5 * memory.boost).at_least(joints.boost);
    joints.joints.push(Joint {
        mounting,
        rows: first_row..joints.rows.len(),
        mass: layout.mass,
        length: layout.length,
    });
}

impl<T: Real> JointRows<'_, T> {
    /// Moves a mounting from the model's nodes to the island's.
    #[inline(always)]
    fn localise(&self, mounting: &mut Mounting<T>, numbers: &StageNumbers<T>) {
        for (side, body) in self.layout.bodies.into_iter().enumerate() {
            let Some(body) = body else { continue };
            let (layout, local) =
                (&self.context.model.bodies[body], self.context.first_nodes[body]);
            let first = layout.nodes.start;
            for node in &mut mounting.nodes[2 * side..][..2] {
                *node = if local == NO_NODE || *node == NO_NODE {
                    NO_NODE
                } else {
                    *node - first as u32 + local
                };
            }
            if layout.kind == BodyKind::Scripted {
                // It is on fixed time, and has to be seen on the island's clock.
                let (velocity, spin) =
                    (numbers.base.velocities[first], numbers.base.velocities[first + 1]);
                (mounting.known[2 * side], mounting.known[2 * side + 1]) = (velocity, spin);
                mounting.offset += velocity * if side == 0 { -self.delay } else { self.delay };
                mounting.frames[side] = mounting.frames[side].turned(spin * self.delay);
            }
        }
    }

    #[inline(always)]
    fn firmness(&self, coordinate: usize) -> f64 {
        let lever = self.layout.lever(coordinate);
        FIRMNESS * self.layout.mass * lever * lever
    }

    /// A row that is met exactly, by its position or `by_rate`, and that last carried `load`.
    #[inline(always)]
    fn exact(&self, role: Role, coordinate: usize, load: T, by_rate: bool) -> Row<T> {
        let (&StageContext { step, aim, .. }, firmness) = (self.context, self.firmness(coordinate));
        let multiplier = load.value() * if self.layout.looped { LOOP_MEMORY * step } else { step };
        let row = Row { exact: true, multiplier, ..Row::new(role, coordinate) };
        if !by_rate {
            let rounding = self.rounding[usize::from(coordinate >= 3)];
            return Row {
                by_position: T::of(firmness * (aim.reach() * step).recip()),
                rounding,
                ..row
            };
        }
        let kept = self.start.as_ref().filter(|_| aim == Aim::Instant);
        Row {
            by_rate: T::of(firmness),
            target_rate: kept.map_or(T::zero(), |[_, rates]| rates[coordinate]),
            ..row
        }
    }

    #[inline(always)]
    fn damper(&self, coordinate: usize, numbers: &StageNumbers<T>) -> Row<T> {
        let mut by_rate = self.values.damping * self.context.step;
        if self.layout.kind == JointKind::Planar
            && coordinate == TURN
            && let Some(child) = self.layout.moving(self.context.model).last()
        {
            // Turning then dies away as sliding does.
            let body = &numbers.parameters.bodies[child];
            by_rate =
                by_rate * (body.moments.x + body.moments.y + body.moments.z) / (body.mass * 3.0);
        }
        Row { by_rate, ..Row::new(Role::Damper, coordinate) }
    }

    #[inline(always)]
    fn drive(&self, drive: &DriveParameters<T>, coordinate: usize) -> Row<T> {
        let &StageContext { model, step, end, aim, inputs, .. } = self.context;
        let mut row = match drive.gains {
            Some([stiffness, damping]) => Row {
                by_position: stiffness * step,
                by_rate: damping * step,
                ..Row::new(Role::Drive, coordinate)
            },
            None => self.exact(
                Role::Drive,
                coordinate,
                self.memory.drive,
                aim.holds_rates() && drive.max_force.is_none(),
            ),
        };
        let beyond = if row.exact { (aim.reach() - 1.0) * step } else { 0.0 };
        let (target, rate) = match inputs.targets.get(self.index) {
            Some(&Some(target)) => (-self.values.start + target, T::zero()),
            _ if model.settings.is_static() => (drive.target(end).0, T::zero()),
            _ => (drive.target(end + beyond).0, drive.target(end - 0.5 * step).1),
        };
        row.target = target + rate * self.delay;
        if !(row.exact && aim == Aim::Instant) {
            row.target_rate = rate;
        }
        if let Some([at, _]) = self
            .start
            .as_ref()
            .filter(|_| row.exact && model.settings.is_static() && coordinate == TURN)
        {
            row.target =
                row.target.at_least(at[TURN] - STATIC_TURN).at_most(at[TURN] + STATIC_TURN);
        }
        if let Some(most) = drive.max_force {
            row.bounds = [-most * step, most * step];
            // One that was at a bound stays there, however the step's length rounds it.
            row.multiplier =
                row.bounded(T::of(row.multiplier * (1.0 + 8.0 * f64::EPSILON))).value();
        }
        row
    }

    /// The lower limit for `side` 0 and the upper for 1, unless it cannot act.
    #[inline(always)]
    fn limit(&self, limit: T, side: usize, coordinate: usize) -> Option<Row<T>> {
        let (&StageContext { model, step, aim, .. }, sign) = (self.context, [-1.0, 1.0][side]);
        let (load, size) = (
            (self.memory.limit * sign).at_least(T::zero()) * sign,
            self.layout.length / self.layout.lever(coordinate),
        );
        let [gap, closing] = self.start.as_ref().map_or([f64::INFINITY, 0.0], |[at, rates]| {
            [sign * (limit - at[coordinate]).value(), sign * rates[coordinate].value()]
        });
        let (closed, loaded) = (gap < CLOSED * size, load.value() != 0.0);
        let by_rate = match aim {
            Aim::Instant if !closed || model.is_brisk(self.index, closing) => {
                return None;
            }
            Aim::Instant | Aim::Alignment => closed,
            Aim::Rebound => closed || loaded || gap < closing * step,
            _ => loaded && aim.holds_rates(),
        };
        let mut row = Row { target: limit, ..self.exact(Role::Limit, coordinate, load, by_rate) };
        row.bounds[1 - side] = T::zero();
        Some(row)
    }
}
