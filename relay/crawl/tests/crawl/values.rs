//! The types that travel between robots.

use std::time::SystemTime;

use feedex_crawl::{Host, Hours, Outcome, Page, Rules, Scope, Visit};
use url::Url;

fn url(text: &str) -> Url {
    text.parse().unwrap()
}

#[test]
fn host_is_the_same_on_either_scheme_and_however_it_is_spelt() {
    let host = |text| Host::of(&url(text)).map(|host| host.to_string());
    for text in ["http://EXAMPLE.org./a", "https://ann@example.org", "http://example.org:443"] {
        assert_eq!(host(text).unwrap(), "example.org");
    }
    assert_eq!(host("http://[::1]:8080/").unwrap(), "[::1]:8080");
    assert_eq!(host("ftp://example.org/"), None);
}

#[test]
fn what_is_not_a_host_is_refused_on_arrival() {
    for text in ["", ".", "a/b", "ann@a", "a b", "a\n", "a:99999", &"a".repeat(254)] {
        let sent = postcard::to_stdvec(text).unwrap();
        assert!(postcard::from_bytes::<Host>(&sent).is_err(), "{text:?}");
    }
}

#[test]
fn scope_has_the_seeds_their_twins_and_whole_domains() {
    let seeds = Scope::new(&[url("http://a.org/"), url("https://www.b.org/x")], &[]).unwrap();
    let scope = seeds.union(&Scope::new(&[], &[".JP".into(), "c.org".into()]).unwrap());
    let contains = |host: &str| scope.contains(&host.parse().unwrap());
    for host in ["a.org", "www.a.org", "b.org", "x.co.jp", "x.jp:81", "c.org", "x.c.org"] {
        assert!(contains(host), "{host}");
    }
    for host in ["x.a.org", "a.org:81", "notjp", "jp.org", "abc.org"] {
        assert!(!contains(host), "{host}");
    }
    for suffix in ["", ".", "*.jp", "http://a.jp", "a.jp:81"] {
        assert!(Scope::new(&[], &[suffix.into()]).is_err(), "{suffix}");
    }
}

#[test]
fn hours_follow_the_weekday_and_the_clock_of_their_zone() {
    let tokyo = "Mon-Fri 02:00-08:00, Sat-Sun 02:00-22:00 Asia/Tokyo";
    let nights = "Sat-Mon 22:00-06:00 Europe/Berlin";
    // 4 January and 5 July 2027 are Mondays.
    for (hours, time, is_open) in [
        (tokyo, "2027-01-03T16:59Z", false),
        (tokyo, "2027-01-03T17:00Z", true),
        (tokyo, "2027-01-03T23:00Z", false),
        (tokyo, "2027-01-03T12:59Z", true),
        (nights, "2027-01-05T04:30Z", true),
        (nights, "2027-07-06T04:30Z", false),
        (nights, "2027-01-05T22:00Z", false),
        (nights, "2027-01-02T03:00Z", false),
    ] {
        let (parsed, at) =
            (hours.parse::<Hours>().unwrap(), time.parse::<jiff::Timestamp>().unwrap());
        assert_eq!(parsed.is_open(SystemTime::try_from(at).unwrap()), is_open, "{hours} at {time}");
        assert_eq!(parsed.to_string(), hours);
    }
}

#[test]
fn bad_hours_say_what_is_wrong() {
    for (text, complaint) in [
        ("Mon 02:00-25:00", "\"25:00\" is not a time"),
        ("Monday 02:00-03:00", "\"Monday\" is not one of Mon"),
        ("02:00-03:00 Mars/Olympus", "\"Mars/Olympus\" is not a time zone"),
        ("02:00-02:00", "is empty"),
        ("", "is not like"),
    ] {
        let error = text.parse::<Hours>().unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn rules_survive_the_journey() {
    let scope = Scope::new(&[url("http://[::1]:81/")], &[".jp".into()]).unwrap();
    let hours = ["1:00-2:00", "sun 23:00-01:00 asia/tokyo"].map(|it| it.parse().unwrap()).into();
    let rules = Rules { scope, hours, ..Rules::default() };
    assert_eq!(postcard::from_bytes(&postcard::to_stdvec(&rules).unwrap()), Ok(rules));
}

#[test]
fn accounts_of_a_page_merge_alike_in_any_order() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut account = |_| {
            let outcome = Outcome::Status(random.u16(200..203));
            let visit = Visit { at: random.u64(..3), outcome, validators: None };
            Page {
                url: url("http://a.org/"),
                depth: random.u32(..9),
                visit: random.bool().then_some(visit),
            }
        };
        let mut pages: Vec<_> = (0..5).map(&mut account).collect();
        let merged = |pages: &[Page]| {
            let mut all = pages[0].clone();
            pages.iter().for_each(|page| _ = all.merge(page.clone()));
            assert!(pages.iter().all(|page| !all.merge(page.clone())), "seed {seed}");
            all
        };
        let (first, at) = (merged(&pages), |page: &Page| page.visit.as_ref().map(|visit| visit.at));
        assert_eq!(Some(first.depth), pages.iter().map(|page| page.depth).min(), "seed {seed}");
        assert_eq!(Some(at(&first)), pages.iter().map(at).max(), "seed {seed}");
        random.shuffle(&mut pages);
        assert_eq!(merged(&pages), first, "seed {seed}");
    }
}
