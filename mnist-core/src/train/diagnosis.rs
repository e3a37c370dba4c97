//! Why a run went badly.

use super::History;
use super::lesson::{Exercise, Lesson, Tally};
use crate::Result;
use crate::network::{Pass, Tuned, check_outputs, largest};
use crate::simd::Slab;
use std::fmt;

const SAMPLES: usize = 200;

/// What went wrong with a run. It prints as a sentence with the cure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

/// Looks at a network on some training images, before and after.
pub(super) struct Checkup {
    exercise: Exercise,
    before: Tally,
}

impl Checkup {
    pub fn before(lesson: &Lesson, model: &Tuned) -> Result<Self> {
        // Evenly spread, since a file may be sorted by class; the jitter suits one whose classes take turns.
        let (images, count) = (lesson.data.len(), lesson.data.len().min(SAMPLES));
        let samples: Vec<_> = (0..count).map(|k| k * images / count + k % (images / count)).collect();
        let mut checkup = Self { exercise: Exercise::default(), before: Tally::default() };
        lesson.prepare(&mut checkup.exercise, model.rest.preparation, &samples, 0);
        let (pass, before) = checkup.run(lesson, model);
        check_outputs(pass.outputs())?;
        Ok(Self { before, ..checkup })
    }

    pub fn after(&self, lesson: &Lesson, model: &Tuned, history: &History) -> Option<Diagnosis> {
        let (last, network) = (history.points.last()?, &model.rest);
        let (pass, after) = self.run(lesson, model);
        let (classes, labels) = (network.classes(), &self.exercise.labels);
        let answers: Vec<u8> = pass.outputs().chunks(classes).map(|outputs| largest(outputs) as u8).collect();
        let share = |of: &[u8], class: u8| of.iter().filter(|&&other| other == class).count() as f64 / of.len() as f64;
        let flat = |l: usize| {
            pass.a[l].iter().filter(|&&a| network.activation_of(l).is_flat_at(a)).count() as f64
                / pass.a[l].len() as f64
        };
        let saturated =
            (0..pass.a.len() - 1).any(|l| flat(l) > 0.95) || (after.accuracy() < 0.5 && flat(pass.a.len() - 1) > 0.9);
        let favourite =
            answers.iter().copied().find(|&answer| share(&answers, answer) > 0.8 && share(labels, answer) < 0.6);
        let rises = history.points.windows(2).filter(|pair| pair[1].loss > 1.1 * pair[0].loss).count();
        let (fall, poor) = (1.0 - after.loss / self.before.loss, after.accuracy() < 0.75);
        let still_falling = rises == 0 && history.points[history.points.len() * 3 / 4].loss > 1.005 * last.loss;
        let is_narrow = network.layers.iter().any(|layer| 3 * layer.nodes() < 2 * classes);

        let findings = [
            (poor && (fall < -0.1 || last.loss > 2.0 * self.before.mean_loss()), Diagnosis::Diverged),
            (poor && is_narrow, Diagnosis::Underfitting),
            (poor && saturated, Diagnosis::Saturated),
            (
                favourite.is_some() && ((fall > 0.1 && !still_falling) || last.accuracy > 0.75),
                Diagnosis::SameAnswer(favourite.unwrap_or(0)),
            ),
            (poor && rises >= 10 && 8 * rises >= history.points.len(), Diagnosis::Diverged),
            (lesson.recipe.patience.is_none() && overfits(history), Diagnosis::Overfitting),
            (lesson.data.len() < 30 * classes, Diagnosis::TooFewImages),
            (poor && lesson.penalty_slope() > 0.02, Diagnosis::Underfitting),
            ((poor && rises == 0) || (last.accuracy < 0.8 && still_falling), Diagnosis::RateTooSmall),
        ];
        findings.into_iter().find(|finding| finding.0).map(|finding| finding.1)
    }

    fn run(&self, lesson: &Lesson, model: &Tuned) -> (Pass, Tally) {
        let (Exercise { batch, targets, labels }, mut pass) = (&self.exercise, Pass::default());
        model.forward(batch, &mut Slab::default(), &mut pass);
        let tally = lesson.mark(pass.output_sums(), pass.outputs(), targets, labels);
        (pass, tally)
    }
}

/// Validation lags far behind training, and its loss rose, or stalled, in the second half of the run.
fn overfits(history: &History) -> bool {
    let losses: Vec<_> = history.points.iter().filter_map(|point| point.validation_loss).collect();
    let gap = history.points.last().and_then(|last| Some(last.accuracy - last.validation_accuracy?)).unwrap_or(0.0);
    let lowest = losses[..losses.len() / 2].iter().fold(f64::INFINITY, |lowest, &loss| loss.min(lowest));
    losses.last().is_some_and(|&last| (gap > 0.05 && last > 1.1 * lowest) || (gap > 0.08 && last > 0.97 * lowest))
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
            Self::SameAnswer(answer) => {
                return write!(f, "The network gives almost always the same answer, {answer}. Check that the images are shuffled and their labels right, then try a lower learning rate or lambda.");
            }
        })
    }
}
