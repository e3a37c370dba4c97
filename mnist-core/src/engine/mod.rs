//! The maths of `network/pass.rs` made fast, for whole data sets. `docs/architecture.md` explains how.
//!
//! The rest of the crate needs four things of it: [`Trainer`], [`Gradients`], [`outputs`] and [`Probe`].

mod batch;
mod convolved;
mod float;
mod gradient;
mod model;
mod objective;
mod pass;
mod per_sample;
mod queries;
pub(crate) mod simd;
mod stage;
mod stepper;
#[cfg(test)]
mod tests;
mod trainer;
mod warp;

pub(crate) use float::Float;
pub(crate) use objective::Metrics;
pub(crate) use queries::{Gradients, Probe, layer_outputs, outputs, outputs_for};
pub(crate) use simd::{Team, cores};
pub(crate) use trainer::Trainer;
pub(crate) use warp::Warper;
