//! The bounds on what strangers can make the relay follow and keep.

use feedex_protocol::FeedStatus;

use crate::rig::{Publisher, Relay, Tab, eventually};

fn count(relay: &Relay, table: &str) -> u32 {
    relay
        .database()
        .query_row(&format!("SELECT count(*) FROM {table}"), (), |row| row.get(0))
        .unwrap()
}

#[tokio::test]
async fn new_feeds_past_the_rate_are_refused_and_a_tabs_are_taken_up_later() {
    let relay =
        Relay::start_with(&["--new-feeds-per-minute=6", "--min-interval=1h", "--max-interval=1h"]);
    let publisher = Publisher::start().await;
    let mut urls = (0..).map(|n| publisher.feed(&format!("/{n}"), &["One"]).url);
    let known = urls.next().unwrap();
    relay.feed(&known).await;
    let batch: Vec<_> = urls.by_ref().take(40).collect();
    let form: Vec<_> = batch.iter().map(|url| ("url", url.as_str())).collect();
    let feeds = relay.post("/api/v1/refresh", &form).await.json();
    let taken = feeds["feeds"].as_array().unwrap().iter().filter(|feed| feed["error"].is_null());
    assert_eq!((taken.count(), publisher.log().len()), (29, 30));

    let late = urls.next().unwrap();
    relay.feed(&late).await.assert_error(429, "too quickly");
    assert_eq!(relay.feed(&known).await.titles(), ["One"]);
    let seen = Tab::following(&relay, &late).await.expect_titles(&["One"]).await;
    assert!(matches!(&seen.statuses[0], FeedStatus::Failed(why) if why.contains("too quickly")));
}

#[tokio::test]
async fn retention_drops_history_and_keeps_the_present_document() {
    let (relay, publisher) = (Relay::start_with(&["--retention=1s"]), Publisher::start().await);
    let mut feed = publisher.feed("/feed", &["One"]);
    relay.feed(&feed.url).await;
    for title in ["Two", "Three"] {
        feed.drop_oldest();
        feed.publish(title);
        publisher.polled("/feed").await;
    }
    feed.publish("Four");
    eventually("two went", async || relay.feed(&feed.url).await.titles() == ["Four", "Three"])
        .await;

    let tab = Tab::returning(&relay, &feed.url).await;
    tab.expect_titles(&["Three", "Four"]).await;
    feed.publish("Five");
    tab.expect_titles(&["Three", "Four", "Five"]).await;
}

#[tokio::test]
async fn abandoned_feed_is_removed_whole_and_a_followed_one_is_not() {
    let relay = Relay::start_with(&["--retention=1s", "--forget-after=200ms"]);
    let publisher = Publisher::start().await;
    let tab = Tab::following(&relay, &publisher.feed("/kept", &["Kept"]).url).await;
    tab.expect_titles(&["Kept"]).await;
    relay.feed(&publisher.feed("/left", &["Left"]).url).await;
    eventually("one went", async || count(&relay, "feeds") == 1).await;
    assert_eq!(["bundles", "entries", "descriptions"].map(|table| count(&relay, table)), [1; 3]);
    assert_eq!(relay.feed(&publisher.url("/kept")).await.titles(), ["Kept"]);
}
