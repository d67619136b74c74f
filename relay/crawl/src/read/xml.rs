//! Recognises sitemaps and feeds by their first element, and lists a sitemap's addresses.

use std::io::{BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use quick_xml::{Reader, escape::unescape, events::Event};
use url::Url;

use super::Content;

/// These two are the limits of the sitemap protocol.
const MAX_BYTES: u64 = 50 << 20;
const MAX_ADDRESSES: usize = 50_000;
const MAX_ADDRESS: usize = 2048;
/// How far in the first element may start.
const MAX_PROLOGUE: u64 = 16 << 10;
/// Each open element takes memory.
const MAX_NESTING: usize = 32;
const GZIP: [u8; 2] = [0x1f, 0x8b];

/// `None` if it is neither a sitemap nor a feed.
pub(super) fn read(url: &Url, body: &[u8]) -> Option<Content> {
    let source: Box<dyn BufRead> = match body.starts_with(&GZIP) {
        true => Box::new(BufReader::new(MultiGzDecoder::new(body))),
        false => Box::new(body),
    };
    let mut reader = Reader::from_reader(source.take(MAX_PROLOGUE));
    reader.config_mut().allow_dangling_amp = true;
    let mut buffer = Vec::new();
    let is_sitemap = loop {
        match reader.read_event_into(&mut buffer).ok()? {
            Event::Start(root) => match root.local_name().as_ref() {
                "urlset" => break true,
                "sitemapindex" => break false,
                "feed" | "rss" => return Some(feed(url)),
                "RDF" if root.attributes_raw().contains("purl.org/rss/") => return Some(feed(url)),
                _ => return None,
            },
            Event::Eof => return None,
            _ => {}
        }
    };
    reader.get_mut().set_limit(MAX_BYTES);
    let mut links = Vec::new();
    let flaw = locations(&mut reader, &mut links).err();
    let flaw = flaw.map(|_| "the sitemap was read only in part".to_owned());
    Some(Content { links, is_sitemap, flaw, ..Content::default() })
}

fn feed(url: &Url) -> Content {
    Content { feeds: vec![url.clone()], ..Content::default() }
}

/// The text of each `<loc>` that is a grandchild of the root. Deeper ones are images and videos.
fn locations(reader: &mut Reader<impl BufRead>, links: &mut Vec<Url>) -> anyhow::Result<()> {
    let (mut buffer, mut text, mut level) = (Vec::new(), String::new(), 1);
    while level > 0 && links.len() < MAX_ADDRESSES {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(_) => {
                level += 1;
                anyhow::ensure!(level <= MAX_NESTING, "it is nested too deeply");
                text.clear();
            }
            Event::End(element) => {
                if level == 3 && element.local_name().as_ref() == "loc" {
                    links.extend(Url::parse(&text).ok().filter(|_| text.len() <= MAX_ADDRESS));
                }
                level -= 1;
            }
            Event::Text(piece) => push(&mut text, piece.trim()),
            Event::CData(piece) => push(&mut text, piece.trim()),
            Event::GeneralRef(name) => {
                let written = format!("&{};", &*name);
                push(&mut text, &unescape(&written).unwrap_or(written.as_str().into()));
            }
            Event::Eof => anyhow::bail!("it ends early"),
            _ => {}
        }
    }
    Ok(())
}

/// Stops growing once the text is too long for an address.
fn push(text: &mut String, piece: &str) {
    if text.len() <= MAX_ADDRESS {
        *text += &piece[..piece.ceil_char_boundary(MAX_ADDRESS + 1)];
    }
}
