//! Many pictures at once, for a folder or an archive.

use super::{Stages, decode, shades};
use crate::engine::{Team, cores};
use crate::files::{Entry, Source};
use crate::{Error, Result, interrupt};
use ndarray::Array2;
use std::path::Path;

/// Reads each picture's bytes with `read`, on all cores.
pub(crate) fn each<T: Send>(pictures: &[Entry], read: impl Fn(&[u8]) -> Result<T> + Sync) -> Result<Vec<T>> {
    let one = |Entry { name, source }: &Entry| {
        interrupt::check()?;
        let result = match source {
            Source::Path(path) => decode::bytes_of(path).and_then(|bytes| read(&bytes)),
            Source::Bytes(bytes) => read(bytes),
        };
        result.map_err(|cause| Error::in_file(Path::new(name), cause))
    };
    let mut results: Vec<_> = pictures.iter().map(|_| None).collect();
    Team::with(cores().min(pictures.len()), |team| {
        team.for_each(&mut results, |index, result| *result = Some(one(&pictures[index])))
    });
    results.into_iter().flatten().collect()
}

/// The picture's own grey values, from 0 to 255.
pub(crate) fn as_it_is(bytes: &[u8]) -> Result<Array2<f32>> {
    Ok(shades::exactly(&decode::decode(bytes)?))
}

/// The picture's digit, prepared as MNIST's were, from 0 to 255.
pub(crate) fn as_handwriting(bytes: &[u8]) -> Result<Array2<f32>> {
    Ok(Stages::from_bytes(bytes)?.digit.pixels * 255.0)
}
