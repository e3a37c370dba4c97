//! Users' own pictures.

use super::figure::Figure;
use super::style::{BLUE, WHITE, grey, inked};
use super::text::{CENTRED, HEADING, Text};
use crate::Result;
use crate::error::ensure;
use crate::network::Network;
use crate::photo::{Page, Stages};

const STAGE: f32 = 168.0;
const PAGE: f32 = 720.0;

impl Stages {
    /// The four stages side by side.
    pub fn figure(&self) -> Figure {
        let stages = [
            ("1. The picture", Figure::image(self.picture.view(), STAGE, &grey)),
            ("2. Ink, less paper", Figure::image(self.ink.view(), STAGE, &inked)),
            ("3. Its own strokes", Figure::image(self.strokes.view(), STAGE, &inked)),
            ("4. Fitted and centred", self.digit.image(STAGE)),
        ];
        Figure::grid(stages.map(|(name, image)| image.under(name, HEADING)).into(), 4, 16.0)
    }
}

impl Page {
    /// The page with a box around each digit.
    pub fn figure(&self) -> Figure {
        self.boxed(&[]).titled(&format!("{} digits found", self.boxes.len()))
    }

    /// The page with this network's answer at each box.
    pub fn show_answers(&self, network: &Network) -> Result<Figure> {
        let (digits, found) = (self.digits.len(), self.boxes.len());
        ensure!(BadData: digits == found, "`page.digits` now has {digits} digits, but the page has {found}; use `network.predict_all`");
        Ok(self.boxed(network.predict_all(&self.digits)?.labels()).titled("What the network reads"))
    }

    fn boxed(&self, answers: &[u8]) -> Figure {
        let mut figure = Figure::image(self.picture.view(), PAGE, &grey);
        let scale = figure.width / self.picture.ncols() as f32;
        for (index, bounds) in self.boxes.iter().enumerate() {
            let [top, left, bottom, right] = bounds.map(|edge| (edge as f32 * scale).round());
            figure.outline([left - 5.0, top - 5.0], [right - left + 10.0, bottom - top + 10.0], BLUE);
            if let Some(answer) = answers.get(index) {
                figure.rectangle([left - 5.0, bottom + 3.0], [18.0, 17.0], BLUE);
                figure.text([left + 4.0, bottom + 12.0], answer, Text { bold: true, ..CENTRED.coloured(WHITE) });
                figure.height = figure.height.max(bottom + 20.0);
            }
        }
        figure
    }
}
