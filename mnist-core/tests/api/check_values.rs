//! Values from the two tutorials' own programs, run in float64 under NumPy and Octave.

use crate::support::*;
use mnist_core::prelude::*;

/// The agreed start: parameters numbered node by node, each node's bias first.
fn numbered(recipe: &Recipe) -> Network {
    let (mut network, mut k) = (recipe.network(&TRAIN).unwrap(), -1_i64);
    let mut next = || {
        k += 1;
        (0.2 * (((31 * k * k + 7919 * k + 17) % 10007) as f64 / 10007.0 - 0.5)) as f32
    };
    for layer in &mut network.layers {
        for node in 0..layer.nodes() {
            layer.bias.iter_mut().for_each(|bias| bias[node] = next());
            layer.weights.row_mut(node).map_inplace(|weight| *weight = next());
        }
    }
    network
}

fn norm<'a>(values: impl IntoIterator<Item = &'a f32>) -> f64 {
    values.into_iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt()
}

#[test]
fn the_books_network() {
    for (hidden, rate, images, epochs, wanted, right) in [
        (200, 0.1, 100, 1, [22.899242, 2.817055, 0.204713], 4917),
        (100, 0.3, 1000, 2, [29.575873, 9.350794, 0.998504], 8173),
        (200, 0.1, 60_000, 1, [53.753323, 16.958781, 0.992472], 9555),
        (200, 0.1, 60_000, 5, [82.350820, 28.662236, 0.994626], 9730),
    ] {
        let recipe = Recipe::per_sample().hidden(&[hidden]).learning_rate(rate).epochs(epochs).shuffle(false).quiet();
        let network = recipe.resume(&numbered(&recipe), &TRAIN.first(images)).unwrap().network;
        let seventh = network.predict(&TEST.digit(0).unwrap()).unwrap().outputs[7];
        for (found, wanted) in
            [norm(&network.layers[0].weights), norm(&network.layers[1].weights), seventh.into()].into_iter().zip(wanted)
        {
            assert_near(found, wanted, if epochs == 5 { 1e-3 } else { 1e-4 });
        }
        assert!(network.score(&TEST).unwrap().right().abs_diff(right) <= 5);
    }
}

#[test]
fn single_steps_give_the_same_values() {
    let mut network = numbered(&Recipe::per_sample());
    for digit in digits(&TRAIN.first(100)) {
        let target: Vec<_> = (0..10).map(|class| if digit.label == Some(class) { 0.99 } else { 0.01 }).collect();
        network.train_step(&network.input(&digit).unwrap(), &target, 0.1).unwrap();
    }
    assert_near(norm(&network.layers[0].weights), 22.899242, 1e-4);
    assert_near(norm(&network.layers[1].weights), 2.817055, 1e-4);
}

#[test]
fn the_courses_network() {
    let data = TRAIN.first(500);
    for (hidden, costs, slopes, after) in [
        (&[30][..], [6.664162, 6.742762], [3.553614, 3.553563], [2.097447, 10.676147]),
        (&[30, 30], [7.310565, 7.392202], [3.836792, 3.836954], [3.312582, 8.827510]),
    ] {
        let recipe = Recipe::full_batch().hidden(hidden).epochs(100).quiet();
        let start = numbered(&recipe);
        for lambda in 0..2 {
            let j = recipe.clone().lambda(lambda as f64).cost_function(&data).unwrap();
            let (cost, gradient) = j.cost_and_gradient(&start.unrolled()).unwrap();
            assert_near(cost, costs[lambda], 1e-5);
            assert_near(norm(&gradient), slopes[lambda], 1e-5);
        }
        let run = recipe.resume(&start, &data).unwrap();
        assert_near(run.history.final_loss().unwrap(), after[0], 1e-4);
        assert_near(norm(&run.network.unrolled()), after[1], 1e-4);
        assert_eq!(run.history.points.len(), 100);
        assert_near(run.history.points[0].change_percent, 100.0 * (run.history.points[0].loss / costs[1] - 1.0), 1e-4);
    }
}

#[test]
fn parameters_unroll_in_matlabs_order() {
    let mut network = Network::new(&[2, 2, 1]).unwrap();
    network.layers = vec![
        Layer { weights: array![[3.0, 5.0], [4.0, 6.0]], bias: Some(array![1.0, 2.0]) },
        Layer { weights: array![[8.0, 9.0]], bias: Some(array![7.0]) },
    ];
    assert_eq!(network.unrolled(), Array1::range(1.0, 10.0, 1.0));
    assert_eq!(network.with_unrolled(&network.unrolled()).unwrap(), network);
}

#[test]
fn csv_files_are_the_tutorials_byte_for_byte() {
    let scratch = Scratch::new();
    for (data, sum) in [(&*TRAIN, "5b49cf1b57fb9d6102b559d59d99df7c"), (&*TEST, "c807df8d6d804ab2647fc15c3d40f543")] {
        data.save(scratch.path("all.csv")).unwrap();
        assert_eq!(format!("{:x}", md5::compute(std::fs::read(scratch.path("all.csv")).unwrap())), sum);
    }
    assert_same(&Dataset::load(scratch.path("all.csv")).unwrap(), &TEST);
    let committed = |name| Dataset::load(fixture("../../../data").join(name)).unwrap();
    assert_same(&committed("mnist_train_100.csv"), &TRAIN.first(100));
    assert_same(&committed("mnist_test_10.csv"), &TEST.first(10));
}
