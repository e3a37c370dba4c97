//! Imitation photos: MNIST digits, enlarged, inverted, shaded and saved as JPEG.

use mnist_core::prelude::*;
use ndarray_rand::rand::{Rng, SeedableRng, rngs::SmallRng};
use std::path::Path;

/// Red, green and blue from 0 to 1.
pub type Colour = [f32; 3];

#[derive(Clone)]
pub struct Photo(pub Array2<Colour>);

pub const PEN: Colour = [0.12, 0.14, 0.35];
pub const WOOD: Colour = [0.5, 0.33, 0.18];
pub const PAPER: Colour = [0.9, 0.88, 0.82];

impl Photo {
    pub fn blank(height: usize, width: usize, paper: Colour) -> Self {
        Self(Array2::from_elem((height, width), paper))
    }

    /// Lays this colour on each pixel, as thickly as `cover` says.
    pub fn paint(mut self, colour: Colour, cover: impl Fn(f32, f32) -> f32) -> Self {
        for ((y, x), pixel) in self.0.indexed_iter_mut() {
            let cover = cover(y as f32, x as f32).clamp(0.0, 1.0);
            *pixel = [0, 1, 2].map(|channel| pixel[channel] + cover * (colour[channel] - pixel[channel]));
        }
        self
    }

    /// Writes a digit, `side` pixels square, with its top left corner at `corner`.
    pub fn write(self, digit: &Digit, corner: (f32, f32), side: f32, pen: Colour) -> Self {
        let at = |y: f32, x: f32| digit.pixels.get((y as i64 as usize, x as i64 as usize)).copied().unwrap_or(0.0);
        self.paint(pen, |y, x| {
            let (y, x) = ((y - corner.0 + 0.5) * 28.0 / side - 0.5, (x - corner.1 + 0.5) * 28.0 / side - 0.5);
            let (top, left, down, across) = (y.floor(), x.floor(), y - y.floor(), x - x.floor());
            let row = |y| at(y, left) * (1.0 - across) + at(y, left + 1.0) * across;
            (row(top) * (1.0 - down) + row(top + 1.0) * down - 0.2) / 0.6
        })
    }

    pub fn ruled(self, spacing: f32, colour: Colour) -> Self {
        self.paint(colour, |y, x| f32::from((y + 0.03 * x) % spacing < 2.0))
    }

    /// Uneven light from a seeded direction, and a camera's grain.
    pub fn shaded(self, seed: u64) -> Self {
        let (mut random, (height, width)) = (SmallRng::seed_from_u64(seed), self.0.dim());
        let (sin, cos) = random.random_range(0.0..6.3_f32).sin_cos();
        let mut photo = self
            .paint([0.0; 3], |y, x| 0.25 + 0.35 * (sin * (y / height as f32 - 0.5) + cos * (x / width as f32 - 0.5)));
        photo.0.mapv_inplace(|pixel| {
            let grain = random.random_range(-0.02..0.02);
            pixel.map(|channel| channel + grain)
        });
        photo
    }

    /// This sheet on a grained desk, turned by `degrees`, with its far edge a share `recedes` further from the camera.
    pub fn on_desk(&self, desk: Colour, degrees: f32, recedes: f32) -> Self {
        let ((height, width), (sin, cos)) = (self.0.dim(), degrees.to_radians().sin_cos());
        let margin = height.max(width) / 2;
        Self(Array2::from_shape_fn((height + margin, width + margin), |(row, column)| {
            let (y, x) = (row as f32 - (height + margin) as f32 / 2.0, column as f32 - (width + margin) as f32 / 2.0);
            let (y, x) = (cos * y - sin * x, sin * y + cos * x);
            let nearness = 1.0 + recedes * y / height as f32;
            let [y, x] = [(y, height), (x, width)]
                .map(|(place, side)| (place / nearness + side as f32 / 2.0).floor() as i64 as usize);
            let grain = 1.0 + 0.15 * (row as f32 * 0.9 + 3.0 * (column as f32 * 0.02).sin()).sin();
            self.0.get((y, x)).copied().unwrap_or(desk.map(|channel| channel * grain))
        }))
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.iter().flatten().map(|channel| (channel * 255.0).round() as u8).collect()
    }

    /// Saves with an EXIF orientation, where 1 is upright.
    pub fn save_jpeg(&self, path: &Path, orientation: u8) {
        let mut encoder = jpeg_encoder::Encoder::new_file(path, 75).unwrap();
        let exif =
            [b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0".as_slice(), &[orientation], &[0; 6]].concat();
        encoder.add_app_segment(1, exif).unwrap();
        encoder
            .encode(&self.bytes(), self.0.ncols() as u16, self.0.nrows() as u16, jpeg_encoder::ColorType::Rgb)
            .unwrap();
    }
}

/// Rows of ten digits that slope a little.
pub fn page(digits: &Dataset) -> Photo {
    let mut page = Photo::blank(110 * digits.len().div_ceil(10) + 80, 900, PAPER);
    for index in 0..digits.len() {
        let (row, column) = ((index / 10) as f32, (index % 10) as f32);
        page = page.write(
            &digits.digit(index).unwrap(),
            (25.0 + 110.0 * row + 4.0 * column, 25.0 + 85.0 * column),
            80.0,
            PEN,
        );
    }
    page.shaded(1)
}
