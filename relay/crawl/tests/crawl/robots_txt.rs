//! RFC 9309, and the sitemaps that the file names.

use std::time::Duration;

use crate::rig::{Crawl, Reply, Site, gzip};

/// Which of `paths` a robot fetches under `file`.
async fn fetched(file: impl Into<Vec<u8>>, paths: &[&str]) -> Vec<String> {
    let site = Site::start().await;
    site.serve("/robots.txt", Reply::text(file));
    let mut crawl = Crawl::of([&site]);
    crawl.seeds = paths.iter().map(|path| site.url(path)).collect();
    crawl.run().await;
    assert_eq!(site.paths()[0], "/robots.txt");
    site.pages()
}

#[tokio::test]
async fn longest_match_wins_and_allow_wins_a_tie() {
    let file = "User-agent: *\nAllow: /a\nDisallow: /a/b\nAllow: /a/b/c\nDisallow: /tie\n\
                Allow: /tie\nDisallow: /*.pdf$\nDisallow: /*?sort";
    let paths = ["/a", "/a/b", "/a/b/c", "/tie", "/x.pdf", "/x.pdfs", "/x?sort=1"];
    assert_eq!(fetched(file, &paths).await, ["/a", "/a/b/c", "/tie", "/x.pdfs"]);
}

#[tokio::test]
async fn groups_that_name_the_robot_are_merged_and_replace_the_general_one() {
    let file = "\u{feff}User-agent: *\rDisallow: /\r\rUser-agent: FEEDEX/0.1 # us\rDisallow: /a\r\
                User-agent: other\rDisallow: /b\rUser-agent: feedex\rDisallow: /c";
    assert_eq!(fetched(file, &["/a", "/b", "/c"]).await, ["/b"]);
}

#[tokio::test]
async fn empty_disallow_does_not_cancel_a_full_one() {
    assert_eq!(fetched("User-agent: *\nDisallow:", &["/a"]).await, ["/a"]);
    assert!(fetched("User-agent: *\nDisallow:\nDisallow: /", &["/a"]).await.is_empty());
}

#[tokio::test]
async fn escapes_match_however_either_side_spells_them() {
    let file = "User-agent: *\nDisallow: /%62az\nDisallow: /~joe\nDisallow: /ツ\nDisallow: /a%2fb";
    let paths = ["/baz", "/%7Ejoe", "/%e3%83%84", "/a%2Fb", "/a/b"];
    assert_eq!(fetched(file, &paths).await, ["/a/b"]);
}

#[tokio::test]
async fn whole_lines_of_the_first_500_kib_count() {
    let (start, end) = ("User-agent: *\n#", "\nDisallow: /early\nDisallow: /l");
    let file = format!("{start}{}{end}ate\n", "x".repeat((500 << 10) - start.len() - end.len()));
    assert_eq!(fetched(file, &["/early", "/late"]).await, ["/late"]);
}

#[tokio::test]
async fn robot_stays_out_if_it_cannot_obey() {
    assert!(fetched("User-agent: *\nCrawl-delay: 1e30", &["/"]).await.is_empty());
    let anchored = "Disallow: /x$\n".repeat(1001);
    assert!(fetched(format!("User-agent: *\n{anchored}"), &["/"]).await.is_empty());
}

#[tokio::test]
async fn client_error_allows_everything_and_server_error_nothing() {
    let sites = [Site::with_pages(2).await, Site::with_pages(2).await, Site::with_pages(2).await];
    sites[0].serve("/robots.txt", Reply::status(403));
    sites[1].serve("/robots.txt", Reply::status(500));
    sites[2].serve_in_turn("/robots.txt", vec![Reply::status(503), Reply::text("")]);
    let crawl = Crawl::of(&sites);
    crawl.run().await;
    assert_eq!(sites[0].pages(), ["/", "/1"]);
    assert_eq!(sites[1].paths(), ["/robots.txt"; 3]);
    assert_eq!(sites[2].pages(), ["/", "/1"]);

    sites[1].serve("/robots.txt", Reply::text(""));
    let mut crawl = crawl;
    crawl.rules.recrawl = Duration::ZERO;
    crawl.run().await;
    assert_eq!(sites[1].pages(), ["/", "/1"], "the failure is not remembered by the next crawl");
    assert_eq!(sites[0].paths()[3..], ["/", "/1"], "but the file is");
}

#[tokio::test]
async fn five_redirects_are_followed_even_to_another_host_but_not_six() {
    for (hops, pages) in [(5, vec!["/"]), (6, vec!["/", "/1"])] {
        let (site, other) = (Site::with_pages(2).await, Site::start().await);
        site.serve("/robots.txt", Reply::redirect(other.url("/1")));
        (1..hops)
            .for_each(|n| other.serve(&format!("/{n}"), Reply::redirect(format!("{}", n + 1))));
        other.serve(&format!("/{hops}"), Reply::text("User-agent: *\nDisallow: /1"));
        let mut crawl = Crawl::of([&site]);
        crawl.rules.delay = Duration::from_millis(30);
        crawl.run().await;
        assert_eq!(site.pages(), pages);
        assert_eq!(other.pages(), ["/1", "/2", "/3", "/4", "/5"]);
        assert!(other.shortest_gap() >= crawl.rules.delay);
    }
}

#[tokio::test]
async fn sitemap_index_leads_through_a_gzipped_sitemap_to_unlinked_pages() {
    let (site, stranger) = (Site::start().await, Site::start().await);
    let (front, elsewhere) = (site.url("/"), stranger.url("/"));
    site.serve("/robots.txt", Reply::text(format!("Sitemap: {front}index.xml")));
    let index = format!(
        "<?xml version='1.0'?><sitemapindex><sitemap><loc>{front}map.gz</loc></sitemap></sitemapindex>"
    );
    let map = format!(
        "<urlset><url><loc>\n {front}a?x=1&amp;y=2 </loc><i:image><i:loc>{front}i.png</i:loc></i:image>\
         </url><url><loc><![CDATA[{front}b]]></loc></url><url><loc>{elsewhere}</loc></url><url><loc>"
    );
    site.serve("/index.xml", Reply::html(index));
    site.serve("/map.gz", Reply::ok("application/gzip", gzip(map)));
    let crawl = Crawl::of([&site]);
    crawl.run().await;
    assert_eq!(site.pages(), ["/", "/a?x=1&y=2", "/b", "/index.xml", "/map.gz"]);
    assert!(stranger.paths().is_empty());
    assert_eq!(crawl.records("metadata")[0].block, "problem: the sitemap was read only in part");
}
