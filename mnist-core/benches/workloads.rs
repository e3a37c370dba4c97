//! mnist-core's side of `cargo lab bench`. Prints a line of `name seconds accuracy` for each workload named.

#[path = "../tests/api/support/photo.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod photo;

use mnist_core::Result;
use mnist_core::prelude::*;
use std::time::Instant;

/// The fastest of up to five runs, or fewer if they take long, and their results.
fn timed<T>(mut work: impl FnMut(u64) -> Result<T>) -> Result<(f64, Vec<T>)> {
    let (all, mut best, mut results) = (Instant::now(), f64::MAX, Vec::new());
    while results.is_empty() || (results.len() < 5 && all.elapsed().as_secs() < 15) {
        let start = Instant::now();
        results.push(work(results.len() as u64)?);
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok((best, results))
}

fn time<T>(mut work: impl FnMut() -> Result<T>) -> Result<(f64, f64)> {
    Ok((timed(|_| work().map(|result| drop(std::hint::black_box(result))))?.0, f64::NAN))
}

/// The time, and the median test accuracy over the seeds.
fn training(recipe: Recipe, train: &Dataset, test: &Dataset) -> Result<(f64, f64)> {
    let (seconds, runs) = timed(|seed| recipe.clone().seed(seed).quiet().train(train))?;
    let mut accuracies = runs.iter().map(|run| Ok(run.network.score(test)?.accuracy())).collect::<Result<Vec<_>>>()?;
    accuracies.sort_by(f64::total_cmp);
    Ok((seconds, accuracies[accuracies.len() / 2]))
}

/// The long recipe of `docs/recipes.md`. `SEED` chooses another committee.
fn committee(train: &Dataset, test: &Dataset) -> Result<(f64, f64)> {
    let first = 100 * std::env::var("SEED").map_or(0, |seed| seed.parse().unwrap_or(0));
    let (start, mut outputs) = (Instant::now(), Array2::zeros((test.len(), 10)));
    let distortion = Distortion::none().rotation(6.5).shift(0.65).scale(0.1).elastic(13);
    let member = Recipe::convolutional().distort(distortion).learning_rate(0.006).weight_decay(0.1).epochs(20).quiet();
    for seed in first..first + 8 {
        let network = member.clone().seed(seed).straighten(seed % 2 == 0).train(train)?.network;
        outputs += network.predict_all(test)?.outputs();
    }
    Ok((start.elapsed().as_secs_f64(), Score::from_outputs(&outputs, test)?.accuracy()))
}

fn numbers(list: &str) -> Vec<usize> {
    list.split(',').flat_map(str::parse).collect()
}

fn measure(workload: &str, train: &Dataset, test: &Dataset) -> Result<(f64, f64)> {
    let folder = tempfile::tempdir()?;
    let (file, book) = (|name: &str| folder.path().join(name), Recipe::per_sample().epochs(1).quiet());
    let repeated = |count: usize| train.select(&Vec::from_iter((0..count).map(|index| index % train.len())));
    match workload.split(':').collect::<Vec<_>>()[..] {
        ["per-sample"] => training(Recipe::per_sample(), train, test),
        ["hidden", nodes] => training(book.hidden(&numbers(nodes)), train, test),
        ["images", count] => training(book, &repeated(count.parse().unwrap_or(0))?, test),
        ["dense"] => training(book, &train.inverted(), &test.inverted()),
        ["full-batch"] => training(Recipe::full_batch().epochs(1000), &train.first(5000), test),
        ["98"] => training(Recipe::fast(), train, test),
        ["99"] => training(Recipe::accurate(), train, test),
        ["99.5"] => training(Recipe::thorough(), train, test),
        ["conv", filters, size, side] => {
            let (size, side) = (size.parse().unwrap_or(0), side.parse().unwrap_or(0));
            let recipe = Recipe::fast().convolution(&numbers(filters)).filter_size(size).hidden(&[128]).epochs(1);
            training(recipe, &train.resized(side, side)?, &test.resized(side, side)?)
        }
        ["conv-99.5"] => training(Recipe::convolutional(), train, test),
        ["conv-score"] => {
            Recipe::convolutional().epochs(1).train(train).and_then(|run| time(|| run.network.score(test)))
        }
        ["committee"] => committee(train, test),
        ["score"] => book.train(train).and_then(|run| time(|| run.network.score(test))),
        ["csv"] => train.save(file("a.csv")).and_then(|()| time(|| Dataset::load(file("a.csv")))),
        ["load"] => time(|| Ok((Dataset::mnist_train()?, Dataset::mnist_test()?))),
        ["figure"] => {
            let run = book.train(train)?;
            let score = run.network.score(test)?;
            time(|| run.figure().above(score.figure()).save(file("a.png")))
        }
        ["train-step"] => {
            let mut network = Network::new(&[784, 200, 10])?;
            let input = network.input(&test.digit(0)?)?;
            time(|| (0..1000).try_for_each(|_| network.train_step(&input, &[0.5; 10], 0.1)))
        }
        ["predict"] => {
            let network = Network::new(&[784, 200, 10])?;
            time(|| (0..1000).try_for_each(|index| network.predict(&test.digit(index)?).map(drop)))
        }
        ["gradient-check"] => {
            let j = Recipe::full_batch().cost_function(&train.first(20))?;
            time(|| j.check_gradient(&j.start()))
        }
        ["sweep"] => {
            let sweep = book.sweep().hidden(&[25, 50, 100, 200, 400]).learning_rate(&[0.03, 0.1, 0.2, 0.4, 0.8]);
            time(|| sweep.train(train))
        }
        ["photo"] => {
            let paper = photo::Photo::blank(3000, 4000, photo::PAPER).ruled(400.0, [0.5, 0.6, 0.8]);
            paper.write(&test.digit(0)?, (500.0, 900.0), 2000.0, photo::PEN).shaded(0).save_jpeg(&file("a.jpg"), 6);
            time(|| Digit::from_picture(file("a.jpg")))
        }
        ["pictures"] => {
            for (index, digit) in test.first(2000).iter().enumerate() {
                let picture = photo::Photo::blank(64, 64, photo::PAPER).write(&digit, (2.0, 2.0), 60.0, photo::PEN);
                picture.shaded(0).save_jpeg(&file(&format!("{index}.jpg")), 1);
            }
            time(|| Dataset::loader().pictures(Pictures::Handwriting).load(folder.path()))
        }
        ["custom"] => {
            let leaky = Activation::custom("leaky", |z| z.max(0.1 * z), |z| if z > 0.0 { 1.0 } else { 0.1 });
            training(Recipe::fast().activation(leaky), train, test)
        }
        ["autoencoder"] => time(|| Recipe::fast().hidden(&[32]).quiet().train_to(train, &train.images())),
        ["page"] => {
            let write = |paper: photo::Photo, (k, digit)| {
                paper.write(&digit, (900.0, 100.0 + 260.0 * k as f32), 280.0, photo::PEN)
            };
            let sheet = test.first(9).iter().enumerate().fold(photo::Photo::blank(1750, 2650, photo::PAPER), write);
            sheet.on_desk(photo::WOOD, 8.0, 0.15).shaded(0).save_jpeg(&file("a.jpg"), 1);
            time(|| Dataset::from_page(file("a.jpg")))
        }
        _ => Err(std::io::Error::other(format!("there is no workload {workload:?}")).into()),
    }
}

fn main() -> Result<()> {
    let (train, test) = (Dataset::mnist_train()?, Dataset::mnist_test()?);
    for workload in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let (seconds, accuracy) = measure(&workload, &train, &test)?;
        println!("{workload} {seconds} {accuracy}");
    }
    Ok(())
}
