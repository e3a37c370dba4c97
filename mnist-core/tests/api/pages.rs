//! Pages as people really photograph them. They are made from MNIST's digits.

use crate::support::photo::{self, PAPER, PEN, Photo, WOOD};
use crate::support::*;
use mnist_core::prelude::*;
use ndarray_rand::rand::{Rng, SeedableRng, rngs::SmallRng};

fn with_file<T>(photo: &Photo, read: fn(std::path::PathBuf) -> mnist_core::Result<T>) -> mnist_core::Result<T> {
    let scratch = Scratch::new();
    photo.save_jpeg(&scratch.path("photo"), 1);
    read(scratch.path("photo"))
}

fn reading(photo: &Photo) -> Vec<u8> {
    CONVOLUTIONAL.predict_all(&with_file(photo, Dataset::from_page).unwrap()).unwrap().labels().to_vec()
}

/// The first test digits, 7 2 1 0 4 1 4 9, each with its top left corner and its side.
fn written(paper: Photo, places: &[(f32, f32, f32)]) -> Photo {
    TEST.iter().zip(places).fold(paper, |paper, (digit, &(y, x, side))| paper.write(&digit, (y, x), side, PEN))
}

fn row(paper: Photo, top: f32) -> Photo {
    written(paper, &Vec::from_iter((0..5).map(|k| (top, 60.0 + 90.0 * k as f32, 84.0))))
}

fn blank() -> Photo {
    Photo::blank(420, 600, PAPER)
}

const ROW: [u8; 5] = [7, 2, 1, 0, 4];

#[test]
fn a_sheet_is_read_on_any_desk_at_any_tilt() {
    let mut random = SmallRng::seed_from_u64(15);
    for (seed, desk) in [WOOD, [0.08; 3], [0.5; 3], [0.2, 0.4, 0.3]].repeat(3).into_iter().enumerate() {
        let (degrees, recedes) = (random.random_range(-25.0..25.0), random.random_range(0.0..0.25));
        let taken = |sheet: Photo| {
            let shadow = |y: f32, x: f32| ((x + y - 800.0) / 200.0).clamp(0.0, 0.45);
            sheet.on_desk(desk, degrees, recedes).paint([0.0; 3], shadow).shaded(seed as u64)
        };
        assert_eq!(reading(&taken(row(blank(), 150.0))), ROW, "{desk:?} at {degrees}°");
        let digit = with_file(&taken(written(blank(), &[(100.0, 200.0, 200.0)])), Digit::from_picture).unwrap();
        assert_eq!(CONVOLUTIONAL.predict(&digit).unwrap().label, 7, "{desk:?} at {degrees}°");
        assert_refused(with_file(&taken(blank()), Dataset::from_page), "no digit found");
    }
}

#[test]
fn the_sheet_comes_out_as_it_was_written_on() {
    let dotted = written(blank(), &[(100.0, 200.0, 200.0)]).paint(PEN, |y, x| 9.0 - (y - 336.0).hypot(x - 90.0));
    let sheet = with_file(&dotted.on_desk(WOOD, 20.0, 0.25), Stages::from_picture).unwrap().sheet;
    let at = |down: f32, across: f32| {
        sheet[[(down * sheet.nrows() as f32) as usize, (across * sheet.ncols() as f32) as usize]]
    };
    assert!(at(0.81, 0.14) < 0.3 && at(0.02, 0.02).min(at(0.98, 0.98)).min(at(0.02, 0.98)) > 0.8);
}

#[test]
fn lines_edges_and_other_marks_change_nothing() {
    let bent = |y: f32, x: f32| f32::from((y + 5.0 * (x / 150.0).sin()) % 72.0 < 2.5);
    let outline = |y: f32, x: f32| f32::from((y - 200.0).abs().max((x - 280.0).abs() / 3.2).floor() == 75.0);
    let mirrored = Photo(row(blank(), 260.0).0.slice(s![.., ..;-1]).to_owned());
    for (name, photo) in [
        ("on dark, bent lines", row(blank().paint([0.1; 3], bent), 146.0)),
        (
            "on short lines",
            row(blank().paint([0.1; 3], |y, x| bent(y, x) * f32::from((40.0..560.0).contains(&x))), 146.0),
        ),
        ("in a box", row(blank().paint(PEN, outline), 150.0)),
        ("at the very top", row(Photo::blank(1200, 900, PAPER), 0.0)),
        ("showing through", row(mirrored.paint(PAPER, |_, _| 0.8), 150.0)),
        ("a logo", row(blank().paint([0.1, 0.3, 0.6], |y, x| 30.0 - (y - 350.0).hypot(x - 520.0)), 150.0)),
        ("deep shade", row(blank(), 150.0).paint([0.0; 3], |y, x| ((520.0 - x + 0.2 * y) / 60.0).clamp(0.0, 0.65))),
        (
            "mixed sizes",
            written(
                blank(),
                &[(150., 40., 110.), (160., 122., 52.), (150., 190., 100.), (185., 290., 56.), (140., 340., 130.)],
            ),
        ),
    ] {
        assert_eq!(reading(&photo.shaded(3)), ROW, "{name}");
    }
}

#[test]
fn digits_that_touch_are_split() {
    let mut exact = 0;
    for pair in digits(&TEST.first(80)).chunks(2) {
        let beside = |shift: usize| {
            let mut both = Array2::<f32>::zeros((28, 56));
            both.slice_mut(s![.., ..28]).assign(&pair[0].pixels);
            let overlap =
                (&both.slice(s![.., shift..shift + 28]) * &pair[1].pixels).fold(0.0, |most: f32, &ink| most.max(ink));
            both.slice_mut(s![.., shift..shift + 28]).zip_mut_with(&pair[1].pixels, |both, &ink| *both = both.max(ink));
            (overlap > 0.4).then_some(Digit { pixels: both, label: None })
        };
        let both = (1..28).rev().find_map(beside).unwrap();
        let found = reading(&Photo::blank(140, 240, PAPER).write(&both, (20.0, 20.0), 90.0, PEN));
        exact += usize::from(found == [pair[0].label.unwrap(), pair[1].label.unwrap()]);
    }
    // Pairs with a narrow 1, and those that overlap far, stay whole.
    assert!(exact >= 17, "{exact} of 40");
}

#[test]
fn what_is_left_out_is_counted_and_drawn() {
    let pale = row(blank(), 60.0).write(&TEST.digit(7).unwrap(), (250.0, 200.0), 84.0, [0.72; 3]);
    let page = with_file(&pale, Page::from_picture).unwrap();
    assert_eq!((page.rows(), page.left_out()), (&[5][..], 1));
    assert!(with_file(&pale, Dataset::from_page).unwrap().to_string().contains("1 other mark left out"));

    let scratch = Scratch::new();
    let notes = |network: &Network| {
        page.show_answers(network).unwrap().save(scratch.path("page.svg")).unwrap();
        let svg = std::fs::read_to_string(scratch.path("page.svg")).unwrap();
        (svg.contains("1 mark left out"), svg.contains("5 answers that the network is unsure of"))
    };
    assert_eq!([notes(&CONVOLUTIONAL), notes(&Network::new(&[784, 10]).unwrap())], [(true, false), (true, true)]);
}

#[test]
fn small_writing_in_a_large_photo_is_found() {
    let mut paper = Photo::blank(4500, 6000, PAPER);
    let small = written(Photo::blank(60, 300, PAPER), &Vec::from_iter((0..5).map(|k| (5.0, 50.0 * k as f32, 42.0))));
    paper.0.slice_mut(s![2000..2060, 2000..2300]).assign(&small.0);
    assert_eq!(reading(&paper), ROW);
}

#[test]
fn several_digits_are_not_taken_for_one() {
    for photo in [photo::page(&TEST.first(12)), written(blank(), &[(100.0, 100.0, 200.0), (100.0, 240.0, 200.0)])] {
        assert_refused(with_file(&photo, Digit::from_picture), "from_page");
    }
}

#[test]
fn a_picture_is_prepared_for_the_data_that_the_network_learnt_from() {
    let tight = |digit: Digit| Digit { pixels: digit.pixels.slice_move(s![4..24, 4..24]), ..digit };
    let data = TRAIN.first(3000).straightened().map(tight).unwrap().resized(8, 8).unwrap();
    let (network, test) = (train(Recipe::fast().straighten(false), &data).network, TEST.first(500));
    assert_refused(network.score(&test), ".prepared_for(&network)?");
    let prepared = accuracy(&network, &test.prepared_for(&network).unwrap());
    assert!(prepared > 0.85, "{prepared} with {:?}", network.preparation);
    assert!(accuracy(&network, &test.resized(8, 8).unwrap()) < 0.7);
    assert_same(&test.prepared_for(&CONVOLUTIONAL).unwrap(), &test);
}
