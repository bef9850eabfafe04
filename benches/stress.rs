//! Runs 10,000 random scenes, or those from one seed to another, and lists each that is not sound.
//!
//! `cargo bench --bench stress [-- FIRST END]`. With one seed alone, it prints that scene as JSON.

#[path = "../tests/suite/stress/scenes.rs"]
mod scenes;
#[path = "../tests/suite/stress/verdict.rs"]
mod verdict;

use std::time::{Duration, Instant};

use rayon::prelude::*;
use verdict::{Verdict, judge};

const PATIENCE: Duration = Duration::from_secs(60);

fn main() {
    let seeds = match Vec::from_iter(std::env::args().filter_map(|word| word.parse::<u64>().ok()))[..]
    {
        [seed] => return println!("{:#}", scenes::scene(seed)),
        [first, end] => first..end,
        _ => 0..10_000,
    };
    let verdicts = seeds.into_iter().par_bridge().map(|seed| {
        let (started, scene) = (Instant::now(), scenes::scene(seed));
        let (verdict, seconds) =
            (judge(&scene, Some(started + PATIENCE)), started.elapsed().as_secs_f64());
        if verdict != Verdict::Sound {
            println!("{seed}: {}, {seconds:.2} s: {verdict:?}", scene["contact"]["model"]);
        }
        verdict
    });
    let verdicts: Vec<_> = verdicts.collect();
    let count =
        |kind: fn(&Verdict) -> bool| verdicts.iter().filter(|verdict| kind(verdict)).count();
    let [sound, stopped, slow] = [
        count(|v| *v == Verdict::Sound),
        count(|v| matches!(v, Verdict::Stopped(_))),
        count(|v| *v == Verdict::Unfinished),
    ];
    let faulty = verdicts.len() - sound - stopped - slow;
    println!(
        "{sound} sound, {stopped} stopped with a message, {slow} unfinished after {PATIENCE:?}, {faulty} at fault"
    );
}
