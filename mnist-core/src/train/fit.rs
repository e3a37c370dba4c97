//! The training loop.

use super::diagnosis::Checkup;
use super::lesson::{Lesson, Tally};
use super::stepper::Stepper;
use super::{Diagnosis, History, Point, Recipe};
use crate::data::Dataset;
use crate::error::ensure;
use crate::network::{Network, Tuned};
use crate::observer::Observer;
use crate::plot::Figure;
use crate::simd::{Team, dot};
use crate::{Error, Result, files, interrupt};
use ndarray_rand::rand::{SeedableRng, rngs::SmallRng, seq::SliceRandom};
use std::fmt;
use std::time::Instant;

/// A run of few epochs is recorded several times in each, so that its curve has about this many points.
const POINTS: usize = 50;
/// Fewer images than this give a noisy point.
const LEAST_PER_POINT: usize = 256;
/// A long run is validated this often, unless it may stop early.
const VALIDATIONS: usize = 200;

/// A trained network, and how it got there.
#[derive(Clone)]
pub struct Run {
    /// The result.
    pub network: Network,
    /// Loss and accuracy along the way.
    pub history: History,
    /// The settings.
    pub recipe: Recipe,
    /// What went wrong, if something did.
    pub diagnosis: Option<Diagnosis>,
    /// Whether the user stopped it.
    pub interrupted: bool,
    /// How long it took.
    pub seconds: f64,
}

/// Hears of each new point of the history, and of how many epochs there will be.
pub(super) type OnPoint<'a> = dyn FnMut(&History, usize) + 'a;

impl Run {
    /// Such as "1.50 of 5 epochs".
    pub(crate) fn epochs_done(&self) -> String {
        format!("{:.2} of {} epochs", self.history.epochs(), self.recipe.epochs)
    }
}

impl Recipe {
    /// Trains a fresh network. The same recipe and data always give the same one.
    pub fn train(&self, data: &Dataset) -> Result<Run> {
        self.resume(&self.network(data)?, data)
    }

    /// Trains a copy of this network further. It keeps its own shape, activations and input preparation.
    pub fn resume(&self, network: &Network, data: &Dataset) -> Result<Run> {
        let mut observer = Observer::start(self.quiet)?;
        let run = self.fit(network, data, &mut |history, epochs| {
            let Some(point) = history.points.last() else { return };
            let line = format_args!("epoch {} of {epochs}   {point}", (10.0 * point.epoch).round() / 10.0);
            observer.report(point.epoch / epochs as f64, line, &|| history.curves_up_to(epochs));
        });
        let run = run.inspect_err(|_| observer.finish(&|| Figure::default().titled("Training failed")))?;
        observer.finish(&|| run.figure());
        if let Some(epoch) = run.history.kept_epoch {
            observer.say(format_args!("Kept the network of epoch {epoch}, which had the lowest validation loss."));
        }
        if run.interrupted {
            files::say(format_args!("Interrupted after {}. The network so far is kept.", run.epochs_done()));
        }
        run.diagnosis.iter().for_each(|diagnosis| observer.say(format_args!("{diagnosis}")));
        Ok(run)
    }

    /// Trains without a word.
    pub(super) fn fit(&self, network: &Network, data: &Dataset, on_point: &mut OnPoint<'_>) -> Result<Run> {
        let start = Instant::now();
        let lesson = Lesson::new(self, network, data)?;
        if let Some(validation) = &self.validation {
            network
                .labels_of(validation)
                .map_err(|cause| Error::new(format_args!("in the validation data, {cause}")))?;
        }
        let mut model = Tuned::new(network);
        let (mut stepper, epochs) = Stepper::new(&lesson, &model, lesson.samples().len())?;
        let checkup = Checkup::before(&lesson, &model)?;

        let threads = self.cores().min(stepper.useful_threads(&model));
        let history =
            Team::with(threads, |team| fit(&lesson, &mut model, &mut stepper, epochs, start, on_point, team))?;

        let interrupted = interrupt::requested() && history.epochs() < epochs as f64;
        let diagnosis = if interrupted { None } else { checkup.after(&lesson, &model, &history) };
        let (sizes, network) = (network.sizes(), model.to_network());
        let recipe = self.clone().hidden(&sizes[1..sizes.len() - 1]).epochs(epochs);
        Ok(Run { network, history, recipe, diagnosis, interrupted, seconds: start.elapsed().as_secs_f64() })
    }
}

fn fit(
    lesson: &Lesson,
    model: &mut Tuned,
    stepper: &mut Stepper,
    epochs: usize,
    began: Instant,
    on_point: &mut OnPoint<'_>,
    team: &Team,
) -> Result<History> {
    let (recipe, mut samples) = (&lesson.recipe, lesson.samples());
    let count = samples.len();
    let points_per_epoch = (POINTS / epochs.max(1)).min(count / LEAST_PER_POINT.max(4 * stepper.batch)).max(1);
    let steps_per_epoch = count.div_ceil(stepper.batch);
    // Where a point's samples start; always between two steps.
    let edge = |point: usize, batch: usize| count.min(point * steps_per_epoch / points_per_epoch * batch);
    let validate_every = if recipe.patience.is_some() { 1 } else { epochs.div_ceil(VALIDATIONS) };
    let start = stepper.begin(lesson, model, &samples, team).map(|tally| lesson.cost(model, tally));
    let mut history = History::starting_at(start, model);
    let mut best: Option<(f64, usize, Tuned)> = None;

    'training: for epoch in 0..epochs {
        if recipe.shuffle && stepper.batch < count {
            samples.shuffle(&mut SmallRng::seed_from_u64(lesson.seed(epoch, usize::MAX)));
        }
        for index in 0..points_per_epoch {
            let from = edge(index, stepper.batch);
            let stretch = &samples[from..edge(index + 1, stepper.batch)];
            let tally = if interrupt::requested() {
                Tally::default()
            } else {
                stepper.learn(lesson, model, stretch, epoch, team)
            };
            if tally.seen == 0 {
                break 'training;
            }
            let (done, loss) = (from + tally.seen, lesson.cost(model, tally));
            check_finite(loss, recipe, epoch)?;
            let is_due = done == count && ((epoch + 1) % validate_every == 0 || epoch + 1 == epochs);
            let validation =
                recipe.validation.as_ref().filter(|_| is_due).and_then(|data| lesson.examine(model, data, team).ok());
            let point = Point {
                epoch: epoch as f64 + done as f64 / count as f64,
                loss,
                change_percent: history.change_percent(loss),
                accuracy: tally.accuracy(),
                validation_loss: validation.map(Tally::mean_loss),
                validation_accuracy: validation.map(Tally::accuracy),
                learning_rate: (!recipe.searches()).then(|| recipe.rate_at(stepper.step - 1, stepper.steps)),
                evaluations: stepper.evaluations,
                seconds: began.elapsed().as_secs_f64(),
            };
            history.record(point, model);
            on_point(&history, epochs);
        }
        if let (Some(patience), Some(loss)) =
            (recipe.patience, history.points.last().and_then(|point| point.validation_loss))
        {
            match &best {
                Some((lowest, then, _)) if loss >= *lowest && epoch - then >= patience => break,
                Some((lowest, ..)) if loss >= *lowest => {}
                _ => best = Some((loss, epoch, model.clone())),
            }
        }
    }
    if let Some((_, epoch, best)) = best {
        history.kept_epoch = Some(epoch + 1);
        *model = best;
    }
    check_finite(model.parameters().map(|run| dot(run, run)).sum(), recipe, epochs.saturating_sub(1))?;
    Ok(history)
}

fn check_finite(value: f64, recipe: &Recipe, epoch: usize) -> Result<()> {
    ensure!(
        value.is_finite(),
        "training diverged in epoch {}: the loss is no longer a finite number. The learning rate {:?} is too high; try a tenth of it",
        epoch + 1,
        recipe.learning_rate
    );
    Ok(())
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stopped = if self.interrupted { ", interrupted" } else { "" };
        write!(f, "Run({:?}, {:?}, {:.2} s{stopped})", self.network, self.history, self.seconds)
    }
}
