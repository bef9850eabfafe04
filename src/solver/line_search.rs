use crate::energy::LONGEST_LINE;

/// The search stops when the slope has fallen to this fraction of its first value.
const FLAT: f64 = 0.05;

/// Where a function of the step length levels out, by Newton's method inside a shrinking bracket.
///
/// `derivatives` gives the slope and the curvature, and `first_slope` is negative.
pub fn level_point(first_slope: f64, derivatives: impl Fn(f64) -> [f64; 2]) -> f64 {
    let (mut low, mut high, mut length) = (0.0, f64::INFINITY, 1.0);
    for _ in 0..60 {
        let [slope, curvature] = derivatives(length);
        if slope.abs() <= -FLAT * first_slope || (slope < 0.0 && length == LONGEST_LINE) {
            return length;
        }
        if slope < 0.0 {
            low = length
        } else {
            high = length
        }
        let newton = length - slope / curvature;
        let inside = low < newton && newton < high;
        length = if inside { newton } else { 0.5 * (low + high) }.min(LONGEST_LINE);
    }
    length
}
