//! Reads and writes whole files. A failed save never damages the file that was there.

use crate::engine::{Team, cores};
use crate::error::ensure;
use crate::interrupt::{self, Interruptible};
use crate::{Error, ErrorKind, Result};
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

const BYTES_AT_ONCE: u64 = 1 << 22;

/// Those that are not read are listed too, so that they get their error and are not passed over.
const PICTURES: [&str; 12] =
    ["png", "jpg", "jpeg", "jfif", "bmp", "heic", "heif", "avif", "gif", "webp", "tif", "tiff"];

/// A file in a folder or an archive.
#[cfg_attr(not(feature = "photo"), allow(dead_code, reason = "only pictures are listed"))]
pub(crate) struct Entry {
    /// The path from there, with `/` between its parts.
    pub name: String,
    pub source: Source,
}

#[cfg_attr(not(all(feature = "photo", feature = "formats")), allow(dead_code, reason = "each has its feature"))]
pub(crate) enum Source {
    Path(PathBuf),
    Bytes(Vec<u8>),
}

pub(crate) fn is_picture(name: &str) -> bool {
    PICTURES.contains(&extension(Path::new(name)).as_str())
}

/// Such as `.DS_Store`, and the `._a.csv` that macOS puts beside `a.csv`.
#[cfg(any(feature = "photo", feature = "formats"))]
pub(crate) fn is_hidden(name: &str) -> bool {
    name.split('/').any(|part| (part.starts_with('.') && !matches!(part, "." | "..")) || part == "__MACOSX")
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| match std::env::current_dir() {
        Ok(folder) if error.kind() == io::ErrorKind::NotFound && path.is_relative() => {
            Error::new(ErrorKind::NotFound, format_args!("there is no such file; the path starts from {folder:?}"))
                .caused_by(error)
        }
        _ => error.into(),
    })
}

/// The first bytes of a file. A pipe gives none, since it could not give them again.
pub(crate) fn opening(path: &Path, count: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path.is_file() {
        open(path)?.take(count).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// The file's bytes, if there are no more than `limit`.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = open(path)?;
    let length = file.metadata()?.len();
    ensure!(length <= limit, "the file has {length} bytes, past the limit of {limit}");
    if length > BYTES_AT_ONCE {
        return read_on_all_cores(path, length);
    }
    let mut bytes = Vec::with_capacity(length as usize);
    let mut file = file.take(limit);
    while file.by_ref().take(BYTES_AT_ONCE).read_to_end(&mut bytes)? > 0 {
        interrupt::check()?;
    }
    Ok(bytes)
}

/// Most of the time goes to touching fresh memory, which the cores can share.
fn read_on_all_cores(path: &Path, length: u64) -> Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    let mut parts = Vec::from_iter(bytes.chunks_mut(BYTES_AT_ONCE as usize).map(|part| (part, Ok(()))));
    let read_part = |number: usize, part: &mut [u8]| -> Result<()> {
        interrupt::check()?;
        let mut file = open(path)?;
        file.seek(io::SeekFrom::Start(number as u64 * BYTES_AT_ONCE))?;
        Ok(file.read_exact(part)?)
    };
    Team::with(cores().min(parts.len()), |team| {
        team.for_each(&mut parts, |number, (part, result)| *result = read_part(number, part));
    });
    parts.into_iter().try_for_each(|(_, result)| result)?;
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
        table.write_record(header.iter().map(|name| as_text(name)))?;
        for row in &mut *rows {
            table.write_record(row.iter().map(|cell| as_text(cell)))?;
        }
        table.flush()
    })
}

/// A cell that a spreadsheet will not take for a formula.
pub(crate) fn as_text(cell: &str) -> String {
    if needs_apostrophe(cell) { format!("'{cell}") } else { cell.into() }
}

/// Undoes [`as_text`].
pub(crate) fn from_text(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_apostrophe(rest)).unwrap_or(cell)
}

fn needs_apostrophe(cell: &str) -> bool {
    cell.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err()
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
