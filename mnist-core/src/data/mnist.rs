//! MNIST itself, compiled into the crate so that it loads from any folder.

use super::{Dataset, Pixels};
use crate::{Error, Result};
use std::io::Read;

macro_rules! bundled {
    ($name:literal) => {
        include_bytes!(concat!("../../", env!("MNIST_FOLDER"), "/", $name, "-ubyte.gz"))
    };
}

impl Dataset {
    /// MNIST's 60,000 training images.
    pub fn mnist_train() -> Result<Self> {
        unpack(bundled!("train-images-idx3"), bundled!("train-labels-idx1"))
    }

    /// MNIST's 10,000 test images.
    pub fn mnist_test() -> Result<Self> {
        unpack(bundled!("t10k-images-idx3"), bundled!("t10k-labels-idx1"))
    }
}

fn unpack(images: &[u8], labels: &[u8]) -> Result<Dataset> {
    let body = |gzip: &[u8], header: usize| -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        flate2::read::GzDecoder::new(gzip).read_to_end(&mut bytes).map_err(Error::new)?;
        bytes.drain(..header);
        Ok(bytes)
    };
    Ok(Dataset::new(Pixels::Bytes(body(images, 16)?), (28, 28), Some(body(labels, 8)?)))
}
