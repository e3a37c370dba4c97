//! MNIST itself, compiled into the crate so that it loads from any folder.

use super::Dataset;
use super::file::parse;
use crate::Result;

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
    Dataset::loader().range(0, 255).interpret(parse(images)?, Some(parse(labels)?))
}
