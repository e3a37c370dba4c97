//! A PyTorch state dict of dense layers. It keeps the layers' names, but not their order.

use super::safetensors::{check_all_used, layer, tensors};
use crate::Result;
use crate::data::names::{natural_order, pattern};
use crate::error::ensure;
use crate::network::{Activation, Layer, Network};

pub(super) fn read(bytes: &[u8], activation: Activation) -> Result<Network> {
    let tensors = tensors(bytes)?;
    let mut names: Vec<_> = tensors.names().into_iter().filter_map(|name| name.strip_suffix(".weight")).collect();
    names.sort_by_cached_key(|name| natural_order(name));
    let mut unused = Vec::new();
    for name in names {
        let layer = layer(&tensors, name).map_err(|cause| cause.preceded_by("only `nn.Linear` layers are read: "))?;
        unused.extend(layer.map(|layer| (name, layer)));
    }
    let mut layers: Vec<Layer> = Vec::new();
    while !unused.is_empty() {
        let place = next_layer(&unused, layers.last())?;
        layers.push(unused.remove(place).1);
    }
    check_all_used(&tensors, 0, &layers)?;
    Ok(Network { activation, output: Activation::Softmax, ..Network::of_layers(layers) })
}

/// The shapes tell which layer is next; among layers of one shape, the numbers in their names do.
fn next_layer(unused: &[(&str, Layer)], last: Option<&Layer>) -> Result<usize> {
    let fits = |&place: &usize| {
        let inputs = unused[place].1.weights.ncols();
        let is_fed = || unused.iter().enumerate().any(|(other, (_, layer))| other != place && layer.nodes() == inputs);
        last.map_or_else(|| !is_fed(), |last| last.nodes() == inputs)
    };
    let mut fitting: Vec<_> = (0..unused.len()).filter(fits).collect();
    // A layer that keeps the width comes before one that changes it.
    let is_square = |&place: &usize| unused[place].1.weights.is_square();
    if fitting.iter().any(is_square) {
        fitting.retain(is_square);
    }
    let are_numbered = fitting.windows(2).all(|pair| pattern(unused[pair[0]].0) == pattern(unused[pair[1]].0));
    let names: Vec<_> = unused.iter().map(|(name, _)| name).collect();
    ensure!(
        !fitting.is_empty() && are_numbered,
        "the order of the layers {names:?} is unclear; name them fc1, fc2 and so on"
    );
    Ok(fitting[0])
}
