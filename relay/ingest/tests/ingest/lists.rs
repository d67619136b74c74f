//! Reading OPML, and writing Atom.

use feedex_ingest::{OpmlError, atom, opml, parse};
use feedex_protocol::{FeedAddress, FeedInfo, Source, Timestamp};

use crate::item;

const LIST: &str = r#"<?xml version="1.0"?><opml version="2.0"><head><title>R&D</title></head><body>
    <outline text="Café"><outline xmlUrl=" https://a.example/?a=1&copy=2&amp;b "/></outline>
    <!-- <outline xmlUrl="https://old.example/"/> --><outline XMLURL='b.example' xmlUrl=""/>
</body></opml>"#;

#[test]
fn list_is_read_as_people_save_it() {
    let utf16: Vec<_> =
        format!("\u{feff}{LIST}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [LIST.into(), LIST.replace('\n', "\r\n").into_bytes(), utf16] {
        assert_eq!(opml(&bytes).unwrap(), ["https://a.example/?a=1&copy=2&b", "b.example"]);
    }
}

#[test]
fn list_that_is_cut_short_or_is_none_is_refused() {
    assert_eq!(opml(b"<rss><channel/></rss>"), Err(OpmlError::NotOpml));
    assert!((0..LIST.len()).all(|cut| opml(&LIST.as_bytes()[..cut]).is_err()));
}

#[test]
fn text_stays_text_in_atom() {
    let mut entry =
        item("<link>https://a.example/?a&amp;b</link><description>&lt;p>Hi&lt;/p></description>");
    entry.title = "</title><b>&amp; ]]>".into();
    let address = FeedAddress::from_url("https://a.example/feed").unwrap();
    entry.source = Some(Source { title: "Q&A\u{1}".into(), address });
    let info = FeedInfo { title: "<i>".into(), ..FeedInfo::default() };
    let written = atom("name", &info, &[(entry.clone(), Timestamp(0))]);
    assert!(!written.contains(&1));

    let mut read = parse(&written, &"https://relay.example/".parse().unwrap(), None).unwrap();
    let copy = read.entries.remove(0);
    assert_eq!((read.info.title, copy.authors), (info.title, vec!["Q&A".to_owned()]));
    assert_eq!(
        (copy.title, copy.url, copy.content_html),
        (entry.title, entry.url, entry.content_html)
    );
}
