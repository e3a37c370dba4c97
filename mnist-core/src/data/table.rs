//! Text tables, as programs and spreadsheets save them.

use super::array::{Array, MOST_VALUES, Numbers, check_images};
use super::bytes::without_bom;
use super::heading::{FACT, Heading, Kind, is_comment, number};
use crate::engine::simd::{Team, cores, keep_where, vectorised};
use crate::error::{bail, ensure};
use crate::{Error, ErrorKind, Result, files, interrupt};
use memchr::{memchr2, memchr2_iter, memrchr2};
use std::ops::{ControlFlow, Range};

/// Cores take the text in parts of about this many bytes.
const PART: usize = 1 << 20;

struct Table<'a> {
    text: &'a [u8],
    separator: u8,
    /// What each column holds.
    kinds: Vec<Kind>,
}

/// What was read from a part of the text.
#[derive(Default)]
struct Rows {
    numbers: Numbers,
    /// The cells of the columns of text, row after row.
    texts: Vec<String>,
    /// Each row's line, and how many lines there are, counted from the start of the part.
    lines: Vec<usize>,
    line_count: usize,
    /// A column that was taken for numbers, and holds text.
    surprise: Option<usize>,
}

/// The table, followed by the facts that `Dataset::save` wrote above it.
pub(super) fn parse(bytes: &[u8]) -> Result<Vec<Array>> {
    let text = without_bom(bytes);
    ensure!(
        !text[..text.len().min(1000)].contains(&0),
        "this is none of the formats read here: a UTF-8 text table such as CSV, IDX, .npy, .npz or .mat"
    );
    let mut table = Table { text, separator: separator(text), kinds: Vec::new() };
    let mut heading = Heading::default();
    table.each_row(0..text.len(), &mut |start, cells| Ok(heading.read(start, cells)))?;
    let Some((start, header, kinds)) = heading.columns() else { bail!("there are no rows of numbers") };
    table.kinds = kinds;

    let mut parts = table.parts(start)?;
    while let Some(column) = parts.iter().find_map(|rows| rows.surprise) {
        table.kinds[column] = Kind::Text;
        parts = table.parts(start)?;
    }
    Ok([Array { header, ..table.join(parts, start)? }].into_iter().chain(heading.facts).collect())
}

/// Judges by the line in the middle of the file, which is no title.
fn separator(text: &[u8]) -> u8 {
    let start = memrchr2(b'\n', b'\r', text[..text.len() / 2].trim_ascii_end()).map_or(0, |end| end + 1);
    let is_row = |line: &&[u8]| line.iter().any(u8::is_ascii_digit) && !is_comment(line);
    let Some(line) = text[start..].split(|byte| b"\n\r".contains(byte)).find(is_row) else {
        return [b';', b'\t'].into_iter().find(|separator| text.contains(separator)).unwrap_or(b',');
    };
    let count = |separator| line.iter().filter(|&&byte| byte == separator).count();
    // Decimal commas can be as many as the separators, and one more.
    [b';', b'\t', b'|', b',']
        .into_iter()
        .find(|&separator| count(separator) > 0 && 2 * count(separator) >= count(b','))
        // One column has no separator, but the facts above it have.
        .unwrap_or(if text.starts_with(FACT.as_bytes()) { b',' } else { b' ' })
}

fn count_lines(text: &[u8]) -> usize {
    memchr2_iter(b'\n', b'\r', text).filter(|&end| !text[end..].starts_with(b"\r\n")).count()
}

type Visit<'a> = dyn FnMut(usize, &[&[u8]]) -> Result<ControlFlow<()>> + 'a;

impl Table<'_> {
    /// Reads the rows from `start` on, on all cores.
    fn parts(&self, mut start: usize) -> Result<Vec<Rows>> {
        let (text, mut parts) = (self.text, Vec::new());
        while start < text.len() {
            let least = text.len().min(start + PART);
            let end = memchr2(b'\n', b'\r', &text[least..]).map_or(text.len(), |offset| least + offset + 1);
            let end = end + usize::from(text[end - 1..].starts_with(b"\r\n"));
            parts.push((start..end, Ok(Rows::default())));
            start = end;
        }
        Team::with(cores().min(parts.len()), |team| {
            team.for_each(&mut parts, |_, (part, rows)| {
                *rows = interrupt::check()
                    .and_then(|()| self.plain_bytes(part.clone()).map_or_else(|| self.rows(part.clone()), Ok));
            })
        });
        parts.into_iter().map(|(_, rows)| rows).collect()
    }

    fn join(&self, parts: Vec<Rows>, start: usize) -> Result<Array> {
        let places = (0..self.kinds.len()).filter(|&column| self.kinds[column] == Kind::Text);
        let mut array = Array { texts: places.map(|column| (column, Vec::new())).collect(), ..Array::default() };
        let shape = vec![parts.iter().map(|rows| rows.lines.len()).sum(), self.kinds.len() - array.texts.len()];
        check_images(shape[0])?;
        ensure!(shape[0] * shape[1] <= MOST_VALUES, "the table has more than the limit of {MOST_VALUES} numbers");
        let mut first_line = 1 + count_lines(&self.text[..start]);
        let mut numbers = Vec::new();
        for rows in parts {
            numbers.push(rows.numbers);
            array.lines.extend(rows.lines.iter().map(|line| first_line + line));
            first_line += rows.line_count;
            for (text, column) in rows.texts.into_iter().zip((0..array.texts.len()).cycle()) {
                array.texts[column].1.push(text);
            }
        }
        Ok(Array { shape, numbers: Numbers::concat(numbers), ..array })
    }

    /// Visits each row that is not blank, with where it starts, until the visit breaks off.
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
            let start = start + self.text[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
            let mut cells = Vec::with_capacity(record.len());
            cells.extend(
                record.iter().map(<[u8]>::trim_ascii).filter(|cell| self.separator != b' ' || !cell.is_empty()),
            );
            cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
            if !cells.is_empty() && visit(start, &cells)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn rows(&self, part: Range<usize>) -> Result<Rows> {
        let (mut rows, mut counted) = (Rows::default(), part.start);
        let width = self.kinds.len();
        // Blank cells at the end of a row may be left out.
        let least = self.kinds.iter().rposition(|&kind| kind != Kind::Text).map_or(0, |last| last + 1);
        self.each_row(part.clone(), &mut |start, cells| {
            let (count, line) = (cells.len(), || 1 + count_lines(&self.text[..start]));
            if is_comment(cells[0]) && (count != width || self.kinds[0] != Kind::Text) {
                return Ok(ControlFlow::Continue(()));
            }
            ensure!(
                (least..=width).contains(&count),
                "line {} has {count} values, but the table has {width} columns; a row is ragged or cut off",
                line()
            );
            for (column, &kind) in self.kinds.iter().enumerate() {
                let cell = cells.get(column).copied().unwrap_or_default();
                match (kind, number(cell)) {
                    (Kind::Text, _) => rows.texts.push(files::from_text(&String::from_utf8_lossy(cell)).into()),
                    (_, Some(number)) if number.is_finite() => rows.numbers.push(number),
                    (Kind::NumbersOrText, _) => {
                        rows.surprise = Some(column);
                        return Ok(ControlFlow::Break(()));
                    }
                    (Kind::Pixels, _) => bail!(
                        "line {}, column {}: {:?} is not a finite number; correct it or remove the row",
                        line(),
                        column + 1,
                        String::from_utf8_lossy(&cell[..cell.len().min(40)])
                    ),
                }
            }
            rows.line_count += count_lines(&self.text[counted..start]);
            rows.lines.push(rows.line_count);
            counted = start;
            Ok(ControlFlow::Continue(()))
        })?;
        rows.line_count += count_lines(&self.text[counted..part.end]);
        Ok(rows)
    }

    /// The usual case, several times faster: nothing but whole numbers up to 255, as many on each line.
    fn plain_bytes(&self, part: Range<usize>) -> Option<Rows> {
        if self.kinds.contains(&Kind::Text) {
            return None;
        }
        let (text, separator, width) = (&self.text[part], self.separator, self.kinds.len());
        let (mut rows, mut bytes) = (Rows::default(), Vec::with_capacity(text.len() / 2));
        let (mut padded, mut values, mut start) = (Vec::new(), Vec::new(), 0);
        for end in memchr2_iter(b'\n', b'\r', text).chain([text.len()]) {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            rows.lines.extend((!line.is_empty()).then_some(rows.line_count));
            rows.line_count += usize::from(end < text.len() && !text[end..].starts_with(b"\r\n"));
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
        Some(Rows { numbers: Numbers::Bytes(bytes), ..rows })
    }
}
