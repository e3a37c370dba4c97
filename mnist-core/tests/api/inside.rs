//! Looking inside a network.

use crate::support::*;
use mnist_core::prelude::*;

#[test]
fn evidence_is_ink_times_the_slope_of_the_labels_lead() {
    let (network, digit) =
        (train(Recipe::per_sample().hidden(&[20]), &TRAIN.first(500)).network, TEST.digit(0).unwrap());
    let lead = |digit: &Digit| {
        let sums = network.layers[1].weights.dot(&network.activations(digit).unwrap()[0]);
        sums[7] - sums.mean().unwrap()
    };
    for (place, &found) in network.evidence(&digit, 7).unwrap().indexed_iter() {
        let [mut more, mut less] = [digit.clone(), digit.clone()];
        (more.pixels[place], less.pixels[place]) = (digit.pixels[place] * 1.05, digit.pixels[place] * 0.95);
        assert!((found - (lead(&more) - lead(&less)) / 0.1).abs() < 1e-3, "at {place:?}");
    }
    assert_refused(network.evidence(&digit, 10), "no label 10");
}

#[test]
fn the_back_query_undoes_the_sigmoid_and_the_weights() {
    let mut network = Network::new(&[4, 2]).unwrap();
    network.layers[0].weights = array![[1.0, 0.0, 0.5, 0.0], [0.0, 1.0, 0.0, 0.0]];
    let wanted = array![[0.99, 0.01], [0.745, 0.5]];
    assert!((network.imagine(0).unwrap().pixels - wanted).iter().all(|gap| gap.abs() < 1e-5));
}
