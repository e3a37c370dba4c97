//! Zip archives, which `.npz` files are too.

use crate::Result;
use crate::data::bytes::damaged;
use crate::data::unpack::Budget;
use crate::error::{bail, ensure};
use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, ZipArchive};
use std::io::Read;

/// Each member's name and bytes, less folders and hidden files.
pub(crate) fn members(packed: &[u8], budget: &mut Budget) -> Result<Vec<(String, Vec<u8>)>> {
    let archive = ZipArchive::from_slice(packed).map_err(damaged)?;
    let mut members = Vec::new();
    for header in archive.entries() {
        let header = header.map_err(damaged)?;
        let name = String::from_utf8_lossy(header.file_path().as_ref()).replace('\\', "/");
        ensure!(
            name != "[Content_Types].xml" && name != "mimetype",
            "this is an Excel or LibreOffice file; save it as CSV"
        );
        if header.is_dir() || crate::files::is_hidden(&name) {
            continue;
        }
        budget.check(header.uncompressed_size_hint())?;
        let entry = archive.get_entry(header.wayfinder()).map_err(damaged)?;
        let open = || -> Box<dyn Read> {
            match header.compression_method() {
                CompressionMethod::STORE => Box::new(entry.verifying_reader(entry.data())),
                _ => Box::new(entry.verifying_reader(DeflateDecoder::new(entry.data()))),
            }
        };
        match header.compression_method() {
            CompressionMethod::STORE | CompressionMethod::DEFLATE => {
                members.push((name, budget.unpack(entry.data().len(), &open)?))
            }
            _ => bail!("{name:?} is packed in an unusual way; unzip it first"),
        }
    }
    Ok(members)
}
