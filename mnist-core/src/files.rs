//! Reads and writes whole files. A failed save never damages the file that was there.

use crate::error::ensure;
use crate::interrupt::{self, Interruptible};
use crate::{Error, ErrorKind, Result};
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

const BYTES_AT_ONCE: u64 = 1 << 24;

/// The file's bytes, if there are no more than `limit`.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(|error| match std::env::current_dir() {
        Ok(folder) if error.kind() == io::ErrorKind::NotFound && path.is_relative() => {
            Error::new(ErrorKind::NotFound, format_args!("there is no such file; the path starts from {folder:?}"))
                .caused_by(error)
        }
        _ => error.into(),
    })?;
    let length = file.metadata()?.len();
    ensure!(length <= limit, "the file has {length} bytes, past the limit of {limit}");
    let mut bytes = Vec::with_capacity(length as usize);
    let mut file = file.take(limit);
    while file.by_ref().take(BYTES_AT_ONCE).read_to_end(&mut bytes)? > 0 {
        interrupt::check()?;
    }
    Ok(bytes)
}

/// Writes a new file beside `path`, and renames it only when it is whole. A missing folder is made.
pub(crate) fn save(path: &Path, write: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut attempt = || {
        // Following a link keeps it a link.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let old = fs::metadata(&target).ok();
        if old.as_ref().is_some_and(|old| !old.is_file() || old.permissions().readonly()) {
            return Err(io::Error::other("it is read-only, or not a file"));
        }
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        let mut writer = BufWriter::with_capacity(1 << 16, Interruptible(file.as_file()));
        write(&mut writer)?;
        writer.into_inner()?.0.sync_all()?;
        Ok(file.persist(target)?)
    };
    attempt()
        .map(drop)
        .map_err(|cause| Error::in_file(path, Error::from(cause).preceded_by("not saved, and nothing was changed: ")))
}

pub(crate) fn save_csv(path: &Path, header: &[&str], rows: &mut dyn Iterator<Item = Vec<String>>) -> Result<()> {
    save(path, &mut |file| {
        let mut table = csv::Writer::from_writer(file);
        table.write_record(header)?;
        for row in &mut *rows {
            table.write_record(row)?;
        }
        table.flush()
    })
}

/// Prints a line. A closed pipe is no reason to lose a result, and `println!` would panic.
pub(crate) fn say(line: std::fmt::Arguments<'_>) {
    let _ = writeln!(io::stdout(), "{line}");
}

/// The path's extension in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

#[test]
fn a_save_that_fails_half_way_leaves_the_old_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("precious");
    fs::write(&path, "old").unwrap();
    let mut fill_the_disk =
        |file: &mut dyn Write| file.write_all(&[1; 200_000]).and(Err(io::ErrorKind::StorageFull.into()));
    assert_eq!(save(&path, &mut fill_the_disk).unwrap_err().kind(), ErrorKind::Io);
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), (b"old".to_vec(), 1));
}
