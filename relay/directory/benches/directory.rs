//! Times the matching of topics and the directory's searches, on text with Zipf's word frequencies.

use std::{error::Error, hint::black_box, ops::Range, time::Instant};

use feedex_directory::{Index, Query, SCHEMA, Topics, Words};
use feedex_protocol::{EntryId, FeedId};
use rusqlite::Connection;

const VOCABULARY: usize = 100_000;
/// Nobody follows or looks for one of the commonest words alone.
const STOP_WORDS: usize = 100;
const TITLE_WORDS: usize = 8;
const TEXT_WORDS: usize = 200;
const FEEDS: u128 = 4000;

struct Language {
    rng: fastrand::Rng,
    words: Vec<String>,
}

impl Language {
    /// Rarer words tend to be longer, as real ones do.
    fn new() -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut word = |rank: usize| {
            let length = 2 + (rank + 1).ilog2() as usize / 3 + rng.usize(..4);
            String::from_iter((0..length).map(|_| rng.lowercase()))
        };
        Self { words: (0..VOCABULARY).map(&mut word).collect(), rng }
    }

    /// Each word's chance is inversely as its rank.
    fn text(&mut self, count: usize, ranks: Range<usize>) -> String {
        let (first, end) = (ranks.start as f64 + 1.0, ranks.end as f64 + 1.0);
        let mut rank = || (first * (end / first).powf(self.rng.f64())) as usize - 1;
        Vec::from_iter((0..count).map(|_| self.words[rank()].as_str())).join(" ")
    }

    fn entry(&mut self) -> [String; 2] {
        [TITLE_WORDS, TEXT_WORDS].map(|count| self.text(count, 0..VOCABULARY))
    }

    /// One word, two, two in a phrase, or one without another, in equal shares.
    fn query(&mut self, ranks: Range<usize>) -> Query {
        let [first, second] = [(); 2].map(|()| self.text(1, ranks.clone()));
        let text = match self.rng.u8(..4) {
            0 => first,
            1 => format!("{first} {second}"),
            2 => format!("\"{first} {second}\""),
            _ => format!("{first} -{second}"),
        };
        text.parse().expect("it has a word")
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut language = Language::new();
    let [few, many] = [1000, 10_000].map(|count| match_topics(&mut language, count));
    let [whole, alone] = [0, 1].map(|at| many[at] / few[at]);
    println!("Ten times the topics cost {whole:.2} times as much, or {alone:.2} once tokenised\n");
    search(&mut language)
}

/// Microseconds for an entry, from its text and from its tokens. Each is the least of five passes.
fn match_topics(language: &mut Language, count: usize) -> [f64; 2] {
    let mut topics = Topics::default();
    (0..count).for_each(|key| topics.insert(key, language.query(STOP_WORDS..VOCABULARY)));
    let entries: Vec<_> = (0..2000).map(|_| language.entry()).collect();
    let words: Vec<_> = entries.iter().map(|[title, text]| Words::new(title, text)).collect();
    let time = |each: &dyn Fn(usize) -> Vec<usize>| {
        let pass = |_| seconds(|| (0..entries.len()).for_each(|at| drop(black_box(each(at)))));
        (0..5).map(pass).fold(f64::MAX, f64::min) * 1e6 / entries.len() as f64
    };
    let whole = time(&|at| topics.matching(&Words::new(&entries[at][0], &entries[at][1])));
    let alone = time(&|at| topics.matching(&words[at]));
    let matches = words.iter().map(|words| topics.matching(words).len()).sum::<usize>();
    let matches = matches as f64 / words.len() as f64;
    println!(
        "{count} topics: {whole:.0} µs an entry, {alone:.0} once tokenised, {matches:.1} matches"
    );
    [whole, alone]
}

fn search(language: &mut Language) -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("directory.sqlite");
    let connection = Connection::open(&path)?;
    connection.execute_batch(SCHEMA)?;
    let (index, mut held) = (Index(&connection), 0_u128);
    for size in [100_000, 1_000_000] {
        connection.execute_batch("BEGIN")?;
        for number in held..size {
            let ([title, text], feed) = (language.entry(), FeedId((number % FEEDS).to_be_bytes()));
            index.put_entry(feed, EntryId(number.to_be_bytes()), &Words::new(&title, &text))?;
            if number < FEEDS {
                index.put_feed(feed, &Words::new(&title, &language.text(20, 0..VOCABULARY)))?;
            }
        }
        connection.execute_batch("COMMIT")?;
        held = size;
        println!("{size} entries, {} MB", path.metadata()?.len() / 1_000_000);
        for (name, ranks) in [("usual", STOP_WORDS..VOCABULARY), ("commonest", 0..STOP_WORDS)] {
            let mut times = Vec::new();
            for _ in 0..1000 {
                let (query, mut found) = (language.query(ranks.clone()), Ok(Vec::new()));
                times.push(1e3 * seconds(|| found = index.feeds(&query, 20)));
                found?;
            }
            times.sort_by(f64::total_cmp);
            let [median, slow, worst] = [500, 950, 999].map(|at| times[at]);
            println!(
                "  {name} words: median {median:.1} ms, 95% {slow:.1} ms, worst {worst:.1} ms"
            );
        }
    }
    Ok(())
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}
