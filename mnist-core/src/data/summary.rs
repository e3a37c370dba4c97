//! What a data set says about itself.

use super::Dataset;
use ndarray::{Axis, s};
use std::fmt;

/// How many images are looked at.
const SAMPLE: usize = 100;

impl Dataset {
    /// What to call if the digits look inverted or sideways.
    pub fn advice(&self) -> Option<&'static str> {
        let (height, width) = self.image_size();
        let digits =
            (0..self.len()).step_by(self.len().div_ceil(SAMPLE).max(1)).filter_map(|index| self.digit(index).ok());
        let mean =
            digits.map(|digit| (digit.pixels, 1.0)).reduce(|(sum, count), (pixels, _)| (sum + pixels, count + 1.0));
        let mean = mean.map(|(sum, count)| sum / count).filter(|_| height.min(width) >= 8)?;
        let corners = mean.slice(s![..;height - 1, ..;width - 1]).mean()?;
        // Digits are taller than they are wide.
        let spread = |across: usize| {
            let ink = mean.sum_axis(Axis(across));
            let moment = |power| {
                ink.iter().enumerate().map(|(place, ink)| ink * (place as f32).powi(power)).sum::<f32>() / ink.sum()
            };
            moment(2) - moment(1).powi(2)
        };
        if corners > 0.5 && corners > mean.mean()? + 0.02 {
            Some("The images look inverted, with ink for paper. `.inverted()` fixes that.")
        } else if height == width && spread(0) > 1.25 * spread(1) {
            Some("The digits look sideways, as MATLAB and EMNIST store them. `.transposed()` fixes that.")
        } else {
            None
        }
    }
}

/// The count, the size and the classes, and what the loader made of the file.
impl fmt::Display for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((height, width), count) = (self.image_size(), self.len());
        write!(f, "{count} image{}, {height}×{width}, ", if count == 1 { "" } else { "s" })?;
        match self.labels() {
            Some(_) => write!(f, "{} classes", self.classes())?,
            None => write!(f, "no labels")?,
        }
        self.notes.iter().try_for_each(|note| write!(f, "; {note}"))?;
        self.advice().iter().try_for_each(|advice| write!(f, ". {advice}"))
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dataset({self})")
    }
}
