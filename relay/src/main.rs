//! The `feedex` command.

mod crawl;
mod serve;

use std::{
    io::{Write, stdout},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Context;
use clap::{Args, Parser, Subcommand};
use feedex_relay::{
    AccessCommand, ClusterCommand, Config, Export, back_up, relay_id, replace_keys, restore,
};
use tokio::runtime::Runtime;
use url::Url;

/// A feed reader that is its own network.
#[derive(Parser)]
#[command(name = "feedex", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a relay, which serves the reader
    Serve(Box<Config>),
    /// Show or change the cluster whose ledger a relay has
    Cluster(Box<ClusterCommand>),
    /// Print the id that other relays give to --peer. A new data folder gets its key now
    Id(Folder),
    /// Make, list or revoke the invitations and widgets' tokens of a relay with --invite-only
    Access(Box<AccessCommand>),
    /// Copy a relay's keys, feeds and entries to one file, also while it runs
    Backup {
        /// The file to write
        file: PathBuf,
        #[command(flatten)]
        folder: Folder,
    },
    /// Put a backup in place of what a relay has stored. A running relay stops for that moment
    Restore {
        /// The file that `feedex backup` wrote
        file: PathBuf,
        #[command(flatten)]
        folder: Folder,
    },
    /// Replace a relay's signing key and root key, and print its new id
    ReplaceKey(Folder),
    /// Write the reader and the widget as static files, for any web host
    Export(Export),
    /// Crawl sites as one robot, write WARC files, and print the feeds that it finds
    Crawl(Box<crawl::Crawl>),
    /// Print a document as JSON Feed 1.1, exactly as a relay would ingest it
    Parse {
        /// An RSS, Atom or JSON Feed document
        file: PathBuf,
        /// The address that it came from, against which its links are resolved
        #[arg(long, value_name = "URL")]
        base: Option<Url>,
    },
}

#[derive(Args)]
struct Folder {
    /// The relay's data folder
    #[arg(long, env = "FEEDEX_DATA", value_name = "DIR", default_value = Config::DEFAULT_DATA)]
    data: PathBuf,
    /// The relay's TOML file, if that names the folder
    #[arg(long, env = "FEEDEX_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    return_large_blocks();
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("feedex: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Once glibc has freed a large block, it serves such blocks from each thread's own heap, and keeps
/// them. A few large documents, one after another, would then cost as much as all at once.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "the allocator has no other interface")]
fn return_large_blocks() {
    // SAFETY: these take no pointers, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}

fn run() -> anyhow::Result<()> {
    match Config::parse_command::<Cli>()?.command {
        Command::Serve(config) => serve::run(*config),
        Command::Cluster(command) => Runtime::new()?.block_on(command.run(stdout())),
        Command::Id(Folder { data, .. }) => Ok(writeln!(stdout(), "{}", relay_id(&data)?)?),
        Command::Access(command) => command.run(stdout()),
        Command::Backup { file, folder } => back_up(&folder.data, &file)
            .with_context(|| format!("cannot back up to {}", file.display())),
        Command::Restore { file, folder } => restore(&folder.data, &file)
            .with_context(|| format!("cannot restore {}", file.display())),
        Command::ReplaceKey(folder) => Ok(writeln!(stdout(), "{}", replace_keys(&folder.data)?)?),
        Command::Export(export) => export.run(),
        Command::Crawl(crawl) => crawl.run(),
        Command::Parse { file, base } => parse(file, base),
    }
}

fn parse(file: PathBuf, base: Option<Url>) -> anyhow::Result<()> {
    let name = file.display();
    let bytes = std::fs::read(&file).with_context(|| format!("cannot read {name}"))?;
    // Relative links have no meaning without a base, and this one makes them drop out.
    let resolve_against = base.clone().map_or_else(|| Url::parse("file:///"), Ok)?;
    let document = feedex_ingest::parse(&bytes, &resolve_against, None)
        .with_context(|| format!("cannot ingest {name}"))?;
    let feed =
        feedex_ingest::json_feed(&document.info, &document.entries, base.as_ref().map(Url::as_str));
    writeln!(stdout(), "{}", serde_json::to_string_pretty(&feed)?)?;
    Ok(())
}
