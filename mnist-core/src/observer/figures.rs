//! The observer's figures. Without the `plot` feature there are none, and it prints lines.

use crate::study::Tuning;
use crate::train::{History, Run};

/// What a report is about.
#[cfg_attr(not(feature = "plot"), expect(dead_code, reason = "only figures look inside"))]
pub(crate) enum Subject<'a> {
    /// With the number of epochs that there will be.
    Curves(&'a History, usize),
    Run(&'a Run),
    Failure,
    TuningSoFar(&'a dyn Fn() -> Tuning),
    Tuning(&'a Tuning),
}

pub(super) use output::{are_live, end_progress, show_progress};

#[cfg(feature = "plot")]
mod output {
    use super::Subject;
    use crate::plot::Figure;
    pub(crate) use crate::plot::notebook::has_relay as are_live;

    pub fn show_progress(subject: Subject<'_>, done: f64, line: &str) {
        figure(subject).show_as_progress(done, line);
    }

    pub fn end_progress(subject: Subject<'_>) {
        figure(subject).end_progress();
    }

    fn figure(subject: Subject<'_>) -> Figure {
        match subject {
            Subject::Curves(history, epochs) => history.curves_up_to(epochs),
            Subject::Run(run) => run.figure(),
            Subject::Failure => Figure::default().titled("Training failed"),
            Subject::TuningSoFar(tuning) => tuning().chart(None),
            Subject::Tuning(tuning) => tuning.figure(),
        }
    }
}

#[cfg(not(feature = "plot"))]
mod output {
    use super::Subject;

    pub fn are_live() -> bool {
        false
    }

    pub fn show_progress(_: Subject<'_>, _: f64, _: &str) {}

    pub fn end_progress(_: Subject<'_>) {}
}
