//! The crate's one error type.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;

/// What was wrong, where, and what to do about it.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

/// The result of every call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }

    /// Puts the file's name before the cause.
    pub(crate) fn in_file(path: &Path, cause: impl fmt::Display) -> Self {
        Self(format!("{path:?}: {cause}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// `main` and `unwrap` print `Debug`, and their reader wants the sentence too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Returns an error with this message.
macro_rules! bail {
    ($($message:tt)+) => {
        return Err($crate::Error::new(format_args!($($message)+)))
    };
}

/// Returns an error with this message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($($message)+);
        }
    };
}

pub(crate) use {bail, ensure};

/// Names a number that is out of range, or NaN.
pub(crate) fn check_setting(name: &str, value: f32, allowed: RangeInclusive<f32>) -> Result<()> {
    match (allowed.start(), *allowed.end()) {
        _ if allowed.contains(&value) => Ok(()),
        (least, f32::MAX) => bail!("{name} is {value}; it must be a finite number, {least} or more"),
        (least, most) => bail!("{name} is {value}; it must be from {least} to {most}"),
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}
