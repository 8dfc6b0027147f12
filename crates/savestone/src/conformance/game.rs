//! The small game that the cases play. They name its entities, since handles change on a load.

use std::time::Duration;

use savestone_runtime::{Engine, Relation};

use super::{
    Data, Harness, StoredBy,
    play::{
        Chunk, Entity, Health, Name, Party, Play, Position, Quest, Sword, Target, Tiles, World,
    },
};
use crate::{
    Code, Event, ImportReport, LoadReport, LoadRequest, SaveReport, SaveRequest, SavedType, Saves,
    Session, Slots,
};

pub(super) struct Game<H: Harness> {
    pub(super) world: World<H>,
    pub(super) saves: Saves<H::Engine>,
}

/// The cave has a chest with a sword and two pickups. The town has a guard, and a cat without a key.
pub(super) fn level<H: Harness>(world: &mut World<H>, region: &str) {
    match region {
        "cave" => {
            let chest = H::place(world, "chest", 10);
            H::set(world, chest, Some(Sword));
            H::place(world, "p", 1);
            H::place(world, "q", 1);
        }
        "town" => {
            H::place(world, "guard", 30);
            H::spawn(world, "cat");
        }
        _ => {}
    }
}

type Mapping<T, Entity> = fn(T, &mut dyn FnMut(Entity) -> Entity) -> T;

/// A type that holds entities, which `map` visits.
pub(super) fn mapped<H: Harness, T: Data>(
    name: &'static str,
    map: Mapping<T, Entity<H>>,
) -> SavedType<H::Engine, H::Component<T>> {
    SavedType::with_entities(name, move |value: &mut H::Component<T>, entity| {
        *value = map(value.as_ref().clone(), entity).into();
    })
}

impl<H: Harness> Game<H> {
    pub(super) fn new() -> Self {
        Self::on(Slots::in_memory())
    }

    pub(super) fn on(slots: Slots) -> Self {
        let mut game = Self::bare(slots);
        game.register::<Health>(SavedType::new("health").tracked());
        game.register::<Sword>(SavedType::new("sword").tracked());
        game.register::<Position>("position".into());
        game.register(mapped::<H, _>("target", |Target(to), map| Target(map(to))).tracked());
        game.register(mapped::<H, Party<_>>("party", |party, map| Party {
            members: party.members.iter().map(|m| m.map(&mut *map)).collect(),
            debts: party.debts.iter().map(|(&e, &n)| (map(e), n)).collect(),
        }));
        let registry = game.saves.register();
        registry.relation("parent", H::hierarchy()).unwrap();
        registry.locate_with(|world, entity| Some(H::get::<Position>(world, entity)?.0.into()));
        registry
            .resource(
                SavedType::with_entities("quest", |quest: &mut Quest<_>, map| {
                    quest.0 = map(quest.0);
                }),
                |world, save| H::all(world).iter().for_each(|(_, quest)| save(quest)),
                |world, quest| H::replace_holder(world, |_| true, quest),
            )
            .unwrap();
        registry
            .region_data::<Tiles>(
                "tiles",
                |world, region, save| {
                    for (_, Chunk(name, tiles)) in H::all(world) {
                        if name == region.as_str() {
                            save(&tiles);
                        }
                    }
                },
                |world, region, tiles| {
                    let generated = || Tiles(vec![0; 4]);
                    Self::set_tiles(
                        world,
                        region.as_str(),
                        Some(tiles.unwrap_or_else(generated)),
                    );
                },
            )
            .unwrap();
        registry.on_clear_region(|world, region| Self::set_tiles(world, region.as_str(), None));
        game
    }

    /// A build that saves nothing but names.
    pub(super) fn bare(slots: Slots) -> Self {
        let mut game = Self {
            world: H::world(),
            saves: Saves::new(slots),
        };
        game.register::<Name>("name".into());
        game.with_level(level::<H>)
    }

    /// The same build, started again with the same slots.
    pub(super) fn restart(&mut self) -> Self {
        Self::on(self.saves.slots())
    }

    pub(super) fn with_level(
        mut self,
        level: impl Fn(&mut World<H>, &str) + Send + Sync + 'static,
    ) -> Self {
        self.saves
            .register()
            .on_build_region(move |world, region, _| {
                level(world, region.as_str());
                Ok(())
            });
        self
    }

    pub(super) fn register<T: Data>(&mut self, saved: SavedType<H::Engine, H::Component<T>>) {
        StoredBy::register(self.saves.register(), saved).unwrap();
    }

    pub(super) fn session(&mut self) -> Session<'_, H::Engine> {
        self.saves.with(&mut self.world)
    }

    #[track_caller]
    pub(super) fn save(&mut self, request: impl Into<SaveRequest<H::Engine>>) -> SaveReport {
        self.session().save(request).unwrap()
    }

    #[track_caller]
    pub(super) fn load(&mut self, request: impl Into<LoadRequest<H::Engine>>) -> LoadReport {
        self.session().load(request).unwrap()
    }

    /// Saves, and loads that into a game that has just started.
    #[track_caller]
    pub(super) fn resume(&mut self) -> Self {
        self.save("resume");
        let mut next = self.restart();
        next.load("resume");
        next
    }

    #[track_caller]
    pub(super) fn enter(&mut self, region: &str) {
        self.session().enter_region(region).unwrap();
    }

    #[track_caller]
    pub(super) fn leave(&mut self, region: &str) {
        self.session().leave_region(region).unwrap();
    }

    pub(super) fn tick(&mut self) -> Vec<Event> {
        self.session().tick()
    }

    /// Runs frames until every request has ended, and returns the results.
    pub(super) fn run_frames(&mut self, mut gameplay: impl FnMut(&mut Self)) -> Vec<Event> {
        let mut events = Vec::new();
        while self.saves.is_busy() {
            events.extend(self.tick());
            gameplay(self);
            std::thread::sleep(Duration::from_micros(100));
        }
        events.retain(|event| matches!(event, Event::Saved(..) | Event::Loaded(..)));
        events
    }

    pub(super) fn spawn(&mut self, name: &str) -> Entity<H> {
        H::spawn(&mut self.world, name)
    }

    pub(super) fn spawn_in(&mut self, region: &str, name: &str) -> Entity<H> {
        let entity = self.spawn(name);
        self.move_to(name, region);
        entity
    }

    pub(super) fn spawn_unsaved(&mut self, name: &str) -> Entity<H> {
        let entity = H::spawn_unsaved(&mut self.world);
        H::set(&mut self.world, entity, Some(Name(name.to_owned())));
        entity
    }

    /// The one entity with this name.
    #[track_caller]
    pub(super) fn entity(&self, name: &str) -> Entity<H> {
        let mut named = H::all::<Name>(&self.world);
        named.retain(|(_, own)| own.0 == name);
        assert_eq!(named.len(), 1, "entities called {name:?}");
        named[0].0
    }

    /// The name of an entity, if it is alive.
    pub(super) fn name(&self, entity: Entity<H>) -> Option<String> {
        H::Engine::contains(&self.world, entity)
            .then(|| H::get(&self.world, entity).map_or_else(String::new, |Name(name)| name))
    }

    /// The names of all that hold a `T`, sorted.
    pub(super) fn holders<T: Data>(&self) -> Vec<String> {
        let holders = H::all::<T>(&self.world).into_iter();
        let mut names: Vec<_> = holders
            .filter_map(|(entity, _)| self.name(entity))
            .collect();
        names.sort();
        names
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.holders::<Name>()
    }

    #[track_caller]
    pub(super) fn get<T: Data>(&self, name: &str) -> Option<T> {
        H::get(&self.world, self.entity(name))
    }

    #[track_caller]
    pub(super) fn set<T: Data>(&mut self, name: &str, value: T) {
        let entity = self.entity(name);
        H::set(&mut self.world, entity, Some(value));
    }

    #[track_caller]
    pub(super) fn remove<T: Data>(&mut self, name: &str) {
        let entity = self.entity(name);
        H::set::<T>(&mut self.world, entity, None);
    }

    #[track_caller]
    pub(super) fn destroy(&mut self, name: &str) {
        let entity = self.entity(name);
        H::Engine::despawn(&mut self.world, entity);
    }

    #[track_caller]
    pub(super) fn move_to(&mut self, name: &str, region: &str) {
        let entity = self.entity(name);
        H::relabel(&mut self.world, entity, |labels| {
            labels.region = Some(region.into());
        });
    }

    #[track_caller]
    pub(super) fn point(&mut self, from: &str, to: &str) {
        self.set(from, Target(self.entity(to)));
    }

    /// The name of the live entity that an actor points at.
    #[track_caller]
    pub(super) fn target(&self, name: &str) -> Option<String> {
        let Target(entity) = self.get(name).expect("it has a target");
        self.name(entity)
    }

    #[track_caller]
    pub(super) fn attach(&mut self, child: &str, parent: &str) {
        let (child, parent) = (self.entity(child), self.entity(parent));
        H::hierarchy().link(&mut self.world, child, parent);
    }

    #[track_caller]
    pub(super) fn detach(&mut self, child: &str) {
        let child = self.entity(child);
        H::hierarchy().unlink(&mut self.world, child);
    }

    #[track_caller]
    pub(super) fn children(&self, parent: &str) -> Vec<String> {
        let children = H::children(&self.world, self.entity(parent)).into_iter();
        children.filter_map(|child| self.name(child)).collect()
    }

    pub(super) fn tiles(&self, region: &str) -> Option<Vec<u8>> {
        let mut chunks = H::all::<Chunk>(&self.world).into_iter();
        chunks.find_map(|(_, Chunk(name, tiles))| (name == region).then_some(tiles.0))
    }

    pub(super) fn set_tiles(world: &mut World<H>, region: &str, tiles: Option<Tiles>) {
        let chunk = tiles.map(|tiles| Chunk(region.to_owned(), tiles));
        H::replace_holder(world, |chunk| chunk.0 == region, chunk);
    }
}

/// Checks that a message with this code mentions `subject`.
#[track_caller]
pub(super) fn assert_noted(notes: &ImportReport, code: Code, subject: &str) {
    let mut messages = notes.messages().iter();
    assert!(
        messages.any(|message| message.code == code && message.to_string().contains(subject)),
        "no {code} about {subject:?} in {notes:?}"
    );
}

#[track_caller]
pub(super) fn assert_mentions(error: &impl ToString, subjects: &[&str]) {
    let text = error.to_string();
    for subject in subjects {
        assert!(text.contains(subject), "no {subject:?} in: {text}");
    }
}
