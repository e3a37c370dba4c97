//! One cell's outputs: in order, in few messages, and within bounds that a browser and a notebook file can bear.

use super::event::Stream;
use super::marks::Bundle;
use super::message::random_id;
use serde_json::{Value, json};
use std::time::{Duration, Instant};

const MOST_FIGURES: usize = 200;
const MOST_FIGURE_BYTES: usize = 8 << 20;
const MOST_LINES: usize = 5000;
const MOST_TEXT_BYTES: usize = 500_000;
/// Each change between text, errors and figures makes a new box on the page.
const MOST_BOXES: usize = 500;
/// What is kept of the end of text that is left out.
const TAIL_LINES: usize = 10;
const TAIL_BYTES: usize = 4000;
/// Text waits this long for more.
const GATHER: Duration = Duration::from_millis(40);
/// More than this is not sent again just to take a progress figure away.
const MOST_REPLAYED_BYTES: usize = 1 << 20;

/// A message's type and content.
pub type Output = (&'static str, Value);

#[derive(Default)]
pub struct Outputs {
    /// Messages that are ready to go.
    outbox: Vec<Output>,
    /// What the cell shows now.
    shown: Vec<Output>,
    gathered: Vec<(Stream, String)>,
    gathering_since: Option<Instant>,
    /// The figure that shows how far a long job is. The next real figure takes its place.
    progress_id: Option<String>,
    used: Amount,
    left_out: Option<Amount>,
    tail: String,
    /// The end of what went to standard error.
    complaint: String,
}

#[derive(Default)]
struct Amount {
    figures: usize,
    figure_bytes: usize,
    lines: usize,
    text_bytes: usize,
}

impl Outputs {
    /// The messages that are due.
    pub fn take(&mut self) -> Vec<Output> {
        if self.gathering_since.is_some_and(|since| since.elapsed() >= GATHER) {
            self.flush();
        }
        std::mem::take(&mut self.outbox)
    }

    pub fn is_full(&self) -> bool {
        self.left_out.is_some()
    }

    pub fn print(&mut self, stream: Stream, mut text: &str) {
        if stream == Stream::Stderr {
            keep_end(&mut self.complaint, text);
        }
        while !self.is_full() && !text.is_empty() {
            let room = text.floor_char_boundary(MOST_TEXT_BYTES - self.used.text_bytes);
            let end = text[..room].find('\n').map_or(room, |end| end + 1);
            if end == 0 || self.used.lines >= MOST_LINES || self.shown.len() + self.gathered.len() >= MOST_BOXES {
                self.fill_up();
                break;
            }
            self.gather(stream, &text[..end]);
            self.used.count_text(&text[..end]);
            text = &text[end..];
        }
        if let Some(left_out) = &mut self.left_out {
            left_out.count_text(text);
            keep_end(&mut self.tail, text);
        }
    }

    /// A line from the relay itself, which no limit holds back.
    pub fn notice(&mut self, text: &str) {
        self.gather(Stream::Stderr, &format!("{text}\n"));
        self.flush();
    }

    /// With an `id`, the figure can be updated later.
    pub fn show(&mut self, id: &str, data: Bundle) {
        if self.used.figures >= MOST_FIGURES || self.used.figure_bytes >= MOST_FIGURE_BYTES {
            self.fill_up();
        }
        match &mut self.left_out {
            Some(left_out) => left_out.figures += 1,
            None => {
                self.used.figures += 1;
                self.used.figure_bytes += size(&data);
                self.remove_progress_before(&data);
                self.push("display_data", display(id, data));
            }
        }
    }

    pub fn update(&mut self, id: &str, data: Bundle) {
        let content = display(id, data);
        if let Some((_, shown)) = self.shown.iter_mut().find(|(_, shown)| shown["transient"]["display_id"] == id) {
            shown.clone_from(&content);
        }
        self.flush();
        self.outbox.push(("update_display_data", content));
    }

    pub fn progress(&mut self, data: Bundle) {
        match self.progress_id.clone() {
            Some(id) => self.update(&id, data),
            None if self.is_full() => {}
            None => {
                let id = random_id();
                self.push("display_data", display(&id, data));
                self.progress_id = Some(id);
            }
        }
    }

    /// The cell's last expression.
    pub fn result(&mut self, count: usize, mut data: Bundle) {
        self.finish();
        // A pad shows itself when it is made, and may be the last expression too.
        let is_shown = self.shown.last().is_some_and(|(_, last)| last["data"].as_object() == Some(&data));
        if is_shown && data.contains_key("text/html") {
            return;
        }
        if let Some(Value::String(text)) = data.get_mut("text/plain")
            && text.len() > MOST_TEXT_BYTES
        {
            *text = format!("{}… [{} bytes in all]", &text[..text.floor_char_boundary(MOST_TEXT_BYTES)], text.len());
        }
        self.remove_progress_before(&data);
        self.push("execute_result", json!({"execution_count": count, "data": data, "metadata": {}}));
    }

    pub fn error(&mut self, content: Value) {
        self.finish();
        self.push("error", content);
    }

    /// Takes back the last line of standard error, which is where the kernel prints the error of a failed `?`.
    pub fn take_complaint(&mut self) -> String {
        let line = self.complaint.lines().last().unwrap_or_default().to_owned();
        let unsent = self.gathered.iter_mut().rfind(|(stream, _)| *stream == Stream::Stderr).map(|(_, text)| text);
        for text in unsent.into_iter().chain([&mut self.tail]) {
            if let Some(rest) = text.strip_suffix(&format!("{line}\n")) {
                text.truncate(rest.len());
            }
        }
        line
    }

    /// Sends what is still held back, and says what was left out.
    pub fn finish(&mut self) {
        self.flush();
        let Some(left_out) = self.left_out.as_mut().map(std::mem::take) else { return };
        if left_out.figures + left_out.text_bytes > 0 {
            let tail = std::mem::take(&mut self.tail);
            let last_lines: Vec<_> = tail.lines().skip(tail.lines().count().saturating_sub(TAIL_LINES)).collect();
            let lines = left_out.lines.max(usize::from(left_out.text_bytes > 0));
            let ending = if tail.is_empty() { "" } else { " The last lines were:" };
            self.notice(&format!("Left out: {} figures and {lines} lines.{ending}", left_out.figures));
            last_lines.iter().for_each(|line| self.gather(Stream::Stdout, &format!("{line}\n")));
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        self.gathering_since = None;
        for (stream, text) in std::mem::take(&mut self.gathered).into_iter().filter(|(_, text)| !text.is_empty()) {
            self.outbox.push(("stream", json!({"name": stream.name(), "text": text})));
            match self.shown.last_mut() {
                Some(("stream", last)) if last["name"] == stream.name() => {
                    last["text"] = (last["text"].as_str().unwrap_or_default().to_owned() + &text).into();
                }
                _ => self.shown.extend(self.outbox.last().cloned()),
            }
        }
    }

    fn gather(&mut self, stream: Stream, text: &str) {
        self.gathering_since.get_or_insert_with(Instant::now);
        match self.gathered.last_mut() {
            Some((last, gathered)) if *last == stream => *gathered += text,
            _ => self.gathered.push((stream, text.into())),
        }
    }

    fn push(&mut self, kind: &'static str, content: Value) {
        self.flush();
        self.shown.push((kind, content.clone()));
        self.outbox.push((kind, content));
    }

    fn fill_up(&mut self) {
        if !self.is_full() {
            self.left_out = Some(Amount::default());
            self.notice(&format!(
                "A cell shows at most {MOST_FIGURES} figures and {MOST_LINES} lines, or fewer if they are large. \
                 It runs on, and the rest is left out. ■ stops it."
            ));
        }
    }

    fn remove_progress_before(&mut self, next: &Bundle) {
        if next.keys().any(|kind| kind.starts_with("image/")) {
            self.remove_progress();
        }
    }

    /// Jupyter can only clear a whole cell, so the other outputs are sent again.
    pub fn remove_progress(&mut self) {
        let Some(id) = self.progress_id.take() else { return };
        if self.used.figure_bytes + self.used.text_bytes <= MOST_REPLAYED_BYTES {
            self.flush();
            self.shown.retain(|(_, shown)| shown["transient"]["display_id"] != id);
            self.outbox.push(("clear_output", json!({"wait": false})));
            self.outbox.extend(self.shown.iter().cloned());
        }
    }
}

impl Amount {
    fn count_text(&mut self, text: &str) {
        self.lines += memchr::memchr_iter(b'\n', text.as_bytes()).count();
        self.text_bytes += text.len();
    }
}

fn display(id: &str, data: Bundle) -> Value {
    let transient = if id.is_empty() { json!({}) } else { json!({"display_id": id}) };
    json!({"data": data, "metadata": {}, "transient": transient})
}

fn size(data: &Bundle) -> usize {
    data.values().map(|content| content.as_str().map_or_else(|| content.to_string().len(), str::len)).sum()
}

fn keep_end(kept: &mut String, text: &str) {
    kept.push_str(text);
    kept.drain(..kept.ceil_char_boundary(kept.len().saturating_sub(TAIL_BYTES)));
}
