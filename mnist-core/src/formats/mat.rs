//! MATLAB's version 5 `.mat`: a 128-byte header, then elements that each have a type and a length.

use crate::Result;
use crate::data::array::{Array, Encoding};
use crate::data::bytes::{take, truncated};
use crate::data::unpack::Budget;
use crate::error::{bail, ensure};
use flate2::bufread::ZlibDecoder;
use std::io::{self, Write};

const INT8: usize = 1;
const INT32: usize = 5;
const UINT32: usize = 6;
const SINGLE: usize = 7;
const MATRIX: usize = 14;
const COMPRESSED: usize = 15;
const STRUCT_CLASS: usize = 2;
const SPARSE_CLASS: usize = 5;
const DOUBLE_CLASS: usize = 6;
const NUMERIC_CLASSES: std::ops::RangeInclusive<usize> = 6..=15;
const COMPLEX_FLAG: usize = 0x800;
/// EMNIST's `dataset.train.images`, compressed, is four deep.
const MOST_DEPTH: usize = 8;

struct Reader<'a> {
    big_endian: bool,
    budget: &'a mut Budget,
    arrays: Vec<Array>,
}

/// The numeric arrays, also those inside structs. Text and cells are passed over.
pub(crate) fn parse(mut bytes: &[u8], budget: &mut Budget) -> Result<Vec<Array>> {
    let mut reader = Reader { big_endian: take(&mut bytes, 128)?.ends_with(b"MI"), budget, arrays: Vec::new() };
    while !bytes.is_empty() {
        reader.variable(&mut bytes, "", 0)?;
    }
    Ok(reader.arrays)
}

impl Reader<'_> {
    fn variable(&mut self, bytes: &mut &[u8], path: &str, depth: usize) -> Result<()> {
        ensure!(depth < MOST_DEPTH, "structs are nested more than {MOST_DEPTH} deep; save the arrays by themselves");
        let mut body = match self.element(bytes)? {
            (COMPRESSED, packed) => {
                let unpacked = inflate(packed, self.budget)?;
                return self.variable(&mut &unpacked[..], path, depth + 1);
            }
            (MATRIX, body) if !body.is_empty() => body,
            _ => return Ok(()),
        };
        let flags = self.first_word(self.element(&mut body)?.1)?;
        let class = flags & 0xff;
        if !NUMERIC_CLASSES.contains(&class) && class != STRUCT_CLASS && class != SPARSE_CLASS {
            return Ok(());
        }
        let shape: Vec<_> = self.element(&mut body)?.1.as_chunks().0.iter().map(|&length| self.word(length)).collect();
        let name = format!("{path}{}", String::from_utf8_lossy(self.element(&mut body)?.1));
        ensure!(
            class != SPARSE_CLASS && flags & COMPLEX_FLAG == 0,
            "{name:?} is sparse or complex; save `full(real(…))` of it"
        );
        if class == STRUCT_CLASS {
            let length = self.first_word(self.element(&mut body)?.1)?.clamp(1, 256);
            for field in self.element(&mut body)?.1.chunks(length).filter(|_| shape == [1, 1]) {
                let field = String::from_utf8_lossy(field.split(|&byte| byte == 0).next().unwrap_or_default());
                self.variable(&mut body, &format!("{name:.200}.{field}"), depth + 1)?;
            }
            return Ok(());
        }
        // MATLAB stores numbers in the smallest type that holds them, whatever their class.
        let (stored, mut numbers) = self.element(&mut body)?;
        let (kind, size) = match stored {
            1..=6 => (['u', 'i'][stored % 2], 1 << ((stored - 1) / 2)),
            7 => ('f', 4),
            9 => ('f', 8),
            12 | 13 => (['i', 'u'][stored % 2], 8),
            _ => bail!("{name:?} is stored as the unknown type {stored}; the file is damaged"),
        };
        let array = Array::decode(&mut numbers, shape, Encoding { kind, size, big_endian: self.big_endian })?;
        self.arrays.push(Array { name, ..array.with_first_axis_fastest() });
        Ok(())
    }

    fn element<'b>(&self, bytes: &mut &'b [u8]) -> Result<(usize, &'b [u8])> {
        let tag = take(bytes, 8)?;
        let kind = self.first_word(tag)?;
        if kind > 0xffff {
            // Up to four bytes share the tag's eight.
            return Ok((kind & 0xffff, take(&mut &tag[4..], kind >> 16)?));
        }
        let body = take(bytes, self.first_word(&tag[4..])?)?;
        if kind != COMPRESSED {
            *bytes = bytes.get(body.len().wrapping_neg() % 8..).unwrap_or_default();
        }
        Ok((kind, body))
    }

    fn first_word(&self, bytes: &[u8]) -> Result<usize> {
        bytes.first_chunk().map(|&word| self.word(word)).ok_or_else(|| truncated("an element is empty"))
    }

    fn word(&self, bytes: [u8; 4]) -> usize {
        (if self.big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) }) as usize
    }
}

pub(crate) fn write_header(file: &mut dyn Write) -> io::Result<()> {
    write!(file, "{:<116}\0\0\0\0\0\0\0\0\0\x01IM", "MATLAB 5.0 MAT-file, written by mnist-core")
}

/// Writes a matrix of doubles, from its numbers column by column.
pub(crate) fn write_matrix(
    file: &mut dyn Write,
    name: &str,
    shape: [usize; 2],
    numbers: &mut dyn Iterator<Item = f32>,
) -> io::Result<()> {
    let bytes = shape[0] * shape[1] * size_of::<f32>();
    let (padded_name, padded) = (name.len().next_multiple_of(8), bytes.next_multiple_of(8));
    let words = |file: &mut dyn Write, words: &[usize]| {
        words.iter().try_for_each(|&word| {
            file.write_all(
                &i32::try_from(word).map_err(|_| io::Error::other("a .mat array stops at 2 GiB"))?.to_le_bytes(),
            )
        })
    };
    words(
        file,
        &[
            MATRIX,
            48 + padded_name + padded,
            UINT32,
            8,
            DOUBLE_CLASS,
            0,
            INT32,
            8,
            shape[0],
            shape[1],
            INT8,
            name.len(),
        ],
    )?;
    write!(file, "{name:\0<padded_name$}")?;
    words(file, &[SINGLE, bytes])?;
    for number in numbers {
        file.write_all(&number.to_le_bytes())?;
    }
    file.write_all(&[0; 4][..padded - bytes])
}

fn inflate(packed: &[u8], budget: &mut Budget) -> Result<Vec<u8>> {
    budget.unpack(packed.len(), &|| Box::new(ZlibDecoder::new(packed)))
}
