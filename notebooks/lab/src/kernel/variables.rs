//! The notebook's variables, and why those that are gone went.

use super::syntax::mentions;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Variables {
    /// Each one's type.
    live: BTreeMap<String, String>,
    /// Each one's fate, as in "was moved by cell [3]".
    gone: BTreeMap<String, String>,
    /// The tokens of the types and constants that cells have defined.
    types: BTreeMap<String, String>,
}

impl Variables {
    /// Takes in what `:vars` lists. Returns the variables that are no longer there, and notes their fate.
    pub fn update(&mut self, listing: &str, fate: &str) -> Vec<String> {
        let pairs = listing.lines().filter_map(|line| line.split_once(": "));
        let now: BTreeMap<String, String> = pairs.map(|(name, kind)| (name.into(), kind.into())).collect();
        let before = std::mem::replace(&mut self.live, now);
        let lost: Vec<_> = before.into_keys().filter(|name| !self.live.contains_key(name)).collect();
        self.gone.retain(|name, _| !self.live.contains_key(name));
        self.note_fate(&lost, fate);
        lost
    }

    pub fn note_fate(&mut self, names: &[String], fate: &str) {
        let missing = names.iter().filter(|name| !self.live.contains_key(*name));
        self.gone.extend(missing.map(|name| (name.clone(), fate.into())));
    }

    pub fn fate(&self, name: &str) -> Option<&str> {
        self.gone.get(name).map(String::as_str)
    }

    pub fn exists(&self, name: &str) -> bool {
        self.live.contains_key(name)
    }

    pub fn define(&mut self, types: &[(String, String)]) {
        self.types.extend(types.iter().cloned());
    }

    /// The variables that the kernel would misread after these definitions.
    pub fn outdated_by(&self, types: &[(String, String)]) -> Vec<String> {
        let differs = |(name, tokens): &&(String, String)| self.types.get(name).is_some_and(|old| old != tokens);
        let mut changed: BTreeSet<&str> = types.iter().filter(differs).map(|(name, _)| name.as_str()).collect();
        let is_touched = |code: &str, changed: &BTreeSet<&str>| changed.iter().any(|name| mentions(code, name));
        while let Some((holder, _)) =
            self.types.iter().find(|(name, tokens)| !changed.contains(name.as_str()) && is_touched(tokens, &changed))
        {
            changed.insert(holder);
        }
        self.live.iter().filter(|(_, kind)| is_touched(kind, &changed)).map(|(name, _)| name.clone()).collect()
    }
}

#[test]
fn a_redefined_type_outdates_whatever_holds_it() {
    let define = |name: &str, tokens: &str| (name.to_owned(), tokens.to_owned());
    let mut variables = Variables::default();
    variables.define(&[define("Inner", "struct Inner(u8)"), define("Outer", "struct Outer(Inner)")]);
    variables.update("direct: Inner\nnested: Vec<Outer>\nother: InnerTube\n", "");
    assert_eq!(variables.outdated_by(&[define("Inner", "struct Inner(u64)")]), ["direct", "nested"]);
    assert!(variables.outdated_by(&[define("Inner", "struct Inner(u8)")]).is_empty());
}
