//! Users' own pictures.

use super::digits::caption_of;
use super::figure::Figure;
use super::style::{BLUE, Colour, ORANGE, RED, WHITE, grey, inked};
use super::text::{CENTRED, HEADING, Text};
use crate::Result;
use crate::data::names::counted;
use crate::error::ensure;
use crate::network::Network;
use crate::photo::{Page, Stages};
use ndarray::ArrayView1;

const STAGE: f32 = 140.0;
const PAGE: f32 = 720.0;
/// An answer is unsure if its output leads the next by less than this.
const SURE: f32 = 0.5;

impl Stages {
    /// The stages side by side.
    pub fn figure(&self) -> Figure {
        let stages = [
            ("1. The picture", Figure::image(self.picture.view(), STAGE, &grey)),
            ("2. The sheet", Figure::image(self.sheet.view(), STAGE, &grey)),
            ("3. Ink, less paper", Figure::image(self.ink.view(), STAGE, &inked)),
            ("4. Its own strokes", Figure::image(self.strokes.view(), STAGE, &inked)),
            ("5. Fitted and centred", self.digit.image(STAGE)),
        ];
        let row = stages.map(|(name, image)| image.under(name, HEADING));
        Figure::grid(row.into(), 5, 12.0)
    }
}

impl Page {
    /// The page with a box around each digit, and a red one around each mark that was left out.
    pub fn figure(&self) -> Figure {
        self.boxed(&[]).titled(&format!("{} found", counted(self.boxes.len(), "digit")))
    }

    /// The same, with this network's answer at each box. Those that it is unsure of are orange.
    pub fn show_answers(&self, network: &Network) -> Result<Figure> {
        let (digits, found) = (self.digits.len(), self.boxes.len());
        ensure!(BadData: digits == found, "`page.digits` now has {digits} digits, but the page has {found}; use `network.predict_all`");
        let predictions = network.predict_all(&self.digits.prepared_for(network)?)?;
        let answer = |(&label, outputs): (&u8, ArrayView1<'_, f32>)| {
            let rivals = outputs.iter().filter(|&&output| output > outputs[usize::from(label)] - SURE).count();
            let name = caption_of(&network.class_names, label);
            if rivals > 1 { (format!("{name}?"), ORANGE) } else { (name, BLUE) }
        };
        let answers: Vec<_> = predictions.labels().iter().zip(predictions.outputs().outer_iter()).map(answer).collect();
        Ok(self.boxed(&answers).titled("What the network reads"))
    }

    fn boxed(&self, answers: &[(String, Colour)]) -> Figure {
        // A page of small writing is drawn larger, so that the answers hide no digit.
        let tall = self.boxes.iter().map(|[top, _, bottom, _]| bottom - top).sum::<usize>() / self.boxes.len();
        let side = (26.0 * self.sheet.nrows().max(self.sheet.ncols()) as f32 / tall as f32).clamp(PAGE, 3.0 * PAGE);
        let mut figure = Figure::image(self.sheet.view(), side, &grey);
        let scale = figure.width / self.sheet.ncols() as f32;
        let frame = |figure: &mut Figure, bounds: &[usize; 4], colour| {
            let [top, left, bottom, right] = bounds.map(|edge| (edge as f32 * scale).round());
            figure.outline([left - 5.0, top - 5.0], [right - left + 10.0, bottom - top + 10.0], colour);
            [left - 5.0, bottom + 3.0]
        };
        self.other_boxes.iter().for_each(|bounds| _ = frame(&mut figure, bounds, RED));
        for (index, bounds) in self.boxes.iter().enumerate() {
            let [left, top] = frame(&mut figure, bounds, answers.get(index).map_or(BLUE, |answer| answer.1));
            if let Some((answer, colour)) = answers.get(index) {
                let style = Text { bold: true, ..CENTRED.coloured(WHITE) };
                let width = style.width(answer).ceil() + 10.0;
                figure.rectangle([left, top], [width, 17.0], *colour);
                figure.text([left + width / 2.0, top + 9.0], answer, style);
                figure.height = figure.height.max(top + 17.0);
            }
        }
        let unsure = answers.iter().filter(|answer| answer.1 == ORANGE).count();
        let notes = [
            (unsure > 0).then(|| format!("Orange: {} that the network is unsure of.", counted(unsure, "answer"))),
            (self.left_out() > 0).then(|| format!("Red: {} left out.", counted(self.left_out(), "mark"))),
        ];
        figure.noted(&Vec::from_iter(notes.into_iter().flatten()).join(" "))
    }
}
