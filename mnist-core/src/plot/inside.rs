//! What a network has learnt.

use super::digits::{COLUMNS, LARGE, MOST_IN_GALLERY, SMALL, caption_of};
use super::figure::Figure;
use super::style::{inked, signed};
use super::text::{CENTRED, HEADING, left_out};
use crate::Result;
use crate::data::Digit;
use crate::data::names::counted;
use crate::error::ensure;
use crate::network::{Convolution, Layer, Network};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

const KEY: &str = "Blue weights excite the node, and red ones hold it back.";

impl Layer {
    /// The weights as one image, a row per node.
    pub fn figure(&self) -> Figure {
        Figure::signed_image(self.weights.view(), 700.0).titled(&format!("{self:?}")).noted(KEY)
    }
}

impl Convolution {
    /// The filters. After the first stage each is a column, with a square for each map that it reads.
    pub fn figure(&self) -> Figure {
        self.filters().titled(&format!("{self:?}"))
    }

    fn filters(&self) -> Figure {
        const MOST: usize = 32;
        let (filters, maps, size, _) = self.weights.dim();
        let most = self.weights.fold(f32::MIN_POSITIVE, |most, weight| most.max(weight.abs()));
        let (side, columns, gap) =
            if maps == 1 { (SMALL, COLUMNS, 6.0) } else { ((20 - 20 % size.max(1)) as f32, filters.min(MOST), 3.0) };
        let (filters, maps) = (filters.min(if maps == 1 { MOST_IN_GALLERY } else { MOST }), maps.min(MOST));
        let square = |index: usize| {
            let weights = self.weights.index_axis(Axis(0), index % filters);
            Figure::image(weights.index_axis(Axis(0), index / filters), side, &|weight| signed(1.25 * weight / most))
        };
        let note = format!("{KEY} {}", left_out(filters * maps, self.weights.len() / (size * size).max(1)));
        Figure::grid((0..filters * maps).map(square).collect(), columns.max(1), gap).noted(&note)
    }
}

impl Network {
    /// The network's shape, and the weights of its first few nodes.
    pub fn figure(&self) -> Figure {
        let parameters = self.unrolled().len();
        let title =
            format!("{}: {parameters} parameters, {:?} then {:?}", self.shape_name(), self.activation, self.output);
        self.first_nodes(2 * COLUMNS).unwrap_or_default().titled(&title)
    }

    /// The weights of up to 120 nodes of the first layer, each as an image; or the first stage's filters.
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
        let which = if self.convolutions.is_empty() { "first-layer node" } else { "filter of the first stage" };
        Ok(self.first_nodes(MOST_IN_GALLERY)?.titled(&format!("What each {which} looks for")))
    }

    /// The input, and the maps that each convolution stage makes of it.
    pub fn show_maps(&self, digit: &Digit) -> Result<Figure> {
        ensure!(!self.convolutions.is_empty(), "{self:?} has no convolutions, and so no maps; use `show_activations`");
        let stages = self
            .stage_maps(digit)?
            .noted("Each square is one filter's map: the bluer, the better the filter fits there.");
        Ok(self
            .input_image(digit, 140.0)?
            .under("Input", HEADING)
            .beside(stages)
            .titled(&self.predict(digit)?.verdict().0))
    }

    fn stage_maps(&self, digit: &Digit) -> Result<Figure> {
        let mut figure = Figure::default();
        for (number, maps) in (1..).zip(self.maps(digit)?) {
            let ((count, height, width), most) =
                (maps.dim(), maps.fold(f32::MIN_POSITIVE, |most, a| most.max(a.abs())));
            let tiles: Vec<_> =
                maps.outer_iter().take(64).map(|map| Figure::image(map, 48.0, &|a| signed(a / most))).collect();
            let (heading, note) = (
                format!("Stage {number}: {} of {height}×{width}", counted(count, "map")),
                left_out(tiles.len(), count),
            );
            figure = figure.above(Figure::grid(tiles, 8, 4.0).under(&heading, HEADING).noted(&note));
        }
        Ok(figure)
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
        figure = figure.beside(prediction.bars().under("Outputs", HEADING));
        Ok(if self.convolutions.is_empty() { figure } else { figure.above(self.stage_maps(digit)?) }
            .titled(&prediction.verdict().0)
            .noted("Each square is a node: the bluer, the more active."))
    }

    /// For each label, the image that [`Network::imagine`] gives.
    pub fn show_imagination(&self) -> Result<Figure> {
        let tile = |label: usize| {
            Ok(self.imagine(label as u8)?.image(2.0 * SMALL).captioned(caption_of(&self.class_names, label), CENTRED))
        };
        let tiles = (0..self.classes().min(MOST_IN_GALLERY)).map(tile).collect::<Result<_>>()?;
        let title = match self.convolutions.is_empty() {
            true => "The network run backwards from each label",
            false => "Ink added wherever it speaks for the label",
        };
        Ok(Figure::grid(tiles, 5, 6.0).titled(title))
    }

    /// Which pixels spoke for the answer, and which for the runner-up.
    pub fn show_evidence(&self, digit: &Digit) -> Result<Figure> {
        let prediction = self.predict(digit)?;
        let outputs = &prediction.outputs;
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
            .titled(&format!("{}. Which pixels drove it?", prediction.verdict().0))
            .noted("Blue ink speaks for that class, and red ink against it."))
    }

    fn input_image(&self, digit: &Digit, side: f32) -> Result<Figure> {
        let input = self.input(digit)?;
        Ok(Figure::image(ArrayView2::from_shape(digit.pixels.dim(), &input).expect("an input per pixel"), side, &inked))
    }

    fn first_nodes(&self, most: usize) -> Result<Figure> {
        let (size, weights) = (self.picture_size()?, &self.layers[0].weights);
        if let Some(stage) = self.convolutions.first() {
            return Ok(stage.filters());
        }
        // With no hidden layer, each node stands for a class.
        let tile = |(class, node): (usize, _)| match self.layers.len() {
            1 => node_image(node, size).captioned(caption_of(&self.class_names, class), CENTRED),
            _ => node_image(node, size),
        };
        let tiles: Vec<_> = weights.outer_iter().take(most).enumerate().map(tile).collect();
        let note = format!("{KEY} {}", left_out(tiles.len(), weights.nrows()));
        Ok(Figure::grid(tiles, COLUMNS, 4.0).noted(&note))
    }
}

pub(super) fn node_image(weights: ArrayView1<'_, f32>, size: (usize, usize)) -> Figure {
    Figure::signed_image(weights.to_shape(size).expect("a weight per pixel").view(), SMALL)
}
