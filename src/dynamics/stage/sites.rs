//! Turns touches into contact sites. The same code runs on values and on dual numbers.

use std::borrow::Cow;
use std::cell::{Ref, RefCell};

use super::constraints::{Constrained, Shift};
use super::terms::{StageContext, StageNumbers};
use crate::contact::{ContactLaw, ContactModel, Curve, NormalLaw, Site, Spring};
use crate::dynamics::collision::patches::{Approach, PatchSite, remeasure};
use crate::dynamics::collision::samples::{Pass, SampleSite, Scenery};
use crate::dynamics::collision::touch::{Source, Touch};
use crate::dynamics::model::BodyKind;
use crate::dynamics::state::State;
use crate::geometry::{Part, Proximity, Skin};
use crate::math::{Attachment, Mat3, NO_NODE, Pose, Real, Vec3};

/// A stuck contact's grip, over the pair's reduced mass. A new load f moves it once, by
/// h² f/(grip × mass). More grip moves it less and makes heaps slower to solve.
const GRIP: f64 = 4.0;
/// The same under error control, whose steps at rest are long.
const CONTROLLED_GRIP: f64 = 50.0;
/// With static friction, that move must not pass for sliding.
const STATIC_GRIP: f64 = 4e3;
/// Of `ideal` contact, and of a static analysis, whose stages are very long.
const EXACT_GRIP: f64 = 1e5;
/// A patch's sites share the grip of this many points.
const PATCH_GRIPS: f64 = 4.0;

/// A sample's grip over a point's. A soft body has about six to a vertex.
const SAMPLE_GRIP: f64 = 1.0 / 6.0;

/// A patch's damping sets in over at least this share of the gap that the stage closes. A sharper
/// onset would change the motion by less than that share, and Newton's method could not find it.
const SHARPEST_ONSET: f64 = 1e-3;

/// The springs of a patch, and its parts.
type PatchSprings<T> = ([u16; 2], Vec<Spring<T>>);

/// What the sites of one pair share.
pub struct PairSites<'a, T: Real> {
    context: &'a StageContext<'a>,
    numbers: &'a StageNumbers<'a, T>,
    bodies: [usize; 2],
    pub law: Cow<'a, ContactLaw<T>>,
    /// The reduced mass.
    pub mass: T,
    grip: T,
    /// h over the grip.
    give: T,
    lag: Option<&'a Lag<'a, T>>,
    /// The patch and the pass that were last measured.
    springs: RefCell<Option<PatchSprings<T>>>,
    pass: RefCell<Option<Pass<'a, T>>>,
}

/// A pair seen on its own clock: each body is moved on by its shift. See [`clocks`](crate::dynamics::stepping::clocks).
pub struct Lag<'a, T> {
    shifts: [T; 2],
    poses: [Pose<T>; 2],
    solved: &'a State,
}

impl<'a, T: Real> Lag<'a, T> {
    pub fn new(
        context: &StageContext,
        numbers: &StageNumbers<T>,
        bodies: [u32; 2],
        shifts: [T; 2],
        solved: &'a State,
    ) -> Self {
        let poses = [0, 1].map(|side| {
            let (body, shift) = (bodies[side] as usize, shifts[side]);
            let Pose { origin, rotation } = numbers.poses[body];
            let velocities = &solved.motion.velocities[context.model.bodies[body].nodes.clone()];
            let turn = Mat3::skew(Vec3::of(velocities[1]) * shift);
            Pose {
                origin: origin + Vec3::of(velocities[0]) * shift,
                rotation: rotation + turn * rotation,
            }
        });
        Self { shifts, poses, solved }
    }
}

impl<'a, T: Real> PairSites<'a, T> {
    #[inline(always)]
    pub fn new(
        context: &'a StageContext,
        numbers: &'a StageNumbers<'a, T>,
        pair: [u32; 2],
        lag: Option<&'a Lag<T>>,
    ) -> Self {
        let (model, bodies) = (context.model, pair.map(|body| body as usize));
        let (layout, [a, b]) =
            (&model.bodies[bodies[0]], bodies.map(|body| numbers.parameters.bodies[body].mass));
        let mut mass = if model.bodies[bodies[1]].kind.is_dynamic() { a * b / (a + b) } else { a };
        if layout.kind == BodyKind::Soft {
            // A vertex holds the column above it: about one of the 2 d sides bears the body.
            mass = mass * (2.0 * model.dimension() as f64 / layout.surface.len() as f64);
        }
        let (law, settings) = (model.law(numbers.parameters, pair), &model.settings);
        let breaks_away = law.breakaway.coefficient.value() > law.friction.coefficient.value();
        let grip = mass
            * match settings.accuracy {
                _ if settings.is_static() || law.model == ContactModel::Ideal => EXACT_GRIP,
                _ if breaks_away => STATIC_GRIP,
                Some(_) => CONTROLLED_GRIP,
                None => GRIP,
            };
        Self {
            context,
            numbers,
            bodies,
            law,
            mass,
            grip,
            give: grip.recip() * context.step,
            lag,
            springs: RefCell::new(None),
            pass: RefCell::new(None),
        }
    }

    #[inline(always)]
    fn pose(&self, side: usize) -> &'a Pose<T> {
        self.lag.map_or(&self.numbers.poses[self.bodies[side]], |lag| &lag.poses[side])
    }

    #[inline(always)]
    fn part(&self, touch: &Touch, side: usize) -> &'a Part<T> {
        &self.numbers.parameters.bodies[self.bodies[side]].parts[usize::from(touch.parts[side])]
    }

    /// A rigid body's velocity and spin, as the stage predicts them.
    #[inline(always)]
    fn twist(&self, side: usize) -> [Vec3<T>; 2] {
        let node = self.context.model.bodies[self.bodies[side]].nodes.start;
        [self.numbers.ahead.velocities[node], self.numbers.ahead.velocities[node + 1]]
    }

    /// A touch's geometry and [`spring`](Touch::spring), measured again in this scalar.
    #[inline(always)]
    pub fn measure(&self, touch: &Touch) -> (Proximity<T>, T) {
        let feature = match &touch.source {
            Source::Point(feature) => feature,
            Source::Patch(site) => return self.measure_spring(touch, site),
            Source::Sample(site) => return self.measure_sample(touch, site),
        };
        let (mut own, mut theirs) = (None, None);
        let other = self.part(touch, 1).placed(self.pose(1), &mut theirs);
        if touch.vertex == NO_NODE {
            let own = self.part(touch, 0).placed(self.pose(0), &mut own);
            return (feature.measure(own, other, touch.at.normal), T::zero());
        }
        let node = self.context.model.bodies[self.bodies[0]].nodes.start + touch.vertex as usize;
        let mut position = self.numbers.ahead.positions[node];
        if let Some(lag) = self.lag {
            position += Vec3::of(lag.solved.motion.velocities[node]) * lag.shifts[0];
        }
        (feature.measure_vertex(position, other, touch.at.normal), T::zero())
    }

    #[inline(always)]
    fn scenery(&self) -> Scenery<'a, T> {
        Scenery {
            model: self.context.model,
            parameters: self.numbers.parameters,
            bodies: self.bodies.map(|body| body as u32),
            poses: [self.pose(0), self.pose(1)],
            positions: &self.numbers.ahead.positions,
            velocities: &self.numbers.ahead.velocities,
            travel: self.context.step - self.context.lead,
            lag: self.lag.map(|lag| (&lag.solved.motion.velocities[..], lag.shifts)),
        }
    }

    #[inline(always)]
    fn pass(&self, touch: &Touch, site: &SampleSite) -> Ref<'_, Pass<'a, T>> {
        let wanted = (touch.parts, site.is_reversed());
        loop {
            match Ref::filter_map(self.pass.borrow(), |kept| {
                kept.as_ref().filter(|pass| (pass.parts, pass.reversed) == wanted)
            }) {
                Ok(pass) => return pass,
                Err(stale) => drop(stale),
            }
            self.pass.replace(Some(self.scenery().pass(wanted.0, wanted.1)));
        }
    }

    #[inline(never)]
    fn measure_sample(&self, touch: &Touch, site: &SampleSite) -> (Proximity<T>, T) {
        let travel = self.context.step - self.context.lead;
        self.pass(touch, site).measure(touch, site, |point| {
            self.velocity(touch, point, &self.numbers.ahead.velocities).scaled(travel)
        })
    }

    #[inline(never)]
    fn set_sample_laws(&self, touch: &Touch, source: &SampleSite, share: T, site: &mut Site<T>) {
        self.pass(touch, source).set_laws(source, share, site);
    }

    #[inline(never)]
    fn ends_on_triangle(
        &self,
        site: &SampleSite,
        skin: &Skin,
        point: Vec3<T>,
        side: usize,
    ) -> [Attachment<T>; 2] {
        let (body, scenery) = (self.bodies[side], self.scenery());
        let (corners, weights) =
            site.carrier(side, skin, point, |vertex| scenery.vertex(side, vertex));
        let from = |first: u32| {
            Attachment::on_triangle(corners.map(|vertex| first.saturating_add(vertex)), weights)
        };
        [
            from(self.context.first_nodes[body]),
            from(self.context.model.bodies[body].nodes.start as u32),
        ]
    }

    #[inline(never)]
    fn measure_spring(&self, touch: &Touch, site: &PatchSite) -> (Proximity<T>, T) {
        let mut kept = self.springs.borrow_mut();
        kept.take_if(|(parts, _)| *parts != touch.parts);
        let approach = Approach {
            parameters: self.numbers.parameters,
            law: &self.law,
            bodies: touch.bodies,
            parts: touch.parts,
            poses: [self.pose(0), self.pose(1)],
            twists: [self.twist(0), self.twist(1)],
        };
        let model = self.context.model;
        let (_, springs) =
            kept.get_or_insert_with(|| (touch.parts, remeasure(model, &approach, site)));
        // Rounding can take away a spring that all but vanishes.
        let Some(spring @ Spring { at, .. }) = springs.iter().find(|spring| spring.id == site.id)
        else {
            let (point, normal) = (Vec3::of(touch.at.point), Vec3::of(touch.at.normal));
            return (Proximity { point, normal, depth: T::zero() }, T::zero());
        };
        let (depth, factor) = approach.stretched(spring, site.stretch, &model.units);
        (Proximity { depth, ..*at }, factor)
    }

    /// The site's ends on the island's nodes and on the model's, side by side.
    #[inline(always)]
    pub fn ends(&self, touch: &Touch, point: Vec3<T>, side: usize) -> [Attachment<T>; 2] {
        self.ends_among::<true>(touch, point, side)
    }

    #[inline(always)]
    fn ends_among<const RARE: bool>(
        &self,
        touch: &Touch,
        point: Vec3<T>,
        side: usize,
    ) -> [Attachment<T>; 2] {
        if RARE
            && let (Source::Sample(site), Some(skin)) =
                (&touch.source, &self.context.model.bodies[self.bodies[side]].skin)
        {
            return self.ends_on_triangle(site, &skin.skin, point, side);
        }
        let still = self.context.model.bodies[self.bodies[side]].kind == BodyKind::Static;
        let mut arm = if still { Vec3::zero() } else { point - self.pose(side).origin };
        if let Source::Patch(site) = &touch.source {
            arm -= self.twist(side)[0].scaled(site.shift);
        }
        self.context.attach(self.bodies[side], touch.vertex, arm)
    }

    /// The first body's velocity at a touch less the second's.
    pub fn velocity(&self, touch: &Touch, point: Vec3<T>, velocities: &[Vec3<T>]) -> Vec3<T> {
        self.ends(touch, point, 0)[1].velocity(velocities)
            - self.ends(touch, point, 1)[1].velocity(velocities)
    }

    /// The site at a touch as it was measured, and its ends on the island's nodes.
    #[inline(always)]
    pub fn site(
        &self,
        touch: &Touch,
        at: &Proximity<T>,
        spring: T,
    ) -> (Site<T>, [Attachment<T>; 2], Shift) {
        self.site_among::<true>(touch, at, spring)
    }

    /// The same, and quicker where it is known that there are neither samples nor constraints, which are `RARE`.
    #[inline(always)]
    pub fn site_among<const RARE: bool>(
        &self,
        touch: &Touch,
        at: &Proximity<T>,
        spring: T,
    ) -> (Site<T>, [Attachment<T>; 2], Shift) {
        let (Self { context, numbers, .. }, law) = (self, &*self.law);
        let ([a, global_a], [b, global_b]) = (
            self.ends_among::<RARE>(touch, at.point, 0),
            self.ends_among::<RARE>(touch, at.point, 1),
        );
        let mut give = self.give;
        let mut site = Site {
            normal: at.normal,
            upright: at.normal,
            depth: at.depth,
            drift: Vec3::zero(),
            curve: Curve { distance: T::zero(), axis: Vec3::zero() },
            law: law.normal,
            friction: law.friction,
            grip: self.grip,
            anchor: Vec3::zero(),
        };
        if let Some(lag) = self.lag {
            for (end, shift) in [(global_a, lag.shifts[0]), (global_b, -lag.shifts[1])] {
                let end = Attachment {
                    node: end.node,
                    spin: end.spin,
                    third: end.third,
                    arm: end.arm.value(),
                };
                site.drift += Vec3::of(end.velocity(&lag.solved.accelerations)) * shift;
            }
        }
        let mut lead = context.lead;
        if let Source::Patch(patch) = &touch.source {
            lead += patch.shift;
            let share = context.model.pattern().share(patch.id);
            let exponent =
                if law.model == ContactModel::Volume { law.normal.exponent } else { T::of(1.0) };
            site.law = NormalLaw {
                stiffness: spring,
                exponent: exponent * patch.power(),
                damping: law.normal.damping * share,
                transition: law.normal.transition * patch.stretch,
                ..law.normal
            };
            site.grip = site.grip * (PATCH_GRIPS * share);
            give = site.grip.recip() * context.step;
        } else if RARE && let Source::Sample(source) = &touch.source {
            self.set_sample_laws(touch, source, spring, &mut site);
            (site.grip, give) = (site.grip * SAMPLE_GRIP, give * SAMPLE_GRIP.recip());
        }
        if lead > 0.0 {
            let velocities = &numbers.ahead.velocities;
            let ahead = global_a.velocity(velocities) - global_b.velocity(velocities) + site.drift;
            site.depth += ahead.dot(at.normal) * lead;
        }
        if matches!(touch.source, Source::Patch(_)) && law.model == ContactModel::Volume {
            site.law.transition = site.law.transition.at_least(site.depth * -SHARPEST_ONSET);
        }
        if context.model.bodies[self.bodies[1]].kind == BodyKind::Scripted {
            site.drift -= global_b.velocity(&numbers.ahead.velocities);
        }
        if context.model.settings.is_static() {
            (site.friction.viscous, site.friction.stiction_velocity) = (T::zero(), T::zero());
        }
        if law.has_static_friction() {
            self.add_static_friction(&[global_a, global_b], &mut site);
        }
        if let Some(force) = numbers.base.forces.get(touch.previous as usize)
            && !site.friction.regularised()
        {
            site.anchor = (*force * give - Vec3::of(touch.unresisted)).across(site.upright);
        }
        if let Some(soft) = &numbers.parameters.bodies[self.bodies[0]].soft {
            if law.model == ContactModel::Nodal {
                site.law.stiffness = site.law.stiffness * soft.masses[touch.vertex as usize];
            }
            // The slip would count as a way around the surface, so a free ball could spin itself loose.
            let exact = context.lead == 0.0
                && !context.model.bodies[self.bodies[1]].kind.is_dynamic()
                && !matches!(touch.source, Source::Sample(source) if source.is_reversed() || source.eighths > 0);
            if exact
                && let Some((centre, axis)) =
                    self.part(touch, 1).placed(self.pose(1), &mut None).curvature_centre(at.point)
            {
                site.curve = Curve { distance: (at.point - centre).norm(), axis };
            }
        }
        let constrained = RARE && law.model.is_constraint();
        let shift = if constrained {
            self.constrain(touch, at, &[global_a, global_b], &mut site)
        } else {
            Shift::default()
        };
        (site, [a, b], shift)
    }

    /// The coefficient follows the slip that the stage expects, so that friction stays convex within it.
    #[inline(never)]
    fn add_static_friction(&self, [a, b]: &[Attachment<T>; 2], site: &mut Site<T>) {
        let (velocities, friction) =
            (&self.numbers.ahead.velocities, self.law.friction.coefficient);
        let slip = (a.velocity(velocities) - b.velocity(velocities)).across(site.upright).norm();
        let excess = self.law.excess_friction(if self.context.model.settings.is_static() {
            T::zero()
        } else {
            slip
        });
        // A sample's friction may have faded.
        site.friction.coefficient += if friction.value() > 0.0 {
            excess * site.friction.coefficient / friction
        } else {
            excess
        };
    }

    #[inline(never)]
    fn constrain(
        &self,
        touch: &Touch,
        at: &Proximity<T>,
        [a, b]: &[Attachment<T>; 2],
        site: &mut Site<T>,
    ) -> Shift {
        let (&Self { context, numbers, bodies, mass, .. }, base) = (self, self.numbers.base);
        let rate = (b.velocity(&base.velocities) - a.velocity(&base.velocities)).dot(at.normal);
        let last_force = base.forces.get(touch.previous as usize).copied().unwrap_or(Vec3::zero());
        Constrained {
            context,
            numbers,
            bodies,
            law: &self.law,
            mass,
            depth: at.depth,
            rate,
            last_force,
        }
        .apply(site)
    }
}
