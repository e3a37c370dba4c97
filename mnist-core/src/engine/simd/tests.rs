//! Each kernel against plain float64, on seeded shapes that end in every kind of remainder.

use super::*;
use ndarray::{Array1, Array2, ArrayView2, Axis};
use ndarray_rand::rand::{Rng, SeedableRng, rngs::SmallRng};

fn random(random: &mut SmallRng, shape: (usize, usize), density: f64) -> Array2<f32> {
    Array2::from_shape_simple_fn(
        shape,
        || if random.random_bool(density) { random.random_range(-1.0..1.0) } else { 0.0 },
    )
}

fn product(a: ArrayView2<'_, f32>, b: ArrayView2<'_, f32>) -> Array2<f32> {
    let cell = |(row, column)| {
        a.row(row).iter().zip(b.column(column)).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>() as f32
    };
    Array2::from_shape_fn((a.nrows(), b.ncols()), cell)
}

fn flat(values: &Array2<f32>) -> Vec<f32> {
    values.iter().copied().collect()
}

#[track_caller]
fn assert_close(found: &[f32], wanted: &[f32]) {
    assert_eq!(found.len(), wanted.len());
    for (index, (found, wanted)) in found.iter().zip(wanted).enumerate() {
        assert!((found - wanted).abs() < 1e-4, "value {index} is {found}, not {wanted}");
    }
}

#[test]
fn dense_products_match_float64() {
    let rng = &mut SmallRng::seed_from_u64(1);
    for case in 0..300 {
        let rows = if case % 2 == 0 { 1 } else { rng.random_range(2..40) };
        let (to, from) = (rng.random_range(1..[24, 90, 300][case % 3]), rng.random_range(1..150));
        let (x, e) = (random(rng, (rows, from), 1.0), random(rng, (rows, to), 1.0));
        let mut weights =
            if case % 5 == 0 { random(rng, (from, to), 1.0).reversed_axes() } else { random(rng, (to, from), 1.0) };

        let (mut sums, mut errors) = (vec![f32::NAN; rows * to], vec![f32::NAN; rows * from]);
        multiply_transposed(&flat(&x), &weights, &mut sums);
        assert_close(&sums, &flat(&product(x.view(), weights.t())));
        multiply(&flat(&e), &weights, &mut errors);
        assert_close(&errors, &flat(&product(e.view(), weights.view())));
        let wanted = &weights + 0.5 * product(e.t(), x.view());
        add_outer_products(&mut weights, 0.5, &flat(&e), &flat(&x));
        assert_close(&flat(&weights), &flat(&wanted));

        let (mut bias, mut biased) = (Array1::ones(from), flat(&x));
        add_rows(&mut bias, 0.5, &flat(&x));
        assert_close(&bias.to_vec(), &(1.0 + 0.5 * x.sum_axis(Axis(0))).to_vec());
        add_to_rows(&mut biased, bias.view());
        assert_close(&biased, &flat(&(&x + &bias)));
        assert_close(&[sum(&flat(&e)), dot(&flat(&e), &flat(&e)) as f32 / 100.0], &[e.sum(), e.pow2().sum() / 100.0]);
    }
}

#[test]
fn sparse_products_match_float64() {
    let (rng, mut sparse) = (&mut SmallRng::seed_from_u64(2), Images::default());
    for case in 0..60 {
        let (rows, pixels, nodes) =
            (rng.random_range(1..=[48, 256][case % 2]), rng.random_range(1..600), rng.random_range(1..300));
        let q = random(rng, (rows, pixels), [0.0, 0.02, 0.2, 1.0][case / 2 % 4]);
        let (weights, delta) = (random(rng, (nodes, pixels), 1.0), random(rng, (rows, nodes), 1.0));
        sparse.fill((rows, pixels), &mut |row, out| out.copy_from_slice(&q.row(row).to_vec()));
        if rows <= 48 {
            let mut overlaps = Slab::zeros(rows, 0..rows);
            sparse.overlaps(&mut overlaps);
            assert_close(&flat(&(&overlaps.view() / 10.0)), &flat(&(product(q.view(), q.t()) / 10.0)));
        }

        let (mut slabs, mut sums) = (Slabs::from_weights(&weights).clone(), vec![0.0; rows * nodes]);
        for slab in &mut slabs.0 {
            let mut scratch = slab.with_rows(rows);
            sparse.multiply(slab, &mut scratch);
            scratch.copy_to(&mut sums, nodes);
            scratch.copy_from(&flat(&delta), nodes, 0.5);
            let (cut, width) = (rng.random_range(0..=pixels / 4) * 4, slab.width());
            let (top, bottom) = slab.values_mut().split_at_mut(cut * width);
            sparse.add_transposed_product(0, &scratch, top);
            sparse.add_transposed_product(cut, &scratch, bottom);
        }
        assert_close(&sums, &flat(&product(q.view(), weights.t())));
        assert_close(&flat(&slabs.to_weights()), &flat(&(&weights + 0.5 * product(delta.t(), q.view()))));
    }
}

#[test]
fn bytes_give_what_their_floats_give() {
    let rng = &mut SmallRng::seed_from_u64(5);
    for _ in 0..40 {
        let (rows, pixels) = (rng.random_range(1..150), rng.random_range(1..90));
        let bytes = random(rng, (rows, pixels), 0.2).mapv(|value| (255.0 * value.abs()) as u8);
        let (weights, mut images) = (random(rng, (20, pixels), 1.0), Images::default());
        images.fill_from_bytes(&Vec::from_iter(bytes.as_slice().unwrap().chunks(pixels)), 0.004);
        let slab = &Slabs::from_weights(&weights).0[0];
        let mut sums = slab.with_rows(rows);
        images.multiply(slab, &mut sums);
        let wanted = product(bytes.mapv(|byte| 0.004 * f32::from(byte)).view(), weights.t());
        assert_close(&flat(&sums.view().to_owned()), &flat(&wanted));
    }
}

#[test]
fn turning_matches_ndarray() {
    let rng = &mut SmallRng::seed_from_u64(4);
    for shape in ndarray::indices((36, 36)) {
        let matrix = random(rng, shape, 1.0);
        assert_eq!(turned(&matrix), matrix.t());
    }
}

#[test]
fn keeping_values_matches_a_filter() {
    let rng = &mut SmallRng::seed_from_u64(3);
    for length in 0..100 {
        let [mut values, keys] = [255, 2].map(|most| Vec::from_iter((0..length).map(|_| rng.random_range(0..=most))));
        let wanted: Vec<u8> = values.iter().zip(&keys).filter(|pair| *pair.1 == 1).map(|pair| *pair.0).collect();
        let count = keep_where(&mut values, &keys, 1);
        assert_eq!(values[..count], wanted);
    }
}

#[test]
fn functions_match_the_standard_library() {
    for step in -3000..=3000 {
        let x = step as f32 / 100.0;
        assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 5e-7, "exp({x})");
        let share = x.abs() / 30.0;
        assert!((f64::from(ln_1p(share)) - f64::from(share).ln_1p()).abs() < 2e-7, "ln_1p({share})");
    }
    let sigmoid = |z: f32| crate::network::Activation::Sigmoid.of(&ndarray::array![z])[0];
    assert!(sigmoid(f32::NAN).is_nan() && sigmoid(f32::INFINITY) == 1.0 && sigmoid(f32::MIN) < 1e-12);
}

#[test]
fn every_instruction_set_passes_the_same_tests() {
    for level in ["avx2", "baseline"] {
        let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
        let output = tests
            .args(["engine::", "--skip", "every_instruction_set", "--skip", "any_number_of_threads"])
            .env("MNIST_CORE_SIMD", level)
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && report.contains("sparse_products_match_float64 ... ok"),
            "{level}: {report}"
        );
    }
}

#[test]
fn a_team_visits_each_item_once() {
    for size in 1..=5 {
        Team::with(size, |team| {
            for count in (0..20).cycle().take(500) {
                let mut visits = vec![0; count];
                team.for_each(&mut visits, |index, visits| *visits += index + 1);
                assert_eq!(visits, Vec::from_iter(1..=count));
            }
        });
    }
}

#[test]
fn a_panic_in_any_thread_reaches_the_caller() {
    for victim in 0..4 {
        let work = || Team::with(3, |team| team.for_each(&mut [(); 4], |index, ()| assert_ne!(index, victim)));
        assert!(std::panic::catch_unwind(work).is_err());
    }
}
