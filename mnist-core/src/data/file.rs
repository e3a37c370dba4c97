//! Tells a file's format by its content. Every format yields arrays; what they mean is decided in `load`.

use super::array::{Array, check_images};
use super::bytes::MOST_BYTES;
use super::refused::refuse_by_name;
use super::unpack::{Budget, OPENING, gunzip};
use super::{idx, table};
use crate::error::{bail, ensure};
#[cfg(feature = "formats")]
use crate::formats::{mat, npy, octave, zip};
use crate::{Error, Result, files};
use std::path::Path;

/// A gzipped npz in a zip is three deep.
const MOST_WRAPPERS: usize = 3;

#[derive(Default)]
pub(crate) struct Contents {
    pub arrays: Vec<Array>,
    /// The pictures in a folder or an archive.
    pub pictures: Vec<files::Entry>,
}

/// All that is in a file.
pub(crate) fn read(path: &Path) -> Result<Contents> {
    let read = || {
        if path.is_dir() {
            bail!(BadFile: "this is a folder, not a file");
        }
        check_header(&files::opening(path, OPENING)?)?;
        parse(files::read(path, MOST_BYTES)?)
    };
    read().map_err(|cause| Error::in_file(path, cause))
}

pub(super) fn parse(bytes: Vec<u8>) -> Result<Contents> {
    let contents = parse_within(bytes, &mut Budget { bytes: MOST_BYTES, check_header }, 0)?;
    ensure!(!contents.arrays.is_empty() || !contents.pictures.is_empty(), "the file holds no arrays of numbers");
    Ok(contents)
}

/// Refuses too many images from a file's first bytes, before the rest takes any memory.
fn check_header(mut opening: &[u8]) -> Result<()> {
    let shape = match opening {
        _ if idx::recognises(opening) => idx::shape(&mut opening).ok(),
        #[cfg(feature = "formats")]
        _ if npy::recognises(opening) => npy::Header::take(&mut opening).ok().map(|header| header.shape),
        _ => None,
    };
    match shape.as_deref() {
        Some(shape @ [images, _, ..]) => super::array::count(shape).and_then(|_| check_images(*images)),
        _ => Ok(()),
    }
}

fn parse_within(bytes: Vec<u8>, budget: &mut Budget, depth: usize) -> Result<Contents> {
    ensure!(depth <= MOST_WRAPPERS, "the archives are nested more than {MOST_WRAPPERS} deep; unpack the file first");
    crate::interrupt::check()?;
    let arrays = match &bytes[..] {
        [0x1f, 0x8b, ..] => return parse_within(gunzip(&bytes, budget)?, budget, depth + 1),
        #[cfg(feature = "formats")]
        [b'P', b'K', 3 | 5, 4 | 6, ..] => return parse_archive(&bytes, budget, depth),
        _ if idx::recognises(&bytes) => vec![idx::parse(bytes)?],
        #[cfg(feature = "formats")]
        _ if npy::recognises(&bytes) => vec![npy::parse(&bytes)?],
        #[cfg(feature = "formats")]
        _ if bytes.starts_with(b"MATLAB 5.0") => mat::parse(&bytes, budget)?,
        #[cfg(feature = "formats")]
        _ if octave::recognises(&bytes) => octave::parse(&bytes)?,
        #[cfg(not(feature = "formats"))]
        [b'P', b'K', ..] | [0x93, b'N', ..] | [b'M', b'A', b'T', b'L', ..] => {
            bail!("this is a zip, NumPy or MATLAB file; turn on mnist-core's `formats` feature")
        }
        _ => refuse_by_name(&bytes).and_then(|()| table::parse(&bytes))?,
    };
    Ok(Contents { arrays, pictures: Vec::new() })
}

/// Damaged data is an error, lest another member be taken for it. Whatever else cannot be read is passed over.
#[cfg(feature = "formats")]
fn parse_archive(bytes: &[u8], budget: &mut Budget, depth: usize) -> Result<Contents> {
    let mut contents = Contents::default();
    for (name, bytes) in zip::members(bytes, budget)? {
        if files::is_picture(&name) {
            contents.pictures.push(files::Entry { name, source: files::Source::Bytes(bytes) });
            continue;
        }
        let (is_data, stem) = (looks_like_data(&bytes), name.trim_end_matches(".npy"));
        match parse_within(bytes, budget, depth + 1) {
            Ok(Contents { arrays, pictures }) => {
                let full_name = |own: &str| if own.is_empty() { stem.into() } else { format!("{stem}/{own}") };
                contents.arrays.extend(arrays.into_iter().map(|array| Array { name: full_name(&array.name), ..array }));
                contents.pictures.extend(pictures);
            }
            Err(cause) if is_data || crate::interrupt::requested() => {
                return Err(Error::in_file(Path::new(&name), cause));
            }
            Err(cause) => contents.arrays.push(Array::unread(stem, cause)),
        }
    }
    Ok(contents)
}

#[cfg(feature = "formats")]
fn looks_like_data(bytes: &[u8]) -> bool {
    let middle = bytes[bytes.len() / 2..].iter().take(2000);
    let is_numbers = middle.filter(|byte| b"0123456789.,;-\t ".contains(byte)).count() > 1800;
    let is_binary = idx::recognises(bytes) || npy::recognises(bytes) || bytes.starts_with(b"MATLAB 5.0");
    is_binary || bytes.starts_with(&[0x1f, 0x8b]) || (is_numbers && refuse_by_name(bytes).is_ok())
}
