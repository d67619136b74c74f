//! `feedex backup`, `restore` and `replace-key`, on a relay that is running.

use tempfile::TempDir;

use crate::rig::{Link, Publisher, Relay, Tab, eventually};

fn back_up(relay: &Relay) -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("backup").display().to_string();
    relay.run(&["backup", &file]).unwrap();
    (folder, file)
}

/// Runs a command for which the relay stops, and waits until that serves again.
async fn interrupt(relay: &Relay, words: &[&str]) -> String {
    let output = relay.run(words).unwrap();
    eventually("the relay is back", async || relay.is_listening()).await;
    output
}

#[tokio::test]
async fn backup_brings_the_key_and_the_history_to_a_new_folder() {
    let (old, publisher) = (Relay::start(), Publisher::start().await);
    let mut feed = publisher.feed("/feed", &["One"]);
    old.feed(&feed.url).await;
    let (_folder, file) = back_up(&old);
    let id = old.id();
    drop(old);
    feed.drop_oldest();
    feed.publish("Two");

    let mut new = Relay::prepare();
    new.run(&["restore", &file]).unwrap();
    new.restart();
    assert_eq!(new.id(), id);
    Tab::returning(&new, &feed.url).await.expect_titles(&["One", "Two"]).await;
}

#[tokio::test]
async fn replaced_key_signs_the_present_entries_and_the_old_one_is_no_longer_trusted() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    let feed = publisher.feed("/feed", &["One"]);
    let before = Tab::returning(&relay, &feed.url).await.expect_titles(&["One"]).await;
    let (root, _) = Link::open(&relay).await.challenge().await;

    assert_eq!(interrupt(&relay, &["replace-key"]).await, relay.id());
    assert_ne!(Link::open(&relay).await.challenge().await.0, root);
    let after = Tab::returning(&relay, &feed.url).await.expect_titles(&["One"]).await;
    assert!(!after.signers.contains(&before.signers[0]));
}

#[tokio::test]
async fn restore_brings_back_neither_a_replaced_key_nor_a_revoked_token() {
    let relay = Relay::start_with(&["--invite-only"]);
    let revoked = relay.invite("leaked");
    let (_folder, file) = back_up(&relay);
    relay.run(&["access", "revoke", "leaked"]).unwrap();
    let (newer, id) = (relay.invite("newer"), interrupt(&relay, &["replace-key"]).await);

    interrupt(&relay, &["restore", &file]).await;
    assert_eq!(relay.id(), id);
    assert_eq!(relay.bearer(&revoked).get("/api/v1/admission").await.status, 401);
    assert_eq!(relay.bearer(&newer).get("/api/v1/admission").await.status, 204);
}

#[tokio::test]
async fn file_that_is_no_whole_backup_is_refused_and_the_relay_left_alone() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    let mut feed = publisher.feed("/feed", &["One"]);
    let tab = Tab::returning(&relay, &feed.url).await;
    tab.expect_titles(&["One"]).await;
    let (_folder, file) = back_up(&relay);
    let whole = std::fs::read(&file).unwrap();
    for bytes in [&whole[..whole.len() / 2], b"<opml/>", b""] {
        std::fs::write(&file, bytes).unwrap();
        assert!(relay.run(&["restore", &file]).unwrap_err().contains("not a whole backup"));
    }
    let own = relay.data().join("feedex.sqlite").display().to_string();
    assert!(relay.run(&["backup", &own]).unwrap_err().contains("outside the data folder"));
    feed.publish("Two");
    tab.expect_titles(&["One", "Two"]).await;
}
