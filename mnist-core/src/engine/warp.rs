//! Straightens and distorts an image in one resampling, so that it blurs only once.

use super::simd::{copy_short, dispatch, vectorised};
use crate::data::{Distortion, Variation};
use fearless_simd::{f32x4, f32x16, prelude::*};
use ndarray_rand::rand::{RngCore, SeedableRng, rngs::SmallRng};

/// Noise blurred with σ = 4 has no finer detail than noise on this many points each way, which costs far less.
const KNOTS: usize = 7;
const LANES: usize = 16;

/// Where a pixel takes its value from, along one axis: `[y, x, 1]` times these, counted from the centre.
type Affine = [f32; 3];

/// Working space for images of one size.
pub(crate) struct Warper {
    size: (usize, usize),
    /// Each pixel's distance from the centre, down and across.
    grid: [Vec<f32>; 2],
    /// How far each knot's noise reaches each row, and each group of columns.
    row_reach: Vec<[f32; KNOTS]>,
    column_reach: Vec<[[f32; LANES]; KNOTS]>,
    /// Where each pixel takes its value from, down and across.
    sources: [Vec<f32>; 2],
    /// The image with blank paper around it: one pixel before, two after.
    framed: Vec<f32>,
    /// Each framed pixel beside the one below it, so that one load fetches a point's four neighbours.
    pairs: Vec<[f32; 2]>,
    places: Vec<u32>,
    /// The image with wide margins, for `shear`.
    margined: Vec<f32>,
    result: Vec<f32>,
}

impl Warper {
    pub fn new((height, width): (usize, usize)) -> Self {
        let (pixels, framed) = ((height * width).next_multiple_of(LANES), (height + 3) * (width + 3));
        let centred = |index: usize, length: usize| index as f32 - (length as f32 - 1.0) / 2.0;
        // A Gaussian whose σ is the knots' spacing. The factor makes up for there being 1 knot per 4 pixels.
        let reach = |index: usize, length: usize, knot: usize| {
            let distance = centred(index, length) / length as f32 * KNOTS as f32 - centred(knot, KNOTS);
            (-distance * distance / 2.0).exp() * 2.0 / (4.0 * std::f32::consts::TAU.sqrt())
        };
        let column_group = |group: usize| {
            std::array::from_fn(|knot| std::array::from_fn(|lane| reach(group * LANES + lane, width, knot)))
        };
        Self {
            size: (height, width),
            grid: [
                (0..pixels).map(|pixel| centred(pixel / width, height)).collect(),
                (0..pixels).map(|pixel| centred(pixel % width, width)).collect(),
            ],
            row_reach: (0..height).map(|row| std::array::from_fn(|knot| reach(row, height, knot))).collect(),
            column_reach: (0..width.div_ceil(LANES)).map(column_group).collect(),
            sources: [(); 2].map(|()| vec![0.0; pixels + LANES]),
            framed: vec![0.0; framed],
            pairs: vec![[0.0; 2]; framed],
            places: vec![0; pixels],
            margined: Vec::new(),
            result: vec![0.0; framed.max(pixels)],
        }
    }

    pub fn warp(&mut self, image: &mut [f32], straighten: bool, distortion: &Distortion, variation: Variation) {
        if !straighten && *distortion == Distortion::none() && variation.turn == 0.0 {
            return;
        }
        if *distortion == Distortion::none() && variation.turn == 0.0 {
            return self.shear(image);
        }
        let mut random = SmallRng::seed_from_u64(variation.seed);
        let mut up_to = |limit: f32| limit * (random.next_u32() as i32 as f32 / i32::MAX as f32);
        let units = [self.size.0 as f32 / 28.0, self.size.1 as f32 / 28.0];

        let (sin, cos) = (variation.turn + up_to(distortion.rotation)).to_radians().sin_cos();
        let [tall, wide] = [(); 2].map(|()| 1.0 + up_to(distortion.scale));
        let mut down = [cos / tall, sin / tall, up_to(distortion.shift) * units[0]];
        let mut across = [-sin / wide, cos / wide, up_to(distortion.shift) * units[1]];
        if straighten {
            let (centre, slant) = self.centre_and_slant(image);
            across = std::array::from_fn(|term| across[term] + slant * down[term]);
            (down[2], across[2]) = (down[2] + centre[0], across[2] + centre[1]);
        }
        for (axis, unit) in units.into_iter().enumerate() {
            if distortion.elastic > 0.0 {
                let mut noise = [[0.0; KNOTS]; KNOTS];
                noise.as_flattened_mut().fill_with(|| up_to(distortion.elastic * unit));
                self.bend(axis, &noise);
            } else {
                self.sources[axis].fill(0.0);
            }
        }
        self.frame(image, up_to(distortion.thickness));
        self.resample(down, across, image);
    }

    /// Straightening alone moves each row as a whole, so whole rows are blended and no pixel is looked up.
    fn shear(&mut self, image: &mut [f32]) {
        let ((height, width), ([down, across], slant)) = (self.size, self.centre_and_slant(image));
        // Wide enough for a row that is moved right out of the picture, either way.
        let stride = 3 * width + 2 * LANES;
        self.margined.resize((height + 1) * stride, 0.0);
        self.result.resize(self.result.len().max(image.len() + LANES), 0.0);
        dispatch!(simd => {
            for (row, margined) in image.chunks_exact(width).zip(self.margined.chunks_exact_mut(stride)) {
                copy_short(row, &mut margined[width + 1..][..width]);
            }
            let (top, below) = (down.floor().clamp(-(height as f32) - 1.0, height as f32) as isize, down - down.floor());
            // From the start of the margin, so that it is never negative.
            let (first_shift, most) = (across - slant * (height as f32 - 1.0) / 2.0 + width as f32 + 1.0, 2 * width + 1);
            let (margined, result) = (&self.margined[..], &mut self.result[..]);
            for y in 0..height {
                let shift = (first_shift + slant * y as i32 as f32).max(0.0);
                let (left, beside) = (whole_part(shift).min(most as u32) as usize, shift - shift.floor());
                // The row after the last is blank, and stands for all outside.
                let row = |below: isize| (y.wrapping_add_signed(top + below)).min(height) * stride + left;
                let (upper, lower) = (&margined[row(0)..][..width + LANES + 1], &margined[row(1)..][..width + LANES + 1]);
                for x in (0..width).step_by(LANES) {
                    let (a, b) = (f32x16::from_slice(simd, &upper[x..][..LANES]), f32x16::from_slice(simd, &upper[x + 1..][..LANES]));
                    let (c, d) = (f32x16::from_slice(simd, &lower[x..][..LANES]), f32x16::from_slice(simd, &lower[x + 1..][..LANES]));
                    let (left, right) = ((c - a).mul_add(below, a), (d - b).mul_add(below, b));
                    (right - left).mul_add(beside, left).store_slice(&mut result[y * width + x..][..LANES]);
                }
            }
        });
        image.copy_from_slice(&self.result[..image.len()]);
    }

    /// The ink's centre of mass, and how far it moves across for each row down.
    pub fn centre_and_slant(&self, image: &[f32]) -> ([f32; 2], f32) {
        let [mass, y, x, yy, yx] = dispatch!(simd => {
            let mut sums = [f32x16::splat(simd, 0.0); 5];
            let ((whole, rest), mut last) = (image.as_chunks::<LANES>(), [0.0; LANES]);
            last[..rest.len()].copy_from_slice(rest);
            for (k, (y, x)) in self.grid[0].as_chunks().0.iter().zip(self.grid[1].as_chunks().0).enumerate() {
                let ink = f32x16::load_array_ref(simd, whole.get(k).unwrap_or(&last));
                let (y, x) = (f32x16::load_array_ref(simd, y), f32x16::load_array_ref(simd, x));
                let ([mass, sum_y, sum_x, sum_yy, sum_yx], moment) = (sums, ink * y);
                sums = [mass + ink, sum_y + moment, ink.mul_add(x, sum_x), moment.mul_add(y, sum_yy), moment.mul_add(x, sum_yx)];
            }
            [sums[0].reduce_sum(), sums[1].reduce_sum(), sums[2].reduce_sum(), sums[3].reduce_sum(), sums[4].reduce_sum()]
        });
        if mass <= 0.0 {
            return ([0.0; 2], 0.0);
        }
        let (y, x) = (y / mass, x / mass);
        let spread = yy / mass - y * y;
        ([y, x], if spread > 0.1 { (yx / mass - y * x) / spread } else { 0.0 })
    }

    /// Blurs the knots' noise into a smooth displacement of every pixel.
    fn bend(&mut self, axis: usize, noise: &[[f32; KNOTS]; KNOTS]) {
        #[inline(always)]
        fn blend<S: Simd>(weights: &[f32; KNOTS], rows: &[f32x16<S>; KNOTS]) -> f32x16<S> {
            let mut sum = rows[0] * weights[0];
            for knot in 1..KNOTS {
                sum = rows[knot].mul_add(weights[knot], sum);
            }
            sum
        }
        let (sources, width) = (&mut self.sources[axis][..], self.size.1);
        // The last group spills into the next row, so it goes first and the others overwrite the spill.
        dispatch!(simd => for (group, reach) in self.column_reach.iter().enumerate().rev() {
            let [mut knots, mut across] = [[f32x16::splat(simd, 0.0); KNOTS]; 2];
            for knot in 0..KNOTS {
                knots[knot] = f32x16::load_array_ref(simd, &reach[knot]);
            }
            for knot in 0..KNOTS {
                across[knot] = blend(&noise[knot], &knots);
            }
            for (row, reach) in self.row_reach.iter().enumerate() {
                blend(reach, &across).store_slice(&mut sources[row * width + group * LANES..][..LANES]);
            }
        });
    }

    /// Fills `pairs`, moving each pixel towards its darkest neighbour, or its palest if `thicken` is negative.
    fn frame(&mut self, image: &[f32], thicken: f32) {
        let ((height, width), stride) = (self.size, self.size.1 + 3);
        let place = |framed: &mut [f32], rows: std::slice::Chunks<'_, f32>| {
            for (framed, row) in framed[stride + 1..].chunks_mut(stride).zip(rows) {
                copy_short(&row[..width], &mut framed[..width]);
            }
        };
        place(&mut self.framed, image.chunks(width));
        if thicken != 0.0 {
            let (sign, larger) = (thicken.signum(), |a: f32, b: f32| if a > b { a } else { b });
            let (framed, changed) = (&self.framed, &mut self.result[..height * stride]);
            let [up, left, own, right, below] =
                [1, stride, stride + 1, stride + 2, 2 * stride + 1].map(|start| &framed[start..][..changed.len()]);
            vectorised!(for ((changed, own), ((up, below), (left, right))) in
                changed.iter_mut().zip(own).zip(up.iter().zip(below).zip(left.iter().zip(right)))
            {
                let extreme = larger(larger(sign * up, sign * below), larger(sign * left, sign * right));
                *changed = own + thicken * larger(extreme - sign * own, 0.0);
            });
            place(&mut self.framed, changed.chunks(stride));
        }
        vectorised!(for (pair, (&pixel, &below)) in
            self.pairs.iter_mut().zip(self.framed.iter().zip(&self.framed[stride..]))
        {
            *pair = [pixel, below];
        });
    }

    /// Bilinear interpolation: finds every pixel's place in the frame, then blends the four pixels around it.
    fn resample(&mut self, down: Affine, across: Affine, out: &mut [f32]) {
        let (height, width) = (self.size.0 as f32, self.size.1 as f32);
        let [ys, xs] = &mut self.sources;
        vectorised! {
            // The whole and the fractional part of a place in the frame. A NaN lands on the frame.
            let split = |from_centre: f32, length: f32| {
                let place = from_centre + (length + 1.0) / 2.0;
                let place = if place > 0.0 { place } else { 0.0 };
                let place = if place < length + 1.0 { place } else { length + 1.0 };
                (whole_part(place), place - place.floor())
            };
            let (stride, grid) = (self.size.1 as u32 + 3, self.grid[0].iter().zip(&self.grid[1]));
            for ((place, (&y, &x)), (source_y, source_x)) in self.places.iter_mut().zip(grid).zip(ys.iter_mut().zip(xs.iter_mut())) {
                let (row, column);
                (row, *source_y) = split(down[0] * y + down[1] * x + down[2] + *source_y, height);
                (column, *source_x) = split(across[0] * y + across[1] * x + across[2] + *source_x, width);
                *place = row.wrapping_mul(stride).wrapping_add(column);
            }
        }
        dispatch!(simd => {
            let (pairs, fractions) = (self.pairs.as_flattened(), ys.as_chunks().0.iter().zip(xs.as_chunks().0));
            for ((out, places), (y, x)) in self.result.as_chunks_mut().0.iter_mut().zip(self.places.as_chunks::<4>().0).zip(fractions) {
                let around = |k: usize| f32x4::from_slice(simd, &pairs[2 * places[k] as usize..2 * places[k] as usize + 4]);
                // From a vector per pixel to a vector per corner.
                let (even, odd) = (around(0).interleave(around(2)), around(1).interleave(around(3)));
                let ((a, below_a), (b, below_b)) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
                let (y, x) = (f32x4::load_array_ref(simd, y), f32x4::load_array_ref(simd, x));
                let (left, right) = (y.mul_add(below_a - a, a), y.mul_add(below_b - b, b));
                x.mul_add(right - left, left).store_array(out);
            }
        });
        out.copy_from_slice(&self.result[..out.len()]);
    }
}

/// For a number that is not negative. Adding 2²³ leaves it in the low bits; `as` would add a range check to every pixel.
#[inline(always)]
fn whole_part(place: f32) -> u32 {
    (place.floor() + 8_388_608.0).to_bits() & 0x7f_ffff
}
