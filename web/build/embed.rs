//! Writes the Rust source of the table that embeds the built site.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Result, bail};

/// An expression of type `&[(&str, Asset)]` that holds every file under `site`.
pub(crate) fn table(site: &Path) -> Result<String> {
    let mut paths = files(site, "")?;
    paths.retain(|path| !path.ends_with(".br") && !path.ends_with(".gz"));
    paths.sort();

    let include = |path: &str| format!("include_bytes!({:?})", site.join(path));
    let optional = |path: String| match site.join(&path).exists() {
        true => format!("Some({})", include(&path)),
        false => "None".to_owned(),
    };
    let mut rows = String::new();
    for path in paths {
        writeln!(
            rows,
            "({path:?}, Asset {{ content_type: {:?}, bytes: {}, brotli: {}, gzip: {}, immutable: {} }}),",
            content_type(&path)?,
            include(&path),
            optional(format!("{path}.br")),
            optional(format!("{path}.gz")),
            path.starts_with("assets/"),
        )?;
    }
    Ok(format!("&[\n{rows}]"))
}

fn files(folder: &Path, prefix: &str) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for child in fs::read_dir(folder)? {
        let child = child?;
        let path = format!("{prefix}{}", child.file_name().display());
        match child.file_type()?.is_dir() {
            true => paths.extend(files(&child.path(), &format!("{path}/"))?),
            false => paths.push(path),
        }
    }
    Ok(paths)
}

fn content_type(path: &str) -> Result<&'static str> {
    Ok(match path.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("png") => "image/png",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        Some("webmanifest") => "application/manifest+json",
        _ => bail!("web/build/embed.rs knows no content type for {path}"),
    })
}
