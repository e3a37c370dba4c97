//! Distortions and straightening, measured by the ink's moments.

use crate::support::*;
use mnist_core::prelude::*;

/// Mass, centre down and across, spread down and across, and slant.
fn moments(digit: &Digit) -> [f64; 6] {
    let sum = |of: &dyn Fn(f64, f64) -> f64| {
        digit.pixels.indexed_iter().map(|((y, x), &ink)| f64::from(ink) * of(y as f64, x as f64)).sum::<f64>()
    };
    let mass = sum(&|_, _| 1.0);
    let (down, across) = (sum(&|y, _| y) / mass, sum(&|_, x| x) / mass);
    let (tall, wide) = (sum(&|y, _| (y - down).powi(2)), sum(&|_, x| (x - across).powi(2)));
    [mass, down, across, (tall / mass).sqrt(), (wide / mass).sqrt(), sum(&|y, x| (y - down) * (x - across)) / tall]
}

fn bar(rows: std::ops::Range<usize>) -> Digit {
    Digit {
        pixels: Array2::from_shape_fn((28, 28), |(y, x)| f32::from(rows.contains(&y) && (13..15).contains(&x))),
        label: Some(0),
    }
}

#[test]
fn each_distortion_spans_its_stated_range() {
    let (none, plain) = (Distortion::none(), moments(&bar(4..24)));
    for (distortion, moment, low, high) in [
        (none.rotation(20), 5, -0.36, 0.36),
        (none.shift(3), 1, 10.5, 16.5),
        (none.shift(3), 2, 10.5, 16.5),
        (none.scale(0.2), 3, 0.8 * plain[3], 1.2 * plain[3]),
        (none.thickness(0.5), 0, 20.0, 62.0),
    ] {
        let values: Vec<_> = digits(&distortion.examples(&bar(4..24), 400).unwrap())
            .iter()
            .map(|digit| moments(digit)[moment])
            .collect();
        assert_near(values.iter().copied().fold(f64::MAX, f64::min), low, 0.04);
        assert_near(values.iter().copied().fold(f64::MIN, f64::max), high, 0.04);
    }
}

#[test]
fn the_elastic_field_is_as_strong_as_simards() {
    // On a ramp, a pixel's change is its displacement. Uniform noise blurred with σ = 4 spreads by 1 / (√3 × 2√π σ).
    let ramp = Digit { pixels: Array2::from_shape_fn((28, 28), |(_, x)| x as f32 / 28.0), label: None };
    let bent = digits(&Distortion::none().elastic(30).examples(&ramp, 2000).unwrap());
    let moved = Array1::from_iter(bent.iter().map(|digit| digit.pixels[[14, 14]] * 28.0 - 14.0));
    assert_near(moved.std(0.0), 30.0 / (3.0 * std::f64::consts::PI).sqrt() / 8.0, 0.06);
}

#[test]
fn straightened_digits_are_upright_and_centred() {
    for digit in digits(&TEST.first(100).straightened()) {
        let [_, down, across, _, _, slant] = moments(&digit);
        assert!(
            (down - 13.5).abs() < 0.1 && (across - 13.5).abs() < 0.1 && slant.abs() < 0.03,
            "{down} {across} {slant}"
        );
    }
    let blank = Dataset::from_digits(&[bar(0..0)]).unwrap();
    assert_same(&blank.straightened(), &blank);
}

#[test]
fn rotated_copies_are_the_image_turned_both_ways() {
    let recipe = Recipe::full_batch().hidden(&[]).epochs(1).lambda(0);
    let upright = Digit { label: Some(1), ..bar(4..24) };
    let lying = Digit { pixels: upright.pixels.t().to_owned(), ..upright.clone() };
    let found =
        train(recipe.clone().rotated_copies(90), &Dataset::from_digits(std::slice::from_ref(&upright)).unwrap())
            .network;
    let wanted = train(recipe, &Dataset::from_digits(&[upright, lying.clone(), lying]).unwrap()).network;
    assert!((found.unrolled() - wanted.unrolled()).iter().all(|gap| gap.abs() < 1e-5));
}

#[test]
fn distortions_are_new_in_each_epoch() {
    let run = train(Recipe::accurate().learning_rate(0).shuffle(false).epochs(3), &TRAIN.first(300));
    assert!(run.history.points.len() == 3 && run.history.points.windows(2).all(|pair| pair[0].loss != pair[1].loss));
}
