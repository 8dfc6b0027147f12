//! Finds the loops that no answer from the game can leave.
//!
//! The step limit would catch them too, but only in front of a player, and after the game had
//! performed the loop's actions thousands of times.

use std::collections::BTreeMap;

use super::{Dialogue, Kind};

/// What some path from a node can do.
#[derive(Clone, Copy, Default, PartialEq)]
struct Reach {
    line: bool,
    end: bool,
}

/// The dialogue and node index of each node from which no path reaches a line or an end.
pub(super) fn nodes(dialogues: &[Dialogue]) -> Vec<(usize, usize)> {
    let mut all = Vec::new();
    let mut numbers = BTreeMap::new();
    for (d, dialogue) in dialogues.iter().enumerate() {
        for (n, (id, kind)) in dialogue.nodes.iter().enumerate() {
            numbers.insert((&dialogue.id, id), all.len());
            all.push((d, n, kind));
        }
    }
    let starts: BTreeMap<_, _> = dialogues.iter().map(|d| (&d.id, &d.start)).collect();

    // A call's edges are its `next` and then its callee's start.
    let mut edges = vec![Vec::new(); all.len()];
    let mut sources = vec![Vec::new(); all.len()];
    for (number, &(d, _, kind)) in all.iter().enumerate() {
        let exits = kind.exits().into_iter();
        let callee = match kind {
            Kind::Call { dialogue, .. } => starts.get(dialogue).map(|&start| (dialogue, start)),
            _ => None,
        };
        let targets = exits.map(|(_, id)| (&dialogues[d].id, id)).chain(callee);
        for &target in targets.filter_map(|key| numbers.get(&key)) {
            edges[number].push(target);
            sources[target].push(number);
        }
    }

    // Each flag only ever turns on, so the nodes that lead to a node are queued at most twice.
    let mut reach = vec![Reach::default(); all.len()];
    let mut work: Vec<_> = (0..all.len()).collect();
    while let Some(number) = work.pop() {
        let (line, end) = match (all[number].2, &edges[number][..]) {
            (Kind::Line(_), _) => (true, false),
            (Kind::End, _) => (false, true),
            (Kind::Call { .. }, &[next, callee]) => {
                let (next, callee) = (reach[next], reach[callee]);
                let line = callee.line || (callee.end && next.line);
                (line, callee.end && next.end)
            }
            (_, targets) => (
                targets.iter().any(|&target| reach[target].line),
                targets.iter().any(|&target| reach[target].end),
            ),
        };
        if reach[number] != (Reach { line, end }) {
            reach[number] = Reach { line, end };
            work.extend(&sources[number]);
        }
    }

    let stuck = all.iter().zip(reach).filter(|(_, r)| !r.line && !r.end);
    stuck.map(|(&(d, n, _), _)| (d, n)).collect()
}
