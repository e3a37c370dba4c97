//! What the writing in a picture is like, and so which marks are not part of it.

use super::stroke::Stroke;

/// A typical digit's measures, in pixels.
#[derive(Clone, Copy)]
pub(super) struct Hand {
    pub tall: f32,
    pen: f32,
    depth: f32,
}

impl Hand {
    pub fn of(strokes: &[Stroke], picture: (usize, usize)) -> Option<Self> {
        let mut writing: Vec<_> = strokes.iter().filter(|stroke| is_writing(stroke, picture)).collect();
        let is_clear = |stroke: &&Stroke| !stroke.hugs_edge(picture);
        if writing.iter().any(is_clear) {
            writing.retain(is_clear);
        }
        // Along the edge, a straight or pale mark is the paper's own edge, or a shadow.
        writing.retain(|stroke| is_clear(stroke) || (stroke.length() > 1.4 * stroke.size() && stroke.depth > 0.6));
        Some(Self {
            tall: typical(&writing, Stroke::height)?,
            pen: typical(&writing, Stroke::pen)?,
            depth: typical(&writing, |stroke| stroke.depth)?,
        })
    }

    /// Whether a mark is something else: the paper's edge, a logo, a piece of a line or a box, or writing that shows through.
    pub fn disowns(&self, mark: &Stroke, picture: (usize, usize)) -> bool {
        let (contact, fits) = (mark.contact(picture), (0.6..1.6).contains(&(mark.height() / self.tall)));
        let is_edge = contact > 0.6 * mark.size() || (contact > 0.0 && !fits && mark.hugs_edge(picture));
        let is_solid = mark.pen() > 2.5 * self.pen && mark.pen() > 0.2 * mark.size();
        let is_rule = mark.width() > 1.2 * self.tall && mark.height() < 0.25 * self.tall;
        let is_post = mark.height() > 1.7 * self.tall && mark.width() < 0.15 * mark.height();
        is_edge || is_solid || is_rule || is_post || mark.depth < 0.45 * self.depth
    }
}

/// A median in which neither many specks nor one great frame prevail.
fn typical(strokes: &[&Stroke], measure: fn(&Stroke) -> f32) -> Option<f32> {
    let mut weighed: Vec<_> = strokes.iter().map(|stroke| (measure(stroke), stroke.mass.powf(0.7))).collect();
    weighed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = weighed.iter().map(|(_, weight)| weight).sum::<f32>() / 2.0;
    let passes_half = |(_, weight): &(f32, f32)| {
        left -= weight;
        left <= 0.0
    };
    weighed.into_iter().find(passes_half).map(|(value, _)| value)
}

/// Not a speck or a rule: large enough to read, and no filled dot unless it fills the picture.
pub(super) fn is_writing(stroke: &Stroke, (height, width): (usize, usize)) -> bool {
    let is_dot = stroke.pen() > 0.33 * stroke.size();
    let is_flat = stroke.width() > 4.0 * stroke.height() && stroke.length() < 1.3 * stroke.width();
    stroke.height() >= 10.0 && !is_flat && (!is_dot || stroke.size() >= 0.4 * height.min(width) as f32)
}

/// The strokes, and apart from them the frames, which are among the heaviest.
pub(super) fn without_frames(mut strokes: Vec<Stroke>, picture: (usize, usize)) -> [Vec<Stroke>; 2] {
    let frames =
        Vec::from_iter((0..strokes.len().min(100)).filter(|&index| is_frame(&strokes[index], &strokes, picture)));
    let frames = frames.into_iter().rev().map(|index| strokes.remove(index)).collect();
    [strokes, frames]
}

/// Whether a mark runs around other writing, as a box, a table or the outline of the paper does.
fn is_frame(mark: &Stroke, strokes: &[Stroke], picture: (usize, usize)) -> bool {
    let (margin, [top, left, bottom, right]) = (mark.size() as usize / 40, mark.bounds);
    let is_enclosed = |inner: &&Stroke| {
        let [y, x, y_end, x_end] = inner.bounds;
        let is_inside = y > top + margin && x > left + margin && y_end + margin < bottom && x_end + margin < right;
        is_inside
            && inner.height() > 0.7 * inner.width()
            && inner.depth > 0.7 * mark.depth
            && is_writing(inner, picture)
    };
    let enclosed: f32 = strokes.iter().filter(is_enclosed).map(|inner| inner.length()).sum();
    mark.pen() < 0.04 * mark.size() && enclosed > 0.3 * mark.size()
}
