//! A shorter copy of the standard library's source. The kernel's analyser reads it at every start, and most of the
//! full one is function bodies, examples and processor intrinsics, none of which decides a variable's type.

use crate::files::{self, files_in};
use anyhow::Result;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use std::fs;
use std::ops::Range;
use std::path::Path;

const CRATES: [&str; 3] = ["core/src", "alloc/src", "std/src"];
const LEFT_OUT: &str = "std/src/sys";
/// Others, such as `stable`, are arguments that some macros need.
const IDLE_ATTRIBUTES: [&str; 4] = ["inline", "must_use", "track_caller", "rustc_inherit_overflow_checks"];

pub fn write(library: &Path, copy: &Path) -> Result<()> {
    for file in CRATES.iter().flat_map(|name| files_in(&library.join(name))) {
        let path = file.strip_prefix(library)?;
        if is_wanted(path) {
            files::write(&copy.join(path), &outline(&without_examples(&fs::read_to_string(&file)?)))?;
        }
    }
    Ok(())
}

fn is_wanted(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
        && !path.starts_with(LEFT_OUT)
        && !path.ends_with("tests.rs")
}

/// Cuts each doc comment at its first empty line. `:doc` still shows the summary.
fn without_examples(source: &str) -> String {
    let mut cutting = false;
    let keep = |line: &&str| {
        let line = line.trim();
        let is_doc = line.starts_with("///")
            || line.starts_with("//!")
            || (line.starts_with("#[doc = ") && line.ends_with(")]"));
        cutting = is_doc && (cutting || line.len() == 3);
        !cutting
    };
    source.split_inclusive('\n').filter(keep).collect()
}

/// Empties the functions, in macros too, and drops the attributes that matter only to the compiler.
fn outline(source: &str) -> String {
    let mut cuts = Vec::new();
    find_cuts(source.parse().unwrap_or_default(), false, &mut cuts);
    let (mut outline, mut copied) = (String::new(), 0);
    for cut in cuts {
        outline += &source[copied..cut.start];
        copied = cut.end;
    }
    outline + &source[copied..]
}

/// `repeats` says whether the tokens are in a macro's `$(…)`, which needs its variables.
fn find_cuts(tokens: TokenStream, repeats: bool, cuts: &mut Vec<Range<usize>>) {
    let (mut in_signature, mut previous) = (false, None::<TokenTree>);
    for token in tokens {
        let follows = |text: &str| {
            previous.as_ref().is_some_and(|it| !matches!(it, TokenTree::Group(_)) && it.to_string() == text)
        };
        match &token {
            TokenTree::Group(body) if in_signature && body.delimiter() == Delimiter::Brace => {
                in_signature = false;
                if !(repeats && body.to_string().contains('$')) {
                    cuts.push(body.span_open().byte_range().end..body.span_close().byte_range().start);
                }
            }
            TokenTree::Group(attribute) if follows("#") && is_idle(attribute) => {
                if !(repeats && attribute.to_string().contains('$')) {
                    let range = attribute.span().byte_range();
                    cuts.push(range.start - 1..range.end);
                }
            }
            TokenTree::Group(group) => find_cuts(group.stream(), repeats || follows("$"), cuts),
            TokenTree::Punct(sign) if sign.as_char() == ';' => in_signature = false,
            _ => in_signature |= follows("fn"),
        }
        previous = Some(token);
    }
}

fn is_idle(attribute: &Group) -> bool {
    attribute.stream().into_iter().next().is_some_and(|name| IDLE_ATTRIBUTES.contains(&name.to_string().as_str()))
}

#[test]
fn only_the_summary_of_a_doc_comment_stays() {
    let source = "/// Adds.\n///\n/// # Examples\n#[doc = concat!(\"a\")]\n/// b\nfn add() {}\n/// Next.\n";
    assert_eq!(without_examples(source), "/// Adds.\nfn add() {}\n/// Next.\n");
}

#[test]
fn bodies_go_and_signatures_stay() {
    let kept = "trait T { fn a(); } impl T for fn(u8) { const B: u8 = { 1 }; } $(fn $c() { $d })*";
    let source = format!("/// Is 1.\n#[inline]#[cfg(x)] fn one() -> [u8; 1] {{ [1] }} {kept}");
    assert_eq!(outline(&source), format!("/// Is 1.\n#[cfg(x)] fn one() -> [u8; 1] {{}} {kept}"));
}
