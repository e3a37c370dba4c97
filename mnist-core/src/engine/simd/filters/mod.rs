//! The kernels of a convolution stage. A map's values lie place by place, with the filters side by side in the lanes.

mod backward;
mod forward;
mod winograd;

pub(crate) use backward::{Wins, add_filter, add_patches, add_places};
pub(crate) use forward::{Pooled, convolve, fill_places, inked_columns};
pub(crate) use winograd::{POINTS, convolve_transformed, transform_filters};

/// A 2×2 square of places: where its first patch starts in the input, and where its outputs go.
#[derive(Clone, Copy)]
pub(crate) struct Pool {
    pub input: u32,
    pub output: u32,
}

/// Where a stage finds things in its input.
pub(crate) struct Geometry {
    /// The pieces of a patch that lie together: where each starts in it, and their length.
    pub runs: Vec<usize>,
    pub run_length: usize,
    /// The patch again, a vector at a time. A row's last vector may reach past the patch.
    pub vectors: Vec<u32>,
    pub vector_length: usize,
    pub vectors_per_row: usize,
    /// How far the patch one across, and the one down, are.
    pub steps: [usize; 2],
    /// The input's maps.
    pub maps: usize,
    /// The filters, padded to whole vectors.
    pub depth: usize,
}
