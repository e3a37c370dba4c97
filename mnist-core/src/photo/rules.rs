//! Erases the lines of ruled and squared paper: thin, straight, and running from edge to edge.

use super::filter::quantile;
use ndarray::{Array2, ArrayViewMut2, s};

/// About 14°.
const STEEPEST: f32 = 0.25;
/// A line is looked for at this many places along its length.
const STATIONS: usize = 64;

pub(super) fn erase(ink: &mut Array2<f32>, faint: f32) {
    erase_across(ink.view_mut(), faint);
    erase_across(ink.view_mut().reversed_axes(), faint);
}

fn erase_across(mut ink: ArrayViewMut2<'_, f32>, faint: f32) {
    let (height, width) = ink.dim();
    // A photographed line bends a little.
    let (slack, thickest) = (width / 250 + 1, width.min(height) / 20);
    let stations: Vec<_> = (0..STATIONS).map(|station| (2 * station + 1) * width / (2 * STATIONS)).collect();
    let near = |y: usize| y.saturating_sub(slack)..height.min(y + slack + 1);
    let is_marked =
        Array2::from_shape_fn((height, STATIONS), |(y, station)| near(y).any(|y| ink[[y, stations[station]]] > faint));
    let row_at = |left: usize, rise: isize, x: usize| {
        left.checked_add_signed(rise * x as isize / width as isize).filter(|&y| y < height)
    };

    let (mut lines, most_rise) = (Vec::new(), (STEEPEST * width as f32) as isize);
    for left in 0..height {
        let misses = |rise: isize| {
            let is_missed =
                |&station: &usize| !row_at(left, rise, stations[station]).is_some_and(|y| is_marked[[y, station]]);
            // Even a tall, straight 1 stops short of an edge.
            let reaches_edges = [[0, 1], [STATIONS - 2, STATIONS - 1]].iter().all(|end| !end.iter().all(is_missed));
            if reaches_edges { (0..STATIONS).filter(is_missed).take(STATIONS / 5).count() } else { STATIONS }
        };
        let best = (-most_rise..=most_rise).step_by(slack).map(|rise| (misses(rise), rise.abs(), rise)).min();
        lines.extend(best.filter(|best| best.0 < STATIONS / 5).map(|best| (left, best.2)));
    }

    let before = ink.to_owned();
    for (left, rise) in lines {
        // How far the mark under the line reaches up and down, and how dark it is.
        let crossing = |x: usize| {
            let y = near(row_at(left, rise, x)?).max_by(|&a, &b| before[[a, x]].total_cmp(&before[[b, x]]))?;
            let is_ink = |&y: &usize| before[[y, x]] > faint;
            let rows = y - (0..y).rev().take(2 * thickest).take_while(is_ink).count()
                ..y + (y..height).take(2 * thickest).take_while(is_ink).count();
            Some((x, rows, before[[y, x]]))
        };
        let crossings: Vec<_> = (0..width).filter_map(crossing).collect();
        let thickness = quantile(crossings.iter().map(|crossing| crossing.1.len() as f32).collect(), 0.5);
        let darkness = quantile(crossings.iter().map(|crossing| crossing.2).collect(), 0.5);
        // Where the mark is thicker or darker than the line, a stroke crosses it.
        for (x, rows, own) in crossings.into_iter().filter(|_| thickness <= thickest as f32) {
            if rows.len() as f32 <= 1.5 * thickness + 2.0 && own < 1.6 * darkness {
                ink.slice_mut(s![rows, x]).fill(0.0);
            }
        }
    }
}
