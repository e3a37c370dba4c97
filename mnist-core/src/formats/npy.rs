//! NumPy's `.npy`: a header such as `{'descr': '<f8', 'fortran_order': False, 'shape': (10, 100), }`, then the values.

use crate::Result;
use crate::data::array::{Array, Encoding, count};
use crate::data::bytes::{take, truncated};

pub(crate) struct Header {
    pub shape: Vec<usize>,
    /// None for Python objects, dates and records.
    encoding: Option<Encoding>,
    is_fortran: bool,
}

pub(crate) fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x93NUMPY")
}

pub(crate) fn parse(mut bytes: &[u8]) -> Result<Array> {
    let Header { shape, encoding, is_fortran } = Header::take(&mut bytes)?;
    match encoding {
        Some(encoding @ Encoding { kind: 'U' | 'S', size: 1.., .. }) => {
            Ok(Array::of_texts("", texts(bytes, count(&shape)?, encoding)?))
        }
        Some(encoding @ (Encoding { kind: 'u' | 'i' | 'b', .. } | Encoding { kind: 'f', size: 4 | 8, .. })) => {
            let array = Array::decode(&mut bytes, shape, encoding)?;
            Ok(if is_fortran { array.with_first_axis_fastest() } else { array })
        }
        _ => Ok(Array::unread(
            "",
            "Python objects or another type that is not read; save it with `.astype('float32')` or `.astype(str)`",
        )),
    }
}

impl Header {
    pub fn take(bytes: &mut &[u8]) -> Result<Self> {
        let version = take(bytes, 8)?[6];
        let length = take(bytes, if version == 1 { 2 } else { 4 })?;
        let length = length.iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
        let header = String::from_utf8_lossy(take(bytes, length)?).replace(' ', "").replace('"', "'");
        let unreadable = || truncated("its .npy header is unreadable");
        let field = |start: &str, end: char| Some(header.split_once(start)?.1.split_once(end)?.0);

        let encoding = field("'descr':'", '\'').and_then(|description| {
            let mut letters = description.chars();
            let (order, kind) = (letters.next()?, letters.next()?);
            Some(Encoding { kind, size: letters.as_str().parse().ok()?, big_endian: order == '>' })
        });
        let lengths = field("'shape':(", ')').ok_or_else(unreadable)?.split_terminator(',');
        let shape = lengths.map(|length| length.trim_end_matches('L').parse().map_err(|_| unreadable()));
        Ok(Self { shape: shape.collect::<Result<_>>()?, encoding, is_fortran: header.contains("'fortran_order':True") })
    }
}

/// Each text has `size` letters, padded with zeros: bytes for `S`, and four bytes each for `U`.
fn texts(mut bytes: &[u8], count: usize, Encoding { kind, size, big_endian }: Encoding) -> Result<Vec<String>> {
    let read = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let length = size.saturating_mul(if kind == 'U' { 4 } else { 1 });
    let text = |bytes: &[u8]| {
        let text: String = match kind {
            'U' => bytes.as_chunks().0.iter().filter_map(|&letter| char::from_u32(read(letter))).collect(),
            _ => String::from_utf8_lossy(bytes).into(),
        };
        text.trim_end_matches('\0').trim().into()
    };
    crate::data::array::check_images(count)?;
    Ok(take(&mut bytes, count.saturating_mul(length))?.chunks(length).map(text).collect())
}
