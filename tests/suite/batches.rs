//! Many runs at once.

use std::sync::atomic::{AtomicUsize, Ordering};

use osculate::batch::{Axis, Batch, Case, Sweep};
use osculate::{BodyState, Error};

use crate::common::*;

#[test]
fn start_states_share_one_model_and_come_back_in_order() {
    let (scene, block) = on_floor(1.0, [1e6, 1.0, 0.5], cube(0.0));
    let (batch, mut distances) = (Batch::new(&scene).unwrap(), Vec::new());
    let (first, speed) =
        (batch.simulate(&Case::new()).unwrap(), |case: usize| 1.0 + 0.1 * case as f64);
    let cases = (0..20).map(|case| {
        Case::new().start(
            block,
            BodyState { velocity: [speed(case), 0.0, 0.0].into(), ..first.body(block) },
        )
    });
    let work = |_, mut simulation: osculate::Simulation| {
        assert!(std::sync::Arc::ptr_eq(simulation.model(), first.model()));
        simulation.run().map(|()| simulation.max_displacement(block))
    };
    batch
        .run(cases, work, |_, distance| distance.map(|distance| distances.push(distance)))
        .unwrap();
    assert_eq!(distances.len(), 20);
    distances
        .iter()
        .enumerate()
        .for_each(|(case, distance)| close(*distance, speed(case).powi(2) / G, 5e-3));
}

#[test]
fn an_endless_batch_can_be_stopped_and_keeps_all_that_was_finished() {
    let (scene, done, mut collected) =
        (on_floor(0.0, [1e6, 1.0, 0.5], cube(0.0)).0, AtomicUsize::new(0), 0);
    let batch = Batch::new(&scene).unwrap().until(|| done.load(Ordering::Relaxed) >= 1000);
    let work = |_, _| Ok(done.fetch_add(1, Ordering::Relaxed));
    let outcome = batch
        .run(std::iter::repeat_with(Case::new), work, |_, result| result.map(|_| collected += 1));
    assert_eq!((outcome, collected), (Err(Error::Interrupted), done.load(Ordering::Relaxed)));
}

#[test]
fn a_sweep_has_every_combination() {
    let axes = ["a.k=1e2..1e4:3:log", "b.v=[1, 2],fast", "c.f=0.1..0.5:3"]
        .map(|text| text.parse::<Axis>().unwrap());
    let sweep = Sweep::new(axes.clone()).unwrap();
    assert_eq!(sweep.count(), 18);
    assert_eq!(
        [sweep.values(7), sweep.values(17)],
        [["1000", "[1, 2]", "0.3"], ["10000", "fast", "0.5"]]
    );
    refusal(Sweep::new([axes[0].clone(), axes[0].clone()]), &["varied twice"]);
    refusal(Sweep::new(["a.k=0..1:9999999999".parse().unwrap()]), &["limit"]);
    refusal("a.k=0..1:3:log".parse::<Axis>(), &["one sign"]);
}
