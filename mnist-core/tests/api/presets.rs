//! What the presets promise.

use crate::support::*;
use mnist_core::prelude::*;

#[test]
fn the_presets_reach_their_accuracy() {
    for (run, least) in [(train(Recipe::per_sample(), &TRAIN), 0.972), (train(Recipe::fast(), &TRAIN), 0.98)] {
        assert!(accuracy(&run.network, &TEST) >= least && run.diagnosis.is_none(), "{run:?}");
    }
    assert!(accuracy(&ACCURATE, &TEST) >= 0.99);
}

#[test]
fn the_seed_decides_the_result_and_the_threads_do_not() {
    let data = TRAIN.first(2100);
    for recipe in [
        Recipe::per_sample(),
        Recipe::full_batch(),
        Recipe::accurate().dropout(0.1),
        Recipe::full_batch().optimiser(Optimiser::Lbfgs),
    ] {
        let with = |threads, seed| train(recipe.clone().epochs(2).threads(threads).seed(seed), &data).network;
        assert!(with(1, 7) == with(2, 7) && with(1, 7) != with(1, 8), "{recipe:?}");
    }
}

#[test]
fn the_presets_suit_other_data() {
    // 26 classes: ten digits, eight of them on their side, and eight upside down.
    let letters = |data: &Dataset| {
        let letter = |(index, Digit { pixels, label }): (usize, Digit)| match (index % 3, label.unwrap()) {
            (1, label @ 2..) => Digit { pixels: pixels.reversed_axes(), label: Some(label + 8) },
            (2, label @ 2..) => Digit { pixels: pixels.slice(s![..;-1, ..]).to_owned(), label: Some(label + 16) },
            _ => Digit { pixels, label },
        };
        Dataset::from_digits(&digits(data).into_iter().enumerate().map(letter).collect::<Vec<_>>()).unwrap()
    };
    let (some, test) = (TRAIN.first(2000), TEST.first(1000));
    for (data, test, least) in [
        (TRAIN.first(100), test.clone(), 0.72),
        (some.resized(8, 8).unwrap(), test.resized(8, 8).unwrap(), 0.88),
        (some.resized(20, 20).unwrap(), test.resized(20, 20).unwrap(), 0.92),
        (letters(&some), letters(&test), 0.7),
    ] {
        for recipe in [Recipe::fast(), Recipe::accurate()] {
            let network = train(recipe, &data).network;
            assert_eq!(network.sizes().last(), Some(&data.classes()));
            assert!(accuracy(&network, &test) > least, "{data:?}: {}", accuracy(&network, &test));
        }
    }
}

#[test]
fn early_stopping_keeps_the_best_network() {
    let (data, held_back) = TRAIN.first(1200).split(0.25).unwrap();
    let recipe = Recipe::fast()
        .schedule(Schedule::Constant)
        .label_smoothing(0)
        .learning_rate(0.01)
        .epochs(200)
        .validation(&held_back);
    let run = train(recipe.clone().early_stopping(4), &data);
    let losses: Vec<_> = run.history.points.iter().filter_map(|point| point.validation_loss).collect();
    let best = (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap();
    assert_eq!(losses.len(), best + 1 + 4);
    assert_eq!(run.network, train(recipe.epochs(best + 1), &data).network);
    assert_eq!(run.history.points[best].validation_accuracy, Some(accuracy(&run.network, &held_back)));
}

#[test]
fn a_score_agrees_with_single_predictions() {
    let (test, score) = (TEST.first(700), ACCURATE.score(&TEST.first(700)).unwrap());
    let mut confusion = Array2::zeros((10, 10));
    for (index, digit) in digits(&test).iter().enumerate() {
        let prediction = ACCURATE.predict(digit).unwrap();
        assert!((&prediction.outputs - &score.predictions().outputs().row(index)).iter().all(|gap| gap.abs() < 1e-5));
        confusion[[digit.label.unwrap().into(), prediction.label.into()]] += 1;
    }
    assert_eq!((score.confusion(), score.right()), (confusion.clone(), confusion.diag().sum()));
    let sureness =
        |&index: &usize| score.predictions().outputs().row(index).fold(0.0, |most: f32, &output| most.max(output));
    assert!(score.mistakes().iter().rev().map(sureness).is_sorted() && score.mistakes().len() == 700 - score.right());
    // Wilson's interval for 10 right of 10 runs from 0.7225 to 1.
    assert_near(ACCURATE.score(&TEST.select(&[0; 10]).unwrap()).unwrap().margin(), 0.1388, 1e-3);
}

#[test]
fn a_resumed_run_reports_the_networks_own_settings() {
    let data = TRAIN.first(50);
    let book = train(Recipe::per_sample().hidden(&[7]), &data).network;
    let used = Recipe::fast().epochs(1).quiet().resume(&book, &data).unwrap().recipe;
    assert_eq!((used.hidden, used.activation, used.output), (vec![7], Activation::Sigmoid, Activation::Sigmoid));
    assert_eq!((used.biases, used.straighten, used.paper, used.optimiser), (false, false, 0.01, Optimiser::AdamW));
}
