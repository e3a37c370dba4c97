//! Text in the bundled font. plotters' own font back ends need system fonts, or a global registry.

use super::style::{Colour, INK, MUTED};
use ab_glyph::{Font, FontRef, PxScaleFont, ScaleFont, point};
use plotters_backend::text_anchor::{HPos, Pos, VPos};
use plotters_backend::{BackendColor, BackendCoord, BackendTextStyle, FontFamily, FontStyle};
use std::convert::Infallible;

/// How a line of text looks. It is placed by its vertical middle.
#[derive(Clone, Copy)]
pub(super) struct Text {
    pub size: f32,
    pub colour: Colour,
    pub bold: bool,
    pub align: HPos,
}

pub(super) const TITLE: Text = Text { size: 15.0, colour: INK, bold: true, align: HPos::Left };
pub(super) const HEADING: Text = Text { size: 13.0, ..TITLE };
pub(super) const NOTE: Text = Text { size: 12.0, colour: MUTED, bold: false, align: HPos::Left };
pub(super) const CENTRED: Text = Text { align: HPos::Center, ..NOTE };
pub(super) const RIGHT: Text = Text { align: HPos::Right, ..NOTE };

impl Text {
    pub fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    pub fn width(&self, text: &str) -> f32 {
        let font = self.font();
        text.chars().map(|letter| font.h_advance(font.glyph_id(letter))).sum()
    }

    /// Breaks text into lines at spaces.
    pub fn wrap(&self, text: &str, width: f32) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            match lines.last_mut() {
                Some(line) if self.width(line) + self.width(word) + self.size / 3.0 <= width => {
                    *line += &format!(" {word}")
                }
                _ => lines.push(word.into()),
            }
        }
        lines
    }

    fn font(&self) -> PxScaleFont<FontRef<'static>> {
        let bytes: &[u8] = if self.bold {
            include_bytes!("../../fonts/Inter-SemiBold.otf")
        } else {
            include_bytes!("../../fonts/Inter-Regular.otf")
        };
        let font = FontRef::try_from_slice(bytes).expect("the bundled font");
        let scale = self.size * font.height_unscaled() / font.units_per_em().expect("the bundled font");
        font.into_scaled(scale)
    }
}

impl BackendTextStyle for Text {
    type FontError = Infallible;

    fn color(&self) -> BackendColor {
        BackendColor { alpha: 1.0, rgb: self.colour.into() }
    }

    /// plotters divides by this factor when it writes SVG.
    fn size(&self) -> f64 {
        f64::from(self.size) * 1.24
    }

    fn style(&self) -> FontStyle {
        if self.bold { FontStyle::Bold } else { FontStyle::Normal }
    }

    fn anchor(&self) -> Pos {
        Pos::new(self.align, VPos::Center)
    }

    fn family(&self) -> FontFamily<'_> {
        FontFamily::Name("Inter, Helvetica, Arial, sans-serif")
    }

    fn layout_box(&self, text: &str) -> Result<(BackendCoord, BackendCoord), Infallible> {
        // As high as a capital letter.
        Ok(((0, 0), (self.width(text) as i32, (self.size * 0.73) as i32)))
    }

    fn draw<E, Draw: FnMut(i32, i32, BackendColor) -> Result<(), E>>(
        &self,
        text: &str,
        (left, top): BackendCoord,
        mut draw: Draw,
    ) -> Result<Result<(), E>, Infallible> {
        let (font, mut pen, mut result) =
            (self.font(), point(left as f32, top as f32 + (self.size * 0.73).floor()), Ok(()));
        for id in text.chars().map(|letter| font.glyph_id(letter)) {
            if let Some(outline) = font.outline_glyph(id.with_scale_and_position(font.scale, pen)) {
                let corner = outline.px_bounds().min;
                outline.draw(|x, y, alpha| {
                    if alpha > 0.004 && result.is_ok() {
                        let colour = BackendColor { alpha: alpha.min(1.0).into(), ..self.color() };
                        result = draw(corner.x as i32 + x as i32, corner.y as i32 + y as i32, colour);
                    }
                });
            }
            pen.x += font.h_advance(id);
        }
        Ok(result)
    }
}
