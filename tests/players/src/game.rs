//! One running copy of a tiny game: a hero, a bag whose charm one build does not know, and caves.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use savestone::{
    Key, RegionName, Saves, Session, Shared, Slots, Timestamp,
    hecs::{Class, Hecs},
    runtime::Clock,
};
use serde::{Deserialize, Serialize};

use crate::model::{Position, SaveId};

pub(crate) const PLANNED_PANIC: &str = "a planned panic";
pub(crate) const AUTOSAVE_INTERVAL: Duration = Duration::from_secs(300);

/// It holds the number of the save that it is in.
#[derive(Serialize, Deserialize)]
struct Hero(SaveId);

#[derive(Serialize, Deserialize)]
struct Bag {
    gold: u32,
    #[serde(default)]
    charm: bool,
}

#[derive(Serialize, Deserialize)]
struct PlainBag {
    gold: u32,
}

const BAG: Key<Bag> = Key::new("bag");
const PLAIN_BAG: Key<PlainBag> = Key::new("bag");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Build {
    Full,
    /// Its loads drop the charm.
    Plain,
    /// It drops the charm too, but only when it asks for the bag, which it never declares.
    PlainUndeclared,
    /// It takes the bag for a number, so it refuses every save.
    Broken,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Panic {
    Spawner,
    Level,
}

pub(crate) struct Game {
    pub(crate) saves: Saves<Hecs>,
    pub(crate) world: hecs::World,
    pub(crate) build: Build,
    /// The device's slots, above the profiles.
    pub(crate) root: Slots,
    pub(crate) device: usize,
    pub(crate) profile: usize,
    pub(crate) panic: Shared<Option<Panic>>,
    pub(crate) position: Position,
    pub(crate) checkpoint: Option<Position>,
    uptime: Arc<AtomicU64>,
    /// What is written on the wall of the cave that is loaded.
    wall: Shared<Option<SaveId>>,
}

impl Game {
    pub(crate) fn launch(
        (root, slots): (Slots, Slots),
        (device, profile): (usize, usize),
        build: Build,
        wall_clock: Arc<AtomicU64>,
    ) -> Self {
        let mut saves = Saves::<Hecs>::new(slots);
        let (uptime, panic) = (Arc::<AtomicU64>::default(), Shared::new(None));
        let seconds = Arc::clone(&uptime);
        saves.manager_mut().settings_mut().clock =
            Clock::new(move || Duration::from_secs(seconds.load(Relaxed)));
        saves.set_wall_clock(move || Timestamp::from_unix_millis(wall_clock.load(Relaxed)));
        saves.manager_mut().settings_mut().region_memory = 0;
        saves.autosave_mut().interval = Some(AUTOSAVE_INTERVAL);

        let panics_in = |place| {
            let planned = panic.clone();
            move || {
                if *planned.lock() == Some(place) {
                    std::panic::panic_any(PLANNED_PANIC);
                }
            }
        };
        let (in_spawner, in_level) = (panics_in(Panic::Spawner), panics_in(Panic::Level));
        saves.on_level(move |_, _| {
            in_level();
            true
        });
        let registry = saves.register().component::<Hero>("hero").unwrap();
        registry.spawner("hero", move |_, _| in_spawner()).unwrap();
        let wall = Shared::new(None);
        let (read, write) = (wall.clone(), wall.clone());
        let is_cave = |region: &RegionName| !region.as_str().is_empty();
        registry
            .region_data(
                "wall",
                move |_, region, save: &mut dyn FnMut(&SaveId)| {
                    read.lock()
                        .iter()
                        .filter(|_| is_cave(region))
                        .for_each(save);
                },
                move |_, _, stored: Option<SaveId>| *write.lock() = stored,
            )
            .unwrap();
        match build {
            Build::Full => _ = registry.value(BAG).unwrap(),
            Build::Plain => _ = registry.value(PLAIN_BAG).unwrap(),
            Build::Broken => _ = registry.value(Key::<u8>::new("bag")).unwrap(),
            Build::PlainUndeclared => {}
        }
        Self {
            saves,
            world: hecs::World::new(),
            build,
            root,
            device,
            profile,
            panic,
            position: Position::default(),
            checkpoint: None,
            uptime,
            wall,
        }
    }

    pub(crate) fn session(&mut self) -> Session<'_, Hecs> {
        self.saves.with(&mut self.world)
    }

    pub(crate) fn pass(&self, time: Duration) {
        self.uptime.fetch_add(time.as_secs(), Relaxed);
    }

    /// Brings the game to the state that the save `id` is to hold.
    pub(crate) fn play(&mut self, id: SaveId) {
        self.in_cave(id, |wall| *wall = Some(id));
        self.despawn_all();
        self.world.spawn((Class::new("hero"), Hero(id)));
        match self.build {
            Build::Full => self.saves.put(
                BAG,
                &Bag {
                    gold: 1,
                    charm: true,
                },
            ),
            Build::Plain | Build::PlainUndeclared => {
                self.saves.put(PLAIN_BAG, &PlainBag { gold: 1 })
            }
            Build::Broken => self.saves.put(Key::<u8>::new("bag"), &1),
        }
        .unwrap();
    }

    /// Visits the cave whose wall names the save `id`, if that has been made.
    fn in_cave<R>(&mut self, id: SaveId, visit: impl FnOnce(&mut Option<SaveId>) -> R) -> R {
        let cave = format!("cave {}", id % 3);
        self.session().enter_region(&*cave).unwrap();
        let result = visit(&mut self.wall.lock());
        self.session().leave_region(cave).unwrap();
        // A region that is on its way to storage would make the life depend on timing.
        self.saves.slots().flush().wait();
        result
    }

    pub(crate) fn has_wall(&mut self, id: SaveId) -> bool {
        self.in_cave(id, |wall| *wall == Some(id))
    }

    pub(crate) fn read_bag(&self) {
        if self.build == Build::PlainUndeclared {
            self.saves.get_optional(PLAIN_BAG).ok();
        }
    }

    /// A hero whose load panicked is carried along, so there may be several.
    pub(crate) fn has_hero(&mut self, id: SaveId) -> bool {
        let heroes = self.world.query_mut::<&Hero>();
        heroes.into_iter().any(|hero| hero.0 == id)
    }

    pub(crate) fn despawn_all(&mut self) {
        let entities: Vec<_> = self.world.iter().map(|it| it.entity()).collect();
        for entity in entities {
            self.world.despawn(entity).unwrap();
        }
    }
}
