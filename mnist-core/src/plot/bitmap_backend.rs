//! plotters' bitmap back end, with text. plotters' own ways to it need C libraries, or fonts registered by hand.

use super::render::{self, Bitmap};
use super::text::Text;
use crate::files;
use plotters_backend::{BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind};
use std::io;
use std::path::{Path, PathBuf};

type Drawn<T = ()> = Result<T, DrawingErrorKind<io::Error>>;

/// Draws into RGB bytes or a PNG file, as plotters' type of this name does, and writes text in the figures' fonts.
///
/// ```
/// use mnist_core::plotters::prelude::*;
///
/// let mut rgb = vec![255; 80 * 30 * 3];
/// let root = BitMapBackend::with_buffer(&mut rgb, (80, 30)).into_drawing_area();
/// root.draw(&Text::new("Hello", (5, 5), ("Arial", 20)))?;
/// drop(root);
/// assert!(rgb.contains(&0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct BitMapBackend<'a> {
    target: Target<'a>,
    size: (u32, u32),
}

enum Target<'a> {
    Buffer(&'a mut [u8]),
    File { path: PathBuf, rgb: Vec<u8>, is_saved: bool },
}

impl<'a> BitMapBackend<'a> {
    /// Draws into a `.png` file, which `present` writes.
    pub fn new(path: &(impl AsRef<Path> + ?Sized), size: (u32, u32)) -> Self {
        let rgb = vec![0; size.0 as usize * size.1 as usize * 3];
        Self { target: Target::File { path: path.as_ref().into(), rgb, is_saved: false }, size }
    }

    /// Draws into three bytes a pixel, row after row.
    pub fn with_buffer(rgb: &'a mut [u8], size: (u32, u32)) -> Self {
        Self { target: Target::Buffer(rgb), size }
    }

    fn with_plotters<E: std::error::Error + Send + Sync>(
        &mut self,
        draw: impl FnOnce(&mut plotters::backend::BitMapBackend<'_>) -> Result<(), DrawingErrorKind<E>>,
    ) -> Drawn {
        let rgb = match &mut self.target {
            Target::Buffer(rgb) => &mut **rgb,
            Target::File { rgb, is_saved, .. } => {
                *is_saved = false;
                rgb
            }
        };
        let mut backend = plotters::backend::BitMapBackend::with_buffer_and_format(rgb, self.size).map_err(failed)?;
        draw(&mut backend).map_err(failed)
    }
}

impl DrawingBackend for BitMapBackend<'_> {
    type ErrorType = io::Error;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        let Target::File { path, rgb, is_saved: is_saved @ false } = &mut self.target else { return Ok(()) };
        if files::extension(path) != "png" || rgb.is_empty() {
            return Err(failed(format_args!("{path:?}: a drawing is saved as .png, and needs at least one pixel")));
        }
        let png =
            render::png(&[Bitmap { width: self.size.0 as usize, height: self.size.1 as usize, rgb: rgb.clone() }]);
        files::save(path, &mut |file| file.write_all(&png)).map_err(failed)?;
        *is_saved = true;
        Ok(())
    }

    fn draw_pixel(&mut self, place: BackendCoord, colour: BackendColor) -> Drawn {
        self.with_plotters(|backend| backend.draw_pixel(place, colour))
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.with_plotters(|backend| backend.draw_line(from, to, style))
    }

    fn draw_rect<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S, fill: bool) -> Drawn {
        self.with_plotters(|backend| backend.draw_rect(from, to, style, fill))
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, place: BackendCoord) -> Drawn {
        self.with_plotters(|backend| backend.draw_text(text, &Text::like(style), place))
    }

    fn estimate_text_size<S: BackendTextStyle>(&self, text: &str, style: &S) -> Drawn<(u32, u32)> {
        Ok(Text::like(style).extent(text))
    }
}

/// As in plotters, a file that was not presented is written at the end.
impl Drop for BitMapBackend<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.present() {
            files::say(format_args!("{error}"));
        }
    }
}

fn failed(cause: impl std::fmt::Display) -> DrawingErrorKind<io::Error> {
    DrawingErrorKind::DrawingError(io::Error::other(cause.to_string()))
}
