//! The sensitivities of a stage that took many passes.
//!
//! Where corners take turns, each pass can magnify the derivatives of the one before. Then the last
//! pass alone is differentiated, with the derivatives x of the velocities that it expected chosen to
//! equal those of its solution: x = G x + b. That is solved by conjugate residuals, in each lane.

use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::state::State;
use crate::math::{Lanes, Scalar, Vec3};

/// Derivatives that the last pass changed by more than this share have not settled.
const NEAR: f64 = 3e-3;
const MOST_ITERATIONS: usize = 40;
/// The residual at which they stop, over the solution.
const TOLERANCE: f64 = 1e-6;

/// The derivatives of every node's velocity, for one group of paths after another.
type Changes = Vec<Vec3<Lanes>>;

pub fn changes_of(state: &State) -> Changes {
    let velocities = state.tangents.iter().flat_map(|tangent| &tangent.velocities);
    velocities.map(|velocity| velocity.tangent_lanes()).collect()
}

/// Gives a state's velocities these derivatives.
pub fn set_changes(state: &mut State, changes: &[Vec3<Lanes>]) {
    let velocities = state.tangents.iter_mut().flat_map(|tangent| &mut tangent.velocities);
    for (velocity, change) in velocities.zip(changes) {
        *velocity = Vec3::from_parts(velocity.value(), *change);
    }
}

/// For each group of paths. A spin counts as the speed that it gives the body's points.
fn dot(model: &Model, a: &Changes, b: &Changes) -> Vec<Lanes> {
    let nodes = model.bodies.last().map_or(1, |body| body.nodes.end);
    let groups = a.chunks(nodes).zip(b.chunks(nodes)).map(|(a, b)| {
        let terms = model.bodies.iter().flat_map(|body| {
            let is_spin = |node| body.kind == BodyKind::Rigid && node > body.nodes.start;
            body.nodes.clone().map(move |node| {
                a[node].dot(b[node]) * if is_spin(node) { body.thickness.powi(2) } else { 1.0 }
            })
        });
        terms.fold(Lanes::zero(), |sum, term| sum + term)
    });
    groups.collect()
}

/// Adds `term` times a factor for each group of paths.
fn add(sum: &mut Changes, factors: &[Lanes], sign: f64, term: &Changes) {
    let nodes = sum.len() / factors.len();
    for (index, (sum, term)) in sum.iter_mut().zip(term).enumerate() {
        *sum += *term * (factors[index / nodes] * sign);
    }
}

fn difference(a: &Changes, b: &Changes) -> Changes {
    a.iter().zip(b).map(|(a, b)| *a - *b).collect()
}

/// The lanes in which a residual is over this share of `x`.
fn exceeds(
    model: &Model,
    residual: &Changes,
    share: f64,
    x: &Changes,
) -> Vec<<Lanes as Scalar>::Mask> {
    let sizes = dot(model, x, x).into_iter().zip(dot(model, residual, residual));
    sizes.map(|(x, residual)| (x * (share * share)).below(residual)).collect()
}

/// Whether the derivatives of a pass's solution are about those that it expected.
pub fn is_near(model: &Model, expected: &State, solved: &State) -> bool {
    let (expected, solved) = (changes_of(expected), changes_of(solved));
    !exceeds(model, &difference(&solved, &expected), NEAR, &solved).into_iter().any(Lanes::any)
}

/// Solves x = `pass`(x) from a guess. The last call of `pass` is with the solution.
pub fn solve<E>(
    model: &Model,
    mut x: Changes,
    mut pass: impl FnMut(&Changes) -> Result<Changes, E>,
) -> Result<(), E> {
    let along = |a: &Changes, b: &Changes| {
        let products = dot(model, a, b).into_iter().zip(dot(model, b, b));
        Vec::from_iter(products.map(|(ab, bb)| ab / (bb + 1e-300)))
    };
    let mut residual = difference(&pass(&x)?, &x);
    // Each direction, and by how much it lessens the residual.
    let mut directions = Vec::<[Changes; 2]>::new();
    while directions.len() < MOST_ITERATIONS {
        let unsolved = exceeds(model, &residual, TOLERANCE, &x);
        if !unsolved.iter().copied().any(Lanes::any) {
            break;
        }
        let trial = Vec::from_iter(x.iter().zip(&residual).map(|(x, step)| *x + *step));
        let mut direction = residual.clone();
        let mut effect = difference(&residual, &difference(&pass(&trial)?, &trial));
        for [earlier, its_effect] in &directions {
            let overlap = along(&effect, its_effect);
            add(&mut direction, &overlap, -1.0, earlier);
            add(&mut effect, &overlap, -1.0, its_effect);
        }
        // A lane that is solved has only rounding left to follow.
        let lengths = along(&residual, &effect).into_iter().zip(unsolved);
        let lengths =
            Vec::from_iter(lengths.map(|(length, on)| Lanes::select(on, length, Lanes::zero())));
        add(&mut x, &lengths, 1.0, &direction);
        add(&mut residual, &lengths, -1.0, &effect);
        directions.push([direction, effect]);
    }
    pass(&x).map(drop)
}
