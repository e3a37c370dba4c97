//! The kernel's output protocol. It calls `evcxr_display` on a cell's last expression.

use super::{Chart, Figure, render};
use crate::data::{Dataset, Digit, Page, Stages};
use crate::network::{Layer, Network};
use crate::score::{Prediction, Predictions, Score};
use crate::train::{Diagnosis, GradientCheck, History, Recipe, Run, Trial, Tuning};
use base64::prelude::{BASE64_STANDARD, Engine};

/// Sends one kind of content. PNG is the only kind of picture that Jupyter shows in an untrusted notebook.
pub(super) fn send(kind: &str, content: &str) {
    crate::files::say(format_args!("EVCXR_BEGIN_CONTENT {kind}\n{content}\nEVCXR_END_CONTENT"));
}

pub(super) fn send_png(png: &[u8], description: &str) {
    send("image/png", &BASE64_STANDARD.encode(png));
    send("text/plain", &without_markers(description));
}

/// The kernel obeys its markers anywhere in a line, so a user's text gets an invisible joiner inside them.
pub(super) fn without_markers(text: &str) -> String {
    text.replace("EVCXR_", "EVCXR\u{2060}_")
}

impl Figure {
    fn show(&self, description: &str) {
        send_png(&render::png(&[self.bitmap().halved()]), description);
    }
}

macro_rules! displays {
    ($value:ident => $show:expr, for $($type:ty),*) => {$(
        impl $type {
            /// Shows this in a notebook. The kernel calls it for a cell's last expression.
            pub fn evcxr_display(&self) {
                let $value = self;
                $show
            }
        }
    )*};
}

displays!(figure => figure.show(&format!("{figure:?}")), for Figure);
displays!(value => value.figure().show(&format!("{value:?}")), for Chart, Dataset, Digit, Page, Stages, Layer, Network);
displays!(value => value.figure().show(&format!("{value:?}")), for Prediction, Predictions, Score, GradientCheck, History, Run, Tuning);
displays!(value => send("text/plain", &format!("{value:?}")), for Recipe);
displays!(trial => send("text/plain", &format!("{trial:?}\n{:?}", trial.recipe)), for Trial);
displays!(diagnosis => send("text/plain", &diagnosis.to_string()), for Diagnosis);
