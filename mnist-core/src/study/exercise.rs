//! Marks the functions that the notebooks ask the learner to write.

use ndarray::{Array1, Array2, array};
use std::fmt;

/// What an exercise made of your function. It shows as a sentence, with a hint if one is needed.
///
/// ```
/// # use mnist_core::prelude::*;
/// assert!(Exercise::sigmoid_slope(|a| a * (1.0 - a)).passed());
/// assert!(Exercise::sigmoid_slope(|a| a).to_string().starts_with("Not yet"));
/// ```
#[derive(Clone)]
#[must_use = "an exercise shows only as a cell's last expression, or by `.show()`"]
pub struct Exercise {
    /// The first case that went wrong, and a hint.
    fault: Option<String>,
}

type Function = fn(f32) -> f32;

/// An answer that people often give, and what to tell them.
type Slip<'a, Case> = (&'a dyn Fn(&Case) -> Vec<f32>, &'a str);

impl Exercise {
    /// Whether every case was right.
    pub fn passed(&self) -> bool {
        self.fault.is_none()
    }

    /// A node's output, from its weights and its inputs.
    pub fn node(yours: fn(&Array1<f32>, &Array1<f32>) -> f32) -> Self {
        let cases = [(array![0.5, -1.0], array![2.0, 0.25]), (array![1.0, 2.0, -3.0], array![0.1, 0.2, 0.9])];
        mark(
            &cases.map(|(weights, inputs)| (format!("weights {weights} and inputs {inputs}"), (weights, inputs))),
            &|(weights, inputs)| vec![yours(weights, inputs)],
            (
                &|(weights, inputs)| vec![sigmoid(weights.dot(inputs))],
                "`weights.dot(inputs)` multiplies and adds. Then squash the sum.",
            ),
            &[(
                &|(weights, inputs)| vec![weights.dot(inputs)],
                "That is the sum. It still has to go through the sigmoid.",
            )],
        )
    }

    /// The sigmoid's slope, from its output a.
    pub fn sigmoid_slope(yours: fn(f32) -> f32) -> Self {
        mark(
            &[0.5, 0.9, 0.2].map(|a| (format!("a = {a}"), a)),
            &|&a| vec![yours(a)],
            (
                &|a| vec![a * (1.0 - a)],
                "The slope is 0 where a is 0 or 1. Look at what `learn` multiplies the error by.",
            ),
            &[(&|&a| vec![sigmoid(a) * (1.0 - sigmoid(a))], "a has been through the sigmoid already.")],
        )
    }

    /// The squared-error loss, from the outputs and their targets.
    pub fn squared_error(yours: fn(&Array1<f32>, &Array1<f32>) -> f32) -> Self {
        let squares = |(o, t): &(Array1<f32>, Array1<f32>)| (t - o).pow2().sum();
        mark(
            &outputs_and_targets(),
            &|(o, t)| vec![yours(o, t)],
            (
                &|case| vec![squares(case) / 2.0],
                "Square each error with `.pow2()`, add them up with `.sum()`, and halve that.",
            ),
            &[
                (&|case| vec![squares(case)], "That is twice the loss: the formula begins with a half."),
                (
                    &|(o, t)| vec![(t - o).sum().powi(2) / 2.0],
                    "Square each error before you add them up, or they cancel.",
                ),
            ],
        )
    }

    /// One image's cross-entropy cost, from its sigmoid outputs and their targets.
    pub fn cross_entropy(yours: fn(&Array1<f32>, &Array1<f32>) -> f32) -> Self {
        let cost = |(o, y): &(Array1<f32>, Array1<f32>)| -(y * o.ln() + (1.0 - y) * (1.0 - o).ln()).sum();
        mark(
            &outputs_and_targets(),
            &|(o, y)| vec![yours(o, y)],
            (&|case| vec![cost(case)], "`y * o.ln()` is the first of the two terms, for all outputs at once."),
            &[
                (&|case| vec![-cost(case)], "The logarithms are negative, so the formula begins with a minus."),
                (
                    &|(o, y)| vec![-(y * o.ln()).sum()],
                    "The outputs that should be 0 cost something too: add the term with 1 − y.",
                ),
                (
                    &|case| vec![cost(case) / case.0.len() as f32],
                    "Add the outputs up. The mean is taken over images, not over outputs.",
                ),
            ],
        )
    }

    /// The slope of a function f at x, measured with a nudge h to each side.
    pub fn measured_slope(yours: fn(Function, f32, f32) -> f32) -> Self {
        let f: Function = |x| x * x * x;
        mark(
            &[(2.0, 0.25), (-1.0, 0.125)].map(|(x, h)| (format!("f(x) = x³, x = {x} and h = {h}"), (x, h))),
            &|&(x, h)| vec![yours(f, x, h)],
            (
                &|&(x, h)| vec![(f(x + h) - f(x - h)) / (2.0 * h)],
                "Divide the rise from `f(x - h)` to `f(x + h)` by how far apart they are.",
            ),
            &[
                (
                    &|&(x, h)| vec![(f(x + h) - f(x)) / h],
                    "That nudges to one side only. Both sides together are far more exact.",
                ),
                (&|&(x, h)| vec![(f(x + h) - f(x - h)) / h], "The two points are 2h apart."),
                (&|&(x, h)| vec![(f(x + h) - f(x - h)) / 2.0 * h], "`/ 2.0 * h` multiplies by h. Write `/ (2.0 * h)`."),
            ],
        )
    }

    /// The side of a stage's maps after pooling, from the side of its input and of its filters.
    pub fn map_side(yours: fn(usize, usize) -> usize) -> Self {
        let places = |&(side, size): &(usize, usize)| side - size + 1;
        mark(
            &[(28, 5), (12, 5), (28, 4), (13, 2)]
                .map(|case| (format!("a side of {} and filters of {}", case.0, case.1), case)),
            &|&(side, size)| vec![yours(side, size) as f32],
            (
                &|case| vec![(places(case) / 2) as f32],
                "A filter of 5 fits into a side of 5 once, and into 6 twice. Pooling then halves that.",
            ),
            &[
                (&|case| vec![places(case) as f32], "That is the map before pooling."),
                (
                    &|case| vec![((places(case) - 1) / 2) as f32],
                    "One place is missing: a filter of 5 fits into a side of 5 once.",
                ),
            ],
        )
    }

    /// The largest value of each 2×2 square of a map.
    pub fn pool(yours: fn(&Array2<f32>) -> Array2<f32>) -> Self {
        let maps = [
            array![[1.0, 5.0, 2.0, 0.0], [3.0, 4.0, 8.0, 6.0]],
            array![[-4.0, -2.0], [-3.0, -9.0], [1.0, 2.0], [0.0, 7.0]],
        ];
        let each_square = |map: &Array2<f32>, rule: fn(Vec<f32>) -> f32| {
            map.exact_chunks((2, 2)).into_iter().map(|square| rule(square.flatten().to_vec())).collect()
        };
        mark(
            &maps.map(|map| (format!("the map {:?}", Vec::from_iter(map.outer_iter().map(|row| row.to_vec()))), map)),
            &|map| yours(map).flatten().to_vec(),
            (
                &|map| each_square(map, |four| four.into_iter().fold(f32::MIN, f32::max)),
                "Output (y, x) looks at rows 2y and 2y + 1, and columns 2x and 2x + 1. `a.max(b)` is the larger of two.",
            ),
            &[
                (
                    &|map| each_square(map, |four| four[0]),
                    "That takes only the top left of each square. `a.max(b)` is the larger of two.",
                ),
                (
                    &|map| each_square(map, |four| four.into_iter().fold(0.0, f32::max)),
                    "Sums can be negative, so do not start from 0.",
                ),
                (
                    &|map| each_square(map, |four| four.iter().sum::<f32>() / 4.0),
                    "That is the mean. We keep the largest.",
                ),
            ],
        )
    }

    /// How many weights and biases a stage has, from its filters, the maps that it reads, and the filters' size.
    pub fn stage_parameters(yours: fn(usize, usize, usize) -> usize) -> Self {
        let weights = |&(filters, maps, size): &(usize, usize, usize)| filters * maps * size * size;
        mark(
            &[(8, 1, 5), (16, 8, 5), (4, 3, 2)].map(|case| (format!("(filters, maps, size) = {case:?}"), case)),
            &|&(filters, maps, size)| vec![yours(filters, maps, size) as f32],
            (
                &|case| vec![(weights(case) + case.0) as f32],
                "Each filter has a square of weights for every map that it reads, and one bias.",
            ),
            &[
                (&|case| vec![weights(case) as f32], "Those are the weights. Each filter also has a bias."),
                (
                    &|case| vec![(weights(case) / case.1 + case.0) as f32],
                    "A filter reads all the maps, with a square of weights for each.",
                ),
            ],
        )
    }
}

fn sigmoid(z: f32) -> f32 {
    1.0 / (1.0 + (-z).exp())
}

type Pair = (Array1<f32>, Array1<f32>);

fn outputs_and_targets() -> [(String, Pair); 2] {
    let cases = [(array![0.8, 0.4], array![1.0, 0.0]), (array![0.5, 0.9, 0.1], array![0.0, 0.0, 1.0])];
    cases.map(|(o, t)| (format!("outputs {o} and targets {t}"), (o, t)))
}

/// `right` comes with the hint for an answer that is none of the slips.
fn mark<Case>(
    cases: &[(String, Case)],
    yours: &dyn Fn(&Case) -> Vec<f32>,
    right: Slip<'_, Case>,
    slips: &[Slip<'_, Case>],
) -> Exercise {
    let agree = |case: &Case, other: &dyn Fn(&Case) -> Vec<f32>| {
        let (found, wanted) = (yours(case), other(case));
        found.len() == wanted.len() && found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 1e-4)
    };
    let list = |values: Vec<f32>| {
        Vec::from_iter(values.iter().map(|value| ((value * 1e4).round() / 1e4).to_string())).join(", ")
    };
    let fault = cases.iter().find(|(_, case)| !agree(case, right.0)).map(|(name, case)| {
        let (_, hint) = slips.iter().find(|slip| cases.iter().all(|(_, case)| agree(case, slip.0))).unwrap_or(&right);
        format!("With {name} it gives {}, but should give {}.\nHint: {hint}", list(yours(case)), list(right.0(case)))
    });
    Exercise { fault }
}

impl fmt::Display for Exercise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fault {
            Some(fault) => write!(f, "Not yet. {fault}"),
            None => write!(f, "Right!"),
        }
    }
}

impl fmt::Debug for Exercise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}
