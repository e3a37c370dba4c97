//! Measures and draws text.

use super::fonts::{bundled, font_for};
use super::style::{Colour, INK, MUTED};
use ab_glyph::{Font, FontArc, GlyphId, PxScaleFont, ScaleFont, point};
use plotters_backend::text_anchor::{HPos, Pos, VPos};
use plotters_backend::{BackendColor, BackendCoord, BackendTextStyle, FontFamily, FontStyle, FontTransform};
use std::convert::Infallible;

/// plotters' sizes are this much larger than CSS's.
pub(super) const PLOTTERS_SIZE: f64 = 1.24;
/// Longer text is cut, so that no figure grows without bound.
const MOST_LETTERS: usize = 600;

/// How a line of text looks.
#[derive(Clone, Copy)]
pub(super) struct Text {
    pub size: f32,
    pub colour: Colour,
    pub bold: bool,
    pub align: HPos,
    pub hang: VPos,
    /// Clockwise.
    pub quarter_turns: u8,
}

pub(super) const TITLE: Text =
    Text { size: 15.0, colour: INK, bold: true, align: HPos::Left, hang: VPos::Center, quarter_turns: 0 };
pub(super) const HEADING: Text = Text { size: 13.0, ..TITLE };
pub(super) const NOTE: Text = Text { size: 12.0, colour: MUTED, bold: false, ..TITLE };
pub(super) const CENTRED: Text = Text { align: HPos::Center, ..NOTE };
pub(super) const RIGHT: Text = Text { align: HPos::Right, ..NOTE };

impl Text {
    pub fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    /// Our fonts in the place of any that plotters asks for.
    pub fn like(style: &impl BackendTextStyle) -> Self {
        Self {
            size: (style.size() / PLOTTERS_SIZE) as f32,
            colour: style.color().rgb.into(),
            bold: matches!(style.style(), FontStyle::Bold),
            align: style.anchor().h_pos,
            hang: style.anchor().v_pos,
            quarter_turns: style.transform() as u8,
        }
    }

    pub fn width(&self, text: &str) -> f32 {
        text.chars().map(|letter| self.glyph(letter)).map(|(font, id)| font.h_advance(id)).sum()
    }

    pub fn extent(&self, text: &str) -> (u32, u32) {
        (self.width(text).ceil() as u32, self.size.ceil() as u32)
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

    /// A letter that no font has shows as a question mark, never as a blank.
    fn glyph(&self, letter: char) -> (PxScaleFont<FontArc>, GlyphId) {
        let (font, letter) =
            font_for(letter, self.bold).map_or((bundled(self.bold).clone(), '?'), |font| (font, letter));
        let scale = self.size * font.height_unscaled() / font.units_per_em().unwrap_or(1000.0);
        let id = font.glyph_id(letter);
        (font.into_scaled(scale), id)
    }
}

/// One line of bounded length, without the characters that XML forbids.
pub(super) fn plain(text: &str) -> String {
    let is_hidden = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.chars().take(MOST_LETTERS).map(|letter| if is_hidden(letter) { ' ' } else { letter }).collect()
}

pub(super) fn left_out(shown: usize, all: usize) -> String {
    if shown < all { format!("Showing {shown} of {all}; {} are left out.", all - shown) } else { String::new() }
}

impl BackendTextStyle for Text {
    type FontError = Infallible;

    fn color(&self) -> BackendColor {
        BackendColor { alpha: 1.0, rgb: self.colour.into() }
    }

    fn size(&self) -> f64 {
        f64::from(self.size) * PLOTTERS_SIZE
    }

    fn style(&self) -> FontStyle {
        if self.bold { FontStyle::Bold } else { FontStyle::Normal }
    }

    fn anchor(&self) -> Pos {
        Pos::new(self.align, self.hang)
    }

    fn transform(&self) -> FontTransform {
        match self.quarter_turns {
            1 => FontTransform::Rotate90,
            2 => FontTransform::Rotate180,
            3 => FontTransform::Rotate270,
            _ => FontTransform::None,
        }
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
        let mut pen = point(left as f32, top as f32 + (self.size * 0.73).floor());
        let mut result = Ok(());
        for (font, id) in text.chars().map(|letter| self.glyph(letter)) {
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
