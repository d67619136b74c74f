//! What ends a tab's link, and what does not.

use feedex_protocol::{Hello, Message, Signed, VERSION, limits};

use crate::rig::{Link, Publisher, Relay, address, new_key};

#[tokio::test]
async fn hello_signed_with_another_key_cuts_the_link_and_spares_the_keys_owner() {
    let (relay, key) = (Relay::start(), new_key());
    let mut owner = Link::join(&relay, &key).await;
    let mut link = Link::open(&relay).await;
    let (root, nonce) = link.challenge().await;
    let forged = Signed::new(Hello { peer: key.public(), root, nonce }, &new_key());
    link.send(Message::Hello(Box::new(forged))).await;
    link.assert_cut().await;
    assert_eq!(owner.settle().await, []);
}

#[tokio::test]
async fn hello_for_another_challenge_cuts_the_link() {
    let (relay, key) = (Relay::start(), new_key());
    let (root, nonce) = Link::open(&relay).await.challenge().await;
    let mut link = Link::open(&relay).await;
    link.challenge().await;
    let replayed = Signed::new(Hello { peer: key.public(), root, nonce }, &key);
    link.send(Message::Hello(Box::new(replayed))).await;
    link.assert_cut().await;
}

#[tokio::test]
async fn follow_before_hello_cuts_the_link() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    let mut link = Link::open(&relay).await;
    link.challenge().await;
    link.send(Message::Follow(vec![address(&publisher.url("/feed"))])).await;
    link.assert_cut().await;
}

#[tokio::test]
async fn oversized_message_cuts_the_link_where_a_smaller_one_is_served() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    let feed = address(&format!("{}?{}", publisher.feed("/feed", &[]).url, "x".repeat(2000)));
    let fitting = limits::REQUEST_BYTES / (feed.as_str().len() + 4);
    let mut link = Link::join(&relay, &new_key()).await;
    link.send(Message::Follow(vec![feed.clone(); fitting])).await;
    assert!(link.settle().await.iter().any(|message| matches!(message, Message::Heads(_))));

    let oversized = Message::Follow(vec![feed; fitting + 2]);
    assert!(oversized.encoded_len() > limits::REQUEST_BYTES);
    let mut link = Link::join(&relay, &new_key()).await;
    link.send(oversized).await;
    link.assert_cut().await;
}

#[tokio::test]
async fn undecodable_message_cuts_its_own_link_alone() {
    let relay = Relay::start();
    let mut bystander = Link::join(&relay, &new_key()).await;
    let mut other_version = Message::Heartbeat.encode();
    other_version[0] += 1;
    for bytes in [Vec::new(), vec![VERSION, 0xff, 0xff], other_version] {
        let mut link = Link::join(&relay, &new_key()).await;
        link.send_bytes(bytes).await;
        link.assert_cut().await;
    }
    assert_eq!(bystander.settle().await, []);
}

#[tokio::test]
async fn second_link_with_one_key_replaces_the_first() {
    let (relay, key) = (Relay::start(), new_key());
    let first = Link::join(&relay, &key).await;
    let mut second = Link::join(&relay, &key).await;
    first.assert_cut().await;
    assert_eq!(second.settle().await, []);
}
