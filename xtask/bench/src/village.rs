//! The main workload: seeded villagers, and the check that a load has brought them back.

use std::{collections::HashMap, hash::Hash};

use bevy_ecs::component::Component;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::Result;

/// How many unsaved entities a world has before a load, so that no entity gets its old id.
pub const ID_SHIFT: usize = 1000;

macro_rules! saved {
    ($($item:item)*) => {$(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)*};
}
pub(crate) use saved;

saved! {
    #[derive(Component)]
    pub struct Pose { pub translation: [f32; 3], pub rotation: [f32; 4], pub scale: [f32; 3] }
    #[derive(Component)]
    pub struct Health { pub current: u32, pub max: u32 }
    pub struct Item { pub id: String, pub count: u16, pub durability: Option<f32> }
    #[derive(Component)]
    pub struct Inventory { pub items: Vec<Item>, pub gold: u32 }
    pub enum State { Idle, Patrol { waypoint: u32 }, Chase { since: f32 } }
    /// A brain whose target is a `T`: a place in the village, or an engine's entity.
    pub struct Mind<T> { pub state: State, pub target: Option<T> }
}

impl<T> Mind<T> {
    pub fn map<U>(self, map: impl FnOnce(T) -> U) -> Mind<U> {
        Mind {
            state: self.state,
            target: self.target.map(map),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Villager<T = usize> {
    pub pose: Pose,
    pub health: Health,
    pub inventory: Option<Inventory>,
    pub mind: Option<Mind<T>>,
}

pub struct Village(pub Vec<Villager>);

impl Village {
    pub fn new(entities: usize) -> Self {
        let rng = &mut Rng::with_seed(1);
        let villager = |index: usize| Villager {
            pose: pose(rng),
            health: health(rng),
            inventory: index.is_multiple_of(2).then(|| inventory(rng)),
            mind: index.is_multiple_of(4).then(|| Mind {
                state: state(rng),
                target: (entities > 1).then(|| (index + rng.usize(1..entities)) % entities),
            }),
        };
        Self((0..entities).map(villager).collect())
    }

    /// Fails unless `found` is this village, value by value and reference by reference.
    pub fn check<E: Copy + Eq + Hash>(&self, found: Vec<(E, Villager<E>)>) -> Result {
        // Random positions tell villagers apart, so the workload needs no ids of its own.
        let place = |pose: &Pose| pose.translation.map(f32::to_bits);
        let mut indexes: HashMap<_, _> = self
            .0
            .iter()
            .map(|villager| place(&villager.pose))
            .zip(0..)
            .collect();
        let mut entities = HashMap::new();
        for (entity, villager) in &found {
            let index: usize = indexes
                .remove(&place(&villager.pose))
                .ok_or("a loaded villager was never saved")?;
            entities.insert(*entity, index);
        }
        if found.len() != self.0.len() {
            return Err(
                format!("{} of {} villagers were loaded", found.len(), self.0.len()).into(),
            );
        }
        for (
            entity,
            Villager {
                pose,
                health,
                inventory,
                mind,
            },
        ) in found
        {
            let mind = mind.map(|mind| {
                mind.map(|target| entities.get(&target).copied().unwrap_or(usize::MAX))
            });
            let loaded = Villager {
                pose,
                health,
                inventory,
                mind,
            };
            if loaded != self.0[entities[&entity]] {
                return Err(format!("a villager came back as {loaded:?}").into());
            }
        }
        Ok(())
    }
}

fn pose(rng: &mut Rng) -> Pose {
    let (sin, cos) = (rng.f32() * std::f32::consts::PI).sin_cos();
    Pose {
        translation: [(); 3].map(|()| rng.f32() * 2000.0 - 1000.0),
        rotation: [0.0, sin, 0.0, cos],
        scale: [1.0; 3],
    }
}

fn health(rng: &mut Rng) -> Health {
    let max = rng.u32(50..=500);
    Health {
        current: rng.u32(1..=max),
        max,
    }
}

fn inventory(rng: &mut Rng) -> Inventory {
    let item = |rng: &mut Rng| Item {
        id: format!("item.iron_sword_{}", rng.u32(..200)),
        count: rng.u16(1..100),
        durability: rng.bool().then(|| rng.f32()),
    };
    Inventory {
        items: (0..rng.usize(..=8)).map(|_| item(rng)).collect(),
        gold: rng.u32(..10_000),
    }
}

fn state(rng: &mut Rng) -> State {
    match rng.u8(..3) {
        0 => State::Idle,
        1 => State::Patrol {
            waypoint: rng.u32(..64),
        },
        _ => State::Chase {
            since: rng.f32() * 600.0,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_check_notices_a_wrong_value_a_wrong_reference_and_a_missing_villager() {
        let village = Village::new(8);
        let check = |change: fn(&mut Vec<(usize, Villager)>)| {
            let mut found = village.0.iter().cloned().enumerate().collect();
            change(&mut found);
            village.check(found)
        };
        assert!(check(|_| {}).is_ok());
        assert!(check(|found| found[3].1.health.current += 1).is_err());
        assert!(check(|found| found[4].1.mind.as_mut().unwrap().target = Some(4)).is_err());
        assert!(check(|found| drop(found.pop())).is_err());
    }
}
