//! What one address may take of an open relay, and that others go on when it takes too much.

use feedex_protocol::Message;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::rig::{Link, Publisher, Relay, Tab, address, eventually, in_time, new_key};

#[tokio::test]
async fn client_at_its_limit_of_connections_gets_another_only_by_closing_one() {
    let relay = Relay::start_with(&["--client-connections=2"]);
    let greedy = relay.client(2);
    let (first, _second) = (greedy.link().await.unwrap(), greedy.link().await.unwrap());
    assert_eq!(greedy.link().await.err(), Some(None));
    assert!(relay.client(3).link().await.is_ok());
    drop(first);
    eventually("it has room", async || greedy.link().await.is_ok()).await;
}

#[tokio::test]
async fn full_relay_refuses_newcomers_and_serves_those_that_it_has() {
    let relay = Relay::start_with(&["--max-connections=1"]);
    let mut link = Link::join(&relay, &new_key()).await;
    assert_eq!(relay.client(2).link().await.err(), Some(None));
    assert_eq!(link.settle().await, []);
}

#[tokio::test]
async fn client_that_has_taken_its_bytes_is_refused_on_every_route_and_its_link_cut() {
    let relay = Relay::start_with(&["--client-megabytes=1"]);
    let greedy = relay.client(2);
    let mut link = greedy.link().await.unwrap().greet(&new_key()).await;
    let megabyte = "x".repeat(1_000_000);
    let mut taken = 0;
    while greedy.post("/api/v1/directory", &[("q", &megabyte)]).await.status != 429 {
        taken += 1;
        assert!(taken < 10);
        if greedy.get("/healthz").await.status == 429 {
            break;
        }
    }
    assert!(taken >= 5);
    greedy.get("/").await.assert_error(429, "taken too much");
    link.send(Message::Heartbeat).await;
    link.assert_cut().await;
    assert_eq!(relay.client(3).get("/").await.status, 200);
}

#[tokio::test]
async fn only_feeds_that_are_new_to_the_relay_count_against_a_client() {
    let (relay, publisher) = (Relay::start_with(&["--client-feeds=1"]), Publisher::start().await);
    let [one, two] = ["/one", "/two"].map(|path| publisher.feed(path, &["News"]).url);
    let client = relay.client(2);
    assert_eq!(client.feed(&one).await.status, 200);
    client.feed(&two).await.assert_error(429, "as many new feeds");
    let mut link = client.link().await.unwrap().greet(&new_key()).await;
    link.send(Message::Follow(vec![address(&two)])).await;
    assert!(format!("{:?}", link.settle().await).contains("as many new feeds"));
    assert!(publisher.requests("/two", 0).await.is_empty());

    assert_eq!(relay.client(3).feed(&two).await.status, 200);
    assert_eq!(client.feed(&two).await.status, 200);
}

#[tokio::test]
async fn forwarded_address_is_believed_only_from_a_trusted_proxy() {
    let relay = Relay::start_with(&["--client-connections=1", "--trusted-proxy=127.0.0.8/30"]);
    let through = |host, hops| relay.client(host).with("x-forwarded-for", hops);
    let _held = through(9, "192.0.2.1").link().await.unwrap();
    for hops in ["192.0.2.1:4000", "127.0.0.1, 192.0.2.1", "192.0.2.1, 127.0.0.10"] {
        assert_eq!(through(9, hops).link().await.err(), Some(Some(429)), "{hops}");
    }
    let _other = through(9, "2001:db8::1").link().await.unwrap();
    assert_eq!(through(9, "2001:db8::2").link().await.err(), Some(Some(429)));
    through(9, "nobody").get("/").await.assert_error(400, "X-Forwarded-For");

    let _stranger = through(2, "192.0.2.1").link().await.unwrap();
    assert_eq!(through(2, "192.0.2.2").link().await.err(), Some(None));
}

#[tokio::test]
async fn clients_that_stall_or_flood_are_dropped_while_another_gets_its_entries() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    let mut feed = publisher.feed("/feed", &["One"]);
    let tab = Tab::returning(&relay, &feed.url).await;
    tab.expect_titles(&["One"]).await;

    let mut stalled = Vec::new();
    for _ in 0..100 {
        let mut stream = relay.client(2).connect().await;
        stream.write_all(b"GET / HTTP/1.1\r\nHost: rel").await.unwrap();
        stalled.push(stream);
    }
    let mut flooder = relay.client(3).link().await.unwrap().greet(&new_key()).await;
    let flood = tokio::spawn(async move {
        loop {
            for _ in 0..500 {
                flooder.send(Message::Heartbeat).await;
            }
            for _ in 0..500 {
                let Some(_) = flooder.next().await else { return };
            }
        }
    });
    feed.publish("Two");
    tab.expect_titles(&["One", "Two"]).await;
    in_time(flood).await.expect("the flooder is still served").unwrap();
    for mut stream in stalled {
        assert!(in_time(stream.read_to_end(&mut Vec::new())).await.is_some(), "it is still open");
    }
}
