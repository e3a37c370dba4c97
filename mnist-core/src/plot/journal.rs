//! A journal's tries.

use super::figure::Figure;
use super::runs::coloured_curves;
use super::style::{BLUE, GREEN, INK, MUTED, WHITE, mix};
use super::text::{NOTE, RIGHT, Text, left_out};
use crate::study::Journal;

const MOST_ROWS: usize = 12;
const LINE: f32 = 18.0;
/// Where the columns end: the change, the accuracy, the time and the bar.
const COLUMNS: [f32; 4] = [380.0, 450.0, 520.0, 700.0];

impl Journal {
    /// The newest try's curves, with the earlier ones faint behind them, above the table of tries.
    pub fn figure(&self) -> Figure {
        let Some(newest) = self.entries().get(self.newest) else { return Figure::default().titled("No tries yet") };
        let earlier = self.entries().iter().enumerate().filter(|&(index, _)| index != self.newest);
        let earlier: Vec<_> = earlier.filter_map(|(_, entry)| entry.history.as_ref()).collect();
        let name = |index: usize| if index == 0 { "earlier tries".into() } else { String::new() };
        let mut curves: Vec<_> = earlier
            .into_iter()
            .enumerate()
            .map(|(index, history)| (name(index), history, mix(MUTED, WHITE, 0.65)))
            .collect();
        curves.extend(newest.history.as_ref().map(|history| (format!("try {}", self.newest + 1), history, BLUE)));
        let diagnosis = newest.diagnosis.map_or(String::new(), |diagnosis| diagnosis.to_string());
        coloured_curves(&curves, false, 0).titled(&newest.headline).noted(&diagnosis).above(self.table())
    }

    /// The last twelve tries, and the best. Each has a bar as long as its share of mistakes.
    pub fn table(&self) -> Figure {
        let (entries, mut table) = (self.entries(), Figure::blank(COLUMNS[3], LINE));
        let best = (0..entries.len()).rev().max_by(|&a, &b| entries[a].accuracy.total_cmp(&entries[b].accuracy));
        let is_shown =
            |index: &usize| index + MOST_ROWS >= entries.len() || Some(*index) == best || *index == self.newest;
        let shown: Vec<_> = (0..entries.len()).filter(is_shown).collect();
        let worst = shown.iter().map(|&index| 1.0 - entries[index].accuracy).fold(f64::MIN_POSITIVE, f64::max);
        let row = |table: &mut Figure, [number, change, accuracy, seconds]: [String; 4], style: Text| {
            let y = table.height - LINE / 2.0;
            for (x, text) in [(22.0, number), (COLUMNS[1], accuracy), (COLUMNS[2], seconds)] {
                table.text([x, y], text, Text { align: RIGHT.align, ..style });
            }
            for line in style.wrap(&change, COLUMNS[0] - 34.0) {
                table.text([34.0, table.height - LINE / 2.0], line, style);
                table.height += LINE;
            }
        };
        table.text([COLUMNS[2] + 16.0, LINE / 2.0], "mistakes", NOTE);
        row(&mut table, ["try", "what changed", "accuracy", "time"].map(String::from), NOTE);
        for &index in &shown {
            let (entry, colour) = (&entries[index], if Some(index) == best { GREEN } else { BLUE });
            let length = (COLUMNS[3] - COLUMNS[2] - 16.0) * ((1.0 - entry.accuracy) / worst) as f32;
            table.rectangle(
                [COLUMNS[2] + 16.0, table.height - LINE + 3.0],
                [length.round().max(1.0), LINE - 6.0],
                colour,
            );
            let change = format!("{}{}", entry.change, if entry.interrupted { " (interrupted)" } else { "" });
            let change = if change.trim().is_empty() { "no name".into() } else { change };
            let cells = [
                (index + 1).to_string(),
                change,
                format!("{:.2}%", 100.0 * entry.accuracy),
                format!("{:.2} s", entry.seconds),
            ];
            row(&mut table, cells, Text { bold: index == self.newest, colour: INK, ..NOTE });
        }
        table.height -= LINE;
        table.noted(&left_out(shown.len(), entries.len()))
    }
}
