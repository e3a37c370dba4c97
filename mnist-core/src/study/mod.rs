//! Tools for studying a network: sweeps, the journal, the gradient check, the diagnosis of a run, and exercises.

mod board;
mod check;
mod diagnosis;
mod exact;
mod exercise;
mod journal;
#[cfg(feature = "plot")]
mod projection;
mod sweep;
mod tangent;
mod tuning;

#[cfg(test)]
pub(crate) use check::plain_gradient;
pub use check::{GradientCheck, LayerCheck};
pub(crate) use diagnosis::diagnose;
pub use exercise::Exercise;
pub use journal::{Entry, Journal};
#[cfg(feature = "plot")]
pub(crate) use projection::flattened;
pub use sweep::Sweep;
#[cfg(feature = "plot")]
pub(crate) use tuning::Setting;
pub use tuning::{Trial, Tuning};
