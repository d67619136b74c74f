//! Feeds and topics as documents for other readers.

use serde_json::json;

use crate::rig::{Publisher, Relay};

#[tokio::test]
async fn document_is_sent_again_only_when_it_has_changed() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    let mut feed = publisher.feed("/feed", &["One"]);
    for format in ["atom", "json"] {
        let target = format!("/api/v1/feed?url={}&format={format}", feed.url);
        let etag = relay.get(&target).await.header("etag").unwrap().to_owned();
        let holder = relay.client(1).with("if-none-match", &format!(r#""other", W/{etag}"#));
        publisher.polled("/feed").await;
        assert_eq!(holder.get(&target).await.status, 304);

        feed.publish(&format!("News in {format}"));
        publisher.polled("/feed").await;
        let answer = holder.get(&target).await;
        assert!(answer.status == 200 && answer.body.contains(&format!("News in {format}")));
    }
}

#[tokio::test]
async fn any_origin_may_read_a_document_its_tag_and_an_error() {
    let relay = Relay::start();
    let site = relay.client(1).with("origin", "https://site.example");
    for (query, status) in [("q=birds", 200), ("q=birds&format=json", 200), ("q=", 400)] {
        let answer = site.get(&format!("/api/v1/topic?{query}")).await;
        assert_eq!(answer.status, status);
        assert_eq!(answer.header("access-control-allow-origin"), Some("*"));
        assert_eq!(answer.header("access-control-expose-headers"), Some("etag"));
        assert_eq!(answer.header("etag").is_some(), status == 200);
    }
}

#[tokio::test]
async fn relay_that_reads_the_atom_of_another_gets_the_same_entry() {
    let (first, second, publisher) = (Relay::start(), Relay::start(), Publisher::start().await);
    let item = json!({
        "url": "https://example.org/?a=1&b=2", "date_published": "2024-02-29T12:00:00Z",
        "content_html": "<p>1 &lt; 2 ]]&gt; <b>é</b></p>", "authors": [{ "name": "A & <B>" }],
        "attachments": [{ "url": "https://example.org/a.mp3", "mime_type": "audio/mpeg" }],
    });
    let url = publisher.json_feed("/feed", json!({ "title": "<Q&A>", "items": [item] }));
    let atom = format!("{}api/v1/feed?format=atom&url={url}", first.url());
    let (original, copy) = (first.feed(&url).await.json(), second.feed(&atom).await.json());
    assert_eq!(copy["title"], original["title"]);
    for field in ["title", "url", "date_published", "content_html", "authors", "attachments"] {
        assert!(!original["items"][0][field].is_null(), "{field}");
        assert_eq!(copy["items"][0][field], original["items"][0][field]);
    }
}
