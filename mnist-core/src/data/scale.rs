//! From stored values to paper 0 and ink 1.

use super::Pixels;
use super::array::Numbers;
use crate::Result;
use crate::error::{bail, ensure};

/// Picks one of the customary ranges, never the file's own extremes, so that a test file matches its training file.
pub(super) fn to_pixels(numbers: Numbers, range: Option<(f32, f32)>, notes: &mut Vec<String>) -> Result<Pixels> {
    let (paper, ink) = match range {
        Some(range) => range,
        None => customary_range(&numbers)?,
    };
    ensure!((ink - paper).is_normal(), "the range {paper} to {ink} needs two different finite numbers");
    notes.push(format!("pixels from {paper} to {ink}"));
    Ok(match numbers {
        Numbers::Bytes(bytes) if (paper, ink) == (0.0, 255.0) => Pixels::Bytes(bytes),
        numbers => {
            Pixels::Floats(numbers.into_floats().into_iter().map(|value| (value - paper) / (ink - paper)).collect())
        }
    })
}

fn customary_range(numbers: &Numbers) -> Result<(f32, f32)> {
    let (least, most, whole) = match numbers {
        Numbers::Bytes(bytes) => (0.0, f32::from(bytes.iter().fold(0, |most, &byte| byte.max(most))), true),
        Numbers::Floats(floats) => {
            let (least, most) =
                floats.iter().fold((f32::MAX, f32::MIN), |(least, most), &value| (value.min(least), value.max(most)));
            (least, most, most <= 16.0 && floats.iter().all(|value| value.fract() == 0.0))
        }
    };
    // Resampled images overshoot a little; the course's run from −0.13 to 1.13.
    Ok(match (least, most) {
        (-0.3.., ..=1.3) => (0.0, 1.0),
        (-1.3..=-0.7, ..=1.3) => (-1.0, 1.0),
        (0.0.., ..=16.0) if whole || most >= 8.0 => (0.0, 16.0),
        (-50.0.., 17.0..=305.0) => (0.0, 255.0),
        _ => bail!(
            "the pixels run from {least} to {most}, which is none of 0 to 255, 0 to 16, 0 to 1 and −1 to 1; say what paper and ink are with `Dataset::loader().range({least}, {most})`"
        ),
    })
}
