//! Many rigid bodies: Gauss-Seidel sweeps over the sites, from last step's impulses.
//!
//! Each site in turn takes the impulse that its laws give once the bodies have answered it. The
//! result is Newton's first guess. Where the laws are plain and soft enough it is also an answer:
//! the impulses balance the momentum exactly, and each sweep shrinks their error by a sure factor.
//!
//! They work in single precision, on what contact *changes* of the velocities. An impulse is
//! counted as the speed that it gives its site, so that numbers are of a size at any mass.

use super::colouring::Colouring;
use super::energy::{Contacts, Group};
use super::normal::Ramp;
use crate::math::{LANES, Lanes, Link, Mat3, NO_NODE, Narrow, Scalar, Vec3, vectorised, whole};

/// With fewer, the error that each step hands to the next does not die away, and a heap at rest trembles.
const FEWEST_SWEEPS: usize = 4;
/// A site's stiffness for the sweeps is h² k times its mobility, and their error can be that many
/// times their last change. Up to this stiffness, they stop at the tolerance or after this many.
const USUAL_STIFFNESS: f64 = 15.0;
const USUAL_SWEEPS: f64 = 40.0;
/// A stiffer heap gets a tighter tolerance and more sweeps in proportion, as far as these. Beyond
/// that stiffness, single precision cannot show a change small enough for an answer.
const STIFFEST: f64 = 1e4;
const MOST_SWEEPS: f64 = 500.0;
/// Over-relaxation: the bodies are taken to answer this much less than they do.
const EAGERNESS: f64 = 1.3;

/// The change of a rigid body's velocity and spin.
type Twist = [Narrow; 2];

/// One end of a group of sites.
#[derive(Clone, Copy, Debug, Default)]
struct End {
    /// Indices of twists. Fixed bodies have a spare one for each lane, after the others.
    bodies: [u32; LANES],
    arm: Vec3<Narrow>,
    /// The changes of velocity and spin that an impulse on the first end makes: ±1/m and ±I⁻¹ skew(arm).
    inverse_mass: Narrow,
    turning: Mat3<Narrow>,
}

/// A group of sites, with all that a sweep reads of it in one place.
#[derive(Clone, Debug)]
struct Swept {
    /// Whether any lane's second body moves.
    two_sided: bool,
    /// Whether any lane has had an impulse, and whether one may change in the sweep at hand.
    loaded: bool,
    changing: bool,
    /// The relative velocity, and then the change of impulse, of the sweep at hand.
    passed: Vec3<Narrow>,
    impulse: Vec3<Narrow>,
    /// The relative velocity without contact.
    free: Vec3<Narrow>,
    normal: Vec3<Narrow>,
    /// The depth over h.
    overlap: Narrow,
    /// h² k, with the secant stiffness of a nonlinear law.
    spring: Narrow,
    /// The smoothing over h, whether any lane has it, and the overlap at which the ramp was last solved.
    smoothing: Narrow,
    ramped: bool,
    pressed: Narrow,
    dissipation: Narrow,
    friction: Narrow,
    anchor: Vec3<Narrow>,
    /// The most that an impulse across the normal changes the slip.
    slipping: Narrow,
    /// grip/(1 + grip × slipping).
    grip: Narrow,
    /// The stiction velocity over `slipping`, and whether any lane has one.
    creep: Narrow,
    creeps: bool,
    ends: [End; 2],
    /// The unit of impulse.
    unit: Narrow,
}

#[derive(Clone, Debug, Default)]
pub struct Sweeps {
    pub colouring: Colouring,
    groups: Vec<Swept>,
    twists: Vec<Twist>,
    /// Of each body: its inverse mass, and the rows of its inverse inertia times its mass.
    inverses: Vec<(f64, [Narrow; 3])>,
}

#[inline(always)]
fn narrow(v: Vec3<Lanes>) -> Vec3<Narrow> {
    v.map(Narrow::from_lanes)
}

#[inline(always)]
fn is_plain(Group { site, .. }: &Group) -> bool {
    let unusual = site.law.exponent - 1.0
        + site.law.damping
        + site.law.hysteresis
        + site.friction.pyramid
        + site.friction.viscous
        + site.friction.stiction_velocity * site.friction.infinitely_smooth;
    unusual.vanishes() && (site.upright - site.normal).vanishes()
}

impl End {
    #[inline(always)]
    fn new(link: &Link, side: usize, inverses: &[(f64, [Narrow; 3])]) -> Self {
        let (spare, [a, b, c, d]) = ((inverses.len() - LANES) as u32, link.nodes[side]);
        let bodies = [
            (a / 2).min(spare),
            (b / 2).min(spare + 1),
            (c / 2).min(spare + 2),
            (d / 2).min(spare + 3),
        ];
        let [a, b, c, d] = Self::pick(bodies, inverses);
        let row = |i: usize| Narrow::interleave([a.1[i], b.1[i], c.1[i], d.1[i]]);
        let (arm, inverse_mass) =
            (narrow(link.arms[side]), Narrow::from_lanes(Lanes([a.0, b.0, c.0, d.0])));
        Self {
            bodies,
            arm,
            inverse_mass,
            turning: Mat3([row(0), row(1), row(2)]).turned_by(arm) * -inverse_mass,
        }
    }

    #[inline(always)]
    fn pick<T>([a, b, c, d]: [u32; LANES], list: &[T]) -> [&T; LANES] {
        [&list[a as usize], &list[b as usize], &list[c as usize], &list[d as usize]]
    }

    /// How the end's velocity answers an impulse on it.
    #[inline(always)]
    fn mobility(&self) -> Mat3<Narrow> {
        Mat3::uniform(self.inverse_mass) - self.turning.moment_at(self.arm)
    }

    #[inline(always)]
    fn scaled(&self, factor: Narrow) -> Self {
        Self { inverse_mass: self.inverse_mass * factor, turning: self.turning * factor, ..*self }
    }

    #[inline(always)]
    fn velocity(&self, twists: &[Twist]) -> Vec3<Narrow> {
        let [a, b, c, d] = Self::pick(self.bodies, twists);
        Narrow::interleave([a[0], b[0], c[0], d[0]])
            + Narrow::interleave([a[1], b[1], c[1], d[1]]).cross(self.arm)
    }

    #[inline(always)]
    fn push(&self, impulse: Vec3<Narrow>, twists: &mut [Twist]) {
        let (linear, angular) = (
            Narrow::separate(impulse * self.inverse_mass),
            Narrow::separate(self.turning * impulse),
        );
        for lane in 0..LANES {
            let twist = &mut twists[self.bodies[lane] as usize];
            *twist = [twist[0] + linear[lane], twist[1] + angular[lane]];
        }
    }
}

impl Swept {
    #[inline(always)]
    fn new(
        Group { link, site, impulse, .. }: &Group,
        inverses: &[(f64, [Narrow; 3])],
        free: &[Vec3],
        step: f64,
    ) -> Self {
        let two_sided = link.nodes[1] != [NO_NODE; LANES];
        let (first, second) = (End::new(link, 0, inverses), End::new(link, 1, inverses));
        let (mobility, normal) = (first.mobility() + second.mobility(), narrow(site.normal));
        // Over-relaxed. A spare lane has no mobility, and gets any unit.
        let unit = (normal.dot(mobility * normal) + 1e-30).recip() * EAGERNESS;
        let (mobility, per_unit) = (mobility * unit, unit.recip());

        // The larger eigenvalue across the normal, from that block's trace and squared norm.
        let column = mobility * normal;
        let along = column.dot(normal);
        let trace = mobility.trace() - along;
        let squares = mobility.norm_squared() - column.norm_squared() * 2.0 + along * along;
        let spread = (squares * 2.0 - trace * trace).at_least(Narrow::zero()).sqrt();
        let slipping = (trace + spread) * (0.5 / EAGERNESS);

        // Smoothed friction is an unyielding grip, less what its creep gives up.
        let grip = Lanes::select(site.friction.regularised(), Lanes::of(1e100), site.grip);
        let creep = Narrow::from_lanes(site.friction.stiction_velocity) / (slipping + 1e-30);
        let stiffness =
            |value: Lanes| (Narrow::from_lanes(value) * per_unit).at_most(Narrow::of(1e8));
        let (grip, impulse) = (stiffness(grip), narrow(*impulse) * per_unit);
        let overlap = Narrow::from_lanes(site.depth * (1.0 / step));
        Self {
            two_sided,
            loaded: !impulse.vanishes(),
            changing: !impulse.vanishes(),
            passed: impulse,
            impulse,
            free: narrow(whole(link.velocity(free) + site.drift)),
            normal,
            overlap,
            smoothing: Narrow::from_lanes(site.law.smoothing * (1.0 / step)),
            ramped: !site.law.smoothing.vanishes(),
            pressed: Narrow::select(impulse.dot(normal).positive(), overlap, Narrow::zero()),
            spring: stiffness(site.law.secant(site.depth) * (step * step)),
            dissipation: Narrow::from_lanes(site.law.dissipation),
            friction: Narrow::from_lanes(site.friction.coefficient),
            anchor: narrow(site.anchor),
            slipping,
            grip: grip / (grip * slipping + 1.0),
            creep,
            creeps: !creep.vanishes(),
            ends: [first.scaled(unit), second.scaled(-unit)],
            unit,
        }
    }

    /// Sets `passed` to the relative velocity.
    #[inline(always)]
    fn read(&mut self, twists: &[Twist]) {
        self.passed = self.free + self.ends[0].velocity(twists);
        if self.two_sided {
            self.passed -= self.ends[1].velocity(twists);
        }
        self.changing =
            self.loaded || Narrow::any(self.passed.dot(self.normal).below(self.overlap));
    }

    /// Turns `passed` from the velocity into the change of impulse.
    #[inline(always)]
    fn relax(&mut self) {
        let (old, zero) = (self.impulse, Narrow::zero());

        // γ = s (x − γ)(q − d γ), where x and q are the overlap and the damping factor with no
        // impulse. Its smaller root, in the form that holds without dissipation too.
        let opening = (self.passed - old).dot(self.normal);
        let unresisted = (self.overlap - opening).at_least(zero);
        let (mut overlap, mut spring) = (unresisted, self.spring);
        if self.ramped {
            // The ramp's tangent, so each sweep is also one step of Newton's method.
            let at = Narrow::select(self.pressed.positive(), self.pressed, unresisted);
            let ramp = Ramp::new(at, self.smoothing);
            overlap = (overlap - at + ramp.value * ramp.slope / (ramp.stiffening() + 1e-30))
                .at_least(zero);
            spring = spring * ramp.stiffening();
        }
        let damping = (-(self.dissipation * opening) + 1.0).at_least(zero);
        let (by_depth, by_rate) = (spring * damping, spring * self.dissipation * overlap);
        let (sum, difference) = (by_depth + by_rate, by_depth - by_rate);
        let load = by_depth * overlap * 2.0
            / (sum + 1.0 + (difference * difference + sum * 2.0 + 1.0).sqrt());

        self.pressed = Narrow::select(load.positive(), unresisted - load, zero);

        let stuck =
            (self.anchor - (self.passed - old * self.slipping).across(self.normal)) * self.grip;
        let size = (stuck.norm_squared() + 1e-36).sqrt();
        let mut held = self.friction / size * load;
        if self.creeps {
            // γ = L y (2 − y) with y = (size − γ)/creep, up to y = 1.
            let limit = self.friction * load;
            let short = (self.creep + limit - size).at_least(zero);
            let root = (self.creep * self.creep + limit * short * 4.0).sqrt() + limit * 2.0;
            held =
                Narrow::select(short.positive(), (root - self.creep) / (root + self.creep), held);
        }
        self.impulse = self.normal * load + stuck * held.at_most(Narrow::of(1.0));
        (self.passed, self.loaded) = (self.impulse - old, true);
    }

    /// Turns `passed` from the velocity into the slip that a stuck site's impulse does not answer.
    #[inline(always)]
    fn keep_unresisted_slip(&mut self) {
        let (load, friction) = (self.impulse.dot(self.normal), self.impulse.across(self.normal));
        let limit = self.friction * load * 0.999;
        let slip = self.passed - self.anchor + friction * (self.grip.recip() - self.slipping);
        self.passed =
            Vec3::select(friction.norm_squared().below(limit * limit), slip, Vec3::zero());
    }

    /// Applies `passed` to the bodies.
    #[inline(always)]
    fn apply(&self, twists: &mut [Twist]) {
        if self.changing {
            self.ends[0].push(self.passed, twists);
            if self.two_sided {
                self.ends[1].push(self.passed, twists);
            }
        }
    }
}

impl Sweeps {
    /// Adds contact to the `velocities` of free bodies, until the impulses change by under
    /// `tolerance` of their size. Tells whether the result is an answer, and not just a guess.
    pub fn run(
        &mut self,
        contacts: &mut Contacts,
        inverse_masses: &[Mat3],
        velocities: &mut [Vec3],
        tolerance: f64,
    ) -> bool {
        let faithful = self.start(contacts, inverse_masses, velocities);
        let springs = self
            .groups
            .iter()
            .fold(Narrow::of(USUAL_STIFFNESS), |most, group| group.spring.at_least(most));
        let stiffness = springs.to_lanes().0.into_iter().fold(0.0, f64::max);
        // By other laws the result is only a guess, which Newton improves more cheaply than sweeps do.
        let excess = if faithful { stiffness.min(STIFFEST) / USUAL_STIFFNESS } else { 1.0 };
        let tolerance = tolerance / excess;
        let mut change = f64::INFINITY;
        for count in 1..=(USUAL_SWEEPS * excess).min(MOST_SWEEPS) as usize {
            change = self.sweep();
            if count >= FEWEST_SWEEPS && change <= tolerance * tolerance {
                break;
            }
        }
        // Beyond the range of single precision, the guess stays as it was.
        if change.is_finite() {
            self.finish(contacts, velocities);
        }
        faithful && stiffness <= STIFFEST && change <= tolerance * tolerance
    }

    /// After a run, the slip that the impulse at this place does not answer.
    #[inline(always)]
    pub fn unresisted_slip(&self, (group, lane): (usize, usize)) -> Vec3 {
        self.groups[group].passed.map(|slip| slip.lane(lane))
    }

    /// Applies last step's impulses, and tells whether the sweeps' laws are the sites' own.
    fn start(&mut self, contacts: &Contacts, inverse_masses: &[Mat3], velocities: &[Vec3]) -> bool {
        let Self { groups, twists, inverses, .. } = self;
        vectorised(
            #[inline(always)]
            || {
                inverses.clear();
                for [linear, angular] in inverse_masses.as_chunks().0 {
                    let (inverse_mass, Mat3([x, y, z])) =
                        (linear.0[0].x, *angular * linear.0[0].x.recip());
                    inverses.push((
                        inverse_mass,
                        [Narrow::from_vector(x), Narrow::from_vector(y), Narrow::from_vector(z)],
                    ));
                }
                inverses.resize(inverses.len() + LANES, Default::default());
                twists.clear();
                twists.resize(inverses.len(), Twist::default());
                groups.clear();
                for group in &contacts.groups {
                    let swept = Swept::new(group, inverses, velocities, contacts.step);
                    swept.apply(twists);
                    groups.push(swept);
                }
                contacts.groups.iter().all(is_plain)
            },
        )
    }

    /// Returns the squared change of the impulses, over their squared size.
    fn sweep(&mut self) -> f64 {
        vectorised(
            #[inline(always)]
            || {
                let (mut change, mut size) = (Narrow::zero(), Narrow::of(1e-36));
                // The groups of a colour are independent. Short loops over them overlap in the
                // processor, where one long loop would wait on each square root.
                for colour in self.colouring.group_ranges() {
                    let groups = &mut self.groups[colour];
                    for group in groups.iter_mut() {
                        group.read(&self.twists);
                    }
                    for group in groups.iter_mut().filter(|group| group.changing) {
                        group.relax();
                        change += group.passed.norm_squared();
                        size += group.impulse.norm_squared();
                    }
                    for group in groups.iter() {
                        group.apply(&mut self.twists);
                    }
                }
                change.to_lanes().sum() / size.to_lanes().sum()
            },
        )
    }

    /// Hands the result over.
    fn finish(&mut self, contacts: &mut Contacts, velocities: &mut [Vec3]) {
        vectorised(
            #[inline(always)]
            || {
                for (velocity, change) in velocities.iter_mut().zip(self.twists.as_flattened()) {
                    *velocity += change.to_vector();
                }
                for (Group { site, impulse, depth, .. }, swept) in
                    contacts.groups.iter_mut().zip(&mut self.groups)
                {
                    swept.read(&self.twists);
                    *impulse = (swept.impulse * swept.unit).map(Narrow::to_lanes);
                    *depth = site.depth - swept.passed.dot(swept.normal).to_lanes() * contacts.step;
                    swept.keep_unresisted_slip();
                }
            },
        )
    }
}
