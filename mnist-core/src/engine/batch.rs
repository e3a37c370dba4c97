//! Some images, prepared as a model wants them.

use super::simd::{Images, sum, vectorised};
use super::stage::ROW;
use super::warp::Warper;
use crate::data::{Dataset, Distortion, Variation};
use crate::network::{Network, Preparation};

/// Some prepared images. Each input is x = paper + q, where q is zero for a blank pixel.
#[derive(Default)]
pub(super) struct Batch {
    pub q: Images,
    /// Σ q for each image.
    pub ink: Vec<f32>,
    /// For convolutions: every x, image after image. Their forward pass writes its features to `q`.
    pub inputs: Vec<f32>,
    pub images: usize,
    warper: Option<Warper>,
}

/// How a model wants its images.
#[derive(Clone, Copy)]
pub(super) struct Intake {
    pub preparation: Preparation,
    pub has_stages: bool,
}

impl Intake {
    pub fn new(network: &Network) -> Self {
        Self { preparation: network.preparation, has_stages: !network.convolutions.is_empty() }
    }
}

impl Batch {
    /// One input for convolutions, already prepared.
    pub fn of_input(input: &[f32]) -> Self {
        Self { inputs: [input, &[0.0; ROW]].concat(), images: 1, ..Self::default() }
    }

    /// Prepares these images, each varied in its own way.
    pub fn fill(
        &mut self,
        Intake { preparation, has_stages }: Intake,
        data: &Dataset,
        distortion: &Distortion,
        images: &[(usize, Variation)],
    ) {
        let warper = self.warper.get_or_insert_with(|| Warper::new(data.image_size()));
        images.iter().for_each(|&(index, _)| data.prefetch(index));
        let pixels = data.pixels_per_image();
        let mut prepare = |row: usize, image: &mut [f32]| {
            let (index, variation) = images[row];
            vectorised!(data.copy_image(index, image));
            preparation.apply(image, warper, distortion, variation);
        };
        self.images = images.len();
        if !has_stages {
            self.ink.clear();
            let is_plain = !preparation.straighten && *distortion == Distortion::none();
            let plain = |&(index, variation): &(usize, Variation)| {
                data.bytes_of(index).filter(|_| is_plain && variation.turn == 0.0)
            };
            if let Some(rows) = images.iter().map(plain).collect::<Option<Vec<_>>>() {
                let factor = (1.0 - preparation.paper) / 255.0;
                self.q.fill_from_bytes(&rows, factor);
                return vectorised!(for row in rows {
                    self.ink.push(factor * row.iter().fold(0, |sum, &byte| sum + u64::from(byte)) as f32);
                });
            }
            self.q.fill((images.len(), pixels), &mut |row, image| {
                prepare(row, image);
                self.ink.push(if preparation.paper == 0.0 { 0.0 } else { sum(image) });
            });
        } else {
            self.inputs.resize(images.len() * pixels + ROW, 0.0);
            self.inputs
                .chunks_exact_mut(pixels)
                .take(images.len())
                .enumerate()
                .for_each(|(row, image)| prepare(row, image));
            if preparation.paper != 0.0 {
                self.inputs.iter_mut().for_each(|input| *input += preparation.paper);
            }
        }
    }
}
