//! One digit, or two? Whichever reading looks more like MNIST's digits.

use super::fit::like_mnist;
use super::stroke::Stroke;
use crate::data::examples::{Examples, Nearest};
use ndarray::Array2;
use std::sync::LazyLock;

static EXAMPLES: LazyLock<Examples> = LazyLock::new(|| Examples::new(2000));

/// Cuts lean as writing does: this far across for each pixel up.
const SLANTS: [f32; 4] = [-0.15, 0.05, 0.25, 0.45];
/// How many of the thinnest places are tried.
const CUTS: usize = 6;

#[derive(Clone, Copy)]
struct Cut {
    slant: f32,
    /// How far across the mark it is, at half its height.
    place: usize,
    /// How many pixels of ink it goes through.
    crossed: usize,
}

pub(super) fn nearest(stroke: &Stroke, ink: &Array2<f32>) -> Nearest {
    EXAMPLES.nearest(like_mnist(&stroke.cut_from(ink)).pixels.view())
}

/// How much more like a digit the worse of two parts is than both together.
pub(super) fn gain_apart(parts: [&Stroke; 2], ink: &Array2<f32>) -> f32 {
    let whole = Stroke::new([&parts[0].pixels[..], &parts[1].pixels].concat(), ink);
    nearest(parts[0], ink).likeness.min(nearest(parts[1], ink).likeness) - nearest(&whole, ink).likeness
}

/// The digits that a mark is made of, from the left. A cut must gain more than `caution`.
pub(super) fn split(mut mark: Stroke, ink: &Array2<f32>, caution: f32) -> Vec<Stroke> {
    let mut digits = Vec::new();
    while let Some([left, right]) = best_cut(&mark, ink, caution) {
        digits.push(left);
        mark = right;
    }
    digits.push(mark);
    digits
}

fn best_cut(mark: &Stroke, ink: &Array2<f32>, caution: f32) -> Option<[Stroke; 2]> {
    let (height, shape) = (mark.height(), mark.width() / mark.height());
    if shape < 0.8 || mark.length() < 2.5 * height {
        return None;
    }
    let whole = Some(nearest(mark, ink).likeness).filter(|&likeness| likeness < 0.88)?;
    let cuts = thin_places(mark).into_iter().filter_map(|cut| {
        let parts: (Vec<_>, Vec<_>) = mark.pixels.iter().partition(|&&pixel| along(mark, cut.slant, pixel) < cut.place);
        let parts = [parts.0, parts.1].map(|pixels| (!pixels.is_empty()).then(|| Stroke::new(pixels, ink)));
        let [Some(left), Some(right)] = parts else { return None };
        (left.height().min(right.height()) > 0.6 * height).then_some((cut, [left, right]))
    });
    // The weights in this function were fitted to single and touching digits from MNIST's training set.
    let judged = |(cut, parts): (Cut, [Stroke; 2])| {
        let left = nearest(&parts[0], ink).likeness;
        // What is still too wide for a digit will be cut again.
        let right = if parts[1].width() > 1.4 * height { left } else { nearest(&parts[1], ink).likeness };
        (0.65 * left.min(right) - 0.036 * cut.crossed as f32 / mark.pen(), parts)
    };
    let (for_cut, parts) = cuts.take(CUTS).map(judged).max_by(|a, b| a.0.total_cmp(&b.0))?;
    let for_whole = whole - 0.01 + 0.16 * shape - 0.17 * mark.length() / height;
    (for_cut > for_whole + caution).then_some(parts)
}

/// How far across the mark a pixel is, once this slant is undone.
fn along(mark: &Stroke, slant: f32, (y, x): (usize, usize)) -> usize {
    ((x - mark.bounds[1]) as f32 + slant * ((y - mark.bounds[0]) as f32 - mark.height() / 2.0)) as usize
}

/// Where the first digit could end. The cuts that cross the least ink come first.
fn thin_places(mark: &Stroke) -> Vec<Cut> {
    let (height, mut cuts) = (mark.height(), Vec::new());
    for slant in SLANTS {
        let mut crossed = vec![0; (mark.width() + height) as usize];
        mark.pixels.iter().for_each(|&pixel| crossed[along(mark, slant, pixel)] += 1);
        let range = (0.15 * height) as usize..(mark.width() - 0.15 * height).min(1.3 * height) as usize;
        let all: Vec<_> = range.map(|place| Cut { slant, place, crossed: crossed[place] }).collect();
        cuts.extend(
            all.chunks((height / 6.0).ceil() as usize).filter_map(|near| near.iter().min_by_key(|cut| cut.crossed)),
        );
    }
    cuts.retain(|cut: &Cut| cut.crossed as f32 <= 4.0 * mark.pen());
    cuts.sort_by_key(|cut| cut.crossed);
    let mut chosen: Vec<Cut> = Vec::new();
    for cut in cuts {
        if chosen.iter().all(|other| other.place.abs_diff(cut.place) as f32 > height / 10.0) {
            chosen.push(cut);
        }
    }
    chosen
}
