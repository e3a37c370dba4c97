//! The network. Begin with `pass.rs`, which has its maths on one page.

mod activation;
mod inside;
mod layer;
mod loss;
pub(crate) mod pass;
mod preparation;
pub(crate) mod start;

pub use activation::Activation;
pub(crate) use activation::argmax;
pub use layer::Layer;
pub use loss::Loss;
pub use preparation::Preparation;
pub(crate) use start::shape_name;

use crate::data::{Dataset, Digit};
use crate::error::{bail, check_setting, ensure};
use crate::{Result, interrupt};
use ndarray::{Array1, ArrayView2, Axis};
use pass::Pass;
use start::Start;
use std::fmt;

/// A fully connected network.
///
/// ```
/// # use mnist_core::prelude::*;
/// let mut network = Network::new(&[2, 8, 1])?;
/// let (input, target) = ([0.9, 0.1], [0.8]);
/// for _ in 0..1000 {
///     network.train_step(&input, &target, 0.5)?;
/// }
/// assert!((network.query(&input)?[0] - 0.8).abs() < 0.01);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Network {
    /// From the input side to the output side.
    pub layers: Vec<Layer>,
    /// What the hidden nodes do with their sums.
    pub activation: Activation,
    /// What the output nodes do with theirs.
    pub output: Activation,
    /// How an image becomes the first layer's input.
    pub preparation: Preparation,
    /// What each output stands for. Empty if that is just its number.
    pub class_names: Vec<String>,
}

impl Network {
    /// The book's untrained network, with this many inputs and nodes in each layer, such as `&[784, 200, 10]`.
    pub fn new(sizes: &[usize]) -> Result<Self> {
        let preparation = Preparation { paper: 0.01, ..Preparation::default() };
        Ok(Self { preparation, ..Self::of_layers(Start::Book.layers(sizes, false, 0)?) })
    }

    /// Sigmoid layers, which take an image as it is.
    pub(crate) fn of_layers(layers: Vec<Layer>) -> Self {
        let (activation, output) = (Activation::Sigmoid, Activation::Sigmoid);
        Self { layers, activation, output, preparation: Preparation::default(), class_names: Vec::new() }
    }

    /// Another network with these layers, and all else the same.
    pub(crate) fn with_layers(&self, layers: Vec<Layer>) -> Self {
        Self { layers, class_names: self.class_names.clone(), ..*self }
    }

    /// The number of inputs, then of each layer's nodes.
    pub fn sizes(&self) -> Vec<usize> {
        let inputs = self.layers.first().map(|layer| layer.weights.ncols());
        inputs.into_iter().chain(self.layers.iter().map(Layer::nodes)).collect()
    }

    /// The outputs for one input vector, taken as it is. [`Network::predict`] takes an image.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let mut network = Network::new(&[2, 1])?;
    /// network.layers[0].weights = array![[1.0, -1.0]];
    /// assert_eq!(network.query(&[0.3, 0.3])?, array![0.5]);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn query(&self, input: &[f32]) -> Result<Array1<f32>> {
        Ok(self.forward(input)?.output().clone())
    }

    /// Moves the outputs for one input a little towards the target, by the book's rule.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let mut network = Network::new(&[2, 3, 1])?;
    /// let before = network.query(&[1.0, 0.0])?[0];
    /// network.train_step(&[1.0, 0.0], &[0.99], 0.1)?;
    /// assert!(network.query(&[1.0, 0.0])?[0] > before);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn train_step(&mut self, input: &[f32], target: &[f32], learning_rate: f32) -> Result<()> {
        check_setting("the learning rate", learning_rate, 0.0..=f32::MAX)?;
        interrupt::refuse()?;
        let pass = self.forward(input)?;
        check_vector("target", target, self.classes())?;
        let deltas = self.backward(&pass, &target.to_vec().into(), Loss::BookRule);
        pass::step(&mut self.layers, &pass, &deltas, learning_rate);
        Ok(())
    }

    /// The input vector that this network makes of an image.
    pub fn input(&self, digit: &Digit) -> Result<Vec<f32>> {
        self.check_size(digit.pixels.dim())?;
        let input = self.preparation.input(digit);
        check_vector("input", &input, input.len()).map(|()| input)
    }

    /// Every parameter in MATLAB's order: layer after layer, Θ column by column, with the biases as column 0.
    pub fn unrolled(&self) -> Array1<f32> {
        let mut theta = Vec::new();
        for layer in &self.layers {
            theta.extend(layer.bias.iter().flatten());
            layer.weights.t().iter().for_each(|&weight| theta.push(weight));
        }
        Array1::from(theta)
    }

    /// A network of this shape, with the parameters from an unrolled vector.
    pub fn with_unrolled(&self, theta: &Array1<f32>) -> Result<Self> {
        let count: usize = self.layers.iter().map(Layer::parameters).sum();
        ensure!(BadData: theta.len() == count, "θ has {} values, but {self:?} has {count} parameters", theta.len());
        let (mut network, theta) = (self.clone(), theta.to_vec());
        let mut unused = &theta[..];
        let mut take = |count| unused.split_off(..count).expect("counted above");
        for layer in &mut network.layers {
            layer.bias.iter_mut().for_each(|bias| *bias = take(bias.len()).to_vec().into());
            let (to, from) = layer.weights.dim();
            layer.weights.assign(&ArrayView2::from_shape((from, to), take(to * from)).expect("counted above").t());
        }
        Ok(network)
    }

    /// The network that gives the same answers for transposed images.
    pub fn transposed(&self) -> Result<Self> {
        self.check()?;
        let Some((height, width)) = self.image_size() else {
            bail!(BadData: "the inputs of {self:?} make no square image")
        };
        let order: Vec<_> = (0..height * width).map(|pixel| pixel % height * width + pixel / height).collect();
        let mut network = self.clone();
        network.layers[0].weights = self.layers[0].weights.select(Axis(1), &order).as_standard_layout().into_owned();
        network.preparation.image_size = Some((width, height));
        Ok(network)
    }

    pub(crate) fn forward(&self, input: &[f32]) -> Result<Pass<f32>> {
        self.check()?;
        check_vector("input", input, self.layers[0].weights.ncols())?;
        let pass = pass::forward(&self.layers, &self.layer_activations(), input.to_vec().into());
        check_outputs(&pass.output().to_vec())?;
        Ok(pass)
    }

    pub(crate) fn backward(&self, pass: &Pass<f32>, target: &Array1<f32>, loss: Loss) -> Vec<Array1<f32>> {
        pass::backward(&self.layers, &self.layer_activations(), pass, target, loss)
    }

    pub(crate) fn layer_activations(&self) -> Vec<Activation> {
        (0..self.layers.len()).map(|layer| self.activation_of(layer)).collect()
    }

    pub(crate) fn activation_of(&self, layer: usize) -> Activation {
        if layer + 1 == self.layers.len() { self.output } else { self.activation }
    }

    /// The height and width of the images this network reads; square, if it does not say.
    pub(crate) fn image_size(&self) -> Option<(usize, usize)> {
        let inputs = self.layers.first()?.weights.ncols();
        let sizes = [self.preparation.image_size, Some((inputs.isqrt(), inputs.isqrt()))];
        sizes.into_iter().flatten().find(|&(height, width)| height.checked_mul(width) == Some(inputs))
    }

    pub(crate) fn check_size(&self, (height, width): (usize, usize)) -> Result<()> {
        self.check()?;
        let inputs = self.layers[0].weights.ncols();
        match self.image_size() {
            Some((h, w))
                if height * width != inputs
                    || ((h, w) != (height, width) && self.preparation.image_size == Some((h, w))) =>
            {
                bail!(
                    BadData: "the images are {height}×{width}, but the network reads {h}×{w}; train one on images of this size, or use `.resized({h}, {w})?` on the data set"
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

    pub(crate) fn classes(&self) -> usize {
        self.layers.last().map_or(0, Layer::nodes)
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
        check_setting("the input for paper", self.preparation.paper, -1.0..=0.99)
    }
}

pub(crate) fn check_outputs(outputs: &[f32]) -> Result<()> {
    ensure!(Diverged:
        outputs.iter().all(|output| output.is_finite()),
        "an output is not a finite number, because a weight is NaN or huge; train again with a lower learning rate"
    );
    Ok(())
}

fn check_vector(name: &str, values: &[f32], length: usize) -> Result<()> {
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

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Network({}, {:?} then {:?})", shape_name(&self.sizes()), self.activation, self.output)
    }
}
