use super::{Curvature, Energy, Loads};
use crate::math::{Hessian, Vec3};

/// How far an energy's derivatives are from central differences, relative to their largest entry.
#[derive(Clone, Copy, Debug, Default)]
pub struct DerivativeErrors {
    /// Of the gradient, against differences of the value.
    pub gradient: f64,
    /// Of [`Curvature::Exact`], against differences of the gradient with held loads.
    pub hessian: f64,
    /// Of [`Curvature::Jacobian`], against differences of the gradient with actual loads.
    pub jacobian: f64,
}

impl DerivativeErrors {
    /// The largest of the three.
    pub fn worst(&self) -> f64 {
        self.gradient.max(self.hessian).max(self.jacobian)
    }
}

/// The largest difference between two series of numbers, over the largest number.
#[derive(Default)]
struct Mismatch {
    difference: f64,
    size: f64,
}

impl Mismatch {
    fn compare(&mut self, a: f64, b: f64) {
        let difference = (a - b).abs();
        self.difference =
            if difference.is_nan() { f64::INFINITY } else { self.difference.max(difference) };
        self.size = self.size.max(a.abs()).max(b.abs());
    }

    fn relative(&self) -> f64 {
        self.difference / self.size.clamp(f64::MIN_POSITIVE, f64::MAX)
    }
}

/// Compares an energy's derivatives at `velocities` with central differences of half-width `step`.
///
/// It takes four evaluations for each component, so it suits small cases.
pub fn check_derivatives(
    energy: &mut dyn Energy,
    velocities: &[Vec3],
    step: f64,
) -> DerivativeErrors {
    let nodes = velocities.len();
    let evaluate = |energy: &mut dyn Energy, at: &[Vec3], loads| {
        let mut gradient = vec![Vec3::zero(); nodes];
        (energy.gradient(at, loads, &mut gradient), gradient)
    };
    evaluate(energy, velocities, Loads::Actual);
    energy.refresh(1.0);
    let (_, gradient) = evaluate(energy, velocities, Loads::Actual);
    let matrices = [Curvature::Exact, Curvature::Jacobian].map(|curvature| {
        let mut matrix = Hessian::default();
        matrix.reset(nodes);
        energy.hessian(velocities, curvature, &mut matrix);
        matrix
    });

    let (mut first, mut second) = (Mismatch::default(), <[Mismatch; 2]>::default());
    let mut column = vec![Vec3::zero(); nodes];
    for (node, axis) in (0..nodes).flat_map(|node| (0..3).map(move |axis| (node, axis))) {
        let mut unit = vec![Vec3::zero(); nodes];
        unit[node][axis] = 1.0;
        for (index, loads) in [Loads::Held, Loads::Actual].into_iter().enumerate() {
            let [ahead, behind] = [step, -step].map(|shift| {
                let mut moved = velocities.to_vec();
                moved[node][axis] += shift;
                evaluate(energy, &moved, loads)
            });
            if loads == Loads::Held {
                first.compare(gradient[node][axis], (ahead.0 - behind.0) / (2.0 * step));
            }
            matrices[index].multiply(&unit, &mut column);
            for ((entry, ahead), behind) in column.iter().zip(ahead.1).zip(behind.1) {
                for i in 0..3 {
                    second[index].compare(entry[i], (ahead[i] - behind[i]) / (2.0 * step));
                }
            }
        }
    }
    DerivativeErrors {
        gradient: first.relative(),
        hessian: second[0].relative(),
        jacobian: second[1].relative(),
    }
}
