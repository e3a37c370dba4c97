//! How each value shows itself.

use super::notebook::{self, Content};
use super::{Animation, Chart, Figure};
use crate::data::{Dataset, Digit};
use crate::network::{Convolution, Layer, Network};
use crate::score::{Prediction, Predictions, Score};
use crate::study::{Exercise, GradientCheck, Journal, Trial, Tuning};
use crate::train::{Diagnosis, History, Recipe, Run};

macro_rules! displays {
    ($value:ident => $content:expr, for $($type:ty),*) => {$(
        impl $type {
            /// Shows this in a notebook at once, any number of times in a cell. A plain program prints a line.
            pub fn show(&self) {
                let $value = self;
                notebook::show("", &format!("{self:?}"), &|| $content);
            }

            /// The kernel calls this for a cell's last expression.
            pub fn evcxr_display(&self) {
                let $value = self;
                $content.send("show", "");
            }
        }
    )*};
}

displays!(figure => figure.content(&format!("{figure:?}")), for Figure);
displays!(value => value.figure().content(&format!("{value:?}")), for Chart, Convolution, Dataset, Digit, Layer, Network);
displays!(value => value.figure().content(&format!("{value:?}")), for Prediction, Predictions, Score, GradientCheck, History, Journal, Run, Tuning);
displays!(film => Content::png(&film.png(), &format!("{film:?}")), for Animation);
displays!(recipe => Content::text(&format!("{recipe:?}")), for Recipe);
displays!(trial => Content::text(&format!("{trial:?}\n{:?}", trial.recipe)), for Trial);
displays!(verdict => Content::text(&verdict.to_string()), for Diagnosis, Exercise);
#[cfg(feature = "photo")]
displays!(value => value.figure().content(&format!("{value:?}")), for crate::photo::Page, crate::photo::Stages);
#[cfg(feature = "photo")]
displays!(pad => Content::html(pad.page()), for super::Pad);
