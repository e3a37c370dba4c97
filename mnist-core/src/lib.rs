//! Learn neural networks on handwritten digits.
//!
//! A [`Recipe`](train::Recipe) trains a [`Network`](network::Network) on a [`Dataset`](data::Dataset), and the network
//! gives a [`Score`](score::Score). In a Jupyter notebook each of them shows itself.
//!
//! ```
//! use mnist_core::prelude::*;
//!
//! let run = Recipe::per_sample().epochs(1).train(&Dataset::mnist_train()?)?;
//! let seven = Dataset::mnist_test()?.digit(0)?;
//! assert_eq!(run.network.predict(&seven)?.label, 7);
//! # Ok::<(), mnist_core::Error>(())
//! ```

pub mod data;
mod error;
mod files;
mod interrupt;
pub mod network;
mod observer;
pub mod plot;
pub mod score;
mod simd;
pub mod train;

pub use error::{Error, Result};
pub use {ndarray, ndarray_rand, plotters};

/// Everything a notebook needs: `use mnist_core::prelude::*;`
pub mod prelude {
    pub use crate::data::{Dataset, Digit, Distortion, LabelColumn, Page, Stages};
    pub use crate::network::{Activation, Layer, Loss, Network, Preparation};
    pub use crate::plot::{Animation, Chart, Figure, Live, Pad};
    pub use crate::score::{Prediction, Predictions, Score};
    pub use crate::train::{
        CostFunction, Diagnosis, GradientCheck, History, Optimiser, Recipe, Run, Schedule, Start, Sweep, Trial, Tuning,
    };
    pub use ndarray::prelude::*;
    pub use {ndarray, ndarray_rand, plotters};
}
