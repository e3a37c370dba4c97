//! Whether an array has an image in each row, in each column, or is one image.

use super::options::ask;
use super::{ImagesIn, Loader};
use crate::Result;
use crate::data::array::Array;
use crate::data::looks::smoothness;
use crate::error::{bail, ensure};

/// Neighbouring pixels of real images are at least this alike, and by this much more than in a wrong reading.
const SMOOTH: f32 = 0.35;
const MARGIN: f32 = 0.25;
/// The side of the smallest image that is looked for in columns.
const LEAST_SIDE: usize = 6;

type Size = (usize, usize);

/// One way to see images in an array.
struct Reading {
    count: usize,
    size: Size,
    /// Whether the images use up the array, with no column left for a label.
    is_exact: bool,
    /// How far apart two images, and two pixels of one, are stored.
    strides: (usize, usize),
}

/// Leaves the images along the first axis, and returns where they were.
pub(super) fn turn_to_rows(images: &mut Array, loader: &Loader, label_counts: &[usize]) -> Result<ImagesIn> {
    images.squeeze(3);
    if images.texts.is_empty()
        && matches!(images.shape[..], [_, 1, _] | [_, _, 1])
        && images.shape[0] != images.shape[1]
    {
        images.squeeze(2);
    }
    ensure!(
        images.shape.len() <= 3,
        "{images} is no stack of grey images; if they are in colour, average the channels first"
    );
    if is_one_image(images, loader) {
        images.shape.insert(0, 1);
        images.lines.clear();
        return Ok(ImagesIn::Rows);
    }
    let images_in = loader.images_in.map_or_else(|| infer(images, loader.image_size, label_counts), Ok)?;
    if images_in == ImagesIn::Columns {
        ensure!(images.texts.is_empty(), "{images} has a column of text, so its images are not in columns");
        images.rotate_axes();
    }
    if let ([count, height, width], Some((wanted_height, wanted_width))) = (&images.shape[..], loader.image_size) {
        if wanted_height.checked_mul(wanted_width) != Some(height * width) {
            bail!("the images of {images} are {height}×{width}, not {wanted_height}×{wanted_width}");
        }
        images.shape = vec![*count, wanted_height, wanted_width];
    }
    Ok(images_in)
}

fn infer(images: &Array, size: Option<Size>, label_counts: &[usize]) -> Result<ImagesIn> {
    let [rows, columns] = readings(images, size);
    let is_stack = images.shape.len() == 3;
    let settled_by = |holds: &dyn Fn(&Reading) -> bool| match (holds(&rows), holds(&columns)) {
        (true, false) => Some(ImagesIn::Rows),
        (false, true) => Some(ImagesIn::Columns),
        _ => None,
    };
    let could_be_columns = images.texts.is_empty() && columns.is_exact;
    let by_labels = settled_by(&|reading| label_counts.contains(&reading.count)).filter(|_| could_be_columns);
    let by_size = settled_by(&|reading| reading.is_exact)
        .filter(|&found| size.is_some() && (is_stack || found == ImagesIn::Rows));
    if let Some(found) = by_size.or(by_labels) {
        return Ok(found);
    }
    let is_square_stack = is_stack && rows.size.0 == rows.size.1 && columns.size.0 != columns.size.1;
    if !images.texts.is_empty() || is_square_stack || columns.size.0.min(columns.size.1) < LEAST_SIDE {
        return Ok(ImagesIn::Rows);
    }
    let (by_rows, by_columns) = (rows.smoothness(images), columns.smoothness(images));
    if is_clearly_smoother(by_columns, by_rows) {
        return Ok(ImagesIn::Columns);
    }
    let is_open = rows.is_exact && could_be_columns && images.header.is_empty();
    if is_open && !is_clearly_smoother(by_rows, by_columns) {
        ask!(
            ["images_in(ImagesIn::Rows)", "images_in(ImagesIn::Columns)"],
            "{images} could hold {rows} in rows, or {columns} in columns;"
        );
    }
    Ok(ImagesIn::Rows)
}

/// By rows, and by columns.
fn readings(images: &Array, wanted: Option<Size>) -> [Reading; 2] {
    let (first, last, all) = (images.shape[0], images.shape[images.shape.len() - 1], images.numbers.len());
    let reading = |count: usize, own_size: Option<Size>, strides| {
        let size = own_size.or(wanted).unwrap_or(((all / count).isqrt(), (all / count).isqrt()));
        let is_exact = size.0.checked_mul(size.1) == Some(all / count) && wanted.is_none_or(|wanted| wanted == size);
        Reading { count, size, is_exact, strides }
    };
    let stack = <[usize; 3]>::try_from(&images.shape[..]).ok();
    [
        reading(first, stack.map(|[_, height, width]| (height, width)), (all / first, 1)),
        reading(last, stack.map(|[height, width, _]| (height, width)), (1, last)),
    ]
}

/// A square table whose rows are no images is one image, as a spreadsheet would show it.
fn is_one_image(images: &Array, loader: &Loader) -> bool {
    let [height, width] = images.shape[..] else { return false };
    if !images.texts.is_empty() || height == 1 || loader.images_in.is_some() || loader.label_column.is_some() {
        return false;
    }
    if loader.image_size.is_some() || height != width {
        return loader.image_size == Some((height, width));
    }
    let whole = Reading { count: 1, size: (height, width), is_exact: true, strides: (0, 1) };
    let [rows, columns] = readings(images, None).map(|reading| reading.smoothness(images));
    let is_smoother = is_clearly_smoother(whole.smoothness(images), rows.max(columns));
    is_smoother || (width - width.isqrt().pow(2) > 1 && rows < SMOOTH)
}

fn is_clearly_smoother(one: f32, other: f32) -> bool {
    one > SMOOTH && one > other + MARGIN
}

impl Reading {
    fn smoothness(&self, images: &Array) -> f32 {
        if self.size.0.saturating_mul(self.size.1) > images.numbers.len() / self.count {
            return 0.0;
        }
        smoothness(self.count, self.size, &|image, pixel| {
            images.numbers.get(image * self.strides.0 + pixel * self.strides.1)
        })
    }
}

impl std::fmt::Display for Reading {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} images of {}×{}", self.count, self.size.0, self.size.1)
    }
}
