//! A canvas in the notebook. The browser only draws: it posts its pixels, and Rust prepares and reads them.

mod server;

use super::digits::caption_of;
use super::notebook;
use crate::Result;
use crate::data::Digit;
use crate::error::bail;
use crate::network::Network;
use crate::photo::Stages;
use base64::prelude::{BASE64_STANDARD, Engine};
use ndarray::Array2;
use serde_json::{Value, json};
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
    drawing: Arc<Mutex<Drawing>>,
    /// Of its network.
    shape: String,
}

/// What is on the canvas.
#[derive(Default)]
struct Drawing {
    /// A byte for each pixel.
    ink: Vec<u8>,
    digit: Option<Digit>,
}

impl Network {
    /// Shows a canvas for mouse, pen or touch, with the answer of a copy of this network as you draw.
    ///
    /// Keep it in a variable: `let pad: Pad = network.drawing_pad()?;`
    pub fn drawing_pad(&self) -> Result<Pad> {
        self.predict(&Digit { pixels: Array2::zeros(self.picture_size()?), label: None })?;
        let (network, drawing) = (self.clone(), Arc::<Mutex<Drawing>>::default());
        let latest = Arc::clone(&drawing);
        let server = Server::start(SIDE * SIDE, move |posted| {
            let mut drawing = latest.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(ink) = posted {
                *drawing = Drawing { ink: ink.to_vec(), digit: read(ink, &network).ok() };
            }
            let answer = drawing.digit.as_ref().and_then(|digit| answer(&network, digit).ok());
            // A page that has just loaded gets the drawing back.
            let ink = if posted.is_some() { String::new() } else { BASE64_STANDARD.encode(&drawing.ink) };
            json!({"answer": answer, "ink": ink}).to_string()
        })?;
        let pad = Pad { server, drawing, shape: self.shape_name() };
        if notebook::has_kernel() {
            pad.show();
        }
        Ok(pad)
    }
}

impl Pad {
    /// What is on the pad now, prepared for its network.
    pub fn digit(&self) -> Result<Digit> {
        match self.drawing.lock().unwrap_or_else(PoisonError::into_inner).digit.clone() {
            Some(digit) => Ok(digit),
            None => bail!(BadData: "no digit found on the pad; draw one, and then ask again"),
        }
    }

    pub(super) fn page(&self) -> String {
        let page = include_str!("pad.html").replace("{address}", &self.server.url());
        format!("{}<script>{}</script>", page.replace("{shape}", &self.shape), include_str!("pad.js"))
    }
}

fn read(ink: &[u8], network: &Network) -> Result<Digit> {
    let picture = Array2::from_shape_fn((SIDE, SIDE), |(y, x)| 1.0 - f32::from(ink[y * SIDE + x]) / 255.0);
    Stages::from_drawing(picture)?.digit.prepared_for(network)
}

/// JSON for `pad.js`.
fn answer(network: &Network, digit: &Digit) -> Result<Value> {
    let (input, prediction) = (network.input(digit)?, network.predict(digit)?);
    let names = Vec::from_iter((0..network.classes()).map(|class| caption_of(&network.class_names, class)));
    let (label, outputs, width) = (prediction.label, prediction.outputs.to_vec(), digit.pixels.ncols());
    Ok(json!({"label": label, "names": names, "outputs": outputs, "input": input, "width": width}))
}

impl fmt::Debug for Pad {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pad({})", if self.digit().is_ok() { "with a digit" } else { "blank" })
    }
}

#[cfg(test)]
mod tests;
