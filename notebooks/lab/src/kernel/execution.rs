//! One run of one cell: what it has shown, how it ended, and whether the user has interrupted it.

use super::client::Client;
use super::event::Stream;
use super::marks::{Bundle, Piece};
use super::message::Message;
use super::outputs::Outputs;
use serde_json::json;
use std::time::{Duration, Instant};

/// A cell that is still running this long after Interrupt says so, and another press then ends it by force.
const OFFER_FORCE_AFTER: Duration = Duration::from_secs(3);
const FORCE_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Execution {
    pub request: Message,
    pub count: usize,
    pub outputs: Outputs,
    pub stage: Stage,
    pub is_open: bool,
    pub was_forced: bool,
    pub awaits_input: bool,
    /// How many of the relay's own marks have come back.
    pub syncs: usize,
    interrupted_at: Option<Instant>,
    force_is_offered: bool,
    force_is_asked: bool,
    result_is_next: bool,
}

/// As the cell's marks tell it.
#[derive(Clone, Default, PartialEq)]
pub enum Stage {
    #[default]
    Compiling,
    Running,
    Finished,
    /// By `?`.
    Failed,
    /// With this message, at this line of the compiled code.
    Panicked(String, usize),
    /// By Interrupt.
    Stopped,
}

impl Execution {
    pub fn open(request: &Message, count: usize) -> Self {
        Self { request: request.clone(), count, is_open: true, ..Self::default() }
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted_at.is_some()
    }

    pub fn interrupt(&mut self) {
        self.interrupted_at.get_or_insert_with(Instant::now);
        self.force_is_asked = self.force_is_offered;
    }

    /// True once, when only force is left.
    pub fn needs_force(&mut self) -> bool {
        let Some(waited) = self.interrupted_at.filter(|_| self.is_open && !self.was_forced).map(|at| at.elapsed())
        else {
            return false;
        };
        if waited > OFFER_FORCE_AFTER && !std::mem::replace(&mut self.force_is_offered, true) {
            self.outputs.notice("Still stopping. Press ■ again to end this cell by force, which loses every variable.");
        }
        self.was_forced = self.force_is_asked || (waited > FORCE_AFTER && self.stage == Stage::Running);
        self.was_forced
    }

    pub fn take_in(&mut self, stream: Stream, piece: Piece, client: &Client) {
        match piece {
            Piece::Text(text) => self.outputs.print(stream, &text),
            Piece::Mark { verb, word, parts } => self.obey(&verb, &word, parts),
            Piece::Input { prompt, is_password } => {
                self.outputs.flush();
                self.publish(client);
                self.awaits_input = true;
                if self.may_ask_user() {
                    let question = json!({"prompt": prompt, "password": is_password});
                    client.stdin.send(&self.request.answer("input_request", question));
                }
            }
        }
    }

    pub fn may_ask_user(&self) -> bool {
        self.request.content["allow_stdin"] == true && !self.is_interrupted()
    }

    /// Sends the outputs that are due.
    pub fn publish(&mut self, client: &Client) {
        for (kind, content) in self.outputs.take() {
            if self.request.content["silent"] != true {
                client.publish(&self.request, kind, content);
            }
        }
    }

    fn obey(&mut self, verb: &str, word: &str, parts: Bundle) {
        match verb {
            "show" if std::mem::take(&mut self.result_is_next) => self.outputs.result(self.count, parts),
            "show" => self.outputs.show(word, parts),
            "update" => self.outputs.update(word, parts),
            "progress" => self.outputs.progress(parts),
            "result" => self.result_is_next = true,
            "begin" => self.stage = Stage::Running,
            "finished" => self.stage = Stage::Finished,
            "stopped" => self.stage = Stage::Stopped,
            "failed" => self.stage = Stage::Failed,
            "panicked" => {
                let message = parts.get("text/plain").and_then(|message| message.as_str()).unwrap_or_default();
                self.stage = Stage::Panicked(message.into(), word.parse().unwrap_or(0));
            }
            "sync" => self.syncs += 1,
            _ => {}
        }
    }
}
