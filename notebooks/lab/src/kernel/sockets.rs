//! ZeroMQ's sockets, run on a thread of their own so that the rest of the relay is plain sequential code.

use super::event::{Event, Events};
use super::message::{Message, random_id};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::net::{IpAddr, Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use tokio::runtime::Runtime;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use zeromq::{DealerSocket, PubSocket, RepSocket, RouterSocket, Socket, SocketRecv, SocketSend, SubSocket, ZmqMessage};

const PORTS: [&str; 5] = ["shell_port", "control_port", "stdin_port", "iopub_port", "hb_port"];

/// What a connection file says: where a kernel listens, and the key that signs its messages.
pub struct Connection(Value);

pub struct Sockets {
    runtime: Runtime,
    pub events: Events,
}

/// The sending side of a socket. Dropping it closes the socket.
pub struct Outlet {
    frames: UnboundedSender<ZmqMessage>,
    key: String,
}

impl Connection {
    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"))?;
        let connection = Self(serde_json::from_str(&text).with_context(|| format!("{path:?} is no connection file"))?);
        let address = connection.text("ip");
        let is_loopback = address == "localhost" || address.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        ensure!(
            is_loopback || connection.text("transport") == "ipc",
            "the kernel listens only on this machine, not on {address:?}; use 127.0.0.1 and an SSH tunnel"
        );
        ensure!(
            !connection.text("key").is_empty() && connection.text("signature_scheme") == "hmac-sha256",
            "the kernel takes only signed messages; {path:?} needs a key and the scheme hmac-sha256"
        );
        Ok(connection)
    }

    /// Free loopback ports and a new key.
    pub fn fresh() -> Result<Self> {
        let mut fields = json!({"transport": "tcp", "ip": "127.0.0.1", "key": random_id()});
        // Each is held until all are chosen, so that they differ.
        let mut held = Vec::new();
        for name in PORTS {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            fields[name] = listener.local_addr()?.port().into();
            held.push(listener);
        }
        Ok(Self(fields))
    }

    pub fn to_json(&self) -> String {
        self.0.to_string()
    }

    pub fn is_listening(&self) -> bool {
        PORTS.iter().all(|port| TcpStream::connect(format!("{}:{}", self.text("ip"), self.0[port])).is_ok())
    }

    fn text(&self, field: &str) -> &str {
        self.0[field].as_str().unwrap_or_default()
    }

    fn endpoint(&self, port: &str) -> String {
        match self.text("transport") {
            "ipc" => format!("ipc://{}-{}", self.text("ip"), self.0[port]),
            _ => format!("tcp://{}:{}", self.text("ip"), self.0[port]),
        }
    }
}

impl Sockets {
    pub fn new(events: Events) -> Result<Self> {
        Ok(Self {
            runtime: tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?,
            events,
        })
    }

    /// Takes requests from clients, each as the event that `wrap` makes.
    pub fn listen(&self, connection: &Connection, port: &str, wrap: fn(Message) -> Event) -> Result<Outlet> {
        Ok(self.exchange(self.bind::<RouterSocket>(connection, port)?, connection, wrap))
    }

    pub fn publish(&self, connection: &Connection) -> Result<Outlet> {
        let mut socket: PubSocket = self.bind(connection, "iopub_port")?;
        let (outlet, mut outgoing) = Outlet::new(connection);
        self.runtime.spawn(async move {
            while let Some(frames) = outgoing.recv().await {
                let _ = socket.send(frames).await;
            }
        });
        Ok(outlet)
    }

    pub fn echo_heartbeats(&self, connection: &Connection) -> Result<()> {
        let mut socket: RepSocket = self.bind(connection, "hb_port")?;
        self.runtime.spawn(async move {
            loop {
                if let Ok(beat) = socket.recv().await {
                    let _ = socket.send(beat).await;
                }
            }
        });
        Ok(())
    }

    /// Sends requests to the stock kernel.
    pub fn connect(&self, connection: &Connection, port: &str) -> Result<Outlet> {
        let mut socket = DealerSocket::new();
        self.runtime.block_on(socket.connect(&connection.endpoint(port)))?;
        Ok(self.exchange(socket, connection, Event::Evcxr))
    }

    /// Hears what the stock kernel publishes, for as long as the outlet lives.
    pub fn subscribe(&self, connection: &Connection) -> Result<Outlet> {
        let mut socket = SubSocket::new();
        self.runtime.block_on(socket.connect(&connection.endpoint("iopub_port")))?;
        self.runtime.block_on(socket.subscribe(""))?;
        let (outlet, mut outgoing) = Outlet::new(connection);
        let deliver = self.delivery(connection, Event::Evcxr);
        self.runtime.spawn(async move {
            loop {
                tokio::select! {
                    Ok(frames) = socket.recv() => deliver(frames),
                    _ = outgoing.recv() => break,
                }
            }
        });
        Ok(outlet)
    }

    fn bind<S: Socket>(&self, connection: &Connection, port: &str) -> Result<S> {
        let (mut socket, endpoint) = (S::new(), connection.endpoint(port));
        self.runtime.block_on(socket.bind(&endpoint)).with_context(|| format!("cannot listen on {endpoint}"))?;
        Ok(socket)
    }

    fn exchange<S>(&self, mut socket: S, connection: &Connection, wrap: fn(Message) -> Event) -> Outlet
    where
        S: SocketRecv + SocketSend + Send + 'static,
    {
        let (outlet, mut outgoing) = Outlet::new(connection);
        let deliver = self.delivery(connection, wrap);
        self.runtime.spawn(async move {
            loop {
                tokio::select! {
                    Ok(frames) = socket.recv() => deliver(frames),
                    frames = outgoing.recv() => match frames {
                        // A client that has left needs no reply.
                        Some(frames) => drop(socket.send(frames).await),
                        None => break,
                    },
                }
            }
        });
        outlet
    }

    fn delivery(&self, connection: &Connection, wrap: fn(Message) -> Event) -> impl Fn(ZmqMessage) + use<> {
        let (key, events) = (connection.text("key").to_owned(), self.events.clone());
        move |frames| match Message::verified(&frames, &key) {
            Ok(message) => drop(events.send(wrap(message))),
            Err(error) => eprintln!("cargo lab: ignored, because {error}"),
        }
    }
}

impl Outlet {
    fn new(connection: &Connection) -> (Self, UnboundedReceiver<ZmqMessage>) {
        let (frames, outgoing) = unbounded_channel();
        (Self { frames, key: connection.text("key").into() }, outgoing)
    }

    pub fn send(&self, message: &Message) {
        let _ = self.frames.send(message.signed(&self.key));
    }
}
