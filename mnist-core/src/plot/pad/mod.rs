//! A canvas in the notebook. The browser only draws: it posts its pixels, and Rust prepares and reads them.

mod server;

use super::notebook;
use crate::Result;
use crate::data::Digit;
use crate::error::bail;
use crate::network::Network;
use crate::photo::Stages;
use ndarray::Array2;
use server::Server;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// The canvas's side in pixels.
const SIDE: usize = 280;

/// A drawing pad. It answers for as long as its variable lives.
///
/// ```
/// # use mnist_core::prelude::*;
/// let pad: Pad = Network::new(&[784, 10])?.drawing_pad()?;
/// assert!(pad.digit().is_err(), "nothing is drawn yet");
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[must_use = "a pad answers only while a variable holds it"]
pub struct Pad {
    server: Server,
    drawn: Arc<Mutex<Option<Digit>>>,
}

impl Network {
    /// Shows a canvas for mouse, pen or touch, with this network's answer as you draw.
    ///
    /// Keep it in a variable: `let pad: Pad = network.drawing_pad()?;`
    pub fn drawing_pad(&self) -> Result<Pad> {
        self.predict(&Digit { pixels: Array2::zeros((28, 28)), label: None })?;
        let (network, drawn) = (self.clone(), Arc::new(Mutex::new(None)));
        let latest = Arc::clone(&drawn);
        let server = Server::start(SIDE * SIDE, move |ink| {
            let picture = Array2::from_shape_fn((SIDE, SIDE), |(y, x)| 1.0 - f32::from(ink[y * SIDE + x]) / 255.0);
            let digit = Stages::from_grey(picture).ok().map(|stages| stages.digit);
            let answer = digit.as_ref().and_then(|digit| answer(&network, digit).ok());
            *latest.lock().unwrap_or_else(PoisonError::into_inner) = digit;
            answer.unwrap_or_else(|| "null".into())
        })?;
        let pad = Pad { server, drawn };
        if notebook::has_kernel() {
            pad.show();
        }
        Ok(pad)
    }
}

impl Pad {
    /// What is on the pad now, prepared like MNIST.
    pub fn digit(&self) -> Result<Digit> {
        match self.drawn.lock().unwrap_or_else(PoisonError::into_inner).clone() {
            Some(digit) => Ok(digit),
            None => bail!(BadData: "no digit found on the pad; draw one, then run this cell again"),
        }
    }

    pub(super) fn page(&self) -> String {
        let page = include_str!("pad.html").replace("{address}", &self.server.url());
        format!("{page}<script>{}</script>", include_str!("pad.js"))
    }
}

/// JSON for `pad.js`.
fn answer(network: &Network, digit: &Digit) -> Result<String> {
    let (input, prediction) = (network.input(digit)?, network.predict(digit)?);
    Ok(format!(r#"{{"label":{},"outputs":{:.3?},"input":{input:.2?}}}"#, prediction.label, prediction.outputs.to_vec()))
}

impl fmt::Debug for Pad {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pad({})", if self.digit().is_ok() { "with a digit" } else { "blank" })
    }
}

#[cfg(test)]
mod tests;
