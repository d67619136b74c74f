//! Requests to a relay, in HTTP/1.0 so that a body simply runs to the end of the stream.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use serde_json::Value;
use url::form_urlencoded;

use super::{PATIENCE, Relay};

#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) body: String,
    head: String,
}

impl Relay {
    pub(crate) async fn get(&self, target: &str) -> Answer {
        self.exchange(format!("GET {target} HTTP/1.0\r\n\r\n")).await
    }

    pub(crate) async fn post(&self, target: &str, form: &[(&str, &str)]) -> Answer {
        self.post_text(target, "Content-Type: application/x-www-form-urlencoded", &encode(form))
            .await
    }

    /// Posts `body` with these header lines.
    pub(crate) async fn post_text(&self, target: &str, lines: &str, body: &str) -> Answer {
        let length = format!("Content-Length: {}", body.len());
        self.exchange(format!("POST {target} HTTP/1.0\r\n{lines}\r\n{length}\r\n\r\n{body}")).await
    }

    pub(crate) async fn refresh(&self, url: &str) -> Value {
        self.post("/api/v1/refresh", &[("url", url)]).await.json()["feeds"][0].take()
    }

    pub(crate) async fn analysis(&self, url: &str) -> Value {
        self.post("/api/v1/analysis", &[("url", url)]).await.json()
    }

    /// Asks `/api/v1/feed` for `url`.
    pub(crate) async fn feed(&self, url: &str) -> Answer {
        self.get(&format!("/api/v1/feed?{}", encode(&[("url", url)]))).await
    }

    async fn exchange(&self, request: String) -> Answer {
        let address = self.address();
        let exchange = move || -> std::io::Result<String> {
            let mut stream = TcpStream::connect(address)?;
            stream.set_read_timeout(Some(PATIENCE))?;
            stream.write_all(request.as_bytes())?;
            let mut text = String::new();
            stream.read_to_string(&mut text).map(|_| text)
        };
        let text = tokio::task::spawn_blocking(exchange).await.unwrap().unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        let status = head.split(' ').nth(1).unwrap().parse().unwrap();
        Answer { status, head: head.into(), body: body.into() }
    }
}

impl Answer {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    /// The titles in a JSON Feed, in its order.
    #[track_caller]
    pub(crate) fn titles(&self) -> Vec<String> {
        assert_eq!(self.status, 200, "{}", self.body);
        let title = |item: &Value| item["title"].as_str().unwrap().to_owned();
        self.json()["items"].as_array().unwrap().iter().map(title).collect()
    }

    #[track_caller]
    pub(crate) fn assert_error(&self, status: u16, cause: &str) {
        let names_cause = self.json()["error"].as_str().is_some_and(|text| text.contains(cause));
        assert!(self.status == status && names_cause, "not {status} for {cause:?}: {self:?}");
    }
}

pub(super) fn encode(pairs: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}
