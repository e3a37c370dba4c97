//! What a figure is made of.

use super::style::Colour;
use super::text::Text;
use ndarray::Array2;

/// Across and down, in CSS pixels.
pub(super) type Point = [f32; 2];

#[derive(Clone)]
pub(super) enum Mark {
    Rectangle(Point, Colour),
    Line(Vec<Point>, f32, Colour),
    Area(Vec<Point>, Colour),
    Dot(f32, Colour),
    Text(String, Text),
    Image(Point, Array2<Colour>),
    /// Another mark, with this much of its opacity.
    Faded(f32, Box<Mark>),
}

/// Marks, each with its place from the top left, and the size that they fill.
#[derive(Clone, Copy)]
pub(super) struct Drawing<'a> {
    pub size: Point,
    pub marks: &'a [(Point, Mark)],
}
