//! The steps that a digit and a page share: find the sheet, then the ink on it, then take away lines and frames.

use super::decode::Decoded;
use super::hand::{Hand, without_frames};
use super::ink::{self, Ink};
use super::sheet::Sheet;
use super::stroke::Stroke;
use super::{rules, shades};
use crate::data::resize;
use crate::error::bail;
use crate::{Result, interrupt};
use ndarray::Array2;

/// Smaller pictures are enlarged, so that a stroke is several pixels wide.
const LEAST_SIDE: usize = 112;
/// If the digits come out smaller than this, the picture is read again in more detail, up to so many pixels.
const LEAST_HEIGHT: f32 = 22.0;
const MOST_PIXELS: usize = 16_000_000;

pub(super) struct Scene {
    pub picture: Array2<f32>,
    pub sheet: Array2<f32>,
    pub ink: Ink,
    pub strokes: Vec<Stroke>,
    pub hand: Hand,
}

impl Scene {
    /// It is shrunk to at most this many pixels first, which keeps a 12-megapixel photo quick.
    pub fn of(decoded: &Decoded, pixels: usize) -> Result<Self> {
        let factor = shades::factor_for(decoded, pixels);
        let colours = shades::shrunk(decoded, factor);
        let sheet = Sheet::find(&colours);
        let mut scene = Self::on(shades::grey(&colours), sheet.as_ref());

        let tall = scene.as_ref().map_or(LEAST_HEIGHT / 2.0, |scene| scene.hand.tall);
        let finer = ((factor as f32 * tall / LEAST_HEIGHT) as usize).max(shades::factor_for(decoded, MOST_PIXELS));
        if finer < factor {
            interrupt::check()?;
            scene = Self::on(shades::grey(&shades::shrunk(decoded, finer)), sheet.as_ref());
        }
        scene.map_or_else(no_digit, Ok)
    }

    pub fn on(picture: Array2<f32>, sheet: Option<&Sheet>) -> Option<Self> {
        let flat = enlarged(sheet.map_or_else(|| picture.clone(), |sheet| sheet.flattened(&picture)));
        match writing(&flat, sheet.is_some_and(|sheet| sheet.is_bright && sheet.is_certain())) {
            Some((ink, strokes, hand)) => Some(Self { picture, sheet: flat, ink, strokes, hand }),
            None => sheet.filter(|sheet| !sheet.is_certain()).and_then(|_| Self::on(picture, None)),
        }
    }
}

fn writing(sheet: &Array2<f32>, is_paper: bool) -> Option<(Ink, Vec<Stroke>, Hand)> {
    let (mut ink, strokes) = ink::find(sheet, is_paper)?;
    let longest = strokes.iter().map(Stroke::size).fold(0.0, f32::max);
    let [mut strokes, mut frames] = without_frames(strokes, sheet.dim());
    // Now that the digits' size is known, a line need not cross the whole picture to be told from them.
    let length = Hand::of(&strokes, sheet.dim()).map_or(longest / 2.0, |hand| 3.0 * hand.tall);
    if longest >= length && rules::erase(&mut ink.amounts, 0.8 * ink.threshold, length) {
        [strokes, frames] = without_frames(ink.strokes(), sheet.dim());
    }
    ink.set_aside.extend(frames.iter().map(|frame| frame.bounds));
    Hand::of(&strokes, sheet.dim()).map(|hand| (ink, strokes, hand))
}

fn enlarged(picture: Array2<f32>) -> Array2<f32> {
    let (height, width) = picture.dim();
    let factor = LEAST_SIDE.div_ceil(height.max(width));
    if factor > 1 { resize(picture.view(), (height * factor, width * factor)) } else { picture }
}

pub(super) fn no_digit<T>() -> Result<T> {
    bail!(BadData: "no digit found; write larger or darker, on plain paper")
}
