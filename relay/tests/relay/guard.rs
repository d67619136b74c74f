//! Private targets, of which the test's own publisher is one.

use feedex_protocol::FeedStatus;

use crate::rig::{Publisher, Relay, Tab};

#[tokio::test]
async fn loopback_is_fetched_only_with_allow_private() {
    let publisher = Publisher::start().await;
    let feed = publisher.feed("/feed", &["One"]);
    let relay = Relay::start_bare(&[]);
    for host in ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"] {
        let url = format!("http://{host}:{}/feed", publisher.port);
        relay.feed(&url).await.assert_error(502, "--allow-private");
    }
    let seen = Tab::following(&relay, &feed.url).await.until(|s| !s.statuses.is_empty()).await;
    assert!(matches!(&seen.statuses[0], FeedStatus::Failed(why) if why.contains("private")));
    assert!(publisher.log().is_empty());

    let relay = Relay::start_bare(&["--allow-private"]);
    assert_eq!(relay.feed(&feed.url).await.titles(), ["One"]);
}
