//! Digits and data sets.

use super::figure::Figure;
use super::mark::Mark;
use super::style::{Colour, INK, inked, on, signed};
use super::text::{CENTRED, RIGHT, Text, left_out};
use crate::data::names::class_name;
use crate::data::{Dataset, Digit, resize};
use ndarray::{ArrayRef, ArrayView2, Dimension};

/// The side of a digit alone, and in a gallery.
pub(super) const LARGE: f32 = 224.0;
pub(super) const SMALL: f32 = 56.0;
pub(super) const COLUMNS: usize = 12;
pub(super) const MOST_IN_GALLERY: usize = 120;
const MOST_CLASSES: usize = 64;

impl Figure {
    /// Any array as an image. With negative values it is blue above zero and red below.
    ///
    /// A vector is one broad row, and a stack of matrices is laid out one below the other.
    pub fn matrix<D: Dimension>(values: &ArrayRef<f32, D>) -> Self {
        let columns = values.shape().last().copied().unwrap_or(1);
        Self::of_matrix(values.to_shape((values.len() / columns.max(1), columns)).expect("whole rows").view())
    }

    fn of_matrix(values: ArrayView2<'_, f32>) -> Self {
        const THINNEST: f32 = 28.0;
        let is_thin = values.nrows().max(values.ncols()) > 8 * values.nrows().min(values.ncols());
        let side = if is_thin && values.ncols() > values.nrows() { 3.0 * LARGE } else { LARGE };
        let mut figure = if values.iter().any(|&value| value < 0.0) {
            Self::signed_image(values, side)
        } else {
            let most = values.fold(1.0, |most: f32, &value| most.max(value));
            Self::image(values, side, &|value| inked(value / most))
        };
        (figure.width, figure.height) = (figure.width.max(THINNEST), figure.height.max(THINNEST));
        if let Some((_, Mark::Image(size, _))) = figure.marks.first_mut() {
            *size = [figure.width, figure.height];
        }
        figure
    }

    /// An image about `side` long, with its pixels of one size where they fit.
    pub(super) fn image(values: ArrayView2<'_, f32>, side: f32, colour: &dyn Fn(f32) -> Colour) -> Self {
        if values.is_empty() {
            return Self::blank(side, side);
        }
        let scale = side / values.nrows().max(values.ncols()) as f32;
        let scale = if scale >= 1.0 { scale.round() } else { scale };
        let [height, width] = [values.nrows(), values.ncols()].map(|length| (length as f32 * scale).round().max(1.0));
        let shrunk = (scale < 1.0).then(|| resize(values, (2 * height as usize, 2 * width as usize)));
        let mut figure = Self::blank(width, height);
        let colours = shrunk.as_ref().map_or(values.view(), |shrunk| shrunk.view()).mapv(colour);
        figure.marks.push(([0.0; 2], Mark::Image([width, height], colours)));
        figure
    }

    pub(super) fn signed_image(values: ArrayView2<'_, f32>, side: f32) -> Self {
        let most = values.fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()));
        Self::image(values, side, &|value| signed(1.25 * value / most))
    }

    /// A caption wider than the figure widens it.
    pub(super) fn captioned(self, caption: impl std::fmt::Display, style: Text) -> Self {
        let width = self.width.max(style.width(&caption.to_string()).ceil() + 4.0);
        let left = ((width - self.width) / 2.0).floor();
        let mut figure = Self::blank(width, self.height + 20.0).with(self, [left, 0.0]);
        figure.text([width / 2.0, figure.height - 10.0], caption, style);
        figure
    }

    /// Tiles in rows as wide as `columns` small digits, each in the middle of its place.
    pub(super) fn tiled(tiles: Vec<Self>, columns: usize) -> Self {
        let widest = tiles.iter().fold(SMALL, |widest, tile| tile.width.max(widest));
        let centred = |tile: Self| {
            let left = ((widest - tile.width) / 2.0).floor();
            Self::blank(widest, 0.0).with(tile, [left, 0.0])
        };
        let fitting = (columns as f32 * (SMALL + 4.0) / (widest + 4.0)).round().max(1.0);
        Self::grid(tiles.into_iter().map(centred).collect(), fitting as usize, 4.0)
    }
}

/// A class's name, cut short enough for a caption.
pub(super) fn caption_of(names: &[String], label: impl Into<usize>) -> String {
    let name = class_name(names, label.into());
    if name.chars().count() > 14 { format!("{name:.13}…") } else { name }
}

impl Digit {
    /// The digit, enlarged, with its label.
    pub fn figure(&self) -> Figure {
        self.image(LARGE).titled(&self.title())
    }

    /// Every pixel's value from 0 to 255, on its shade.
    pub fn pixel_grid(&self) -> Figure {
        const CELL: f32 = 24.0;
        let cells = self.pixels.nrows().max(self.pixels.ncols());
        if cells > 64 {
            return self.figure().noted("Too many pixels to print their values.");
        }
        let mut figure = self.image(CELL * cells as f32);
        for ((y, x), &pixel) in self.pixels.indexed_iter() {
            let colour = if pixel == 0.0 { inked(0.3) } else { on(inked(pixel)) };
            figure.text(
                [x, y].map(|place| (place as f32 + 0.5) * CELL),
                (pixel * 255.0).round(),
                Text { size: 10.0, colour, ..CENTRED },
            );
        }
        figure.titled(&self.title())
    }

    pub(super) fn image(&self, side: f32) -> Figure {
        Figure::image(self.pixels.view(), side, &inked)
    }

    fn title(&self) -> String {
        self.label.map_or("No label".into(), |label| format!("Label {label}"))
    }
}

impl Dataset {
    /// What the data set holds, and a few of its digits.
    pub fn figure(&self) -> Figure {
        let count = self.len().min(COLUMNS);
        self.tiles(&mut (0..count).map(|k| k * self.len() / count)).under(&self.to_string(), super::text::HEADING)
    }

    /// The first 120 digits with their labels.
    pub fn gallery(&self) -> Figure {
        let count = self.len().min(MOST_IN_GALLERY);
        self.tiles(&mut (0..count)).noted(&left_out(count, self.len()))
    }

    /// One row of digits per class.
    pub fn by_class(&self) -> Figure {
        let Some(labels) = self.labels() else {
            return self.gallery().noted("These images have no labels to group by.");
        };
        let (mut figure, classes) = (Figure::default(), self.classes_present());
        let style = Text { bold: true, ..RIGHT.coloured(INK) };
        let left =
            classes.iter().map(|&class| style.width(&caption_of(self.names(), class))).fold(22.0, f32::max).ceil()
                + 8.0;
        for &class in classes.iter().take(MOST_CLASSES) {
            let members = || (0..labels.len()).filter(|&index| labels[index] == class);
            let row = Figure::grid(members().take(COLUMNS - 1).map(|index| self.tile(index)).collect(), COLUMNS, 3.0);
            let (top, middle, right) =
                (figure.height + figure.height.min(3.0), row.height / 2.0, row.width + left + 8.0);
            figure = figure.with(row, [left, top]);
            figure.text([left - 8.0, top + middle], caption_of(self.names(), class), style);
            figure.text([right, top + middle], format_args!("of {}", members().count()), super::text::NOTE);
            figure.width = figure.width.max(right + 60.0);
        }
        figure.noted(&left_out(classes.len().min(MOST_CLASSES), classes.len()))
    }

    /// A bar for each class, as long as it has images.
    pub fn show_counts(&self) -> Figure {
        let counts = self.class_counts();
        let bar = |class: u8| (caption_of(self.names(), class), counts[usize::from(class)] as f64);
        Figure::bars("Images in each class", &self.classes_present().into_iter().map(bar).collect::<Vec<_>>())
    }

    pub(super) fn tile(&self, index: usize) -> Figure {
        self.digit(index).map(|digit| digit.image(SMALL)).unwrap_or_default()
    }

    fn tiles(&self, indices: &mut dyn Iterator<Item = usize>) -> Figure {
        let tile = |index| match self.labels() {
            Some(labels) => self.tile(index).captioned(caption_of(self.names(), labels[index]), CENTRED),
            None => self.tile(index),
        };
        Figure::tiled(indices.map(tile).collect(), COLUMNS)
    }
}
