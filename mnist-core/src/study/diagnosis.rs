//! Why a run went badly.

use crate::data::Dataset;
use crate::engine::Probe;
use crate::network::{Activation, Layer, Network, argmax};
use crate::train::{Diagnosis, History, Run};

const SAMPLES: usize = 200;

/// Looks at the network on some of its training images, as it began and as it ended.
pub(crate) fn diagnose(run: &Run, start: &Network, data: &Dataset) -> Option<Diagnosis> {
    let Run { network, history, recipe, .. } = run;
    let last = history.points.last().filter(|last| !run.interrupted && !last.accuracy.is_nan())?;
    let mut probe = Probe::new(recipe, network, data, &data.spread(SAMPLES)).ok()?;
    let (before, first_a) = probe.run(start);
    let (after, a) = probe.run(network);

    let (classes, labels) = (network.classes(), probe.labels());
    let answers: Vec<u8> = a[a.len() - 1].chunks(classes).map(|outputs| argmax(outputs) as u8).collect();
    let share = |of: &[u8], class: u8| of.iter().filter(|&&other| other == class).count() as f64 / of.len() as f64;
    let flat = |a: &[Vec<f32>], l: usize| {
        a[l].iter().filter(|&&a| network.activation_of(l).is_flat_at(a)).count() as f64 / a[l].len() as f64
    };
    let hidden_are_flat = |a: &[Vec<f32>]| (0..a.len() - 1).any(|l| flat(a, l) > 0.95);
    // Half of all ReLU nodes are flat in a healthy network too.
    let has_flattened = network.activation != Activation::Relu && (0..a.len() - 1).any(|l| flat(&a, l) > 0.5);
    let saturated = hidden_are_flat(&a) || has_flattened || (after.accuracy() < 0.5 && flat(&a, a.len() - 1) > 0.9);
    let are_alike =
        |layer: &Layer| layer.nodes() > 1 && layer.weights.outer_iter().all(|node| node == layer.weights.row(0));
    let began_alike = start.layers[..start.layers.len() - 1].iter().any(are_alike);
    let began_positive = start.layers.len() > 1 && start.layers[0].weights.iter().all(|&weight| weight >= 0.0);
    let favourite =
        answers.iter().copied().find(|&answer| share(&answers, answer) > 0.8 && share(labels, answer) < 0.6);
    let rises = history.points.windows(2).filter(|pair| pair[1].loss > 1.1 * pair[0].loss).count();
    let (fall, poor) = (1.0 - after.loss / before.loss, after.accuracy() < 0.75);
    let still_falling = rises == 0 && history.points[history.points.len() * 3 / 4].loss > 1.005 * last.loss;
    let is_narrow = network.layers.iter().any(|layer| 3 * layer.nodes() < 2 * classes);
    let (present, missing) = (data.classes_present().len(), data.classes_missing().len());

    let findings = [
        // A handful of images lacks classes by chance.
        (missing > 0 && data.len() >= 5 * (present + missing), Diagnosis::MissingClasses(missing)),
        (poor && began_alike, Diagnosis::IdenticalNodes),
        (poor && (began_positive || hidden_are_flat(&first_a)), Diagnosis::SaturatedStart),
        (recipe.dropout > 0.6 && last.accuracy < 0.8, Diagnosis::TooMuchDropout),
        (poor && (fall < -0.1 || last.loss > 2.0 * before.mean_loss()), Diagnosis::Diverged),
        (poor && is_narrow, Diagnosis::Underfitting),
        (poor && saturated, Diagnosis::Saturated),
        (
            favourite.is_some() && ((fall > 0.1 && !still_falling) || last.accuracy > 0.75),
            Diagnosis::SameAnswer(favourite.unwrap_or(0)),
        ),
        (poor && rises >= 10 && 8 * rises >= history.points.len(), Diagnosis::Diverged),
        (recipe.patience.is_none() && overfits(history), Diagnosis::Overfitting),
        (data.len() < 30 * (present + missing), Diagnosis::TooFewImages),
        (poor && recipe.lambda / data.len() as f32 > 0.02, Diagnosis::Underfitting),
        ((poor && rises == 0) || (last.accuracy < 0.8 && still_falling), Diagnosis::RateTooSmall),
    ];
    // A line search has no learning rate to blame.
    let blames_rate = |found| {
        matches!(found, Diagnosis::Diverged | Diagnosis::Saturated | Diagnosis::RateTooSmall | Diagnosis::SameAnswer(_))
    };
    findings
        .into_iter()
        .find(|&(holds, found)| holds && !(recipe.searches() && blames_rate(found)))
        .map(|finding| finding.1)
}

/// Validation lags far behind training, and its loss rose, or stalled, in the second half of the run.
fn overfits(history: &History) -> bool {
    let losses: Vec<_> = history.points.iter().filter_map(|point| point.validation_loss).collect();
    let gap = history.points.last().and_then(|last| Some(last.accuracy - last.validation_accuracy?)).unwrap_or(0.0);
    let lowest = losses[..losses.len() / 2].iter().fold(f64::INFINITY, |lowest, &loss| loss.min(lowest));
    losses.last().is_some_and(|&last| (gap > 0.05 && last > 1.1 * lowest) || (gap > 0.08 && last > 0.97 * lowest))
}
