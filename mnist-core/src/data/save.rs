//! Writes a data set.

use super::{Dataset, Pixels};
use crate::error::bail;
#[cfg(feature = "formats")]
use crate::formats::mat;
use crate::{Result, files};
use std::io::{self, Write};
use std::path::Path;

impl Dataset {
    /// Writes a `.csv` file with a label and its pixels on each line, or a `.mat` file with `X` and `y`.
    ///
    /// Pixels run from 0 to 255, row after row.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_to(path.as_ref())
    }

    fn save_to(&self, path: &Path) -> Result<()> {
        match files::extension(path).as_str() {
            "csv" => files::save(path, &mut |file| self.write_csv(file)),
            #[cfg(feature = "formats")]
            "mat" => files::save(path, &mut |file| self.write_mat(file)),
            _ => bail!("{path:?}: a data set is saved as .csv or .mat; end the name with one of them"),
        }
    }

    fn write_csv(&self, file: &mut dyn Write) -> io::Result<()> {
        let (size, mut table, mut row) =
            (self.pixels_per_image(), csv::Writer::from_writer(file), csv::ByteRecord::new());
        let texts: Vec<_> = (0..=u8::MAX).map(|byte| byte.to_string()).collect();
        for index in 0..self.len() {
            row.clear();
            row.extend(self.labels().map(|labels| &texts[usize::from(labels[index])]));
            match self.pixels() {
                Pixels::Bytes(bytes) => {
                    row.extend(bytes[index * size..][..size].iter().map(|&byte| &texts[usize::from(byte)]))
                }
                Pixels::Floats(_) => {
                    row.extend((index * size..(index + 1) * size).map(|place| self.stored(place).to_string()))
                }
            }
            table.write_byte_record(&row)?;
        }
        table.flush()
    }

    #[cfg(feature = "formats")]
    fn write_mat(&self, file: &mut dyn Write) -> io::Result<()> {
        let (count, size) = (self.len(), self.pixels_per_image());
        let mut columns = (0..size).flat_map(|pixel| (0..count).map(move |index| self.stored(index * size + pixel)));
        mat::write_header(file)?;
        mat::write_matrix(file, "X", [count, size], &mut columns)?;
        self.labels().map_or(Ok(()), |labels| {
            mat::write_matrix(file, "y", [count, 1], &mut labels.iter().map(|&label| label.into()))
        })
    }

    fn stored(&self, place: usize) -> f32 {
        match self.pixels() {
            Pixels::Bytes(bytes) => bytes[place].into(),
            Pixels::Floats(floats) => floats[place] * 255.0,
        }
    }
}
