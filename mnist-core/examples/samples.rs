//! Makes notebook 8's pictures and the two small CSV files: `cargo run --release --example samples`.

#[path = "../tests/api/support/photo.rs"]
mod photo;

use mnist_core::prelude::*;
use photo::{PAPER, PEN, Photo, WOOD};
use std::path::Path;

fn with_habits(mut digit: Digit) -> Digit {
    let ([from_y, from_x], [to_y, to_x]) = match digit.label {
        Some(1) => ([4.5, 13.5], [11.0, 4.0]),
        Some(7) => ([18.5, 7.0], [17.5, 23.0]),
        _ => return digit,
    };
    for ((y, x), ink) in digit.pixels.indexed_iter_mut() {
        for share in (0..=20).map(|step| step as f32 / 20.0) {
            let distance =
                (from_y + share * (to_y - from_y) - y as f32).hypot(from_x + share * (to_x - from_x) - x as f32);
            *ink = ink.max((1.6 - distance).min(1.0));
        }
    }
    digit
}

fn main() -> mnist_core::Result<()> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let (test, pictures) = (Dataset::mnist_test()?, checkout.join("notebooks/pictures"));
    Dataset::mnist_train()?.first(100).save(checkout.join("data/mnist_train_100.csv"))?;
    test.first(10).save(checkout.join("data/mnist_test_10.csv"))?;

    // One writer's habits, which MNIST's writers do not share: a barred 7, and a 1 with a long upstroke.
    for label in 0..10 {
        let folder = pictures.join("by-label").join(label.to_string());
        std::fs::create_dir_all(&folder)?;
        let digits = test.only(&[label])?.straightened();
        for (index, name) in ["a", "b", "c", "d", "e", "f"].into_iter().enumerate() {
            let digit = with_habits(digits.digit(10 + index)?);
            let photo = Photo::blank(140, 140, PAPER).write(&digit, (8.0, 12.0), 120.0, PEN);
            photo.shaded(index as u64).save_jpeg(&folder.join(format!("{name}.jpg")), 1);
        }
    }
    let paper = Photo::blank(480, 640, PAPER).ruled(90.0, [0.45, 0.6, 0.85]);
    let speckled = paper.paint(PEN, |y, x| 5.0 - (y - 400.0).hypot(x - 90.0));
    speckled
        .write(&test.digit(0)?, (20.0, 260.0), 320.0, PEN)
        .on_desk(WOOD, 9.0, 0.15)
        .shaded(7)
        .save_jpeg(&pictures.join("seven.jpg"), 1);
    photo::page(&test.first(30)).save_jpeg(&pictures.join("page.jpg"), 1);
    Ok(())
}
