//! What training gives.

use super::{Diagnosis, History, Recipe};
use crate::network::Network;
use std::fmt;

/// A trained network, and how it got there.
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let run = Recipe::fast().epochs(10).train(&data)?;
/// assert_eq!(run.network.sizes(), [784, 96, 10]);
/// assert_eq!(run.recipe.epochs, 10);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Run {
    /// The result.
    pub network: Network,
    /// Loss and accuracy along the way.
    pub history: History,
    /// The settings that were used.
    pub recipe: Recipe,
    /// What went wrong, if something did.
    pub diagnosis: Option<Diagnosis>,
    /// Whether the user stopped it.
    pub interrupted: bool,
    /// How long it took.
    pub seconds: f64,
}

impl Run {
    /// Such as "784-200-10, trained in 0.43 s to a final loss of 0.0123".
    pub(crate) fn headline(&self) -> String {
        let (shape, loss) = (self.network.shape_name(), self.history.final_loss());
        if self.interrupted {
            return format!("{shape}, interrupted after {}", self.epochs_done());
        }
        let loss = loss.map_or(String::new(), |loss| format!(" to a final loss of {loss:.4}"));
        format!("{shape}, trained in {:.2} s{loss}", self.seconds)
    }

    /// Such as "1.50 of 5 epochs".
    pub(crate) fn epochs_done(&self) -> String {
        format!("{:.2} of {} epochs", self.history.epochs(), self.recipe.epochs)
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stopped = if self.interrupted { ", interrupted" } else { "" };
        write!(f, "Run({:?}, {:?}, {:.2} s{stopped})", self.network, self.history, self.seconds)
    }
}
