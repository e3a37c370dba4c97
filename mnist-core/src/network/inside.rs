//! What goes on inside a network, as numbers. `plot` draws them.

use super::{Activation, Loss, Network};
use crate::Result;
use crate::data::Digit;
use crate::error::{bail, ensure};
use ndarray::{Array1, Array2, Array3};

impl Network {
    /// Every layer's outputs for one image.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let layers = Network::new(&[784, 30, 10])?.activations(&Dataset::mnist_test()?.digit(0)?)?;
    /// assert_eq!((layers[0].len(), layers[1].len()), (30, 10));
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn activations(&self, digit: &Digit) -> Result<Vec<Array1<f32>>> {
        Ok(self.forward(&self.input(digit)?)?.layers.a.split_off(1))
    }

    /// What each convolution stage makes of one image: filter × down × across.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let test = Dataset::mnist_test()?;
    /// let maps = Recipe::fast().convolution(&[8, 16]).network(&test)?.maps(&test.digit(0)?)?;
    /// assert_eq!((maps[0].dim(), maps[1].dim()), ((8, 12, 12), (16, 4, 4)));
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn maps(&self, digit: &Digit) -> Result<Vec<Array3<f32>>> {
        Ok(self.forward(&self.input(digit)?)?.stages.into_iter().map(|maps| maps.a).collect())
    }

    /// The book's back-query: runs the network backwards from a label, to the image that it imagines.
    ///
    /// Convolutions cannot be run backwards. With them, ink is added step by step where it speaks for the label.
    pub fn imagine(&self, label: u8) -> Result<Digit> {
        let size = self.picture_size()?;
        if !self.convolutions.is_empty() {
            return self.sketch(label, size);
        }
        let mut signal = Array1::from_elem(self.classes(), 0.01_f32);
        signal[self.output_for(label)?] = 0.99;
        for (l, layer) in self.layers.iter().enumerate().rev() {
            let sums = match self.activation_of(l) {
                Activation::Sigmoid => signal.mapv(|a| (a / (1.0 - a)).ln()),
                // The others have no inverse for every value, so only which nodes are above average counts.
                _ => &signal - signal.sum() / signal.len() as f32,
            };
            let sent = sums.dot(&layer.weights);
            let (least, most) =
                sent.fold((f32::MAX, f32::MIN), |(least, most), &value| (value.min(least), value.max(most)));
            signal = (sent - least) / (most - least).max(f32::MIN_POSITIVE) * 0.98 + 0.01;
        }
        Ok(Digit { pixels: signal.into_shape_with_order(size).expect("a pixel per input"), label: Some(label) })
    }

    /// For each pixel of [`Network::input`], its ink times how much more ink there would raise this label's sum
    /// above the average output's. Positive pixels speak for the label, and negative ones against.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let data = Dataset::mnist_test()?.first(600);
    /// let run = Recipe::fast().epochs(10).train(&data)?;
    /// let network = run.network;
    /// assert!(network.evidence(&data.digit(0)?, 7)?.sum() > 0.0);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn evidence(&self, digit: &Digit, label: u8) -> Result<Array2<f32>> {
        let input = self.input(digit)?;
        let evidence = self.slopes_towards(&input, label)? * (Array1::from(input) - self.preparation.paper);
        Ok(evidence.into_shape_with_order(digit.pixels.dim()).expect("a pixel per input"))
    }

    /// The slope of this label's output at each pixel: how fast it rises with more ink there.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let (network, seven) = (Network::new(&[784, 30, 10])?, Dataset::mnist_test()?.digit(0)?);
    /// let nudged = Digit { pixels: &seven.pixels + network.input_gradient(&seven, 3)?, label: None };
    /// assert!(network.predict(&nudged)?.outputs[3] > network.predict(&seven)?.outputs[3]);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn input_gradient(&self, digit: &Digit, label: u8) -> Result<Array2<f32>> {
        let trace = self.forward(&self.input(digit)?)?;
        let mut target = trace.layers.output().clone();
        target[self.output_for(label)?] += 1.0;
        let slopes = self.input_error(self.backward(&trace, &target, Loss::SquaredError));
        let slopes = slopes.into_shape_with_order(digit.pixels.dim()).expect("a pixel per input");
        Ok(self.preparation.slopes_at_pixels(digit, slopes))
    }

    /// How much each input would raise this label's sum above the average output's.
    fn slopes_towards(&self, input: &[f32], label: u8) -> Result<Array1<f32>> {
        let trace = self.forward(input)?;
        // Cross-entropy starts the backward pass from δ = t − o, so this target chooses δ.
        let mut target = trace.layers.output() - 1.0 / self.classes() as f32;
        target[self.output_for(label)?] += 1.0;
        Ok(self.input_error(self.backward(&trace, &target, Loss::CrossEntropy)))
    }

    fn sketch(&self, label: u8, size: (usize, usize)) -> Result<Digit> {
        const STEPS: usize = 24;
        let mut ink = Array1::from_elem(size.0 * size.1, 0.1_f32);
        for _ in 0..STEPS {
            let slopes = self.slopes_towards(&ink.to_vec(), label)?;
            let steepest = slopes.fold(f32::MIN_POSITIVE, |most, slope| most.max(slope.abs()));
            // Ink that does not help fades.
            ink = (ink + 0.3 * slopes / steepest - 0.02).clamp(0.0, 1.0);
        }
        Ok(Digit { pixels: ink.into_shape_with_order(size).expect("a pixel per input"), label: Some(label) })
    }

    pub(crate) fn picture_size(&self) -> Result<(usize, usize)> {
        self.check()?;
        match self.image_size() {
            Some(size) => Ok(size),
            None => bail!("the inputs of {self:?} make no image; set its `preparation.image_size`"),
        }
    }

    fn output_for(&self, label: u8) -> Result<usize> {
        let outputs = self.classes();
        ensure!(
            usize::from(label) < outputs,
            "there is no label {label}: the network's outputs stand for 0 to {}",
            outputs - 1
        );
        Ok(label.into())
    }
}
