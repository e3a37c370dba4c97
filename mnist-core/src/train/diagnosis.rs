//! The ways in which a run can go badly. `study` tells them apart.

use std::fmt;

/// What went wrong with a run. It prints as a sentence with the cure.
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let run = Recipe::per_sample().learning_rate(0.00001).train(&data)?;
/// assert_eq!(run.diagnosis, Some(Diagnosis::RateTooSmall));
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Diagnosis {
    /// The loss ended higher than it began, or jumps about.
    Diverged,
    /// The nodes are stuck where their activation is flat.
    Saturated,
    /// The weights had too little time to move.
    RateTooSmall,
    /// There is too little to learn from.
    TooFewImages,
    /// The training images were learnt by heart.
    Overfitting,
    /// The network is too narrow, or its weights too penalised, to fit the data.
    Underfitting,
    /// Nearly every image gets this answer.
    SameAnswer(u8),
    /// The training images are a part of a data set, and lack this many of its classes.
    MissingClasses(usize),
    /// The hidden nodes began with the same weights, so they cannot come to differ.
    IdenticalNodes,
    /// The nodes were saturated before the first step.
    SaturatedStart,
    /// Dropout silences too many nodes.
    TooMuchDropout,
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Diverged => "Training diverged: the steps overshoot, so the loss does not settle. Try a tenth of the learning rate.",
            Self::Saturated => "The nodes are saturated: stuck where they have no slope to learn from. Try a lower learning rate, or smaller starting weights.",
            Self::RateTooSmall => "The network has not learnt much yet: the learning rate is too small for so few steps. Raise it, or add epochs.",
            Self::TooFewImages => "There are too few images, under 30 per class, so expect mistakes on new ones. More images help more than any setting.",
            Self::Overfitting => "The network is overfitting: it gets better on the training images and no better on the others. Try more images, distortions, a larger lambda or early stopping.",
            Self::Underfitting => "The network cannot fit even its training images. Give it more hidden nodes, or a smaller lambda.",
            Self::IdenticalNodes => "The hidden nodes all began with the same weights, so they all get the same blame and stay alike. Start from random weights.",
            Self::SaturatedStart => "The nodes were saturated from the start, and have no slope to learn from. The starting weights must be small and of both signs, and the pixels from 0 to 1.",
            Self::TooMuchDropout => "Dropout silences so many nodes that the rest cannot learn well. Try 0.2.",
            Self::MissingClasses(count) => {
                return write!(f, "The training images lack {count} of the classes, so the network can never answer those. If the file is sorted by class, take `.shuffled(0).first(n)`. To learn just some classes, use `only`.");
            }
            Self::SameAnswer(answer) => {
                return write!(f, "The network gives almost always the same answer, {answer}. Check that the images are shuffled and their labels right, then try a lower learning rate or lambda.");
            }
        })
    }
}
