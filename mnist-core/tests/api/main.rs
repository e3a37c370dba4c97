//! The crate as a user calls it. One binary, since each would link MNIST again.

mod bad_input;
#[cfg(feature = "formats")]
mod cases;
mod check_values;
mod convolution;
mod datasets;
mod diagnosis;
mod distortions;
#[cfg(all(feature = "plot", feature = "photo"))]
mod figures;
#[cfg(feature = "formats")]
mod formats;
#[cfg(all(feature = "formats", feature = "photo"))]
mod fuzz;
mod gradients;
mod inside;
mod oracle;
mod own_ideas;
#[cfg(all(feature = "plot", feature = "photo"))]
mod pages;
#[cfg(all(feature = "plot", feature = "photo"))]
mod pictures;
mod presets;
#[cfg(feature = "formats")]
mod saving;
#[cfg_attr(not(all(feature = "formats", feature = "photo", feature = "plot")), allow(dead_code))]
mod support;
mod tables;
mod tuning;
