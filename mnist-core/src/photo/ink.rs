//! Tells ink from paper, whatever their shades and the lighting.

use super::filter::{centrality, closed, quantile, smoothed, stroke_width};
use super::rules;
use super::stroke::{self, Stroke, most_prominent};
use crate::data::resize;
use ndarray::{Array2, Zip, s};

/// Below this share of the paper's brightness, a mark cannot be told from JPEG's ripples.
const FAINTEST: f32 = 0.01;

/// A mark fainter than this counts only if it is narrow. Otherwise it is uneven light.
const FAINT: f32 = 0.1;
/// Shares of the darkest ink: what may still be a stroke, and what surely is.
const PALE: f32 = 0.25;
const DARK: f32 = 0.6;

struct Marks {
    /// With the darkest near 1.
    ink: Array2<f32>,
    /// The level that is only grain, on that scale.
    noise: f32,
    /// How much darker than the paper the darkest is.
    depth: f32,
}

/// How much ink each pixel has, with the darkest near 1, and the strokes that it forms.
pub(super) fn find(picture: &Array2<f32>) -> Option<(Array2<f32>, Vec<Stroke>)> {
    let picture = smoothed(picture);
    // Light ink becomes dark ink on paper that is at least mid-grey.
    let picture = if ink_is_dark(&picture) { picture } else { 1.0 - picture / 2.0 };
    // First allow for the thickest pen there could be. Then, knowing the pen, leave out broader marks: shadows.
    let (height, width) = picture.dim();
    let widest = (height.min(width) / 4).max(height.max(width) / 8).max(1);
    let mut first = narrower_than(&picture, widest)?;
    if first.depth < FAINT {
        first = narrower_than(&picture, widest.div_ceil(3)).filter(|narrow| narrow.depth > 0.55 * first.depth)?;
    }
    let cores = stroke::find(&first.ink, DARK);
    let pen =
        most_prominent(&cores, picture.dim()).map_or(f32::MAX, |core| stroke_width(&cores[core].cut_from(&first.ink)));
    let radius = (2.5 * pen + 3.0) as usize;
    let Marks { ink, noise, depth } =
        (radius < widest).then(|| narrower_than(&picture, radius)).flatten().unwrap_or(first);

    let strokes = stroke::find(&ink, noise.max(PALE));
    // A paler mark that joins the writing and runs off the picture is a narrow shadow, such as the pen's.
    let shadow = strokes[most_prominent(&strokes, ink.dim())?].ink_at_edge(&ink);
    let strokes = if (PALE..0.7).contains(&shadow) { stroke::find(&ink, shadow + 0.08) } else { strokes };
    // If it is all faint and runs off the picture, it is only the rim of a shadow.
    (depth >= FAINT || shadow < 0.7).then_some((ink, strokes))
}

/// Ink is the few pixels far from the typical shade around them, so it decides the sign of the third moment.
fn ink_is_dark(picture: &Array2<f32>) -> bool {
    const SIDE: usize = 16;
    let small = resize(picture.view(), (SIDE, SIDE));
    // The largest window centred on the place: its median follows the edge of a shadow or a table exactly.
    let around = |place: usize| (2 * place).saturating_sub(SIDE - 1)..SIDE.min(2 * place + 1);
    let typical = |(y, x)| {
        quantile(around(y).flat_map(|y| around(x).map(move |x| (y, x))).map(|place| small[place]).collect(), 0.5)
    };
    let paper = resize(Array2::from_shape_fn((SIDE, SIDE), typical).view(), picture.dim());
    let moment = |sum, place, pixel: &f32, paper: &f32| {
        sum + f64::from((pixel - paper).powi(3) * centrality(place, picture.dim()).powi(2))
    };
    Zip::indexed(picture).and(&paper).fold(0.0, moment) <= 0.0
}

/// The marks that a square of this radius does not fit into.
fn narrower_than(picture: &Array2<f32>, radius: usize) -> Option<Marks> {
    let mut ink = closed(picture, radius);
    // A shadow dims ink and paper alike, so the ratio counts.
    Zip::from(&mut ink).and(picture).for_each(|paper, pixel| *paper = (*paper - pixel) / paper.max(0.1));
    let sample: Vec<_> = ink.iter().step_by(ink.len() / 20_000 + 1).copied().collect();
    // The paper's grain is measured low in the range, which ink does not reach even in a tight crop.
    let (low, middle) = (quantile(sample.clone(), 0.05), quantile(sample, 0.35));
    let grain = (middle - low) / 1.26;
    let floor = middle + 0.39 * grain;
    ink.mapv_inplace(|ink| (ink - floor).max(0.0));
    let noise = (6.0 * grain).max(FAINTEST);
    let darkest = |ink: &Array2<f32>| {
        // At the very edge there may be something darker than the pen.
        let [down, across] = [ink.nrows(), ink.ncols()].map(|length| length / 12..length - length / 12);
        let marks: Vec<_> = ink.slice(s![down, across]).iter().copied().filter(|&ink| ink > noise / 2.0).collect();
        let few = (ink.len().isqrt() / 8).min(marks.len() / 4);
        let share = 1.0 - few as f64 / marks.len().max(1) as f64;
        // A lone speck is darker than the ripples that JPEG leaves around it.
        let least = 0.2 * quantile(marks.clone(), 1.0);
        Some(quantile(marks, share).max(least)).filter(|&darkest| darkest > noise)
    };
    let faint = (0.2 * darkest(&ink)?).max(noise / 2.0);
    rules::erase(&mut ink, faint);
    let darkest = darkest(&ink).filter(|&darkest| darkest > 1.5 * faint)?;
    ink.mapv_inplace(|ink| (ink / darkest).min(1.2));
    Some(Marks { ink, noise: 0.6 * noise / darkest, depth: darkest })
}
