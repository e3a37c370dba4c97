//! Sweeps.

use crate::support::*;
use mnist_core::prelude::*;

#[test]
fn a_sweep_equals_its_runs_made_one_by_one() {
    let (data, recipe) = (TRAIN.first(1200), Recipe::per_sample().epochs(1).seed(5).quiet());
    let tuning = recipe.sweep().hidden(&[20, 40]).learning_rate(&[0.001, 0.2, 1e36]).seeds(2).train(&data).unwrap();
    let (fitted, held_back) = data.split(5.0 / 6.0).unwrap();
    assert_eq!(tuning.trials.len(), 6);
    for trial in &tuning.trials {
        let alone = |seed| {
            recipe.clone().hidden(&[trial.values[0] as usize]).learning_rate(trial.values[1]).seed(seed).train(&fitted)
        };
        let wanted: Vec<_> =
            [5, 6].into_iter().filter_map(|seed| Some(accuracy(&alone(seed).ok()?.network, &held_back))).collect();
        assert_eq!((&trial.accuracies, trial.diverged), (&wanted, trial.values[1] > 1.0));
    }
    let best = tuning.best().unwrap();
    assert!(best.values[1] == 0.2 && tuning.trials.iter().all(|trial| trial.accuracy() <= best.accuracy()));
    assert_eq!(accuracy(&best.recipe.train(&fitted).unwrap().network, &held_back), best.accuracies[0]);
}

#[test]
fn a_mistake_in_a_sweep_is_an_error_and_not_a_marked_cell() {
    let (data, sweep) = (TRAIN.first(60), || Recipe::per_sample().sweep());
    assert_refused(sweep().train(&data), "varies 0 settings");
    assert_refused(sweep().hidden(&[1]).epochs(&[1]).lambda(&[1.0]).train(&data), "varies 3 settings");
    assert_refused(sweep().hidden(&[]).train(&data), "0 runs");
    assert_refused(sweep().hidden(&[10, 0]).train(&data), "0 nodes");
    assert_refused(sweep().learning_rate(&[f64::NAN]).train(&data), "NaN");
    assert_refused(sweep().learning_rate(&[1e36]).train(&data).unwrap().best(), "diverging");
}

#[test]
fn a_split_loses_and_repeats_nothing() {
    let numbered: Vec<_> = (0..200).map(|label| Digit { pixels: Array2::zeros((1, 1)), label: Some(label) }).collect();
    let (large, small) = Dataset::from_digits(&numbered).unwrap().split(0.8).unwrap();
    let mut labels = [large.labels().unwrap(), small.labels().unwrap()].concat();
    assert!(large.len() == 160 && !labels.is_sorted() && small.classes() == 200);
    labels.sort_unstable();
    assert_eq!(labels, Vec::from_iter(0..200));
}
