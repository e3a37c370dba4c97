//! Notices an edit that could change the layout of a type in a local crate, such as mnist-core.
//!
//! The stock kernel knows a variable's type by its name alone. It would read the old bytes in the new layout.

use super::syntax;
use crate::files::files_in;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Each crate's files as they were last seen.
#[derive(Default)]
pub struct Edits(BTreeMap<PathBuf, Files>);

type Files = BTreeMap<PathBuf, Source>;

#[derive(Clone, Default)]
struct Source {
    modified: Option<SystemTime>,
    text: String,
}

impl Edits {
    pub fn watch(&mut self, folder: &Path) {
        self.0.entry(folder.into()).or_insert_with(|| read_crate(folder, &Files::new()));
    }

    /// Whether a layout may have changed since the last call.
    pub fn changed_a_layout(&mut self) -> bool {
        let mut changed = false;
        for (folder, before) in &mut self.0 {
            let mut now = read_crate(folder, before);
            for path in Vec::from_iter(now.keys().chain(before.keys()).cloned()) {
                let [old, new] = [&*before, &now].map(|files| files.get(&path).map_or("", |source| &source.text));
                if old == new {
                    continue;
                }
                match path.extension().is_some_and(|ending| ending == "rs").then(|| syntax::layout_of_file(new)) {
                    // A half-typed edit cannot be built. It is judged once it is whole.
                    Some(None) => drop(now.insert(path.clone(), before.get(&path).cloned().unwrap_or_default())),
                    Some(layout) => changed |= layout != syntax::layout_of_file(old),
                    None => changed = true,
                }
            }
            *before = now;
        }
        changed
    }
}

fn read_crate(folder: &Path, known: &Files) -> Files {
    let mut paths = files_in(&folder.join("src"));
    // Editors keep their own copies under hidden names, such as Lab's `.ipynb_checkpoints`.
    let is_hidden =
        |path: &Path| path.iter().skip(folder.iter().count()).any(|part| part.to_string_lossy().starts_with('.'));
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "rs") && !is_hidden(path));
    paths.push(folder.join("Cargo.toml"));
    let read = |path: PathBuf| {
        let modified = path.metadata().and_then(|file| file.modified()).ok();
        let unchanged = known.get(&path).filter(|source| source.modified == modified).cloned();
        let source =
            unchanged.unwrap_or_else(|| Source { modified, text: fs::read_to_string(&path).unwrap_or_default() });
        (path, source)
    };
    paths.into_iter().map(read).collect()
}
