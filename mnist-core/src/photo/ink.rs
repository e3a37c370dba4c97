//! Tells ink from paper, whatever their shades and the lighting.

use super::filter::{above, centrality, closed, quantile, smoothed, stroke_width};
use super::rules;
use super::stroke::{self, Stroke, most_prominent};
use crate::data::resize;
use ndarray::{Array1, Array2, Zip, s};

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

pub(super) struct Ink {
    /// How much each pixel has, with the darkest near 1.
    pub amounts: Array2<f32>,
    /// The least that makes a stroke.
    pub threshold: f32,
    /// The bounds of blots and frames, which are no strokes.
    pub set_aside: Vec<[usize; 4]>,
    /// The most that is only grain.
    noise: f32,
}

impl Ink {
    pub fn strokes(&self) -> Vec<Stroke> {
        stroke::find(&self.amounts, self.threshold)
    }

    /// The marks that can be seen, but are too pale to be strokes.
    pub fn pale_marks(&self) -> impl Iterator<Item = Stroke> {
        let is_pale = |mark: &Stroke| mark.pixels.iter().all(|&place| self.amounts[place] <= self.threshold + 0.12);
        stroke::find(&self.amounts, self.noise.max(PALE / 2.0)).into_iter().filter(is_pale)
    }
}

/// On what is known to be paper, the ink is dark.
pub(super) fn find(picture: &Array2<f32>, is_paper: bool) -> Option<(Ink, Vec<Stroke>)> {
    let picture = smoothed(picture);
    // Light ink becomes dark ink on paper that is at least mid-grey.
    let picture = if is_paper || ink_is_dark(&picture) { picture } else { 1.0 - picture / 2.0 };
    // First allow for the thickest pen there could be, which beside a whole sheet is narrow.
    // Then, knowing the pen, leave out broader marks: shadows.
    let widest = widest_pen(picture.dim()).div_ceil(if is_paper { 4 } else { 1 });
    let mut first = narrower_than(&picture, widest)?;
    if first.depth < FAINT {
        first = narrower_than(&picture, widest.div_ceil(3)).filter(|narrow| narrow.depth > 0.55 * first.depth)?;
    }
    let cores = stroke::find(&first.ink, DARK);
    let pen =
        most_prominent(&cores, picture.dim()).map_or(f32::MAX, |core| stroke_width(&cores[core].cut_from(&first.ink)));
    let radius = (2.5 * pen + 3.0) as usize;
    let Marks { mut ink, noise, depth } =
        (radius < widest).then(|| narrower_than(&picture, radius)).flatten().unwrap_or(first);

    // Of a solid blot, such as a logo or a punched hole, only slivers would be left.
    let is_blot = |core: &&Stroke| {
        let (area, spanned) = (core.pixels.len() as f32, core.rows().map(|(_, row)| row.len()).sum::<usize>() as f32);
        core.size() > radius as f32 && area > 0.7 * core.size().powi(2) && area > 0.98 * spanned
    };
    let mut blots = Vec::new();
    for &Stroke { bounds: [top, left, bottom, right], .. } in cores.iter().filter(is_blot) {
        let [down, across] = [(top, bottom, ink.nrows()), (left, right, ink.ncols())]
            .map(|(start, end, all)| start.saturating_sub(3)..all.min(end + 3));
        ink.slice_mut(s![down, across]).fill(0.0);
        blots.push([top, left, bottom, right]);
    }

    // A whole sheet has shadows, and their rims can be the darkest thing on it.
    let threshold = noise.max(PALE).max(if is_paper { 0.6 * FAINT / depth } else { 0.0 });
    let mut ink = Ink { set_aside: blots, amounts: ink, threshold, noise };
    let mut strokes = ink.strokes();
    // A paler mark that joins the writing and runs off the picture is a narrow shadow, such as the pen's.
    let end = strokes[most_prominent(&strokes, picture.dim())?].part_at_edge(&ink.amounts);
    let shadow =
        end.as_ref().map_or(0.0, |end| end.pixels.iter().fold(0.0, |most, &place| ink.amounts[place].max(most)));
    if (PALE..0.7).contains(&shadow) && end.is_some_and(|end| end.pen() > 1.5 * pen) {
        ink.threshold = shadow + 0.08;
        strokes = ink.strokes();
    }
    // If it is all faint and runs off the picture, it is only the rim of a shadow.
    (depth >= FAINT || shadow < 0.7).then_some((ink, strokes))
}

/// Ink is narrow, and far from the typical shade around it. The edge of a shadow is only the one, and the paper between
/// two strokes only the other.
fn ink_is_dark(picture: &Array2<f32>) -> bool {
    const SIDE: usize = 10;
    let factor = (picture.len() / 40_000).isqrt().max(1);
    let picture = resize(picture.view(), (picture.nrows().div_ceil(factor), picture.ncols().div_ceil(factor)));
    let small = resize(picture.view(), (SIDE, SIDE));
    // The largest window centred on the place: its median follows the edge of a shadow or a table exactly.
    let around = |place: usize| (2 * place).saturating_sub(SIDE - 1)..SIDE.min(2 * place + 1);
    let typical = |(y, x)| quantile(small.slice(s![around(y), around(x)]).iter().copied().collect(), 0.5);
    let typical = resize(Array2::from_shape_fn((SIDE, SIDE), typical).view(), picture.dim());
    // Each pixel is weighed by its edge, so that a broad patch of light does not outweigh a pen.
    let mut weights = Array2::zeros(picture.dim());
    weights.slice_mut(s![..-1, ..-1]).assign(&(&picture.slice(s![1.., 1..]) - &picture.slice(s![..-1, ..-1])).abs());
    let across = Array1::from_shape_fn(picture.ncols(), |x| centrality((0, x), (1, picture.ncols())).powi(2));
    for (y, mut row) in weights.outer_iter_mut().enumerate() {
        let down = centrality((y, 0), (picture.nrows(), 1)).powi(2);
        row.zip_mut_with(&across, |weight, across| *weight *= down * across);
    }
    let [dark, light] = [1.0, -1.0].map(|sign| {
        let picture = sign * &picture;
        let mut paper = closed(&picture, widest_pen(picture.dim()));
        Zip::from(&mut paper).and(&picture).and(&typical).and(&weights).for_each(|paper, pixel, typical, weight| {
            *paper = weight * (paper.min(sign * typical) - pixel).max(0.0).powi(2);
        });
        paper.sum()
    });
    dark >= light
}

/// The radius of the thickest pen there could be.
fn widest_pen((height, width): (usize, usize)) -> usize {
    (height.min(width) / 4).max(height.max(width) / 8).max(1)
}

/// What bare paper measures as ink: on average, and at most beyond that.
struct Grain {
    floor: f32,
    noise: f32,
}

impl Grain {
    /// It is measured low in the range, which ink does not reach even in a tight crop.
    fn of(sample: Vec<f32>) -> Self {
        let (low, middle) = (quantile(sample.clone(), 0.05), quantile(sample, 0.35));
        let deviation = (middle - low) / 1.26;
        Self { floor: middle + 0.39 * deviation, noise: (6.0 * deviation).max(FAINTEST) }
    }
}

/// The marks that a square of this radius does not fit into.
fn narrower_than(picture: &Array2<f32>, radius: usize) -> Option<Marks> {
    let paper = closed(picture, radius);
    // A shadow dims ink and paper alike, so the ratio counts.
    let mut ink = Zip::from(&paper).and(picture).map_collect(|paper, pixel| (paper - pixel) / paper.max(0.1));
    let sample = |values: &Array2<f32>| {
        Vec::from_iter(values.as_slice().expect("standard layout").iter().step_by(values.len() / 4000 + 1).copied())
    };
    let (papers, inks) = (sample(&paper), sample(&ink));
    let shade = 0.6 * quantile(papers.clone(), 0.9);
    let [lit, shaded] = [false, true].map(|is_shaded| {
        let pairs = papers.iter().zip(&inks);
        Grain::of(pairs.filter(|&(&paper, _)| (paper < shade) == is_shaded).map(|(_, &ink)| ink).collect())
    });
    // Deep shade is grainier, so more is taken off there.
    let (noise, shaded_floor) = (lit.noise, lit.floor.max(shaded.floor + shaded.noise - lit.noise));
    ink.zip_mut_with(&paper, |ink, &paper| {
        *ink = (*ink - if paper < shade { shaded_floor } else { lit.floor }).max(0.0)
    });
    let darkest_within = |ink: &Array2<f32>, part: usize| {
        let [down, across] = [ink.nrows(), ink.ncols()].map(|length| length / part..length - length / part);
        let marks = above(ink.slice(s![down, across]), noise / 2.0);
        let few = (ink.len().isqrt() / 8).min(marks.len() / 4);
        let share = 1.0 - few as f64 / marks.len().max(1) as f64;
        // A lone speck is darker than the ripples that JPEG leaves around it.
        let least = 0.2 * marks.iter().fold(0.0, |most, &ink| ink.max(most));
        Some(quantile(marks, share).max(least)).filter(|&darkest| darkest > noise)
    };
    // At the very edge there may be something darker than the pen, so it counts only if the middle is blank.
    let darkest = |ink: &Array2<f32>| darkest_within(ink, 12).or_else(|| darkest_within(ink, 40));
    let faint = (0.2 * darkest(&ink)?).max(noise / 2.0);
    rules::erase(&mut ink, faint, f32::MAX);
    let darkest = darkest(&ink).filter(|&darkest| darkest > 1.5 * faint)?;
    ink.mapv_inplace(|ink| (ink / darkest).min(1.2));
    Some(Marks { ink, noise: 0.6 * noise / darkest, depth: darkest })
}
