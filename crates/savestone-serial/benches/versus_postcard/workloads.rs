//! Seeded game data of three kinds.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

macro_rules! saved {
    ($($item:item)*) => {$(#[derive(Debug, PartialEq, Serialize, Deserialize)] $item)*};
}

saved! {
    pub(crate) struct Pose { translation: [f32; 3], rotation: [f32; 4], scale: [f32; 3] }
    pub(crate) struct Health { current: u32, max: u32 }
    struct Item { id: String, count: u16, durability: Option<f32> }
    pub(crate) struct Inventory { items: Vec<Item>, gold: u32 }
    enum State { Idle, Patrol { waypoint: u32 }, Chase { since: f32 } }
    pub(crate) struct Brain { state: State, target: Option<u64> }

    pub(crate) struct Village {
        pub(crate) poses: Vec<Pose>,
        pub(crate) healths: Vec<Health>,
        pub(crate) inventories: Vec<Inventory>,
        pub(crate) brains: Vec<Brain>,
    }

    // The same types after a patch that took one field from each and added another.
    pub(crate) struct PatchedPose { translation: [f32; 3], rotation: [f32; 4], #[serde(default)] layer: u8 }
    pub(crate) struct PatchedHealth { #[serde(default)] shield: u32, max: u32 }
    struct PatchedItem { id: String, #[serde(default)] quality: u8, durability: Option<f32> }
    pub(crate) struct PatchedInventory { items: Vec<PatchedItem>, #[serde(default)] slots: u32 }
    pub(crate) struct PatchedBrain { state: State, #[serde(default)] anger: f32 }

    pub(crate) struct TileMap { terrain: Vec<u16>, light: Vec<u8> }

    struct Quest { title: String, stage: u32, notes: Vec<String>, flags: BTreeMap<String, bool> }
    struct Character { name: String, story: String, opinions: BTreeMap<String, i32>, quests: Vec<Quest> }
    pub(crate) struct Chronicle { towns: BTreeMap<String, BTreeMap<String, Character>> }
}

pub(crate) fn village(entities: usize) -> Village {
    let rng = &mut Rng::with_seed(1);
    let pose = |rng: &mut Rng| {
        let (sin, cos) = (rng.f32() * std::f32::consts::PI).sin_cos();
        let translation = [(); 3].map(|()| rng.f32() * 2000.0 - 1000.0);
        Pose {
            translation,
            rotation: [0.0, sin, 0.0, cos],
            scale: [1.0; 3],
        }
    };
    let health = |rng: &mut Rng| {
        let max = rng.u32(50..=500);
        Health {
            current: rng.u32(1..=max),
            max,
        }
    };
    let item = |rng: &mut Rng| Item {
        id: format!("item.iron_sword_{}", rng.u32(..200)),
        count: rng.u16(1..100),
        durability: rng.bool().then(|| rng.f32()),
    };
    let inventory = |rng: &mut Rng| Inventory {
        items: many(rng.usize(..=8), rng, item),
        gold: rng.u32(..10_000),
    };
    let brain = |rng: &mut Rng| Brain {
        state: match rng.u8(..3) {
            0 => State::Idle,
            1 => State::Patrol {
                waypoint: rng.u32(..64),
            },
            _ => State::Chase {
                since: rng.f32() * 600.0,
            },
        },
        target: Some(rng.u64(..entities as u64)),
    };
    Village {
        poses: many(entities, rng, pose),
        healths: many(entities, rng, health),
        inventories: many(entities / 2, rng, inventory),
        brains: many(entities / 4, rng, brain),
    }
}

/// Stretches of one tile, as terrain has.
pub(crate) fn tile_map(side: usize) -> TileMap {
    let rng = &mut Rng::with_seed(2);
    let (mut tile, mut level) = (0, 0);
    let terrain = many(side * side, rng, |rng| {
        if rng.u8(..12) == 0 {
            tile = rng.u16(..400);
        }
        tile
    });
    let light = many(side * side, rng, |rng| {
        if rng.u8(..40) == 0 {
            level = rng.u8(..);
        }
        level
    });
    TileMap { terrain, light }
}

/// Mostly text, about half of it distinct.
pub(crate) fn chronicle(towns: usize) -> Chronicle {
    let rng = &mut Rng::with_seed(3);
    let words: Vec<String> = many(2000, rng, |rng| many(rng.usize(3..10), rng, Rng::lowercase));
    let phrase = |rng: &mut Rng, len| {
        many::<_, Vec<_>>(len, rng, |rng| &*words[rng.usize(..words.len())]).join(" ")
    };
    let quest = |rng: &mut Rng| Quest {
        title: phrase(rng, 3),
        stage: rng.u32(..20),
        notes: many(rng.usize(..4), rng, |rng| phrase(rng, 6)),
        flags: many(3, rng, |rng| (phrase(rng, 1), rng.bool())),
    };
    let character = |rng: &mut Rng| Character {
        name: phrase(rng, 2),
        story: phrase(rng, 25),
        opinions: many(6, rng, |rng| (phrase(rng, 1), rng.i32(-100..100))),
        quests: many(3, rng, quest),
    };
    let people = |rng: &mut Rng| {
        many(100, rng, |rng| {
            (format!("npc.{}", rng.u32(..)), character(rng))
        })
    };
    Chronicle {
        towns: many(towns, rng, |rng| (phrase(rng, 2), people(rng))),
    }
}

fn many<T, C: FromIterator<T>>(
    len: usize,
    rng: &mut Rng,
    mut make: impl FnMut(&mut Rng) -> T,
) -> C {
    (0..len).map(|_| make(rng)).collect()
}
