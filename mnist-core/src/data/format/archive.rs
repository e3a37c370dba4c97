//! gzip, zlib and zip, never trusted about their size.

use super::{MOST_BYTES, truncated};
use crate::Result;
use crate::error::{bail, ensure};
use crate::interrupt::{self, Interruptible};
use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use rawzip::{CompressionMethod, ZipArchive};
use std::io::{self, Read};

/// Images pack to about a fifth. What unpacks to far more is measured before it is kept.
const USUAL_RATIO: u64 = 20;

/// How many more bytes a file may unpack to.
pub(super) struct Budget(pub u64);

pub(super) fn gunzip(packed: &[u8], budget: &mut Budget) -> Result<Vec<u8>> {
    budget.unpack(packed.len(), &|| Box::new(MultiGzDecoder::new(packed)))
}

pub(super) fn inflate(packed: &[u8], budget: &mut Budget) -> Result<Vec<u8>> {
    budget.unpack(packed.len(), &|| Box::new(ZlibDecoder::new(packed)))
}

/// Each member's name and bytes, less folders and what macOS adds.
pub(super) fn unzip(packed: &[u8], budget: &mut Budget) -> Result<Vec<(String, Vec<u8>)>> {
    let archive = ZipArchive::from_slice(packed).map_err(truncated)?;
    let mut members = Vec::new();
    for header in archive.entries() {
        let header = header.map_err(truncated)?;
        let name = String::from_utf8_lossy(header.file_path().as_ref()).into_owned();
        ensure!(
            name != "[Content_Types].xml" && name != "mimetype",
            "this is an Excel or LibreOffice file; save it as CSV"
        );
        if header.is_dir() || name.starts_with("__MACOSX/") || name.ends_with(".DS_Store") {
            continue;
        }
        budget.check(header.uncompressed_size_hint())?;
        let entry = archive.get_entry(header.wayfinder()).map_err(truncated)?;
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

impl Budget {
    fn unpack<'a>(&mut self, packed: usize, open: &dyn Fn() -> Box<dyn Read + 'a>) -> Result<Vec<u8>> {
        let usual = (packed as u64 * USUAL_RATIO).min(self.0).min(MOST_BYTES / 8);
        let failed = |cause| interrupt::check().err().unwrap_or_else(|| truncated(cause));
        let (mut reader, mut bytes) = (Interruptible(open()).take(usual), Vec::new());
        reader.read_to_end(&mut bytes).map_err(failed)?;
        reader.set_limit(self.0 - bytes.len() as u64 + 1);
        let more = io::copy(&mut io::BufReader::with_capacity(1 << 18, reader), &mut io::sink()).map_err(failed)?;
        let size = bytes.len() as u64 + more;
        self.check(size)?;
        self.0 -= size;
        if more > 0 {
            bytes = Vec::with_capacity(size as usize);
            Interruptible(open()).read_to_end(&mut bytes).map_err(failed)?;
        }
        Ok(bytes)
    }

    fn check(&self, size: u64) -> Result<()> {
        ensure!(size <= self.0, "the archive unpacks to more than the limit of {} GiB", MOST_BYTES >> 30);
        Ok(())
    }
}
