//! The operator's routes, the log, and stopping.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use crate::rig::{Link, Publisher, Relay, Reply, Tab, eventually, new_key};

const TOKEN: &str = "a token for the operator";
const ROUTES: [&str; 5] =
    ["/operator", "/operator/", "/operator/index.html", "/operator/status", "/metrics"];

#[tokio::test]
async fn every_operator_route_refuses_a_request_without_the_token() {
    let mut relay = Relay::start_with(&["--operator-token", TOKEN, "--invite-only"]);
    let basic = |login: &str| format!("Basic {}", BASE64_STANDARD.encode(login));
    let by = |login: &str| relay.client(1).with("authorization", &basic(login));
    let invited = relay.bearer(&relay.invite("reader"));
    let strangers = [relay.client(1), relay.bearer(&TOKEN[1..]), by(&format!("{TOKEN}:")), invited];
    for route in ROUTES {
        for stranger in &strangers {
            stranger.get(route).await.assert_error(401, "operator's token");
        }
        for operator in [relay.bearer(TOKEN), by(&format!("anyone:{TOKEN}"))] {
            assert!(matches!(operator.get(route).await.status, 200 | 308), "{route}");
        }
    }
    for detour in ["//operator/", "/%6fperator/", "/embed/../operator/", "/operator//"] {
        assert_eq!(relay.get(detour).await.status, 404, "{detour}");
    }

    relay.restart_with(&["--invite-only"]);
    for route in ROUTES {
        relay.bearer("").get(route).await.assert_error(401, "without --operator-token");
    }
}

#[tokio::test]
async fn metrics_count_peers_feeds_failures_and_bytes() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    let metric = async |name: &str| -> u64 {
        let text = relay.get("/metrics").await.body;
        let value = text.lines().find_map(|line| line.strip_prefix(&format!("feedex_{name} ")));
        value.unwrap().parse().unwrap()
    };
    let sent = r#"sent_bytes_total{kind="bundles"}"#;
    assert_eq!([metric("peers").await, metric("feeds").await, metric(sent).await], [0; 3]);

    let mut feed = publisher.feed("/feed", &["One"]);
    let tab = Tab::returning(&relay, &feed.url).await;
    tab.expect_titles(&["One"]).await;
    feed.publish("Two");
    tab.expect_titles(&["One", "Two"]).await;
    assert_eq!([metric("peers").await, metric("feeds").await], [1; 2]);
    assert!(metric(sent).await > 0 && metric("push_bytes_total").await > 0);
    assert_eq!(metric("failed_fetches_total").await, 0);

    publisher.serve("/feed", Reply::status(500));
    eventually("the feed is failing", async || metric("failing_feeds").await == 1).await;
    drop(tab);
    eventually("the tab has left", async || metric("peers").await == 0).await;
}

#[tokio::test]
async fn json_log_has_one_object_a_line() {
    let (relay, publisher) = (Relay::start_with(&["--log-format=json"]), Publisher::start().await);
    relay.feed(&publisher.url("/missing")).await;
    relay.logged(&["404"]).await;
    let read = |line| serde_json::from_str(line).unwrap();
    let log = relay.log();
    let lines: Vec<Value> = log.lines().map(read).collect();
    assert!(lines.iter().all(|line| line["timestamp"].is_string() && line["level"].is_string()));
    let host = format!("127.0.0.1:{}", publisher.port);
    assert!(lines.iter().any(|line| line["host"] == host), "{log}");
}

#[cfg(unix)]
#[tokio::test]
async fn terminated_relay_closes_links_answers_what_it_has_begun_and_ends_well() {
    let mut relay = Relay::start_with(&["--fetch-timeout=3s"]);
    let publisher = Publisher::start().await;
    let link = Link::join(&relay, &new_key()).await;
    let (client, url) = (relay.client(1), publisher.serve("/slow", Reply::stall()));
    let request = tokio::spawn(async move { client.feed(&url).await });
    publisher.requests("/slow", 1).await;

    let mut kill = std::process::Command::new("sh");
    assert!(kill.args(["-c", &format!("kill {}", relay.pid())]).status().unwrap().success());
    link.assert_cut().await;
    assert!(!relay.is_listening());
    assert_eq!(request.await.unwrap().status, 502);
    assert!(relay.ends_well());
}
