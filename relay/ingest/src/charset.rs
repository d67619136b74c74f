//! Bytes to text, by the byte order mark or else the declared label. Nothing is guessed.

use std::{borrow::Cow, sync::LazyLock};

use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

/// The document's own label outranks the HTTP header's, which is often just a server's default.
pub(crate) fn decode<'a>(bytes: &'a [u8], content_type: Option<&str>) -> Cow<'a, str> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i-u)^[^{]*?<\?xml[^>]*encoding\s*=\s*["']([\w:.-]+)"#).unwrap()
    });
    static HEADER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?i-u)charset\s*=\s*["']?([\w:.-]+)"#).unwrap());

    let label =
        |pattern: &Regex, text| Encoding::for_label_no_replacement(&pattern.captures(text)?[1]);
    let encoding = label(&DECLARATION, &bytes[..bytes.len().min(1024)])
        // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        .map(Encoding::output_encoding)
        .or_else(|| label(&HEADER, content_type?.as_bytes()))
        .unwrap_or(UTF_8);
    encoding.decode(bytes).0
}
