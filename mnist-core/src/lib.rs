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
//!
//! To read the source, begin with `network/pass.rs` and `train/fit.rs`. `network`, `train`, `data` and `score` are the
//! core. The features `formats`, `photo` and `plot` are on by default.

pub mod data;
mod engine;
mod error;
mod files;
#[cfg(feature = "formats")]
mod formats;
mod interrupt;
pub mod network;
mod observer;
#[cfg(feature = "photo")]
pub mod photo;
#[cfg(feature = "plot")]
pub mod plot;
pub mod score;
pub mod study;
pub mod train;

pub use error::{Error, ErrorKind, Result};
pub use {ndarray, ndarray_rand};

/// The [plotters](https://docs.rs/plotters) crate, whole. Only its `BitMapBackend` is replaced, by one that has fonts.
#[cfg(feature = "plot")]
pub mod plotters {
    #[doc(no_inline)]
    pub use ::plotters::*;

    /// plotters' back ends.
    pub mod backend {
        pub use crate::plot::BitMapBackend;
        #[doc(no_inline)]
        pub use ::plotters::backend::*;
    }

    /// `use plotters::prelude::*;`
    pub mod prelude {
        pub use crate::plot::BitMapBackend;
        #[doc(no_inline)]
        pub use ::plotters::prelude::*;
    }
}

/// Everything a notebook needs: `use mnist_core::prelude::*;`
pub mod prelude {
    pub use crate::ErrorKind;
    pub use crate::data::{Dataset, Digit, Distortion, Framing, ImagesIn, LabelColumn, LabelOrder, Labels, Pictures};
    pub use crate::network::{Activation, Convolution, Layer, Loss, Network, Preparation};
    #[cfg(feature = "photo")]
    pub use crate::photo::{Page, Stages};
    #[cfg(all(feature = "plot", feature = "photo"))]
    pub use crate::plot::Pad;
    #[cfg(feature = "plot")]
    pub use crate::plot::{Animation, Canvas, Chart, Figure, Live};
    #[cfg(feature = "plot")]
    pub use crate::plotters;
    pub use crate::score::{Prediction, Predictions, Score};
    pub use crate::study::{Exercise, GradientCheck, Journal, Sweep, Trial, Tuning};
    pub use crate::train::{CostFunction, Diagnosis, History, Optimiser, Recipe, Run, Schedule, Start};
    pub use ndarray::prelude::*;
    pub use {ndarray, ndarray_rand};
}
