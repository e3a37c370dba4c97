//! Answers one kind of request, on this machine only, from whoever knows its token.

use ndarray_rand::rand;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const MOST_HEADER_BYTES: usize = 8192;
/// Requests are served in turn, so a silent one must not hold up the rest.
const PATIENCE: Duration = Duration::from_millis(500);

/// Dropping it closes the port and ends the thread.
pub(super) struct Server {
    pub address: SocketAddr,
    pub token: String,
    stopped: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// Serves `GET /token`, and `POST /token` with exactly `length` bytes, which `answer` gets.
    pub fn start(length: usize, answer: impl Fn(Option<&[u8]>) -> String + Send + 'static) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let (address, token, stopped) =
            (listener.local_addr()?, format!("{:032x}", rand::random::<u128>()), Arc::new(AtomicBool::new(false)));
        let (path, stop) = (format!("/{token}"), Arc::clone(&stopped));
        let thread = std::thread::Builder::new().spawn(move || {
            for stream in listener.incoming().take_while(|_| !stop.load(SeqCst)).flatten() {
                // A broken connection is its sender's concern.
                let _ = serve(stream, &path, length, &answer);
            }
        })?;
        Ok(Self { address, token, stopped, thread: Some(thread) })
    }

    pub fn url(&self) -> String {
        format!("http://{}/{}", self.address, self.token)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, SeqCst);
        // A connection wakes the thread from waiting for one.
        if TcpStream::connect_timeout(&self.address, PATIENCE).is_ok() {
            self.thread.take().map(JoinHandle::join);
        }
    }
}

fn serve(mut stream: TcpStream, path: &str, length: usize, answer: &dyn Fn(Option<&[u8]>) -> String) -> io::Result<()> {
    let (deadline, mut bytes) = (Instant::now() + PATIENCE, Vec::new());
    let mut read_more = |bytes: &mut Vec<u8>| {
        stream.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        let mut chunk = [0; 4096];
        let count = stream.read(&mut chunk)?;
        bytes.extend(&chunk[..count]);
        if count == 0 { Err(io::Error::from(ErrorKind::UnexpectedEof)) } else { Ok(()) }
    };
    let body = loop {
        match memchr::memmem::find(&bytes, b"\r\n\r\n") {
            Some(end) => break end + 4,
            None if bytes.len() > MOST_HEADER_BYTES => return Ok(()),
            None => read_more(&mut bytes)?,
        }
    };
    let header = String::from_utf8_lossy(&bytes[..body]).to_lowercase();
    let (status, reply) = match header.splitn(3, ' ').collect::<Vec<_>>()[..] {
        ["get", asked, _] if asked == path => ("200 OK", answer(None)),
        ["post", asked, rest] if asked == path && rest.contains(&format!("\r\ncontent-length: {length}\r\n")) => {
            while bytes.len() < body + length {
                read_more(&mut bytes)?;
            }
            ("200 OK", answer(Some(&bytes[body..body + length])))
        }
        _ => ("403 Forbidden", String::new()),
    };
    stream.set_write_timeout(Some(PATIENCE))?;
    let headers = "Access-Control-Allow-Origin: *\r\nContent-Type: application/json\r\nCache-Control: no-store\r\nConnection: close";
    stream.write_all(
        format!("HTTP/1.1 {status}\r\n{headers}\r\nContent-Length: {}\r\n\r\n{reply}", reply.len()).as_bytes(),
    )
}
