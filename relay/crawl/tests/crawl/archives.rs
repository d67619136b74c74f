//! Recrawls, and when files are closed.

use std::{fs, sync::Arc, time::Duration};

use data_encoding::HEXLOWER;
use feedex_crawl::{Archive, Change, Outcome};
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

use crate::rig::{Cluster, Crawl, Reply, Site, eventually};

/// The first archive in the journal, checked against its file.
async fn closed(cluster: &mut Cluster, crawl: &Crawl) -> Archive {
    let find = |change: &Change| match change {
        Change::Archive(archive) => Some(archive.clone()),
        _ => None,
    };
    let archive = cluster.read_until(find).await;
    let file = fs::read(crawl.options.warc.join(&archive.name)).unwrap();
    assert_eq!(archive.bytes, file.len() as u64);
    assert_eq!(archive.sha256, HEXLOWER.encode(&Sha256::digest(file)));
    archive
}

/// A site whose second page never comes, so that a robot is never out of work.
async fn stalling() -> Site {
    let site = Site::with_pages(2).await;
    site.serve("/1", Reply::html("Never").behind(&Arc::new(Semaphore::new(0))));
    site
}

#[tokio::test]
async fn recrawl_is_conditional_and_each_revisit_refers_to_the_full_copy() {
    const DATE: &str = "Tue, 01 Sep 2026 00:00:00 GMT";
    let site = Site::start().await;
    site.serve("/", Reply::links(["/news"]).with("etag", "\"1\"").with("last-modified", DATE));
    site.serve("/news", Reply::html("Old").with("etag", "\"1\""));
    let mut crawl = Crawl::of([&site]);
    crawl.run().await;
    assert_eq!(crawl.run().await.progress().fetched, 0, "nothing is a week old");

    site.serve("/news", Reply::links(["/more"]).with("etag", "\"2\""));
    crawl.rules.recrawl = Duration::ZERO;
    assert_eq!(crawl.run().await.progress().fetched, 3);
    assert_eq!(site.log()[3].headers["if-modified-since"], DATE);
    crawl.run().await;
    let copies = crawl.records("response");
    let revisits = crawl.records("revisit");
    // Pages that fall due in the same millisecond come in either order.
    let mut paths: Vec<_> = revisits.iter().map(|it| it.path()).collect();
    paths.sort_unstable();
    assert_eq!(paths, ["/", "/", "/news"]);
    for revisit in revisits {
        let copy = copies.iter().rfind(|copy| copy.path() == revisit.path()).unwrap();
        assert_eq!(revisit.field("WARC-Refers-To-Date"), copy.field("WARC-Date"));
    }
}

#[tokio::test]
async fn leased_robot_recrawls_by_itself() {
    let site = Site::start().await;
    site.serve("/", Reply::html("Same").with("etag", "\"1\""));
    let mut crawl = Crawl::of([&site]);
    crawl.rules.recrawl = Duration::from_secs(1);
    let mut cluster = Cluster::start(&crawl).await;
    cluster.lease(&site, 1, None).await;
    let revisit = |change: &Change| match change {
        Change::Page(page) => page.visit.clone().filter(|it| it.outcome == Outcome::Status(304)),
        _ => None,
    };
    let revisit = cluster.read_until(revisit).await;
    assert!(revisit.at >= revisit.validators.unwrap().archived_at + 1000);
}

#[tokio::test]
async fn file_is_closed_when_work_runs_out() {
    let site = Site::with_pages(3).await;
    let mut crawl = Crawl::of([&site]);
    crawl.options.name = "kyoto".into();
    let mut cluster = Cluster::start(&crawl).await;
    cluster.lease(&site, 1, None).await;
    let archive = closed(&mut cluster, &crawl).await;
    assert!(archive.name.starts_with("kyoto-"));
    assert_eq!(crawl.records("warcinfo")[0].field("WARC-Filename"), archive.name);
    assert_eq!(crawl.records("response").len(), 3);
}

#[tokio::test]
async fn file_is_closed_when_it_is_old_or_the_robot_stops() {
    for stops in [false, true] {
        let site = stalling().await;
        let mut crawl = Crawl::of([&site]);
        crawl.options.timeout = Duration::from_hours(1);
        crawl.options.rotate = Duration::from_millis(if stops { u64::MAX } else { 100 });
        let mut cluster = Cluster::start(&crawl).await;
        cluster.lease(&site, 1, None).await;
        cluster.outcome(&site.url("/")).await;
        if stops {
            cluster.robot.stop().await.unwrap();
        }
        closed(&mut cluster, &crawl).await;
    }
}

#[tokio::test]
async fn file_left_open_is_cut_to_its_last_whole_record_and_reported() {
    let site = stalling().await;
    let crawl = Crawl::of([&site]);
    let mut cluster = Cluster::start(&crawl).await;
    cluster.lease(&site, 1, None).await;
    cluster.outcome(&site.url("/")).await;
    eventually("it stalled", async || site.pages().len() == 2).await;
    let open = fs::read_dir(&crawl.options.warc).unwrap().next().unwrap().unwrap();
    let whole = fs::read(open.path()).unwrap();

    for torn in [0, 1, 10, 11, 100] {
        // The robot is idle, so a copy of its folder is what a kill would leave.
        let copy = Crawl::of([&site]);
        for name in ["crawl.sqlite", "crawl.sqlite-wal"] {
            fs::copy(crawl.options.data.join(name), copy.options.data.join(name)).unwrap();
        }
        fs::create_dir(&copy.options.warc).unwrap();
        fs::write(copy.options.warc.join(open.file_name()), [&whole, &whole[..torn]].concat())
            .unwrap();
        let archive = closed(&mut Cluster::start(&copy).await, &copy).await;
        assert_eq!(archive.bytes, whole.len() as u64);
        assert_eq!(copy.records("response").len(), 1);
    }
}
