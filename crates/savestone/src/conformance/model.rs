//! What a world should hold, in the simplest form: all of it in memory, and a save as a copy.

use std::collections::{BTreeMap, BTreeSet};

pub(super) const GLOBAL: &str = "";
pub(super) const REGIONS: [&str; 3] = ["north", "south", "east"];

/// What can be seen of an actor. Other actors appear by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Actor {
    pub(super) health: Option<u32>,
    pub(super) has_sword: bool,
    pub(super) marker: Option<String>,
    pub(super) position: Option<String>,
    /// The inner `None` is a reference to nothing.
    pub(super) target: Option<Option<String>>,
    pub(super) children: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Model {
    /// Every actor that exists, loaded or not.
    pub(super) actors: BTreeMap<String, Actor>,
    holders: BTreeMap<String, String>,
    pub(super) live: BTreeSet<String>,
    /// The data of each region that was visited.
    pub(super) tiles: BTreeMap<String, Vec<u8>>,
}

/// The level data of a region: a post with a flag for its child, and a guard. All have keys. Each
/// has a sword and a health of 10.
pub(super) fn placed_in(region: &str) -> [String; 3] {
    ["post", "flag", "guard"].map(|kind| format!("{region}/{kind}"))
}

impl Model {
    pub(super) fn actor(&mut self, name: &str) -> &mut Actor {
        self.actors.get_mut(name).unwrap()
    }

    fn is_live(&self, region: &str) -> bool {
        region == GLOBAL || self.live.contains(region)
    }

    fn is_loaded(&self, name: &str) -> bool {
        self.holders
            .get(name)
            .is_some_and(|region| self.is_live(region))
    }

    /// What the engine's world should show.
    pub(super) fn loaded(&self) -> BTreeMap<String, Actor> {
        let mut loaded = self.actors.clone();
        loaded.retain(|name, _| self.is_loaded(name));
        for target in loaded.values_mut().flat_map(|actor| &mut actor.target) {
            target.take_if(|name| !self.is_loaded(name));
        }
        loaded
    }

    /// `name` and its ancestors, nearest first.
    pub(super) fn lineage<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(name), |&child| {
            let mut actors = self.actors.iter();
            let parent = actors.find(|(_, actor)| actor.children.iter().any(|own| own == child));
            parent.map(|(name, _)| name.as_str())
        })
    }

    /// The region that holds an actor's outermost ancestor, and the one that the ancestor's marker or
    /// position names.
    fn current_and_wanted_region(&self, name: &str) -> (String, Option<String>) {
        let root = self.lineage(name).last().unwrap();
        let Actor {
            marker, position, ..
        } = &self.actors[root];
        (
            self.holders[root].clone(),
            marker.clone().or(position.clone()),
        )
    }

    /// Moves the loaded actors to the loaded regions that they belong in, as every capture and every
    /// entry does first.
    pub(super) fn settle(&mut self) {
        let moves = self.loaded().into_keys().map(|name| {
            let (holder, wanted) = self.current_and_wanted_region(&name);
            (
                name,
                wanted
                    .filter(|region| self.is_live(region))
                    .unwrap_or(holder),
            )
        });
        let moves: Vec<_> = moves.collect();
        self.holders.extend(moves);
    }

    pub(super) fn spawn(&mut self, name: &str, region: &str, actor: Actor) {
        self.actors.insert(name.to_owned(), actor);
        self.holders.insert(name.to_owned(), region.to_owned());
    }

    pub(super) fn detach(&mut self, child: &str) {
        for actor in self.actors.values_mut() {
            actor.children.retain(|own| own != child);
        }
    }

    pub(super) fn destroy(&mut self, name: &str) {
        self.detach(name);
        self.holders.remove(name);
        for child in self.actors.remove(name).unwrap().children {
            self.destroy(&child);
        }
    }

    pub(super) fn enter(&mut self, region: &str) {
        if self.is_live(region) {
            return;
        }
        self.settle();
        self.live.insert(region.to_owned());
        if self.tiles.contains_key(region) {
            return;
        }
        self.tiles.insert(region.to_owned(), vec![0; 4]);
        let placed = placed_in(region);
        for name in &placed {
            let actor = Actor {
                health: Some(10),
                has_sword: true,
                ..Actor::default()
            };
            self.spawn(name, region, actor);
        }
        let [post, flag, _] = placed;
        self.actor(&post).children.push(flag);
    }

    pub(super) fn leave(&mut self, region: &str) {
        if !self.is_live(region) {
            return;
        }
        self.settle();
        let leaving = self.holders.iter().filter(|(_, holder)| *holder == region);
        let moves = leaving
            .filter_map(|(name, _)| Some((name.clone(), self.current_and_wanted_region(name).1?)));
        let moves: Vec<_> = moves.collect();
        self.holders.extend(moves);
        self.live.remove(region);
    }
}
