//! Wrong settings and shapes get an error that names the value.

use crate::support::*;
use mnist_core::prelude::*;

#[test]
fn bad_settings_are_named() {
    let recipe = Recipe::per_sample;
    for (recipe, words) in [
        (recipe().hidden(&[0]), "784-0-10 has 0 nodes"),
        (recipe().hidden(&[usize::MAX, usize::MAX]), "too large for memory"),
        (recipe().hidden(&[10_000, 10_000]), "784-10000-10000-10"),
        (recipe().learning_rate(f64::NAN), "learning rate is NaN"),
        (recipe().learning_rate(-0.5), "learning rate is -0.5"),
        (recipe().lambda(f64::INFINITY), "lambda is inf"),
        (recipe().batch(0), "batch is 0"),
        (recipe().threads(0), "threads is 0"),
        (recipe().epochs(usize::MAX), "epochs are too many"),
        (recipe().dropout(1), "dropout is 1"),
        (recipe().label_smoothing(0.1), "needs cross-entropy"),
        (recipe().early_stopping(3), ".validation"),
        (recipe().optimiser(Optimiser::Lbfgs), "full_batch"),
        (recipe().distort(Distortion::none().scale(2)), "scale is 2"),
        (recipe().validation(&TEST.first(5).resized(8, 8).unwrap()), "in the validation data, the images are 8×8"),
    ] {
        assert_refused(recipe.train(&TRAIN.first(20)), words);
    }
}

#[test]
fn mismatched_data_is_named() {
    let (network, digit) = (Network::new(&[784, 5, 10]).unwrap(), TEST.digit(0).unwrap());
    let with_label = |label| Dataset::from_digits(&[Digit { label, ..digit.clone() }]).unwrap();
    for (data, words) in [
        (TEST.first(0), "0 images"),
        (with_label(None), "no labels"),
        (with_label(Some(25)), "labels run up to 25"),
        (TEST.first(3).resized(20, 20).unwrap(), "20×20, but the network reads 28×28"),
    ] {
        assert_refused(network.score(&data), words);
        assert_refused(Recipe::per_sample().resume(&network, &data), words);
    }
    assert_eq!(network.predict_all(&with_label(None)).unwrap().labels().len(), 1);
    assert_refused(ACCURATE.score(&TEST.first(3).resized(14, 56).unwrap()), "14×56");
    assert_refused(TEST.digit(10_000), "no digit 10000");
    assert_refused(TEST.split(f64::NAN), "NaN");
    assert_refused(network.query(&[0.0; 3]), "3 values");
    assert_refused(network.clone().train_step(&[0.0; 784], &[f32::NAN; 10], 0.1), "target 0 is NaN");
}

#[test]
fn a_network_edited_by_hand_is_checked() {
    type Change = fn(&mut Network);
    let changes: [(Change, &str); 4] = [
        (|network| network.layers.clear(), "0 layers"),
        (|network| network.layers[1].weights = Array2::zeros((5, 10)), "(to × from)"),
        (|network| network.layers[0].bias = Some(Array1::zeros(4)), "4 biases"),
        (|network| network.layers[1].weights[[0, 0]] = f32::NAN, "NaN"),
    ];
    for (change, words) in changes {
        let mut network = Network::new(&[784, 5, 10]).unwrap();
        change(&mut network);
        assert_refused(network.score(&TEST.first(3)), words);
        assert_refused(network.predict(&TEST.digit(0).unwrap()), words);
        assert_refused(Recipe::fast().resume(&network, &TEST.first(3)), words);
    }
}

#[test]
fn weights_work_in_any_memory_order() {
    let (recipe, data) = (Recipe::full_batch().epochs(3).quiet(), TRAIN.first(50));
    let plain = recipe.network(&data).unwrap();
    let mut odd = plain.clone();
    for layer in &mut odd.layers {
        layer.weights = layer.weights.t().as_standard_layout().into_owned().reversed_axes();
        layer.bias =
            layer.bias.as_ref().map(|bias| Array1::from_iter(bias.iter().rev().copied()).slice_move(s![..;-1]));
    }
    assert_eq!(recipe.resume(&odd, &data).unwrap().network, recipe.resume(&plain, &data).unwrap().network);
    let [odd, plain] = [odd, plain]
        .map(|mut network| network.train_step(&[0.5; 784], &[0.5; 10], 0.1).map(|()| network.unrolled()).unwrap());
    assert!((odd - plain).iter().all(|gap| gap.abs() < 1e-6));
}

#[test]
fn errors_have_a_kind_and_keep_their_source() {
    let (scratch, data) = (Scratch::new(), TRAIN.first(20));
    let cut_short = &gzip(&[b'1'; 999])[..20];
    for (error, kind, has_source) in [
        (Dataset::load("missing.csv").unwrap_err(), ErrorKind::NotFound, true),
        (load(cut_short).unwrap_err(), ErrorKind::BadFile, true),
        (load("1,2,3,4,5\n1,2\n").unwrap_err(), ErrorKind::BadFile, false),
        (data.save(scratch.file("plain", "").join("a.csv")).unwrap_err(), ErrorKind::Io, true),
        (Recipe::fast().batch(0).train(&data).unwrap_err(), ErrorKind::BadSetting, false),
        (Network::new(&[64, 10]).unwrap().score(&data).unwrap_err(), ErrorKind::BadData, false),
        (Recipe::fast().learning_rate(1e36).train(&data).unwrap_err(), ErrorKind::Diverged, false),
    ] {
        assert_eq!((error.kind(), std::error::Error::source(&error).is_some()), (kind, has_source), "{error}");
    }
}
