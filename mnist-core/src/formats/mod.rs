//! Other programs' files: bytes to named arrays, and back.

pub(crate) mod mat;
mod networks;
pub(crate) mod npy;
pub(crate) mod octave;
mod onnx;
mod pytorch;
mod safetensors;
mod tutorials;
pub(crate) mod zip;
