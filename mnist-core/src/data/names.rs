//! What the name of an array, a column, a file or a folder says about it.

/// Longer spellings come first, since they are looked for inside words such as "Xtrain".
const SPLITS: [(&str, &str); 8] = [
    ("training", "train"),
    ("train", "train"),
    ("testing", "test"),
    ("test", "test"),
    ("t10k", "test"),
    ("validation", "val"),
    ("valid", "val"),
    ("val", "val"),
];
const IMAGES: [&str; 11] =
    ["x", "image", "images", "img", "imgs", "data", "feature", "features", "fea", "input", "inputs"];
const LABELS: [&str; 12] =
    ["y", "label", "labels", "lab", "labs", "lbl", "class", "target", "targets", "digit", "category", "gnd"];
const IDS: [&str; 8] = ["id", "ids", "imageid", "file", "files", "filename", "filenames", "path"];
/// Things that come one to an image, and are not its label.
const REMARKS: [&str; 14] = [
    "fold",
    "writer",
    "writers",
    "weight",
    "weights",
    "split",
    "usage",
    "note",
    "notes",
    "remark",
    "comment",
    "submission",
    "prediction",
    "predictions",
];
const ENDINGS: [&str; 10] = ["csv", "tsv", "txt", "npy", "npz", "mat", "gz", "zip", "ubyte", "int"];

/// "trainX.npy" has the words "train" and "x".
fn words(name: &str) -> Vec<String> {
    let mut name = name.to_lowercase().replace("value", " ");
    for (spelling, split) in SPLITS {
        name = name.replace(spelling, &format!(" {} ", split.to_uppercase()));
    }
    let name = name.to_lowercase();
    let parts = name.split(|letter: char| !letter.is_alphanumeric());
    let parts = parts.filter(|part| !part.starts_with("idx") && !ENDINGS.contains(part));
    parts.flat_map(runs).map(String::from).collect()
}

/// Runs of digits, and the text between them.
fn runs(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| str::from_utf8(run).expect("cut beside an ASCII digit"))
}

fn has_word(name: &str, among: &[&str]) -> bool {
    words(name).iter().any(|word| among.contains(&word.as_str()))
}

pub(crate) fn has_digit(name: &str) -> bool {
    name.contains(|letter: char| letter.is_ascii_digit())
}

/// MATLAB's users call their targets T.
pub(crate) fn means_labels(name: &str) -> bool {
    (has_word(name, &LABELS) || name == "T") && !has_word(name, &["names"]) && !means_remarks(name)
}

pub(crate) fn means_ids(name: &str) -> bool {
    has_word(name, &IDS) && !means_labels(name)
}

pub(crate) fn means_remarks(name: &str) -> bool {
    has_word(name, &REMARKS)
}

/// What pandas and R call the column that only numbers the rows.
pub(crate) fn means_index(name: &str) -> bool {
    ["", "unnamed: 0", "index", "row"].contains(&name.to_lowercase().as_str())
}

/// NumPy calls arrays that were saved without a name "arr_0" and so on.
pub(crate) fn says_nothing(name: &str) -> bool {
    name.is_empty() || has_word(name, &["arr"])
}

/// "train", "test" or "val", if the name has one of them.
pub(crate) fn split_of(name: &str) -> Option<String> {
    words(name).into_iter().rfind(|word| SPLITS.iter().any(|(_, split)| split == word))
}

/// Such as "train", "mnist_test" or "trainingSet", but not "oval".
#[cfg(feature = "photo")]
pub(crate) fn is_set_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let is_split = |part: &str| SPLITS.iter().any(|(spelling, _)| part.trim_end_matches("set") == *spelling);
    name.split(|letter: char| !letter.is_alphabetic()).any(is_split)
}

/// The name less its role, so that "x_train" and "y_train" give the same.
pub(crate) fn set_of(name: &str) -> Vec<String> {
    let is_role = |word: &String| [&IMAGES[..], &LABELS, &IDS].iter().any(|role| role.contains(&word.as_str()));
    words(name).into_iter().filter(|word| !is_role(word)).collect()
}

/// The places of the names that `wanted` picks: the very name, or else all that contain it.
pub(crate) fn matching(names: &[&str], wanted: &str) -> Vec<usize> {
    let places = |fits: &dyn Fn(&str) -> bool| Vec::from_iter((0..names.len()).filter(|&place| fits(names[place])));
    let exact = places(&|name| name == wanted);
    let is_split = |name: &str| split_of(name).is_some_and(|split| split.eq_ignore_ascii_case(wanted));
    if exact.is_empty() {
        places(&|name| name.to_lowercase().contains(&wanted.to_lowercase()) || is_split(name))
    } else {
        exact
    }
}

/// Sorts "2.png" before "10.png", and "coat" before "Dress".
pub(crate) fn natural_order(name: &str) -> (Vec<(usize, String)>, String) {
    let key = |run: &str| match has_digit(run) {
        true => (run.trim_start_matches('0').len(), run.trim_start_matches('0').into()),
        false => (usize::MAX, run.to_lowercase()),
    };
    (runs(name).map(key).collect(), name.into())
}

/// The name less its numbers, and how many it has.
pub(crate) fn pattern(name: &str) -> Vec<Option<&str>> {
    runs(name).map(|run| (!has_digit(run)).then_some(run)).collect()
}

/// A class's name, or its number if the classes have no names.
pub(crate) fn class_name(names: &[String], label: usize) -> String {
    names.get(label).cloned().unwrap_or_else(|| label.to_string())
}

/// Such as "1 class" or "3 classes".
pub(crate) fn counted(count: usize, thing: &str) -> String {
    let ending = if thing.ends_with('s') { "es" } else { "s" };
    format!("{count} {thing}{}", if count == 1 { "" } else { ending })
}

#[test]
fn images_and_labels_of_one_set_have_matching_names() {
    for (images, labels) in [
        ("t10k-images-idx3-ubyte.gz", "t10k-labels.idx1-ubyte"),
        ("Xtrain", "ytrain"),
        ("dataset.test.images", "dataset.test.labels"),
        ("X2", "y2"),
        ("fea", "gnd"),
    ] {
        assert!(set_of(images) == set_of(labels) && means_labels(labels) && !means_labels(images), "{images}");
    }
    assert!(set_of("x_test") != set_of("y_train") && set_of("X1") != set_of("y2"));
}
