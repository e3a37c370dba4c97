//! What a sweep found.

use super::chart::{Chart, Series};
use super::figure::Figure;
use super::style::{BLUE, MUTED, ORANGE, PAPER, RED, mix, on};
use super::text::{CENTRED, HEADING, NOTE, RIGHT, Text};
use crate::score::margin;
use crate::study::{Setting, Trial, Tuning};

const CELL: [f32; 2] = [76.0, 42.0];

impl Tuning {
    /// A curve for one setting, or a heat map for two, with the best marked.
    pub fn figure(&self) -> Figure {
        let best = self.best().ok();
        let figure = self.chart(best.as_ref());
        let Some((best, accuracy)) = best.as_ref().zip(best.as_ref().and_then(Trial::accuracy)) else {
            let title = if self.interrupted {
                "Interrupted before any run gave a score"
            } else {
                "No run finished without diverging"
            };
            return figure.titled(title);
        };
        let images = self.validation_images;
        let margin = 100.0 * margin(accuracy, images);
        let heading = if self.interrupted { "Interrupted. Best so far" } else { "Best" };
        figure
            .titled(&format!("{heading}: {} ({:.2}%)", self.describe(best), 100.0 * accuracy))
            .noted(&format!("Judged on {images} held-back images, so each score is good to about ± {margin:.2}."))
    }

    pub(crate) fn chart(&self, best: Option<&Trial>) -> Figure {
        // The trials are the user's to sort, thin out or edit.
        let mut tidy = self.clone();
        tidy.trials.retain(|trial| trial.values.len() == self.settings.len());
        tidy.trials.sort_by(|a, b| a.values[0].total_cmp(&b.values[0]));
        let best = best.filter(|best| best.values.len() == self.settings.len());
        match &self.settings[..] {
            [setting] if setting.choices.is_empty() => tidy.curve(best),
            [setting] => tidy.bars(setting, best),
            _ => tidy.heat_map(best),
        }
    }

    /// The values that a setting takes, in order.
    fn values_of(&self, setting: usize) -> Vec<f64> {
        let mut values: Vec<_> = self.trials.iter().map(|trial| trial.values[setting]).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }

    fn curve(&self, best: Option<&Trial>) -> Figure {
        let (setting, values) = (&self.settings[0], self.values_of(0));
        let mut chart = Chart::new("Validation accuracy, %", &setting.name);
        chart.logarithmic[0] = matches!(values[..], [least, .., most] if least > 0.0 && most >= 15.0 * least);
        // Values that would crowd each other, such as 0, 0.1 and 10, are spaced evenly.
        let span = values.last().zip(values.first()).map_or(0.0, |(most, least)| most - least);
        let is_even = !chart.logarithmic[0]
            && values.len() <= 12
            && values.windows(2).any(|pair| pair[1] - pair[0] < 0.06 * span);
        let place = |value: f64| if is_even { values.partition_point(|&other| other < value) as f64 } else { value };
        let x = |trial: &Trial| place(trial.values[0]);
        let scored = || self.trials.iter().filter_map(|trial| Some((trial, 100.0 * trial.accuracy()?)));
        let edge = |pick: fn(f64, f64) -> f64| {
            scored().map(move |(trial, mean)| {
                (x(trial), trial.accuracies.iter().map(|share| 100.0 * share).fold(mean, pick))
            })
        };
        let seeds = self.trials.iter().map(|trial| trial.accuracies.len()).max().unwrap_or(0);
        let name = if seeds > 1 { format!("mean and range of {seeds} seeds") } else { String::new() };
        let means = scored().map(|(trial, mean)| (x(trial), mean)).collect();
        let floor = edge(f64::min).map(|point| point.1).reduce(f64::min).unwrap_or(0.0);
        let diverged: Vec<_> =
            self.trials.iter().filter(|trial| trial.diverged).map(|trial| (x(trial), floor)).collect();
        chart.series = vec![
            Series::dots(
                if best.is_some() { "best" } else { "" },
                Vec::from_iter(best.and_then(|best| Some((x(best), 100.0 * best.accuracy()?)))),
                ORANGE,
                7.0,
            ),
            Series { band: edge(f64::min).chain(edge(f64::max).rev()).collect(), ..Series::line(&name, means, BLUE) },
            Series::dots(if diverged.is_empty() { "" } else { "diverged" }, diverged, RED, 5.0),
        ];
        chart.x_ticks = values.iter().map(|&value| (place(value), setting.label(value))).collect();
        chart.figure()
    }

    /// Choices that are no numbers have no order to draw a curve along.
    fn bars(&self, setting: &Setting, best: Option<&Trial>) -> Figure {
        let name = |trial: &Trial| {
            format!("{}{}", setting.label(trial.values[0]), if trial.diverged { ": diverged" } else { "" })
        };
        let colour = |trial: &Trial| if best.is_some_and(|best| best.values == trial.values) { ORANGE } else { BLUE };
        let names: Vec<_> = self.trials.iter().map(name).collect();
        let bars = self
            .trials
            .iter()
            .zip(&names)
            .map(|(trial, name)| (name.as_str(), trial.accuracy().unwrap_or(0.0), colour(trial)));
        let percent = |share: f64| if share > 0.0 { format!("{:.2}", 100.0 * share) } else { String::new() };
        Figure::coloured_bars(&Vec::from_iter(bars), 1.0, &percent).under("Validation accuracy, %", HEADING)
    }

    fn heat_map(&self, best: Option<&Trial>) -> Figure {
        let [(row_setting, rows), (column_setting, columns)] =
            [0, 1].map(|setting| (&self.settings[setting], self.values_of(setting)));
        let widest = |setting: &Setting, values: &[f64]| {
            values.iter().map(|&value| NOTE.width(&setting.label(value))).fold(0.0, f32::max)
        };
        let left = NOTE.width(&row_setting.name).max(widest(row_setting, &rows)).max(48.0).ceil() + 10.0;
        let cell = [CELL[0].max(widest(column_setting, &columns).ceil() + 10.0), CELL[1]];
        let corner = |row: usize, column: usize| [left + cell[0] * column as f32, 38.0 + cell[1] * row as f32];
        let [width, height] = corner(rows.len(), columns.len());
        let mut figure = Figure::blank(width, height);
        figure.text([(left + width) / 2.0, 8.0], &column_setting.name, CENTRED);
        figure.text([left - 10.0, 28.0], &row_setting.name, RIGHT);
        // Shades go by rank, since one failed run would make all the good ones look alike.
        let mut ranked: Vec<_> = self.trials.iter().filter_map(Trial::accuracy).collect();
        ranked.sort_by(f64::total_cmp);
        for (column, &value) in columns.iter().enumerate() {
            figure.text([corner(0, column)[0] + cell[0] / 2.0, 28.0], column_setting.label(value), CENTRED);
        }
        for (row, &value) in rows.iter().enumerate() {
            figure.text([left - 10.0, corner(row, 0)[1] + cell[1] / 2.0], row_setting.label(value), RIGHT);
        }
        for trial in &self.trials {
            let row = rows.partition_point(|&value| value < trial.values[0]);
            let column = columns.partition_point(|&value| value < trial.values[1]);
            let [x, y] = corner(row, column);
            let (middle_x, middle_y) = (x + cell[0] / 2.0 - 1.0, y + cell[1] / 2.0 - 1.0);
            let rank = |accuracy| ranked.partition_point(|&other| other <= accuracy) as f32 / ranked.len() as f32;
            let (shade, words, colour) =
                match trial.accuracy().map(|accuracy| (accuracy, mix(PAPER, BLUE, rank(accuracy).powi(2)))) {
                    Some((accuracy, shade)) => (shade, format!("{:.2}", 100.0 * accuracy), on(shade)),
                    None if trial.diverged => (mix(PAPER, RED, 0.12), "diverged".into(), RED),
                    None => (PAPER, "not run".into(), MUTED),
                };
            figure.rectangle([x, y], cell.map(|length| length - 2.0), shade);
            let has_range = trial.accuracies.len() > 1 && !trial.diverged;
            figure.text([middle_x, middle_y - if has_range { 7.0 } else { 0.0 }], words, CENTRED.coloured(colour));
            if has_range {
                let range = trial.accuracies.iter().fold(0.0, |most, &a| a.max(most))
                    - trial.accuracies.iter().fold(1.0, |least, &a| a.min(least));
                figure.text(
                    [middle_x, middle_y + 8.0],
                    format_args!("range {:.2}", 100.0 * range),
                    Text { size: 10.0, colour, ..CENTRED },
                );
            }
            if best.is_some_and(|best| best.values == trial.values) {
                figure.outline([x - 2.0, y - 2.0], cell.map(|length| length + 2.0), ORANGE);
                figure.outline([x, y], cell.map(|length| length - 2.0), ORANGE);
            }
        }
        figure.under("Validation accuracy, %", HEADING)
    }
}
