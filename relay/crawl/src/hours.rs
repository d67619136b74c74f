//! The times of the week at which a robot may make requests.

use std::{fmt, str::FromStr, time::SystemTime};

use anyhow::{Context, Error, Result, ensure};
use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

const DAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const DAY: u16 = 24 * 60;
const MAX_WINDOWS: usize = 64;

/// Windows and a time zone: `Mon-Fri 02:00-08:00, Sat-Sun 02:00-22:00 Asia/Tokyo`.
///
/// Without days a window is daily, and without a zone it is in UTC. One that ends before it begins
/// runs into the next day.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Hours {
    windows: Vec<Window>,
    zone: TimeZone,
}

/// Days count from Monday, and times are minutes from midnight.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Window {
    first_day: u16,
    last_day: u16,
    opens: u16,
    closes: u16,
}

impl Hours {
    /// Whether `at` falls in a window.
    pub fn is_open(&self, at: SystemTime) -> bool {
        let Ok(at) = Timestamp::try_from(at) else { return false };
        let local = self.zone.to_datetime(at);
        let day = local.weekday().to_monday_zero_offset() as u16;
        let minute = local.hour() as u16 * 60 + local.minute() as u16;
        self.windows.iter().any(|window| window.contains(day, minute))
    }
}

impl Window {
    fn contains(self, day: u16, minute: u16) -> bool {
        let since_first = |day| (day + 7 - self.first_day) % 7;
        let opens_on = |day| since_first(day) <= since_first(self.last_day);
        if self.opens < self.closes {
            opens_on(day) && (self.opens..self.closes).contains(&minute)
        } else {
            opens_on(day) && minute >= self.opens || opens_on(day + 6) && minute < self.closes
        }
    }

    fn parse(text: &str) -> Result<Self> {
        let (days, times) = text.trim().split_once(' ').unwrap_or(("Mon-Sun", text));
        let (first, last) = days.split_once('-').unwrap_or((days, days));
        let (opens, closes) = (times.trim().split_once('-'))
            .with_context(|| format!("{text:?} is not like \"Mon-Fri 02:00-08:00\""))?;
        let (opens, closes) = (minute(opens)?, minute(closes)?);
        ensure!(opens != closes && opens < DAY, "{text:?} is empty. A whole day is 00:00-24:00");
        Ok(Self { first_day: day(first)?, last_day: day(last)?, opens, closes })
    }
}

fn day(name: &str) -> Result<u16> {
    let index = DAYS.iter().position(|day| day.eq_ignore_ascii_case(name));
    Ok(index.with_context(|| format!("{name:?} is not one of {}", DAYS.join(", ")))? as u16)
}

fn minute(time: &str) -> Result<u16> {
    let numbers = time.split_once(':').map(|(hour, minute)| (hour.parse(), minute.parse()));
    match numbers {
        Some((Ok(hour @ 0..24), Ok(minute @ 0..60))) => Ok(hour * 60 + minute),
        Some((Ok(24), Ok(0))) => Ok(DAY),
        _ => Err(anyhow::anyhow!("{time:?} is not a time from 00:00 to 24:00")),
    }
}

impl FromStr for Hours {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (windows, zone) = match text.trim().rsplit_once(' ') {
            Some((windows, name)) if !name.starts_with(|c: char| c.is_ascii_digit()) => {
                let zone = TimeZone::get(name).ok().filter(|zone| zone.iana_name().is_some());
                (windows, zone.with_context(|| format!("{name:?} is not a time zone"))?)
            }
            _ => (text, TimeZone::UTC),
        };
        let windows: Vec<_> = windows.split(',').map(Window::parse).collect::<Result<_>>()?;
        ensure!(windows.len() <= MAX_WINDOWS, "there are more than {MAX_WINDOWS} windows");
        Ok(Self { windows, zone })
    }
}

impl fmt::Display for Hours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let windows: Vec<_> = self.windows.iter().map(Window::to_string).collect();
        write!(f, "{} {}", windows.join(", "), self.zone.iana_name().unwrap_or("UTC"))
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(DAYS[usize::from(self.first_day)])?;
        if self.last_day != self.first_day {
            write!(f, "-{}", DAYS[usize::from(self.last_day)])?;
        }
        let time = |minute: u16| format!("{:02}:{:02}", minute / 60, minute % 60);
        write!(f, " {}-{}", time(self.opens), time(self.closes))
    }
}

impl TryFrom<String> for Hours {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Hours> for String {
    fn from(hours: Hours) -> Self {
        hours.to_string()
    }
}
