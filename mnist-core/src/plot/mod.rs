//! Figures, and how each value shows itself in a notebook.

mod animation;
mod chart;
mod digits;
mod display;
mod figure;
mod inside;
mod live;
pub(crate) mod notebook;
mod pad;
mod pictures;
mod render;
mod runs;
mod scores;
mod style;
mod text;
mod tuning;

pub use animation::Animation;
pub use chart::Chart;
pub use figure::Figure;
pub use live::Live;
pub use pad::Pad;
