//! The colours. Every figure has its own white background, so it reads the same in a dark theme.

pub(super) type Colour = [u8; 3];

pub(super) const WHITE: Colour = [255, 255, 255];
pub(super) const PAPER: Colour = [243, 245, 248];
pub(super) const GRID: Colour = [226, 230, 236];
pub(super) const MUTED: Colour = [96, 106, 122];
pub(super) const INK: Colour = [24, 31, 46];
pub(super) const BLUE: Colour = [37, 99, 206];
pub(super) const RED: Colour = [200, 45, 50];
pub(super) const GREEN: Colour = [13, 128, 92];
pub(super) const ORANGE: Colour = [226, 125, 18];
const SERIES: [Colour; 10] =
    [BLUE, ORANGE, GREEN, RED, [134, 76, 196], [18, 176, 200], [232, 110, 180], MUTED, [172, 184, 24], [128, 76, 40]];

/// A colour for each line or class. After ten, they come again, darker and then paler.
pub(super) fn series(number: usize) -> Colour {
    let round = (number / SERIES.len()) as f32;
    let (towards, most) = if round % 2.0 == 1.0 { (INK, 0.75) } else { (WHITE, 0.7) };
    mix(SERIES[number % SERIES.len()], towards, most * round / (round + 0.6))
}

/// `share` of the way from one colour to another.
pub(super) fn mix(from: Colour, to: Colour, share: f32) -> Colour {
    let blend = |channel: usize| {
        f32::from(from[channel]) + (f32::from(to[channel]) - f32::from(from[channel])) * share.clamp(0.0, 1.0)
    };
    [0, 1, 2].map(|channel| (blend(channel) + 0.5) as u8)
}

/// Paper 0, ink 1.
pub(super) fn inked(value: f32) -> Colour {
    mix(PAPER, INK, value)
}

/// Black 0, white 1.
#[cfg(feature = "photo")]
pub(super) fn grey(value: f32) -> Colour {
    mix([0; 3], WHITE, value)
}

/// Red −1, blue 1.
pub(super) fn signed(value: f32) -> Colour {
    mix(PAPER, if value < 0.0 { RED } else { BLUE }, value.abs())
}

/// The text colour that reads on a background.
pub(super) fn on(background: Colour) -> Colour {
    if background[1] < 135 { WHITE } else { INK }
}
