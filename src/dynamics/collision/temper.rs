//! How a patch's springs stand in for it away from where it was found. There, all give its force.

/// Curved springs reach this share of the way out, within these factors of the depth of linear ones.
const WAY_OUT: f64 = 0.9;
const STRETCHES: (f64, f64) = (0.25, 4.0);
/// A spring under this share of the penetration stays linear, since its powers could overflow.
const SLIVER: f64 = 1e-12;

#[derive(Clone, Copy, Debug)]
pub struct Temper {
    /// Multiplies their stiffness.
    pub caution: f64,
    /// Whether they are powers of the depth, which let go about where the parts do. Linear springs let
    /// a corner go a third of the way out, so a stiff one would take tens of passes to rise.
    pub curved: bool,
}

impl Temper {
    pub const EXACT: Self = Self { caution: 1.0, curved: false };

    /// The factor on the depth of a linear spring, in parts that overlap by `penetration`.
    #[inline(always)]
    pub fn stretch(self, depth: f64, penetration: f64) -> f64 {
        let curve = self.curved && depth > SLIVER * penetration && penetration > 0.0;
        let reach = (WAY_OUT * penetration / depth).clamp(STRETCHES.0, STRETCHES.1);
        (if curve { reach } else { 1.0 }) / self.caution
    }
}
