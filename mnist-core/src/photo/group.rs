//! Decides which strokes form a digit, and in which order the digits are read.

use super::filter::quantile;
use super::hand::{Hand, is_writing};
use super::stroke::{Stroke, most_prominent, union};
use super::touching::{self, gain_apart};
use ndarray::Array2;

/// The most prominent stroke, with those that belong to it.
pub(super) fn main_digit(mut strokes: Vec<Stroke>, picture: (usize, usize)) -> Option<Stroke> {
    let mut digit = strokes.remove(most_prominent(&strokes, picture)?);
    let fills_picture = digit.size() > 0.7 * picture.0.max(picture.1) as f32;
    strokes.retain(|stroke| fills_picture || !stroke.hugs_edge(picture));
    strokes.truncate(200);
    // A heavy piece may lie further off than a light one, which could be a speck.
    let reach = |digit: &Stroke, stroke: &Stroke| digit.size() * (0.08 + 2.5 * stroke.mass / digit.mass).min(0.5);
    while let Some(piece) = strokes.iter().position(|stroke| digit.gap(stroke, reach(&digit, stroke)).is_some()) {
        digit.absorb(strokes.remove(piece));
    }
    is_writing(&digit, picture).then_some(digit)
}

/// The digits, and the other marks that are large enough to notice. `caution` counts against cutting a mark in two.
pub(super) fn digits(mut strokes: Vec<Stroke>, ink: &Array2<f32>, hand: Hand, caution: f32) -> [Vec<Stroke>; 2] {
    let tall = hand.tall;
    strokes.retain(|stroke| stroke.size() > 0.1 * tall);
    let (mut others, strokes): (Vec<_>, Vec<_>) = strokes.into_iter().partition(|mark| hand.disowns(mark, ink.dim()));

    // Heaviest first, so that each piece finds its digit there already.
    let mut marks: Vec<Stroke> = Vec::new();
    for stroke in strokes {
        let gaps =
            marks.iter().enumerate().filter_map(|(index, mark)| Some((index, joining_gap(mark, &stroke, tall, ink)?)));
        match gaps.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, _)) => marks[index].absorb(stroke),
            None => marks.push(stroke),
        }
    }
    let is_digit = |mark: &Stroke| {
        let is_clearly_one = || {
            let nearest = touching::nearest(mark, ink);
            // Any scratch looks like a 1.
            nearest.label != 1 && nearest.likeness > 0.88
        };
        match mark.height() / tall {
            _ if !is_writing(mark, ink.dim()) => false,
            0.45..2.5 => true,
            0.3.. => is_clearly_one(),
            _ => false,
        }
    };
    let (digits, rest): (Vec<_>, Vec<_>) = marks.into_iter().partition(is_digit);
    others.extend(rest);
    others.retain(|mark| mark.height() > 0.25 * tall);
    // Someone who leaves wide gaps seldom lets two digits touch.
    let rows = in_rows(digits);
    let gaps = rows.iter().flat_map(|row| row.array_windows().map(|[left, right]| -left.overlap(right, 1) / tall));
    let caution = caution + 0.12 * (quantile(gaps.collect(), 0.5) - 0.5).clamp(0.0, 0.5);
    [rows.into_iter().flatten().flat_map(|mark| touching::split(mark, ink, caution)).collect(), others]
}

/// How many digits there are beyond doubt, in a picture that is meant to have one.
pub(super) fn count_clear_digits(strokes: &[Stroke], ink: &Array2<f32>, hand: Hand) -> usize {
    const CAUTION: f32 = 0.12;
    let [mut digits, _] = digits(strokes.to_vec(), ink, hand, CAUTION);
    let Some(main) = main_digit(strokes.to_vec(), ink.dim()).filter(|_| digits.len() > 1) else { return 1 };
    let whole = touching::nearest(&main, ink).likeness;
    // Two digits side by side are wider than they are high, unless one is a 1.
    let whole = whole + 0.15 * (1.3 - main.width() / main.height()).clamp(0.0, 0.4);
    digits.retain(|digit| {
        // A part of the main digit must look more like a digit than all of it does.
        let least = if digit.mass < main.mass && digit.overlap(&main, 0).min(digit.overlap(&main, 1)) > 0.0 {
            whole
        } else {
            0.0
        };
        let is_comparable =
            digit.height() > 0.45 * main.height().min(2.0 * hand.tall) && digit.depth > 0.6 * main.depth;
        // The edge of the picture may cut through a neighbour.
        is_comparable && digit.contact(ink.dim()) == 0.0 && touching::nearest(digit, ink).likeness > least.max(0.8)
    });
    digits.len()
}

/// Row by row from the top, each row from the left.
pub(super) fn in_rows(mut digits: Vec<Stroke>) -> Vec<Vec<Stroke>> {
    digits.sort_by_key(|digit| digit.bounds[1] + digit.bounds[3]);
    // Each digit follows the row's last ones, so a row may slope.
    let mut rows: Vec<Vec<Stroke>> = Vec::new();
    for digit in digits {
        let share = |other: &Stroke| other.overlap(&digit, 0) / other.height().min(digit.height());
        let best = |row: &Vec<Stroke>| row.iter().rev().take(2).map(share).fold(0.0, f32::max);
        let shares = rows.iter().map(best).enumerate();
        match shares.filter(|&(_, share)| share > 0.25).max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, _)) => rows[index].push(digit),
            None => rows.push(vec![digit]),
        }
    }
    rows.sort_by_key(|row| row[0].bounds[0] + row[0].bounds[2]);
    rows
}

/// The gap to a digit that this stroke is a part of, if it is.
fn joining_gap(digit: &Stroke, stroke: &Stroke, tall: f32, ink: &Array2<f32>) -> Option<f32> {
    let [top, left, bottom, right] = union(digit.bounds, stroke.bounds);
    let (height, width) = ((bottom - top) as f32, (right - left) as f32);
    if height > 1.35 * tall.max(digit.height())
        || width > (1.4 * tall.max(digit.height())).max(digit.width() + 0.1 * tall)
    {
        return None;
    }
    let gap = digit.gap(stroke, 0.35 * tall.max(digit.height()))?;
    let is_stacked = digit.overlap(stroke, 1) > 0.5 * digit.width().min(stroke.width());
    let could_stand_alone = |mark: &Stroke| {
        let is_upright = mark.height() > 0.7 * mark.width() && !is_stacked;
        mark.height() > 0.6 * height.max(tall) || (mark.height() > 0.3 * tall && is_upright)
    };
    if !could_stand_alone(digit) || !could_stand_alone(stroke) {
        return Some(gap);
    }
    // The two strokes of a 4, or two digits close together?
    let is_near = gap < 0.2 * height && width < 1.3 * height;
    // A low mark that all but touches a digit is more likely its loop.
    let is_loop = stroke.height().min(digit.height()) < 0.75 * height && gap < 0.1 * height;
    (is_near && gain_apart([digit, stroke], ink) < if is_loop { 0.06 } else { -0.02 }).then_some(gap)
}
