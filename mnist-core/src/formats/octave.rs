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
    // The structs and cell arrays that are open, each with how many of its parts are still to come.
    let mut open: Vec<(String, usize)> = Vec::new();
    for variable in text.split("# name:").skip(1) {
        let field = |key: &str| variable.lines().take(6).find_map(|line| line.strip_prefix(key)).map(str::trim);
        let number = |key: &str| field(key).and_then(|number| number.parse::<usize>().ok());
        while open.pop_if(|(_, left)| *left == 0).is_some() {}
        let own_name = variable.lines().next().unwrap_or_default().trim();
        let name = open.last_mut().map_or(own_name.into(), |(path, left)| {
            *left -= 1;
            format!("{path:.200}.{own_name}")
        });
        let kind = field("# type:").unwrap_or_default();
        if kind.ends_with("struct") {
            open.push((name.clone(), number("# length:").unwrap_or(0)));
        } else if kind == "cell" {
            open.push((name.clone(), number("# rows:").unwrap_or(0).saturating_mul(number("# columns:").unwrap_or(0))));
        }
        let is_special = ["complex", "sparse", "diagonal", "permutation"].iter().any(|other| kind.contains(other));
        if is_special || !kind.ends_with("matrix") {
            if is_special || kind == "cell" || kind.ends_with("string") {
                arrays.push(Array::unread(
                    &name,
                    format_args!("Octave's {kind:.40}; save it with `save -v7`, or as a plain matrix"),
                ));
            }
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
        let (promised, mut array) = (count(&shape)?, Array { name: name.clone(), shape, ..Array::default() });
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
