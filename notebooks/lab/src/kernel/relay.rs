//! Carries messages both ways. Whatever it is waiting for, it keeps serving Interrupt, shutdown and the cell's output.

use super::client::{Client, kernel_info};
use super::evcxr::{Evcxr, REREAD};
use super::event::{Event, Events, Stream};
use super::execution::{Execution, Stage};
use super::marks::Bundle;
use super::message::Message;
use super::sockets::{Connection, Sockets};
use crate::places::Places;
use crate::signals::Signal;
use crate::{setup, system};
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const QUEUE: usize = 64;
const REPORT_GAP: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(20);
/// The stock kernel sends a reply and its idle status together. One alone for this long means that it has crashed.
const PAIR: Duration = Duration::from_secs(10);

pub struct Relay {
    pub client: Client,
    /// The cell that is running, or the last one.
    pub execution: Execution,
    places: Arc<Places>,
    evcxr: State,
    requests: VecDeque<Message>,
    /// The requests at the front that are to be answered as aborted.
    aborted: usize,
    events: Receiver<Event>,
    sockets: Arc<Sockets>,
}

enum State {
    Absent,
    Starting(JoinHandle<Result<Evcxr>>),
    Failed(anyhow::Error),
    Listening(Box<Evcxr>),
}

/// What the stock kernel made of a request.
#[derive(Default)]
pub struct Answer {
    pub reply: Value,
    pub results: Vec<Bundle>,
    pub errors: Vec<Value>,
}

impl Relay {
    pub fn start(places: Places, connection_file: &Path) -> Result<Self> {
        let (sender, events) = mpsc::sync_channel(QUEUE);
        watch_the_system(&sender);
        let sockets = Sockets::new(sender)?;
        let client = Client::listen(&sockets, &Connection::read(connection_file)?)?;
        let mut relay = Self {
            client,
            execution: Execution::default(),
            places: Arc::new(places),
            evcxr: State::Absent,
            requests: VecDeque::new(),
            aborted: 0,
            events,
            sockets: Arc::new(sockets),
        };
        relay.start_evcxr();
        Ok(relay)
    }

    pub fn next_request(&mut self) -> Message {
        loop {
            let Some(request) = self.requests.pop_front() else {
                self.step();
                continue;
            };
            let is_aborted = self.aborted > 0 && request.kind() == "execute_request";
            self.aborted = self.aborted.saturating_sub(1);
            if !is_aborted {
                return request;
            }
            self.client.status(&request, "busy");
            self.client.shell.send(&request.reply(json!({"status": "aborted"})));
            self.client.status(&request, "idle");
        }
    }

    /// Aborts the cells that are waiting, and those of the same Run All that are still on their way.
    pub fn abort_queue(&mut self) {
        const GAP: Duration = Duration::from_millis(60);
        let mut quiet_since = Instant::now();
        while quiet_since.elapsed() < GAP {
            self.step();
            if std::mem::replace(&mut self.aborted, self.requests.len()) < self.requests.len() {
                quiet_since = Instant::now();
            }
        }
    }

    pub fn evcxr(&self) -> Option<&Evcxr> {
        if let State::Listening(evcxr) = &self.evcxr { Some(evcxr) } else { None }
    }

    /// Starts the stock kernel if it is not running. Gives up on Interrupt.
    pub fn wait_for_evcxr(&mut self) -> Result<()> {
        if matches!(self.evcxr, State::Absent | State::Failed(_)) {
            self.start_evcxr();
        }
        let mut next_report = Instant::now() + REPORT_GAP;
        while matches!(self.evcxr, State::Starting(_)) && !self.execution.is_interrupted() {
            self.step();
            if Instant::now() > next_report {
                setup::progress(&self.places).inspect(|&done| self.execution.outputs.progress(building(done)));
                next_report = Instant::now() + REPORT_GAP;
            }
        }
        self.execution.outputs.remove_progress();
        ensure!(!self.execution.is_interrupted(), "interrupted");
        match &self.evcxr {
            State::Failed(error) => bail!("{error:#}"),
            _ => Ok(()),
        }
    }

    /// The stock kernel's reply to a client's request, if it is there to give one.
    pub fn forward(&mut self, request: &Message) -> Option<Value> {
        self.wake_analyser();
        let reply = self.ask(request.kind(), request.content.clone(), &mut |_| {}).ok()?.reply;
        (reply["status"] == "ok").then_some(reply)
    }

    pub fn wake_analyser(&mut self) {
        if let State::Listening(evcxr) = &mut self.evcxr
            && evcxr.show_library()
        {
            self.command(REREAD);
        }
    }

    /// The text that one of the stock kernel's commands gives.
    pub fn command(&mut self, command: &str) -> String {
        let results = self.run(command, &mut |_| {}).unwrap_or_default().results;
        results.first().and_then(|result| result.get("text/plain")?.as_str()).unwrap_or_default().into()
    }

    /// `on_begin` is called when the code has been compiled and starts to run.
    pub fn run(&mut self, code: &str, on_begin: &mut dyn FnMut(&Evcxr)) -> Result<Answer> {
        self.ask("execute_request", json!({"code": code}), on_begin)
    }

    /// Returns when all that the cell printed has been taken in.
    pub fn drain_output(&mut self) {
        let Some(evcxr) = self.evcxr() else { return };
        evcxr.pipes.sync();
        let both = self.execution.syncs + 2;
        while self.execution.syncs < both {
            self.step();
        }
    }

    fn ask(&mut self, kind: &str, content: Value, on_begin: &mut dyn FnMut(&Evcxr)) -> Result<Answer> {
        let State::Listening(evcxr) = &mut self.evcxr else { bail!("the kernel has not started") };
        let request = Message::new(kind, content);
        evcxr.prepare(&self.places, &request)?;
        evcxr.shell.send(&request);
        let (mut answer, mut is_idle, mut half_done) = (Answer::default(), false, None);
        while answer.reply.is_null() || !is_idle {
            let was_compiling = self.execution.stage == Stage::Compiling;
            let message = self.step().filter(|message| message.is_child_of(&request));
            let evcxr = self.evcxr().context("the kernel has ended")?;
            if was_compiling && self.execution.stage == Stage::Running {
                on_begin(evcxr);
            }
            if let Some(message) = message {
                match message.kind() {
                    "status" => is_idle = message.text("execution_state") == "idle",
                    "error" => answer.errors.push(message.content),
                    "execute_result" => answer.results.extend(message.content["data"].as_object().cloned()),
                    kind if kind.ends_with("_reply") => answer.reply = message.content,
                    _ => {}
                }
            }
            if (is_idle || !answer.reply.is_null()) && half_done.get_or_insert_with(Instant::now).elapsed() > PAIR {
                self.evcxr = State::Absent;
            }
        }
        Ok(answer)
    }

    /// Deals with the next event, or with a moment's silence. Returns a message from the stock kernel, if that was it.
    fn step(&mut self) -> Option<Message> {
        let mut from_evcxr = None;
        match self.events.recv_timeout(TICK) {
            Ok(Event::Shell(request)) => self.requests.push_back(request),
            Ok(Event::Control(request)) => self.control(&request),
            Ok(Event::Input(reply)) => self.answer_input(reply.text("value")),
            Ok(Event::Signal) => self.interrupt(),
            Ok(Event::Orphaned) => self.shut_down(),
            Ok(Event::Printed(stream, piece)) => self.execution.take_in(stream, piece, &self.client),
            Ok(Event::Evcxr(message)) if message.kind() == "stream" => {
                let stream = if message.text("name") == "stdout" { Stream::Stdout } else { Stream::Stderr };
                self.execution.outputs.print(stream, message.text("text"));
            }
            Ok(Event::Evcxr(message)) => from_evcxr = Some(message),
            Err(_) => {}
        }
        self.finish_starting();
        self.look_after_cell();
        from_evcxr
    }

    fn look_after_cell(&mut self) {
        if !self.execution.may_ask_user() {
            self.answer_input("");
        }
        if let State::Listening(evcxr) = &mut self.evcxr {
            if self.execution.is_open && self.execution.outputs.is_full() {
                evcxr.signals.raise(Signal::Full);
            }
            let needs_force = self.execution.needs_force();
            if needs_force && self.execution.stage == Stage::Running {
                evcxr.kill_runtime();
            } else if needs_force || evcxr.has_ended() {
                self.evcxr = State::Absent;
            }
        }
        self.execution.publish(&self.client);
    }

    fn control(&mut self, request: &Message) {
        let reply = match request.kind() {
            "kernel_info_request" => kernel_info(),
            "interrupt_request" => {
                self.interrupt();
                json!({"status": "ok"})
            }
            "shutdown_request" => json!({"status": "ok", "restart": request.content["restart"] == true}),
            _ => return,
        };
        self.client.control.send(&request.reply(reply));
        if request.kind() == "shutdown_request" {
            self.shut_down();
        }
    }

    fn interrupt(&mut self) {
        self.aborted = self.requests.len();
        if self.execution.is_open {
            self.execution.interrupt();
            self.evcxr().inspect(|evcxr| evcxr.signals.raise(Signal::Interrupt));
        }
    }

    fn answer_input(&mut self, line: &str) {
        if std::mem::take(&mut self.execution.awaits_input) {
            self.evcxr().inspect(|evcxr| evcxr.pipes.type_line(line));
        }
    }

    fn start_evcxr(&mut self) {
        let (places, sockets) = (Arc::clone(&self.places), Arc::clone(&self.sockets));
        self.evcxr = State::Starting(std::thread::spawn(move || Evcxr::start(&places, &sockets)));
    }

    fn finish_starting(&mut self) {
        self.evcxr = match std::mem::replace(&mut self.evcxr, State::Absent) {
            State::Starting(start) if start.is_finished() => match start.join().expect("starting does not panic") {
                Ok(evcxr) => State::Listening(Box::new(evcxr)),
                Err(error) => State::Failed(error),
            },
            state => state,
        };
    }

    fn shut_down(&mut self) -> ! {
        self.evcxr = State::Absent;
        // The last reply is still on its way.
        std::thread::sleep(TICK);
        std::process::exit(0)
    }
}

fn building(done: f64) -> Bundle {
    let percent = (100.0 * done) as u32;
    let words = format!("The Rust kernel is being built, once: {percent}%. This cell runs as soon as it is ready.");
    let bar = format!("<progress max=\"100\" value=\"{percent}\"></progress> {words}");
    Bundle::from_iter([("text/html".into(), bar.into()), ("text/plain".into(), words.into())])
}

fn watch_the_system(events: &Events) {
    let (interrupts, signalled, orphaned) = (system::interrupts(), events.clone(), events.clone());
    std::thread::spawn(move || interrupts.for_each(|()| drop(signalled.send(Event::Signal))));
    std::thread::spawn(move || {
        system::wait_for_parent();
        let _ = orphaned.send(Event::Orphaned);
    });
}
