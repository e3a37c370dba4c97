//! Figures that change in place.

use super::figure::Figure;
use super::notebook;
use super::style::{BLUE, GRID, INK};
use super::text::NOTE;
use crate::interrupt;
use std::fmt;
use std::fs::File;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

const FRAME_GAP: Duration = Duration::from_millis(100);

/// A figure on the page that a loop of your own can redraw.
///
/// ```
/// # use mnist_core::prelude::*;
/// let mut squares: Vec<(f64, f64)> = Vec::new();
/// let live: Live = Figure::default().live();
/// for x in 0..100 {
///     squares.push((x as f64, (x * x) as f64));
///     live.update(&Chart::new("Squares", "x").line("", &squares).figure());
/// }
/// ```
#[derive(Clone)]
pub struct Live {
    id: String,
    frames: Arc<Mutex<Frames>>,
}

struct Frames {
    /// The latest figure that is not on the page yet.
    waiting: Option<Figure>,
    is_being_drawn: bool,
    next_at: Instant,
}

impl Figure {
    /// Shows this figure now, in a place that [`Live::update`] can redraw.
    pub fn live(&self) -> Live {
        let (id, description) = (format!("{:032x}", ndarray_rand::rand::random::<u128>()), format!("{self:?}"));
        notebook::show(&id, &description, &|| self.content(&description));
        let frames = Frames { waiting: None, is_being_drawn: false, next_at: Instant::now() };
        Live { id, frames: Arc::new(frames.into()) }
    }

    /// Shows a long job's figure above a progress bar. `done` runs from 0 to 1.
    pub(crate) fn show_as_progress(&self, done: f64, line: &str) {
        let width = self.width.max(NOTE.width(line));
        let mut bar = Self::blank(width, 30.0);
        bar.rectangle([0.0, 0.0], [width, 6.0], GRID);
        bar.rectangle([0.0, 0.0], [width * done as f32, 6.0], BLUE);
        bar.text([0.0, 20.0], line, NOTE.coloured(INK));
        self.above(bar).content(line).send("progress", "");
    }

    /// Puts this figure in the place of the one with the progress bar.
    pub(crate) fn end_progress(&self) {
        self.content(&format!("{self:?}")).send("progress", "");
    }
}

impl Live {
    /// Puts this figure in the place of the last. Call it as often as you like: up to ten frames a second are drawn,
    /// beside your loop, and the last one always is.
    pub fn update(&self, figure: &Figure) {
        if notebook::has_relay() {
            self.queue(figure);
        } else if notebook::has_kernel() {
            self.draw(figure);
        }
    }

    fn queue(&self, figure: &Figure) {
        let mut frames = self.frames.lock().unwrap_or_else(PoisonError::into_inner);
        frames.waiting = Some(figure.clone());
        if !frames.is_being_drawn {
            // The cell does not end while this file is locked.
            let file = interrupt::signal_file("drawing").and_then(|path| File::create(path).ok());
            let (live, lock) = (self.clone(), file.filter(|file| file.lock_shared().is_ok()));
            frames.is_being_drawn = std::thread::Builder::new().spawn(move || live.draw_frames(lock)).is_ok();
        }
    }

    /// It is on the page already, so as a cell's last expression it shows nothing more.
    pub fn evcxr_display(&self) {}

    fn draw_frames(&self, _lock: Option<File>) {
        let frames = || self.frames.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let next_at = frames().next_at;
            std::thread::sleep(next_at.saturating_duration_since(Instant::now()));
            let latest = frames().waiting.take();
            latest.inspect(|figure| self.draw(figure));

            let mut frames = frames();
            frames.next_at = Instant::now() + FRAME_GAP;
            frames.is_being_drawn = frames.waiting.is_some();
            if !frames.is_being_drawn {
                return;
            }
        }
    }

    fn draw(&self, figure: &Figure) {
        figure.content(&format!("{figure:?}")).send("update", &self.id);
    }
}

impl fmt::Debug for Live {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Live")
    }
}
