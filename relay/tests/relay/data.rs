//! The data folder.

use crate::rig::{Link, Publisher, Relay, Tab, failure};

#[tokio::test]
async fn killed_relay_keeps_its_root_key_its_entries_and_its_feeds() {
    let (mut relay, publisher) = (Relay::start(), Publisher::start().await);
    let mut feed = publisher.feed("/feed", &["One", "Two"]);
    let (root, _) = Link::open(&relay).await.challenge().await;
    relay.feed(&feed.url).await;

    relay.kill();
    feed.drop_oldest();
    feed.publish("Three");
    relay.restart();
    // Nobody has asked this process for the feed.
    publisher.polled("/feed").await;
    assert!(publisher.log()[1..].iter().all(|request| request.header("if-none-match").is_some()));

    assert_eq!(Link::open(&relay).await.challenge().await.0, root);
    assert_ne!(Link::open(&Relay::start()).await.challenge().await.0, root);
    Tab::returning(&relay, &feed.url).await.expect_titles(&["One", "Two", "Three"]).await;
}

#[tokio::test]
async fn feed_that_has_lapsed_is_fetched_before_it_is_served() {
    let (mut relay, publisher) = (Relay::start(), Publisher::start().await);
    let mut feed = publisher.feed("/feed", &["One"]);
    relay.feed(&feed.url).await;
    relay.kill();
    relay.database().execute("UPDATE feeds SET wanted_at = 1, fetched_at = 1", ()).unwrap();
    feed.publish("Two");
    relay.restart();
    assert_eq!(relay.feed(&feed.url).await.titles(), ["Two", "One"]);
}

#[tokio::test]
async fn second_relay_on_one_folder_is_refused() {
    let relay = Relay::start();
    assert!(failure(&mut relay.command()).contains("another relay is using it"));
    assert_eq!(relay.get("/healthz").await.status, 200);
}

#[test]
fn folder_of_a_later_format_is_refused_and_left_alone() {
    let mut relay = Relay::start();
    relay.kill();
    relay.database().pragma_update(None, "user_version", 999).unwrap();
    assert!(failure(&mut relay.command()).contains("a later release wrote it (format 999"));
    let version = relay.database().pragma_query_value(None, "user_version", |row| row.get(0));
    assert_eq!(version, Ok(999));
}

#[cfg(unix)]
#[test]
fn database_in_a_folder_that_existed_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;

    let relay = Relay::start();
    for name in ["feedex.sqlite", "feedex.sqlite-wal"] {
        let mode = relay.data().join(name).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600, "{name}");
    }
}
