//! The engine against the definition, `network/pass.rs`, on seeded mixes of shapes and options.

use super::*;
use crate::data::{Dataset, Digit};
use crate::network::{Activation, Loss, Network};
use crate::study::plain_gradient;
use crate::train::{Optimiser, Recipe, Schedule, Start};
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

fn assert_is_the_definition(recipe: &Recipe, data: &Dataset) {
    let network = recipe.network(data).unwrap();
    assert_eq!(model::Model::new(&network).to_network(), network);
    for (row, digit) in outputs(&network, data, 2).unwrap().outer_iter().zip(data) {
        let input = network.input(&digit).unwrap();
        let wanted = network.query(&input).unwrap();
        assert_close(&row.to_owned(), &wanted, recipe);
        assert_close(&outputs_for(&network, &input).unwrap().into(), &wanted, recipe);
    }
    let mut gradients = Gradients::new(recipe, &network, data).unwrap();
    // The second time shows anything left over from the first.
    let [_, (_, found)] = [(); 2].map(|()| gradients.at(&network).unwrap());
    let wanted = plain_gradient(recipe, &network, data).unwrap();
    assert_close(&found.unrolled(), &wanted.unrolled(), recipe);
    for (found, wanted) in found.convolutions.iter().zip(&wanted.convolutions) {
        assert_close(&found.weights.flatten().to_owned(), &wanted.weights.flatten().to_owned(), recipe);
        assert_close(&found.bias, &wanted.bias, recipe);
    }
}

#[test]
fn outputs_and_gradients_are_the_definitions() {
    let data = digits(70);
    recipes().for_each(|recipe| assert_is_the_definition(&recipe, &data));
}

/// Seeded shapes, with every filter size.
fn convolutional_recipes() -> impl Iterator<Item = (Recipe, (usize, usize))> {
    let mut random = SmallRng::seed_from_u64(14);
    recipes().chain(recipes()).enumerate().map(move |(index, recipe)| {
        let (size, stages) = (2 + index % 6, random.random_range(1..if index % 6 < 2 { 4 } else { 3 }));
        let filters: Vec<_> = (0..stages).map(|_| *[1, 3, 8, 13, 16, 24, 35].choose(&mut random).unwrap()).collect();
        let least = (0..stages).fold(1, |side, _| 2 * side + size - 1);
        let [height, width] = [(); 2].map(|()| least + random.random_range(0..9));
        (recipe.convolution(&filters).filter_size(size), (height, width))
    })
}

#[test]
fn convolutions_are_the_definitions() {
    // Later stages of 5×5 have a form of their own, and a large batch keeps its gradient in another way.
    let staged = |filters: &[usize]| Recipe::fast().convolution(filters).filter_size(5).hidden(&[70]);
    let chosen = [
        (staged(&[3, 35]), (28, 36), 3),
        (staged(&[24, 13]), (21, 20), 300),
        (staged(&[16, 32, 5]), (36, 39), 2),
        (staged(&[2]), (8, 9), 4200),
    ];
    let seeded = convolutional_recipes().enumerate().map(|(index, (recipe, size))| (recipe, size, 1 + index % 11));
    for (recipe, (height, width), count) in seeded.chain(chosen) {
        // A pool whose sums are equal but for rounding has no one winner, so the ink is given a grain.
        let mut random = SmallRng::seed_from_u64(0);
        let data = Dataset::mnist_test().unwrap().first(count).resized(height, width).unwrap();
        let data = data
            .map(|digit| Digit { pixels: digit.pixels.mapv(|ink| ink * random.random_range(0.5..1.0)), ..digit })
            .unwrap();
        assert_is_the_definition(&recipe, &data);
    }
}

/// The instruction set is chosen once in a process, so each needs its own.
#[test]
fn convolutions_are_the_definitions_on_the_lower_instruction_sets() {
    for level in if cfg!(target_arch = "x86_64") { &["baseline", "avx2"][..] } else { &[] } {
        let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
        tests.args(["--exact", "engine::tests::convolutions_are_the_definitions"]).env("MNIST_CORE_SIMD", level);
        let report = String::from_utf8(tests.output().unwrap().stdout).unwrap();
        assert!(report.contains(" 1 passed"), "{level}: {report}");
    }
}

#[test]
fn per_sample_descent_is_train_step_after_train_step() {
    let (sparse, dense) = (digits(110), digits(110).inverted());
    for (hidden, data) in
        [(&[][..], &sparse), (&[30], &sparse), (&[130], &sparse), (&[100, 20], &sparse), (&[30], &dense)]
    {
        let recipe = Recipe::per_sample().hidden(hidden).biases(true).epochs(1).shuffle(false).quiet();
        let start = recipe.network(data).unwrap();
        let mut plain = start.clone();
        for digit in (0..data.len()).map(|index| data.digit(index).unwrap()) {
            let target = recipe.loss.targets(&[digit.label.unwrap()], 10, 0.0);
            plain.train_step(&plain.input(&digit).unwrap(), &target, 0.1).unwrap();
        }
        let change = |end: &Network| end.unrolled() - start.unrolled();
        assert_close(&change(&recipe.train(data).unwrap().network), &change(&plain), &recipe);
    }
}

/// Mini-batches find the first layer's gradient in a way of their own. One step of descent shows it.
#[test]
fn a_mini_batchs_step_is_the_definitions() {
    let all = Dataset::mnist_test().unwrap();
    for (index, recipe) in recipes().enumerate() {
        let (batch, side) = ([2, 31, 50, 192, 257, 700, 2100, 4200][index % 8], [28, 9, 17, 16][index % 4]);
        let data = all.first(batch).resized(side, side).unwrap();
        let data = if index % 5 < 2 { data.inverted() } else { data };
        let recipe = recipe.optimiser(Optimiser::Descent).schedule(Schedule::Constant).weight_decay(0).learning_rate(1);
        let start = recipe.network(&data).unwrap();
        // A dropout too small to silence anything keeps the batch from being prepared once for all steps.
        let end = recipe.clone().batch(batch).dropout(1e-12).epochs(1).resume(&start, &data).unwrap().network;
        let wanted = plain_gradient(&recipe, &start, &data).unwrap();
        assert_close(&(start.unrolled() - end.unrolled()), &wanted.unrolled(), &recipe);
    }
}

/// `Recipe::threads` never exceeds the cores, so this goes below it.
#[test]
fn any_number_of_threads_gives_the_same_network() {
    let data = digits(8400);
    for recipe in [
        Recipe::per_sample().hidden(&[400]),
        Recipe::full_batch(),
        Recipe::accurate().batch(4200).dropout(0.1),
        Recipe::accurate().dropout(0.1),
        Recipe::convolutional().convolution(&[5]).batch(200).dropout(0.1),
    ] {
        let (recipe, start) = (recipe.clone().epochs(1), recipe.network(&data).unwrap());
        let on = |threads| recipe.fit(&start, &data, threads, &mut |_, _| {}).unwrap().network;
        assert!(on(1) != start && on(1) == on(3) && on(1) == on(16), "{recipe:?}");
    }
}
