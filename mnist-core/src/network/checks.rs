//! Whether a network's parts fit each other, and the images that it is given.

use super::stages::{MapShape, map_shapes};
use super::{Activation, Convolution, Layer, Network};
use crate::Result;
use crate::data::Dataset;
use crate::error::{bail, check_setting, ensure};
use ndarray::Array1;

impl Network {
    /// The height and width of the images this network reads; square, if it does not say.
    pub(crate) fn image_size(&self) -> Option<(usize, usize)> {
        let inputs = self.inputs();
        let sizes = [self.preparation.image_size, Some((inputs.isqrt(), inputs.isqrt()))];
        sizes.into_iter().flatten().find(|&(height, width)| height.checked_mul(width) == Some(inputs))
    }

    pub(crate) fn check_size(&self, (height, width): (usize, usize)) -> Result<()> {
        self.check()?;
        let inputs = self.inputs();
        match self.image_size() {
            Some((h, w))
                if height * width != inputs
                    || ((h, w) != (height, width) && self.preparation.image_size == Some((h, w))) =>
            {
                bail!(
                    BadData: "the images are {height}×{width}, but the network reads {h}×{w}; for photos or MNIST's digits use `.prepared_for(&network)?` on the digit or the data set. Otherwise use `.resized({h}, {w})?` on the data set, or train on images of this size"
                )
            }
            None if height * width != inputs => {
                bail!(BadData: "the images have {} pixels, but the network has {inputs} inputs", height * width)
            }
            _ => Ok(()),
        }
    }

    /// The data with its classes numbered like this network's outputs, if it can train or be scored on them.
    pub(crate) fn matched(&self, data: &Dataset) -> Result<Dataset> {
        self.check_size(data.image_size())?;
        let data = data.numbered_like(&self.class_names)?;
        let labels = data.required_labels()?;
        let (highest, outputs) = (labels.iter().max().map_or(0, |&label| usize::from(label)), self.classes());
        ensure!(
            BadData: highest < outputs,
            "the labels run up to {highest}, but the network's {outputs} outputs stand for 0 to {}; train a new network on this data",
            outputs - 1
        );
        Ok(data)
    }

    /// The fields are public, so their shapes are checked before every use.
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(BadData: !self.layers.is_empty(), "the network has 0 layers; it needs at least one");
        let mut sending = self.layers[0].weights.ncols();
        for (l, Layer { weights, bias }) in self.layers.iter().enumerate() {
            let (to, from) = weights.dim();
            ensure!(
                BadData: to > 0 && from > 0,
                "layers[{l}].weights is {to}×{from}; a layer needs at least one node and one input"
            );
            ensure!(
                BadData: from == sending,
                "layers[{l}].weights is {to}×{from}, but the layer before it has {sending} nodes; weights are (to × from)"
            );
            let biases = bias.as_ref().map_or(to, Array1::len);
            ensure!(BadData: biases == to, "layers[{l}] has {to} nodes but {biases} biases");
            sending = to;
        }
        let names = self.class_names.len();
        ensure!(BadData: names == 0 || names == sending, "the network has {sending} outputs but {names} class names");
        self.check_stages()?;
        check_setting("the input for paper", self.preparation.paper, -1.0..=0.99)
    }

    fn check_stages(&self) -> Result<()> {
        let Some(last) = self.convolutions.len().checked_sub(1) else { return Ok(()) };
        ensure!(BadData: self.preparation.image_size.is_some(), "a network with convolutions needs its `preparation.image_size`");
        ensure!(
            self.activation != Activation::Softmax,
            "softmax is for the outputs; give the filters `Activation::Relu`"
        );
        let shapes = self.map_shapes()?;
        for (number, Convolution { weights, bias }) in self.convolutions.iter().enumerate() {
            let ((to, from, height, width), maps) = (weights.dim(), shapes[number].0);
            ensure!(BadData:
                from == maps && height == width && bias.len() == to,
                "convolutions[{number}] has {to}×{from}×{height}×{width} weights and {} biases, but needs {to}×{maps}×{height}×{height} and {to}",
                bias.len()
            );
        }
        let ((maps, height, width), inputs) = (shapes[last + 1], self.layers[0].weights.ncols());
        ensure!(BadData: maps * height * width == inputs, "the last stage makes {maps} maps of {height}×{width}, but layers[0] has {inputs} inputs");
        Ok(())
    }

    /// The shape of the image, and then of what each stage makes.
    pub(crate) fn map_shapes(&self) -> Result<Vec<MapShape>> {
        let stages: Vec<_> = self.convolutions.iter().map(Convolution::shape).collect();
        map_shapes(self.preparation.image_size.unwrap_or_default(), &stages)
    }

    pub(crate) fn inputs(&self) -> usize {
        match self.preparation.image_size {
            Some((height, width)) if !self.convolutions.is_empty() => height.saturating_mul(width),
            _ => self.layers.first().map_or(0, |layer| layer.weights.ncols()),
        }
    }
}

pub(crate) fn check_outputs(outputs: &[f32]) -> Result<()> {
    ensure!(Diverged:
        outputs.iter().all(|output| output.is_finite()),
        "an output is not a finite number, because a weight is NaN or huge; train again with a lower learning rate"
    );
    Ok(())
}

pub(super) fn check_vector(name: &str, values: &[f32], length: usize) -> Result<()> {
    ensure!(
        BadData: values.len() == length,
        "the {name} has {} values, but the network has {length} {name} nodes",
        values.len()
    );
    match values.iter().position(|value| !value.is_finite()) {
        Some(index) => bail!(BadData: "{name} {index} is {}; it must be a finite number", values[index]),
        None => Ok(()),
    }
}
