//! The map, and what each place holds before the player has touched it.

use std::fmt;

use hecs::{DynamicBundle, Entity, EntityBuilder, World};
use savestone::{
    BoxError, RegionName, Visit,
    hecs::{InRegion, Placed, Saved},
    runtime::global_region,
};
use serde::{Deserialize, Serialize};

use super::{
    components::{Chest, Ferryman, Health, Monster, Name, Player},
    warrens,
};

/// A streamed region. Only the one that the player is in has its entities in the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Place {
    Village,
    Forest,
    Cave,
    Island,
}

impl Place {
    const ALL: [Self; 4] = [Self::Village, Self::Forest, Self::Cave, Self::Island];

    /// Also the region's name in saves.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Village => "village",
            Self::Forest => "forest",
            Self::Cave => "cave",
            Self::Island => "island",
        }
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|place| place.name().eq_ignore_ascii_case(name))
    }

    pub(super) fn paths(self) -> &'static [Self] {
        match self {
            Self::Village => &[Self::Forest, Self::Island],
            Self::Forest => &[Self::Village, Self::Cave],
            Self::Cave => &[Self::Forest],
            Self::Island => &[Self::Village],
        }
    }

    pub(super) fn scenery(self) -> &'static str {
        match self {
            Self::Village => "Five huts and a jetty. Far out in the river lies the island.",
            Self::Forest => "Old pines, and a track that leads up to a hole in the hill.",
            Self::Cave => "It drips, and it smells of troll.",
            Self::Island => "Apple trees, and a house with your name on the door. You have won.",
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Spawns a region as it is on the first day. Savestone calls this on every entry and every load,
/// then applies what has changed since: an emptied chest is emptied again, a dead wolf removed.
pub(super) fn build(world: &mut World, region: &RegionName, _: Visit) -> Result<(), BoxError> {
    // The global region is never unloaded, so the player lives there.
    if *region == global_region() {
        let player = Player {
            gold: 5,
            place: Place::Village,
            has_passage: false,
        };
        let name = Name("you".into());
        world.spawn((Saved, Placed::new("player"), name, player, Health::full(20)));
        return Ok(());
    }
    if warrens::is_warren(region) {
        warrens::build(world, region);
        return Ok(());
    }
    let place = Place::named(region.as_str()).ok_or("the map has no such place")?;
    let mut level = Level { world, place };
    match place {
        Place::Village => {
            level.add("barrel", (Chest { coins: 7 },));
            level.add("ferryman", (Ferryman { fare: 60 },));
            level.add_rivals(("goose", 8, 1), ("cat", 9, 1))?;
        }
        Place::Forest => {
            level.add("stump", (Chest { coins: 12 },));
            level.add_rivals(("wolf", 10, 2), ("boar", 14, 3))?;
        }
        Place::Cave => {
            level.add("strongbox", (Chest { coins: 35 },));
            level.add_rivals(("troll", 24, 4), ("spider", 12, 3))?;
        }
        Place::Island => drop(level.add("trunk", (Chest { coins: 500 },))),
    }
    Ok(())
}

struct Level<'a> {
    world: &'a mut World,
    place: Place,
}

/// A monster's name, health and strength.
type Breed = (&'static str, u32, u32);

impl Level<'_> {
    /// The key in `Placed` is how a save finds this entity again, so it must outlive patches.
    fn add(&mut self, name: &str, components: impl DynamicBundle) -> Entity {
        let key = Placed::new(format!("{}.{name}", self.place));
        let mut entity = EntityBuilder::new();
        entity.add_bundle((
            Saved,
            key,
            InRegion::new(self.place.name()),
            Name(name.into()),
        ));
        self.world.spawn(entity.add_bundle(components).build())
    }

    fn add_rivals(&mut self, one: Breed, other: Breed) -> Result<(), BoxError> {
        let [one, other] = [one, other]
            .map(|(name, health, strength)| (self.add(name, (Health::full(health),)), strength));
        for ((monster, strength), (rival, _)) in [(one, other), (other, one)] {
            self.world.insert_one(
                monster,
                Monster {
                    strength,
                    target: Some(rival),
                },
            )?;
        }
        Ok(())
    }
}
