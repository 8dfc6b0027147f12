//! A world of many regions, each with tiles that hardly compress and with actors, half of them placed.

use std::collections::HashMap;

use fastrand::Rng;
use hecs::World;
use savestone::{
    RegionName, Saves, Slots, Visit,
    hecs::{Hecs, Placed, Saved},
};

use crate::{Result, village::Health};

/// How many regions are played in between two saves.
pub const CHANGED_REGIONS: usize = 9;

/// What each region holds.
#[derive(Clone, Copy)]
pub struct Size {
    pub tile_bytes: usize,
    pub actors: usize,
}

impl Size {
    pub const FULL: Self = Self {
        tile_bytes: 50_000,
        actors: 50,
    };
}

/// The tiles of the loaded regions. One entity, which is no actor, holds them.
#[derive(Default)]
struct Terrain(HashMap<RegionName, Vec<u8>>);

pub const FRESH: Health = Health {
    current: 100,
    max: 100,
};

pub fn region(number: usize) -> RegionName {
    format!("cell {number}").into()
}

/// The keys of a region's placed actors, and how many actors without a key it spawns.
pub fn level_data(name: &RegionName, visit: Visit, size: Size) -> (Vec<String>, usize) {
    let half = if name.as_str().is_empty() {
        0
    } else {
        size.actors / 2
    };
    let keys = (0..half).map(|number| format!("{name}/{number}"));
    (keys.collect(), if visit == Visit::First { half } else { 0 })
}

pub fn tiles(rng: &mut Rng, bytes: usize) -> Vec<u8> {
    let mut tiles = vec![0; bytes];
    rng.fill(&mut tiles);
    tiles.iter_mut().for_each(|tile| *tile >>= 1);
    tiles
}

pub fn tiles_of(name: &RegionName, size: Size) -> Vec<u8> {
    let seed =
        (name.as_str().bytes()).fold(0, |seed: u64, byte| seed.rotate_left(7) ^ u64::from(byte));
    tiles(&mut Rng::with_seed(seed), size.tile_bytes)
}

pub struct Continent {
    pub saves: Saves<Hecs>,
    pub world: World,
}

impl Continent {
    /// A game that has visited no region.
    pub fn new(slots: Slots, size: Size) -> Result<Self> {
        let (mut saves, mut world) = (Saves::<Hecs>::new(slots), World::new());
        let terrain = world.spawn((Terrain::default(),));
        let read = move |world: &World, name: &RegionName, save: &mut dyn FnMut(&Vec<u8>)| {
            let terrain = world.get::<&Terrain>(terrain);
            terrain
                .iter()
                .filter_map(|it| it.0.get(name))
                .for_each(save);
        };
        let write = move |world: &mut World, name: &RegionName, stored: Option<Vec<u8>>| {
            let stored = stored.unwrap_or_else(|| tiles_of(name, size));
            if let Ok(terrain) = world.query_one_mut::<&mut Terrain>(terrain) {
                terrain.0.insert(name.clone(), stored);
            }
        };
        (saves.register())
            .component::<Health>("health")?
            .region_data("tiles", read, write)?
            .on_build_region(move |world, name, visit| {
                let (keys, unkeyed) = level_data(name, visit, size);
                (keys.into_iter()).for_each(|key| _ = world.spawn((Placed::new(key), FRESH)));
                (0..unkeyed).for_each(|_| _ = world.spawn((Saved, FRESH)));
                Ok(())
            })
            .on_clear_region(move |world, name| {
                if let Ok(terrain) = world.query_one_mut::<&mut Terrain>(terrain) {
                    terrain.0.remove(name);
                }
            });
        Ok(Self { saves, world })
    }

    pub fn enter(&mut self, number: usize) -> Result {
        self.saves
            .with(&mut self.world)
            .enter_region(region(number))?;
        Ok(())
    }

    /// Enters a region, hurts its actors, destroys one that is placed, and leaves it.
    pub fn play_in(&mut self, number: usize) -> Result {
        self.enter(number)?;
        for health in self.world.query_mut::<&mut Health>() {
            health.current = health.current.saturating_sub(1);
        }
        let placed = self.world.query_mut::<(hecs::Entity, &Placed)>();
        if let Some((victim, _)) = placed.into_iter().next() {
            self.world.despawn(victim)?;
        }
        self.saves
            .with(&mut self.world)
            .leave_region(region(number))?;
        Ok(())
    }

    /// Enters and leaves a region, and fails unless it is as so many [plays](Self::play_in) leave it.
    pub fn check(&mut self, number: usize, plays: usize, size: Size) -> Result {
        let name = region(number);
        self.enter(number)?;
        let mut terrain = self.world.query_mut::<&Terrain>().into_iter();
        let has_tiles = terrain.any(|it| it.0.get(&name) == Some(&tiles_of(&name, size)));
        let health = self.world.query_mut::<&Health>().into_iter();
        let hurt = health.filter(|it| {
            (FRESH.current - it.current) as usize == plays.min(FRESH.current as usize)
        });
        if !has_tiles || hurt.count() != size.actors - plays.min(size.actors / 2) {
            return Err(format!("{name} is not as it was saved").into());
        }
        self.saves.with(&mut self.world).leave_region(name)?;
        Ok(())
    }

    /// A game that has played in so many regions, and left them all.
    pub fn explored(slots: Slots, size: Size, regions: usize) -> Result<Self> {
        let mut game = Self::new(slots, size)?;
        (0..regions).try_for_each(|number| game.play_in(number))?;
        Ok(game)
    }
}
