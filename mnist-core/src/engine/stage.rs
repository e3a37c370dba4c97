//! `network/convolution.rs` made fast. Backwards, at most one sum in four has a δ, and only those are visited.

use super::simd::filters::{self, Geometry, POINTS, Pool, Pooled, Wins};
use super::simd::{Slab, lanes, transpose, vectorised};
use crate::network::stages::MapShape;
use crate::network::{Activation, Convolution};
use ndarray::{Array1, Array4};
use std::sync::Arc;

/// A row of a first stage's filter is one vector of this length, so an image needs this much room after it.
pub(super) const ROW: usize = 8;

/// A stage's parameters, or their gradient.
#[derive(Clone)]
pub(super) struct Stage {
    /// Filter after filter, each laid out like a patch of the input.
    pub weights: Slab,
    pub bias: Slab,
    /// The weights again, for the forward pass. [`Stage::pack`] brings them up to date.
    packed: Slab,
    pub layout: Arc<Layout>,
}

pub(super) struct Layout {
    pub input: MapShape,
    pub output: MapShape,
    size: usize,
    /// The input's maps, padded to whole vectors unless it is the image.
    input_depth: usize,
    /// The length of a filter's row in `weights`.
    row: usize,
    /// Where each tap is in a filter, and which places in it are only padding.
    places: Vec<usize>,
    padding: Vec<usize>,
    pub geometry: Geometry,
}

/// What some images did in a stage.
#[derive(Default)]
pub(super) struct Maps {
    /// Image after image.
    pub a: Slab,
    pub e: Slab,
    winners: Slab,
    /// The sums, kept only for a custom activation, whose slope needs them.
    z: Vec<f32>,
    /// Each image's pools that are not blank.
    pools: Vec<Vec<Pool>>,
    /// The sums, or the δ, of the images in hand.
    scratch: Slab,
    transformed: Slab,
    wins: Wins,
}

impl Layout {
    fn new(input: MapShape, output: MapShape, size: usize, is_first: bool) -> Self {
        let (input_depth, vector_length) =
            if is_first { (1, ROW) } else { (input.0.next_multiple_of(lanes()), lanes()) };
        let (row, down) = ((size * input_depth).next_multiple_of(vector_length), input.2 * input_depth);
        let in_row = || (0..size).flat_map(|x| (0..input.0).map(move |map| x * input_depth + map));
        let places: Vec<_> = (0..size).flat_map(|y| in_row().map(move |place| y * row + place)).collect();
        let in_input = |place: usize| (place / row * down + place % row) as u32;
        let run_length = if input_depth == input.0 { size * input.0 } else { input.0 };
        let geometry = Geometry {
            runs: places.iter().step_by(run_length).map(|&place| in_input(place) as usize).collect(),
            run_length,
            vectors: (0..size * row).step_by(vector_length).map(in_input).collect(),
            vector_length,
            vectors_per_row: row / vector_length,
            steps: [input_depth, down],
            maps: input.0,
            depth: output.0.next_multiple_of(lanes()),
        };
        let padding = (0..size * row).filter(|place| places.binary_search(place).is_err()).collect();
        Self { input, output, size, input_depth, row, places, padding, geometry }
    }

    /// The floats that one image takes going in.
    pub fn input_length(&self) -> usize {
        self.input.1 * self.input.2 * self.input_depth
    }

    pub fn output_length(&self) -> usize {
        self.output.1 * self.output.2 * self.geometry.depth
    }

    /// Whether the forward pass is Winograd's, which pays once the input has several maps.
    fn is_transformed(&self) -> bool {
        self.size == 5 && self.input_depth > 1
    }

    /// A filter's numbers in `packed`.
    fn packed_length(&self) -> usize {
        if self.is_transformed() { POINTS * self.input.0 } else { self.places.len() }
    }

    fn place_of(&self, (filter, map, y, x): (usize, usize, usize, usize)) -> usize {
        (filter * self.size + y) * self.row + x * self.input_depth + map
    }

    /// Lists the pools, leaving out those of the first stage that lie on blank paper.
    fn list_pools(&self, x: &[f32], pools: &mut Vec<Pool>) {
        let ((_, height, width), [across, down]) = (self.output, self.geometry.steps);
        pools.clear();
        for y in 0..height {
            let is_first = across == 1;
            let inked =
                if is_first { filters::inked_columns(&x[2 * y * down..], self.size + 1, down) } else { 0..down };
            let columns = inked.start.saturating_sub(self.size).div_ceil(2)..width.min(inked.end.div_ceil(2));
            pools.extend(columns.map(|x| Pool {
                input: (2 * (y * down + x * across)) as u32,
                output: ((y * width + x) * self.geometry.depth) as u32,
            }));
        }
    }
}

impl Stage {
    pub fn new(convolution: &Convolution, [input, output]: [MapShape; 2], is_first: bool) -> Self {
        let layout = Arc::new(Layout::new(input, output, convolution.shape().1, is_first));
        let mut weights = Slab::flat(output.0 * layout.size * layout.row);
        let values = weights.values_mut();
        convolution.weights.indexed_iter().for_each(|(index, &weight)| values[layout.place_of(index)] = weight);
        let mut bias = Slab::flat(layout.geometry.depth);
        bias.values_mut().iter_mut().zip(&convolution.bias).for_each(|(own, &bias)| *own = bias);
        let mut stage =
            Self { weights, bias, packed: Slab::flat(layout.packed_length() * layout.geometry.depth), layout };
        stage.pack();
        stage
    }

    pub fn to_convolution(&self) -> Convolution {
        let Layout { input, output, size, .. } = *self.layout;
        let weights = Array4::from_shape_fn((output.0, input.0, size, size), |index| {
            self.weights.values()[self.layout.place_of(index)]
        });
        Convolution { weights, bias: Array1::from(self.bias.values()[..output.0].to_vec()) }
    }

    /// Room for a gradient.
    pub fn without_packed(&self) -> Self {
        Self {
            weights: self.weights.clone(),
            bias: self.bias.clone(),
            packed: Slab::flat(0),
            layout: self.layout.clone(),
        }
    }

    pub fn pack(&mut self) {
        let (layout, group) = (&*self.layout, 2 * lanes());
        let (length, depth) = (layout.size * layout.row, layout.geometry.depth);
        let (mut turned, mut taps) = (Vec::new(), Vec::new());
        let groups = self.weights.values()[..layout.output.0 * length].chunks(group * length);
        let packed =
            self.packed.values_mut()[..depth * layout.packed_length()].chunks_mut(group * layout.packed_length());
        for (weights, packed) in groups.zip(packed) {
            let width = packed.len() / layout.packed_length();
            turned.clear();
            turned.resize(length * width, 0.0);
            transpose((weights.len() / length, length), (weights, length), (&mut turned, width));
            taps.clear();
            layout.places.iter().for_each(|place| taps.extend_from_slice(&turned[place * width..][..width]));
            if layout.is_transformed() {
                filters::transform_filters(&taps, packed);
            } else {
                packed.copy_from_slice(&taps);
            }
        }
    }

    /// Takes one image from `x` to place `slot` of the maps.
    pub fn forward(&self, activation: Activation, x: &[f32], maps: &mut Maps, slot: usize) {
        let (layout, length) = (&*self.layout, self.layout.output_length());
        let (z, pools) = (&mut maps.scratch.values_mut()[..length], &mut maps.pools[slot]);
        layout.list_pools(x, pools);
        filters::fill_places(z, &self.bias.values()[..layout.geometry.depth]);
        let out = Pooled { z, winners: &mut maps.winners.values_mut()[slot * length..][..length] };
        if layout.is_transformed() {
            filters::convolve_transformed(&layout.geometry, x, self.packed.values(), pools, out, &mut maps.transformed);
        } else {
            filters::convolve(&layout.geometry, x, self.packed.values(), pools, out);
        }
        let a = &mut maps.a.values_mut()[slot * length..][..length];
        vectorised!(activation.of_rows(z, a, length));
        if let Activation::Custom(_) = activation {
            maps.z.truncate(slot * length);
            maps.z.extend_from_slice(z);
        }
    }

    /// From the errors of these images' maps: adds to the gradient, and to the errors of the input `x` if it has any.
    pub fn backward(
        &self,
        activation: Activation,
        x: &[f32],
        maps: &mut Maps,
        slots: std::ops::Range<usize>,
        gradient: &mut Self,
        mut input_errors: Option<&mut [f32]>,
    ) {
        let (layout, length, geometry) = (&*self.layout, self.layout.output_length(), &self.layout.geometry);
        let place = slots.start * length..slots.end * length;
        let (deltas, z) =
            (&mut maps.scratch.values_mut()[..place.len()], maps.z.get(place.clone()).unwrap_or_default());
        let (e, a) = (&maps.e.values()[place.clone()], &maps.a.values()[place]);
        vectorised!(activation.times_slope_of_rows(e, z, a, deltas, length));
        filters::add_places(geometry, deltas, &mut gradient.bias.values_mut()[..layout.output.0]);

        maps.wins.start(geometry, slots.len() * layout.output.1 * layout.output.2);
        for (slot, deltas) in slots.zip(deltas.chunks_exact(length)) {
            let winners = &maps.winners.values()[slot * length..];
            maps.wins.add(&maps.pools[slot], deltas, winners, (slot * layout.input_length()) as u32);
        }
        let filter_length = layout.size * layout.row;
        let weights = self.weights.values().chunks_exact(filter_length).take(layout.output.0);
        let gradients = gradient.weights.values_mut().chunks_exact_mut(filter_length);
        for (filter, (weights, gradient)) in weights.zip(gradients).enumerate() {
            filters::add_patches(geometry, maps.wins.of(filter), x, gradient);
            layout.padding.iter().for_each(|&place| gradient[place] = 0.0);
            if let Some(errors) = &mut input_errors {
                filters::add_filter(geometry, maps.wins.of(filter), weights, errors);
            }
        }
    }
}

impl Maps {
    /// Makes room for this many images, of which `together` go backwards at once.
    pub fn resize(&mut self, layout: &Layout, images: usize, together: usize) {
        for values in [&mut self.a, &mut self.e, &mut self.winners] {
            values.grow(images * layout.output_length());
        }
        self.scratch.grow(together * layout.output_length());
        self.pools.resize(images.max(self.pools.len()), Vec::new());
    }
}
