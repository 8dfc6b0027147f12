//! A running build of a game.

use hecs::{Component, Entity, World};
use savestone::{
    Code, Error, ImportReport, Key, LoadReport, Migrations, Registry, RuntimeError, Saves, Session,
    Slots,
    hecs::{Hecs, Placed},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gold(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place(pub(crate) i32);

pub(crate) type Registered = Result<(), RuntimeError>;

pub(crate) struct Game {
    pub(crate) saves: Saves<Hecs>,
    pub(crate) world: World,
}

impl Game {
    pub(crate) fn new(
        slots: &Slots,
        register: impl FnOnce(&mut Registry<Hecs>) -> Registered,
    ) -> Self {
        let (mut saves, world) = (Saves::new(slots.clone()), World::new());
        register(saves.register()).unwrap();
        Self { saves, world }
    }

    pub(crate) fn migrating(mut self, migrate: impl FnOnce(&mut Migrations)) -> Self {
        migrate(self.saves.register().migrations());
        self
    }

    pub(crate) fn session(&mut self) -> Session<'_, Hecs> {
        self.saves.with(&mut self.world)
    }

    pub(crate) fn try_load(&mut self) -> Result<LoadReport, Error> {
        self.session().load("slot")
    }

    #[track_caller]
    pub(crate) fn load(&mut self) -> ImportReport {
        self.try_load().unwrap().notes().clone()
    }

    #[track_caller]
    pub(crate) fn peek<T: DeserializeOwned + Send + 'static>(&self, key: Key<T>) -> Option<T> {
        let stored = self.saves.peek("slot", key).wait().unwrap();
        stored.map(|it| it.value)
    }

    #[track_caller]
    pub(crate) fn save(&mut self) {
        self.session().save("slot").unwrap();
    }

    #[track_caller]
    pub(crate) fn enter(&mut self, region: &str) {
        self.session().enter_region(region).unwrap();
    }

    #[track_caller]
    pub(crate) fn leave(&mut self, region: &str) {
        self.session().leave_region(region).unwrap();
    }

    pub(crate) fn find(&mut self, key: &str) -> Option<Entity> {
        let mut placed = self.world.query_mut::<(Entity, &Placed)>().into_iter();
        placed
            .find(|(_, own)| own.0.as_str() == key)
            .map(|(entity, _)| entity)
    }

    pub(crate) fn get<C: Component + Clone>(&mut self, key: &str) -> Option<C> {
        let entity = self.find(key)?;
        self.world.get::<&C>(entity).ok().map(|it| C::clone(&it))
    }

    #[track_caller]
    pub(crate) fn set(&mut self, key: &str, component: impl Component) {
        let entity = self.find(key).unwrap();
        self.world.insert_one(entity, component).unwrap();
    }

    #[track_caller]
    pub(crate) fn destroy(&mut self, key: &str) {
        let entity = self.find(key).unwrap();
        self.world.despawn(entity).unwrap();
    }

    pub(crate) fn all<C: Component + Clone>(&mut self) -> Vec<C> {
        self.world.query_mut::<&C>().into_iter().cloned().collect()
    }
}

/// Adds a level callback for one region.
pub(crate) fn level(
    registry: &mut Registry<Hecs>,
    name: &'static str,
    build: impl Fn(&mut World) + Send + Sync + 'static,
) {
    registry.add_region_builder(move |world, region, _| {
        if region.as_str() == name {
            build(world);
        }
        Ok(())
    });
}

/// The messages with this code, a line each.
pub(crate) fn said(notes: &ImportReport, code: Code) -> String {
    let messages = notes.messages().iter().filter(|it| it.code == code);
    messages.map(|it| format!("{it}\n")).collect()
}
