//! Numbers with a shape: what every format yields.

use super::bytes::take;
use crate::Result;
use crate::engine::{Team, cores};
use crate::error::{bail, ensure};

/// The most numbers in one file.
pub(crate) const MOST_VALUES: usize = 1_000_000_000;

/// The most images in one file. EMNIST has 814,255.
pub(crate) const MOST_IMAGES: usize = 1_000_000;

/// Numbers in row-major order, and any text that came with them.
#[derive(Clone, Default)]
pub(crate) struct Array {
    /// Empty in a format without names.
    pub name: String,
    pub shape: Vec<usize>,
    pub numbers: Numbers,
    /// A table's name for each column, of numbers or of text. Empty if it has no header.
    pub header: Vec<String>,
    /// A table's columns of text, each with its place among all the columns. `shape` does not count them.
    pub texts: Vec<(usize, Vec<String>)>,
    /// The line that each row of a text file is on.
    pub lines: Vec<usize>,
    /// Why the array is empty, if it is of a kind that is not read.
    pub unread: Option<String>,
}

/// Kept as bytes for as long as all are whole numbers from 0 to 255.
#[derive(Clone)]
pub(crate) enum Numbers {
    Bytes(Vec<u8>),
    Floats(Vec<f32>),
}

/// How a file stores a number, as NumPy says it: `u`, `i` or `f`, and the size in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Encoding {
    pub kind: char,
    pub size: usize,
    pub big_endian: bool,
}

impl Array {
    /// One row of numbers.
    pub fn of_numbers(name: &str, numbers: Vec<f32>) -> Self {
        Self { name: name.into(), shape: vec![1, numbers.len()], numbers: Numbers::Floats(numbers), ..Self::default() }
    }

    /// One column of text.
    pub fn of_texts(name: &str, texts: Vec<String>) -> Self {
        Self { name: name.into(), shape: vec![texts.len(), 0], texts: vec![(0, texts)], ..Self::default() }
    }

    /// Something that is passed over, unless it turns out to be needed.
    #[cfg(feature = "formats")]
    pub fn unread(name: &str, why: impl std::fmt::Display) -> Self {
        Self { name: name.into(), unread: Some(why.to_string()), ..Self::default() }
    }

    /// Takes an array from the start of `bytes`.
    pub(crate) fn decode(bytes: &mut &[u8], shape: Vec<usize>, encoding: Encoding) -> Result<Self> {
        let bytes = take(bytes, count(&shape)?.saturating_mul(encoding.size))?;
        let mut numbers = Numbers::default();
        macro_rules! read {
            ($type:ty) => {
                for &chunk in bytes.as_chunks().0 {
                    numbers.push(if encoding.big_endian {
                        <$type>::from_be_bytes(chunk)
                    } else {
                        <$type>::from_le_bytes(chunk)
                    } as f32);
                }
            };
        }
        match (encoding.kind, encoding.size) {
            ('u' | 'b', 1) => numbers = Numbers::Bytes(bytes.to_vec()),
            ('u', 2) => read!(u16),
            ('u', 4) => read!(u32),
            ('u', 8) => read!(u64),
            ('i', 1) => read!(i8),
            ('i', 2) => read!(i16),
            ('i', 4) => read!(i32),
            ('i', 8) => read!(i64),
            ('f', 4) => read!(f32),
            ('f', 8) => read!(f64),
            (kind, size) => bail!("numbers of type {kind}{size} are not read; save them as uint8 or float32"),
        }
        Ok(Self { shape, numbers, ..Self::default() })
    }

    /// Reorders numbers that were read in MATLAB's or Fortran's order.
    #[cfg(feature = "formats")]
    pub(crate) fn with_first_axis_fastest(mut self) -> Self {
        let (mut rest, mut item) = (self.numbers.len(), 1);
        for &length in self.shape.iter().skip(1).rev().filter(|&&length| length > 0) {
            rest /= length;
            self.numbers = self.numbers.transposed(length, rest, item);
            item *= length;
        }
        self
    }

    /// Makes the last axis the first.
    pub fn rotate_axes(&mut self) {
        let last = self.shape.last().map_or(1, |&length| length.max(1));
        self.numbers = self.numbers.transposed(self.numbers.len() / last, last, 1);
        self.shape.rotate_right(1);
        self.header.clear();
        self.lines.clear();
    }

    /// Leaves out axes of length 1, such as a grey image's one channel, down to `least` axes.
    pub fn squeeze(&mut self, least: usize) {
        while self.shape.len() > least
            && let Some(axis) = self.shape.iter().rposition(|&length| length == 1).filter(|&axis| axis > 0)
        {
            self.shape.remove(axis);
        }
    }

    /// Names the first number that is NaN or infinite.
    pub fn check_finite(&self) -> Result<()> {
        if let Numbers::Floats(floats) = &self.numbers
            && let Some(index) = floats.iter().position(|float| !float.is_finite())
        {
            let row = place(&self.lines, index / self.shape.iter().skip(1).product::<usize>());
            bail!("{row} of {self} holds {}, which is no finite number; fill in or remove it", floats[index]);
        }
        Ok(())
    }
}

impl std::fmt::Display for Array {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let length =
            |(axis, length): (usize, &usize)| (length + if axis == 1 { self.texts.len() } else { 0 }).to_string();
        let shape = self.shape.iter().enumerate().map(length).collect::<Vec<_>>().join("×");
        let shape = self.unread.as_ref().unwrap_or(&shape);
        if self.name.is_empty() { write!(f, "the {shape} array") } else { write!(f, "{:?} ({shape})", self.name) }
    }
}

/// Where a user finds this row: by its line in a text file, and otherwise counting from 1.
pub(crate) fn place(lines: &[usize], row: usize) -> String {
    lines.get(row).map_or_else(|| format!("row {}", row + 1), |line| format!("line {line}"))
}

/// For messages.
pub(crate) fn list<'a>(arrays: impl IntoIterator<Item = &'a Array>) -> String {
    let mut names: Vec<_> = arrays.into_iter().take(13).map(Array::to_string).collect();
    names.iter_mut().skip(12).for_each(|name| *name = "…".into());
    names.join(", ")
}

pub(crate) fn check_images(images: usize) -> Result<()> {
    ensure!(images <= MOST_IMAGES, "there are {images} images, past the limit of {MOST_IMAGES}");
    Ok(())
}

/// How many numbers a shape holds, if that is within the limit.
pub(crate) fn count(shape: &[usize]) -> Result<usize> {
    let most = shape.iter().fold(1, |count: usize, &length| count.saturating_mul(length.max(1)));
    ensure!(shape.len() <= 8, "the header claims {} dimensions; the file is damaged", shape.len());
    ensure!(
        most <= MOST_VALUES,
        "the header claims {shape:?} numbers, past the limit of {MOST_VALUES}; the file may be damaged"
    );
    Ok(shape.iter().product())
}

impl Default for Numbers {
    fn default() -> Self {
        Self::Bytes(Vec::new())
    }
}

impl Numbers {
    pub fn len(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Floats(floats) => floats.len(),
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> f32 {
        match self {
            Self::Bytes(bytes) => bytes[index].into(),
            Self::Floats(floats) => floats[index],
        }
    }

    #[inline]
    pub fn push(&mut self, number: f32) {
        match self {
            Self::Bytes(bytes) if f32::from(number as u8) == number => bytes.push(number as u8),
            Self::Bytes(_) => *self = Self::Floats([std::mem::take(self).into_floats(), vec![number]].concat()),
            Self::Floats(floats) => floats.push(number),
        }
    }

    /// One after another.
    pub fn concat(parts: Vec<Self>) -> Self {
        if parts.iter().any(|part| matches!(part, Self::Floats(_))) {
            let mut floats = Vec::with_capacity(parts.iter().map(Self::len).sum());
            parts.into_iter().for_each(|part| floats.extend(part.into_floats()));
            return Self::Floats(floats);
        }
        let mut bytes = vec![0; parts.iter().map(Self::len).sum()];
        let mut rest = &mut bytes[..];
        let mut parts = Vec::from_iter(parts.into_iter().map(|part| (rest.split_off_mut(..part.len()), part)));
        Team::with(cores().min(parts.len()), |team| {
            team.for_each(&mut parts, |_, (place, part)| {
                if let (Some(place), Self::Bytes(part)) = (place, std::mem::take(part)) {
                    place.copy_from_slice(&part);
                }
            });
        });
        Self::Bytes(bytes)
    }

    pub fn into_floats(self) -> Vec<f32> {
        match self {
            Self::Bytes(bytes) => bytes.into_iter().map(f32::from).collect(),
            Self::Floats(floats) => floats,
        }
    }

    /// Keeps only these columns of a table `width` wide, in this order.
    pub fn keep_columns(&mut self, width: usize, kept: &[usize]) {
        fn keep<T: Copy>(values: &mut Vec<T>, width: usize, kept: &[usize]) {
            let (runs, mut row, mut end) = (Vec::from_iter(kept.chunk_by(|&a, &b| a + 1 == b)), Vec::new(), 0);
            for start in (0..values.len()).step_by(width) {
                row.clear();
                runs.iter().for_each(|run| row.extend_from_slice(&values[start + run[0]..][..run.len()]));
                values[end..][..row.len()].copy_from_slice(&row);
                end += row.len();
            }
            values.truncate(end);
        }
        match self {
            Self::Bytes(bytes) => keep(bytes, width, kept),
            Self::Floats(floats) => keep(floats, width, kept),
        }
    }

    /// Transposes a matrix whose every element is `item` numbers.
    fn transposed(&self, rows: usize, columns: usize, item: usize) -> Self {
        fn transpose<T: Copy>(values: &[T], rows: usize, columns: usize, item: usize) -> Vec<T> {
            const TILE: usize = 64;
            let mut out = values.to_vec();
            for (top, left) in
                (0..rows).step_by(TILE).flat_map(|top| (0..columns).step_by(TILE).map(move |left| (top, left)))
            {
                for (column, part) in
                    (left..columns.min(left + TILE)).flat_map(|column| (0..item).map(move |part| (column, part)))
                {
                    for row in top..rows.min(top + TILE) {
                        out[(column * rows + row) * item + part] = values[(row * columns + column) * item + part];
                    }
                }
            }
            out
        }
        match self {
            Self::Bytes(bytes) => Self::Bytes(transpose(bytes, rows, columns, item)),
            Self::Floats(floats) => Self::Floats(transpose(floats, rows, columns, item)),
        }
    }
}
