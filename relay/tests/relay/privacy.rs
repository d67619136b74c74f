//! A feed with a password stays out of the overlay. A public one shows what that spares it.

use feedex_protocol::{Message, Presence, PublicKey};

use crate::rig::{Link, Publisher, Relay, address, new_key};

/// What the relay told two tabs that follow one feed.
#[derive(Debug, PartialEq)]
struct Told {
    candidates: usize,
    notices: usize,
    bodies: usize,
}

/// Two tabs seek each other, then report a link, and then the feed gains an entry.
async fn two_followers(publisher: &Publisher, credentials: &str) -> Told {
    let relay = Relay::start();
    let mut feed = publisher.feed("/feed", &["One"]);
    let url = feed.url.replace("://", &format!("://{credentials}"));
    assert_eq!(relay.feed(&url).await.titles(), ["One"]);
    let presence = |neighbours: &[PublicKey]| {
        let neighbours = neighbours.to_vec();
        Message::Presence(Some(Presence { neighbours, has_room: true, carries: true }))
    };

    let keys = [new_key(), new_key()];
    let mut links = [Link::join(&relay, &keys[0]).await, Link::join(&relay, &keys[1]).await];
    for link in &mut links {
        link.send(Message::Follow(vec![address(&url)])).await;
        link.send(presence(&[])).await;
        link.settle().await;
    }
    let mut told = Told { candidates: 0, notices: 0, bodies: 0 };
    for link in &mut links {
        link.send(Message::Seek(vec![(address(&url).id(), 0)])).await;
        let count = |message| match message {
            Message::Candidates(candidates) => Some(candidates.len()),
            _ => None,
        };
        told.candidates += link.find(count).await;
    }
    for (link, other) in links.iter_mut().zip(keys.iter().rev()) {
        link.send(presence(&[other.public()])).await;
        link.settle().await;
    }

    feed.publish("Two");
    for link in &mut links {
        match link.find(Some).await {
            Message::Notice { .. } => told.notices += 1,
            Message::Bundle(_) => told.bodies += 1,
            other => panic!("the relay sent {other:?}"),
        }
    }
    told
}

#[tokio::test]
async fn followers_of_a_public_feed_are_introduced_and_share_one_body() {
    let told = two_followers(&Publisher::start().await, "").await;
    assert_eq!(told, Told { candidates: 2, notices: 1, bodies: 1 });
}

#[tokio::test]
async fn feed_with_a_password_gets_no_candidates_and_no_notice() {
    let publisher = Publisher::start().await;
    let told = two_followers(&publisher, "ann:secret@").await;
    assert_eq!(told, Told { candidates: 0, notices: 0, bodies: 2 });
    assert_eq!(publisher.log()[0].header("authorization"), Some("Basic YW5uOnNlY3JldA=="));
}

#[tokio::test]
async fn api_never_repeats_a_password() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    publisher.feed("/feed", &["One"]);
    for (path, status) in [("/feed", 200), ("/missing", 502)] {
        let answer = relay.feed(&publisher.url(path).replace("://", "://ann:secret@")).await;
        assert!(answer.status == status && !answer.body.contains("secret"), "{answer:?}");
    }
}
