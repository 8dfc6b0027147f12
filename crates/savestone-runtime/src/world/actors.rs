//! Which live entity has which persistent id.

use foldhash::HashMap;
use savestone_serial::{PersistentId, SaveKey};

use super::{ids::EntitiesById, indexes::Indexes};
use crate::Engine;

/// The place of a live region in the world state's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RegionSlot(pub(crate) u32);

impl RegionSlot {
    pub(crate) const GLOBAL: Self = Self(0);
}

/// Who created a placed actor, and so who can create it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The level callback.
    Level,
    /// Other code of the game.
    Game,
    /// The runtime, from records alone, because the actor had left its home region.
    Records,
}

pub(crate) struct Placement {
    pub(crate) key: SaveKey,
    pub(crate) origin: Origin,
    /// It outlived its home region, so level data will place a copy of it again.
    pub(crate) away: bool,
}

pub(crate) struct Actor<E: Engine> {
    pub(crate) entity: E::Entity,
    pub(crate) id: PersistentId,
    pub(crate) region: RegionSlot,
    /// The number of the last census that found it.
    pub(crate) seen: u32,
    pub(crate) placement: Option<Box<Placement>>,
}

impl<E: Engine> Actor<E> {
    pub(crate) fn key(&self) -> Option<&SaveKey> {
        self.placement.as_ref().map(|placement| &placement.key)
    }
}

/// The known actors, and the dead handles that stand for actors which are stored but not alive.
pub(crate) struct Actors<E: Engine> {
    by_index: Vec<Option<Actor<E>>>,
    by_id: EntitiesById<E>,
    ghost_ids: HashMap<E::Entity, PersistentId>,
    ghosts: HashMap<PersistentId, E::Entity>,
    turnover: Indexes,
}

impl<E: Engine> Default for Actors<E> {
    fn default() -> Self {
        Self {
            by_index: Vec::new(),
            by_id: EntitiesById::default(),
            ghost_ids: HashMap::default(),
            ghosts: HashMap::default(),
            turnover: Indexes::default(),
        }
    }
}

impl<E: Engine> Actors<E> {
    pub(crate) fn len(&self) -> usize {
        self.by_id.len()
    }

    /// More than the entity index of any actor.
    pub(crate) fn index_bound(&self) -> usize {
        self.by_index.len()
    }

    /// What each entity index holds.
    pub(crate) fn by_index(&self) -> impl Iterator<Item = Option<&Actor<E>>> {
        self.by_index.iter().map(Option::as_ref)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Actor<E>> {
        self.by_index.iter().flatten()
    }

    pub(crate) fn in_id_order(&self) -> impl Iterator<Item = (PersistentId, E::Entity)> {
        self.by_id.in_order()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Actor<E>> {
        self.by_index.iter_mut().flatten()
    }

    pub(crate) fn get(&self, entity: E::Entity) -> Option<&Actor<E>> {
        self.sharing_index_with(entity)
            .filter(|actor| actor.entity == entity)
    }

    pub(crate) fn get_mut(&mut self, entity: E::Entity) -> Option<&mut Actor<E>> {
        let actor = self.by_index.get_mut(E::index(entity))?.as_mut()?;
        (actor.entity == entity).then_some(actor)
    }

    pub(crate) fn sharing_index_with(&self, entity: E::Entity) -> Option<&Actor<E>> {
        self.by_index.get(E::index(entity))?.as_ref()
    }

    pub(crate) fn entity(&self, id: PersistentId) -> Option<E::Entity> {
        self.by_id.get(id)
    }

    /// Makes room for entities up to this index at once, where growing would copy the table.
    pub(crate) fn reserve_through(&mut self, index: usize) {
        let len = (index + 1).next_multiple_of(64);
        self.by_index
            .reserve(len.saturating_sub(self.by_index.len()));
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        self.by_index.resize_with((index / 64 + 1) * 64, || None);
    }

    /// Adds an actor, and returns the dead one whose index it has taken.
    #[inline]
    pub(crate) fn insert(&mut self, actor: Actor<E>) -> Option<Actor<E>> {
        let index = E::index(actor.entity);
        if self.by_index.len() <= index {
            self.grow(index);
        }
        self.turnover.insert(index);
        let displaced = self.by_index[index].take();
        if let Some(displaced) = &displaced {
            self.by_id.remove(displaced.id);
        }
        self.by_id.insert(actor.id, actor.entity);
        self.by_index[index] = Some(actor);
        displaced
    }

    pub(crate) fn remove(&mut self, entity: E::Entity) -> Option<Actor<E>> {
        let slot = self.by_index.get_mut(E::index(entity))?;
        let actor = slot.take_if(|actor| actor.entity == entity)?;
        self.by_id.remove(actor.id);
        self.turnover.insert(E::index(entity));
        Some(actor)
    }

    /// The id that a reference to `entity` is stored as.
    pub(crate) fn referenced_id(&self, entity: E::Entity) -> Option<PersistentId> {
        match self.get(entity) {
            Some(actor) => Some(actor.id),
            None => self.ghost_ids.get(&entity).copied(),
        }
    }

    /// Brings these actors into the cache. Here the misses overlap, where each would hold up a write.
    pub(crate) fn preview(&self, entities: impl Iterator<Item = E::Entity>) {
        let actors = entities.filter_map(|entity| self.sharing_index_with(entity));
        std::hint::black_box(actors.fold(0, |sum, actor| sum ^ actor.id.get()));
    }

    /// [`Self::preview`], for the lookups of a restore.
    pub(crate) fn preview_ids(&self, ids: impl Iterator<Item = PersistentId>) {
        let entities = ids.filter_map(|id| self.entity(id));
        std::hint::black_box(entities.fold(0, |sum, entity| sum ^ E::index(entity)));
    }

    /// Where an actor or a ghost has come or gone since [`Self::forget_turnover`].
    pub(crate) fn turnover(&self) -> &Indexes {
        &self.turnover
    }

    pub(crate) fn forget_turnover(&mut self) {
        self.turnover.clear();
    }

    pub(crate) fn ghost(&self, id: PersistentId) -> Option<E::Entity> {
        self.ghosts.get(&id).copied()
    }

    pub(crate) fn add_ghost(&mut self, id: PersistentId, handle: E::Entity) {
        self.ghosts.insert(id, handle);
        self.ghost_ids.insert(handle, id);
        self.turnover.insert(E::index(handle));
    }

    pub(crate) fn take_ghost(&mut self, id: PersistentId) -> Option<E::Entity> {
        if self.ghosts.is_empty() {
            return None;
        }
        let handle = self.ghosts.remove(&id)?;
        self.ghost_ids.remove(&handle);
        self.turnover.insert(E::index(handle));
        Some(handle)
    }

    /// Names an actor in a message.
    pub(crate) fn describe(&self, entity: E::Entity) -> String {
        match self.get(entity) {
            Some(actor) => describe_actor(actor.id, actor.key()),
            None => format!("entity {entity:?}"),
        }
    }
}

pub(crate) fn describe_actor(id: PersistentId, key: Option<&SaveKey>) -> String {
    match key {
        Some(key) => format!("actor {:?}", key.as_str()),
        None => format!("actor {id}"),
    }
}
