//! A shorter copy of the standard library's source. The kernel's analyser reads it at every start, and most of the
//! full one is processor intrinsics, per-system code and examples, none of which decides a variable's type.

use crate::places::{self, Places, files_in};
use crate::rust_src;
use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};

const CRATES: [&str; 3] = ["core/src", "alloc/src", "std/src"];
const LEFT_OUT: [&str; 2] = ["std/src/sys", "std/src/os"];

/// The copy's folder, if there is any source to copy.
pub fn ensure(places: &Places) -> Result<Option<PathBuf>> {
    let folder = places.cache.join(format!("library-{}", places::digest(&rust_src::rustc(&["-vV"])?)));
    if !folder.join("installed").exists() {
        let Some(library) = rust_src::find(places)? else { return Ok(None) };
        for file in CRATES.iter().flat_map(|name| files_in(&library.join(name))) {
            let path = file.strip_prefix(&library)?;
            if is_wanted(path) {
                places::write(&folder.join(path), &without_examples(&fs::read_to_string(&file)?))?;
            }
        }
        places::write(&folder.join("installed"), "")?;
    }
    Ok(Some(folder))
}

fn is_wanted(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
        && !LEFT_OUT.iter().any(|folder| path.starts_with(folder))
}

/// Cuts each doc comment at its first heading. `:doc` still shows what comes before.
fn without_examples(source: &str) -> String {
    let mut cutting = false;
    let keep = |line: &&str| {
        let line = line.trim();
        let is_doc = line.starts_with("///")
            || line.starts_with("//!")
            || (line.starts_with("#[doc = ") && line.ends_with(")]"));
        cutting = is_doc && (cutting || line.get(3..).is_some_and(|text| text.starts_with(" # ")));
        !cutting
    };
    source.split_inclusive('\n').filter(keep).collect()
}

#[test]
fn only_the_examples_go() {
    let source = "/// Adds.\n/// # Examples\n#[doc = concat!(\"a\")]\n/// b\nfn add() {}\n/// Next.\n";
    assert_eq!(without_examples(source), "/// Adds.\nfn add() {}\n/// Next.\n");
}
