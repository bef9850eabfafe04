//! Differentiates an island's solution v of r(v; p) = 0.
//!
//! One evaluation of r in dual numbers gives ∂r/∂p for four parameters. (∂r/∂v) dv = −∂r/∂p is then
//! solved with the true Jacobian. Dual numbers never pass through Newton's iterations.

use super::islands::Members;
use super::sites::{Lag, PairSites};
use super::terms::{StageContext, StageNumbers, Terms};
use crate::contact::Contacts;
use crate::dynamics::collision::touch::Touch;
use crate::energy::{Joints, RowTangents};
use crate::math::{Dual, Lanes, Scalar, Vec3, vectorised};

const MOST_CORRECTIONS: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Tangents {
    /// The derivatives of the velocities, one parameter a lane.
    pub changes: Vec<Vec3<Lanes>>,
    /// Of each loaded site: its index in the island, its touch, and the derivatives of its force.
    pub forces: Vec<(usize, usize, Vec3<Lanes>)>,
    pub rows: Vec<RowTangents>,
    corrections: Vec<Vec3<Lanes>>,
    terms: Terms<Dual>,
    velocities: Vec<Vec3<Dual>>,
    residual: Vec<Vec3<Dual>>,
}

impl Tangents {
    /// Sets `changes` to −∂r/∂p at the solution, to be solved in place.
    pub fn right_sides<'a>(
        &mut self,
        context: &StageContext,
        numbers: &StageNumbers<Dual>,
        members: &Members,
        (velocities, contacts, joints): (&[Vec3], &Contacts, &Joints),
        lag: impl Fn([u32; 2]) -> Option<Lag<'a, Dual>>,
    ) -> &mut [Vec3<Lanes>] {
        vectorised(
            #[inline(always)]
            || {
                self.terms.assemble(context, numbers, members);
                self.velocities.clear();
                self.residual.clear();
                for velocity in velocities {
                    self.velocities.push(Vec3::of(*velocity));
                    self.residual.push(Vec3::zero());
                }
                self.forces.clear();
                let mut sites = 0..0;
                for range in &members.pairs {
                    sites = sites.end..sites.end + range.len();
                    let mut loaded = sites
                        .clone()
                        .zip(range.clone())
                        .filter(|(site, _)| contacts.is_loaded(*site))
                        .peekable();
                    if loaded.peek().is_some() {
                        let bodies = context.touches[range.start].bodies;
                        let lag = lag(bodies);
                        let pair = PairSites::new(context, numbers, bodies, lag.as_ref());
                        for (site, touch) in loaded {
                            let impulse =
                                self.add_site(&pair, &context.touches[touch], context.step);
                            self.forces.push((site, touch, impulse));
                        }
                    }
                }
            },
        );
        self.terms.add_gradients(&self.velocities, &mut self.residual);
        self.terms.joints.add_gradient(
            joints,
            &self.velocities,
            &mut self.residual,
            &mut self.rows,
        );
        self.changes.clear();
        self.changes.extend(self.residual.iter().map(|r| -r.tangent_lanes()));
        &mut self.changes
    }

    /// Adds a site to the residual, and returns the derivatives of its impulse at fixed velocities.
    fn add_site(&mut self, pair: &PairSites<Dual>, touch: &Touch, step: f64) -> Vec3<Lanes> {
        // Two kernels: as one they are too large to optimise well.
        let (at, spring) = vectorised(
            #[inline(always)]
            || pair.measure(touch),
        );
        vectorised(
            #[inline(always)]
            || {
                let (site, [a, b], _) = pair.site(touch, &at, spring);
                let impulse = site.impulse(
                    a.velocity(&self.velocities) - b.velocity(&self.velocities) + site.drift,
                    step,
                );
                a.push(-impulse, &mut self.residual);
                b.push(impulse, &mut self.residual);
                impulse.tangent_lanes()
            },
        )
    }

    /// Corrects the solved `changes` until they keep the joints closed, to `reduction` of their size.
    pub fn close_joints(
        &mut self,
        joints: &Joints,
        reduction: f64,
        mut solve: impl FnMut(&mut [Vec3<Lanes>]) -> bool,
    ) -> bool {
        self.corrections.resize(self.changes.len(), Vec3::zero());
        let (mut first, mut least) = (None, Lanes::of(f64::INFINITY));
        for _ in 0..MOST_CORRECTIONS {
            let missed =
                joints.update_tangents(&self.changes, &mut self.rows, &mut self.corrections);
            let goal = *first.get_or_insert(missed) * (1e5 * reduction);
            // What no longer shrinks is rounding.
            if !Lanes::any(goal.below(missed) & missed.below(least * 0.999)) {
                break;
            }
            least = least.at_most(missed);
            if !solve(&mut self.corrections) {
                return false;
            }
            self.changes
                .iter_mut()
                .zip(&self.corrections)
                .for_each(|(change, more)| *change += *more);
        }
        true
    }

    /// Completes `forces` from the solved `changes`, and tells whether those are finite.
    pub fn finish(&mut self, contacts: &Contacts, step: f64) -> bool {
        vectorised(
            #[inline(always)]
            || {
                for (site, _, force) in &mut self.forces {
                    *force = (*force + contacts.response(*site, &self.changes)).scaled(1.0 / step);
                }
                let total = self
                    .changes
                    .iter()
                    .fold(Lanes::zero(), |sum, change| sum + change.x + change.y + change.z);
                total.sum().is_finite()
            },
        )
    }
}
