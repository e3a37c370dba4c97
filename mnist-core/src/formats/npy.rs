//! NumPy's `.npy`: a header such as `{'descr': '<f8', 'fortran_order': False, 'shape': (10, 100), }`, then the numbers.

use crate::Result;
use crate::data::array::{Array, Encoding};
use crate::data::bytes::{take, truncated};
use crate::error::ensure;

/// Gives nothing for an array of text, such as the class names beside the data in an `.npz`.
pub(crate) fn parse(mut bytes: &[u8]) -> Result<Option<Array>> {
    let version = take(&mut bytes, 8)?[6];
    let length = take(&mut bytes, if version == 1 { 2 } else { 4 })?;
    let length = length.iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
    let header = String::from_utf8_lossy(take(&mut bytes, length)?).replace(' ', "").replace('"', "'");
    let unreadable = || truncated("its .npy header is unreadable");
    let field = |start: &str, end: char| Some(header.split_once(start)?.1.split_once(end)?.0);

    let description = field("'descr':'", '\'').unwrap_or("|O");
    ensure!(description != "|O", "the array holds Python objects or records; save it with `.astype('float32')`");
    let mut letters = description.chars();
    let (Some(order), Some(kind), Ok(size)) = (letters.next(), letters.next(), letters.as_str().parse()) else {
        return Err(unreadable());
    };
    if kind == 'U' || kind == 'S' {
        return Ok(None);
    }
    let lengths = field("'shape':(", ')').ok_or_else(unreadable)?.split_terminator(',');
    let shape =
        lengths.map(|length| length.trim_end_matches('L').parse().map_err(|_| unreadable())).collect::<Result<_>>()?;
    let array = Array::decode(&mut bytes, shape, Encoding { kind, size, big_endian: order == '>' })?;
    Ok(Some(if header.contains("'fortran_order':True") { array.with_first_axis_fastest() } else { array }))
}
