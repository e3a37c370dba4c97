//! The engine against the definition, `network/pass.rs`, on seeded mixes of shapes and options.

use super::*;
use crate::data::Dataset;
use crate::network::{Activation, Loss, Network};
use crate::study::plain_gradient;
use crate::train::{Recipe, Start};
use ndarray::Array1;
use ndarray_rand::rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

fn digits(count: usize) -> Dataset {
    Dataset::mnist_test().unwrap().first(count).resized(13, 13).unwrap()
}

fn recipes() -> impl Iterator<Item = Recipe> {
    let mut random = SmallRng::seed_from_u64(12);
    (0..12).map(move |seed| {
        let presets =
            [Recipe::per_sample(), Recipe::per_sample().loss(Loss::SquaredError), Recipe::full_batch(), Recipe::fast()];
        let hidden: Vec<_> = (0..random.random_range(0..3)).map(|_| random.random_range(1..150)).collect();
        let activation = *[Activation::Sigmoid, Activation::Tanh, Activation::Relu].choose(&mut random).unwrap();
        let recipe = presets[seed % 4].clone().hidden(&hidden).activation(activation);
        recipe.biases(random.random()).start(Start::Symmetric).seed(seed as u64).quiet()
    })
}

#[track_caller]
fn assert_close(found: &Array1<f32>, wanted: &Array1<f32>, recipe: &Recipe) {
    let gap = (found - wanted).pow2().sum().sqrt();
    assert!(gap <= 1e-4 * wanted.pow2().sum().sqrt(), "{gap} off for {recipe:?}");
}

#[test]
fn outputs_and_gradients_are_the_definitions() {
    let data = digits(70);
    for recipe in recipes() {
        let network = recipe.network(&data).unwrap();
        for (index, row) in outputs(&network, &data, 2).unwrap().outer_iter().enumerate() {
            let input = network.input(&data.digit(index).unwrap()).unwrap();
            let wanted = network.query(&input).unwrap();
            assert_close(&row.to_owned(), &wanted, &recipe);
            assert_close(&outputs_for(&network, &input).unwrap().into(), &wanted, &recipe);
        }
        let (_, gradient) = Gradients::new(&recipe, &network, &data).unwrap().at(&network).unwrap();
        assert_close(&gradient.unrolled(), &plain_gradient(&recipe, &network, &data).unwrap().unrolled(), &recipe);
    }
}

#[test]
fn per_sample_descent_is_train_step_after_train_step() {
    let data = digits(110);
    for hidden in [&[][..], &[30], &[130], &[100, 20]] {
        let recipe = Recipe::per_sample().hidden(hidden).biases(true).epochs(1).shuffle(false).quiet();
        let start = recipe.network(&data).unwrap();
        let mut plain = start.clone();
        for digit in (0..data.len()).map(|index| data.digit(index).unwrap()) {
            let target = recipe.loss.targets(&[digit.label.unwrap()], 10, 0.0);
            plain.train_step(&plain.input(&digit).unwrap(), &target, 0.1).unwrap();
        }
        let change = |end: &Network| end.unrolled() - start.unrolled();
        assert_close(&change(&recipe.train(&data).unwrap().network), &change(&plain), &recipe);
    }
}

/// `Recipe::threads` never exceeds the cores, so this goes below it.
#[test]
fn any_number_of_threads_gives_the_same_network() {
    let data = digits(8400);
    for recipe in
        [Recipe::per_sample().hidden(&[400]), Recipe::full_batch(), Recipe::accurate().batch(4200).dropout(0.1)]
    {
        let (recipe, start) = (recipe.clone().epochs(1), recipe.network(&data).unwrap());
        let on = |threads| recipe.fit(&start, &data, threads, &mut |_, _| {}).unwrap().network;
        assert!(on(1) != start && on(1) == on(3) && on(1) == on(16), "{recipe:?}");
    }
}
