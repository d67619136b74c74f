//! What became of the links that honest tabs had.

use std::{collections::BTreeMap, time::Duration};

use feedex_protocol::{CloseReason, Instant};
use serde::Serialize;

use crate::{
    Conduct, Sample,
    world::{Node, World},
};

/// The time in which a bad link should be cut.
const GRACE: Duration = Duration::from_secs(30 * 60);

/// Cuts, deserved and not. A bad link is one between an honest tab and a bad one.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Cuts {
    /// Links between two honest tabs.
    pub honest_links: usize,
    /// The share of them that either end cut.
    pub honest_cut: f64,
    /// Bad links that were cut or lasted 30 minutes.
    pub bad_links: usize,
    /// The share of them that the honest end cut within those 30 minutes.
    pub bad_cut_in_time: f64,
    /// Bad links that ended sooner for another reason, such as a better neighbour.
    pub bad_links_ended_otherwise: usize,
    /// The minutes until each of `bad_links` was cut, which are infinite if it never was.
    pub minutes_to_cut: BTreeMap<Conduct, Sample>,
}

impl Cuts {
    /// Leaves out the bad links that opened too near `end` to be judged.
    pub(super) fn count(world: &World, end: Instant) -> Self {
        let (mut honest_links, mut honest_cut, mut ended_otherwise) = (0, 0, 0);
        let mut lives = BTreeMap::<_, Vec<_>>::new();
        for link in &world.links {
            let Some((mut tabs, opened)) = link.tabs().zip(link.opened) else { continue };
            tabs.sort_by_key(|&tab| world.tabs[tab].conduct);
            let cut = link.ended.filter(|(.., reason)| reason.is_some_and(CloseReason::is_cut));
            match tabs.map(|tab| world.tabs[tab].conduct) {
                [Conduct::Honest, Conduct::Honest] => {
                    honest_links += 1;
                    honest_cut += usize::from(cut.is_some());
                }
                [Conduct::Honest, conduct] if opened + GRACE <= end => {
                    let life = match (cut, link.ended) {
                        (Some((at, by, _)), _) if by == Node::Tab(tabs[0]) => at - opened,
                        (_, Some((at, ..))) if at - opened < GRACE => {
                            ended_otherwise += 1;
                            continue;
                        }
                        _ => Duration::MAX,
                    };
                    lives.entry(conduct).or_default().push(life);
                }
                _ => {}
            }
        }
        let bad_links = lives.values().flatten().count();
        let in_time = lives.values().flatten().filter(|&&life| life <= GRACE).count();
        let minutes = |life: Duration| match life {
            Duration::MAX => f64::INFINITY,
            _ => life.as_secs_f64() / 60.0,
        };
        Self {
            honest_links,
            honest_cut: honest_cut as f64 / honest_links.max(1) as f64,
            bad_links,
            bad_cut_in_time: in_time as f64 / bad_links.max(1) as f64,
            bad_links_ended_otherwise: ended_otherwise,
            minutes_to_cut: (lives.into_iter())
                .map(|(conduct, lives)| (conduct, lives.into_iter().map(minutes).collect()))
                .collect(),
        }
    }
}
