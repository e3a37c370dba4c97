//! The learner's own activations, losses, targets and sweeps, the journal, and the exercises.

use crate::support::*;
use mnist_core::prelude::*;

fn leaky(slope_below: f32) -> Activation {
    Activation::custom("leaky", |z| z.max(0.1 * z), move |z| if z > 0.0 { 1.0 } else { slope_below })
}

fn gap(one: &Network, other: &Network) -> f32 {
    ((one.unrolled() - other.unrolled()).pow2().sum() / other.unrolled().pow2().sum()).sqrt()
}

#[test]
fn an_activation_or_loss_of_ones_own_trains_as_the_built_in_one_does() {
    let data = TRAIN.first(130);
    let tanh = Activation::custom("tanh", f32::tanh, |z| 1.0 - z.tanh().powi(2));
    let entropy =
        Loss::custom("entropy", |o, t| -t * o.ln() - (1.0 - t) * (1.0 - o).ln(), |o, t| (o - t) / (o * (1.0 - o)));
    let course = || Recipe::full_batch().epochs(2);
    for recipe in
        [course().batch(1).hidden(&[100, 9]).learning_rate(0.02), course(), course().batch(20).convolution(&[3, 5])]
    {
        let own = train(recipe.clone().activation(tanh).loss(entropy), &data);
        let usual = train(recipe.activation(Activation::Tanh), &data);
        assert!(gap(&own.network, &usual.network) < 1e-3, "{own:?}");
        assert_near(own.history.final_loss().unwrap(), usual.history.final_loss().unwrap(), 1e-3);
    }
}

#[test]
fn the_gradient_check_marks_a_wrong_slope_and_no_right_one() {
    let passes = |recipe: Recipe| {
        let j = recipe.cost_function(&TRAIN.first(30)).unwrap();
        j.check_gradient(&j.start()).unwrap().passed()
    };
    let sine = |slope: fn(f32) -> f32| Recipe::fast().activation(Activation::custom("sine", f32::sin, slope));
    let log = |factor: f32| Recipe::fast().loss(Loss::custom("log", |o, t| -t * o.ln(), move |o, t| -factor * t / o));
    let with_filters = |slope| Recipe::fast().convolution(&[2]).hidden(&[5]).activation(leaky(slope));
    assert!(
        [Recipe::fast(), Recipe::fast().activation(leaky(0.1)), sine(f32::cos), log(1.0), with_filters(0.1)]
            .into_iter()
            .all(passes)
    );
    assert!(
        ![Recipe::fast().activation(leaky(0.11)), sine(|_| 1.0), log(1.01), with_filters(0.0)].into_iter().any(passes)
    );
}

#[cfg(feature = "formats")]
#[test]
fn saving_says_why_an_activation_of_ones_own_cannot_be() {
    let (scratch, recipe) = (Scratch::new(), Recipe::fast().activation(leaky(0.1)));
    for name in ["a.safetensors", "a.onnx"] {
        assert_refused(recipe.network(&TEST).unwrap().save(scratch.path(name)), "\"leaky\" is your own code");
    }
    let linear = Recipe::fast().output(Activation::Linear).network(&TEST).unwrap();
    linear.save(scratch.path("a.safetensors")).unwrap();
    assert_eq!(Network::load(scratch.path("a.safetensors")).unwrap(), linear);
}

#[test]
fn targets_that_stand_for_the_labels_train_the_same_network() {
    let data = TRAIN.first(300);
    let one_hot =
        Array2::from_shape_fn((300, 10), |(row, class)| f32::from(usize::from(data.labels().unwrap()[row]) == class));
    for recipe in
        [Recipe::full_batch(), Recipe::fast().label_smoothing(0).straighten(true), Recipe::full_batch().batch(1)]
    {
        let recipe = recipe.epochs(2).quiet();
        assert_eq!(recipe.train_to(&data, &one_hot).unwrap().network, recipe.train(&data).unwrap().network);
    }
}

#[test]
fn a_regression_needs_no_labels_and_gets_outputs_that_reach_its_targets() {
    let data = TRAIN.first(2000).map(|digit| Digit { label: None, ..digit }).unwrap();
    let ink = data.images().sum_axis(Axis(1)).insert_axis(Axis(1)) / 10.0;
    let run = Recipe::fast().learning_rate(0.005).quiet().train_to(&data, &ink).unwrap();
    assert_eq!(
        (run.recipe.output, run.recipe.loss, run.recipe.straighten),
        (Activation::Linear, Loss::SquaredError, false)
    );
    assert!((run.network.outputs(&data).unwrap() - &ink).pow2().mean().unwrap() < 0.02 * ink.var(0.0));
    assert!(run.history.points[0].accuracy.is_nan() && run.diagnosis.is_none());
    assert_refused(run.recipe.train(&data), "no labels");

    assert_refused(Recipe::fast().train_to(&data.first(5), &ink), "2000×1, but there are 5");
    assert_refused(Recipe::fast().train_to(&data, &(ink / 0.0)), "finite");
}

#[test]
fn the_slope_at_each_pixel_is_the_measured_one() {
    let (data, mut digit) = (TRAIN.first(300), TEST.digit(3).unwrap());
    // On even paper a pool's sums would tie, and there would be no one slope.
    digit.pixels += &Array2::from_shape_fn((28, 28), |(y, x)| 0.1 + 0.1 * ((y * y + 7 * x * x) as f32).sin());
    let smooth = || Recipe::fast().activation(Activation::Tanh).epochs(3);
    for recipe in [Recipe::per_sample(), smooth(), smooth().convolution(&[3]).hidden(&[])] {
        let network = train(recipe, &data).network;
        let slopes = network.input_gradient(&digit, 5).unwrap();
        // Ink on one side moves the centre and the slant too.
        for direction in [
            &slopes / slopes.pow2().sum().sqrt(),
            Array2::from_shape_fn((28, 28), |(y, x)| 0.1 * f32::from(y < 9 && x < 9)),
        ] {
            let output = |by: f32| {
                network.predict(&Digit { pixels: &digit.pixels + by * &direction, label: None }).unwrap().outputs[5]
            };
            assert_near((&slopes * &direction).sum(), f64::from(output(0.005) - output(-0.005)) / 0.01, 0.05);
        }
    }
}

#[test]
fn each_layers_outputs_and_gradient_are_those_of_single_images() {
    let data = TRAIN.first(16);
    for recipe in [Recipe::full_batch().hidden(&[70, 8]), Recipe::full_batch().convolution(&[3, 4])] {
        let run = train(recipe.clone().epochs(11), &data);
        for (all, one) in run
            .network
            .layer_outputs(&data)
            .unwrap()
            .iter()
            .zip(run.network.activations(&data.digit(9).unwrap()).unwrap())
        {
            assert!((&all.row(9) - one).iter().all(|gap| gap.abs() < 1e-5));
        }
        let j = recipe.lambda(0).cost_function_for(&run.network, &data).unwrap();
        let gradient = j.network(&j.cost_and_gradient(&j.start()).unwrap().1).unwrap();
        let stages = gradient.convolutions.iter().map(|stage| stage.weights.pow2().sum());
        let squares: Vec<_> = stages.chain(gradient.layers.iter().map(|layer| layer.weights.pow2().sum())).collect();
        let (epoch, sizes) = run.history.gradients.last().unwrap();
        assert_eq!((*epoch, sizes.len()), (11.0, squares.len()));
        sizes.iter().zip(squares).for_each(|(size, square)| assert_near(*size, square.sqrt().into(), 1e-4));
    }
}

#[test]
fn any_outputs_can_be_scored() {
    let (test, outputs) = (TEST.first(300), ACCURATE.outputs(&TEST.first(300)).unwrap());
    assert_eq!(
        Score::from_outputs(&outputs.ln(), &test).unwrap().confusion(),
        ACCURATE.score(&test).unwrap().confusion()
    );
    assert_refused(Score::from_outputs(&outputs.t().to_owned(), &test), "10×300");
    assert_refused(Score::from_outputs(&(outputs * f32::NAN), &test), "NaN");
}

#[test]
fn a_sweep_varies_whatever_a_closure_changes_and_its_best_recipe_trains() {
    let (data, book) = (TRAIN.first(600), Recipe::per_sample().hidden(&[20]).quiet());
    let tuning =
        book.sweep().vary("layers", &[vec![1], vec![30]], |recipe, nodes| recipe.hidden(&nodes)).train(&data).unwrap();
    assert_eq!(format!("{tuning:?}"), "Tuning(2 settings, best: layers [30])");

    let tuning = book.epochs(500).early_stopping(2).sweep().learning_rate(&[0.1 + 0.05]).train(&data).unwrap();
    assert!(format!("{tuning:?}").ends_with("learning rate 0.15)"));
    assert!(tuning.best().unwrap().recipe.train(&data).unwrap().recipe.epochs < 200);
}

#[test]
fn a_journal_says_what_changed_and_saves_as_csv() {
    let (data, test, scratch, mut journal) = (TRAIN.first(400), TEST.first(100), Scratch::new(), Journal::new());
    let book = Recipe::per_sample().epochs(1);
    for (recipe, data) in
        [(book.clone(), &data), (book.clone(), &data), (book.clone().learning_rate(0.3).seed(2), &data.first(300))]
    {
        let run = train(recipe, data);
        journal.add(&run, &run.network.score(&test).unwrap());
    }
    for nodes in [5, 6] {
        journal.attempt("=named", &book.clone().hidden(&[nodes]), &data, &test).unwrap();
    }
    journal.save(scratch.path("tries.csv")).unwrap();
    let mut table = csv::Reader::from_path(scratch.path("tries.csv")).unwrap();
    let hidden = table.headers().unwrap().iter().position(|name| name == "hidden").unwrap();
    let rows: Vec<_> = table.records().map(Result::unwrap).collect();
    let changes = [
        "hidden [200], learning rate 0.1, epochs 1",
        "the same settings",
        "learning rate 0.3, seed 2, training images 300",
        "'=named",
    ];
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row[1])), changes);
    assert_eq!((&rows[3][hidden], rows[0][2].parse().unwrap()), ("[6]", accuracy(&train(book, &data).network, &test)));
}

#[test]
fn a_bad_start_or_dropout_is_not_blamed_on_the_rate() {
    let data = TRAIN.first(2000);
    let from = |recipe: Recipe, change: fn(f32) -> f32| {
        let mut start = recipe.network(&data).unwrap();
        start.layers.iter_mut().for_each(|layer| layer.weights.mapv_inplace(change));
        recipe.quiet().resume(&start, &data).unwrap().diagnosis
    };
    let (course, search) =
        (|| Recipe::full_batch().epochs(100), |steps| Recipe::full_batch().optimiser(Optimiser::Lbfgs).epochs(steps));
    for recipe in [Recipe::per_sample(), Recipe::fast(), course()] {
        assert_eq!(from(recipe, |_| 0.0), Some(Diagnosis::IdenticalNodes));
    }
    for recipe in [Recipe::per_sample(), course(), search(5)] {
        assert_eq!(from(recipe, |weight| weight.abs() + 0.1), Some(Diagnosis::SaturatedStart));
    }
    assert_eq!(from(Recipe::fast().dropout(0.9), |weight| weight), Some(Diagnosis::TooMuchDropout));
    assert_eq!(from(search(3), |weight| weight), None);
}

#[test]
fn an_exercise_knows_the_usual_slips() {
    for (exercise, words) in [
        (
            Exercise::node(|weights, inputs| weights.dot(inputs)),
            "gives 0.75, but should give 0.6792.\nHint: That is the sum",
        ),
        (Exercise::sigmoid_slope(|_| f32::NAN), "gives NaN"),
        (Exercise::squared_error(|o, t| (o - t).pow2().sum()), "twice"),
        (Exercise::cross_entropy(|o, y| -(y * o.ln()).sum()), "1 − y"),
        (Exercise::measured_slope(|f, x, h| (f(x + h) - f(x)) / h), "one side"),
        (Exercise::map_side(|side, size| side - size + 1), "before pooling"),
        (Exercise::pool(|map| map.clone()), "should give 5, 8"),
        (Exercise::stage_parameters(|filters, maps, size| filters * maps * size * size), "also has a bias"),
    ] {
        assert!(!exercise.passed() && exercise.to_string().contains(words), "{exercise}");
    }
}
