//! IDX, MNIST's own format: two zeros, a type, the number of dimensions, their lengths, and the numbers.

use super::array::{Array, Encoding, Numbers, count};
use super::bytes::take;
use crate::Result;
use crate::error::{bail, ensure};

pub(super) fn recognises(bytes: &[u8]) -> bool {
    matches!(bytes, [0, 0, 8..=14, 1..=4, ..])
}

/// Takes the header.
pub(super) fn shape(bytes: &mut &[u8]) -> Result<Vec<usize>> {
    let dimensions = usize::from(take(bytes, 4)?[3]);
    let lengths = take(bytes, 4 * dimensions)?.as_chunks().0;
    Ok(lengths.iter().map(|&length| u32::from_be_bytes(length) as usize).collect())
}

pub(super) fn parse(mut bytes: Vec<u8>) -> Result<Array> {
    let mut rest = &bytes[..];
    let shape = shape(&mut rest)?;
    let (kind, size) = match bytes[2] {
        0x08 => ('u', 1),
        0x09 => ('i', 1),
        0x0b => ('i', 2),
        0x0c => ('i', 4),
        0x0d => ('f', 4),
        0x0e => ('f', 8),
        other => bail!("IDX has no type {other}; the file is damaged"),
    };
    let (promised, held) = (count(&shape)?.saturating_mul(size), rest.len());
    ensure!(
        held <= promised,
        "the header says {shape:?}, which is {promised} bytes, but {held} follow; the file is damaged"
    );
    if kind == 'u' && held == promised {
        // Unzipped MNIST is used where it lies.
        bytes.drain(..bytes.len() - held);
        return Ok(Array { shape, numbers: Numbers::Bytes(bytes), ..Array::default() });
    }
    Array::decode(&mut rest, shape, Encoding { kind, size, big_endian: true })
}
