//! Settles a doubt about labels by looking: each of a few images is matched to the nearest of MNIST's training digits.

use crate::data::Dataset;
use crate::data::examples::Examples;
use std::cell::OnceCell;

const EXAMPLES: usize = 600;
const SAMPLE: usize = 60;
/// With fewer matches, luck could decide.
const LEAST_MATCHES: usize = 4;

pub(super) struct Likeness<'a> {
    data: &'a Dataset,
    /// For some of the images: its index, and the digit that it looks like upright and on its side.
    answers: OnceCell<Vec<(usize, [f32; 2])>>,
}

impl<'a> Likeness<'a> {
    pub fn new(data: &'a Dataset) -> Self {
        Self { data, answers: OnceCell::new() }
    }

    /// Which of these lists of labels the images bear out, if clearly one does.
    pub fn best(&self, readings: &[Vec<f32>]) -> Option<usize> {
        let answers = self.answers.get_or_init(|| self.look());
        let matches = |labels: &Vec<f32>| {
            let matches = |turn: usize| {
                answers.iter().filter(|(index, digits)| labels.get(*index) == Some(&digits[turn])).count()
            };
            matches(0).max(matches(1))
        };
        let matches: Vec<_> = readings.iter().map(matches).collect();
        let best = (0..readings.len()).max_by_key(|&reading| matches[reading])?;
        let stands_out = (0..readings.len()).all(|other| other == best || 2 * matches[other] < matches[best]);
        // Any blot is nearest to some digit, so images that all get one answer show nothing.
        let are_varied = answers.iter().any(|(index, _)| readings[best].get(*index) != readings[best].first());
        (matches[best] >= LEAST_MATCHES && 2 * matches[best] > answers.len() && stands_out && are_varied)
            .then_some(best)
    }

    fn look(&self) -> Vec<(usize, [f32; 2])> {
        let examples = Examples::new(EXAMPLES);
        let is_inverted = self.data.looks_inverted();
        let answer = |index: usize| {
            let pixels = self.data.digit_at(index).pixels;
            let pixels = if is_inverted { 1.0 - pixels } else { pixels };
            (index, [pixels.view(), pixels.t()].map(|image| f32::from(examples.nearest(image).label)))
        };
        self.data.spread(SAMPLE).into_iter().map(answer).collect()
    }
}
