//! A fingerprint of the live game, taken without Savestone's help, to compare two processes.

use std::fmt;

use hecs::{Entity, World};
use twox_hash::XxHash64;

use super::{
    Game,
    components::{Chest, Ferryman, Health, Monster, Name, Player},
};
use crate::Error;

/// Equal games have equal digests, whatever the handles and the order of their entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(u64);

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Game {
    /// Covers every entity in the world with its target, the sky and the conversation.
    pub fn digest(&self) -> Result<Digest, Error> {
        let hash = |text: &[u8]| XxHash64::oneshot(0, text);
        let talk = self.director.capture()?.encode();
        let talk = hash(&talk.map_err(|error| Error::Conversation(error.into()))?);
        let facts = entities(&self.world)
            .into_iter()
            .chain([format!("{:?}", self.sky)]);
        Ok(Digest(facts.fold(talk, |sum, fact| {
            sum.wrapping_add(hash(fact.as_bytes()))
        })))
    }
}

/// Each entity as text, with its target's name in place of the handle.
pub(super) fn entities(world: &World) -> Vec<String> {
    type Parts<'a> = (
        Option<&'a Name>,
        Option<&'a Player>,
        Option<&'a Health>,
        Option<&'a Chest>,
        Option<&'a Ferryman>,
    );
    let name = |entity: Entity| Some(world.get::<&Name>(entity).ok()?.0.clone());
    let mut entities = world.query::<(Parts<'_>, Option<&Monster>)>();
    let describe = |(parts, monster): (Parts<'_>, Option<&Monster>)| {
        let monster = monster.map(|monster| (monster.strength, monster.target.map(name)));
        format!("{parts:?} {monster:?}")
    };
    entities.iter().map(describe).collect()
}
