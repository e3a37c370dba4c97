//! Convex outlines. Their corners go clockwise on the screen.

/// Down and across.
pub(super) type Point = [f32; 2];

/// A straight line, as the points whose dot product with `outwards` is `distance`.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub outwards: Point,
    pub distance: f32,
}

impl Side {
    pub fn through(from: Point, to: Point) -> Self {
        let outwards = [from[1] - to[1], to[0] - from[0]].map(|part| part / length(from, to));
        Self { outwards, distance: dot(outwards, from) }
    }

    /// How far outside a point lies.
    pub fn beyond(&self, point: Point) -> f32 {
        dot(self.outwards, point) - self.distance
    }

    /// The point, moved outwards.
    pub fn moved(&self, point: Point, by: f32) -> Point {
        [0, 1].map(|axis| point[axis] + by * self.outwards[axis])
    }

    pub fn crossing(&self, other: &Self) -> Point {
        let ([a, b], [c, d]) = (self.outwards, other.outwards);
        [self.distance * d - b * other.distance, a * other.distance - self.distance * c]
            .map(|part| part / (a * d - b * c))
    }
}

pub(super) fn dot(a: Point, b: Point) -> f32 {
    a[0] * b[0] + a[1] * b[1]
}

pub(super) fn length(from: Point, to: Point) -> f32 {
    (to[0] - from[0]).hypot(to[1] - from[1])
}

pub(super) fn edges(corners: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
}

pub(super) fn area(corners: &[Point]) -> f32 {
    edges(corners).map(|(from, to)| from[1] * to[0] - from[0] * to[1]).sum::<f32>() / 2.0
}

/// Drops the corners that add less than this to the area, the least first. Hollows add less than nothing.
pub(super) fn simplified(mut corners: Vec<Point>, least: f32) -> Vec<Point> {
    while corners.len() > 3 {
        let count = corners.len();
        let added = |k: usize| area(&[corners[(k + count - 1) % count], corners[k], corners[(k + 1) % count]]);
        match (0..count).map(|k| (added(k), k)).min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((added, k)) if added <= least => corners.remove(k),
            _ => break,
        };
    }
    corners
}

/// Where a camera shows each point of a unit square, given where it shows the corners, from the top left.
pub(super) fn perspective([top_left, top_right, bottom_right, bottom_left]: [Point; 4]) -> impl Fn(Point) -> Point {
    // The diagonals cross at the square's middle, so they give each corner's distance from the camera.
    let middle = Side::through(top_left, bottom_right).crossing(&Side::through(top_right, bottom_left));
    let weighed = |corner: Point, opposite: Point| {
        let weight = length(middle, opposite) / length(corner, opposite);
        [corner[0] * weight, corner[1] * weight, weight]
    };
    let origin = weighed(top_left, bottom_right);
    let (below, beside) = (weighed(bottom_left, top_right), weighed(top_right, bottom_left));
    move |[down, across]| {
        let part = |k: usize| origin[k] + down * (below[k] - origin[k]) + across * (beside[k] - origin[k]);
        [part(0) / part(2), part(1) / part(2)]
    }
}
