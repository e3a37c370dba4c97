//! Products with a batch of images that skip the blank pixels, four in five of MNIST's.

use super::{Slab, dispatch};
use fearless_simd::{f32x8, f32x16, prelude::*, u8x16};
use std::ops::Range;

/// Runs `$body` with `LINES` as a constant: the cache lines in a slab's row.
macro_rules! for_width {
    ($width:expr, $simd:ident => $body:expr) => {
        dispatch!($simd => match $width / 16 {
            1 => { const LINES: usize = 1; $body }
            2 => { const LINES: usize = 2; $body }
            3 => { const LINES: usize = 3; $body }
            _ => { const LINES: usize = 4; $body }
        })
    };
}

/// Indices are bytes, which keeps a full batch small enough for the cache. So a row is stored in bands this long.
const BAND: usize = 256;

/// A matrix Q with an image in each row, of which only the non-zero values are stored.
#[derive(Default)]
pub(crate) struct SparseRows {
    rows: usize,
    columns: usize,
    /// The columns, `BAND` at a time.
    bands: Vec<Entries>,
    transposed: Entries,
}

/// Rows of non-zero values, each padded to an even length.
#[derive(Default)]
struct Entries {
    indices: Vec<u8>,
    values: Vec<f32>,
    /// Where each row ends.
    ends: Vec<u32>,
}

impl SparseRows {
    /// Takes up to 256 new rows, each written by `fill`.
    pub fn fill(&mut self, rows: usize, columns: usize, fill: &mut dyn FnMut(usize, &mut [f32])) {
        assert!(rows <= BAND);
        (self.rows, self.columns) = (rows, columns);
        self.bands.resize_with(columns.div_ceil(BAND), Entries::default);
        self.bands.iter_mut().for_each(Entries::clear);
        let mut dense = vec![0.0; columns.next_multiple_of(8)];
        for row in 0..rows {
            fill(row, &mut dense[..columns]);
            dispatch!(simd => for (band, dense) in self.bands.iter_mut().zip(dense.chunks(BAND)) {
                band.push(simd, dense);
            });
        }
    }

    /// Stores Qᵀ too, as [`Self::add_transposed_product`] needs it. Adds Q Qᵀ to `overlaps` on the way.
    pub fn transpose(&mut self, mut overlaps: Option<&mut Slab>) {
        let mut dense = Slab::zeros(BAND, 0..overlaps.as_ref().map_or(self.rows, |overlaps| overlaps.width()));
        let width = dense.width();
        self.transposed.clear();
        for (number, band) in self.bands.iter().enumerate() {
            let values = dense.values_mut();
            for row in 0..self.rows {
                let (indices, entries) = band.row(row);
                for (&column, value) in indices.iter().zip(entries) {
                    values[usize::from(column) * width + row] += value;
                }
            }
            if let Some(overlaps) = &mut overlaps {
                band.add_product(0..self.rows, values, overlaps);
            }
            let columns = values.chunks_exact(width).take(self.columns - number * BAND);
            dispatch!(simd => for column in columns { self.transposed.push(simd, column) });
            values.fill(0.0);
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// out = Q W, for these rows of Q.
    pub fn multiply(&self, rows: Range<usize>, weights: &Slab, out: &mut Slab) {
        out.values_mut().fill(0.0);
        for (band, weights) in self.bands.iter().zip(weights.values().chunks(BAND * weights.width())) {
            band.add_product(rows.clone(), weights, out);
        }
    }

    /// out += Qᵀ δ
    pub fn add_transposed_product(&self, delta: &Slab, out: &mut Slab) {
        self.transposed.add_product(0..self.columns, delta.values(), out);
    }

    /// out += qᵀ δ for one row q, and a δ of one row. It needs no [`Self::transpose`].
    pub fn add_outer_product(&self, row: usize, delta: &Slab, out: &mut Slab) {
        let (width, delta) = (out.width(), delta.values());
        for (band, out) in self.bands.iter().zip(out.values_mut().chunks_mut(BAND * width)) {
            for_width!(width, simd => band.scatter::<_, LINES>(simd, row, delta, out));
        }
    }
}

impl Entries {
    /// Wiping the old entries takes their cache lines back from other cores in one sweep, and not one by one.
    fn clear(&mut self) {
        let used = self.start(self.ends.len());
        self.indices[..used].fill(0);
        self.values[..used].fill(0.0);
        self.ends.clear();
    }

    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        self.ends.get(row.wrapping_sub(1)).map_or(0, |&end| end as usize)
    }

    #[inline(always)]
    fn row(&self, row: usize) -> (&[u8], &[f32]) {
        let place = self.start(row)..self.ends[row] as usize;
        (&self.indices[place.clone()], &self.values[place])
    }

    /// Appends a row's non-zero values, eight at a time and without a branch.
    #[inline(always)]
    fn push<S: Simd>(&mut self, simd: S, dense: &[f32]) {
        /// For each mask of eight bits, the places of its ones, a byte each.
        static PLACES: [u64; 256] = {
            let (mut places, mut mask) = ([0; 256], 1_usize);
            while mask < 256 {
                places[mask] = places[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
                mask += 1;
            }
            places
        };
        let start = self.start(self.ends.len());
        if self.values.len() <= start + dense.len() {
            self.values.resize(start + dense.len() + 1, 0.0);
            self.indices.resize(start + dense.len() + 1, 0);
        }
        let (values, indices) =
            (&mut self.values[start..=start + dense.len()], &mut self.indices[start..=start + dense.len()]);
        let (mut count, mut first) = (0_usize, 0_u64);
        for chunk in dense.as_chunks::<8>().0 {
            let chunk = f32x8::load_array_ref(simd, chunk);
            let inked = chunk.simd_ne(0.0);
            let mask = inked.to_bitmask() as u8;
            chunk.compress(inked).store_slice(&mut values[count..count + 8]);
            indices[count..count + 8].copy_from_slice(&(PLACES[usize::from(mask)] | first).to_le_bytes());
            (count, first) = (count + mask.count_ones() as usize, first.wrapping_add(0x0808_0808_0808_0808));
        }
        (indices[count], values[count]) = (0, 0.0);
        self.ends.push((start + count.next_multiple_of(2)) as u32);
    }

    /// out += these rows × dense
    fn add_product(&self, rows: Range<usize>, dense: &[f32], out: &mut Slab) {
        let (width, out) = (out.width(), out.values_mut());
        for_width!(width, simd => self.gather::<_, LINES>(simd, rows, dense, out));
    }

    #[inline(always)]
    fn scatter<S: Simd, const LINES: usize>(&self, simd: S, row: usize, delta: &[f32], out: &mut [f32]) {
        let (delta, (indices, values)) = (delta.as_chunks::<16>().0.as_chunks::<LINES>().0[0], self.row(row));
        let out = out.as_chunks_mut::<16>().0.as_chunks_mut::<LINES>().0;
        for (&index, &value) in indices.iter().zip(values) {
            for (out, delta) in out[usize::from(index)].iter_mut().zip(&delta) {
                f32x16::load_array_ref(simd, delta).mul_add(value, f32x16::load_array_ref(simd, out)).store_array(out);
            }
        }
    }

    /// The loop where training spends its time: adds up, in registers, the rows of `dense` that a row's entries name.
    #[inline(always)]
    fn gather<S: Simd, const LINES: usize>(&self, simd: S, rows: Range<usize>, dense: &[f32], out: &mut [f32]) {
        let dense = dense.as_chunks::<16>().0.as_chunks::<LINES>().0;
        let out = out.as_chunks_mut::<16>().0.as_chunks_mut::<LINES>().0;
        // Two sets of sums hide each other's latency, where there are registers for both.
        let two_sets = LINES * 16 / S::f32s::LEN <= 6;
        for (row, out) in rows.zip(out) {
            let (indices, values) = self.row(row);
            if indices.is_empty() {
                continue;
            }
            let [mut sums, mut others] = [[f32x16::splat(simd, 0.0); LINES]; 2];
            for (&[i, j], &[a, b]) in indices.as_chunks().0.iter().zip(values.as_chunks().0) {
                add_row(simd, &mut sums, a, &dense[usize::from(i)]);
                add_row(simd, if two_sets { &mut others } else { &mut sums }, b, &dense[usize::from(j)]);
            }
            for (line, out) in out.iter_mut().enumerate() {
                let sum = if two_sets { sums[line] + others[line] } else { sums[line] };
                (sum + f32x16::load_array_ref(simd, out)).store_array(out);
            }
        }
    }
}

#[inline(always)]
fn add_row<S: Simd, const LINES: usize>(simd: S, sums: &mut [f32x16<S>; LINES], value: f32, row: &[[f32; 16]; LINES]) {
    for (sum, line) in sums.iter_mut().zip(row) {
        *sum = f32x16::load_array_ref(simd, line).mul_add(value, *sum);
    }
}

/// Moves the values whose key is `wanted` to the front, in order, and returns how many there are.
pub(crate) fn keep_where(values: &mut [u8], keys: &[u8], wanted: u8) -> usize {
    let (chunks, mut count) = (keys.as_chunks::<16>().0, 0);
    dispatch!(simd => for (chunk, keys) in chunks.iter().enumerate() {
        let is_kept = u8x16::load_array_ref(simd, keys).simd_eq(wanted);
        u8x16::from_slice(simd, &values[16 * chunk..][..16]).compress(is_kept).store_slice(&mut values[count..][..16]);
        count += is_kept.to_bitmask().count_ones() as usize;
    });
    for index in (16 * chunks.len()..keys.len()).filter(|&index| keys[index] == wanted) {
        values[count] = values[index];
        count += 1;
    }
    count
}
