//! A fingerprint of the live game, taken without Savestone's help, to compare two processes.

use std::fmt;

use hecs::Entity;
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
        type Parts<'a> = (
            Option<&'a Name>,
            Option<&'a Player>,
            Option<&'a Health>,
            Option<&'a Chest>,
            Option<&'a Ferryman>,
        );
        let hash = |text: &[u8]| XxHash64::oneshot(0, text);
        let name = |entity: Entity| Some(self.world.get::<&Name>(entity).ok()?.0.clone());

        let talk = self.director.capture()?.encode();
        let mut sum = hash(&talk.map_err(|error| Error::Conversation(error.into()))?);
        sum = sum.wrapping_add(hash(format!("{:?}", self.sky).as_bytes()));
        for (parts, monster) in &mut self.world.query::<(Parts<'_>, Option<&Monster>)>() {
            let monster = monster.map(|monster| (monster.strength, monster.target.map(name)));
            sum = sum.wrapping_add(hash(format!("{parts:?} {monster:?}").as_bytes()));
        }
        Ok(Digest(sum))
    }
}
