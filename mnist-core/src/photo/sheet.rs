//! Finds a sheet of paper on a desk, and undoes its tilt and perspective.
//!
//! A sheet is a smooth area with a few straight, sharp edges. The soft edge of a shadow does not end it.

use super::filter::{closed, quantile};
use super::polygon::{Point, Side, area, dot, edges, length, perspective, simplified};
use super::stroke::{self, Stroke};
use crate::data::resize;
use ndarray::{Array2, Array3, Zip, indices};

/// The sheet is looked for in a copy with this longer side. Smaller pictures are not searched.
const SIDE: usize = 160;
/// Changes of brightness within two pixels, as logarithms, that may be its edge.
const STEPS: [f32; 4] = [0.04, 0.08, 0.16, 0.32];
const LEAST_SHARE: f32 = 0.04;
/// Pixels of that copy that are cut off all round, with the edge's own shadow.
const MARGIN: f32 = 1.0;

pub(super) struct Sheet {
    /// In a picture whose longer side is `SIDE`.
    outline: Vec<Point>,
    /// Those of its edges that are not the picture's own.
    edges: Vec<(Point, Point)>,
    /// Whether it is brighter than the desk.
    pub is_bright: bool,
}

/// Logarithms of the small copy, in which a shadow changes no difference.
struct Look {
    /// Red, green and blue, without the writing.
    colours: [Array2<f32>; 3],
    brightness: Array2<f32>,
    /// How dark the writing is.
    marks: Array2<f32>,
}

impl Sheet {
    pub fn find(colours: &Array3<f32>) -> Option<Self> {
        let look = Look::new(colours)?;
        let steps = look.steps();
        let areas = STEPS.into_iter().flat_map(|most| stroke::find(&steps.mapv(|step| f32::from(step < most)), 0.5));
        let large = areas.filter(|smooth| smooth.mass > LEAST_SHARE * steps.len() as f32);
        let sheets =
            large.filter_map(|smooth| Self::around(&smooth, steps.dim())).filter_map(|sheet| look.confirmed(sheet));
        sheets.max_by(|a, b| area(&a.outline).total_cmp(&area(&b.outline)))
    }

    /// Whether it could be nothing else, such as one broad stroke or a patch of light.
    pub fn is_certain(&self) -> bool {
        let longest = self.edges.iter().map(|&(from, to)| length(from, to)).fold(0.0, f32::max);
        self.edges.len() >= 3 && longest * longest < 2.5 * area(&self.outline)
    }

    /// The sheet alone, as if from straight above.
    pub fn flattened(&self, picture: &Array2<f32>) -> Array2<f32> {
        let (height, width) = picture.dim();
        let (scale, corners) = (height.max(width) as f32 / SIDE as f32, self.corners());
        let side = |from: usize, to: usize| length(corners[from], corners[to]).min(2.0 * SIDE as f32) * scale;
        let size = [side(0, 3) + side(1, 2), side(0, 1) + side(3, 2)].map(|both| (both / 2.0).round().max(1.0));
        let (source, sides) = (perspective(corners), Vec::from_iter(self.edges.iter().copied().map(inset)));
        let small = [height, width].map(|side| (side as f32 / scale).ceil() as usize);
        let paper = closed(&resize(picture.view(), small.into()), 6);
        Array2::from_shape_fn((size[0] as usize, size[1] as usize), |(y, x)| {
            let point = source([(y as f32 + 0.5) / size[0], (x as f32 + 0.5) / size[1]]);
            let on_sheet = sides.iter().fold(point, |point, side| side.moved(point, -side.beyond(point).max(0.0)));
            let [y, x] = point.map(|place| place * scale);
            if on_sheet == point && (-1.0..height as f32 + 1.0).contains(&y) && (-1.0..width as f32 + 1.0).contains(&x)
            {
                between_pixels(picture, [y - 0.5, x - 0.5])
            } else {
                // Where a corner is missing, the nearest bare paper stands in.
                between_pixels(&paper, on_sheet.map(|place| place - 0.5))
            }
        })
    }

    fn around(smooth: &Stroke, (height, width): (usize, usize)) -> Option<Self> {
        let rows: Vec<_> = smooth.rows().collect();
        let lefts = rows.iter().flat_map(|(y, row)| [[*y, row.start], [y + 1, row.start]]);
        let rights = rows.iter().flat_map(|(y, row)| [[*y, row.end], [y + 1, row.end]]);
        let hull = simplified(rights.chain(lefts.rev()).map(|point| point.map(|place| place as f32)).collect(), 0.0);
        let (whole, spanned) = (area(&hull), rows.iter().map(|(_, row)| row.len()).sum::<usize>() as f32);
        let outline = simplified(hull, 0.012 * whole);

        let is_own = |&(from, to): &(Point, Point)| {
            let lies_on =
                |axis: usize, border: usize| [from, to].iter().all(|end| (end[axis] - border as f32).abs() <= 1.0);
            !(lies_on(0, 0) || lies_on(1, 0) || lies_on(0, height) || lies_on(1, width))
        };
        let edges: Vec<_> = edges(&outline).filter(is_own).collect();
        let is_solid = spanned > 0.88 * whole && smooth.mass > 0.6 * whole;
        // A rounded corner adds short edges.
        let sides = edges.iter().filter(|&&(from, to)| length(from, to).powi(2) > 0.04 * whole).count();
        let sheet = Self { outline, edges, is_bright: true };
        (is_solid && (1..=5).contains(&sides) && sheet.is_square()).then_some(sheet)
    }

    /// Whether its edges meet at about right angles, but for a folded corner.
    fn is_square(&self) -> bool {
        let Some(longest) = self.edges.iter().copied().max_by(by_length).map(inset) else { return false };
        let is_askew =
            |&&edge: &&(Point, Point)| (0.5..0.87).contains(&dot(inset(edge).outwards, longest.outwards).abs());
        self.edges.iter().filter(is_askew).all(|&(from, to)| length(from, to).powi(2) < 0.1 * area(&self.outline))
    }

    /// From the top left. A side that is out of the picture is put square to the longest one.
    fn corners(&self) -> [Point; 4] {
        // A side alone may be a shadow's, and says nothing of how the writing lies.
        let meets = |&one: &(Point, Point)| {
            self.edges.iter().any(|&other| dot(inset(one).outwards, inset(other).outwards) < 0.4)
        };
        let trusted = || self.edges.iter().copied().filter(meets);
        let [y, x] = trusted().max_by(by_length).map_or([0.0, 1.0], |edge| inset(edge).outwards);
        let turns = [[y, x], [x, -y], [-y, -x], [-x, y]];
        let [y, x] = turns.into_iter().min_by(|a, b| a[0].total_cmp(&b[0])).unwrap_or_default();
        let [top, right, bottom, left] = [[y, x], [x, -y], [-y, -x], [-x, y]].map(|outwards| {
            let distance = self.outline.iter().map(|&corner| dot(corner, outwards)).fold(f32::MIN, f32::max);
            let is_this_side = |&(from, to): &(Point, Point)| {
                dot(Side::through(from, to).outwards, outwards) > 0.85
                    && length(from, to).powi(2) > 0.05 * area(&self.outline)
            };
            trusted().filter(is_this_side).max_by(by_length).map_or(Side { outwards, distance }, inset)
        });
        [left.crossing(&top), top.crossing(&right), right.crossing(&bottom), bottom.crossing(&left)]
    }
}

impl Look {
    fn new(colours: &Array3<f32>) -> Option<Self> {
        let (_, height, width) = colours.dim();
        let [rows, columns] = [height, width].map(|side| (side * SIDE + height.max(width) / 2) / height.max(width));
        if rows > height || columns > width || rows.min(columns) < 16 {
            return None;
        }
        let small =
            [0, 1, 2].map(|colour| (resize(colours.slice(ndarray::s![colour, .., ..]), (rows, columns)) + 0.04).ln());
        let mean = |[red, green, blue]: &[Array2<f32>; 3]| (red + green + blue) / 3.0;
        let colours = small.each_ref().map(|colour| closed(colour, 2));
        Some(Self { brightness: mean(&colours), marks: mean(&colours) - mean(&small), colours })
    }

    /// The largest change in any colour across each pixel.
    fn steps(&self) -> Array2<f32> {
        let (height, width) = self.brightness.dim();
        let mut steps = Array2::zeros((height, width));
        for colour in &self.colours {
            Zip::indexed(&mut steps).for_each(|(y, x), step: &mut f32| {
                let down = colour[[(y + 1).min(height - 1), x]] - colour[[y.saturating_sub(1), x]];
                let across = colour[[y, (x + 1).min(width - 1)]] - colour[[y, x.saturating_sub(1)]];
                *step = step.max(down.abs()).max(across.abs());
            });
        }
        steps
    }

    /// The sheet, if all that lies outside it is a desk.
    fn confirmed(&self, sheet: Sheet) -> Option<Sheet> {
        let (mut contrasts, mut rim) = (Vec::new(), Vec::new());
        for &(from, to) in &sheet.edges {
            let (side, count) = (Side::through(from, to), length(from, to).ceil());
            for share in (0..count as usize).map(|k| (k as f32 + 0.5) / count) {
                let point = [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]) - 0.5);
                let [inner, outer] = [-2.0, 4.0].map(|by| between_pixels(&self.brightness, side.moved(point, by)));
                contrasts.push(inner - outer);
                rim.push(inner);
            }
        }
        let sides: Vec<_> = sheet.edges.iter().map(|&(from, to)| Side::through(from, to)).collect();
        let beyond = |(y, x): (usize, usize)| {
            sides.iter().map(|side| side.beyond([y as f32, x as f32])).fold(f32::MIN, f32::max)
        };
        let places = || indices(self.brightness.dim()).into_iter();
        let outside: Vec<_> = places().filter(|&place| beyond(place) > 2.0).collect();
        let inside: Vec<_> = places().filter(|&place| beyond(place) < -2.0).collect();
        let level = |values: &Array2<f32>, places: &[(usize, usize)], share| {
            quantile(places.iter().map(|&place| values[place]).collect(), share)
        };
        if outside.is_empty() {
            return None;
        }
        let contrast = quantile(rim, 0.5) - level(&self.brightness, &outside, 0.5);
        let is_whole = sheet.edges.len() == sheet.outline.len();
        if contrast < 0.0 {
            // A board on a wall, or a dark canvas in a window.
            let is_board = is_whole && contrast < -0.5 && quantile(contrasts, 0.9) < -0.3;
            return is_board.then_some(Sheet { is_bright: false, ..sheet });
        }
        let warmth = &self.colours[0] - &self.colours[2];
        let is_no_shadow =
            is_whole || contrast > 1.4 || level(&warmth, &outside, 0.5) > level(&warmth, &inside, 0.5) + 0.4;
        let darkest = |places: &[_]| level(&self.marks, places, 1.0 - 8.0 / (places.len() as f64 + 8.0));
        let has_writing_outside =
            darkest(&outside) > (0.4 * darkest(&inside)).max(5.0 * level(&self.marks, &outside, 0.7));
        (contrast > 0.05 && quantile(contrasts, 0.2) > 0.05 && (is_no_shadow || !has_writing_outside)).then_some(sheet)
    }
}

fn by_length(a: &(Point, Point), b: &(Point, Point)) -> std::cmp::Ordering {
    length(a.0, a.1).total_cmp(&length(b.0, b.1))
}

fn inset((from, to): (Point, Point)) -> Side {
    let side = Side::through(from, to);
    Side { distance: side.distance - MARGIN, ..side }
}

/// Bilinear interpolation. Outside the picture its border goes on.
fn between_pixels(picture: &Array2<f32>, [y, x]: Point) -> f32 {
    let split = |place: f32, length: usize| {
        let first = (place as usize).min(length - 1);
        (first, (first + 1).min(length - 1), (place - first as f32).clamp(0.0, 1.0))
    };
    let ((top, bottom, down), (left, right, across)) = (split(y, picture.nrows()), split(x, picture.ncols()));
    let row = |y: usize| picture[[y, left]] + across * (picture[[y, right]] - picture[[y, left]]);
    row(top) + down * (row(bottom) - row(top))
}
