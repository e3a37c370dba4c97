//! Draws a figure with plotters, as a bitmap or as SVG.

use super::mark::{Drawing, Mark, Point};
use super::style::Colour;
use super::text::Text;
use base64::prelude::{BASE64_STANDARD, Engine};
use ndarray::Array2;
use plotters::prelude::{BitMapBackend, Color, DrawingBackend, RGBColor, SVGBackend};
use plotters_backend::DrawingErrorKind;

const MARGIN: f32 = 16.0;
/// A larger bitmap is drawn at a smaller scale.
const MOST_PIXELS: f32 = 64e6;
/// plotters places things on whole pixels, so SVG is drawn this much larger and scaled down.
const SVG_SCALE: f32 = 8.0;

pub(super) struct Bitmap {
    pub width: usize,
    pub height: usize,
    pub rgb: Vec<u8>,
}

impl Drawing<'_> {
    /// At twice the size on screen.
    pub(super) fn bitmap(&self) -> Bitmap {
        let [width, height] = self.outer_size();
        let scale = (MOST_PIXELS / (width * height)).sqrt().min(2.0);
        let [width, height] = [width, height].map(|length| (length * scale).max(2.0) as usize);
        let mut rgb = vec![255; width * height * 3];
        let mut backend = BitMapBackend::with_buffer(&mut rgb, (width as u32, height as u32));
        for (place, mark) in self.marks {
            let (opacity, mark) = unfaded(mark);
            let drawn = match mark {
                Mark::Image(size, image) => {
                    let [width, height] = size.map(|length| (length * scale).round().max(1.0) as usize);
                    backend.blit_bitmap(
                        to_pixel(*place, [0.0; 2], scale),
                        (width as u32, height as u32),
                        enlarged(image, width, height).as_flattened(),
                    )
                }
                // A level or upright line, such as an axis, stays crisp on whole pixels.
                &Mark::Line(ref points, width, colour)
                    if points.len() == 2 && (points[0][0] == points[1][0] || points[0][1] == points[1][1]) =>
                {
                    let corner =
                        [0, 1].map(|axis| (place[axis] + points[0][axis].min(points[1][axis]) - width / 2.0).round());
                    let size = [0, 1].map(|axis| (points[0][axis] - points[1][axis]).abs().round() + width);
                    draw(&mut backend, corner, &Mark::Rectangle(size, colour), opacity, scale)
                }
                // plotters gives a thick line spikes at its corners, so each stretch is drawn alone.
                Mark::Line(points, width, colour) => points.windows(2).try_for_each(|pair| {
                    draw(
                        &mut backend,
                        *place,
                        &Mark::Area(thick(pair[0], pair[1], *width - 0.5), *colour),
                        opacity,
                        scale,
                    )
                }),
                _ => draw(&mut backend, *place, mark, opacity, scale),
            };
            drawn.expect("drawing into memory");
        }
        drop(backend);
        Bitmap { width, height, rgb }
    }

    pub(super) fn svg(&self) -> String {
        let ([width, height], mut images, mut shapes) = (self.outer_size(), String::new(), String::new());
        let mut backend =
            SVGBackend::with_string(&mut shapes, ((width * SVG_SCALE) as u32, (height * SVG_SCALE) as u32));
        for (place, mark) in self.marks {
            // plotters would write a rectangle for every pixel.
            if let Mark::Image([width, height], image) = mark {
                let bitmap = Bitmap {
                    width: image.ncols(),
                    height: image.nrows(),
                    rgb: image.iter().flatten().copied().collect(),
                };
                let ([x, y], data) = (place.map(|length| length + MARGIN), BASE64_STANDARD.encode(png(&[bitmap])));
                images += &format!(
                    "<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" preserveAspectRatio=\"none\" style=\"image-rendering:pixelated\" href=\"data:image/png;base64,{data}\"/>\n"
                );
            }
            let (opacity, mark) = unfaded(mark);
            draw(&mut backend, *place, mark, opacity, SVG_SCALE).expect("drawing into memory");
        }
        drop(backend);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{images}<g transform=\"scale({})\">\n{shapes}</g>\n</svg>\n",
            1.0 / SVG_SCALE
        )
    }

    fn outer_size(&self) -> Point {
        self.size.map(|length| (length + 2.0 * MARGIN).ceil())
    }
}

impl Bitmap {
    /// Half the size, which smooths every edge.
    pub fn halved(&self) -> Self {
        let (width, height, mut rgb) = (self.width / 2, self.height / 2, Vec::with_capacity(self.rgb.len() / 4));
        for rows in self.rgb.chunks_exact(self.width * 6) {
            let (upper, lower) = rows.split_at(self.width * 3);
            for (upper, lower) in upper.as_chunks::<6>().0.iter().zip(lower.as_chunks::<6>().0) {
                let mean = |c: usize| {
                    ((u16::from(upper[c])
                        + u16::from(upper[c + 3])
                        + u16::from(lower[c])
                        + u16::from(lower[c + 3])
                        + 2)
                        / 4) as u8
                };
                rgb.extend_from_slice(&[mean(0), mean(1), mean(2)]);
            }
        }
        Self { width, height, rgb }
    }
}

/// A PNG file; an animated one if there are several frames, which must be of one size.
pub(super) fn png(frames: &[Bitmap]) -> Vec<u8> {
    let encode = |bytes: &mut Vec<u8>| {
        let mut encoder = png::Encoder::new(bytes, frames[0].width as u32, frames[0].height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        encoder.set_filter(png::Filter::Up);
        if frames.len() > 1 {
            encoder.set_animated(frames.len() as u32, 0)?;
        }
        let mut writer = encoder.write_header()?;
        for (index, frame) in frames.iter().enumerate() {
            if frames.len() > 1 {
                writer.set_frame_delay(if index + 1 == frames.len() { 150 } else { 20 }, 100)?;
            }
            writer.write_image_data(&frame.rgb)?;
        }
        writer.finish()
    };
    let mut bytes = Vec::new();
    encode(&mut bytes).expect("encoding into memory");
    bytes
}

fn unfaded(mark: &Mark) -> (f32, &Mark) {
    if let Mark::Faded(opacity, mark) = mark { (*opacity, mark) } else { (1.0, mark) }
}

fn draw<B: DrawingBackend>(
    backend: &mut B,
    place: Point,
    mark: &Mark,
    opacity: f32,
    scale: f32,
) -> Result<(), DrawingErrorKind<B::ErrorType>> {
    let (at, paint) =
        (|point: &Point| to_pixel(place, *point, scale), |&[r, g, b]: &Colour| RGBColor(r, g, b).mix(opacity.into()));
    match mark {
        Mark::Rectangle(size, colour) => backend.draw_rect(at(&[0.0; 2]), at(size), &paint(colour), true),
        Mark::Line(points, width, colour) => {
            backend.draw_path(points.iter().map(at), &paint(colour).stroke_width((width * scale) as u32))
        }
        Mark::Area(points, colour) => backend.fill_polygon(points.iter().map(at), &paint(colour)),
        Mark::Dot(radius, colour) => backend.draw_circle(at(&[0.0; 2]), (radius * scale) as u32, &paint(colour), true),
        Mark::Text(text, style) => backend.draw_text(text, &Text { size: style.size * scale, ..*style }, at(&[0.0; 2])),
        Mark::Image(..) | Mark::Faded(..) => Ok(()),
    }
}

fn to_pixel([left, top]: Point, [x, y]: Point, scale: f32) -> (i32, i32) {
    (((MARGIN + left + x) * scale).round() as i32, ((MARGIN + top + y) * scale).round() as i32)
}

/// The corners of a stretch of line, a little longer than it so that stretches join.
fn thick([x0, y0]: Point, [x1, y1]: Point, width: f32) -> Vec<Point> {
    let half = width / 2.0 / (x1 - x0).hypot(y1 - y0).max(1e-3);
    let (dx, dy) = ((x1 - x0) * half, (y1 - y0) * half);
    let ([x0, y0], [x1, y1]) = ([x0 - dx / 2.0, y0 - dy / 2.0], [x1 + dx / 2.0, y1 + dy / 2.0]);
    vec![[x0 + dy, y0 - dx], [x1 + dy, y1 - dx], [x1 - dy, y1 + dx], [x0 - dy, y0 + dx]]
}

/// Each pixel stays a crisp square.
fn enlarged(image: &Array2<Colour>, width: usize, height: usize) -> Vec<Colour> {
    let columns: Vec<_> = (0..width).map(|x| x * image.ncols() / width).collect();
    let mut pixels = Vec::with_capacity(width * height);
    for row in (0..height).map(|y| image.row(y * image.nrows() / height)) {
        pixels.extend(columns.iter().map(|&x| row[x]));
    }
    pixels
}
