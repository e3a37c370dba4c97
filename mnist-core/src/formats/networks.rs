//! Saves and loads networks.

use super::{onnx, pytorch, safetensors};
use crate::data::check_names;
use crate::error::{bail, ensure};
use crate::network::{Activation, Network};
use crate::{Error, Result, files};
use std::path::Path;

const MOST_BYTES: u64 = 1 << 30;

impl Network {
    /// Writes a `.safetensors` file for [`Network::load`], or an `.onnx` file for other programs.
    ///
    /// Both hold the input preparation and the classes' names too.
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
        self.save_to(path.as_ref())
    }

    fn save_to(&self, path: &Path) -> Result<()> {
        self.check()?;
        for activation in [self.activation, self.output] {
            if let Activation::Custom(own) = activation {
                bail!(
                    "{path:?}: not saved, because the activation \"{own:?}\" is your own code, which a file cannot hold. Keep the code and the recipe: the same seed trains the same network again"
                );
            }
        }
        check_names(&self.class_names)?;
        ensure!(BadData:
            self.unrolled().iter().all(|weight| weight.is_finite()),
            "{path:?}: not saved, because a weight is NaN or infinite; train again with a lower learning rate"
        );
        let bytes = match files::extension(path).as_str() {
            "safetensors" => safetensors::write(self),
            "onnx" => onnx::write(self),
            _ => bail!(
                "{path:?}: a network is saved as .safetensors, or as .onnx for other programs; end the name with one of them"
            ),
        };
        files::save(path, &mut |file| file.write_all(&bytes))
    }

    /// Reads a `.safetensors` file that [`Network::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        read(path.as_ref(), &safetensors::read)
    }

    /// Reads the state dict of a PyTorch network of `nn.Linear` layers, saved with `safetensors.torch.save_file`.
    ///
    /// The file does not say what comes between the layers, so name it. The outputs get softmax, and pixels run from 0 to 1.
    pub fn load_pytorch(path: impl AsRef<Path>, activation: Activation) -> Result<Self> {
        read(path.as_ref(), &|bytes| pytorch::read(bytes, activation))
    }
}

fn read(path: &Path, parse: &dyn Fn(&[u8]) -> Result<Network>) -> Result<Network> {
    let network = files::read(path, MOST_BYTES).and_then(|bytes| parse(&bytes));
    network.and_then(|network| network.check().map(|()| network)).map_err(|cause| Error::in_file(path, cause))
}
