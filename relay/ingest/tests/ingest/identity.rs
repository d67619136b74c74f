//! Entries across a series of fetches: none doubled, none swallowed.

use std::collections::HashMap;

use fastrand::Rng;
use feedex_protocol::{Entry, EntryId};

use crate::{item, parse, rss};

/// Keeps the latest version of each entry, as a relay does.
#[derive(Default)]
struct Store(HashMap<EntryId, Entry>);

impl Store {
    fn fetch(&mut self, items: &[&str]) {
        let items: String = items.iter().map(|it| format!("<item>{it}</item>")).collect();
        let mut entries = parse(rss(&items)).unwrap().entries;
        feedex_ingest::reconcile(&mut entries, |fingerprint| {
            Some(self.0.values().find(|it| it.fingerprint == *fingerprint)?.id)
        });
        self.0.extend(entries.into_iter().map(|entry| (entry.id, entry)));
    }

    fn titles(&self) -> Vec<&str> {
        let mut titles: Vec<_> = self.0.values().map(|it| it.title.as_str()).collect();
        titles.sort_unstable();
        titles
    }
}

fn post(title: &str, guid: &str, link: &str, date: &str) -> String {
    format!("<title>{title}</title><guid>{guid}</guid><link>{link}</link><pubDate>{date}</pubDate>")
}

/// Readers' marks are stored under these ids. The digests were computed apart from this crate.
#[test]
fn derivation_is_pinned() {
    let entry = item(&post("A", "g", "/a", "2024-05-01T10:00:00Z"));
    assert_eq!(entry.id.to_string(), "37c33d6eb57183883c01a7f687bbdb50");
    assert_eq!(entry.fingerprint.to_string(), "15558e3cb89537d233f834b89a07ae1d");
}

#[test]
fn unique_guid_survives_any_edit_and_a_change_of_format() {
    let id = item(&post("A", "7", "/a", "2024-05-01")).id;
    assert_eq!(item(&post("B", " 7 ", "/b", "2024-06-01")).id, id);
    assert_eq!(parse("<feed><entry><id>7</id></entry></feed>").unwrap().entries[0].id, id);
    assert_eq!(parse(r#"{"items": [{"id": 7.0, "content_text": ""}]}"#).unwrap().entries[0].id, id);
}

#[test]
fn entry_with_no_guid_survives_an_edit() {
    for key in ["<link>/a</link>", "<pubDate>2024-05-01</pubDate>"] {
        let id =
            |text| item(&format!("{key}<title>{text}</title><description>{text}</description>")).id;
        assert_eq!(id("Teh"), id("The"));
    }
}

#[test]
fn id_does_not_depend_on_the_feeds_address() {
    let feed = rss("<item><link>a</link></item>");
    let moved =
        feedex_ingest::parse(feed.as_bytes(), &"http://new.example/".parse().unwrap(), None);
    assert_eq!(moved.unwrap().entries[0].id, parse(&feed).unwrap().entries[0].id);
}

#[test]
fn exact_copy_gets_its_own_id_and_leaves_the_original_alone() {
    let entries = parse(rss(&"<item><guid>g</guid></item>".repeat(2))).unwrap().entries;
    assert_eq!(entries[0].id, item("<guid>g</guid>").id);
    assert_ne!(entries[0].id, entries[1].id);
    assert_ne!(entries[0].fingerprint, entries[1].fingerprint);
}

#[test]
fn guid_that_is_unique_then_repeated_then_unique_keeps_entries_apart() {
    let a = |title| post(title, "g", "/a", "2024-05-01T10:00:00Z");
    let b = post("B", "g", "/b", "2024-05-02T10:00:00Z");
    let mut store = Store::default();
    store.fetch(&[&a("A")]);
    store.fetch(&[&b, &a("A, edited")]);
    store.fetch(&[&b]);
    assert_eq!(store.titles(), ["A, edited", "B"]);
}

#[test]
fn second_entry_of_the_day_on_one_page_does_not_double_the_first() {
    let [a, b] = ["A", "B"].map(|title| post(title, "", "/changes", "2024-05-01"));
    let mut store = Store::default();
    store.fetch(&[&a]);
    store.fetch(&[&b, &a]);
    store.fetch(&[&b]);
    assert_eq!(store.titles(), ["A", "B"]);
}

#[test]
fn entry_whose_id_is_taken_by_a_stored_one_gets_another() {
    let mut entries =
        parse(rss("<item><guid>a</guid></item><item><guid>b</guid></item>")).unwrap().entries;
    let (contested, known) = (entries[0].id, entries[1].fingerprint);
    feedex_ingest::reconcile(&mut entries, |it| (*it == known).then_some(contested));
    assert_eq!(entries[1].id, contested);
    assert_ne!(entries[0].id, contested);
}

#[test]
fn rolling_edited_feeds_store_each_entry_once() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        // Each run of posts shares its guid and its link, or has none.
        let (mut guid, mut link) = (String::new(), String::new());
        let mut posts = Vec::new();
        for n in 0..12 {
            if rng.bool() {
                guid = if rng.bool() { format!("g{n}") } else { String::new() };
                link = format!("/{n}");
            }
            posts.push((
                format!("{n:02}"),
                guid.clone(),
                link.clone(),
                format!("2024-05-01T10:{n:02}:30Z"),
            ));
        }

        let (mut store, window) = (Store::default(), rng.usize(2..6));
        for end in 1..=posts.len() {
            let start = end.saturating_sub(window);
            posts[rng.usize(start..end)].0.push('!');
            let items: Vec<_> =
                posts[start..end].iter().rev().map(|(a, b, c, d)| post(a, b, c, d)).collect();
            store.fetch(&items.iter().map(String::as_str).collect::<Vec<_>>());
        }
        assert_eq!(store.titles(), posts.iter().map(|it| &it.0).collect::<Vec<_>>(), "seed {seed}");
    }
}
