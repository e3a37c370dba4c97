//! `cargo lab kernel`: a relay between Jupyter and the stock evcxr_jupyter. Begin with `relay.rs`, then `notebook.rs`.

mod client;
mod edits;
mod evcxr;
mod event;
mod execution;
mod failure;
mod marks;
mod message;
mod notebook;
mod outputs;
mod pipes;
mod pool;
mod relay;
mod rewrite;
mod sockets;
mod syntax;
mod variables;

use crate::places::Places;
use anyhow::Result;
use client::kernel_info;
use message::Message;
use notebook::Notebook;
use relay::Relay;
use serde_json::{Value, json};
use std::path::Path;

/// Serves requests, one at a time, until the kernel is shut down.
pub fn run(places: Places, connection_file: &Path) -> Result<std::convert::Infallible> {
    let mut notebook = Notebook::new(places.core());
    let mut relay = Relay::start(places, connection_file)?;
    loop {
        let request = relay.next_request();
        relay.client.status(&request, "busy");
        let reply = match request.kind() {
            "execute_request" => Some(notebook.execute(&mut relay, &request)),
            _ => answer(&mut relay, &request),
        };
        if let Some(reply) = reply {
            relay.client.shell.send(&request.reply(reply));
        }
        relay.client.status(&request, "idle");
        notebook.catch_up(&mut relay);
    }
}

/// The reply to a request that runs no code, if it has one.
fn answer(relay: &mut Relay, request: &Message) -> Option<Value> {
    let cursor = &request.content["cursor_pos"];
    let mut forwarded_or = |nothing| relay.forward(request).unwrap_or(nothing);
    Some(match request.kind() {
        "complete_request" => forwarded_or(
            json!({"status": "ok", "matches": [], "cursor_start": cursor, "cursor_end": cursor, "metadata": {}}),
        ),
        "inspect_request" => forwarded_or(json!({"status": "ok", "found": false, "data": {}, "metadata": {}})),
        "is_complete_request" => match rewrite::Cell::new(request.text("code")) {
            Ok(_) => json!({"status": "complete"}),
            Err(_) => json!({"status": "incomplete", "indent": ""}),
        },
        "kernel_info_request" => kernel_info(),
        "comm_info_request" => json!({"status": "ok", "comms": {}}),
        "history_request" => json!({"status": "ok", "history": []}),
        "comm_open" => {
            relay.client.publish(request, "comm_close", json!({"comm_id": request.text("comm_id"), "data": {}}));
            return None;
        }
        _ => return None,
    })
}
