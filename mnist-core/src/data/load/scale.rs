//! From stored values to paper 0 and ink 1.

use super::options::ask;
use crate::Result;
use crate::data::Pixels;
use crate::data::array::{Array, Numbers, place};
use crate::error::ensure;

/// How many images are looked at.
const SAMPLE: usize = 500;
/// Resampled images overshoot their range; the course's run from −0.13 to 1.13.
const OVERSHOOT: f32 = 0.3;

/// What the values of a file are like.
struct Survey {
    least: f32,
    most: f32,
    /// The median image's extremes, which one typo does not move.
    usual: (f32, f32),
    /// Paper, if the images have any.
    commonest: f32,
    are_whole: bool,
}

pub(super) fn to_pixels(
    mut images: Array,
    (height, width): (usize, usize),
    range: Option<(f32, f32)>,
    notes: &mut Vec<String>,
) -> Result<Pixels> {
    let (paper, ink) = match range {
        Some(range) => range,
        None => infer(&mut images, height * width, notes)?,
    };
    ensure!((ink - paper).is_normal(), "the range {paper} to {ink} needs two different finite numbers");
    notes.push(format!("pixels from {paper} to {ink}"));
    Ok(match images.numbers {
        Numbers::Bytes(bytes) if (paper, ink) == (0.0, 255.0) => Pixels::Bytes(bytes),
        numbers => {
            let mut pixels = numbers.into_floats();
            pixels.iter_mut().for_each(|value| *value = (*value - paper) / (ink - paper));
            ensure!(
                pixels.iter().all(|pixel| pixel.is_finite()),
                "the range {paper} to {ink} is too narrow for these values"
            );
            Pixels::Floats(pixels)
        }
    })
}

/// One of the customary ranges, never the file's own extremes, so that a test file matches its training file.
fn infer(images: &mut Array, pixels: usize, notes: &mut Vec<String>) -> Result<(f32, f32)> {
    let survey = Survey::of(&images.numbers, pixels);
    let Survey { least, most, commonest, .. } = survey;
    // Java's bytes, and NumPy's int8, show 255 as −1.
    if survey.are_whole && commonest == 0.0 && (-128.0..=-100.0).contains(&least) && most <= 127.0 {
        let signed = std::mem::take(&mut images.numbers).into_floats();
        images.numbers = Numbers::Bytes(signed.into_iter().map(|value| (value as i8).cast_unsigned()).collect());
        notes.push("signed bytes".into());
        return Ok((0.0, 255.0));
    }
    let Some((paper, ink)) = survey.customary_range(pixels) else {
        let doubt = format!(
            "the pixels run from {least} to {most}, which leaves open what paper and ink are. Use one range for all your files"
        );
        if least >= 0.0 && most <= 255.0 {
            ask!([format!("range(0, {})", most.ceil()), "range(0, 255)"], "{doubt};");
        } else if commonest != least && least < 0.0 && most < 1000.0 && survey.usual.1 < 16.0 {
            ask!(["range(0, 1)"], "{doubt}. To keep standardised values as they are,");
        }
        ask!([format!("range({least:?}, {most:?})")], "{doubt};");
    };
    let allowed = paper - OVERSHOOT * (ink - paper)..=ink + OVERSHOOT * (ink - paper);
    if !allowed.contains(&least) || !allowed.contains(&most) {
        let index = (0..images.numbers.len()).find(|&index| !allowed.contains(&images.numbers.get(index))).unwrap_or(0);
        let (row, value) = (place(&images.lines, index / pixels), images.numbers.get(index));
        ask!(
            [format!("range({paper}, {ink})")],
            "{row} has the pixel {value}, but most images run from {paper} to {ink}. Correct it; or, to keep it,"
        );
    }
    Ok((paper, ink))
}

impl Survey {
    fn of(numbers: &Numbers, pixels: usize) -> Self {
        let widen = |(least, most): (f32, f32), &value: &f32| (value.min(least), value.max(most));
        let extremes = |values: &[f32]| values.iter().fold((f32::MAX, f32::MIN), widen);
        let (least, most) = match numbers {
            Numbers::Bytes(bytes) => (0.0, bytes.iter().fold(0, |most, &byte| byte.max(most)).into()),
            Numbers::Floats(floats) => extremes(floats),
        };
        let count = numbers.len() / pixels;
        let image =
            |image: usize| Vec::from_iter((image * pixels..(image + 1) * pixels).map(|index| numbers.get(index)));
        let sample: Vec<_> = (0..count).step_by(count.div_ceil(SAMPLE)).map(image).collect();
        let (lows, highs): (Vec<_>, Vec<_>) =
            sample.iter().map(|image| extremes(image)).filter(|(low, high)| low < high).unzip();
        let median = |mut values: Vec<f32>| {
            values.sort_by(f32::total_cmp);
            values.get(values.len().saturating_sub(1) / 2).copied()
        };
        let mut values: Vec<_> = sample.iter().step_by(sample.len().div_ceil(10)).flatten().copied().collect();
        values.sort_unstable_by(f32::total_cmp);
        Self {
            least,
            most,
            usual: (median(lows).unwrap_or(least), median(highs).unwrap_or(most)),
            commonest: values.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or(0.0, |run| run[0]),
            are_whole: values.iter().all(|value| value.fract() == 0.0),
        }
    }

    fn customary_range(&self, pixels: usize) -> Option<(f32, f32)> {
        match self.usual {
            (0.0, 0.0) | (-0.3.., 0.1..=1.3) => Some((0.0, 1.0)),
            (-1.3..=-0.7, ..=1.3) => Some((-1.0, 1.0)),
            // The 8×8 digits of scikit-learn count up to 16. Larger images that stop short of it may just be dark.
            (0.0.., 1.3..=16.0) if self.most == 16.0 || (pixels <= 64 && self.are_whole) => Some((0.0, 16.0)),
            (-50.0.., 16.0..=305.0) if self.most >= 64.0 => Some((0.0, 255.0)),
            _ => None,
        }
    }
}
