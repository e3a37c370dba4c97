//! A plotters back end that draws into a [`Figure`].

use super::figure::Figure;
use super::mark::{Mark, Point};
use super::text::Text;
use crate::error::ensure;
use crate::{Error, ErrorKind, Result};
use plotters::coord::Shift;
use plotters::prelude::{DrawingArea, IntoDrawingArea};
use plotters_backend::{BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind};
use std::cell::RefCell;
use std::convert::Infallible;
use std::f32::consts::TAU;
use std::rc::Rc;

const LONGEST_SIDE: u32 = 10_000;

type Drawn = Result<(), DrawingErrorKind<Infallible>>;
type AnyError = Box<dyn std::error::Error>;

/// What plotters draws on in [`Figure::draw`].
///
/// ```
/// # use mnist_core::prelude::*;
/// use mnist_core::plotters::{coord::Shift, prelude::*};
///
/// fn sky(area: &DrawingArea<Canvas, Shift>) -> DrawResult<(), Canvas> {
///     area.fill(&BLUE)
/// }
/// let figure = Figure::draw((100, 50), |root| Ok(sky(&root)?))?;
/// # Ok::<(), mnist_core::Error>(())
/// ```
pub struct Canvas {
    size: (u32, u32),
    /// How many of plotters' whole pixels make one of the figure's.
    fineness: f32,
    marks: Rc<RefCell<Vec<(Point, Mark)>>>,
}

impl Figure {
    /// A drawing of your own with plotters, this wide and high. It takes the same closure as plotters' `evcxr_figure`.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// use mnist_core::plotters::prelude::*;
    ///
    /// let test = Dataset::mnist_test()?;
    /// let counts = Figure::draw((400, 240), |root| {
    ///     let mut builder = ChartBuilder::on(&root);
    ///     builder.x_label_area_size(30).y_label_area_size(40);
    ///     let mut chart = builder.build_cartesian_2d((0..9).into_segmented(), 0..1200)?;
    ///     chart.configure_mesh().draw()?;
    ///     let labels = test.labels().unwrap_or_default().iter().map(|&label| (i32::from(label), 1));
    ///     chart.draw_series(Histogram::vertical(&chart).style(BLUE.filled()).data(labels))?;
    ///     Ok(())
    /// })?;
    /// counts.beside(test.digit(0)?.figure()).show();
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn draw(
        size: (u32, u32),
        draw: impl FnOnce(DrawingArea<Canvas, Shift>) -> Result<(), AnyError>,
    ) -> Result<Self> {
        let (width, height) = size;
        ensure!(
            width.min(height) > 0 && width.max(height) <= LONGEST_SIDE,
            "a drawing of {width}×{height} cannot be made; each side must be from 1 to {LONGEST_SIDE}"
        );
        Self::draw_finely(size, 1, draw).map_err(|cause| match cause.downcast::<Error>() {
            Ok(own) => *own,
            Err(other) => Error::new(ErrorKind::BadSetting, format_args!("the drawing failed: {other}")),
        })
    }

    /// plotters places things on whole pixels, so a smooth curve needs finer ones.
    pub(super) fn draw_finely(
        (width, height): (u32, u32),
        fineness: u32,
        draw: impl FnOnce(DrawingArea<Canvas, Shift>) -> Result<(), AnyError>,
    ) -> Result<Self, AnyError> {
        let (size, marks) = ((width * fineness, height * fineness), Rc::default());
        draw(Canvas { size, fineness: fineness as f32, marks: Rc::clone(&marks) }.into_drawing_area())?;
        let mut figure = Self::blank(width as f32, height as f32);
        figure.marks = marks.take();
        Ok(figure)
    }
}

impl Canvas {
    fn point(&self, (x, y): BackendCoord) -> Point {
        [x as f32 / self.fineness, y as f32 / self.fineness]
    }

    fn add(&self, place: Point, colour: BackendColor, mark: Mark) -> Drawn {
        let mark = if colour.alpha < 1.0 { Mark::Faded(colour.alpha as f32, Box::new(mark)) } else { mark };
        self.marks.borrow_mut().extend((colour.alpha > 0.0).then_some((place, mark)));
        Ok(())
    }

    fn add_line(&self, points: Vec<Point>, style: &impl BackendStyle) -> Drawn {
        let width = style.stroke_width() as f32 / self.fineness;
        if width == 0.0 {
            return Ok(());
        }
        self.add([0.0; 2], style.color(), Mark::Line(points, width, style.color().rgb.into()))
    }
}

impl DrawingBackend for Canvas {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn {
        self.draw_rect((x, y), (x + 1, y + 1), &colour, true)
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, path: I, style: &S) -> Drawn {
        self.add_line(path.into_iter().map(|point| self.point(point)).collect(), style)
    }

    fn draw_rect<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S, fill: bool) -> Drawn {
        if !fill {
            return self.draw_path([from, (to.0, from.1), to, (from.0, to.1), from], style);
        }
        let size = self.point((to.0 - from.0, to.1 - from.1));
        self.add(self.point(from), style.color(), Mark::Rectangle(size, style.color().rgb.into()))
    }

    fn draw_circle<S: BackendStyle>(&mut self, centre: BackendCoord, radius: u32, style: &S, fill: bool) -> Drawn {
        let ([x, y], radius) = (self.point(centre), radius as f32 / self.fineness);
        if fill {
            return self.add([x, y], style.color(), Mark::Dot(radius, style.color().rgb.into()));
        }
        let corners = 12 + radius as usize;
        let angles = (0..=corners).map(|corner| TAU * corner as f32 / corners as f32);
        self.add_line(angles.map(|angle| [x + radius * angle.cos(), y + radius * angle.sin()]).collect(), style)
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, corners: I, style: &S) -> Drawn {
        let corners = corners.into_iter().map(|corner| self.point(corner)).collect();
        self.add([0.0; 2], style.color(), Mark::Area(corners, style.color().rgb.into()))
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, place: BackendCoord) -> Drawn {
        let own = Text::like(style);
        let mark = Mark::Text(super::text::plain(text), Text { size: own.size / self.fineness, ..own });
        self.add(self.point(place), style.color(), mark)
    }

    fn estimate_text_size<S: BackendTextStyle>(
        &self,
        text: &str,
        style: &S,
    ) -> Result<(u32, u32), DrawingErrorKind<Infallible>> {
        Ok(Text::like(style).extent(text))
    }
}
