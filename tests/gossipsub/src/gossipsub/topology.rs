//! Gossipsub finds no peers for itself, so it is given a graph in which it can miss nothing.

use std::collections::BTreeSet;

use rand::{SeedableRng, rngs::StdRng, seq::SliceRandom};

use crate::workload::{FEEDS, READERS, RELAY, Workload};

/// The readers to which the publishing node has links.
#[derive(Clone, Copy)]
pub(crate) enum Reach {
    /// Every one, as a FeedEx relay has.
    All,
    /// The fewest that a greedy search finds to cover every feed. This costs gossipsub least.
    Few,
}

/// Each node's neighbours. Every feed's followers are connected among themselves, and random links
/// then bring those between readers up to `links`.
pub(super) fn graph(workload: &Workload, links: usize, reach: Reach) -> Vec<BTreeSet<usize>> {
    let mut rng = StdRng::seed_from_u64(workload.seed);
    let mut graph = vec![BTreeSet::new(); RELAY + 1];
    let mut pairs: Vec<_> = (0..READERS).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    pairs.shuffle(&mut rng);
    let mut link_least_linked = |graph: &mut [BTreeSet<usize>], suits: &dyn Fn(_, _) -> bool| {
        let at = (0..pairs.len())
            .filter(|&at| suits(pairs[at].0, pairs[at].1))
            .min_by_key(|&at| graph[pairs[at].0].len() + graph[pairs[at].1].len());
        let (a, b) = pairs.swap_remove(at.expect("some pair has no link"));
        link(graph, a, b);
    };

    for feed in 0..FEEDS {
        let followers: BTreeSet<_> = workload.followers(feed).collect();
        loop {
            let reached = component(&graph, &followers);
            if reached == followers {
                break;
            }
            let follow = |a, b| followers.contains(&a) && followers.contains(&b);
            let bridges = |a, b| follow(a, b) && reached.contains(&a) != reached.contains(&b);
            link_least_linked(&mut graph, &bridges);
        }
    }
    while graph.iter().map(BTreeSet::len).sum::<usize>() / 2 < links {
        link_least_linked(&mut graph, &|_, _| true);
    }

    match reach {
        Reach::All => (0..READERS).for_each(|reader| link(&mut graph, RELAY, reader)),
        Reach::Few => {
            let mut bare: BTreeSet<_> = workload.follows.iter().flatten().collect();
            while !bare.is_empty() {
                let gain =
                    |&r: &usize| workload.follows[r].iter().filter(|f| bare.contains(f)).count();
                let reader = (0..READERS).max_by_key(gain).expect("there are readers");
                bare.retain(|feed| !workload.follows[reader].contains(feed));
                link(&mut graph, RELAY, reader);
            }
        }
    }
    graph
}

fn link(graph: &mut [BTreeSet<usize>], a: usize, b: usize) {
    graph[a].insert(b);
    graph[b].insert(a);
}

/// Those of `nodes` that the first can reach without leaving them.
fn component(graph: &[BTreeSet<usize>], nodes: &BTreeSet<usize>) -> BTreeSet<usize> {
    let mut reached = BTreeSet::new();
    let mut frontier = Vec::from_iter(nodes.first().copied());
    while let Some(node) = frontier.pop() {
        if reached.insert(node) {
            frontier.extend(graph[node].intersection(nodes));
        }
    }
    reached
}
