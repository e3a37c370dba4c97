//! All that happens between steps: the history, validation, early stopping, and the check for divergence.

use super::{History, Point, Recipe, Run};
use crate::engine::{Metrics, Trainer};
use crate::error::ensure;
use crate::network::{Activation, Loss, Network};
use crate::{Result, interrupt};
use std::ops::{ControlFlow, Range};
use std::time::Instant;

/// A run of few epochs is recorded several times in each, so that its curve has about this many points.
const POINTS: usize = 50;
/// Fewer images than this give a noisy point.
const LEAST_PER_POINT: usize = 256;
/// A long run is validated this often, unless it may stop early.
const VALIDATIONS: usize = 200;
/// How many hidden nodes the animation follows.
const FILMED_NODES: usize = 16;
/// Larger images would make the frames take more memory than the network.
const MOST_FILMED_PIXELS: usize = 10_000;

/// Hears of each new point of the history, and of how many epochs there will be.
pub(crate) type OnPoint<'a> = dyn FnMut(&History, usize) + 'a;

pub(super) struct Recorder<'a, 'b> {
    /// The settings as they really are.
    recipe: Recipe,
    history: History,
    stretches: Vec<Range<usize>>,
    samples_seen: usize,
    /// How many points there must be for the next look at the gradients and the weights.
    next_look: usize,
    films: bool,
    best: Option<Best>,
    stopped_early: bool,
    start: Instant,
    on_point: &'a mut OnPoint<'b>,
}

/// The network with the lowest validation loss so far.
struct Best {
    loss: f64,
    epoch: usize,
    network: Network,
}

impl<'a, 'b> Recorder<'a, 'b> {
    pub fn start(
        recipe: &Recipe,
        network: &Network,
        trainer: &mut Trainer,
        on_point: &'a mut OnPoint<'b>,
    ) -> Result<Self> {
        if let Some(validation) = &recipe.validation {
            network.matched(validation).map_err(|cause| cause.preceded_by("in the validation data, "))?;
        }
        ensure!(BadData: trainer.has_finite_weights(), "a weight of {network:?} is NaN or infinite");
        let mut recorder = Self {
            recipe: recipe.describing(network).epochs(trainer.epochs),
            start: Instant::now(),
            history: History::starting_at(trainer.begin(), trainer.samples),
            stretches: stretches(trainer),
            samples_seen: 0,
            next_look: 0,
            films: network.inputs() <= MOST_FILMED_PIXELS || !network.convolutions.is_empty(),
            best: None,
            stopped_early: false,
            on_point,
        };
        recorder.look_if_due(trainer);
        Ok(recorder)
    }

    /// The parts of an epoch, each of which gives a point.
    pub fn stretches(&self) -> Vec<Range<usize>> {
        self.stretches.clone()
    }

    /// Adds a point, and says whether to go on.
    pub fn record(&mut self, metrics: Metrics, trainer: &mut Trainer) -> Result<ControlFlow<()>> {
        if metrics.seen == 0 {
            return Ok(ControlFlow::Break(()));
        }
        self.samples_seen += metrics.seen;
        let epoch = self.samples_seen.div_ceil(trainer.samples);
        let loss = trainer.cost(metrics);
        self.check_finite(loss.is_finite(), epoch)?;

        let validation = self.validate(epoch, trainer);
        self.history.points.push(Point {
            epoch: self.samples_seen as f64 / trainer.samples as f64,
            loss,
            change_percent: self.history.change_percent(loss),
            accuracy: trainer.accuracy(metrics),
            validation_loss: validation.map(Metrics::mean_loss),
            validation_accuracy: validation.map(Metrics::accuracy),
            learning_rate: (!self.recipe.searches()).then(|| trainer.learning_rate()),
            evaluations: trainer.evaluations(),
            seconds: self.start.elapsed().as_secs_f64(),
        });
        self.look_if_due(trainer);
        (self.on_point)(&self.history, trainer.epochs);

        self.stopped_early = validation.is_some_and(|metrics| self.is_out_of_patience(metrics, epoch, trainer));
        Ok(if self.stopped_early { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    pub fn finish(mut self, trainer: &mut Trainer) -> Result<Run> {
        self.check_finite(self.best.is_some() || trainer.has_finite_weights(), trainer.epochs)?;
        let is_cut_short = self.history.epochs() < trainer.epochs as f64 && !self.stopped_early;
        if self.history.gradients.last().is_none_or(|&(epoch, _)| epoch < self.history.epochs()) {
            self.look(trainer);
        }
        self.history.kept_epoch = self.best.as_ref().map(|best| best.epoch);
        Ok(Run {
            network: self.best.map_or_else(|| trainer.network(), |best| best.network),
            history: self.history,
            recipe: self.recipe,
            diagnosis: None,
            interrupted: is_cut_short && interrupt::requested(),
            seconds: self.start.elapsed().as_secs_f64(),
        })
    }

    /// Measures the validation data, if an epoch has just ended and that is due.
    fn validate(&self, epoch: usize, trainer: &Trainer) -> Option<Metrics> {
        let every = if self.recipe.patience.is_some() { 1 } else { trainer.epochs.div_ceil(VALIDATIONS) };
        let epoch_has_ended = self.samples_seen.is_multiple_of(trainer.samples);
        let is_due = epoch_has_ended && (epoch.is_multiple_of(every) || epoch == trainer.epochs);
        trainer.evaluate(self.recipe.validation.as_ref().filter(|_| is_due)?).ok()
    }

    /// Keeps the best network, if the run may stop early.
    fn is_out_of_patience(&mut self, validation: Metrics, epoch: usize, trainer: &Trainer) -> bool {
        let Some(patience) = self.recipe.patience else { return false };
        let loss = validation.mean_loss();
        match &self.best {
            Some(best) if loss >= best.loss => epoch - best.epoch >= patience,
            _ => {
                self.best = Some(Best { loss, epoch, network: trainer.network() });
                false
            }
        }
    }

    /// Looks thin out, since weights change most at first.
    fn look_if_due(&mut self, trainer: &mut Trainer) {
        if self.next_look <= self.history.points.len() {
            self.next_look += 1 + self.next_look / 6;
            self.look(trainer);
        }
    }

    fn look(&mut self, trainer: &mut Trainer) {
        let epoch = self.history.epochs();
        self.history.gradients.extend(trainer.gradient_sizes().map(|sizes| (epoch, sizes)));
        self.history.frames.extend(self.films.then(|| (epoch, trainer.first_nodes(FILMED_NODES))));
    }

    fn check_finite(&self, is_finite: bool, epoch: usize) -> Result<()> {
        ensure!(
            Diverged: is_finite,
            "training diverged in epoch {epoch}: the loss is no longer a finite number. {}",
            if matches!(self.recipe.loss, Loss::Custom(_)) || matches!(self.recipe.activation, Activation::Custom(_)) {
                format!("Check that your own functions are finite everywhere; then try a tenth of the learning rate {:?}", self.recipe.learning_rate)
            } else {
                format!("The learning rate {:?} is too high; try a tenth of it", self.recipe.learning_rate)
            }
        );
        Ok(())
    }
}

/// Cuts an epoch into parts, always between two steps.
fn stretches(trainer: &Trainer) -> Vec<Range<usize>> {
    let (samples, batch) = (trainer.samples, trainer.batch);
    let most = samples / LEAST_PER_POINT.max(4 * batch);
    let count = (POINTS / trainer.epochs.max(1)).min(most).max(1);
    let edge = |stretch: usize| samples.min(stretch * samples.div_ceil(batch) / count * batch);
    (0..count).map(|stretch| edge(stretch)..edge(stretch + 1)).collect()
}
