//! Newton's method with a line search, inside a fixed-point loop on the held loads.
//!
//! It stops when the residual with actual loads is within the tolerance, or when its steps have
//! sunk into rounding.

use super::krylov::{add_scaled, dot};
use super::line_search::level_point;
use super::linear::{LinearSolver, Method, Unknowns};
use super::norm::Norm;
use crate::energy::{Curvature, Energy, Loads};
use crate::math::{Lanes, Scalar, Vec3};

const MOST_ITERATIONS: usize = 400;
/// A stiff contact magnifies rounding in its load, and friction passes that on to the velocities.
/// Over these iterations, the step that counts as such noise grows to this share of them.
const NOISY: [usize; 2] = [8, 50];
const NOISE: f64 = 1e-8;
/// A violation over this is no rounding.
const UNMET: f64 = 1e-2;
/// The loads are refreshed once the residual with them held has fallen by this factor.
const REFRESH_AFTER: f64 = 0.3;

/// An iteration that shrinks the residual by this factor hands its elastic Hessian on.
const KEEP_AFTER: f64 = 0.7;
/// A large mesh has its loads refreshed at every iteration up to this one, and in full up to the other.
const EAGER_UNTIL: usize = 60;
const FULL_UNTIL: usize = 10;
/// It is quicker in two half steps once its residual has not halved in this many iterations.
const PATIENCE: usize = 80;

pub struct Problem<'a, 'e> {
    pub energies: &'a mut [&'e mut dyn Energy],
    pub unknowns: Unknowns<'a>,
    pub norm: &'a Norm,
    pub method: Method,
    pub tolerance: f64,
    /// Whether the sum is convex with its loads held.
    pub convex: bool,
    /// Whether any energy has multipliers.
    pub constrained: bool,
    /// The velocity whose rounding error limits the solve, where that is more than the unknowns'.
    pub rounding_scale: f64,
}

/// The solver's workspace, kept between steps so that it allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Newton {
    /// The iterations of the last solve.
    pub iterations: usize,
    linear: LinearSolver,
    /// The gradient and value of the energies that hold no loads, which a refresh leaves alone.
    unloaded: (Vec<Vec3>, f64),
    gradient: Vec<Vec3>,
    value: f64,
    direction: Vec<Vec3>,
    start: Vec<Vec3>,
    /// Whether the last iteration did so well that the next can use the same elasticity.
    keep_mesh: bool,
    /// What the last refresh of a large mesh had to make up: the gradient with actual loads less that with held ones.
    mismatch: Vec<Vec3>,
}

#[derive(PartialEq)]
enum Progress {
    Moved,
    AtRounding,
}

impl Newton {
    /// Minimises from the guess in `v`, and tells whether it converged.
    ///
    /// The energies are left evaluated at the solution, with actual loads.
    pub fn minimise(&mut self, problem: &mut Problem, v: &mut [Vec3]) -> bool {
        (self.iterations, self.keep_mesh) = (0, false);
        self.mismatch.clear();
        self.linear.start(problem.method);
        let mut error = self.evaluate(problem, v, Loads::Actual);
        let (mut best, mut weight, mut milestone) = (error, 1.0, (error, 0));
        loop {
            while problem.method == Method::Coupled && error > problem.tolerance && error <= best {
                let Some(smaller) = self.coupled_step(problem, v, error) else { break };
                (error, best) = (smaller, smaller);
            }
            if error <= problem.tolerance {
                return true;
            }

            problem.energies.iter_mut().for_each(|energy| energy.refresh(weight));
            let first = self.iterations;
            let Some(progress) = self.minimise_held(problem, v, weight, error) else {
                return false;
            };
            let watched = problem.method == Method::Ssor && self.iterations >= FULL_UNTIL;
            if watched {
                self.start.clone_from(&self.gradient);
            }
            let previous =
                std::mem::replace(&mut error, self.evaluate_loaded(problem, v, Loads::Actual));
            best = best.min(error);
            if error < 0.5 * milestone.0 {
                milestone = (error, self.iterations);
            } else if watched && self.iterations > milestone.1 + PATIENCE {
                return false;
            }
            // A large mesh's first loads may have been held back.
            let refreshed = first > 0 || problem.method != Method::Ssor;
            if progress == Progress::AtRounding && self.iterations == first + 1 && refreshed {
                // With fully refreshed loads, no step remains that the numbers can show.
                if std::mem::replace(&mut weight, 1.0) == 1.0 {
                    // That is so too where constraints contradict each other.
                    let met = problem.energies.iter().all(|energy| energy.violation() < UNMET);
                    return error.is_finite() && met;
                }
            } else if watched {
                // Loads that drift one way need a longer stride, and loads that swing a shorter one.
                weight = if self.mismatch_swings() {
                    (weight * 0.6).max(0.1)
                } else {
                    (weight * 1.25).min(1.5)
                };
            } else if error < (1.0 - 0.1 * weight) * previous || problem.method == Method::Ssor {
                weight = (weight * 1.25).min(1.0);
            } else {
                // Refreshing in full can cycle.
                weight = (weight * 0.5).max(0.1);
            }
        }
    }

    /// Whether the mismatch of the loads points against the last one. `start` has the held gradient.
    fn mismatch_swings(&mut self) -> bool {
        add_scaled(&mut self.start, -1.0, &self.gradient);
        std::mem::swap(&mut self.start, &mut self.mismatch);
        dot(&self.start, &self.mismatch) < 0.0
    }

    /// Descends with the loads held, until they are due for a refresh.
    fn minimise_held(
        &mut self,
        problem: &mut Problem,
        v: &mut [Vec3],
        weight: f64,
        actual_error: f64,
    ) -> Option<Progress> {
        let mut error = self.evaluate_loaded(problem, v, Loads::Held);
        // A refresh of the joints' multipliers makes the residual far larger than the true one.
        let size = if problem.constrained { error.min(actual_error) } else { error };
        let goal = (REFRESH_AFTER * size).max(0.5 * weight * problem.tolerance);
        while self.iterations < MOST_ITERATIONS && error.is_finite() {
            self.iterations += 1;
            self.find_direction(problem, v, (0.5 * problem.tolerance / error).clamp(0.1, 0.3))?;
            let early =
                problem.method == Method::Ssor && self.iterations < FULL_UNTIL && error > 1e-3;
            if !early && self.direction_is_rounding(problem, v) {
                return Some(Progress::AtRounding);
            }
            let after = self.search_line(problem, v, error)?;
            (self.keep_mesh, error) = (after < KEEP_AFTER * error, after);
            if error <= goal || (problem.method == Method::Ssor && self.iterations < EAGER_UNTIL) {
                return Some(Progress::Moved);
            }
        }
        None
    }

    /// Takes a full Newton step on the true Jacobian, and keeps it if it halves the error.
    fn coupled_step(&mut self, problem: &mut Problem, v: &mut [Vec3], error: f64) -> Option<f64> {
        self.iterations += 1;
        if !self.linearise(problem, v, Curvature::Jacobian) {
            return None;
        }
        self.set_steepest_descent();
        self.linear.solve_directly(problem.unknowns, &mut self.direction);
        self.remember(v);
        add_scaled(v, 1.0, &self.direction);
        self.announce(problem, 1.0);
        let after = self.evaluate(problem, v, Loads::Actual);
        if after < 0.5 * error {
            return Some(after);
        }
        v.copy_from_slice(&self.start);
        self.evaluate(problem, v, Loads::Actual);
        None
    }

    fn find_direction(&mut self, problem: &mut Problem, v: &[Vec3], reduction: f64) -> Option<()> {
        loop {
            for curvature in [Curvature::Descent, Curvature::Convex] {
                self.set_steepest_descent();
                if self.linearise(problem, v, curvature)
                    && self.linear.solve(problem.unknowns, &mut self.direction, reduction)
                {
                    return Some(());
                }
            }
            self.linear.give_up_rough().then_some(())?;
        }
    }

    fn direction_is_rounding(&self, problem: &Problem, v: &[Vec3]) -> bool {
        let largest = |nodes: &[Vec3]| nodes.iter().fold(0.0, |most, x| x.max_abs().at_least(most));
        let rounding = 8.0 * f64::EPSILON * largest(v).max(problem.rounding_scale);
        let late = self.iterations.min(NOISY[1]).saturating_sub(NOISY[0]) as f64;
        let noise = NOISE * (late / (NOISY[1] - NOISY[0]) as f64).powi(2) * largest(v);
        largest(&self.direction) <= rounding.max(noise)
    }

    /// Minimises exact contact plus a quadratic for the rest along the direction, then backs off
    /// until the true energy agrees. Returns the new error.
    fn search_line(&mut self, problem: &mut Problem, v: &mut [Vec3], error: f64) -> Option<f64> {
        let slope = dot(&self.gradient, &self.direction);
        let mut exact = false;
        for energy in problem.energies.iter_mut() {
            exact |= energy.set_line(&self.direction);
        }
        let mut length = 1.0;
        if exact {
            let along = |length| {
                let terms = problem.energies.iter().map(|energy| energy.along(length));
                terms.fold([0.0; 2], |sum, term| [sum[0] + term[0], sum[1] + term[1]])
            };
            let smooth_slope = slope - along(0.0)[0];
            let smooth_curvature = self.linear.smooth_curvature(&self.direction);
            length = level_point(slope, |length| {
                let [first, second] = along(length);
                [first + smooth_slope + length * smooth_curvature, second + smooth_curvature]
            });
        }

        self.remember(v);
        let (value, mut tried) = (self.value, 0.0);
        for _ in 0..40 {
            add_scaled(v, length, &self.direction);
            self.announce(problem, length - std::mem::replace(&mut tried, length));
            let after = self.evaluate(problem, v, Loads::Held);
            // Near the solution the value's change drowns in rounding; the gradient still tells.
            let still_falling = || dot(&self.gradient, &self.direction) <= 0.0;
            let no_hump = problem.convex || self.value - value <= 1e-9 * value.abs();
            let lower = self.value <= value + 1e-4 * length * slope;
            if self.value.is_finite()
                && (lower || after < 0.5 * error || (no_hump && still_falling()))
            {
                return Some(after);
            }
            v.copy_from_slice(&self.start);
            length *= 0.5;
        }
        None
    }

    /// Sets the gradient and value of all energies, and returns the error.
    fn evaluate(&mut self, problem: &mut Problem, v: &[Vec3], loads: Loads) -> f64 {
        let (gradient, value) = &mut self.unloaded;
        gradient.clear();
        gradient.resize(v.len(), Vec3::zero());
        let unloaded = problem.energies.iter_mut().filter(|energy| !energy.holds_loads());
        *value = unloaded.map(|energy| energy.gradient(v, loads, gradient)).sum();
        self.evaluate_loaded(problem, v, loads)
    }

    /// As [`evaluate`](Self::evaluate), at the same velocities as last time.
    fn evaluate_loaded(&mut self, problem: &mut Problem, v: &[Vec3], loads: Loads) -> f64 {
        self.gradient.clone_from(&self.unloaded.0);
        self.value = self.unloaded.1;
        for energy in problem.energies.iter_mut().filter(|energy| energy.holds_loads()) {
            self.value += energy.gradient(v, loads, &mut self.gradient);
        }
        problem.unknowns.restrict(&mut self.gradient);
        let error = problem.norm.of(&self.gradient, v);
        if error.is_nan() {
            return f64::INFINITY;
        }
        if problem.constrained && loads == Loads::Actual {
            // It is of second order in a step that the residual is of first order in.
            let violation =
                problem.energies.iter().fold(0.0, |most, energy| energy.violation().max(most));
            return error.max((violation * problem.tolerance).sqrt());
        }
        error
    }

    /// Assembles a matrix at the last velocities evaluated, and gets ready to solve with it.
    pub fn linearise(&mut self, problem: &mut Problem, v: &[Vec3], curvature: Curvature) -> bool {
        let symmetric = curvature != Curvature::Jacobian;
        self.linear.reset(v.len(), symmetric, std::mem::take(&mut self.keep_mesh));
        if problem.constrained && !symmetric {
            problem.energies.iter_mut().for_each(|energy| energy.recentre(&mut self.gradient));
            problem.unknowns.restrict(&mut self.gradient);
        }
        for energy in problem.energies.iter_mut() {
            energy.hessian(v, curvature, &mut self.linear.matrix);
        }
        self.linear.prepare(problem.unknowns, symmetric)
    }

    /// After [`linearise`](Self::linearise), solves for a right-hand side in each lane.
    pub fn solve_lanes(
        &mut self,
        unknowns: Unknowns,
        x: &mut [Vec3<Lanes>],
        reduction: f64,
    ) -> bool {
        unknowns.restrict(x);
        self.linear.solve_lanes(unknowns, x, reduction)
    }

    fn announce(&self, problem: &mut Problem, length: f64) {
        if problem.constrained {
            problem.energies.iter_mut().for_each(|energy| energy.expect(&self.direction, length));
        }
    }

    fn set_steepest_descent(&mut self) {
        self.direction.clear();
        self.direction.extend(self.gradient.iter().map(|g| -*g));
    }

    fn remember(&mut self, v: &[Vec3]) {
        self.start.clear();
        self.start.extend_from_slice(v);
    }
}
