//! A network's answers, and how many are right.

use crate::Result;
use crate::data::array::MOST_VALUES;
use crate::data::names::class_name;
use crate::data::{Dataset, Digit};
use crate::engine::{self, cores};
use crate::error::{bail, ensure};
use crate::network::{Network, argmax};
use ndarray::{Array1, Array2, Axis};
use std::fmt;
use std::path::Path;

/// A network's answer for one image.
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let run = Recipe::fast().epochs(10).train(&data)?;
/// let network = run.network;
/// let prediction: Prediction = network.predict(&data.digit(0)?)?;
/// assert_eq!((prediction.label, prediction.outputs.len()), (7, 10));
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Prediction {
    /// The class with the largest output.
    pub label: u8,
    /// One output per class.
    pub outputs: Array1<f32>,
    #[cfg_attr(not(feature = "plot"), expect(dead_code, reason = "only its figure shows it"))]
    pub(crate) digit: Digit,
    pub(crate) class_names: Vec<String>,
}

/// A network's answers for a whole data set.
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let run = Recipe::fast().epochs(10).train(&data)?;
/// let network = run.network;
/// let answers: Predictions = network.predict_all(&data)?;
/// assert_eq!(answers.labels()[..3], [7, 2, 1]);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Predictions {
    labels: Vec<u8>,
    outputs: Array2<f32>,
    pub(crate) data: Dataset,
    pub(crate) class_names: Vec<String>,
}

/// A network's answers beside the right ones.
///
/// ```
/// # use mnist_core::prelude::*;
/// let run = Recipe::fast().train(&Dataset::mnist_train()?)?;
/// let score = run.network.score(&Dataset::mnist_test()?)?;
/// assert!(score.accuracy() > 0.98);
/// assert_eq!(score.right() + score.mistakes().len(), 10_000);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Score(Predictions);

impl Network {
    /// The answer for one image.
    pub fn predict(&self, digit: &Digit) -> Result<Prediction> {
        self.check_classes()?;
        let outputs = engine::outputs_for(self, &self.input(digit)?)?;
        Ok(Prediction {
            label: argmax(&outputs) as u8,
            outputs: outputs.into(),
            digit: digit.clone(),
            class_names: self.class_names.clone(),
        })
    }

    /// The answer for every image. They need no labels.
    pub fn predict_all(&self, data: &Dataset) -> Result<Predictions> {
        // Labels that the network does not know are no reason to refuse an answer.
        self.predict_on(&data.numbered_like(&self.class_names).unwrap_or_else(|_| data.without_labels()), cores())
    }

    /// Checks the answer for every image against its label.
    pub fn score(&self, data: &Dataset) -> Result<Score> {
        self.score_on(data, cores())
    }

    /// The outputs, a row for each image.
    pub fn outputs(&self, data: &Dataset) -> Result<Array2<f32>> {
        Ok(self.outputs_from(data, self.layers.len().saturating_sub(1))?.remove(0))
    }

    /// Every layer's outputs, with a row for each image.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let layers = Network::new(&[784, 30, 10])?.layer_outputs(&Dataset::mnist_test()?.first(50))?;
    /// assert_eq!((layers[0].dim(), layers[1].dim()), ((50, 30), (50, 10)));
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn layer_outputs(&self, data: &Dataset) -> Result<Vec<Array2<f32>>> {
        self.outputs_from(data, 0)
    }

    fn outputs_from(&self, data: &Dataset, first: usize) -> Result<Vec<Array2<f32>>> {
        self.check_size(data.image_size())?;
        let values = self.sizes()[first + 1..].iter().sum::<usize>().saturating_mul(data.len());
        ensure!(
            values <= MOST_VALUES,
            "that would be {values} numbers, past the limit of {MOST_VALUES}; use `.first(n)` on the data set"
        );
        engine::layer_outputs(self, data, first, cores())
    }

    pub(crate) fn score_on(&self, data: &Dataset, threads: usize) -> Result<Score> {
        self.predict_on(&self.matched(data)?, threads).map(Score)
    }

    fn predict_on(&self, data: &Dataset, threads: usize) -> Result<Predictions> {
        self.check_size(data.image_size())?;
        self.check_classes()?;
        let class_names = if self.class_names.is_empty() { data.names() } else { &self.class_names };
        Ok(Predictions::new(engine::outputs(self, data, threads)?, data, class_names))
    }

    fn check_classes(&self) -> Result<()> {
        let outputs = self.classes();
        ensure!(BadData: outputs <= 256, "the network has {outputs} outputs, but labels stop at 255; use `outputs` or `query`");
        Ok(())
    }
}

impl Prediction {
    /// The answer's name, or its number if the classes have no names.
    pub fn name(&self) -> String {
        class_name(&self.class_names, self.label.into())
    }
}

impl Predictions {
    fn new(outputs: Array2<f32>, data: &Dataset, class_names: &[String]) -> Self {
        let rows = outputs.as_slice().expect("row after row").chunks(outputs.ncols());
        let labels = rows.map(|row| argmax(row) as u8).collect();
        Self { labels, outputs, data: data.clone(), class_names: class_names.to_vec() }
    }

    /// The answer for each image.
    pub fn labels(&self) -> &[u8] {
        &self.labels
    }

    /// One row of outputs per image.
    pub fn outputs(&self) -> &Array2<f32> {
        &self.outputs
    }

    /// Writes the `ImageId,Label` CSV file that Kaggle asks for, with the images' own ids and the classes' names if any.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let ids = self.data.ids.as_deref();
        let id = |index: usize| ids.map_or_else(|| (index + 1).to_string(), |ids| ids.values[index].clone());
        let row = |(index, &label): (usize, &u8)| vec![id(index), class_name(&self.class_names, label.into())];
        let id_name = ids.map(|ids| ids.name.as_str()).filter(|name| !name.is_empty()).unwrap_or("ImageId");
        crate::files::save_csv(path.as_ref(), &[id_name, "Label"], &mut self.labels.iter().enumerate().map(row))
    }
}

impl Score {
    /// Scores a model of your own, from a row of outputs for each image. The largest in a row is the answer.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let seven_and_two = Dataset::mnist_test()?.first(2);
    /// let always_seven = Array2::from_shape_fn((2, 10), |(_, class)| f32::from(class == 7));
    /// assert_eq!(Score::from_outputs(&always_seven, &seven_and_two)?.accuracy(), 0.5);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn from_outputs(outputs: &Array2<f32>, data: &Dataset) -> Result<Self> {
        let ((rows, columns), images) = (outputs.dim(), data.len());
        let classes = data.required_labels()?.iter().max().map_or(0, |&label| usize::from(label) + 1);
        ensure!(BadData:
            rows == images && (classes..=256).contains(&columns),
            "the outputs are {rows}×{columns}; they need a row for each of the {images} images, and a column for each class: {classes} to 256"
        );
        if let Some(((row, column), _)) = outputs.indexed_iter().find(|(_, output)| output.is_nan()) {
            bail!(BadData: "output {column} of image {row} is NaN");
        }
        Ok(Self(Predictions::new(outputs.as_standard_layout().into_owned(), data, data.names())))
    }

    /// The share of right answers, from 0 to 1.
    pub fn accuracy(&self) -> f64 {
        self.right() as f64 / self.total() as f64
    }

    /// How far other images of the same kind could move the accuracy: half of Wilson's 95% interval.
    pub fn margin(&self) -> f64 {
        margin(self.accuracy(), self.total())
    }

    /// How many answers are right.
    pub fn right(&self) -> usize {
        self.pairs().filter(|(label, answer)| label == answer).count()
    }

    /// How many images there are.
    pub fn total(&self) -> usize {
        self.0.labels.len()
    }

    /// How often each label (the row) got each answer (the column).
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let data = Dataset::mnist_test()?.first(600);
    /// let run = Recipe::fast().epochs(10).train(&data)?;
    /// let network = run.network;
    /// let score = network.score(&data)?;
    /// assert_eq!(score.confusion().diag().sum(), score.right());
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn confusion(&self) -> Array2<usize> {
        let mut counts = Array2::zeros([self.0.outputs.ncols(); 2]);
        self.pairs().for_each(|place| counts[place] += 1);
        counts
    }

    /// For each class, the share of the images given that answer that really belong to it. NaN if it was never given.
    pub fn precision(&self) -> Vec<f64> {
        self.right_shares(Axis(0))
    }

    /// For each class, the share of its images that got the right answer. NaN if it has no images.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let data = Dataset::mnist_test()?.first(600);
    /// let score = Recipe::fast().epochs(10).train(&data)?.network.score(&data)?;
    /// assert!(score.recall()[1] > 0.9 && score.precision()[1] > 0.9);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn recall(&self) -> Vec<f64> {
        self.right_shares(Axis(1))
    }

    fn right_shares(&self, along: Axis) -> Vec<f64> {
        let counts = self.confusion().mapv(|count| count as f64);
        (&counts.diag() / counts.sum_axis(along)).to_vec()
    }

    /// The indices of the images answered wrongly, the most confident first.
    pub fn mistakes(&self) -> Vec<usize> {
        let wrong = self.pairs().enumerate().filter(|(_, (label, answer))| label != answer);
        let mut mistakes: Vec<_> = wrong.map(|(index, (_, answer))| (index, self.0.outputs[[index, answer]])).collect();
        mistakes.sort_by(|a, b| b.1.total_cmp(&a.1));
        mistakes.into_iter().map(|(index, _)| index).collect()
    }

    /// The answers themselves.
    pub fn predictions(&self) -> &Predictions {
        &self.0
    }

    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let labels = self.0.data.labels().unwrap_or_default();
        labels.iter().zip(&self.0.labels).map(|(&label, &answer)| (label.into(), answer.into()))
    }
}

pub(crate) fn margin(accuracy: f64, images: usize) -> f64 {
    let (z, n) = (1.96, images as f64);
    z * (accuracy * (1.0 - accuracy) / n + z * z / (4.0 * n * n)).sqrt() / (1.0 + z * z / n)
}

impl fmt::Debug for Prediction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prediction({}, outputs {:.2})", self.name(), self.outputs)
    }
}

impl fmt::Debug for Predictions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, first) = (self.labels.len(), &self.labels[..self.labels.len().min(20)]);
        write!(f, "Predictions({count} images, starting {first:?})")
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (accuracy, margin) = (100.0 * self.accuracy(), 100.0 * self.margin());
        write!(f, "{accuracy:.2}% ± {margin:.2} ({} of {} right)", self.right(), self.total())
    }
}

impl fmt::Debug for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Score({self})")
    }
}
