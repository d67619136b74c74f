//! The operator's lists of feeds and hosts.

use feedex_protocol::FeedStatus;

use crate::rig::{Publisher, Relay, Reply, Tab};

#[tokio::test]
async fn blocked_feed_is_erased_from_the_disk_and_refused() {
    let (mut relay, publisher) = (Relay::start(), Publisher::start().await);
    let [bad, good] = ["/unwelcome", "/welcome"].map(|path| publisher.feed(path, &["One"]).url);
    relay.feed(&good).await;
    let bundles = relay.rows("bundles");
    relay.feed(&bad).await;
    assert!(relay.has_on_disk("/unwelcome"));

    relay.restart_with(&["--block-feed", &bad]);
    let fetches = publisher.requests("/unwelcome", 0).await.len();
    relay.feed(&bad).await.assert_error(403, "blocked");
    let refused = FeedStatus::Failed("The relay's operator has blocked this feed.".into());
    Tab::returning(&relay, &bad).await.until(|seen| seen.statuses.contains(&refused)).await;
    publisher.polled("/welcome").await;
    assert_eq!(publisher.requests("/unwelcome", 0).await.len(), fetches);
    assert!(!relay.has_on_disk("/unwelcome"));
    assert_eq!((relay.rows("bundles"), relay.rows("entries")), (bundles, 1));
    assert_eq!(relay.feed(&good).await.titles(), ["One"]);
}

#[tokio::test]
async fn blocked_host_is_not_reached_through_a_redirect_or_a_page() {
    let relay = Relay::start_with(&["--block-host=localhost"]);
    let publisher = Publisher::start().await;
    let url = publisher.feed("/feed", &["One"]).url.replace("127.0.0.1", "LocalHost");
    relay.feed(&url).await.assert_error(403, "blocked");
    for (path, reply) in [("/moved", Reply::redirect(302, &url)), ("/page", Reply::page(&url))] {
        let answer = relay.feed(&publisher.serve(path, reply)).await;
        assert!(answer.status > 400 && answer.body.contains("blocked"), "{answer:?}");
    }
    assert!(publisher.requests("/feed", 0).await.is_empty());
}

#[tokio::test]
async fn feed_that_is_not_allowed_is_refused_and_its_entries_kept() {
    let (mut relay, publisher) = (Relay::start(), Publisher::start().await);
    let (allowed, mut other) = (publisher.feed("/a", &["One"]), publisher.feed("/b", &["Old"]));
    relay.feed(&other.url).await;
    relay.restart_with(&["--allow-feed", &allowed.url]);
    assert_eq!(relay.feed(&allowed.url).await.titles(), ["One"]);
    relay.feed(&other.url).await.assert_error(403, "has allowed");

    other.drop_oldest();
    relay.restart_with(&["--allow-host=127.0.0.1"]);
    assert_eq!(relay.feed(&other.url).await.titles(), ["Old"]);
}
