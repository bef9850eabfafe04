//! A few hundred of the random scenes of `benches/stress.rs`.

mod scenes;
mod verdict;

use rayon::prelude::*;
use verdict::{Verdict, judge};

#[test]
fn random_scenes_run_to_their_end_and_gain_no_energy() {
    let verdicts = (0..200_u32)
        .into_par_iter()
        .with_max_len(1)
        .map(|seed| (seed, judge(&scenes::scene(seed.into()), None)));
    let unsound: Vec<_> = verdicts.filter(|(_, verdict)| *verdict != Verdict::Sound).collect();
    assert_eq!(unsound, []);
}

#[test]
fn a_spinning_grain_that_falls_many_times_its_size_in_a_step_lands() {
    for seed in [1753, 5378, 6553] {
        assert_eq!(judge(&scenes::scene(seed), None), Verdict::Sound, "{seed}");
    }
}
