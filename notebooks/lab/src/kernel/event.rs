//! Everything that can happen reaches the relay through one queue.

use super::marks::Piece;
use super::message::Message;
use std::sync::mpsc::SyncSender;

/// The queue is bounded, so a cell that prints without end is slowed to the relay's pace.
pub type Events = SyncSender<Event>;

pub enum Event {
    /// From a client, on the shell socket or the control socket.
    Shell(Message),
    Control(Message),
    /// What the user typed for a cell.
    Input(Message),
    /// Interrupt, sent as a signal and not as a message.
    Signal,
    /// The program that started the relay is gone.
    Orphaned,
    /// From the stock kernel.
    Evcxr(Message),
    Printed(Stream, Piece),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    pub fn name(self) -> &'static str {
        match self {
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
        }
    }
}
