//! Jupyter's messages, and their signed form on the wire.

use anyhow::{Context, Result, bail, ensure};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use std::sync::LazyLock;
use std::time::SystemTime;
use zeromq::ZmqMessage;

pub const PROTOCOL_VERSION: &str = "5.3";
const DELIMITER: &[u8] = b"<IDS|MSG>";

#[derive(Clone, Debug, Default)]
pub struct Message {
    /// The way back to the client that sent a request.
    route: Vec<Vec<u8>>,
    header: Value,
    parent: Value,
    pub content: Value,
}

/// 122 random bits, as text.
pub fn random_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

impl Message {
    pub fn new(kind: &str, content: Value) -> Self {
        static SESSION: LazyLock<String> = LazyLock::new(random_id);
        let header = json!({
            "msg_id": random_id(),
            "msg_type": kind,
            "session": *SESSION,
            "username": "kernel",
            "date": humantime::format_rfc3339_micros(SystemTime::now()).to_string(),
            "version": PROTOCOL_VERSION,
        });
        Self { route: Vec::new(), header, parent: json!({}), content }
    }

    /// A message that this one caused, for every client.
    pub fn child(&self, kind: &str, content: Value) -> Self {
        Self { parent: self.header.clone(), ..Self::new(kind, content) }
    }

    /// A message that this one caused, for its sender alone.
    pub fn answer(&self, kind: &str, content: Value) -> Self {
        Self { route: self.route.clone(), ..self.child(kind, content) }
    }

    pub fn reply(&self, content: Value) -> Self {
        self.answer(&self.kind().replace("_request", "_reply"), content)
    }

    pub fn kind(&self) -> &str {
        self.header["msg_type"].as_str().unwrap_or_default()
    }

    pub fn is_child_of(&self, request: &Self) -> bool {
        self.parent["msg_id"] == request.header["msg_id"]
    }

    /// A text field of the content; empty if there is none.
    pub fn text(&self, field: &str) -> &str {
        self.content[field].as_str().unwrap_or_default()
    }

    pub fn signed(&self, key: &str) -> ZmqMessage {
        let parts = [&self.header, &self.parent, &json!({}), &self.content].map(|part| part.to_string().into_bytes());
        let signature = hex::encode(digest(key, &parts).finalize().into_bytes());
        let mut frames = ZmqMessage::from(DELIMITER.to_vec());
        self.route.iter().rev().for_each(|step| frames.push_front(step.clone().into()));
        frames.push_back(signature.into());
        parts.into_iter().for_each(|part| frames.push_back(part.into()));
        frames
    }

    pub fn verified(frames: &ZmqMessage, key: &str) -> Result<Self> {
        let frames: Vec<&[u8]> = frames.iter().map(|frame| &frame[..]).collect();
        let delimiter = frames.iter().position(|&frame| frame == DELIMITER).context("a message has no delimiter")?;
        let [signature, header, parent, metadata, content, ..] = frames[delimiter + 1..] else {
            bail!("a message has too few parts");
        };
        let expected = digest(key, &[header, parent, metadata, content]);
        ensure!(expected.verify_slice(&hex::decode(signature)?).is_ok(), "a message has a wrong signature");
        Ok(Self {
            route: frames[..delimiter].iter().map(|step| step.to_vec()).collect(),
            header: serde_json::from_slice(header)?,
            parent: serde_json::from_slice(parent)?,
            content: serde_json::from_slice(content)?,
        })
    }
}

fn digest(key: &str, parts: &[impl AsRef<[u8]>]) -> Hmac<sha2::Sha256> {
    let mut digest = Hmac::new_from_slice(key.as_bytes()).expect("HMAC takes a key of any length");
    parts.iter().for_each(|part| digest.update(part.as_ref()));
    digest
}

#[test]
fn only_the_right_key_is_believed() {
    let frames = Message::new("execute_request", json!({"code": "1"})).signed("right");
    assert_eq!(Message::verified(&frames, "right").unwrap().text("code"), "1");
    assert!(Message::verified(&frames, "wrong").is_err());
    assert!(Message::verified(&ZmqMessage::from(DELIMITER.to_vec()), "right").is_err());
}
