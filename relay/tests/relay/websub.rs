//! WebSub, with the test as the hub. `tests/browser/websub.test.ts` uses a real one.

use std::collections::HashMap;

use ring::hmac;
use url::form_urlencoded;

use crate::rig::{Feed, Member, Publisher, Relay, Reply, Tab, eventually};

struct Hub {
    relay: Member,
    publisher: Publisher,
    feed: Feed,
    /// The relay's request for a subscription.
    request: HashMap<String, String>,
}

impl Hub {
    /// A relay that would poll the feed within seconds, and has asked the hub to push it.
    async fn asked() -> Self {
        let mut relay = Member::prepare();
        relay.start(&[], &["--min-interval=1s", "--max-interval=1h"]);
        let publisher = Publisher::start().await;
        publisher.serve("/hub", Reply::status(202));
        let feed = publisher.feed("/feed", &["One"]);
        serve(&publisher, &feed);
        relay.feed(&feed.url).await;
        let body = publisher.requests("/hub", 1).await.remove(0).body;
        let request = form_urlencoded::parse(body.as_bytes()).into_owned().collect();
        Self { relay, publisher, feed, request }
    }

    fn callback(&self) -> &str {
        self.request["hub.callback"].strip_prefix(self.relay.agent.trim_end_matches('/')).unwrap()
    }

    async fn verify(&self, topic: &str, intent: &str) -> (u16, String) {
        let target = format!("{}?hub.topic={topic}&hub.challenge=<b>&{intent}", self.callback());
        let answer = self.relay.get(&target.replace('<', "%3C").replace('>', "%3E")).await;
        assert!(!answer.header("content-type").is_some_and(|kind| kind.contains("html")));
        (answer.status, answer.body)
    }

    async fn grant(&self, seconds: u32) {
        let intent = format!("hub.mode=subscribe&hub.lease_seconds={seconds}");
        assert_eq!(self.verify(&self.feed.url, &intent).await, (200, "<b>".into()));
        self.expect_pushed(true).await;
    }

    async fn expect_pushed(&self, pushed: bool) {
        let is_so = async || self.relay.analysis(&self.feed.url).await["pushed"] == pushed;
        eventually("the lease changed", is_so).await;
    }

    async fn push(&self, title: &str, secret: &str) {
        let body = format!(
            "<rss><channel><item><guid>{title}</guid><title>{title}</title></item></channel></rss>"
        );
        self.push_body(&body, secret).await;
    }

    async fn push_body(&self, body: &str, secret: &str) {
        let tag =
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body.as_bytes());
        let line = format!("X-Hub-Signature: sha256={:x}", base16ct::HexDisplay(tag.as_ref()));
        assert_eq!(self.relay.post_text(self.callback(), &line, body).await.status, 202);
    }
}

fn serve(publisher: &Publisher, feed: &Feed) {
    publisher
        .serve("/feed", feed.reply().with_header("link", "</hub>; rel=hub, </feed>; rel=self"));
}

#[tokio::test]
async fn signed_push_arrives_with_no_poll_even_after_a_restart_and_no_other_does() {
    let mut hub = Hub::asked().await;
    hub.grant(3600).await;
    hub.relay.restart();
    let tab = Tab::following(&hub.relay, &hub.feed.url).await;
    tab.expect_titles(&["One"]).await;
    let requests = hub.publisher.log().len();

    hub.push("Forged", "a guess").await;
    let unsigned = "<rss><channel><item><title>Unsigned</title></item></channel></rss>";
    hub.relay.post_text(hub.callback(), "Content-Type: text/xml", unsigned).await;
    hub.push("Two", &hub.request["hub.secret"]).await;
    tab.expect_titles(&["One", "Two"]).await;
    assert_eq!(hub.publisher.log().len(), requests);
    // The push held one entry, and the document still has both.
    Tab::following(&hub.relay, &hub.feed.url).await.expect_titles(&["One", "Two"]).await;
}

#[tokio::test]
async fn push_with_no_feed_in_it_causes_a_fetch_even_just_after_the_last() {
    let mut hub = Hub::asked().await;
    hub.grant(3600).await;
    let tab = Tab::following(&hub.relay, &hub.feed.url).await;
    hub.relay.refresh(&hub.feed.url).await;
    hub.feed.publish("Two");
    serve(&hub.publisher, &hub.feed);
    hub.push_body("", &hub.request["hub.secret"]).await;
    tab.expect_titles(&["One", "Two"]).await;
}

#[tokio::test]
async fn only_the_subscription_that_was_asked_for_is_confirmed() {
    let hub = Hub::asked().await;
    let subscribe = "hub.mode=subscribe&hub.lease_seconds=60";
    assert_eq!(hub.verify("http://other.example/", subscribe).await.0, 404);
    assert_eq!(hub.verify(&hub.feed.url, "hub.mode=unsubscribe").await.0, 404);
    let (feed, _token) = hub.callback().rsplit_once('/').unwrap();
    let guess = format!("{feed}/{}", "0".repeat(64));
    assert_eq!(hub.relay.post_text(&guess, "Accept: */*", "").await.status, 410);
    hub.expect_pushed(false).await;
}

#[tokio::test]
async fn lease_is_renewed_and_polling_resumes_when_it_lapses() {
    let mut hub = Hub::asked().await;
    let tab = Tab::following(&hub.relay, &hub.feed.url).await;
    hub.grant(2).await;
    let asked = hub.publisher.requests("/hub", 2).await;
    assert_eq!(asked[0].body, asked[1].body);

    hub.feed.publish("Two");
    serve(&hub.publisher, &hub.feed);
    tab.expect_titles(&["One", "Two"]).await;
}

#[tokio::test]
async fn hub_that_denies_or_lets_an_entry_slip_is_not_relied_on() {
    let mut hub = Hub::asked().await;
    hub.grant(3600).await;
    hub.verify(&hub.feed.url, "hub.mode=denied").await;
    hub.expect_pushed(false).await;

    hub.grant(3600).await;
    hub.feed.publish("Two");
    serve(&hub.publisher, &hub.feed);
    eventually("it was polled", async || hub.relay.refresh(&hub.feed.url).await["pushed"] == false)
        .await;
}

#[tokio::test]
async fn no_hub_hears_from_a_relay_with_no_public_address_or_of_a_password() {
    let publisher = Publisher::start().await;
    let feed = publisher.feed("/feed", &["One"]);
    serve(&publisher, &feed);
    let mut public = Member::prepare();
    public.start(&[], &[]);
    let private = Relay::start();
    public.feed(&feed.url.replace("//", "//ann:secret@")).await;
    private.feed(&feed.url).await;
    publisher.requests("/feed", 8).await;
    assert_eq!(publisher.requests("/hub", 0).await.len(), 0);
}
