//! A network's parameters in other orders.

use super::{Convolution, Layer, Network};
use crate::Result;
use crate::error::{bail, ensure};
use ndarray::{Array1, ArrayView2, Axis};

impl Network {
    /// Every parameter in MATLAB's order: layer after layer, Θ column by column, with the biases as column 0.
    ///
    /// A convolution stage counts as a layer with a filter in each row.
    pub fn unrolled(&self) -> Array1<f32> {
        let mut theta = Vec::new();
        for layer in self.all_layers() {
            theta.extend(layer.bias.iter().flatten());
            layer.weights.t().iter().for_each(|&weight| theta.push(weight));
        }
        Array1::from(theta)
    }

    /// A network of this shape, with the parameters from an unrolled vector.
    pub fn with_unrolled(&self, theta: &Array1<f32>) -> Result<Self> {
        let mut layers = self.all_layers();
        let count: usize = layers.iter().map(Layer::parameters).sum();
        ensure!(BadData: theta.len() == count, "θ has {} values, but {self:?} has {count} parameters", theta.len());
        let theta = theta.to_vec();
        let mut unused = &theta[..];
        let mut take = |count| unused.split_off(..count).expect("counted above");
        for layer in &mut layers {
            layer.bias.iter_mut().for_each(|bias| *bias = take(bias.len()).to_vec().into());
            let (to, from) = layer.weights.dim();
            layer.weights.assign(&ArrayView2::from_shape((from, to), take(to * from)).expect("counted above").t());
        }
        Ok(self.with_all_layers(layers))
    }

    /// The network that gives the same answers for transposed images.
    pub fn transposed(&self) -> Result<Self> {
        self.check()?;
        let Some((height, width)) = self.image_size() else {
            bail!(BadData: "the inputs of {self:?} make no square image")
        };
        let (_, rows, columns) =
            if self.convolutions.is_empty() { (1, height, width) } else { self.map_shapes()?[self.convolutions.len()] };
        let turned = |place: usize| place % rows * columns + place / rows;
        let order: Vec<_> = (0..self.layers[0].weights.ncols())
            .step_by(rows * columns)
            .flat_map(|map| (0..rows * columns).map(move |place| map + turned(place)))
            .collect();
        let mut network = self.clone();
        network.convolutions.iter_mut().for_each(|stage| stage.weights.swap_axes(2, 3));
        network.layers[0].weights = self.layers[0].weights.select(Axis(1), &order).as_standard_layout().into_owned();
        network.preparation.image_size = Some((width, height));
        Ok(network)
    }

    /// The stages as layers, and then the layers.
    pub(crate) fn all_layers(&self) -> Vec<Layer> {
        self.convolutions.iter().map(Convolution::to_layer).chain(self.layers.iter().cloned()).collect()
    }

    /// Undoes [`Self::all_layers`].
    pub(crate) fn with_all_layers(&self, mut layers: Vec<Layer>) -> Self {
        let stages = layers.drain(..self.convolutions.len()).zip(&self.convolutions);
        let convolutions = stages.map(|(layer, stage)| Convolution::from_layer(&layer, stage.shape().1)).collect();
        Self { convolutions, ..self.with_layers(layers) }
    }
}
