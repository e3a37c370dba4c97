//! The crate's one error type.

use std::fmt;
use std::io;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

/// What was wrong, where, and what to do about it.
///
/// ```
/// # use mnist_core::prelude::*;
/// let error = Dataset::load("no such file.csv").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::NotFound);
/// assert!(error.to_string().contains("no such file.csv"));
/// ```
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// What sort of [`Error`] it is.
///
/// ```
/// # use mnist_core::prelude::*;
/// assert_eq!(Network::new(&[784, 0, 10]).unwrap_err().kind(), ErrorKind::BadSetting);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no such file.
    NotFound,
    /// A file is damaged, ambiguous, too large, or of a kind that is not read.
    BadFile,
    /// The system could not read or write.
    Io,
    /// A setting or an argument is out of range.
    BadSetting,
    /// Images, labels or weights do not fit together.
    BadData,
    /// Training gave numbers that are not finite.
    Diverged,
    /// The user pressed Interrupt.
    Interrupted,
}

/// The result of every call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// What sort of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), source: None }
    }

    pub(crate) fn caused_by(self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(source)), ..self }
    }

    pub(crate) fn preceded_by(self, words: impl fmt::Display) -> Self {
        Self { message: format!("{words}{}", self.message), ..self }
    }

    /// Puts the file's name before the cause. Whatever is wrong inside a file makes it a bad file.
    pub(crate) fn in_file(path: &Path, cause: impl Into<Self>) -> Self {
        let cause = cause.into();
        let is_inside = matches!(cause.kind, ErrorKind::BadSetting | ErrorKind::BadData);
        Self {
            kind: if is_inside { ErrorKind::BadFile } else { cause.kind },
            ..cause.preceded_by(format_args!("{path:?}: "))
        }
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.message == other.message
    }
}

impl Eq for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// `main` and `unwrap` print `Debug`, and their reader wants the sentence too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        // One of our own may have passed through a reader or a writer.
        error.downcast().unwrap_or_else(|error| {
            let kind = if error.kind() == io::ErrorKind::NotFound { ErrorKind::NotFound } else { ErrorKind::Io };
            Self::new(kind, &error).caused_by(error)
        })
    }
}

/// Returns an error with this message. It is a bad setting, unless a kind comes first: `bail!(BadData: "…")`.
macro_rules! bail {
    ($kind:ident: $($message:tt)+) => {
        return Err($crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+)))
    };
    ($($message:tt)+) => {
        $crate::error::bail!(BadSetting: $($message)+)
    };
}

/// Does as `bail!` does, unless the condition holds.
macro_rules! ensure {
    ($kind:ident: $condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($kind: $($message)+);
        }
    };
    ($condition:expr, $($message:tt)+) => {
        $crate::error::ensure!(BadSetting: $condition, $($message)+);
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
