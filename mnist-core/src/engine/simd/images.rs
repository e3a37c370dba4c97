//! A batch of images as a matrix Q, and its products. Blank pixels, four in five of MNIST's, are skipped.

use super::sparse::Entries;
use super::{Slab, Strided, add_product, dispatch};
use std::ops::Range;

/// An index is a byte. So there are no more rows than this, and a row is stored in bands this long.
pub(crate) const MOST_IMAGES: usize = 256;
const BAND: usize = 256;
/// The pixels whose gradient one core finds at a time.
pub(crate) const BLOCK: usize = 64;

/// An image in each row.
#[derive(Default)]
pub(crate) struct Images {
    rows: usize,
    pixels: usize,
    /// If most pixels have ink, skipping the others does not pay, and `dense` has them all.
    is_dense: bool,
    dense: Slab,
    /// Otherwise the non-zero values, a band at a time, and for each row where in its band each block starts.
    bands: Vec<Entries>,
    block_starts: Vec<u8>,
    transposed: Columns,
}

/// Some of Qᵀ: a row for each pixel.
#[derive(Default)]
pub(crate) struct Columns {
    pixels: usize,
    images: usize,
    is_dense: bool,
    /// Its rows are `stride` apart.
    dense: Slab,
    stride: usize,
    sparse: Entries,
}

impl Images {
    /// Takes new rows, each written by `fill`.
    pub fn fill(&mut self, (rows, pixels): (usize, usize), is_dense: bool, fill: &mut dyn FnMut(usize, &mut [f32])) {
        self.start((rows, pixels), is_dense);
        self.dense.grow(if is_dense { rows * pixels } else { pixels });
        if is_dense {
            let images = self.dense.values_mut().chunks_exact_mut(pixels).take(rows);
            return images.enumerate().for_each(|(row, image)| fill(row, image));
        }
        let image = &mut self.dense.values_mut()[..pixels.next_multiple_of(16)];
        image.fill(0.0);
        for row in 0..rows {
            fill(row, &mut image[..pixels]);
            dispatch!(simd => for (band, image) in self.bands.iter_mut().zip(image.chunks(BAND)) {
                band.push(simd, image);
                note_blocks(&mut self.block_starts, image);
            });
        }
    }

    /// Takes sparse rows straight from bytes, times `factor`.
    pub fn fill_from_bytes(&mut self, rows: &[&[u8]], factor: f32) {
        self.start((rows.len(), rows[0].len()), false);
        dispatch!(simd => for image in rows {
            for (band, image) in self.bands.iter_mut().zip(image.chunks(BAND)) {
                band.push_bytes(simd, image, factor);
                note_blocks(&mut self.block_starts, image);
            }
        });
    }

    fn start(&mut self, (rows, pixels): (usize, usize), is_dense: bool) {
        assert!(rows <= MOST_IMAGES);
        (self.rows, self.pixels, self.is_dense) = (rows, pixels, is_dense);
        self.bands.resize_with(pixels.div_ceil(BAND), Entries::default);
        self.bands.iter_mut().for_each(Entries::clear);
        self.block_starts.clear();
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Stores Qᵀ too, as [`Self::add_transposed_product`] needs it. Adds Q Qᵀ to `overlaps` on the way.
    pub fn transpose(&mut self, mut overlaps: Option<&mut Slab>) {
        let width = overlaps.as_ref().map_or(self.rows.next_multiple_of(16), |overlaps| overlaps.width());
        let mut columns = std::mem::take(&mut self.transposed);
        columns.start((self.pixels, self.rows), self.is_dense);
        if self.is_dense {
            columns.dense.grow(self.pixels * width);
            self.spread_dense(0..self.pixels, columns.dense.values_mut(), width);
            if let Some(overlaps) = overlaps {
                add_product(
                    self.strided(0..self.rows),
                    (columns.dense.values(), width, 0),
                    overlaps.values_mut(),
                    width,
                );
            }
        } else {
            let mut turned = Slab::flat(BAND * width);
            for (number, band) in self.bands.iter().enumerate() {
                let turned = turned.values_mut();
                for row in 0..self.rows {
                    let (indices, values) = band.row(row);
                    indices
                        .iter()
                        .zip(values)
                        .for_each(|(&pixel, value)| turned[usize::from(pixel) * width + row] += value);
                }
                if let Some(overlaps) = &mut overlaps {
                    band.add_product(0..self.rows, turned, overlaps.values_mut(), width);
                }
                columns.take_rows(&mut turned[..BAND.min(self.pixels - number * BAND) * width], width);
            }
        }
        self.transposed = Columns { stride: width, ..columns };
    }

    /// out = Q W, for these rows of Q.
    pub fn multiply(&self, rows: Range<usize>, weights: &Slab, out: &mut Slab) {
        let (width, out) = (weights.width(), out.values_mut());
        out.fill(0.0);
        if self.is_dense {
            return add_product(self.strided(rows), (weights.values(), width, 0), out, width);
        }
        for (band, weights) in self.bands.iter().zip(weights.values().chunks(BAND * width)) {
            band.add_product(rows.clone(), weights, out, width);
        }
    }

    /// out += Qᵀ δ
    pub fn add_transposed_product(&self, delta: &Slab, out: &mut Slab) {
        self.transposed.add_product(delta.values(), out.values_mut(), delta.width());
    }

    /// out += qᵀ δ for one row q, and a δ of one row. It needs no [`Self::transpose`].
    pub fn add_outer_product(&self, row: usize, delta: &Slab, out: &mut Slab) {
        assert!(!self.is_dense);
        for (band, out) in self.bands.iter().zip(out.values_mut().chunks_mut(BAND * delta.width())) {
            band.add_outer_product(row, &delta.values()[..delta.width()], out);
        }
    }

    fn strided(&self, rows: Range<usize>) -> Strided<'_> {
        let values = &self.dense.values()[rows.start * self.pixels..];
        Strided { values, rows: rows.len(), columns: self.pixels, stride: self.pixels }
    }

    /// Writes these pixels of each image down a column of `turned`.
    fn spread_dense(&self, pixels: Range<usize>, turned: &mut [f32], width: usize) {
        let images = &self.dense.values()[..self.rows * self.pixels];
        for (pixel, column) in pixels.zip(turned.chunks_mut(width)) {
            column.iter_mut().zip(images.chunks_exact(self.pixels)).for_each(|(value, image)| *value = image[pixel]);
        }
    }

    /// The same for a block of sparse images. `turned` starts blank.
    fn spread_block(&self, block: usize, turned: &mut [f32], width: usize) {
        let (blocks, band) = (self.pixels.div_ceil(BLOCK), &self.bands[block * BLOCK / BAND]);
        let is_last = block + 1 == blocks || ((block + 1) * BLOCK).is_multiple_of(BAND);
        for (row, starts) in self.block_starts.chunks_exact(blocks).enumerate() {
            let (indices, values) = band.row(row);
            let own = usize::from(starts[block])..if is_last { indices.len() } else { starts[block + 1].into() };
            for (&pixel, value) in indices[own.clone()].iter().zip(&values[own]) {
                turned[usize::from(pixel) % BLOCK * width + row] += value;
            }
        }
    }
}

/// Notes how many values of a band come before each of its blocks.
#[inline(always)]
fn note_blocks<T: Copy + Default + PartialEq>(starts: &mut Vec<u8>, band: &[T]) {
    let mut start = 0;
    starts.push(start);
    for block in band[..band.len() - 1].as_chunks::<BLOCK>().0 {
        start += block.iter().fold(0, |count, &ink| count + u8::from(ink != T::default()));
        starts.push(start);
    }
}

impl Columns {
    /// Takes one block of pixels from these parts of a batch, which together have up to `MOST_IMAGES`.
    pub fn take_block(&mut self, parts: &[&Images], block: usize) {
        let (images, is_dense) = (parts.iter().map(|part| part.rows).sum::<usize>(), parts[0].is_dense);
        let pixels = block * BLOCK..parts[0].pixels.min((block + 1) * BLOCK);
        // An odd number of lines keeps a column from falling into one set of the cache.
        let width = 16 * (images.div_ceil(16) | 1);
        self.start((pixels.len(), images), is_dense);
        self.stride = width;
        let mut turned = std::mem::take(&mut self.dense);
        turned.grow(BLOCK * width);
        let mut first = 0;
        for part in parts {
            let values = &mut turned.values_mut()[first..];
            if is_dense {
                part.spread_dense(pixels.clone(), values, width)
            } else {
                part.spread_block(block, values, width)
            }
            first += part.rows;
        }
        if !is_dense {
            self.take_rows(&mut turned.values_mut()[..pixels.len() * width], width);
        }
        self.dense = turned;
    }

    /// out += these columns × δ, whose rows are `width` long.
    pub fn add_product(&self, delta: &[f32], out: &mut [f32], width: usize) {
        if self.is_dense {
            let columns =
                Strided { values: self.dense.values(), rows: self.pixels, columns: self.images, stride: self.stride };
            add_product(columns, (delta, width, 0), out, width);
        } else {
            self.sparse.add_product(0..self.pixels, delta, out, width);
        }
    }

    fn start(&mut self, (pixels, images): (usize, usize), is_dense: bool) {
        (self.pixels, self.images, self.is_dense) = (pixels, images, is_dense);
        self.sparse.clear();
    }

    /// Keeps what is not zero, and leaves the rows blank.
    fn take_rows(&mut self, turned: &mut [f32], width: usize) {
        let used = self.images.next_multiple_of(16);
        dispatch!(simd => for row in turned.chunks_exact(width) { self.sparse.push(simd, &row[..used]) });
        turned.fill(0.0);
    }
}
