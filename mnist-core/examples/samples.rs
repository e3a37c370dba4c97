//! Makes notebook 8's pictures, the README's, and the two small CSV files: `cargo run --release --example samples`.

#[path = "../tests/api/support/photo.rs"]
mod photo;

use mnist_core::prelude::*;
use photo::{PAPER, PEN, Photo};
use std::path::Path;

fn main() -> mnist_core::Result<()> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let (test, pictures) = (Dataset::mnist_test()?, checkout.join("notebooks/pictures"));
    Dataset::mnist_train()?.first(100).save(checkout.join("data/mnist_train_100.csv"))?;
    test.first(10).save(checkout.join("data/mnist_test_10.csv"))?;

    for label in 0..10 {
        let index =
            (30..).find(|&index| test.labels().is_some_and(|labels| labels[index] == label)).unwrap_or_default();
        let folder = pictures.join("by-label").join(label.to_string());
        std::fs::create_dir_all(&folder)?;
        let photo = Photo::blank(160, 160, PAPER).write(&test.digit(index)?, (10.0, 20.0), 130.0, PEN);
        photo.shaded(index as u64).save_jpeg(&folder.join("a.jpg"), 1);
    }
    let paper = Photo::blank(480, 640, PAPER).ruled(90.0, [0.45, 0.6, 0.85]);
    let speckled = paper.paint(PEN, |y, x| 5.0 - (y - 400.0).hypot(x - 90.0));
    speckled.write(&test.digit(0)?, (20.0, 260.0), 320.0, PEN).shaded(7).save_jpeg(&pictures.join("seven.jpg"), 1);
    photo::page(&test.first(30)).save_jpeg(&pictures.join("page.jpg"), 1);

    let run = Recipe::per_sample().train(&Dataset::mnist_train()?)?;
    run.figure().above(run.network.score(&test)?.figure()).save(checkout.join("docs/train-and-score.png"))
}
