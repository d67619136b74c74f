//! A loopback server that answers each path with scripted bytes and logs what it was asked.

use std::sync::{Arc, Mutex};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};
use url::Url;

pub(crate) struct Server {
    pub(crate) url: Url,
    log: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Leaves each connection open unless the answer says `connection: close`.
    pub(crate) async fn start(answer: impl Fn(&str) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let log = Arc::new(Mutex::new(Vec::new()));
        let server = Self { url: url.parse().unwrap(), log: log.clone() };
        tokio::spawn(async move {
            let mut open = Vec::new();
            while let Ok((mut stream, _)) = listener.accept().await {
                let mut head = Vec::new();
                stream.read_buf(&mut head).await.unwrap();
                while head.starts_with(b"GET") && !head.ends_with(b"\r\n\r\n") {
                    assert_ne!(stream.read_buf(&mut head).await.unwrap(), 0);
                }
                let head = String::from_utf8_lossy(&head).into_owned();
                let answer = answer(head.split(' ').nth(1).unwrap_or_default());
                log.lock().unwrap().push(head);
                // The client hangs up on an answer that it refuses.
                let _ = stream.write_all(&answer).await;
                if !String::from_utf8_lossy(&answer).contains("connection: close") {
                    open.push(stream);
                }
            }
        });
        server
    }

    pub(crate) fn at(&self, path: &str) -> Url {
        self.url.join(path).unwrap()
    }

    /// The value of one header in each request so far.
    pub(crate) fn seen(&self, name: &str) -> Vec<Option<String>> {
        let prefix = format!("{name}: ");
        let value = |line: &str| line.strip_prefix(&prefix).map(str::to_owned);
        let log = self.log.lock().unwrap();
        log.iter().map(|head| head.lines().find_map(value)).collect()
    }
}

pub(crate) fn reply(status: u16, headers: &[&str], body: &[u8]) -> Vec<u8> {
    let headers: String = headers.iter().map(|line| format!("{line}\r\n")).collect();
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n"
    );
    [head.as_bytes(), body].concat()
}

pub(crate) fn redirect(status: u16, to: &str) -> Vec<u8> {
    reply(status, &[&format!("location: {to}")], b"")
}
