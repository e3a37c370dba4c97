//! Decides which strokes form a digit.

use super::stroke::{Stroke, most_prominent, union};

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

/// Every digit, row by row from the top, each row from the left.
pub(super) fn rows_of_digits(mut strokes: Vec<Stroke>, picture: (usize, usize)) -> Option<Vec<Vec<Stroke>>> {
    if strokes.iter().any(|stroke| !stroke.hugs_edge(picture) && is_writing(stroke, picture)) {
        strokes.retain(|stroke| {
            !stroke.hugs_edge(picture)
                || (stroke.size() < picture.0.min(picture.1) as f32 / 4.0 && is_writing(stroke, picture))
        });
    }
    let tall = typical_height(strokes.iter().filter(|stroke| is_writing(stroke, picture)))?;
    strokes.retain(|stroke| (0.1 * tall..3.0 * tall).contains(&stroke.size()));

    // Heaviest first, so that each piece finds its digit there already.
    let mut digits: Vec<Stroke> = Vec::new();
    for stroke in strokes {
        let gaps =
            digits.iter().enumerate().filter_map(|(index, digit)| Some((index, joining_gap(digit, &stroke, tall)?)));
        match gaps.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, _)) => digits[index].absorb(stroke),
            None => digits.push(stroke),
        }
    }
    digits.retain(|digit| digit.height() > 0.4 * tall);
    digits.sort_by_key(|digit| digit.bounds[1]);

    // Each digit follows the row's last one, so a row may slope.
    let mut rows: Vec<Vec<Stroke>> = Vec::new();
    for digit in digits {
        let share = |last: &Stroke| last.overlap(&digit, 0) / last.height().min(digit.height());
        let shares = rows.iter().enumerate().map(|(index, row)| (index, share(&row[row.len() - 1])));
        match shares.filter(|&(_, share)| share > 0.2).max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, _)) => rows[index].push(digit),
            None => rows.push(vec![digit]),
        }
    }
    rows.sort_by_key(|row| row[0].bounds[0] + row[0].bounds[2]);
    (!rows.is_empty()).then_some(rows)
}

/// The gap to a digit that this stroke could be a part of: as a small piece nearby, or one above, below or within it.
fn joining_gap(digit: &Stroke, stroke: &Stroke, tall: f32) -> Option<f32> {
    let [top, left, bottom, right] = union(digit.bounds, stroke.bounds);
    let stays_digit_sized = (bottom - top) as f32 <= 1.3 * tall.max(digit.height())
        && (right - left) as f32 <= 1.4 * tall.max(digit.width());
    let is_piece = stroke.height().min(digit.height()) < 0.55 * tall;
    let is_stacked = digit.overlap(stroke, 1) > 0.5 * digit.width().min(stroke.width());
    let reach = if is_piece || is_stacked { 0.35 } else { 0.05 };
    if stays_digit_sized { digit.gap(stroke, reach * tall) } else { None }
}

/// The median by ink, which specks do not move.
fn typical_height<'a>(strokes: impl Iterator<Item = &'a Stroke>) -> Option<f32> {
    let mut strokes: Vec<_> = strokes.collect();
    strokes.sort_by(|a, b| a.height().total_cmp(&b.height()));
    let mut left = strokes.iter().map(|stroke| stroke.mass).sum::<f32>() / 2.0;
    let passes_half = |stroke: &&Stroke| {
        left -= stroke.mass;
        left <= 0.0
    };
    strokes.into_iter().find(passes_half).map(Stroke::height)
}

/// Not a speck: large enough to read, and no filled dot unless it fills the picture.
fn is_writing(stroke: &Stroke, (height, width): (usize, usize)) -> bool {
    let is_dot = stroke.mass > 0.45 * stroke.size().powi(2) && stroke.size() < 0.4 * height.min(width) as f32;
    stroke.height() >= 10.0 && !is_dot
}
