//! A first guess for many rigid bodies: Gauss-Seidel sweeps over the sites, from last step's impulses.
//!
//! Each site in turn takes the impulse that its laws give once the bodies have answered it. The
//! sweeps are only a guess: Newton's residual has the last word.

use super::energy::{Contacts, Group};
use crate::math::{LANES, Lanes, Mat3, Scalar, Vec3, vectorised};

const MOST_SWEEPS: usize = 40;
/// Over-relaxation: the bodies are taken to answer this much less than they do.
const EAGERNESS: f64 = 1.3;

/// Places sites so that no two in a group share a moving body, and the group can be swept at once.
#[derive(Clone, Debug, Default)]
pub struct Colouring {
    used: Vec<u64>,
}

impl Colouring {
    /// Sets `places` for sites between these bodies. An index past `bodies` is a fixed body.
    pub fn place(
        &mut self,
        sites: impl Iterator<Item = [usize; 2]>,
        bodies: usize,
        places: &mut Vec<u32>,
    ) {
        const SPARE: usize = u64::BITS as usize;
        self.used.clear();
        self.used.resize(bodies, 0);
        // The sites of a body that has run out of colours get a group each.
        let width = |colour| if colour == SPARE { LANES as u32 } else { 1 };
        let mut next = [0u32; SPARE + 2];
        places.clear();
        for ends in sites {
            let taken =
                ends.iter().filter_map(|&body| self.used.get(body)).fold(0, |all, used| all | used);
            let colour = taken.trailing_ones();
            for body in ends {
                if let Some(used) = self.used.get_mut(body) {
                    *used |= 1u64.unbounded_shl(colour);
                }
            }
            next[colour as usize + 1] += width(colour as usize);
            places.push(colour);
        }
        for colour in 0..=SPARE {
            next[colour + 1] = next[colour] + next[colour + 1].next_multiple_of(LANES as u32);
        }
        for place in places {
            let colour = *place as usize;
            *place = next[colour];
            next[colour] += width(colour);
        }
    }
}

/// How the bodies of a group answer an impulse.
#[derive(Clone, Debug)]
struct Mobility {
    inverse_masses: [Lanes; 2],
    /// The change of spin for a unit impulse at the site: I⁻¹ skew(arm).
    turning: [Mat3<Lanes>; 2],
    /// The site's change of speed for a unit impulse along the normal, and at most across it.
    normal: Lanes,
    tangential: Lanes,
    /// h k, with the secant stiffness of a nonlinear law.
    spring: Lanes,
    grip: Lanes,
    /// 1/(1 + grip × tangential).
    yielding: Lanes,
}

#[derive(Clone, Debug, Default)]
pub struct Sweeps {
    mobilities: Vec<Mobility>,
}

impl Mobility {
    #[inline(always)]
    fn new(Group { link, site, impulse, .. }: &Group, inverse_masses: &[Mat3], step: f64) -> Self {
        let (mut masses, mut turning) = ([Lanes::zero(); 2], [Mat3::zero(); 2]);
        let mut response = Mat3::<Lanes>::zero();
        for side in 0..2 {
            let mut inverse_inertia = Mat3::zero();
            for lane in 0..LANES {
                if let Some(inverse) = inverse_masses.get(link.spins[side][lane] as usize) {
                    inverse_inertia.set_lane(lane, inverse);
                    masses[side].0[lane] = inverse_masses[link.nodes[side][lane] as usize].0[0].x;
                }
            }
            turning[side] = -inverse_inertia.turned_by(link.arms[side]);
            response += Mat3::uniform(masses[side]) - turning[side].moment_at(link.arms[side]);
        }
        // The larger eigenvalue across the normal, from that block's trace and squared norm.
        let column = response * site.normal;
        let normal = column.dot(site.normal);
        let trace = response.0[0].x + response.0[1].y + response.0[2].z - normal;
        let squares = response.norm_squared() - column.norm_squared() * 2.0 + normal * normal;
        let spread = (squares * 2.0 - trace * trace).at_least(Lanes::zero()).sqrt();
        let tangential = (trace + spread) * (0.5 / EAGERNESS);

        let regularised = site.friction.coefficient
            * impulse.dot(site.normal).at_least(Lanes::zero())
            / site.friction.stiction_velocity;
        let grip = Lanes::select(site.friction.regularised(), regularised, site.grip);
        Self {
            inverse_masses: masses,
            turning,
            normal: normal * (1.0 / EAGERNESS),
            tangential,
            spring: site.law.secant(site.depth) * step,
            grip,
            yielding: (grip * tangential + 1.0).recip(),
        }
    }

    #[inline(always)]
    fn apply(&self, group: &Group, impulse: Vec3<Lanes>, velocities: &mut [Vec3]) {
        for (side, impulse) in [(0, impulse), (1, -impulse)] {
            (impulse * self.inverse_masses[side]).scatter(velocities, group.link.nodes[side]);
            (self.turning[side] * impulse).scatter(velocities, group.link.spins[side]);
        }
    }

    /// Updates one group's impulses, and returns their change.
    #[inline(always)]
    fn relax(&self, group: &mut Group, velocities: &[Vec3], step: f64) -> Vec3<Lanes> {
        let (site, old, zero) = (&group.site, group.impulse, Lanes::zero());
        let old_load = old.dot(site.normal);
        let u = group.link.velocity(velocities) + site.drift;
        let opening = u.dot(site.normal);

        // γ = s (x − h w γ)(q − d w γ), where x and q are the depth and the damping factor with no
        // impulse. Its smaller root, in the form that holds without dissipation too.
        let free = opening - self.normal * old_load;
        let depth = (site.depth - free * step).at_least(zero);
        let damping = (-(site.law.dissipation * free) + 1.0).at_least(zero);
        let by_depth = self.spring * self.normal * damping * step;
        let by_rate = self.spring * self.normal * depth * site.law.dissipation;
        let linear = by_depth + by_rate + 1.0;
        let root = (linear * linear - by_depth * by_rate * 4.0).sqrt();
        let normal = self.spring * depth * damping * 2.0 / (linear + root);

        let free_slip =
            u - old * self.tangential - site.normal * (opening - old_load * self.tangential);
        let stuck = (site.anchor - free_slip) * (self.grip * self.yielding);
        let friction =
            stuck * (site.friction.coefficient * normal / stuck.norm()).at_most(Lanes::of(1.0));

        (group.impulse, group.load) = (site.normal * normal + friction, normal);
        group.impulse - old
    }
}

impl Sweeps {
    /// Turns contact-free `velocities` into a guess, until the impulses change by under `tolerance`.
    pub fn run(
        &mut self,
        contacts: &mut Contacts,
        inverse_masses: &[Mat3],
        velocities: &mut [Vec3],
        tolerance: f64,
    ) {
        let step = contacts.step;
        vectorised(
            #[inline(always)]
            || {
                self.mobilities.clear();
                for group in &contacts.groups {
                    let mobility = Mobility::new(group, inverse_masses, step);
                    mobility.apply(group, group.impulse, velocities);
                    self.mobilities.push(mobility);
                }
                for _ in 0..MOST_SWEEPS {
                    let (mut changed, mut size) = (Lanes::zero(), Lanes::zero());
                    for (group, mobility) in contacts.groups.iter_mut().zip(&self.mobilities) {
                        let change = mobility.relax(group, velocities, step);
                        mobility.apply(group, change, velocities);
                        changed += change.norm_squared();
                        size += group.load * group.load;
                    }
                    if changed.sum() <= tolerance * tolerance * size.sum() {
                        break;
                    }
                }
            },
        )
    }
}
