//! The contact energy of an island: its sites, four to a group.

use super::site::{Drag, Site};
use crate::energy::{Curvature, Energy, Loads};
use crate::math::{Attachment, Hessian, LANES, Lanes, Link, Mat3, Scalar, Vec3, vectorised, whole};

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
        }
    }

    /// Friction's Hessian, as in [`Drag::stiffnesses`], with the stretch.
    ///
    /// A sliding contact has no stiffness along its slip, so Newton overshoots where the slip
    /// turns. The primal-dual form keeps that stiffness until the predicted force lines up with it.
    #[inline(always)]
    fn friction_stiffness(&self, load: Lanes, primal_dual: bool) -> (Lanes, Lanes, Drag<Lanes>) {
        let drag = self.site.drag(self.velocity, load);
        let (isotropic, mut softening) = drag.stiffnesses();
        if primal_dual {
            let size = self.predicted.norm().at_least(drag.coulomb.secant * drag.speed);
            softening = softening * drag.stretch.dot(self.predicted) / (drag.speed * size);
        }
        (isotropic, softening, drag)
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
}

impl Contacts {
    /// Makes room for the sites, once `places` is set.
    #[inline(always)]
    pub fn reset(&mut self, step: f64) {
        let groups = self.places.iter().max().map_or(0, |last| *last as usize / LANES + 1);
        (self.step, self.added, self.first_hessian) = (step, 0, true);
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

    /// Whether these velocities carry a vertex so far into a round body that it could come out behind.
    pub fn overshoots(&self, velocities: &[Vec3]) -> bool {
        self.groups.iter().any(|Group { link, site, .. }| {
            let travel = (link.velocity(velocities) + site.drift).dot(site.normal) * -self.step;
            Lanes::any(site.curve.distance.positive() & site.curve.distance.below(travel))
        })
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
        let step = self.step;
        vectorised(
            #[inline(always)]
            || {
                let mut value = 0.0;
                for group in &mut self.groups {
                    let site = &group.site;
                    group.velocity = group.link.velocity(velocities) + site.drift;
                    let press = site.press(group.velocity, step);
                    let pressure = press.direction * press.impulse;
                    let impulse = if loads == Loads::Held {
                        let drag = site.drag(group.velocity, group.held_load);
                        value +=
                            whole(site.law.energy(press.depth, site.depth, step) + drag.energy())
                                .sum();
                        pressure + drag.impulse()
                    } else {
                        group.impulse =
                            pressure + site.drag(group.velocity, press.impulse).impulse();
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
        self.jacobians.clear();
        let first = primal_dual && std::mem::take(&mut self.first_hessian);
        vectorised(
            #[inline(always)]
            || {
                for group in &mut self.groups {
                    if first {
                        group.predicted = -group.impulse.across(group.site.normal);
                    }
                    let site = &group.site;
                    let press = site.press(group.velocity, self.step);
                    let load = if curvature == Curvature::Jacobian {
                        press.impulse
                    } else {
                        group.held_load
                    };
                    let (isotropic, softening, drag) = group.friction_stiffness(load, primal_dual);
                    let mut by_depth = press.direction;
                    if curvature == Curvature::Jacobian {
                        by_depth -= site.drag_by_load(&drag);
                    }
                    let mut stiffness = Mat3::outer(by_depth * press.stiffness, press.direction)
                        + Mat3::uniform(isotropic)
                        - Mat3::outer(site.normal * isotropic, site.normal)
                        - Mat3::outer(drag.stretch * softening, drag.stretch);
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
        // A load from a wild guess would take hundreds of relaxed steps to fade.
        let total = self.groups.iter().fold(Lanes::zero(), |sum, group| sum + group.load).sum();
        for group in &mut self.groups {
            group.held_load += (group.load - group.held_load) * weight;
            group.held_load = group.held_load.at_most(Lanes::of(10.0 * total));
        }
    }

    fn set_line(&mut self, direction: &[Vec3]) -> bool {
        vectorised(
            #[inline(always)]
            || {
                for group in &mut self.groups {
                    group.direction = group.link.velocity(direction);
                    let (_, softening, drag) = group.friction_stiffness(group.held_load, true);
                    let slip = group.direction.across(group.site.normal);
                    group.predicted = (drag.stretch + slip) * drag.coulomb.secant
                        - drag.stretch * (softening * drag.stretch.dot(slip));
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
                for Group { site, velocity, direction, held_load, .. } in &self.groups {
                    let u = *velocity + direction.scaled(fraction);
                    let (press, drag) = (site.press(u, self.step), site.drag(u, *held_load));
                    let (isotropic, softening) = drag.stiffnesses();
                    let (opening, stretching) =
                        (direction.dot(press.direction), direction.dot(drag.stretch));
                    let slope = -(press.impulse * opening + drag.impulse().dot(*direction));
                    let curvature = press.stiffness * opening * opening
                        + isotropic * direction.across(site.normal).norm_squared()
                        - softening * stretching * stretching;
                    sums = whole([sums[0] + slope, sums[1] + curvature]);
                }
                sums.map(Lanes::sum)
            },
        )
    }
}
