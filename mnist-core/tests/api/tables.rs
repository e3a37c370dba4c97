//! Text tables as people save them.

use crate::support::*;
use mnist_core::prelude::*;
use ndarray_rand::rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

fn cells(digit: &Digit) -> Vec<f32> {
    digit.pixels.iter().map(|pixel| (pixel * 255.0).round()).collect()
}

fn table(data: &Dataset, row: impl Fn(f32, Vec<f32>) -> Vec<f32>) -> String {
    let line = |digit: &Digit| {
        row(digit.label.unwrap().into(), cells(digit)).iter().map(f32::to_string).collect::<Vec<_>>().join(",") + "\n"
    };
    digits(data).iter().map(line).collect()
}

fn label_first(label: f32, pixels: Vec<f32>) -> Vec<f32> {
    [vec![label], pixels].concat()
}

#[test]
fn every_way_of_saving_gives_the_same_digits() {
    let rng = &mut SmallRng::seed_from_u64(4);
    for _ in 0..300 {
        let data = TEST.first(rng.random_range(1..12));
        let (separator, ending) = (
            *[",", ", ", ";", "\t", " ", "  "].choose(rng).unwrap(),
            *["\n", "\r\n", "\r", "\n\n"].choose(rng).unwrap(),
        );
        let (style, is_last, has_index, header) =
            (rng.random_range(0..4), rng.random_bool(0.3), rng.random_bool(0.3), rng.random_range(0..4));
        let number = |value: f32| match style {
            0 => format!("{value:e}"),
            1 => format!("\"{value}\""),
            2 if separator == ";" || separator == "\t" => format!("{value:.1}").replace('.', ","),
            _ => value.to_string(),
        };
        let line = |index: String, label: String, pixels: Vec<String>| {
            let [before, after] = if is_last { [pixels, vec![label]] } else { [vec![label], pixels] };
            [Vec::from_iter(has_index.then_some(index)), before, after].concat().join(separator) + ending
        };
        let mut text = ["", "\u{feff}", "My digits, 2nd try\n\n"].choose(rng).unwrap().to_string();
        text += &match header {
            0 => line("id".into(), "Label".into(), (0..784).map(|k| format!("pixel{k}")).collect()),
            1 => line("".into(), "class".into(), (0..784).map(|k| k.to_string()).collect()),
            _ => String::new(),
        };
        for (index, digit) in digits(&data).iter().enumerate() {
            text += &line(
                index.to_string(),
                number(digit.label.unwrap().into()),
                cells(digit).into_iter().map(number).collect(),
            );
        }
        let bytes = if rng.random_bool(0.2) { gzip(text.as_bytes()) } else { text.clone().into_bytes() };
        assert_same(&load(bytes).unwrap_or_else(|error| panic!("{error}: {text:.80?}")), &data);
    }
}

#[test]
fn labels_can_be_one_hot_absent_or_count_from_one() {
    let data = TEST.first(20);
    let one_hot = |label: f32| (0..10).map(|class| f32::from(class as f32 == label)).collect::<Vec<_>>();
    assert_same(&load(table(&data, |label, pixels| [pixels, one_hot(label)].concat())).unwrap(), &data);
    assert_same(
        &load(table(&data, |label, pixels| label_first(if label == 0.0 { 10.0 } else { label }, pixels))).unwrap(),
        &data,
    );
    assert_eq!(load(table(&data, |_, pixels| pixels)).unwrap().labels(), None);
    let numbered: String = table(&TEST.first(100), |_, pixels| pixels)
        .lines()
        .enumerate()
        .map(|(row, line)| format!("{row},{line}\n"))
        .collect();
    assert_eq!(load(numbered).unwrap().labels(), None);
    let in_order = TEST.select(&[3, 2, 1]).unwrap();
    assert_eq!(load(table(&in_order, label_first)).unwrap().labels(), Some(&[0, 1, 2][..]));

    let scratch = Scratch::new();
    let images = scratch.file("images", table(&in_order, |_, pixels| pixels));
    for labels in ["0\n1\n2\n", "label\n0\n1\n2", "0,1,2", "ImageId,Label\n1,0\n2,1\n3,2\n", "1,0,0\n0,1,0\n0,0,1"] {
        assert_same(&Dataset::load_pair(&images, scratch.file("labels", labels)).unwrap(), &in_order);
    }
    assert_refused(Dataset::load_pair(&images, scratch.file("labels", "1\n2\n")), "counts disagree");
}

#[test]
fn each_customary_range_becomes_paper_0_and_ink_1() {
    let data = TEST.first(5);
    let scaled = |paper: f32, ink: f32| {
        table(&data, |label, pixels| {
            label_first(label, pixels.iter().map(|pixel| paper + pixel / 255.0 * (ink - paper)).collect())
        })
    };
    for (paper, ink) in [(0.0, 16.0), (0.0, 1.0), (-1.0, 1.0)] {
        assert_same(&load(scaled(paper, ink)).unwrap(), &data);
    }
    let extremes = |text: String| {
        load(text)
            .unwrap()
            .digit(0)
            .unwrap()
            .pixels
            .fold((1.0, 0.0), |(least, most), &pixel| (pixel.min(least), pixel.max(most)))
    };
    assert_eq!(extremes(scaled(-0.125, 1.125)), (-0.125, 1.125));
    assert_eq!(extremes(scaled(0.0, 127.5)), (0.0, 0.5));
    assert_refused(load(scaled(-0.42, 2.82)), ".range(-0.42");
    assert_same(
        &Dataset::loader().range(-0.42, 2.82).load(Scratch::new().file("a", scaled(-0.42, 2.82))).unwrap(),
        &data,
    );
}

#[test]
fn a_bad_row_is_named_and_never_dropped() {
    let good = table(&TEST.first(3), label_first);
    let edited = |row: usize, to: &str| {
        let lines = good
            .lines()
            .enumerate()
            .map(|(index, line)| if index == row { line.replacen(",0,", to, 1) } else { line.into() });
        load(lines.collect::<Vec<_>>().join("\r\n"))
    };
    assert_refused(edited(0, ",x,"), "my digits\": line 1, column 2: \"x\"");
    assert_refused(edited(2, ",NaN,"), "line 3, column 2: \"NaN\"");
    assert_refused(edited(1, ",,"), "line 2, column 2: \"\"");
    assert_refused(edited(1, ","), "line 2 has 784 values, but the table has 785");
    assert_refused(edited(1, ",4294967296,"), "line 2 has the pixel 4294967");
    assert_refused(edited(1, ".5,0,"), "label in line 2 is 2.5");
    assert_refused(load(table(&TEST.first(2000), label_first) + "1,2\n"), "line 2001 has 2 values");
}

#[test]
fn a_header_orders_the_pixels_and_sets_remarks_aside() {
    let (data, mut order) = (TEST.first(4), Vec::from_iter(0..784));
    order.sort_by_key(usize::to_string);
    let rows = table(&data, |label, pixels| label_first(label, order.iter().map(|&pixel| pixels[pixel]).collect()));
    let header: String = order.iter().map(|pixel| format!("pixel{pixel},")).collect();
    let rows = rows.lines().zip(["", "odd", "", "2nd"]).map(|(row, remark)| format!("a.png,{row},{remark}\n"));
    assert_same(&load(format!("file,label,{header}notes\n") + &rows.collect::<String>()).unwrap(), &data);
}

#[test]
fn a_lost_column_does_not_turn_labels_into_pixels() {
    let short = table(&TEST.first(4), |label, pixels| label_first(label, pixels[..783].to_vec()));
    assert_refused(load(short.replace('\n', ",\n")), "looks like labels");
    let header: String = (0..784).map(|pixel| format!(",pixel{pixel}")).collect();
    assert_refused(load(format!("label{header}\n{short}")), "line 2 has 784 values, but the table has 785");
}

#[test]
fn a_header_of_images_in_columns_names_no_pixel() {
    let scratch = Scratch::new();
    let images = scratch.file("images", "a,b,c,d,digit\n".to_owned() + &"0,0,0,0,255\n".repeat(4));
    let data = Dataset::load_pair(images, scratch.file("labels", "5,6,7,8,9")).unwrap();
    assert_eq!((data.digit(4).unwrap().pixels, data.labels()), (Array2::ones((2, 2)), Some(&[5, 6, 7, 8, 9][..])));
}

#[test]
fn what_is_ambiguous_names_its_option() {
    let scratch = Scratch::new();
    let both_ends = scratch.file("a", "1,9,9,9,2\n3,9,0,9,4\n5,0,9,0,6\n");
    assert_refused(Dataset::load(&both_ends), "label_column");
    assert_eq!(
        Dataset::loader().label_column(LabelColumn::Last).load(&both_ends).unwrap().labels(),
        Some(&[2, 4, 6][..])
    );
    let oblong = scratch.file("b", "7,0,0,200,0,0,0\n");
    assert_refused(Dataset::load(&oblong), "image_size");
    assert_eq!(
        Dataset::loader().image_size(2, 3).load(&oblong).unwrap().digit(0).unwrap().pixels[[0, 2]],
        200.0 / 255.0
    );
}

#[test]
fn sideways_and_inverted_digits_are_noticed() {
    let data = TEST.first(200);
    assert_eq!(data.advice(), None);
    assert!(
        data.transposed().to_string().contains(".transposed()") && data.inverted().to_string().contains(".inverted()")
    );
    assert_same(&data.transposed().inverted().transposed().inverted(), &data);
    let oblong = data.resized(9, 14).unwrap();
    assert_eq!(oblong.transposed().digit(3).unwrap().pixels, oblong.digit(3).unwrap().pixels.t());
}

/// It is read, parsed and joined in parts, on all cores.
#[test]
fn a_large_table_keeps_its_order() {
    let scratch = Scratch::new();
    TEST.save(scratch.path("test.csv")).unwrap();
    let loaded = Dataset::load(scratch.path("test.csv")).unwrap();
    assert!(loaded.labels() == TEST.labels() && loaded.images() == TEST.images());
}
