//! `feedex parse`.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::{failure, feedex};

#[test]
fn document_is_printed_as_clean_json_feed() {
    let folder = TempDir::new().unwrap();
    let rss = "<rss version='2.0'><channel><title>News</title><item>
        <title>Q&amp;A</title><link>/qa</link><pubDate>Tue, 02 Jan 2024 03:04:05 GMT</pubDate>
        <description><![CDATA[<p onclick='go()'>Hi</p><script>go()</script>]]></description>
        </item></channel></rss>";
    std::fs::write(folder.path().join("feed.xml"), rss).unwrap();
    let arguments = ["parse", "feed.xml", "--base", "https://example.org/feed"];
    let output = feedex().current_dir(&folder).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");

    let mut feed: Value = serde_json::from_slice(&output.stdout).unwrap();
    let id = feed["items"][0].as_object_mut().unwrap().remove("id").unwrap();
    assert_eq!(id.as_str().unwrap().len(), 32);
    let expected = json!({
        "version": "https://jsonfeed.org/version/1.1",
        "title": "News",
        "feed_url": "https://example.org/feed",
        "items": [{
            "title": "Q&A",
            "url": "https://example.org/qa",
            "content_html": "<p>Hi</p>",
            "date_published": "2024-01-02T03:04:05Z",
        }],
    });
    assert_eq!(feed, expected);
}

#[test]
fn unreadable_file_fails_with_its_name_and_the_cause() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("page.html"), "<!doctype html><html></html>").unwrap();
    let parse = |file| failure(feedex().current_dir(&folder).args(["parse", file]));
    assert_eq!(
        parse("page.html"),
        "feedex: cannot ingest page.html: this is a web page, not a feed"
    );
    assert!(parse("missing.xml").starts_with("feedex: cannot read missing.xml: "));
}
