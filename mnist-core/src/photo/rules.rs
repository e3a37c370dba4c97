//! Erases ruled lines, by following each from row to row: it is thin, long and nearly straight.

use super::filter::quantile;
use crate::engine::simd::turned;
use ndarray::{Array2, s};
use std::ops::Range;

/// About 19°.
const STEEPEST: f32 = 0.35;
/// A line's direction is taken over this many of its pieces.
const MEMORY: usize = 60;

/// Where a mark crosses a row.
#[derive(Clone)]
struct Piece {
    row: usize,
    columns: Range<usize>,
    ink: f32,
}

struct Line {
    /// Where it runs alone.
    pieces: Vec<Piece>,
    /// Where it is expected in the next row, and how it moves and looks.
    place: f32,
    slope: f32,
    thickness: f32,
    /// In how many rows it was nowhere to be seen: since its last piece, and in all.
    gap: usize,
    blank: usize,
}

/// Erases the lines that cross the picture, or are at least `length` long. Returns whether there were any.
pub(super) fn erase(ink: &mut Array2<f32>, faint: f32, length: f32) -> bool {
    let mut found = false;
    let (upright, level) = (rules(ink, faint, length), rules(&turned(ink), faint, length));
    for (lines, is_level) in [(upright, false), (level, true)] {
        found |= !lines.is_empty();
        for Piece { row, columns, .. } in lines.iter().flat_map(Line::bare_pieces) {
            let columns = columns.start.saturating_sub(1)..(columns.end + 1).min(if is_level {
                ink.nrows()
            } else {
                ink.ncols()
            });
            ink.slice_mut(if is_level { s![columns, *row..=*row] } else { s![*row..=*row, columns] }).fill(0.0);
        }
    }
    found
}

/// The lines that run down the picture.
fn rules(ink: &Array2<f32>, faint: f32, length: f32) -> Vec<Line> {
    let (height, width) = ink.dim();
    let (thickest, longest_gap) = (height.min(width).max(height / 2) / 20, height / 25 + 1);
    let (mut lines, mut rules) = (Vec::<Line>::new(), Vec::new());
    let family_length = 0.35 * height.max(width) as f32;
    let is_long = |line: &Line| line.is_rule(ink.dim(), length.min(family_length));
    for row in 0..height {
        let mut pieces: Vec<_> = pieces_of(ink, row, faint).into_iter().map(|piece| (piece, true)).collect();
        // The oldest choose first.
        lines.iter_mut().for_each(|line| line.follow(&mut pieces));
        let has_ended = |line: &mut Line| {
            let waited = row - line.pieces[line.pieces.len() - 1].row;
            line.gap > longest_gap.min(line.pieces.len() / 2) || waited > 2 * line.pieces.len() + thickest
        };
        rules.extend(lines.extract_if(.., has_ended).filter(is_long));
        let new = pieces.into_iter().filter(|(piece, is_free)| *is_free && piece.columns.len() <= thickest);
        lines.extend(new.map(|(piece, _)| Line::starting_at(piece)));
    }
    rules.extend(lines.into_iter().filter(is_long));
    // No digit has four long, thin lines side by side.
    let is_fine = |line: &Line| line.span() >= family_length.max(40.0 * line.thickness);
    let is_family = rules.iter().filter(|line| is_fine(line)).count() >= 4;
    rules.retain(|line| line.is_rule(ink.dim(), length) || (is_family && is_fine(line)));
    rules
}

fn pieces_of(ink: &Array2<f32>, row: usize, faint: f32) -> Vec<Piece> {
    let (values, mut pieces, mut end) = (ink.row(row).to_slice().expect("standard layout"), Vec::new(), 0);
    while let Some(start) = values[end..].iter().position(|&ink| ink > faint).map(|offset| end + offset) {
        end = start + values[start..].iter().take_while(|&&ink| ink > faint).count();
        pieces.push(Piece { row, columns: start..end, ink: values[start..end].iter().sum() });
    }
    pieces
}

impl Piece {
    fn middle(&self) -> f32 {
        (self.columns.start + self.columns.end) as f32 / 2.0
    }
}

impl Line {
    fn starting_at(piece: Piece) -> Self {
        let (place, thickness) = (piece.middle(), piece.columns.len() as f32);
        Self { pieces: vec![piece], place, slope: 0.0, thickness, gap: 0, blank: 0 }
    }

    /// Takes the piece that goes on from it, if there is one and it is free.
    fn follow(&mut self, pieces: &mut [(Piece, bool)]) {
        self.place += self.slope;
        let slack = 1.0 + 0.05 * self.gap as f32;
        let next = pieces.partition_point(|(piece, _)| (piece.columns.end as f32) < self.place - slack);
        let near = pieces[next..].iter_mut().take_while(|(piece, _)| piece.columns.start as f32 <= self.place + slack);
        let distance = |piece: &Piece| (piece.middle() - self.place).abs();
        let Some((piece, is_free @ true)) = near.min_by(|a, b| distance(&a.0).total_cmp(&distance(&b.0))) else {
            self.gap += 1;
            return;
        };
        // A wider piece is a stroke that crosses the line, or lies on it.
        let width = piece.columns.len() as f32;
        if width > 1.5 * self.thickness + 2.0 {
            return;
        }
        // A stroke that leaves the line gently must not lead it astray.
        let is_astray = width > 1.2 * self.thickness + 1.0 || distance(piece) > self.thickness / 2.0 + slack - 0.5;
        if is_astray && self.pieces.len() > MEMORY / 2 {
            return;
        }
        let earlier = &self.pieces[self.pieces.len().saturating_sub(MEMORY)];
        let run = (piece.row - earlier.row).max(MEMORY / 6) as f32;
        self.slope = ((piece.middle() - earlier.middle()) / run).clamp(-STEEPEST, STEEPEST);
        self.place += (piece.middle() - self.place).clamp(-1.0, 1.0) / 4.0;
        self.thickness += (width - self.thickness) / self.pieces.len().min(MEMORY) as f32;
        self.blank += std::mem::take(&mut self.gap);
        self.pieces.push(piece.clone());
        *is_free = false;
    }

    fn span(&self) -> f32 {
        (self.pieces[self.pieces.len() - 1].row + 1 - self.pieces[0].row) as f32
    }

    fn is_rule(&self, (height, width): (usize, usize), length: f32) -> bool {
        let (first, last) = (&self.pieces[0], &self.pieces[self.pieces.len() - 1]);
        let span = self.span();
        // Even a tall, straight 1 stops short of an edge.
        let is_at_edge = |piece: &Piece| {
            piece.row.min(height - 1 - piece.row) <= height / 40
                || piece.columns.start == 0
                || piece.columns.end == width
        };
        let crosses = is_at_edge(first) && is_at_edge(last) && span > 0.3 * height as f32;
        let is_on_chord = |piece: &Piece| {
            let chord = first.middle() + (last.middle() - first.middle()) * (piece.row - first.row) as f32 / span;
            (piece.middle() - chord).abs() < 0.04 * span + 1.0
        };
        let is_steady =
            self.pieces.len() as f32 > 0.4 * span && (self.blank as f32) < span * if crosses { 0.3 } else { 0.08 };
        (crosses || span >= length) && span > 12.0 * self.thickness && is_steady && self.pieces.iter().all(is_on_chord)
    }

    /// Those with no more ink than the line has thereabouts. In the others a stroke runs along it.
    fn bare_pieces(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.chunks(self.pieces.len().div_ceil(4)).flat_map(|stretch| {
            let usual = quantile(stretch.iter().map(|piece| piece.ink).collect(), 0.5);
            stretch.iter().filter(move |piece| piece.ink < 1.45 * usual)
        })
    }
}
