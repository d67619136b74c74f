//! Which relays link, and whose signatures count.

use std::{
    io::{BufRead, BufReader},
    net::TcpListener,
    process::Stdio,
};

use crate::rig::{Member, Publisher, Relay, Tab, failure, feedex};

#[test]
fn id_is_the_same_before_and_while_the_relay_runs_and_through_its_file() {
    let mut relay = Relay::prepare();
    let id = relay.id();
    relay.restart();
    assert_eq!(relay.id(), id);
    assert_ne!(Relay::prepare().id(), id);

    let file = relay.data().join("relay.toml");
    std::fs::write(&file, format!("data = '{}'\nlog = 'warn'", relay.data().display())).unwrap();
    let output = feedex().args(["id", "--config"]).arg(file).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("{id}\n"));
}

#[tokio::test]
async fn printed_address_is_one_that_a_peer_can_dial() {
    let (listener, mut dialler) = (Relay::prepare(), Member::prepare());
    let mut command = listener.command();
    let mut child = command.args(["--peer", &dialler.id]).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    let linked = tokio::spawn(async move {
        dialler.start(&[line.strip_prefix("Peers reach it at ").unwrap()], &[]);
        dialler.logged(&["linked to a relay", &listener.id()]).await;
    });
    let outcome = linked.await;
    child.kill().and_then(|()| child.wait()).unwrap();
    outcome.unwrap();
}

#[test]
fn mistyped_peer_is_refused_with_the_reason() {
    let (relay, id) = (Relay::prepare(), Relay::prepare().id());
    for (peer, reason) in [
        ("http://relay.example/".into(), "neither an address nor an id"),
        (id[..id.len() - 1].into(), "neither an address nor an id"),
        ("/ip4/127.0.0.1/tcp/9080".into(), "does not end in the relay's id"),
        (format!("/ip4/127.0.0.1/udp/9080/p2p/{id}"), "not a host and a TCP port"),
        (format!("/ip4/127.0.0.1/tpc/9080/p2p/{id}"), "tpc"),
        ("QmYyQSo1c1Ym7orWxLYvCrM2EmxFTANf8wXmmE7DWjhx5N".into(), "no Ed25519 key"),
        (relay.id(), "names this relay itself"),
    ] {
        let complaint = failure(relay.command().args(["--peer", &peer]));
        assert!(complaint.contains(reason), "{peer}: {complaint}");
    }
}

#[tokio::test]
async fn port_for_peers_is_taken_only_with_peers_and_never_shared() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    Relay::start_with(&[&format!("--peer-listen={}", taken.local_addr().unwrap())]);

    let (a, _b) = Member::pair(&[]).await;
    let socket = format!("127.0.0.1:{}", a.peer_address.split('/').nth(4).unwrap());
    let third = Relay::prepare();
    let complaint = failure(third.command().args(["--peer", &a.id, "--peer-listen", &socket]));
    assert!(complaint.contains("cannot listen for peers"), "{complaint}");
}

#[tokio::test]
async fn peers_come_from_a_list_in_the_file_or_the_variable() {
    let [mut hub, mut a, mut b] = [(); 3].map(|()| Member::prepare());
    let file = hub.data().join("relay.toml");
    std::fs::write(&file, format!("peer = ['{}', '{}']", a.id, b.peer_address)).unwrap();
    hub.start(&[], &[&format!("--config={}", file.display())]);
    a.start(&[&hub.peer_address], &[]);
    b.start(&[&hub.id], &[]);
    hub.linked_to(&a).await;
    hub.linked_to(&b).await;

    let relay = Relay::prepare();
    let complaint = failure(relay.command().env("FEEDEX_PEER", format!("{},{}", a.id, relay.id())));
    assert!(complaint.contains("names this relay itself"), "{complaint}");
}

#[tokio::test]
async fn relay_that_is_trusted_does_not_link_to_one_that_it_does_not_trust() {
    let [mut wary, mut stranger, friend] = [(); 3].map(|()| Member::prepare());
    let publisher = Publisher::start().await;
    let feed = publisher.feed("/feed", &["One"]);
    wary.start(&[&friend.id], &[]);
    stranger.start(&[&wary.peer_address], &[]);
    for relay in [&wary, &stranger] {
        relay.feed(&feed.url).await;
    }
    wary.logged(&["refused a relay", &stranger.id]).await;
    stranger.logged(&["must name this relay's id", &wary.id]).await;
    for relay in [&wary, &stranger] {
        publisher.polled_by(&relay.agent, "/feed", 6).await;
    }
    assert_eq!((wary.bundles_of(&stranger), stranger.bundles_of(&wary)), (0, 0));
}

#[tokio::test]
async fn other_relay_at_a_peers_address_is_refused() {
    let [mut relay, mut other, expected] = [(); 3].map(|()| Member::prepare());
    other.start(&[&relay.id], &[]);
    relay.start(&[&other.peer_address.replace(&other.id, &expected.id)], &[]);
    relay.logged(&["cannot reach a relay", &expected.id, &other.id]).await;
}

#[tokio::test]
async fn peer_of_a_peer_is_not_trusted_and_starves_nobody() {
    let [mut far, mut middle, mut near] = [(); 3].map(|()| Member::prepare());
    let publisher = Publisher::start().await;
    let mut feed = publisher.feed_ranked(&[&far, &middle, &near], &["One"]);
    far.start(&[&middle.id], &[]);
    far.feed(&feed.url).await;
    middle.start(&[&far.peer_address, &near.id], &[]);
    middle.briefed().await;
    Tab::following(&middle, &feed.url).await.expect_titles(&["One"]).await;
    // Once it has checked the feed, the middle one reports it, in the far one's bundles.
    publisher.polled_by(&middle.agent, &feed.path, 2).await;

    // Were it to stand by for the middle one, it would not fetch again within the test.
    near.start(&[&middle.peer_address], &["--max-interval=1h"]);
    near.briefed().await;
    let tab = Tab::following(&near, &feed.url).await;
    tab.until(|seen| seen.listed() == ["One"]).await;
    feed.publish("Two");
    let seen = tab.until(|seen| seen.listed() == ["One", "Two"]).await;

    assert!(middle.bundles_of(&far) > 0);
    assert_eq!((near.bundles_of(&far), far.bundles_of(&near)), (0, 0));
    assert!(!seen.signers.contains(&far.key()));
}
