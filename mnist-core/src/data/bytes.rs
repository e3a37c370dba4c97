//! What every reader needs of a file's bytes.

use crate::{Error, ErrorKind, Result};

/// The most bytes in a file, packed or unpacked.
pub(crate) const MOST_BYTES: u64 = 4 << 30;

pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Takes the next `count` bytes.
pub(crate) fn take<'a>(bytes: &mut &'a [u8], count: usize) -> Result<&'a [u8]> {
    let left = bytes.len();
    bytes
        .split_off(..count)
        .ok_or_else(|| truncated(format_args!("its header promises {count} more bytes, but {left} are left")))
}

pub(crate) fn truncated(detail: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::BadFile,
        format_args!("the file is truncated or damaged ({detail}); download or copy it again"),
    )
}

/// For a library's own error.
pub(crate) fn damaged(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    truncated(&cause).caused_by(cause)
}
