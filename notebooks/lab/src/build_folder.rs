//! A folder in which a kernel builds its cells. Each checkout has a template, and a copy for each open notebook.

use crate::files::{self, files_in};
use crate::places::Places;
use anyhow::Result;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// The stock kernel's own flag. It is fixed for both, so that the kernel finds the template's build fresh.
pub const RUSTFLAGS: &str = "-Cprefer-dynamic";
const WORKSPACE: &str = include_str!("../assets/workspace.toml");

/// How far a folder's build has come.
#[derive(Clone, Copy)]
pub enum Stage {
    /// Cells can run.
    Built,
    /// `cargo check`, with which the kernel explains some mistakes, has a build of its own too.
    Checked,
}

impl Stage {
    fn name(self) -> &'static str {
        match self {
            Self::Built => "built",
            Self::Checked => "checked",
        }
    }
}

#[derive(Clone)]
pub struct BuildFolder(pub PathBuf);

impl BuildFolder {
    /// The template in a checkout's own folder.
    pub fn template(own: &Path) -> Self {
        Self(own.join("template"))
    }

    /// Whoever changes the folder, or runs a kernel in it, locks this.
    pub fn lock_file(&self) -> Result<File> {
        files::lock_file(&self.0.with_extension("lock"))
    }

    /// The kernel's package.
    pub fn cells(&self) -> PathBuf {
        self.0.join("cells")
    }

    /// The code that the kernel compiled last.
    pub fn cell_source(&self) -> PathBuf {
        self.cells().join("src/lib.rs")
    }

    /// The standard library's source, for the kernel's analyser.
    pub fn library(&self) -> PathBuf {
        self.0.join("library")
    }

    pub fn cell_library(&self) -> PathBuf {
        self.0.join("liblab_cell.rlib")
    }

    /// Says what the folder was built from, once it has reached that stage.
    pub fn stamp_file(&self, stage: Stage) -> PathBuf {
        self.0.join(stage.name())
    }

    pub fn stamp(&self, stage: Stage) -> Option<String> {
        fs::read_to_string(self.stamp_file(stage)).ok()
    }

    /// The workspace alone. Cargo then has nothing to resolve, which makes a cell quicker.
    pub fn write_workspace(&self) -> Result<()> {
        files::write(&self.0.join("Cargo.toml"), WORKSPACE)
    }

    /// Holds mnist-core's dependencies to the checkout's versions. Cargo drops from its lock file whatever no package
    /// needs, so a package that is never built needs them all.
    pub fn pin_versions(&self, places: &Places) -> Result<()> {
        let manifest = fs::read_to_string(places.core().join("Cargo.toml"))?;
        let is_dependencies = |table: &&str| table.lines().next().is_some_and(|name| name.ends_with("dependencies]"));
        let tables = manifest.split("\n[").filter(is_dependencies).filter(|table| !table.starts_with("dev-"));
        let dependencies = String::from_iter(tables.map(|table| format!("\n[{table}")));
        let package = "[package]\nname = \"pins\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"";
        files::write(&self.0.join("Cargo.toml"), &format!("{WORKSPACE}\n{package}\n{dependencies}"))?;
        files::write(&self.0.join("lib.rs"), "")?;
        files::write(&self.0.join("Cargo.lock"), &fs::read_to_string(places.checkout.join("Cargo.lock"))?)
    }

    /// Stamps the folder, and lists its files as they are now. A later stage's files come and go while it is built.
    pub fn finish(&self, stage: Stage, stamp: &str) -> Result<()> {
        let paths = files_in(&self.0).into_iter().filter_map(|file| Some(file.strip_prefix(&self.0).ok()?.to_owned()));
        let list = String::from_iter(paths.chain([stage.name().into()]).map(|path| format!("{}\n", path.display())));
        files::write(&self.stamp_file(stage).with_extension("txt"), &list)?;
        files::write(&self.stamp_file(stage), stamp)
    }

    /// Takes those of another folder's files that this one lacks. The stamp comes last.
    pub fn fill_from(&self, other: &Self, stage: Stage, is_wanted: &dyn Fn(&Path) -> bool) -> Result<()> {
        for path in fs::read_to_string(other.stamp_file(stage).with_extension("txt"))?.lines().map(Path::new) {
            if is_wanted(path) && other.0.join(path).exists() && !self.0.join(path).exists() {
                share(&other.0.join(path), &self.0.join(path), is_never_rewritten(path))?;
            }
        }
        Ok(())
    }

    /// Each cell leaves a library behind.
    pub fn remove_cells(&self) {
        let is_cell = |file: &PathBuf| files::name(file).trim_start_matches("lib").starts_with("code_");
        let profiles = files::entries(&self.cells().join("target")).into_iter().map(|target| target.join("debug"));
        let libraries = profiles.flat_map(|profile| [files::entries(&profile.join("deps")), files::entries(&profile)]);
        libraries.flatten().filter(is_cell).for_each(|file| drop(fs::remove_file(file)));
    }

    pub fn remove(&self) {
        // The stamp goes first, so that half a folder is never trusted.
        let _ = fs::remove_file(self.stamp_file(Stage::Built));
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// rustc replaces these files whole, so folders can share them.
fn is_never_rewritten(path: &Path) -> bool {
    let is_inside = |folder| path.iter().any(|part| part == folder);
    let ending = path.extension().unwrap_or_default();
    // Of its incremental work, it writes the bitcode and ThinLTO's keys over the old ones.
    let is_kept_work = is_inside("incremental") && ending != "bc" && !files::name(path).starts_with("thin-lto");
    let is_output = is_inside("deps") || is_kept_work || files::name(path).starts_with("build_script");
    (is_output || is_inside("library") || files::name(path) == "build-script-build")
        && ending != "d"
        && ending != "lock"
}

/// Keeps the file's time, by which Cargo knows that it is fresh.
fn share(file: &Path, copy: &Path, may_link: bool) -> Result<()> {
    fs::create_dir_all(copy.parent().unwrap_or(copy))?;
    if !may_link || fs::hard_link(file, copy).is_err() {
        fs::copy(file, copy)?;
        File::options().write(true).open(copy)?.set_modified(file.metadata()?.modified()?)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Shared keys made a second notebook fail to link, once mnist-core had been edited.
    #[test]
    fn one_folders_incremental_build_leaves_the_templates_alone() {
        let scratch = tempfile::tempdir().unwrap();
        let [template, copy] = ["template", "copy"].map(|name| BuildFolder(scratch.path().join(name)));
        let names = ["incremental/s/thin-lto-past-keys.bin", "incremental/s/unit.pre-lto.bc"];
        names.iter().for_each(|name| files::write(&template.0.join(name), "old").unwrap());
        template.finish(Stage::Built, "stamp").unwrap();
        copy.fill_from(&template, Stage::Built, &|_| true).unwrap();
        for name in names {
            fs::write(copy.0.join(name), "new").unwrap();
            assert_eq!(fs::read_to_string(template.0.join(name)).unwrap(), "old");
        }
    }
}
