//! Figures, and how each value shows itself in a notebook.

mod animation;
mod axis;
mod bitmap_backend;
mod canvas;
mod chart;
mod digits;
mod display;
mod figure;
mod fonts;
mod inside;
mod journal;
mod live;
mod mark;
pub(crate) mod notebook;
#[cfg(feature = "photo")]
mod pad;
#[cfg(feature = "photo")]
mod pictures;
mod render;
mod runs;
mod scores;
mod spread;
mod style;
mod text;
mod tuning;

pub use animation::Animation;
pub use bitmap_backend::BitMapBackend;
pub use canvas::Canvas;
pub use chart::Chart;
pub use figure::Figure;
pub use live::Live;
#[cfg(feature = "photo")]
pub use pad::Pad;
