//! Numbers as people read them.

use crate::math::Vec3;

/// A number to six significant digits, without trailing zeros.
pub fn rounded(value: f64) -> String {
    to_digits(value, 6)
}

pub fn to_digits(value: f64, digits: usize) -> String {
    let short: f64 = format!("{value:.0$e}", digits - 1).parse().unwrap_or(value);
    if short == 0.0 || (1e-4..1e6).contains(&short.abs()) {
        format!("{}", short + 0.0)
    } else {
        format!("{short:e}")
    }
}

pub fn point_text(point: Vec3) -> String {
    format!("({})", point.to_array().map(rounded).join(", "))
}
