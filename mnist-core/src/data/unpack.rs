//! Packed bytes, never trusted about their size.

use super::bytes::{MOST_BYTES, damaged};
use crate::Result;
use crate::error::ensure;
use crate::interrupt::{self, Interruptible};
use flate2::bufread::MultiGzDecoder;
use std::io::{self, Read};

/// Images pack to about a fifth. What unpacks to far more is measured before it is kept.
const USUAL_RATIO: u64 = 20;

/// Enough bytes for any header.
pub(super) const OPENING: u64 = 1024;

pub(crate) struct Budget {
    /// How many more bytes a file may unpack to.
    pub bytes: u64,
    /// Sees the opening of whatever is unpacked, and may refuse the rest.
    pub check_header: fn(&[u8]) -> Result<()>,
}

pub(crate) fn gunzip(packed: &[u8], budget: &mut Budget) -> Result<Vec<u8>> {
    budget.unpack(packed.len(), &|| Box::new(MultiGzDecoder::new(packed)))
}

impl Budget {
    pub fn unpack<'a>(&mut self, packed: usize, open: &dyn Fn() -> Box<dyn Read + 'a>) -> Result<Vec<u8>> {
        let usual = (packed as u64 * USUAL_RATIO).min(self.bytes).min(MOST_BYTES / 8);
        let failed = |cause| interrupt::check().err().unwrap_or_else(|| damaged(cause));
        let (mut reader, mut bytes) = (Interruptible(open()).take(usual), Vec::new());
        reader.by_ref().take(OPENING).read_to_end(&mut bytes).map_err(failed)?;
        (self.check_header)(&bytes)?;
        reader.read_to_end(&mut bytes).map_err(failed)?;
        reader.set_limit(self.bytes - bytes.len() as u64 + 1);
        let more = io::copy(&mut io::BufReader::with_capacity(1 << 18, reader), &mut io::sink()).map_err(failed)?;
        let size = bytes.len() as u64 + more;
        self.check(size)?;
        self.bytes -= size;
        if more > 0 {
            bytes = Vec::with_capacity(size as usize);
            Interruptible(open()).read_to_end(&mut bytes).map_err(failed)?;
        }
        Ok(bytes)
    }

    pub fn check(&self, size: u64) -> Result<()> {
        ensure!(size <= self.bytes, "the archive unpacks to more than the limit of {} GiB", MOST_BYTES >> 30);
        Ok(())
    }
}
