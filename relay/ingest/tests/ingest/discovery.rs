//! Finding feeds in web pages.

fn discover(page: &str) -> Vec<String> {
    let base = "https://ann:secret@example.org/blog/".parse().unwrap();
    let feeds = feedex_ingest::discover(page.as_bytes(), &base);
    feeds.into_iter().map(String::from).collect()
}

#[test]
fn declared_feeds_come_in_order_with_comments_last() {
    let page = r#"<link rel="alternate" type="application/rss+xml" title="Comments Feed" href="talk">
        <link rel="alternate" type="application/json" href="/wp-json/wp/v2/pages/1">
        <link rel="alternate" type="application/json" href="feed.json">
        <link rel="alternate" hreflang="de" href="/de/">
        <!-- <link rel="alternate" type="application/rss+xml" href="old"> -->
        <LINK REL=Alternate TYPE="application/atom+xml; charset=utf-8" HREF="?feed=atom&amp;all">
        <link rel="alternate" type="application/rss+xml" href="javascript:a()">
        <a href="https://other.example/rss">A friend</a>"#;
    let feeds = ["?feed=atom&all", "feed.json", "talk"];
    assert_eq!(discover(page), feeds.map(|it| format!("https://example.org/blog/{it}")));
}

#[test]
fn page_that_declares_none_offers_its_feed_like_links_once() {
    let page = r#"<base href="/news/"><a href="about">About</a><a href="feed/">RSS</a><a href="feed/">RSS</a>"#;
    assert_eq!(discover(page), ["https://example.org/news/feed/"]);
}
