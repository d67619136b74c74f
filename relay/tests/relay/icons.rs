//! `/api/v1/icon`.

use futures_util::future::join_all;
use serde_json::json;

use crate::rig::{Ids, Publisher, Relay, Reply, eventually};

async fn with_icon(relay: &Relay, publisher: &Publisher, icon: Reply) -> Ids {
    let (icon, home) = (publisher.serve("/own", icon), publisher.url("/blog/"));
    let feed = json!({ "icon": icon, "home_page_url": home, "items": [] });
    relay.ids(&publisher.json_feed("/feed", feed)).await
}

#[tokio::test]
async fn feeds_own_icon_is_fetched_once_for_all_readers_and_across_a_restart() {
    let (mut relay, publisher) = (Relay::start(), Publisher::start().await);
    let ids = with_icon(&relay, &publisher, Reply::gif("own")).await;
    let answers = join_all((0..10).map(|_| relay.icon(&ids))).await;
    assert!(answers.iter().all(|answer| answer.body == "GIF89aown"), "{answers:?}");
    relay.restart();
    let icon = relay.icon(&ids).await;
    assert_eq!((icon.header("content-type"), &*icon.body), (Some("image/gif"), "GIF89aown"));
    assert!(icon.header("content-security-policy").unwrap().starts_with("sandbox"));
    assert_eq!(publisher.visits(), ["/own"]);
}

#[tokio::test]
async fn artwork_gives_way_to_the_best_working_icon_of_the_home_page() {
    let (relay, publisher) = (Relay::start(), Publisher::start().await);
    let home = "<link rel='stylesheet' href='style'><link rel='apple-touch-icon' href='touch'>
        <link rel='icon' sizes='16x16' href='small'><link rel='Shortcut Icon' href='broken'>";
    publisher.serve("/blog/", Reply::html(home));
    publisher.serve("/blog/broken", Reply::html("<p>Not found"));
    publisher.serve("/blog/small", Reply::gif("small"));
    let ids = with_icon(&relay, &publisher, Reply::gif(&"x".repeat(256 << 10))).await;
    assert_eq!(relay.icon(&ids).await.body, "GIF89asmall");
    assert_eq!(publisher.visits(), ["/own", "/blog/", "/blog/broken", "/blog/small"]);
}

#[tokio::test]
async fn miss_is_remembered_until_it_expires_and_an_icon_outlasts_an_outage() {
    let (mut relay, publisher) = (Relay::start(), Publisher::start().await);
    let ids = relay.ids(&publisher.feed("/feed", &["One"]).url).await;
    relay.icon(&ids).await.assert_error(404, "no icon");
    publisher.serve("/favicon.ico", Reply::gif("new"));
    relay.restart();
    relay.icon(&ids).await.assert_error(404, "no icon");
    assert_eq!(publisher.visits(), ["/", "/favicon.ico"]);

    for visits in [4, 6] {
        relay.database().execute("UPDATE icons SET expires = 1", ()).unwrap();
        assert_eq!(relay.icon(&ids).await.body, "GIF89anew");
        assert_eq!(publisher.visits().len(), visits);
        publisher.serve("/favicon.ico", Reply::status(503));
    }
}

#[tokio::test]
async fn icon_goes_with_its_feed() {
    let (mut relay, publisher) = (Relay::start(), Publisher::start().await);
    let ids = with_icon(&relay, &publisher, Reply::gif("")).await;
    assert_eq!((relay.icon(&ids).await.status, relay.rows("icons")), (200, 1));
    relay.restart_with(&["--retention=1s", "--forget-after=200ms"]);
    eventually("the feed went", async || relay.rows("feeds") == 0).await;
    relay.icon(&ids).await.assert_error(404, "no such feed");
    assert_eq!((relay.rows("icons"), publisher.visits().len()), (0, 1));
}
