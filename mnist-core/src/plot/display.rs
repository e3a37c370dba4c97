//! How each value shows itself.

use super::notebook::{self, Content};
use super::{Animation, Chart, Figure, Pad};
use crate::data::{Dataset, Digit, Page, Stages};
use crate::network::{Layer, Network};
use crate::score::{Prediction, Predictions, Score};
use crate::train::{Diagnosis, GradientCheck, History, Recipe, Run, Trial, Tuning};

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
displays!(value => value.figure().content(&format!("{value:?}")), for Chart, Dataset, Digit, Page, Stages, Layer, Network);
displays!(value => value.figure().content(&format!("{value:?}")), for Prediction, Predictions, Score, GradientCheck, History, Run, Tuning);
displays!(film => Content::png(&film.png(), &format!("{film:?}")), for Animation);
displays!(pad => Content::html(pad.page()), for Pad);
displays!(recipe => Content::text(&format!("{recipe:?}")), for Recipe);
displays!(trial => Content::text(&format!("{trial:?}\n{:?}", trial.recipe)), for Trial);
displays!(diagnosis => Content::text(&diagnosis.to_string()), for Diagnosis);
