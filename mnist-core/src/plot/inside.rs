//! What a network has learnt.

use super::digits::{COLUMNS, LARGE, MOST_IN_GALLERY, SMALL, caption_of};
use super::figure::Figure;
use super::style::{inked, signed};
use super::text::{CENTRED, HEADING, left_out};
use crate::Result;
use crate::data::Digit;
use crate::network::{Layer, Network, shape_name};
use ndarray::{Array2, ArrayView1, ArrayView2};

const KEY: &str = "Blue weights excite the node, and red ones hold it back.";

impl Layer {
    /// The weights as one image, a row per node.
    pub fn figure(&self) -> Figure {
        Figure::signed_image(self.weights.view(), 700.0).titled(&format!("{self:?}")).noted(KEY)
    }
}

impl Network {
    /// The network's shape, and the weights of its first few nodes.
    pub fn figure(&self) -> Figure {
        let parameters = self.unrolled().len();
        let title = format!(
            "{}: {parameters} parameters, {:?} then {:?}",
            shape_name(&self.sizes()),
            self.activation,
            self.output
        );
        self.first_nodes(2 * COLUMNS).unwrap_or_default().titled(&title)
    }

    /// The weights of up to 120 nodes of the first layer, each as an image.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let data = Dataset::mnist_test()?.first(600);
    /// let run = Recipe::fast().epochs(10).train(&data)?;
    /// let network = run.network;
    /// network.show_weights()?.show();
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn show_weights(&self) -> Result<Figure> {
        Ok(self.first_nodes(MOST_IN_GALLERY)?.titled("What each first-layer node looks for"))
    }

    /// The input, each hidden layer's outputs, and the answer, for one digit.
    pub fn show_activations(&self, digit: &Digit) -> Result<Figure> {
        let (activations, prediction) = (self.activations(digit)?, self.predict(digit)?);
        let mut figure = self.input_image(digit, 140.0)?.under("Input", HEADING);
        for (l, a) in activations[..activations.len() - 1].iter().enumerate() {
            let (columns, most) =
                ((a.len() as f32).sqrt().ceil() as usize, a.fold(1.0, |most: f32, a| most.max(a.abs())));
            let square = Array2::from_shape_fn((a.len().div_ceil(columns), columns), |(y, x)| {
                a.get(y * columns + x).map_or(f32::NAN, |a| a / most)
            });
            let colour = |a: f32| if a.is_nan() { super::style::WHITE } else { signed(a) };
            figure = figure.beside(
                Figure::image(square.view(), 140.0, &colour)
                    .under(&format!("Hidden {}: {} nodes", l + 1, a.len()), HEADING),
            );
        }
        Ok(figure
            .beside(prediction.bars().under("Outputs", HEADING))
            .titled(&prediction.verdict().0)
            .noted("Each square is a node: the bluer, the more active."))
    }

    /// For each label, the image that [`Network::imagine`] gives.
    pub fn show_imagination(&self) -> Result<Figure> {
        let tile = |label: usize| {
            Ok(self.imagine(label as u8)?.image(2.0 * SMALL).captioned(caption_of(&self.class_names, label), CENTRED))
        };
        let tiles = (0..self.classes().min(MOST_IN_GALLERY)).map(tile).collect::<Result<_>>()?;
        Ok(Figure::grid(tiles, 5, 6.0).titled("The network run backwards from each label"))
    }

    /// Which pixels spoke for the answer, and which for the runner-up.
    pub fn show_evidence(&self, digit: &Digit) -> Result<Figure> {
        let outputs = self.predict(digit)?.outputs;
        let mut ranked = Vec::from_iter(0..outputs.len());
        ranked.sort_by(|&a, &b| outputs[b].total_cmp(&outputs[a]));
        let mut figure = self.input_image(digit, LARGE)?.under("Input", HEADING);
        for (&label, role) in ranked.iter().zip(["Answer", "Runner-up"]) {
            let evidence = Figure::signed_image(self.evidence(digit, label as u8)?.view(), LARGE);
            figure = figure.beside(evidence.under(
                &format!("{role} {}: output {:.2}", caption_of(&self.class_names, label), outputs[label]),
                HEADING,
            ));
        }
        Ok(figure
            .titled("Which pixels drove the answer")
            .noted("Blue ink speaks for that class, and red ink against it."))
    }

    fn input_image(&self, digit: &Digit, side: f32) -> Result<Figure> {
        let input = self.input(digit)?;
        Ok(Figure::image(ArrayView2::from_shape(digit.pixels.dim(), &input).expect("an input per pixel"), side, &inked))
    }

    fn first_nodes(&self, most: usize) -> Result<Figure> {
        let (size, weights) = (self.picture_size()?, &self.layers[0].weights);
        let tiles: Vec<_> = weights.outer_iter().take(most).map(|node| node_image(node, size)).collect();
        let note = format!("{KEY} {}", left_out(tiles.len(), weights.nrows()));
        Ok(Figure::grid(tiles, COLUMNS, 4.0).noted(&note))
    }
}

pub(super) fn node_image(weights: ArrayView1<'_, f32>, size: (usize, usize)) -> Figure {
    Figure::signed_image(weights.to_shape(size).expect("a weight per pixel").view(), SMALL)
}
