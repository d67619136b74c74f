//! Each format's fields, and the faults that publishers put in them.

use std::time::Duration;

use serde_json::json;

use crate::{base, item, parse, printed, rss};

#[test]
fn channel_describes_the_feed_and_how_to_fetch_it() {
    let document = parse(rss(r#"<link>/blog/</link><description>On &lt;b&gt;wood&lt;/b&gt;</description>
        <language>en_GB</language><ttl> 90 </ttl><image><title>Logo</title><url>logo.png</url></image>
        <atom:link rel="hub" href="https://hub.example/"/><atom:link rel="self" href="feed.xml"/>"#))
    .unwrap();
    let expected = json!({
        "version": "https://jsonfeed.org/version/1.1", "title": "Notes", "description": "On wood",
        "home_page_url": "https://example.org/blog/", "icon": "https://example.org/blog/logo.png",
        "language": "en-GB", "items": [],
    });
    assert_eq!(printed(&document), expected);
    assert_eq!(document.ttl, Some(Duration::from_mins(90)));
    assert_eq!(document.hub.unwrap().as_str(), "https://hub.example/");
    assert_eq!(document.self_url, Some(base()));
}

#[test]
fn encoding_comes_from_the_mark_then_the_declaration_then_the_header() {
    let feed =
        |label| format!("<?xml version='1.0' {label}?>{}", rss("<item><title>é</title></item>"));
    let latin = |text: String| text.chars().map(|c| c as u8).collect();
    let utf16be = format!("\u{feff}{}", feed("encoding='utf-8'"));
    for bytes in [
        utf16be.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        feed("encoding='utf-8'").into_bytes(),
        feed("encoding='utf-16'").into_bytes(),
        latin(feed("")),
    ] {
        let document =
            feedex_ingest::parse(&bytes, &base(), Some("text/xml; charset=\"ISO-8859-1\""));
        assert_eq!(document.unwrap().entries[0].title, "é");
    }
}

#[test]
fn authors_are_names_without_addresses() {
    for (written, name) in [
        ("a@example.org（山田）", "山田"),
        ("a@example.org (The Editor)", "The Editor"),
        ("The Editor &lt;a@example.org&gt;", "The Editor"),
        ("The Editor (guest)", "The Editor (guest)"),
        ("a@example.org", "a@example.org"),
    ] {
        assert_eq!(item(&format!("<author>{written}</author>")).authors, [name]);
    }
}

#[test]
fn enclosure_survives_a_picture_beside_it() {
    let entry =
        item(r#"<media:content url="a.jpg" medium="image"/><enclosure url="a.mp3" length="7">"#);
    assert_eq!(entry.image.unwrap(), "https://example.org/blog/a.jpg");
    let [audio] = &entry.attachments[..] else { panic!("{:?}", entry.attachments) };
    assert_eq!(audio.url, "https://example.org/blog/a.mp3");
    assert_eq!((audio.mime_type.as_str(), audio.size), ("audio/mpeg", Some(7)));
}

#[test]
fn misspelt_and_renamed_namespaces_are_understood() {
    let feed = r#"<RSS version="2.00" xmlns="http://backend.userland.com/rss2"
        xmlns:c="https://purl.org/rss/1.0/modules/content" xmlns:m="http://search.yahoo.com/mrss">
        <channel></channel><Item><c:encoded>Whole</c:encoded><description>Part</description>
        <m:title>Not this</m:title><m:thumbnail url="/a.jpg"/><dc:creator>Editor</dc:creator></Item></RSS>"#;
    let entry = parse(feed).unwrap().entries.remove(0);
    assert_eq!((entry.title.as_str(), entry.content_html.as_str()), ("", "Whole"));
    assert_eq!(entry.image.unwrap(), "https://example.org/a.jpg");
    assert_eq!(entry.authors, ["Editor"]);
}

#[test]
fn server_warnings_around_the_feed_are_ignored() {
    let feed =
        format!("<br /><b>Warning</b>: oops\n{}\0<script>", rss("<item><title>A</title></item>"));
    assert_eq!(parse(feed).unwrap().entries[0].title, "A");
}

#[test]
fn atom_entry_inherits_base_and_author() {
    let feed = r#"<a:feed xmlns:a="http://www.w3.org/2005/Atom" xml:base="/one/">
        <a:author><a:name>Editor</a:name></a:author>
        <a:entry xml:base="two/"><a:title>&lt;b&gt;x&lt;/b&gt;</a:title><a:content src="elsewhere"/>
          <a:link rel="replies" href="talk"/><a:link type="application/pdf" href="a.pdf"/><a:link href="a"/>
          <a:link rel="enclosure" href="a.ogg" length="9"/><a:updated>2024-05-19T08:00:00Z</a:updated>
          <a:source><a:title>Not this</a:title></a:source>
          <a:summary type="xhtml" xml:base="three/"><img src="b.png"/>1 &lt;i&gt;</a:summary>
        </a:entry></a:feed>"#;
    let document = parse(feed).unwrap();
    let expected = json!({
        "id": document.entries[0].id.to_string(), "title": "<b>x</b>", "url": "https://example.org/one/two/a",
        "content_html": r#"<img src="https://example.org/one/two/three/b.png">1 &lt;i&gt;"#,
        "date_published": "2024-05-19T08:00:00Z", "authors": [{ "name": "Editor" }],
        "attachments": [{ "url": "https://example.org/one/two/a.ogg", "mime_type": "audio/ogg", "size_in_bytes": 9 }],
    });
    assert_eq!(printed(&document)["items"], json!([expected]));
}

#[test]
fn loosely_typed_json_feed_is_read() {
    let feed = json!({
        "version": "http://jsonfeed.org/version/1", "title": null, "author": "Editor",
        "hubs": [{ "type": "rssCloud", "url": "/cloud" }, { "type": "WebSub", "url": "/hub" }],
        "items": [{
            "id": 1.5, "title": 1984, "url": "a", "content_html": "", "content_text": "<b>\nc", "tags": "one",
            "date_published": 1709663400, "image": "a.png",
            "attachments": { "url": "a.mp3", "size_in_bytes": "12", "duration_in_seconds": 61.5 },
        }],
    });
    let document = parse(feed.to_string()).unwrap();
    let expected = json!({
        "id": document.entries[0].id.to_string(), "title": "1984", "url": "https://example.org/blog/a",
        "content_html": "&lt;b&gt;<br>c", "image": "https://example.org/blog/a.png",
        "date_published": "2024-03-05T18:30:00Z", "authors": [{ "name": "Editor" }],
        "attachments": [{
            "url": "https://example.org/blog/a.mp3", "mime_type": "audio/mpeg",
            "size_in_bytes": 12, "duration_in_seconds": 61,
        }],
    });
    assert_eq!(printed(&document)["items"], json!([expected]));
    assert_eq!(document.hub.unwrap().as_str(), "https://example.org/hub");
}

#[test]
fn overlong_feed_keeps_its_newest_entries_in_document_order() {
    let item =
        |n| format!("<item><title>{n}</title><pubDate>{}</pubDate></item>", 1_700_000_000 + n);
    let entries = parse(rss(&(0..10_002).map(item).collect::<String>())).unwrap().entries;
    assert_eq!(entries.len(), 10_000);
    assert_eq!([&entries[0].title, &entries[9_999].title], ["2", "10001"]);
}
