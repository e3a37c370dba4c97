//! Images with their labels, and the files they come from.

mod dataset;
mod digit;
mod mnist;

pub use dataset::Dataset;
pub(crate) use dataset::Pixels;
pub use digit::Digit;
