//! Products with a batch of images that skip the blank pixels, four in five of MNIST's.

use super::{Slab, dispatch};
use fearless_simd::{f32x8, f32x16, prelude::*};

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
    /// Each row that has values, and where they end.
    rows: Vec<(u32, u32)>,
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
                band.push(simd, row, dense);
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
            for (row, indices, entries) in band.iter() {
                for (&column, value) in indices.iter().zip(entries) {
                    values[usize::from(column) * width + row] += value;
                }
            }
            if let Some(overlaps) = &mut overlaps {
                band.add_product(values, overlaps);
            }
            dispatch!(simd => for (column, dense) in (number * BAND..self.columns).zip(values.chunks_exact(width)) {
                self.transposed.push(simd, column, dense);
            });
            values.fill(0.0);
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// out = Q W
    pub fn multiply(&self, weights: &Slab, out: &mut Slab) {
        out.values_mut().fill(0.0);
        for (band, weights) in self.bands.iter().zip(weights.values().chunks(BAND * weights.width())) {
            band.add_product(weights, out);
        }
    }

    /// out += Qᵀ δ
    pub fn add_transposed_product(&self, delta: &Slab, out: &mut Slab) {
        self.transposed.add_product(delta.values(), out);
    }
}

impl Entries {
    /// Wiping the old entries takes their cache lines back from other cores in one sweep, and not one by one.
    fn clear(&mut self) {
        let used = self.rows.last().map_or(0, |&(_, end)| end as usize);
        self.indices[..used].fill(0);
        self.values[..used].fill(0.0);
        self.rows.clear();
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = (usize, &[u8], &[f32])> {
        let mut start = 0;
        self.rows.iter().map(move |&(row, end)| {
            let place = std::mem::replace(&mut start, end as usize)..end as usize;
            (row as usize, &self.indices[place.clone()], &self.values[place])
        })
    }

    /// Appends a row's non-zero values, eight at a time and without a branch.
    #[inline(always)]
    fn push<S: Simd>(&mut self, simd: S, row: usize, dense: &[f32]) {
        /// For each mask of eight bits, the places of its ones, a byte each.
        static PLACES: [u64; 256] = {
            let (mut places, mut mask) = ([0; 256], 1_usize);
            while mask < 256 {
                places[mask] = places[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
                mask += 1;
            }
            places
        };
        let start = self.rows.last().map_or(0, |&(_, end)| end as usize);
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
        if count > 0 {
            self.rows.push((row as u32, (start + count.next_multiple_of(2)) as u32));
        }
    }

    /// out += self × dense
    fn add_product(&self, dense: &[f32], out: &mut Slab) {
        let (width, out) = (out.width(), out.values_mut());
        dispatch!(simd => match width / 16 {
            1 => self.gather::<_, 1>(simd, dense, out),
            2 => self.gather::<_, 2>(simd, dense, out),
            3 => self.gather::<_, 3>(simd, dense, out),
            _ => self.gather::<_, 4>(simd, dense, out),
        });
    }

    /// The loop where training spends its time: adds up, in registers, the rows of `dense` that a row's entries name.
    #[inline(always)]
    fn gather<S: Simd, const LINES: usize>(&self, simd: S, dense: &[f32], out: &mut [f32]) {
        let dense = dense.as_chunks::<16>().0.as_chunks::<LINES>().0;
        let out = out.as_chunks_mut::<16>().0.as_chunks_mut::<LINES>().0;
        // Two sets of sums hide each other's latency, where there are registers for both.
        let two_sets = LINES * 16 / S::f32s::LEN <= 6;
        for (row, indices, values) in self.iter() {
            let [mut sums, mut others] = [[f32x16::splat(simd, 0.0); LINES]; 2];
            for (&[i, j], &[a, b]) in indices.as_chunks().0.iter().zip(values.as_chunks().0) {
                add_row(simd, &mut sums, a, &dense[usize::from(i)]);
                add_row(simd, if two_sets { &mut others } else { &mut sums }, b, &dense[usize::from(j)]);
            }
            for (line, out) in out[row].iter_mut().enumerate() {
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
