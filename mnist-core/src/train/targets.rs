//! Training towards numbers of your own, in place of labels.

use super::{Recipe, Run};
use crate::Result;
use crate::data::Dataset;
use crate::error::{bail, ensure};
use crate::network::{Activation, Loss};
use ndarray::Array2;
use std::sync::Arc;

impl Recipe {
    /// Trains a fresh network to give these outputs, a row for each image: an autoencoder, or a regression.
    ///
    /// Unless you chose an `output`, one that cannot reach the targets gives way to sigmoid, or to linear with the
    /// squared error. A preset's straightening and distortion are left out. `run.recipe` shows what was used.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let data = Dataset::mnist_test()?.first(600);
    /// let autoencoder = Recipe::fast().hidden(&[32]).train_to(&data, &data.images())?.network;
    /// let errors = autoencoder.outputs(&data)? - data.images();
    /// assert!(errors.pow2().mean() < Some(0.02));
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn train_to(&self, data: &Dataset, targets: &Array2<f32>) -> Result<Run> {
        let ((rows, columns), images) = (targets.dim(), data.len());
        ensure!(BadData: rows == images && !targets.is_empty(), "the targets are {rows}×{columns}, but there are {images} images; give a row for each");
        if let Some(((row, column), target)) = targets.indexed_iter().find(|(_, target)| !target.is_finite()) {
            bail!(BadData: "target {column} of image {row} is {target}; it must be a finite number");
        }
        ensure!(
            self.validation.is_none(),
            "the validation images have no targets; leave `validation` out, and compare `network.outputs(&data)?` yourself"
        );
        let recipe =
            Self { targets: Some(Arc::new(targets.as_standard_layout().into_owned())), ..self.reaching(targets) };
        recipe.train(data)
    }

    fn reaching(&self, targets: &Array2<f32>) -> Self {
        let are_shares = targets.iter().all(|target| (0.0..=1.0).contains(target));
        let add_up =
            are_shares && targets.ncols() > 1 && targets.outer_iter().all(|row| (row.sum() - 1.0).abs() < 1e-3);
        let output = match self.output {
            chosen if self.has_chosen_output => chosen,
            Activation::Softmax if add_up => Activation::Softmax,
            _ if are_shares => Activation::Sigmoid,
            _ => Activation::Linear,
        };
        let suits_entropy =
            if output == Activation::Softmax { add_up } else { output == Activation::Sigmoid && are_shares };
        Self {
            output,
            loss: if self.loss == Loss::CrossEntropy && !suits_entropy { Loss::SquaredError } else { self.loss },
            label_smoothing: 0.0,
            ..self.without_handwriting_aids()
        }
    }
}
