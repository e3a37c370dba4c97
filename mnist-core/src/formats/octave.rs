//! Octave's text `.mat`: for each variable, `# name:` and other comment lines, then its numbers.

use crate::data::array::{Array, count};
use crate::data::bytes::{truncated, without_bom};
use crate::{Error, ErrorKind, Result};

pub(crate) fn recognises(bytes: &[u8]) -> bool {
    let opening = &bytes[..bytes.len().min(1000)];
    without_bom(opening).starts_with(b"# ")
        && [b"# name:", b"# type:"].iter().all(|key| memchr::memmem::find(opening, *key).is_some())
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Vec<Array>> {
    let (text, mut arrays) = (String::from_utf8_lossy(bytes), Vec::new());
    for variable in text.split("# name:").skip(1) {
        let name = variable.lines().next().unwrap_or_default().trim();
        let field = |key: &str| variable.lines().take(5).find_map(|line| line.strip_prefix(key)).map(str::trim);
        let is_plain = |kind: &str| {
            kind.ends_with("matrix")
                && !["complex", "sparse", "diagonal", "permutation"].iter().any(|other| kind.contains(other))
        };
        if !field("# type:").is_some_and(is_plain) {
            continue;
        }
        let mut words =
            variable.lines().skip(1).filter(|line| !line.starts_with('#')).flat_map(str::split_ascii_whitespace);
        let length = |word: Option<&str>| {
            word.and_then(|word| word.parse().ok()).ok_or_else(|| truncated(format_args!("{name:?} has no size")))
        };
        // A plain matrix is written row by row; one with `ndims` lists its lengths, then goes column by column.
        let dimensions = field("# ndims:");
        let shape: Vec<usize> = match dimensions {
            Some(_) => (0..length(dimensions)?).map(|_| length(words.next())).collect::<Result<_>>()?,
            None => vec![length(field("# rows:"))?, length(field("# columns:"))?],
        };
        let (promised, mut array) = (count(&shape)?, Array { name: name.into(), shape, ..Array::default() });
        for word in words {
            array.numbers.push(word.parse().map_err(|_| {
                Error::new(ErrorKind::BadFile, format_args!("{array} holds {word:.20?}, which is not a number"))
            })?);
        }
        if array.numbers.len() != promised {
            return Err(truncated(format_args!("{array} has {} numbers", array.numbers.len())));
        }
        arrays.push(if dimensions.is_some() { array.with_first_axis_fastest() } else { array });
    }
    Ok(arrays)
}
