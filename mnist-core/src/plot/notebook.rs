//! What is printed to show something in a notebook: marks for the relay of `cargo lab`, or the stock kernel's markers.

use crate::{files, interrupt};
use base64::prelude::{BASE64_STANDARD, Engine};
use std::io::Write;

/// One thing in several forms, each with its MIME type.
pub(super) struct Content(Vec<(&'static str, String)>);

pub(crate) fn has_relay() -> bool {
    token().is_some()
}

pub(super) fn has_kernel() -> bool {
    std::env::var_os("EVCXR_IS_RUNTIME").is_some()
}

/// Shows something at once. With an `id` it can be updated later. `draw` is not called if nobody would see it.
pub(super) fn show(id: &str, description: &str, draw: &dyn Fn() -> Content) {
    let is_full = interrupt::signal_file("full").is_some_and(|file| file.exists());
    match has_kernel() {
        true if is_full => Content(Vec::new()).send("show", id),
        true => draw().send("show", id),
        false => files::say(format_args!("{description}")),
    }
}

impl Content {
    pub fn text(text: &str) -> Self {
        Self(vec![("text/plain", text.into())])
    }

    #[cfg(feature = "photo")]
    pub fn html(page: String) -> Self {
        Self(vec![("text/html", page)])
    }

    /// PNG is the only kind of picture that Jupyter shows in an untrusted notebook.
    pub fn png(png: &[u8], description: &str) -> Self {
        Self(vec![("image/png", BASE64_STANDARD.encode(png)), ("text/plain", description.into())])
    }

    /// The relay's verbs are `show`, `update` and `progress`. The stock kernel shows what came last, as the cell ends.
    pub fn send(&self, verb: &str, id: &str) {
        let printed = match token() {
            Some(token) => {
                let parts = self.0.iter().map(|(kind, content)| format!("{token} part {kind}\n{content}"));
                String::from_iter(parts) + &format!("{token} {verb} {id}\n")
            }
            None => String::from_iter(self.0.iter().map(|(kind, content)| {
                format!("EVCXR_BEGIN_CONTENT {kind}\n{}\nEVCXR_END_CONTENT\n", without_markers(content))
            })),
        };
        // One write, so that no other thread's text lands inside. A closed pipe is no reason to panic.
        let _ = std::io::stdout().write_all(printed.as_bytes());
    }
}

/// The stock kernel obeys its markers anywhere in a line, so a user's text gets an invisible joiner inside them.
pub(super) fn without_markers(text: &str) -> String {
    text.replace("EVCXR_", "EVCXR\u{2060}_")
}

fn token() -> Option<String> {
    std::env::var("MNIST_LAB_MARK").ok()
}
