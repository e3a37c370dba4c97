//! Images with their labels, and the files they come from.

mod dataset;
mod digit;
mod distortion;
mod mnist;
mod resize;
mod transform;
mod warp;

pub use dataset::Dataset;
pub(crate) use dataset::Pixels;
pub use digit::Digit;
pub use distortion::Distortion;
pub(crate) use distortion::Variation;
pub(crate) use resize::resize;
pub(crate) use warp::Warper;

/// The most images in one file. EMNIST has 814,255.
const MOST_IMAGES: usize = 1_000_000;
/// The most numbers in one file.
const MOST_VALUES: usize = 1_000_000_000;
