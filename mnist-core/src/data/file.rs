//! Tells a file's format by its content. Every format yields arrays of numbers; what they mean is decided elsewhere.

use super::array::Array;
use super::bytes::{MOST_BYTES, without_bom};
use super::unpack::{Budget, gunzip};
use super::{idx, table};
use crate::error::{bail, ensure};
#[cfg(feature = "formats")]
use crate::formats::{mat, npy, octave, zip};
use crate::{Error, ErrorKind, Result, files};
use std::path::Path;

/// A gzipped npz in a zip is three deep.
const MOST_WRAPPERS: usize = 3;

/// Files that are not data, or not in a format read here, by how they begin.
const REFUSED: [(&[&[u8]], &str); 8] = [
    (&[b"version https://git-lfs"], "a Git LFS pointer, not the data; run `git lfs pull`, or download the raw file"),
    (&[b"MATLAB 7.3"], "a MATLAB 7.3 (HDF5) file; save it again with `save(name, '-v7')`"),
    (&[b"\x89HDF"], "an HDF5 file; export its arrays with h5py and `numpy.savez`"),
    (&[b"Octave-1-"], "in Octave's binary format; save it again with `save -v7`"),
    (&[b"\x89PNG", b"\xff\xd8\xff"], "a picture; use `Digit::from_picture` or `Dataset::from_page`"),
    (&[b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"], "a Python pickle; export its arrays with `numpy.savez`"),
    (&[b"PAR1", b"\xd0\xcf\x11\xe0"], "a Parquet or Excel file; save it as CSV"),
    (&[b"BZh", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!"], "a bzip2, xz, 7z or RAR archive; unpack it first"),
];

/// Every array of numbers in a file.
pub(crate) fn read(path: &Path) -> Result<Vec<Array>> {
    let bytes = if path.is_dir() {
        Err(Error::new(ErrorKind::BadFile, "this is a folder, not a file"))
    } else {
        files::read(path, MOST_BYTES)
    };
    bytes.and_then(|bytes| parse(&bytes)).map_err(|cause| Error::in_file(path, cause))
}

pub(super) fn parse(bytes: &[u8]) -> Result<Vec<Array>> {
    let arrays = parse_within(bytes.into(), &mut Budget(MOST_BYTES), 0)?;
    ensure!(!arrays.is_empty(), "the file holds no arrays of numbers");
    Ok(arrays)
}

fn parse_within(bytes: std::borrow::Cow<'_, [u8]>, budget: &mut Budget, depth: usize) -> Result<Vec<Array>> {
    ensure!(depth <= MOST_WRAPPERS, "the archives are nested more than {MOST_WRAPPERS} deep; unpack the file first");
    crate::interrupt::check()?;
    refuse_by_name(&bytes)?;
    match &bytes[..] {
        [0x1f, 0x8b, ..] => parse_within(gunzip(&bytes, budget)?.into(), budget, depth + 1),
        #[cfg(feature = "formats")]
        [b'P', b'K', 3 | 5, 4 | 6, ..] => {
            let mut arrays = Vec::new();
            for (name, member) in zip::members(&bytes, budget)? {
                let inside = parse_within(member.into(), budget, depth + 1);
                let mut inside = inside.map_err(|cause| Error::in_file(Path::new(&name), cause))?;
                inside
                    .iter_mut()
                    .filter(|array| array.name.is_empty())
                    .for_each(|array| array.name = name.trim_end_matches(".npy").into());
                arrays.extend(inside);
            }
            Ok(arrays)
        }
        [0, 0, 8..=14, 1..=4, ..] => Ok(vec![idx::parse(bytes)?]),
        #[cfg(feature = "formats")]
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Ok(Vec::from_iter(npy::parse(&bytes)?)),
        #[cfg(feature = "formats")]
        _ if bytes.starts_with(b"MATLAB 5.0") => mat::parse(&bytes, budget),
        #[cfg(feature = "formats")]
        _ if octave::recognises(&bytes) => octave::parse(&bytes),
        #[cfg(not(feature = "formats"))]
        [b'P', b'K', ..] | [0x93, b'N', ..] | [b'M', b'A', b'T', b'L', ..] => {
            bail!("this is a zip, NumPy or MATLAB file; turn on mnist-core's `formats` feature")
        }
        _ => Ok(vec![table::parse(&bytes)?]),
    }
}

/// Names the things that people take for data, so that they know what to do.
pub(crate) fn refuse_by_name(bytes: &[u8]) -> Result<()> {
    let start = without_bom(bytes).trim_ascii_start();
    ensure!(!start.is_empty(), "the file is empty; if it was downloaded, download it again");
    let opening = start[..start.len().min(1000)].to_ascii_lowercase();
    let is_page = [&b"<html"[..], b"<!doctype", b"<?xml", b"<body"]
        .iter()
        .any(|tag| memchr::memmem::find(&opening, tag).is_some());
    ensure!(
        !(start[0] == b'<' && is_page),
        "this is an HTML page, not data: probably an error or a preview; download the raw file"
    );
    ensure!(bytes.get(257..262) != Some(b"ustar"), "this is a tar archive; unpack it first");
    match REFUSED.iter().find(|(starts, _)| starts.iter().any(|start| bytes.starts_with(start))) {
        Some((_, what)) => bail!("this is {what}"),
        None => Ok(()),
    }
}
