//! A record of tries, since each re-run of a cell erases the last.

use crate::data::Dataset;
use crate::score::Score;
use crate::train::{Diagnosis, History, Recipe, Run, in_words};
use crate::{Result, files};
use std::fmt;
use std::path::Path;

/// The curves of this many tries are kept.
const CURVES: usize = 8;

/// Keeps each try: what changed, its score and its time. Make it in a cell of its own, and add to it in another.
///
/// ```
/// # use mnist_core::prelude::*;
/// let (train, test) = Dataset::mnist_test()?.first(600).split(0.5)?;
/// let mut journal = Journal::new();
/// for nodes in [10, 50] {
///     let run = Recipe::per_sample().hidden(&[nodes]).train(&train)?;
///     journal.add(&run, &run.network.score(&test)?);
/// }
/// assert_eq!(journal.entries()[1].change, "hidden [50]");
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Journal {
    entries: Vec<Entry>,
    /// Which entry was added last.
    pub(crate) newest: usize,
}

/// One try in a [`Journal`].
///
/// ```
/// # use mnist_core::prelude::*;
/// let (train, test) = Dataset::mnist_test()?.first(600).split(0.5)?;
/// let mut journal = Journal::new();
/// journal.attempt("the book", &Recipe::per_sample(), &train, &test)?;
/// assert!(journal.entries()[0].accuracy > 0.5);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
#[cfg_attr(not(feature = "plot"), expect(dead_code, reason = "only its figure shows the rest"))]
pub struct Entry {
    /// How it differs from the try before, or the name that it was given.
    pub change: String,
    /// The share of right answers.
    pub accuracy: f64,
    /// How long training took.
    pub seconds: f64,
    /// Whether the user stopped it.
    pub interrupted: bool,
    loss: Option<f64>,
    settings: Vec<(&'static str, String)>,
    pub(crate) headline: String,
    pub(crate) diagnosis: Option<Diagnosis>,
    pub(crate) history: Option<History>,
}

impl Journal {
    /// An empty journal.
    pub fn new() -> Self {
        Self::default()
    }

    /// The tries, the oldest first.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Notes a run and its score.
    pub fn add(&mut self, run: &Run, score: &Score) {
        let mut entry = Entry::new(run, score);
        let changed = |before: &Entry| {
            entry.settings.iter().filter(|setting| !before.settings.contains(setting)).map(in_words).collect()
        };
        let first = || {
            entry
                .settings
                .iter()
                .filter(|(name, _)| ["hidden", "learning_rate", "epochs"].contains(name))
                .map(in_words)
                .collect()
        };
        let words: Vec<_> = self.entries.get(self.newest).map_or_else(first, changed);
        entry.change = if words.is_empty() { "the same settings".into() } else { words.join(", ") };
        self.put(self.entries.len(), entry);
    }

    /// Trains, scores, prints a line, and notes the try under this name. It replaces an earlier one of the same name.
    pub fn attempt(&mut self, name: &str, recipe: &Recipe, train: &Dataset, test: &Dataset) -> Result<()> {
        let run = recipe.clone().quiet().train(train)?;
        let score = run.network.score(test)?;
        files::say(format_args!("{name}: {score}, in {:.1} s", run.seconds));
        run.diagnosis.iter().for_each(|diagnosis| files::say(format_args!("{diagnosis}")));
        let place = self.entries.iter().position(|entry| entry.change == name).unwrap_or(self.entries.len());
        self.put(place, Entry { change: name.into(), ..Entry::new(&run, &score) });
        Ok(())
    }

    /// Writes a CSV file with a row for each try, and a column for each setting.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut header = vec!["try", "change", "accuracy", "seconds", "final_loss", "interrupted"];
        header.extend(self.entries.iter().take(1).flat_map(|entry| &entry.settings).map(|setting| setting.0));
        let mut rows = self.entries.iter().zip(1..).map(|(entry, number): (_, usize)| {
            let loss = entry.loss.map_or(String::new(), |loss| loss.to_string());
            let results = [entry.accuracy.to_string(), entry.seconds.to_string(), loss, entry.interrupted.to_string()];
            let settings = entry.settings.iter().map(|setting| setting.1.clone());
            [number.to_string(), entry.change.clone()].into_iter().chain(results).chain(settings).collect()
        });
        files::save_csv(path.as_ref(), &header, &mut rows)
    }

    fn put(&mut self, place: usize, entry: Entry) {
        self.entries.splice(place..self.entries.len().min(place + 1), [entry]);
        self.newest = place;
        let earlier = self.entries.iter_mut().enumerate().rev().filter(|&(index, _)| index != place);
        earlier.skip(CURVES - 1).for_each(|(_, entry)| entry.history = None);
    }
}

impl Entry {
    fn new(run: &Run, score: &Score) -> Self {
        let (mut settings, mut history) = (run.recipe.settings(), run.history.clone());
        settings
            .extend([("training_images", history.images.to_string()), ("scored_images", score.total().to_string())]);
        history.frames.clear();
        Self {
            change: String::new(),
            accuracy: score.accuracy(),
            seconds: run.seconds,
            interrupted: run.interrupted,
            loss: history.final_loss(),
            settings,
            headline: run.headline(),
            diagnosis: run.diagnosis,
            history: Some(history),
        }
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entry({}: {:.2}% in {:.2} s)", self.change, 100.0 * self.accuracy, self.seconds)
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.entries.get(self.newest) {
            Some(newest) => write!(f, "Journal(try {} of {}: {newest:?})", self.newest + 1, self.entries.len()),
            None => write!(f, "Journal(empty)"),
        }
    }
}
