//! The contact energy of an island: its sites, four to a group.

use super::site::{Drag, Site};
use crate::energy::{Curvature, Energy, Flow, LONGEST_LINE, Loads};
use crate::math::{Attachment, Hessian, LANES, Lanes, Link, Mat3, Scalar, Vec3, vectorised, whole};

/// A load that gives way falls to this share of the actual one, so that it need not fall often.
const RETREAT: f64 = 0.9;

#[derive(Clone, Debug)]
pub(super) struct Group {
    pub link: Link,
    pub site: Site<Lanes>,
    /// The relative velocity when last evaluated.
    velocity: Vec3<Lanes>,
    /// The impulse, its normal part and the depth, when last evaluated with actual loads.
    pub impulse: Vec3<Lanes>,
    load: Lanes,
    pub depth: Lanes,
    held_load: Lanes,
    /// Friction's gradient as the last Newton step's linear model predicted it.
    predicted: Vec3<Lanes>,
    /// The change of the relative velocity along the line being searched.
    direction: Vec3<Lanes>,
    /// Whether any lane may press along that line.
    on_line: bool,
}

impl Group {
    #[inline(always)]
    fn vacant() -> Self {
        Self {
            link: Link::default(),
            site: Site::vacant(),
            velocity: Vec3::zero(),
            impulse: Vec3::zero(),
            load: Lanes::zero(),
            depth: Lanes::zero(),
            held_load: Lanes::zero(),
            predicted: Vec3::zero(),
            direction: Vec3::zero(),
            on_line: false,
        }
    }

    /// Whether no lane is in touch at this relative velocity, and none has a load to forget.
    #[inline(always)]
    fn is_idle(&self, velocity: Vec3<Lanes>, step: f64) -> bool {
        !Lanes::any((velocity.dot(self.site.normal) * step).below(self.site.depth))
            && self.held_load.vanishes()
    }

    /// [`Drag::stiffnesses`], in the primal-dual form.
    ///
    /// A sliding contact has no stiffness along its slip, so Newton overshoots where the slip
    /// turns. This form keeps that stiffness until the predicted force lines up with it.
    #[inline(always)]
    fn cautious_stiffnesses(&self, drag: &Drag<Lanes>) -> (Lanes, Lanes) {
        let ((isotropic, softening), predicted) = (drag.stiffnesses(), drag.within(self.predicted));
        let size = predicted.norm().at_least(drag.coulomb.secant * drag.speed);
        (isotropic, softening * drag.stretch.dot(predicted) / (drag.speed * size))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Contacts {
    pub(super) step: f64,
    pub(super) groups: Vec<Group>,
    /// The group and lane of each site, as group × 4 + lane.
    pub places: Vec<u32>,
    added: usize,
    /// Each group's share of the last Jacobian.
    jacobians: Vec<Mat3<Lanes>>,
    first_hessian: bool,
    /// Whether the held loads are limits on those of the next refresh.
    capped: bool,
    /// See [`give_way`](Self::give_way).
    yields: bool,
}

impl Contacts {
    /// Makes room for the sites, once `places` is set.
    #[inline(always)]
    pub fn reset(&mut self, step: f64) {
        let groups = self.places.iter().max().map_or(0, |last| *last as usize / LANES + 1);
        (self.step, self.added, self.first_hessian) = (step, 0, true);
        (self.capped, self.yields) = (false, false);
        self.groups.clear();
        self.groups.resize_with(groups, Group::vacant);
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// The group and the lane of a site.
    #[inline(always)]
    pub fn place(&self, index: usize) -> (usize, usize) {
        let place = self.places[index] as usize;
        (place / LANES, place % LANES)
    }

    /// A site's force on its first body, and its depth at the end of the step.
    #[inline(always)]
    pub fn outcome(&self, index: usize) -> (Vec3, f64) {
        let (group, lane) = self.place(index);
        let group = &self.groups[group];
        (group.impulse.lane(lane) * (1.0 / self.step), group.depth.0[lane])
    }

    #[inline(always)]
    pub fn is_loaded(&self, index: usize) -> bool {
        let (group, lane) = self.place(index);
        self.groups[group].load.0[lane] > 0.0
    }

    /// How a site's impulse changes with the velocities, by the last Jacobian: one change a lane.
    #[inline(always)]
    pub fn response(&self, index: usize, changes: &[Vec3<Lanes>]) -> Vec3<Lanes> {
        let (group, lane) = self.place(index);
        let link = &self.groups[group].link;
        let change = link.end(1, lane).lifted().velocity(changes)
            - link.end(0, lane).lifted().velocity(changes);
        Mat3::of(&self.jacobians[group].lane(lane)) * change
    }

    /// A site's normal impulse, and how fast it closes at these velocities.
    pub fn pressing(&self, index: usize, velocities: &[Vec3]) -> (f64, f64) {
        let (group, lane) = self.place(index);
        let Group { link, site, impulse, .. } = &self.groups[group];
        let normal = site.normal.lane(lane);
        (
            impulse.lane(lane).dot(normal),
            -(link.velocity(velocities) + site.drift).lane(lane).dot(normal),
        )
    }

    /// The energy that the sites took and gave in the step, for bodies that moved at `velocities`.
    pub fn flow(&self, velocities: &[Vec3]) -> Flow {
        vectorised(
            #[inline(always)]
            || {
                let mut sums = [Lanes::zero(); 3];
                for Group { link, site, impulse, depth, .. } in &self.groups {
                    if !Lanes::any(depth.positive()) {
                        continue;
                    }
                    let u = link.velocity(velocities) + site.drift;
                    let curved = Lanes::any(site.curve.distance.positive());
                    let normal =
                        if curved { site.press(u, self.step).direction } else { site.normal };
                    let (load, opening) = (impulse.dot(normal), u.dot(normal));
                    let elastic = site.law.force(*depth, Lanes::zero(), 0.0).0 * self.step;
                    sums = whole([
                        sums[0] + (elastic - load) * opening,
                        sums[1] + load * opening - impulse.dot(u),
                        sums[2] - impulse.dot(site.drift),
                    ]);
                }
                Flow { damping: sums[0].sum(), friction: sums[1].sum(), work: sums[2].sum() }
            },
        )
    }

    /// Whether these velocities carry a vertex so far into a round body that it could come out behind.
    pub fn overshoots(&self, velocities: &[Vec3]) -> bool {
        self.groups.iter().any(|Group { link, site, .. }| {
            let travel = (link.velocity(velocities) + site.drift).dot(site.normal) * -self.step;
            Lanes::any(site.curve.distance.positive() & site.curve.distance.below(travel))
        })
    }

    /// The largest share of these velocities, up to all, that takes no site past the middle of its ramp's bend.
    pub fn share_within_ramps(&self, velocities: &[Vec3]) -> f64 {
        let shares = self.groups.iter().fold(Lanes::of(1.0), |least, Group { link, site, .. }| {
            let travel = link.velocity(velocities).dot(site.normal) * -self.step;
            let room = site.law.smoothing - site.depth;
            let limits = site.law.smoothing.positive() & room.positive() & room.below(travel);
            Lanes::select(limits, room / travel, least).at_most(least)
        });
        shares.0.into_iter().fold(1.0, f64::min)
    }

    /// Keeps the first loads under last step's forces. Those at a guess can be wild.
    pub fn cap_first_loads(&mut self) {
        self.groups
            .iter_mut()
            .for_each(|group| group.held_load = group.impulse.norm_squared().sqrt());
        self.capped = true;
    }

    /// From here on, friction's loads only fall. That ends where they and the normal forces never
    /// agree, as in Painlevé's paradox: friction stays inside its cone, but may slip short of it.
    pub fn give_way(&mut self) {
        self.yields = true;
    }

    pub fn has_given_way(&self) -> bool {
        self.yields
    }

    /// Adds the next site, with the force that it had in the last step.
    #[inline(always)]
    pub fn add(&mut self, site: &Site, ends: &[Attachment; 2], last_force: Vec3) {
        let (group, lane) = self.place(self.added);
        let group = &mut self.groups[group];
        self.added += 1;
        group.link.set_lane(lane, ends);
        group.site.set_lane(lane, site);
        group.impulse.set_lane(lane, last_force * self.step);
    }
}

impl Energy for Contacts {
    fn gradient(&mut self, velocities: &[Vec3], loads: Loads, gradient: &mut [Vec3]) -> f64 {
        let (step, yields) = (self.step, self.yields);
        vectorised(
            #[inline(always)]
            || {
                let mut value = 0.0;
                for group in &mut self.groups {
                    let site = &group.site;
                    group.velocity = group.link.velocity(velocities) + site.drift;
                    if group.is_idle(group.velocity, step) {
                        if loads == Loads::Actual {
                            (group.impulse, group.load) = (Vec3::zero(), Lanes::zero());
                            group.depth = site.depth - group.velocity.dot(site.normal) * step;
                        }
                        continue;
                    }
                    let press = site.press(group.velocity, step);
                    let pressure = press.direction * press.impulse;
                    let impulse = if loads == Loads::Held {
                        let (drag, energy) = site.friction(group.velocity, group.held_load);
                        value +=
                            whole(site.law.energy(press.depth, site.depth, step) + energy).sum();
                        pressure + drag
                    } else {
                        let load = if yields {
                            press.impulse.at_most(group.held_load)
                        } else {
                            press.impulse
                        };
                        group.impulse = pressure + site.friction(group.velocity, load).0;
                        (group.load, group.depth) = (press.impulse, press.depth);
                        group.impulse
                    };
                    group.link.push(-impulse, gradient);
                }
                value
            },
        )
    }

    fn hessian(&mut self, _: &[Vec3], curvature: Curvature, hessian: &mut Hessian) {
        let primal_dual = matches!(curvature, Curvature::Descent | Curvature::Convex);
        let follows_loads = curvature == Curvature::Jacobian && !self.yields;
        self.jacobians.clear();
        let first = primal_dual && std::mem::take(&mut self.first_hessian);
        vectorised(
            #[inline(always)]
            || {
                for group in &mut self.groups {
                    if first {
                        group.predicted = -group.impulse.across(group.site.upright);
                    }
                    // A factorisation is laid out for all the sites.
                    if hessian.is_rough && group.is_idle(group.velocity, self.step) {
                        continue;
                    }
                    let site = &group.site;
                    let press = site.press(group.velocity, self.step);
                    let load = if follows_loads { press.impulse } else { group.held_load };
                    let (mut by_depth, mut stiffness) = (press.direction, Mat3::zero());
                    site.for_each_drag(
                        group.velocity,
                        load,
                        #[inline(always)]
                        |drag| {
                            let stiffnesses = if primal_dual {
                                group.cautious_stiffnesses(drag)
                            } else {
                                drag.stiffnesses()
                            };
                            stiffness += drag.hessian(site.upright, stiffnesses);
                            if follows_loads {
                                by_depth -= site.drag_by_load(drag);
                            }
                        },
                    );
                    // A dashpot that fades as the bodies part has a negative slope.
                    let normal = if primal_dual {
                        press.stiffness.at_least(Lanes::zero())
                    } else {
                        press.stiffness
                    };
                    stiffness += Mat3::outer(by_depth * normal, press.direction);
                    if curvature != Curvature::Convex && Lanes::any(site.curve.distance.positive())
                    {
                        stiffness += site.curve_stiffness(&press);
                    }
                    hessian.add_link(&group.link, stiffness);
                    if curvature == Curvature::Jacobian {
                        self.jacobians.push(stiffness);
                    }
                }
            },
        )
    }

    fn holds_loads(&self) -> bool {
        true
    }

    fn refresh(&mut self, weight: f64) {
        if std::mem::take(&mut self.capped) {
            return self
                .groups
                .iter_mut()
                .for_each(|group| group.held_load = group.held_load.at_most(group.load));
        }
        if self.yields {
            return self.groups.iter_mut().for_each(|group| {
                group.held_load = Lanes::select(
                    group.load.below(group.held_load),
                    group.load * RETREAT,
                    group.held_load,
                );
            });
        }
        // A load from a wild guess would take hundreds of relaxed steps to fade.
        let total = self.groups.iter().fold(Lanes::zero(), |sum, group| sum + group.load).sum();
        for group in &mut self.groups {
            group.held_load += (group.load - group.held_load) * weight;
            group.held_load =
                group.held_load.at_most(Lanes::of(10.0 * total)).at_least(Lanes::zero());
        }
    }

    fn set_line(&mut self, direction: &[Vec3]) -> bool {
        vectorised(
            #[inline(always)]
            || {
                for group in &mut self.groups {
                    group.direction = group.link.velocity(direction);
                    let farthest = group.velocity + group.direction.scaled(LONGEST_LINE);
                    group.on_line = !(group.is_idle(group.velocity, self.step)
                        && group.is_idle(farthest, self.step));
                    if group.held_load.vanishes() {
                        group.predicted = Vec3::zero();
                        continue;
                    }
                    let (slip, mut predicted) =
                        (group.direction.across(group.site.upright), Vec3::zero());
                    group.site.for_each_drag(
                        group.velocity,
                        group.held_load,
                        #[inline(always)]
                        |drag| {
                            let softening = group.cautious_stiffnesses(drag).1;
                            predicted += (drag.stretch + drag.within(slip)) * drag.coulomb.secant
                                - drag.stretch * (softening * drag.stretch.dot(slip));
                        },
                    );
                    group.predicted = predicted;
                }
            },
        );
        true
    }

    fn along(&self, fraction: f64) -> [f64; 2] {
        vectorised(
            #[inline(always)]
            || {
                let mut sums = [Lanes::zero(); 2];
                for Group { site, velocity, direction, held_load, .. } in
                    self.groups.iter().filter(|group| group.on_line)
                {
                    let u = *velocity + direction.scaled(fraction);
                    let (press, slip) = (site.press(u, self.step), direction.across(site.upright));
                    let opening = direction.dot(press.direction);
                    let (mut slope, mut curvature) =
                        (-(press.impulse * opening), press.stiffness * opening * opening);
                    site.for_each_drag(
                        u,
                        *held_load,
                        #[inline(always)]
                        |drag| {
                            let ((isotropic, softening), stretching) =
                                (drag.stiffnesses(), slip.dot(drag.stretch));
                            slope -= drag.impulse().dot(slip);
                            curvature += isotropic * drag.within(slip).norm_squared()
                                - softening * stretching * stretching;
                        },
                    );
                    sums = whole([sums[0] + slope, sums[1] + curvature]);
                }
                sums.map(Lanes::sum)
            },
        )
    }
}
