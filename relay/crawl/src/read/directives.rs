//! What a page asks of robots, in `<meta name="robots">` and `X-Robots-Tag`.

use feedex_fetch::HeaderMap;

use crate::robots_txt::AGENT;

/// Directives that take a value, and so look like the name of a robot.
const WITH_VALUE: [&str; 4] =
    ["max-image-preview", "max-snippet", "max-video-preview", "unavailable_after"];

#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Directives {
    pub(super) nofollow: bool,
    /// The archives are for search services, so `noindex` sets this too.
    pub(super) noarchive: bool,
}

impl Directives {
    /// Takes a list such as `noindex, nofollow`.
    pub(super) fn add(&mut self, list: &str) {
        for word in list.to_ascii_lowercase().split(',').filter(|item| !item.contains(':')) {
            for word in word.split_whitespace() {
                self.nofollow |= matches!(word, "nofollow" | "none");
                self.noarchive |= matches!(word, "noarchive" | "noindex" | "none");
            }
        }
    }

    /// In a header, `name:` addresses what follows to one robot.
    pub(super) fn add_headers(&mut self, headers: &HeaderMap) {
        for header in headers.get_all("x-robots-tag") {
            let mut is_for_us = true;
            for mut item in String::from_utf8_lossy(header.as_bytes()).to_lowercase().split(',') {
                if let Some((name, rest)) = item.trim().split_once(':')
                    && !WITH_VALUE.contains(&name)
                    && !name.contains(' ')
                {
                    (is_for_us, item) = (name == AGENT, rest);
                }
                if is_for_us {
                    self.add(item);
                }
            }
        }
    }
}
