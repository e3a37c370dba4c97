//! Saved networks: safetensors, with tensors named as in PyTorch's `nn.Sequential`. `docs/formats.md` has the details.

use crate::data::Framing;
use crate::data::refused::refuse_by_name;
use crate::error::{bail, ensure};
use crate::network::{Activation, Convolution, Layer, Network, Preparation};
use crate::{Error, ErrorKind, Result};
use ndarray::{Array, ArrayD, ArrayViewD, Dimension};
use safetensors::{Dtype, SafeTensors};
use serde_json::json;
use std::collections::BTreeMap;

const FORMAT: &str = "mnist-core";
const VERSION: u32 = 2;
/// These names are part of the format.
const ACTIVATIONS: [(&str, Activation); 5] = [
    ("sigmoid", Activation::Sigmoid),
    ("tanh", Activation::Tanh),
    ("relu", Activation::Relu),
    ("softmax", Activation::Softmax),
    ("linear", Activation::Linear),
];

/// In `nn.Sequential`, a pool and an activation follow each convolution.
fn stage_place(stage: usize) -> usize {
    3 * stage
}

/// `nn.Flatten` follows the stages, and an activation each layer.
fn layer_place(stages: usize, layer: usize) -> usize {
    stage_place(stages) + stages.min(1) + 2 * layer
}

/// The library orders the header by a random hash. Here it is sorted, so that a network always gives the same bytes.
pub(super) fn write(network: &Network) -> Vec<u8> {
    let (mut header, mut data) = (BTreeMap::from([("__metadata__".into(), json!(metadata(network)))]), Vec::new());
    let mut add = |name: String, tensor: ArrayViewD<'_, f32>| {
        let start = data.len();
        tensor.iter().for_each(|value| data.extend(value.to_le_bytes()));
        header.insert(name, json!({"data_offsets": [start, data.len()], "dtype": "F32", "shape": tensor.shape()}));
    };
    for (number, Convolution { weights, bias }) in network.convolutions.iter().enumerate() {
        add(format!("{}.weight", stage_place(number)), weights.view().into_dyn());
        add(format!("{}.bias", stage_place(number)), bias.view().into_dyn());
    }
    for (l, Layer { weights, bias }) in network.layers.iter().enumerate() {
        let place = layer_place(network.convolutions.len(), l);
        add(format!("{place}.weight"), weights.view().into_dyn());
        bias.iter().for_each(|bias| add(format!("{place}.bias"), bias.view().into_dyn()));
    }
    let mut header = json!(header).to_string().into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');
    [&(header.len() as u64).to_le_bytes()[..], &header, &data].concat()
}

fn metadata(network: &Network) -> BTreeMap<&'static str, String> {
    let name_of = |activation| ACTIVATIONS.iter().find(|named| named.1 == activation).expect("all are listed").0.into();
    let Preparation { paper, straighten, image_size, framing } = network.preparation;
    // What version 1 can hold is saved as that, so that it opens in every release.
    let is_version_1 = network.convolutions.is_empty()
        && network.class_names.is_empty()
        && ![network.activation, network.output].contains(&Activation::Linear);
    let mut metadata = BTreeMap::from([
        ("format", FORMAT.into()),
        ("version", if is_version_1 { 1 } else { VERSION }.to_string()),
        ("activation", name_of(network.activation)),
        ("output", name_of(network.output)),
        ("paper", paper.to_string()),
        ("straighten", straighten.to_string()),
        ("image_size", image_size.map_or(String::new(), |(height, width)| format!("{height}x{width}"))),
    ]);
    if let Some(Framing { size, boldness, upright, stretched }) = framing {
        metadata.insert("framing", json!((size, boldness, upright, stretched)).to_string());
    }
    if !is_version_1 {
        metadata.insert("stages", network.convolutions.len().to_string());
        metadata.insert("class_names", json!(network.class_names).to_string());
    }
    metadata
}

pub(super) fn read(bytes: &[u8]) -> Result<Network> {
    let tensors = tensors(bytes)?;
    let header = SafeTensors::read_metadata(bytes).map_err(damaged)?.1;
    let text = |key: &str| header.metadata().as_ref().and_then(|metadata| metadata.get(key)).map_or("", String::as_str);
    let unknown = |key: &str| {
        Error::new(ErrorKind::BadFile, format_args!("its {key} is {:?}, which is not understood", text(key)))
    };
    ensure!(
        text("format") == FORMAT,
        "mnist-core did not save this file, so its activations are unknown; for PyTorch's dense layers use `Network::load_pytorch(path, Activation::Relu)`"
    );
    let (stages, class_names) = match text("version").parse().map_err(|_| unknown("version"))? {
        1 => (0, Vec::new()),
        VERSION => (
            text("stages").parse().map_err(|_| unknown("stages"))?,
            serde_json::from_str(text("class_names")).map_err(|_| unknown("class_names"))?,
        ),
        version => {
            bail!("it has format version {version}, and this mnist-core reads up to {VERSION}; update mnist-core")
        }
    };

    let stage = |number: usize| {
        let place = stage_place(number);
        match (tensor(&tensors, &format!("{place}.weight"))?, tensor(&tensors, &format!("{place}.bias"))?) {
            (Some(weights), Some(bias)) => Ok(Convolution { weights, bias }),
            _ => bail!("it lacks {place}.weight or {place}.bias"),
        }
    };
    let convolutions = (0..stages).map(stage).collect::<Result<_>>()?;
    let mut layers = Vec::new();
    while let Some(layer) = layer(&tensors, &layer_place(stages, layers.len()).to_string())? {
        layers.push(layer);
    }
    check_all_used(&tensors, stages, &layers)?;

    let activation =
        |key| ACTIVATIONS.iter().find(|named| named.0 == text(key)).map(|named| named.1).ok_or_else(|| unknown(key));
    let size = |(height, width): (&str, &str)| Some((height.parse().ok()?, width.parse().ok()?));
    let framing = |(size, boldness, upright, stretched)| Framing { size, boldness, upright, stretched };
    let preparation = Preparation {
        paper: text("paper").parse().map_err(|_| unknown("paper"))?,
        straighten: text("straighten").parse().map_err(|_| unknown("straighten"))?,
        image_size: text("image_size")
            .split_once('x')
            .map(|pair| size(pair).ok_or_else(|| unknown("image_size")))
            .transpose()?,
        framing: Some(text("framing"))
            .filter(|text| !text.is_empty())
            .map(|text| serde_json::from_str(text).map(framing).map_err(|_| unknown("framing")))
            .transpose()?,
    };
    Ok(Network {
        convolutions,
        layers,
        activation: activation("activation")?,
        output: activation("output")?,
        preparation,
        class_names,
    })
}

pub(super) fn tensors(bytes: &[u8]) -> Result<SafeTensors<'_>> {
    if bytes.get(8) != Some(&b'{') {
        ensure!(
            !super::onnx::is_ours(bytes),
            "this is an ONNX file, which is for other programs; save the network as .safetensors to load it here"
        );
        ensure!(
            !bytes.starts_with(b"PK"),
            "this is a zip, perhaps from `torch.save`; save the state dict with `safetensors.torch.save_file`"
        );
        refuse_by_name(bytes)?;
    }
    SafeTensors::deserialize(bytes).map_err(damaged)
}

pub(super) fn layer(tensors: &SafeTensors<'_>, name: &str) -> Result<Option<Layer>> {
    let (weights, bias) = (tensor(tensors, &format!("{name}.weight"))?, tensor(tensors, &format!("{name}.bias"))?);
    Ok(weights.map(|weights| Layer { weights, bias }))
}

pub(super) fn check_all_used(tensors: &SafeTensors<'_>, stages: usize, layers: &[Layer]) -> Result<()> {
    let used = 2 * stages + layers.iter().map(|layer| 1 + usize::from(layer.bias.is_some())).sum::<usize>();
    ensure!(used == tensors.len(), "{} of its tensors belong to no layer", tensors.len() - used);
    Ok(())
}

fn tensor<D: Dimension>(tensors: &SafeTensors<'_>, name: &str) -> Result<Option<Array<f32, D>>> {
    let Ok(view) = tensors.tensor(name) else { return Ok(None) };
    let values = view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    match ArrayD::from_shape_vec(view.shape(), values).and_then(ArrayD::into_dimensionality) {
        Ok(array) if view.dtype() == Dtype::F32 => Ok(Some(array)),
        _ => bail!(
            "{name} is {:?} {:?}, but must be float32, with {} dimensions",
            view.dtype(),
            view.shape(),
            D::NDIM.unwrap_or(0)
        ),
    }
}

fn damaged(cause: safetensors::SafeTensorError) -> Error {
    let advice = "for .npy or .mat weights use `Network::load_book` or `Network::load_course`";
    Error::new(ErrorKind::BadFile, format_args!("this is no whole safetensors file ({cause}); {advice}"))
        .caused_by(cause)
}
