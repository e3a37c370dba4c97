//! Pictures. They are made from MNIST test digits: enlarged, inverted, shaded and saved as JPEG.

use crate::support::photo::{self, PAPER, PEN, Photo};
use crate::support::*;
use mnist_core::prelude::*;

fn read(photo: &Photo) -> mnist_core::Result<Digit> {
    let scratch = Scratch::new();
    photo.save_jpeg(&scratch.path("photo"), 1);
    Digit::from_picture(scratch.path("photo"))
}

fn answer(digit: &Digit) -> Option<u8> {
    Some(ACCURATE.predict(digit).unwrap().label)
}

#[test]
fn photographed_digits_score_within_a_point_of_the_originals() {
    let (test, mut right) = (TEST.first(500), 0);
    for (index, digit) in digits(&test).iter().enumerate() {
        let photo =
            Photo::blank(150, 200, PAPER).write(digit, (5.0, (index % 60) as f32), 90.0 + (index % 50) as f32, PEN);
        right += usize::from(answer(&read(&photo.shaded(index as u64)).unwrap()) == digit.label);
    }
    assert!(right + 5 >= ACCURATE.score(&test).unwrap().right(), "{right} of 500");
}

#[test]
fn hard_conditions_do_not_change_the_answer() {
    for (index, digit) in digits(&TEST.first(5)).iter().enumerate() {
        let on = |paper: Photo, pen| paper.write(digit, (50.0, 120.0), 240.0, pen);
        let plain = || Photo::blank(360, 480, PAPER);
        for (name, photo) in [
            ("chalk", on(Photo::blank(360, 480, [0.1, 0.2, 0.15]), [0.9; 3])),
            ("red on green", on(Photo::blank(360, 480, [0.1, 0.8, 0.2]), [0.9, 0.1, 0.1])),
            ("faint", on(plain(), PAPER.map(|channel| 0.85 * channel))),
            (
                "squared",
                on(
                    plain().ruled(70.0, [0.3; 3]).paint([0.3; 3], |y, x| f32::from((x + 40.0 - 0.03 * y) % 70.0 < 2.0)),
                    PEN,
                ),
            ),
            ("shadow", on(plain(), PEN).paint([0.0; 3], |y, x| ((x + y - 400.0) / 40.0).clamp(0.0, 0.5))),
            (
                "pen's shadow",
                on(plain(), PEN).paint([0.0; 3], |y, x| (1.5 - (x - y - 70.0).abs() / 30.0).clamp(0.0, 0.35)),
            ),
            (
                "table",
                on(
                    plain()
                        .paint([0.3, 0.2, 0.1], |y, x| f32::from(y < 15.0 + 0.04 * x || !(30.0..445.0).contains(&x))),
                    PEN,
                ),
            ),
            ("specks", on(plain().paint(PEN, |y, x| 3.0 - (y % 170.0 - 12.0).hypot(x % 400.0 - 40.0)), PEN)),
            ("small, in a corner", plain().write(digit, (290.0, 20.0), 50.0, PEN)),
        ] {
            let found = read(&photo.shaded(index as u64)).ok().and_then(|found| answer(&found));
            assert_eq!(found, digit.label, "{name}, digit {index}");
        }
    }
}

#[test]
fn a_hair_thin_stroke_comes_out_like_mnists() {
    let ring =
        Photo::blank(900, 900, PAPER).paint(PEN, |y, x| 1.5 - (((y - 400.0).hypot((x - 500.0) * 1.5)) - 300.0).abs());
    let digit = read(&ring).unwrap();
    let inked_rows = digit.pixels.rows().into_iter().filter(|row| row.sum() > 0.1).count();
    let centre =
        |axis: usize| (digit.pixels.sum_axis(Axis(axis)) * Array1::range(0.0, 28.0, 1.0)).sum() / digit.pixels.sum();
    assert_eq!((answer(&digit), inked_rows), (Some(0), 20));
    assert!((centre(0) - 14.0).abs() <= 0.51 && (centre(1) - 14.0).abs() <= 0.51);
    assert_near(digit.pixels.row(14).sum() / 2.0, 2.4, 0.25);
}

#[test]
fn every_exif_orientation_comes_out_upright() {
    let (scratch, upright) =
        (Scratch::new(), Photo::blank(160, 240, PAPER).write(&TEST.digit(0).unwrap(), (10.0, 20.0), 140.0, PEN));
    let (wanted, view) = (read(&upright).unwrap().pixels, upright.0.view());
    let flips = [s![.., ..], s![.., ..;-1], s![..;-1, ..;-1], s![..;-1, ..]];
    for orientation in 1..=8 {
        let stored = view.slice(flips[(orientation - 1) % 4]);
        Photo(if orientation > 4 { stored.t().to_owned() } else { stored.to_owned() })
            .save_jpeg(&scratch.path("a"), orientation as u8);
        assert!(
            (Digit::from_picture(scratch.path("a")).unwrap().pixels - &wanted).abs().sum() < 8.0,
            "orientation {orientation}"
        );
    }
}

#[test]
fn every_kind_of_picture_file_reads() {
    for name in [
        "seven.bmp",
        "cases/mono-200.bmp",
        "cases/16-colour.bmp",
        "cases/555.bmp",
        "seven-palette.png",
        "seven-16-bit.png",
        "seven-white-on-clear.png",
        "seven-progressive.jpg",
        "seven-cmyk.jpg",
    ] {
        assert_eq!(answer(&Digit::from_picture(fixture(name)).unwrap()), Some(7), "{name}");
    }
}

#[test]
fn what_holds_no_digit_is_refused() {
    let blank = || Photo::blank(300, 400, PAPER);
    let speck = blank().paint(PEN, |y, x| 3.0 - (y - 100.0).hypot(x - 90.0));
    for photo in [
        blank(),
        blank().shaded(1),
        blank().ruled(60.0, [0.4, 0.5, 0.8]).shaded(2),
        speck,
        blank().paint([0.0; 3], |y, x| ((x + y - 400.0) / 40.0).clamp(0.0, 0.5)).shaded(4),
        blank().paint([0.0; 3], |y, x| (y - 150.0).hypot(x - 200.0).powi(2) / 2e5),
        Photo::blank(1, 1, PEN),
        Photo::blank(1, 900, PEN),
    ] {
        assert_refused(read(&photo), "no digit found");
    }
    let (scratch, mut huge) = (Scratch::new(), std::fs::read(fixture("seven.bmp")).unwrap());
    huge[18..26].copy_from_slice(&[60_000_u32.to_le_bytes(); 2].concat());
    assert_refused(Digit::from_picture(scratch.file("huge", huge)), "60000×60000");
    assert_refused(Digit::from_picture(scratch.file("a.jpg", b"\0\0\0\x18ftypheic")), "export it as JPEG");
    blank().shaded(3).save_jpeg(&scratch.path("whole"), 1);
    assert_refused(
        Digit::from_picture(scratch.file("cut", &std::fs::read(scratch.path("whole")).unwrap()[..2000])),
        "damaged",
    );
}

#[test]
fn a_page_is_read_in_order_with_broken_strokes_joined() {
    let (scratch, test) = (Scratch::new(), TEST.first(40));
    let mut broken = digits(&test);
    broken.iter_mut().step_by(3).for_each(|digit| digit.pixels.row_mut(12).fill(0.0));
    photo::page(&Dataset::from_digits(&broken).unwrap())
        .ruled(110.0, [0.3, 0.4, 0.6])
        .save_jpeg(&scratch.path("page"), 1);
    let page = Page::from_picture(scratch.path("page")).unwrap();
    assert_eq!(page.rows(), [10; 4]);
    let answers = ACCURATE.predict_all(&page.digits).unwrap();
    assert!(answers.labels().iter().zip(test.labels().unwrap()).filter(|(answer, label)| answer != label).count() <= 1);
}

#[test]
fn a_folder_of_pictures_is_a_data_set() {
    let scratch = Scratch::new();
    for (folder, name) in [("7", "a.BMP"), ("7", "b.bmp"), ("1", "c.bmp"), ("1", ".hidden.bmp"), ("1", "notes.txt")] {
        std::fs::create_dir_all(scratch.path(folder)).unwrap();
        std::fs::copy(fixture("seven.bmp"), scratch.path(folder).join(name)).unwrap();
    }
    assert_eq!(Dataset::load(scratch.path("")).unwrap().labels(), Some(&[1, 7, 7][..]));
    assert_eq!(Dataset::load(scratch.path("7")).unwrap().labels(), None);
    std::fs::rename(scratch.path("7"), scratch.path("seven")).unwrap();
    assert_eq!(Dataset::load(scratch.path("")).unwrap().class_names(), ["1", "seven"]);
}
