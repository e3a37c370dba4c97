//! Every feature once, on few images and on many. Prints a line of `images seconds expression` for each.
//!
//! `cargo lab bench features` also runs each line of `features` as a cell, so keep a statement to a line.

use mnist_core::Result;
use mnist_core::prelude::*;
use std::path::Path;
use std::time::Instant;

fn features(images: usize, folder: &Path) -> Result<()> {
    macro_rules! time {
        ($work:expr) => {
            let start = Instant::now();
            let _ = std::hint::black_box($work);
            println!("{images} {} {}", start.elapsed().as_secs_f64(), stringify!($work).replace('\n', " "));
        };
    }
    let data: Dataset = Dataset::mnist_train()?.first(images);
    let digit: Digit = data.digit(7)?;
    let matrix: Array2<f32> = data.images();
    let book: Recipe = Recipe::per_sample().epochs(1).quiet();
    let fast: Recipe = Recipe::fast().epochs(1).quiet();
    let course: Recipe = Recipe::full_batch().epochs(20).quiet();
    let run: Run = fast.train(&data)?;
    let net: Network = run.network.clone();
    let staged: Network = fast.clone().convolution(&[6, 12]).train(&data)?.network;
    let score: Score = net.score(&data)?;
    let j: CostFunction = course.cost_function(&data)?;
    let softsign: Activation = Activation::custom("softsign", |z| z / (1.0 + z.abs()), |z| (1.0 + z.abs()).powi(-2));
    let quartic: Loss = Loss::custom("quartic", |o, t| (o - t).powi(4), |o, t| 4.0 * (o - t).powi(3));
    time!(data.images());
    time!(Dataset::from_arrays(&matrix, data.labels().unwrap_or_default())?);
    time!(data.iter().map(|digit| digit.pixels.sum()).sum::<f32>());
    time!(data.map(|digit| Digit { pixels: digit.pixels * 0.5, ..digit })?);
    time!(data.shuffled(1).only(&[3, 8])?);
    time!(data.folds(5)?);
    time!(data.join(&data)?);
    time!(data.transposed());
    time!(data.inverted());
    time!(data.straightened());
    time!(data.resized(17, 23)?);
    time!(data.class_means()?);
    time!(data.prepared_for(&fast.train(&data.first(100).resized(16, 16)?)?.network)?);
    time!(data.save(folder.join("a.csv"))?);
    time!(Dataset::load(folder.join("a.csv"))?);
    time!(data.save(folder.join("a.mat"))?);
    time!(Dataset::load(folder.join("a.mat"))?);
    time!(book.train(&data)?);
    time!(book.clone().hidden(&[]).train(&data)?);
    time!(book.clone().weight_decay(0.001).dropout(0.2).train(&data)?);
    time!(book.clone().rotated_copies(10).train(&data)?);
    time!(book.clone().batch(10).train(&data)?);
    time!(book.clone().optimiser(Optimiser::Momentum).learning_rate(0.01).train(&data)?);
    time!(book.clone().activation(softsign).train(&data)?);
    time!(fast.train(&data)?);
    time!(fast.clone().activation(Activation::Tanh).dropout(0.2).train(&data)?);
    time!(fast.clone().activation(softsign).train(&data)?);
    time!(fast.clone().output(Activation::Sigmoid).loss(quartic).train(&data)?);
    time!(fast.clone().batch(7).train(&data)?);
    time!(fast.clone().batch(5000).validation(&data).train(&data)?);
    time!(fast.clone().convolution(&[6, 12]).train(&data)?);
    time!(fast.clone().hidden(&[32]).train_to(&data, &matrix)?);
    time!(course.train(&data)?);
    time!(course.clone().optimiser(Optimiser::Lbfgs).train(&data)?);
    time!(fast.sweep().hidden(&[20, 70, 150]).learning_rate(&[0.01, 0.03]).train(&data)?);
    time!(j.cost_and_gradient(&j.start())?);
    time!(course.cost_function(&data.first(20))?.check_gradient(&j.start())?);
    time!(net.score(&data)?);
    time!(staged.score(&data)?);
    time!(net.layer_outputs(&data)?);
    time!(data.iter().take(1000).try_for_each(|digit| net.predict(&digit).map(drop))?);
    time!(data.iter().take(1000).try_for_each(|digit| staged.predict(&digit).map(drop))?);
    time!(staged.input_gradient(&digit, 3)?);
    time!(net.predict_all(&data)?.save(folder.join("b.csv"))?);
    time!(staged.save(folder.join("a.onnx"))?);
    time!(net.save(folder.join("a.safetensors"))?);
    time!(Network::load(folder.join("a.safetensors"))?);
    time!(data.by_class().above(data.show_counts()).save(folder.join("a.png"))?);
    time!(score.figure().above(score.mistake_gallery()).save(folder.join("a.png"))?);
    time!(net.show_weights()?.above(staged.show_maps(&digit)?).save(folder.join("a.svg"))?);
    time!(net.show_imagination()?);
    time!(staged.show_imagination()?);
    time!(staged.show_evidence(&digit)?);
    time!(run.animation()?.save(folder.join("a.png"))?);
    time!(Figure::map(&matrix, &data)?.save(folder.join("a.png"))?);
    time!(Figure::histogram("pixels", &matrix));
    time!(matrix.t().dot(&matrix.slice(s![.., ..100])));
    time!((&matrix * 2.0 - 1.0).pow2().mean_axis(Axis(0)));
    Ok(())
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    [137, 53_000].into_iter().try_for_each(|images| features(images, folder.path()))
}
