//! Training: the recipe, the loop and its record. Begin with `fit.rs`.

mod build;
mod cost_function;
mod diagnosis;
mod fit;
mod history;
pub(crate) mod line_search;
mod optimiser;
mod presets;
mod recipe;
mod recorder;
mod run;
mod targets;

pub use crate::network::start::Start;
pub use cost_function::CostFunction;
pub use diagnosis::Diagnosis;
pub use history::{History, Point};
pub use optimiser::{Optimiser, Schedule};
pub use recipe::Recipe;
pub(crate) use recipe::{LEFT_OUT, in_words};
pub(crate) use recorder::OnPoint;
pub use run::Run;
