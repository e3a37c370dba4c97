//! What the CSV reader needs of the vector instructions.

use super::dispatch;
use fearless_simd::{prelude::*, u8x16};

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
