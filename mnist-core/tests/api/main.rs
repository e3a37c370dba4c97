//! The crate as a user calls it. One binary, since each would link MNIST again.

mod bad_input;
mod check_values;
mod diagnosis;
mod distortions;
mod figures;
mod formats;
mod fuzz;
mod gradients;
mod inside;
mod oracle;
mod pictures;
mod presets;
mod saving;
mod support;
mod tables;
mod tuning;
