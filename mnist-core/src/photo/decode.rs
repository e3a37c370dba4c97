//! From a picture file to upright grey values of a workable size.
//!
//! The decoders are used directly, since the `image` crate would add half again to a notebook's first build.

use crate::data::refused::refuse_by_name;
use crate::error::{bail, ensure};
use crate::{Error, ErrorKind, Result, files};
use ndarray::{Array2, Array3, ArrayView2, Axis, s};
use std::io::Cursor;
use std::path::Path;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

/// Above a 200-megapixel phone's photos.
const MOST_PIXELS: usize = 250_000_000;
const MOST_SIDE: usize = 65_535;
const MOST_BYTES: u64 = 1 << 30;

/// Grey, grey and alpha, RGB or RGBA: a byte each.
struct Decoded {
    bytes: Vec<u8>,
    height: usize,
    width: usize,
}

pub(super) fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    files::read(path, MOST_BYTES)
}

pub(super) fn read(path: &Path, most_pixels: usize) -> Result<Array2<f32>> {
    for_reading(&bytes_of(path)?, most_pixels)
}

/// Black 0 and white 1, in whichever grey shows the writing best.
pub(super) fn for_reading(bytes: &[u8], most_pixels: usize) -> Result<Array2<f32>> {
    Ok(upright(grey(&shrunk(&decode(bytes)?, most_pixels)), orientation(bytes)))
}

/// Black 0 and white 255: the mean of each pixel's colours.
pub(super) fn exactly(bytes: &[u8]) -> Result<Array2<f32>> {
    let picture = decode(bytes)?;
    let channels = picture.bytes.len() / (picture.height * picture.width);
    let pixels = || picture.bytes.chunks_exact(channels);
    if channels.is_multiple_of(2) && pixels().any(|pixel| pixel[channels - 1] < 255) {
        return Ok((for_reading(bytes, MOST_PIXELS)? * 255.0).round());
    }
    let colours = if channels < 3 { 1 } else { 3 };
    let mean =
        |pixel: &[u8]| (pixel[..colours].iter().map(|&byte| f32::from(byte)).sum::<f32>() / colours as f32).round();
    let grey = Array2::from_shape_vec((picture.height, picture.width), pixels().map(mean).collect());
    Ok(upright(grey.map_err(damaged)?, orientation(bytes)))
}

fn decode(bytes: &[u8]) -> Result<Decoded> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => png(bytes),
        [0xff, 0xd8, ..] => jpeg(bytes),
        [b'B', b'M', ..] => bmp(bytes),
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => bail!(
            "this is a HEIC or AVIF picture; export it as JPEG. On an iPhone choose Settings, Camera, Formats, Most Compatible; on a Mac use Preview's Export; elsewhere run `heif-convert`"
        ),
        _ => refuse_by_name(bytes)
            .and(Err(Error::new(ErrorKind::BadFile, "this is no PNG, JPEG or BMP picture; export it as one"))),
    }
}

fn orientation(bytes: &[u8]) -> u32 {
    let exif = exif::Reader::new().continue_on_error(true).read_from_container(&mut Cursor::new(bytes));
    let exif = exif.or_else(|error| error.distill_partial_result(drop)).ok();
    exif.and_then(|exif| exif.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?.value.get_uint(0)).unwrap_or(1)
}

fn png(bytes: &[u8]) -> Result<Decoded> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    check_size(Some((width as usize, height as usize)))?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut bytes).map_err(damaged)?;
    bytes.truncate(frame.buffer_size());
    Ok(Decoded { bytes, height: frame.height as usize, width: frame.width as usize })
}

fn jpeg(bytes: &[u8]) -> Result<Decoded> {
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(
        ZCursor::new(bytes),
        options().jpeg_set_out_colorspace(ColorSpace::RGB),
    );
    // Otherwise the missing part of a file that is cut off would be filled with grey.
    decoder.set_incremental_mode(true);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = check_size(decoder.dimensions())?;
    Ok(Decoded { bytes: decoder.decode().map_err(damaged)?, height, width })
}

fn bmp(bytes: &[u8]) -> Result<Decoded> {
    let mut decoder = zune_bmp::BmpDecoder::new_with_options(ZCursor::new(bytes), options());
    decoder.decode_headers().map_err(|error| damaged(std::io::Error::other(format!("{error:?}"))))?;
    let (width, height) = check_size(decoder.dimensions())?;
    Ok(Decoded {
        bytes: decoder.decode().map_err(|error| damaged(std::io::Error::other(format!("{error:?}"))))?,
        height,
        width,
    })
}

/// The size is checked here, with a better message.
fn options() -> DecoderOptions {
    DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX)
}

fn check_size(size: Option<(usize, usize)>) -> Result<(usize, usize)> {
    let (width, height) = size.unwrap_or_default();
    ensure!(
        (1..=MOST_PIXELS).contains(&width.saturating_mul(height)) && width.max(height) <= MOST_SIDE,
        "the picture is {width}×{height}; it must have 1 to {MOST_PIXELS} pixels, and at most {MOST_SIDE} on a side"
    );
    Ok((width, height))
}

fn damaged(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::new(
        ErrorKind::BadFile,
        format_args!("the picture is damaged ({}); save or copy it again", cause.to_string().trim()),
    )
    .caused_by(cause)
}

/// Averages squares of pixels into red, green, blue and alpha from 0 to 1, the colours weighted by alpha.
fn shrunk(&Decoded { ref bytes, height, width }: &Decoded, most_pixels: usize) -> Array3<f32> {
    let factor = ((height * width) as f64 / most_pixels as f64).sqrt().ceil() as usize;
    let channels = bytes.len() / (height * width);
    let mut out = Array3::zeros((4, height.div_ceil(factor), width.div_ceil(factor)));
    let mut sums = vec![0_u32; width * channels];
    // Many programs leave a 32-bit BMP's fourth byte zero, and mean it to be opaque.
    let has_alpha = channels.is_multiple_of(2) && bytes.chunks_exact(channels).any(|pixel| pixel[channels - 1] > 0);
    for (y, rows) in bytes.chunks(sums.len() * factor).enumerate() {
        sums.fill(0);
        for row in rows.chunks_exact(sums.len()) {
            if has_alpha {
                for (sums, pixel) in sums.chunks_exact_mut(channels).zip(row.chunks_exact(channels)) {
                    let alpha = u32::from(pixel[channels - 1]);
                    (0..channels - 1).for_each(|channel| sums[channel] += u32::from(pixel[channel]) * alpha / 255);
                    sums[channels - 1] += alpha;
                }
            } else {
                sums.iter_mut().zip(row).for_each(|(sum, &byte)| *sum += u32::from(byte));
            }
        }
        let full = 255.0 * (rows.len() / sums.len()) as f32;
        for (x, square) in sums.chunks(channels * factor).enumerate() {
            let mean = |channel: usize| {
                square[channel..].iter().step_by(channels).sum::<u32>() as f32 * channels as f32
                    / (full * square.len() as f32)
            };
            (0..3).for_each(|colour| out[[colour, y, x]] = mean(if channels < 3 { 0 } else { colour }));
            out[[3, y, x]] = if has_alpha { mean(channels - 1) } else { 1.0 };
        }
    }
    out
}

fn grey(colours: &Array3<f32>) -> Array2<f32> {
    let (alpha, colours) = (colours.index_axis(Axis(0), 3), colours.slice(s![..3, .., ..]));
    let mut grey = colours.sum_axis(Axis(0)) / 3.0;
    // Fourth powers, so that a few strong edges count for more than all the grain.
    let edges = |values: ArrayView2<'_, f32>| {
        let sample = values.slice(s![..;2, ..;2]);
        let steps = sample.windows((1, 3)).into_iter().map(|three| three[[0, 0]] - three[[0, 2]]);
        steps.map(|step| f64::from(step).powi(4)).sum::<f64>().powf(0.25)
    };
    // Red on green may be all one grey; a single colour then tells them apart.
    for colour in colours.outer_iter() {
        if edges(colour) > 2.0 * edges(grey.view()) {
            grey = colour.to_owned();
        }
    }
    // Mostly clear, the picture is ink that needs a contrasting paper; mostly solid, it is paper with clear corners.
    let (shade, solid) = (grey.sum() / alpha.sum().max(f32::MIN_POSITIVE), alpha.sum() / alpha.len() as f32);
    let behind = if solid > 0.6 { shade } else { f32::from(shade < 0.5) };
    grey + (1.0 - &alpha) * behind
}

/// Applies one of EXIF's eight orientations.
fn upright(mut picture: Array2<f32>, orientation: u32) -> Array2<f32> {
    if (5..=8).contains(&orientation) {
        picture = picture.reversed_axes();
    }
    if [2, 3, 6, 7].contains(&orientation) {
        picture.invert_axis(Axis(1));
    }
    if [3, 4, 7, 8].contains(&orientation) {
        picture.invert_axis(Axis(0));
    }
    picture.as_standard_layout().into_owned()
}
