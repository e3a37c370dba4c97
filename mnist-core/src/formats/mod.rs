//! Other programs' files: bytes to named arrays, and back.

pub(crate) mod mat;
pub(crate) mod npy;
pub(crate) mod octave;
mod safetensors;
mod tutorials;
pub(crate) mod zip;
