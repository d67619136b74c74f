//! An RSS feed on a [`Publisher`], served again after each change.

use super::{Publisher, Reply};

pub(crate) struct Feed {
    pub(crate) url: String,
    publisher: Publisher,
    pub(crate) path: String,
    /// Guids and titles, oldest first.
    items: Vec<(String, String)>,
}

impl Publisher {
    /// Serves a feed with these titles, oldest first. Each entry's guid is its first title.
    pub(crate) fn feed(&self, path: &str, titles: &[&str]) -> Feed {
        let items = titles.iter().map(|&title| (title.into(), title.into())).collect();
        let feed = Feed { url: self.url(path), publisher: self.clone(), path: path.into(), items };
        feed.serve();
        feed
    }
}

impl Feed {
    pub(crate) fn publish(&mut self, title: &str) {
        self.items.push((title.into(), title.into()));
        self.serve();
    }

    pub(crate) fn retitle(&mut self, from: &str, to: &str) {
        self.items.iter_mut().find(|(_, title)| title == from).unwrap().1 = to.into();
        self.serve();
    }

    /// Rolls the oldest entry off the document.
    pub(crate) fn drop_oldest(&mut self) {
        self.items.remove(0);
        self.serve();
    }

    /// The document as it now is.
    pub(crate) fn reply(&self) -> Reply {
        let item = |(guid, title): &(String, String)| {
            format!("<item><guid isPermaLink='false'>{guid}</guid><title>{title}</title></item>")
        };
        let items: String = self.items.iter().rev().map(item).collect();
        let rss = format!("<rss version='2.0'><channel><title>News</title>{items}</channel></rss>");
        Reply::ok(rss).with_etag()
    }

    fn serve(&self) {
        self.publisher.serve(&self.path, self.reply());
    }
}
