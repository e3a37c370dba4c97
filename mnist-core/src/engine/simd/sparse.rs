//! A sparse matrix of up to 256 columns, and its products.

use super::dispatch;
use fearless_simd::{f32x8, f32x16, prelude::*, u8x16, u8x64};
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

/// Whether one vector is a whole cache line.
#[inline(always)]
fn holds_a_line<S: Simd>(_: S) -> bool {
    S::f32s::LEN == 16
}

/// Rows of non-zero values, each padded to an even length. Indices are bytes, which keeps a full batch in the cache.
#[derive(Default)]
pub(super) struct Entries {
    indices: Vec<u8>,
    values: Vec<f32>,
    /// Where each row ends.
    ends: Vec<u32>,
}

impl Entries {
    /// Wiping the old entries takes their cache lines back from other cores in one sweep, and not one by one.
    pub fn clear(&mut self) {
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
    pub fn row(&self, row: usize) -> (&[u8], &[f32]) {
        let place = self.start(row)..self.ends[row] as usize;
        (&self.indices[place.clone()], &self.values[place])
    }

    /// Appends a row's non-zero values, a vector at a time and without a branch. Its length is a multiple of 16.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, dense: &[f32]) {
        /// For each mask of eight bits, the places of its ones, a byte each.
        static PLACES: [u64; 256] = {
            let (mut places, mut mask) = ([0; 256], 1_usize);
            while mask < 256 {
                places[mask] = places[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
                mask += 1;
            }
            places
        };
        let (start, values, indices) = self.room(dense.len());
        let (mut count, mut first) = (0_usize, 0_u64);
        let mut note = |mask: u8, count: &mut usize| {
            indices[*count..*count + 8].copy_from_slice(&(PLACES[usize::from(mask)] | first).to_le_bytes());
            (*count, first) = (*count + mask.count_ones() as usize, first.wrapping_add(0x0808_0808_0808_0808));
        };
        if holds_a_line(simd) {
            for chunk in dense.as_chunks::<16>().0 {
                let chunk = f32x16::load_array_ref(simd, chunk);
                let inked = chunk.simd_ne(0.0);
                chunk.compress(inked).store_slice(&mut values[count..count + 16]);
                note(inked.to_bitmask() as u8, &mut count);
                note((inked.to_bitmask() >> 8) as u8, &mut count);
            }
        } else {
            for chunk in dense.as_chunks::<8>().0 {
                let chunk = f32x8::load_array_ref(simd, chunk);
                let inked = chunk.simd_ne(0.0);
                chunk.compress(inked).store_slice(&mut values[count..count + 8]);
                note(inked.to_bitmask() as u8, &mut count);
            }
        }
        (indices[count], values[count]) = (0, 0.0);
        self.ends.push((start + count.next_multiple_of(2)) as u32);
    }

    /// The same for bytes, times `factor`. Only the few that are not zero become floats.
    #[inline(always)]
    pub fn push_bytes<S: Simd>(&mut self, simd: S, bytes: &[u8], factor: f32) {
        const LINE: usize = 64;
        let (start, values, indices) = self.room(bytes.len().next_multiple_of(LINE));
        let ((whole, rest), mut kept, mut count) = (bytes.as_chunks::<LINE>(), [0; 256 + LINE], 0);
        let (mut last, mut places) = ([0; LINE], u8x64::from_fn(simd, |lane| lane as u8));
        if !rest.is_empty() {
            last[..rest.len()].copy_from_slice(rest);
        }
        for number in 0..bytes.len().div_ceil(LINE) {
            let chunk = u8x64::load_array_ref(simd, whole.get(number).unwrap_or(&last));
            let inked = !chunk.simd_eq(0);
            chunk.compress(inked).store_slice(&mut kept[count..count + LINE]);
            places.compress(inked).store_slice(&mut indices[count..count + LINE]);
            count += inked.to_bitmask().count_ones() as usize;
            places += LINE as u8;
        }
        for (values, kept) in
            values.as_chunks_mut::<32>().0.iter_mut().zip(kept.as_chunks::<32>().0).take(count.div_ceil(32))
        {
            for lane in 0..32 {
                values[lane] = f32::from(kept[lane]) * factor;
            }
        }
        (indices[count], values[count]) = (0, 0.0);
        self.ends.push((start + count.next_multiple_of(2)) as u32);
    }

    /// Where the next row starts, and room for this many of its values and indices, and one more.
    #[inline(always)]
    fn room(&mut self, length: usize) -> (usize, &mut [f32], &mut [u8]) {
        let start = self.start(self.ends.len());
        if self.values.len() <= start + length {
            self.values.resize(start + length + 1, 0.0);
            self.indices.resize(start + length + 1, 0);
        }
        (start, &mut self.values[start..=start + length], &mut self.indices[start..=start + length])
    }

    /// out += these rows × dense, whose rows are `width` long.
    pub fn add_product(&self, rows: Range<usize>, dense: &[f32], out: &mut [f32], width: usize) {
        for_width!(width, simd => self.gather::<_, LINES>(simd, rows, dense, out));
    }

    /// out += qᵀ δ for one row q, and a δ of one row.
    pub fn add_outer_product(&self, row: usize, delta: &[f32], out: &mut [f32]) {
        for_width!(delta.len(), simd => self.scatter::<_, LINES>(simd, row, delta, out));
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
