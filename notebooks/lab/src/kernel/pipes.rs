//! A running cell's standard streams. The `lab-cell` crate is at their other end.

use super::event::{Event, Events, Stream};
use super::marks::Parser;
use super::message::random_id;
use crate::system;
use anyhow::Result;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::process::Command;
use std::sync::Arc;

pub struct Pipes {
    token: String,
    input: Arc<PipeWriter>,
    /// The cell's ends: its input, then its output and errors.
    far_input: PipeReader,
    far_outputs: Arc<[PipeWriter; 2]>,
}

impl Pipes {
    pub fn open(events: &Events) -> Result<Self> {
        // A control character first, so that printed text hardly ever ends in what could be the token's start.
        let token = format!("\u{1e}{}", random_id());
        let read = |stream| -> Result<PipeWriter> {
            let (near, far) = io::pipe()?;
            let (parser, events) = (Parser::new(&token, stream == Stream::Stdout), events.clone());
            std::thread::spawn(move || forward(near, parser, stream, &events));
            Ok(far)
        };
        let far_outputs = Arc::new([read(Stream::Stdout)?, read(Stream::Stderr)?]);
        let (far_input, input) = io::pipe()?;
        Ok(Self { token, input: Arc::new(input), far_input, far_outputs })
    }

    pub fn hand_to(&self, kernel: &mut Command) -> Result<()> {
        let [output, errors] = &*self.far_outputs;
        let pipes = [system::inheritable(&self.far_input)?, system::inheritable(output)?, system::inheritable(errors)?];
        kernel.env("MNIST_LAB_PIPES", pipes.join(" ")).env("MNIST_LAB_MARK", &self.token);
        Ok(())
    }

    /// Sends a `sync` mark down both outputs. When they come out, all that was printed before has passed.
    pub fn sync(&self) {
        let (mark, pipes) = (format!("{} sync\n", self.token), Arc::clone(&self.far_outputs));
        // A pipe may be full, and only the relay's own thread can empty it.
        std::thread::spawn(move || pipes.iter().try_for_each(|mut pipe| pipe.write_all(mark.as_bytes())));
    }

    pub fn type_line(&self, line: &str) {
        let (line, input) = (format!("{line}\n"), Arc::clone(&self.input));
        std::thread::spawn(move || (&*input).write_all(line.as_bytes()));
    }
}

fn forward(mut pipe: PipeReader, mut parser: Parser, stream: Stream, events: &Events) {
    let mut bytes = vec![0; 1 << 16];
    while let Ok(count @ 1..) = pipe.read(&mut bytes) {
        for piece in parser.read(&bytes[..count]) {
            let _ = events.send(Event::Printed(stream, piece));
        }
    }
}
