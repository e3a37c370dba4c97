//! The weights forming during training.

use super::figure::Figure;
use super::inside::node_image;
use super::render;
use crate::error::ensure;
use crate::train::Run;
use crate::{Result, files};
use std::fmt;
use std::path::Path;

/// A short film. It is an animated PNG, so it plays in any notebook and browser.
///
/// ```
/// # use mnist_core::prelude::*;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("weights.png");
/// let data = Dataset::mnist_test()?.first(600);
/// let run = Recipe::fast().epochs(10).train(&data)?;
/// run.animation()?.save(path)?;
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Animation {
    frames: Vec<Figure>,
}

impl Run {
    /// The first 16 hidden nodes' weights, or the first 16 filters, from their random start to the end of the run.
    pub fn animation(&self) -> Result<Animation> {
        let filter_size = self.network.convolutions.first().map(|stage| (stage.shape().1, stage.shape().1));
        let (size, recorded) = (filter_size.unwrap_or(self.network.picture_size()?), &self.history.frames);
        let fits = recorded.first().is_some_and(|(_, weights)| weights.ncols() == size.0 * size.1);
        ensure!(
            fits,
            "this run has no frames of {}×{} images; frames are kept for images of up to 10,000 pixels",
            size.0,
            size.1
        );
        let frame = |(epoch, weights): &(f64, ndarray::Array2<f32>)| {
            let nodes = Figure::grid(weights.outer_iter().map(|node| node_image(node, size)).collect(), 8, 4.0);
            Figure::blank(260.0, 0.0).with(nodes, [0.0; 2]).titled(&format!("After {epoch:.2} epochs"))
        };
        Ok(Animation { frames: recorded.iter().map(frame).collect() })
    }
}

impl Animation {
    /// Writes an animated `.png` file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        ensure!(files::extension(path) == "png", "{path:?}: an animation is saved as .png; end the name with that");
        files::save(path, &mut |file| file.write_all(&self.png()))
    }

    pub(super) fn png(&self) -> Vec<u8> {
        render::png(&self.frames.iter().map(|frame| frame.drawing().bitmap().halved()).collect::<Vec<_>>())
    }
}

impl fmt::Debug for Animation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Animation({} frames)", self.frames.len())
    }
}
