//! Answers and scores.

use super::digits::{COLUMNS, LARGE, MOST_IN_GALLERY};
use super::figure::Figure;
use super::style::{BLUE, Colour, GREEN, GRID, INK, MUTED, PAPER, RED, mix, on};
use super::text::{CENTRED, HEADING, Text, left_out};
use crate::score::{Prediction, Predictions, Score};
use std::ops::Range;

const MISTAKES: usize = 24;

impl Prediction {
    /// The digit beside its outputs.
    pub fn figure(&self) -> Figure {
        self.digit.image(LARGE).beside(self.bars()).titled(&self.verdict().0)
    }

    pub(super) fn verdict(&self) -> (String, Colour) {
        match self.digit.label {
            Some(label) if label == self.label => (format!("Answer {label}: right"), GREEN),
            Some(label) => (format!("Answer {}, but the label is {label}", self.label), RED),
            None => (format!("Answer {}", self.label), BLUE),
        }
    }

    pub(super) fn bars(&self) -> Figure {
        let names: Vec<_> = (0..self.outputs.len()).map(|class| class.to_string()).collect();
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
        let tile = |&index: &usize| {
            let (mut tile, answer) = (self.data.tile(index), self.labels()[index]);
            match self.data.labels().map(|labels| labels[index]) {
                Some(label) if label == answer => tile.captioned(format_args!("{label} → {answer}"), CENTRED),
                Some(label) => {
                    tile.rectangle([0.0, tile.height - 2.0], [tile.width, 2.0], RED);
                    tile.captioned(format_args!("{label} → {answer}"), Text { bold: true, ..CENTRED.coloured(RED) })
                }
                None => tile.captioned(answer, Text { bold: true, ..CENTRED.coloured(BLUE) }),
            }
        };
        Figure::grid(indices.iter().map(tile).collect(), columns, 4.0)
    }
}

impl Score {
    /// The accuracy, the confusion matrix and the most confident mistakes.
    pub fn figure(&self) -> Figure {
        let mistakes = self.mistakes();
        let heading = if mistakes.is_empty() { "No mistakes" } else { "Most confident mistakes: label → answer" };
        let worst = self.predictions().tiles(&mistakes[..mistakes.len().min(MISTAKES)], 6).under(heading, HEADING);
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

    fn confusion_matrix(&self) -> Figure {
        let (counts, margin) = (self.confusion(), 22.0);
        let classes = counts.nrows();
        let cell = (520.0 / classes as f32).floor().clamp(2.0, 30.0);
        let worst = counts
            .indexed_iter()
            .filter(|((label, answer), _)| label != answer)
            .map(|(_, &count)| count)
            .max()
            .unwrap_or(0);
        let mut figure = Figure::blank(margin + cell * classes as f32, margin + cell * classes as f32);
        let (middle, numbers) =
            (|class: usize| margin + (class as f32 + 0.5) * cell, Text { size: (cell / 2.7).min(11.0), ..CENTRED });
        for ((label, answer), &count) in counts.indexed_iter() {
            let colour = match count {
                0 => PAPER,
                _ if label == answer => mix(PAPER, BLUE, 0.3 * count as f32 / counts.row(label).sum() as f32),
                _ => mix(PAPER, RED, 0.08 + 0.92 * count as f32 / worst as f32),
            };
            figure.rectangle([answer, label].map(|class| margin + class as f32 * cell), [cell - 1.0; 2], colour);
            if count > 0 && cell >= 18.0 {
                let count = if count < 10_000 { count.to_string() } else { format!("{}k", count / 1000) };
                figure.text([middle(answer), middle(label)], count, numbers.coloured(on(colour)));
            }
        }
        for class in (0..classes).step_by((18.0 / cell).ceil() as usize) {
            for place in [[middle(class), 10.0], [9.0, middle(class)]] {
                figure.text(place, class, CENTRED.coloured(INK));
            }
        }
        figure
    }
}
