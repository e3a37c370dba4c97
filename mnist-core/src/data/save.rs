//! Writes a data set, so that it loads back the same.

use super::array::{Array, Numbers};
use super::file::Contents;
use super::heading::FACT;
use super::load::facts::{CLASS_NAMES, IDS, IMAGE_SIZE, PIXEL_RANGE};
use super::{Dataset, Digit, Pixels};
use crate::error::{bail, ensure};
#[cfg(feature = "formats")]
use crate::formats::mat;
use crate::{Result, files};
use std::io::{self, Write};
use std::path::Path;

impl Dataset {
    /// Writes a `.csv` file with a label and its pixels on each line, or a `.mat` file with `X` and `y`.
    ///
    /// Pixels run from 0 to 255, row after row. Names, ids, and whatever else the numbers leave open are written too.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_to(path.as_ref())
    }

    fn save_to(&self, path: &Path) -> Result<()> {
        ensure!(BadData: !self.is_empty(), "{path:?}: the data set has 0 images, so there is nothing to save");
        match files::extension(path).as_str() {
            "csv" => {
                let table = [self.table(self.labels())];
                let facts = self.facts_beside(&table);
                files::save(path, &mut |file| write_csv(file, &table[0], &facts))
            }
            #[cfg(feature = "formats")]
            "mat" => {
                let mut arrays = vec![Array { name: "X".into(), ..self.table(None) }];
                arrays.extend(self.labels().map(|labels| Array {
                    name: "y".into(),
                    shape: vec![labels.len(), 1],
                    numbers: Numbers::Bytes(labels.into()),
                    ..Array::default()
                }));
                arrays.extend(self.facts_beside(&arrays));
                files::save(path, &mut |file| mat::write(file, &arrays))
            }
            _ => bail!("{path:?}: a data set is saved as .csv or .mat; end the name with one of them"),
        }
    }

    /// A row for each image, after its label if those are given.
    fn table(&self, labels: Option<&[u8]>) -> Array {
        let (size, label) = (self.pixels_per_image(), |index: usize| labels.map_or(&[][..], |all| &all[index..=index]));
        let numbers = match self.pixels() {
            Pixels::Bytes(bytes) => {
                let rows = bytes.chunks(size).enumerate().flat_map(|(index, image)| [label(index), image]);
                Numbers::Bytes(Vec::from_iter(rows).concat())
            }
            Pixels::Floats(floats) => {
                let mut numbers = Numbers::default();
                for (index, image) in floats.chunks(size).enumerate() {
                    label(index).iter().for_each(|&label| numbers.push(label.into()));
                    image.iter().for_each(|pixel| numbers.push(pixel * 255.0));
                }
                numbers
            }
        };
        Array { shape: vec![self.len(), numbers.len() / self.len()], numbers, ..Array::default() }
    }

    /// Nothing, if the arrays alone load as this data set: other programs expect nothing but numbers.
    fn facts_beside(&self, arrays: &[Array]) -> Vec<Array> {
        let loaded = Self::loader().interpret(Contents { arrays: arrays.into(), pictures: Vec::new() }, None);
        let is_plain = loaded.is_ok_and(|loaded| {
            let is_same = |(one, other): (Digit, Digit)| (one.pixels - other.pixels).iter().all(|gap| gap.abs() < 1e-6);
            let shape = |data: &Self| (data.len(), data.image_size(), data.labels.clone());
            shape(&loaded) == shape(self) && loaded.iter().zip(self).all(is_same)
        });
        if is_plain && self.names().is_empty() && self.ids.is_none() {
            return Vec::new();
        }
        let (height, width) = self.image_size();
        let mut facts = vec![
            Array::of_numbers(IMAGE_SIZE, vec![height as f32, width as f32]),
            Array::of_numbers(PIXEL_RANGE, vec![0.0, 255.0]),
        ];
        facts.extend(self.labels().map(|_| Array::of_texts(CLASS_NAMES, self.class_names())));
        facts.extend(
            self.ids.as_ref().map(|ids| Array::of_texts(IDS, [std::slice::from_ref(&ids.name), &ids.values].concat())),
        );
        facts
    }
}

fn write_csv(file: &mut dyn Write, table: &Array, facts: &[Array]) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(file);
    for fact in facts {
        let numbers = (0..fact.numbers.len()).map(|index| fact.numbers.get(index).to_string());
        let texts = fact.texts.iter().flat_map(|(_, texts)| texts).map(|text| files::as_text(text));
        writer.write_record([format!("{FACT}{}", fact.name)].into_iter().chain(numbers).chain(texts))?;
    }
    let (width, mut row) = (table.shape[1], csv::ByteRecord::new());
    let texts: Vec<_> = (0..=u8::MAX).map(|byte| byte.to_string()).collect();
    for start in (0..table.numbers.len()).step_by(width) {
        row.clear();
        match &table.numbers {
            Numbers::Bytes(bytes) => row.extend(bytes[start..][..width].iter().map(|&byte| &texts[usize::from(byte)])),
            Numbers::Floats(floats) => row.extend(floats[start..][..width].iter().map(f32::to_string)),
        }
        writer.write_byte_record(&row)?;
    }
    writer.flush()
}
