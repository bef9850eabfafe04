//! A user's energy, given by its value alone and differentiated by num-dual.

use std::fmt::Debug;
use std::sync::Arc;

use num_dual::{DualSVec64, HyperDual64};

use super::{Curvature, DualEnergy, Energy, Loads};
use crate::math::{Attachment, Dual, Hessian, Mat3, Real, TANGENTS, Vec3};

/// A potential energy of a few points, written once over any [`Real`].
///
/// Its forces, its Hessian and the sensitivities to its parameters all follow from the value.
/// Attach it with [`Scene::add_energy`](crate::Scene::add_energy).
///
/// ```
/// use osculate::{Potential, Real, Vec3};
///
/// /// A spring between two points; its parameters are a stiffness and a rest length.
/// struct Spring;
///
/// impl Potential for Spring {
///     fn value<T: Real>(&self, points: &[Vec3<T>], parameters: &[T]) -> T {
///         let stretch = (points[1] - points[0]).norm() - parameters[1];
///         parameters[0] * stretch * stretch * 0.5
///     }
/// }
/// ```
pub trait Potential: Send + Sync + 'static {
    /// The energy in joules, with the points in the world frame.
    fn value<T: Real>(&self, points: &[Vec3<T>], parameters: &[T]) -> T;
}

type Slope<T> = num_dual::Dual<T>;
type Tangents = DualSVec64<TANGENTS>;

/// A [`Potential`] at the scalars that its derivatives need, which makes it object-safe.
pub trait AnyPotential: Send + Sync {
    fn slope(&self, points: &[Vec3<Slope<f64>>], parameters: &[Slope<f64>]) -> Slope<f64>;
    fn dual_slope(
        &self,
        points: &[Vec3<Slope<Tangents>>],
        parameters: &[Slope<Tangents>],
    ) -> Slope<Tangents>;
    fn bend(&self, points: &[Vec3<HyperDual64>], parameters: &[HyperDual64]) -> HyperDual64;
}

impl<P: Potential> AnyPotential for P {
    fn slope(&self, points: &[Vec3<Slope<f64>>], parameters: &[Slope<f64>]) -> Slope<f64> {
        self.value(points, parameters)
    }
    fn dual_slope(
        &self,
        points: &[Vec3<Slope<Tangents>>],
        parameters: &[Slope<Tangents>],
    ) -> Slope<Tangents> {
        self.value(points, parameters)
    }
    fn bend(&self, points: &[Vec3<HyperDual64>], parameters: &[HyperDual64]) -> HyperDual64 {
        self.value(points, parameters)
    }
}

impl Debug for dyn AnyPotential {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Potential")
    }
}

/// The users' energies of one island.
#[derive(Clone, Debug)]
pub struct Potentials<T = f64> {
    pub step: f64,
    pub terms: Vec<Term<T>>,
}

#[derive(Clone, Debug)]
pub struct Term<T> {
    potential: Arc<dyn AnyPotential>,
    parameters: Vec<T>,
    /// Each point is at this position plus h times its attachment's velocity.
    points: Vec<(Vec3<T>, Attachment<T>)>,
}

impl<T: Real> Potentials<T> {
    pub fn add(
        &mut self,
        potential: &Arc<dyn AnyPotential>,
        parameters: &[T],
        points: Vec<(Vec3<T>, Attachment<T>)>,
    ) {
        self.terms.push(Term {
            potential: Arc::clone(potential),
            parameters: parameters.to_vec(),
            points,
        });
    }

    fn add_gradient<U: Copy + From<T> + Into<T>>(
        &self,
        velocities: &[Vec3<T>],
        gradient: &mut [Vec3<T>],
        slope: impl Fn(&dyn AnyPotential, &[Vec3<Slope<U>>], &[Slope<U>]) -> Slope<U>,
    ) -> f64 {
        let mut total = 0.0;
        for term in &self.terms {
            let constant = |re: T| Slope { re: re.into(), eps: T::zero().into() };
            let (mut points, parameters) = term.inputs(velocities, self.step, constant);
            let mut value = 0.0;
            for (index, (_, attachment)) in term.points.iter().enumerate() {
                let by_position = Vec3::from_fn(|axis| {
                    points[index][axis].eps = T::of(1.0).into();
                    let result = slope(&*term.potential, &points, &parameters);
                    points[index][axis].eps = T::zero().into();
                    value = Into::<T>::into(result.re).value();
                    Into::<T>::into(result.eps)
                });
                attachment.push(by_position.scaled(self.step), gradient);
            }
            total += value;
        }
        total
    }
}

impl<T: Real> Term<T> {
    fn inputs<U>(
        &self,
        velocities: &[Vec3<T>],
        step: f64,
        lift: impl Fn(T) -> U,
    ) -> (Vec<Vec3<U>>, Vec<U>) {
        let moved =
            self.points.iter().map(|(base, on)| *base + on.velocity(velocities).scaled(step));
        (
            moved.map(|x| x.map(&lift)).collect(),
            self.parameters.iter().copied().map(&lift).collect(),
        )
    }
}

impl Energy for Potentials {
    fn gradient(&mut self, velocities: &[Vec3], _: Loads, gradient: &mut [Vec3]) -> f64 {
        self.add_gradient(velocities, gradient, |potential, x, p| potential.slope(x, p))
    }

    fn hessian(&mut self, velocities: &[Vec3], curvature: Curvature, hessian: &mut Hessian) {
        for term in &self.terms {
            let (mut points, parameters) = term.inputs(velocities, self.step, HyperDual64::from_re);
            let size = 3 * points.len();
            let mut matrix = nalgebra::DMatrix::zeros(size, size);
            for (i, j) in (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                (points[i / 3][i % 3].eps1, points[j / 3][j % 3].eps2) = (self.step, self.step);
                matrix[(i, j)] = term.potential.bend(&points, &parameters).eps1eps2;
                matrix[(j, i)] = matrix[(i, j)];
                (points[i / 3][i % 3].eps1, points[j / 3][j % 3].eps2) = (0.0, 0.0);
            }
            if curvature == Curvature::Convex && matrix.iter().all(|x| x.is_finite()) {
                let mut eigen = matrix.symmetric_eigen();
                eigen.eigenvalues.apply(|x| *x = x.max(0.0));
                matrix = eigen.recompose();
            }
            for (a, (_, first)) in term.points.iter().enumerate() {
                for (b, (_, second)) in term.points.iter().enumerate() {
                    let block =
                        Mat3([0, 1, 2].map(|i| Vec3::from_fn(|j| matrix[(3 * a + i, 3 * b + j)])));
                    first.blocks(
                        second,
                        &block,
                        &mut |row, column, block| match row.cmp(&column) {
                            std::cmp::Ordering::Equal => hessian.add_diagonal(row as usize, block),
                            std::cmp::Ordering::Less => {
                                hessian.add_coupling(row as usize, column as usize, block)
                            }
                            std::cmp::Ordering::Greater => {}
                        },
                    );
                }
            }
        }
    }
}

impl DualEnergy for Potentials<Dual> {
    fn dual_gradient(&mut self, velocities: &[Vec3<Dual>], gradient: &mut [Vec3<Dual>]) {
        self.add_gradient(velocities, gradient, |potential, x, p| potential.dual_slope(x, p));
    }
}
