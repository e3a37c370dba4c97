//! Joins the two pages: an input goes through the stages of `convolution.rs`, then the layers of `pass.rs`, and back.

use super::convolution::{self, Maps};
use super::pass::{self, Pass};
use super::{Loss, Network, check_outputs, check_vector};
use crate::Result;
use ndarray::{Array1, Array3};

/// What an input did on its way through.
pub(crate) struct Trace {
    pub stages: Vec<Maps>,
    pub layers: Pass<f32>,
}

/// How each sum should change.
pub(crate) struct Deltas {
    stages: Vec<Array3<f32>>,
    layers: Vec<Array1<f32>>,
    /// The error that reached the image, if there are stages.
    image: Option<Array3<f32>>,
}

impl Network {
    pub(crate) fn forward(&self, input: &[f32]) -> Result<Trace> {
        self.check()?;
        check_vector("input", input, self.inputs())?;
        let (mut x, mut stages) = (Array1::from(input.to_vec()), Vec::new());
        for (stage, shape) in self.convolutions.iter().zip(self.map_shapes()?) {
            let maps = convolution::forward(stage, self.activation, x.into_shape_with_order(shape).expect("checked"));
            x = maps.a.flatten().into_owned();
            stages.push(maps);
        }
        let layers = pass::forward(&self.layers, &self.layer_activations(), x);
        check_outputs(&layers.output().to_vec())?;
        Ok(Trace { stages, layers })
    }

    pub(crate) fn backward(&self, trace: &Trace, target: &Array1<f32>, loss: Loss) -> Deltas {
        let layers = pass::backward(&self.layers, &self.layer_activations(), &trace.layers, target, loss);
        let Some(last) = trace.stages.last() else { return Deltas { stages: Vec::new(), layers, image: None } };
        let mut e = layers[0].dot(&self.layers[0].weights).into_shape_with_order(last.a.dim()).expect("checked");
        let mut stages = Vec::new();
        for (stage, maps) in self.convolutions.iter().zip(&trace.stages).rev() {
            let (deltas, input_error) = convolution::backward(stage, self.activation, maps, &e);
            stages.insert(0, deltas);
            e = input_error;
        }
        Deltas { stages, layers, image: Some(e) }
    }

    pub(crate) fn step(&mut self, trace: &Trace, deltas: &Deltas, rate: f32) {
        for (stage, (maps, deltas)) in self.convolutions.iter_mut().zip(trace.stages.iter().zip(&deltas.stages)) {
            convolution::step(stage, maps, deltas, rate);
        }
        pass::step(&mut self.layers, &trace.layers, &deltas.layers, rate);
    }

    /// How each input should change.
    pub(crate) fn input_error(&self, deltas: Deltas) -> Array1<f32> {
        deltas.image.map_or_else(|| deltas.layers[0].dot(&self.layers[0].weights), Array3::into_flat)
    }
}
