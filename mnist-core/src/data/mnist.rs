//! MNIST itself, compiled into the crate so that it loads from any folder.

use super::file::parse;
use super::{Dataset, Pixels};
use crate::Result;
use std::io::Read;

macro_rules! bundled {
    ($name:literal) => {
        include_bytes!(concat!("../../", env!("MNIST_FOLDER"), "/", $name, "-ubyte.gz"))
    };
}

static TRAIN: [&[u8]; 2] = [bundled!("train-images-idx3"), bundled!("train-labels-idx1")];
static TEST: [&[u8]; 2] = [bundled!("t10k-images-idx3"), bundled!("t10k-labels-idx1")];

impl Dataset {
    /// MNIST's 60,000 training images.
    pub fn mnist_train() -> Result<Self> {
        unpack(TRAIN)
    }

    /// MNIST's 10,000 test images.
    pub fn mnist_test() -> Result<Self> {
        unpack(TEST)
    }

    /// The first training images, without unpacking the rest.
    pub(super) fn mnist_sample(count: usize) -> Self {
        let after_header = |packed: &[u8], header: usize, length: usize| {
            let mut bytes = vec![0; header + length];
            flate2::bufread::GzDecoder::new(packed).read_exact(&mut bytes).expect("MNIST is compiled in");
            bytes.split_off(header)
        };
        Self::new(
            Pixels::Bytes(after_header(TRAIN[0], 16, count * 784)),
            (28, 28),
            Some(after_header(TRAIN[1], 8, count)),
        )
    }
}

fn unpack([images, labels]: [&[u8]; 2]) -> Result<Dataset> {
    Dataset::loader().range(0, 255).interpret(parse(images.into())?, Some(parse(labels.into())?.arrays))
}
