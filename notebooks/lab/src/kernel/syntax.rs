//! What the relay needs to know of Rust source.

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{ImplItem, Item, Local, Pat, Type};

/// Runs a parser on a thread with room for deep nesting. What proc-macro2 remembers of the source ends with it.
pub fn on_own_stack<T: Send>(parse: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, parse);
        thread.expect("a thread for the parser").join().expect("parsing does not panic")
    })
}

/// The variables that a `let` with this pattern declares.
pub fn bound_names(pattern: &Pat) -> Vec<String> {
    struct Names(Vec<String>);
    impl Visit<'_> for Names {
        fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
            self.0.push(pattern.ident.to_string());
        }
    }
    let mut names = Names(Vec::new());
    names.visit_pat(pattern);
    names.0
}

/// What must follow this `let` for the kernel to know its variables' types, or `None` if they are not all written out.
///
/// The kernel takes a written type only for a single name, so a tuple's names are declared once more.
pub fn declarations(local: &Local) -> Option<Vec<String>> {
    let Pat::Type(typed) = &local.pat else { return bound_names(&local.pat).is_empty().then(Vec::new) };
    let is_inferred = |word| mentions(&typed.ty.to_token_stream().to_string(), word);
    let declare = |(pattern, kind): (&Pat, &Type)| match pattern {
        Pat::Ident(name) if name.by_ref.is_none() => {
            let kind = kind.span().source_text().filter(|kind| !kind.contains('\n'))?;
            Some(format!("let {}: {kind} = {}; // lab_cell", name.to_token_stream(), name.ident))
        }
        _ => None,
    };
    match (&*typed.pat, &*typed.ty) {
        _ if is_inferred("_") || is_inferred("impl") => None,
        (Pat::Ident(_) | Pat::Wild(_), _) => Some(Vec::new()),
        (Pat::Tuple(names), Type::Tuple(kinds)) if local.init.is_some() => {
            names.elems.iter().zip(&kinds.elems).map(declare).collect()
        }
        _ => None,
    }
}

/// The name and tokens of an item that a variable's layout can depend on.
pub fn type_definition(item: &Item) -> Option<(String, String)> {
    let name = match item {
        Item::Struct(it) => &it.ident,
        Item::Enum(it) => &it.ident,
        Item::Union(it) => &it.ident,
        Item::Type(it) => &it.ident,
        Item::Trait(it) => &it.ident,
        Item::Const(it) => &it.ident,
        Item::Mod(it) => &it.ident,
        Item::Fn(it) if it.sig.constness.is_some() => &it.sig.ident,
        _ => return None,
    };
    Some((name.to_string(), layout_tokens(item)))
}

/// A file's tokens, less those that cannot change any layout. `None` if it is not valid Rust.
pub fn layout_of_file(source: &str) -> Option<Vec<String>> {
    let items = |file: syn::File| file.items.iter().map(layout_tokens).filter(|tokens| !tokens.is_empty()).collect();
    on_own_stack(|| syn::parse_file(source).ok().map(items))
}

/// Leaves out only what is sure to be harmless: documentation, and functions that run at run time.
fn layout_tokens(item: &Item) -> String {
    let mut item = item.clone();
    match &mut item {
        Item::Fn(function) if function.sig.constness.is_none() => return String::new(),
        Item::Impl(block) => {
            block.items.retain(|item| !matches!(item, ImplItem::Fn(function) if function.sig.constness.is_none()));
        }
        _ => {}
    }
    without_docs(item.into_token_stream())
}

fn without_docs(tokens: proc_macro2::TokenStream) -> String {
    let text_of = |token| match token {
        proc_macro2::TokenTree::Punct(sign) if sign.as_char() == '#' => None,
        proc_macro2::TokenTree::Group(group) if group.to_string().starts_with("[doc =") => None,
        proc_macro2::TokenTree::Group(group) => {
            Some(format!("{:?}({})", group.delimiter(), without_docs(group.stream())))
        }
        token => Some(token.to_string()),
    };
    tokens.into_iter().filter_map(text_of).collect::<Vec<_>>().join(" ")
}

/// Whether `name` is a whole word of the code.
pub fn mentions(code: &str, name: &str) -> bool {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == name)
}

#[test]
fn only_functions_and_comments_leave_the_layout_alone() {
    let before =
        "const N: usize = 2; const fn n() -> u8 { 1 } mod m { struct A { a: [u8; N] } } impl A { fn f() { 1 } }";
    let is_same = |from, to| layout_of_file(before) == layout_of_file(&before.replace(from, to));
    assert!(is_same("fn f() { 1 }", "fn f() { 2 } fn g() {}"));
    assert!(is_same("struct A {", "/// Docs.\nstruct A { // A comment.\n"));
    for (from, to) in [("= 2", "= 3"), ("u8 { 1", "u8 { 2"), ("struct", "#[repr(C)] struct"), ("[u8;", "[u16;")] {
        assert!(!is_same(from, to), "{to}");
    }
}
