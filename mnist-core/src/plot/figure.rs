//! A picture that can be joined to others, shown and saved.

use super::mark::{Drawing, Mark, Point};
use super::notebook::{Content, without_markers};
use super::render;
use super::style::Colour;
use super::text::{NOTE, TITLE, Text, plain};
use crate::error::bail;
use crate::{Result, files};
use std::borrow::Borrow;
use std::fmt;
use std::path::Path;

const GAP: f32 = 28.0;

/// A picture. As a cell's last expression it shows itself.
///
/// ```
/// # use mnist_core::prelude::*;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("two.svg");
/// let test = Dataset::mnist_test()?;
/// let two = test.digit(0)?.figure().beside(test.digit(1)?.figure()).titled("The first two");
/// two.save(path)?;
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use = "a figure shows only as a cell's last expression, or by `.show()`"]
pub struct Figure {
    pub(super) width: f32,
    pub(super) height: f32,
    /// Each mark with its place, from the top left in CSS pixels.
    pub(super) marks: Vec<(Point, Mark)>,
    title: String,
}

impl Figure {
    /// This figure, with another to its right.
    pub fn beside(&self, other: impl Borrow<Figure>) -> Self {
        self.clone().with(other.borrow().clone(), [self.width + GAP.min(self.width), 0.0])
    }

    /// This figure, with another below it.
    pub fn above(&self, other: impl Borrow<Figure>) -> Self {
        self.clone().with(other.borrow().clone(), [0.0, self.height + (GAP - 8.0).min(self.height)])
    }

    /// This figure under a title.
    pub fn titled(&self, title: &str) -> Self {
        Self { title: plain(title), ..self.clone().under(title, TITLE) }
    }

    /// Writes a `.png` file, at twice the size on screen, or an `.svg` file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_to(path.as_ref())
    }

    fn save_to(&self, path: &Path) -> Result<()> {
        let bytes = match files::extension(path).as_str() {
            "png" => render::png(&[self.drawing().bitmap()]),
            "svg" => self.drawing().svg().into_bytes(),
            _ => bail!("{path:?}: a figure is saved as .png or .svg; end the name with one of them"),
        };
        files::save(path, &mut |file| file.write_all(&bytes))
    }

    pub(super) fn content(&self, description: &str) -> Content {
        Content::png(&render::png(&[self.drawing().bitmap().halved()]), description)
    }

    pub(super) fn drawing(&self) -> Drawing<'_> {
        Drawing { size: [self.width, self.height], marks: &self.marks }
    }

    pub(super) fn blank(width: f32, height: f32) -> Self {
        Self { width, height, ..Self::default() }
    }

    /// Lays another figure over this one, which grows to hold it.
    pub(super) fn with(mut self, other: Self, [left, top]: Point) -> Self {
        (self.width, self.height) = (self.width.max(left + other.width), self.height.max(top + other.height));
        self.marks.extend(other.marks.into_iter().map(|([x, y], mark)| ([left + x, top + y], mark)));
        Self { title: if self.title.is_empty() { other.title } else { self.title }, ..self }
    }

    /// Figures in rows of `columns`, each in a cell the size of the largest.
    pub(super) fn grid(cells: Vec<Self>, columns: usize, gap: f32) -> Self {
        let [width, height] =
            cells.iter().fold([0.0_f32; 2], |[width, height], cell| [width.max(cell.width), height.max(cell.height)]);
        let place = |index: usize| {
            [(index % columns) as f32 * (width + gap).round(), (index / columns) as f32 * (height + gap).round()]
        };
        cells.into_iter().enumerate().fold(Self::default(), |grid, (index, cell)| grid.with(cell, place(index)))
    }

    pub(super) fn under(self, text: &str, style: Text) -> Self {
        let heading = self.paragraph(text, style);
        let top = heading.height + 6.0;
        heading.with(self, [0.0, top])
    }

    pub(super) fn noted(self, note: &str) -> Self {
        let (note, top) = (self.paragraph(note, NOTE), self.height + 8.0);
        if note.marks.is_empty() { self } else { self.with(note, [0.0, top]) }
    }

    pub(super) fn text(&mut self, place: Point, text: impl fmt::Display, style: Text) {
        self.marks.push((place, Mark::Text(plain(&text.to_string()), style)));
    }

    pub(super) fn rectangle(&mut self, corner: Point, size: Point, colour: Colour) {
        self.marks.push((corner, Mark::Rectangle(size, colour)));
    }

    pub(super) fn outline(&mut self, [x, y]: Point, [width, height]: Point, colour: Colour) {
        for (corner, size) in [
            ([x, y], [width, 2.0]),
            ([x, y], [2.0, height]),
            ([x, y + height - 2.0], [width, 2.0]),
            ([x + width - 2.0, y], [2.0, height]),
        ] {
            self.rectangle(corner, size, colour);
        }
    }

    fn paragraph(&self, text: &str, style: Text) -> Self {
        let (mut paragraph, spacing) = (Self::default(), (style.size * 1.4).round());
        for line in style.wrap(&plain(text), self.width.max(260.0)) {
            paragraph.width = paragraph.width.max(style.width(&line).ceil());
            paragraph.text([0.0, paragraph.height + spacing / 2.0], line, style);
            paragraph.height += spacing;
        }
        paragraph
    }
}

impl fmt::Debug for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Figure({})", without_markers(&self.title))
    }
}
