//! Images with their labels, and the files they come from. Begin with `dataset.rs`.

pub(crate) mod array;
pub(crate) mod bytes;
mod columns;
mod dataset;
mod digit;
mod distortion;
pub(crate) mod file;
mod idx;
mod labels;
mod loader;
mod mnist;
mod resize;
mod save;
mod scale;
mod summary;
mod table;
mod transform;
pub(crate) mod unpack;

pub use columns::LabelColumn;
pub use dataset::Dataset;
pub use digit::Digit;
pub use distortion::Distortion;
pub use loader::Loader;

pub(crate) use distortion::Variation;
pub(crate) use resize::resize;

use dataset::Pixels;

/// The most images in one file. EMNIST has 814,255.
const MOST_IMAGES: usize = 1_000_000;
