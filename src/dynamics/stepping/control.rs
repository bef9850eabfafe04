//! What error control remembers between steps.

use crate::math::Dual;

/// An impact that error control is resolving.
#[derive(Clone, Debug)]
pub struct LiveImpact {
    pub bodies: [u32; 2],
    pub speed: f64,
    /// Whether it is too slow to bounce by a distance that matters.
    pub gentle: bool,
    /// The time after which the pair counts as resting.
    pub until: f64,
    /// The pair's clock: the derivatives of the time of first touch, or of a halt of sliding since.
    pub delays: Vec<Dual>,
}

/// What error control carries from step to step.
#[derive(Clone, Debug, Default)]
pub struct Control {
    pub next_step: f64,
    pub peak_speed: f64,
    /// How many steps in a row were short with no real impact under way.
    pub short_steps: u32,
    pub impacts: Vec<LiveImpact>,
    /// For each group of tangents, each body's delay: that of the last impact on its island.
    pub delays: Vec<Vec<Dual>>,
}

impl Control {
    /// Puts the bodies that are in no impact back on fixed time. A clock carries derivatives along
    /// the acceleration, which is wrong across a jump in it that happens at a set time.
    ///
    /// So is it in an impact, once `jolts` gives a body of it a jump in speed that is not small beside it.
    pub fn reset_clocks(&mut self, jolts: impl Fn(u32) -> f64) {
        let jolted = |impact: &&LiveImpact| jolts(impact.bodies[1]) > 0.1 * impact.speed;
        let shaken: Vec<_> =
            self.impacts.iter().filter(jolted).map(|impact| impact.bodies[0]).collect();
        self.impacts.retain(|impact| !impact.bodies.iter().any(|body| shaken.contains(body)));
        for clocks in &mut self.delays {
            for (body, delay) in clocks.iter_mut().enumerate() {
                if !self.impacts.iter().any(|impact| impact.bodies.contains(&(body as u32))) {
                    *delay = Dual::default();
                }
            }
        }
    }
}
