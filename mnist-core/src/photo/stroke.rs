//! Connected marks of ink.

use super::filter::{centrality, quantile};
use ndarray::Array2;

/// A noisy picture's other marks are specks, and comparing them all would take long.
const MOST_STROKES: usize = 30_000;
/// The gap between two strokes is measured on about this many pixels of each.
const OUTLINE: usize = 150;

/// One mark, or several that form a digit.
#[derive(Clone)]
pub(super) struct Stroke {
    pub pixels: Vec<(usize, usize)>,
    /// Top, left, bottom and right; the last two are just outside.
    pub bounds: [usize; 4],
    /// The sum of its ink.
    pub mass: f32,
    /// The sum of its squared slopes: high for a pen, low for a shadow.
    sharpness: f32,
    /// The sum of its slopes, which is about its depth times twice its length.
    slopes: f32,
    /// How dark its middle is.
    pub depth: f32,
}

/// The marks above `threshold` that are clearly ink somewhere, heaviest first.
pub(super) fn find(ink: &Array2<f32>, threshold: f32) -> Vec<Stroke> {
    let (mut open, mut strokes) = (ink.mapv(|ink| ink > threshold), Vec::new());
    let clear = ink
        .as_slice()
        .expect("standard layout")
        .iter()
        .enumerate()
        .filter(|&(_, &ink)| ink > 1.45 * threshold || ink > threshold + 0.12);
    for start in clear.map(|(place, _)| (place / ink.ncols(), place % ink.ncols())) {
        if !std::mem::take(&mut open[start]) {
            continue;
        }
        let (mut pixels, mut visited) = (vec![start], 0);
        while let Some(&(y, x)) = pixels.get(visited) {
            for (dy, dx) in [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)] {
                let beside = (y.wrapping_add_signed(dy), x.wrapping_add_signed(dx));
                if open.get_mut(beside).is_some_and(std::mem::take) {
                    pixels.push(beside);
                }
            }
            visited += 1;
        }
        strokes.push(Stroke::new(pixels, ink));
    }
    strokes.sort_by(|a, b| b.mass.total_cmp(&a.mass));
    strokes.truncate(MOST_STROKES);
    strokes
}

/// Which stroke the picture was most likely taken of: a sharp, large and central one.
pub(super) fn most_prominent(strokes: &[Stroke], picture: (usize, usize)) -> Option<usize> {
    if strokes.len() == 1 {
        return Some(0);
    }
    let prominence = |stroke: &Stroke| {
        let central = stroke.pixels.iter().map(|&place| centrality(place, picture).sqrt()).sum::<f32>();
        stroke.sharpness * central / stroke.pixels.len() as f32 * if stroke.hugs_edge(picture) { 0.1 } else { 1.0 }
    };
    strokes.iter().map(prominence).enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}

pub(super) fn union(a: [usize; 4], b: [usize; 4]) -> [usize; 4] {
    [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]
}

impl Stroke {
    /// There must be at least one pixel.
    pub fn new(pixels: Vec<(usize, usize)>, ink: &Array2<f32>) -> Self {
        let (mut bounds, mut mass, mut sharpness, mut slopes) = ([usize::MAX, usize::MAX, 0, 0], 0.0, 0.0, 0.0);
        for &(y, x) in &pixels {
            let at = |place| ink.get(place).copied().unwrap_or(ink[[y, x]]);
            let (down, across) =
                (at((y + 1, x)) - at((y.wrapping_sub(1), x)), at((y, x + 1)) - at((y, x.wrapping_sub(1))));
            let square = (down * down + across * across) / 4.0;
            bounds = union(bounds, [y, x, y + 1, x + 1]);
            mass += ink[[y, x]];
            sharpness += square;
            slopes += square.sqrt();
        }
        let sample = pixels.iter().step_by(pixels.len() / 1000 + 1);
        let depth = quantile(sample.map(|&place| ink[place]).collect(), 0.75);
        Self { pixels, bounds, mass, sharpness, slopes, depth }
    }

    /// How far the pen went. A mark ends at a quarter of its depth, so its slopes add up to less than two depths.
    pub fn length(&self) -> f32 {
        (self.slopes / (1.6 * self.depth)).max(1.0)
    }

    /// The width of the pen.
    pub fn pen(&self) -> f32 {
        self.mass / self.depth / self.length()
    }

    /// Each row, from its first pixel to its last.
    pub fn rows(&self) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
        let mut ends = vec![(usize::MAX, 0); self.height() as usize];
        for &(y, x) in &self.pixels {
            let (left, right) = &mut ends[y - self.bounds[0]];
            (*left, *right) = (x.min(*left), (x + 1).max(*right));
        }
        (self.bounds[0]..).zip(ends).map(|(y, (left, right))| (y, left..right))
    }

    pub fn height(&self) -> f32 {
        (self.bounds[2] - self.bounds[0]) as f32
    }

    pub fn width(&self) -> f32 {
        (self.bounds[3] - self.bounds[1]) as f32
    }

    pub fn size(&self) -> f32 {
        self.height().max(self.width())
    }

    /// How far the two boxes overlap down (axis 0) or across (axis 1); negative for a gap.
    pub fn overlap(&self, other: &Self, axis: usize) -> f32 {
        self.bounds[axis + 2].min(other.bounds[axis + 2]) as f32 - self.bounds[axis].max(other.bounds[axis]) as f32
    }

    /// The shortest distance between the two, if it is below `limit`.
    pub fn gap(&self, other: &Self, limit: f32) -> Option<f32> {
        if self.overlap(other, 0).min(self.overlap(other, 1)) < -limit {
            return None;
        }
        let [own, others] = [self, other].map(|stroke| stroke.pixels.iter().step_by(stroke.pixels.len() / OUTLINE + 1));
        let squares = own.flat_map(|a| others.clone().map(|b| a.0.abs_diff(b.0).pow(2) + a.1.abs_diff(b.1).pow(2)));
        squares.min().map(|square| (square as f32).sqrt()).filter(|&gap| gap < limit)
    }

    pub fn absorb(&mut self, other: Self) {
        self.pixels.extend(other.pixels);
        self.bounds = union(self.bounds, other.bounds);
        self.mass += other.mass;
        self.sharpness += other.sharpness;
        self.slopes += other.slopes;
    }

    /// Whether it lies along the picture's edge, as a table, a finger or the paper's own edge does.
    pub fn hugs_edge(&self, picture: (usize, usize)) -> bool {
        let near = self.near_edge(picture, picture.0.min(picture.1) / 12).count() as f32;
        self.contact(picture) > 0.5 * self.size() || near > 0.8 * self.pixels.len() as f32
    }

    /// How many of its pixels lie on the picture's border.
    pub fn contact(&self, picture: (usize, usize)) -> f32 {
        self.near_edge(picture, 1).count() as f32
    }

    /// Where it leaves the picture, if it does.
    pub fn part_at_edge(&self, ink: &Array2<f32>) -> Option<Self> {
        let reach = self.near_edge(ink.dim(), 1).next().map(|_| ink.nrows().min(ink.ncols()) / 20 + 1)?;
        Some(Self::new(self.near_edge(ink.dim(), reach).collect(), ink))
    }

    fn near_edge(&self, (height, width): (usize, usize), reach: usize) -> impl Iterator<Item = (usize, usize)> {
        self.pixels.iter().copied().filter(move |&(y, x)| y.min(height - 1 - y).min(x).min(width - 1 - x) < reach)
    }

    /// Its box of the picture with its own ink only, and more contrast: the edge of a stroke is at half its depth.
    pub fn cut_from(&self, ink: &Array2<f32>) -> Array2<f32> {
        let depth = quantile(self.pixels.iter().map(|&place| ink[place]).collect(), 0.75);
        let mut cut = Array2::zeros((self.height() as usize, self.width() as usize));
        for &(y, x) in &self.pixels {
            cut[[y - self.bounds[0], x - self.bounds[1]]] = ((ink[[y, x]] / depth - 0.25) / 0.5).clamp(0.0, 1.0);
        }
        cut
    }
}
