//! Tells the crate where MNIST lies, so that it can be compiled in.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // A package holds its own `data`. In a checkout that is a symlink, or a plain file where git makes none.
    let folder = if Path::new("data").is_dir() { "data" } else { "../data" };
    println!("cargo::rustc-env=MNIST_FOLDER={folder}");
}
