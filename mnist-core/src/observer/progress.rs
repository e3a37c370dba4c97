//! Tells the user how far a long job is: by a live figure under `cargo lab`, and by a dozen lines elsewhere.

use super::figures::{self, Subject};
use crate::{Result, files, interrupt};
use std::fmt::Arguments;
use std::time::Instant;

const FIRST_FRAME: f64 = 0.5;
const FRAME_GAP: f64 = 0.4;
/// A frame is not worth drawing this close to the end.
const NEARLY_DONE: f64 = 0.2;
/// The job gets at least this many times the time of drawing.
const WORK_PER_DRAWING: f64 = 50.0;

pub(crate) struct Observer {
    start: Instant,
    /// When the next report is due, in seconds from the start.
    due: f64,
    quiet: bool,
    draws: bool,
    has_drawn: bool,
}

impl Observer {
    /// Fails after Interrupt, since a job that began then would have nothing true to give.
    pub fn start(quiet: bool) -> Result<Self> {
        interrupt::refuse()?;
        let draws = figures::are_live();
        Ok(Self { start: Instant::now(), due: if draws { FIRST_FRAME } else { 1.0 }, quiet, draws, has_drawn: false })
    }

    /// Shows the line and the time left, if a report is due. `done` runs from 0 to 1.
    pub fn report(&mut self, done: f64, line: Arguments<'_>, subject: Subject<'_>) {
        let now = self.seconds();
        let left = now / done - now;
        if self.quiet || now < self.due || left < NEARLY_DONE {
            return;
        }
        let time = if left < 120.0 { format!("{} s", left.ceil()) } else { format!("{:.0} min", left / 60.0) };
        let line = format!("{line}   {time} left");
        if self.draws {
            figures::show_progress(subject, done, &line);
            self.has_drawn = true;
            self.due = now + FRAME_GAP.max(WORK_PER_DRAWING * (self.seconds() - now));
        } else {
            self.say(format_args!("{line}"));
            // The gaps grow, so that a very long job shows life early and still prints little.
            self.due = now + ((now + left) / 12.0).min(now).max(1.0);
        }
    }

    /// Leaves the job's final figure in place of the live one, if there was one.
    pub fn finish(&self, subject: Subject<'_>) {
        if self.has_drawn {
            figures::end_progress(subject);
        }
    }

    /// Prints the line, unless the job is quiet.
    pub fn say(&self, line: Arguments<'_>) {
        if !self.quiet {
            files::say(line);
        }
    }

    fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }
}
