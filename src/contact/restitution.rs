//! Between Hunt and Crossley's dissipation d and the restitution e of a head-on impact at speed v.
//!
//! For any stiffness, exponent and mass, a = d v and e satisfy (1 + e) a = ln((1 + a)/(1 − e a)).

use crate::error::{Result, refuse};

/// The dissipation, in s/m, that gives `restitution` at an impact `speed`: the exact root.
///
/// ```
/// let dissipation = osculate::contact::dissipation_for_restitution(0.5, 1.0)?;
/// assert!((dissipation - 1.432751).abs() < 1e-6);
/// # Ok::<(), osculate::Error>(())
/// ```
pub fn dissipation_for_restitution(restitution: f64, speed: f64) -> Result<f64> {
    check_restitution(restitution, speed)?;
    let too_small = |a: f64| unspent(a) > unspent(-restitution * a);
    Ok(if restitution == 1.0 { 0.0 } else { bisect(restitution.recip(), too_small) / speed })
}

/// The restitution that `dissipation` gives at an impact `speed`: the exact root.
pub fn restitution_for_dissipation(dissipation: f64, speed: f64) -> Result<f64> {
    let a = check_dissipation(dissipation, speed)?;
    let too_small = |e: f64| unspent(a) > unspent(-e * a);
    Ok(if a < 1e-100 { 1.0 } else { bisect(a.recip().min(1.0), too_small) })
}

/// SuperDex's rational fit of [`dissipation_for_restitution`]: a = (1 − e)(1 + 9e/2)/(e (1 + 8e/3)).
pub fn dissipation_for_restitution_approx(restitution: f64, speed: f64) -> Result<f64> {
    check_restitution(restitution, speed)?;
    let e = restitution;
    Ok((1.0 - e) * (1.0 + 4.5 * e) / (e * (1.0 + 8.0 * e / 3.0)) / speed)
}

/// The inverse of [`dissipation_for_restitution_approx`].
pub fn restitution_for_dissipation_approx(dissipation: f64, speed: f64) -> Result<f64> {
    let a = check_dissipation(dissipation, speed)?;
    let (p, q) = (4.5 + 8.0 * a / 3.0, a - 3.5);
    Ok(2.0 / ((q * q + 4.0 * p).sqrt() + q))
}

/// a − ln(1 + a). It is the same at touch (a = d v) and at separation (a = −e d v).
fn unspent(a: f64) -> f64 {
    if a.abs() < 1e-3 {
        return a * a * (0.5 - a * (1.0 / 3.0 - a * (0.25 - a * 0.2)));
    }
    a - a.ln_1p()
}

/// The point between zero and `high` at which `too_small` turns false.
fn bisect(mut high: f64, too_small: impl Fn(f64) -> bool) -> f64 {
    let mut low = 0.0;
    for _ in 0..100 {
        let middle = 0.5 * (low + high);
        if too_small(middle) { low = middle } else { high = middle }
    }
    high
}

fn check_speed(speed: f64) -> Result<()> {
    if !(speed > 0.0 && speed.is_finite()) {
        refuse!("the impact speed must be positive, but is {speed}");
    }
    Ok(())
}

fn check_restitution(restitution: f64, speed: f64) -> Result<()> {
    if !(restitution.is_normal() && restitution > 0.0 && restitution <= 1.0) {
        refuse!("a restitution must be above 0 and at most 1, but is {restitution}");
    }
    check_speed(speed)
}

fn check_dissipation(dissipation: f64, speed: f64) -> Result<f64> {
    if !(dissipation >= 0.0 && dissipation.is_finite()) {
        refuse!("a dissipation must be zero or positive, but is {dissipation}");
    }
    check_speed(speed).map(|()| dissipation * speed)
}
