//! Some images without their blank pixels, and the two loops where training spends its time.
//!
//! Neighbouring pixels tend to have ink together, so they are kept or skipped in groups. A group's rows of weights, or of
//! gradient, stay in registers while the images that have ink there go by.

use super::{dispatch, holds_a_line};
use fearless_simd::{f32x16, prelude::*};

/// The most images: one for each bit of a word.
pub(super) const TOGETHER: usize = 64;

/// The floats of a cache line.
type Line = [f32; 16];

#[derive(Default)]
pub(super) struct Sparse {
    /// For each group, a bit for each image that has ink in it.
    inked: Vec<u64>,
    /// That ink, group after group, and how many bits come before each group.
    ink: Vec<f32>,
    starts: Vec<usize>,
}

pub(super) trait Pixel: Copy + Default + Into<f32> {
    fn has_ink<const GROUP: usize>(group: [Self; GROUP]) -> bool;
}

impl Pixel for u8 {
    #[inline(always)]
    fn has_ink<const GROUP: usize>(group: [u8; GROUP]) -> bool {
        group != [0; GROUP]
    }
}

impl Pixel for f32 {
    #[inline(always)]
    fn has_ink<const GROUP: usize>(group: [f32; GROUP]) -> bool {
        let word = |&[low, high]: &[f32; 2]| u64::from(low.to_bits()) | u64::from(high.to_bits()) << 32;
        group.as_chunks().0.iter().fold(0, |bits, pair| bits | word(pair)) != 0
    }
}

/// Runs `$body` with `GROUP` as a constant. Only AVX-512 has the registers for four rows.
macro_rules! for_group {
    ($simd:ident => $body:expr) => {
        dispatch!($simd => if holds_a_line($simd) {
            const GROUP: usize = 4;
            $body
        } else {
            const GROUP: usize = 2;
            $body
        })
    };
}

/// The same with `LINES` too: the cache lines in a slab's row.
macro_rules! for_width {
    ($width:expr, $simd:ident => $body:expr) => {
        for_group!($simd => match $width / 16 {
            1 => { const LINES: usize = 1; $body }
            2 => { const LINES: usize = 2; $body }
            3 => { const LINES: usize = 3; $body }
            _ => { const LINES: usize = 4; $body }
        })
    };
}

/// The pixels in a group.
pub(super) fn group_size() -> usize {
    for_group!(simd => GROUP)
}

impl Sparse {
    pub fn start(&mut self, pixels: usize) {
        self.inked.clear();
        self.inked.resize(pixels.div_ceil(group_size()), 0);
    }

    pub fn groups(&self) -> usize {
        self.inked.len()
    }

    /// Notes where one image has ink. A last group that is not whole counts as inked.
    pub fn note<P: Pixel>(&mut self, row: usize, image: &[P]) {
        let bit = 1 << row;
        for_group!(simd => {
            let groups = image.as_chunks::<GROUP>().0;
            for (inked, &group) in self.inked.iter_mut().zip(groups) {
                *inked |= u64::from(P::has_ink(group)).wrapping_neg() & bit;
            }
            self.inked[groups.len()..].iter_mut().for_each(|inked| *inked |= bit);
        });
    }

    /// Copies the ink that was noted, times `factor`.
    pub fn keep_ink<P: Pixel>(&mut self, images: &[&[P]], factor: f32) {
        for_group!(simd => self.keep_groups::<P, GROUP>(images, factor));
    }

    /// Writes Qᵀ from group `first` on.
    pub fn write_transposed(&self, first: usize, out: &mut [f32], width: usize) {
        out.fill(0.0);
        for_width!(width, simd => {
            for (group, rows) in (first..).zip(rows_mut::<LINES>(out).as_chunks_mut::<GROUP>().0) {
                for (ink, image) in self.entries::<GROUP>(group) {
                    rows.iter_mut().zip(ink).for_each(|(row, ink)| row.as_flattened_mut()[image] = ink);
                }
            }
        });
    }

    /// out += Q W, where `weights` has W's rows from group `first` on.
    pub fn add_product(&self, first: usize, weights: &[f32], out: &mut [f32], width: usize) {
        for_width!(width, simd => self.scatter::<_, GROUP, LINES>(simd, first, rows(weights), rows_mut(out)));
    }

    /// out += Qᵀ δ, where `out` has the rows from group `first` on.
    pub fn add_transposed_product(&self, first: usize, delta: &[f32], out: &mut [f32], width: usize) {
        for_width!(width, simd => {
            // Four lines of two rows would leave AVX2 no register to spare.
            const STRIP: usize = if GROUP == 2 && LINES == 4 { 2 } else { LINES };
            self.gather::<_, GROUP, LINES, STRIP>(simd, first, rows(delta), rows_mut(out))
        });
    }

    #[inline(always)]
    fn keep_groups<P: Pixel, const GROUP: usize>(&mut self, images: &[&[P]], factor: f32) {
        let mut count = 0;
        self.starts.resize(self.inked.len() + 1, 0);
        for (end, inked) in self.starts[1..].iter_mut().zip(&self.inked) {
            count += inked.count_ones() as usize;
            *end = count;
        }
        // Wiping the old ink takes its cache lines back from other cores in one sweep, and not one by one.
        self.ink.clear();
        self.ink.resize(count * GROUP, 0.0);
        let (ink, whole) = (self.ink.as_chunks_mut::<GROUP>().0, images[0].len() / GROUP);
        let mut groups = [&[][..]; TOGETHER];
        groups.iter_mut().zip(images).for_each(|(groups, image)| *groups = image.as_chunks::<GROUP>().0);
        for (group, (&inked, &[start, end])) in self.inked[..whole].iter().zip(self.starts.array_windows()).enumerate()
        {
            for (ink, image) in ink[start..end].iter_mut().zip(Ones(inked)) {
                *ink = groups[image % TOGETHER][group].map(|pixel| factor * pixel.into());
            }
        }
        for (ink, image) in ink[self.starts[whole]..].iter_mut().zip(images) {
            ink.iter_mut().zip(&image[whole * GROUP..]).for_each(|(ink, &pixel)| *ink = factor * pixel.into());
        }
    }

    /// A group's ink in each image that has some, and which image that is.
    #[inline(always)]
    fn entries<const GROUP: usize>(&self, group: usize) -> impl Iterator<Item = ([f32; GROUP], usize)> {
        let ink = &self.ink.as_chunks().0[self.starts[group]..self.starts[group + 1]];
        ink.iter().copied().zip(Ones(self.inked[group]))
    }

    #[inline(always)]
    fn scatter<S: Simd, const GROUP: usize, const LINES: usize>(
        &self,
        simd: S,
        first: usize,
        weights: &[[Line; LINES]],
        out: &mut [[Line; LINES]],
    ) {
        for (group, rows) in (first..).zip(weights.as_chunks().0) {
            if self.inked[group] == 0 {
                continue;
            }
            let weights = load_group::<S, GROUP, LINES, LINES>(simd, rows, 0);
            for (ink, image) in self.entries::<GROUP>(group) {
                for (line, out) in out[image].iter_mut().enumerate() {
                    let mut sum = f32x16::load_array_ref(simd, out);
                    for pixel in 0..GROUP {
                        sum = weights[pixel][line].mul_add(ink[pixel], sum);
                    }
                    sum.store_array(out);
                }
            }
        }
    }

    /// Takes a row's lines `STRIP` at a time.
    #[inline(always)]
    fn gather<S: Simd, const GROUP: usize, const LINES: usize, const STRIP: usize>(
        &self,
        simd: S,
        first: usize,
        delta: &[[Line; LINES]],
        out: &mut [[Line; LINES]],
    ) {
        for (group, rows) in (first..).zip(out.as_chunks_mut().0) {
            if self.inked[group] == 0 {
                continue;
            }
            for left in (0..LINES / STRIP).map(|strip| strip * STRIP) {
                let mut sums = load_group::<S, GROUP, LINES, STRIP>(simd, rows, left);
                for (ink, image) in self.entries::<GROUP>(group) {
                    for line in 0..STRIP {
                        let delta = f32x16::load_array_ref(simd, &delta[image][left + line]);
                        for pixel in 0..GROUP {
                            sums[pixel][line] = delta.mul_add(ink[pixel], sums[pixel][line]);
                        }
                    }
                }
                for pixel in 0..GROUP {
                    for line in 0..STRIP {
                        sums[pixel][line].store_array(&mut rows[pixel][left + line]);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn rows<const LINES: usize>(values: &[f32]) -> &[[Line; LINES]] {
    values.as_chunks().0.as_chunks().0
}

#[inline(always)]
fn rows_mut<const LINES: usize>(values: &mut [f32]) -> &mut [[Line; LINES]] {
    values.as_chunks_mut().0.as_chunks_mut().0
}

#[inline(always)]
fn load_group<S: Simd, const GROUP: usize, const LINES: usize, const STRIP: usize>(
    simd: S,
    rows: &[[Line; LINES]; GROUP],
    left: usize,
) -> [[f32x16<S>; STRIP]; GROUP] {
    let mut vectors = [[f32x16::splat(simd, 0.0); STRIP]; GROUP];
    for pixel in 0..GROUP {
        for line in 0..STRIP {
            vectors[pixel][line] = f32x16::load_array_ref(simd, &rows[pixel][left + line]);
        }
    }
    vectors
}

/// The places of a word's ones. It never ends, since what it is zipped with does.
struct Ones(u64);

impl Iterator for Ones {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let place = self.0.trailing_zeros() as usize;
        self.0 &= self.0.wrapping_sub(1);
        Some(place)
    }
}
