//! Damaged files never panic. `FUZZ_ROUNDS=1000000 cargo test fuzz` runs for longer.

use crate::formats::{idx, octave};
use crate::support::*;
use mnist_core::prelude::*;
use ndarray_rand::rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

fn damage(bytes: &mut Vec<u8>, rng: &mut SmallRng) {
    // Headers decide the most, so they get half of the damage.
    let reach = if rng.random() { bytes.len().min(260) } else { bytes.len() };
    let place = rng.random_range(0..=reach);
    let end = bytes.len().min(place + rng.random_range(0..5));
    let tokens: [&[u8]; 10] =
        [&[0; 4], &[255; 4], &[1, 0, 0, 0], &[0, 0, 0, 1], b"0", b"99999999999", b",", b"\n", b"\"", b"-"];
    match rng.random_range(0..8) {
        0 => bytes.truncate(place),
        1..4 => bytes[place..end].fill_with(|| rng.random()),
        _ => drop(bytes.splice(place..end, tokens.choose(rng).unwrap().iter().copied())),
    }
}

#[test]
fn damaged_files_give_an_error_or_a_result() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap());
    let files = ["", "cases"].into_iter().flat_map(|folder| std::fs::read_dir(fixture(folder)).unwrap());
    let mut seeds: Vec<_> = files.filter_map(|entry| std::fs::read(entry.unwrap().path()).ok()).collect();
    seeds.extend([
        octave(&TEST.first(2)).into_bytes(),
        idx(&[2, 3, 3], &[200; 18]),
        b"label;a;b;c;d\n1;0;0,5;0;0\n2;0;1;0;0\n".to_vec(),
    ]);
    seeds.sort();
    let (scratch, rng, mut outcomes) = (Scratch::new(), &mut SmallRng::seed_from_u64(5), [0; 2]);
    for seed in seeds.iter().cycle().take(rounds * seeds.len()) {
        let mut bytes = seed.clone();
        (0..rng.random_range(1..4)).for_each(|_| damage(&mut bytes, rng));
        let path = scratch.file("damaged", &bytes);
        let data = Dataset::load(&path).map(|data| data.to_string());
        let others = [
            Network::load(&path).and_then(|network| network.predict(&TEST.digit(0)?.prepared_for(&network)?)).is_ok(),
            Network::load_pytorch(&path, Activation::Relu).is_ok(),
            Network::load_course(&[&path]).is_ok(),
            Dataset::load_pair(&path, &path).is_ok(),
            Digit::from_picture(&path).is_ok(),
            Page::from_picture(&path).is_ok(),
        ];
        outcomes[usize::from(data.is_ok() || others.contains(&true))] += 1;
    }
    assert!(
        outcomes.iter().all(|&count| count > rounds),
        "too few got past the headers, or too few failed: {outcomes:?}"
    );
}
