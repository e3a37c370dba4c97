//! Tools for studying a network: sweeps, the gradient check, and the diagnosis of a run.

mod board;
mod check;
mod diagnosis;
mod exact;
mod sweep;
mod tuning;

#[cfg(test)]
pub(crate) use check::plain_gradient;
pub use check::{GradientCheck, LayerCheck};
pub(crate) use diagnosis::diagnose;
pub use sweep::Sweep;
pub use tuning::{Trial, Tuning};
