//! Images with their labels, and the files they come from.

mod columns;
mod dataset;
mod digit;
mod distortion;
mod format;
mod labels;
mod loader;
mod mnist;
mod picture;
mod resize;
mod save;
mod scale;
mod summary;
mod transform;
mod warp;

pub use columns::LabelColumn;
pub use dataset::Dataset;
pub use digit::Digit;
pub use distortion::Distortion;
pub use loader::Loader;
pub use picture::{Page, Stages};

pub(crate) use distortion::Variation;
pub(crate) use format::{Array, read as read_arrays, refuse_by_name};
pub(crate) use resize::resize;
pub(crate) use warp::Warper;

use dataset::Pixels;

/// The most images in one file. EMNIST has 814,255.
const MOST_IMAGES: usize = 1_000_000;
/// The most numbers in one file.
const MOST_VALUES: usize = 1_000_000_000;
