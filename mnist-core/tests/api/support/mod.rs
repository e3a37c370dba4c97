pub mod photo;

use mnist_core::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub static TRAIN: LazyLock<Dataset> = LazyLock::new(|| Dataset::mnist_train().unwrap());
pub static TEST: LazyLock<Dataset> = LazyLock::new(|| Dataset::mnist_test().unwrap());
pub static ACCURATE: LazyLock<Network> = LazyLock::new(|| train(Recipe::accurate(), &TRAIN).network);
pub static CONVOLUTIONAL: LazyLock<Network> = LazyLock::new(|| train(Recipe::convolutional(), &TRAIN).network);

pub fn train(recipe: Recipe, data: &Dataset) -> Run {
    recipe.quiet().train(data).unwrap()
}

pub fn accuracy(network: &Network, data: &Dataset) -> f64 {
    network.score(data).unwrap().accuracy()
}

pub fn digits(data: &Dataset) -> Vec<Digit> {
    (0..data.len()).map(|index| data.digit(index).unwrap()).collect()
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// A folder that is removed afterwards.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }
}

pub fn load(bytes: impl AsRef<[u8]>) -> mnist_core::Result<Dataset> {
    Dataset::load(Scratch::new().file("my digits", bytes))
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
pub fn assert_same(found: &Dataset, wanted: &Dataset) {
    assert_eq!((found.len(), found.image_size(), found.labels()), (wanted.len(), wanted.image_size(), wanted.labels()));
    for (found, wanted) in digits(found).iter().zip(digits(wanted)) {
        assert!((&found.pixels - wanted.pixels).iter().all(|gap| gap.abs() < 1e-5), "the pixels differ");
    }
}

#[track_caller]
pub fn assert_near(found: impl Into<f64>, wanted: f64, relative: f64) {
    let found = found.into();
    assert!((found - wanted).abs() <= relative * wanted.abs(), "{found} is not {wanted}");
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: mnist_core::Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{words:?} is not in: {message}");
}
