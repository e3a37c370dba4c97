//! Saved networks: safetensors, with tensors named as in PyTorch's `nn.Sequential`. `docs/formats.md` has the details.

use crate::data::refused::refuse_by_name;
use crate::error::{bail, ensure};
use crate::network::{Activation, Layer, Network, Preparation};
use crate::{Error, ErrorKind, Result, files};
use ndarray::{Array, ArrayD, Dimension};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use std::path::Path;

const FORMAT: &str = "mnist-core";
const VERSION: u32 = 1;
const MOST_BYTES: u64 = 1 << 30;
/// These names are part of the format.
const ACTIVATIONS: [(&str, Activation); 4] = [
    ("sigmoid", Activation::Sigmoid),
    ("tanh", Activation::Tanh),
    ("relu", Activation::Relu),
    ("softmax", Activation::Softmax),
];

impl Network {
    /// Writes the weights, the activations and the input preparation to a `.safetensors` file.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("network.safetensors");
    /// let network = Network::new(&[784, 30, 10])?;
    /// network.save(&path)?;
    /// assert_eq!(Network::load(&path)?, network);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let bytes = self.to_bytes()?;
        files::save(path.as_ref(), &mut |file| file.write_all(&bytes))
    }

    /// Reads what [`Network::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        files::read(path, MOST_BYTES)
            .and_then(|bytes| Self::from_bytes(&bytes))
            .map_err(|cause| Error::in_file(path, cause))
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        self.check()?;
        let mut tensors = Vec::new();
        // In `nn.Sequential` an activation follows each linear layer, so the layers are 0, 2, 4, …
        for (l, Layer { weights, bias }) in self.layers.iter().enumerate() {
            let arrays = [
                ("weight", Some(weights.view().into_dyn())),
                ("bias", bias.as_ref().map(|bias| bias.view().into_dyn())),
            ];
            for (kind, array) in arrays.into_iter().filter_map(|(kind, array)| Some((kind, array?))) {
                let bytes: Vec<_> = array.as_standard_layout().iter().map(|value| value.to_le_bytes()).collect();
                tensors.push((format!("{}.{kind}", 2 * l), array.shape().to_vec(), bytes));
            }
        }
        let view =
            |shape: &[usize], bytes| TensorView::new(Dtype::F32, shape.to_vec(), bytes).expect("four bytes each");
        let views = tensors.iter().map(|(name, shape, bytes)| (name, view(shape, bytes.as_flattened())));
        let name_of =
            |activation| ACTIVATIONS.iter().find(|named| named.1 == activation).expect("all are listed").0.into();
        let Preparation { paper, straighten, image_size } = self.preparation;
        let metadata = [
            ("format", FORMAT.into()),
            ("version", VERSION.to_string()),
            ("activation", name_of(self.activation)),
            ("output", name_of(self.output)),
            ("paper", paper.to_string()),
            ("straighten", straighten.to_string()),
            ("image_size", image_size.map_or(String::new(), |(height, width)| format!("{height}x{width}"))),
        ];
        safetensors::serialize(views, Some(metadata.into_iter().map(|(key, value)| (key.into(), value)).collect()))
            .map_err(|cause| Error::new(ErrorKind::BadData, &cause).caused_by(cause))
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if bytes.get(8) != Some(&b'{') {
            refuse_by_name(bytes)?;
        }
        let damaged = |cause: safetensors::SafeTensorError| {
            Error::new(ErrorKind::BadFile, format_args!(
                "this is no whole safetensors file ({cause}); for .npy or .mat weights use `Network::load_book` or `Network::load_course`"
            )).caused_by(cause)
        };
        let (header, tensors) =
            (SafeTensors::read_metadata(bytes).map_err(damaged)?.1, SafeTensors::deserialize(bytes).map_err(damaged)?);
        let text =
            |key: &str| header.metadata().as_ref().and_then(|metadata| metadata.get(key)).map_or("", String::as_str);
        let unknown = |key: &str| {
            Error::new(ErrorKind::BadFile, format_args!("its {key} is {:?}, which is not understood", text(key)))
        };
        ensure!(
            text("format") == FORMAT,
            "mnist-core did not save this file, so its activations and input preparation are unknown"
        );
        let version: u32 = text("version").parse().map_err(|_| unknown("version"))?;
        ensure!(
            version == VERSION,
            "it has format version {version}, and this mnist-core reads {VERSION}; update mnist-core"
        );

        let mut layers = Vec::new();
        while let Some(weights) = tensor(&tensors, &format!("{}.weight", 2 * layers.len()))? {
            layers.push(Layer { weights, bias: tensor(&tensors, &format!("{}.bias", 2 * layers.len()))? });
        }
        let used: usize = layers.iter().map(|layer| 1 + usize::from(layer.bias.is_some())).sum();
        ensure!(used == tensors.len(), "{} of its tensors belong to no layer", tensors.len() - used);
        let activation = |key| {
            ACTIVATIONS.iter().find(|named| named.0 == text(key)).map(|named| named.1).ok_or_else(|| unknown(key))
        };
        let size = |(height, width): (&str, &str)| Some((height.parse().ok()?, width.parse().ok()?));
        let preparation = Preparation {
            paper: text("paper").parse().map_err(|_| unknown("paper"))?,
            straighten: text("straighten").parse().map_err(|_| unknown("straighten"))?,
            image_size: text("image_size")
                .split_once('x')
                .map(|pair| size(pair).ok_or_else(|| unknown("image_size")))
                .transpose()?,
        };
        let network = Self {
            layers,
            activation: activation("activation")?,
            output: activation("output")?,
            preparation,
            class_names: Vec::new(),
        };
        network.check().map(|()| network)
    }
}

fn tensor<D: Dimension>(tensors: &SafeTensors<'_>, name: &str) -> Result<Option<Array<f32, D>>> {
    let Ok(view) = tensors.tensor(name) else { return Ok(None) };
    let values = view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    match ArrayD::from_shape_vec(view.shape(), values).and_then(ArrayD::into_dimensionality) {
        Ok(array) if view.dtype() == Dtype::F32 => Ok(Some(array)),
        _ => bail!(
            "{name} is {:?} {:?}, but must be float32, with two dimensions for weights and one for biases",
            view.dtype(),
            view.shape()
        ),
    }
}
