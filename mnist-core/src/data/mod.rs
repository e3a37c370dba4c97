//! Images with their labels, and the files they come from. Begin with `dataset.rs`.

pub(crate) mod array;
pub(crate) mod bytes;
mod classes;
mod dataset;
mod digit;
mod distortion;
pub(crate) mod examples;
pub(crate) mod file;
mod framing;
mod heading;
mod idx;
mod load;
pub(crate) mod looks;
mod mnist;
pub(crate) mod names;
mod parts;
pub(crate) mod refused;
mod resize;
mod save;
mod summary;
mod table;
mod transform;
pub(crate) mod unpack;

pub use dataset::{Dataset, Digits};
pub use digit::Digit;
pub use distortion::Distortion;
pub use framing::Framing;
pub use load::{ImagesIn, LabelColumn, LabelOrder, Labels, Loader, Pictures};

pub(crate) use classes::check_names;
pub(crate) use distortion::Variation;
pub(crate) use resize::resize;

use dataset::{Ids, Pixels};
