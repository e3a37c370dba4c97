//! Networks from the weights that the two tutorials' own programs save.

use crate::Result;
use crate::data::{array::Array, file};
use crate::error::ensure;
use crate::network::{Layer, Network, Preparation};
use ndarray::{Array2, Axis, s};
use std::path::Path;

impl Network {
    /// The book's `wih` and `who`, as `numpy.save` wrote them.
    pub fn load_book(wih: impl AsRef<Path>, who: impl AsRef<Path>) -> Result<Self> {
        let matrices = matrices(&[wih.as_ref(), who.as_ref()], false)?;
        sigmoid_network(matrices.into_iter().map(|weights| Layer { weights, bias: None }).collect(), 0.01)
    }

    /// The course's `Theta1`, `Theta2`, … from one `.mat` file or several.
    ///
    /// The course has zero as the last of ten outputs, and its images column by column. Both are put right, so the
    /// network reads upright digits. If yours was trained on images stored row by row, add [`Network::transposed`].
    pub fn load_course(paths: &[impl AsRef<Path>]) -> Result<Self> {
        Self::from_thetas(matrices(&paths.iter().map(AsRef::as_ref).collect::<Vec<_>>(), true)?)
    }

    fn from_thetas(mut thetas: Vec<Array2<f32>>) -> Result<Self> {
        if let Some(last) = thetas.last_mut().filter(|last| last.nrows() == 10) {
            *last = last.select(Axis(0), &[9, 0, 1, 2, 3, 4, 5, 6, 7, 8]);
        }
        let layer = |theta: &Array2<f32>| Layer {
            weights: theta.slice(s![.., 1..]).to_owned(),
            bias: Some(theta.column(0).to_owned()),
        };
        let network = sigmoid_network(thetas.iter().map(layer).collect(), 0.0)?;
        if network.image_size().is_some() { network.transposed() } else { Ok(network) }
    }
}

fn sigmoid_network(layers: Vec<Layer>, paper: f32) -> Result<Network> {
    let preparation = Preparation { paper, ..Preparation::default() };
    let network = Network { preparation, ..Network::of_layers(layers) };
    network.check().map(|()| network)
}

/// The files' matrices in order. A saved workspace holds other things too, so there `Theta` and a number counts.
fn matrices(paths: &[&Path], thetas_only: bool) -> Result<Vec<Array2<f32>>> {
    let number = |array: &Array| array.name.to_lowercase().strip_prefix("theta")?.parse::<u32>().ok();
    let mut arrays: Vec<_> =
        paths.iter().map(|path| Ok(file::read(path)?.arrays)).collect::<Result<Vec<_>>>()?.concat();
    arrays.retain(|array| array.name.is_empty() || (array.texts.is_empty() && array.unread.is_none()));
    if thetas_only && arrays.iter().any(|array| number(array).is_some()) {
        arrays.retain(|array| number(array).is_some());
        arrays.sort_by_key(number);
    }
    let matrix = |array: Array| {
        array.check_finite()?;
        ensure!(BadFile: array.shape.len() == 2 && array.numbers.len() > 0, "{array} in {paths:?} is not a matrix of weights");
        Ok(Array2::from_shape_vec((array.shape[0], array.shape[1]), array.numbers.into_floats())
            .expect("a whole array"))
    };
    arrays.into_iter().map(matrix).collect()
}
