//! The relay's end inside a running cell. It is compiled once, and `kernel/rewrite.rs` adds the calls.
//!
//! While a cell runs, its standard streams are the relay's own pipes. The stock kernel would queue endless output in
//! memory, deliver it after the cell's reply, and obey any printed line that looks like one of its markers.

mod streams;

use std::fmt::{Arguments, Debug};
use std::fs::File;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use streams::Redirection;

/// After Interrupt, a cell has this long to show what it has before its loops are ended.
const GRACE: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_millis(20);

static MUST_STOP: AtomicBool = AtomicBool::new(false);
static FINISHED: AtomicBool = AtomicBool::new(false);
/// The line and the message of the cell's latest panic.
static PANIC: Mutex<Option<(u32, String)>> = Mutex::new(None);

/// A cell's first statement. The kernel would keep a plain `let` as one of the notebook's variables.
#[macro_export]
macro_rules! begin {
    () => {
        let _cell = $crate::Cell::begin();
        $crate::check();
    };
}

/// A running cell. However the cell ends, dropping this tells the relay.
///
/// Its parts are dropped by hand, since every cell would otherwise compile the code for that again.
pub struct Cell(ManuallyDrop<Option<Parts>>);

struct Parts {
    redirection: Redirection,
    /// The watcher ends when this is dropped.
    running: mpsc::Sender<()>,
    watcher: JoinHandle<()>,
}

impl Cell {
    pub fn begin() -> Self {
        let redirection = Redirection::to_relay();
        record_panics();
        MUST_STOP.store(signal("interrupt").exists(), Relaxed);
        let (running, ended) = mpsc::channel();
        let watcher = thread::spawn(move || watch_for_interrupt(&ended));
        mark(format_args!("begin"));
        Self(ManuallyDrop::new(Some(Parts { redirection, running, watcher })))
    }
}

impl Drop for Cell {
    fn drop(&mut self) {
        let Some(Parts { redirection, running, watcher }) = self.0.take() else { return };
        drop(running);
        let _ = watcher.join();
        // mnist-core holds this lock while a live figure's last frame is on its way.
        let _ = File::open(signal("drawing")).and_then(|file| file.lock());

        let was_stopped = MUST_STOP.swap(false, Relaxed);
        let panic = PANIC.lock().ok().and_then(|mut panic| panic.take());
        let returned_early = !FINISHED.load(Relaxed) && !thread::panicking();
        match panic {
            Some((line, message)) if thread::panicking() => {
                part("text/plain", &message);
                mark(format_args!("panicked {line}"));
            }
            _ if thread::panicking() && was_stopped => mark(format_args!("stopped")),
            _ if FINISHED.load(Relaxed) => mark(format_args!("finished")),
            _ => mark(format_args!("failed")),
        }
        drop(redirection);
        if returned_early {
            // So that the kernel forgets the variables that the cell did not get to store.
            println!("EVCXR_ERROR_OCCURRED");
        }
    }
}

/// Ends the cell if it has been interrupted. Unwinding keeps the variables of earlier cells.
#[inline]
pub fn check() {
    if MUST_STOP.load(Relaxed) {
        stop();
    }
}

/// Says that the next output is the cell's last expression.
pub fn result<T: ?Sized>(value: &T) -> &T {
    mark(format_args!("result"));
    value
}

/// A cell's last statement.
pub fn finish() {
    FINISHED.store(true, Relaxed);
}

/// Shows a value that has no `evcxr_display` of its own. Being for `&T`, it is tried second.
pub trait ShowAsText<T: ?Sized> {
    fn evcxr_display(&self)
    where
        T: Debug;
}

impl<T: ?Sized> ShowAsText<T> for &T {
    fn evcxr_display(&self)
    where
        T: Debug,
    {
        if std::any::type_name::<T>() != "()" {
            show_as_text(self);
        }
    }
}

fn show_as_text(value: &dyn Debug) {
    part("text/plain", &format!("{value:?}"));
    mark(format_args!("show"));
}

#[cold]
fn stop() {
    if !thread::panicking() {
        std::panic::resume_unwind(Box::new("interrupted"));
    }
}

fn watch_for_interrupt(ended: &mpsc::Receiver<()>) {
    let is_running_after = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
    while is_running_after(LOOK_EVERY) {
        if signal("interrupt").exists() && is_running_after(GRACE) {
            MUST_STOP.store(true, Relaxed);
        }
    }
}

/// Takes the place of the usual backtrace, which names only generated code.
fn record_panics() {
    let cell_thread = thread::current().id();
    std::panic::set_hook(Box::new(move |panic| {
        let message = panic.payload_as_str().unwrap_or("no message");
        let place = panic.location().filter(|place| place.file().replace('\\', "/").ends_with("cells/src/lib.rs"));
        match PANIC.lock() {
            Ok(mut latest) if thread::current().id() == cell_thread => {
                *latest = Some((place.map_or(0, |place| place.line()), message.into()));
            }
            _ => eprintln!("A thread panicked: {message}"),
        }
    }));
}

fn signal(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("MNIST_LAB_SIGNALS").unwrap_or_default()).join(name)
}

fn part(kind: &str, content: &str) {
    mark(format_args!("part {kind}"));
    let _ = io::stdout().write_all(content.as_bytes());
}

/// `kernel/marks.rs` reads these.
fn mark(words: Arguments<'_>) {
    let _ = writeln!(io::stdout(), "{} {words}", std::env::var("MNIST_LAB_MARK").unwrap_or_default());
}
