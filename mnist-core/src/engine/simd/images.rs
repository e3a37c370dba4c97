//! A batch of images as a matrix Q, and its products. Blank pixels, four in five of MNIST's, are skipped.

use super::Slab;
use super::sparse::{Sparse, TOGETHER, group_size};

/// An image in each row.
#[derive(Default)]
pub(crate) struct Images {
    rows: usize,
    /// The rows, `TOGETHER` at a time. Any further ones are spare.
    parts: Vec<Sparse>,
    /// Up to `TOGETHER` whole rows, on their way there.
    scratch: Slab,
}

impl Images {
    /// Takes new rows, each written by `fill`.
    pub fn fill(&mut self, (rows, pixels): (usize, usize), fill: &mut dyn FnMut(usize, &mut [f32])) {
        self.start(rows);
        let stride = pixels.next_multiple_of(16);
        self.scratch.grow(rows.min(TOGETHER) * stride);
        for (part, first) in self.parts.iter_mut().zip((0..rows).step_by(TOGETHER)) {
            part.start(pixels);
            let mut images = Vec::with_capacity(TOGETHER);
            for (row, image) in (first..rows).take(TOGETHER).zip(self.scratch.values_mut().chunks_exact_mut(stride)) {
                fill(row, &mut image[..pixels]);
                part.note(images.len(), &image[..pixels]);
                images.push(&image[..pixels]);
            }
            part.keep_ink(&images, 1.0);
        }
    }

    /// Takes rows straight from bytes, times `factor`.
    pub fn fill_from_bytes(&mut self, rows: &[&[u8]], factor: f32) {
        self.start(rows.len());
        for (part, images) in self.parts.iter_mut().zip(rows.chunks(TOGETHER)) {
            part.start(images[0].len());
            images.iter().enumerate().for_each(|(row, image)| part.note(row, image));
            part.keep_ink(images, factor);
        }
    }

    fn start(&mut self, rows: usize) {
        self.rows = rows;
        self.parts.resize_with(self.parts.len().max(rows.div_ceil(TOGETHER)), Sparse::default);
    }

    fn parts(&self) -> &[Sparse] {
        &self.parts[..self.rows.div_ceil(TOGETHER)]
    }

    /// out = Q W
    pub fn multiply(&self, weights: &Slab, out: &mut Slab) {
        let (width, out, groups) = (weights.width(), out.values_mut(), weights.rows() / group_size());
        let (whole, rest) = weights.values().split_at(groups * group_size() * width);
        out.fill(0.0);
        for (part, out) in self.parts().iter().zip(out.chunks_mut(TOGETHER * width)) {
            part.add_product(0, whole, out, width);
            if !rest.is_empty() {
                part.add_product(groups, &padded(rest, width), out, width);
            }
        }
    }

    /// out += Qᵀ δ, where `out` has the rows from `first_pixel` on. That must be a multiple of four.
    pub fn add_transposed_product(&self, first_pixel: usize, delta: &Slab, out: &mut [f32]) {
        let (width, first) = (delta.width(), first_pixel / group_size());
        let groups = out.len() / width / group_size();
        let (whole, rest) = out.split_at_mut(groups * group_size() * width);
        for (part, delta) in self.parts().iter().zip(delta.values().chunks(TOGETHER * width)) {
            part.add_transposed_product(first, delta, whole, width);
            if !rest.is_empty() {
                let mut last = padded(rest, width);
                part.add_transposed_product(first + groups, delta, &mut last, width);
                rest.copy_from_slice(&last[..rest.len()]);
            }
        }
    }

    /// out = Q Qᵀ, for up to `TOGETHER` images.
    pub fn overlaps(&self, out: &mut Slab) {
        const GROUPS_AT_ONCE: usize = 16;
        assert!(self.rows <= TOGETHER);
        let (part, width, out) = (&self.parts[0], out.width(), out.values_mut());
        let mut turned = Slab::flat(GROUPS_AT_ONCE * group_size() * width);
        out.fill(0.0);
        for first in (0..part.groups()).step_by(GROUPS_AT_ONCE) {
            let turned = &mut turned.values_mut()[..GROUPS_AT_ONCE.min(part.groups() - first) * group_size() * width];
            part.write_transposed(first, turned, width);
            part.add_product(first, turned, out, width);
        }
    }
}

/// The last rows, made up to a whole group.
fn padded(rows: &[f32], width: usize) -> Vec<f32> {
    let mut group = rows.to_vec();
    group.resize(group_size() * width, 0.0);
    group
}
