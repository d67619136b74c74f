//! `feedex crawl`. The robot's own tests are in `relay/crawl`.

use std::process::Command;

use tempfile::TempDir;

use crate::rig::{Publisher, Reply, failure, feedex};

fn crawl(data: &TempDir, options: &[&str]) -> Command {
    let mut command = feedex();
    command.args(["crawl", "--delay=0s", "--data"]).arg(data.path()).args(options);
    command
}

#[tokio::test(flavor = "multi_thread")]
async fn crawl_prints_the_feeds_writes_an_archive_and_exits() {
    let (site, data, warc) =
        (Publisher::start().await, TempDir::new().unwrap(), TempDir::new().unwrap());
    let front = site
        .serve("/", Reply::ok("<a href=/blog>Blog</a>").with_header("content-type", "text/html"));
    site.serve("/blog", Reply::page("/feed").with_header("content-type", "text/html"));
    let mut command = crawl(&data, &["--allow-private", &front, "--warc"]);
    let output = command.arg(warc.path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(String::from_utf8_lossy(&output.stdout), site.url("/feed\n"));
    assert!(String::from_utf8_lossy(&output.stderr).starts_with("Fetched 2 pages"));
    let file = warc.path().read_dir().unwrap().next().unwrap().unwrap();
    assert!(file.file_name().to_string_lossy().ends_with(".warc.gz"));
}

#[tokio::test(flavor = "multi_thread")]
async fn crawl_that_cannot_work_fails_and_says_why() {
    let front = Publisher::start().await.url("/");
    for (option, complaint) in [
        ("--depth=1", "only with --allow-private"),
        ("--hours=Mon 2-8", "\"2\" is not a time"),
        ("--scope=*.jp", "is not a domain"),
        ("--hosts=0", "from 1 to 500 hosts at once"),
        ("file:///index.html", "is not a web address"),
    ] {
        let said = failure(&mut crawl(&TempDir::new().unwrap(), &[option, &front]));
        assert!(said.contains(complaint), "{option}: {said}");
    }
}
