//! The options of `feedex serve`. A flag beats a variable, which beats a key in the file.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use clap::{ArgAction, Command, Parser, builder::BoolishValueParser};
use humantime::parse_duration;
use url::Url;

/// How a relay runs.
#[derive(Debug, Clone, Parser)]
pub struct Config {
    /// A TOML file whose keys are these options, such as `min-interval = "10m"`
    #[arg(long, env = "FEEDEX_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// Where to serve HTTP. STUN is answered on the same address, over UDP
    #[arg(long, env = "FEEDEX_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8080")]
    pub listen: SocketAddr,

    /// The folder for the relay's keys and entries
    #[arg(long, env = "FEEDEX_DATA", value_name = "DIR", default_value = "feedex-data")]
    pub data: PathBuf,

    /// The address at which readers reach this relay, also given to publishers as its contact
    #[arg(long, env = "FEEDEX_PUBLIC_URL", value_name = "URL")]
    pub public_url: Option<Url>,

    /// Fetch from loopback, private and link-local addresses too
    #[arg(
        long, env = "FEEDEX_ALLOW_PRIVATE", value_name = "BOOL", action = ArgAction::Set,
        num_args = 0..=1, require_equals = true, value_parser = BoolishValueParser::new(),
        default_value = "false", default_missing_value = "true"
    )]
    pub allow_private: bool,

    /// The shortest time between fetches of one feed
    #[arg(long, env = "FEEDEX_MIN_INTERVAL", value_name = "D", default_value = "5m", value_parser = parse_duration)]
    pub min_interval: Duration,

    /// The longest time between fetches of one feed
    #[arg(long, env = "FEEDEX_MAX_INTERVAL", value_name = "D", default_value = "4h", value_parser = parse_duration)]
    pub max_interval: Duration,

    /// The time between feed fetches from one host
    #[arg(long, env = "FEEDEX_HOST_DELAY", value_name = "D", default_value = "1s", value_parser = parse_duration)]
    pub host_delay: Duration,

    /// The time that one fetch may take, redirects and body included
    #[arg(long, env = "FEEDEX_FETCH_TIMEOUT", value_name = "D", default_value = "30s", value_parser = parse_duration)]
    pub fetch_timeout: Duration,

    /// What to log: a level, or a filter such as `warn,feedex_relay=debug`
    #[arg(
        long,
        env = "FEEDEX_LOG",
        value_name = "FILTER",
        default_value = "warn,feedex_relay=info"
    )]
    pub log: String,
}

impl Config {
    /// Parses the process's arguments, of which `subcommand` takes these options.
    pub fn parse_command<Cli: Parser>(subcommand: &str) -> anyhow::Result<Cli> {
        let mut command = Cli::command();
        let mut matches = command.clone().get_matches();
        let options = matches.subcommand_matches(subcommand);
        if let Some(file) = options.and_then(|options| options.get_one::<PathBuf>("config")) {
            let defaults = read_file(file).with_context(|| format!("in {}", file.display()))?;
            let apply = |serve| defaults.into_iter().fold(serve, with_default);
            command = command.mut_subcommand(subcommand, apply);
            matches = command.get_matches();
        }
        Ok(Cli::from_arg_matches(&matches)?)
    }

    pub(crate) fn validate(&self) -> anyhow::Result<()> {
        let (min, max) = (self.min_interval, self.max_interval);
        ensure!(
            min <= max,
            "--min-interval ({}) is longer than --max-interval ({})",
            humantime::format_duration(min),
            humantime::format_duration(max),
        );
        let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
        ensure!(
            self.public_url.as_ref().is_none_or(is_web),
            "--public-url must begin with http:// or https://"
        );
        Ok(())
    }
}

/// The file's options, as ids and the text that their flags would take.
fn read_file(file: &Path) -> anyhow::Result<Vec<(String, String)>> {
    let table: toml::Table = std::fs::read_to_string(file)?.parse()?;
    let known = <Config as clap::CommandFactory>::command();
    let mut options = Vec::new();
    for (key, value) in table {
        let id = key.replace('-', "_");
        if id == "config" || known.get_arguments().all(|arg| arg.get_id() != &id) {
            bail!("unknown key {key:?}");
        }
        ensure!(!value.is_array() && !value.is_table(), "{key:?} takes one value");
        options.push((id, value.as_str().map_or_else(|| value.to_string(), str::to_owned)));
    }
    Ok(options)
}

fn with_default(command: Command, (id, value): (String, String)) -> Command {
    command.mut_arg(id, |arg| arg.default_value(value))
}
