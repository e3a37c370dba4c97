//! Text tables, as programs and spreadsheets save them.

use super::array::{Array, MOST_VALUES, Numbers};
use super::bytes::without_bom;
use super::labels::is_label_name;
use crate::engine::simd::{Team, cores, keep_where, vectorised};
use crate::error::{bail, ensure};
use crate::{Error, ErrorKind, Result, interrupt};
use memchr::{memchr2, memchr2_iter, memrchr2};
use std::ops::Range;

/// Cores take the text in parts of about this many bytes.
const PART: usize = 1 << 20;

struct Table<'a> {
    text: &'a [u8],
    separator: u8,
    /// The columns that hold remarks or file names.
    words: Vec<usize>,
}

pub(super) fn parse(bytes: &[u8]) -> Result<Array> {
    let text = without_bom(bytes);
    ensure!(
        !text[..text.len().min(1000)].contains(&0),
        "this is none of the formats read here: a UTF-8 text table such as CSV, IDX, .npy, .npz or .mat"
    );
    let mut table = Table { text, separator: separator(text), words: Vec::new() };
    let (mut header, mut first_row) = (Vec::new(), None);
    table.each_row(0..text.len(), &mut |start, cells| {
        if is_heading(cells) {
            header = cells
                .iter()
                .map(|cell| String::from_utf8_lossy(cell).trim_start_matches('#').trim().to_lowercase())
                .collect();
        } else {
            first_row = Some((start, cells.iter().map(|cell| number(cell).is_some()).collect::<Vec<_>>()));
        }
        Ok(first_row.is_none())
    })?;
    let Some((start, is_number)) = first_row else { bail!("there are no rows of numbers") };
    let (header, width) = table.match_header(header, &is_number);

    ensure!(width > 0, "there are no columns of numbers");

    let mut parts = Vec::new();
    let mut next = start;
    while next < text.len() {
        let least = text.len().min(next + PART);
        let end = memchr2(b'\n', b'\r', &text[least..]).map_or(text.len(), |offset| least + offset + 1);
        parts.push((std::mem::replace(&mut next, end)..end, Ok(Numbers::default())));
    }
    Team::with(cores().min(parts.len()), |team| {
        team.for_each(&mut parts, |_, (part, numbers)| {
            *numbers = interrupt::check().and_then(|()| {
                match table.plain_bytes(part.clone(), width).filter(|_| table.words.is_empty()) {
                    Some(bytes) => Ok(Numbers::Bytes(bytes)),
                    None => table.numbers(part.clone(), width),
                }
            });
        })
    });
    let mut numbers = Numbers::default();
    for (_, part) in parts {
        numbers.append(part?);
        ensure!(numbers.len() <= MOST_VALUES, "the table has more than the limit of {MOST_VALUES} numbers");
    }
    Ok(Array { name: String::new(), shape: vec![numbers.len() / width, width], numbers, header })
}

/// Judges by the line in the middle of the file, which is no title.
fn separator(text: &[u8]) -> u8 {
    let start = memrchr2(b'\n', b'\r', text[..text.len() / 2].trim_ascii_end()).map_or(0, |end| end + 1);
    let line = text[start..]
        .split(|byte| b"\n\r".contains(byte))
        .find(|line| line.iter().any(u8::is_ascii_digit))
        .unwrap_or_default();
    let count = |separator| line.iter().filter(|&&byte| byte == separator).count();
    // Decimal commas can be as many as the separators, and one more.
    [b';', b'\t', b'|', b',']
        .into_iter()
        .find(|&separator| count(separator) > 0 && 2 * count(separator) >= count(b','))
        .unwrap_or(b' ')
}

/// A title or a header: mostly words, or numbered 0, 1, 2, … as pandas numbers columns. A typo does not make one.
fn is_heading(cells: &[&[u8]]) -> bool {
    let numbers: Vec<_> = cells.iter().filter_map(|cell| number(cell)).collect();
    let counts_up = numbers.len() > 16 && numbers[0] <= 1.0 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    counts_up || 2 * numbers.len() <= cells.iter().filter(|cell| !cell.is_empty()).count()
}

fn number(cell: &[u8]) -> Option<f32> {
    let text = str::from_utf8(cell).ok()?;
    text.parse().or_else(|_| text.trim().trim_matches(['\'', '"']).replace(',', ".").replace('−', "-").parse()).ok()
}

type Visit<'a> = dyn FnMut(usize, &[&[u8]]) -> Result<bool> + 'a;

impl Table<'_> {
    /// The names of the columns of numbers, if the last heading is a header and no title, and how many there are.
    fn match_header(&mut self, mut header: Vec<String>, is_number: &[bool]) -> (Vec<String>, usize) {
        // R leaves out the name of its index column.
        if header.len() + 1 == is_number.len() && header.len() > 1 {
            header.insert(0, String::new());
        }
        if header.len() < is_number.len() || (header.len() > is_number.len() && is_number.len() < 4) {
            return (Vec::new(), is_number.len());
        }
        let is_remark = |name: &String| !name.contains(|letter: char| letter.is_ascii_digit()) && !is_label_name(name);
        self.words = (0..header.len()).filter(|&k| is_remark(&header[k]) && is_number.get(k) != Some(&true)).collect();
        let names: Vec<_> = self.without_words(header.into_iter()).collect();
        let width = names.len();
        (names, width)
    }

    fn without_words<T>(&self, cells: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        cells.enumerate().filter(|(column, _)| self.words.binary_search(column).is_err()).map(|(_, cell)| cell)
    }

    /// Visits each row that is not blank, with where it starts, for as long as the visit returns `true`.
    fn each_row(&self, part: Range<usize>, visit: &mut Visit<'_>) -> Result<()> {
        let mut builder = csv::ReaderBuilder::new();
        let mut reader =
            builder.has_headers(false).flexible(true).delimiter(self.separator).from_reader(&self.text[part.clone()]);
        let mut record = csv::ByteRecord::new();
        while reader
            .read_byte_record(&mut record)
            .map_err(|cause| Error::new(ErrorKind::BadFile, &cause).caused_by(cause))?
        {
            let start = part.start + record.position().map_or(0, |position| position.byte() as usize);
            let mut cells = Vec::with_capacity(record.len());
            cells.extend(
                record.iter().map(<[u8]>::trim_ascii).filter(|cell| self.separator != b' ' || !cell.is_empty()),
            );
            cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
            if !cells.is_empty() && !visit(start, &cells)? {
                break;
            }
        }
        Ok(())
    }

    fn numbers(&self, part: Range<usize>, width: usize) -> Result<Numbers> {
        let mut numbers = Numbers::default();
        self.each_row(part, &mut |start, cells| {
            let count = self.without_words(cells.iter()).count();
            if cells[0].starts_with(b"#") && count != width {
                return Ok(true);
            }
            ensure!(
                count == width,
                "line {} has {count} values, but the table has {width} columns; a row is ragged or cut off",
                self.line(start)
            );
            for (column, cell) in self.without_words(cells.iter().enumerate()) {
                match number(cell) {
                    Some(number) if number.is_finite() => numbers.push(number),
                    _ => bail!(
                        "line {}, column {}: {:?} is not a finite number; correct it or remove the row",
                        self.line(start),
                        column + 1,
                        String::from_utf8_lossy(&cell[..cell.len().min(40)])
                    ),
                }
            }
            Ok(true)
        })?;
        Ok(numbers)
    }

    /// The usual case, several times faster: nothing but whole numbers up to 255, `width` to a line.
    fn plain_bytes(&self, part: Range<usize>, width: usize) -> Option<Vec<u8>> {
        let (text, separator) = (&self.text[part], self.separator);
        let (mut bytes, mut padded, mut values, mut start) =
            (Vec::with_capacity(text.len() / 2), Vec::new(), Vec::new(), 0);
        for end in memchr2_iter(b'\n', b'\r', text).chain([text.len()]) {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            if line.is_empty() {
                continue;
            }
            padded.clear();
            [&[separator; 4], line, &[separator]].iter().for_each(|piece| padded.extend_from_slice(piece));
            values.resize(line.len() + 1, 0);
            // At each byte, the number that ends just before it. There are no branches, so this vectorises.
            let is_plain = vectorised! {
                let (mut is_plain, length) = (true, values.len());
                let [own, ones, tens, hundreds, before] = [4, 3, 2, 1, 0].map(|offset| &padded[offset..][..length]);
                for (k, value) in values.iter_mut().enumerate() {
                    let (has_tens, is_end) = (tens[k].is_ascii_digit(), own[k] == separator);
                    let has_hundreds = has_tens & hundreds[k].is_ascii_digit();
                    let digit = |byte: u8, is_there: bool| u16::from(byte & 15) * u16::from(is_there);
                    let number = digit(ones[k], true) + 10 * digit(tens[k], has_tens) + 100 * digit(hundreds[k], has_hundreds);
                    let is_byte = ones[k].is_ascii_digit() & (number < 256) & !(has_hundreds & before[k].is_ascii_digit());
                    is_plain &= own[k].is_ascii_digit() | (is_end & is_byte);
                    *value = number as u8;
                }
                is_plain
            };
            let count = keep_where(&mut values, &padded[4..], separator);
            if !is_plain || count != width {
                return None;
            }
            bytes.extend_from_slice(&values[..width]);
        }
        Some(bytes)
    }

    /// The number of the first line with text, from this byte on.
    fn line(&self, start: usize) -> usize {
        let before = &self.text[..self.text.len() - self.text[start..].trim_ascii_start().len()];
        1 + memchr2_iter(b'\n', b'\r', before).filter(|&end| !before[end..].starts_with(b"\r\n")).count()
    }
}
