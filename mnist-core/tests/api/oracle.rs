//! Training against a plain float64 version of the same maths, over seeded mixes of the options that shape a step.

use crate::support::*;
use mnist_core::prelude::*;
use ndarray_rand::rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

#[derive(Debug)]
struct Options {
    activation: Activation,
    softmax: bool,
    loss: Loss,
    smoothing: f64,
    optimiser: Optimiser,
    schedule: Schedule,
    batch: usize,
    lambda: f64,
    decay: f64,
    rate: f64,
}

const EPOCHS: usize = 2;

/// A layer's weights, then its biases as one column.
type Parameters = Vec<[Array2<f64>; 2]>;

fn gradient(parameters: &Parameters, digit: &Digit, options: &Options) -> Parameters {
    let mut a = vec![digit.pixels.flatten().mapv(|pixel| 0.01 + 0.99 * f64::from(pixel)).insert_axis(Axis(1))];
    let last = parameters.len() - 1;
    let kind = |l| if l == last { Activation::Sigmoid } else { options.activation };
    for (l, [weights, bias]) in parameters.iter().enumerate() {
        let z = weights.dot(&a[l]) + bias;
        a.push(match kind(l) {
            _ if l == last && options.softmax => z.exp() / z.exp().sum(),
            Activation::Tanh => z.mapv(f64::tanh),
            Activation::Relu => z.mapv(|z| z.max(0.0)),
            _ => 1.0 / (1.0 + (-z).exp()),
        });
    }
    let (low, high) = if options.loss == Loss::CrossEntropy {
        (options.smoothing / 10.0, 1.0 - 0.9 * options.smoothing)
    } else {
        (0.01, 0.99)
    };
    let mut error = &a[last + 1]
        - Array2::from_shape_fn((10, 1), |(class, _)| if digit.label == Some(class as u8) { high } else { low });
    let mut gradient = Vec::new();
    for l in (0..=last).rev() {
        let slope = a[l + 1].mapv(|a| match kind(l) {
            _ if l == last && options.loss == Loss::CrossEntropy => 1.0,
            Activation::Tanh => 1.0 - a * a,
            Activation::Relu => f64::from(a > 0.0),
            _ => a * (1.0 - a),
        });
        let delta = &error * slope;
        error = parameters[l][0].t().dot(if options.loss == Loss::BookRule { &error } else { &delta });
        gradient.insert(0, [delta.dot(&a[l].t()), delta]);
    }
    gradient
}

fn descend(mut parameters: Parameters, biases: bool, data: &[Digit], options: &Options) -> Parameters {
    let zeros: Parameters = parameters.iter().map(|layer| layer.clone().map(|values| values * 0.0)).collect();
    let (mut means, mut squares) = (zeros.clone(), zeros.clone());
    let batches: Vec<_> = (0..EPOCHS).flat_map(|_| data.chunks(options.batch)).collect();
    for (step, batch) in batches.iter().enumerate() {
        let done = (step as f64 + 0.5) / batches.len() as f64;
        let rate = options.rate
            * if options.schedule == Schedule::Constant { 1.0 } else { (10.0 * done).min((1.0 - done) / 0.9) };
        let gradients: Vec<_> = batch.iter().map(|digit| gradient(&parameters, digit, options)).collect();
        for (l, part) in (0..parameters.len()).flat_map(|l| (0..=usize::from(biases)).map(move |part| (l, part))) {
            let (w, m, v, is_weight) =
                (&mut parameters[l][part], &mut means[l][part], &mut squares[l][part], f64::from(part == 0));
            let total = gradients.iter().fold(zeros[l][part].clone(), |total, gradient| total + &gradient[l][part]);
            let g = total / batch.len() as f64 + is_weight * options.lambda / data.len() as f64 * &*w;
            let direction = match options.optimiser {
                Optimiser::Momentum => {
                    *m = 0.9 * &*m + g;
                    m.clone()
                }
                Optimiser::AdamW => {
                    (*m, *v) = (0.9 * &*m + 0.1 * &g, 0.99 * &*v + 0.01 * g.pow2());
                    let unbiased = |mean: &Array2<f64>, beta: f64| mean / (1.0 - beta.powi(step as i32 + 1));
                    unbiased(m, 0.9) / (unbiased(v, 0.99).sqrt() + 1e-8)
                }
                _ => g,
            };
            *w = &*w * (1.0 - is_weight * rate * options.decay) - rate * direction;
        }
    }
    parameters
}

fn parameters(network: &Network) -> Parameters {
    let bias = |layer: &Layer| layer.bias.clone().unwrap_or(Array1::zeros(layer.nodes())).insert_axis(Axis(1));
    network.layers.iter().map(|layer| [layer.weights.mapv(f64::from), bias(layer).mapv(f64::from)]).collect()
}

#[test]
fn every_mix_of_options_trains_as_the_oracle_does() {
    let (data, rng) = (TRAIN.first(110).resized(17, 17).unwrap(), &mut SmallRng::seed_from_u64(3));
    for _ in 0..60 {
        let loss = *[Loss::BookRule, Loss::SquaredError, Loss::CrossEntropy, Loss::CrossEntropy].choose(rng).unwrap();
        let optimiser =
            *[Optimiser::Descent, Optimiser::Descent, Optimiser::Momentum, Optimiser::AdamW].choose(rng).unwrap();
        let options = Options {
            activation: *[Activation::Sigmoid, Activation::Tanh, Activation::Relu].choose(rng).unwrap(),
            softmax: loss == Loss::CrossEntropy && rng.random(),
            loss,
            smoothing: if loss == Loss::CrossEntropy && rng.random() { 0.2 } else { 0.0 },
            optimiser,
            schedule: *[Schedule::Constant, Schedule::WarmUpAndDecay].choose(rng).unwrap(),
            batch: *[1, 1, 7, 40, 1000].choose(rng).unwrap(),
            lambda: *[0.0, 3.0].choose(rng).unwrap(),
            decay: *[0.0, 0.1].choose(rng).unwrap(),
            rate: if optimiser == Optimiser::Descent { 0.03 } else { 0.002 },
        };
        let hidden: Vec<_> = (0..rng.random_range(0..3)).map(|_| rng.random_range(1..120)).collect();
        let recipe = if options.softmax { Recipe::per_sample().softmax() } else { Recipe::per_sample().loss(loss) };
        let recipe = recipe.hidden(&hidden).activation(options.activation).biases(rng.random()).start(Start::Symmetric);
        let recipe =
            recipe.optimiser(optimiser).schedule(options.schedule).batch(options.batch).learning_rate(options.rate);
        let recipe = recipe.label_smoothing(options.smoothing).lambda(options.lambda).weight_decay(options.decay);
        let recipe = recipe.epochs(EPOCHS).shuffle(false);

        let start = recipe.network(&data).unwrap();
        let wanted = descend(parameters(&start), start.layers[0].bias.is_some(), &digits(&data), &options);
        let found = parameters(&train(recipe, &data).network);
        let distance = |a: &Parameters, b: &Parameters| {
            a.iter().flatten().zip(b.iter().flatten()).map(|(a, b)| (a - b).pow2().sum()).sum::<f64>().sqrt()
        };
        let (error, travelled) = (distance(&found, &wanted), distance(&parameters(&start), &wanted));
        assert!(error < 2e-3 * travelled, "{error} off after {travelled}: {hidden:?} {options:?}");
    }
}

#[test]
fn dropout_silences_whole_nodes_and_makes_the_rest_louder() {
    let (data, recipe) =
        (TRAIN.first(1), Recipe::fast().hidden(&[400]).activation(Activation::Sigmoid).straighten(false));
    let recipe = recipe
        .optimiser(Optimiser::Descent)
        .schedule(Schedule::Constant)
        .weight_decay(0)
        .label_smoothing(0)
        .learning_rate(0.01)
        .epochs(1);
    let (start, digit) = (recipe.network(&data).unwrap(), data.digit(0).unwrap());
    let end = train(recipe.clone().dropout(0.25), &data).network;

    // A step with dropout is a plain step of the network whose silenced nodes have no outgoing weights.
    let volumes = (&end.layers[1].weights - &start.layers[1].weights)
        .map_axis(Axis(0), |moved| f32::from(moved.iter().any(|&moved| moved != 0.0)) / 0.75);
    assert_near(volumes.sum(), 400.0, 0.1);
    let mut thinned = start.clone();
    thinned.layers[1].weights *= &volumes;
    let plain = recipe.quiet().resume(&thinned, &data).unwrap().network;
    assert!((&plain.layers[0].weights - &end.layers[0].weights).iter().all(|gap| gap.abs() < 1e-8));

    // Once trained, every node speaks, at its plain volume.
    let hidden = end.layers[0].weights.dot(&digit.pixels.flatten()) + end.layers[0].bias.as_ref().unwrap();
    let sums = end.layers[1].weights.dot(&(1.0 / (1.0 + (-hidden).exp()))) + end.layers[1].bias.as_ref().unwrap();
    let found = end.predict_all(&data).unwrap().outputs().row(0).to_owned();
    assert!((found - sums.exp() / sums.exp().sum()).iter().all(|gap| gap.abs() < 1e-5));
}

#[test]
fn starting_weights_have_their_stated_spread() {
    let uniform = |limit: f64| limit / 3_f64.sqrt();
    for (start, wanted) in [
        (Start::Book, [0.1, 0.1]),
        (Start::Symmetric, [884.0, 110.0].map(|nodes: f64| uniform((6.0 / nodes).sqrt()))),
        (Start::FanIn, [1.0 / 28.0, 0.1].map(uniform)),
        (Start::He, [784.0, 100.0].map(|inputs: f64| (2.0 / inputs).sqrt())),
    ] {
        for (layer, wanted) in
            Recipe::fast().hidden(&[100]).start(start).network(&TEST).unwrap().layers.iter().zip(wanted)
        {
            assert_near(layer.weights.pow2().mean().unwrap().sqrt(), wanted, 0.07);
            assert!(f64::from(layer.weights.mean().unwrap().abs()) < 0.1 * wanted);
        }
    }
}
