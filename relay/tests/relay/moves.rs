//! Redirects, and addresses that only lead to a feed.

use feedex_protocol::{FeedStatus, Record};

use crate::rig::{Publisher, Relay, Reply, Tab, address};

#[tokio::test]
async fn permanent_redirect_gives_a_moved_record_and_ends_the_polling() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    let (old, new) = (publisher.feed("/old", &["One"]), publisher.feed("/new", &["One", "Two"]));
    let tab = Tab::following(&relay, &old.url).await;
    tab.expect_titles(&["One"]).await;
    publisher.serve("/old", Reply::redirect(301, "/new"));

    let moved = Record::Moved(address(&new.url));
    let seen = tab.until(|seen| seen.records().any(|record| *record == moved)).await;
    let after = Tab::following(&relay, &new.url).await.expect_titles(&["One", "Two"]).await;
    assert_eq!(after.entries().next().unwrap().id, seen.entries().next().unwrap().id);
    assert_eq!(relay.feed(&old.url).await.titles(), ["Two", "One"]);
    publisher.polled("/new").await;
    assert_eq!(publisher.log().iter().filter(|request| request.status == 301).count(), 1);
}

#[tokio::test]
async fn feed_that_moves_while_its_readers_are_away_is_followed_there() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    let (old, mut new) = (publisher.feed("/old", &["One"]), publisher.feed("/new", &["Two"]));
    relay.feed(&old.url).await;
    publisher.serve("/old", Reply::redirect(308, "/new"));
    publisher.requests("/new", 3).await;
    new.drop_oldest();
    new.publish("Three");
    Tab::returning(&relay, &new.url).await.expect_titles(&["Two", "Three"]).await;
}

#[tokio::test]
async fn feed_that_moves_back_is_polled_again() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    let old = publisher.feed("/old", &["One"]);
    publisher.feed("/new", &["One"]);
    relay.feed(&old.url).await;
    publisher.serve("/old", Reply::redirect(301, "/new"));
    publisher.requests("/new", 3).await;

    publisher.feed("/old", &["One", "Two"]);
    publisher.serve("/new", Reply::redirect(301, "/old"));
    Tab::returning(&relay, &old.url).await.expect_titles(&["One", "Two"]).await;
    let moved = Record::Moved(address(&old.url));
    let tab = Tab::returning(&relay, &publisher.url("/new")).await;
    tab.until(|seen| seen.records().any(|record| *record == moved)).await;
    assert_eq!(relay.feed(&publisher.url("/new")).await.titles(), ["Two", "One"]);
}

#[tokio::test]
async fn temporary_redirect_moves_nothing() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    publisher.feed("/mirror", &["One"]);
    let url = publisher.serve("/feed", Reply::redirect(302, "/mirror"));
    Tab::following(&relay, &url).await.expect_titles(&["One"]).await;
    publisher.polled("/feed").await;
    assert_eq!(relay.feed(&url).await.json()["feed_url"], url);
}

#[tokio::test]
async fn tab_that_follows_a_site_is_told_its_feed() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    let feed = publisher.feed("/feed", &["One"]);
    let tab = Tab::following(&relay, &publisher.serve("/", Reply::page("/feed"))).await;
    let seen = tab.until(|seen| !seen.statuses.is_empty()).await;
    assert_eq!(seen.statuses[0], FeedStatus::Elsewhere(address(&feed.url)));
}
