//! Learn neural networks on handwritten digits.

pub mod data;
mod error;
pub mod network;

pub use error::{Error, Result};
pub use {ndarray, ndarray_rand};

/// Everything a notebook needs: `use mnist_core::prelude::*;`
pub mod prelude {
    pub use crate::data::{Dataset, Digit};
    pub use crate::network::{Activation, Layer, Network, Preparation};
    pub use ndarray::prelude::*;
    pub use {ndarray, ndarray_rand};
}
