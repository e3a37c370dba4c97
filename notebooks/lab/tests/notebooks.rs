//! Runs notebooks in the real kernel. The first run sets everything up, which takes some minutes.

use std::process::{Command, Output};

fn lab() -> Command {
    Command::new(env!("CARGO_BIN_EXE_lab"))
}

fn run_cells(cells: &[&str]) -> Output {
    let cell = |source| serde_json::json!({"cell_type": "code", "metadata": {}, "execution_count": null, "outputs": [], "source": source});
    let notebook = serde_json::json!({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": Vec::from_iter(cells.iter().map(cell))});
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("我的 notebook.ipynb");
    std::fs::write(&path, notebook.to_string()).unwrap();
    lab().arg("run").arg(path).output().unwrap()
}

#[test]
fn every_notebook_runs() {
    assert!(lab().arg("run").status().unwrap().success());
}

#[test]
fn a_failing_cell_fails_the_run_and_is_named() {
    // Not captured, so that a first set-up shows its progress.
    assert!(lab().arg("setup").status().unwrap().success());
    for (cell, words) in [
        ("let x: u8 = \"text\";", "mismatched types"),
        ("// A comment first.\nassert!(fine > 1, \"too {}\", \"small\");", "too small"),
        ("\"x\".parse::<u8>()?;", "invalid digit"),
    ] {
        let output = run_cells(&["let fine: u8 = 1; eprintln!(\"a warning is no failure\");", cell]);
        let report = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && report.contains("cell 2 (code cell 2) failed") && report.contains(words),
            "{report}"
        );
    }
}

#[test]
fn a_missing_python_is_explained_before_anything_is_built() {
    let cache = tempfile::tempdir().unwrap();
    let output = lab().arg("setup").env("MNIST_LAB_CACHE", cache.path()).env("PATH", "").output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("python.org"));
}
