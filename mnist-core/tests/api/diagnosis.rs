//! Each fault is named on a run that has it, and healthy runs get none.

use crate::support::*;
use mnist_core::prelude::*;

#[test]
fn each_fault_is_named() {
    let (data, few) = (TRAIN.first(5000), TRAIN.first(500));
    let (book, course) = (|| Recipe::per_sample().epochs(1), || Recipe::full_batch().epochs(200));
    let mut by_label = Vec::from_iter(0..data.len());
    by_label.sort_by_key(|&index| data.labels().unwrap()[index]);
    let sorted = data.select(&by_label).unwrap();
    for (recipe, data, wanted) in [
        (course().learning_rate(30), &few, Some(Diagnosis::Diverged)),
        (book().learning_rate(10), &data, Some(Diagnosis::Saturated)),
        (book().learning_rate(5).epochs(5), &TRAIN.first(100), Some(Diagnosis::Saturated)),
        (Recipe::fast().learning_rate(10), &data, Some(Diagnosis::Saturated)),
        (book().learning_rate(1e-4), &data, Some(Diagnosis::RateTooSmall)),
        (book().learning_rate(1e-4).epochs(5), &TRAIN, Some(Diagnosis::RateTooSmall)),
        (course().learning_rate(1e-3), &few, Some(Diagnosis::RateTooSmall)),
        (book().epochs(5), &TRAIN.first(100), Some(Diagnosis::TooFewImages)),
        (
            book().learning_rate(0.3).epochs(60).validation(&TRAIN.select(&Vec::from_iter(9000..10_000)).unwrap()),
            &few,
            Some(Diagnosis::Overfitting),
        ),
        (book().hidden(&[2]), &data, Some(Diagnosis::Underfitting)),
        (book().shuffle(false), &sorted, Some(Diagnosis::SameAnswer(9))),
        (book(), &sorted, None),
        (book().hidden(&[10]).epochs(5), &data, None),
        (course(), &few, None),
        (Recipe::fast().validation(&TRAIN.select(&Vec::from_iter(9000..10_000)).unwrap()), &data, None),
    ] {
        assert_eq!(train(recipe.clone(), data).diagnosis, wanted, "{recipe:?}");
    }
}

#[test]
fn a_loss_that_is_not_finite_names_the_rate() {
    for recipe in [Recipe::per_sample(), Recipe::full_batch(), Recipe::fast()] {
        assert_refused(recipe.learning_rate(1e36).train(&TRAIN.first(500)), "learning rate 1e36");
    }
}
