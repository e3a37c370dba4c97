//! Answers and scores.

use super::digits::{COLUMNS, LARGE, MOST_IN_GALLERY, caption_of};
use super::figure::Figure;
use super::style::{BLUE, Colour, GREEN, GRID, INK, MUTED, PAPER, RED, mix, on};
use super::text::{CENTRED, HEADING, NOTE, RIGHT, Text, left_out};
use crate::score::{Prediction, Predictions, Score};
use ndarray::Axis;
use std::ops::Range;

const MISTAKES: usize = 24;

impl Prediction {
    /// The digit beside its outputs.
    pub fn figure(&self) -> Figure {
        self.digit.image(LARGE).beside(self.bars()).titled(&self.verdict().0)
    }

    pub(super) fn verdict(&self) -> (String, Colour) {
        let answer = self.name();
        match self.digit.label {
            Some(label) if label == self.label => (format!("Answer {answer}: right"), GREEN),
            Some(label) => (format!("Answer {answer}, but the label is {}", caption_of(&self.class_names, label)), RED),
            None => (format!("Answer {answer}"), BLUE),
        }
    }

    pub(super) fn bars(&self) -> Figure {
        let names: Vec<_> = (0..self.outputs.len()).map(|class| caption_of(&self.class_names, class)).collect();
        let colour = |class| if class == usize::from(self.label) { self.verdict().1 } else { mix(GRID, MUTED, 0.4) };
        let bars: Vec<_> = names
            .iter()
            .zip(&self.outputs)
            .enumerate()
            .map(|(class, (name, &output))| (name.as_str(), output.into(), colour(class)))
            .collect();
        Figure::coloured_bars(&bars, 1.0, &|output| format!("{output:.2}"))
    }
}

impl Predictions {
    /// The first digits with their answers.
    pub fn figure(&self) -> Figure {
        self.gallery(0..4 * COLUMNS)
    }

    /// Up to 120 of these digits with their answers, and their labels if they have any.
    pub fn gallery(&self, part: Range<usize>) -> Figure {
        let all = self.labels().len();
        let indices: Vec<_> = (part.start..part.end.min(all)).take(MOST_IN_GALLERY).collect();
        let title = if self.data.labels().is_some() { "Label → answer" } else { "Answers" };
        self.tiles(&indices, COLUMNS).titled(title).noted(&left_out(indices.len(), all))
    }

    fn tiles(&self, indices: &[usize], columns: usize) -> Figure {
        let name = |label: u8| caption_of(&self.class_names, label);
        let tile = |&index: &usize| {
            let (mut tile, answer) = (self.data.tile(index), name(self.labels()[index]));
            match self.data.labels().map(|labels| labels[index]) {
                Some(label) if label == self.labels()[index] => {
                    tile.captioned(format_args!("{answer} → {answer}"), CENTRED)
                }
                Some(label) => {
                    tile.rectangle([0.0, tile.height - 2.0], [tile.width, 2.0], RED);
                    tile.captioned(
                        format_args!("{} → {answer}", name(label)),
                        Text { bold: true, ..CENTRED.coloured(RED) },
                    )
                }
                None => tile.captioned(answer, Text { bold: true, ..CENTRED.coloured(BLUE) }),
            }
        };
        Figure::tiled(indices.iter().map(tile).collect(), columns)
    }
}

impl Score {
    /// The accuracy, the confusion matrix and the most confident mistakes.
    pub fn figure(&self) -> Figure {
        let mistakes = self.mistakes();
        let heading = if mistakes.is_empty() { "No mistakes" } else { "Most confident mistakes: label → answer" };
        // Names make the tiles wider.
        let shown = if self.predictions().class_names.is_empty() { MISTAKES } else { MISTAKES / 2 };
        let worst = self.predictions().tiles(&mistakes[..mistakes.len().min(shown)], 6).under(heading, HEADING);
        let confusion = self.confusion_matrix().under("Each label (row) by its answer (column)", HEADING);
        confusion.beside(worst).titled(&format!("Accuracy {self}"))
    }

    /// Up to 120 of these digits, each with its label and the answer.
    pub fn gallery(&self, part: Range<usize>) -> Figure {
        self.predictions().gallery(part)
    }

    /// Up to 120 mistakes, the most confident first.
    pub fn mistake_gallery(&self) -> Figure {
        let mistakes = self.mistakes();
        let shown = &mistakes[..mistakes.len().min(MOST_IN_GALLERY)];
        let title = format!("{} mistakes in {}: label → answer", mistakes.len(), self.total());
        self.predictions().tiles(shown, COLUMNS).titled(&title).noted(&left_out(shown.len(), mistakes.len()))
    }

    /// Each class's precision and recall.
    pub fn by_class(&self) -> Figure {
        let (classes, names) = self.classes_seen();
        let chart = |shares: Vec<f64>, heading: &str| {
            let bars: Vec<_> =
                classes.iter().zip(&names).map(|(&class, name)| (name.as_str(), shares[class], BLUE)).collect();
            let percent = |share: f64| if share.is_nan() { "none".into() } else { format!("{:.1}%", 100.0 * share) };
            Figure::coloured_bars(&bars, 1.0, &percent).under(heading, HEADING)
        };
        let precision = chart(self.precision(), "Precision: how often the answer is right");
        precision
            .beside(chart(self.recall(), "Recall: how often the class is found"))
            .titled(&format!("Accuracy {self}"))
    }

    /// The classes that are some image's label or answer, and their names.
    fn classes_seen(&self) -> (Vec<usize>, Vec<String>) {
        let counts = self.confusion();
        let seen = (0..counts.nrows()).filter(|&class| counts.row(class).sum() + counts.column(class).sum() > 0);
        seen.map(|class| (class, caption_of(&self.predictions().class_names, class))).unzip()
    }

    fn confusion_matrix(&self) -> Figure {
        let (classes, names) = self.classes_seen();
        let counts = self.confusion().select(Axis(0), &classes).select(Axis(1), &classes);
        let cell = (520.0 / classes.len() as f32).floor().clamp(2.0, 30.0);
        let worst = counts
            .indexed_iter()
            .filter(|((label, answer), _)| label != answer)
            .map(|(_, &count)| count)
            .max()
            .unwrap_or(0);
        let longest = names.iter().map(|name| CENTRED.width(name)).fold(0.0, f32::max).ceil();
        let margin = longest.max(14.0) + 8.0;
        let mut figure = Figure::blank(margin + cell * classes.len() as f32, margin + cell * classes.len() as f32);
        let middle = |place: usize| margin + (place as f32 + 0.5) * cell;
        let numbers = Text { size: (cell / 2.7).min(11.0), ..CENTRED };
        for ((label, answer), &count) in counts.indexed_iter() {
            let colour = match count {
                0 => PAPER,
                _ if label == answer => mix(PAPER, BLUE, 0.3 * count as f32 / counts.row(label).sum() as f32),
                _ => mix(PAPER, RED, 0.08 + 0.92 * count as f32 / worst as f32),
            };
            figure.rectangle([answer, label].map(|place| margin + place as f32 * cell), [cell - 1.0; 2], colour);
            if count > 0 && cell >= 18.0 {
                let count = if count < 10_000 { count.to_string() } else { format!("{}k", count / 1000) };
                figure.text([middle(answer), middle(label)], count, numbers.coloured(on(colour)));
            }
        }
        // Names too wide for their column are turned to read upwards.
        let across = if longest > cell.max(24.0) { Text { quarter_turns: 3, ..NOTE } } else { CENTRED };
        let above = margin - if across.quarter_turns == 0 { 12.0 } else { 6.0 };
        for (place, name) in names.iter().enumerate().step_by((18.0 / cell).ceil() as usize) {
            figure.text([middle(place), above], name, across.coloured(INK));
            figure.text([margin - 8.0, middle(place)], name, RIGHT.coloured(INK));
        }
        figure
    }
}
