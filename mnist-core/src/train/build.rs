//! From a recipe and its data to the network that training starts from.

use super::Recipe;
use crate::Result;
use crate::data::{Dataset, Distortion};
use crate::error::ensure;
use crate::network::stages::map_shapes;
use crate::network::{Convolution, Network, Preparation};

/// L-BFGS holds about thirty copies, which is 600 MB of these.
const MOST_SEARCHED_WEIGHTS: f64 = 5e6;

impl Recipe {
    /// The untrained network that [`Recipe::train`] starts from.
    pub fn network(&self, data: &Dataset) -> Result<Network> {
        let (outputs, class_names) = match &self.targets {
            Some(targets) => (targets.ncols(), Vec::new()),
            None => data.required_labels().map(|_| (data.classes(), data.names().to_vec()))?,
        };
        let stages: Vec<_> = self.convolution.iter().map(|&filters| (filters, self.filter_size)).collect();
        let shapes = map_shapes(data.image_size(), &stages)?;
        let stage = |number: usize| {
            let sizes = [shapes[number].0 * self.filter_size.pow(2), shapes[number + 1].0];
            let layers = self.start.layers(&sizes, true, self.seed_for(usize::MAX, number))?;
            Ok(Convolution::from_layer(&layers[0], self.filter_size))
        };
        let (maps, height, width) = shapes[stages.len()];
        let sizes = [&[maps * height * width], &self.hidden[..], &[outputs]].concat();
        self.check_weights(sizes.windows(2).map(|pair| pair[0] as f64 * pair[1] as f64).sum())?;
        let (image_size, straighten) = (Some(data.image_size()), self.suited_to(data).straighten);
        Ok(Network {
            convolutions: (0..stages.len()).map(stage).collect::<Result<_>>()?,
            layers: self.start.layers(&sizes, self.biases, self.seed)?,
            activation: self.activation,
            output: self.output,
            preparation: Preparation { paper: self.paper, straighten, image_size, framing: data.framing() },
            class_names,
        })
    }

    /// This recipe, less a preset's straightening and distortion if the images are not handwriting.
    pub(crate) fn suited_to(&self, data: &Dataset) -> Self {
        let applies = self.for_handwriting == (false, false) || data.looks_handwritten();
        if applies { self.clone() } else { Self { left_out: true, ..self.without_handwriting_aids() } }
    }

    pub(super) fn without_handwriting_aids(&self) -> Self {
        let (straightens, distorts) = self.for_handwriting;
        let distortion = if distorts { Distortion::none() } else { self.distortion };
        Self {
            straighten: self.straighten && !straightens,
            distortion,
            for_handwriting: (false, false),
            ..self.clone()
        }
    }

    pub(crate) fn check_weights(&self, weights: f64) -> Result<()> {
        ensure!(
            !self.searches() || weights <= MOST_SEARCHED_WEIGHTS,
            "{:?} keeps many copies of the weights, so {weights} are too many; the limit is {MOST_SEARCHED_WEIGHTS}. Use fewer hidden nodes",
            self.optimiser
        );
        Ok(())
    }

    /// This recipe, with the settings that a network brings with it taken from that network.
    pub(super) fn describing(&self, network: &Network) -> Self {
        let sizes = network.sizes();
        Self {
            convolution: network.convolutions.iter().map(|stage| stage.shape().0).collect(),
            filter_size: network.convolutions.first().map_or(self.filter_size, |stage| stage.shape().1),
            hidden: sizes[1..sizes.len() - 1].to_vec(),
            activation: network.activation,
            output: network.output,
            biases: network.layers.iter().any(|layer| layer.bias.is_some()),
            paper: network.preparation.paper,
            straighten: network.preparation.straighten,
            targets: None,
            ..self.clone()
        }
    }
}
