//! Binary formats and archives, and files that are not data.

use crate::support::*;
use mnist_core::prelude::*;

pub fn octave(data: &Dataset) -> String {
    let rows: String = digits(data)
        .iter()
        .map(|digit| digit.pixels.iter().map(|pixel| format!(" {pixel}")).collect::<String>() + "\r\n")
        .collect();
    let labels: String = data.labels().unwrap().iter().map(|label| format!("  {label}\n")).collect();
    let count = data.len();
    format!(
        "# Created by Octave\r\n# name: X\r\n# type: matrix\r\n# rows: {count}\r\n# columns: 784\r\n{rows}\n\n# name: m\n# type: scalar\n{count}\n\n# name: y\n# type: uint8 matrix\n# ndims: 2\n {count} 1\n{labels}"
    )
}

pub fn idx(shape: &[u32], values: &[u8]) -> Vec<u8> {
    [
        &[0, 0, 8, shape.len() as u8],
        shape.iter().flat_map(|length| length.to_be_bytes()).collect::<Vec<_>>().as_slice(),
        values,
    ]
    .concat()
}

#[test]
fn other_programs_files_load_plain_or_gzipped() {
    let six = TEST.first(6);
    let files = ["course.mat", "columns.mat", "struct.mat", "floats-one-hot.npz"]
        .map(|name| std::fs::read(fixture(name)).unwrap());
    for bytes in files.into_iter().chain([octave(&six).into_bytes()]) {
        assert_same(&load(gzip(&bytes)).unwrap(), &six);
        assert_same(&load(bytes).unwrap(), &six);
    }
    for images in ["images-fortran.npy", "idx.zip"] {
        assert_same(&Dataset::load_pair(fixture(images), fixture("labels.npy")).unwrap(), &six);
    }
    assert!(Dataset::load(fixture("course.mat")).unwrap().to_string().contains("label 10 read as 0"));
}

#[test]
fn a_file_with_several_sets_lists_them() {
    assert_refused(Dataset::load(fixture("keras.npz")), "\"x_train\" (3×28×28), \"x_test\"");
    assert_refused(Dataset::loader().set("other").load(fixture("keras.npz")), "x_test");
    assert_same(&Dataset::loader().set("Train").load(fixture("keras.npz")).unwrap(), &TEST.first(3));
    assert_same(
        &Dataset::loader().set("x_test").load(fixture("keras.npz")).unwrap(),
        &TEST.select(&[3, 4, 5]).unwrap(),
    );
}

#[test]
fn data_sets_survive_saving() {
    let scratch = Scratch::new();
    let unlabelled = Dataset::from_digits(&[Digit { label: None, ..TEST.digit(0).unwrap() }]).unwrap();
    let sizes = (5..30).step_by(4).map(|side| TEST.first(side + 1).resized(side, side).unwrap());
    for data in sizes.chain([TEST.first(1), TEST.first(33), unlabelled]) {
        for name in ["a.csv", "a.MAT"] {
            data.save(scratch.path(name)).unwrap();
            assert_same(&Dataset::load(scratch.path(name)).unwrap(), &data);
        }
    }
    assert_refused(TEST.save(scratch.path("a.xlsx")), ".csv or .mat");
}

#[test]
fn what_is_not_data_is_refused_by_name() {
    let whole = idx(&[2, 28, 28], &[7; 2 * 784]);
    let nan =
        [&b"\x93NUMPY\x01\0\x38\0{'descr':'<f4','fortran_order':False,'shape':(1,4)}     "[..], &[0xff; 16]].concat();
    for (bytes, words) in [
        (&b"\n<!DOCTYPE html><title>404</title>"[..], "HTML page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:", "Git LFS pointer"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"MATLAB 7.3 MAT-file", "'-v7'"),
        (b"\x80\x02}q", "pickle"),
        (b"", "empty"),
        (b"just some words", "no rows of numbers"),
        (&whole[..900], "truncated"),
        (&gzip(&whole)[..30], "truncated"),
        (&std::fs::read(fixture("keras.npz")).unwrap()[..500], "truncated"),
        (&[&whole[..], &[0]].concat(), "but 1569 follow"),
        (&idx(&[900_000, 28, 28], &[0; 9]), "promises 705600000"),
        (&idx(&[u32::MAX; 3], &[]), "past the limit"),
        (&idx(&[1_000_001, 2, 2], &vec![0; 4_000_004]), "past the limit of 1000000"),
        (&gzip(&gzip(&gzip(&gzip(&whole)))), "nested"),
        (&nan, "NaN"),
    ] {
        assert_refused(load(bytes), words);
    }
    assert_refused(Dataset::load("no such.csv"), "\"no such.csv\": there is no such file");
}

#[test]
fn an_archive_that_unpacks_past_the_limit_is_refused() {
    assert_refused(load(gzip(&vec![0; 1 << 24]).repeat(257)), "more than the limit of 4 GiB");
}
