//! Watches a run on the user's behalf: shows its progress, and says how it went. The core knows nothing more of figures
//! and diagnoses than this one call.

mod figures;
mod progress;

pub(crate) use figures::Subject;
pub(crate) use progress::Observer;

use crate::data::Dataset;
use crate::network::Network;
use crate::train::{LEFT_OUT, OnPoint, Recipe, Run};
use crate::{Result, files, study};

/// Runs `fit`, which trains this network on this data.
pub(crate) fn watch_training(
    recipe: &Recipe,
    start: &Network,
    data: &Dataset,
    fit: &dyn Fn(&mut OnPoint) -> Result<Run>,
) -> Result<Run> {
    let mut observer = Observer::start(recipe.quiet)?;
    let run = fit(&mut |history, epochs| {
        let Some(point) = history.points.last() else { return };
        let line = format_args!("epoch {} of {epochs}   {point}", (10.0 * point.epoch).round() / 10.0);
        observer.report(point.epoch / epochs as f64, line, Subject::Curves(history, epochs));
    });
    let mut run = run.inspect_err(|_| observer.finish(Subject::Failure))?;
    run.diagnosis = study::diagnose(&run, start, data);

    observer.finish(Subject::Run(&run));
    if let Some(epoch) = run.history.kept_epoch {
        observer.say(format_args!("Kept the network of epoch {epoch}, which had the lowest validation loss."));
    }
    if run.recipe.left_out && !recipe.left_out {
        observer.say(format_args!("Note: {LEFT_OUT}. `.straighten(true)` and `.distort(…)` insist."));
    }
    if run.interrupted {
        files::say(format_args!("Interrupted after {}. The network so far is kept.", run.epochs_done()));
    }
    if let Some(diagnosis) = run.diagnosis {
        observer.say(format_args!("{diagnosis}"));
    }
    Ok(run)
}
