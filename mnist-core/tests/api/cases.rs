//! Files that invite a wrong guess. Each loads right, or asks, and the option that it names then loads it right.

use crate::formats::idx;
use crate::support::*;
use mnist_core::data::Loader;
use mnist_core::prelude::*;
use ndarray_rand::rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use std::path::PathBuf;

fn case(name: &str) -> PathBuf {
    fixture("cases").join(name)
}

fn set(name: &str, file: &str) -> Dataset {
    Dataset::loader().set(name).load(case(file)).unwrap()
}

/// Does what pasting an option's text does.
fn pasted(option: &str) -> Loader {
    let (name, value) = option.trim_end_matches(')').split_once('(').unwrap();
    let (loader, text) = (Dataset::loader(), value.trim_matches('"'));
    fn among<T: std::fmt::Debug + Copy>(values: &[T], text: &str) -> T {
        *values.iter().find(|value| text.ends_with(&format!("::{value:?}"))).unwrap()
    }
    match name {
        "set" => loader.set(text),
        "label_array" => loader.label_array(text),
        "images_in" => loader.images_in(among(&[ImagesIn::Rows, ImagesIn::Columns], text)),
        "label_column" => loader.label_column(among(&[LabelColumn::First, LabelColumn::Last, LabelColumn::None], text)),
        "label_order" => loader.label_order(among(&[LabelOrder::ById, LabelOrder::AsStored], text)),
        "labels" => loader.labels(among(&[Labels::AsStored, Labels::TenIsZero, Labels::FromOne], text)),
        "pictures" => loader.pictures(among(&[Pictures::AsTheyAre, Pictures::Handwriting], text)),
        _ => {
            let (paper, ink) = text.split_once(", ").filter(|_| name == "range").unwrap();
            loader.range(paper.parse::<f64>().unwrap(), ink.parse::<f64>().unwrap())
        }
    }
}

/// The files must ask, and every option offered must load them. Returns what each gives.
#[track_caller]
pub fn asks(paths: &[PathBuf], words: &str) -> Vec<Dataset> {
    let load = |loader: Loader| match paths {
        [images, labels] => loader.load_pair(images, labels),
        _ => loader.load(&paths[0]),
    };
    let message = load(Dataset::loader()).unwrap_err().to_string();
    assert!(message.contains(words), "{words:?} is not in: {message}");
    let options = message.split("`.").skip(1).map(|option| option.split('`').next().unwrap());
    let results: Vec<_> =
        options.map(|option| load(pasted(option)).unwrap_or_else(|error| panic!("{option}: {error}"))).collect();
    assert!(!results.is_empty(), "no option in: {message}");
    results
}

fn csv(rows: impl IntoIterator<Item = (String, Digit)>) -> String {
    let pixels =
        |digit: Digit| digit.pixels.iter().map(|pixel| (pixel * 255.0).to_string()).collect::<Vec<_>>().join(",");
    rows.into_iter().map(|(start, digit)| format!("{start}{}\n", pixels(digit))).collect()
}

fn header(start: &str) -> String {
    format!("{start}{}\n", (0..784).map(|pixel| format!("pixel{pixel}")).collect::<Vec<_>>().join(","))
}

#[test]
fn labels_belong_to_images_by_evidence() {
    for file in ["kaggle.zip", "kaggle-equal.zip", "test-equal.npz", "test-unequal.npz"] {
        let train = set("train", file);
        assert_same(&train, &TEST.first(train.len()));
        assert_eq!(set("test", file).labels(), None, "{file}");
        asks(&[case(file)], "several sets");
    }
    assert_same(&Dataset::load(case("string-labels.npz")).unwrap(), &TEST.first(5));
    assert_same(&set("train", "octave-structs.mat"), &TEST.first(8));
    assert!(set("test", "octave-structs.mat").labels().is_some_and(|labels| labels.len() == 4));
    assert_same(&set("arr_2", "unnamed.npz"), &TEST.select(&Vec::from_iter(12..24)).unwrap());
    let [named, without] = &asks(&[case("unclear.npz")], "\"b\" (3)")[..] else { panic!() };
    assert_eq!((named.labels(), without.labels()), (Some(&[7, 2, 1][..]), None));
    assert_eq!(asks(&[case("categorical.mat")], "categorical")[0].labels(), None);
}

#[test]
fn labels_in_another_file_are_matched_by_their_ids() {
    assert_same(&Dataset::load_pair(case("ids-images.npy"), case("ids-labels.csv")).unwrap(), &TEST.first(5));
    let (scratch, three) = (Scratch::new(), TEST.first(3));
    let bare = scratch.file("bare", csv(three.iter().map(|digit| (String::new(), digit))));
    for labels in ["id,label\n3,1\n1,7\n2,2\n", "3,1\n1,7\n2,2\n"] {
        assert_same(&asks(&[bare.clone(), scratch.file("labels", labels)], "out of order")[0], &three);
    }
    let ids = ["900000001,", "900000002,", "007,"].map(String::from);
    let images = scratch.file("images", header("Id,") + &csv(ids.into_iter().zip(&three)));
    let labels = scratch.file("labels", "label;id\n1;007\n5;other\n2;900000002\n7;900000001\n");
    let data = Dataset::load_pair(&images, labels).unwrap();
    assert_same(&data, &three);
    assert_eq!(
        asks(&[images, scratch.file("labels", "id,y\na,1\nb,2\nc,3")], "900000001")[0].labels(),
        Some(&[1, 2, 3][..])
    );

    ACCURATE.predict_all(&data.select(&[2, 0]).unwrap()).unwrap().save(scratch.path("out.csv")).unwrap();
    assert_eq!(std::fs::read_to_string(scratch.path("out.csv")).unwrap(), "Id,Label\n007,1\n900000001,7\n");
}

#[test]
fn a_table_of_labels_gives_its_column() {
    let paths = [case("wide-labels-images.npy"), case("wide-labels-idx2-int")];
    assert_same(&Dataset::load_pair(&paths[0], &paths[1]).unwrap(), &TEST.first(20));
    let scratch = Scratch::new();
    let images = scratch.file("images", csv(TEST.first(2).iter().map(|digit| (String::new(), digit))));
    let both = asks(&[images, scratch.file("labels", "7,40,3\n2,41,4\n")], "any column");
    assert_eq!((both[0].labels(), both[1].labels()), (Some(&[7, 2][..]), Some(&[3, 4][..])));
    for file in ["one-hot-columns.mat", "one-hot-ten-is-zero.mat"] {
        assert_same(&Dataset::load(case(file)).unwrap(), &TEST.first(12));
    }
}

#[test]
fn the_images_show_what_ten_means() {
    assert_eq!(Dataset::load(case("digit-plus-one.mat")).unwrap().labels(), TEST.first(200).labels());
    let forced = Dataset::loader().labels(Labels::AsStored).load(case("digit-plus-one.mat")).unwrap();
    assert_eq!(forced.labels().unwrap()[..3], [8, 3, 2]);
    let meanings = asks(&[case("labels-3-10-5.csv")], "a 10 and no 0");
    assert_eq!(
        meanings.iter().map(|data| data.labels().unwrap()).collect::<Vec<_>>(),
        [[3, 10, 5], [3, 0, 5], [2, 9, 4]]
    );
    // Labels that the images do not bear out.
    let arbitrary = TEST.first(100).iter().enumerate().map(|(index, digit)| (format!("{},", index % 10 + 1), digit));
    let scratch = Scratch::new();
    asks(&[scratch.file("a", csv(arbitrary))], "a 10 and no 0");
}

#[test]
fn headers_and_ends_show_the_label_column() {
    assert_eq!(Dataset::load(case("units-row.csv")).unwrap().labels(), Some(&[7, 2, 1][..]));
    assert_refused(Dataset::load(case("first-label-blank.csv")), "line 2 is missing");
    let five_or_not = TEST.first(20).map(|digit| Digit { label: Some((digit.label == Some(5)).into()), ..digit });
    assert_same(&Dataset::load(case("five-or-not-last.csv")).unwrap(), &five_or_not.unwrap());
    assert_eq!(asks(&[case("zeros-label-last.csv")], "first column or the last").len(), 2);
    let chessboard = Dataset::load(case("a1-h8.csv")).unwrap().digit(0).unwrap();
    assert_eq!(chessboard.pixels.row(2).mapv(|pixel| pixel * 16.0), array![0.0, 5.0, 8.0, 10.0, 11.0, 11.0, 7.0, 0.0]);

    let scratch = Scratch::new();
    let with = |head: &str, starts: [&str; 3]| {
        [scratch.file("a", header(head) + &csv(starts.map(String::from).into_iter().zip(&TEST.first(3))))]
    };
    assert_eq!(asks(&with("garment,", ["b,", "a,", "b,"]), "garment")[0].class_names(), ["a", "b"]);
    assert_eq!(asks(&with("y,class,", ["1,4,", "2,5,", "3,6,"]), "\"class\"")[1].labels(), Some(&[4, 5, 6][..]));
    assert_eq!(asks(&with("label,", ["7,", "2,", "l,"]), "line 4 is \"l\"")[0].class_names(), ["2", "7", "l"]);
    assert_eq!(asks(&with("label,", ["Coat,", "coat,", "bag,"]), "only in case")[0].classes(), 3);
    assert_eq!(
        Dataset::load(&with("fold,Label,age,", ["0,7,30,", "1,2,,", "0,1,9,"])[0]).unwrap().labels(),
        TEST.first(3).labels()
    );
}

#[test]
fn the_images_show_which_way_they_lie() {
    let unlabelled = |count| TEST.first(count).map(|digit| Digit { label: None, ..digit }).unwrap();
    assert_same(&Dataset::load(case("columns-784x100.npy")).unwrap(), &unlabelled(100));
    for loader in [Dataset::loader(), Dataset::loader().image_size(28, 20)] {
        let stack = loader.load(case("stack-28x20x5.npy")).unwrap();
        assert_eq!((stack.len(), stack.image_size()), (5, (28, 20)));
    }
    assert_eq!(Dataset::loader().images_in(ImagesIn::Rows).load(case("columns-784x100.npy")).unwrap().len(), 784);
    assert_refused(Dataset::loader().image_size(3, 3).load(case("stack-28x20x5.npy")), "not 3×3");

    let bytes =
        |images: ArrayView2<'_, f32>| images.iter().map(|pixel| (pixel * 255.0).round() as u8).collect::<Vec<_>>();
    for count in [1, 2, 12, 28, 49, 50, 100, 400, 784, 785] {
        let (data, rows) = (unlabelled(count), count as u32);
        let images = data.images();
        for (shape, images) in [([rows, 784], images.view()), ([784, rows], images.t())] {
            assert_same(&load(idx(&shape, &bytes(images))).unwrap_or_else(|error| panic!("{shape:?}: {error}")), &data);
        }
        assert_same(&load(idx(&[28, 28, rows], &bytes(images.t()))).unwrap(), &data);
    }
    for side in [16, 17, 28] {
        let one = unlabelled(1).resized(side, side).unwrap();
        assert_eq!(load(idx(&[side as u32; 2], &bytes(one.images().view()))).unwrap().image_size(), (side, side));
    }
    let (scratch, rng) = (Scratch::new(), &mut SmallRng::seed_from_u64(1));
    let noise = scratch.file("noise", idx(&[784, 100], &Vec::from_iter((0..78_400).map(|_| rng.random()))));
    assert_eq!(asks(&[noise], "784 images of 10×10").iter().map(Dataset::len).collect::<Vec<_>>(), [784, 100]);
}

#[test]
fn an_unusual_scale_is_asked_about() {
    assert_same(&Dataset::load(case("signed-bytes.npz")).unwrap(), &TEST.first(20));
    assert_eq!(
        asks(&[case("typo-55.csv")], "line 2 has the pixel 55")[0].images().fold(0.0, |most, &pixel| pixel.max(most)),
        55.0
    );
    for file in ["dark-train.csv", "dark-test.csv"] {
        asks(&[case(file)], "one range for all your files");
    }
    let (scratch, data) = (Scratch::new(), TRAIN.first(1000));
    let images = data.images();
    let each_pixel = (&images - images.mean_axis(Axis(0)).unwrap()) / (images.std_axis(Axis(0), 0.0) + 1e-7);
    for standardised in [each_pixel, (&images - 0.1307) / 0.3081, images * 255.0 - 128.0] {
        let stored = Dataset::from_arrays(&(standardised / 255.0), data.labels().unwrap()).unwrap();
        let path = scratch.file(
            "a",
            header("label,") + &csv(stored.iter().map(|digit| (format!("{},", digit.label.unwrap()), digit))),
        );
        let (train_part, held_back) = asks(&[path], "paper and ink")[0].split(0.8).unwrap();
        assert!(accuracy(&train(Recipe::per_sample(), &train_part).network, &held_back) > 0.75);
    }
}

#[test]
fn members_that_are_no_data_are_passed_over() {
    for file in ["readme.zip", "appledouble.zip", "date-extra.npz", "object-extra.npz", "sparse-extra.mat"] {
        let data = Dataset::load(case(file)).unwrap();
        assert_same(&data, &TEST.first(data.len().max(3)));
    }
    assert_refused(Dataset::load(case("v4.mat")), "version 4");
    assert_refused(Dataset::load(case("not-found.gz")), "download it again");
    for (text, words) in [
        ("% digits\n@RELATION d\n@data\n1,0,0,0,9", "ARFF"),
        ("7 203:84 204:185 205:9", "libsvm"),
        ("[[0, 1, 1, 0]]", "JSON"),
        ("{\n \"x\": 1}", "JSON"),
    ] {
        assert_refused(load(text), words);
    }
}

#[test]
fn classes_get_their_names_from_the_file() {
    let cells = Dataset::load(case("cell-labels.mat")).unwrap();
    assert_eq!(
        (cells.class_names().join(" "), cells.labels()),
        ("four one seven two zero".into(), Some(&[2, 3, 1, 4, 0][..]))
    );
    let listed = Dataset::load(case("class-names.npz")).unwrap();
    assert_eq!((listed.class_names()[7].as_str(), listed.labels()), ("seven", TEST.first(5).labels()));
    assert_eq!(listed.ids().unwrap(), ["11", "12", "13", "14", "15"]);
}

#[test]
#[cfg(feature = "photo")]
fn folders_of_ready_made_pictures_load_pixel_for_pixel() {
    let nested = Dataset::load(case("nested")).unwrap();
    assert_same(&nested, &TEST.select(&[3, 2, 1, 0]).unwrap());
    assert_eq!(nested.ids().unwrap(), ["0/more/3.png", "1/more/2.png", "2/1.png", "7/0.png"]);
    let redrawn = Dataset::loader().pictures(Pictures::Handwriting).load(case("nested")).unwrap();
    assert!(redrawn.labels() == nested.labels() && redrawn.images() != nested.images());
    let clothes = Dataset::load(case("clothes")).unwrap();
    assert_eq!(
        (clothes.class_names().join(" "), clothes.class_counts()),
        ("dress pullover shirt sneaker t-shirt".into(), vec![1, 2, 1, 1, 1])
    );

    let (train, test) = (set("train", "folders.zip"), set("test", "folders.zip"));
    assert_eq!(train.images(), TEST.select(&[2, 0, 17, 1]).unwrap().images());
    assert_eq!((test.class_names(), test.labels()), (train.class_names(), Some(&[2][..])));
    asks(&[case("folders.zip")], "several sets");

    let scratch = Scratch::new();
    let loose = scratch.path("");
    for (from, to) in [("7/0.png", "10.png"), ("2/1.png", "9.png")] {
        std::fs::copy(case("nested").join(from), loose.join(to)).unwrap();
    }
    let labelled = Dataset::load_pair(&loose, scratch.file("labels.csv", "file,label\n10,7\n9,2\n")).unwrap();
    assert_same(&labelled, &TEST.select(&[1, 0]).unwrap());
    std::fs::remove_file(loose.join("9.png")).unwrap();
    let drawn = photo::Photo::blank(28, 28, photo::PAPER).write(&TEST.digit(0).unwrap(), (0.0, 0.0), 28.0, photo::PEN);
    drawn.save_jpeg(&loose.join("10.png"), 1);
    assert_eq!(asks(&[loose], "ready-made")[0].image_size(), (28, 28));
}

#[test]
fn what_is_saved_loads_back_the_same() {
    let (scratch, rng) = (Scratch::new(), &mut SmallRng::seed_from_u64(13));
    let names = ["=1+1", "a, \"b\"", "7", "#", "'=x", "Ankle boot", "大", "-", "x;y", "3", "label"];
    for round in 0..150 {
        let count = *[1, 2, 3, 16, 17, 64, 70].choose(rng).unwrap();
        let (height, width) =
            *[(28, 28), (4, 4), (8, 8), (28, 20), (1, 3), (5, 3), (1, 1), (16, 1)].choose(rng).unwrap();
        let (factor, labels) = (*[1.0, 1.0, 0.06, 0.003, -2.0, 40.0, 0.0].choose(rng).unwrap(), rng.random_range(0..5));
        let mut row = 0..;
        let data = TEST.first(count).resized(height, width).unwrap().map(|digit| {
            let label =
                [None, Some(0), digit.label, digit.label.map(|label| label + 1), row.next().map(|row| row % 11)]
                    [labels];
            Digit { pixels: digit.pixels * factor, label }
        });
        let data =
            data.and_then(|data| if labels > 0 && round % 3 == 0 { data.named(&names) } else { Ok(data) }).unwrap();
        for file in ["a.csv", "a.mat"] {
            data.save(scratch.path(file)).unwrap();
            let loaded = Dataset::load(scratch.path(file)).unwrap_or_else(|error| panic!("{data:?}: {error}"));
            // Plain numbers do not say that a part had more classes.
            let known = if labels > 0 && round % 3 == 0 { data.classes() } else { loaded.classes() };
            assert_eq!(loaded.class_names(), data.class_names()[..known], "{file} {data:?}");
            assert_same(&loaded, &data);
        }
        assert!(!std::fs::read_to_string(scratch.path("a.csv")).unwrap().contains(",="));
    }
    let with_ids = Dataset::load(case("class-names.npz")).unwrap();
    with_ids.save(scratch.path("a.csv")).unwrap();
    assert_eq!(Dataset::load(scratch.path("a.csv")).unwrap().ids(), with_ids.ids());
    TEST.first(30).save(scratch.path("a.csv")).unwrap();
    assert!(std::fs::read_to_string(scratch.path("a.csv")).unwrap().starts_with("7,0,0,"));
}

#[test]
fn a_header_past_the_limit_is_refused_before_the_rest_is_read() {
    let header = idx(&[1_000_001, 28, 28], &[0; 2000]);
    // Reading on would find them cut short.
    for bytes in [gzip(&header).split_last().unwrap().1.to_vec(), header] {
        assert_refused(load(bytes), "past the limit of 1000000");
    }
    assert_refused(
        Recipe::full_batch().optimiser(Optimiser::Lbfgs).hidden(&[60_000]).network(&TEST),
        "fewer hidden nodes",
    );
}
