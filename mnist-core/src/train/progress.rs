//! Progress lines: none for a short job, and about a dozen for a long one.

use std::fmt::Arguments;
use std::time::Instant;

pub(super) struct Progress {
    start: Instant,
    next_line: f64,
    quiet: bool,
}

impl Progress {
    pub fn start(quiet: bool) -> Self {
        Self { start: Instant::now(), next_line: 1.0, quiet }
    }

    pub fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    /// Prints the line and the time left, if one is due. `done` runs from 0 to 1.
    pub fn report(&mut self, done: f64, line: Arguments<'_>) {
        let now = self.seconds();
        if now >= self.next_line && done < 1.0 {
            let left = now / done - now;
            // The gaps grow, so that a very long job shows life early and still prints little.
            self.next_line = now + ((now + left) / 12.0).min(now).max(1.0);
            let left = if left < 120.0 { format!("{} s", left.ceil()) } else { format!("{:.0} min", left / 60.0) };
            self.say(format_args!("{line}   {left} left"));
        }
    }

    pub fn say(&self, line: Arguments<'_>) {
        if !self.quiet {
            crate::files::say(line);
        }
    }
}
