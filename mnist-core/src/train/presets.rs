//! The recipes to begin with. Those that straighten or distort do so only if the images are handwriting.

use super::{Optimiser, Recipe, Schedule, Start};
use crate::data::Distortion;
use crate::network::{Activation, Loss};

impl Recipe {
    /// The network of Tariq Rashid's *Make Your Own Neural Network*: one update per image. About 97.4% on MNIST.
    pub fn per_sample() -> Self {
        Self {
            convolution: Vec::new(),
            filter_size: 5,
            hidden: vec![200],
            activation: Activation::Sigmoid,
            output: Activation::Sigmoid,
            biases: false,
            start: Start::Book,
            paper: 0.01,
            straighten: false,
            loss: Loss::BookRule,
            label_smoothing: 0.0,
            lambda: 0.0,
            dropout: 0.0,
            distortion: Distortion::none(),
            rotated_copies: 0.0,
            optimiser: Optimiser::Descent,
            weight_decay: 0.0,
            learning_rate: 0.1,
            schedule: Schedule::Constant,
            batch: 1,
            epochs: 5,
            least_steps: 0,
            for_handwriting: (false, false),
            left_out: false,
            has_chosen_output: false,
            targets: None,
            shuffle: true,
            seed: 0,
            validation: None,
            patience: None,
            threads: None,
            quiet: false,
        }
    }

    /// The network of Andrew Ng's course: each of 10,000 steps uses every image. About 93% from 5,000 images.
    pub fn full_batch() -> Self {
        let course = Self::per_sample().hidden(&[30]).biases(true).start(Start::Symmetric).loss(Loss::CrossEntropy);
        Self { paper: 0.0, ..course.lambda(1.0).learning_rate(0.3).batch(usize::MAX).epochs(10_000) }
    }

    /// The quickest way to 98% on MNIST: ReLU, softmax, AdamW and straightened digits.
    pub fn fast() -> Self {
        let network = Self::per_sample().hidden(&[96]).activation(Activation::Relu).softmax().biases(true);
        let recipe = network.start(Start::FanIn).straighten(true).label_smoothing(0.1).batch(192).epochs(2);
        let recipe = recipe.optimiser(Optimiser::AdamW).weight_decay(0.05).schedule(Schedule::WarmUpAndDecay);
        Self { paper: 0.0, least_steps: 400, for_handwriting: (true, false), ..recipe.learning_rate(0.025) }
    }

    /// 99% on MNIST in seconds: [`Recipe::fast`] with a second hidden layer and distortions.
    pub fn accurate() -> Self {
        let distortion = Distortion::none().rotation(5.0).shift(0.5).scale(0.08).elastic(10.0);
        let recipe = Self::fast().hidden(&[192, 64]).distort(distortion).batch(256).learning_rate(0.007);
        Self { least_steps: 1200, for_handwriting: (true, true), ..recipe.weight_decay(0.1).epochs(9) }
    }

    /// 99.5% on MNIST in seconds: two convolution stages before a hidden layer, and distortions.
    pub fn convolutional() -> Self {
        let recipe = Self::accurate().convolution(&[16, 32]).hidden(&[128]).batch(128).learning_rate(0.008);
        Self { least_steps: 800, ..recipe.weight_decay(0.05).epochs(5) }
    }

    /// 99.5% on MNIST without convolutions, in minutes: a large network, strong distortions and many epochs.
    pub fn thorough() -> Self {
        let distortion = Distortion::none().rotation(8.0).shift(1.0).scale(0.12).elastic(24.0).thickness(0.2);
        let recipe = Self::accurate().hidden(&[1024, 256, 128]).distort(distortion).label_smoothing(0.05);
        Self { for_handwriting: (true, true), ..recipe.learning_rate(0.002).epochs(180) }
    }
}
