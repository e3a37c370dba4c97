//! Convolution stages, with all that works for dense layers.

use crate::support::*;
use mnist_core::prelude::*;

fn small() -> Recipe {
    Recipe::fast().convolution(&[4, 6]).hidden(&[16])
}

/// The gradient's file holds what PyTorch's autograd gives for the first three test digits, in the network's own shape.
#[cfg(feature = "formats")]
#[test]
fn the_definition_and_the_engine_give_pytorchs_gradient() {
    let [network, wanted] =
        ["version-2", "version-2-gradient"].map(|name| Network::load(fixture(&format!("{name}.safetensors"))).unwrap());
    let j = Recipe::fast().cost_function_for(&network, &TEST.first(3)).unwrap();
    let (cost, gradient) = j.cost_and_gradient(&j.start()).unwrap();
    assert_near(cost, 0.817871, 1e-4);
    let norm = |vector: Array1<f32>| vector.pow2().sum().sqrt();
    assert!(norm(gradient - wanted.unrolled()) < 1e-4 * norm(wanted.unrolled()));
    assert!(j.mark_gradient(&j.start(), &wanted.unrolled()).unwrap().passed());
    assert!(j.check_gradient(&j.start()).unwrap().passed());
}

#[test]
fn the_convolutional_recipes_reach_their_accuracy() {
    let quick = train(Recipe::fast().convolution(&[8, 16]).hidden(&[128]).epochs(1), &TRAIN);
    assert!(accuracy(&quick.network, &TEST) >= 0.988 && quick.diagnosis.is_none());
    assert!(accuracy(&CONVOLUTIONAL, &TEST) >= 0.994);
}

#[test]
fn every_optimiser_trains_the_filters() {
    let (data, steady) = (TRAIN.first(300), small().weight_decay(0).batch(usize::MAX).epochs(40));
    for recipe in [
        small().epochs(20).batch(32).learning_rate(0.01).dropout(0.1).distort(Distortion::none().shift(1)),
        small().epochs(20).batch(32).optimiser(Optimiser::Momentum).learning_rate(0.1),
        small().epochs(5).batch(1).optimiser(Optimiser::Descent).learning_rate(0.03).weight_decay(0),
        steady.clone().optimiser(Optimiser::Lbfgs),
        steady.optimiser(Optimiser::ConjugateGradient),
    ] {
        let run = train(recipe.clone(), &data);
        assert!(accuracy(&run.network, &data) > 0.85, "{recipe:?}");
        assert_ne!(run.network.convolutions[0], recipe.network(&data).unwrap().convolutions[0]);
    }
}

#[test]
fn sweeps_and_diagnoses_work_with_filters() {
    let data = TRAIN.first(600);
    let tuning = small().epochs(3).batch(32).quiet().sweep().learning_rate(&[1e-6, 0.01]).train(&data).unwrap();
    assert_eq!(tuning.best().unwrap().values, [0.01]);
    assert_eq!(train(small().epochs(3).learning_rate(1e-6), &data).diagnosis, Some(Diagnosis::RateTooSmall));
}

#[test]
fn the_gradient_check_passes_with_every_activation() {
    for activation in [Activation::Relu, Activation::Tanh, Activation::Sigmoid] {
        let j = small().filter_size(3).activation(activation).lambda(1).cost_function(&TRAIN.first(4)).unwrap();
        assert!(j.check_gradient(&j.start()).unwrap().passed(), "{activation:?}");
    }
}

#[test]
fn a_transposed_network_reads_transposed_images() {
    let data = TEST.first(20).resized(21, 26).unwrap();
    let network = small().straighten(false).filter_size(4).network(&data).unwrap();
    let outputs = |network: &Network, data: &Dataset| network.predict_all(data).unwrap().outputs().clone();
    let gaps = outputs(&network, &data) - outputs(&network.transposed().unwrap(), &data.transposed());
    assert!(gaps.iter().all(|gap| gap.abs() < 1e-5));
}

#[test]
fn a_shape_that_does_not_fit_is_refused_with_its_sizes() {
    let data = TRAIN.first(10);
    assert_refused(small().convolution(&[4, 4, 4]).train(&data), "stage 3 does not fit: from 28×28 images it gets 4×4");
    assert_refused(small().filter_size(8).train(&data), "from 2 to 7");
    assert_refused(small().convolution(&[0]).train(&data), "0 filters");
    let mut network = small().network(&data).unwrap();
    network.convolutions.pop();
    assert_refused(network.score(&data), "4 maps of 12×12");
}
