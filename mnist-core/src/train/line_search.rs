//! Conjugate gradient and L-BFGS: choose a direction from past gradients, then search along it.

use super::Optimiser;
use crate::engine::simd::{add_scaled, dot, scale};
use std::collections::VecDeque;

const REMEMBERED_STEPS: usize = 10;
const MOST_TRIES: usize = 20;

/// Parameters with their cost and gradient.
#[derive(Clone)]
pub(crate) struct Position {
    pub theta: Vec<f32>,
    pub cost: f64,
    pub gradient: Vec<f32>,
}

/// Gives the position at these parameters, or `None` to give up.
pub(crate) type Evaluate<'a> = dyn FnMut(Vec<f32>) -> Option<Position> + 'a;

pub(crate) struct Search {
    pub here: Position,
    optimiser: Optimiser,
    /// Empty when the search starts afresh, straight downhill.
    direction: Vec<f32>,
    /// The last step's length times its slope, from which conjugate gradient guesses the next length.
    last_fall: f64,
    /// L-BFGS's past changes of θ and of the gradient, with their dot product.
    steps: VecDeque<(Vec<f32>, Vec<f32>, f64)>,
}

/// A place on the line: how far along, its cost, and its slope.
type Probe = (f64, f64, f64);

impl Search {
    pub fn new(optimiser: Optimiser, here: Position) -> Self {
        Self { here, optimiser, direction: Vec::new(), last_fall: 0.0, steps: VecDeque::new() }
    }

    /// Moves to a lower cost, or returns `false` if even straight downhill there is none.
    pub fn step(&mut self, evaluate: &mut Evaluate<'_>) -> bool {
        let afresh = self.direction.is_empty() || dot(&self.direction, &self.here.gradient) >= 0.0;
        if afresh {
            self.direction = self.here.gradient.iter().map(|g| -g).collect();
            self.steps.clear();
        }
        let slope = dot(&self.direction, &self.here.gradient);
        let length = match self.optimiser {
            _ if afresh => 1.0 / (1.0 - slope),
            Optimiser::Lbfgs => 1.0,
            _ => self.last_fall / slope,
        };
        let Some((length, there)) = self.search_line(length, slope, evaluate) else {
            self.direction.clear();
            return !afresh && self.step(evaluate);
        };
        let before = std::mem::replace(&mut self.here, there);
        self.last_fall = length * slope;
        let turn = difference(&self.here.gradient, &before.gradient);
        if self.optimiser == Optimiser::Lbfgs {
            self.aim_by_curvature(difference(&self.here.theta, &before.theta), turn);
        } else {
            let beta = (dot(&self.here.gradient, &turn) / dot(&before.gradient, &before.gradient)).max(0.0);
            scale(&mut self.direction, beta as f32);
            add_scaled(&mut self.direction, -1.0, &self.here.gradient);
        }
        true
    }

    /// L-BFGS's two loops: multiplies the gradient by the inverse curvature that the past steps suggest.
    fn aim_by_curvature(&mut self, step: Vec<f32>, turn: Vec<f32>) {
        let curvature = dot(&step, &turn);
        if curvature > 0.0 {
            self.steps.truncate(REMEMBERED_STEPS - 1);
            self.steps.push_front((step, turn, curvature));
        }
        self.direction = self.here.gradient.iter().map(|g| -g).collect();
        let mut shares = Vec::new();
        for (step, turn, curvature) in &self.steps {
            let share = dot(step, &self.direction) / curvature;
            add_scaled(&mut self.direction, -share as f32, turn);
            shares.push(share);
        }
        if let Some((_, turn, curvature)) = self.steps.front() {
            scale(&mut self.direction, (curvature / dot(turn, turn)) as f32);
        }
        for ((step, turn, curvature), share) in self.steps.iter().zip(shares).rev() {
            let correction = share - dot(turn, &self.direction) / curvature;
            add_scaled(&mut self.direction, correction as f32, step);
        }
    }

    /// Looks for a length at which the cost has fallen enough and the slope has flattened: Wolfe's conditions.
    fn search_line(&self, mut length: f64, slope: f64, evaluate: &mut Evaluate<'_>) -> Option<(f64, Position)> {
        // Conjugate directions are only as good as the minimum along the last one.
        let flat = if self.optimiser == Optimiser::Lbfgs { 0.9 } else { 0.4 };
        let (mut low, mut high, mut best): (Probe, Option<Probe>, _) = ((0.0, self.here.cost, slope), None, None);
        for _ in 0..MOST_TRIES {
            let mut theta = self.here.theta.clone();
            add_scaled(&mut theta, length as f32, &self.direction);
            let there = evaluate(theta)?;
            let (probe, previous) = ((length, there.cost, dot(&there.gradient, &self.direction)), low);
            if there.cost < low.1 && there.cost <= self.here.cost + 1e-4 * length * slope {
                best = Some((length, there));
                if probe.2.abs() <= flat * -slope {
                    break;
                }
                if probe.2 * (length - low.0) >= 0.0 {
                    high = Some(low);
                }
                low = probe;
            } else {
                high = Some(probe);
            }
            length = match high {
                Some(high) => cubic_minimum(low, high, 0.1, 0.9, 0.5),
                None => cubic_minimum(previous, low, 1.1, 5.0, 5.0),
            };
        }
        // A smaller fall is only rounding, and chasing it would never end.
        best.filter(|(_, there)| self.here.cost - there.cost > 1e-8 * self.here.cost.abs())
    }
}

/// The minimum of the cubic through two probes, held between `least` and `most` of the way from `a` to `b`.
fn cubic_minimum(a: Probe, b: Probe, least: f64, most: f64, otherwise: f64) -> f64 {
    let width = b.0 - a.0;
    let (slope_a, slope_b, rise) = (a.2 * width, b.2 * width, b.1 - a.1);
    let (cube, square) = (slope_a + slope_b - 2.0 * rise, 3.0 * rise - 2.0 * slope_a - slope_b);
    let way = -slope_a / (square + (square * square - 3.0 * cube * slope_a).sqrt());
    a.0 + width * if way > 0.0 { way.clamp(least, most) } else { otherwise }
}

fn difference(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}
