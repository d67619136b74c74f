//! Where options come from, and how bad ones are refused.

use std::process::Command;

use tempfile::TempDir;

use crate::rig::{Process, failure, feedex};

/// `feedex serve` in `folder`, with a file that holds `toml`.
fn serve(folder: &TempDir, toml: &str) -> Command {
    std::fs::write(folder.path().join("relay.toml"), toml).unwrap();
    let mut command = feedex();
    command.current_dir(folder).args(["serve", "--listen=127.0.0.1:0", "--config=relay.toml"]);
    command
}

#[test]
fn flag_beats_variable_which_beats_file() {
    let folder = TempDir::new().unwrap();
    let mut command = serve(&folder, "public-url = 'https://file.example/'\nallow-private = false");
    assert_eq!(Process::start(&mut command).url(), "https://file.example/");
    command.env("FEEDEX_PUBLIC_URL", "https://variable.example/");
    assert_eq!(Process::start(&mut command).url(), "https://variable.example/");
    command.arg("--public-url=https://flag.example/");
    assert_eq!(Process::start(&mut command).url(), "https://flag.example/");
}

#[test]
fn bad_file_is_refused_with_its_fault_named() {
    let folder = TempDir::new().unwrap();
    for (toml, fault) in [
        ("min-intervl = '1m'", "in relay.toml: unknown key \"min-intervl\""),
        ("min-interval = 'soon'", "--min-interval"),
        ("min-interval = ['1m', '2m']", "min-interval"),
        ("data = []", "data"),
        ("min-interval = ", "line 1"),
        ("min-interval = '5h'", "--min-interval (5h) is longer than --max-interval (4h)"),
        ("public-url = 'ftp://relay.example/'", "--public-url"),
        ("trusted-proxy = ['nginx']", "--trusted-proxy"),
        ("block-host = ['*.example.org']", "covers its subdomains"),
        ("operator-token = 'short'", "16 characters"),
        ("turn = ['relay.example']", "--turn"),
    ] {
        let complaint = failure(&mut serve(&folder, toml));
        assert!(complaint.contains(fault), "{toml}: {complaint}");
    }
}

#[test]
fn mistyped_flag_stops_the_start_with_its_name() {
    let complaint = failure(serve(&TempDir::new().unwrap(), "").arg("--invite-onyl"));
    assert!(complaint.contains("'--invite-onyl'") && complaint.contains("'--invite-only'"));
}
