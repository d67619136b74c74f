//! What a widget asks.

use crate::rig::{Publisher, Relay};

const ROUTE: &str = "/api/v1/headlines";

#[tokio::test]
async fn request_for_a_later_version_is_held_until_there_is_one() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    let mut feed = publisher.feed("/feed", &["One"]);
    let first = relay.post(ROUTE, &[("url", &feed.url), ("limit", "1")]).await.json();
    let (url, version) = (feed.url.clone(), first["version"].as_str().unwrap());
    let form = [("url", &*url), ("limit", "1"), ("after", version)];
    let publish = async {
        publisher.polled("/feed").await;
        feed.publish("Two");
    };
    let (second, ()) = tokio::join!(relay.post(ROUTE, &form), publish);
    assert_eq!(second.json()["entries"].as_array().unwrap().len(), 1);
    assert_eq!(second.json()["entries"][0]["title"], "Two");
}

#[tokio::test]
async fn bad_request_is_refused_with_its_fault() {
    let relay = Relay::start();
    for (form, fault) in [
        (&[][..], "from 1 to 10"),
        (&[("topic", "birds"); 11], "from 1 to 10"),
        (&[("topic", "birds"), ("limit", "51")], "from 1 to 50"),
        (&[("src", "https://example.org/")], "\"src\""),
    ] {
        relay.post(ROUTE, form).await.assert_error(400, fault);
    }
}
