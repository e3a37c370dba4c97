//! Training: the recipe, the loop, and the tools for checking and tuning it.

mod check;
mod cost_function;
mod diagnosis;
mod fit;
mod gradient;
mod history;
mod lesson;
mod line_search;
mod optimiser;
mod per_sample;
mod presets;
mod recipe;
mod start;
mod stepper;
mod sweep;

pub use check::{GradientCheck, LayerCheck};
pub use cost_function::CostFunction;
pub use diagnosis::Diagnosis;
pub use fit::Run;
pub use history::{History, Point};
pub use optimiser::{Optimiser, Schedule};
pub use recipe::Recipe;
pub use start::Start;
pub use sweep::{Sweep, Trial, Tuning};
