//! MATLAB's version 5 `.mat`: a 128-byte header, then elements that each have a type and a length.

use crate::Result;
use crate::data::array::{Array, Encoding, check_images};
use crate::data::bytes::{take, truncated};
use crate::data::unpack::Budget;
use crate::error::{bail, ensure};
use flate2::bufread::ZlibDecoder;
use std::io::{self, Write};

const INT8: usize = 1;
const UINT8: usize = 2;
const INT16: usize = 3;
const UINT16: usize = 4;
const INT32: usize = 5;
const UINT32: usize = 6;
const SINGLE: usize = 7;
const DOUBLE: usize = 9;
const INT64: usize = 12;
const UINT64: usize = 13;
const MATRIX: usize = 14;
const COMPRESSED: usize = 15;
const UTF16: usize = 17;

const CELL_CLASS: usize = 1;
const STRUCT_CLASS: usize = 2;
const CHAR_CLASS: usize = 4;
const DOUBLE_CLASS: usize = 6;
const LAST_NUMERIC_CLASS: usize = 15;
/// A categorical array, a table or a string. Its content is in a hidden array without a name.
const OPAQUE_CLASS: usize = 17;
const COMPLEX_FLAG: usize = 0x800;
/// EMNIST's `dataset.train.images`, compressed, is four deep.
const MOST_DEPTH: usize = 8;

struct Reader<'a> {
    big_endian: bool,
    budget: &'a mut Budget,
    arrays: Vec<Array>,
}

/// The arrays of numbers and of text, also those inside structs.
pub(crate) fn parse(mut bytes: &[u8], budget: &mut Budget) -> Result<Vec<Array>> {
    let mut reader = Reader { big_endian: take(&mut bytes, 128)?.ends_with(b"MI"), budget, arrays: Vec::new() };
    while !bytes.is_empty() {
        reader.variable(&mut bytes, "", 0)?;
    }
    reader.arrays.retain(|array| !array.name.is_empty());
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
        if class == OPAQUE_CLASS {
            let (name, _, kind) = (self.name(&mut body)?, self.name(&mut body)?, self.name(&mut body)?);
            let why = format_args!("a MATLAB {kind:.40}; save it as numbers, with `double(…)`, or with `cellstr(…)`");
            self.arrays.push(Array::unread(&format!("{path}{name}"), why));
            return Ok(());
        }
        let shape: Vec<_> = self.element(&mut body)?.1.as_chunks().0.iter().map(|&length| self.word(length)).collect();
        let name = format!("{path}{}", self.name(&mut body)?);
        let array = match class {
            STRUCT_CLASS if shape == [1, 1] => return self.fields(body, &name, depth),
            CELL_CLASS => self.cells(body, depth)?,
            CHAR_CLASS => self.letters(body, &shape)?,
            DOUBLE_CLASS..=LAST_NUMERIC_CLASS if flags & COMPLEX_FLAG == 0 => self.numbers(body, shape)?,
            _ => Array::unread("", "sparse, complex or an array of structs; save a plain matrix, with `full(real(…))`"),
        };
        self.arrays.push(Array { name, ..array });
        Ok(())
    }

    fn fields(&mut self, mut body: &[u8], name: &str, depth: usize) -> Result<()> {
        let length = self.first_word(self.element(&mut body)?.1)?.clamp(1, 256);
        for field in self.element(&mut body)?.1.chunks(length) {
            let field = String::from_utf8_lossy(field.split(|&byte| byte == 0).next().unwrap_or_default());
            self.variable(&mut body, &format!("{name:.200}.{field}"), depth + 1)?;
        }
        Ok(())
    }

    /// Cells are read if each holds one line of text.
    fn cells(&mut self, mut body: &[u8], depth: usize) -> Result<Array> {
        let (before, mut texts) = (self.arrays.len(), Vec::new());
        while !body.is_empty() {
            self.variable(&mut body, "", depth + 1)?;
            match self.arrays.split_off(before).pop().and_then(|mut cell| cell.texts.pop()) {
                Some((_, lines)) if lines.len() == 1 => texts.extend(lines),
                _ => return Ok(Array::unread("", "a cell array; save a plain matrix, with `cell2mat(…)`")),
            }
        }
        Ok(Array::of_texts("", texts))
    }

    /// A text in each row, padded with spaces.
    fn letters(&self, mut body: &[u8], shape: &[usize]) -> Result<Array> {
        let (stored, bytes) = self.element(&mut body)?;
        let read = if self.big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        let letters: Vec<u16> = match stored {
            UINT16 | UTF16 => bytes.as_chunks().0.iter().map(|&letter| read(letter)).collect(),
            _ => String::from_utf8_lossy(bytes).encode_utf16().collect(),
        };
        let rows = shape.first().map_or(0, |&rows| rows.min(letters.len()));
        check_images(rows)?;
        let text = |row: usize| {
            let letters: Vec<_> = letters[row..].iter().step_by(rows).copied().collect();
            String::from_utf16_lossy(&letters).trim().into()
        };
        Ok(Array::of_texts("", (0..rows).map(text).collect()))
    }

    /// MATLAB stores numbers in the smallest type that holds them, whatever their class.
    fn numbers(&self, mut body: &[u8], shape: Vec<usize>) -> Result<Array> {
        let (stored, mut numbers) = self.element(&mut body)?;
        let (kind, size) = match stored {
            INT8 => ('i', 1),
            UINT8 => ('u', 1),
            INT16 => ('i', 2),
            UINT16 => ('u', 2),
            INT32 => ('i', 4),
            UINT32 => ('u', 4),
            INT64 => ('i', 8),
            UINT64 => ('u', 8),
            SINGLE => ('f', 4),
            DOUBLE => ('f', 8),
            _ => bail!("an array is stored as the unknown type {stored}; the file is damaged"),
        };
        let array = Array::decode(&mut numbers, shape, Encoding { kind, size, big_endian: self.big_endian })?;
        Ok(array.with_first_axis_fastest())
    }

    fn name(&self, bytes: &mut &[u8]) -> Result<String> {
        Ok(String::from_utf8_lossy(self.element(bytes)?.1).into())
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

/// Writes matrices of numbers as doubles, and columns of text as matrices of letters.
pub(crate) fn write(file: &mut dyn Write, arrays: &[Array]) -> io::Result<()> {
    write!(file, "{:<116}\0\0\0\0\0\0\0\0\0\x01IM", "MATLAB 5.0 MAT-file, written by mnist-core")?;
    for Array { name, shape, numbers, texts, .. } in arrays {
        if let [(_, texts)] = &texts[..] {
            let texts: Vec<Vec<u16>> = texts.iter().map(|text| text.encode_utf16().collect()).collect();
            let shape = [texts.len(), texts.iter().map(Vec::len).max().unwrap_or(0)];
            let letter = |row: usize, column: usize| texts[row].get(column).unwrap_or(&b' '.into()).to_le_bytes();
            write_matrix(file, name, shape, [CHAR_CLASS, UTF16], &letter)?;
        } else {
            let number = |row: usize, column: usize| numbers.get(row * shape[1] + column).to_le_bytes();
            write_matrix(file, name, [shape[0], shape[1]], [DOUBLE_CLASS, SINGLE], &number)?;
        }
    }
    Ok(())
}

fn write_matrix<const SIZE: usize>(
    file: &mut dyn Write,
    name: &str,
    [rows, columns]: [usize; 2],
    [class, stored]: [usize; 2],
    value: &dyn Fn(usize, usize) -> [u8; SIZE],
) -> io::Result<()> {
    let bytes = rows * columns * SIZE;
    let (padded_name, padded) = (name.len().next_multiple_of(8), bytes.next_multiple_of(8));
    write_words(file, &[MATRIX, 48 + padded_name + padded])?;
    write_words(file, &[UINT32, 8, class, 0])?;
    write_words(file, &[INT32, 8, rows, columns])?;
    write_words(file, &[INT8, name.len()])?;
    write!(file, "{name:\0<padded_name$}")?;
    write_words(file, &[stored, bytes])?;
    for column in 0..columns {
        file.write_all(Vec::from_iter((0..rows).map(|row| value(row, column))).as_flattened())?;
    }
    file.write_all(&[0; 8][..padded - bytes])
}

fn write_words(file: &mut dyn Write, words: &[usize]) -> io::Result<()> {
    let too_large = |_| io::Error::other("a .mat array stops at 2 GiB");
    words.iter().try_for_each(|&word| file.write_all(&i32::try_from(word).map_err(too_large)?.to_le_bytes()))
}

fn inflate(packed: &[u8], budget: &mut Budget) -> Result<Vec<u8>> {
    budget.unpack(packed.len(), &|| Box::new(ZlibDecoder::new(packed)))
}
