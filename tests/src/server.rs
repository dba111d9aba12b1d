//! An HTTP server on loopback that answers as it is told, down to the bytes and their timing.

use serde_json::Value;
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

#[derive(Clone)]
pub struct Received {
    pub method: String,
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: String,
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Clean,
    /// The connection closes inside the body.
    Dropped,
    /// Nothing more is sent until the client leaves.
    Stalled,
    /// The connection closes before the head.
    Silent,
}

#[derive(Clone)]
pub struct Answer {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// The time before the head is sent.
    pub delay: Duration,
    /// Let go once the delay is over, so that a handler can count the requests that it is serving.
    pub seat: Option<Arc<()>>,
    pub piece_size: usize,
    pub pause: Duration,
    pub ending: Ending,
}

impl Answer {
    pub fn new(status: u16, body: impl ToString) -> Self {
        let body = body.to_string().into_bytes();
        Self {
            status,
            headers: Vec::new(),
            body,
            delay: Duration::ZERO,
            seat: None,
            piece_size: usize::MAX,
            pause: Duration::ZERO,
            ending: Ending::Clean,
        }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn in_pieces(self, piece_size: usize) -> Self {
        Self { piece_size, ..self }
    }

    pub fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }
}

type Handler = dyn Fn(Received) -> Answer + Send + Sync;

pub struct Server {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
    abandoned: Arc<AtomicUsize>,
    listener: tokio::task::JoinHandle<()>,
}

impl Server {
    /// Gives the answers in turn, repeats the last, and keeps the requests.
    pub async fn replying(answers: impl IntoIterator<Item = Answer>) -> Self {
        let answers = Vec::from_iter(answers);
        Self::keeping(move |_, earlier| answers[earlier.min(answers.len() - 1)].clone()).await
    }

    /// Keeps the requests, and tells the handler how many came before.
    pub async fn keeping(
        handler: impl Fn(&Received, usize) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let received = Arc::new(Mutex::new(Vec::new()));
        let log = received.clone();
        let mut server = Self::new(move |request| {
            let mut log = log.lock().unwrap();
            let answer = handler(&request, log.len());
            log.push(request);
            answer
        })
        .await;
        server.received = received;
        server
    }

    pub async fn new(handler: impl Fn(Received) -> Answer + Send + Sync + 'static) -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        let (handler, abandoned): (Arc<Handler>, _) =
            (Arc::new(handler), Arc::new(AtomicUsize::new(0)));
        let count = abandoned.clone();
        let listener = tokio::spawn(async move {
            while let Ok((connection, _)) = socket.accept().await {
                tokio::spawn(serve(connection, handler.clone(), count.clone()));
            }
        });
        Self {
            url,
            received: Arc::default(),
            abandoned,
            listener,
        }
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    /// How many stalled answers the client has hung up on.
    pub fn abandoned(&self) -> usize {
        self.abandoned.load(Ordering::SeqCst)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.listener.abort();
    }
}

async fn serve(
    connection: TcpStream,
    handler: Arc<Handler>,
    abandoned: Arc<AtomicUsize>,
) -> Option<()> {
    connection.set_nodelay(true).ok()?;
    let mut connection = BufReader::new(connection);
    loop {
        let mut answer = handler(read_request(&mut connection).await?);
        if !answer.delay.is_zero() {
            tokio::time::sleep(answer.delay).await;
        }
        drop(answer.seat.take());
        if answer.ending == Ending::Silent {
            return None;
        }
        let headers: String = answer
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let head = format!(
            "HTTP/1.1 {} Test\r\ntransfer-encoding: chunked\r\n{headers}\r\n",
            answer.status
        );
        connection.write_all(head.as_bytes()).await.ok()?;
        for piece in answer.body.chunks(answer.piece_size) {
            if !answer.pause.is_zero() {
                tokio::time::sleep(answer.pause).await;
            }
            connection
                .write_all(&[format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat())
                .await
                .ok()?;
        }
        match answer.ending {
            Ending::Clean => connection.write_all(b"0\r\n\r\n").await.ok()?,
            Ending::Dropped | Ending::Silent => return None,
            Ending::Stalled => {
                _ = connection.read(&mut [0]).await;
                abandoned.fetch_add(1, Ordering::SeqCst);
                return None;
            }
        }
    }
}

async fn read_request(connection: &mut BufReader<TcpStream>) -> Option<Received> {
    let mut lines = (&mut *connection).lines();
    let first = lines.next_line().await.ok()??;
    let mut words = first.split(' ').map(str::to_owned);
    let (method, path) = (words.next()?, words.next()?);
    let mut headers = HashMap::new();
    while let Some((name, value)) = lines.next_line().await.ok()??.split_once(": ") {
        headers.insert(name.to_lowercase(), value.to_owned());
    }
    let mut body = vec![
        0;
        headers
            .get("content-length")
            .map_or(0, |len| len.parse().unwrap())
    ];
    connection.read_exact(&mut body).await.ok()?;
    Some(Received {
        method,
        path,
        headers,
        body: String::from_utf8(body).unwrap(),
    })
}
