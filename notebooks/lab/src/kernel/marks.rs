//! Splits what a cell prints into text, rich outputs and news of the cell itself.
//!
//! A mark is a line that starts with the kernel's own random token, so no user's text can pose as one:
//!
//! ```text
//! TOKEN part KIND     the bytes up to the next mark are content of this MIME type
//! TOKEN VERB [WORD]   does something with the parts so far, if there are any
//! ```
//!
//! The stock kernel's markers for rich output and for input are understood too, since other crates print them.

use serde_json::{Map, Value};

/// Larger content is dropped as it comes.
const MOST_CONTENT: usize = 16 << 20;
const MOST_IN_MARK: usize = 1000;
const BEGIN_CONTENT: &str = "EVCXR_BEGIN_CONTENT ";
const END_CONTENT: &str = "\nEVCXR_END_CONTENT";
const INPUT_REQUEST: &str = "EVCXR_INPUT_REQUEST";

/// One thing in several forms, by MIME type.
pub type Bundle = Map<String, Value>;

#[derive(Debug, PartialEq)]
pub enum Piece {
    Text(String),
    Mark { verb: String, word: String, parts: Bundle },
    Input { prompt: String, is_password: bool },
}

pub struct Parser {
    token: String,
    /// The stock kernel prints this after a failed `?`. The cell's last mark follows it, and says the same.
    failure: String,
    obeys_stock_markers: bool,
    unread: Vec<u8>,
    /// The MIME type and content of the part being read.
    part: Option<(String, Vec<u8>)>,
    /// Whether the stock kernel's marker began the latest part.
    part_is_stock: bool,
    parts: Bundle,
    pieces: Vec<Piece>,
}

impl Parser {
    pub fn new(token: &str, obeys_stock_markers: bool) -> Self {
        Self {
            token: token.into(),
            failure: format!("EVCXR_ERROR_OCCURRED\n{token}"),
            obeys_stock_markers,
            unread: Vec::new(),
            part: None,
            part_is_stock: false,
            parts: Bundle::new(),
            pieces: Vec::new(),
        }
    }

    /// The pieces that these bytes complete. How the bytes are cut into calls makes no difference.
    pub fn read(&mut self, bytes: &[u8]) -> Vec<Piece> {
        let unread = [&std::mem::take(&mut self.unread), bytes].concat();
        let mut rest = &unread[..];
        while let Some((start, marker)) = self.next_marker(rest) {
            self.take_plain(&rest[..start]);
            rest = &rest[start..];
            let after = &rest[marker.len().min(rest.len())..];
            match after.iter().take(MOST_IN_MARK).position(|&byte| byte == b'\n') {
                Some(end) if marker == self.token || marker == self.failure || !self.holds_token(&after[..end]) => {
                    self.obey(&marker, &String::from_utf8_lossy(&after[..end]));
                    rest = &after[end + 1..];
                }
                None if after.len() < MOST_IN_MARK => {
                    self.unread = rest.to_vec();
                    return std::mem::take(&mut self.pieces);
                }
                _ => {
                    self.take_plain(&rest[..marker.len()]);
                    rest = after;
                }
            }
        }
        let (whole, broken_letter) = rest.split_at(rest.len() - unfinished_letter(rest));
        self.take_plain(whole);
        self.unread = broken_letter.to_vec();
        std::mem::take(&mut self.pieces)
    }

    /// The first marker, or the start of one that the bytes end in.
    fn next_marker(&self, bytes: &[u8]) -> Option<(usize, String)> {
        let stock: &[&str] = match &self.part {
            Some(_) if self.part_is_stock => &[END_CONTENT],
            None if self.obeys_stock_markers => &[BEGIN_CONTENT, INPUT_REQUEST],
            _ => &[],
        };
        let start_of = |marker: &str| {
            let mut last_places = bytes.len().saturating_sub(marker.len())..bytes.len();
            memchr::memmem::find(bytes, marker.as_bytes())
                .or_else(|| last_places.find(|&start| marker.as_bytes().starts_with(&bytes[start..])))
        };
        let markers = [self.token.as_str(), &self.failure].into_iter().chain(stock.iter().copied());
        markers.filter_map(|marker| Some((start_of(marker)?, marker.to_owned()))).min()
    }

    fn holds_token(&self, line: &[u8]) -> bool {
        memchr::memmem::find(line, self.token.as_bytes()).is_some()
    }

    fn take_plain(&mut self, bytes: &[u8]) {
        match &mut self.part {
            Some((_, content)) if content.len() > MOST_CONTENT => {}
            Some((_, content)) => content.extend(bytes),
            None if bytes.is_empty() => {}
            None => {
                self.show_stock_parts();
                self.pieces.push(Piece::Text(String::from_utf8_lossy(bytes).into()));
            }
        }
    }

    fn obey(&mut self, marker: &str, line: &str) {
        self.end_part();
        match marker {
            END_CONTENT => {}
            BEGIN_CONTENT => {
                // The stock protocol has no end to an output, but no output has one type twice.
                if self.parts.contains_key(line.trim()) {
                    self.show_stock_parts();
                }
                (self.part, self.part_is_stock) = (Some((line.trim().into(), Vec::new())), true);
            }
            INPUT_REQUEST => {
                self.show_stock_parts();
                let (kind, prompt) = line.split_once(':').unwrap_or((line, ""));
                self.pieces.push(Piece::Input { prompt: prompt.into(), is_password: kind == "_PASSWORD" });
            }
            _ => {
                self.show_stock_parts();
                match line.trim().split_once(' ').unwrap_or((line.trim(), "")) {
                    ("part", kind) => self.part = Some((kind.into(), Vec::new())),
                    (verb, word) => self.push_mark(verb, word),
                }
            }
        }
    }

    fn end_part(&mut self) {
        let Some((kind, content)) = self.part.take() else { return };
        if content.len() > MOST_CONTENT {
            let note = format!("[{kind} of more than {} MB is left out.]", MOST_CONTENT >> 20);
            self.parts.insert("text/plain".into(), note.into());
            return;
        }
        let json = Some(&content).filter(|_| kind.contains("json")).and_then(|json| serde_json::from_slice(json).ok());
        self.parts.insert(kind, json.unwrap_or_else(|| String::from_utf8_lossy(&content).into()));
    }

    fn show_stock_parts(&mut self) {
        if std::mem::take(&mut self.part_is_stock) && !self.parts.is_empty() {
            self.push_mark("show", "");
        }
    }

    fn push_mark(&mut self, verb: &str, word: &str) {
        self.pieces.push(Piece::Mark { verb: verb.into(), word: word.into(), parts: std::mem::take(&mut self.parts) });
    }
}

/// How many bytes at the end are the start of a UTF-8 letter.
fn unfinished_letter(bytes: &[u8]) -> usize {
    let is_unfinished = |tail| str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
    (1..=bytes.len().min(3)).find(|&count| is_unfinished(&bytes[bytes.len() - count..])).unwrap_or(0)
}

#[cfg(test)]
mod tests;
