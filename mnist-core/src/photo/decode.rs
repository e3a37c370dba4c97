//! From a picture file to its pixels.
//!
//! PNG and JPEG use their decoders directly, since a recent `image` crate would add half again to a notebook's first build.

use crate::data::refused::refuse_by_name;
use crate::error::{bail, ensure};
use crate::{Error, ErrorKind, Result, files};
use image::ImageDecoder;
use std::io::Cursor;
use std::path::Path;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

/// Above a 200-megapixel phone's photos.
const MOST_PIXELS: usize = 250_000_000;
const MOST_SIDE: usize = 65_535;
const MOST_BYTES: u64 = 1 << 30;

/// Grey, grey and alpha, RGB or RGBA: a byte each.
pub(super) struct Decoded {
    pub bytes: Vec<u8>,
    pub height: usize,
    pub width: usize,
    /// EXIF's, where 1 is upright.
    pub orientation: u32,
}

pub(super) fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    files::read(path, MOST_BYTES)
}

pub(super) fn decode(file: &[u8]) -> Result<Decoded> {
    let (bytes, (width, height)) = match file {
        [0x89, b'P', b'N', b'G', ..] => png(file)?,
        [0xff, 0xd8, ..] => jpeg(file)?,
        [b'B', b'M', ..] => bmp(file)?,
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => bail!(
            "this is a HEIC or AVIF picture; export it as JPEG. On an iPhone choose Settings, Camera, Formats, Most Compatible; on a Mac use Preview's Export; elsewhere run `heif-convert`"
        ),
        _ => {
            refuse_by_name(file)?;
            bail!(BadFile: "this is no PNG, JPEG or BMP picture; export it as one")
        }
    };
    Ok(Decoded { bytes, height, width, orientation: orientation(file) })
}

/// The bytes, and the width and height.
type Pixels = (Vec<u8>, (usize, usize));

fn orientation(bytes: &[u8]) -> u32 {
    let exif = exif::Reader::new().continue_on_error(true).read_from_container(&mut Cursor::new(bytes));
    let exif = exif.or_else(|error| error.distill_partial_result(drop)).ok();
    exif.and_then(|exif| exif.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?.value.get_uint(0)).unwrap_or(1)
}

fn png(bytes: &[u8]) -> Result<Pixels> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    check_size(Some((width as usize, height as usize)))?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut bytes).map_err(damaged)?;
    bytes.truncate(frame.buffer_size());
    Ok((bytes, (frame.width as usize, frame.height as usize)))
}

fn jpeg(bytes: &[u8]) -> Result<Pixels> {
    // The size is checked below, with a better message.
    let options = DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let options = options.jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    // Otherwise the missing part of a file that is cut off would be filled with grey.
    decoder.set_incremental_mode(true);
    decoder.decode_headers().map_err(damaged)?;
    let size = check_size(decoder.dimensions())?;
    Ok((decoder.decode().map_err(damaged)?, size))
}

fn bmp(bytes: &[u8]) -> Result<Pixels> {
    let decoder = image::codecs::bmp::BmpDecoder::new(Cursor::new(bytes)).map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    let size = check_size(Some((width as usize, height as usize)))?;
    let mut pixels = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut pixels).map_err(damaged)?;
    Ok((pixels, size))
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
