//! Everyday work with a data set.

use crate::support::*;
use mnist_core::prelude::*;

const NAMES: [&str; 10] = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];

#[test]
fn arrays_counts_and_means_agree_with_plain_loops() {
    let data = TEST.first(300);
    assert_same(&Dataset::from_arrays(&data.images(), data.labels().unwrap()).unwrap(), &data);
    assert_refused(Dataset::from_arrays(&data.images(), &[1]), "300×784, but there are 1 labels");
    // As published with MNIST.
    assert_eq!(TEST.class_counts(), [980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009]);
    let pair = data.only(&[8, 3]).unwrap();
    assert_eq!(digits(&pair), data.iter().filter(|digit| matches!(digit.label, Some(3 | 8))).collect::<Vec<_>>());
    let (means, eights) = (pair.class_means().unwrap(), data.only(&[8]).unwrap().images());
    assert_eq!(means.labels(), Some(&[3, 8][..]));
    assert!((&means.images().row(1) - eights.mean_axis(Axis(0)).unwrap()).iter().all(|gap| gap.abs() < 1e-5));
    assert_refused(data.only(&[11]), "no image has the label 11");
    assert!(data.only(&[3]).unwrap().to_string().contains(", 1 class;"));
}

#[test]
fn shuffles_and_folds_lose_no_image() {
    let data =
        Dataset::from_arrays(&Array2::from_shape_fn((23, 1), |(row, _)| row as f32), &Vec::from_iter(0..23)).unwrap();
    let sorted = |data: &Dataset| {
        assert!(data.iter().all(|digit| Some(digit.pixels[[0, 0]] as u8) == digit.label));
        data.class_counts()
    };
    assert!(sorted(&data.shuffled(1)) == [1; 23] && data.shuffled(1).labels() != data.shuffled(2).labels());
    let mut all_held_back = data.first(0);
    for (train, held_back) in data.folds(5).unwrap() {
        assert!(sorted(&train.join(&held_back).unwrap()) == [1; 23] && (4..=5).contains(&held_back.len()));
        all_held_back = all_held_back.join(&held_back).unwrap();
    }
    assert_eq!(sorted(&all_held_back), [1; 23]);
    assert_refused(data.folds(24), "2 to 23");
    assert_refused(data.join(&TEST), ".resized(1, 1)");
}

#[test]
fn classes_are_matched_by_name() {
    let (data, test) = (TRAIN.first(2000).named(&NAMES).unwrap(), TEST.first(500));
    let reversed = test.map(|digit| Digit { label: digit.label.map(|label| 9 - label), ..digit }).unwrap();
    let reversed = reversed.named(&NAMES.into_iter().rev().collect::<Vec<_>>()).unwrap();
    let run = train(Recipe::fast().validation(&reversed), &data);
    let right = accuracy(&run.network, &test);
    assert!(right > 0.9 && accuracy(&run.network, &reversed) == right);
    assert_eq!(run.history.points.last().unwrap().validation_accuracy, Some(right));
    assert_eq!(data.first(0).join(&reversed).unwrap().labels(), test.labels());
    assert_eq!(run.network.predict(&test.digit(0).unwrap()).unwrap().name(), "seven");

    let others = test.only(&[0, 1]).unwrap().named(&["zero", "stick"]).unwrap();
    assert_refused(run.network.score(&others), "\"stick\"");
    assert_refused(test.named(&["a", "b"]), "2 names, but the labels run from 0 to 9");
    assert_refused(others.named(&["a", "a"]), "two classes");
}

#[test]
fn precision_and_recall_count_answers_and_labels() {
    let data = Dataset::from_arrays(&array![[1.0], [1.0], [1.0], [-1.0]], &[0, 0, 1, 1]).unwrap();
    let mut network = Network::new(&[1, 3]).unwrap();
    network.layers[0].weights = array![[1.0], [-1.0], [0.0]];
    let score = network.score(&data).unwrap();
    assert_eq!((&score.precision()[..2], &score.recall()[..2]), (&[2.0 / 3.0, 1.0][..], &[1.0, 0.5][..]));
    assert!(score.precision()[2].is_nan() && score.recall()[2].is_nan());
}

#[test]
fn a_part_that_lacks_classes_is_diagnosed() {
    let data = TEST.first(3000);
    let mut order = Vec::from_iter(0..data.len());
    order.sort_by_key(|&index| data.labels().unwrap()[index]);
    let sorted = data.select(&order).unwrap();
    assert_eq!(train(Recipe::fast(), &sorted.first(800)).diagnosis, Some(Diagnosis::MissingClasses(7)));
    assert_eq!(train(Recipe::fast(), &sorted.only(&[3, 8]).unwrap()).diagnosis, None);
}

#[test]
fn presets_straighten_and_distort_only_handwriting() {
    let data = TRAIN.first(200);
    let scramble = |digit: Digit| {
        let pixels =
            Array2::from_shape_fn((28, 28), |(y, x)| digit.pixels[[(y * 11 + x * 5) % 28, (y * 9 + x * 16) % 28]]);
        Digit { pixels, ..digit }
    };
    let solid = |digit: Digit| Digit {
        pixels: Array2::from_shape_fn((28, 28), |(y, x)| f32::from(y > 4 && x > digit.label.unwrap().into())),
        ..digit
    };
    let used = |recipe: Recipe, data: &Dataset| {
        let run = train(recipe.epochs(1), data);
        assert_eq!(run.recipe.straighten, run.network.preparation.straighten);
        (
            run.recipe.straighten,
            run.recipe.distortion != Distortion::none(),
            format!("{:?}", run.recipe).contains("not handwriting"),
        )
    };
    assert_eq!(used(Recipe::accurate(), &data), (true, true, false));
    for other in [data.map(scramble).unwrap(), data.map(solid).unwrap()] {
        assert_eq!(used(Recipe::accurate(), &other), (false, false, true));
        assert_eq!(used(Recipe::accurate().straighten(true), &other), (true, false, true));
        assert_eq!(
            used(Recipe::fast().straighten(true).distort(Distortion::none().shift(1)), &other),
            (true, true, false)
        );
    }
}
