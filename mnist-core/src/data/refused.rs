//! Things that people take for data, or that are not in a format read here.

use super::bytes::without_bom;
use crate::Result;
use crate::error::{bail, ensure};

/// By how they begin.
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
    let text = String::from_utf8_lossy(&opening);
    ensure!(
        !is_failed_download(&text),
        "this is a server's error message ({:?}), not data; check the address and download it again",
        text.lines().next().unwrap_or_default()
    );
    ensure!(!text.contains("@relation"), "this is Weka's ARFF format; save it as CSV");
    ensure!(
        !is_libsvm(&text),
        "this is libsvm's sparse format; load it with scikit-learn and save it with `numpy.savez`"
    );
    ensure!(!is_json(&text), "this is JSON; save its numbers as CSV, an image in each row");
    ensure!(!is_mat_4(bytes), "this is a MATLAB file of version 4; save it again with `save(name, '-v7')`");
    match REFUSED.iter().find(|(starts, _)| starts.iter().any(|start| bytes.starts_with(start))) {
        Some((_, what)) => bail!("this is {what}"),
        None => Ok(()),
    }
}

fn is_failed_download(text: &str) -> bool {
    let complaints = ["not found", "forbidden", "unauthorized", "access denied", "bad request", "too many requests"];
    text.len() < 200 && complaints.iter().any(|complaint| text.contains(complaint))
}

/// Such as `7 203:84 204:185`.
fn is_libsvm(text: &str) -> bool {
    let is_entry = |word: &&str| {
        word.split_once(':').is_some_and(|(at, value)| at.parse::<u32>().is_ok() && value.parse::<f32>().is_ok())
    };
    text.split_ascii_whitespace().skip(1).take(3).filter(is_entry).count() == 3
}

/// A title in brackets is not.
fn is_json(text: &str) -> bool {
    let mut signs = text.chars().filter(|sign| !sign.is_whitespace());
    matches!((signs.next(), signs.next()), (Some('{'), Some('"')) | (Some('['), Some('[' | '{' | '"' | '0'..='9')))
}

/// It has no signature: five numbers give the type, the rows, the columns, whether it is complex, and the name's length.
fn is_mat_4(bytes: &[u8]) -> bool {
    [u32::from_le_bytes, u32::from_be_bytes].into_iter().any(|read| {
        let words: Vec<_> = bytes.as_chunks().0.iter().take(5).map(|&word| read(word)).collect();
        matches!(words[..], [0..=1052, (1..), (1..), 0 | 1, 2..=64])
            && bytes.get(20).is_some_and(u8::is_ascii_alphabetic)
    })
}
