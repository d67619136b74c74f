//! What the tests are built from. Everything listens on loopback, and ends when it is dropped.

mod cluster;
mod site;
mod warc;

use std::time::Duration;

use feedex_crawl::{Options, Robot, Rules, Scope};
use tempfile::TempDir;
use url::Url;

pub(crate) use self::{
    cluster::Cluster,
    site::{Reply, Site},
    warc::{Record, gzip},
};

/// Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) async fn eventually(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    assert!(tokio::time::timeout(PATIENCE, wait).await.is_ok(), "it never came true that {what}");
}

/// The folders and settings of a crawl that starts from some sites' front pages, with no delay.
pub(crate) struct Crawl {
    pub(crate) options: Options,
    pub(crate) rules: Rules,
    pub(crate) seeds: Vec<Url>,
    _folder: TempDir,
}

impl Crawl {
    pub(crate) fn of<'a>(sites: impl IntoIterator<Item = &'a Site>) -> Self {
        let folder = TempDir::new().unwrap();
        let seeds: Vec<_> = sites.into_iter().map(|site| site.url("/")).collect();
        let scope = Scope::new(&seeds, &[]).unwrap();
        Self {
            options: Options { allow_private: true, ..Options::new(folder.path()) },
            rules: Rules { scope, delay: Duration::ZERO, ..Rules::default() },
            seeds,
            _folder: folder,
        }
    }

    pub(crate) async fn start(&self) -> Robot {
        Robot::alone(self.options.clone(), self.rules.clone(), self.seeds.clone()).await.unwrap()
    }

    /// Crawls alone, to the end.
    pub(crate) async fn run(&self) -> Robot {
        let robot = self.start().await;
        tokio::time::timeout(PATIENCE, robot.stopped()).await.expect("it never ended").unwrap();
        robot
    }

    /// The records of one type, in all the closed archives.
    pub(crate) fn records(&self, kind: &str) -> Vec<Record> {
        let all = warc::read_folder(&self.options.warc);
        all.into_iter().filter(|record| record.field("WARC-Type") == kind).collect()
    }
}
