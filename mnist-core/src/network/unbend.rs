//! The backward pass of straightening. `docs/formats.md` has the forward rule.

use crate::engine::Warper;
use ndarray::Array2;

/// From the slopes at a straightened image's pixels to those at the image's own.
pub(super) fn through_straightening(image: &Array2<f32>, slopes: &Array2<f32>) -> Array2<f32> {
    let (height, width) = image.dim();
    let ([centre_y, centre_x], slant) = Warper::new(image.dim()).centre_and_slant(&image.flatten().to_vec());
    let from_middle = |y: usize| y as f32 - (height as f32 - 1.0) / 2.0;

    // Each pixel was blended from four others. Moving its source changes that blend.
    let (mut found, [mut by_y, mut by_x, mut by_slant]) = (Array2::zeros(image.dim()), [0.0; 3]);
    for ((y, x), &slope) in slopes.indexed_iter() {
        let source = [y as f32 + centre_y, x as f32 + centre_x + slant * from_middle(y)];
        let [down, across] = source.map(|place| place - place.floor());
        let [rows, columns] = [down, across].map(|share| [(0, 1.0 - share, -1.0), (1, share, 1.0)]);
        for ((row, y_share, y_sign), (column, x_share, x_sign)) in
            rows.into_iter().flat_map(|row| columns.map(|column| (row, column)))
        {
            let place = ((source[0].floor() as isize + row) as usize, (source[1].floor() as isize + column) as usize);
            let Some(ink) = image.get(place) else { continue };
            found[place] += slope * y_share * x_share;
            by_y += slope * ink * y_sign * x_share;
            by_x += slope * ink * y_share * x_sign;
            by_slant += slope * ink * y_share * x_sign * from_middle(y);
        }
    }

    // And each pixel has its part in the centre and the slant, which say where the sources are.
    let mass = image.sum();
    let offsets =
        |(y, x): (usize, usize)| (from_middle(y) - centre_y, x as f32 - (width as f32 - 1.0) / 2.0 - centre_x);
    let spread: f32 = image.indexed_iter().map(|(place, ink)| ink * offsets(place).0.powi(2)).sum();
    for (place, slope) in found.indexed_iter_mut().filter(|_| mass > 0.0) {
        let (y, x) = offsets(place);
        *slope += (by_y * y + by_x * x) / mass;
        *slope += if spread > 0.1 * mass { by_slant * y * (x - slant * y) / spread } else { 0.0 };
    }
    found
}
