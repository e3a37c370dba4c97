//! The gradient check, and the optimisers that rely on the gradient.

use crate::support::*;
use mnist_core::prelude::*;

fn check(recipe: Recipe) -> GradientCheck {
    let j = recipe.cost_function(&TRAIN.first(12).resized(10, 10).unwrap()).unwrap();
    j.check_gradient(&j.start()).unwrap()
}

#[test]
fn every_true_gradient_passes() {
    for activation in [Activation::Sigmoid, Activation::Tanh, Activation::Relu] {
        for recipe in [
            Recipe::per_sample().loss(Loss::SquaredError),
            Recipe::full_batch(),
            Recipe::fast(),
            Recipe::fast().label_smoothing(0).loss(Loss::SquaredError),
        ] {
            for hidden in [&[][..], &[9], &[20, 7]] {
                let recipe = recipe.clone().activation(activation).hidden(hidden).start(Start::Symmetric);
                let result = check(recipe.clone());
                assert!(result.passed() && result.layers.len() == hidden.len() + 1, "{recipe:?}: {result:?}");
            }
        }
    }
}

#[test]
fn the_books_rule_is_no_gradient_in_the_hidden_layer() {
    let passed: Vec<_> = check(Recipe::per_sample().hidden(&[9])).layers.iter().map(|layer| layer.passed()).collect();
    assert_eq!(passed, [false, true]);
}

#[test]
fn one_wrong_number_in_a_learners_gradient_is_found() {
    let j = Recipe::full_batch().cost_function(&TRAIN.first(5)).unwrap();
    let gradient = j.cost_and_gradient(&j.start()).unwrap().1;
    assert!(j.mark_gradient(&j.start(), &gradient).unwrap().passed());
    for wrong in [0.01, f32::NAN] {
        let mut gradient = gradient.clone();
        gradient[12_345] += wrong;
        let result = j.mark_gradient(&j.start(), &gradient).unwrap();
        assert!(!result.layers[0].passed() && result.layers[1].passed());
    }
}

#[test]
fn line_searches_match_ten_thousand_descent_steps_in_four_hundred_evaluations() {
    let data = TRAIN.first(5000);
    let descent = train(Recipe::full_batch(), &data);
    assert!(descent.diagnosis.is_none());
    assert_near(accuracy(&descent.network, &TEST), 0.9295, 0.01);
    for optimiser in [Optimiser::ConjugateGradient, Optimiser::Lbfgs] {
        let points = train(Recipe::full_batch().optimiser(optimiser).epochs(300), &data).history.points;
        assert!(points.windows(2).all(|pair| pair[1].loss < pair[0].loss));
        let there = points.iter().find(|point| Some(point.loss) <= descent.history.final_loss()).unwrap();
        println!(
            "{optimiser:?}: {} evaluations; descent scores {}",
            there.evaluations,
            accuracy(&descent.network, &TEST)
        );
        assert!(there.evaluations <= 400, "{optimiser:?} took {}", there.evaluations);
    }
}

#[test]
fn a_line_search_stops_at_the_minimum() {
    let (data, recipe) = (TRAIN.first(30).resized(4, 4).unwrap(), Recipe::full_batch().hidden(&[]));
    for optimiser in [Optimiser::ConjugateGradient, Optimiser::Lbfgs] {
        let run = train(recipe.clone().optimiser(optimiser), &data);
        let (cost, gradient) = recipe.cost_function(&data).unwrap().cost_and_gradient(&run.network.unrolled()).unwrap();
        assert!(run.history.points.len() < 1000 && gradient.iter().all(|slope| slope.abs() < 2e-3));
        assert_eq!(Some(cost), run.history.final_loss());
    }
}
