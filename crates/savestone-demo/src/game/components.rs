//! What entities are made of. Serde derives are all that saving asks of a component.

use std::fmt;

use hecs::Entity;
use serde::{Deserialize, Serialize};

use super::level::Place;

/// What the player calls an entity. No two have the same name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Name(pub(super) String);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Player {
    pub(super) gold: u64,
    pub(super) place: Place,
    pub(super) has_passage: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Health {
    pub(super) current: u32,
    pub(super) max: u32,
}

impl Health {
    pub(super) fn full(max: u32) -> Self {
        Self { current: max, max }
    }

    pub(super) fn lose(&mut self, damage: u32) {
        self.current = self.current.saturating_sub(damage);
    }
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{} health", self.current, self.max)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Chest {
    pub(super) coins: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Monster {
    pub(super) strength: u32,
    /// Whom it bites each turn: another monster, or the player.
    pub(super) target: Option<Entity>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Ferryman {
    pub(super) fare: u64,
}
