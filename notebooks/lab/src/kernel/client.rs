//! The relay's side towards Jupyter: a kernel's five sockets.

use super::event::Event;
use super::message::{Message, PROTOCOL_VERSION};
use super::sockets::{Connection, Outlet, Sockets};
use crate::places::EVCXR_VERSION;
use anyhow::Result;
use serde_json::{Value, json};

pub struct Client {
    pub shell: Outlet,
    pub control: Outlet,
    pub stdin: Outlet,
    iopub: Outlet,
}

impl Client {
    pub fn listen(sockets: &Sockets, connection: &Connection) -> Result<Self> {
        sockets.echo_heartbeats(connection)?;
        Ok(Self {
            iopub: sockets.publish(connection)?,
            stdin: sockets.listen(connection, "stdin_port", Event::Input)?,
            control: sockets.listen(connection, "control_port", Event::Control)?,
            shell: sockets.listen(connection, "shell_port", Event::Shell)?,
        })
    }

    pub fn publish(&self, request: &Message, kind: &str, content: Value) {
        self.iopub.send(&request.child(kind, content));
    }

    pub fn status(&self, request: &Message, state: &str) {
        self.publish(request, "status", json!({"execution_state": state}));
    }
}

/// Known in advance, so that a notebook need not wait for the stock kernel to open.
pub fn kernel_info() -> Value {
    json!({
        "status": "ok",
        "protocol_version": PROTOCOL_VERSION,
        "implementation": "evcxr_jupyter",
        "implementation_version": EVCXR_VERSION,
        "banner": format!("evcxr {EVCXR_VERSION}, through the relay of `cargo lab`"),
        "language_info": {
            "name": "Rust",
            "version": "",
            "mimetype": "text/rust",
            "file_extension": ".rs",
            "pygments_lexer": "rust",
            "codemirror_mode": "rust",
        },
        "help_links": [{"text": "Rust's standard library", "url": "https://doc.rust-lang.org/stable/std/"}],
    })
}
