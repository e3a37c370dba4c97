//! The training loop.

use super::recorder::{OnPoint, Recorder};
use super::{Recipe, Run};
use crate::data::Dataset;
use crate::engine::Trainer;
use crate::network::Network;
use crate::{Result, observer};
use ndarray_rand::rand::{SeedableRng, rngs::SmallRng, seq::SliceRandom};

impl Recipe {
    /// Trains a fresh network. On one machine, the same recipe and data always give the same one.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let data = Dataset::mnist_test()?.first(600);
    /// let recipe = Recipe::per_sample();
    /// assert_eq!(recipe.train(&data)?.network, recipe.train(&data)?.network);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn train(&self, data: &Dataset) -> Result<Run> {
        self.resume(&self.network(data)?, data)
    }

    /// Trains a copy of this network further. It keeps its own shape, activations and input preparation.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let data = Dataset::mnist_test()?.first(600);
    /// let run = Recipe::fast().epochs(10).train(&data)?;
    /// let further = Recipe::fast().learning_rate(0.002).resume(&run.network, &data)?;
    /// assert!(further.history.final_loss() < run.history.final_loss());
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn resume(&self, network: &Network, data: &Dataset) -> Result<Run> {
        observer::watch_training(self, network, data, &|on_point| self.fit(network, data, self.cores(), on_point))
    }

    /// Trains without a word.
    pub(crate) fn fit(&self, network: &Network, data: &Dataset, threads: usize, on_point: &mut OnPoint) -> Result<Run> {
        let recipe = &self.suited_to(data);
        Trainer::with(recipe, network, data, threads, |trainer| {
            let mut recorder = Recorder::start(recipe, network, trainer, on_point)?;
            let mut order = Vec::from_iter(0..trainer.samples);

            'training: for epoch in 0..trainer.epochs {
                if self.shuffle && trainer.batch < order.len() {
                    order.shuffle(&mut SmallRng::seed_from_u64(self.seed_for(epoch, usize::MAX)));
                }
                for stretch in recorder.stretches() {
                    let metrics = trainer.step(&order[stretch], epoch);
                    if recorder.record(metrics, trainer)?.is_break() {
                        break 'training;
                    }
                }
            }
            recorder.finish(trainer)
        })
    }
}
